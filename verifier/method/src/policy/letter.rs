//! The letters. Their order is from best to worst.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Letter {
    #[serde(rename = "A+")]
    APlus,
    A,
    #[serde(rename = "B+")]
    BPlus,
    B,
    C,
    D,
    F,
}

#[derive(Debug, thiserror::Error)]
#[error("use one of A+, A, B+, B, C, D and F")]
pub struct NoSuchLetter;

impl Letter {
    pub const ALL: [Self; 7] = [Self::APlus, Self::A, Self::BPlus, Self::B, Self::C, Self::D, Self::F];

    pub fn as_str(self) -> &'static str {
        ["A+", "A", "B+", "B", "C", "D", "F"][self as usize]
    }
}

impl FromStr for Letter {
    type Err = NoSuchLetter;

    fn from_str(text: &str) -> Result<Self, NoSuchLetter> {
        Self::ALL.into_iter().find(|letter| letter.as_str().eq_ignore_ascii_case(text.trim())).ok_or(NoSuchLetter)
    }
}

impl fmt::Display for Letter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
