use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use clap::Args;
use sealgrade_log::Time;
use sealgrade_log::text::{count, printable};
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::listing::Slug;
use tokio_util::sync::CancellationToken;

use super::{Answer, Home, admitted, slug};
use crate::prober::{self, Probed};
use crate::report::terminal::bar::Bar;
use crate::report::terminal::card::Badge;
use crate::report::terminal::scores::Brief;
use crate::report::terminal::{DIM, say};
use crate::store::Store;
use crate::vendors::intake::proofs::{self, Checked};
use crate::workspace::{Workspace, Writer};

/// Probe the listings that are due, and seal the results
#[derive(Args)]
#[command(after_help = "Examples:\n  sealgrade probe\n  sealgrade probe acme-email")]
pub struct Probe {
    /// Probe these, due or not
    #[arg(value_name = "SLUG", value_parser = slug)]
    slugs: Vec<Slug>,
    /// Include every listing that is not paused, due or not
    #[arg(long, conflicts_with = "slugs")]
    all: bool,
}

impl Probe {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let (workspace, mut writer) = home.write("probe")?;
        let only_due = self.slugs.is_empty() && !self.all;
        let slugs = self.choose(writer.ledger.store(), writer.ledger.now())?;
        if slugs.is_empty() {
            match writer.ledger.store().next_due()? {
                Some(due) => say(format_args!("Nothing is due before {due}. Pass --all to probe anyway.")),
                None => {
                    say("There is no listing to probe. Run `sealgrade admit FILE` first, or resume one that is paused.")
                }
            }
            return check_claims(&workspace, &mut writer, BTreeSet::new()).map(|()| Answer::Yes);
        }
        let (mut total, mut settled, mut unsettled, mut scans, mut failures) = (0, 0, 0, 0, Vec::new());
        let (bar, mut domains, rubrics) =
            (Bar::new("Probing", slugs.len()), BTreeSet::new(), writer.ledger.store().rubrics()?);
        prober::round(&workspace, &mut writer, slugs, only_due, |probed| {
            if probed.is_scan {
                bar.say(scan_line(&probed, &rubrics));
                scans += u64::from(probed.interruption().is_none());
            } else {
                bar.step();
                bar.say(line(&probed));
                total += u64::from(probed.dropped.is_none());
                let tally = if probed.entry.waiting_for().is_some() { &mut unsettled } else { &mut settled };
                *tally += usize::from(probed.interruption().is_none());
            }
            domains.extend(probed.entry.revision.listing.domains.iter().cloned());
            failures.extend(probed.failure);
        })?;
        drop(bar);
        check_claims(&workspace, &mut writer, domains)?;
        let interrupted = failures.len();
        let scanned = if scans > 0 { format!(" Scanned {}.", count(scans, "site")) } else { String::new() };
        say(format_args!("Probed {}: {settled} settled, {unsettled} not yet.{scanned}", count(total, "listing")));
        match failures.into_iter().next() {
            Some(failure) => {
                Err(failure.context(format!("{} interrupted, with no result", count(interrupted as u64, "probe"))))
            }
            None => Ok(Answer::Yes),
        }
    }

    fn choose(mut self, store: &Store, now: Time) -> Result<Vec<Slug>> {
        if self.slugs.is_empty() {
            return Ok(store.due(if self.all { Time::from_unix_ms(i64::MAX) } else { now })?);
        }
        self.slugs.sort();
        self.slugs.dedup();
        for slug in &self.slugs {
            let entry = admitted(store, slug)?;
            ensure!(
                entry.delisted.is_none(),
                "{slug} is delisted: run `sealgrade admit --force FILE` to list it again"
            );
            ensure!(
                !entry.revision.withheld,
                "the listing {slug} was withheld: run `sealgrade admit FILE` with a fixed one"
            );
            ensure!(entry.paused.is_none(), "{slug} is paused: run `sealgrade resume {slug}` to probe it");
        }
        Ok(self.slugs)
    }
}

fn check_claims(workspace: &Workspace, writer: &mut Writer, domains: BTreeSet<String>) -> Result<()> {
    for (domain, checked) in proofs::check_again(workspace, writer, domains, &CancellationToken::new())? {
        let outcome = match checked {
            Checked::Stands => continue,
            Checked::Missed(why) => format!("will lapse if its proof stays missing for a day: {why}"),
            Checked::Lapsed(why) => format!("has lapsed: {why}"),
            Checked::Unknown(why) => format!("could not be checked, and stays valid: {why}"),
        };
        say(printable(&format!("The claim on {domain} {outcome}.")));
    }
    Ok(())
}

fn scan_line(probed @ Probed { entry, .. }: &Probed, rubrics: &Rubrics) -> String {
    let remark = match entry.scans.current.as_ref().filter(|_| probed.interruption().is_none()) {
        Some(scan) if entry.scans.was_incomplete() && !scan.is_incomplete => {
            "incomplete, so it keeps its scores".to_owned()
        }
        Some(_) => Brief(&entry.scores(rubrics)).to_string(),
        None => printable(&interrupted(probed)).into_owned(),
    };
    format!("scan {}  {remark}", entry.revision.listing.slug)
}

/// Describes an interruption. A failure on the prober's own side is left out here, and reported once at the end.
fn interrupted(Probed { flaw, dropped, .. }: &Probed) -> String {
    match (dropped, flaw) {
        (Some(why), _) => format!("dropped: {why}"),
        (None, Some(flaw)) => format!("interrupted: {flaw}"),
        (None, None) => "interrupted".to_owned(),
    }
}

fn line(probed @ Probed { entry, letter_before, .. }: &Probed) -> String {
    let letter = entry.letter().map_or_else(|| " …  ".to_owned(), |letter| Badge(letter).to_string());
    let remark = match (
        probed.interruption(),
        entry.waiting_for(),
        letter_before.filter(|before| Some(*before) != entry.letter()),
    ) {
        (Some(_), ..) => format!("  {}", interrupted(probed)),
        (_, Some(reason), _) if entry.letter().is_some() => format!("  keeps its card: {reason}"),
        (_, Some(reason), _) => format!("  pending: {reason}"),
        (.., Some(before)) => format!("  was {before}"),
        (.., None) => String::new(),
    };
    format!("{letter} {}{DIM}{}{DIM:#}", entry.revision.listing.slug, printable(&remark))
}
