//! What OAuth metadata, a registration and an authorization response say.

use sealgrade_log::{Digest, is_default};
use serde::{Deserialize, Serialize};

/// Where an authorization server is asked to send the person back. Nothing listens there.
pub const REDIRECT_URI: &str = "http://127.0.0.1:8976/callback";
/// The same place, for a server that refuses an address.
pub const LOCALHOST_REDIRECT_URI: &str = "http://localhost:8976/callback";
/// How many of a resource's authorization servers are tried.
pub const MAX_SERVERS: usize = 3;

pub fn redirect_uri(localhost: bool) -> &'static str {
    if localhost { LOCALHOST_REDIRECT_URI } else { REDIRECT_URI }
}

/// Protected-resource metadata (RFC 9728).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResourceMetadata {
    /// The first authorization server's issuer.
    pub issuer: Option<String>,
    /// The issuers that are listed after it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_issuers: Vec<String>,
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
    /// If part of the authorization or registration endpoint is held: a digest of both, which tells one tenant's server
    /// from another's in every probe.
    #[serde(skip_serializing_if = "is_default")]
    pub held_endpoints: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    pub issuer: Option<String>,
    /// It lists its methods of client authentication, and `none` is not among them.
    #[serde(skip_serializing_if = "is_default")]
    pub needs_secret: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub offline_access: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub pkce: bool,
    /// The PKCE methods that it lists, if S256 is not among them.
    #[serde(skip_serializing_if = "is_default")]
    pub pkce_instead: Option<String>,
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
    /// The scope to ask for where the resource names none: `openid` if it is listed, and else all that are.
    #[serde(skip_serializing_if = "is_default")]
    pub scope: Option<String>,
    /// The first method with a shared secret that it lists.
    #[serde(skip_serializing_if = "is_default")]
    pub secret_method: Option<SecretMethod>,
}

/// How a client with a secret authenticates. The default is RFC 8414's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SecretMethod {
    #[default]
    Basic,
    Post,
    Jwt,
}

impl SecretMethod {
    pub const ALL: [Self; 3] = [Self::Basic, Self::Post, Self::Jwt];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Basic => "client_secret_basic",
            Self::Post => "client_secret_post",
            Self::Jwt => "client_secret_jwt",
        }
    }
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
    /// Its redirect URI is [`LOCALHOST_REDIRECT_URI`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub localhost: bool,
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
    /// It named the redirect URI as the fault.
    InvalidRedirect,
    Refused,
}
