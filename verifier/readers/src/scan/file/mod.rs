//! Reads a body that is not a web page. A file is identified by its content, never by its name or status, so every kind
//! that it could be is tried.

mod cards;
mod graphql;
mod manifest;
mod pricing;
mod text;
mod xml;

use sealgrade_log::is_default;
use sealgrade_log::text::clip;
use sealgrade_model::edition::Change;
use sealgrade_model::json::Json;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::is_success;
use sealgrade_model::reading::openapi::Extent;
use sealgrade_model::reading::scan::file::{File, Place, Xml};

use super::syntax;
use crate::Received;
use crate::openapi::summary;

/// The readers look for no member name longer than this.
const MAX_NAME: usize = 64;

pub(super) fn read(text: &str, format: Format, json: Option<&Json>, received: &Received) -> Option<File> {
    let mut file = File { graphql: json.and_then(|json| graphql::read(json, received.status)), ..File::default() };
    if is_success(received.status) {
        file.openapi = summary::read(received.edition, text, received.url, received.cut);
        match json {
            _ if file.openapi.is_some_and(|summary| summary.operations > 0) => {}
            Some(json) => {
                file.manifest = manifest::read(received.edition, json, received.url);
                file.prices = pricing::read(received.edition, json);
            }
            None if format == Format::Xml => {
                file.xml = xml::read(text);
                // Several docs generators open `llms-full.txt` with a `<SYSTEM>` line.
                let is_text = received.url.path().ends_with(".txt") && !text.trim_start().starts_with("<?xml");
                file.text = (is_text && file.xml.is_none()).then(|| text::read(received.edition, text)).flatten();
            }
            None if received.body.starts_with(xml::GZIP) => {
                file.xml = xml::read_packed(received.edition, received.body)
            }
            None if format == Format::Text => file.text = text::read(received.edition, text),
            None => {}
        }
        if json.is_none() && !received.cut && received.edition.has(Change::ShownFaults) {
            file.fault = fault(text, &file, received);
        }
    }
    (!is_default(&file)).then_some(file)
}

/// Where a file that sets out to be JSON, a sitemap, or OpenAPI in YAML goes wrong. Plain text is no such file.
fn fault(text: &str, file: &File, received: &Received) -> Option<Place> {
    let is_named_json = received.url.path().ends_with(".json") && text.contains('{') && file.xml.is_none();
    match file.openapi.map(|summary| summary.extent) {
        Some(Extent::Whole | Extent::Part) => None,
        _ if file.xml == Some(Xml::Sitemap) && !received.body.starts_with(xml::GZIP) => syntax::fault_in_xml(text),
        // Nothing may come before an XML declaration, though a server's warning often does.
        _ if file.xml.is_none()
            && received.url.path().ends_with(".xml")
            && text.contains("<?xml")
            && !text.trim_start().starts_with('<') =>
        {
            Some(Place { column: 1, line: 1 })
        }
        Some(Extent::Broken) if !text.trim_start().starts_with('{') => syntax::fault_in_yaml(text),
        _ if is_named_json || text.trim_start().starts_with('{') => syntax::fault_in_json(text),
        _ => None,
    }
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
