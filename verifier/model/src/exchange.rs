//! An exchange: one request and its result, as recorded in the log. Also classifies the response into a kind of answer
//! (docs/method.md, "Kinds of answer").

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;

use schemars::JsonSchema;
use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::{Digest, is_default};
use serde::{Deserialize, Serialize};

use crate::challenge::{self, Challenge};
use crate::edition::{Change, Edition};
use crate::headers::{Header, Headers};
use crate::http::{Cause, Method, NoResponse};
use crate::offer::{self, Offer};
use crate::reading::format::Format;
use crate::reading::mcp::Outcome;
use crate::reading::scan::ScanReader;
use crate::reading::{Reader, Reading, failure, is_success};
use crate::wall::{self, Wall};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exchange {
    /// How many redirects led here.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hop: u8,
    /// Its place in the procedure, such as `job/rest` or `page/0`.
    pub place: String,
    pub request: Request,
    pub result: Reply,
    /// When the request was sent, counted from the start of the probe.
    pub sent_ms: u32,
    pub took_ms: u32,
}

/// Every request also carries the probe's User-Agent and `Accept-Encoding`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Option<String>,
    pub headers: BTreeMap<Cow<'static, str>, Cow<'static, str>>,
    pub method: Method,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "nearly every exchange has a response")]
pub enum Reply {
    Response(Response),
    None(NoResponse),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Response {
    pub body: Body,
    /// The digest of the server's certificate, over TLS.
    #[serde(default, skip_serializing_if = "is_default")]
    pub certificate: Option<Digest>,
    pub headers: Headers,
    pub peer: Option<IpAddr>,
    pub reading: Reading,
    pub status: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Body {
    /// The body was truncated at the size limit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cut: bool,
    /// `None` if the body is empty, or is of a kind that is never stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub digest: Option<Digest>,
    /// In bytes, after decoding.
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "AnswerKind")]
pub enum Kind {
    Unanswered,
    Offer,
    Authority,
    Page,
    Error,
    Success,
}

impl Exchange {
    /// Reads a record's body. The types of all readings make this slow to compile, so other crates call it, and
    /// [`Self::encode`], in place of the generic functions.
    pub fn parse(body: &[u8]) -> Result<Self, CanonicalError> {
        canonical::parse(body)
    }

    pub fn encode(&self) -> Result<Vec<u8>, CanonicalError> {
        canonical::to_vec(self)
    }

    pub fn found_no_room(&self) -> bool {
        matches!(self.result, Reply::None(NoResponse { cause: Cause::NoRoom, .. }))
    }

    pub fn response(&self) -> Option<&Response> {
        if let Reply::Response(response) = &self.result { Some(response) } else { None }
    }
}

impl Response {
    /// Classifies the response by the first case that matches. A redirect counts as unanswered, unless it carries a
    /// challenge.
    pub fn kind(&self, edition: Edition, reader: Reader) -> Kind {
        let is_html = self.reading.format == Format::Html;
        if self.is_unanswered(edition, reader) {
            Kind::Unanswered
        } else if self.is_walled_page(edition, reader) {
            Kind::Page
        } else if self.offer(edition).is_some() {
            Kind::Offer
        } else if self.status == 401
            || (matches!(self.status, 402 | 403) && !is_html)
            || self.asks_for_authority()
            || self.demands_payment(edition)
        {
            Kind::Authority
        } else if !is_success(self.status) && !(400..500).contains(&self.status) && !self.is_soap_fault() {
            Kind::Unanswered
        } else if is_html {
            Kind::Page
        } else if !is_success(self.status) || self.reading.failure.is_some() || self.fails_in_band() {
            Kind::Error
        } else {
            Kind::Success
        }
    }

    pub fn is_unanswered(&self, edition: Edition, reader: Reader) -> bool {
        let is_outage = matches!(self.status, 408 | 429 | 500..) && !self.is_soap_fault();
        if self.wall(edition).is_some() {
            return reader != Reader::Page || (is_outage && !edition.has(Change::WallTable));
        }
        is_outage
            || (self.status == 403 && self.headers.state_a_rate_limit())
            || (self.reading.opaque && self.status != 401 && !self.is_typed(edition))
            // A CDN or firewall that is stalling a client answers 202 Accepted, without the requested content.
            || (self.status == 202 && matches!(reader, Reader::Scan(ScanReader::Site | ScanReader::OpenApi | ScanReader::ForSignup | ScanReader::Glance)))
    }

    /// The wall that answered in the vendor's place, if one did.
    pub fn wall(&self, edition: Edition) -> Option<Wall> {
        self.wall_in_body().or_else(|| wall::in_headers(edition, self.status, &self.headers))
    }

