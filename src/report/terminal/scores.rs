//! A site's scorecards, for a terminal: each score, the checks that fell short, and the three best mends.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use sealgrade_log::text::{count, printable};
use sealgrade_method::scan::CheckResult;
use sealgrade_method::scorecard::{BEST_MENDS, CheckView, Mend, Score};
use sealgrade_model::listing::Scorecard;

use super::{BOLD, DIM};

const CAUSES_SHOWN: usize = 3;
const FAIL: Style = AnsiColor::Red.on_default();
const PARTIAL: Style = AnsiColor::Yellow.on_default();

pub struct Scores<'s>(pub &'s BTreeMap<Scorecard, Score<'s>>);

/// All the scores on one line.
pub struct Brief<'s>(pub &'s BTreeMap<Scorecard, Score<'s>>);

impl Display for Scores<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        in_order(self.0).try_for_each(|(name, result)| {
            let result = &result.by_task();
            headline(f, name, result)?;
            shortfalls(f, &result.checks)?;
            unmeasured(f, &result.checks)?;
            mends(f, result)?;
            writeln!(f)
        })
    }
}

impl Display for Brief<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = in_order(self.0).map(|(name, result)| match result.score {
            Some(score) => format!("{name} {score}"),
            None => format!("{name} has no score"),
        });
        f.write_str(&each.collect::<Vec<_>>().join(", "))
    }
}

pub fn in_order<'s, 'a>(all: &'s BTreeMap<Scorecard, Score<'a>>) -> impl Iterator<Item = (Scorecard, &'s Score<'a>)> {
    Scorecard::ALL.into_iter().filter_map(|name| Some((name, all.get(&name)?)))
}

/// The distinct fixes that would let unmeasured checks be measured. `Score::mends` does not include these.
pub fn to_measure<'a>(result: &Score<'a>) -> BTreeSet<&'a str> {
    result
        .checks
        .iter()
        .filter(|check| check.result == CheckResult::Unmeasured)
        .filter_map(|check| check.mend)
        .collect()
}

/// How many of the measured checks passed.
pub fn tally(result: &Score) -> String {
    match result.passed_of_measured() {
        (_, 0) => "No check was measured.".into(),
        (passed, measured) => format!("{passed} of {} passed.", count(measured as u64, "measured check")),
    }
}

/// The cap and what it costs, if a failed blocker sets one.
pub fn cap(result: &Score) -> Option<String> {
    let cap = result.score.and(result.cap)?;
    let cost = match result.by_task().cap_cost {
        None => String::new(),
        Some(0) => ", which costs nothing yet".into(),
        Some(cost) => format!(", which costs {}", count(cost.into(), "point")),
    };
    Some(format!("A failed blocker caps the score at {cap}{cost}."))
}

/// The best mends, and the rest.
pub fn best_and_rest<'r, 'a>(result: &'r Score<'a>) -> (&'r [Mend<'a>], &'r [Mend<'a>]) {
    result.mends.split_at(result.mends.len().min(BEST_MENDS))
}

/// A mend's gain. There is none to show without a promised score for it to add up to.
pub fn gain(mend: &Mend) -> Option<String> {
    mend.after.map(|_| format!("+{}", mend.gain))
}

/// What the mends after the best would add.
pub fn the_rest(rest: &[Mend]) -> Option<String> {
    let mends = format!("{} more {}", rest.len(), if rest.len() == 1 { "fix" } else { "fixes" });
    let gain = rest.iter().map(|mend| u64::from(mend.gain)).sum();
    Some(match rest.last()?.after {
        Some(after) if gain > 0 => format!("{mends} would add {}, for {after}", count(gain, "point")),
        _ => mends,
    })
}

/// Why some mend shows no gain, though there is a score.
pub fn no_promise(result: &Score) -> Option<&'static str> {
    (result.score.is_some() && result.mends.iter().any(|mend| mend.after.is_none()))
        .then_some("No score is promised for a fix that changes which checks are measured, and so could lower it.")
}

