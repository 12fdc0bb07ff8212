//! A scan: a probe of a whole site, for its scorecards (docs/scorecards.md). Each check requests what it needs and
//! returns a verdict. Checks do not know their weights, which the policy sets.

mod check;
mod discoverability;
mod files;
pub mod https;
mod landing;
mod locate;
mod manifest;
pub mod signup;
mod site;
mod visit;

use sealgrade_model::listing::Scorecard;

pub use self::check::{Check, CheckResult, Credit, Part, Verdict};
use self::visit::{Stop, Visit};
use crate::asking::inputs::Plan;
use crate::asking::{Asker, Asking, Missing};

/// A sealed record that a check looked at, by its position in the scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Exchange(u8),
    Lookup(usize),
}

pub struct Checked {
    pub scorecard: Scorecard,
    pub id: &'static str,
    pub verdict: Verdict,
    pub sources: Vec<Source>,
}

/// Every check that this version can run for a scorecard.
pub fn checks(scorecard: Scorecard) -> impl Iterator<Item = &'static Check> {
    let groups: &[&[Check]] = match scorecard {
        Scorecard::Discoverability => discoverability::CHECKS,
        Scorecard::Manifest => manifest::CHECKS,
        Scorecard::Signup => signup::CHECKS,
        Scorecard::Site => site::CHECKS,
    };
    groups.iter().copied().flatten()
}

pub fn check(scorecard: Scorecard, id: &str) -> Option<&'static Check> {
    checks(scorecard).find(|check| check.id == id)
}

/// Runs every check before propagating `Missing`, so that all their requests can be sent at once.
pub(super) fn run<'a>(asker: &mut Asker<'a>, plan: &'a Plan) -> Asking<Vec<Checked>> {
    let mut visit = Visit::open(asker, plan)?;
    let planned = plan.checks.iter().flat_map(|(scorecard, ids)| ids.iter().map(move |id| (*scorecard, id)));
    let checked =
        planned.filter_map(|(scorecard, id)| Some((scorecard, check(scorecard, id)?))).map(|(scorecard, check)| {
            let (verdict, sources) = visit.citing(check.run);
            let verdict = match verdict {
                Ok(verdict) => verdict,
                Err(Stop::Unmeasured(why)) => Verdict::unmeasured(why),
                Err(Stop::Missing) => return Err(Missing),
            };
            Ok(Checked { scorecard, id: check.id, verdict, sources })
        });
    checked.collect::<Vec<_>>().into_iter().collect()
}
