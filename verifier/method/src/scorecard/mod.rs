//! Scorecards (docs/scorecards.md). A scan gives a verdict on each check, and a pinned [`Rubric`] turns the verdicts
//! into a score.

mod edition1;
mod mends;
mod rubric;
pub mod score;
mod sheet;
pub mod tasks;

use std::collections::BTreeMap;
use std::sync::Arc;

use sealgrade_log::{Digest, Time};
use sealgrade_model::edition::Edition;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Scorecard;
use serde::{Deserialize, Serialize};

pub use self::mends::Mend;
pub use self::rubric::{Band, BoardRules, FORMAT, Group, Rubric, RubricError, Rules, Unmeasured, Weighted, is_shipped};
pub use self::score::{BEST_MENDS, Category, CheckView, Score};
pub use self::sheet::Worth;
use crate::cited::{Cited, Span};
use crate::scan::Verdict;

/// The policy in force for each scorecard that has one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rubrics(BTreeMap<Scorecard, Arc<Rubric>>);

/// A complete scan: its verdicts, kept so that any rubric can score them again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scanned {
    #[serde(default)]
    pub edition: Edition,
    pub at: Time,
    pub network: Network,
    pub records: Span,
    pub site: String,
    /// By the check's id.
    pub observed: BTreeMap<Scorecard, BTreeMap<String, Observed>>,
    pub cited: Vec<Cited>,
    /// Some check is unmeasured for a reason that may be temporary, such as a request that the site did not answer.
    pub is_incomplete: bool,
    /// The scorecards that have such a check. Empty in edition 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub incomplete: Vec<Scorecard>,
    /// The longest wait that the site asked for.
    pub retry_after: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observed {
    pub verdict: Verdict,
    /// The addresses of the records that the check looked at.
    pub evidence: Vec<Digest>,
}

impl Rubrics {
    /// An empty set, for a card that has no scan.
    pub fn none() -> &'static Self {
        static NONE: Rubrics = Rubrics(BTreeMap::new());
        &NONE
    }

    pub fn pin(&mut self, rubric: Rubric) {
        self.0.insert(rubric.scorecard, Arc::new(rubric));
    }

    pub fn get(&self, scorecard: Scorecard) -> Option<&Rubric> {
        self.0.get(&scorecard).map(Arc::as_ref)
    }

    /// All the rubrics, in display order.
    pub fn all(&self) -> impl Iterator<Item = &Rubric> {
        Scorecard::ALL.into_iter().filter_map(|scorecard| self.get(scorecard))
    }

    pub fn digests(&self) -> BTreeMap<Scorecard, Digest> {
        self.all().map(|rubric| (rubric.scorecard, rubric.digest())).collect()
    }

    /// The checks that a scan for these scorecards runs. `Err` names one that has no policy.
    pub fn checks(&self, scorecards: &[Scorecard]) -> Result<BTreeMap<Scorecard, Vec<String>>, Scorecard> {
        let ids = |rubric: &Rubric| rubric.checks().map(|(_, check)| check.id.clone()).collect();
        scorecards.iter().map(|&scorecard| Ok((scorecard, self.get(scorecard).map(ids).ok_or(scorecard)?))).collect()
    }
}

impl Scanned {
    pub fn lacks_a_check_of(&self, rubric: &Rubric) -> bool {
        let observed = self.observed.get(&rubric.scorecard);
        observed.is_some_and(|observed| rubric.checks().any(|(_, check)| !observed.contains_key(&check.id)))
    }

    pub fn score<'a>(&'a self, scorecard: Scorecard, rubrics: &'a Rubrics) -> Option<Score<'a>> {
        Some(score::of(self.edition, rubrics.get(scorecard)?, self.observed.get(&scorecard)?))
    }

    pub fn scores<'a>(&'a self, rubrics: &'a Rubrics) -> BTreeMap<Scorecard, Score<'a>> {
        self.observed.keys().filter_map(|&scorecard| Some((scorecard, self.score(scorecard, rubrics)?))).collect()
    }
}
