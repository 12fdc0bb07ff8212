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
const DESCRIPTION: &str = "The last scan of these sites could not measure every check, so they have no score or rank yet. That \
    says nothing against them: one missed answer holds a score back, and the scan is tried again.";

/// The section on the board's first page.
pub(super) fn section(sites: &[Waiting]) -> Markup {
    html! {
        @if !sites.is_empty() {
            section #waiting aria-labelledby="waiting-title" {
                h2 #waiting-title { (TITLE) }
                p.aside { (DESCRIPTION) }
                (list(&sites[..sites.len().min(ON_THE_BOARD)], ""))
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
            (list(shown, root))
            (parts::pager(number, pages, |number| format!("{root}{}", path_of(number))))
        };
        sink(page.path, page.around(site, main).as_bytes())?;
    }
    Ok(())
}

/// The first part of `ranks.js`. Its rows are tuples, whose positions are documented at the top of `board.js`.
pub(super) fn data(sites: &[Waiting]) -> Result<String> {
    let rows = sites.iter().map(|site| {
        let names = (site.slug, text(site.vendor), board::address(&site.scan));
        (names, board::others_data(&site.other_listings), site.scan.scanned_at.date(), text(site.reason))
    });
    parts::data_script("waiting", &rows.collect::<Vec<_>>())
}

fn path_of(number: usize) -> String {
    format!("board/waiting-{number}.html")
}

fn list(sites: &[Waiting], root: &str) -> Markup {
    html! {
        ul.rows {
            @for site in sites {
                li {
                    p {
                        a href={ (root) (scores::page_of(site.slug)) } { bdi { (text(site.vendor)) } }
                        " " small { (board::address(&site.scan)) }
                    }
                    p.reason { "On " (date(site.scan.scanned_at)) ", " span { (text(site.reason)) } "." }
                    (board::others(&site.other_listings, root))
                }
            }
        }
    }
}
