//! What OAuth metadata, a registration and an authorization response say.

use sealgrade_log::is_default;
use serde::{Deserialize, Serialize};

/// Where an authorization server is asked to send the person back. Nothing listens there.
pub const REDIRECT_URI: &str = "http://127.0.0.1:8976/callback";

/// Protected-resource metadata (RFC 9728).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceMetadata {
    /// The first authorization server's issuer.
    pub issuer: Option<String>,
    pub resources: Vec<String>,
    /// The supported scopes, separated by spaces.
    pub scope: Option<String>,
}

/// Authorization-server metadata (RFC 8414), with auth.md's `agent_auth` block.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServerMetadata {
    #[serde(skip_serializing_if = "is_default")]
    pub agent_auth: Option<AgentAuth>,
    #[serde(skip_serializing_if = "is_default")]
    pub authorization: Option<String>,
    /// The server accepts client ID metadata documents.
    #[serde(skip_serializing_if = "is_default")]
    pub client_documents: bool,
    /// The token, revocation and agent endpoints. They are recorded so that the probe never follows a link to them.
    #[serde(skip_serializing_if = "is_default")]
    pub forbidden: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub issuer: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub offline_access: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub pkce: bool,
    /// The pushed authorization request (PAR) endpoint, if the server requires its use.
    #[serde(skip_serializing_if = "is_default")]
    pub push_to: Option<String>,
    /// Whether `refresh_token` is among the supported grant types. `None` if the server lists none.
    #[serde(skip_serializing_if = "is_default")]
    pub refresh_grant: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub registration: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub revocation: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentAuth {
    /// An agent may register without a person's identity.
    pub anonymous: bool,
}

/// All that is kept of a registration.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    pub grants: Vec<String>,
    pub id: String,
}

/// How an authorization server responded to a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Authorization {
    /// It accepted a pushed request, and returned this `request_uri`.
    Pushed(String),
    Consent,
    Granted,
    InvalidTarget,
    InvalidScope,
    Refused,
}
