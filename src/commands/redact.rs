use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use sealgrade_log::text::count;
use sealgrade_method::cited::Span;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::record::Kind;
use sealgrade_verifier::redaction::{Owner, Remains};

use super::delist::reason;
use super::log::Record;
use super::{Answer, Home, admitted};
use crate::report::terminal::bar::Bar;
use crate::report::terminal::{BOLD, progress, say};
use crate::store::{Affected, Plan, StillRead, Store};
use crate::workspace::Writer;

/// How many ranges of numbers a sentence lists.
const MAX_LISTED: usize = 20;
/// How long the rewriting of the store waits for its readers: at one try, and in all.
const SCRUB_TRY: Duration = Duration::from_millis(250);
const LONGEST_SCRUB_WAIT: Duration = Duration::from_secs(120);

/// Withhold records' contents permanently, and seal the reason
#[derive(Args)]
#[command(
    after_help = "`sealgrade log SLUG --all` shows the numbers. Each record keeps its place, so old checkpoints stay \
    valid. A listing that loses a record of a probe is pending until it is probed again. This cannot be undone.\n\n\
    Examples:\n  \
    sealgrade redact 41 --reason 'It held a customer address' --dry-run\n  \
    sealgrade redact 41 57-60 --reason 'It held a customer address'"
)]
pub struct Redact {
    /// The records' numbers, or ranges such as 12-20
    #[arg(value_name = "SEQ", required = true, value_parser = range)]
    records: Vec<RangeInclusive<u64>>,
    /// Why; this is published permanently, so do not quote what is withheld
    #[arg(long, value_name = "TEXT", value_parser = reason, required_unless_present = "dry_run")]
    reason: Option<String>,
    /// Change nothing; show what would be removed
    #[arg(long)]
    dry_run: bool,
}

impl Redact {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = home.open()?;
        let Some(reason) = self.reason.filter(|_| !self.dry_run) else {
            let store = workspace.reader()?.frozen()?;
            let plan = store.plan_redaction(&self.records)?;
            for (owner, affected) in &plan.affected {
                say(format_args!("{BOLD}Would withhold {} of {owner}{BOLD:#}", records_in(affected)));
                affected.records.iter().try_for_each(|(_, line)| Record::read(line)?.print())?;
                effects(&store, owner, affected)?.iter().for_each(|effect| say(format_args!("  {effect}")));
            }
            closing_words(&plan, "Would drop").iter().for_each(say);
            say("Nothing was changed.");
            return Ok(Answer::Yes);
        };
        let mut writer = workspace.write("redact", home.accept_clock)?;
        let (plan, mut lines) = (writer.ledger.store().plan_redaction(&self.records)?, Vec::new());
        for (owner, affected) in &plan.affected {
            let seqs = listed(affected.records.iter().map(|(record, _)| record.seq));
            lines.push(format!("{BOLD}Withheld {} of {owner}:{BOLD:#} {seqs}", records_in(affected)));
            lines.extend(effects(writer.ledger.store(), owner, affected)?.iter().map(|effect| format!("  {effect}")));
        }
        let bar = Bar::spinner("Auditing the log without them");
        let sealed = writer.ledger.redact(&plan, &reason)?;
        drop(bar);
        lines.iter().chain(&closing_words(&plan, "Dropped")).for_each(say);
        if !sealed.is_empty() {
            say(format_args!("Sealed the reason as {}.", numbered(sealed)));
            progress("Publish now: until then the site still has the text. So do older backups, exports and copies.");
        }
        scrub(&mut writer).map(|()| Answer::Yes)
    }
}

/// The workspace is unlocked between the tries, so that a reader of the store holds up no other command.
fn scrub(writer: &mut Writer) -> Result<()> {
    let (since, mut has_said) = (Instant::now(), false);
    loop {
        let bar = Bar::spinner("Rewriting the store");
        match writer.locked(|ledger| ledger.scrub(SCRUB_TRY)) {
            Err(error) if error.is::<StillRead>() && since.elapsed() < LONGEST_SCRUB_WAIT => writer.unlock(),
            done => return done,
        }
        drop(bar);
        if !std::mem::replace(&mut has_said, true) {
            progress("Waiting for another command to stop reading the store, so that its files can be rewritten.");
        }
        std::thread::sleep(2 * SCRUB_TRY);
    }
}

fn range(text: &str) -> Result<RangeInclusive<u64>> {
    // The command lists numbers with commas, and its lists can be pasted.
    let text = text.trim_end_matches(',');
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let [first, last] = [first, last].map(|number| number.trim().parse::<u64>().ok());
    let (first, last) =
        first.zip(last).context("give a record's number as `sealgrade log SLUG` shows it, or a range such as 12-20")?;
    ensure!(first <= last, "the range runs backwards: write {last}-{first}");
    Ok(first..=last)
}

