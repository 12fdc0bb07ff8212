//! Which AI agents a robots.txt admits.

use sealgrade_log::is_default;
use serde::{Deserialize, Serialize};

/// The product tokens that are looked for. Readings are sealed, so this list is part of the format.
pub const AGENTS: [(&str, Purpose); 12] = [
    ("GPTBot", Purpose::Training),
    ("ClaudeBot", Purpose::Training),
    ("CCBot", Purpose::Training),
    ("Google-Extended", Purpose::Training),
    ("Applebot-Extended", Purpose::Training),
    ("Meta-ExternalAgent", Purpose::Training),
    ("OAI-SearchBot", Purpose::Search),
    ("Claude-SearchBot", Purpose::Search),
    ("PerplexityBot", Purpose::Search),
    ("ChatGPT-User", Purpose::User),
    ("Claude-User", Purpose::User),
    ("Perplexity-User", Purpose::User),
];

/// Why an AI agent reads a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Training,
    Search,
    /// It fetches one page, because a person has just asked for it.
    User,
}

/// The default value matches a site with no robots.txt: every agent may read it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Robots {
    /// The known agents that may not read `/`.
    #[serde(skip_serializing_if = "is_default")]
    pub barred: Vec<String>,
    /// The groups for `*` bar `/`. An agent with a group of its own may still be admitted.
    #[serde(skip_serializing_if = "is_default")]
    pub blanket_ban: bool,
    /// The first few sitemap URLs, as written, so they may be relative.
    #[serde(skip_serializing_if = "is_default")]
    pub sitemaps: Vec<String>,
}

/// The agents with the requested purposes, split by whether they may read `/`.
#[derive(Debug, PartialEq, Eq)]
pub struct Admission {
    pub admitted: Vec<&'static str>,
    pub barred: Vec<&'static str>,
}

impl Robots {
    pub fn admission(&self, purposes: &[Purpose]) -> Admission {
        let asked = AGENTS.iter().filter(|(_, purpose)| purposes.contains(purpose)).map(|(token, _)| *token);
        let (barred, admitted) = asked.partition(|token| self.barred.iter().any(|barred| barred == token));
        Admission { admitted, barred }
    }
}
