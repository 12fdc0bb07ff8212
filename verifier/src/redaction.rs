//! Redactions (docs/format.md). A withheld record's line becomes a stub, whose body is its [`Remains`]. A later
//! [`Redaction`] must name every stub. `catalog/withholding.rs` says what each does to a listing.

use std::fmt;

use schemars::JsonSchema;
use sealgrade_log::{Digest, Time, canonical};
use sealgrade_model::edition::Edition;
use sealgrade_model::facts::Fact;
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

use crate::record::{Admission, Kind};
use crate::replies::Reply;

/// The most bytes in a redaction's reason.
pub const MAX_REASON: usize = 1024;
/// What is shown in place of a withheld text.
pub const WITHHELD: &str = "(withheld)";

/// The body of a `redaction` record. Its records are all of one listing, or all claims and lapses of one domain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redaction {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// The log's highest edition, which a withheld record may have been the only one to have.
    pub edition: Edition,
    /// The gates that the listing's probes have seen, each with the position of its interface. A gate can only hold a
    /// letter down, so it outlasts the records that showed it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<(usize, Fact)>,
    pub reason: String,
    /// In the order of the log.
    pub records: Vec<Withheld>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slug: Option<Slug>,
}

/// One record that a redaction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withheld {
    pub address: Digest,
    pub kind: Kind,
    pub seq: u64,
    /// The digest of its stub, which nothing else seals.
    pub stub: Digest,
}

/// What a stub keeps of its record's body: only what the record was about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remains {
    /// For a reply that a company sent, or a lapse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// For a listing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<Digest>,
    /// For all but a claim and a lapse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slug: Option<Slug>,
}

/// Whose records a redaction withholds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Listing(Slug),
    Domain(String),
}

/// A redaction in brief, as a card shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Redacted {
    pub at: Time,
    /// In the operator's words.
    pub reason: String,
    /// How many records it withholds.
    pub records: u64,
    /// The number of the redaction's own record.
    pub seq: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum RedactionError {
    #[error("record {seq} is {}, which can never be withheld", .kind.in_words())]
    Protected { seq: u64, kind: Kind },
    #[error(
        "the redaction names record {0}, which is not withheld, or is another listing's, or was named by a redaction before"
    )]
    NotWithheld(u64),
    #[error("the stub that replaces record {0} is not the one that the redaction names")]
    OtherStub(u64),
    #[error(
        "a redaction must have one slug or one domain, its records in order, and a reason of up to {MAX_REASON} bytes"
    )]
    Malformed,
    #[error("its body is withheld, and no redaction names it")]
    Unexplained,
    #[error("its body is withheld, and its stub is not valid for a record of this kind")]
    WrongRemains,
    #[error("the stub that replaces it misstates its time, its kind or its listing: the older release has the record")]
    Misstated,
    #[error("a redaction leaves out a gate that the earlier audit saw for {0}, and so could raise its letter")]
    GateDropped(Slug),
}

impl Redaction {
    pub fn owner(&self) -> Option<Owner> {
        Owner::of(&self.slug, &self.domain).filter(|_| self.slug.is_none() || self.domain.is_none())
    }

    pub fn in_brief(&self, seq: u64, at: Time) -> Redacted {
        Redacted { at, reason: self.reason.clone(), records: self.records.len() as u64, seq }
    }
}

impl Remains {
    /// What withholding leaves of a record that starts a run. Each later record of a probe leaves the same as its first.
    /// `None` if it cannot be withheld, or is malformed.
    pub fn of(kind: Kind, body: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct About {
            slug: Slug,
        }
        Some(match kind {
            _ if !kind.may_be_withheld() => return None,
            Kind::Listing => {
                let Admission { listing, revision, .. } = canonical::parse(body).ok()?;
                Self { domain: None, revision: Some(revision), slug: Some(listing.slug.clone()) }
            }
            Kind::Reply => {
                let reply: Reply = canonical::parse(body).ok()?;
                Self { domain: reply.domain().map(Into::into), revision: None, slug: reply.slug().cloned() }
            }
            _ => Self { slug: Some(serde_json::from_slice::<About>(body).ok()?.slug), ..Self::default() },
        })
    }

    /// `None` unless these are the remains of a record of this kind.
    pub fn owner(&self, kind: Kind) -> Option<Owner> {
        let fits = self.revision.is_some() == (kind == Kind::Listing) && (self.domain.is_none() || kind == Kind::Reply);
        Owner::of(&self.slug, &self.domain).filter(|_| fits)
    }
}

impl Owner {
    pub(crate) fn of(slug: &Option<Slug>, domain: &Option<String>) -> Option<Self> {
        slug.clone().map(Self::Listing).or_else(|| domain.clone().map(Self::Domain))
    }

    pub fn slug(&self) -> Option<&Slug> {
        if let Self::Listing(slug) = self { Some(slug) } else { None }
    }

    pub fn domain(&self) -> Option<&str> {
        if let Self::Domain(domain) = self { Some(domain) } else { None }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listing(slug) => slug.fmt(f),
            Self::Domain(domain) => write!(f, "the claim on {}", sealgrade_log::text::printable(domain)),
        }
    }
}
