//! A scan's JSON twin.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use schemars::JsonSchema;
use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::{Digest, Time, is_default};
use sealgrade_method::cited::Cited;
use sealgrade_method::scorecard::{Scanned, Score};
use sealgrade_model::edition::Edition;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Scorecard, Slug};
use serde::{Deserialize, Serialize};

use super::{Board, Heading, Records, ScanBasis};
use crate::catalog::Entry;

const FORMAT: &str = "sealgrade.scan/1";

/// One site's scorecards.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ScanTwin<'a> {
    /// The exchanges that its checks cite, in the order of the log.
    pub exchanges: Cow<'a, [Cited]>,
    #[schemars(extend("const" = FORMAT))]
    pub format: &'static str,
    /// The name of the log.
    pub origin: &'a str,
    pub scan: ScanFacts,
    pub scorecards: BTreeMap<Scorecard, Score<'a>>,
    pub slug: &'a Slug,
    pub vendor: &'a str,
}

/// The scan that scorecards rest on.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScanFacts {
    /// The edition of the method that the scan ran under. Absent for edition 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub edition: Edition,
    pub fresh_until: Time,
    pub network: Network,
    /// Set while the operator has it pinned on the board, which changes neither score nor rank.
    pub pinned_until: Option<Time>,
    pub records: Records,
    /// When a later scan began that was incomplete, and so did not replace this one.
    pub retried_at: Option<Time>,
    pub scanned_at: Time,
    /// Absent for a scan that was sealed under this very listing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared: Option<Shared>,
    pub site: String,
    /// The release was made after `fresh_until`.
    pub stale: bool,
    /// Its manifest score earns the verified badge.
    pub verified: bool,
}

/// A scan that was sealed under another listing of the same site, or under an earlier revision of this one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shared {
    /// The record that admitted this listing. `records.listing` admitted the other.
    pub admission: u64,
    /// The slug in the scan's records.
    pub sealed_under: Slug,
}

impl<'a> ScanTwin<'a> {
    /// `None` for a listing with no complete scan.
    pub fn of(slug: &'a Slug, entry: &'a Entry, heading: Heading<'a>) -> Option<Self> {
        let (scanned, rubrics) = (entry.scans.current.as_ref()?, heading.rubrics);
        let scorecards = entry.scores(rubrics);
        let ScanBasis { records, shared } = ScanBasis::of(entry)?;
        let board = rubrics.get(Scorecard::Manifest).and_then(|rubric| rubric.board);
        let manifest = scorecards.get(&Scorecard::Manifest).and_then(|result| result.score);
        let fresh_until = scanned.at.plus_seconds(heading.policy.times.fresh_for.into());
        let scan = ScanFacts {
            edition: scanned.edition,
            fresh_until,
            network: scanned.network,
            pinned_until: entry.pinned_until(rubrics, heading.as_of),
            records,
            retried_at: entry.scans.retried_at,
            scanned_at: scanned.at,
            shared,
            site: scanned.site.clone(),
            stale: heading.as_of > fresh_until,
            verified: board.is_some_and(|board| manifest >= Some(board.verified_from)),
        };
        let (origin, vendor) = (heading.origin, &entry.revision.listing.vendor);
        Some(Self { exchanges: cited_by(&scorecards, scanned), format: FORMAT, origin, scan, scorecards, slug, vendor })
    }
}

/// The exchanges that these scorecards' checks cite.
fn cited_by<'a>(scorecards: &BTreeMap<Scorecard, Score>, scanned: &'a Scanned) -> Cow<'a, [Cited]> {
    if scanned.observed.keys().eq(scorecards.keys()) {
        return Cow::Borrowed(&scanned.cited);
    }
    let checks = scorecards.keys().filter_map(|scorecard| scanned.observed.get(scorecard)).flat_map(BTreeMap::values);
    let evidence: BTreeSet<_> = checks.flat_map(|check| &check.evidence).collect();
    scanned.cited.iter().filter(|cited| evidence.contains(&cited.address)).cloned().collect()
}

/// The digest of each scan's file, and the board built from the scans.
pub struct ScanFiles<'a> {
    pub digests: BTreeMap<Slug, Digest>,
    pub board: Option<Board<'a>>,
}

impl<'a> ScanFiles<'a> {
    /// Derives each scan's file in parallel and passes it to `each`. If several fail, returns the error of the first in
    /// `entries`.
    pub fn derive<E: Send>(
        heading: Heading<'a>,
        entries: &[(&'a Slug, &'a Entry)],
        each: impl Fn(&Slug, Result<Vec<u8>, CanonicalError>) -> Result<Digest, E> + Sync,
    ) -> Result<Self, E> {
        let twins = entries.par_iter().filter_map(|(slug, entry)| ScanTwin::of(slug, entry, heading));
        let derived =
            twins.map(|twin| Ok(((twin.slug.clone(), each(twin.slug, canonical::to_vec(&twin))?), twin.unranked())));
        let (digests, sites): (_, Vec<_>) = derived.collect::<Vec<_>>().into_iter().collect::<Result<_, E>>()?;
        Ok(Self { digests, board: Board::new(heading, sites.into_iter().flatten().collect()) })
    }
}
