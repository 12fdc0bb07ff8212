//! One listing's state: its revision, its card, its scans and what its vendor has said.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use sealgrade_log::chain::Mark;
use sealgrade_log::{Digest, Time};
use sealgrade_method::cited::Span;
use sealgrade_method::policy::{Letter, Pinned};
use sealgrade_method::replay::{Concluded, Report};
use sealgrade_model::edition;
use serde::{Deserialize, Serialize};

use super::confirmation::Confirmation;
use super::time_rules::{Settlement, TimeRuleState};
use super::{Cause, Change, Scans, Settled, Trouble};
use crate::claim::Claim;
use crate::record::{Admission, Revision};
use crate::redaction::Redacted;
use crate::replies::{Replies, Subject};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub revision: Revision,
    /// The reason, while it is delisted.
    pub delisted: Option<String>,
    /// While this is set, the listing must not be probed.
    pub paused: Option<Paused>,
    /// The latest settled probe, which the card is based on.
    pub settled: Option<Settled>,
    /// The older revision that the card is based on, if the listing has been admitted again since.
    pub superseded: Option<Revision>,
    /// The latest complete probe of this revision.
    pub latest: Option<Attempt>,
    /// Oldest first.
    pub history: Vec<Change>,
    pub interrupted: u32,
    /// When the listing's last record was sealed. A later probe cannot have started before this time.
    pub touched_at: Time,
    #[serde(default)]
    pub scans: Scans,
    #[serde(rename = "watch")]
    pub(super) time_rules: TimeRuleState,
    #[serde(default, skip_serializing_if = "sealgrade_log::is_default")]
    pub(super) confirmation: Confirmation,
    #[serde(default, skip_serializing_if = "sealgrade_log::is_default")]
    pub replies: Replies,
    /// Oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub redactions: Vec<Redacted>,
    /// A redaction took its card and its history, and no probe has settled since.
    #[serde(default, skip_serializing_if = "sealgrade_log::is_default")]
    pub awaits_probe_after_redaction: bool,
    #[serde(default, skip_serializing_if = "sealgrade_log::is_default")]
    pub former: Former,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub at: Time,
    /// Why it did not settle.
    pub unsettled: Option<String>,
    /// How many consecutive probes have not settled.
    pub(super) misses: u32,
    pub(super) on_silence: bool,
    /// The time from which a probe with the same answers would settle.
    pub(super) settles_at: Option<Time>,
    /// The time from which a probe could confirm the change that this one found.
    #[serde(default, skip_serializing_if = "sealgrade_log::is_default")]
    pub(super) confirms_at: Option<Time>,
    pub(super) retry_after: u64,
    #[serde(default, skip_serializing_if = "sealgrade_log::is_default")]
    pub trouble: Trouble,
}

/// What a listing's earlier revisions had, so that the site can keep the pages that others have linked to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Former {
    pub job_keys: BTreeSet<String>,
    pub had_scorecards: bool,
}

/// The operator has stopped the requests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Paused {
    pub at: Time,
    pub reason: String,
}

impl Entry {
    /// Reads an entry as the store and an audit's state file keep it. This is slow to compile, so both call it, and
    /// [`Self::to_json`], in place of the generic functions.
    pub fn from_json(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(self)
    }

    /// Admits a revision. The time rules compare only probes since the same admission, so their state is reset.
    pub fn admit(before: Option<Self>, admission: Admission, admitted: Mark) -> Self {
        Self::with_revision(before, Revision::new(admission, admitted))
    }

    pub(super) fn with_revision(before: Option<Self>, revision: Revision) -> Self {
        let mut entry = Self {
            touched_at: revision.admitted.at,
            revision,
            delisted: None,
            paused: None,
            settled: None,
            superseded: None,
            latest: None,
            history: Vec::new(),
            interrupted: 0,
            scans: Scans::default(),
            time_rules: TimeRuleState::default(),
            confirmation: Confirmation::default(),
            replies: Replies::default(),
            redactions: Vec::new(),
            awaits_probe_after_redaction: false,

            former: Former::default(),
        };
        if let Some(before) = before {
            entry.replies = before.replies.into_next_revision();
            entry.superseded = before.settled.is_some().then(|| before.superseded.unwrap_or(before.revision));
            (entry.settled, entry.history, entry.interrupted) = (before.settled, before.history, before.interrupted);
            (entry.paused, entry.scans.pinned_until) = (before.paused, before.scans.pinned_until);
            entry.redactions = before.redactions;
            entry.awaits_probe_after_redaction = before.awaits_probe_after_redaction;

            entry.former = before.former;
        }
        entry
    }

