//! What a registry or an index says of a site (docs/lookups.md).

use std::fmt;

use sealgrade_log::is_default;
use sealgrade_log::text::clip;
use serde::{Deserialize, Serialize};

pub const MAX_NAME: usize = 200;
/// The `limit` of a query.
pub const CAPTURES_ASKED: usize = 200;
/// The header in which PulseMCP takes a tenant's id.
pub const TENANT_HEADER: &str = "x-tenant-id";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    CommonCrawl,
    Github,
    Glama,
    HackerNews,
    /// The official one, which the MCP project runs.
    McpRegistry,
    Npm,
    Pulsemcp,
    Pypi,
    Smithery,
    Wikipedia,
}

/// One page of a service's answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResultPage {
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
    pub tie: Ownership,
    /// Those of a repository's topics that are about agents.
    #[serde(default, skip_serializing_if = "is_default")]
    pub topics: Vec<String>,
}

impl Service {
    pub const ALL: [Self; 10] = [
        Self::CommonCrawl,
        Self::Github,
        Self::Glama,
        Self::HackerNews,
        Self::McpRegistry,
        Self::Npm,
        Self::Pulsemcp,
        Self::Pypi,
        Self::Smithery,
        Self::Wikipedia,
    ];

    /// Whether it answers only those who have an account with it.
    pub fn needs_key(self) -> bool {
        matches!(self, Self::Glama | Self::Pulsemcp | Self::Smithery)
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::CommonCrawl => "Common Crawl",
            Self::Github => "GitHub",
            Self::Glama => "Glama",
            Self::HackerNews => "Hacker News",
            Self::McpRegistry => "MCP Registry",
            Self::Npm => "npm",
            Self::Pulsemcp => "PulseMCP",
            Self::Pypi => "PyPI",
            Self::Smithery => "Smithery",
            Self::Wikipedia => "Wikipedia",
        })
    }
}

/// The evidence that an entry belongs to the site, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ownership {
    /// It links or names one of the vendor's domains.
    Domain,
    /// It belongs to an account named after the site.
    Account,
    /// Only the name matches. The entry does not say who owns it.
    Name,
    /// An article that links the site's home page, under a title that is not the site's name.
    HomeLink,
    /// Its links point to someone else, so it only shares the name.
    Namesake,
}

impl ResultPage {
    pub fn among(entries: impl IntoIterator<Item = Entry>) -> Self {
        Self { best: Entry::best(entries), ..Self::default() }
    }
}

impl Entry {
    pub fn new(name: &str, tie: Ownership) -> Self {
        Self { name: clip(name, MAX_NAME).to_owned(), tie, topics: Vec::new() }
    }

    pub fn best(entries: impl IntoIterator<Item = Self>) -> Option<Self> {
        entries.into_iter().min_by_key(|entry| entry.tie)
    }
}
