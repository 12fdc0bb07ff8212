//! The policies that are built into the program.

use anyhow::Result;
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::{Rubric, Rubrics};
use sealgrade_model::listing::Scorecard;

use crate::input::policy_file;

pub const LETTER_FILE: &str = "policies/letter.toml";
pub const LETTER: &str = include_str!("../../policies/letter.toml");

pub fn policy() -> Result<Pinned> {
    Ok(policy_file::read_policy(LETTER_FILE, LETTER.as_bytes())?)
}

pub fn rubric_text(scorecard: Scorecard) -> &'static str {
    match scorecard {
        Scorecard::Discoverability => include_str!("../../policies/scorecards/discoverability.toml"),
        Scorecard::Manifest => include_str!("../../policies/scorecards/manifest.toml"),
        Scorecard::Signup => include_str!("../../policies/scorecards/signup.toml"),
        Scorecard::Site => include_str!("../../policies/scorecards/site.toml"),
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

pub fn rubric(scorecard: Scorecard) -> Result<Rubric, super::diagnostic::Diagnostic> {
    policy_file::read_rubric(&format!("policies/scorecards/{scorecard}.toml"), rubric_text(scorecard).as_bytes())
}
