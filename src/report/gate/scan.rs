//! The gate for a scan: each scorecard's score, and each of its checks.

use std::str::FromStr;

use anyhow::{Context, Result};
use sealgrade_method::scan::{CheckResult, Credit};
use sealgrade_method::scorecard::{CheckView, Scanned, Score};
use sealgrade_model::exchange;
use sealgrade_model::listing::{Scorecard, is_within};
use sealgrade_verifier::release::ScanTwin;
use url::Url;

use super::{Finding, Gate, Kind, may_pass, unlike};
use crate::input::baseline::{EarlierCheck, EarlierScan, EarlierScore};
use crate::report::terminal::scores::in_order;

pub struct Demands {
    pub floors: Vec<Floor>,
    pub baseline: Option<EarlierScan>,
}

/// `SCORE`, or `SCORECARD=SCORE`.
#[derive(Clone, Copy)]
pub struct Floor {
    pub scorecard: Option<Scorecard>,
    score: u8,
}

impl Demands {
    /// `None` if nothing is demanded.
    pub fn judge(&self, twin: &ScanTwin, scanned: &Scanned) -> Option<Gate> {
        let mut findings = Vec::new();
        for (name, now) in in_order(&twin.scorecards) {
            let is_incomplete = scanned.incomplete.contains(&name);
            let mut found: Vec<_> = self.floor_of(name).map(|min| by_minimum(name, now, min)).into_iter().collect();
            match self.baseline.as_ref().map(|baseline| baseline.scorecards.get(name.as_str())) {
                Some(Some(then)) => found.extend(changes(name, then, now, twin)),
                Some(None) => found.push(not_compared(name.as_str(), "is not in the baseline")),
                None => {}
            }
            // What went unmeasured might have made up the shortfall.
            let is_in_doubt = |finding: &Finding| matches!(finding.kind, Kind::UnderMinimum | Kind::NoResult);
            if is_incomplete && found.iter().any(is_in_doubt) {
                found.retain(|finding| !is_in_doubt(finding));
                let text = format!("{name} has no result: {}.", why_incomplete(now, twin).trim_end_matches('.'));
                found.push(Finding::new(Kind::NoResult, name.as_str(), text));
            }
            findings.extend(found);
        }
        let earlier = self.baseline.iter().flat_map(|baseline| baseline.scorecards.keys());
        let unrun = earlier.filter(|name| twin.scorecards.keys().all(|run| run.as_str() != *name));
        findings.extend(unrun.map(|name| not_compared(name, "is in the baseline, and was not run")));
        if let Some(then) = self.baseline.as_ref().and_then(|baseline| baseline.scan.as_ref()) {
            findings.extend(unlike("site", &then.site, &twin.scan.site));
            findings.extend(unlike("edition", then.edition, twin.scan.edition));
        }
        self.are_any().then(|| Gate::new(findings))
    }

    pub fn are_any(&self) -> bool {
        !self.floors.is_empty() || self.baseline.is_some()
    }

    /// A scorecard's own floor takes the place of the general one.
    fn floor_of(&self, name: Scorecard) -> Option<u8> {
        let highest = |of| self.floors.iter().filter(|floor| floor.scorecard == of).map(|floor| floor.score).max();
        highest(Some(name)).or(highest(None))
    }
}

impl FromStr for Floor {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, score) = text.split_once('=').map_or((None, text), |(name, score)| (Some(name.trim()), score));

        let scorecard = name.map(|name| {
            Scorecard::named(name).context("the scorecards are manifest, discoverability, site and signup")
        });
        let score = score.trim().parse().ok().filter(|score| *score <= 100);
        Ok(Self {
            scorecard: scorecard.transpose()?,
            score: score.context("use a score from 0 to 100, as in 80 or manifest=80")?,
        })
    }
}

/// A request that left a check unmeasured, if another try might get an answer to it.
pub fn passing_fault(scanned: &Scanned) -> Option<String> {
    scanned.cited.iter().find(|cited| scanned.is_incomplete && may_pass(cited)).map(ToString::to_string)
}

fn why_incomplete<'s>(now: &Score<'s>, twin: &ScanTwin) -> &'s str {
    let unanswered = || twin.exchanges.iter().filter(|cited| cited.answer == exchange::Kind::Unanswered);
    let unmeasured = now.checks.iter().filter(|check| check.result == CheckResult::Unmeasured);
    let cause = unmeasured.min_by_key(|check| !unanswered().any(|cited| check.evidence.contains(&cited.address)));
    cause.map_or("the scan was incomplete", |check| check.says)
}

