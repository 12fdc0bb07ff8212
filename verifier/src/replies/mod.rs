//! What people say back to a card: a report, a company's claim, a request to reassess, an attestation, a vendor's own
//! run (docs/guides/vendors.md). The operator and the verifier admit each by the same rules here.
//!
//! No reply can change a step or a letter. Grading reads only a [`Settled`](crate::catalog::Settled) probe, and the
//! only part of a listing's entry that [`Reply::apply`] can modify is its [`Replies`].

mod company;
mod listed;
mod request;

use sealgrade_log::chain::Mark;
use sealgrade_log::{Digest, Time};
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

pub use self::company::Company;
pub use self::listed::{Attested, Claimed, Replies, RunShown, ShownReplies, Subject};
pub use self::request::{Act, Request, SignedRequest};
use crate::vendor_run::{RunError, SealedRun};

/// The body of a `reply` record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// A report, by anyone, that a card's evidence is outdated. Its text stays with the operator and is not sealed.
    Report {
        slug: Slug,
    },
    /// A claim, a request to reassess or an attestation. For a claim, the log only has the operator's assertion that it
    /// saw the proof.
    Signed(Box<SignedRequest>),
    /// The operator's statement that a claim's proof has been removed.
    Lapse {
        domain: String,
    },
    VendorRun(Box<SealedRun>),
}

/// Why a reply is not admitted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the listing {0} is not admitted here: index.json lists the slugs")]
    NotListed(Slug),
    #[error("no listing here has the domain {0}: claim one of a listing's own domains")]
    NoSuchDomain(String),
    #[error("the listing {0} has no card yet, so there is no evidence to be outdated")]
    NoCard(Slug),
    #[error("the card is already reported, and can be reported again from {0}")]
    AlreadyReported(Time),
    #[error("the signature is not by the key that the request names: sign it again")]
    BadSignature,
    #[error("it is meant for another operator: expected the origin {expected}, found {found}")]
    OtherOrigin { expected: String, found: String },
    #[error(
        "it was signed at {signed}, which is more than 7 days before {now}, or after it: check the clock, and sign it again"
    )]
    OutOfTime { signed: Time, now: Time },
    #[error("it has been admitted before, or is older than the current claim: sign a new one")]
    Replayed,
    #[error("it was made before {0}, when a reply of this company was withheld: make a new one")]
    BeforeRedaction(Time),
    #[error("the domain {0} is not claimed: claim it first")]
    NotClaimed(String),
    #[error("the key is not the one that has claimed {0}: use that key, or claim the domain again")]
    NotTheClaimant(String),
    #[error("the domain {domain} is not among the domains of the listing {slug}")]
    OtherCompany { domain: String, slug: Slug },
    #[error("it is for another revision of the listing: expected {expected}, found {found}")]
    OtherRevision { expected: Digest, found: Digest },
    #[error("the quota of {what} is used up until {until}")]
    Quota { what: &'static str, until: Time },
    #[error("a claim may name at most {0} repositories, each by numeric ids and a short name")]
    Repositories(usize),
    #[error(transparent)]
    Run(#[from] RunError),
}

/// Where and when a reply is to be sealed.
#[derive(Clone, Copy)]
pub struct SealContext<'a> {
    pub origin: &'a str,
    pub mark: Mark,
}

impl Reply {
    /// The listing that it is about. A claim and a lapse are about every listing of their domain.
    pub fn slug(&self) -> Option<&Slug> {
        match self {
            Self::Report { slug } => Some(slug),
            Self::Signed(signed) => signed.request.act.slug(),
            Self::Lapse { .. } => None,
            Self::VendorRun(run) => Some(run.slug()),
        }
    }

    /// The domain of the company whose claim this reply relies on or concerns. `None` for a report.
    pub fn domain(&self) -> Option<&str> {
        match self {
            Self::Report { .. } => None,
            Self::Signed(signed) => Some(signed.key.name()),
            Self::Lapse { domain } => Some(domain),
            Self::VendorRun(run) => Some(run.domain()),
        }
    }

    /// Checks this reply and applies it. `company` is the state of [`Self::domain`], and `subjects` are the listed
    /// entries that the reply is about. On a refusal they may be partly modified, so the caller must discard them.
    pub fn apply(&self, context: SealContext, company: &mut Company, subjects: &mut [Subject]) -> Result<(), Refusal> {
        let now = context.mark.at;
        let domain = self.domain().unwrap_or_default();
        let Some(slug) = self.slug() else {
            if let Self::Signed(signed) = self {
                subjects.first().ok_or_else(|| Refusal::NoSuchDomain(domain.to_owned()))?;
                company.admit(signed, context)?;
            } else {
                company.lapse(domain)?;
            }
            subjects.iter_mut().for_each(|subject| subject.replies.see_claim(domain, company.claim()));
            return Ok(());
        };
        let subject = subjects.first_mut().ok_or_else(|| Refusal::NotListed(slug.clone()))?;
        if self.domain().is_some_and(|domain| !subject.revision.listing.domains.iter().any(|own| own == domain)) {
            return Err(Refusal::OtherCompany { domain: domain.to_owned(), slug: slug.clone() });
        }
        match self {
            Self::Report { .. } => subject.report(now),
            Self::Signed(signed) => {
                company.admit(signed, context)?;
                match &signed.request.act {
                    Act::Attest { revision, .. } => subject.attest(domain, *revision, context.mark),
                    _ => subject.reassess(now),
                }
            }
            Self::VendorRun(sealed) => {
                let claim = company.claim().ok_or_else(|| Refusal::NotClaimed(domain.to_owned()))?;
                let run = sealed.check(context.origin, subject.revision, claim, now)?;
                company.check_made_at(run.ran_at)?;
                company.spend(run.bundle, now)?;
                subject.run(run, context.mark);
                Ok(())
            }
            Self::Lapse { .. } => Ok(()),
        }
    }
}
