//! A company's claim to its domain, and the ways to prove one. A proof counts as removed only if the domain answers and
//! the answer does not contain it.

use sealgrade_log::note::VerifierKey;
use sealgrade_log::{Digest, Time};
use sealgrade_model::reading::scan::flow::is_proof;
use sealgrade_readers::scan::flow::meta_in_head;
use serde::{Deserialize, Serialize};

/// The name of the meta tag and of the well-known file. The TXT record has the same name with a leading `_`.
pub const PROOF_NAME: &str = "sealgrade-claim";
/// How many seconds a signed request or a vendor run stays valid. It may have to reach a static site's operator by
/// mail.
pub const GOOD_FOR: u64 = 7 * 86_400;
pub const CLOCK_SKEW: u64 = 300;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub key: VerifierKey,
    pub proof: Proof,
    pub repositories: Vec<Repository>,
    /// When this key's claim was first sealed, and in which record.
    pub since: Time,
    pub seq: u64,
}

/// Where the domain shows its [`proof_token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    Dns,
    Meta,
    WellKnown,
}

/// A GitHub repository. Someone else can take over its name, so it is identified by the ids alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repository {
    pub id: u64,
    pub name: String,
    pub owner_id: u64,
}

/// The token that a domain publishes as its proof. It is bound to one operator and one key, so it is useless to anyone
/// else who sees it.
pub fn proof_token(origin: &str, key: &VerifierKey) -> String {
    format!("sealgrade-claim={}", Digest::of(format!("sealgrade claim/1\n{origin}\n{key}\n").as_bytes()).hex())
}

impl Proof {
    /// `text` is a TXT record, the home page or the well-known file.
    pub fn is_shown_in(self, text: &str, token: &str) -> bool {
        match self {
            Self::Dns => is_proof(text, token),
            Self::Meta => meta_in_head(text, PROOF_NAME).iter().any(|content| is_proof(content, token)),
            Self::WellKnown => text.split(['\r', '\n']).any(|line| is_proof(line, token)),
        }
    }

    /// Whether an error status means that the proof was removed. Any other error may be an outage, so it proves
    /// nothing.
    pub fn is_gone_with(status: u16) -> bool {
        matches!(status, 404 | 410)
    }
}
