//! The index of cards. Its pages are short and static; `list.js` searches, filters and sorts all the cards, which it
//! loads from `cards.js` when they are first needed.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::text::count;
use sealgrade_method::policy::{Letter, Outcome, Step};
use sealgrade_verifier::release::{Label, Row};

use super::frame::Page;
use super::front::{self, DESCRIPTION, QUESTION};
use super::parts::{self, OUTCOMES, date, legend, letter, letter_name, sign_of, text, who};
use super::{Sink, Site, guides, jobs, name_of, no_card, scan_field};

const PER_PAGE: usize = 100;

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let rows = ranked(site.index.cards.iter());
    sink("cards.js", data(site, &rows)?.as_bytes())?;
    sink(front::MARKDOWN, front::markdown(site, &rows[..rows.len().min(PER_PAGE)]).as_bytes())?;
    if rows.is_empty() && site.entries.iter().any(|(_, entry)| entry.scans.current.is_some()) {
        return sink("index.html", front::scans_alone(site).as_bytes());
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
                h1 { (QUESTION) }
                p.lede { (DESCRIPTION) }
                @if number == 1 { (scan_field::if_offered(site)) }
            }
            (key(site, root))
            @if number == 1 {
                (controls(site))
                noscript { p.aside { "Search and filters need JavaScript, so this list has every card. Your browser's Find works on each page of it." } }
            }
            p #status .status-line role="status" {
                (count(rows.len() as u64, "card")) ", best letter first"
                @if pages > 1 { "; page " (number) " of " (pages) }
            }
            (table(site, shown, root))
            (parts::pager(number, pages, |number| format!("{root}{}", path_of(number))))
            @if number == 1 {
                p.pages { button #more type="button" hidden { "Show more" } }
                section #others hidden aria-labelledby="others-title" { h2 #others-title { "Without a letter" } ul.rows {} }
            }
            p.aside {
                @if !site.index.pending.is_empty() {
                    a href={ (root) "pending.html" } { (count(site.index.pending.len() as u64, "listing")) " pending" } ", with no letter yet. "
                }
                "Is a vendor missing? " a href={ (root) (guides::VENDORS) "#get-listed" } { "Get it listed" } "."
            }
            @if number == 1 { script src="search.js" defer {} script src="list.js" defer {} }
        };
        let page = if number == 1 { front::page(site, &page, main) } else { page.around(&site.frame, main) };
        sink(&path, page.as_bytes())?;
    }
    Ok(())
}

/// What the letters and the signs mean.
fn key(site: &Site, root: &str) -> Markup {
    html! {
        section.key aria-label="How to read the list" {
            ul.meanings aria-label="What the letters mean" {
                @for grade in Letter::ALL { li { (letter(grade)) span { (text(site.heading.policy.meaning(grade))) } } }
            }
            p.aside {
                "Each row has a sign for each of " a href={ (root) "method.html#steps" } { "the six steps" } ": "
                (Step::ALL.map(Step::title).join(", ")) "."
            }
            (legend())
        }
    }
}

/// Best letter first. Among equal letters, the cards with the fewest steps that were not assessed come first, and then by name.
pub(super) fn ranked<'r>(rows: impl Iterator<Item = &'r Row<'r>>) -> Vec<&'r Row<'r>> {
    let mut rows: Vec<_> = rows.collect();
    let unassessed = |row: &Row| row.outcomes.in_order().iter().filter(|one| **one == Outcome::NotAssessed).count();
    rows.sort_by_cached_key(|row| (row.letter, unassessed(row), name(row).to_lowercase()));
    rows
}

pub(super) fn name<'r>(row: &Row<'r>) -> &'r str {
    row.product.unwrap_or(row.vendor)
}

pub(super) fn flags(site: &Site, row: &Row) -> &'static str {
    match (site.is_paused(row.slug), row.stale, row.superseded) {
        (true, ..) if row.correction.is_some() => "paused, being corrected",
        _ if row.correction.is_some() => "being corrected",
        (true, true, _) => "paused, stale",
        (true, false, _) => "paused",
        (false, true, _) => "stale",
        (false, false, true) => "being revised",
        (false, false, false) if row.label == Label::VendorRunVerified => "vendor-run",
        (false, false, false) => "",
    }
}

fn path_of(number: usize) -> String {
    if number == 1 { "index.html".into() } else { format!("list/{number}.html") }
}

/// The search, filter and sort controls. They are hidden until `list.js`, which drives them, has run.
fn controls(site: &Site) -> Markup {
    html! {
        form #controls .controls role="search" hidden {
            label.search { span { "Search" } input type="search" name="q" placeholder="Vendor, job or URL" autocomplete="off"; }
            label {
                span { "Job" }
                select name="job" {
                    option value="" { "Any job" }
                    @for (key, rows) in jobs::all(site) { option value=(text(key)) { (text(jobs::name(&rows).unwrap_or(key))) } }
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
                        span.tally { span { (site.index.cards.iter().filter(|row| row.letter == grade).count()) } span.unseen { " cards" } }
                    }
                }
            }
        }
    }
}

fn table(site: &Site, rows: &[&Row], root: &str) -> Markup {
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
                        td { (date(row.probed_at)) small { (flags(site, row)) } }
                    }
                }
            }
        }
    }
}

/// Builds `cards.js`. Its data is tuples, whose positions are documented at the top of `list.js`.
fn data(site: &Site, rows: &[&Row]) -> Result<String> {
    let cards = rows.iter().map(|row| {
        let (outcomes, job_key) =
            (row.outcomes.in_order().map(|outcome| outcome as u8), text(row.job_key.unwrap_or_default()));
        let (names, dates) =
            ((text(name(row)), text(row.vendor), row.domains.join(" ")), (row.probed_at.date(), row.changed_at));
        (row.slug, names, (text(row.job), job_key), row.letter as u8, outcomes, dates, flags(site, row))
    });
    let letters = Letter::ALL.map(|letter| (letter, letter_name(letter)));
    let outcomes = OUTCOMES.map(|outcome| (outcome, sign_of(outcome), who(outcome)));
    let others = site.entries.iter().filter(|(_, entry)| entry.settled.is_none()).map(|(slug, entry)| {
        let listing = &entry.revision.listing;
        let names = (text(name_of(entry)), text(&listing.vendor), listing.domains.join(" "));
        (slug, names, (text(&listing.job), text(listing.job_key.as_deref().unwrap_or_default())), no_card::state(entry))
    });
    let (cards, others): (Vec<_>, Vec<_>) = (cards.collect(), others.collect());
    parts::data_script("cards", &(letters, outcomes, Step::ALL.map(Step::title), cards, others))
}
