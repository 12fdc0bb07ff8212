//! What a probe will read, from the listing alone: the documents, and the operations to look for in OpenAPI.

use url::Url;

use crate::http::Method;
use crate::listing::{Job, Listing, Operation};

/// The paths at which a vendor's site may describe its interfaces, each with the expected format.
const AT_THE_SITE: [(&str, Expected); 9] = [
    ("/llms.txt", Expected::Text),
    ("/auth.md", Expected::Text),
    ("/openapi.json", Expected::OpenApi),
    ("/.well-known/api-catalog", Expected::Json),
    ("/.well-known/ai-catalog.json", Expected::Json),
    ("/.well-known/mcp/server-card.json", Expected::Json),
    ("/.well-known/mcp.json", Expected::Json),
    ("/.well-known/agent-card.json", Expected::Json),
    ("/.well-known/agent.json", Expected::Json),
];

/// The format to request for a document. The response is read by its actual content, whatever was requested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    Text,
    Json,
    OpenApi,
    /// Another file of an OpenAPI document. The URL's fragment says which parts of it are wanted.
    Parts,
}

/// Which of an interface's operations is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Job,
    Signup,
    TopUp,
    CreateKey,
    RevokeKey,
}

impl Slot {
    /// Its name under a listing's `operations`, or `job`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Job => "job",
            Self::Signup => "signup",
            Self::TopUp => "top_up",
            Self::CreateKey => "create_key",
            Self::RevokeKey => "revoke_key",
        }
    }
}

/// The documents to fetch, without duplicates. OpenAPI documents that the listing names come first.
pub fn documents(listing: &Listing) -> Vec<(Url, Expected)> {
    let mut all: Vec<(Url, Expected)> = Vec::with_capacity(AT_THE_SITE.len() + 2);
    let mut add = |mut url: Url, expected| {
        url.set_fragment(None);
        if all.iter().all(|(known, _)| *known != url) {
            all.push((url, expected));
        }
    };
    for url in listing.interfaces.iter().filter_map(|interface| interface.openapi.as_ref()) {
        add(url.clone(), Expected::OpenApi);
    }
    for (path, expected) in AT_THE_SITE {
        add(with_path(&listing.site, path), expected);
    }
    // A site that lives under a path keeps its own llms.txt there.
    add(with_path(&listing.site, &format!("{}/llms.txt", listing.site.path().trim_end_matches('/'))), Expected::Text);
    for interface in &listing.interfaces {
        if let Job::Mcp(mcp) = &interface.job {
            add(server_card(&mcp.url), Expected::Json);
        }
    }
    for url in listing.documents.iter().chain(listing.interfaces.iter().map(|interface| &interface.source)) {
        add(url.clone(), Expected::Text);
    }
    all
}

/// The operations that every OpenAPI document is searched for, each with its interface's position.
pub fn operations(listing: &Listing) -> impl Iterator<Item = (usize, Wanted<'_>)> {
    fn declared(slot: Slot, operation: &Operation) -> Wanted<'_> {
        Wanted { slot, method: operation.method, path: &operation.path, sent_to: None }
    }
    listing.interfaces.iter().enumerate().flat_map(|(position, interface)| {
        let job = match &interface.job {
            Job::Http(http) => {
                Some(Wanted { slot: Slot::Job, method: http.method, path: &http.path, sent_to: Some(&http.url) })
            }
            Job::Spec(operation) => Some(declared(Slot::Job, operation)),
            Job::Mcp(_) => None,
        };
        let others = &interface.operations;
        let others = [
            (Slot::Signup, &others.signup),
            (Slot::TopUp, &others.top_up),
            (Slot::CreateKey, &others.create_key),
            (Slot::RevokeKey, &others.revoke_key),
        ];
        let others = others.into_iter().filter_map(|(slot, operation)| Some(declared(slot, operation.as_ref()?)));
        job.into_iter().chain(others).map(move |wanted| (position, wanted))
    })
}

/// Where the MCP server at this URL has its own card.
pub fn server_card(url: &Url) -> Url {
    with_path(url, &format!("{}/server-card", url.path().trim_end_matches('/')))
}

/// `path` at the origin of `url`.
pub fn with_path(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_fragment(None);
    url.set_query(None);
    url.set_path(path);
    url
}

/// An operation to look for.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    pub slot: Slot,
    pub method: Method,
    /// The path, with a `{name}` wherever the listing has a placeholder. No query.
    pub path: &'a str,
    /// A request as sent (placeholders filled), which one of the operation's servers must match. `None` for a `spec`
    /// path or a declared operation, which match with or without the server's base path.
    pub sent_to: Option<&'a Url>,
}
