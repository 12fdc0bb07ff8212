//! The `site` scorecard. The scorecard that it is modelled on does not publish its checks, so these are all this
//! project's.

mod access;
mod action;
mod discovery;
mod facts;
mod pages;
mod readability;

use sealgrade_log::text::count;
use sealgrade_model::reading::scan::page::Tally;

use super::{Check, CheckResult, Part, Verdict};

pub(super) const CHECKS: &[&[Check]] =
    &[access::CHECKS, readability::CHECKS, discovery::CHECKS, facts::CHECKS, action::CHECKS];

fn both(parts: [(&'static str, bool); 2]) -> Verdict {
    of_parts(parts.map(|(name, holds)| Part::even(name, holds)).into())
}

/// A verdict whose text lists the missing parts, or all the parts if none is missing.
fn of_parts(parts: Vec<Part>) -> Verdict {
    let is_whole = parts.iter().all(|part| part.result == CheckResult::Pass);
    let named = parts.iter().filter(|part| is_whole || part.result != CheckResult::Pass);
    let names: Vec<_> = named.map(|part| part.name.as_ref()).collect();
    let says = format!("{}: {}", if is_whole { "found" } else { "missing" }, names.join(", "));
    Verdict::of_parts(parts, says)
}

fn share_of(Tally { all, good }: Tally, noun: &str, quality: &str) -> Verdict {
    if all == 0 {
        return Verdict::not_applicable(format!("the home page has no {noun}s"));
    }
    Verdict::share(good, all, format!("{good} of {} with {quality}", count(all.into(), noun)))
}
