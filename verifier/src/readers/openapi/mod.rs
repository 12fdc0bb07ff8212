//! Finds a few operations in an OpenAPI document, without building a tree of the whole.
//!
//! OpenAPI 3.x and Swagger 2.0 are read, as JSON or YAML. One pass checks the text; after that only the keys of
//! `paths`, the wanted operations and what their `$ref`s lead to are looked at. When in doubt, the result is
//! [`Match::Unread`].

pub mod contents;
mod credential;
mod document;
mod json;
mod operation;
mod paths;
mod pattern;
mod reference;
mod root;
mod servers;
mod sniff;
pub mod summary;
#[cfg(test)]
mod tests;
mod yaml;

use serde::{Deserialize, Serialize};
use url::Url;

use self::document::Document;
use self::paths::Search;
use self::root::Root;
pub use self::sniff::looks_like;
use crate::http::Method;

/// An operation to look for.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    pub method: Method,
    /// The path, with a `{name}` wherever the listing has a placeholder. No query.
    pub path: &'a str,
    /// A request as sent (placeholders filled), which one of the operation's servers must match. `None` for a `spec`
    /// path or a declared operation, which match with or without the server's base path.
    pub sent_to: Option<&'a Url>,
}

/// What a document says of the wanted operations.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenApi {
    /// One for each wanted operation, in order.
    pub operations: Vec<Match>,
    /// The document defines at least one security scheme.
    pub schemes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Match {
    /// The document was read and has no such operation.
    Absent,
    /// The operation may be in a part of the document that could not be read.
    Unread,
    Found(Operation),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operation {
    /// A parameter or body member has a credential's name.
    pub credential: bool,
    /// A 4xx or default response has a schema.
    pub error_schema: bool,
    /// `x-payment-info` declares a machine payment with all of its required fields.
    pub payment: bool,
    /// It requires a security scheme, with no anonymous alternative.
    pub secured: bool,
    /// A parameter or body could not be read, so it may hide a credential.
    pub unread: bool,
}

/// Looks for `wanted` in decoded text. `None` if it is not an OpenAPI document, does not parse, or exceeds a limit.
pub fn read(text: &str, fetched_from: &Url, wanted: &[Wanted]) -> Option<OpenApi> {
    let document = Document::parse(text, fetched_from)?;
    // Each stage has its own budget, so that one operation built to exhaust it leaves the others readable.
    let budget = text.len().saturating_mul(4).saturating_add(32 << 20);
    document.allow(budget);
    let root = Root::new(&document)?;

    document.allow(budget);
    let mut searches: Vec<_> = wanted.iter().map(Search::new).collect();
    root.scan(&mut searches);
    // If the pass over `paths` stopped early, it may have missed the best-matching key.
    let scanned = !document.spent();

    let operations = wanted.iter().zip(&searches).map(|(one, search)| {
        document.allow((budget / wanted.len()).max(16 << 20));
        if scanned { root.find(one, search) } else { Match::Unread }
    });
    Some(OpenApi { operations: operations.collect(), schemes: root.schemes == Some(true) })
}
