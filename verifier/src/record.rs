//! The kinds of record, and their bodies (docs/format.md). A probe is one unbroken run: a `probe`, its `lookup`s and
//! `exchange`s, and a `probe_end`.

use std::sync::Arc;

use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::chain::Mark;
use sealgrade_log::{Digest, Time};
use sealgrade_method::replay::{Ending, ProbeStart};
use sealgrade_model::listing::{Declared, InvalidListing, Listing, Slug};
use serde::de::IntoDeserializer;
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::redaction::WITHHELD;
use crate::site;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Its body is the policy itself.
    Policy,
    /// Its body is a scorecard's policy.
    Scorecard,
    /// Its body is a [`sealgrade_log::hand_over::HandOver`].
    HandOver,
    Listing,
    Delist,
    Pause,
    Resume,
    Pin,
    /// Its body is a [`crate::replies::Reply`].
    Reply,
    Probe,
    Lookup,
    Exchange,
    ProbeEnd,
    /// Its body is a [`crate::redaction::Redaction`].
    Redaction,
    Release,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Admission {
    /// Who reviewed it, in the operator's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Says that the listing's last letter was the operator's mistake, and what the mistake was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<String>,
    pub listing: Arc<Declared>,
    /// No part of the record. An audit resolves the listing once, for all its probes.
    #[serde(skip)]
    pub resolved: Option<Arc<Listing>>,
    /// The digest of the listing's canonical JSON.
    pub revision: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delisting {
    pub reason: String,
    pub slug: Slug,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pausing {
    pub reason: String,
    pub slug: Slug,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resuming {
    pub slug: Slug,
}

/// The operator pins a site on the board.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    pub slug: Slug,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProbeEnd {
    pub ending: Ending,
    pub slug: Slug,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReleaseSeal {
    /// The [outline](crate::outline) of the records since the release before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outline: Option<Digest>,
    /// The digest of `release.json`.
    pub release: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<SiteStatement>,
    /// Only these may be sealed after the release with a start before it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub under_way: Vec<UnderWay>,
}

/// A probe or a scan that had started, and was not yet sealed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnderWay {
    pub slug: Slug,
    pub started_at: Time,
}

/// Every input to the release's pages other than the log, so that the pages can be regenerated from the log. No card
/// depends on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SiteStatement {
    /// Where the site is published, with a final slash.
    pub base_url: Option<String>,
    /// The URL of the OAuth client ID metadata document that the site holds, if it holds one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_id_url: Option<String>,
    pub contact: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub footer_links: Vec<FooterLink>,
    /// Whether the operator accepts reports and other replies over HTTP.
    pub intake: bool,
    /// The key that the pages show. A verifier never uses it.
    pub key: String,
    /// The version of sealgrade that made the pages.
    pub made_by: String,
    /// The site's name, if it is not "sealgrade".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The pages that are left out, because the operator has written its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_pages: Vec<String>,
    /// Whether the site holds a proof for each card.
    #[serde(default, skip_serializing_if = "sealgrade_log::is_default")]
    pub proofs: bool,
    /// Whether the operator scans any site on request.
    #[serde(default, skip_serializing_if = "sealgrade_log::is_default")]
    pub public_scans: bool,
    /// Where to get sealgrade and its verifier.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_url: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FooterLink {
    pub text: String,
    pub url: String,
}

/// A listing as it was admitted, with the record that admitted it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    pub listing: Arc<Declared>,
    #[serde(skip)]
    resolved: Option<Arc<Listing>>,
    pub digest: Digest,
    pub admitted: Mark,
    /// Its record is withheld. `listing` then holds only the slug, and cannot be probed.
    #[serde(default, skip_serializing_if = "sealgrade_log::is_default")]
    pub withheld: bool,
}

impl Revision {
    pub fn new(admission: Admission, admitted: Mark) -> Self {
        let Admission { listing, resolved, revision: digest, .. } = admission;
        Self { listing, resolved, digest, admitted, withheld: false }
    }

    /// The listing that this probe or scan follows.
    pub(crate) fn listing_for(&self, start: &ProbeStart) -> Result<Arc<Listing>, InvalidListing> {
        match &self.resolved {
            Some(listing) if start.inputs.scan.is_none() => Ok(listing.clone()),
            _ => site::listing_for(&self.listing, start).map(Arc::new),
        }
    }

    pub(crate) fn withheld(slug: Slug, digest: Digest, admitted: Mark) -> Self {
        let listing = Declared {
            documents: None,
            domains: Vec::new(),
            interfaces: None,
            job: WITHHELD.into(),
            job_key: None,
            no_card: None,
            pages: None,
            product: None,
            public_ids: None,
            scorecards: None,
            site: None,
            vendor: slug.to_string(),
            slug,
        };
        Self { listing: Arc::new(listing), resolved: None, digest, admitted, withheld: true }
    }
}

impl Kind {
    /// `None` for a kind that a later version wrote.
    pub fn parse(name: &str) -> Option<Self> {
        let name: StrDeserializer<Error> = name.into_deserializer();
        Self::deserialize(name).ok()
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Policy => "policy",
            Self::Scorecard => "scorecard",
            Self::HandOver => "hand_over",
            Self::Listing => "listing",
            Self::Delist => "delist",
            Self::Pause => "pause",
            Self::Resume => "resume",
            Self::Pin => "pin",
            Self::Reply => "reply",
            Self::Probe => "probe",
            Self::Lookup => "lookup",
            Self::Exchange => "exchange",
            Self::ProbeEnd => "probe_end",
            Self::Redaction => "redaction",
            Self::Release => "release",
        }
    }

    /// With its article, such as "a hand-over".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Policy => "a policy",
            Self::Scorecard => "a scorecard's policy",
            Self::HandOver => "a hand-over",
            Self::Listing => "a listing",
            Self::Delist => "a delisting",
            Self::Pause => "a pause",
            Self::Resume => "the end of a pause",
            Self::Pin => "a pin",
            Self::Reply => "a reply",
            Self::Probe => "the start of a probe",
            Self::Lookup => "a look-up",
            Self::Exchange => "an exchange",
            Self::ProbeEnd => "the end of a probe",
            Self::Redaction => "a redaction",
            Self::Release => "a release",
        }
    }

    /// Only a record about one listing or one company may be. Every card rests on the others.
    pub fn may_be_withheld(self) -> bool {
        !matches!(self, Self::Policy | Self::Scorecard | Self::HandOver | Self::Redaction | Self::Release)
    }
}

impl Admission {
    pub fn new(listing: Declared) -> Result<Self, CanonicalError> {
        let revision = Self::digest_of(&listing)?;
        Ok(Self { by: None, correction: None, listing: Arc::new(listing), resolved: None, revision })
    }

    pub fn digest_of(listing: &Declared) -> Result<Digest, CanonicalError> {
        Ok(Digest::of(&canonical::to_vec(listing)?))
    }
}
