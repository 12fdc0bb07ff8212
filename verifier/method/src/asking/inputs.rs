//! Whatever steers a probe or a scan, other than its listing and the answers. All of it is sealed when the probe starts.

use std::collections::BTreeMap;

use sealgrade_log::{Digest, is_default};
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Scorecard;
use sealgrade_model::reading::scan::service::Service;
use serde::{Deserialize, Serialize};

use crate::asking::inputs;

/// Everything that a probe depends on, apart from its listing and the answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    /// The URL of the operator's client ID metadata document.
    pub client_id_url: Option<String>,
    pub network: Network,
    /// Random. OAuth's `state` and PKCE challenge come from it.
    pub nonce: Digest,
    /// If present, this is a scan of the listing's site instead of a probe of its job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scan: Option<inputs::Plan>,
    pub user_agent: String,
}

/// The inputs of a scan, beyond those of any probe.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// The ids of the checks that the policies in force name. They are sealed, so adding a check later does not change
    /// how an earlier scan replays.
    pub checks: BTreeMap<Scorecard, Vec<String>>,
    /// Whether there is a DNS server to ask.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dns: bool,
    /// The site's registrable domain, under which it is looked up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub domain: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub services: BTreeMap<Service, ServiceAddress>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub signup: Option<inputs::Terms>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServiceAddress {
    /// The operator's token goes with a tenant's id, as PulseMCP's does. The id itself is never sealed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_tenant: bool,
    /// The operator has a token for this service. The token itself is never sealed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_token: bool,
    /// The service's base URL, with a trailing slash.
    pub url: String,
}

/// The scanner's settings and limits for one sign-up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    #[serde(default, skip_serializing_if = "is_default")]
    pub judge: Option<Judge>,
    /// If the sign-up is refused: which quota is used up, and until when.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refused: Option<String>,
    /// The token that the domain must publish to prove ownership.
    pub token: String,
}

/// The judge's settings. Amounts of money are in millionths of a dollar.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judge {
    /// What remains of today's budget for this site.
    pub allowance: u32,
    pub api: Api,
    /// The operator has an API key for the judge. The key itself is never sealed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_key: bool,
    /// The price of a million input tokens.
    pub input_price: u32,
    /// The longest answer, with any thinking. `None` if the operator set no limit of their own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_output_tokens: Option<u32>,
    pub model: String,
    pub output_price: u32,
    /// Where a call is posted.
    pub url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Anthropic,
    Openai,
}
