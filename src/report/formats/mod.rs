//! The result of `check` or `scan`, in the forms that CI systems and coding agents read (docs/ci.md).

mod cases;
pub mod junit;
mod markdown;
pub mod sarif;
pub mod summary;
pub mod tasks;

use std::borrow::Cow;

use sealgrade_log::Time;
use sealgrade_log::text::printable;
use sealgrade_method::policy::Policy;
use sealgrade_verifier::release::{ScanTwin, Twin};

use super::advice::Advice;
use super::gate::Gate;

/// All that one run of `check` or `scan` has to say.
pub struct Results<'r> {
    pub graded: Graded<'r>,
    /// `None` if neither a minimum nor a baseline was given.
    pub gate: Option<&'r Gate>,
    /// What a reader must know of how the result came about. Backticks mark code.
    pub cautions: Vec<String>,
    /// The listing's file as the user named it, or else the URL.
    pub target: &'r str,
    pub at: Time,
}

#[derive(Clone, Copy)]
pub enum Graded<'g> {
    Card(Card<'g>),
    /// A probe that gave no letter, and why.
    Pending(&'g str),
    Scan(&'g ScanTwin<'g>),
}

#[derive(Clone, Copy)]
pub struct Card<'c> {
    pub twin: &'c Twin<'c>,
    pub policy: &'c Policy,
    pub ladder: &'c [Advice<'c>],
    /// The listing that was made from a bare URL, if the advice changes it.
    pub made_listing: Option<&'c str>,
}

/// Introduces [`Card::made_listing`].
pub const MADE_LISTING: &str =
    "The changes are to this listing, which was made from the URL. Save it, and check the file";

impl Results<'_> {
    /// It holds the vendor's text.
    pub fn title(&self) -> String {
        match self.graded {
            Graded::Card(Card { twin, .. }) => {
                format!("{}: {} for “{}”", twin.name(), twin.letter, twin.job)
            }
            Graded::Pending(_) => "No letter yet".into(),
            Graded::Scan(twin) => format!("Scorecards of {}", twin.scan.site),
        }
    }
}

/// Sanitises untrusted text: replaces characters that would reorder the text around them, or that XML cannot hold.
pub fn text(text: &str) -> Cow<'_, str> {
    let is_no_character = |one: char| matches!(u32::from(one), 0xfdd0..=0xfdef) || u32::from(one) & 0xfffe == 0xfffe;
    match printable(text) {
        shown if shown.contains(is_no_character) => shown.replace(is_no_character, "\u{fffd}").into(),
        shown => shown,
    }
}

/// The same for text of several lines, which keeps its line breaks.
pub fn lines(lines: &str) -> String {
    lines.lines().map(text).collect::<Vec<_>>().join("\n")
}
