//! One scorecard's result, as a twin holds it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use sealgrade_log::Digest;
use sealgrade_model::edition::{Change, Edition};
use serde::Serialize;

use super::mends::{self, Mend};
use super::rubric::{Group, Rubric};
use super::sheet::{Sheet, Worth};
use super::{Observed, edition1};
use crate::scan::{CheckResult, Credit, Part};

/// How many mends `after_mends` counts.
pub const BEST_MENDS: usize = 3;

/// One scorecard's result.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Scorecard")]
pub struct Score<'a> {
    /// The score that the first three mends would bring. Null where none can be promised.
    pub after_mends: Option<u8>,
    /// The highest score that its failed blockers allow.
    pub cap: Option<u8>,
    /// The points that the cap takes off the score. Absent with no cap or no score, and in edition 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cap_cost: Option<u8>,
    pub categories: Vec<Category<'a>>,
    pub checks: Vec<CheckView<'a>>,
    pub grade: Option<&'a str>,
    /// The weight of the checks that passed, failed or earned a part.
    pub measured: u32,
    /// Failed blockers first, then by the points to gain.
    pub mends: Vec<Mend<'a>>,
    /// The digest of the policy that scored it.
    pub policy: Digest,
    /// From 0 to 100. Null where too little was measured.
    pub score: Option<u8>,
    #[serde(skip)]
    edition: Edition,
    #[serde(skip)]
    rubric: &'a Rubric,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Category<'a> {
    pub name: &'a str,
    /// By the same formula, and never capped.
    pub score: Option<u8>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Check")]
pub struct CheckView<'a> {
    pub blocker: bool,
    pub category: &'a str,
    pub credit: Credit,
    /// The addresses of the records that it looked at.
    pub evidence: &'a [Digest],
    pub id: &'a str,
    /// Advice for this very site, where there is any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mend: Option<&'a str>,
    pub parts: &'a [Part],
    pub result: CheckResult,
    /// What was found. It may quote the site.
    pub says: &'a str,
    pub weight: u16,
}

pub fn of<'a>(edition: Edition, rubric: &'a Rubric, observed: &'a BTreeMap<String, Observed>) -> Score<'a> {
    Score::new(edition, rubric, rubric.checks().map(|(group, check)| CheckView::new(group, check, observed)).collect())
}

impl<'a> Score<'a> {
    fn new(edition: Edition, rubric: &'a Rubric, checks: Vec<CheckView<'a>>) -> Self {
        let sheet = Sheet::new(rubric, &checks);
        let (measured, cap, points) = (sheet.measured(), sheet.cap(), sheet.points());
        let score = sheet.has_score().then(|| sheet.capped(points));
        let band = rubric.bands.iter().find(|band| {
            let is_blocked = band.no_failed_blocker && sheet.failed_blockers() > 0;
            score >= Some(band.from) && measured >= band.least_measured && !is_blocked
        });
        let (mends, after_mends, cap_cost) = if edition.has(Change::MendsByTask) {
            let mends = mends::choose(sheet.clone(), &checks, sheet.capped(points));
            let after = mends.iter().take(BEST_MENDS).next_back().map_or(score, |mend| mend.after);
            (mends, after, cap.and(score).map(|score| points - score))
        } else {
            let (mends, after) = edition1::mends(&sheet, &checks);
            (mends, score.and(Some(after)), None)
        };
        let (categories, grade, policy) = (sheet.categories(), band.map(|band| band.grade.as_str()), rubric.digest());
        Self { after_mends, cap, cap_cost, categories, checks, grade, measured, mends, policy, score, edition, rubric }
    }

    /// The result as people are shown it: with mends by task, even if its edition's twin has them by check.
    pub fn by_task(&self) -> Cow<'_, Self> {
        match self.edition.has(Change::MendsByTask) {
            true => Cow::Borrowed(self),
            false => Cow::Owned(Self::new(Edition::CURRENT, self.rubric, self.checks.clone())),
        }
    }

    /// The policy that scored it.
    pub fn rubric(&self) -> &'a Rubric {
        self.rubric
    }

    /// What each check is worth of the score's 100 points. `None` for one that is left out, and with no score.
    pub fn worths(&self) -> Vec<Option<Worth>> {
        Sheet::new(self.rubric, &self.checks).worths().into_iter().map(|worth| self.score.and(worth)).collect()
    }

    /// How many checks passed, and how many were measured.
    pub fn passed_of_measured(&self) -> (usize, usize) {
        let measured = self.checks.iter().filter(|check| check.result.is_measured());
        (measured.clone().filter(|check| check.result == CheckResult::Pass).count(), measured.count())
    }
}

impl<'a> CheckView<'a> {
    fn new(group: &'a Group, check: &'a super::Weighted, observed: &'a BTreeMap<String, Observed>) -> Self {
        let unrun = Self {
            blocker: check.blocker,
            category: &group.name,
            credit: Credit { earned: 0, of: 1 },
            evidence: &[],
            id: &check.id,
            mend: None,
            parts: &[],
            result: CheckResult::Unmeasured,
            says: "the scan was made before this check was in force",
            weight: check.weight,
        };
        let Some(Observed { verdict, evidence }) = observed.get(&check.id) else { return unrun };
        let (credit, result, mend) = (verdict.credit, verdict.result, verdict.mend.as_deref());
        Self { credit, evidence, mend, parts: &verdict.parts, result, says: &verdict.says, ..unrun }
    }

    pub fn is_failed_blocker(&self) -> bool {
        self.blocker && self.result == CheckResult::Fail
    }
}
