//! A listing's badges. What they draw is all in our own words. Only the title, which says whose badge it is and of when, has
//! the listing's text.

use maud::html;
use sealgrade_method::scorecard::Rubric;
use sealgrade_model::listing::{Scorecard, Slug};
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::{ScanTwin, Twin};

use super::parts::text;
use super::{Site, name_of, scores};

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
    /// Whether the scan's page offers it for embedding.
    pub is_offered: bool,
    pub svg: String,
}

pub(super) fn of(entry: &Entry, twin: Option<&Twin>) -> String {
    let (value, colour) = match twin {
        Some(twin) if twin.correction.is_some() => ("being corrected".to_owned(), GREY),
        Some(twin) if twin.stale => (format!("{} · stale", twin.letter), GREY),
        Some(twin) => (twin.letter.to_string(), COLOURS[twin.letter as usize]),
        None => without(entry),
    };
    let when = match (twin, &entry.delisted) {
        (Some(twin), _) => format!("probed on {}", twin.probed_at.date()),
        (None, Some(_)) => format!("delisted on {}", entry.touched_at.date()),
        (None, None) => format!("listed on {}", entry.revision.admitted.at.date()),
    };
    two_parts(LABEL, &value, colour, &format!("{}, “{}”, {when}", whose(entry), entry.graded().listing.job))
}

/// The listing's name, with its vendor's if that is another.
fn whose(entry: &Entry) -> String {
    match (name_of(entry), &entry.graded().listing.vendor) {
        (name, vendor) if name.contains(vendor.as_str()) => name.to_owned(),
        (name, vendor) => format!("{name} by {vendor}"),
    }
}

/// A scan's badges: one for each scorecard, and the verified one. Each has a file even when it has nothing to show, so that
/// no embedded badge breaks.
pub(super) fn of_scan(site: &Site, slug: &Slug, entry: &Entry, twin: Option<&ScanTwin>) -> Vec<Badge> {
    let is_stale = twin.is_some_and(|twin| twin.scan.stale);
    let dated = |value: String, colour| if is_stale { (format!("{value} · stale"), GREY) } else { (value, colour) };
    let about =
        whose(entry) + &twin.map(|twin| format!(", scanned on {}", twin.scan.scanned_at.date())).unwrap_or_default();
    let badge = |file: &str, name: String, label: &str, (value, colour): (String, &str), is_offered| Badge {
        is_offered,
        path: path_of(slug, file),
        name,
        says: format!("{label}: {value}"),
        svg: two_parts(label, &value, colour, &about),
    };
    let of_scorecard = |rubric: &Rubric| {
        let (name, result) = (rubric.scorecard, twin.and_then(|twin| twin.scorecards.get(&rubric.scorecard)));
        let shown = match result.map(|result| (result.score.zip(result.grade), scores::tone(rubric, result.grade))) {
            Some((Some((score, grade)), Some(tone))) => {
                dated(format!("{score} · {}", scores::grade_in_words(grade)), COLOURS[tone as usize])
            }
            Some(_) => ("no score".to_owned(), GREY),
            None if entry.revision.listing.scorecards().contains(&name) => without(entry),
            None if entry.former.had_scorecards => ("not scanned".to_owned(), GREY),
            None => return None,
        };
        Some(badge(name.as_str(), format!("The {name} score"), name.as_str(), shown, result.is_some()))
    };
    let is_verified = twin.is_some_and(|twin| twin.scan.verified);
    let shown = if is_verified { dated("✓ verified".into(), COLOURS[0]) } else { ("not verified".into(), GREY) };
    let verified = badge(VERIFIED, "Manifest badge".into(), "agent manifest", shown, is_verified);
    site.heading.rubrics.all().filter_map(of_scorecard).chain([verified]).collect()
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

/// `about` says whose it is, and of when.
fn two_parts(label: &str, value: &str, colour: &str, about: &str) -> String {
    let (left, right) = (16 + label.chars().count() * 13 / 2, 20 + value.chars().count() * 7);
    let said = format!("{label}: {value} ({})", text(about));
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
