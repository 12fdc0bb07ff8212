//! A policy is data: ordered rules over the closed set of facts, the acts, the letters and the times. Its digest is
//! that of its canonical JSON.

mod check;
mod grade;
mod letter;
#[cfg(test)]
mod samples;
pub mod walk;

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::{Digest, is_default};
use sealgrade_model::facts::{Fact, Facts, Value};
use serde::{Deserialize, Serialize};

pub use self::check::Flaw;
pub use self::grade::Grade;
pub use self::letter::Letter;
pub use self::walk::{Example, combinations};

pub const FORMAT: &str = "sealgrade.policy/1";
/// Every policy that this project has shipped. The verifier accepts these unless it is told which to accept.
const SHIPPED: [&str; 1] = ["a99577d60d8bbb7b3be47fc0f257a8ad9708a8e7d3664631830174b365649ae9"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    /// Each act, with what a person does in it.
    pub acts: BTreeMap<String, String>,
    pub format: String,
    pub letters: Vec<LetterRule>,
    /// What each letter means, keyed by the letter's name.
    pub meanings: BTreeMap<String, String>,
    pub name: String,
    pub steps: Tables,
    pub times: Times,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tables {
    pub authority: Vec<Rule>,
    pub confirm: Vec<Rule>,
    pub discover: Vec<Rule>,
    pub onboard: Vec<Rule>,
    pub pay: Vec<Rule>,
    pub sustain: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(default, skip_serializing_if = "is_default")]
    pub acts: Vec<String>,
    pub id: String,
    pub outcome: Outcome,
    pub reason: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: BTreeMap<Fact, Condition>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "true, false, a value of way_in or failure, or a list of such values")]
pub enum Condition {
    Is(Value),
    AnyOf(Vec<Value>),
}

/// Matches a path on which at least `at_least` of the acts are among `acts`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LetterRule {
    pub acts: Vec<String>,
    pub at_least: u8,
    pub letter: Letter,
}

/// The durations that the time rules and the schedule use, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Times {
    pub due_after: u32,
    pub due_after_silence: u32,
    pub first_retry: u32,
    pub fresh_for: u32,
    pub longest_retry: u32,
    pub outage_lasts: u32,
    pub pages_apart: u32,
    pub silent_after: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Discover,
    Authority,
    Onboard,
    Pay,
    Confirm,
    Sustain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Machine,
    Approval,
    Workaround,
    Gated,
    NotApplicable,
    NotAssessed,
}

/// A validated policy, with its digest. It gives six outcomes and a letter for every combination of facts.
#[derive(Clone, Debug)]
pub struct Pinned {
    policy: Policy,
    digest: Digest,
    canonical: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    #[error(transparent)]
    Flaw(#[from] Flaw),
    #[error(transparent)]
    NotCanonical(#[from] CanonicalError),
}

impl Pinned {
    pub fn new(policy: Policy) -> Result<Self, PolicyError> {
        policy.check()?;
        let canonical = canonical::to_vec(&policy)?;
        Ok(Self { policy, digest: Digest::of(&canonical), canonical })
    }

    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn canonical(&self) -> &[u8] {
        &self.canonical
    }
}

impl std::ops::Deref for Pinned {
    type Target = Policy;

    fn deref(&self) -> &Policy {
        &self.policy
    }
}

impl Serialize for Pinned {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.policy.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Pinned {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(Policy::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

pub fn is_shipped(digest: Digest) -> bool {
    SHIPPED.contains(&digest.hex().as_str())
}

impl Policy {
    pub fn rules(&self, step: Step) -> &[Rule] {
        match step {
            Step::Discover => &self.steps.discover,
            Step::Authority => &self.steps.authority,
            Step::Onboard => &self.steps.onboard,
            Step::Pay => &self.steps.pay,
            Step::Confirm => &self.steps.confirm,
            Step::Sustain => &self.steps.sustain,
        }
    }

    pub fn meaning(&self, letter: Letter) -> &str {
        self.meanings.get(letter.as_str()).map_or("", String::as_str)
    }

    /// What a person must do, in words, for the act of this name.
    pub fn act_in_words<'a>(&'a self, act: &'a str) -> &'a str {
        self.acts.get(act).map_or(act, String::as_str)
    }
}

impl Times {
    /// Each duration, with its name in the policy file.
    pub fn named(&self) -> [(&'static str, u32); 8] {
        [
            ("due_after", self.due_after),
            ("due_after_silence", self.due_after_silence),
            ("first_retry", self.first_retry),
            ("fresh_for", self.fresh_for),
            ("longest_retry", self.longest_retry),
            ("outage_lasts", self.outage_lasts),
            ("pages_apart", self.pages_apart),
            ("silent_after", self.silent_after),
        ]
    }
}

impl Rule {
    pub fn matches(&self, facts: &Facts) -> bool {
        self.when.iter().all(|(fact, condition)| condition.values().contains(&facts.get(*fact)))
    }
}

impl Condition {
    pub fn values(&self) -> &[Value] {
        match self {
            Self::Is(value) => std::slice::from_ref(value),
            Self::AnyOf(values) => values,
        }
    }
}

impl Step {
    pub const ALL: [Self; 6] =
        [Self::Discover, Self::Authority, Self::Onboard, Self::Pay, Self::Confirm, Self::Sustain];

    pub fn title(self) -> &'static str {
        ["Discover", "Authority", "Onboard", "Pay", "Confirm", "Sustain"][self as usize]
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn the_policy_in_the_repository_is_a_shipped_one() {
        let digest = samples::policy().digest();
        assert!(is_shipped(digest), "add {digest} to SHIPPED");
    }
}
