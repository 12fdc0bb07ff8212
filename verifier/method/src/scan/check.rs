//! A check, and the verdict that it returns.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use sealgrade_log::is_default;
use sealgrade_log::text::clip;
use serde::{Deserialize, Serialize};

use super::visit::{Checking, Visit};

const MAX_WORDS: usize = 400;

/// One check of a scorecard. Its texts are plain sentences, in which `backticks` mark code.
pub struct Check {
    pub id: &'static str,
    pub title: &'static str,
    /// What is needed to pass, and what earns partial credit.
    pub passes: &'static str,
    /// What this project decided on points that the published rubric leaves open.
    pub own_choice: Option<&'static str>,
    pub(super) run: fn(&mut Visit) -> Checking<Verdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    Pass,
    Partial,
    Fail,
    NotApplicable,
    Unmeasured,
}

/// The exact share of its weight that a check earns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Credit {
    pub earned: u32,
    pub of: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub credit: Credit,
    /// Advice specific to this site, which replaces the check's general `mend`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mend: Option<Cow<'static, str>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Vec<Part>,
    pub result: CheckResult,
    /// What was found. It may quote the site.
    pub says: Cow<'static, str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    /// The language model that decided it, if one did.
    #[serde(default, skip_serializing_if = "is_default")]
    pub judged_by: Option<String>,
    pub name: Cow<'static, str>,
    pub result: CheckResult,
    /// Its share of the check's `credit.of`.
    pub worth: u32,
}

impl Verdict {
    pub fn pass(says: impl Into<Cow<'static, str>>) -> Self {
        Self::share(1, 1, says)
    }

    pub fn half(says: impl Into<Cow<'static, str>>) -> Self {
        Self::share(1, 2, says)
    }

    pub fn fail(says: impl Into<Cow<'static, str>>) -> Self {
        Self::share(0, 1, says)
    }

    pub fn not_applicable(says: impl Into<Cow<'static, str>>) -> Self {
        Self { result: CheckResult::NotApplicable, ..Self::fail(says) }
    }

    pub fn unmeasured(says: impl Into<Cow<'static, str>>) -> Self {
        Self { result: CheckResult::Unmeasured, ..Self::fail(says) }
    }

    pub fn either(passes: bool, if_so: impl Into<Cow<'static, str>>, if_not: impl Into<Cow<'static, str>>) -> Self {
        if passes { Self::pass(if_so) } else { Self::fail(if_not) }
    }

    /// A verdict worth `earned` out of `of`. Full credit is a pass, zero is a fail, and anything between is partial.
    pub fn share(earned: u32, of: u32, says: impl Into<Cow<'static, str>>) -> Self {
        let credit = Credit { earned: earned.min(of), of: of.max(1) };
        let result = match credit.earned {
            0 => CheckResult::Fail,
            earned if earned == credit.of => CheckResult::Pass,
            _ => CheckResult::Partial,
        };
        let says = says.into();
        let says = if says.len() > MAX_WORDS { format!("{}…", clip(&says, MAX_WORDS)).into() } else { says };
        Self { credit, mend: None, parts: Vec::new(), result, says }
    }

    /// A verdict that earns the sum of the `worth` of the parts that pass.
    pub fn of_parts(parts: Vec<Part>, says: impl Into<Cow<'static, str>>) -> Self {
        let earned = parts.iter().filter(|part| part.result == CheckResult::Pass).map(|part| part.worth).sum();
        let verdict = Self::share(earned, parts.iter().map(|part| part.worth).sum(), says);
        let is_unseen = parts.iter().all(|part| part.result == CheckResult::Unmeasured);
        Self { result: if is_unseen { CheckResult::Unmeasured } else { verdict.result }, parts, ..verdict }
    }

    pub fn with_mend(self, mend: impl Into<Cow<'static, str>>) -> Self {
        Self { mend: Some(mend.into()), ..self }
    }
}

impl Part {
    /// A part worth 1, for checks whose parts all weigh the same.
    pub fn even(name: &'static str, holds: bool) -> Self {
        let result = if holds { CheckResult::Pass } else { CheckResult::Fail };
        Self { judged_by: None, name: name.into(), result, worth: 1 }
    }
}

impl CheckResult {
    pub fn is_measured(self) -> bool {
        matches!(self, Self::Pass | Self::Partial | Self::Fail)
    }
}

impl fmt::Display for CheckResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Partial => "partial",
            Self::Fail => "fail",
            Self::NotApplicable => "not applicable",
            Self::Unmeasured => "unmeasured",
        })
    }
}
