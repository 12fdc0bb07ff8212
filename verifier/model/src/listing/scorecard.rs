//! The site rubrics that a listing may opt in to.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declared in the order of the names as sealed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ScorecardName")]
pub enum Scorecard {
    Discoverability,
    Manifest,
    Signup,
    Site,
}

impl Scorecard {
    /// Every scorecard, in display order.
    pub const ALL: [Self; 4] = [Self::Manifest, Self::Discoverability, Self::Site, Self::Signup];

    /// The scorecard of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|one| one.as_str().eq_ignore_ascii_case(name))
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Discoverability => "discoverability",
            Self::Manifest => "manifest",
            Self::Signup => "signup",
            Self::Site => "site",
        }
    }
}

impl fmt::Display for Scorecard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
