//! What only the front page has: the site's description for machines, and a version in Markdown.

use maud::{Markup, PreEscaped, html};
use sealgrade_log::text::count;
use sealgrade_method::policy::Letter;
use sealgrade_verifier::release::{Row, ScanTwin};
use serde_json::json;

use super::frame::Page;
use super::parts::{date, text};
use super::{Site, scan_field, scores};

pub(super) const QUESTION: &str = "Can an agent do the job?";
pub(super) const DESCRIPTION: &str = "How much must a person do before an AI agent can do one job at a vendor's API? \
    Each letter here comes from requests and responses in a signed log that anyone can verify.";
pub(super) const MARKDOWN: &str = "index.md";
const SCANS_SHOWN: usize = 20;

pub(super) fn page(site: &Site, page: &Page, main: Markup) -> String {
    let mut about = json!({
        "@context": "https://schema.org",
        "@type": "WebSite",
        "name": text(site.frame.name()),
        "description": page.description,
    });
    site.statement.base_url.iter().for_each(|url| about["url"] = text(url).into());
    let head = html! {
        link rel="alternate" type="text/markdown" href=(MARKDOWN);
        script type="application/ld+json" { (PreEscaped(about.to_string().replace('<', "\\u003c"))) }
    };
    page.as_front_page(&site.frame, site.heading.as_of, head, main)
}

/// The front page of a release that has scans and no card, such as the one that `scan --out` writes.
pub(super) fn scans_alone(site: &Site) -> String {
    let description = "Each score here comes from requests and responses in a signed log that anyone can verify.";
    let scans = site.entries.iter().filter_map(|(slug, entry)| ScanTwin::of(slug, entry, site.heading));
    let main = html! {
        h1 { "Is the site ready for agents?" }
        p.lede { (description) }
        (scan_field::if_offered(site))
        @for twin in scans.take(SCANS_SHOWN) {
            @let link = scores::page_of(twin.slug);
            div.heading { h2 { bdi { (text(site.name(twin.slug))) } } (scores::marks(&twin.scan)) }
            p.lede {
                "Scanned on " (date(twin.scan.scanned_at)) @if twin.scan.stale { ", and stale" } ". "
                a href=(link) { "See every check and its fix" } "."
            }
            (scores::tiles( &twin.scorecards, &link))
        }
        p.aside { "No listing has a letter yet. " a href="pending.html" { "See them all" } "." }
    };
    page(site, &Page { path: "index.html", title: "Site scorecards", description }, main)
}

/// Names each card by its slug alone, because an agent may trust all of this file as coming from the operator.
pub(super) fn markdown(site: &Site, rows: &[&Row]) -> String {
    let meaning = |letter| format!("- {letter}: {}\n", text(site.heading.policy.meaning(letter)));
    let row = |Row { slug, letter, probed_at, stale, .. }: &&Row| {
        let (twin, stale) = (site.address(&format!("cards/{slug}.json")), if *stale { ", stale" } else { "" });
        format!("| {letter} | [{slug}](<{twin}>) | {}{stale} |\n", probed_at.date())
    };
    format!(
        "# {QUESTION}\n\n{DESCRIPTION}\n\n{}\n## Cards\n\n{} of {}, best letter first, as of {}. [The index](<{}>) has them all.\n\n\
         | Letter | Card | Probed |\n|---|---|---|\n{}",
        Letter::ALL.map(meaning).concat(),
        rows.len(),
        count(site.index.cards.len() as u64, "card"),
        site.heading.as_of.date(),
        site.address("index.json"),
        rows.iter().map(row).collect::<String>(),
    )
}
