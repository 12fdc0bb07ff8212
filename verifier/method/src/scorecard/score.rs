//! Computes a score from verdicts. The arithmetic uses exact fractions, and the result is rounded once, with halves
//! rounded up.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use num_rational::BigRational as Exact;
use schemars::JsonSchema;
use sealgrade_log::Digest;
use sealgrade_model::edition::Edition;
use serde::Serialize;

use super::Observed;
use super::rubric::{Group, Rubric, Unmeasured};
use crate::scan::{CheckResult, Credit, Part};
use crate::wording;

/// How many mends `after_mends` counts.
const FIRST_MENDS: usize = 3;

/// One scorecard's result.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Scorecard")]
pub struct Score<'a> {
    /// The score that the first three mends would bring.
    pub after_mends: Option<u8>,
    /// The highest score that its failed blockers allow.
    pub cap: Option<u8>,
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

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Mend<'a> {
    /// It lifts a cap.
    pub blocker: bool,
    /// The points that it adds before any cap, rounded.
    pub gain: u8,
    /// The check's.
    pub id: &'a str,
    pub text: &'a str,
}

pub fn of<'a>(_edition: Edition, rubric: &'a Rubric, observed: &'a BTreeMap<String, Observed>) -> Score<'a> {
    let checks: Vec<_> = rubric.checks().map(|(group, check)| CheckView::new(group, check, observed)).collect();
    let sheet = Sheet::new(rubric, &checks);
    let measured = checks.iter().filter(|one| one.result.is_measured()).map(|one| u32::from(one.weight)).sum();
    let is_shown = measured > 0 && measured >= rubric.least_measured && !sheet.waits(&checks);

    let mut gains: Vec<_> = checks.iter().zip(&sheet.worths).map(|(one, worth)| (one, worth * one.to_gain())).collect();
    gains.retain(|(_, gain)| *gain > whole(0));
    gains.sort_by_cached_key(|(one, gain)| (!one.is_failed_blocker(), Reverse(gain.clone())));
    let blockers = checks.iter().filter(|one| one.is_failed_blocker()).count();
    let earned: Exact = checks.iter().zip(&sheet.worths).map(|(one, worth)| worth * fraction(one.credit)).sum();
    let mended = gains.iter().take(FIRST_MENDS).map(|(_, gain)| gain).sum::<Exact>() + &earned;
    let capped = |points, blockers| round(points).min(sheet.cap(blockers).unwrap_or(u8::MAX));
    let score = is_shown.then(|| capped(&earned, blockers));

    let band = rubric.bands.iter().find(|band| {
        score >= Some(band.from) && measured >= band.least_measured && !(band.no_failed_blocker && blockers > 0)
    });
    let mends = gains.iter().map(|(one, gain)| Mend {
        blocker: one.is_failed_blocker(),
        gain: round(gain),
        id: one.id,
        text: one.mend.unwrap_or(wording::edition1::mend(one.id)),
    });
    Score {
        after_mends: is_shown.then(|| capped(&mended, blockers.saturating_sub(FIRST_MENDS))),
        cap: sheet.cap(blockers),
        categories: groups(rubric, &checks).map(|(group, own)| sheet.category(group, own)).collect(),
        grade: band.map(|band| band.grade.as_str()),
        measured,
        mends: mends.collect(),
        policy: rubric.digest(),
        score,
        checks,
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

    /// The fraction of this check that the site can still earn. Unmeasured parts do not count.
    fn to_gain(&self) -> Exact {
        let unseen = self.parts.iter().filter(|part| part.result == CheckResult::Unmeasured).map(|part| part.worth);
        let left = self.credit.of.saturating_sub(self.credit.earned).saturating_sub(unseen.sum());
        fraction(Credit { earned: if self.result.is_measured() { left } else { 0 }, ..self.credit })
    }
}

struct Sheet<'s> {
    rubric: &'s Rubric,
    /// For each check, the points out of 100 that passing it earns.
    worths: Vec<Exact>,
}

impl<'s> Sheet<'s> {
    fn new(rubric: &'s Rubric, checks: &[CheckView]) -> Self {
        let mut sheet = Self { rubric, worths: Vec::new() };
        // A group with no `share` has the total weight of its checks.
        let weighed: Vec<_> = groups(rubric, checks).map(|(group, own)| (group, own, sheet.possible(own))).collect();
        let share = |group: &Group, possible: u32| group.share.filter(|_| possible > 0).map_or(possible, u32::from);
        let shares = weighed.iter().map(|(group, _, possible)| share(group, *possible)).sum();
        for (group, own, possible) in weighed {
            let points = whole(100) * fraction(Credit { earned: share(group, possible), of: shares });
            let worth = |one| &points * fraction(Credit { earned: sheet.weight(one), of: possible });
            let worths: Vec<_> = own.iter().map(worth).collect();
            sheet.worths.extend(worths);
        }
        sheet
    }

    /// The check's weight, or 0 if it counts towards neither the earned nor the possible points.
    fn weight(&self, check: &CheckView) -> u32 {
        let is_left_out = check.result == CheckResult::Unmeasured && self.rubric.unmeasured == Unmeasured::LeftOut;
        if is_left_out || check.result == CheckResult::NotApplicable { 0 } else { check.weight.into() }
    }

    fn possible(&self, checks: &[CheckView]) -> u32 {
        checks.iter().map(|one| self.weight(one)).sum()
    }

    fn waits(&self, checks: &[CheckView]) -> bool {
        self.rubric.unmeasured == Unmeasured::NoScore && checks.iter().any(|one| one.result == CheckResult::Unmeasured)
    }

    fn cap(&self, failed_blockers: usize) -> Option<u8> {
        self.rubric.caps.iter().take(failed_blockers).next_back().copied()
    }

    fn category<'a>(&self, group: &'a Group, own: &[CheckView]) -> Category<'a> {
        let earned: Exact = own.iter().map(|one| whole(self.weight(one)) * fraction(one.credit)).sum();
        let is_shown = own.iter().any(|one| one.result.is_measured()) && !self.waits(own);
        let score = is_shown.then(|| round(&(earned * fraction(Credit { earned: 100, of: self.possible(own) }))));
        Category { name: &group.name, score }
    }
}

/// Each group with its own checks, which follow one another in the rubric's order.
fn groups<'a, 'c>(
    rubric: &'a Rubric,
    mut checks: &'c [CheckView<'c>],
) -> impl Iterator<Item = (&'a Group, &'c [CheckView<'c>])> {
    rubric.groups.iter().map(move |group| (group, checks.split_off(..group.checks.len()).unwrap_or_default()))
}

fn whole(number: u32) -> Exact {
    Exact::from_integer(number.into())
}

/// The credit as a fraction, or 0 if its denominator is 0.
fn fraction(Credit { earned, of }: Credit) -> Exact {
    if of == 0 { whole(0) } else { Exact::new(earned.into(), of.into()) }
}

/// `round` rounds halves away from zero. No value here is negative, so halves are rounded up.
fn round(points: &Exact) -> u8 {
    u8::try_from(points.round().to_integer()).unwrap_or(100)
}
