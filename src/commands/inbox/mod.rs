mod closing;
mod proposal;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use sealgrade_log::Time;
use sealgrade_log::text::{clip, printable};
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Declared, Slug};

use serde::Serialize;

use self::closing::{accept, dismiss};
use self::proposal::review;
use super::{Answer, Home};

use crate::input::listing_file::ToToml;

use crate::publish::site::parts::quoted;
use crate::report::terminal::{self, progress, say};
use crate::store::{Application, Item, State, Store};
use crate::system::files;
use crate::vendors::intake;
use crate::vendors::submission::{MAX_SUBMISSION, Submission};
use crate::workspace::Workspace;

const PREVIEW_LENGTH: usize = 60;

/// Review incoming proposals, reports, claims and vendor runs
#[derive(Args)]
#[command(after_help = "Examples:\n  sealgrade inbox\n  sealgrade inbox add claim.json\n  sealgrade inbox show 3\n  \
    sealgrade inbox accept 3 --by 'Ada Okafor'")]
pub struct Inbox {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
    /// Include the latest items that need nothing more
    #[arg(long)]
    all: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Check and seal vendors' requests and bundles that came as files; exit 1 if any is refused
    #[command(after_help = "Example:\n  sealgrade inbox add claim.json run.bundle")]
    Add {
        /// What a vendor wrote with --out
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
    },
    /// Show a report's text, or what a proposed listing would change
    #[command(after_help = "Example:\n  sealgrade inbox show 3 --listing > listings/acme-email.toml")]
    Show {
        /// The item's number, as `inbox` lists it
        id: i64,
        /// Print only the proposed listing, as TOML
        #[arg(long)]
        listing: bool,
    },
    /// Admit a proposed listing
    #[command(after_help = "Examples:\n  sealgrade inbox accept 3 --by 'Ada Okafor'\n  \
        sealgrade inbox accept 4 listings/acme-email.toml")]
    Accept {
        /// The item's number, as `inbox` lists it
        id: i64,
        /// For a request to be listed: the listing that you wrote for it, instead of any that it came with
        file: Option<PathBuf>,
        /// Who did the review; this is published
        #[arg(long, value_name = "NAME", value_parser = super::admit::reviewer)]
        by: Option<String>,
        /// Override the safety check, and admit a URL outside the vendor's domains, or a domain whose ownership is not
        /// proved
        #[arg(long)]
        force: bool,
    },
    /// Close items, and delete their texts, listings and reply addresses
    #[command(after_help = "Example:\n  sealgrade inbox dismiss 3 4 --reason 'We list only public APIs'")]
    Dismiss {
        /// The items' numbers, as `inbox` lists them
        #[arg(value_name = "ID", required = true)]
        ids: Vec<i64>,
        /// Why; each item's sender can look this up
        #[arg(long, value_name = "TEXT", value_parser = super::delist::reason)]
        reason: Option<String>,
    },
}

#[derive(Serialize)]
struct Row<'i> {
    id: i64,
    kind: &'static str,
    about: &'i str,
    state: State,
    received_at: Time,
    seq: Option<u64>,
    text: &'i str,
    proposal: Option<&'i Declared>,
    refusal: Option<&'i str>,
    reason: Option<&'i str>,
    application: Option<&'i Application>,
}

impl Inbox {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = home.open()?;
        match self.action {
            Some(Action::Add { files }) => return add(&workspace, &files, home.accept_clock),
            Some(Action::Show { id, listing }) => show(&workspace, id, listing),
            Some(Action::Accept { id, file, by, force }) => return accept(home, &workspace, id, file, by, force),
            Some(Action::Dismiss { ids, reason }) => dismiss(&workspace, &ids, reason.as_deref()),
            None => list(&workspace.reader()?.items(self.all)?, self.json),
        }
        .map(|()| Answer::Yes)
    }
}

fn list(items: &[(i64, Item)], json: bool) -> Result<()> {
    let rows: Vec<_> = items.iter().map(|(id, item)| Row::new(*id, item)).collect();
    if json {
        return terminal::json(&rows);
    }
    if rows.is_empty() {
        say("Nothing in the inbox needs you.");
    }
    for row in &rows {
        let proposes = row.application.map(|it| it.job.as_str()).or(row.proposal.map(|_| "proposes a listing"));
        let remark = row.refusal.unwrap_or(clip(row.reason.or(proposes).unwrap_or(row.text), PREVIEW_LENGTH));
        say(format!("{}  {}", row.heading(), printable(remark)).trim_end());
    }
    Ok(())
}

