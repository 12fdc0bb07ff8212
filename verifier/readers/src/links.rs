//! Finds the links in a document, and ranks them by how likely each is to describe the job.

use sealgrade_log::text::clip;
use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::json::Json;
use sealgrade_model::listing::{Job, Listing};
use sealgrade_model::paths;
use sealgrade_model::reading::document::{Link, MAX_LINKS};
use sealgrade_model::sources::{self, Slot};
use url::Url;

use crate::MAX_TEXT;

const MAX_LABEL: usize = 200;
/// How many bare URLs, and how many markdown links, are looked at. The largest real documents have far fewer.
const MAX_MENTIONS: usize = 50_000;
/// How many bytes are read again for URLs that start inside another, as in a redirect's parameter.
const MAX_OVERLAP: usize = 1 << 20;
const TEXT_ENDINGS: [&str; 6] = ["md", "mdx", "txt", "json", "yaml", "yml"];
const OTHER_ENDINGS: &[&str] = word_list!("links/other-endings");
/// Path segments of URLs that perform an action. The prober must not follow links to them.
const ACTIONS: &[&str] = word_list!("links/actions");
const DOCUMENTATION: &[&str] = word_list!("links/documentation");
const WORD_SCORES: [(&[&str], i16); 6] = [
    (&["openapi", "swagger"], 50),
    (&["llms"], 40),
    (&["api", "apis", "reference", "endpoints", "rest"], 15),
    (&["docs", "documentation", "developer", "developers", "quickstart"], 10),
    (&TEXT_ENDINGS, 8),
    (&["blog", "news", "changelog", "careers", "legal", "privacy", "terms", "press", "customers", "pricing"], -60),
];
const JOB_WORD_SCORE: i16 = 20;
const CATALOG_ENTRY_SCORE: i16 = 60;

/// A link as written in a document, not yet resolved.
pub struct Mention<'a> {
    pub target: &'a str,
    pub label: &'a str,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A URL in running text or code, which is as often an endpoint as a document.
    Bare,
    Markdown,
    /// A catalog's entry for a description or a card.
    Catalog,
    /// The server URL in a card.
    Endpoint,
}

/// Finds absolute URLs anywhere in the text, and markdown links, including relative ones.
pub fn in_text(edition: Edition, text: &str) -> impl Iterator<Item = Mention<'_>> {
    let is_bounded = edition.has(Change::BoundedLinks);
    let most = if is_bounded { MAX_MENTIONS } else { usize::MAX };
    let (mut last_end, mut overlap) = (0, 0);
    let bare = memchr::memmem::find_iter(text.as_bytes(), "://").filter_map(move |colon| {
        let is_nested = colon < last_end;
        if is_bounded && is_nested && overlap > MAX_OVERLAP {
            return None;
        }
        let scheme = |length| text.get(colon.checked_sub(length)?..colon);
        let length = ["https", "http"]
            .iter()
            .find(|name| scheme(name.len()).is_some_and(|s| s.eq_ignore_ascii_case(name)))?
            .len();
        let start = colon - length;
        let line = text[text.ceil_char_boundary(start.saturating_sub(MAX_LABEL))..start].rsplit('\n').next()?;
        let label = line.trim_start().strip_prefix("- ").or_else(|| line.trim_start().strip_prefix("* "));
        // A list item that is only a URL counts as a markdown link.
        let style = if label.is_some_and(|label| label.trim().is_empty()) { Style::Markdown } else { Style::Bare };
        let target = target_at(&text[start..]);
        overlap += if is_nested { target.len() } else { 0 };
        last_end = last_end.max(start + target.len());
        Some(Mention { target, label: label.unwrap_or_default(), style })
    });
    let inline = memchr::memmem::find_iter(text.as_bytes(), "](");
    let markdown = inline.chain(memchr::memmem::find_iter(text.as_bytes(), "]: ")).take(most).map(|bracket| {
        let before = &text[text.ceil_char_boundary(bracket.saturating_sub(MAX_LABEL))..bracket];
        let label = before.rsplit(['[', '\n']).next().unwrap_or_default();
        let rest = &text[bracket + 2..];
        Mention { target: target_at(rest.strip_prefix([' ', '<']).unwrap_or(rest)), label, style: Style::Markdown }
    });
    bare.take(most).chain(markdown).filter(|mention| !mention.target.is_empty())
}

