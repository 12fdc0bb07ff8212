//! Reads responses for a scan. A site's response is read by its content, whatever was requested, so all the checks that
//! need a URL share one reading of it.

pub mod file;
pub mod flow;
pub mod page;
pub mod robots;
pub mod service;

use serde::{Deserialize, Serialize};
use url::Url;

use self::service::Service;
use super::format::{self, Format};
use super::json::Json;
use super::{MAX_BODY, Reading, Received, failure, is_success};
use crate::listing::Listing;
use crate::sealing::is_default;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanReader {
    Site,
    /// Like `Site`, for a URL that suggests an OpenAPI document. The request is given more time.
    OpenApi,
    /// Like `Site`, in a scan that runs only `signup`. No HTML is stored, because any page may contain a form's token.
    ForSignup,
    /// The site's `http://` root, of which only the status and the redirect count.
    PlainRoot,
    Service(Service),
    /// A step of a sign-up.
    Flow(flow::Step),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<Box<file::File>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flow: Option<Box<flow::Flow>>,
    /// Set for HTML, whatever the status.
    #[serde(default, skip_serializing_if = "is_default")]
    pub page: Option<Box<page::Page>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub robots: Option<robots::Robots>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub service: Option<service::Found>,
}

impl ScanReader {
    pub(crate) fn for_url(url: &Url) -> Self {
        let path = url.path().to_ascii_lowercase();
        if path.contains("openapi") || path.contains("swagger") { Self::OpenApi } else { Self::Site }
    }

    pub(crate) fn asks_the_site(self) -> bool {
        !matches!(self, Self::Service(_))
    }
}

pub(super) fn read(reader: ScanReader, text: &str, listing: &Listing, received: &Received) -> Reading {
    let (status, media_type) = (received.status, received.headers.media_type());
    let json = if text.len() <= MAX_BODY { Json::parse(text) } else { None };
    // Express and PHP label everything as HTML by default, even a robots.txt. So for a file's URL, ignore that label.
    let is_file = [".txt", ".xml", ".yaml", ".yml"].iter().any(|ending| received.url.path().ends_with(ending));
    let label = if is_file && media_type == "text/html" { "" } else { &media_type };
    let format = if json.is_some() { Format::Json } else { format::of(text, label, status) };
    let failure = json.as_ref().and_then(|json| failure::in_json(json, status, &media_type));
    let mut content = Content::default();
    match reader {
        ScanReader::Site | ScanReader::OpenApi | ScanReader::ForSignup if format == Format::Html => {
            content.page = Some(Box::new(page::read(text, received)));
        }
        ScanReader::Site | ScanReader::OpenApi | ScanReader::ForSignup => {
            content.file = file::read(text, format, json.as_ref(), received).map(Box::new);
        }
        ScanReader::PlainRoot => {}
        ScanReader::Service(service) => {
            content.service = service::read(service, text, json.as_ref(), listing, received)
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
