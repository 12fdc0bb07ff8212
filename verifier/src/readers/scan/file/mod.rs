//! Reads a body that is not a web page. A file is identified by its content, never by its name or status, so every kind
//! that it could be is tried.

mod graphql;
mod manifest;
mod pricing;
mod text;
mod xml;

use serde::{Deserialize, Serialize};

pub use self::graphql::Graphql;
pub use self::manifest::{Manifest, Trait};
pub use self::pricing::Pricing;
pub use self::text::Text;
pub use self::xml::Xml;
use crate::readers::format::Format;
use crate::readers::json::Json;
use crate::readers::openapi::summary::{self, Summary};
use crate::readers::{Received, is_success};
use crate::sealing::is_default;
use crate::text::clip;

/// The readers look for no member name longer than this.
const MAX_NAME: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// Set whatever the status, since a refusal may come with a 400.
    #[serde(default, skip_serializing_if = "is_default")]
    pub graphql: Option<Graphql>,
    /// Set for every JSON object except an OpenAPI document.
    #[serde(default, skip_serializing_if = "is_default")]
    pub manifest: Option<Manifest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub openapi: Option<Summary>,
    /// The whole body, taken as a price list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prices: Option<Pricing>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub xml: Option<Xml>,
}

impl File {
    /// Whether the file clearly describes a service. Such a file is not an error response, even if it documents its
    /// API's errors under `errors`.
    pub(crate) fn describes_a_service(&self) -> bool {
        let offers = |manifest: &Manifest| manifest.has(Trait::Name) && manifest.has_any(&Trait::OFFERS);
        self.openapi.is_some() || self.manifest.as_ref().is_some_and(offers)
    }
}

pub(super) fn read(text: &str, format: Format, json: Option<&Json>, received: &Received) -> Option<File> {
    let mut file = File { graphql: json.and_then(|json| graphql::read(json, received.status)), ..File::default() };
    if is_success(received.status) {
        file.openapi = summary::read(text, received.url, received.cut);
        match json {
            _ if file.openapi.is_some_and(|summary| summary.operations > 0) => {}
            Some(json) => (file.manifest, file.prices) = (manifest::read(json), pricing::read(json)),
            None if format == Format::Xml => {
                file.xml = xml::read(text);
                // Several docs generators open `llms-full.txt` with a `<SYSTEM>` line.
                let is_text = received.url.path().ends_with(".txt") && !text.trim_start().starts_with("<?xml");
                file.text = (is_text && file.xml.is_none()).then(|| text::read(text)).flatten();
            }
            None if received.body.starts_with(xml::GZIP) => file.xml = xml::read_packed(received.body),
            None if format == Format::Text => file.text = text::read(text),
            None => {}
        }
    }
    (!is_default(&file)).then_some(file)
}

/// A member's name in lower case, without separators, so that `rate_limit` and `rateLimit` compare equal.
fn plain(name: &str) -> String {
    clip(name, MAX_NAME).chars().filter(char::is_ascii_alphanumeric).map(|next| next.to_ascii_lowercase()).collect()
}

/// Whether a value carries any information. `{"streaming": false}` does, although [`Json::is_empty`] is true for it.
fn is_stated(value: &Json) -> bool {
    value.is_object() && !value.members().is_empty() || !value.is_empty()
}

/// An object's members, or a list's items with empty names.
fn inside(value: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let items = if let Json::List(items) = value { &**items } else { &[] };
    value.members().iter().map(|(name, value)| (&**name, value)).chain(items.iter().map(|item| ("", item)))
}
