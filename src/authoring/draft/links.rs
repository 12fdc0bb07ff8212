//! Readers for drafting a listing: the links in a page or catalog, and the tools that an MCP server lists. No probe or
//! letter depends on this module.

use sealgrade_model::edition::Edition;
use sealgrade_model::json::Json;
use sealgrade_readers::links::{self, Style};
use sealgrade_readers::mcp::{self, Streamed};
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
pub fn links(text: &str, fetched_from: &Url) -> Vec<(LinkKind, Url)> {
    let json = Json::parse(text).unwrap_or(Json::Null);
    let mentions = links::in_json(&json)
        .into_iter()
        .chain(links::in_text(Edition::CURRENT, text))
        .map(|one| (one.target, one.style));
    // Attributes and scripts alike put a relative link in quotes.
    let quoted = text.split(['"', '\'']).filter(|piece| {
        let is_path = piece.starts_with(['/', '.']) || DOCUMENT_ENDINGS.iter().any(|ending| piece.ends_with(ending));
        is_path && piece.len() < 1024 && !piece.contains([' ', '<', '>', '\n', '\\'])
    });
    let targets = mentions.chain(quoted.map(|piece| (piece, Style::Bare)));
    let found = targets.filter_map(|(target, style)| {
        let mut url = fetched_from.join(&target.replace("&amp;", "&")).ok()?;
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
