//! The things that a site's owner can do (docs/advice.md). Each says what it does to the checks of every scorecard, and
//! has samples, which lie in `samples/`.
//!
//! A task's name, text and effects are in twins, so they belong to an edition. Its title and samples are not.

/// A sample, by where it goes and its file.
macro_rules! sample {
    ($place:expr, $file:literal) => {
        super::Sample { place: $place, text: include_str!(concat!("../../../samples/", $file)) }
    };
}

mod access;
mod files;
mod outside;
mod pages;
mod signup;

use std::fmt;

/// One thing to do. Its texts are plain sentences that need no context, in which `backticks` mark code.
#[derive(Debug)]
pub struct Task {
    pub name: &'static str,
    pub title: &'static str,
    pub text: &'static str,
    pub effects: &'static [Effect],
    pub samples: &'static [Sample],
}

/// What a task does to a check. The first four are reasons to offer the task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The check passes, if it fell short.
    Mends(&'static str),
    /// The check's part at this position passes, if it failed.
    MendsPart(&'static str, usize),
    /// The check passes, if it did not apply. That is a reason only where it gains a point.
    Starts(&'static str),
    /// Other people decide whether the check passes, so nothing is promised.
    Helps(&'static str),
    /// The check passes, if it fell short, but another task is the way to mend it alone.
    AlsoMends(&'static str),
    /// The check passes, if it had nothing to look at.
    AlsoStarts(&'static str),
    /// Unmeasured checks whose ids start with one of these may then be measured, so a promise takes them to fail.
    Uncovers(&'static [&'static str]),
    /// The same, but only if the check with this id is unmeasured too.
    UncoversWith(&'static str, &'static [&'static str]),
    /// Nothing is promised until this check passes.
    Needs(&'static str),
}

/// A file or a snippet, written for a site at `https://acme.example`.
#[derive(Debug, PartialEq, Eq)]
pub struct Sample {
    pub place: Place,
    pub text: &'static str,
}

/// Where a sample goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A whole file: its path and its media type.
    File(&'static str, &'static str),
    Robots,
    /// The opening of the home page.
    Start,
    /// The home page's head.
    Head,
    /// The body of the page at this path.
    Body(&'static str),
    ProductPage,
    /// An HTTP response to the request that is described.
    Answer(&'static str),
    /// Somewhere else, in words.
    Other(&'static str),
}

/// Every task. Of two that gain the same, the earlier is offered first.
pub fn all() -> impl Iterator<Item = &'static Task> {
    [access::TASKS, files::TASKS, pages::TASKS, signup::TASKS, outside::TASKS].into_iter().flatten()
}

pub fn named(name: &str) -> Option<&'static Task> {
    all().find(|task| task.name == name)
}

/// The tasks that are offered for a check.
pub fn for_check(id: &str) -> impl Iterator<Item = &'static Task> {
    all().filter(move |task| task.effects.iter().any(|effect| effect.is_a_reason() && effect.serves() == Some(id)))
}

impl Task {
    /// The ids of the checks that it serves, in any scorecard.
    pub fn checks(&self) -> Vec<&'static str> {
        let mut ids: Vec<_> = self.effects.iter().filter_map(|effect| effect.serves()).collect();
        ids.dedup();
        ids
    }
}

impl Effect {
    /// The check that it may improve.
    pub fn serves(self) -> Option<&'static str> {
        match self {
            Self::Mends(id) | Self::MendsPart(id, _) | Self::Starts(id) | Self::Helps(id) => Some(id),
            Self::AlsoMends(id) | Self::AlsoStarts(id) => Some(id),
            Self::Uncovers(_) | Self::UncoversWith(..) | Self::Needs(_) => None,
        }
    }

    pub fn is_a_reason(self) -> bool {
        matches!(self, Self::Mends(_) | Self::MendsPart(..) | Self::Starts(_) | Self::Helps(_))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path, media_type) => write!(f, "At `{path}`, as `{media_type}`"),
            Self::Robots => f.write_str("At the end of `/robots.txt`"),
            Self::Start => f.write_str("At the start of the home page"),
            Self::Head => f.write_str("In the home page's `head`"),
            Self::Body("/") => f.write_str("In the home page"),
            Self::Body(path) => write!(f, "In the page at `{path}`"),
            Self::ProductPage => f.write_str("In each product's page"),
            Self::Answer(request) => write!(f, "The answer to {request}"),
            Self::Other(words) => f.write_str(words),
        }
    }
}
