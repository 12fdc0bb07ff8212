//! A bundle is attested in one of two ways: the claimed key signs `sealgrade run/1`, LF, the bundle's digest and LF; or
//! a workflow in a repository that the claim names supplies an OIDC token.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sealgrade_log::note::{SigningKey, VerifierKey};
use sealgrade_log::{Digest, Time};
use serde::{Deserialize, Serialize};

use super::RunError;
use super::github::{IssuerKey, Token, TokenError};
use crate::claim::Claim;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attestation {
    /// `signature` is in base64.
    Key { key: Box<VerifierKey>, signature: String },
    /// An OIDC token whose audience is the bundle's digest.
    Github { token: String },
}

/// Who attested a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Attester {
    /// The key that has claimed this domain.
    Key { domain: String },
    /// A workflow in a repository that the domain's claim names.
    Github { domain: String, issuer: String, repository: String },
}

impl Attestation {
    pub fn sign(bundle: Digest, key: &SigningKey) -> Self {
        Self::Key { key: Box::new(key.verifier()), signature: STANDARD.encode(key.sign(message(bundle).as_bytes())) }
    }

    pub(super) fn check(
        &self,
        bundle: Digest,
        claim: &Claim,
        issuer_key: Option<&IssuerKey>,
        at: Time,
    ) -> Result<Attester, RunError> {
        let domain = claim.key.name().to_owned();
        match self {
            Self::Key { key, signature } => {
                let signature = STANDARD.decode(signature).ok().and_then(|bytes| bytes.try_into().ok());
                let is_signed = signature.is_some_and(|signature| key.verify(message(bundle).as_bytes(), &signature));
                (is_signed && **key == claim.key && issuer_key.is_none())
                    .then_some(Attester::Key { domain })
                    .ok_or(RunError::BadSignature)
            }
            Self::Github { token } => {
                let token = Token::parse(token)?;
                let issuer_key = issuer_key.ok_or(TokenError::UnknownKey)?;
                let repository = token.check(issuer_key, bundle, &claim.repositories, at)?;
                Ok(Attester::Github { domain, issuer: issuer_key.issuer.clone(), repository })
            }
        }
    }
}

fn message(bundle: Digest) -> String {
    format!("sealgrade run/1\n{bundle}\n")
}