fn records_in(affected: &Affected) -> String {
    count(affected.records.len() as u64, "record")
}

/// What follows for the owner, and where the same text may still be. Call it before the redaction is sealed.
fn effects(store: &Store, owner: &Owner, affected: &Affected) -> Result<Vec<String>> {
    let Owner::Listing(slug) = owner else {
        return Ok(vec!["Any claim on the domain ends, and the vendor must make it again.".to_owned()]);
    };
    let (entry, mut effects) = (admitted(store, slug)?, Vec::new());
    let named: BTreeSet<_> = affected.records.iter().map(|(record, _)| record.seq).collect();
    if affected.loss.card && !entry.history.is_empty() {
        effects.push(
            if entry.settled.is_some() {
                "Its card and its history of letters are removed."
            } else {
                "Its history of letters is removed."
            }
            .to_owned(),
        );
    }
    let next = match &entry {
        entry if entry.delisted.is_some() => "It stays delisted.",
        entry if entry.revision.withheld || named.contains(&entry.revision.admitted.seq) => {
            "It is pending until a fixed listing is admitted and probed."
        }
        entry if entry.paused.is_some() => "It is pending until it is resumed and probed.",
        _ => "It is pending, and a probe is due now. If the vendor still sends the text, pause it.",
    };
    effects.extend(affected.loss.card.then(|| next.to_owned()));
    if affected.loss.scores && entry.scans.current.is_some() {
        effects.push("Its scores and any pin are removed until it is scanned again.".to_owned());
    }
    if affected.loss.scores && store.shares_its_site(slug)? {
        effects.push("Its site's other listings lose the scans that they shared with it.".to_owned());
    }
    if !affected.partly.is_empty() {
        let partly = listed(affected.partly.iter().flat_map(|Span { first, last }| *first..=*last));
        effects.push(format!("The rest of records {partly} stay public, and may repeat the text."));
    }
    let unnamed = &probes_of_withheld_listings(store, slug, affected)? - &named;
    if !unnamed.is_empty() {
        effects.push(format!("The probes of the listing stay public, and hold its URLs: {}.", listed(unnamed)));
    }
    if affected.records.iter().any(|(record, _)| record.kind == Kind::Listing) {
        effects.push("Your own file of the listing is not touched, so fix it or delete it.".to_owned());
    }
    Ok(effects)
}

fn probes_of_withheld_listings(store: &Store, slug: &Slug, affected: &Affected) -> Result<BTreeSet<u64>> {
    let mut seqs = BTreeSet::new();
    for (_, line) in affected.records.iter().filter(|(record, _)| record.kind == Kind::Listing) {
        let remains = Remains::of(Kind::Listing, Record::read(line)?.body().as_bytes());
        if let Some(revision) = remains.and_then(|remains| remains.revision) {
            seqs.extend(store.probes_of_revision(slug, revision)?.iter().flat_map(|probe| probe.first..=probe.last));
        }
    }
    Ok(seqs)
}

fn closing_words(Plan { already, bodies, .. }: &Plan, dropped: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if !already.is_empty() {
        lines.push(format!("Already withheld: {}.", numbered(already.iter().copied())));
    }
    match bodies.stored {
        0 => {}
        1 => lines.push(format!("{dropped} 1 private body.")),
        many => lines.push(format!("{dropped} {many} private bodies.")),
    }
    if !bodies.shared_with.is_empty() {
        let others = numbered(bodies.shared_with.iter().copied());
        lines.push(format!("A private body stays in the store, since the same bytes also came in {others}."));
    }
    lines
}

/// Such as "record 4" or "records 4, 7-9".
fn numbered(seqs: impl IntoIterator<Item = u64>) -> String {
    let seqs: Vec<_> = seqs.into_iter().collect();
    format!("record{} {}", if seqs.len() == 1 { "" } else { "s" }, listed(seqs))
}

/// Ascending numbers in the form that this command takes, such as "4, 7-9".
pub(super) fn listed(seqs: impl IntoIterator<Item = u64>) -> String {
    let seqs: Vec<_> = seqs.into_iter().collect();
    let ranges = seqs.chunk_by(|one, next| next - one == 1).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(u64::to_string).collect(),
    });
    let mut ranges: Vec<_> = ranges.collect();
    if ranges.len() > MAX_LISTED {
        let more = format!("and {} more", ranges.len() - MAX_LISTED);
        ranges.splice(MAX_LISTED.., [more]);
    }
    ranges.join(", ")
}
