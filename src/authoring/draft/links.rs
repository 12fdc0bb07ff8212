//! Readers for drafting a listing: the links in a page or catalog, and the tools that an MCP server lists. No probe or
//! letter depends on this module.

use sealgrade_model::edition::Edition;
use sealgrade_model::json::Json;
use sealgrade_model::reading::format::Format;
use sealgrade_readers::format;
use sealgrade_readers::html::{Document, Element};
use sealgrade_readers::links::{self, Style};
use sealgrade_readers::mcp::{self, Streamed};
use sealgrade_readers::scan::page::loaded_documents;
use url::Url;

const MAX_LEADS: usize = 5000;
const DOCUMENT_ENDINGS: [&str; 3] = [".json", ".yaml", ".yml"];
const SIGN_UP: [&str; 6] = ["signup", "sign-up", "sign_up", "register", "join", "create-account"];

/// The kind of page that a link seems to lead to, judged by its URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinkKind {
    OpenApi,
    Mcp,
    /// A page or catalog that may link to the others.
    Guide,
    Signup,
    Pricing,
    Billing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tool {
    pub name: String,
    pub description: Option<String>,
    /// Whether the tool changes anything, according to its annotations. `None` if they do not say.
    pub writes: Option<bool>,
    pub requires_arguments: bool,
}

/// The links that are useful for a draft, from HTML, markdown, plain text or a JSON catalog.
pub fn links(text: &str, media_type: &str, fetched_from: &Url) -> Vec<(LinkKind, Url)> {
    let json = Json::parse(text).unwrap_or(Json::Null);
    let page = (json.is_null() && format::of(text, media_type, 200) == Format::Html).then(|| Document::parse(text));
    let base = page.as_ref().map_or_else(|| fetched_from.clone(), |page| page.base(fetched_from));
    let prose = page.as_ref().map_or([text, ""], |page| [&page.text, &page.unseen_text]);
    let mentions = links::in_json(&json)
        .into_iter()
        .chain(prose.into_iter().flat_map(|text| links::in_text(Edition::CURRENT, text)));
    let marked_up = page.iter().flat_map(Document::elements).flat_map(named_by);
    let quoted = page.is_none().then_some(text).into_iter().flat_map(quoted);
    let targets =
        marked_up.chain(quoted).map(|target| (target, Style::Bare)).chain(mentions.map(|one| (one.target, one.style)));
    let found = targets.filter_map(|(target, style)| {
        let mut url = base.join(target).ok()?;
        url.set_fragment(None);
        let is_card = style == Style::Endpoint && json.get("linkset").is_null();
        let lead = if is_card {
            LinkKind::Mcp
        } else {
            link_kind(&url).or((style == Style::Catalog).then_some(LinkKind::Guide))?
        };
        Some((lead, url))
    });
    found.take(MAX_LEADS).collect()
}

/// The addresses that an element links to or loads.
fn named_by(element: Element<'_>) -> impl Iterator<Item = &str> {
    let source = if element.name() == "script" { element.content() } else { "" };
    let in_fields = ["data-url", "value"].into_iter().flat_map(move |name| quoted(element.value(name)));
    element.target().into_iter().chain(loaded_documents(element)).chain(in_fields).chain(quoted(source))
}

/// The addresses that a script or a settings file has in quotes.
fn quoted(source: &str) -> impl Iterator<Item = &str> {
    source.split(['"', '\'']).map(|piece| piece.trim_end_matches('\\')).filter(|piece| {
        let is_an_address = piece.starts_with(['/', '.'])
            || piece.starts_with("http")
            || DOCUMENT_ENDINGS.iter().any(|ending| piece.ends_with(ending));
        is_an_address && piece.len() < 1024 && !piece.contains([' ', '<', '>', '\n', '\\'])
    })
}

pub fn link_kind(url: &Url) -> Option<LinkKind> {
    let (host, path) = (url.host_str()?, url.path().trim_end_matches('/').to_ascii_lowercase());
    let last = path.rsplit('/').next()?;
    let is_data = DOCUMENT_ENDINGS.iter().any(|ending| last.ends_with(ending));
    let is_docs = |name: &str| ["docs", "developer", "developers", "reference", "api-reference"].contains(&name);
    let is_in_docs = host.split('.').next().is_some_and(is_docs) || path.split('/').any(is_docs);
    let names_openapi = ["openapi", "swagger", "api-docs"].iter().any(|word| path.contains(word));
    Some(match last {
        _ if names_openapi && (is_data || !last.contains('.')) => LinkKind::OpenApi,
        _ if is_data && ["api", "spec"].iter().any(|word| path.contains(word)) => LinkKind::OpenApi,
        "mcp" | "sse" if !is_in_docs => LinkKind::Mcp,
        "" if host.starts_with("mcp.") => LinkKind::Mcp,
        _ if SIGN_UP.contains(&last) => LinkKind::Signup,
        "pricing" | "plans" | "pricing.md" => LinkKind::Pricing,
        "billing" | "checkout" => LinkKind::Billing,
        "llms.txt" | "api" | "mcp" | "mcp.md" | "api.md" => LinkKind::Guide,
        _ if is_docs(last) || last.is_empty() && is_in_docs => LinkKind::Guide,
        _ => return None,
    })
}

/// The tools in the reply to message `id`, which may be JSON or an event stream.
pub fn tools(text: &str, id: u32, fetched_from: &Url) -> Vec<Tool> {
    let body = Json::parse(text).unwrap_or_else(|| match mcp::in_stream(text, Some(id), fetched_from) {
        Streamed::Message(body) => body,
        _ => Json::Null,
    });
    let Some(Json::List(tools)) = mcp::response_in(&body, id).map(|reply| reply.get("result").get("tools")) else {
        return Vec::new();
    };
    let string = |value: &Json| value.text().map(str::to_owned);
    let tool = |one: &Json| {
        let hint = |name| one.get("annotations").get(name).flag();
        Some(Tool {
            name: string(one.get("name"))?,
            description: string(one.get("description")),
            writes: hint("readOnlyHint").map(|reads| !reads).or(hint("destructiveHint").map(|_| true)),
            requires_arguments: mcp::requires_arguments(one),
        })
    };
    tools.iter().filter_map(tool).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_s_links_are_those_that_a_browser_has() {
        let page = "<base href=/en/><!-- <a href='/old/openapi.json'> --><a href=pricing>A</a>\
                    <a href='/signup?a=1&#38;b=2'>B</a><redoc spec-url=api.yaml></redoc>\
                    <script>load(\"/v2/swagger.json\")</script><p>Or use https://mcp.acme.example/mcp";
        let found = links(page, "text/html", &"https://acme.example/".parse().unwrap());
        let urls: Vec<_> =
            found.iter().map(|(_, url)| url.as_str().trim_start_matches("https://acme.example")).collect();
        assert_eq!(
            urls,
            ["/en/pricing", "/signup?a=1&b=2", "/en/api.yaml", "/v2/swagger.json", "https://mcp.acme.example/mcp"]
        );
    }
}
