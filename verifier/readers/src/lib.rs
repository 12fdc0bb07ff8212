//! Readers: a body in, a small typed reading out, and no panic on any input. A reading follows from the listing, the
//! request, and the response's status, sealed headers and body, so an auditor who has the body gets the same one.

/// A list of names from this crate's `words/` folder, which belong to no language, as a `&[&str]`. A JSON array of strings is also a Rust expression.
macro_rules! word_list {
    ($name:literal) => {
        &include!(concat!(env!("CARGO_MANIFEST_DIR"), "/words/", $name, ".json"))
    };
}

/// A list from this crate's `words/` folder that has a row for each language.
macro_rules! phrases {
    ($name:literal) => {
        $crate::words::Phrases::new(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/words/", $name, ".json")))
    };
}

mod agent_card;
mod awaiting;
pub mod document;
mod events;
pub mod failure;
pub mod format;
pub mod held;
pub mod html;
pub mod links;
pub mod mcp;
pub mod oauth;
mod opaque;
pub mod openapi;
pub mod scan;
mod shape;
pub mod text;
mod wall;
mod words;

use std::borrow::Cow;

use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::headers::{Header, Headers};
use sealgrade_model::holding::{self, Holder};
use sealgrade_model::json::Json;
use sealgrade_model::listing::Listing;
use sealgrade_model::offer;
use sealgrade_model::reading::failure::Failure;
use sealgrade_model::reading::format::Format;
use sealgrade_model::reading::mcp::Reply;
use sealgrade_model::reading::oauth::Authorization;
use sealgrade_model::reading::openapi::Match;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::{MAX_BODY, MAX_OPENAPI_BODY, McpReader, Reader, Reading, is_success, is_too_large};
use sealgrade_model::sources::{self, Expected, Slot};
use url::Url;

pub use self::awaiting::{Awaiting, holds_awaited};
use self::mcp::Streamed;

/// How much of a body [`body_limit`] looks at first.
pub const FIRST_LOOK: usize = 128 << 10;
/// The longest URL or id that a reading takes from a vendor.
const MAX_TEXT: usize = 1024;

/// The parts of a response that a reader may look at.
pub struct Received<'a> {
    /// The edition of the probe that got it.
    pub edition: Edition,
    pub url: &'a Url,
    pub status: u16,
    pub headers: &'a Headers,
    pub body: &'a [u8],
    /// The body was truncated at the size limit.
    pub cut: bool,
}

impl Received<'_> {
    /// `None` if the body is too large to decode.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        text::decode(self.edition, self.body, self.headers.first(Header::ContentType))
    }
}

/// How much of a body is read: [`MAX_OPENAPI_BODY`] of what may be an OpenAPI document, and [`Reader::cut_size`] of any other.
/// `start` is the body so far. Ask once it has passed [`FIRST_LOOK`], and again if it passes [`MAX_BODY`].
pub fn body_limit(reader: Reader, status: u16, start: &[u8]) -> usize {
    let shows_openapi = |within: usize| start.get(..within).is_some_and(openapi::looks_like);
    let may_be_openapi = match reader {
        _ if !is_success(status) => return reader.cut_size(Edition::CURRENT, status),
        Reader::Document(Expected::OpenApi | Expected::Parts) => true,
        // The keys that identify an OpenAPI document may come late in it.
        Reader::Document(_) => shows_openapi(FIRST_LOOK) || shows_openapi(MAX_BODY),
        Reader::Scan(ScanReader::Site | ScanReader::OpenApi | ScanReader::ForSignup) => shows_openapi(FIRST_LOOK),
        _ => false,
    };
    if may_be_openapi { MAX_OPENAPI_BODY } else { MAX_BODY }
}

/// The reading as it is sealed. `stand_in_for` is given each of the vendor's values that the log must not have.
pub fn read_to_seal(
    reader: Reader,
    listing: &Listing,
    received: &Received,
    stand_in_for: &mut dyn FnMut(&str) -> String,
) -> Reading {
    hold(read(reader, listing, received), listing, received, stand_in_for)
}

/// The sealed form of a reading of the response to `received.url`.
pub fn hold(
    mut reading: Reading,
    listing: &Listing,
    received: &Received,
    stand_in_for: &mut dyn FnMut(&str) -> String,
) -> Reading {
    if !received.edition.has(Change::HeldUrls) || !holding::names_anything(&reading) {
        return reading;
    }
    // A stand-in may be longer than its value. What must go to make room may not depend on the stand-ins' numbers.
    loop {
        let (mut widest, mut holds_any) = (reading.clone(), false);
        let mut widest_stand_in = |_: &str| {
            holds_any = true;
            holding::WIDEST_STAND_IN.to_owned()
        };
        Holder::new(listing, received.url, &mut widest_stand_in).reading(&mut widest);
        if !holds_any && widest == reading {
            return reading;
        }
        if !is_too_large(&widest) || !shrink(&mut reading) {
            break;
        }
    }
    Holder::new(listing, received.url, stand_in_for).reading(&mut reading);
    reading
}

