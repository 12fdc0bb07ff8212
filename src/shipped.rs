//! The policies that are built into the program.

use anyhow::Result;
use sealgrade_verifier::listing::Scorecard;
use sealgrade_verifier::policy::Pinned;
use sealgrade_verifier::scorecard::{Rubric, Rubrics};

pub const LETTER_FILE: &str = "policies/letter.toml";
pub const LETTER: &str = include_str!("../policies/letter.toml");

pub fn policy() -> Result<Pinned> {
    Ok(Pinned::from_toml(LETTER_FILE, LETTER.as_bytes())?)
}

pub fn rubric_text(scorecard: Scorecard) -> &'static str {
    match scorecard {
        Scorecard::Discoverability => include_str!("../policies/scorecards/discoverability.toml"),
        Scorecard::Manifest => include_str!("../policies/scorecards/manifest.toml"),
        Scorecard::Signup => include_str!("../policies/scorecards/signup.toml"),
        Scorecard::Site => include_str!("../policies/scorecards/site.toml"),
    }
}

/// The `pinned` rubrics, plus the built-in rubric for each of `scorecards` that has none pinned.
pub fn rubrics(mut pinned: Rubrics, scorecards: &[Scorecard]) -> Result<Rubrics> {
    for &scorecard in scorecards {
        if pinned.get(scorecard).is_none() {
            pinned.pin(rubric(scorecard)?);
        }
    }
    Ok(pinned)
}

pub fn rubric(scorecard: Scorecard) -> Result<Rubric, sealgrade_verifier::diagnostic::Diagnostic> {
    Rubric::from_toml(&format!("policies/scorecards/{scorecard}.toml"), rubric_text(scorecard).as_bytes())
}
