//! What a probe asks about the workspace's stored OAuth clients, and what it reports of them.

use sealgrade_log::{Digest, is_default};
use sealgrade_model::reading::oauth::Client;
use serde::{Deserialize, Serialize};

/// An authorization server, identified by its endpoints and not by the issuer that it claims to be. Any vendor's
/// metadata can name another's endpoints, so listings share a client only if all of these members agree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Server {
    pub authorization: String,
    /// What tells it from other servers whose endpoints differ only in parts that are held.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_endpoints: Option<Digest>,
    pub registration: String,
    /// The origin that served its metadata, unless that is the registration endpoint's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub served_by: Option<String>,
    /// The `refresh_token` grant is not asked for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub without_refresh: bool,
}

impl Server {
    /// The two texts under which a store keeps its client. A URL has no space, so no two servers have the same pair.
    pub fn key(&self) -> [String; 2] {
        let grants = self.without_refresh.then_some("without-refresh");
        let held = self.held_endpoints.map(|digest| digest.to_string());
        let parts: Vec<_> = [Some(&*self.registration), self.served_by.as_deref(), grants, held.as_deref()]
            .into_iter()
            .flatten()
            .collect();
        [self.authorization.clone(), parts.join(" ")]
    }
}

/// Asks the workspace for its stored client at a server. If there is none, the probe that asked goes on to register
/// one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Query {
    /// The id of a client that is being replaced, and so must not be returned.
    pub instead_of: Option<String>,
    pub interface: String,
    pub server: Server,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kept {
    /// The server has accepted it before, and did not refuse it in this listing's last probe.
    pub accepted: bool,
    pub client: Client,
    /// The client got a 5xx in this listing's last probe.
    pub failed_last: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClientEvent {
    pub query: Query,
    pub happened: ClientOutcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClientOutcome {
    /// Registration has finished. `None` if it produced no client.
    Registered(Option<Client>),
    Tried(Client, Verdict),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Accepted,
    Refused,
    /// A 5xx.
    Failed,
    /// The request went unanswered for some other reason, which says nothing about the client.
    Unknown,
}
