use anyhow::Result;
use clap::Args;
use sealgrade_log::text::{count, printable};
use serde::Serialize;

use super::{Answer, Home};
use crate::publish::witnesses::{self, Failing};
use crate::report::terminal::{self, BOLD, DIM, say};
use crate::schedule::inbox_watch::OpenItem;
use crate::schedule::survey::{Group, RECENT_DAYS, Survey};

const SHOWN: usize = 10;

/// Show what needs attention, or is due, pending, stale or changed
#[derive(Args)]
#[command(after_help = "Examples:\n  sealgrade status\n  sealgrade status --all --json")]
pub struct Status {
    /// Include every listing in each group, not only the first 10
    #[arg(long)]
    all: bool,
    /// Print the status as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Printed<'p> {
    #[serde(flatten)]
    survey: &'p Survey,
    failing_witnesses: &'p [Failing],
    inbox: &'p Inbox,
}

/// What waits for a person, oldest first.
#[derive(Serialize)]
struct Inbox {
    count: usize,
    items: Vec<OpenItem>,
}

impl Status {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = home.open()?;
        let store = workspace.reader()?.frozen()?;
        let (shown, open) = (if self.all { usize::MAX } else { SHOWN }, store.open_item_ids()?);
        let survey = Survey::of(&store, shown)?;
        let items = open.iter().take(shown).filter_map(|id| OpenItem::read(&store, *id).transpose());
        let inbox = &Inbox { count: open.len(), items: items.collect::<Result<_>>()? };
        let failing_witnesses = &witnesses::failing(&store, &workspace.settings.witnesses)?;
        if self.json {
            return terminal::json(&Printed { survey: &survey, failing_witnesses, inbox }).map(|()| Answer::Yes);
        }
        let Survey { listings, cards, delisted, .. } = survey;
        let (origin, listings, cards) = (&workspace.settings.origin, count(listings, "listing"), count(cards, "card"));
        say(format_args!("{BOLD}{origin}{BOLD:#}: {listings}, with {cards} and {delisted} delisted."));
        match (survey.released_at, survey.unpublished) {
            (None, _) => say("Nothing has been published yet."),
            (Some(at), 0) => say(format_args!("The release of {at} holds every record.")),
            (Some(at), records) => {
                say(format_args!("{} unpublished since the release of {at}.", count(records, "record")))
            }
        }
        if let Some(next) = survey.next_due.filter(|_| survey.due.count == 0) {
            say(format_args!("Nothing is due before {next}."));
        }
        if inbox.count > 0 {
            say(format_args!("\n{BOLD}Waiting for you in `sealgrade inbox`: {}{BOLD:#}", inbox.count));
        }
        for OpenItem { id, kind, about, since } in &inbox.items {
            say(format_args!("  {id:>4}  {DIM}{}{DIM:#}  {kind:<8}  {}", since.date(), printable(about)));
        }
        if !failing_witnesses.is_empty() {
            say(format_args!("\n{BOLD}Witnesses that did not cosign: {}{BOLD:#}", failing_witnesses.len()));
        }
        for Failing { name, since, reason } in failing_witnesses {
            say(format_args!("  {}  {DIM}{}{DIM:#}  {}", printable(name), since.date(), printable(reason)));
        }
        print("Needs attention: an endpoint is missing", &survey.missing_endpoints);
        print("Needs attention: blocked by a firewall or bot challenge", &survey.walled);
        print("Needs attention: a listed page is missing", &survey.pages_gone);
        print("Due", &survey.due);
        print("Pending", &survey.pending);
        print("Waiting for a place on the board", &survey.off_the_board);
        print("Keeping an older card", &survey.unsettled);
        print("Interrupted, and postponed", &survey.interrupted);
        print("Succeeded with no key, and may write data", &survey.writes);
        print("Stale", &survey.stale);
        print("Paused", &survey.paused);
        print(&format!("Changed in the last {RECENT_DAYS} days"), &survey.changed);
        Ok(Answer::Yes)
    }
}

fn print(title: &str, Group { count, listings }: &Group) {
    if *count > 0 {
        say(format_args!("\n{BOLD}{title}: {count}{BOLD:#}"));
    }
    let width = listings.iter().map(|item| item.slug.as_str().len()).max().unwrap_or(0);
    for item in listings {
        let (slug, since, reason) = (item.slug.as_str(), item.since.date(), printable(&item.reason));
        say(format_args!("  {slug:<width$}  {DIM}{since}{DIM:#}  {reason}"));
    }
    if *count > listings.len() {
        say(format_args!("  {DIM}and {} more, which --all shows{DIM:#}", count - listings.len()));
    }
}