    /// Call it before another revision takes this one's place.
    pub(super) fn remember_pages(&mut self) {
        let listing = &self.revision.listing;
        self.former.job_keys.extend(listing.job_key.clone());
        self.former.had_scorecards |= !listing.scorecards().is_empty();
    }

    pub fn delist(&mut self, reason: String, at: Time) {
        (self.delisted, self.settled, self.superseded, self.touched_at) = (Some(reason), None, None, at);
        (self.paused, self.scans) = (None, Scans::default());
    }

    /// A pause lasts through new revisions, until the listing is resumed or delisted.
    pub fn pause(&mut self, reason: String, at: Time) {
        (self.paused, self.touched_at) = (Some(Paused { at, reason }), at);
    }

    pub fn resume(&mut self, at: Time) {
        (self.paused, self.touched_at) = (None, at);
    }

    /// Applies the result of a probe or a scan of the current revision. `at` is when it was sealed.
    pub fn take_in(&mut self, concluded: Concluded, policy: &Pinned, at: Time) {
        match concluded {
            Concluded::Probe(report) => self.probed(report, policy, at),
            Concluded::Scan(scanned) => self.scanned(scanned, &policy.times, at),
        }
    }

    /// An interrupted probe has no report.
    pub fn probed(&mut self, report: Option<Report>, policy: &Pinned, at: Time) {
        self.touched_at = at;
        let Some(report) = report else {
            self.interrupted = self.interrupted.saturating_add(1);
            return;
        };
        if self.delisted.is_some() {
            return;
        }
        let retry_after = from_the_start(report.retry_after, report.started_at, at);
        let at = report.started_at;
        let (mut settlement, mut trouble) = (self.time_rules.settle(&report, &policy.times), Trouble::default());
        if report.edition.has(edition::Change::ConfirmedChanges) {
            let card = self.settled.as_ref().filter(|_| self.superseded.is_none());
            let waits =
                !matches!(settlement, Settlement::Settled { .. } | Settlement::Unsettled { settles_at: None, .. });
            let moved_gate = if waits { None } else { self.confirmation.moved_gate(&report, card, policy) };
            trouble = Trouble::of(&report, moved_gate.clone(), waits);
            settlement = self.confirmation.review(settlement, moved_gate, &report, card, policy);
        }
        let mut attempt = Attempt {
            at,
            unsettled: None,
            misses: 0,
            on_silence: false,
            settles_at: None,
            confirms_at: None,
            retry_after,
            trouble,
        };
        match settlement {
            Settlement::Settled { silent, on_silence } => {
                let is_corrected = self.open_correction().is_some();
                let cause = match (self.superseded.take(), &self.settled) {
                    _ if is_corrected => Cause::Correction,
                    (Some(_), _) | (_, None) => Cause::Listing,
                    (None, Some(before)) if before.edition != report.edition => Cause::Method,
                    (None, Some(_)) => Cause::Vendor,
                };
                (self.settled, attempt.on_silence) = (Some(Settled::of(report, silent)), on_silence);
                self.note_letter(policy, at, cause);
            }
            Settlement::Unsettled { reason, settles_at } => {
                (attempt.unsettled, attempt.settles_at) = (Some(reason), settles_at)
            }
            Settlement::Unconfirmed { reason, until } => {
                (attempt.unsettled, attempt.confirms_at) = (Some(reason), Some(until))
            }
            Settlement::NothingAnswered { reason } => attempt.unsettled = Some(reason),
        }
        if attempt.unsettled.is_some() {
            attempt.misses = self.latest.as_ref().map_or(0, |before| before.misses).saturating_add(1);
        }
        self.latest = Some(attempt);
    }