/// The links of an API catalog, an AI catalog, and MCP and A2A cards, which may be relative.
pub fn in_json(body: &Json) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    let mut add = |value, style| found.extend(Json::text(value).map(|target| Mention { target, label: "", style }));
    for set in body.get("linkset").each() {
        for relation in ["service-desc", "service-doc", "api-catalog"] {
            set.get(relation).each().iter().for_each(|link| add(link.get("href"), Style::Catalog));
        }
        set.get("item").each().iter().for_each(|link| add(link.get("href"), Style::Endpoint));
    }
    for entry in body.get("entries").each() {
        add(entry.get("url"), Style::Catalog);
    }
    for card in cards(body) {
        add(card.get("transport").get("endpoint"), Style::Endpoint);
        add(card.get("endpoint"), Style::Endpoint);
        card.get("remotes").each().iter().for_each(|remote| add(remote.get("url"), Style::Endpoint));
    }
    found
}

/// The document itself, and the cards that a catalog holds inline.
pub fn cards(body: &Json) -> impl Iterator<Item = &Json> {
    std::iter::once(body).chain(body.get("entries").each().iter().map(|entry| entry.get("data")))
}

/// Keeps the highest-ranked links on the vendor's hosts, leaving out those that the probe fetches anyway.
pub struct Ranking<'a> {
    listing: &'a Listing,
    asked_anyway: Vec<Url>,
    job_words: Vec<String>,
    best: Vec<Link>,
}

