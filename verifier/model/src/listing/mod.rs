//! A listing: one job at one vendor, and the requests that would do it.
//!
//! `sealgrade lint` reads a file into a [`Declared`], which is what gets sealed. [`Declared::resolve`] turns that into the
//! [`Listing`] that a probe follows. Lints may grow stricter, but a listing that resolves today must always resolve.

pub mod address;
mod declared;
pub mod headers;
pub mod resolve;
pub mod scorecard;
pub mod slug;

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::address::is_within;
pub use self::declared::{Declared, DeclaredInterface, DeclaredNoCard, DeclaredOperations, DeclaredPage};
pub use self::resolve::InvalidListing;
pub use self::scorecard::Scorecard;
pub use self::slug::{InvalidSlug, Slug};
use crate::http::Method;

/// The maximum size of a listing's text, as UTF-8.
pub const MAX_BYTES: usize = 256 * 1024;
/// The largest file that could still decode to [`MAX_BYTES`]. The worst case is UTF-16, where a CRLF takes four bytes.
pub const MAX_FILE_BYTES: usize = 4 * MAX_BYTES + 2;
pub const MAX_INTERFACES: usize = 8;
pub const MAX_PAGES: usize = 16;
pub const MAX_DOCUMENTS: usize = 16;

/// A listing with its defaults filled in, as the procedure uses it.
#[derive(Clone, Debug)]
pub struct Listing {
    pub slug: Slug,
    pub vendor: String,
    pub product: Option<String>,
    /// Lower-case ASCII host names or addresses, spelled as [`Url::host_str`] spells them.
    pub domains: Vec<String>,
    pub job: String,
    pub job_key: Option<String>,
    pub site: Url,
    pub documents: Vec<Url>,
    pub no_card: Option<NoCard>,
    pub interfaces: Vec<Interface>,
    pub pages: Vec<Page>,
}

#[derive(Clone, Debug)]
pub struct NoCard {
    pub reason: NoCardReason,
    pub source: Url,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoCardReason {
    Free,
    PerCall,
}

#[derive(Clone, Debug)]
pub struct Interface {
    /// Unique in the listing; letters, digits, `-`, `_` and `.`.
    pub id: String,
    pub source: Url,
    /// Always there for a `spec` interface.
    pub openapi: Option<Url>,
    pub operations: Operations,
    pub job: Job,
    /// Its URL has a placeholder, so a 404 may only mean that there is no such account or item.
    pub has_placeholder: bool,
}

#[derive(Clone, Debug)]
pub enum Job {
    Http(HttpJob),
    Mcp(McpJob),
    Spec(Operation),
}

#[derive(Clone, Debug)]
pub struct HttpJob {
    pub method: Method,
    /// As sent: each `{name}` is `0`, and each `{name=sample}` its sample.
    pub url: Url,
    /// The path of `url`, with a `{name}` in each placeholder's place.
    pub path: String,
    /// `None`: no body is sent, as for GET or `content_type = "none"`.
    pub content_type: Option<String>,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct McpJob {
    pub url: Url,
    pub tool: String,
}

/// An operation that is looked up in OpenAPI and never sent.
#[derive(Clone, Debug)]
pub struct Operation {
    pub method: Method,
    /// Starts with `/`; a placeholder is `{name}`.
    pub path: String,
}

#[derive(Clone, Debug, Default)]
pub struct Operations {
    pub signup: Option<Operation>,
    pub top_up: Option<Operation>,
    pub create_key: Option<Operation>,
    pub revoke_key: Option<Operation>,
}

#[derive(Clone, Debug)]
pub struct Page {
    pub role: Role,
    pub url: Url,
    /// The ids of the interfaces that it counts for; `None` for all.
    pub interfaces: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Signup,
    Sales,
    Review,
    Enable,
    Claim,
    Checkout,
    TopUp,
    KeyRenewal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "InterfaceKind")]
pub enum Kind {
    Http,
    Mcp,
    Spec,
}

impl Listing {
    /// Every URL that the listing gives.
    pub fn urls(&self) -> impl Iterator<Item = &Url> {
        let of_interfaces =
            self.interfaces.iter().flat_map(|one| [one.url(), Some(&one.source), one.openapi.as_ref()]).flatten();
        let pages = self.pages.iter().map(|page| &page.url).chain(self.no_card.iter().map(|no_card| &no_card.source));
        of_interfaces.chain([&self.site]).chain(&self.documents).chain(pages)
    }

    /// Whether `url` is on one of the domains, under one, or on an interface's own host. Ports do not matter.
    pub fn is_vendor_host(&self, url: &Url) -> bool {
        let Some(host) = address::host(url) else { return false };
        self.domains.iter().any(|domain| address::is_within(host, domain))
            || self.interfaces.iter().filter_map(Interface::url).any(|own| address::host(own) == Some(host))
    }
}

impl Interface {
    /// Where the job's request goes; `None` for a `spec` interface.
    pub fn url(&self) -> Option<&Url> {
        match &self.job {
            Job::Http(job) => Some(&job.url),
            Job::Mcp(job) => Some(&job.url),
            Job::Spec(_) => None,
        }
    }
}

impl Job {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Http(_) => Kind::Http,
            Self::Mcp(_) => Kind::Mcp,
            Self::Spec(_) => Kind::Spec,
        }
    }
}

impl Page {
    pub fn counts_for(&self, interface_id: &str) -> bool {
        self.interfaces.as_ref().is_none_or(|ids| ids.iter().any(|id| id == interface_id))
    }
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Http, Self::Mcp, Self::Spec];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Mcp => "mcp",
            Self::Spec => "spec",
        }
    }
}

impl Role {
    pub const ALL: [Self; 8] = [
        Self::Signup,
        Self::Sales,
        Self::Review,
        Self::Enable,
        Self::Claim,
        Self::Checkout,
        Self::TopUp,
        Self::KeyRenewal,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Signup => "signup",
            Self::Sales => "sales",
            Self::Review => "review",
            Self::Enable => "enable",
            Self::Claim => "claim",
            Self::Checkout => "checkout",
            Self::TopUp => "top_up",
            Self::KeyRenewal => "key_renewal",
        }
    }

    pub fn takes_payment(self) -> bool {
        matches!(self, Self::Checkout | Self::TopUp)
    }
}

impl NoCardReason {
    pub const ALL: [Self; 2] = [Self::Free, Self::PerCall];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Free => "free",
            Self::PerCall => "per_call",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Display for NoCardReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
