//! Chooses a scorecard's mends, and what each may promise (docs/advice.md). The best task is done on a copy of the
//! results, which is scored again, and so on until none is left. A gain is the step from one whole score to the next, so
//! the gains add up, and a check that two tasks serve is counted once.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

use super::score::CheckView;
use super::sheet::{Line, Sheet};
use super::tasks::{self, Effect, Task};
use crate::scan::{CheckResult, Credit};

/// One thing to do.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Mend<'a> {
    /// The score with this mend and those before it. Absent where none can be promised, and in edition 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u8>,
    /// It mends a failed blocker.
    pub blocker: bool,
    /// The ids of the checks that it serves, and that no mend before it has made pass. Absent in edition 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<&'a str>,
    /// The points that it adds to the score, after the mends before it. In edition 1, its check's points before any cap.
    pub gain: u8,
    /// The check that it is offered for.
    pub id: &'a str,
    /// Its name, for `sealgrade mend`. Absent in edition 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<&'static str>,
    pub text: Cow<'a, str>,
}

/// A task, with the position of each check that one of its effects bears on.
struct Candidate {
    task: &'static Task,
    effects: Vec<(Effect, usize)>,
}

/// The mends for these checks, whose sheet gives these `points` after any cap.
pub(super) fn choose<'a>(mut sheet: Sheet, checks: &[CheckView<'a>], mut points: u8) -> Vec<Mend<'a>> {
    let mut candidates: Vec<_> = tasks::all().filter_map(|task| Candidate::new(task, checks, &sheet)).collect();
    let (mut mends, mut trial, mut can_promise) = (Vec::new(), sheet.clone(), sheet.has_score());
    loop {
        candidates.retain(|candidate| candidate.reasons(checks, &sheet).next().is_some());
        let best = candidates.iter().enumerate().rev().max_by_key(|(_, candidate)| {
            candidate.apply(checks, &sheet, &mut trial);
            (candidate.mends_a_blocker(checks, &sheet), trial.estimate())
        });
        let Some((position, _)) = best else { return mends };
        let best = candidates.remove(position);
        best.apply(checks, &sheet, &mut trial);
        let after = trial.capped(trial.points());
        let gain = after.saturating_sub(points);
        let reason = best.reasons(checks, &sheet).find(|(effect, _)| gain > 0 || !matches!(effect, Effect::Starts(_)));
        let Some((_, offered_for)) = reason else { continue };
        can_promise &= trial.has_score() && after >= points;
        let served = best.served(checks, &sheet);
        mends.push(Mend {
            after: can_promise.then_some(after),
            blocker: best.mends_a_blocker(checks, &sheet),
            checks: served.iter().map(|check| check.id).collect(),
            gain,
            id: checks[offered_for].id,
            task: Some(best.task.name),
            text: advice(best.task, &served),
        });
        std::mem::swap(&mut sheet, &mut trial);
        points = after;
    }
}

/// The task's text, and then whatever advice the checks have for this very site.
fn advice<'a>(task: &Task, served: &[&CheckView]) -> Cow<'a, str> {
    let own = served.iter().filter(|check| check.result.is_measured()).filter_map(|check| check.mend);
    own.fold(task.text.into(), |text, own| if text.contains(own) { text } else { format!("{text} {own}").into() })
}

impl Candidate {
    /// `None` if there is no reason to offer the task.
    fn new(task: &'static Task, checks: &[CheckView], sheet: &Sheet) -> Option<Self> {
        let is_hidden = |check: &CheckView, starts: &[&str]| {
            check.result == CheckResult::Unmeasured && starts.iter().any(|start| check.id.starts_with(start))
        };
        let mut effects = Vec::new();
        for &effect in task.effects {
            let bears_on = |check: &CheckView| match effect {
                Effect::Uncovers(starts) => is_hidden(check, starts),
                Effect::UncoversWith(id, starts) => {
                    is_hidden(check, starts) && checks.iter().any(|one| is_hidden(one, &[id]))
                }
                Effect::Needs(id) => check.id == id,
                _ => effect.serves() == Some(check.id),
            };
            effects.extend(checks.iter().enumerate().filter(|(_, check)| bears_on(check)).map(|(at, _)| (effect, at)));
        }
        Some(Self { task, effects }).filter(|candidate| candidate.reasons(checks, sheet).next().is_some())
    }

