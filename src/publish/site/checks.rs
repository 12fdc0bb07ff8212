//! A scan's scorecards in full: the mends, and every check with what it found. Each check expands to show the sealed
//! exchanges behind it.

use maud::{Markup, html};

use sealgrade_method::policy::Outcome;
use sealgrade_method::scan::{CheckResult, Credit, Part};
use sealgrade_method::scorecard::{CheckView, Mend, Rubric, Score, Worth, tasks};
use sealgrade_verifier::release::{ScanTwin, layout};

use super::exchanges::Exchanges;
use super::parts::{sign, text, with_code};
use super::{rubrics, scores};
use crate::report::terminal::scores::{self as words, to_measure};

const WHOLE: Credit = Credit { earned: 1, of: 1 };

#[derive(Clone, Copy)]
pub(super) struct Checks<'c> {
    pub twin: &'c ScanTwin<'c>,
    pub exchanges: &'c Exchanges<'c>,
    /// From the page to the folder that holds `scorecards/` and `policies/`. `None` for a page that stands alone.
    pub root: Option<&'c str>,
}

impl Checks<'_> {
    pub fn sections(self) -> Markup {
        html! { @for (rubric, result) in scores::each(&self.twin.scorecards) { (scorecard(rubric, &result.by_task(), self)) } }
    }
}

fn scorecard(rubric: &Rubric, result: &Score, shown @ Checks { root, .. }: Checks) -> Markup {
    let checks: Vec<_> = result.checks.iter().zip(result.worths()).collect();
    let by_category = checks.chunk_by(|(one, _), (next, _)| std::ptr::eq(one.category, next.category));
    html! {
        section aria-labelledby=(rubric.scorecard) {
            div.heading {
                h2 id=(rubric.scorecard) { (text(&rubric.title)) @if let Some(score) = result.score { ": " (score) " of 100" } }
                (scores::grade(rubric, result.grade))
            }
            p.lede {
                (words::tally(result)) " "
                @if result.score.is_none() { "Too little was measured for a score, which does not count against the site. " }
                @if let Some(cap) = words::cap(result) { strong { (cap) } " " }
                @if let Some(root) = root { a href={ (root) (rubrics::page_of(rubric)) } { "How it is scored" span.unseen { ": " (text(&rubric.title)) } } "." }
            }
            @for mend in to_measure(result) { div.advice { h3 { "To get more checks measured" } p { (prose(mend)) } } }
            (mends(rubric, result, root))
            @for (category, checks) in result.categories.iter().zip(by_category) {
                h3.category { (text(category.name)) @if let Some(score) = category.score { " " small { (score) " of 100" } } }
                ul.rows.checks { @for (view, worth) in checks { (check(rubric, view, *worth, shown)) } }
            }
            p.record { "Scored by the policy " a href=[root.map(|root| format!("{root}{}", layout::policy(result.policy)))] { (result.policy) } }
        }
    }
}

fn mends(rubric: &Rubric, result: &Score, root: Option<&str>) -> Markup {
    let (best, rest) = words::best_and_rest(result);
    html! {
        @if !best.is_empty() {
            div.advice {
                h3 {
                    "Best fixes"
                    @if let Some((score, after)) = result.score.zip(result.after_mends) {
                        " " small { "would bring the score from " (score) " to " (after) }
                    }
                }
                ol.mends { @for one in best { (mend(rubric, one, true, root)) } }
                @if let Some(all) = words::the_rest(rest) {
                    details.rest { summary { (all) } ol.mends { @for one in rest { (mend(rubric, one, false, root)) } } }
                }
                @if let Some(why) = words::no_promise(result) { p.aside { (why) } }
            }
        }
    }
}

