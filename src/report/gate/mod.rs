//! The gate (docs/ci.md): whether a result meets its minimum, and is no worse than its baseline.

pub mod card;
pub mod scan;

use std::cmp::Ordering;
use std::fmt::Display;

use sealgrade_method::cited::Cited;
use sealgrade_model::exchange;
use serde::Serialize;

/// What the gate found, failures first.
#[derive(Serialize)]
pub struct Gate {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    /// Nothing was seen to be wrong, but too little was seen to pass.
    NoResult,
}

#[derive(Serialize)]
pub struct Finding {
    pub kind: Kind,
    /// What it is about, in a form that stays the same from run to run: `letter`, `http/confirm`, `site/access.https`.
    pub subject: String,
    /// It may quote the vendor.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    UnderMinimum,
    Worse,
    /// The listing names a page or an operation that the probe did not find.
    NotFound,
    NoResult,
    Better,
    /// Neither better nor worse.
    Changed,
    NotCompared,
    Met,
}

impl Gate {
    pub fn new(mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| finding.kind);
        let verdict = match findings.first().map(|finding| finding.kind) {
            Some(Kind::NoResult) => Verdict::NoResult,
            Some(kind) if kind.fails() => Verdict::Failed,
            _ => Verdict::Passed,
        };
        Self { verdict, findings }
    }

    pub fn no_result(reason: &str) -> Self {
        Self::new(vec![Finding::new(Kind::NoResult, "letter", format!("There is no letter: {reason}."))])
    }

    pub fn has_passed(&self) -> bool {
        self.verdict == Verdict::Passed
    }

    pub fn headline(&self) -> &'static str {
        match self.verdict {
            Verdict::Passed => "The gate passed.",
            Verdict::Failed => "The gate failed.",
            Verdict::NoResult => "There was no result, so the gate cannot pass.",
        }
    }
}

impl Finding {
    fn new(kind: Kind, subject: impl Into<String>, text: String) -> Self {
        Self { kind, subject: subject.into(), text }
    }
}

/// A way in which the baseline came about differently, which may explain a change.
fn unlike<T: Display + PartialEq>(subject: &str, then: T, now: T) -> Option<Finding> {
    (then != now).then(|| {
        Finding::new(Kind::Changed, subject, format!("The baseline's {subject} is {then}, and this one's is {now}."))
    })
}

/// Whether a request got no answer for a reason that may soon pass.
fn may_pass(cited: &Cited) -> bool {
    cited.answer == exchange::Kind::Unanswered && matches!(cited.status, None | Some(408 | 429 | 500..))
}

impl Kind {
    pub fn fails(self) -> bool {
        self <= Self::NoResult
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::UnderMinimum => "too low",
            Self::Worse => "worse",
            Self::NotFound => "not found",
            Self::NoResult => "no result",
            Self::Better => "better",
            Self::Changed => "changed",
            Self::NotCompared => "not compared",
            Self::Met => "met",
        }
    }

    /// The kind of a change, from how the new state's cost compares with the old one's.
    fn of_change(cost: Ordering) -> Self {
        match cost {
            Ordering::Greater => Self::Worse,
            Ordering::Less => Self::Better,
            Ordering::Equal => Self::Changed,
        }
    }
}
