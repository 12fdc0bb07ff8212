//! Validates a policy before it grades anything. It must be well formed, and each list of rules must cover every
//! combination of facts.

use std::collections::BTreeSet;

use sealgrade_model::facts::{Fact, Value};

use super::walk::{Example, Region, Walk};
use super::{FORMAT, Letter, Outcome, Policy, Step};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("the format is {0:?}, and this version reads {FORMAT:?}")]
    Format(String),
    #[error("{0:?} is not a valid name for an act or a rule")]
    Name(String),
    #[error("two rules have the id {0:?}")]
    SameId(String),
    #[error("{0:?} is not among the acts")]
    UnknownAct(String),
    #[error("in the rule {rule:?}, {fact} cannot be {value}")]
    WrongValue { rule: String, fact: Fact, value: Value },
    #[error("the outcome of the rule {0:?} does not match its acts")]
    ActsAndOutcome(String),
    #[error("the letter {0} has no meaning")]
    NoMeaning(Letter),
    #[error("a rule gives the letter F, which is only for a job with no interface")]
    GivesF,
    #[error("the time {0} is zero")]
    NoTime(&'static str),
    #[error("no rule of the step {0} matches {1}")]
    Gap(Step, Example),
    #[error("no letter rule matches the acts that follow from {0}")]
    NoLetter(Example),
    #[error("the rules split the facts into too many cases to check")]
    TooIntricate,
}

impl Policy {
    pub fn check(&self) -> Result<(), Flaw> {
        self.check_form()?;
        // A list that has a catch-all rule cannot have a gap, so only the other lists are walked.
        let mut walk = Walk::new(self);
        for step in Step::ALL.into_iter().filter(|step| self.rules(*step).iter().all(|rule| !rule.when.is_empty())) {
            walk.cut(step, Region::all())?;
        }
        if self.letters.iter().all(|rule| rule.at_least > 0) {
            walk.paths()?;
        }
        Ok(())
    }

    fn check_form(&self) -> Result<(), Flaw> {
        let refuse = |flaw: Option<Flaw>| flaw.map_or(Ok(()), Err);
        refuse((self.format != FORMAT).then(|| Flaw::Format(self.format.clone())))?;
        let rules = || Step::ALL.into_iter().flat_map(|step| self.rules(step));
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.'))
        };
        refuse(
            self.acts.keys().chain(rules().map(|rule| &rule.id)).find(|name| !is_name(name)).cloned().map(Flaw::Name),
        )?;
        let mut ids = BTreeSet::new();
        refuse(rules().find(|rule| !ids.insert(&rule.id)).map(|rule| Flaw::SameId(rule.id.clone())))?;
        let mut acts = rules().flat_map(|rule| &rule.acts).chain(self.letters.iter().flat_map(|rule| &rule.acts));
        refuse(acts.find(|act| !self.acts.contains_key(*act)).cloned().map(Flaw::UnknownAct))?;
        for rule in rules() {
            for (&fact, condition) in &rule.when {
                let wrong = condition.values().iter().find(|value| !fact.values().contains(value));
                refuse(wrong.map(|&value| Flaw::WrongValue { rule: rule.id.clone(), fact, value }))?;
            }
            let needs_a_person = matches!(rule.outcome, Outcome::Approval | Outcome::Workaround | Outcome::Gated);
            refuse((needs_a_person == rule.acts.is_empty()).then(|| Flaw::ActsAndOutcome(rule.id.clone())))?;
        }
        refuse(Letter::ALL.into_iter().find(|letter| self.meaning(*letter).is_empty()).map(Flaw::NoMeaning))?;
        refuse(self.letters.iter().any(|rule| rule.letter == Letter::F).then_some(Flaw::GivesF))?;
        // With any of these at zero, a schedule would probe without a pause.
        let times = &self.times;
        let pauses = [
            ("due_after", times.due_after),
            ("due_after_silence", times.due_after_silence),
            ("first_retry", times.first_retry),
            ("longest_retry", times.longest_retry),
        ];
        refuse(pauses.into_iter().find(|(_, seconds)| *seconds == 0).map(|(name, _)| Flaw::NoTime(name)))
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_policy_that_is_not_well_formed_grades_nothing() {
        let cases = [
            ("policy/1", "policy/2", Flaw::Format("sealgrade.policy/2".into())),
            ("\"pay.offer\"", "\"\"", Flaw::Name(String::new())),
            ("\"pay.offer\"", "\"Pay.offer\"", Flaw::Name("Pay.offer".into())),
            ("\"workaround\"", "\"machine\"", Flaw::ActsAndOutcome("discover.undocumented".into())),
            ("\"machine\"", "\"gated\"", Flaw::ActsAndOutcome("discover.documented".into())),
            ("\nD = ", "\nE = ", Flaw::NoMeaning(Letter::D)),
            ("letter = \"D\"", "letter = \"F\"", Flaw::GivesF),
            ("first_retry = 300", "first_retry = 0", Flaw::NoTime("first_retry")),
        ];
        for (old, new, flaw) in cases {
            let policy: Policy = toml::from_str(&crate::policy::samples::POLICY.replacen(old, new, 1)).unwrap();
            assert_eq!(policy.check(), Err(flaw));
        }
    }
}
