//! Changed letters, each with its cause: a page, `changes.json` and an Atom feed.

use std::cmp::Reverse;

use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use schemars::JsonSchema;
use sealgrade_log::{Digest, Time, canonical};
use sealgrade_method::policy::Letter;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::{Cause, Change};
use serde::Serialize;

use super::frame::Page;
use super::parts::{date, letter, text};
use super::{Sink, Site};

const FORMAT: &str = "sealgrade.changes/1";
const MAX_IN_JSON: usize = 10_000;
const MAX_SHOWN: usize = 200;
pub(super) const XML_DECLARATION: PreEscaped<&str> = PreEscaped("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");

#[derive(Serialize, JsonSchema)]
pub(super) struct Changes<'a> {
    as_of: Time,
    /// Newest first.
    changes: &'a [Changed<'a>],
    #[schemars(extend("const" = FORMAT))]
    format: &'static str,
    origin: &'a str,
    release: Digest,
}

/// A first letter is no change, and is not among these.
#[derive(Serialize, JsonSchema)]
struct Changed<'a> {
    at: Time,
    cause: Cause,
    from: Letter,
    job: &'a str,
    slug: &'a Slug,
    to: Letter,
    vendor: &'a str,
}

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let of_each = site.entries.iter().flat_map(|(slug, entry)| {
        let listing = &entry.graded().listing;
        let pairs = entry.history.iter().zip(entry.history.iter().skip(1)).rev();
        pairs.map(|(from, to)| Changed {
            at: to.at,
            cause: to.cause,
            from: from.letter,
            job: &listing.job,
            slug,
            to: to.letter,
            vendor: &listing.vendor,
        })
    });
    let mut changes: Vec<_> = of_each.collect();
    changes.sort_by_key(|changed| Reverse(changed.at));
    changes.truncate(MAX_IN_JSON);
    let (as_of, origin, shown) = (site.heading.as_of, site.heading.origin, &changes[..changes.len().min(MAX_SHOWN)]);
    sink(
        "changes.json",
        &canonical::to_vec(&Changes { as_of, changes: &changes, format: FORMAT, origin, release: site.index.release })?,
    )?;
    sink("feed.xml", feed(site, shown).into_string().as_bytes())?;
    sink("changes.html", page(site, shown).as_bytes())
}

/// One card's letters, newest first.
pub(super) fn history(history: &[Change]) -> Markup {
    html! { ol.history { @for change in history.iter().rev() { li { (letter(change.letter)) div { (date(change.at)) small { (because(change.cause)) } } } } } }
}

fn because(cause: Cause) -> &'static str {
    match cause {
        Cause::First => "The first letter",
        Cause::Vendor => "The vendor changed",
        Cause::Listing => "The listing was revised",
        Cause::Redaction => "The first letter since a redaction",
        Cause::Policy => "The policy changed",
        Cause::Method => "First probe under a new edition of the method; the vendor may have changed too",
    }
}

/// A cause's name, as `changes.json` spells it.
fn term(cause: Cause) -> String {
    std::fmt::from_fn(|f| cause.serialize(f)).to_string()
}

fn page(site: &Site, changes: &[Changed]) -> String {
    let description =
        "A letter changes when the vendor does, when its listing is revised, or when a new policy is pinned.";
    let main = html! {
        h1 { "Changed letters" }
        p.lede { (description) }
        p.links { a href="feed.xml" { "Atom feed" } a href="changes.json" { "JSON" } }
        @if changes.is_empty() { p.empty { "No letter has changed yet." } }
        ul.rows {
            @for changed in changes {
                li.changed {
                    span.spread { (letter(changed.from)) span role="img" aria-label="became" { "→" } (letter(changed.to)) }
                    div {
                        p { a href={ "cards/" (changed.slug) ".html" } { bdi { (text(changed.vendor)) } } " · " bdi { (text(changed.job)) } }
                        p.aside { (date(changed.at)) " · " (because(changed.cause)) }
                    }
                }
            }
        }
    };
    Page { path: "changes.html", title: "Changed letters", description }.around(site, main)
}

fn feed(site: &Site, changes: &[Changed]) -> Markup {
    let origin = site.heading.origin;
    let id = |what: String| format!("urn:sha256:{}", Digest::of(what.as_bytes()).hex());
    html! {
        (XML_DECLARATION)
        feed xmlns="http://www.w3.org/2005/Atom" {
            id { (id(origin.to_owned())) }
            title { "Changed letters in " (text(origin)) }
            updated { (changes.first().map_or(site.heading.as_of, |changed| changed.at)) }
            author { name { (text(origin)) } }
            link rel="self" href=(site.address("feed.xml")) {}
            link href=(site.address("changes.html")) {}
            @for Changed { at, cause, from, job, slug, to, vendor } in changes {
                entry {
                    id { (id(format!("{origin} {slug} {at} {from} {to}"))) }
                    title type="text" { (text(vendor)) ": " (from) " → " (to) }
                    updated { (at) }
                    link href=(site.address(&format!("cards/{slug}.html"))) {}
                    category term=(term(*cause)) {}
                    summary type="text" { (text(job)) ". " (because(*cause)) "." }
                }
            }
        }
    }
}