/// Only the best mends carry their samples, which keeps the page small. The others link to theirs.
fn mend(rubric: &Rubric, mend: &Mend, is_best: bool, root: Option<&str>) -> Markup {
    let task = mend.task.and_then(tasks::named);
    html! {
        li {
            @match words::gain(mend) {
                Some(gain) => span.who.machine[mend.gain > 0].none[mend.gain == 0] { (gain) span.unseen { " points" } },
                None => span.who.none aria-hidden="true" { "–" },
            }
            div {
                p { @if let Some(task) = task { strong { (task.title) "." } " " } @if mend.blocker { em { "This fixes a blocker." } " " } (prose(&mend.text)) }
                p.aside {
                    "For "
                    @for (position, id) in mend.checks.iter().enumerate() {
                        @if position > 0 { " · " }
                        a href={ "#" (anchor(rubric, id)) } { (rubrics::title(rubric, id)) }
                    }
                }
                @match (task, root) {
                    (Some(task), Some(root)) if !is_best => p.aside { (rubrics::link_to_samples(root, rubric, task)) },
                    (Some(task), _) => (rubrics::folded_samples(task)),
                    (None, _) => {},
                }
            }
        }
    }
}

fn anchor(rubric: &Rubric, check: &str) -> String {
    format!("{}.{check}", rubric.scorecard)
}

fn check(rubric: &Rubric, view: &CheckView, worth: Option<Worth>, Checks { twin, exchanges, root }: Checks) -> Markup {
    html! {
        li id=(anchor(rubric, view.id)) {
            (sign(outcome(view.result)))
            div.step {
                div.step-head {
                    h4 { @if let Some(root) = root { (rubrics::link(root, rubric, view.id)) } @else { (rubrics::title(rubric, view.id)) } }
                    span class={ "who " (outcome(view.result)) } { (view.result) }
                    @if view.blocker { small { "blocker" } }
                    @if let Some(worth) = worth {
                        small.points { (points(worth.tenths(view.credit))) " of " (points(worth.tenths(WHOLE))) " points" }
                    }
                }
                p { (prose(view.says)) }
                @if !view.parts.is_empty() { ul.parts { @for one in view.parts { (part(one, worth.map(|worth| worth.tenths(Credit { earned: one.worth, ..view.credit })))) } } }
                @if !view.evidence.is_empty() {
                    details {
                        summary { (exchanges.count(view.evidence.len(), "record")) span.unseen { " behind " (view.id) } }
                        @for cited in twin.exchanges.iter().filter(|cited| view.evidence.contains(&cited.address)) { (exchanges.show(cited)) }
                        @for address in view.evidence.iter().filter(|address| twin.exchanges.iter().all(|cited| cited.address != **address)) {
                            div.exchange { p.request { b { "DNS look-up" } } p.record { (address) } }
                        }
                    }
                }
            }
        }
    }
}

fn part(part: &Part, tenths: Option<u32>) -> Markup {
    html! {
        li.cell {
            (sign(outcome(part.result)))
            span {
                (with_code(&part.name)) span.unseen { ": " (part.result) }
                @if let Some(model) = &part.judged_by {
                    " " span.who.approval {
                        "model-judged, by " bdi { (text(model)) }
                        @if let Some(tenths) = tenths { ": " (points(tenths)) " of the points" }
                    }
                }
            }
        }
    }
}

/// The step outcome whose sign and colour are used to show a check's result.
fn outcome(result: CheckResult) -> Outcome {
    match result {
        CheckResult::Pass => Outcome::Machine,
        CheckResult::Partial => Outcome::Approval,
        CheckResult::Fail => Outcome::Gated,
        CheckResult::NotApplicable => Outcome::NotApplicable,
        CheckResult::Unmeasured => Outcome::NotAssessed,
    }
}

/// Points of the score's 100, to a tenth. The score is computed from the unrounded points.
fn points(tenths: u32) -> String {
    if tenths.is_multiple_of(10) { (tenths / 10).to_string() } else { format!("{}.{}", tenths / 10, tenths % 10) }
}

fn prose(lines: &str) -> Markup {
    html! { @for (position, line) in lines.lines().enumerate() { @if position > 0 { br; } (with_code(line)) } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_judged_part_names_its_model_and_its_points() {
        let result = CheckResult::Pass;
        let shown =
            |judged_by| part(&Part { judged_by, name: "keys".into(), result, worth: 3 }, Some(30)).into_string();
        assert!(shown(Some("<m>".into())).contains("model-judged, by <bdi>&lt;m&gt;</bdi>: 3 of the points"));
        assert!(!shown(None).contains("judged"));
    }

    #[test]
    fn points_are_shown_to_a_tenth() {
        assert_eq!([80, 27, 3, 0].map(points), ["8", "2.7", "0.3", "0"]);
    }
}
