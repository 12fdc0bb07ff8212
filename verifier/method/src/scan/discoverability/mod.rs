//! The `discoverability` scorecard: whether an agent that knows only the host name can find out how to use the service.
//! A partial result earns half credit.

mod api;
mod crawl;
mod docs;
mod meta;
mod outside;
mod protocols;
mod trust;

use super::{Check, Verdict};

pub(super) const CHECKS: &[&[Check]] =
    &[protocols::CHECKS, api::CHECKS, docs::CHECKS, crawl::CHECKS, meta::CHECKS, trust::CHECKS, outside::CHECKS];

/// Passes if every member is present, earns half if some are, and fails if none is.
fn of_members(subject: &str, members: &[(&str, bool)]) -> Verdict {
    let names = |held| members.iter().filter(|(_, has)| *has == held).map(|(name, _)| *name).collect::<Vec<_>>();
    match (&*names(true), &*names(false)) {
        (all, []) => Verdict::pass(format!("{subject} has {}", all.join(", "))),
        ([], all) => Verdict::fail(format!("{subject} has none of {}", all.join(", "))),
        (_, lacking) => Verdict::half(format!("{subject} lacks {}", lacking.join(", "))),
    }
}