    /// Each effect that still has something to do, with its check's position and the line that it leaves.
    fn changes(&self, checks: &[CheckView], sheet: &Sheet) -> impl Iterator<Item = (Effect, usize, Line)> {
        self.effects
            .iter()
            .filter_map(|&(effect, at)| Some((effect, at, changed(effect, &checks[at], sheet.lines[at])?)))
    }

    fn reasons(&self, checks: &[CheckView], sheet: &Sheet) -> impl Iterator<Item = (Effect, usize)> {
        self.changes(checks, sheet).filter(|(effect, ..)| effect.is_a_reason()).map(|(effect, at, _)| (effect, at))
    }

    fn served<'c, 'a>(&self, checks: &'c [CheckView<'a>], sheet: &Sheet) -> Vec<&'c CheckView<'a>> {
        let changes = self.changes(checks, sheet).filter(|(effect, ..)| effect.serves().is_some());
        changes.map(|(_, at, _)| &checks[at]).collect()
    }

    fn mends_a_blocker(&self, checks: &[CheckView], sheet: &Sheet) -> bool {
        let lifts = |(_, at, line): (_, usize, Line)| sheet.lines[at].is_failed_blocker() && !line.is_failed_blocker();
        self.is_ready(sheet) && self.changes(checks, sheet).any(lifts)
    }

    /// Whether every check that the task needs is in the rubric, and passes.
    fn is_ready(&self, sheet: &Sheet) -> bool {
        let mut needs = self.task.effects.iter().filter(|effect| matches!(effect, Effect::Needs(_)));
        needs.all(|need| {
            self.effects.iter().any(|(one, at)| one == need && sheet.lines[*at].result == CheckResult::Pass)
        })
    }

    /// Makes `after` what `before` would be with the task done.
    fn apply(&self, checks: &[CheckView], before: &Sheet, after: &mut Sheet) {
        after.lines.clone_from(&before.lines);
        if self.is_ready(before) {
            self.changes(checks, before).for_each(|(_, at, line)| after.lines[at] = line);
        }
    }
}

/// What an effect makes of a check's line. `None` if it has nothing to do there.
fn changed(effect: Effect, check: &CheckView, line: Line) -> Option<Line> {
    let unseen = check.parts.iter().filter(|part| part.result == CheckResult::Unmeasured);
    let within_reach = unseen.fold(line.credit.of, |rest, part| rest.saturating_sub(part.worth));
    // A line that is only taken to fail is no reason for a mend, so the check itself must have been measured.
    let is_short = check.result.is_measured() && line.result.is_measured() && line.credit.earned < within_reach;
    let earning = |earned: u32| {
        let result = match earned {
            _ if earned >= line.credit.of => CheckResult::Pass,
            // All its other parts pass, so the unmeasured ones decide.
            _ if earned >= within_reach => CheckResult::Unmeasured,
            _ => CheckResult::Partial,
        };
        Line { credit: Credit { earned: earned.min(line.credit.of), ..line.credit }, result, ..line }
    };
    match effect {
        Effect::Mends(_) | Effect::AlsoMends(_) => is_short.then(|| earning(within_reach)),
        Effect::MendsPart(_, position) => {
            let part = check.parts.get(position).filter(|part| is_short && part.result == CheckResult::Fail)?;
            Some(earning(line.credit.earned.saturating_add(part.worth)))
        }
        Effect::Starts(_) => (line.result == CheckResult::NotApplicable).then(|| earning(line.credit.of)),
        Effect::AlsoStarts(_) => {
            (!check.result.is_measured() && !line.result.is_measured()).then(|| earning(line.credit.of))
        }
        Effect::Helps(_) => is_short.then_some(line),
        Effect::Uncovers(_) | Effect::UncoversWith(..) => {
            let failed = Line { credit: Credit { earned: 0, ..line.credit }, result: CheckResult::Fail, ..line };
            (line.result == CheckResult::Unmeasured).then_some(failed)
        }
        Effect::Needs(_) => None,
    }
}