fn by_minimum(name: Scorecard, now: &Score, min: u8) -> Finding {
    let (kind, text) = match now.score {
        Some(score) if score >= min => (Kind::Met, format!("The minimum of {min} is met: {name} scores {score}.")),
        Some(score) => (Kind::UnderMinimum, format!("{name} scores {score}, under the minimum of {min}.")),
        None => (Kind::UnderMinimum, format!("{name} has no score, so it does not reach the minimum of {min}.")),
    };
    Finding::new(kind, name.as_str(), text)
}

fn not_compared(name: &str, why: &str) -> Finding {
    Finding::new(Kind::NotCompared, name, format!("{name} {why}."))
}

fn changes(name: Scorecard, then: &EarlierScore, now: &Score, twin: &ScanTwin) -> Vec<Finding> {
    let pairs = now.checks.iter().filter_map(|now| Some((then.checks.iter().find(|then| then.id == now.id)?, now)));
    let mut found: Vec<_> = pairs.filter_map(|(then, now)| check_change(name, then, now, twin)).collect();
    // Two scores are alike only if one policy gave both, from the same measured checks.
    let are_alike =
        then.policy == now.policy && found.iter().all(|one| !matches!(one.kind, Kind::NotCompared | Kind::NoResult));
    let shown = |score: Option<u8>| score.map_or("nothing".into(), |score| score.to_string());
    let text = format!("{name} scored {}, and scores {}.", shown(then.score), shown(now.score));
    let score = match (then.score, now.score) {
        (then, now) if then == now => (Kind::Met, format!("{name} scores {}, as in the baseline.", shown(now))),
        (Some(then), Some(now)) if are_alike => (Kind::of_change(then.cmp(&now)), text),
        (Some(_), None) => (Kind::NoResult, format!("{text} Too little was measured.")),
        _ => (Kind::NotCompared, format!("{text} The two are based on different checks or policies.")),
    };
    found.insert(0, Finding::new(score.0, name.as_str(), score.1));
    found
}

fn check_change(name: Scorecard, then: &EarlierCheck, now: &CheckView, twin: &ScanTwin) -> Option<Finding> {
    let (was, is) = (shown(then.result, then.credit), shown(now.result, now.credit));
    let had_earned = matches!(then.result, CheckResult::Pass | CheckResult::Partial);
    let kind = match (share(then.result, then.credit), share(now.result, now.credit)) {
        _ if was == is => return None,
        (Some(_), None) if had_earned && is_the_sites_doing(now, twin) => Kind::NoResult,
        (None, _) | (_, None) => Kind::NotCompared,
        (Some((then, then_of)), Some((now, now_of))) => Kind::of_change((then * now_of).cmp(&(now * then_of))),
    };
    let text = format!("{} was {was}, and is {is}: {}", now.id, now.says);
    Some(Finding::new(kind, format!("{name}/{}", now.id), text))
}

/// Whether a check is unmeasured by what the site did, and not for want of an outside service.
fn is_the_sites_doing(check: &CheckView, twin: &ScanTwin) -> bool {
    let host = |url: &str| Url::parse(url).ok()?.host_str().map(|host| host.trim_start_matches("www.").to_owned());
    let asked = twin.exchanges.iter().filter(|cited| check.evidence.contains(&cited.address));
    host(&twin.scan.site)
        .is_some_and(|site| asked.filter_map(|cited| host(&cited.url)).any(|host| is_within(&host, &site)))
}

/// How much of a check was earned, as a fraction. One that does not apply lacks nothing. `None` if it was not measured.
fn share(result: CheckResult, Credit { earned, of }: Credit) -> Option<(u64, u64)> {
    match result {
        CheckResult::Pass | CheckResult::NotApplicable => Some((1, 1)),
        CheckResult::Partial => Some((earned.into(), of.into())),
        CheckResult::Fail => Some((0, 1)),
        CheckResult::Unmeasured => None,
    }
}

fn shown(result: CheckResult, Credit { earned, of }: Credit) -> String {
    if result == CheckResult::Partial { format!("partial ({earned} of {of})") } else { result.to_string() }
}
