//! Reads what an outside service says about the site (docs/lookups.md). An answer that is not in the service's
//! documented shape gives no reading, so it is never mistaken for an empty result.

mod crawl;
mod directories;
mod github;
mod news;
mod owner;
mod packages;
mod wikipedia;

use std::fmt;

use serde::{Deserialize, Serialize};
use url::form_urlencoded;

pub(crate) use self::crawl::CAPTURES_ASKED;
pub(crate) use self::owner::Owner;
pub use self::owner::Tie;
use crate::listing::Listing;
use crate::readers::json::Json;
use crate::readers::{Received, is_success, short};
use crate::sealing::is_default;
use crate::text::clip;

const MAX_NAME: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    CommonCrawl,
    Github,
    Glama,
    HackerNews,
    Npm,
    Pulsemcp,
    Pypi,
    Smithery,
    Wikipedia,
}

/// One page of a service's answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    /// The first of the entries that are most closely tied to the site.
    #[serde(default, skip_serializing_if = "is_default")]
    pub best: Option<Entry>,
    /// The number of the site's pages, of mentions, or of an index's result pages, depending on the request.
    #[serde(default, skip_serializing_if = "is_default")]
    pub count: u32,
    /// There may be more results, but there is no way to request them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete: bool,
    /// What to ask about next: the newest index, or a scope's packages.
    #[serde(default, skip_serializing_if = "is_default")]
    pub names: Vec<String>,
    /// The query parameters to add to request the next page.
    #[serde(default, skip_serializing_if = "is_default")]
    pub next: Option<String>,
}

/// A server, repository, package or article.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub tie: Tie,
    /// Those of a repository's topics that are about agents.
    #[serde(default, skip_serializing_if = "is_default")]
    pub topics: Vec<String>,
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::CommonCrawl => "Common Crawl",
            Self::Github => "GitHub",
            Self::Glama => "Glama",
            Self::HackerNews => "Hacker News",
            Self::Npm => "npm",
            Self::Pulsemcp => "PulseMCP",
            Self::Pypi => "PyPI",
            Self::Smithery => "Smithery",
            Self::Wikipedia => "Wikipedia",
        })
    }
}

pub(super) fn read(
    service: Service,
    text: &str,
    json: Option<&Json>,
    listing: &Listing,
    received: &Received,
) -> Option<Found> {
    let owner = Owner::of(listing).filter(|_| !received.cut)?;
    match service {
        Service::CommonCrawl => crawl::read(text, json, &owner, received),
        // A 404 means that there is no such package, unless it is HTML, which did not come from the registry.
        Service::Npm | Service::Pypi if received.status == 404 => {
            (!text.trim_start().starts_with('<')).then(Found::default)
        }
        _ if !is_success(received.status) => None,
        Service::Github => github::read(json?, &owner, received),
        Service::Glama => directories::glama(json?, &owner),
        Service::HackerNews => news::read(json?, &owner),
        Service::Npm => packages::npm(json?, &owner, received),
        Service::Pulsemcp => directories::pulsemcp(json?, &owner),
        Service::Pypi => packages::pypi(json?, &owner),
        Service::Smithery => directories::smithery(json?, &owner),
        Service::Wikipedia => wikipedia::read(json?, &owner, received),
    }
}

impl Found {
    fn among(entries: impl IntoIterator<Item = Entry>) -> Self {
        Self { best: Entry::best(entries), ..Self::default() }
    }

    fn continued_by(self, parameters: &[(&str, &str)]) -> Self {
        let next = short(&form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish());
        let next = next.filter(|next| !next.is_empty());
        Self { incomplete: self.incomplete || next.is_none(), next, ..self }
    }

    fn with_page_after(self, page: u32, last: u32) -> Self {
        if page < last { self.continued_by(&[("page", &(page + 1).to_string())]) } else { self }
    }
}

impl Entry {
    fn new(name: &str, tie: Tie) -> Self {
        Self { name: clip(name, MAX_NAME).to_owned(), tie, topics: Vec::new() }
    }

    pub(crate) fn best(entries: impl IntoIterator<Item = Self>) -> Option<Self> {
        entries.into_iter().min_by_key(|entry| entry.tie)
    }
}

/// A list's items. Unlike [`Json::each`], this distinguishes an empty list from a missing one.
fn list(json: &Json) -> Option<&[Json]> {
    if let Json::List(items) = json { Some(items) } else { None }
}

fn whole(json: &Json) -> Option<u32> {
    json.number().filter(|number| *number >= 0.0).map(|number| number as u32)
}

/// A parameter of the request that is being answered.
fn asked(received: &Received, name: &str) -> Option<String> {
    received.url.query_pairs().find(|(sent, _)| sent == name).map(|(_, value)| value.into_owned())
}
