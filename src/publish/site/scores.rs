//! A site's scorecards at a glance: a dial for each score, and a bar for each category.

use std::collections::BTreeMap;

use maud::{Markup, html};
use sealgrade_method::policy::Letter;
use sealgrade_method::scorecard::{Rubric, Score};
use sealgrade_model::listing::{Scorecard, Slug};
use sealgrade_verifier::release::{ScanFacts, ScanTwin};

use super::parts::{date, letter_name, text};
use crate::report::terminal::scores as words;

pub(super) type Scores<'s> = BTreeMap<Scorecard, Score<'s>>;

/// Each scorecard's result with its policy, in display order.
pub(super) fn each<'s>(scores: &'s Scores) -> impl Iterator<Item = (&'s Rubric, &'s Score<'s>)> {
    words::in_order(scores).map(|(_, result)| (result.rubric(), result))
}

/// The letter whose colour is used to show a grade. However many bands there are, they run from green to red.
pub(super) fn tone(rubric: &Rubric, grade: Option<&str>) -> Option<Letter> {
    let position = rubric.bands.iter().position(|band| Some(band.grade.as_str()) == grade)?;
    let tones = [Letter::A, Letter::B, Letter::C, Letter::D, Letter::F];
    Some(tones[position * (tones.len() - 1) / (rubric.bands.len() - 1).max(1)])
}

pub(super) fn hue(rubric: &Rubric, grade: Option<&str>) -> &'static str {
    tone(rubric, grade).map_or("none", letter_name)
}

pub(super) fn grade_in_words(grade: &str) -> String {
    text(grade).replace('_', " ")
}

pub(super) fn grade(rubric: &Rubric, grade: Option<&str>) -> Markup {
    html! {
        span class={ "who " (hue(rubric, grade)) } {
            @match grade {
                Some(grade) if grade.len() <= 2 => { "Grade " (text(grade)) },
                Some(grade) => (grade_in_words(grade)),
                None => "No score",
            }
        }
    }
}

/// The scorecards on a listing's page.
pub(super) fn section(scan: Option<&ScanTwin>) -> Markup {
    html! {
        @if let Some(ScanTwin { scan, scorecards, slug, .. }) = scan {
            section aria-labelledby="scorecards" {
                div.heading { h2 #scorecards { "Scorecards" } (marks(scan)) }
                p.lede {
                    "How well the whole site presents itself to agents, as scanned on " (date(scan.scanned_at))
                    @if scan.stale { ", which is " strong { "stale" } } ". No score changes the letter. "
                    a href={ "../" (page_of(slug)) } { "See every check" } "."
                }
                (tiles(scorecards, &format!("../{}", page_of(slug))))
            }
        }
    }
}

pub(super) fn page_of(slug: &Slug) -> String {
    format!("scans/{slug}.html")
}

/// Each tile leads to its scorecard on the scan's page, which is at `link`.
pub(super) fn tiles(scores: &Scores, link: &str) -> Markup {
    html! { ul.scores { @for (rubric, result) in each(scores) { (tile(rubric, result, link)) } } }
}

fn tile(rubric: &Rubric, result: &Score, link: &str) -> Markup {
    let is_judged = result.checks.iter().flat_map(|check| check.parts).any(|part| part.judged_by.is_some());
    let band_of = |score| rubric.bands.iter().find(|band| score >= Some(band.from)).map(|band| band.grade.as_str());
    html! {
        li {
            div class={ "score " (hue(rubric, result.grade)) } {
                (dial(result.score))
                div {
                    p { a href={ (link) "#" (rubric.scorecard) } { (text(&rubric.title)) } }
                    (grade(rubric, result.grade))
                }
            }
            dl.bars {
                @for category in &result.categories {
                    div class=(hue(rubric, band_of(category.score))) {
                        dt { (text(category.name)) }
                        dd { (number(category.score)) (bar(category.score.unwrap_or(0))) }
                    }
                }
            }
            @if let Some(cap) = words::cap(result) { p.aside { (cap) } }
            @if is_judged { p.aside { "Some points are model-judged." } }
        }
    }
}

fn number(score: Option<u8>) -> Markup {
    html! {
        @match score {
            Some(score) => { b { (score) } span.unseen { " of 100" } },
            None => { b aria-hidden="true" { "–" } span.unseen { "no score" } },
        }
    }
}

/// A score as a dial. Lengths are SVG attributes, because the server's content security policy allows no inline style.
fn dial(score: Option<u8>) -> Markup {
    html! {
        div.dial {
            svg viewBox="0 0 36 36" aria-hidden="true" {
                circle cx="18" cy="18" r="16" {}
                @if let Some(score @ 1..) = score {
                    circle.filled cx="18" cy="18" r="16" pathLength="100" stroke-dasharray={ (score) " 100" } {}
                }
            }
            (number(score))
        }
    }
}

pub(super) fn bar(score: u8) -> Markup {
    html! { svg.bar aria-hidden="true" { rect width={ (score) "%" } height="100%" rx="3" {} } }
}

pub(super) fn marks(scan: &ScanFacts) -> Markup {
    html! {
        @if scan.verified || scan.pinned_until.is_some() {
            p.marks {
                @if scan.verified { span.who.machine { "✓ Verified manifest" } }
                @if let Some(until) = scan.pinned_until { span.who.approval { "Pinned until " (date(until)) } }
            }
        }
    }
}
