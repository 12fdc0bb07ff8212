//! The sites that wait for a place on the board, with the reasons. The board's first page shows a few, and a longer list
//! has pages of its own.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_log::text::count;
use sealgrade_verifier::release::Waiting;

use super::board::{self, PER_PAGE};
use super::frame::Page;
use super::parts::{self, date, text};
use super::{Sink, Site, scores};

const ON_THE_BOARD: usize = 10;
const TITLE: &str = "Waiting for a score";
const DESCRIPTION: &str = "The last scan of these sites could not measure every check, so they have no score or rank \
    yet. That does not count against them: one missed response delays a score, and the scan is tried again.";

/// The section on the board's first page.
pub(super) fn section(site: &Site, sites: &[Waiting]) -> Markup {
    html! {
        @if !sites.is_empty() {
            section #waiting aria-labelledby="waiting-title" {
                h2 #waiting-title { (TITLE) }
                p.aside { (DESCRIPTION) }
                (list(site, &sites[..sites.len().min(ON_THE_BOARD)], ""))
                @if sites.len() > ON_THE_BOARD {
                    p.links { a href=(path_of(1)) { "All " (count(sites.len() as u64, "site")) " that are waiting" } }
                }
            }
        }
    }
}

/// Writes the whole list, if the board's page cannot hold it.
pub(super) fn write(site: &Site, sites: &[Waiting], sink: Sink) -> Result<()> {
    let pages = if sites.len() > ON_THE_BOARD { sites.len().div_ceil(PER_PAGE) } else { 0 };
    for (number, shown) in (1..=pages).zip(sites.chunks(PER_PAGE)) {
        let title = if number == 1 { TITLE.to_owned() } else { format!("{TITLE}, page {number}") };
        let page = Page { path: &path_of(number), title: &title, description: DESCRIPTION };
        let root = page.root();
        let main = html! {
            div.intro {
                h1 { (TITLE) }
                p.lede { (DESCRIPTION) " " a href={ (root) (board::FIRST_PAGE) } { "The board" } " has the others." }
            }
            p.status-line { (count(sites.len() as u64, "site")) @if pages > 1 { "; page " (number) " of " (pages) } }
            (list(site, shown, root))
            (parts::pager(number, pages, |number| format!("{root}{}", path_of(number))))
        };
        sink(page.path, page.around(&site.frame, main).as_bytes())?;
    }
    Ok(())
}

/// The first part of `ranks.js`. Its rows are tuples, whose positions are documented at the top of `board.js`.
pub(super) fn data(site: &Site, sites: &[Waiting]) -> Result<String> {
    let rows = sites.iter().map(|row| {
        let names = (row.slug, text(site.name(row.slug)), board::address(&row.scan));
        (names, board::others_data(site, row.vendor, &row.other_listings), row.scan.scanned_at.date(), text(row.reason))
    });
    parts::data_script("waiting", &rows.collect::<Vec<_>>())
}

fn path_of(number: usize) -> String {
    format!("board/waiting-{number}.html")
}

fn list(site: &Site, sites: &[Waiting], root: &str) -> Markup {
    html! {
        ul.rows {
            @for row in sites {
                li {
                    p {
                        a href={ (root) (scores::page_of(row.slug)) } { bdi { (text(site.name(row.slug))) } }
                        " " small { (board::address(&row.scan)) }
                    }
                    p.reason { "On " (date(row.scan.scanned_at)) ", " span { (text(row.reason)) } "." }
                    (board::others(site, &row.other_listings, root))
                }
            }
        }
    }
}
