//! Checks a GitHub Actions OIDC token against an issuer key and a time that are both sealed in the log. Only RS256 is
//! used, whatever the token's header says. A repository is identified by its numeric ids, never by its name or `sub`.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use rsa::{BoxedUint, Pkcs1v15Sign, PublicKey};
use sealgrade_log::text::clip;
use sealgrade_log::{Digest, Time};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::claim::Repository;

pub const GITHUB_ISSUER: &str = "https://token.actions.githubusercontent.com";
const MAX_TOKEN: usize = 16 << 10;
const MODULUS_BYTES: std::ops::RangeInclusive<usize> = 256..=1024;
const LEEWAY: u64 = 60;
const MAX_SHOWN: usize = 140;

/// One of an issuer's JSON Web Keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IssuerKey {
    pub e: String,
    pub issuer: String,
    pub kid: String,
    pub n: String,
}

/// A token that has been parsed but not yet verified.
pub struct Token<'t> {
    signed: &'t str,
    signature: Vec<u8>,
    header: Header,
    claims: Claims,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    #[error("the token is not a GitHub Actions OIDC token")]
    Malformed,
    #[error("the token's algorithm is not allowed: expected RS256, found {0}")]
    Algorithm(String),
    #[error("the token is not signed by any key of the issuer's")]
    UnknownKey,
    #[error("the token's signature is wrong")]
    Signature,
    #[error("the token is from another issuer: expected {expected}, found {found}")]
    Issuer { expected: String, found: String },
    #[error("the token is for another bundle, or the bundle was altered: expected the audience {0}")]
    Audience(Digest),
    #[error("the token expired at {expiry}, before it arrived at {at}: submit a bundle in the job that attests it")]
    Expired { expiry: Time, at: Time },
    #[error("the token is not valid before {from}, and arrived at {at}")]
    NotYetGood { from: Time, at: Time },
    #[error("the token is from the repository {0}, which the company's claim does not name: claim again, naming it")]
    Repository(String),
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    #[serde(default)]
    kid: String,
    crit: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Claims {
    iss: String,
    aud: Audience,
    exp: u64,
    nbf: Option<u64>,
    iat: Option<u64>,
    repository: String,
    repository_id: String,
    repository_owner_id: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Audience {
    One(String),
    Listed([String; 1]),
}

impl<'t> Token<'t> {
    pub fn parse(token: &'t str) -> Result<Self, TokenError> {
        let (signed, signature) =
            token.rsplit_once('.').filter(|_| token.len() <= MAX_TOKEN).ok_or(TokenError::Malformed)?;
        let (header, claims) = signed.split_once('.').ok_or(TokenError::Malformed)?;
        let header: Header = part(header)?;
        if header.alg != "RS256" {
            return Err(TokenError::Algorithm(shown(&header.alg)));
        }
        let signature =
            URL_SAFE_NO_PAD.decode(signature).ok().filter(|_| header.crit.is_none()).ok_or(TokenError::Malformed)?;
        Ok(Self { signed, signature, header, claims: part(claims)? })
    }

    /// The id of the issuer key that the token claims to be signed with.
    pub fn key_id(&self) -> &str {
        &self.header.kid
    }

    /// Whether the token claims to come from one of these repositories. This does not check its signature.
    pub fn is_from(&self, repositories: &[Repository]) -> bool {
        let ids = (self.claims.repository_id.parse(), self.claims.repository_owner_id.parse());
        repositories.iter().any(|named| ids == (Ok(named.id), Ok(named.owner_id)))
    }

    /// Verifies the token, and returns the repository's name.
    pub(super) fn check(
        &self,
        key: &IssuerKey,
        bundle: Digest,
        repositories: &[Repository],
        at: Time,
    ) -> Result<String, TokenError> {
        let claims = &self.claims;
        if !is_issued_by(&claims.iss, &key.issuer) {
            return Err(TokenError::Issuer { expected: shown(&key.issuer), found: shown(&claims.iss) });
        }
        let public = key.public().filter(|_| key.kid == self.header.kid).ok_or(TokenError::UnknownKey)?;
        let hashed = Digest::of(self.signed.as_bytes());
        public
            .verify(Pkcs1v15Sign::new::<Sha256>(), hashed.as_bytes(), &self.signature)
            .map_err(|_| TokenError::Signature)?;
        let (Audience::One(audience) | Audience::Listed([audience])) = &claims.aud;
        if *audience != bundle.to_string() {
            return Err(TokenError::Audience(bundle));
        }
        let time = |seconds| Time::from_unix_ms(0).plus_seconds(seconds);
        let (from, expiry) = (time(claims.nbf.or(claims.iat).unwrap_or(0)), time(claims.exp));
        if at >= expiry {
            return Err(TokenError::Expired { expiry, at });
        }
        if at.plus_seconds(LEEWAY) < from {
            return Err(TokenError::NotYetGood { from, at });
        }
        let name = shown(&claims.repository);
        if self.is_from(repositories) { Ok(name) } else { Err(TokenError::Repository(name)) }
    }
}

impl IssuerKey {
    fn public(&self) -> Option<PublicKey> {
        let n = URL_SAFE_NO_PAD.decode(&self.n).ok().filter(|n| MODULUS_BYTES.contains(&n.len()))?;
        let e = URL_SAFE_NO_PAD.decode(&self.e).ok().filter(|e| (1..=4).contains(&e.len()))?;
        PublicKey::new(BoxedUint::from_be_slice_vartime(&n), BoxedUint::from_be_slice_vartime(&e)).ok()
    }
}

/// An enterprise may have its tokens name GitHub's issuer with one more path segment. The same keys sign them.
fn is_issued_by(stated: &str, issuer: &str) -> bool {
    let is_slug =
        |slug: &str| !slug.is_empty() && slug.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    stated.strip_prefix(issuer).is_some_and(|rest| rest.is_empty() || rest.strip_prefix('/').is_some_and(is_slug))
}

fn part<T: DeserializeOwned>(encoded: &str) -> Result<T, TokenError> {
    URL_SAFE_NO_PAD
        .decode(encoded)
        .ok()
        .and_then(|json| serde_json::from_slice(&json).ok())
        .ok_or(TokenError::Malformed)
}

fn shown(text: &str) -> String {
    clip(text, MAX_SHOWN).to_owned()
}
