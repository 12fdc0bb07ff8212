//! A listing's scan: its page and its badges.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::{ScanTwin, layout};

use super::checks::Checks;
use super::exchanges::Exchanges;
use super::frame::Page;
use super::parts::{self, code_block, date, outside_link, quoted, text};
use super::{Sink, Site, badge, board, card, method, name_of, scores};

const DESCRIPTION: &str = "How well this site presents itself to agents. Each score comes from requests and responses \
    in a signed log that anyone can verify.";

/// Writes the page and the badges. A listing that has ever asked for scorecards gets them even with no scan, so no link breaks.
pub(super) fn write(
    site: &Site,
    slug: &Slug,
    entry: &Entry,
    twin: Option<&ScanTwin>,
    exchanges: &Exchanges,
    sink: Sink,
) -> Result<()> {
    if !has_page(entry) {
        return Ok(());
    }
    let badges = badge::of_scan(site, slug, entry, twin);
    badges.iter().try_for_each(|badge| sink(&badge.path, badge.svg.as_bytes()))?;
    let listing = &entry.revision.listing;
    let main = html! {
        div.intro {
            p.eyebrow { bdi { (text(&listing.domains.join(" · "))) } }
            div.heading { h1 { bdi { (text(name_of(entry))) } } @if let Some(twin) = twin { (scores::marks(&twin.scan)) } }
            p.lede { (DESCRIPTION) }
        }
        (card::pause_banner(entry))
        @match twin {
            Some(twin) => (scanned(site, Checks { twin, exchanges, root: Some("../") }, entry, &badges)),
            None => p.empty {
                @if entry.delisted.is_some() { "Delisted. The operator has removed these scorecards. " }
                @else if listing.scorecards().is_empty() && !entry.revision.withheld { "The listing no longer asks for scorecards. " }
                @else if entry.redactions.is_empty() { "Pending. No scan has finished yet, which does not count against the site. " }
                @else { "Pending. There is no current scan, and some of the listing's records were withheld. That does not count against the site. " }
                a href={ "../cards/" (slug) ".html" } { "See the listing" } "."
            },
        }
    };
    let title = format!("{}: scorecards", name_of(entry));
    let page = Page { path: &scores::page_of(slug), title: &title, description: DESCRIPTION };
    sink(page.path, page.around(&site.frame, main).as_bytes())
}

pub(super) fn has_page(entry: &Entry) -> bool {
    entry.scans.current.is_some() || !entry.revision.listing.scorecards().is_empty() || entry.former.had_scorecards
}

fn scanned(site: &Site, checks @ Checks { twin, .. }: Checks, entry: &Entry, badges: &[badge::Badge]) -> Markup {
    html! {
        @if twin.scan.stale {
            p.banner { strong { "This scan is stale." } " It was fresh until " (date(twin.scan.fresh_until)) ", and the site may have changed since." }
        }
        (scores::tiles( &twin.scorecards, ""))
        div.columns {
            div {
                (checks.sections())
                (verify(site, twin))
            }
            aside aria-label="About this scan" {
                (about(site, twin, entry))
                section.panel {
                    h2 { "Badges" }
                    @for badge in badges.iter().filter(|badge| badge.is_offered) {
                        p { img src={ "../" (badge.path) } alt=(badge.says) height="24"; }
                        (parts::embedding(site, &scores::page_of(twin.slug), &badge.path, &badge.name))
                    }
                }
            }
        }
    }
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
                @if let Some(shared) = &scan.shared { dt { "Sealed under" } dd { (shared.sealed_under) ", a listing of this site" } }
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
    html! {
        section aria-labelledby="verify" {
            (method::how_to_verify(site, "scan", "the sealed scan offline, and derives each score", &method::command(site)))
            (scan_it_yourself(twin))
        }
    }
}

pub(super) fn scan_it_yourself(twin: &ScanTwin) -> Markup {
    let loopback = if twin.scan.network == Network::Loopback { " --loopback" } else { "" };
    html! {
        p { "To try a fix before the next scan, run:" }
        (code_block(&format!("sealgrade scan {}{loopback}", quoted(&twin.scan.site))))
    }
}
