//! A listing's badges. Their words are all our own, so no vendor's text can get into an image that others embed.

use maud::html;
use sealgrade_method::scorecard::Rubric;
use sealgrade_model::listing::{Scorecard, Slug};
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::{ScanTwin, Twin};

use super::{Site, scores};

const LABEL: &str = "agent readiness";
/// Indexed by letter. White text on each has a contrast ratio of at least 4.5.
const COLOURS: [&str; 7] = ["#0b6b47", "#17784f", "#14688c", "#2b5cab", "#8a5a00", "#b04312", "#a8202e"];
const VERIFIED: &str = "verified";
const GREY: &str = "#5b6470";

pub(super) struct Badge {
    pub path: String,
    /// The alt text for embedding. It names the badge and not its value, which may change in a later release.
    pub name: String,
    pub says: String,
    pub svg: String,
}

pub(super) fn of(entry: &Entry, twin: Option<&Twin>) -> String {
    let (value, colour) = match twin {
        Some(twin) if twin.stale => (format!("{} · stale", twin.letter), GREY),
        Some(twin) => (twin.letter.to_string(), COLOURS[twin.letter as usize]),
        None => without(entry),
    };
    two_parts(LABEL, &value, colour)
}

/// A scan's badges: one for each scorecard, and the verified badge only while the site qualifies for it.
pub(super) fn of_scan(site: &Site, slug: &Slug, entry: &Entry, twin: Option<&ScanTwin>) -> Vec<Badge> {
    let is_stale = twin.is_some_and(|twin| twin.scan.stale);
    let dated = |value: String, colour| if is_stale { (format!("{value} · stale"), GREY) } else { (value, colour) };
    let badge = |file: &str, name: String, label: &str, (value, colour): (String, &str)| Badge {
        path: path_of(slug, file),
        name,
        says: format!("{label}: {value}"),
        svg: two_parts(label, &value, colour),
    };
    let of_scorecard = |rubric: &Rubric| {
        let (name, result) = (rubric.scorecard, twin.and_then(|twin| twin.scorecards.get(&rubric.scorecard)));
        let shown = match result.map(|result| (result.score.zip(result.grade), scores::tone(rubric, result.grade))) {
            Some((Some((score, grade)), Some(tone))) => {
                dated(format!("{score} · {}", scores::grade_in_words(grade)), COLOURS[tone as usize])
            }
            Some(_) => ("no score".to_owned(), GREY),
            None if entry.revision.listing.scorecards().contains(&name) => without(entry),
            None => return None,
        };
        Some(badge(name.as_str(), format!("The {name} score"), name.as_str(), shown))
    };
    // If the site loses this badge, its file goes, and a page that embeds it shows the alt text instead. So the name
    // must not say "verified".
    let verified = twin
        .filter(|twin| twin.scan.verified)
        .map(|_| badge(VERIFIED, "Manifest badge".into(), "agent manifest", dated("✓ verified".into(), COLOURS[0])));
    site.heading.rubrics.all().filter_map(of_scorecard).chain(verified).collect()
}

/// The path of each badge that a scan can have.
pub(super) fn paths_of_scan(slug: &Slug) -> impl Iterator<Item = String> {
    Scorecard::ALL.map(Scorecard::as_str).into_iter().chain([VERIFIED]).map(|badge| path_of(slug, badge))
}

fn path_of(slug: &Slug, badge: &str) -> String {
    format!("scans/{slug}.{badge}.svg")
}

fn without(entry: &Entry) -> (String, &'static str) {
    (if entry.delisted.is_some() { "delisted" } else { "pending" }.to_owned(), GREY)
}

fn two_parts(label: &str, value: &str, colour: &str) -> String {
    let (left, right) = (16 + label.chars().count() * 13 / 2, 20 + value.chars().count() * 7);
    let said = format!("{label}: {value}");
    let badge = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(left + right) height="24" viewBox={ "0 0 " (left + right) " 24" } role="img" aria-label=(said) {
            title { (said) }
            rect width=(left + right) height="24" rx="5" fill=(colour) {}
            path d={ "M5 0H" (left) "V24H5a5 5 0 0 1-5-5V5a5 5 0 0 1 5-5z" } fill="#232a33" {}
            g fill="#fff" font-family="Verdana, 'DejaVu Sans', sans-serif" font-size="11" text-anchor="middle" {
                text x=(left / 2) y="16" { (label) }
                text x=(left + right / 2) y="16" font-weight="bold" { (value) }
            }
        }
    };
    badge.into_string()
}
