//! Changed letters, each with its cause, and the operator's corrections: a page, `changes.json` and an Atom feed.

use std::cmp::Reverse;

use anyhow::Result;
use maud::{Markup, html};
use schemars::JsonSchema;
use sealgrade_log::{Digest, Time, canonical};
use sealgrade_method::policy::Letter;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::{Cause, Change};
use serde::Serialize;

use super::atom::{Feed, Item};
use super::frame::Page;
use super::parts::{date, letter, text};
use super::{Sink, Site, activity};

const FORMAT: &str = "sealgrade.changes/1";
const TITLE: &str = "Changed letters";
const MAX_IN_JSON: usize = 10_000;
const MAX_SHOWN: usize = 200;

#[derive(Serialize, JsonSchema)]
pub(super) struct Changes<'a> {
    as_of: Time,
    /// Newest first.
    changes: &'a [Changed<'a>],
    /// Newest first.
    corrections: &'a [Corrected<'a>],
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

/// The operator has said that a letter was its own mistake.
#[derive(Serialize, JsonSchema)]
struct Corrected<'a> {
    at: Time,
    job: &'a str,
    letter: Letter,
    slug: &'a Slug,
    /// What the mistake was, in the operator's words.
    text: &'a str,
    vendor: &'a str,
}

#[derive(Clone, Copy)]
enum News<'n> {
    Changed(&'n Changed<'n>),
    Corrected(&'n Corrected<'n>),
}

pub(super) fn write(site: &Site, sink: Sink) -> Result<()> {
    let (mut changes, mut corrections) = (Vec::new(), Vec::new());
    for (slug, entry) in site.entries {
        let (job, vendor) = (&entry.graded().listing.job, &entry.graded().listing.vendor);
        let pairs = entry.history.array_windows().rev().filter(|[from, to]| from.letter != to.letter);
        changes.extend(pairs.map(|[from, to]| Changed {
            at: to.at,
            cause: to.cause,
            from: from.letter,
            job,
            slug,
            to: to.letter,
            vendor,
        }));
        corrections.extend(entry.history.iter().rev().filter_map(|Change { correction, letter, .. }| {
            correction.as_ref().map(|it| Corrected { at: it.at, job, letter: *letter, slug, text: &it.text, vendor })
        }));
    }
    changes.sort_by_key(|changed| Reverse(changed.at));
    changes.truncate(MAX_IN_JSON);
    corrections.sort_by_key(|corrected| Reverse(corrected.at));
    corrections.truncate(MAX_IN_JSON);
    let (as_of, origin, release) = (site.heading.as_of, site.heading.origin, site.index.release);
    let all = Changes { as_of, changes: &changes, corrections: &corrections, format: FORMAT, origin, release };
    sink("changes.json", &canonical::to_vec(&all)?)?;

    let mut news: Vec<_> = changes.iter().map(News::Changed).chain(corrections.iter().map(News::Corrected)).collect();
    news.sort_by_key(|(News::Changed(Changed { at, .. }) | News::Corrected(Corrected { at, .. }))| Reverse(*at));
    news.truncate(MAX_SHOWN);
    let feed = Feed { identity: origin, title: TITLE, path: "feed.xml", page: "changes.html" };
    sink(feed.path, feed.of(site, &news.iter().map(|one| item(site, *one)).collect::<Vec<_>>()).as_bytes())?;
    sink(feed.page, page(site, &news).as_bytes())
}

/// One card's letters, newest first.
pub(super) fn history(history: &[Change]) -> Markup {
    html! {
        ol.history {
            @for change in history.iter().rev() {
                li {
                    (letter(change.letter))
                    div {
                        (date(change.at)) small { (because(change.cause)) }
                        @if let Some(correction) = &change.correction {
                            small { strong { "The operator's mistake" } ", as it said on " (date(correction.at)) ": " bdi { (text(&correction.text)) } }
                        }
                    }
                }
            }
        }
    }
}

fn because(cause: Cause) -> &'static str {
    match cause {
        Cause::First => "The first letter",
        Cause::Vendor => "The vendor changed",
        Cause::Listing => "The listing was revised",
        Cause::Redaction => "The first letter since a redaction",
        Cause::Policy => "The policy changed",
        Cause::Correction => "A correction: the letter before was the operator's mistake",
        Cause::Method => "First probe under a new edition of the method; the vendor may have changed too",
    }
}

/// A cause's name, as `changes.json` spells it.
fn term(cause: Cause) -> String {
    std::fmt::from_fn(|f| cause.serialize(f)).to_string()
}

fn page(site: &Site, news: &[News]) -> String {
    let description = "A letter changes when the vendor does, when its listing is revised or corrected, or when a new policy is pinned.";
    let named = |slug: &Slug, job: &str| html! { p { a href={ "cards/" (slug) ".html" } { bdi { (text(site.name(slug))) } } " · " bdi { (text(job)) } } };
    let main = html! {
        h1 { (TITLE) }
        p.lede { (description) }
        p.links { a href="feed.xml" { "Atom feed" } a href="changes.json" { "JSON" } a href=(activity::FEED) { "Feed of new cards, delistings and scores" } }
        @if news.is_empty() { p.empty { "No letter has changed yet." } }
        ul.rows {
            @for one in news {
                li.changed {
                    @match one {
                        News::Changed(changed) => {
                            span.spread { (letter(changed.from)) span role="img" aria-label="became" { "→" } (letter(changed.to)) }
                            div { (named(changed.slug, changed.job)) p.aside { (date(changed.at)) " · " (because(changed.cause)) } }
                        },
                        News::Corrected(corrected) => {
                            span.spread { (letter(corrected.letter)) }
                            div {
                                (named(corrected.slug, corrected.job))
                                p.aside { (date(corrected.at)) " · This letter was the operator's mistake: " bdi { (text(corrected.text)) } }
                            }
                        },
                    }
                }
            }
        }
    };
    Page { path: "changes.html", title: TITLE, description }.around(&site.frame, main)
}

fn item(site: &Site, news: News) -> Item {
    match news {
        News::Changed(Changed { at, cause, from, job, slug, to, .. }) => Item {
            identity: format!("{slug} {at} {from} {to}"),
            title: format!("{}: {from} → {to}", site.name(slug)),
            at: *at,
            page: format!("cards/{slug}.html"),
            category: term(*cause),
            summary: format!("{job}. {}.", because(*cause)),
        },
        News::Corrected(Corrected { at, job, letter, slug, text, .. }) => Item {
            identity: format!("{slug} {at} correction"),
            title: format!("{}: the {letter} was the operator's mistake", site.name(slug)),
            at: *at,
            page: format!("cards/{slug}.html"),
            category: term(Cause::Correction),
            summary: format!("{job}. {text}"),
        },
    }
}
