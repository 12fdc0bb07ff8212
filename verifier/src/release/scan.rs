//! A scan's JSON twin, and `board.json`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use schemars::JsonSchema;
use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::{Digest, Time, is_default};
use sealgrade_method::cited::Cited;
use sealgrade_method::scorecard::Score;
use sealgrade_model::edition::Edition;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Scorecard, Slug};
use serde::{Deserialize, Serialize};

use super::{Heading, Records};
use crate::catalog::Entry;

const FORMAT: &str = "sealgrade.scan/1";
const BOARD_FORMAT: &str = "sealgrade.board/1";

/// One site's scorecards.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ScanTwin<'a> {
    /// The exchanges that its checks cite, in the order of the log.
    pub exchanges: &'a [Cited],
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
    pub site: String,
    /// The release was made after `fresh_until`.
    pub stale: bool,
    /// Its manifest score earns the verified badge.
    pub verified: bool,
}

/// Every site with a manifest score, ranked by that alone.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Board<'a> {
    pub as_of: Time,
    #[schemars(extend("const" = BOARD_FORMAT))]
    pub format: &'static str,
    pub origin: &'a str,
    pub policy: Digest,
    /// The highest first; equal scores in the order of their slugs.
    pub sites: Vec<Ranked<'a>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ranked<'a> {
    pub grade: &'a str,
    /// Equal scores share a rank.
    pub rank: usize,
    pub scan: ScanFacts,
    pub score: u8,
    pub slug: &'a Slug,
    pub vendor: &'a str,
}

impl<'a> ScanTwin<'a> {
    /// `None` for a listing with no complete scan.
    pub fn of(slug: &'a Slug, entry: &'a Entry, heading: Heading<'a>) -> Option<Self> {
        let (scanned, rubrics) = (entry.scans.current.as_ref()?, heading.rubrics);
        let scorecards = scanned.scores(rubrics);
        let board = rubrics.get(Scorecard::Manifest).and_then(|rubric| rubric.board);
        let manifest = scorecards.get(&Scorecard::Manifest).and_then(|result| result.score);
        let fresh_until = scanned.at.plus_seconds(heading.policy.times.fresh_for.into());
        let scan = ScanFacts {
            edition: scanned.edition,
            fresh_until,
            network: scanned.network,
            pinned_until: entry.pinned_until(rubrics, heading.as_of),
            records: Records { listing: entry.revision.admitted.seq, probe: scanned.records },
            retried_at: entry.scans.retried_at,
            scanned_at: scanned.at,
            site: scanned.site.clone(),
            stale: heading.as_of > fresh_until,
            verified: board.is_some_and(|board| manifest >= Some(board.verified_from)),
        };
        let (origin, vendor) = (heading.origin, &entry.revision.listing.vendor);
        Some(Self { exchanges: &scanned.cited, format: FORMAT, origin, scan, scorecards, slug, vendor })
    }

    /// The scan's row on the board, with the rank not yet set. `None` if it has no manifest score.
    pub fn unranked(&self) -> Option<Ranked<'a>> {
        let result = self.scorecards.get(&Scorecard::Manifest)?;
        let (grade, score) = result.grade.zip(result.score)?;
        Some(Ranked { grade, rank: 0, scan: self.scan.clone(), score, slug: self.slug, vendor: self.vendor })
    }
}

impl<'a> Board<'a> {
    /// `None` while no manifest policy is pinned.
    pub fn new(heading: Heading<'a>, mut sites: Vec<Ranked<'a>>) -> Option<Self> {
        let policy = heading.rubrics.get(Scorecard::Manifest)?.digest();
        sites.sort_by_key(|site| (Reverse(site.score), site.slug));
        let mut above = 0;
        for equals in sites.chunk_by_mut(|one, next| one.score == next.score) {
            equals.iter_mut().for_each(|site| site.rank = above + 1);
            above += equals.len();
        }
        Some(Self { as_of: heading.as_of, format: BOARD_FORMAT, origin: heading.origin, policy, sites })
    }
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
