//! Sourcey's file format: a vendor's declarations, each a graph joined by ids. Each `rest` field collects the members
//! that match no other field, so that they can be reported.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

pub type Rest = BTreeMap<String, serde_json::Value>;

/// Just enough of a file to identify its format.
#[derive(Deserialize)]
pub struct Heading {
    pub schema_version: Option<String>,
    pub entity: Option<IgnoredAny>,
    /// The oldest files' name for `entity`.
    pub vendor: Option<IgnoredAny>,
    pub declarations: Option<Vec<DeclarationHeading>>,
}

#[derive(Deserialize)]
pub struct DeclarationHeading {
    pub job_operations: Option<Vec<IgnoredAny>>,
}

/// A string without the spaces around it.
#[derive(PartialEq, Eq)]
pub struct Text(pub String);

#[derive(Deserialize)]
pub struct File {
    pub entity: Entity,
    pub company: Option<Company>,
    #[serde(default)]
    pub sources: Vec<Source>,
    pub declarations: Vec<Declaration>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Deserialize)]
pub struct Entity {
    pub slug: Text,
    pub name: Text,
    pub domains: Vec<Domain>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Deserialize)]
pub struct Domain {
    pub value: Text,
}

#[derive(Deserialize)]
pub struct Company {
    pub site_url: Option<Text>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Deserialize)]
pub struct Source {
    pub source_id: Text,
    pub url: Text,
}

#[derive(Deserialize)]
pub struct Declaration {
    pub scope: Scope,
    pub job_operations: Option<Vec<JobOperation>>,
    #[serde(default)]
    pub account_operations: Vec<AccountOperation>,
    #[serde(default)]
    pub endpoints: Vec<Place>,
    #[serde(default)]
    pub resources: Vec<Place>,
    #[serde(default)]
    pub interfaces: Vec<Group>,
    #[serde(default)]
    pub surface_exclusions: Vec<Exclusion>,
    #[serde(default)]
    pub source_bindings: Vec<Binding>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Deserialize)]
pub struct Scope {
    pub product: Named,
    pub job: Option<Named>,
}

#[derive(Deserialize)]
pub struct Named {
    pub key: Text,
    pub name: Text,
}

#[derive(Deserialize)]
pub struct JobOperation {
    pub operation_id: Text,
    pub interface_id: Text,
    pub kind: Text,
    pub endpoint_id: Option<Text>,
    pub method: Option<Text>,
    pub url: Option<Text>,
    #[serde(default)]
    pub headers: Vec<Header>,
    pub body: Option<Body>,
    pub spec: Option<Spec>,
    pub tool: Option<Text>,
    pub spec_url: Option<Text>,
    pub path: Option<Text>,
    pub key_operations: Option<KeyOperations>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Deserialize)]
pub struct Header {
    pub name: Text,
    pub value: Text,
}

#[derive(Deserialize)]
pub struct Body {
    pub media_type: Option<Text>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Deserialize)]
pub struct Spec {
    pub url: Option<Text>,
    pub key_operations: Option<KeyOperations>,
}

#[derive(Deserialize)]
pub struct KeyOperations {
    pub create: Option<KeyOperation>,
    pub revoke: Option<KeyOperation>,
}

#[derive(Deserialize)]
pub struct KeyOperation {
    pub method: Text,
    pub path: Text,
}

#[derive(Deserialize)]
pub struct AccountOperation {
    pub operation_id: Text,
    pub interface_id: Option<Text>,
    pub role: Text,
    pub method: Option<Text>,
    pub url: Option<Text>,
    pub spec_url: Option<Text>,
}

/// An endpoint or a resource.
#[derive(Deserialize)]
pub struct Place {
    #[serde(alias = "endpoint_id", alias = "resource_id")]
    pub id: Text,
    pub uri: Text,
    #[serde(default)]
    pub roles: Vec<Text>,
    pub transport: Option<Text>,
    #[serde(flatten)]
    pub rest: Rest,
}

/// What Sourcey calls an interface.
#[derive(Deserialize)]
pub struct Group {
    pub interface_id: Text,
    #[serde(default)]
    pub endpoint_ids: Vec<Text>,
    #[serde(default)]
    pub resource_ids: Vec<Text>,
    #[serde(flatten)]
    pub rest: Rest,
}

#[derive(Deserialize)]
pub struct Exclusion {
    pub exclusion_id: Text,
    pub role: Text,
    pub rationale: Option<Text>,
}

#[derive(Deserialize)]
pub struct Binding {
    pub source_id: Text,
    pub target: Target,
}

#[derive(Deserialize)]
pub struct Target {
    pub node_kind: Text,
    pub node_id: Text,
}

impl Text {
    pub fn is(&self, word: &str) -> bool {
        self.0.eq_ignore_ascii_case(word)
    }
}

impl Place {
    pub fn has_role(&self, role: &str) -> bool {
        self.roles.iter().any(|own| own.is(role))
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.trim().to_owned()))
    }
}

pub fn string(text: &Option<Text>) -> Option<String> {
    text.as_ref().map(|text| text.0.clone())
}
