//! A result as a flat list of things that were looked at, which is what both SARIF and JUnit hold.

use std::collections::HashMap;

use sealgrade_method::policy::Outcome;
use sealgrade_method::scan::{self, CheckResult};
use sealgrade_verifier::release::ScanTwin;

use super::{Card, Graded, Results};
use crate::report::gate::{self, Gate};
use crate::report::terminal::scores::in_order;

pub(super) struct Case {
    /// `gate`, `steps`, `advice` or a scorecard's name.
    pub suite: &'static str,
    /// The same from run to run.
    pub id: String,
    pub title: String,
    pub state: State,
    /// What was found, and any mend. It may quote the vendor.
    pub says: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Passed,
    /// A step in which a person acts, or a check that is not earned in full.
    Short,
    /// It was not measured, or does not apply.
    Skipped,
    FailsTheGate,
    NoResult,
    Advice,
}

pub(super) fn of(results: &Results) -> Vec<Case> {
    let mut cases = results.gate.map(of_gate).unwrap_or_default();
    match results.graded {
        Graded::Card(card) => cases.extend(of_steps(card).chain(of_advice(card))),
        Graded::Pending(reason) if cases.is_empty() => cases = of_gate(&Gate::no_result(reason)),
        Graded::Pending(_) => {}
        Graded::Scan(twin) => cases.extend(of_checks(twin)),
    }
    // Readers of a report merge the cases that share an id, as two missing pages of one role would.
    let mut seen = HashMap::new();
    for case in &mut cases {
        let times = seen.entry((case.suite, case.id.clone())).and_modify(|times| *times += 1).or_insert(1);
        case.id.extend((*times > 1).then(|| format!("/{times}")));
    }
    cases
}

fn of_gate(gate: &Gate) -> Vec<Case> {
    let case = |finding: &gate::Finding| {
        let state = match finding.kind {
            gate::Kind::NoResult => State::NoResult,
            gate::Kind::NotCompared => State::Skipped,
            kind if kind.fails() => State::FailsTheGate,
            _ => State::Passed,
        };
        let label = finding.kind.label();
        let (id, title) =
            (format!("{}/{}", finding.subject, label.replace(' ', "_")), format!("{}: {label}", finding.subject));
        Case { suite: "gate", id, title, state, says: finding.text.clone() }
    };
    gate.findings.iter().map(case).collect()
}

fn of_steps(Card { twin, policy, .. }: Card) -> impl Iterator<Item = Case> {
    let no_interface = twin.interface.is_none().then(|| {
        let (id, title) = ("interface".into(), "A machine interface".into());
        Case { suite: "steps", id, title, state: State::Short, says: twin.headline(policy).into() }
    });
    no_interface.into_iter().chain(twin.steps.iter().map(|view| {
        let acts: Vec<_> = view.acts.iter().map(|act| policy.act_in_words(act)).collect();
        let (state, says) = match view.outcome {
            Outcome::NotAssessed => (State::Skipped, view.reason.to_owned()),
            _ if acts.is_empty() => (State::Passed, view.reason.to_owned()),
            _ => (State::Short, format!("{} A person must {}.", view.reason, acts.join(", and "))),
        };
        Case { suite: "steps", id: view.step.to_string(), title: view.step.title().into(), state, says }
    }))
}

fn of_advice(Card { ladder, .. }: Card) -> impl Iterator<Item = Case> {
    ladder.iter().map(|advice| {
        let title = advice.heading();
        let changes: String =
            advice.changes.iter().map(|change| format!(" {}. {}", change.title, change.how)).collect();
        let says = format!("{title}:{changes} `--format markdown` has the samples, and the changes to the listing.");
        Case { suite: "advice", id: advice.letter.to_string(), title, state: State::Advice, says }
    })
}

fn of_checks<'t>(twin: &'t ScanTwin) -> impl Iterator<Item = Case> + 't {
    in_order(&twin.scorecards).flat_map(|(name, result)| {
        result.checks.iter().map(move |check| {
            let state = match check.result {
                CheckResult::Pass => State::Passed,
                CheckResult::Partial | CheckResult::Fail => State::Short,
                CheckResult::NotApplicable | CheckResult::Unmeasured => State::Skipped,
            };
            let mends = result.mends.iter().filter(|mend| state == State::Short && mend.checks.contains(&check.id));
            let mends =
                mends.map(|mend| format!(" {} Sample: `sealgrade mend {}`.", mend.text, mend.task.unwrap_or_default()));
            let says = format!("{}: {}.{}", check.result, check.says.trim_end_matches('.'), mends.collect::<String>());
            let title = scan::check(name, check.id).map_or(check.id, |check| check.title).into();
            Case { suite: name.as_str(), id: check.id.into(), title, state, says }
        })
    })
}