impl<'a> Ranking<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        let mut asked_anyway: Vec<Url> = sources::documents(listing).into_iter().map(|(url, _)| url).collect();
        asked_anyway.extend(listing.pages.iter().map(|page| page.url.clone()));
        let mut about = listing.job.clone();
        for interface in &listing.interfaces {
            match &interface.job {
                Job::Http(http) => about.extend([" ", &http.path]),
                Job::Mcp(mcp) => about.extend([" mcp ", &mcp.tool]),
                Job::Spec(_) => {}
            }
        }
        let about = about.to_lowercase();
        let mut job_words: Vec<_> =
            words(&about).filter(|word| word.len() > 2).map(|word| stem(word).to_owned()).collect();
        job_words.sort();
        job_words.dedup();
        Self { listing, asked_anyway, job_words, best: Vec::new() }
    }

    pub fn offer(&mut self, url: &Url, mention: &Mention) {
        if url.as_str().len() > MAX_TEXT || !self.listing.is_vendor_host(url) || !self.may_be_a_document(url, mention) {
            return;
        }
        let link = Link { rank: self.rank(url, mention), url: url.to_string() };
        if self.best.iter().any(|known| known.url == link.url && known.rank >= link.rank) {
            return;
        }
        self.best.retain(|known| known.url != link.url);
        self.best.insert(self.best.partition_point(|known| known.rank >= link.rank), link);
        self.best.truncate(MAX_LINKS);
    }

    pub fn finish(self) -> Vec<Link> {
        self.best
    }

    fn may_be_a_document(&self, url: &Url, mention: &Mention) -> bool {
        let path = url.path().to_ascii_lowercase();
        let ending = path.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map_or("", |(_, ending)| ending);
        let place = format!("{}{path}", url.host_str().unwrap_or_default());
        let is_documentation =
            TEXT_ENDINGS.contains(&ending) || words(&place).any(|word| DOCUMENTATION.contains(&word));
        let fits_its_style = match mention.style {
            Style::Catalog => true,
            Style::Markdown => is_documentation || !path.split('/').any(|segment| ACTIONS.contains(&segment)),
            Style::Bare => is_documentation,
            Style::Endpoint => false,
        };
        fits_its_style
            && matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && !OTHER_ENDINGS.contains(&ending)
            && !path.contains("%7b")
            && !self.asked_anyway.contains(url)
            && !self.is_an_operation(url, is_documentation)
    }

    /// Whether `url` is an interface's URL, a base of one, or a declared operation (which must never be requested).
    fn is_an_operation(&self, url: &Url, is_documentation: bool) -> bool {
        let mut addresses = self.listing.interfaces.iter().filter_map(paths::Address::of);
        let mut declared = sources::operations(self.listing)
            .filter(|(_, wanted)| wanted.slot != Slot::Job || wanted.sent_to.is_none());
        addresses.any(|address| {
            address.based_on(url).is_some_and(|depth| {
                depth == 0 || address.is_identified_by(url) || (depth == address.depth() && !is_documentation)
            })
        }) || (!is_documentation && declared.any(|(_, wanted)| paths::ends_in(url.path(), wanted.path)))
    }

    fn rank(&self, url: &Url, mention: &Mention) -> i16 {
        let subdomain = url.host_str().and_then(|host| host.split('.').next()).unwrap_or_default();
        let text = format!("{subdomain} {} {}", url.path(), mention.label).to_lowercase();
        let words: Vec<_> = words(&text).collect();
        let general =
            WORD_SCORES.iter().filter(|(any, _)| words.iter().any(|word| any.contains(word))).map(|(_, worth)| worth);
        let shared = self.job_words.iter().filter(|wanted| words.iter().any(|word| stem(word) == *wanted)).take(4);
        let listed = if mention.style == Style::Catalog { CATALOG_ENTRY_SCORE } else { 0 };
        listed + general.sum::<i16>() + shared.map(|_| JOB_WORD_SCORE).sum::<i16>()
    }
}

/// A URL ends at a space, a quote or a bracket, and the punctuation of its sentence is not part of it.
fn target_at(text: &str) -> &str {
    let text = clip(text, 2 * MAX_TEXT);
    let end = text.find(|next: char| next.is_whitespace() || "\"'`<>()|\\“”".contains(next)).unwrap_or(text.len());
    let target = text[..end].trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '_']);
    if target.contains('[') { target } else { target.split(']').next().unwrap_or(target) }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|next: char| !next.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn stem(word: &str) -> &str {
    word.strip_suffix("ing").or_else(|| word.strip_suffix('s')).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_links_of_a_text_are_no_longer_than_it_by_much() {
        let nested = "https://a.example/go?to=https://b.example/x ";
        let targets: Vec<_> = in_text(Edition::CURRENT, nested).map(|mention| mention.target).collect();
        assert_eq!(targets, [nested.trim(), "https://b.example/x"]);
        for piece in ["http://", "http://a ", "[a](b)"] {
            let text = piece.repeat(500_000);
            let sizes: Vec<_> = in_text(Edition::CURRENT, &text).map(|mention| mention.target.len()).collect();
            assert!(
                sizes.len() <= MAX_MENTIONS && sizes.iter().sum::<usize>() < text.len() + 2 * MAX_OVERLAP,
                "{piece}"
            );
        }
    }

    #[test]
    fn bare_and_relative_links_are_both_found() {
        let text =
            "See HTTPS://a.example/x.md, **https://a.example/y**; [z](/z.md \"t\") [é](<w.md>)\n[r]: ../r.md\nftp://a";
        let targets: Vec<_> = in_text(Edition::CURRENT, text).map(|mention| mention.target).collect();
        assert_eq!(targets, ["HTTPS://a.example/x.md", "https://a.example/y", "/z.md", "w.md", "../r.md"]);
    }
}
