//! The board, ranked by the manifest score alone. Its pages are short and static; `board.js` searches all the sites,
//! which it loads from `ranks.js` when they are first needed.

use std::borrow::Cow;

use anyhow::Result;
use maud::{Markup, html};
use rayon::prelude::*;
use sealgrade_log::text::count;
use sealgrade_method::scorecard::{BoardRules, Rubric};
use sealgrade_model::listing::{Scorecard, Slug};
use sealgrade_verifier::release::{Board, OtherListing, Ranked, ScanFacts, ScanTwin, layout};

use super::frame::Page;
use super::parts::{self, date, text};
use super::{Sink, Site, rubrics, scan_field, scores, waiting};

pub(super) const FIRST_PAGE: &str = "board.html";
pub(super) const PER_PAGE: usize = 100;
/// How many of a site's other listings its row names.
const OTHERS_NAMED: usize = 3;
const DESCRIPTION: &str = "Sites ranked only by their manifest score, which measures how much of what an agent needs \
    they publish in machine-readable files.";

/// The policy that ranks the board. If none is pinned, there is no board.
pub(super) fn rubric<'s>(site: &Site<'s>) -> Option<&'s Rubric> {
    site.heading.rubrics.get(Scorecard::Manifest)
}

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let scans = site.entries.par_iter().filter_map(|(slug, entry)| ScanTwin::of(slug, entry, site.heading));
    let listings = scans.filter_map(|twin| twin.unranked()).collect();
    let Some((rubric, Board { sites, waiting, .. })) = rubric(site).zip(Board::new(site.heading, listings)) else {
        return Ok(());
    };
    let pages = sites.len().div_ceil(PER_PAGE).max(1);
    for number in 1..=pages {
        let title = if number == 1 { "The board".to_owned() } else { format!("The board, page {number}") };
        let page = Page { path: &path_of(number), title: &title, description: DESCRIPTION };
        let (root, shown) = (page.root(), sites.chunks(PER_PAGE).nth(number - 1).unwrap_or_default());
        let main = html! {
            div.intro {
                h1 { "The board" }
                p.lede { (DESCRIPTION) " " a href={ (root) (rubrics::page_of(rubric)) } { "How it is scored" } "." }
                @if number == 1 { (scan_field::if_offered(site)) }
                @if number == 1 && site.statement.public_scans { p.aside { "A scan that you ask for gets a report of its own. Only listed sites are on the board." } }
            }
            @if sites.is_empty() { p.empty { "No site has a manifest score yet." } } @else {
                @if number == 1 {
                    (pins(site, &sites))
                    form #controls .controls role="search" hidden {
                        label.search { span { "Search" } input type="search" name="q" placeholder="Vendor or URL" autocomplete="off"; }
                    }
                    script src="search.js" defer {}
                    script src="board.js" defer {}
                }
                p #status .status-line role="status" {
                    (count(sites.len() as u64, "site")) ", highest score first" @if pages > 1 { "; page " (number) " of " (pages) }
                }
                (table(site, rubric, shown, root))
                (parts::pager(number, pages, |number| format!("{root}{}", path_of(number))))
            }
            @if number == 1 { (waiting::section(site, &waiting)) }
            p.aside {
                "Equal scores share a rank. " @if let Some(own) = rubric.board { (rules(own)) " " }
                a href={ (root) (layout::BOARD) } { "The board as JSON" } "."
            }
        };
        sink(page.path, page.around(&site.frame, main).as_bytes())?;
    }
    waiting::write(site, &waiting, sink)?;
    sink("board.js", include_bytes!("assets/board.js"))?;
    sink("ranks.js", (waiting::data(site, &waiting)? + &data(site, rubric, &sites)?).as_bytes())
}

pub(super) fn rules(BoardRules { pin_days, pin_from, verified_from }: BoardRules) -> String {
    format!(
        "A site is marked verified if it scores {verified_from} or more; nothing else is checked. The operator may pin \
         one that has {pin_from} or more, for {}. A pin changes neither score nor rank.",
        count(pin_days.into(), "day")
    )
}

fn path_of(number: usize) -> String {
    if number == 1 { FIRST_PAGE.into() } else { format!("board/{number}.html") }
}

