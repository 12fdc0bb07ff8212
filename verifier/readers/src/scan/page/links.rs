//! Reads the files and feeds that a page links to, and what its links declare by `rel`.

use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::reading::scan::page::{Page, Sign};
use url::Url;

use crate::Received;

use crate::html::{Document, Element};
use crate::words::{Words, holds_any};

const MAX_URL: usize = 512;
const MAX_FEEDS: usize = 3;
const MAX_OPENAPI: usize = 4;
/// Only this many links are read from the start of a page, and as many again from its end, where the footer is.
const MAX_LINKS: usize = 2000;
const MAX_SITEMAPS: usize = 2;

/// A link that leads somewhere, with its `href`.
pub(super) type Anchor<'d> = (Element<'d>, &'d str);

/// The URL that a page's relative URLs resolve against.
pub(super) struct Base {
    url: Url,
    edition: Edition,
}

impl Base {
    pub fn of(document: &Document, received: &Received) -> Self {
        let named = document.named("base").find_map(|base| base.attribute("href"));
        let own = Self { url: received.url.clone(), edition: received.edition };
        Self { url: named.and_then(|href| own.resolve(href)).unwrap_or(own.url), ..own }
    }

    /// `None` if the result is not an HTTP or HTTPS URL, or is too long to keep.
    pub fn resolve(&self, href: &str) -> Option<Url> {
        let mut url = self.url.join(href).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        url.set_fragment(None);
        drop_sessions(self.edition, &mut url);
        (!href.is_empty() && url.as_str().len() <= MAX_URL).then_some(url)
    }

    fn add(&self, href: &str, urls: &mut Vec<String>, most: usize) {
        if urls.len() < most
            && let Some(url) = self.resolve(href).map(String::from).filter(|url| !urls.contains(url))
        {
            urls.push(url);
        }
    }
}

/// Removes session ids, which some servers write into every link, because a reading is public. The link still works.
fn drop_sessions(edition: Edition, url: &mut Url) {
    let is_another_word = |name: &str| {
        edition.has(Change::WholeWords) && ["assess", "obsess", "possess"].iter().any(|word| name.contains(word))
    };
    let is_session =
        |name: &str| name.contains("sess") && !is_another_word(name) || matches!(name, "sid" | "oscsid" | "zenid");
    let without = |text: &str, between: &str| {
        let kept = text.split(between).filter(|pair| {
            pair.split_once('=').is_none_or(|(name, _)| name.contains('/') || !is_session(&name.to_ascii_lowercase()))
        });
        kept.collect::<Vec<_>>().join(between)
    };
    if url.path().contains(';') {
        url.set_path(&without(url.path(), ";"));
    }
    let query = url.query().map(|query| without(query, "&"));
    url.set_query(query.as_deref().filter(|query| !query.is_empty()));
}

pub(super) fn anchors(document: &Document) -> Vec<Anchor<'_>> {
    let mut all: Vec<_> = document.named("a").filter_map(|link| Some((link, link.target()?))).collect();
    if all.len() > 2 * MAX_LINKS {
        all.drain(MAX_LINKS..all.len() - MAX_LINKS);
    }
    all
}

/// Whether some of the page's links may have been left out.
pub(super) fn are_too_many(anchors: &[Anchor]) -> bool {
    anchors.len() == 2 * MAX_LINKS
}

pub(super) fn sitemaps(document: &Document, base: &Base) -> Vec<String> {
    let mut urls = Vec::new();
    let named = document.named("link").filter(|link| link.lists("rel", "sitemap"));
    named.for_each(|link| base.add(link.value("href"), &mut urls, MAX_SITEMAPS));
    urls
}

/// `href` is in lower case. Cloudflare turns an email address into a link to a page of its own.
pub(super) fn is_a_contact(href: &str) -> bool {
    href.starts_with("mailto:") || href.starts_with("tel:") || href.contains("/cdn-cgi/l/email-protection")
}

/// The parts of an `href`'s path.
pub(super) fn segments(href: &str) -> impl DoubleEndedIterator<Item = &str> {
    let path = href.split(['?', '#']).next().unwrap_or_default();
    let path = path.split_once("//").map_or(path, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path));
    path.split('/').filter(|segment| !segment.is_empty())
}

pub(super) fn read(document: &Document, anchors: &[Anchor], base: &Base, page: &mut Page) {
    for element in document.elements() {
        if matches!(element.name(), "link" | "a") && element.attribute("rel").is_some() {
            read_relation(element, base, page);
        }
        for href in loaded_documents(element) {
            base.add(href, &mut page.openapi, MAX_OPENAPI);
        }
    }
    for (link, href) in anchors {
        read_anchor(*link, href, base, page);
    }
}

