//! Reads what a page links to. A link is classified by a short label or a short path segment, so a headline that merely
//! contains the word "privacy" does not count as a privacy policy.

use sealgrade_model::reading::scan::page::{Page, Sign};
use url::Url;

use super::markup::{Document, Element};
use super::words::{Words, holds_any};

const MAX_URL: usize = 512;
const MAX_FEEDS: usize = 3;
const MAX_OPENAPI: usize = 4;
/// Only this many links are read from the start of a page, and as many again from its end, where the footer is.
const MAX_LINKS: usize = 2000;
const MAX_LABEL_WORDS: usize = 6;
const MAX_SEGMENT_WORDS: usize = 4;

const PHRASES: [(Sign, &[&str]); 5] = [
    (Sign::Contact, word_list!("page/contact-links")),
    (Sign::Mcp, word_list!("page/mcp-links")),
    (Sign::Onboarding, word_list!("page/onboarding-links")),
    (Sign::Privacy, word_list!("page/privacy-links")),
    (Sign::Terms, word_list!("page/terms-links")),
];

/// The URL that a page's relative URLs resolve against.
pub(super) struct Base(Url);

impl Base {
    pub fn of(document: &Document, url: &Url) -> Self {
        let named = document.named("base").find_map(|base| base.attribute("href"));
        let own = Self(url.clone());
        named.and_then(|href| own.resolve(href)).map_or(own, Self)
    }

    /// `None` if the result is not an HTTP or HTTPS URL, or is too long to keep.
    pub fn resolve(&self, href: &str) -> Option<Url> {
        let mut url = self.0.join(href).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        url.set_fragment(None);
        drop_sessions(&mut url);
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
fn drop_sessions(url: &mut Url) {
    let without = |text: &str, between: &str| {
        let is_session = |name: &str| name.contains("sess") || matches!(name, "sid" | "oscsid" | "zenid");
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

/// The links that lead somewhere, each with its `href`.
pub(super) fn anchors(document: &Document) -> Vec<(Element<'_>, &str)> {
    let mut all: Vec<_> = document.named("a").filter_map(|link| Some((link, link.target()?))).collect();
    if all.len() > 2 * MAX_LINKS {
        all.drain(MAX_LINKS..all.len() - MAX_LINKS);
    }
    all
}

/// The parts of an `href`'s path.
pub(super) fn segments(href: &str) -> impl DoubleEndedIterator<Item = &str> {
    let path = href.split(['?', '#']).next().unwrap_or_default();
    let path = path.split_once("//").map_or(path, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path));
    path.split('/').filter(|segment| !segment.is_empty())
}

pub(super) fn read(document: &Document, anchors: &[(Element, &str)], base: &Base, page: &mut Page) {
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
    page.moves_to = document.meta("refresh").find_map(|content| base.resolve(refresh_target(content)?)).map(Into::into);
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
    if lower.starts_with("mailto:") || lower.starts_with("tel:") || lower.contains("/cdn-cgi/l/email-protection") {
        page.signs.insert(Sign::Contact);
        return;
    }
    let last = segments(&lower).next_back().unwrap_or_default();
    let is_data = [".json", ".yaml", ".yml"].iter().any(|ending| last.ends_with(ending));
    let label = Words::of(link.label());
    if is_data && (holds_any(&lower, &["openapi", "swagger", "api-docs"]) || label.hold(&[" openapi ", " swagger "])) {
        base.add(href, &mut page.openapi, MAX_OPENAPI);
    }
    if lower.contains("/.well-known/api-catalog") {
        page.signs.insert(Sign::ApiCatalog);
    }
    // The notice that reCAPTCHA asks for links to Google's terms, not the site's.
    if lower.contains("//policies.google.com/") {
        return;
    }
    let parts = segments(&lower).rev().take(2).map(Words::of).filter(|part| part.count() <= MAX_SEGMENT_WORDS);
    for name in parts.chain((label.count() <= MAX_LABEL_WORDS).then_some(label)) {
        for (sign, phrases) in PHRASES {
            if !page.has(sign) && name.hold(phrases) {
                page.signs.insert(sign);
            }
        }
    }
}

/// The documents that an API viewer is told to load.
fn loaded_documents(element: Element<'_>) -> Vec<&str> {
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

fn refresh_target(content: &str) -> Option<&str> {
    let (delay, rest) = content.split_once([';', ','])?;
    let named = rest.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"));
    let target = named.map_or(rest, |(_, target)| target).trim().trim_matches(['"', '\'']);
    (delay.trim().parse::<u8>().ok()? <= 5).then_some(target)
}
