use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use sealgrade_log::Time;
use sealgrade_log::text::{clip, printable};
use sealgrade_model::listing::Declared;
use sealgrade_verifier::record::Admission;
use sealgrade_verifier::replies::{Act, Reply};
use serde::Serialize;

use super::proposal::review;
use super::{Answer, Home, admitted};
use crate::input::listing_file::ToToml;
use crate::report::terminal::{self, progress, say};
use crate::store::{self, Item, State, Store};
use crate::system::files;
use crate::vendors::intake;
use crate::vendors::submission::{MAX_SUBMISSION, Submission};
use crate::workspace::Workspace;

const PREVIEW_LENGTH: usize = 60;

/// Work through reports, claims, requests and vendor runs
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
    /// Check and seal acts and bundles that came as files; exit 1 if any is refused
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
    #[command(after_help = "Example:\n  sealgrade inbox accept 3 --by 'Ada Okafor'")]
    Accept {
        /// The item's number, as `inbox` lists it
        id: i64,
        /// Who did the review; this is published
        #[arg(long, value_name = "NAME", value_parser = super::admit::reviewer)]
        by: Option<String>,
        /// Go ahead all the same, and admit a URL off the vendor's domains or a domain that is not proved
        #[arg(long)]
        force: bool,
    },
    /// Close an item, and forget its text or its proposed listing
    #[command(after_help = "Example:\n  sealgrade inbox dismiss 3")]
    Dismiss {
        /// The item's number, as `inbox` lists it
        id: i64,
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
}

impl Inbox {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = home.open()?;
        match self.action {
            Some(Action::Add { files }) => return add(&workspace, &files, home.accept_clock),
            Some(Action::Show { id, listing }) => show(&workspace, id, listing),
            Some(Action::Accept { id, by, force }) => return accept(home, &workspace, id, by, force),
            Some(Action::Dismiss { id }) => dismiss(&workspace, id),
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
        let remark =
            row.refusal.or(row.proposal.map(|_| "proposes a listing")).unwrap_or(clip(row.text, PREVIEW_LENGTH));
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
            Ok(receipt) => say(printable(&format!("{}: {}", path.display(), receipt.detail))),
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
    item.text.lines().for_each(|line| say(format_args!("  > {}", printable(line))));
    if let Some(listing) = &item.proposal {
        let before = admitted(&store, &listing.slug)?;
        review(&store, &workspace.settings.probing, &before, listing, &item.reply)?;
    }
    Ok(())
}

fn accept(home: &Home, workspace: &Workspace, id: i64, by: Option<String>, force: bool) -> Result<Answer> {
    let accepted = home.take(workspace, "inbox accept")?.ledger.seal(|sealing| {
        let item = find(sealing.store, id)?;
        ensure!(item.state == State::Open, "item {id} is {}, so there is nothing to accept", item.state.as_str());
        let listing = proposal(id, &item)?.clone();
        let (slug, before) = (listing.slug.clone(), admitted(sealing.store, &listing.slug)?);
        ensure!(
            before.delisted.is_none(),
            "{slug} is delisted: list it again with `admit --force` first, or dismiss the item"
        );
        if !review(sealing.store, &workspace.settings.probing, &before, &listing, &item.reply)?.is_empty() && !force {
            return Ok(None);
        }
        let admission = Admission { by, ..Admission::new(listing)? };
        if admission.revision != before.revision.digest {
            sealing.admit(admission)?;
        }
        sealing.mark_accepted(id, item)?;
        Ok(Some(slug))
    })?;
    let Some(slug) = accepted else {
        progress(format_args!(
            "Nothing was admitted. Dismiss item {id}, or if you have checked each objection, pass --force."
        ));
        return Ok(Answer::No);
    };
    say(format_args!("Admitted {slug} as proposed. For your own copy, run `sealgrade inbox show {id} --listing`."));
    Ok(Answer::Yes)
}

fn dismiss(workspace: &Workspace, id: i64) -> Result<()> {
    find(&workspace.reader()?, id)?;
    let was_pending = store::Inbox::open(&workspace.store_file()?)?.dismiss(id)?;
    say(format_args!("Item {id} {}.", if was_pending { "is dismissed" } else { "was already closed" }));
    Ok(())
}

fn find(store: &Store, id: i64) -> Result<Item> {
    store.item(id)?.with_context(|| format!("the inbox has no item {id}: `sealgrade inbox --all` lists them"))
}

fn proposal(id: i64, item: &Item) -> Result<&Declared> {
    item.proposal.as_ref().with_context(|| format!("item {id} proposes no listing: close it with `inbox dismiss {id}`"))
}

impl<'i> Row<'i> {
    fn new(id: i64, item: &'i Item) -> Self {
        let kind = match &item.reply {
            Reply::Report { .. } => "report",
            Reply::Signed(signed) => match signed.request.act {
                Act::Claim { .. } => "claim",
                Act::Reassess { .. } => "reassess",
                Act::Attest { .. } => "attest",
            },
            Reply::Lapse { .. } => "lapse",
            Reply::VendorRun(_) => "vendor_run",
        };
        let Item { received_at, state, seq, .. } = *item;
        let (proposal, refusal) = (item.proposal.as_ref(), item.refusal.as_deref());
        Self { id, kind, about: item.about(), state, received_at, seq, text: &item.text, proposal, refusal }
    }

    fn heading(&self) -> String {
        let Self { id, kind, about, state, received_at, .. } = self;
        format!("{id:>4}  {}  {:<9}  {kind:<10}  {}", received_at.date(), state.as_str(), printable(about))
    }
}