    /// A new policy regrades the settled facts. Its times apply to the probes that follow it.
    pub fn regrade(&mut self, policy: &Pinned, at: Time) {
        self.confirmation.restart();
        self.note_letter(policy, at, Cause::Policy);
    }

    /// The parts of this entry that a reply may access. `None` while the listing is delisted.
    pub fn subject(&mut self) -> Option<Subject<'_>> {
        let subject =
            Subject { revision: &self.revision, has_card: self.settled.is_some(), replies: &mut self.replies };
        self.delisted.is_none().then_some(subject)
    }

    /// Records the domain's current claim. Call it after an admission, for each of the listing's domains.
    pub(crate) fn see_claim(&mut self, domain: &str, claim: Option<&Claim>) {
        self.replies.see_claim(domain, claim);
    }

    /// Names the vendor's replies (an attestation, a verified run) that a new revision would discard.
    pub fn lost_with_revision(&self, now: Time) -> Vec<&'static str> {
        self.replies.of_this_revision(now).collect()
    }

    /// Whether it is listed and not paused, and its listing is not withheld.
    pub fn may_be_probed(&self) -> bool {
        self.delisted.is_none() && self.paused.is_none() && !self.revision.withheld
    }

    /// Whether this revision is the current one, and is neither delisted nor withheld.
    pub fn is_listed_as(&self, revision: Digest) -> bool {
        self.revision.digest == revision && !self.revision.withheld && self.delisted.is_none()
    }

    /// The letter of its card, if it has one.
    pub fn letter(&self) -> Option<Letter> {
        self.settled.as_ref().and(self.history.last()).map(|change| change.letter)
    }

    /// The records of the probe behind the current card, and of the scan behind the current scorecards.
    pub fn records_in_use(&self) -> impl Iterator<Item = Span> {
        self.settled.iter().map(|settled| settled.records).chain(self.scans.current.iter().map(|scan| scan.records))
    }

    /// The revision that the card is based on.
    pub fn graded(&self) -> &Revision {
        self.superseded.as_ref().unwrap_or(&self.revision)
    }

    /// Why the listing has no card, or why its card does not come from the latest probe.
    pub fn waiting_for(&self) -> Option<&str> {
        let unprobed = match (self.paused.is_some(), self.awaits_probe_after_redaction) {
            _ if self.revision.withheld => "its listing was withheld, and has not been admitted again",
            (true, true) => "paused, and not probed since some of its records were withheld",
            (false, true) => "not probed since some of its records were withheld",
            (true, false) => "paused, and not probed yet",
            (false, false) => "not probed yet",
        };
        self.latest.as_ref().map_or(Some(unprobed), |latest| latest.unsettled.as_deref())
    }

    /// "pending: ..." or "delisted: ...", where it has no card.
    pub fn why_no_card(&self) -> Option<String> {
        match (&self.settled, &self.delisted) {
            (Some(_), _) => None,
            (None, Some(reason)) => Some(format!("delisted: {reason}")),
            (None, None) => Some(format!("pending: {}", self.waiting_for().unwrap_or_default())),
        }
    }

    /// Prepares to evaluate one probe without the earlier ones. It trusts the card about when each place stopped
    /// answering, and assumes that web pages were seen from the start. Neither time can be earlier than the admission.
    pub(crate) fn assume<'s>(&mut self, report: &Report, silent: impl Iterator<Item = (&'s str, Time)>) {
        self.time_rules.assume(report, silent, self.revision.admitted.at);
    }
}

/// Converts a server's requested wait to one that counts from the probe's start. The wait began at the server's answer,
/// which may have come as late as the moment the probe was sealed.
pub(super) fn from_the_start(retry_after: u64, started_at: Time, sealed_at: Time) -> u64 {
    let took = u64::try_from(sealed_at.seconds_since(started_at)).unwrap_or(0);
    if retry_after > 0 { retry_after.saturating_add(took) } else { 0 }
}
