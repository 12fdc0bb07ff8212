//! A reading is the few facts that the method takes from one response. It is sealed in place of the body.
//!
//! A new member is left out of the JSON while it has its default, and an old one never changes its meaning.

pub mod document;
pub mod failure;
pub mod format;
pub mod mcp;
pub mod oauth;
pub mod openapi;
pub mod parts;
pub mod scan;

use sealgrade_log::{canonical, is_default};
use serde::{Deserialize, Serialize};

use self::format::Format;
use self::oauth::Authorization;
use self::scan::{Content, ScanReader};
use crate::edition::{Change, Edition};
use crate::offer;
use crate::sources::Expected;
use crate::wall::Wall;

/// The most bytes of a body that are read, after decoding.
pub const MAX_BODY: usize = 4 << 20;

pub const MAX_OPENAPI_BODY: usize = 96 << 20;

/// The most bytes that are read of a document or page whose status is no success.
pub const MAX_FAILED_BODY: usize = 64 << 10;

pub const MAX_READING: usize = 16 << 10;

/// What a request expects, and so how its response is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// An http job's request, or the deliberately malformed version of it.
    Job,
    Mcp(McpReader),
    Resource,
    Server,
    Registration,
    Push,
    Authorization,
    Page,
    Document(Expected),
    Scan(ScanReader),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct McpReader {
    /// The interface's position in the listing.
    pub interface: usize,
    pub awaits: Awaits,
    /// The reply may hold a tool's output.
    pub calls_tool: bool,
    /// The reply comes on the interface's open 2024-11-05 stream.
    pub on_stream: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaits {
    /// Only the status is needed, as for a notification or the end of a session.
    Nothing,
    /// The first event of a 2024-11-05 stream.
    Endpoint,
    Response(u32),
}

/// The few facts that the method takes from a body.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    #[serde(default, skip_serializing_if = "is_default")]
    pub authorization: Option<Authorization>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub client: Option<oauth::Client>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub document: Option<Box<document::Document>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failure: Option<failure::Failure>,
    pub format: Format,
    #[serde(default, skip_serializing_if = "is_default")]
    pub mcp: Option<Box<mcp::Reply>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offer: Option<offer::Offer>,
    /// The body is of no kind that its label or its bytes make known.
    #[serde(default, skip_serializing_if = "is_default")]
    pub opaque: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub openapi: Option<openapi::OpenApi>,
    /// What another file of an OpenAPI document holds: one for each reference that was asked for, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Vec<parts::Part>,
    /// A registration was refused for its redirect URI.
    #[serde(default, skip_serializing_if = "is_default")]
    pub redirect_refused: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub resource: Option<oauth::ResourceMetadata>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scan: Option<Box<Content>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub server: Option<Box<oauth::ServerMetadata>>,
    /// The member names and types of a job's success. Only edition 1 has them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shape: Vec<String>,
    /// The body is a wall's. Nothing else is then read from it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wall: Option<Wall>,
}

impl Reader {
    /// The size of a body that was cut at its limit. A job's answer and a sign-up's pages are read as far at any status,
    /// since a refusal is what they are asked for.
    pub fn cut_size(self, edition: Edition, status: u16) -> usize {
        let reads_failures = matches!(self, Self::Job | Self::Mcp(_) | Self::Scan(ScanReader::Flow(_)));
        let is_brief = edition.has(Change::SealingBudget) && !is_success(status) && !reads_failures;
        if is_brief { MAX_FAILED_BODY } else { MAX_BODY }
    }

    /// Whether the request is for an OpenAPI document, which is given more time.
    pub fn expects_openapi(self) -> bool {
        matches!(self, Self::Document(Expected::OpenApi | Expected::Parts) | Self::Scan(ScanReader::OpenApi))
    }

    /// Whether the URL's fragment says what to read. It is then sealed, though it is never sent.
    pub fn reads_the_fragment(self) -> bool {
        self == Self::Document(Expected::Parts)
    }

    /// A sealed request's URL, without the fragment that only this reader sees.
    pub fn sent_url(self, sealed: &str) -> &str {
        sealed.split_once('#').filter(|_| self.reads_the_fragment()).map_or(sealed, |(sent, _)| sent)
    }

    /// Whether the request goes to the judge model, which is given as much time as the largest document.
    pub fn asks_the_judge(self) -> bool {
        self == Self::Scan(ScanReader::Flow(self::scan::flow::Step::Judge))
    }
}

pub fn is_success(status: u16) -> bool {
    (200..300).contains(&status)
}

pub fn is_too_large(reading: &Reading) -> bool {
    canonical::to_vec(reading).map_or(true, |bytes| bytes.len() > MAX_READING)
}

impl McpReader {
    pub fn id(self) -> Option<u32> {
        if let Awaits::Response(id) = self.awaits { Some(id) } else { None }
    }
}
