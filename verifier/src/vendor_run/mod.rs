//! A vendor's own run of a listing's job, with a real API key (docs/guides/vendors.md). The vendor submits it as an attested
//! bundle. The bundle is replayed through the procedure, then sealed in full together with the attester's public key,
//! so that all of it can be checked again offline.

mod attestation;
mod bundle;
mod github;
pub mod stripping;

use sealgrade_log::{Digest, Time};
use sealgrade_method::asking::Answers;
use sealgrade_method::procedure::{self, Progress};
use sealgrade_model::exchange::{Exchange, Kind};
use sealgrade_model::listing::{Listing, Slug};
use sealgrade_model::paths::same_origin;
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::attestation::{Attestation, Attester};
pub use self::bundle::{Bundle, Credential, RunStart};
pub use self::github::{GITHUB_ISSUER, IssuerKey, Token, TokenError};
use crate::claim::{CLOCK_SKEW, Claim, VALID_FOR};
use crate::record::Revision;

/// How long a bundle may wait in the operator's inbox between arriving and being sealed.
const IN_THE_INBOX: u64 = 86_400;

/// A run as the log holds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealedRun {
    pub attestation: Attestation,
    /// The bundle's text, without its attestation.
    pub bundle: String,
    /// The claimed domain whose key, or repository, attests it.
    pub domain: String,
    /// The key that signed a token, as the operator fetched it from the issuer.
    pub issuer_key: Option<IssuerKey>,
    /// When the operator received the bundle. A token must have been valid at this time.
    pub received_at: Time,
    pub slug: Slug,
}

pub struct CheckedRun {
    pub attested_by: Attester,
    pub bundle: Digest,
    pub interface: String,
    pub ran_at: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    #[error("the bundle was altered, or is not a bundle: {0}")]
    Altered(String),
    #[error("the bundle uses edition {0}, which this version does not know: upgrade sealgrade")]
    Edition(u32),
    #[error("the bundle is not attested: sign it with the claimed key, or make it in a named repository's workflow")]
    NotAttested,
    #[error("the bundle is for another operator: expected the origin {expected}, found {found}")]
    OtherOperator { expected: String, found: String },
    #[error("the bundle is for another listing: expected {expected}, found {found}")]
    OtherListing { expected: Slug, found: Slug },
    #[error(
        "the bundle is for another revision: expected {expected}, found {found}; download the listing, and run it again"
    )]
    OtherRevision { expected: Digest, found: Digest },
    #[error(
        "the run was made at {ran}, and received at {received}: it must be from the last 7 days, and sealed within a day"
    )]
    OutOfTime { ran: Time, received: Time },
    #[error("the job failed: its answer was of the kind {0}")]
    Failed(Kind),
    #[error("the bundle's requests are not those of a run of this job")]
    Tampered,
    #[error("the bundle was altered after it was signed, or is not signed by the claimed key")]
    BadSignature,
    #[error(transparent)]
    Token(#[from] TokenError),
}

/// The run's progress, and the kind of the job's answer once there is one. A run uses the same procedure as a probe,
/// reduced to opening the interface and doing the job.
pub fn progress(listing: &Listing, start: &RunStart, answers: &Answers) -> (Progress, Option<Kind>) {
    procedure::run_job(start.edition, listing, &start.inputs, &start.interface, start.credential.header(), answers)
}

impl SealedRun {
    pub fn slug(&self) -> &Slug {
        &self.slug
    }

    pub fn domain(&self) -> &str {
        &self.domain
    }

    pub fn check(&self, origin: &str, revision: &Revision, claim: &Claim, now: Time) -> Result<CheckedRun, RunError> {
        let attester = |bundle| self.attestation.check(bundle, claim, self.issuer_key.as_ref(), self.received_at);
        self.check_bundle(origin, revision, now, attester)
    }

    /// Checks all but the attestation. `attester` says who attests the bundle with a given digest.
    pub(crate) fn check_bundle(
        &self,
        origin: &str,
        revision: &Revision,
        now: Time,
        attester: impl FnOnce(Digest) -> Result<Attester, RunError>,
    ) -> Result<CheckedRun, RunError> {
        let Bundle { start, exchanges, text, attestation: None } = Bundle::parse(&self.bundle)? else {
            return Err(RunError::Altered("an attestation is inside it".into()));
        };
        if text != self.bundle {
            return Err(RunError::Altered("it is not as it was written".into()));
        }
        if start.origin != origin {
            return Err(RunError::OtherOperator { expected: origin.to_owned(), found: start.origin });
        }
        if start.slug != self.slug {
            return Err(RunError::OtherListing { expected: self.slug.clone(), found: start.slug });
        }
        if start.revision != revision.digest {
            return Err(RunError::OtherRevision { expected: revision.digest, found: start.revision });
        }
        let (ran, received, digest) = (start.started_at, self.received_at, Digest::of(text.as_bytes()));
        let attested_by = attester(digest)?;
        let is_recent = ran <= received.plus_seconds(CLOCK_SKEW) && received <= ran.plus_seconds(VALID_FOR);
        if !is_recent || received > now || now > received.plus_seconds(IN_THE_INBOX) {
            return Err(RunError::OutOfTime { ran, received });
        }
        replay(&revision.listing.resolve().map_err(|_| RunError::Tampered)?, &start, exchanges)?;
        Ok(CheckedRun { attested_by, bundle: digest, interface: start.interface, ran_at: ran.min(received) })
    }
}

fn replay(listing: &Listing, start: &RunStart, exchanges: Vec<Exchange>) -> Result<(), RunError> {
    let interface = listing.interfaces.iter().find(|interface| interface.id == start.interface);
    let own = interface.and_then(|interface| interface.url()).ok_or(RunError::Tampered)?;
    let is_faithful = |exchange: &Exchange| {
        let url = Url::parse(&exchange.request.url).ok().filter(|url| same_origin(url, own));
        url.is_some_and(|url| start.inputs.network.check_url(&url).is_ok())
            && stripping::is_stripped(start.edition, exchange, own)
    };
    let answers = Answers { exchanges, lookups: Vec::new() };
    let (progress, kind) = progress(listing, start, &answers);
    let is_exact = progress.mismatch.is_none() && progress.readers.iter().all(Option::is_some);
    match kind.filter(|_| is_exact && answers.exchanges.iter().all(is_faithful)) {
        Some(Kind::Success) => Ok(()),
        Some(kind) => Err(RunError::Failed(kind)),
        None => Err(RunError::Tampered),
    }
}