/// The reading with the vendor's values as they came.
pub fn read(reader: Reader, listing: &Listing, received: &Received) -> Reading {
    let Some(text) = received.text() else {
        return Reading { format: Format::Binary, ..Reading::default() };
    };
    if let Some(walled) = wall::read(&text, reader, received) {
        return walled;
    }
    let mut reading = match reader {
        Reader::Document(Expected::Parts) if is_success(received.status) => read_parts(&text, listing, received),
        Reader::Document(_) if is_success(received.status) => read_document(&text, listing, received),
        Reader::Mcp(expected) => read_mcp(&text, expected, listing, received),
        Reader::Scan(reader) => scan::read(reader, &text, listing, received),
        _ => read_answer(&text, reader, received),
    };
    reading.opaque =
        received.edition.has(Change::UnknownBytes) && opaque::is_unknown(&text, &reading, reader, listing, received);
    fit(&mut reading);
    reading
}

fn read_answer(text: &str, reader: Reader, received: &Received) -> Reading {
    let (edition, status, media_type) = (received.edition, received.status, received.headers.media_type());
    let mut json = Json::parse(text);
    let format = if json.is_some() { Format::Json } else { format::of(text, &media_type, status) };
    if format == Format::Events {
        json = events::all(text).find(|event| !event.data.is_empty()).and_then(|event| Json::parse(&event.data));
    }
    let failure = match &json {
        Some(json) => failure::in_answer(edition, json, status, &media_type),
        None if format == Format::Xml => failure::in_xml(edition, text, status),
        None if format != Format::Html && edition.has(Change::Envelopes) => failure::in_wrapping(text, received),
        None => None,
    };
    // Only a job can be a SOAP call, so any other request's 500 is an outage.
    let failure = failure.map(|one| Failure { soap_fault: one.soap_fault && reader == Reader::Job, ..one });
    let mut reading = Reading { format, failure, ..Reading::default() };
    let (json, succeeded) = (json.unwrap_or(Json::Null), is_success(status));
    match reader {
        Reader::Job if succeeded && failure.is_none() && !json.is_null() && !edition.has(Change::BareReadings) => {
            reading.shape = shape::of(&json)
        }
        Reader::Job | Reader::Page | Reader::Mcp(_) if !succeeded => reading.offer = offer::x402(edition, &json),
        Reader::Resource if succeeded => reading.resource = oauth::resource(edition, &json),
        Reader::Server if succeeded => reading.server = oauth::server(edition, &json, received.url).map(Box::new),
        Reader::Registration if succeeded => reading.client = oauth::client(edition, &json),
        Reader::Registration => reading.redirect_refused = oauth::blames_the_redirect(edition, text),
        Reader::Push => reading.authorization = Some(oauth::pushed_or_refused(edition, &json, succeeded)),
        Reader::Authorization => reading.authorization = Some(read_authorization(&json, format, received)),
        _ => {}
    }
    // A redirect's body is not kept, so no reading may rest on it.
    if reading.authorization == Some(Authorization::Refused)
        && status >= 400
        && oauth::blames_the_redirect(edition, text)
    {
        reading.authorization = Some(Authorization::InvalidRedirect);
    }
    reading
}

fn read_authorization(json: &Json, format: Format, received: &Received) -> Authorization {
    let location = received.headers.first(Header::Location).and_then(|location| received.url.join(location).ok());
    match (received.status, location) {
        (300..400, Some(location)) => oauth::redirect(received.edition, &location),
        (200..300, _) if format == Format::Html => Authorization::Consent,
        _ => oauth::pushed_or_refused(received.edition, json, false),
    }
}

fn read_mcp(text: &str, expected: McpReader, listing: &Listing, received: &Received) -> Reading {
    let tool = mcp::tool_of(expected, listing);
    let replied = |format, reply, offer| Reading { format, mcp: Some(Box::new(reply)), offer, ..Reading::default() };
    let (format, body) = match Json::parse(text) {
        Some(body) => (Format::Json, body),
        None if events::opens(text.trim_start()) => match mcp::in_stream(text, expected.id(), received.url) {
            Streamed::Message(body) => (Format::Events, body),
            Streamed::Endpoint { stand_in, .. } => {
                return replied(Format::Events, Reply { endpoint: Some(stand_in), ..Reply::default() }, None);
            }
            Streamed::Closed(last_event) => {
                let resumable = last_event.is_some() && !received.cut;
                let is_patient = resumable && received.edition.has(Change::PatientMcp);
                let retry_ms = if is_patient { events::retry_ms(text) } else { 0 };
                return replied(Format::Events, Reply { resumable, retry_ms, ..Reply::default() }, None);
            }
        },
        None => (Format::Text, Json::Null),
    };
    // Even when the request had no JSON-RPC id, the server may refuse it with a JSON-RPC error.
    match mcp::response_in(&body, expected.id().unwrap_or(u32::MAX)) {
        Some(response) => {
            let (reply, offer) = mcp::read(received.edition, response, tool);
            replied(format, reply, offer)
        }
        None => read_answer(text, Reader::Mcp(expected), received),
    }
}

