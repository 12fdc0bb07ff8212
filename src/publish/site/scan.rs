//! A scan's page: every check with what it found. Each check expands to show the sealed exchanges behind it.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::text::count;
use sealgrade_method::policy::Outcome;
use sealgrade_method::scan::{CheckResult, Credit, Part};
use sealgrade_method::scorecard::{CheckView, Mend, Rubric, Score, Worth, tasks};
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::{ScanTwin, layout};

use super::frame::Page;
use super::parts::{self, code_block, date, outside_link, quoted, sign, text, with_code};
use super::{Sink, Site, badge, board, method, rubrics, scores, steps};
use crate::report::terminal::scores::{self as words, to_measure};

const DESCRIPTION: &str = "How well this site presents itself to agents. Each score comes from sealed evidence that anyone can \
    replay.";
const WHOLE: Credit = Credit { earned: 1, of: 1 };

/// Writes the page and the badges. A listing that asks for scorecards gets them even with no scan, so no link breaks.
pub(super) fn write(site: &Site, slug: &Slug, entry: &Entry, twin: Option<&ScanTwin>, sink: Sink) -> Result<()> {
    if !has_page(entry) {
        return Ok(());
    }
    let badges = badge::of_scan(site, slug, entry, twin);
    badges.iter().try_for_each(|badge| sink(&badge.path, badge.svg.as_bytes()))?;
    let listing = &entry.revision.listing;
    let main = html! {
        div.intro {
            p.eyebrow { bdi { (text(&listing.domains.join(" · "))) } }
            div.heading { h1 { bdi { (text(&listing.vendor)) } } @if let Some(twin) = twin { (scores::marks(&twin.scan)) } }
            p.lede { (DESCRIPTION) }
        }
        @match twin {
            Some(twin) => (scanned(site, twin, entry, &badges)),
            None => p.empty {
                @if entry.delisted.is_some() { "Delisted. The operator has taken these scorecards away. " }
                @else if entry.redactions.is_empty() { "Pending. No scan has ended yet, which says nothing against the site. " }
                @else { "Pending. No scan stands, and some of the listing's records were withheld. That says nothing against the site. " }
                a href={ "../cards/" (slug) ".html" } { "See the listing" } "."
            },
        }
    };
    let title = format!("{}: scorecards", listing.vendor);
    let page = Page { path: &scores::page_of(slug), title: &title, description: DESCRIPTION };
    sink(page.path, page.around(site, main).as_bytes())
}

pub(super) fn has_page(entry: &Entry) -> bool {
    entry.scans.current.is_some() || !entry.revision.listing.scorecards().is_empty()
}

fn scanned(site: &Site, twin: &ScanTwin, entry: &Entry, badges: &[badge::Badge]) -> Markup {
    html! {
        @if twin.scan.stale {
            p.banner { strong { "This scan is stale." } " It was fresh until " (date(twin.scan.fresh_until)) ", and the site may have changed since." }
        }
        (scores::tiles(site, &twin.scorecards, ""))
        div.columns {
            div {
                @for (rubric, result) in scores::each(site, &twin.scorecards) { (scorecard(rubric, &result.by_task(), twin)) }
                (verify(site, twin))
            }
            aside aria-label="About this scan" {
                (about(site, twin, entry))
                section.panel {
                    h2 { "Badges" }
                    @for badge in badges {
                        p { img src={ "../" (badge.path) } alt=(badge.says) height="24"; }
                        (parts::embedding(site, &scores::page_of(twin.slug), &badge.path, &badge.name))
                    }
                }
            }
        }
    }
}

fn scorecard(rubric: &Rubric, result: &Score, twin: &ScanTwin) -> Markup {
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
                @if result.score.is_none() { "Too little was measured for a score, which says nothing against the site. " }
                @if let Some(cap) = words::cap(result) { strong { (cap) } " " }
                a href={ "../" (rubrics::page_of(rubric)) } { "How it is scored" span.unseen { ": " (text(&rubric.title)) } } "."
            }
            @for mend in to_measure(result) { div.advice { h3 { "To have more measured" } p { (prose(mend)) } } }
            (mends(rubric, result))
            @for (category, checks) in result.categories.iter().zip(by_category) {
                h3.category { (text(category.name)) @if let Some(score) = category.score { " " small { (score) " of 100" } } }
                ul.rows.checks { @for (view, worth) in checks { (check(rubric, view, *worth, twin)) } }
            }
            p.record { "Scored by the policy " a href={ "../" (layout::policy(result.policy)) } { (result.policy) } }
        }
    }
}

