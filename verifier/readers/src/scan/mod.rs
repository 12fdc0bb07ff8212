//! Reads responses for a scan. A site's response is read by its content, whatever was requested, so all the checks that
//! need a URL share one reading of it.

pub mod file;
pub mod flow;
mod language;
pub mod page;
pub mod robots;
pub mod service;
mod syntax;

use sealgrade_log::text::clip;
use sealgrade_model::edition::Change;
use sealgrade_model::json::Json;
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::scan::{Content, ScanReader};
use sealgrade_model::reading::{MAX_BODY, Reading, is_success};

use crate::{Received, failure, format};

pub(super) fn read(reader: ScanReader, text: &str, listing: &Listing, received: &Received) -> Reading {
    let (status, media_type) = (received.status, received.headers.media_type());
    let json = if text.len() <= MAX_BODY { Json::parse(text) } else { None };
    // Express and PHP label everything as HTML by default, even a robots.txt. So for a file's URL, ignore that label.
    let is_file = [".txt", ".xml", ".yaml", ".yml"].iter().any(|ending| received.url.path().ends_with(ending))
        || (received.url.path().ends_with(".json") && received.edition.has(Change::ShownFaults));
    let label = if is_file && media_type == "text/html" { "" } else { &media_type };
    let format = if json.is_some() { Format::Json } else { format_of(text, label, received) };
    let failure = json.as_ref().and_then(|json| failure::in_json(json, status, &media_type));
    let mut content = Content::default();
    match reader {
        ScanReader::Site | ScanReader::OpenApi | ScanReader::ForSignup if format == Format::Html => {
            // No check reads a page that comes with an error.
            let is_wanted = is_success(status) || !received.edition.has(Change::StandardHtml);
            content.page = is_wanted.then(|| Box::new(page::read(text, received)));
        }
        ScanReader::Site | ScanReader::OpenApi | ScanReader::ForSignup => {
            content.file = file::read(text, format, json.as_ref(), received).map(Box::new);
        }
        ScanReader::Glance | ScanReader::PlainRoot => {}
        ScanReader::Service { service, domain_labels } => {
            let owner = service::Owner::of(received.edition, listing, domain_labels);
            content.service = owner.and_then(|owner| service::read(service, text, json.as_ref(), owner, received))
        }
        ScanReader::Flow(step) => content.flow = flow::read(step, text, format, json.as_ref(), received).map(Box::new),
    }
    // A crawler obeys the rules in a robots.txt, even if stray bytes or PHP warnings come with them.
    let may_hold_rules = format == Format::Text || received.url.path().ends_with("/robots.txt");
    if matches!(reader, ScanReader::Site | ScanReader::OpenApi) && is_success(status) && may_hold_rules {
        content.robots = robots::read(text);
    }
    Reading { format, failure, scan: Some(Box::new(content)), ..Reading::default() }
}

/// Converters to markdown let a page's doctype through, so under that label it is what follows that counts.
fn format_of(text: &str, media_type: &str, received: &Received) -> Format {
    let may_keep_it = media_type.contains("markdown") && received.edition.has(Change::ShownFaults);
    let parts = text.trim_start().split_once('>').filter(|_| may_keep_it);
    let after = parts.filter(|(first, _)| clip(first, 9).eq_ignore_ascii_case("<!doctype")).map(|(_, after)| after);
    format::of(after.unwrap_or(text), media_type, received.status)
}
