//! Listings that have no card: a page for each, and the list of them all with their reasons.

use anyhow::Result;
use maud::{Markup, html};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::release::{ListingWithoutCard, ScanTwin};

use super::frame::Page;
use super::parts::text;
use super::{Sink, Site, card, changes, name_of, redactions, scores};

pub(super) fn page(site: &Site, slug: &Slug, entry: &Entry, scan: Option<&ScanTwin>) -> String {
    let (listing, name) = (&entry.revision.listing, name_of(entry));
    let (state, meaning, reason) = match &entry.delisted {
        Some(reason) => {
            ("Delisted", "The operator has removed this card. Its records stay in the log.", reason.as_str())
        }
        None if entry.awaits_probe_after_redaction => (
            "Pending",
            "Some of its records were withheld, so it has no letter until a new probe settles. That does not count \
             against the vendor.",
            entry.waiting_for().unwrap_or_default(),
        ),
        None => (
            "Pending",
            "No probe has settled (given a definite result) yet, so there is no letter. That does not count against the vendor.",
            entry.waiting_for().unwrap_or_default(),
        ),
    };
    let main = html! {
        div.hero.none {
            span.letter.none aria-hidden="true" { "–" }
            div {
                p.eyebrow { bdi { (text(&listing.domains.join(" · "))) } }
                h1 { bdi { (text(name)) } }
                p.job { bdi { (text(&listing.job)) } }
                p.meaning { strong { (state) "." } " " (meaning) }
            }
        }
        (card::pause_banner(entry))
        div.columns {
            div {
                section {
                    h2 { "Why" }
                    p.reason { (text(reason)) }
                    @if !entry.revision.withheld {
                        p.links { a href={ "../listings/" (slug) ".toml" } download { "Download the listing" } }
                    }
                }
                (scores::section( scan))
            }
            aside aria-label="About this listing" {
                @if !entry.history.is_empty() { section.panel { h2 { "Earlier letters" } (changes::history(&entry.history)) } }
                (redactions::panel(&entry.redactions))
                (card::embed(site, slug))
            }
        }
    };
    Page {
        path: &format!("cards/{slug}.html"),
        title: &format!("{name}: {}", state.to_lowercase()),
        description: meaning,
    }
    .around(&site.frame, main)
}

/// Where a listing with no card stands, for a list.
pub(super) fn state(entry: &Entry) -> &'static str {
    match (&entry.delisted, &entry.paused) {
        (Some(_), _) => "Delisted",
        (None, Some(_)) => "Pending, and paused",
        (None, None) => "Pending",
    }
}

pub(super) fn write_list(site: &Site, sink: Sink) -> Result<()> {
    let description = "A listing has no card until a probe of it settles (gives a definite result). An outage, a \
        firewall block or a bot challenge never earns a letter.";
    let main = html! {
        h1 { "Pending and delisted" }
        p.lede { (description) }
        h2 { "Pending" }
        (table(site, &site.index.pending, "No listing is pending."))
        h2 { "Delisted" }
        (table(site, &site.index.delisted, "No listing is delisted."))
    };
    let page = Page { path: "pending.html", title: "Pending and delisted", description };
    sink(page.path, page.around(&site.frame, main).as_bytes())
}

fn table(site: &Site, listings: &[ListingWithoutCard], if_none: &str) -> Markup {
    html! {
        @if listings.is_empty() { p.empty { (if_none) } } @else {
            ul.rows {
                @for listing in listings {
                    li {
                        p {
                            a href={ "cards/" (listing.slug) ".html" } { bdi { (text(site.name(listing.slug))) } } " · " bdi { (text(listing.job)) }
                            @if site.is_paused(listing.slug) { " " span.who.none { "Paused" } }
                        }
                        p.reason { (text(listing.reason)) }
                    }
                }
            }
        }
    }
}
