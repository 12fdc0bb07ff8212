//! A scan's page: every check with what it found. Each check expands to show the sealed exchanges behind it.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::text::count;
use sealgrade_method::policy::Outcome;
use sealgrade_method::scan::{CheckResult, Credit, Part};
use sealgrade_method::scorecard::{CheckView, Mend, Rubric, Score};
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::{ScanTwin, layout};

use super::frame::Page;
use super::parts::{self, code_block, date, outside_link, quoted, sign, text, with_code};
use super::{Sink, Site, badge, board, method, rubrics, scores, steps};
use crate::report::terminal::scores::{BEST_MENDS, to_measure};

const DESCRIPTION: &str = "How well this site presents itself to agents. Each score comes from sealed evidence that anyone can \
    replay.";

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
                @for (rubric, result) in scores::each(site, &twin.scorecards) { (scorecard(rubric, result, twin)) }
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
    let passed = result.checks.iter().filter(|check| check.result == CheckResult::Pass).count();
    html! {
        section aria-labelledby=(rubric.scorecard) {
            div.heading {
                h2 id=(rubric.scorecard) { (text(&rubric.title)) @if let Some(score) = result.score { ": " (score) " of 100" } }
                (scores::grade(rubric, result.grade))
            }
            p.lede {
                (passed) " of " (count(result.checks.len() as u64, "check")) " passed. "
                @if result.score.is_none() { "Too little was measured for a score, which says nothing against the site. " }
                @if let Some(cap) = result.cap { strong { "A failed blocker caps the score at " (cap) "." } " " }
                a href={ "../" (rubrics::page_of(rubric)) } { "How it is scored" span.unseen { ": " (text(&rubric.title)) } } "."
            }
            @for mend in to_measure(result) { div.advice { h3 { "To have more measured" } p { (prose(mend)) } } }
            (mends(rubric, result))
            @for (category, checks) in result.categories.iter().zip(result.checks.chunk_by(|one, next| std::ptr::eq(one.category, next.category))) {
                h3.category { (text(category.name)) @if let Some(score) = category.score { " " small { (score) " of 100" } } }
                ul.rows.checks { @for view in checks { (check(rubric, view, twin)) } }
            }
            p.record { "Scored by the policy " a href={ "../" (layout::policy(result.policy)) } { (result.policy) } }
        }
    }
}

fn mends(rubric: &Rubric, result: &Score) -> Markup {
    let (first, more) = result.mends.split_at(result.mends.len().min(BEST_MENDS));
    let list = |mends: &[Mend]| {
        html! {
            ol.mends {
                @for mend in mends {
                    li {
                        span.who.machine { "+" (mend.gain) span.unseen { " points" } }
                        p { strong { (rubrics::title(rubric, mend.id)) "." } " " @if mend.blocker { em { "This lifts a cap." } " " } (prose(mend.text)) }
                    }
                }
            }
        }
    };
    html! {
        @if !first.is_empty() {
            div.advice {
                h3 { "Best mends" @if let Some(score) = result.after_mends { " " small { "would bring the score to " (score) } } }
                (list(first))
                @if !more.is_empty() { details { summary { (count(more.len() as u64, "more mend")) } (list(more)) } }
            }
        }
    }
}

fn check(rubric: &Rubric, view: &CheckView, twin: &ScanTwin) -> Markup {
    html! {
        li {
            (sign(outcome(view.result)))
            div.step {
                div.step-head {
                    h4 { (rubrics::link(rubric, view.id)) }
                    span class={ "who " (outcome(view.result)) } { (view.result) }
                    @if view.blocker { small { "blocker" } }
                    small.points {
                        @if view.result.is_measured() { (points(view.weight, view.credit)) " of " (view.weight) } @else { "worth " (view.weight) }
                        span.unseen { " points" }
                    }
                }
                p { (prose(view.says)) }
                @if !view.parts.is_empty() { ul.parts { @for one in view.parts { (part(one, view)) } } }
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

fn part(part: &Part, check: &CheckView) -> Markup {
    html! {
        li.cell {
            (sign(outcome(part.result)))
            span {
                (with_code(&part.name)) span.unseen { ": " (part.result) }
                @if let Some(model) = &part.judged_by {
                    " " span.who.approval {
                        "model-judged, by " bdi { (text(model)) } ": "
                        (points(check.weight, Credit { earned: part.worth, ..check.credit })) " of the points"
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

/// A check's points, rounded to a tenth for display only. The score is computed from the unrounded points.
fn points(weight: u16, Credit { earned, of }: Credit) -> String {
    let of = u64::from(of.max(1));
    let tenths = (20 * u64::from(weight) * u64::from(earned) + of) / (2 * of);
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
        let (result, credit) = (CheckResult::Pass, Credit { earned: 3, of: 10 });
        let (id, says, category) = ("docs", "", "");
        let check = CheckView {
            blocker: false,
            category,
            credit,
            evidence: &[],
            id,
            mend: None,
            parts: &[],
            result,
            says,
            weight: 10,
        };
        let shown = |judged_by| part(&Part { judged_by, name: "keys".into(), result, worth: 3 }, &check).into_string();
        assert!(shown(Some("<m>".into())).contains("model-judged, by <bdi>&lt;m&gt;</bdi>: 3 of the points"));
        assert!(!shown(None).contains("judged"));
    }

    #[test]
    fn points_are_shown_to_a_tenth_and_a_half_goes_up() {
        for (weight, earned, of, shown) in [(12, 2, 3, "8"), (8, 1, 3, "2.7"), (5, 1, 2, "2.5"), (1, 1, 4, "0.3")] {
            assert_eq!(points(weight, Credit { earned, of }), shown);
        }
    }
}
