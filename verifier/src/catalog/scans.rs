//! A listing's scans. The scorecards use the latest scan, unless it is incomplete and an earlier complete one is still
//! fresh. No scan affects the letter.

use sealgrade_log::Time;
use sealgrade_method::policy::Times;
use sealgrade_method::scorecard::{Rubric, Rubrics, Scanned};
use sealgrade_model::listing::Scorecard;
use serde::{Deserialize, Serialize};

use super::Entry;

const DAY: u64 = 86_400;

/// The scan state of the listing's current revision.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scans {
    /// The scan that the scorecards are based on.
    #[serde(rename = "standing")]
    pub current: Option<Scanned>,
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

impl Scans {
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
        let scans = &mut self.scans;
        scans.retry_after = super::entry::from_the_start(scanned.retry_after, scanned.at, at);
        scans.misses = if scanned.is_incomplete { scans.misses.saturating_add(1) } else { 0 };
        let outlasts = |old: &Scanned| !old.is_incomplete && scanned.at <= old.at.plus_seconds(times.fresh_for.into());
        if scanned.is_incomplete && scans.outdated_at.is_none() && scans.current.as_ref().is_some_and(outlasts) {
            scans.retried_at = Some(scanned.at);
        } else {
            (scans.current, scans.retried_at, scans.outdated_at) = (Some(scanned), None, None);
        }
    }

    /// A new policy scores the existing verdicts. If it names a check that has no verdict, a new scan becomes due.
    pub fn rescore(&mut self, rubric: &Rubric, at: Time) {
        if self.scans.current.as_ref().is_some_and(|scan| scan.lacks_a_check_of(rubric)) {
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
        let score = self.scans.current.as_ref().and_then(|scan| scan.score(Scorecard::Manifest, rubrics)?.score);
        match score.zip(board).ok_or(NoPin::NoScore)? {
            (score, board) if score < board.pin_from => Err(NoPin::TooLow { score, needed: board.pin_from }),
            (_, board) => Ok(board.pin_days.into()),
        }
    }
}