/// A panel of the pinned sites. It is separate from the table, where each still appears at its own rank.
fn pins(site: &Site, sites: &[Ranked]) -> Markup {
    let pinned: Vec<_> = sites.iter().filter_map(|row| Some((row, row.scan.pinned_until?))).collect();
    html! {
        @if !pinned.is_empty() {
            section.panel aria-labelledby="pins" {
                h2 #pins { "Pinned by the operator" }
                ul.pins {
                    @for (row, until) in pinned {
                        li {
                            a href=(scores::page_of(row.slug)) { bdi { (text(site.name(row.slug))) } }
                            small { "rank " (row.rank) ", score " (row.score) ", pinned until " (date(until)) }
                        }
                    }
                }
            }
        }
    }
}

/// A site's marks, each as a CSS class and a label.
fn marks(site: &Site, row: &Ranked) -> Vec<(&'static str, &'static str)> {
    let all = [
        (row.scan.verified, ("machine", "✓ Verified")),
        (row.scan.pinned_until.is_some(), ("approval", "Pinned")),
        (row.scan.stale, ("none", "Stale")),
        (site.is_paused(row.slug), ("none", "Paused")),
    ];
    all.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).collect()
}

/// Links to the first few of a site's other listings. It has no text if there are none.
pub(super) fn others(site: &Site, listings: &[OtherListing], root: &str) -> Markup {
    let (named, more) = others_named(site, listings);
    html! {
        small.also {
            @for (position, (slug, name)) in named.iter().enumerate() {
                @if position == 0 { "Also listed as " } @else { ", " }
                a href={ (root) "scans/" (slug) ".html" } dir="auto" { (name) }
            }
            @if more > 0 { " and " (more) " more" }
        }
    }
}

/// The slug and the name of each listing that a row links to.
type Named<'n> = Vec<(&'n Slug, Cow<'n, str>)>;

/// The listings that a row links to, and how many it leaves out.
fn others_named<'l>(site: &Site<'l>, listings: &[OtherListing<'l>]) -> (Named<'l>, usize) {
    let named = listings.iter().take(OTHERS_NAMED).map(|other| (other.slug, text(site.name(other.slug))));
    (named.collect(), listings.len().saturating_sub(OTHERS_NAMED))
}

/// The part of a row in `ranks.js` that is about the site's other listings: those that it links to, how many it leaves
/// out, and the names to search by besides its own.
pub(super) fn others_data<'l>(
    site: &Site<'l>,
    vendor: &str,
    listings: &[OtherListing<'l>],
) -> (Named<'l>, usize, String) {
    let (named, more) = others_named(site, listings);
    let names = listings.iter().flat_map(|other| [other.slug.as_str(), site.name(other.slug), other.vendor]);
    (named, more, text(&names.chain([vendor]).collect::<Vec<_>>().join(" ")).into_owned())
}

pub(super) fn address(scan: &ScanFacts) -> String {
    let url = scan.site.as_str();
    text(url.split_once("://").map_or(url, |(_, rest)| rest).trim_end_matches('/')).into_owned()
}

fn table(site: &Site, rubric: &Rubric, sites: &[Ranked], root: &str) -> Markup {
    html! {
        table.cards.board {
            thead { tr { @for name in ["Rank", "Site", "Score", "Marks", "Scanned"] { th scope="col" { (name) } } } }
            tbody #rows {
                @for row in sites {
                    tr {
                        td { (row.rank) }
                        th scope="row" {
                            a href={ (root) (scores::page_of(row.slug)) } { bdi { (text(site.name(row.slug))) } }
                            small { (address(&row.scan)) }
                            (others(site, &row.other_listings, root))
                        }
                        td {
                            span class={ "standing " (scores::hue(rubric, Some(row.grade))) } {
                                span.letter { (scores::grade_in_words(row.grade)) } b { (row.score) } (scores::bar(row.score))
                            }
                        }
                        td { @for (class, mark) in marks(site, row) { span class={ "who " (class) } { (mark) } } }
                        td { (date(row.scan.scanned_at)) }
                    }
                }
            }
        }
    }
}

/// Builds `ranks.js`. Its rows are tuples, whose positions are documented at the top of `board.js`.
fn data(site: &Site, rubric: &Rubric, sites: &[Ranked]) -> Result<String> {
    let rows = sites.iter().map(|row| {
        let standing = (row.rank, row.score, scores::grade_in_words(row.grade), scores::hue(rubric, Some(row.grade)));
        let names = (row.slug, text(site.name(row.slug)), address(&row.scan));
        (
            names,
            others_data(site, row.vendor, &row.other_listings),
            row.scan.scanned_at.date(),
            standing,
            marks(site, row),
        )
    });
    parts::data_script("ranks", &rows.collect::<Vec<_>>())
}
