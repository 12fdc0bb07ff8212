//! A listing's scans. The scorecards use the latest scan, unless it is incomplete and an earlier complete one is still
//! fresh. No scan affects the letter.

use std::collections::BTreeMap;

use sealgrade_log::Time;
use sealgrade_method::policy::Times;
use sealgrade_method::scorecard::{Rubric, Rubrics, Scanned, Score};
use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::listing::{Scorecard, Slug};
use serde::{Deserialize, Serialize};

use super::Entry;
use crate::record::Revision;
use crate::site;

const DAY: u64 = 86_400;

/// The scan state of the listing's current revision.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scans {
    /// The scan that the scorecards are based on. It may also have run scorecards that only other listings name.
    #[serde(rename = "standing")]
    pub current: Option<Scanned>,
    /// The listing that `current` was sealed under. A scan of edition 1 has none, and is not shared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// When the latest scan began, if it was incomplete and did not replace `current`.
    pub retried_at: Option<Time>,
    /// How many consecutive scans were incomplete.
    pub(super) misses: u32,
    /// The longest wait that the site asked for during the latest scan, in seconds from the scan's start.
    pub(super) retry_after: u64,
    /// When a policy first required a check that the scan in `current` did not run.
    pub(super) outdated_at: Option<Time>,
    pub pinned_until: Option<Time>,
}

/// The listing that a scan was sealed under.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// The `seq` of its record.
    pub listing: u64,
    pub slug: Slug,
    /// As [`site::signup_of`] gives it.
    pub(super) signup: Option<Vec<String>>,
}

impl Source {
    pub(super) fn of(Revision { listing, admitted, .. }: &Revision, edition: Edition) -> Option<Self> {
        let source = || Self { listing: admitted.seq, slug: listing.slug.clone(), signup: site::signup_of(listing) };
        edition.has(Change::SharedScans).then(source)
    }
}

impl Scans {
    pub(super) fn shareable(&self) -> Option<(&Scanned, &Source)> {
        self.current.as_ref().zip(self.source.as_ref())
    }

    /// When the latest scan began, whether or not it stands.
    pub(super) fn latest_at(&self) -> Option<Time> {
        self.retried_at.or(self.current.as_ref().map(|scan| scan.at))
    }

    pub fn was_incomplete(&self) -> bool {
        self.misses > 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoPin {
    #[error("it has no manifest score, so it is not on the board")]
    NoScore,
    #[error("its manifest score is {score}, and a pin needs {needed}")]
    TooLow { score: u8, needed: u8 },
}

impl Entry {
    /// Applies a scan of the current revision, sealed at `at`. An interrupted scan (`None`) changes no result.
    pub fn scanned(&mut self, scanned: Option<Scanned>, times: &Times, at: Time) {
        self.touched_at = at;
        let Some(scanned) = scanned.filter(|_| self.delisted.is_none()) else { return };
        let source = Source::of(&self.revision, scanned.edition);
        self.take_scan(scanned, source, times, at);
    }

    /// Applies a scan that was sealed at `at`, under this listing or another.
    pub(super) fn take_scan(&mut self, mut scanned: Scanned, source: Option<Source>, times: &Times, at: Time) {
        let scans = &mut self.scans;
        if source.is_some() {
            // Two scans of a site can be under way at once. The order in which they are sealed must not pick the score.
            if scans.latest_at() > Some(scanned.at) {
                return;
            }
            let named = self.revision.listing.scorecards();
            scanned.is_incomplete = named.iter().any(|scorecard| scanned.incomplete.contains(scorecard));
        }
        scans.retry_after = super::entry::from_the_start(scanned.retry_after, scanned.at, at);
        scans.misses = if scanned.is_incomplete { scans.misses.saturating_add(1) } else { 0 };
        let outlasts = |old: &Scanned| !old.is_incomplete && scanned.at <= old.at.plus_seconds(times.fresh_for.into());
        if scanned.is_incomplete && scans.outdated_at.is_none() && scans.current.as_ref().is_some_and(outlasts) {
            scans.retried_at = Some(scanned.at);
        } else {
            (scans.current, scans.source, scans.retried_at, scans.outdated_at) = (Some(scanned), source, None, None);
        }
    }

    /// The standing scan, if it ran this scorecard and the listing names it.
    pub fn scan_for(&self, scorecard: Scorecard) -> Option<&Scanned> {
        let is_named = self.revision.listing.scorecards().contains(&scorecard);
        self.scans.current.as_ref().filter(|scan| is_named && scan.observed.contains_key(&scorecard))
    }

    /// The result of each scorecard that the listing names. Empty while it has no scan.
    pub fn scores<'a>(&'a self, rubrics: &'a Rubrics) -> BTreeMap<Scorecard, Score<'a>> {
        let score = |scorecard| Some((scorecard, self.scan_for(scorecard)?.score(scorecard, rubrics)?));
        Scorecard::ALL.into_iter().filter_map(score).collect()
    }

    /// A new policy scores the existing verdicts. If it names a check that has no verdict, a new scan becomes due.
    pub fn rescore(&mut self, rubric: &Rubric, at: Time) {
        if self.scan_for(rubric.scorecard).is_some_and(|scan| scan.lacks_a_check_of(rubric)) {
            self.scans.outdated_at.get_or_insert(at);
        }
    }

    /// Pins the site on the board, and returns when the pin expires.
    pub fn pin(&mut self, rubrics: &Rubrics, at: Time) -> Result<Time, NoPin> {
        let until = at.plus_seconds(self.pin_days(rubrics)? * DAY);
        self.scans.pinned_until = Some(until);
        Ok(until)
    }

    /// When the pin expires, if it is shown. It is shown only while the site's score still qualifies for a pin.
    pub fn pinned_until(&self, rubrics: &Rubrics, as_of: Time) -> Option<Time> {
        self.scans.pinned_until.filter(|until| as_of < *until && self.pin_days(rubrics).is_ok())
    }

    fn pin_days(&self, rubrics: &Rubrics) -> Result<u64, NoPin> {
        let board = rubrics.get(Scorecard::Manifest).and_then(|rubric| rubric.board);
        let score = self.scan_for(Scorecard::Manifest).and_then(|scan| scan.score(Scorecard::Manifest, rubrics)?.score);
        match score.zip(board).ok_or(NoPin::NoScore)? {
            (score, board) if score < board.pin_from => Err(NoPin::TooLow { score, needed: board.pin_from }),
            (_, board) => Ok(board.pin_days.into()),
        }
    }
}
