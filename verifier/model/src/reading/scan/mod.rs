//! What a scan takes from a response.

pub mod file;
pub mod flow;
pub mod page;
pub mod robots;
pub mod service;

use sealgrade_log::is_default;
use serde::{Deserialize, Serialize};
use url::Url;

use self::service::Service;
use crate::edition::{Change, Edition};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanReader {
    Site,
    /// Like `Site`, for a URL that suggests an OpenAPI document. The request is given more time.
    OpenApi,
    /// Like `Site`, in a scan that runs only `signup`. No HTML is stored, because any page may contain a form's token.
    ForSignup,
    /// The home page again, to compare with the first answer. Only its format is read.
    Glance,
    /// The site's `http://` root, of which only the status and the redirect count.
    PlainRoot,
    Service {
        service: Service,
        /// Of the site's registrable domain, which is what the service was asked about.
        domain_labels: u8,
    },
    /// A step of a sign-up.
    Flow(flow::Step),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<Box<file::File>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub flow: Option<Box<flow::Flow>>,
    /// Set for HTML that comes with a success, and in edition 1 with any status.
    #[serde(default, skip_serializing_if = "is_default")]
    pub page: Option<Box<page::Page>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub robots: Option<robots::Robots>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub service: Option<service::ResultPage>,
}

impl ScanReader {
    pub fn for_url(url: &Url) -> Self {
        let path = url.path().to_ascii_lowercase();
        if path.contains("openapi") || path.contains("swagger") { Self::OpenApi } else { Self::Site }
    }

    /// Edition 1 read the whole page each time.
    pub fn for_comparing(edition: Edition) -> Self {
        if edition.has(Change::StandardHtml) { Self::Glance } else { Self::Site }
    }

    pub fn asks_the_site(self) -> bool {
        !matches!(self, Self::Service { .. })
    }
}