fn headline(f: &mut fmt::Formatter<'_>, name: Scorecard, result: &Score) -> fmt::Result {
    match result.score.zip(result.grade) {
        Some((score, grade)) => {
            write!(f, "{BOLD}{name}: {score} of 100, {}{BOLD:#}", printable(&grade.replace('_', " ")))?
        }
        None => write!(f, "{BOLD}{name}: no score{BOLD:#}, as too little was measured")?,
    }
    let cap = cap(result).map(|cap| format!(" {cap}")).unwrap_or_default();
    writeln!(f, "  {DIM}{}{cap}{DIM:#}", tally(result))
}

fn shortfalls(f: &mut fmt::Formatter<'_>, checks: &[CheckView]) -> fmt::Result {
    let short = || checks.iter().filter(|check| matches!(check.result, CheckResult::Fail | CheckResult::Partial));
    let width = short().map(|check| check.id.len()).max().unwrap_or(0);
    short().try_for_each(|check| {
        let style = if check.result == CheckResult::Fail { FAIL } else { PARTIAL };
        let word = if check.is_failed_blocker() { "blocker".to_owned() } else { check.result.to_string() };
        let judged =
            if check.parts.iter().any(|part| part.judged_by.is_some()) { " (part is model-judged)" } else { "" };
        writeln!(f, "  {style}{word:<7}{style:#}  {:<width$}  {}{judged}", check.id, printable(check.says))
    })
}

/// Lists the unmeasured checks, one line for each cause, because a single cause often stops many checks.
fn unmeasured(f: &mut fmt::Formatter<'_>, checks: &[CheckView]) -> fmt::Result {
    let mut causes: Vec<(&str, Vec<&CheckView>)> = Vec::new();
    for check in checks.iter().filter(|check| check.result == CheckResult::Unmeasured) {
        match causes.iter_mut().find(|(cause, _)| *cause == check.says) {
            Some((_, stopped)) => stopped.push(check),
            None => causes.push((check.says, vec![check])),
        }
    }
    causes.sort_by_key(|(_, stopped)| (stopped.iter().all(|check| check.mend.is_none()), Reverse(stopped.len())));
    let rest: usize = causes.iter().skip(CAUSES_SHOWN).map(|(_, stopped)| stopped.len()).sum();
    causes.iter().take(CAUSES_SHOWN).try_for_each(|(cause, stopped)| {
        let which = if let [one] = stopped[..] { one.id.to_owned() } else { count(stopped.len() as u64, "check") };
        writeln!(f, "  {DIM}unmeasured: {which}: {}{DIM:#}", printable(cause))?;
        let mend = stopped.iter().find_map(|check| check.mend);
        mend.into_iter().flat_map(str::lines).try_for_each(|line| writeln!(f, "    {}", printable(line)))
    })?;
    if rest > 0 { writeln!(f, "  {DIM}unmeasured: {rest} more, whose causes --json gives{DIM:#}") } else { Ok(()) }
}

fn mends(f: &mut fmt::Formatter<'_>, result: &Score) -> fmt::Result {
    if result.mends.is_empty() {
        return Ok(());
    }
    let after = result.after_mends.map(|score| format!(", which would bring {score}")).unwrap_or_default();
    writeln!(f, "  {BOLD}Best fixes{after}:{BOLD:#}")?;
    let (best, rest) = best_and_rest(result);
    for mend in best {
        let (gain, task) = (gain(mend).unwrap_or_else(|| "-".into()), mend.task.unwrap_or_default());
        writeln!(f, "    {gain:>4}  {}", printable(&mend.text))?;
        writeln!(f, "          {DIM}For {}. Sample: sealgrade mend {task}{DIM:#}", mend.checks.join(", "))?;
    }
    the_rest(rest).iter().try_for_each(|rest| writeln!(f, "    {DIM}{rest}; --json lists them.{DIM:#}"))?;
    no_promise(result).iter().try_for_each(|why| writeln!(f, "    {DIM}{why}{DIM:#}"))
}
