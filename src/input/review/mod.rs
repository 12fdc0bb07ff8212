//! Diagnostics for a policy's author, with line numbers: the flaw that makes the policy invalid, or else its dead rules
//! and unused acts. A dead rule changes no grade, so it stops a policy from being pinned, but not from being verified.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use sealgrade_method::policy::walk::{Example, Region, Walk};
use sealgrade_method::policy::{Flaw, Pinned, Policy, Step};
use serde::Deserialize;
use toml::Spanned;

use super::text;
use crate::input::diagnostic::{Diagnostic, Source};
use crate::input::policy_file;

pub struct Review {
    /// `None` where any of the diagnostics is an error.
    pub policy: Option<Pinned>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A rule that never fires, whatever the facts.
#[derive(Debug)]
pub struct Dead {
    /// `None` for a letter rule.
    pub step: Option<Step>,
    pub position: usize,
    /// Facts that this rule matches, and the position of the earlier rule that fires instead. `None` if it matches no
    /// facts.
    pub taken: Option<(Example, usize)>,
}

/// The source spans of a policy file's acts and rules.
#[derive(Default, Deserialize)]
pub struct Places {
    acts: BTreeMap<Spanned<String>, String>,
    letters: Vec<Place>,
    steps: BTreeMap<Step, Vec<Place>>,
}

#[derive(Deserialize)]
struct Place {
    #[serde(alias = "letter")]
    id: Spanned<String>,
}

impl Review {
    pub fn of(file_name: &str, bytes: &[u8]) -> Self {
        let policy = match policy_file::read_policy(file_name, bytes) {
            Ok(policy) => policy,
            Err(error) => return Self { policy: None, diagnostics: vec![error] },
        };
        let text = text::decode_file(bytes).unwrap_or_default();
        let (source, places) = (Source::new(file_name, &text), Places::of(&text));
        let mut diagnostics = match dead_rules(&policy) {
            Ok(dead) => dead.iter().map(|dead| dead.diagnostic(&policy, &places)).collect(),
            Err(flaw) => vec![Diagnostic::error("policy", flaw.to_string()).help(policy_file::mend(&flaw))],
        };
        let is_sound = diagnostics.is_empty();
        let used: BTreeSet<_> =
            Step::ALL.into_iter().flat_map(|step| policy.rules(step)).flat_map(|rule| &rule.acts).collect();
        diagnostics.extend(places.acts.keys().filter(|act| !used.contains(act.get_ref())).map(|act| {
            Diagnostic::warning("unused-act", format!("no rule of any step uses the act {:?}", act.get_ref()))
                .at(act.span())
                .help("give it to a rule, or remove it")
        }));
        let diagnostics = diagnostics.into_iter().map(|diagnostic| diagnostic.in_file(&source)).collect();
        Self { policy: is_sound.then_some(policy), diagnostics }
    }
}

pub fn dead_rules(policy: &Policy) -> Result<Vec<Dead>, Flaw> {
    let (mut walk, mut dead) = (Walk::new(policy), Vec::new());
    for step in Step::ALL {
        let parts = walk.cut(step, Region::all())?;
        let live: BTreeSet<_> = parts.iter().map(|(_, position)| *position).collect();
        for (position, rule) in policy.rules(step).iter().enumerate().filter(|(at, _)| !live.contains(at)) {
            let taken = Some(Region::matching(rule)).filter(|matched| !matched.is_empty()).and_then(|matched| {
                let taker = policy.rule(step, &matched.example().facts())?;
                Some((matched.and(Region::matching(policy.rules(step).get(taker)?)).example(), taker))
            });
            dead.push(Dead { step: Some(step), position, taken });
        }
    }
    let paths = walk.paths()?;
    let live: BTreeSet<_> = paths.iter().filter_map(|path| path.letter_rule()).collect();
    for position in (0..policy.letters.len()).filter(|position| !live.contains(position)) {
        let matched = paths.iter().find(|path| path.lacking.get(position) == Some(&0));
        let taken = matched.and_then(|path| Some((path.region.example(), path.letter_rule()?)));
        dead.push(Dead { step: None, position, taken });
    }
    Ok(dead)
}

impl Dead {
    fn diagnostic(&self, policy: &Policy, places: &Places) -> Diagnostic {
        let name = |position: usize| match self.step {
            Some(step) => format!("the rule {:?}", policy.rules(step)[position].id),
            None => format!("letter rule {} ({})", position + 1, policy.letters[position].letter),
        };
        let (why, mend) = match &self.taken {
            Some((example, taker)) => (
                format!("it matches {example}, but there {} comes first", name(*taker)),
                "earlier rules cover everything that it matches: move it up, narrow them, or remove it",
            ),
            None if self.step.is_some() => ("it matches no facts".into(), "list a value for each fact, or remove it"),
            None => ("no combination of facts gives that many of its acts".into(), "lower at_least, or remove it"),
        };
        let found = Diagnostic::error("dead-rule", format!("{} never applies: {why}", name(self.position))).help(mend);
        places.list(self.step).get(self.position).map(|place| place.id.span()).into_iter().fold(found, Diagnostic::at)
    }
}

impl Places {
    pub fn of(text: &str) -> Self {
        toml::from_str(text).unwrap_or_default()
    }

    /// The span of a step's last rule, or of the last letter rule if `step` is `None`.
    pub fn last(&self, step: Option<Step>) -> Option<Range<usize>> {
        self.list(step).last().map(|place| place.id.span())
    }

    fn list(&self, step: Option<Step>) -> &[Place] {
        step.map_or(Some(&self.letters), |step| self.steps.get(&step)).map_or(&[], Vec::as_slice)
    }
}
