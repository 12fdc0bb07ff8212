//! The index of cards. Its pages are short and static; `list.js` searches, filters and sorts all the cards, which it
//! loads from `cards.js` when they are first needed.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::text::count;
use sealgrade_method::policy::{Letter, Step};
use sealgrade_verifier::release::{Label, Row, ScanTwin};

use super::frame::Page;
use super::parts::{self, OUTCOMES, date, legend, letter, letter_name, sign_of, text, who};
use super::{Sink, Site, jobs, scores};

const PER_PAGE: usize = 100;
const SCANS_IN_FRONT: usize = 20;
const DESCRIPTION: &str = "How much must a person do before an AI agent can do one job at a vendor's API? Each letter here comes \
    from sealed evidence that anyone can replay.";

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let rows = ranked(site.index.cards.iter());
    sink("cards.js", data(&rows)?.as_bytes())?;
    if rows.is_empty() && site.entries.iter().any(|(_, entry)| entry.scans.current.is_some()) {
        return sink("index.html", scans_alone(site).as_bytes());
    }
    let pages = rows.len().div_ceil(PER_PAGE).max(1);
    for number in 1..=pages {
        let (path, title) = (
            path_of(number),
            if number == 1 { "Agent readiness".to_owned() } else { format!("Agent readiness, page {number}") },
        );
        let page = Page { path: &path, title: &title, description: DESCRIPTION };
        let (root, shown) = (page.root(), rows.chunks(PER_PAGE).nth(number - 1).unwrap_or_default());
        let main = html! {
            div.intro {
                h1 { "Can an agent do the job?" }
                p.lede { (DESCRIPTION) }
            }
            @if number == 1 { (controls(site)) }
            p #status .status-line role="status" {
                (count(rows.len() as u64, "card")) ", best letter first"
                @if pages > 1 { "; page " (number) " of " (pages) }
            }
            (table(shown, root))
            (parts::pager(number, pages, |number| format!("{root}{}", path_of(number))))
            @if number == 1 { p.pages { button #more type="button" hidden { "Show more" } } }
            (legend())
            p.aside { "The six steps, from left to right: " (Step::ALL.map(Step::title).join(", ")) "." }
            @if !site.index.pending.is_empty() {
                p.aside { a href={ (root) "pending.html" } { (count(site.index.pending.len() as u64, "listing")) " pending" } ", with no letter yet." }
            }
            @if number == 1 { script src="list.js" defer {} }
        };
        sink(&path, page.around(site, main).as_bytes())?;
    }
    Ok(())
}

/// The front page of a release that has scans and no card, such as the one that `scan --out` writes.
fn scans_alone(site: &Site) -> String {
    let description = "Each score here comes from sealed evidence that anyone can replay.";
    let scans = site.entries.iter().filter_map(|(slug, entry)| ScanTwin::of(slug, entry, site.heading));
    let main = html! {
        h1 { "Is the site ready for agents?" }
        p.lede { (description) }
        @for twin in scans.take(SCANS_IN_FRONT) {
            @let link = scores::page_of(twin.slug);
            div.heading { h2 { bdi { (text(twin.vendor)) } } (scores::marks(&twin.scan)) }
            p.lede {
                "Scanned on " (date(twin.scan.scanned_at)) @if twin.scan.stale { ", and stale" } ". "
                a href=(link) { "See every check and its mend" } "."
            }
            (scores::tiles(site, &twin.scorecards, &link))
        }
        p.aside { "No listing has a letter yet. " a href="pending.html" { "See them all" } "." }
    };
    Page { path: "index.html", title: "Site scorecards", description }.around(site, main)
}

/// Best letter first, then by name.
pub(super) fn ranked<'r>(rows: impl Iterator<Item = &'r Row<'r>>) -> Vec<&'r Row<'r>> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_cached_key(|row| (row.letter, name(row).to_lowercase()));
    rows
}

pub(super) fn name<'r>(row: &Row<'r>) -> &'r str {
    row.product.unwrap_or(row.vendor)
}

pub(super) fn flags(row: &Row) -> &'static str {
    match (row.stale, row.superseded) {
        (true, _) => "stale",
        (false, true) => "being revised",
        (false, false) if row.label == Label::VendorRunVerified => "vendor-run",
        (false, false) => "",
    }
}

fn path_of(number: usize) -> String {
    if number == 1 { "index.html".into() } else { format!("list/{number}.html") }
}

/// The search, filter and sort controls. They are hidden until `list.js`, which drives them, has run.
fn controls(site: &Site) -> Markup {
    html! {
        form #controls .controls role="search" hidden {
            label.search { span { "Search" } input type="search" name="q" placeholder="Vendor, domain or job" autocomplete="off"; }
            label {
                span { "Job" }
                select name="job" {
                    option value="" { "Any job" }
                    @for (key, rows) in jobs::all(site) { option value=(text(key)) { (text(jobs::name(&rows))) } }
                }
            }
            label {
                span { "Sort by" }
                select name="sort" {
                    @for (value, name) in [("letter", "Best letter"), ("worst", "Worst letter"), ("name", "Vendor"), ("changed", "Last changed")] {
                        option value=(value) { (name) }
                    }
                }
            }
            fieldset.letters {
                legend { "Letter" }
                @for grade in Letter::ALL {
                    label {
                        input type="checkbox" name="letter" value=(grade);
                        (letter(grade))
                        span.tally { (site.index.cards.iter().filter(|row| row.letter == grade).count()) span.unseen { " cards" } }
                    }
                }
            }
        }
    }
}

fn table(rows: &[&Row], root: &str) -> Markup {
    html! {
        table.cards {
            thead {
                tr { @for name in ["Letter", "Vendor", "Job", "Six steps", "Probed"] { th scope="col" { (name) } } }
            }
            tbody #rows {
                @for row in rows {
                    tr {
                        td { (letter(row.letter)) }
                        th scope="row" {
                            a href={ (root) "cards/" (row.slug) ".html" } { bdi { (text(name(row))) } }
                            small { (row.domains.first().map(|domain| text(domain)).unwrap_or_default()) }
                        }
                        td { bdi { (text(row.job)) } }
                        td { (parts::path(row.outcomes.in_order())) }
                        td { (date(row.probed_at)) small { (flags(row)) } }
                    }
                }
            }
        }
    }
}

/// Builds `cards.js`. Its data is tuples, whose positions are documented at the top of `list.js`.
fn data(rows: &[&Row]) -> Result<String> {
    let cards = rows.iter().map(|row| {
        let (outcomes, job_key) =
            (row.outcomes.in_order().map(|outcome| outcome as u8), text(row.job_key.unwrap_or_default()));
        let (names, dates) =
            ((text(name(row)), text(row.vendor), row.domains.join(" ")), (row.probed_at.date(), row.changed_at));
        (row.slug, names, (text(row.job), job_key), row.letter as u8, outcomes, dates, flags(row))
    });
    let letters = Letter::ALL.map(|letter| (letter, letter_name(letter)));
    let outcomes = OUTCOMES.map(|outcome| (outcome, sign_of(outcome), who(outcome)));
    parts::data_script("cards", &(letters, outcomes, Step::ALL.map(Step::title), cards.collect::<Vec<_>>()))
}