fn add(workspace: &Workspace, paths: &[PathBuf], accept_clock: bool) -> Result<Answer> {
    // Read all the files first, so that a mistyped name fails before anything is sealed.
    let contents = paths.iter().map(|path| files::read(path, MAX_SUBMISSION)).collect::<Result<Vec<_>, _>>()?;
    let mut answer = Answer::Yes;
    for (path, bytes) in paths.iter().zip(contents) {
        let outcome = match Submission::parse(&bytes) {
            Ok(submission) => intake::receive(workspace, submission, accept_clock)?.map_err(|why| why.to_string()),
            Err(why) => Err(why.to_string()),
        };
        match outcome {
            Ok(receipt) => {
                say(printable(&format!("{}: {}", path.display(), receipt.detail)));
                let site = workspace.settings.base_url.as_ref().map_or("/", |url| url.as_str());
                let lookup = receipt.lookup.filter(|_| workspace.settings.intake);
                lookup.iter().for_each(|path| say(format_args!("  Its sender can track its status at {site}{path}")));
            }
            Err(why) => {
                progress(printable(&format!("{}: refused: {why}", path.display())));
                answer = Answer::No;
            }
        }
    }
    Ok(answer)
}

fn show(workspace: &Workspace, id: i64, only_listing: bool) -> Result<()> {
    let store = workspace.reader()?.frozen()?;
    let item = find(&store, id)?;
    if only_listing {
        proposal(id, &item)?.to_toml().lines().for_each(|line| say(printable(line)));
        return Ok(());
    }
    say(Row::new(id, &item).heading());
    item.seq.iter().for_each(|seq| say(format_args!("Sealed as record {seq}.")));
    item.refusal.iter().for_each(|why| say(format_args!("Refused: {}", printable(why))));
    item.reason.iter().for_each(|why| say(format_args!("Dismissed: {}", printable(why))));
    if let Some(Application { site, job, reply_to, .. }) = item.application() {
        let fields = [("Site", site), ("Job", job), ("Reply to", reply_to)].into_iter();
        fields
            .filter(|(_, value)| !value.is_empty())
            .for_each(|(name, value)| say(format_args!("{name}: {}", printable(value))));
    }
    item.text.lines().for_each(|line| say(format_args!("  > {}", printable(line))));
    match (&item.proposal, item.application()) {
        (Some(listing), _) => {
            let before = store.entry(&listing.slug)?;
            review(&store, &workspace.settings.probing, before.as_ref(), listing, item.reply())?;
        }
        (None, Some(application)) if item.state == State::Open => say(format_args!(
            "\nIt has no listing, and nothing has been sent to the site. To list it:\n  {}",
            how_to_list(workspace, id, application)
        )),
        (None, _) => {}
    }
    Ok(())
}

fn how_to_list(workspace: &Workspace, id: i64, Application { host, site, .. }: &Application) -> String {
    let loopback = if workspace.settings.probing.network == Network::Loopback { " --loopback" } else { "" };
    let file = format!("{}.toml", Slug::from_text(host));
    let home = quoted(&workspace.folder.display().to_string());
    format!("sealgrade draft {} --out {file}{loopback}\n  sealgrade -C {home} inbox accept {id} {file}", quoted(site))
}

fn find(store: &Store, id: i64) -> Result<Item> {
    store.item(id)?.with_context(|| format!("the inbox has no item {id}: `sealgrade inbox --all` lists them"))
}

fn proposal(id: i64, item: &Item) -> Result<&Declared> {
    item.proposal.as_ref().with_context(|| match item.application() {
        Some(_) => format!("item {id} holds no listing: write one, and pass it to `inbox accept {id} FILE`"),
        None => format!("item {id} proposes no listing: close it with `inbox dismiss {id}`"),
    })
}

impl<'i> Row<'i> {
    fn new(id: i64, item: &'i Item) -> Self {
        Self {
            id,
            kind: item.kind(),
            about: item.about(),
            state: item.state,
            received_at: item.received_at,
            seq: item.seq,
            text: &item.text,
            proposal: item.proposal.as_ref(),
            refusal: item.refusal.as_deref(),
            reason: item.reason.as_deref(),
            application: item.application(),
        }
    }

    fn heading(&self) -> String {
        let Self { id, kind, about, state, received_at, .. } = self;
        format!("{id:>4}  {}  {:<9}  {kind:<10}  {}", received_at.date(), state.as_str(), printable(about))
    }
}
