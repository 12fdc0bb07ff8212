//! The replies about one listing, and which of them a card shows.

use sealgrade_log::chain::Mark;
use sealgrade_log::{Digest, Time};
use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::claim::Claim;
use crate::record::Revision;
use crate::vendor_run::{Attester, CheckedRun};

const DAY: u64 = 86_400;
const RUN_VALID_FOR: u64 = 30 * DAY;
/// Limits anonymous callers to causing one record and one probe per listing per day.
const REPORT_INTERVAL: u64 = DAY;
const PROBED_AFTER_A_REPORT: u64 = 3600;
const REASSESSMENTS_PER_WEEK: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Replies {
    /// The claims on the listing's domains.
    claims: Vec<Claimed>,
    reported_at: Option<Time>,
    /// The latest requests to reassess, oldest first.
    reassessed_at: Vec<Time>,
    /// This and `run` each carry the digest of the revision that they apply to.
    attested: Option<(Digest, Attested)>,
    run: Option<(Digest, RunShown)>,
}

/// The parts of a listing's entry that a reply may access. Only `replies` can be changed.
pub struct Subject<'e> {
    pub revision: &'e Revision,
    pub has_card: bool,
    pub replies: &'e mut Replies,
}

/// What people have said back to a card. None of it bears on a step or the letter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Shown")]
pub struct ShownReplies {
    /// The vendor confirms this exact revision of the listing.
    pub attested: Option<Attested>,
    pub claimed: Option<Claimed>,
    /// When someone reported that the evidence is outdated, if that was since the card's probe.
    pub reported_at: Option<Time>,
    /// The vendor has run the job to its end with a key of its own.
    pub vendor_run: Option<RunShown>,
}

/// Someone has proved control of this domain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Claimed {
    pub domain: String,
    pub seq: u64,
    pub since: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Attested {
    pub at: Time,
    pub domain: String,
    pub seq: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct RunShown {
    pub attested_by: Attester,
    pub interface: String,
    pub ran_at: Time,
    pub seq: u64,
    /// Compare this with your own clock.
    pub until: Time,
}

impl Replies {
    /// Records a domain's current claim. An attestation belongs to the claimant, so it is dropped if their claim lapses
    /// or is replaced.
    pub(crate) fn see_claim(&mut self, domain: &str, claim: Option<&Claim>) {
        let claimed = claim.map(|claim| Claimed { domain: domain.to_owned(), seq: claim.seq, since: claim.since });
        if claimed.as_ref().is_none_or(|claimed| !self.claims.contains(claimed)) {
            self.attested.take_if(|(_, attested)| attested.domain == domain);
            self.claims.retain(|known| known.domain != domain);
            self.claims.extend(claimed);
        }
    }

    /// Names the vendor's replies that apply only to this revision, and that a new revision would discard.
    pub(crate) fn of_this_revision(&self, now: Time) -> impl Iterator<Item = &'static str> {
        let (attested, run) = (self.attested.as_ref(), self.run.as_ref().filter(|(_, run)| now < run.until));
        attested.map(|_| "attestation").into_iter().chain(run.map(|_| "verified run"))
    }

    /// The state that carries over to a new revision. The caller then records the claims on its domains again.
    pub(crate) fn into_next_revision(self) -> Self {
        Self { reported_at: self.reported_at, reassessed_at: self.reassessed_at, ..Self::default() }
    }

    /// When a report or a request to reassess makes a probe due. `probed_at` is when the latest probe started.
    pub fn due_at(&self, probed_at: Time) -> Option<Time> {
        let reported = self.reported_at.filter(|at| *at > probed_at).map(|at| at.plus_seconds(PROBED_AFTER_A_REPORT));
        reported.into_iter().chain(self.reassessed_after(probed_at)).min()
    }

    /// When the vendor last asked to be reassessed, if that was after `time`.
    pub(crate) fn reassessed_after(&self, time: Time) -> Option<Time> {
        self.reassessed_at.last().copied().filter(|at| *at > time)
    }

    /// The replies to show on the card for this revision and this probe.
    pub fn shown(&self, revision: Digest, probed_at: Time, as_of: Time) -> ShownReplies {
        ShownReplies {
            attested: self.attested.as_ref().filter(|(of, _)| *of == revision).map(|(_, attested)| attested.clone()),
            claimed: self.claims.first().cloned(),
            reported_at: self.reported_at.filter(|at| *at > probed_at),
            vendor_run: self
                .run
                .as_ref()
                .filter(|(of, run)| *of == revision && as_of < run.until)
                .map(|(_, run)| run.clone()),
        }
    }
}

impl ShownReplies {
    /// One sentence for each reply that is shown.
    pub fn in_words(&self) -> impl Iterator<Item = String> {
        let all = [
            self.vendor_run.as_ref().map(|run| format!("Vendor-run, verified, until {}.", run.until.date())),
            self.attested.as_ref().map(|_| "The vendor confirms this exact revision of the listing.".to_owned()),
            self.claimed.as_ref().map(|claim| format!("Claimed by whoever controls {}.", claim.domain)),
            self.reported_at.map(|at| format!("Reported as outdated on {}.", at.date())),
        ];
        all.into_iter().flatten()
    }
}

impl Subject<'_> {
    pub(super) fn report(&mut self, now: Time) -> Result<(), Refusal> {
        if !self.has_card {
            return Err(Refusal::NoCard(self.revision.listing.slug.clone()));
        }
        if let Some(again) =
            self.replies.reported_at.map(|at| at.plus_seconds(REPORT_INTERVAL)).filter(|again| now < *again)
        {
            return Err(Refusal::AlreadyReported(again));
        }
        self.replies.reported_at = Some(now);
        Ok(())
    }

    pub(super) fn reassess(&mut self, now: Time) -> Result<(), Refusal> {
        let times = &mut self.replies.reassessed_at;
        times.retain(|at| now < at.plus_seconds(7 * DAY));
        if let Some(oldest) = times.first().filter(|_| times.len() >= REASSESSMENTS_PER_WEEK) {
            return Err(Refusal::Quota { what: "3 reassessments a week", until: oldest.plus_seconds(7 * DAY) });
        }
        times.push(now);
        Ok(())
    }

    pub(super) fn attest(&mut self, domain: &str, revision: Digest, mark: Mark) -> Result<(), Refusal> {
        if revision != self.revision.digest {
            return Err(Refusal::OtherRevision { expected: self.revision.digest, found: revision });
        }
        self.replies.attested = Some((revision, Attested { at: mark.at, domain: domain.to_owned(), seq: mark.seq }));
        Ok(())
    }

    /// Records a vendor's run. An older run that arrives late does not replace a newer one.
    pub(super) fn run(&mut self, run: CheckedRun, mark: Mark) {
        if self.replies.run.as_ref().is_none_or(|(_, kept)| kept.ran_at <= run.ran_at) {
            self.replies.run = Some((self.revision.digest, RunShown::of(run, mark.seq)));
        }
    }
}

impl RunShown {
    pub(crate) fn of(CheckedRun { attested_by, interface, ran_at, .. }: CheckedRun, seq: u64) -> Self {
        Self { attested_by, interface, ran_at, seq, until: ran_at.plus_seconds(RUN_VALID_FOR) }
    }
}