fn mends(rubric: &Rubric, result: &Score) -> Markup {
    let (best, rest) = words::best_and_rest(result);
    html! {
        @if !best.is_empty() {
            div.advice {
                h3 {
                    "Best mends"
                    @if let Some((score, after)) = result.score.zip(result.after_mends) {
                        " " small { "would bring the score from " (score) " to " (after) }
                    }
                }
                ol.mends { @for one in best { (mend(rubric, one, true)) } }
                @if let Some(all) = words::the_rest(rest) {
                    details.rest { summary { (all) } ol.mends { @for one in rest { (mend(rubric, one, false)) } } }
                }
                @if let Some(why) = words::no_promise(result) { p.aside { (why) } }
            }
        }
    }
}

/// Only the best mends carry their samples, which keeps the page small. The others link to theirs.
fn mend(rubric: &Rubric, mend: &Mend, is_best: bool) -> Markup {
    let task = mend.task.and_then(tasks::named);
    html! {
        li {
            @match words::gain(mend) {
                Some(gain) => span.who.machine[mend.gain > 0].none[mend.gain == 0] { (gain) span.unseen { " points" } },
                None => span.who.none aria-hidden="true" { "–" },
            }
            div {
                p { @if let Some(task) = task { strong { (task.title) "." } " " } @if mend.blocker { em { "This mends a blocker." } " " } (prose(&mend.text)) }
                p.aside {
                    "For "
                    @for (position, id) in mend.checks.iter().enumerate() {
                        @if position > 0 { " · " }
                        a href={ "#" (anchor(rubric, id)) } { (rubrics::title(rubric, id)) }
                    }
                }
                @match task {
                    Some(task) if is_best => (rubrics::folded_samples(task)),
                    Some(task) => p.aside { (rubrics::link_to_samples(rubric, task)) },
                    None => {},
                }
            }
        }
    }
}

fn anchor(rubric: &Rubric, check: &str) -> String {
    format!("{}.{check}", rubric.scorecard)
}

fn check(rubric: &Rubric, view: &CheckView, worth: Option<Worth>, twin: &ScanTwin) -> Markup {
    html! {
        li id=(anchor(rubric, view.id)) {
            (sign(outcome(view.result)))
            div.step {
                div.step-head {
                    h4 { (rubrics::link(rubric, view.id)) }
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
                        summary { (count(view.evidence.len() as u64, "sealed record")) span.unseen { " behind " (view.id) } }
                        @for address in view.evidence {
                            @match twin.exchanges.iter().find(|cited| cited.address == *address) {
                                Some(cited) => (steps::exchange(cited)),
                                None => div.exchange { p.request { b { "DNS look-up" } } p.record { (address) } },
                            }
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

fn about(site: &Site, twin: &ScanTwin, entry: &Entry) -> Markup {
    let (scan, slug) = (&twin.scan, twin.slug);
    html! {
        section.panel {
            h2 { "This scan" }
            dl.facts {
                dt { "Site" } dd { (outside_link(&scan.site)) }
                dt { "Scanned" } dd { (date(scan.scanned_at)) }
                dt { "Fresh until" } dd { (date(scan.fresh_until)) @if scan.stale { " (stale)" } }
                dt { "Network" } dd { (parts::network(scan.network)) }
                dt { "Records" } dd { (scan.records.probe.first) " to " (scan.records.probe.last) }
                @if let Some(shared) = &scan.shared { dt { "Sealed under" } dd { (shared.sealed_under) ", a listing of this site" } }
            }
            p.links {
                a href={ "../cards/" (slug) ".html" } { @if entry.settled.is_some() { "The card and its letter" } @else { "The listing, which has no letter" } }
                @if board::rubric(site).is_some() { a href={ "../" (board::FIRST_PAGE) } { "The board" } }
                a href={ "../" (layout::scan(slug)) } { "JSON twin" }
            }
        }
    }
}

fn verify(site: &Site, twin: &ScanTwin) -> Markup {
    let loopback = if twin.scan.network == Network::Loopback { " --loopback" } else { "" };
    html! {
        section aria-labelledby="verify" {
            (method::how_to_verify(site, "scan", "the sealed scan offline, and derives each score", &method::command(site)))
            p { "To try a mend before the next scan, run:" }
            (code_block(&format!("sealgrade scan {}{loopback}", quoted(&twin.scan.site))))
        }
    }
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
