//! A listing as it was written, which is what gets sealed.
//!
//! No default is filled in and fields are in sorted order, so its JSON is the canonical JSON of the file's own data.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Kind, NoCardReason, Role, Scorecard, Slug};
use crate::http::Method;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    /// URLs of documents that describe the job to an agent.
    #[schemars(length(max = super::MAX_DOCUMENTS))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub documents: Option<Vec<String>>,
    /// The vendor's host names, each with its subdomains.
    #[schemars(length(min = 1))]
    pub domains: Vec<String>,
    /// The ways to do the job. With none, the letter is F.
    #[schemars(length(max = super::MAX_INTERFACES))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interfaces: Option<Vec<DeclaredInterface>>,
    /// What an agent gets done, in a few words.
    pub job: String,
    /// Shared by vendors that do the same job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_key: Option<String>,
    /// Why no payment card is needed, and the page that says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_card: Option<DeclaredNoCard>,
    /// The pages where a person acts.
    #[schemars(length(max = super::MAX_PAGES))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pages: Option<Vec<DeclaredPage>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    /// The parts of its URLs that look like tokens and are no secret, such as a page's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_ids: Option<Vec<String>>,
    /// The scorecards that its site is scanned for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scorecards: Option<Vec<Scorecard>>,
    /// Where well-known documents are looked for, and a scan starts. By default, the first domain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    pub slug: Slug,
    pub vendor: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Interface")]
pub struct DeclaredInterface {
    /// For `http`: the type of the empty body, or `none`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<BTreeMap<String, String>>,
    /// By default, the kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<Method>,
    /// The URL of the OpenAPI document. A `spec` needs one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub openapi: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operations: Option<DeclaredOperations>,
    /// For `spec`: the job's path in the OpenAPI document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The vendor's page that states this interface.
    pub source: String,
    /// For `mcp`: the tool that does the job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// For `http` and `mcp`: where the request goes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// Each is `METHOD /path`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Operations")]
pub struct DeclaredOperations {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub create_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revoke_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signup: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_up: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "NoCard")]
pub struct DeclaredNoCard {
    pub reason: NoCardReason,
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Page")]
pub struct DeclaredPage {
    /// The ids of the interfaces that it counts for. By default, all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interfaces: Option<Vec<String>>,
    pub role: Role,
    pub url: String,
}

impl Declared {
    pub fn scorecards(&self) -> &[Scorecard] {
        self.scorecards.as_deref().unwrap_or_default()
    }
}

impl DeclaredInterface {
    /// An interface with only the fields that every kind needs.
    pub fn new(kind: Kind, source: String) -> Self {
        Self {
            content_type: None,
            headers: None,
            id: None,
            kind,
            method: None,
            openapi: None,
            operations: None,
            path: None,
            source,
            tool: None,
            url: None,
        }
    }
}
