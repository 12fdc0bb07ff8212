//! Finds a few operations in an OpenAPI document, without building a tree of the whole.
//!
//! OpenAPI 3.x and Swagger 2.0 are read, as JSON or YAML. One pass checks the text; after that only the keys of
//! `paths`, the wanted operations and what their `$ref`s lead to are looked at. When in doubt, the result is
//! [`Match::Unread`].

mod credential;
pub mod document;
mod json;
pub mod operation;
mod paths;
mod pattern;
pub mod reference;
pub mod root;
mod servers;
mod sniff;
pub mod summary;
#[cfg(test)]
mod tests;
mod yaml;

use sealgrade_model::reading::openapi::{Match, OpenApi};
use sealgrade_model::sources::Wanted;
use url::Url;

use self::document::Document;
use self::paths::Search;
use self::root::Root;
pub use self::sniff::looks_like;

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
