//! Where two cards of one listing differ: two releases' cards, or a card and an auditor's own probe.

pub mod reprobe;

use sealgrade_method::cited::Cited;
use sealgrade_method::policy::{Outcome, Step};
use serde::Serialize;

use crate::release::{StepView, Twin};

#[derive(Debug, Serialize)]
pub struct StepDifference<'a> {
    pub step: Step,
    pub a: StepSide<'a>,
    pub b: StepSide<'a>,
}

/// One side of a step.
#[derive(Debug, Serialize)]
pub struct StepSide<'a> {
    pub outcome: Outcome,
    pub acts: &'a [String],
    pub rule: &'a str,
    pub reason: &'a str,
    pub evidence: Vec<&'a Cited>,
}

/// The steps whose outcome or acts differ. If both cards use the same policy, a different rule implies different facts,
/// so that counts as a difference too.
pub fn steps<'a>(a: &Twin<'a>, b: &Twin<'a>) -> Vec<StepDifference<'a>> {
    let is_one_policy = a.digests.policy == b.digests.policy;
    let gist = |step: &StepView<'a>| {
        let mut acts: Vec<&'a String> = step.acts.iter().collect();
        acts.sort();
        (step.outcome, acts, is_one_policy.then_some(step.rule))
    };
    let shown = |twin: &Twin<'a>, step: &StepView<'a>| StepSide {
        outcome: step.outcome,
        acts: step.acts,
        rule: step.rule,
        reason: step.reason,
        evidence: step.evidence.iter().filter_map(|address| twin.exchange(*address)).collect(),
    };
    let differing = a.steps.iter().zip(&b.steps).filter(|(ours, theirs)| gist(ours) != gist(theirs));
    differing.map(|(ours, theirs)| StepDifference { step: ours.step, a: shown(a, ours), b: shown(b, theirs) }).collect()
}