/// The target of a refresh whose delay, as it is written, `is_soon`.
pub(super) fn moves_to(document: &Document, base: &Base, is_soon: fn(&str) -> bool) -> Option<String> {
    document.meta("refresh").find_map(|content| base.resolve(refresh_target(content, is_soon)?)).map(Into::into)
}

fn read_relation(link: Element, base: &Base, page: &mut Page) {
    let (href, kind) = (link.value("href"), link.value("type").to_ascii_lowercase());
    let is = |relation| link.lists("rel", relation);
    if is("canonical") && page.canonical.is_none() {
        page.canonical = base.resolve(href).map(Into::into);
    } else if is("service-desc") || is("openapi") || kind.contains("openapi") {
        base.add(href, &mut page.openapi, MAX_OPENAPI);
    } else if is("alternate") && holds_any(&kind, &["rss", "atom"]) {
        base.add(href, &mut page.feeds, MAX_FEEDS);
    } else if is("alternate") && kind.contains("markdown") && page.markdown.is_none() {
        page.markdown = base.resolve(href).map(Into::into);
    }
    let signs = [
        (Sign::ApiCatalog, is("api-catalog")),
        (Sign::Mcp, is("mcp") || is("mcp-server")),
        (Sign::Privacy, is("privacy-policy")),
        (Sign::SearchUrl, is("search") && kind.contains("opensearch")),
        (Sign::Terms, is("terms-of-service")),
    ];
    page.signs.extend(signs.into_iter().filter_map(|(sign, holds)| holds.then_some(sign)));
}

fn read_anchor(link: Element, href: &str, base: &Base, page: &mut Page) {
    let lower = href.to_ascii_lowercase();
    if is_a_contact(&lower) {
        page.signs.insert(Sign::Contact);
        return;
    }
    let last = segments(&lower).next_back().unwrap_or_default();
    let is_data = [".json", ".yaml", ".yml"].iter().any(|ending| last.ends_with(ending));
    let is_labelled = || Words::of(link.label()).hold(&[" openapi ", " swagger "]);
    if is_data && (holds_any(&lower, &["openapi", "swagger", "api-docs"]) || is_labelled()) {
        base.add(href, &mut page.openapi, MAX_OPENAPI);
    }
    if lower.contains("/.well-known/api-catalog") {
        page.signs.insert(Sign::ApiCatalog);
    }
}

/// The documents that an API viewer is told to load.
pub fn loaded_documents(element: Element<'_>) -> Vec<&str> {
    match element.name() {
        "redoc" | "rapi-doc" => vec![element.value("spec-url")],
        "elements-api" => vec![element.value("apidescriptionurl")],
        "script" if element.is("id", "api-reference") => vec![element.value("data-url")],
        "script" => {
            let source = element.content();
            let redoc = source.split_once("Redoc.init(").and_then(|(_, rest)| quoted(rest));
            let settings = if holds_any(source, &["SwaggerUIBundle", "SwaggerUI("]) { source } else { "" };
            let values = settings
                .split("url")
                .skip(1)
                .filter_map(|rest| quoted(rest.trim_start_matches(['"', '\'', ' ']).strip_prefix(':')?));
            redoc.into_iter().chain(values).take(MAX_OPENAPI).collect()
        }
        _ => Vec::new(),
    }
}

/// The string literal that some source starts with.
fn quoted(source: &str) -> Option<&str> {
    let (literal, _) = source.trim_start().strip_prefix(['"', '\''])?.split_once(['"', '\''])?;
    Some(literal)
}

fn refresh_target(content: &str, is_soon: fn(&str) -> bool) -> Option<&str> {
    let (delay, rest) = content.split_once([';', ','])?;
    let named = rest.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"));
    let target = named.map_or(rest, |(_, target)| target).trim().trim_matches(['"', '\'']);
    is_soon(delay.trim()).then_some(target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_id_is_dropped_from_a_link_and_a_word_that_resembles_one_is_kept() {
        for (edition, kept) in [(Edition::One, "page=2"), (Edition::Two, "assessment=tax&page=2")] {
            let mut url = Url::parse("https://acme.example/?PHPSESSID=1&assessment=tax&page=2").unwrap();
            drop_sessions(edition, &mut url);
            assert_eq!(url.query(), Some(kept));
        }
    }
}
