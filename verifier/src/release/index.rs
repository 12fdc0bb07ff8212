//! `index.json`: every admitted listing as a card, pending or delisted, with all that a list page needs.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use sealgrade_log::{Digest, Time};
use sealgrade_method::policy::{Letter, Outcome};
use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Scorecard, Slug};
use serde::Serialize;

use super::{Heading, JobStatus, Label, Twin};
use crate::catalog::{Correction, Entry, Paused};

const FORMAT: &str = "sealgrade.index/1";

/// Each list is in the order of its slugs.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Index<'a> {
    /// When the release was sealed.
    pub as_of: Time,
    pub cards: Vec<Row<'a>>,
    pub delisted: Vec<ListingWithoutCard<'a>>,
    #[schemars(extend("const" = FORMAT))]
    pub format: &'static str,
    pub origin: &'a str,
    /// No probe of these has settled.
    pub pending: Vec<ListingWithoutCard<'a>>,
    /// The digest of the policy that gave the letters. Absent, like each `paused`, in a release of edition 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<Digest>,
    /// The digest of `release.json`.
    pub release: Digest,
}

/// A card in brief. Each member means what it does in the twin.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Row<'a> {
    pub changed_at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<&'a Correction>,
    pub domains: &'a [String],
    pub fresh_until: Time,
    pub job: &'a str,
    pub job_key: Option<&'a str>,
    pub job_status: JobStatus,
    pub label: Label,
    pub letter: Letter,
    pub network: Network,
    pub outcomes: Outcomes,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paused: Option<Option<&'a Paused>>,
    pub probed_at: Time,
    pub product: Option<&'a str>,
    /// Of its scorecards, where it has any.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scores: BTreeMap<Scorecard, Option<u8>>,
    pub slug: &'a Slug,
    pub stale: bool,
    pub superseded: bool,
    pub vendor: &'a str,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Outcomes {
    pub authority: Outcome,
    pub confirm: Outcome,
    pub discover: Outcome,
    pub onboard: Outcome,
    pub pay: Outcome,
    pub sustain: Outcome,
}

/// A listing with no card.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Without")]
pub struct ListingWithoutCard<'a> {
    pub job: &'a str,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paused: Option<Option<&'a Paused>>,
    pub reason: &'a str,
    pub slug: &'a Slug,
    pub vendor: &'a str,
}

impl<'a> Index<'a> {
    /// `edition` is the release's. `cards` has one row for each of the `entries` that has a twin.
    pub fn new(
        edition: Edition,
        heading: Heading<'a>,
        release: Digest,
        mut cards: Vec<Row<'a>>,
        entries: impl IntoIterator<Item = (&'a Slug, &'a Entry)>,
    ) -> Self {
        let (mut pending, mut delisted, is_fuller) = (Vec::new(), Vec::new(), edition.has(Change::FullerIndex));
        if !is_fuller {
            cards.iter_mut().for_each(|row| row.paused = None);
        }
        for (slug, entry) in entries.into_iter().filter(|(_, entry)| entry.settled.is_none()) {
            let (listing, paused) = (&entry.revision.listing, is_fuller.then_some(entry.paused.as_ref()));
            let without =
                |reason| ListingWithoutCard { job: &listing.job, paused, reason, slug, vendor: &listing.vendor };
            match &entry.delisted {
                Some(reason) => delisted.push(without(reason)),
                None => pending.push(without(entry.waiting_for().unwrap_or_default())),
            }
        }
        let policy = is_fuller.then(|| heading.policy.digest());
        Self { as_of: heading.as_of, cards, delisted, format: FORMAT, origin: heading.origin, pending, policy, release }
    }
}

impl<'a> From<&Twin<'a>> for Row<'a> {
    fn from(twin: &Twin<'a>) -> Self {
        let [discover, authority, onboard, pay, confirm, sustain] = twin.steps.each_ref().map(|step| step.outcome);
        Self {
            changed_at: twin.changed_at,
            correction: twin.correction,
            domains: twin.domains,
            fresh_until: twin.fresh_until,
            job: twin.job,
            job_key: twin.job_key,
            job_status: twin.job_status,
            label: twin.label,
            letter: twin.letter,
            network: twin.network,
            outcomes: Outcomes { authority, confirm, discover, onboard, pay, sustain },
            paused: Some(twin.paused),
            probed_at: twin.probed_at,
            product: twin.product,
            scores: twin.scorecards.iter().map(|(name, result)| (*name, result.score)).collect(),
            slug: twin.slug,
            stale: twin.stale,
            superseded: twin.superseded,
            vendor: twin.vendor,
        }
    }
}

impl Outcomes {
    pub fn in_order(&self) -> [Outcome; 6] {
        [self.discover, self.authority, self.onboard, self.pay, self.confirm, self.sustain]
    }
}