fn read_document(text: &str, listing: &Listing, received: &Received) -> Reading {
    let wanted: Vec<_> = sources::operations(listing).map(|(_, wanted)| wanted).collect();
    if !received.cut
        && let Some(openapi) = openapi::read(received.edition, text, received.url, &wanted)
    {
        let found = wanted.iter().zip(&openapi.operations);
        let covered = found.filter(|(wanted, found)| wanted.slot == Slot::Job && matches!(found, Match::Found(_)));
        // The document may still mention an interface that it has no operation for, so also read it as plain text.
        let has_more_to_say = covered.count() < listing.interfaces.len() && text.len() <= MAX_BODY;
        let document = has_more_to_say
            .then(|| Box::new(document::read(received.edition, text, None, received.url, listing, false)));
        let format = if text.trim_start().starts_with('{') { Format::Json } else { Format::Text };
        return Reading { format, document, openapi: Some(openapi), ..Reading::default() };
    }
    let json = if text.len() <= MAX_BODY { Json::parse(text) } else { None };
    let media_type = received.headers.media_type();
    let format = if json.is_some() { Format::Json } else { format::of(text, &media_type, received.status) };
    let is_read = !received.cut && text.len() <= 3 * MAX_BODY && !matches!(format, Format::Html | Format::Binary);
    // A soft 404 in JSON may echo the requested URL, so an error body does not count as a document.
    let failure = json.as_ref().and_then(|json| failure::in_json(json, received.status, &media_type));
    let document = (is_read && failure.is_none()).then(|| {
        let mut document = document::read(received.edition, text, json.as_ref(), received.url, listing, true);
        if let Some(card) = json.as_ref().filter(|_| received.edition.has(Change::AgentCards)) {
            (document.agent_covers, document.agent_exempts) = agent_card::read(card, received.url, listing);
        }
        Box::new(document)
    });
    Reading { format, failure, document, ..Reading::default() }
}

fn read_parts(text: &str, listing: &Listing, received: &Received) -> Reading {
    let is_json = text.trim_start().starts_with('{');
    let format = if is_json { Format::Json } else { format::of(text, &received.headers.media_type(), received.status) };
    let wanted: Vec<_> = sources::operations(listing).map(|(_, wanted)| wanted).collect();
    let parts = (!received.cut).then(|| openapi::read_parts(received.edition, text, received.url, &wanted));
    Reading { format, parts: parts.flatten().unwrap_or_default(), ..Reading::default() }
}

/// Shrinks a reading to fit `MAX_READING`. A reading only exceeds that limit if its text needs much escaping.
fn fit(reading: &mut Reading) {
    while is_too_large(reading) && shrink(reading) {}
}

/// Drops what matters least. Where nothing small is left to drop, all but the format and the failure goes, and the result
/// is false.
fn shrink(reading: &mut Reading) -> bool {
    let has_shrunk = reading.document.as_mut().is_some_and(|document| document.links.pop().is_some())
        || reading.openapi.as_mut().is_some_and(|one| one.splits.pop().is_some() || one.nearest.pop().is_some())
        || reading.parts.pop().is_some();
    if !has_shrunk {
        *reading = Reading { format: reading.format, failure: reading.failure, ..Reading::default() };
    }
    has_shrunk
}

/// A vendor's text, if it is short enough to keep whole. Truncating would turn a URL or an id into a different one.
fn short(text: &str) -> Option<String> {
    (text.len() <= MAX_TEXT).then(|| text.to_owned())
}

#[cfg(test)]
fn sample_listing() -> Listing {
    let source = "https://acme.example/docs/send";
    let declared = serde_json::json!({
        "slug": "acme", "vendor": "Acme", "domains": ["acme.example"], "job": "Send an email",
        "interfaces": [
            {"kind": "http", "method": "POST", "url": "https://api.acme.example/v1/emails", "source": source},
            {"kind": "mcp", "url": "https://acme.example/mcp", "tool": "send_email", "source": source},
        ],
    });
    serde_json::from_value::<sealgrade_model::listing::Declared>(declared).unwrap().resolve().unwrap()
}

/// The same cases on every run, and no files left behind.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(8785), failure_persistence: None, ..Config::default() }
}
