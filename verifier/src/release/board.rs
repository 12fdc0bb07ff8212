//! `board.json`: a row for each site, ranked by its manifest score, and the sites that wait for one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use sealgrade_log::{Digest, Time};
use sealgrade_method::scan::CheckResult;
use sealgrade_method::scorecard::Score;
use sealgrade_model::edition::Change;
use sealgrade_model::listing::{Scorecard, Slug};
use serde::Serialize;
use url::Url;

use super::{Heading, ScanFacts, ScanTwin};
use crate::site;

const FORMAT: &str = "sealgrade.board/1";

/// Every site with a manifest score, ranked by that alone.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Board<'a> {
    pub as_of: Time,
    #[schemars(extend("const" = FORMAT))]
    pub format: &'static str,
    pub origin: &'a str,
    pub policy: Digest,
    /// The highest first; equal scores in the order of their slugs.
    pub sites: Vec<Ranked<'a>>,
    /// The sites whose scan left no score yet, in the order of their slugs. That says nothing against them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waiting: Vec<Waiting<'a>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Ranked<'a> {
    pub grade: &'a str,
    /// The site's other listings, in the order of their slugs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_listings: Vec<OtherListing<'a>>,
    /// Equal scores share a rank.
    pub rank: usize,
    pub scan: ScanFacts,
    pub score: u8,
    pub slug: &'a Slug,
    pub vendor: &'a str,
}

/// A site that has been scanned, and has no manifest score yet.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Waiting<'a> {
    /// The site's other listings, in the order of their slugs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_listings: Vec<OtherListing<'a>>,
    /// What the first unmeasured check says. It may quote the site.
    pub reason: &'a str,
    pub scan: ScanFacts,
    pub slug: &'a Slug,
    pub vendor: &'a str,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OtherListing<'a> {
    pub slug: &'a Slug,
    pub vendor: &'a str,
}

/// One listing's manifest result.
pub struct Unranked<'a> {
    /// The grade and the score, or why there are none.
    result: Result<(&'a str, u8), &'a str>,
    scan: ScanFacts,
    slug: &'a Slug,
    vendor: &'a str,
}

/// Why a result that has no score has none.
pub fn why_no_score<'a>(result: &Score<'a>) -> &'a str {
    let unmeasured = result.checks.iter().find(|check| check.result == CheckResult::Unmeasured);
    unmeasured.map_or("too few of its checks apply", |check| check.says)
}

impl<'a> ScanTwin<'a> {
    /// What the board needs of it. `None` if its listing does not name the manifest scorecard.
    pub fn unranked(&self) -> Option<Unranked<'a>> {
        let manifest = self.scorecards.get(&Scorecard::Manifest)?;
        let result = manifest.grade.zip(manifest.score).ok_or_else(|| why_no_score(manifest));
        Some(Unranked { result, scan: self.scan.clone(), slug: self.slug, vendor: self.vendor })
    }
}

impl Unranked<'_> {
    fn is_shared(&self) -> bool {
        self.scan.edition.has(Change::SharedScans)
    }

    /// The highest of a site's listings names its row: one with a score, then with the newest scan, then with the latest
    /// pin, and then the one that was admitted first.
    fn precedence(&self) -> impl Ord + use<> {
        let ScanFacts { records, pinned_until, shared, .. } = &self.scan;
        let admission = shared.as_ref().map_or(records.listing, |shared| shared.admission);
        (self.result.is_ok(), records.probe.first, *pinned_until, Reverse(admission))
    }
}

impl<'a> Board<'a> {
    /// `None` while no manifest policy is pinned.
    pub fn new(heading: Heading<'a>, listings: Vec<Unranked<'a>>) -> Option<Self> {
        let policy = heading.rubrics.get(Scorecard::Manifest)?.digest();
        let (origin, as_of) = (heading.origin, heading.as_of);
        let mut board = Self { as_of, format: FORMAT, origin, policy, sites: Vec::new(), waiting: Vec::new() };
        let mut by_site = BTreeMap::<_, Vec<_>>::new();
        for listing in listings {
            by_site.entry(Url::parse(&listing.scan.site).ok().map(|url| site::key(&url))).or_default().push(listing);
        }
        for listings in by_site.into_values() {
            if listings.iter().any(Unranked::is_shared) {
                board.add(listings);
            } else {
                // Edition 1 gives each listing with a score a row of its own, and shows no other.
                listings.into_iter().filter(|one| one.result.is_ok()).for_each(|one| board.add(vec![one]));
            }
        }
        board.waiting.sort_by_key(|site| site.slug);
        board.sites.sort_by_key(|site| (Reverse(site.score), site.slug));
        let mut above = 0;
        for equals in board.sites.chunk_by_mut(|one, next| one.score == next.score) {
            equals.iter_mut().for_each(|site| site.rank = above + 1);
            above += equals.len();
        }
        Some(board)
    }

    /// Adds one row for the listings of one site.
    fn add(&mut self, mut listings: Vec<Unranked<'a>>) {
        let pinned_until = listings.iter().filter_map(|listing| listing.scan.pinned_until).max();
        listings.sort_by_key(Unranked::precedence);
        let Some(Unranked { result, scan, slug, vendor }) = listings.pop() else { return };
        listings.sort_by_key(|listing| listing.slug);
        let other_listings = listings.iter().map(|one| OtherListing { slug: one.slug, vendor: one.vendor }).collect();
        let scan = ScanFacts { pinned_until, ..scan };
        match result {
            Ok((grade, score)) => self.sites.push(Ranked { grade, other_listings, rank: 0, scan, score, slug, vendor }),
            Err(reason) => self.waiting.push(Waiting { other_listings, reason, scan, slug, vendor }),
        }
    }
}