    pub fn wall_in_body(&self) -> Option<Wall> {
        self.reading.wall.or_else(|| self.reading.scan.as_ref()?.page.as_ref()?.wall)
    }

    /// Whether this is a named page that is there behind a wall, whatever the status.
    pub fn is_walled_page(&self, edition: Edition, reader: Reader) -> bool {
        reader == Reader::Page && edition.has(Change::WallTable) && self.wall(edition).is_some()
    }

    /// Whether the response reports its failure in a machine-readable form.
    pub fn is_typed(&self, edition: Edition) -> bool {
        self.reading.failure.is_some_and(|failure| failure.typed)
            || self.fails_in_band()
            || self.offer(edition).is_some()
            || self.demands_payment(edition)
            || !self.challenges().is_empty()
    }

    pub fn offer(&self, edition: Edition) -> Option<Offer> {
        let in_headers = if is_success(self.status) { None } else { offer::in_headers(edition, &self.headers) };
        offer::best(self.reading.offer.into_iter().chain(in_headers))
    }

    /// The status that the response means: its own, unless a 2xx's envelope states that there is no such endpoint.
    pub fn meant_status(&self) -> u16 {
        self.reading.failure.and_then(|failure| failure.status).unwrap_or(self.status)
    }

    /// The authentication challenges in the headers, and those that an MCP server put in its reply.
    pub fn challenges(&self) -> Vec<Challenge> {
        let mut all = challenge::in_headers(&self.headers);
        all.extend(
            self.reading.mcp.iter().flat_map(|reply| &reply.challenges).flat_map(|value| challenge::read(value)),
        );
        all
    }

    /// Where it redirects to, unless it carries a challenge.
    pub fn redirect(&self) -> Option<&str> {
        let redirects = matches!(self.status, 300..=303 | 307 | 308) && self.challenges().is_empty();
        self.headers.first(Header::Location).filter(|_| redirects)
    }

    pub fn mcp_outcome(&self) -> Option<Outcome> {
        self.reading.mcp.as_ref()?.outcome
    }

    fn asks_for_authority(&self) -> bool {
        self.reading.failure.is_some_and(|failure| failure.asks_credentials)
            || self.reading.mcp.as_ref().is_some_and(|reply| reply.asks_credentials)
            || self.mcp_outcome() == Some(Outcome::Waiting)
            || matches!(self.headers.grpc_status(), 7 | 16)
            || self.headers.all(Header::XAmznErrortype).any(failure::is_credential_code)
            || !self.challenges().is_empty()
    }

    fn demands_payment(&self, edition: Edition) -> bool {
        self.status == 402
            && edition.has(Change::PaymentHeaders)
            && self.headers.first(Header::PaymentRequired).is_some()
    }

    /// SOAP sends every fault at 500, so that status is then no outage.
    fn is_soap_fault(&self) -> bool {
        self.status == 500 && self.reading.failure.is_some_and(|failure| failure.soap_fault)
    }

    fn fails_in_band(&self) -> bool {
        self.headers.grpc_status() > 0 || self.mcp_outcome().is_some_and(|outcome| outcome != Outcome::Result)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Unanswered => "unanswered",
            Self::Offer => "offer",
            Self::Authority => "authority",
            Self::Page => "page",
            Self::Error => "error",
            Self::Success => "success",
        })
    }
}

/// Whether a body goes to the private store, and its digest to the log. The verifier checks that the prober followed
/// this rule.
pub fn keeps_body(edition: Edition, reader: Reader, response: &Response) -> bool {
    let (reading, succeeded) = (&response.reading, is_success(response.status));
    let is_private = match reader {
        // The result of a successful job is the vendor's data, or its customer's.
        Reader::Job => {
            let failed = reading.failure.is_some_and(|failure| !failure.beside_data);
            succeeded && !failed && reading.wall.is_none() && response.kind(edition, reader) != Kind::Page
        }
        // An event stream with no reply in it contains a session id, or an event id for resuming the stream.
        Reader::Mcp(expected) => {
            expected.calls_tool || (reading.format == Format::Events && response.mcp_outcome().is_none())
        }
        Reader::Registration | Reader::Push | Reader::Authorization => succeeded,
        Reader::Resource | Reader::Server | Reader::Page | Reader::Document(_) => false,
        Reader::Scan(ScanReader::ForSignup) => reading.format == Format::Html,
        Reader::Scan(reader) => matches!(reader, ScanReader::Flow(_) | ScanReader::PlainRoot),
    };
    // A redirect's body repeats its target.
    !is_private && response.body.size > 0 && !(300..400).contains(&response.status)
}
