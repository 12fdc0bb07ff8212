//! A scorecard's policy: its weights, groups, bands and caps, as data. Its digest is that of its canonical JSON.

use std::collections::BTreeSet;

use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::{Digest, is_default};
use sealgrade_model::listing::Scorecard;
use serde::{Deserialize, Serialize};

use crate::scan;

pub const FORMAT: &str = "sealgrade.scorecard/1";
/// Every scorecard policy that this project has shipped. The verifier accepts these without being told to.
const SHIPPED: [&str; 4] = [
    "65176a687cc7506d9c0e54c4c7e95398f8d01b76038f00983574527afa3c42cb",
    "1da32e71749b35cfcea4b9c3b63b456763883818b87aaf73ced02dd792959efe",
    "645faa1b42359b0d60fca405e6e3aefec2bf96dea9d9d7267b60025138aa811c",
    "45aa3f886161ad2267487b8a323bafbef4dc60051c99d8d0e77501039c503e4a",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    /// A result gets the grade of the first band whose conditions it meets.
    pub bands: Vec<Band>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub board: Option<BoardRules>,
    /// The highest possible score with one failed blocker, with two, and so on. The last cap also applies to more.
    #[serde(default, skip_serializing_if = "is_default")]
    pub caps: Vec<u8>,
    pub format: String,
    pub groups: Vec<Group>,
    /// There is no score unless the measured checks have at least this total weight.
    #[serde(default, skip_serializing_if = "is_default")]
    pub least_measured: u32,
    pub scorecard: Scorecard,
    /// The source of the published rubric that this one follows.
    pub source: String,
    pub title: String,
    pub unmeasured: Unmeasured,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Band {
    pub from: u8,
    pub grade: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub least_measured: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub no_failed_blocker: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoardRules {
    pub pin_days: u16,
    pub pin_from: u8,
    pub verified_from: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub checks: Vec<Weighted>,
    pub name: String,
    /// If the groups have shares, the score is the weighted mean of the groups, instead of that of the checks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub share: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weighted {
    #[serde(default, skip_serializing_if = "is_default")]
    pub blocker: bool,
    pub id: String,
    pub weight: u16,
}

/// What an `unmeasured` check does to the score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unmeasured {
    LeftOut,
    NoScore,
    Zero,
}

/// Validated rules, with their digest. They give a result for any set of verdicts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Rules", into = "Rules")]
pub struct Rubric {
    rules: Rules,
    digest: Digest,
    canonical: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum RubricError {
    #[error("the format is {0:?}, and this version reads {FORMAT:?}")]
    Format(String),
    #[error("this version has no check {0:?} for that scorecard")]
    UnknownCheck(String),
    #[error("the check {0:?} is named twice")]
    Repeated(String),
    #[error("the check {0:?} has no weight")]
    Weightless(String),
    #[error("{0}")]
    Shape(&'static str),
    #[error(transparent)]
    NotCanonical(#[from] CanonicalError),
}

impl Rubric {
    pub fn digest(&self) -> Digest {
        self.digest
    }

    pub fn canonical(&self) -> &[u8] {
        &self.canonical
    }
}

impl Rules {
    pub fn checks(&self) -> impl Iterator<Item = (&Group, &Weighted)> {
        self.groups.iter().flat_map(|group| group.checks.iter().map(move |check| (group, check)))
    }

    fn check(&self) -> Result<(), RubricError> {
        if self.format != FORMAT {
            return Err(RubricError::Format(self.format.clone()));
        }
        let mut seen = BTreeSet::new();
        for (_, Weighted { id, weight, .. }) in self.checks() {
            match scan::check(self.scorecard, id) {
                None => return Err(RubricError::UnknownCheck(id.clone())),
                Some(_) if !seen.insert(id) => return Err(RubricError::Repeated(id.clone())),
                Some(_) if *weight == 0 => return Err(RubricError::Weightless(id.clone())),
                Some(_) => {}
            }
        }
        let shares = self.groups.iter().filter(|group| group.share.is_some_and(|share| share > 0)).count();
        let is_last = |band: &Band| (band.from, band.least_measured, band.no_failed_blocker) == (0, 0, false);
        let rules = [
            (!seen.is_empty() && self.groups.iter().all(|group| !group.checks.is_empty()), "each group needs a check"),
            (
                shares == self.groups.len() || self.groups.iter().all(|group| group.share.is_none()),
                "give every group a share above 0, or none",
            ),
            (self.bands.is_sorted_by(|one, next| one.from >= next.from), "the bands must run from the highest down"),
            (self.bands.last().is_some_and(is_last), "the last band must take any score: from = 0, with no condition"),
            (self.caps.is_sorted_by(|one, next| one >= next), "the caps must run from the highest down"),
            (self.board.is_none() || self.scorecard == Scorecard::Manifest, "only `manifest` has a board"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(RubricError::Shape(rule)))
    }
}

impl TryFrom<Rules> for Rubric {
    type Error = RubricError;

    fn try_from(rules: Rules) -> Result<Self, RubricError> {
        rules.check()?;
        let canonical = canonical::to_vec(&rules)?;
        Ok(Self { rules, digest: Digest::of(&canonical), canonical })
    }
}

impl From<Rubric> for Rules {
    fn from(rubric: Rubric) -> Self {
        rubric.rules
    }
}

impl std::ops::Deref for Rubric {
    type Target = Rules;

    fn deref(&self) -> &Rules {
        &self.rules
    }
}

pub fn is_shipped(digest: Digest) -> bool {
    SHIPPED.contains(&digest.hex().as_str())
}
