//! The arithmetic of a score. It uses exact fractions, and rounds the result once, with halves rounded up.

use num_bigint::BigUint;

use super::rubric::{Group, Rubric, Unmeasured};
use super::score::{Category, CheckView};
use crate::scan::{CheckResult, Credit};

/// The results of a rubric's checks, as they are or as some mends would leave them.
#[derive(Clone)]
pub(super) struct Sheet<'r> {
    rubric: &'r Rubric,
    /// One for each check, in the rubric's order.
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy)]
pub(super) struct Line {
    pub blocker: bool,
    pub credit: Credit,
    pub result: CheckResult,
    pub weight: u16,
}

/// The share of a score's 100 points that passing one check earns.
#[derive(Clone, Copy, Debug)]
pub struct Worth {
    pub(super) above: u64,
    pub(super) below: u64,
}

/// A fraction that is never reduced, since that would cost more than its few digits do.
struct Exact {
    above: BigUint,
    below: BigUint,
}

/// One group's lines, and how much it counts.
struct Section<'s, 'r> {
    group: &'r Group,
    lines: &'s [Line],
    /// The weight of the lines that count.
    possible: u64,
    /// Its weight among the groups: its `share` if it has one and any line counts, and otherwise `possible`.
    share: u64,
}

impl<'r> Sheet<'r> {
    pub fn new(rubric: &'r Rubric, checks: &[CheckView]) -> Self {
        let line = |&CheckView { blocker, credit, result, weight, .. }: &CheckView| {
            let credit = Credit { earned: credit.earned.min(credit.of), of: credit.of.max(1) };
            Line { blocker, credit, result, weight }
        };
        Self { rubric, lines: checks.iter().map(line).collect() }
    }

    pub fn measured(&self) -> u32 {
        self.lines.iter().filter(|line| line.result.is_measured()).map(|line| u32::from(line.weight)).sum()
    }

    /// Whether enough was measured for a score.
    pub fn has_score(&self) -> bool {
        self.measured() >= self.rubric.least_measured.max(1) && !self.waits(&self.lines)
    }

    pub fn failed_blockers(&self) -> usize {
        self.lines.iter().filter(|line| line.is_failed_blocker()).count()
    }

    pub fn cap(&self) -> Option<u8> {
        self.rubric.caps.iter().take(self.failed_blockers()).next_back().copied()
    }

    /// The points out of 100, before any cap.
    pub fn points(&self) -> u8 {
        let (mut sum, mut shares) = (Exact::whole(0), 0);
        for section in self.sections().filter(|section| section.possible > 0) {
            sum = sum.plus(self.earned(section.lines).times(section.share, section.possible));
            shares += section.share;
        }
        sum.times(100, shares.max(1)).rounded()
    }

    pub fn capped(&self, points: u8) -> u8 {
        points.min(self.cap().unwrap_or(u8::MAX))
    }

    /// The points before any cap, in 65,536ths and rounded down. It is quick, and only puts mends in order.
    pub fn estimate(&self) -> u64 {
        let earned = |line: &Line| match line.credit {
            Credit { earned: 0, .. } => 0,
            Credit { earned, of } if earned == of => self.weight(line) << 16,
            Credit { earned, of } => (self.weight(line) << 16) * u64::from(earned) / u64::from(of),
        };
        let (mut sum, mut shares) = (0, 0);
        for section in self.sections().filter(|section| section.possible > 0) {
            sum += section.lines.iter().map(earned).sum::<u64>() * section.share / section.possible;
            shares += section.share;
        }
        100 * sum / shares.max(1)
    }

    pub fn categories(&self) -> Vec<Category<'r>> {
        let category = |Section { group, lines, possible, .. }: Section<'_, 'r>| {
            let is_shown = lines.iter().any(|line| line.result.is_measured()) && !self.waits(lines);
            let score = is_shown.then(|| self.earned(lines).times(100, possible.max(1)).rounded());
            Category { name: &group.name, score }
        };
        self.sections().map(category).collect()
    }

    /// Each line's worth, if it counts.
    pub fn worths(&self) -> Vec<Option<Worth>> {
        let shares: u64 = self.sections().map(|section| section.share).sum();
        let of_section = |Section { lines, possible, share, .. }| {
            let worth = move |weight| Worth { above: 100 * share * weight, below: shares * possible };
            lines.iter().map(move |line| Some(self.weight(line)).filter(|weight| *weight > 0).map(worth))
        };
        self.sections().flat_map(of_section).collect()
    }

    fn sections(&self) -> impl Iterator<Item = Section<'_, 'r>> {
        let mut rest = self.lines.as_slice();
        self.rubric.groups.iter().map(move |group| {
            let lines = rest.split_off(..group.checks.len()).unwrap_or_default();
            let possible = lines.iter().map(|line| self.weight(line)).sum();
            Section { group, lines, possible, share: group.share.filter(|_| possible > 0).map_or(possible, u64::from) }
        })
    }

    /// The line's weight, or 0 if it counts towards neither the earned nor the possible points.
    fn weight(&self, line: &Line) -> u64 {
        let is_left_out = line.result == CheckResult::Unmeasured && self.rubric.unmeasured == Unmeasured::LeftOut;
        if is_left_out || line.result == CheckResult::NotApplicable { 0 } else { line.weight.into() }
    }

    /// The weight that these lines earn.
    fn earned(&self, lines: &[Line]) -> Exact {
        let whole = lines.iter().filter(|line| line.credit.earned == line.credit.of).map(|line| self.weight(line));
        let partial = lines.iter().filter(|line| (1..line.credit.of).contains(&line.credit.earned));
        partial.fold(Exact::whole(whole.sum()), |sum, line| {
            sum.plus(Exact::whole(self.weight(line)).times(line.credit.earned.into(), line.credit.of.into()))
        })
    }

    fn waits(&self, lines: &[Line]) -> bool {
        self.rubric.unmeasured == Unmeasured::NoScore && lines.iter().any(|line| line.result == CheckResult::Unmeasured)
    }
}

impl Line {
    pub fn is_failed_blocker(&self) -> bool {
        self.blocker && self.result == CheckResult::Fail
    }
}

impl Worth {
    /// What this much of the check earns, in tenths of a point. A half rounds up.
    pub fn tenths(self, Credit { earned, of }: Credit) -> u32 {
        let above = 10 * u128::from(self.above) * u128::from(earned.min(of));
        let below = (u128::from(self.below) * u128::from(of)).max(1);
        u32::try_from((2 * above + below) / (2 * below)).unwrap_or(u32::MAX)
    }
}

impl Exact {
    fn whole(number: u64) -> Self {
        Self { above: number.into(), below: 1u8.into() }
    }

    /// `below` must not be 0.
    fn times(self, above: u64, below: u64) -> Self {
        Self { above: self.above * above, below: self.below * below }
    }

    fn plus(self, other: Self) -> Self {
        Self { above: self.above * &other.below + other.above * &self.below, below: self.below * other.below }
    }

    fn rounded(self) -> u8 {
        u8::try_from((self.above * 2u8 + &self.below) / (self.below * 2u8)).unwrap_or(100)
    }
}
