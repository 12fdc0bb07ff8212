//! Compares a card with the auditor's own probe. A difference needs an answer from the vendor, so whatever may be an outage
//! gives no result.

use sealgrade_log::Time;
use sealgrade_method::cited::Cited;
use sealgrade_method::policy::{Letter, Pinned};
use sealgrade_method::probe::findings::{self, Reachability};
use sealgrade_method::replay::Report;
use sealgrade_model::listing::Slug;
use serde::Serialize;

use super::StepDifference;
use crate::catalog::Entry;
use crate::release::{Heading, Twin};

/// The auditor's probe of one card's listing.
pub struct Probed<'v> {
    slug: &'v Slug,
    theirs: &'v Entry,
    /// With a card if the probe gives one.
    ours: Entry,
    report: Report,
    /// Why the probe shows nothing about the card, if it does not.
    no_result: Option<String>,
}

#[derive(Serialize)]
pub struct Compared<'c> {
    pub slug: &'c Slug,
    pub result: Finding,
    /// Why there is no result.
    pub reason: Option<&'c str>,
    pub operator: Side<'c>,
    pub auditor: Side<'c>,
    /// The steps that differ. In each, `a` is the operator's side and `b` the auditor's.
    pub steps: Vec<StepDifference<'c>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Same,
    Differs,
    NoResult,
}

#[derive(Serialize)]
pub struct Side<'s> {
    pub letter: Option<Letter>,
    pub probed_at: Time,
    /// Why this side's latest probe gave no letter, if it gave none.
    pub unsettled: Option<&'s str>,
    /// For each interface, the exchange that showed whether it is there.
    pub evidence: Vec<&'s Cited>,
}

impl<'v> Probed<'v> {
    /// `ours` is the listing's entry before the auditor's probe.
    pub fn new(slug: &'v Slug, theirs: &'v Entry, mut ours: Entry, report: Report, policy: &Pinned) -> Self {
        ours.probed(Some(report.clone()), policy, report.started_at);
        let waiting_for = ours.waiting_for().map(str::to_owned);
        if ours.settled.is_none() && !may_be_an_outage(theirs, &report) {
            // The card has already waited out these silences and web pages, or the endpoint is plainly gone.
            let later = report.repeated_after(policy.times.silent_after.max(policy.times.pages_apart));
            ours.probed(Some(later), policy, report.started_at);
        }
        let no_result = match &ours.settled {
            Some(_) if theirs.is_moved_by_plain_text(&report, policy) => {
                Some("a request that had a structured answer got plain text, as from a maintenance page".to_owned())
            }
            Some(_) => None,
            None if !may_be_an_outage(theirs, &report) && lost_an_interface(theirs, &report) => None,
            None => waiting_for,
        };
        Self { slug, theirs, ours, report, no_result }
    }

    /// `None` cannot be, since only listings with a card are probed.
    pub fn compared<'c>(&'c self, heading: Heading<'c>) -> Option<Compared<'c>> {
        let (card, theirs) = (self.theirs.settled.as_ref()?, Twin::of(self.slug, self.theirs, heading)?);
        let ours = Twin::of(self.slug, &self.ours, heading).filter(|_| self.no_result.is_none());
        let steps = ours.as_ref().map(|ours| super::steps(&theirs, ours)).unwrap_or_default();
        let letter = ours.as_ref().map(|ours| ours.letter);
        let result = match self.no_result {
            Some(_) => Finding::NoResult,
            None if letter == Some(theirs.letter) && steps.is_empty() => Finding::Same,
            None => Finding::Differs,
        };
        let operator = Side {
            letter: Some(theirs.letter),
            probed_at: card.at,
            unsettled: self.theirs.waiting_for(),
            evidence: card.interfaces.iter().filter_map(|finding| card.cited(finding.exchange?)).collect(),
        };
        let evidence = self.report.findings.interfaces.iter().filter_map(|finding| deciding(finding, &self.report));
        let unsettled = self.ours.waiting_for().filter(|_| self.no_result.is_none());
        let auditor = Side { letter, probed_at: self.report.started_at, unsettled, evidence: evidence.collect() };
        Some(Compared { slug: self.slug, result, reason: self.no_result.as_deref(), operator, auditor, steps })
    }
}

/// Whether the probe lacks an answer that the card's had, or got a web page in its place.
fn may_be_an_outage(theirs: &Entry, report: &Report) -> bool {
    let (Some(card), findings) = (&theirs.settled, &report.findings) else { return true };
    let was_silent = |place: &str| card.silent.iter().any(|silent| silent.place == place);
    let was_a_page = |id: &str| card.interfaces.iter().any(|one| one.id == id && one.reachability.is_page());
    findings.asked.iter().any(|asked| asked.unanswered.is_some() && findings.needs(asked) && !was_silent(&asked.place))
        || findings
            .interfaces
            .iter()
            .any(|one| one.reachability.is_page() && !was_a_page(&one.id) && !is_gone(one, report))
}

/// Whether an interface that the card found reachable is not there.
fn lost_an_interface(theirs: &Entry, report: &Report) -> bool {
    let reachable = theirs.settled.iter().flat_map(|card| &card.interfaces);
    let mut reachable = reachable.filter(|one| one.reachability == Reachability::Reachable);
    reachable.any(|old| report.findings.interfaces.iter().any(|new| new.id == old.id && is_gone(new, report)))
}

fn is_gone(finding: &findings::Finding, report: &Report) -> bool {
    finding.reachability != Reachability::Reachable
        && deciding(finding, report).is_some_and(|cited| matches!(cited.status, Some(404 | 405 | 410)))
}

fn deciding<'r>(finding: &findings::Finding, report: &'r Report) -> Option<&'r Cited> {
    report.cited.iter().find(|(position, _)| Some(*position) == finding.exchange).map(|(_, cited)| cited)
}
