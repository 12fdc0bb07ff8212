//! Reads what a document says about a listing's interfaces. Only its content counts, not its status or media type.

use std::borrow::Cow;
use std::collections::BTreeSet;

use sealgrade_model::edition::Edition;
use sealgrade_model::json::Json;
use sealgrade_model::listing::{Job, Listing};
use sealgrade_model::paths::{Address, same_origin};
use sealgrade_model::reading::document::Document;
use sealgrade_model::sources;
use url::Url;

use crate::links::{self, Ranking, Style};

/// `json` is the text as parsed, where it is JSON. `follow` says whether its links are wanted.
pub fn read(
    edition: Edition,
    text: &str,
    json: Option<&Json>,
    fetched_from: &Url,
    listing: &Listing,
    follow: bool,
) -> Document {
    let text =
        if json.is_some() && text.contains("\\/") { Cow::Owned(text.replace("\\/", "/")) } else { Cow::Borrowed(text) };
    let mut ranking = follow.then(|| Ranking::new(listing));
    // One bit set per interface. Bit n means that the document mentions a base URL with n path segments.
    let mut bases = vec![0u64; listing.interfaces.len()];
    let (listed, mut links_listed) = (sources::documents(listing), BTreeSet::new());

    for mention in links::in_text(edition, &text).chain(json.map(links::in_json).unwrap_or_default()) {
        let Ok(mut url) = fetched_from.join(mention.target) else { continue };
        url.set_fragment(None);
        let number = listed.iter().position(|(listed, _)| *listed == url && url != *fetched_from);
        links_listed.extend(number.and_then(|number| u8::try_from(number).ok()));
        for (position, interface) in listing.interfaces.iter().enumerate() {
            let Some(address) = Address::of(interface) else { continue };
            let Some(depth) = address.based_on(&url) else { continue };
            // Nearly every document mentions its own origin, if only in a link home, so that does not count.
            let is_own_origin =
                address.depth() > 0 && !address.is_identified_by(&url) && same_origin(&url, fetched_from);
            let is_anchor = mention.style == Style::Markdown && mention.target.starts_with('#');
            if !is_own_origin && !is_anchor {
                bases[position] |= 1 << depth.min(63);
            }
        }
        ranking.iter_mut().for_each(|ranking| ranking.offer(&url, &mention));
    }

    let links = ranking.map(Ranking::finish).unwrap_or_default();
    let mut document = Document { links, links_listed, ..Document::default() };
    for (interface, bases) in listing.interfaces.iter().zip(bases) {
        let (holds_path, lists_tool) = match (&interface.job, Address::of(interface)) {
            (Job::Mcp(mcp), _) => (false, json.is_some_and(|body| lists(body, &mcp.tool))),
            (_, Some(address)) => {
                let mut depths = (0..64).filter(|depth| *depth == 0 || bases & (1 << depth) != 0);
                let is_held = |depth| (bases != 0 && depth == address.depth()) || address.appears_in(&text, depth);
                (depths.any(is_held), false)
            }
            (_, None) => (false, false),
        };
        let lists = [
            (holds_path, &mut document.holds_path),
            (bases != 0, &mut document.holds_url),
            (lists_tool, &mut document.lists_tool),
        ];
        lists.into_iter().filter(|(holds, _)| *holds).for_each(|(_, list)| list.push(interface.id.clone()));
    }
    document
}

fn lists(body: &Json, tool: &str) -> bool {
    let mut tools = links::cards(body)
        .flat_map(|card| [card.get("tools"), card.get("capabilities").get("tools")])
        .flat_map(Json::each);
    tools.any(|one| one.get("name").text().or(one.text()) == Some(tool))
}

#[cfg(test)]
mod tests {
    use sealgrade_model::reading::document::MAX_LINKS;

    use super::*;

    fn document(text: &str) -> Document {
        let url = Url::parse("https://acme.example/llms.txt").unwrap();
        read(Edition::CURRENT, text, Json::parse(text).as_ref(), &url, &crate::sample_listing(), true)
    }

    #[test]
    fn a_document_names_an_interface_by_its_url_or_a_base() {
        let cases: &[(&str, &[&str], &[&str])] = &[
            ("POST https://api.acme.example/v1/emails", &["http"], &["http"]),
            ("Base `https://api.acme.example`. POST /v1/emails", &["http"], &["http"]),
            ("Base https://api.acme.example/v1/, then POST /emails", &["http"], &["http"]),
            (r#"{"url": "https:\/\/api.acme.example\/v1"}"#, &["http"], &[]),
            ("https://api.acme.example/v2/emails and /v1/emails", &[], &["http"]),
            ("[Home](https://acme.example) [Top](/)", &[], &[]),
            ("[MCP](/mcp)", &["mcp"], &[]),
            (r#"{"transport": {"endpoint": "/mcp"}}"#, &["mcp"], &[]),
        ];
        for (text, urls, paths) in cases {
            let document = document(text);
            assert_eq!((document.holds_url, document.holds_path), (strings(urls), strings(paths)), "{text}");
        }
    }

    #[test]
    fn a_card_lists_the_tool_and_prose_does_not() {
        assert_eq!(document(r#"{"entries": [{"data": {"tools": [{"name": "send_email"}]}}]}"#).lists_tool, ["mcp"]);
        assert!(document("Call send_email").lists_tool.is_empty());
    }

    #[test]
    fn the_likeliest_links_are_kept_and_no_endpoint_is_among_them() {
        let stories: String = (0..300).map(|number| format!("- [Story](/blog/{number}.md)\n")).collect();
        let text = stories
            + "[Sending email](/guides/send.md) https://docs.acme.example/llms.txt [Other](https://other.example/docs/api.md)
               POST https://acme.example/agent/start [Log in](/login) [Logo](/docs/a.png) [Job](https://api.acme.example/v1/emails)
               [Here](/auth.md)";
        let links: Vec<_> = document(&text).links.into_iter().map(|link| link.url).collect();
        assert_eq!(links.len(), MAX_LINKS);
        assert_eq!(links[..2], ["https://docs.acme.example/llms.txt", "https://acme.example/guides/send.md"]);
        assert!(links[2..].iter().all(|link| link.contains("/blog/")), "{links:?}");
    }

    fn strings(all: &[&str]) -> Vec<String> {
        all.iter().map(|one| one.to_string()).collect()
    }
}
