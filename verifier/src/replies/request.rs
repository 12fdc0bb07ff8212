//! A request that a company signs. Its key is named for its domain, and signs `sealgrade request/1`, LF, and the
//! request's canonical JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::note::{SigningKey, VerifierKey};
use sealgrade_log::{Digest, Time};
use sealgrade_model::listing::{Declared, Slug};
use serde::{Deserialize, Serialize};

use crate::claim::{Proof, Repository};
use crate::record::Admission;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignedRequest {
    pub key: VerifierKey,
    pub request: Request,
    /// In base64.
    pub signature: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub act: Act,
    pub at: Time,
    /// Random, so that two requests are never the same.
    pub nonce: Digest,
    /// The operator's origin, so that the request is not valid with any other operator.
    pub origin: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Act {
    /// Binds the key, and the repositories whose workflows may attest a run, to the domain.
    Claim {
        proof: Proof,
        repositories: Vec<Repository>,
    },
    /// `proposal` is the revision digest of a listing that was sent along, for the operator to review.
    Reassess {
        proposal: Option<Digest>,
        slug: Slug,
    },
    Attest {
        revision: Digest,
        slug: Slug,
    },
}

impl Act {
    /// Whether a listing that was sent along is the one that this act proposes.
    pub fn proposes(&self, listing: &Declared) -> bool {
        matches!(self, Self::Reassess { proposal: Some(digest), slug }
            if *slug == listing.slug && Admission::digest_of(listing).is_ok_and(|revision| revision == *digest))
    }

    pub fn slug(&self) -> Option<&Slug> {
        match self {
            Self::Claim { .. } => None,
            Self::Reassess { slug, .. } | Self::Attest { slug, .. } => Some(slug),
        }
    }
}

impl Request {
    pub fn sign(self, key: &SigningKey) -> Result<SignedRequest, CanonicalError> {
        let signature = STANDARD.encode(key.sign(&self.message()?));
        Ok(SignedRequest { key: key.verifier(), request: self, signature })
    }

    fn message(&self) -> Result<Vec<u8>, CanonicalError> {
        Ok([b"sealgrade request/1\n".as_slice(), &canonical::to_vec(self)?].concat())
    }
}

impl SignedRequest {
    /// The digest of the signed message, if the signature is valid.
    pub fn verify(&self) -> Option<Digest> {
        let (message, signature) =
            (self.request.message().ok()?, STANDARD.decode(&self.signature).ok()?.try_into().ok()?);
        self.key.verify(&message, &signature).then(|| Digest::of(&message))
    }
}
