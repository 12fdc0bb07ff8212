//! What a scan takes from a file that is not a web page.

use std::collections::BTreeSet;
use std::fmt;

use sealgrade_log::is_default;
use serde::{Deserialize, Serialize};

use crate::reading::openapi::Summary;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    /// Where it stops being the JSON, XML or YAML that it sets out to be.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fault: Option<Place>,
    /// Set whatever the status, since a refusal may come with a 400.
    #[serde(default, skip_serializing_if = "is_default")]
    pub graphql: Option<Graphql>,
    /// Set for every JSON object except an OpenAPI document.
    #[serde(default, skip_serializing_if = "is_default")]
    pub manifest: Option<Manifest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub openapi: Option<Summary>,
    /// The whole body, taken as a price list.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prices: Option<Pricing>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub xml: Option<Xml>,
}

/// A place in a text. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub column: u32,
    pub line: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

impl File {
    /// Whether the file clearly describes a service. Such a file is not an error response, even if it documents its
    /// API's errors under `errors`.
    pub fn describes_a_service(&self) -> bool {
        let offers = |manifest: &Manifest| manifest.has(Trait::Name) && manifest.has_any(&Trait::OFFERS);
        self.openapi.is_some() || self.manifest.as_ref().is_some_and(offers)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Graphql {
    /// The answer names the schema's query type.
    Introspects,
    Refuses,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// Its `pricing` member.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pricing: Option<Pricing>,
    /// The first MCP server card that an AI catalog links to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub server_card: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub traits: BTreeSet<Trait>,
}

/// A property of a manifest. Unless documented otherwise, a variant means that the member of that name is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trait {
    /// The manifest gives the address of its agent or server.
    Address,
    Api,
    Authentication,
    Capabilities,
    /// An API catalog's `linkset` (RFC 9727).
    Catalog,
    Contact,
    /// Most of its skills, capabilities or tools have a description.
    Described,
    Description,
    DescriptionForModel,
    Endpoints,
    /// A skill, capability or tool has an input schema.
    InputSchema,
    /// An A2A card's `supportedInterfaces`, or its `url` before version 1.0, hold an address.
    Interfaces,
    /// The manifest is resource metadata (RFC 9728) that mentions MCP.
    McpResource,
    Name,
    NameForHuman,
    NameForModel,
    OutputSchema,
    RateLimits,
    /// The URL that resource metadata is about.
    Resource,
    Server,
    /// It is an MCP server card, in any of the shapes that are in use, or a catalog that holds one.
    ServerCard,
    Skills,
    Tools,
    Version,
    /// It has endpoints, each with a `url` and a `type`.
    WholeEndpoints,
    /// Each of its A2A interfaces has a URL and a protocol. Before version 1.0, that of its `url` has a default.
    WholeInterfaces,
    /// It has skills, each with a `name` and a `description`.
    WholeSkills,
}

impl Trait {
    /// The lists of what an agent or a server can do.
    pub const OFFERS: [Self; 3] = [Self::Capabilities, Self::Skills, Self::Tools];
}

impl Manifest {
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub fn has_any(&self, wanted: &[Trait]) -> bool {
        wanted.iter().any(|one| self.has(*one))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pricing {
    #[serde(default, skip_serializing_if = "is_default")]
    pub amounts: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub currency: bool,
}

/// The reading leaves out the length, so that a catch-all page that echoes the path reads the same at every path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    /// It has a quoted summary, or a line of prose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub describes: bool,
    /// Markdown links, relative ones too, or bare URLs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_links: bool,
    /// Each line is a URL, as in a sitemap.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_url_list: bool,
    /// The number of non-blank lines, up to a limit.
    pub lines: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Xml {
    /// RSS or Atom.
    Feed,
    /// A `urlset` or a `sitemapindex`.
    Sitemap,
}
