//! Where two verified releases differ: one operator's over time, or two operators'.
//!
//! Listings are paired by slug. Different operators choose their own slugs, so their remaining listings are paired by
//! the revision's digest, and then by domains and `job_key`, wherever that matches exactly one listing on each side.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use sealgrade_log::check::files::{Files, PathKind};
use sealgrade_log::checkpoint::{Checkpoint, SignedCheckpoint};
use sealgrade_log::text::printable;
use sealgrade_log::tiles::TileId;
use sealgrade_log::{Digest, Time, layout, proof};
use sealgrade_method::cited::Cited;
use sealgrade_method::policy::{Letter, Outcome};
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::compare::{StepDifference, steps};
use sealgrade_verifier::release::Twin;
use sealgrade_verifier::verify::Verified;
use serde::Serialize;

/// The most bytes read from one file. Any checkpoint or tile is smaller.
const MAX_READ: u64 = 1 << 20;

/// A release, with the files that it was verified from.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub verified: &'a Verified,
    pub files: &'a dyn Files,
}

#[derive(Debug, Serialize)]
pub struct Comparison<'a> {
    pub a: Release<'a>,
    pub b: Release<'a>,
    pub relation: Relation,
    pub policy_differs: bool,
    /// How many pairs are equal in every compared field.
    pub alike: u64,
    pub differences: Vec<Difference<'a>>,
    pub only_a: Vec<Listed<'a>>,
    pub only_b: Vec<Listed<'a>>,
}

#[derive(Debug, Serialize)]
pub struct Release<'a> {
    pub origin: &'a str,
    pub as_of: Time,
    pub release: Digest,
    pub policy: Digest,
    /// The highest edition of the method in its log.
    pub edition: Edition,
    pub records: u64,
    pub signature_checked: bool,
}

/// How the two logs are related.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Same,
    AExtendsB,
    BExtendsA,
    /// The logs have the same origin, but neither extends the other.
    Fork,
    TwoOperators,
}

#[derive(Debug, Serialize)]
pub struct Difference<'a> {
    pub a: Listed<'a>,
    pub b: Listed<'a>,
    pub matched_by: MatchedBy,
    pub revision_differs: bool,
    /// Empty unless both have a card.
    pub steps: Vec<StepDifference<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchedBy {
    Slug,
    Revision,
    DomainsAndJobKey,
}

/// A listing as one release has it.
#[derive(Debug, Serialize)]
pub struct Listed<'a> {
    pub slug: &'a Slug,
    pub vendor: &'a str,
    pub job: &'a str,
    /// The revision that the listing's card is based on, if it has a card.
    pub revision: Digest,
    pub status: Status,
    /// Why it has no card.
    pub reason: Option<&'a str>,
    pub letter: Option<Letter>,
    pub interface: Option<&'a str>,
    pub probed_at: Option<Time>,
    /// For an F, which assesses no step: the exchanges that showed that there is no interface.
    pub evidence: Vec<&'a Cited>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Card,
    Pending,
    Delisted,
}

type Unpaired<'a> = BTreeMap<&'a Slug, &'a Entry>;
type Pair<'a> = ([(&'a Slug, &'a Entry); 2], MatchedBy);

pub fn compare<'a>(a: Side<'a>, b: Side<'a>) -> Comparison<'a> {
    let (relation, a, b) = (relate(a, b), a.verified, b.verified);
    let mut left = [a, b].map(|side| side.entries().collect::<Unpaired>());
    let mut pairs = pair_off(&mut left, MatchedBy::Slug, |slug, _| Some(slug));
    if relation == Relation::TwoOperators {
        pairs.extend(pair_off(&mut left, MatchedBy::Revision, |_, entry| Some(entry.graded().digest.hex())));
        pairs.extend(pair_off(&mut left, MatchedBy::DomainsAndJobKey, |_, entry| {
            let listing = &entry.graded().listing;
            Some((listing.domains.iter().collect::<BTreeSet<_>>(), listing.job_key.as_ref()?))
        }));
    }
    pairs.sort_by_key(|([(slug, _), _], _)| *slug);
    let differences: Vec<_> = pairs.iter().filter_map(|pair| difference([a, b], *pair)).collect();
    let only =
        |side: &'a Verified, left: &Unpaired<'a>| left.iter().map(|(slug, entry)| read(side, slug, entry).0).collect();
    Comparison {
        a: a.into(),
        b: b.into(),
        relation,
        policy_differs: a.policy.digest() != b.policy.digest(),
        alike: (pairs.len() - differences.len()) as u64,
        differences,
        only_a: only(a, &left[0]),
        only_b: only(b, &left[1]),
    }
}

/// Formats an outcome with its acts, such as "workaround (sign_up)".
pub fn outcome_with_acts(outcome: Outcome, acts: &[String]) -> String {
    let outcome = outcome.to_string().replace('_', " ");
    if acts.is_empty() { outcome } else { format!("{outcome} ({})", printable(&acts.join(", "))) }
}

/// A release's checkpoint, with its signature unchecked. That is enough to choose the key to verify it with.
pub fn claimed_checkpoint(files: &dyn Files) -> Option<Checkpoint> {
    Some(SignedCheckpoint::parse(&bytes(files, layout::CHECKPOINT)?).ok()?.unverified().clone())
}

fn relate(a: Side, b: Side) -> Relation {
    let (ours, theirs) = (&a.verified.report, &b.verified.report);
    let extends = |newer: Side, older: Side| {
        let mut tile = |id: TileId| bytes(newer.files, &id.path());
        claimed_checkpoint(older.files).is_some_and(|older| {
            proof::root_at(newer.verified.report.counts.records, older.size, &mut tile).ok() == Some(older.root)
        })
    };
    if ours.origin != theirs.origin {
        return Relation::TwoOperators;
    }
    match (extends(a, b), extends(b, a)) {
        (true, true) => Relation::Same,
        (true, false) => Relation::AExtendsB,
        (false, true) => Relation::BExtendsA,
        (false, false) => Relation::Fork,
    }
}

/// Removes from `left`, and returns as pairs, the listings whose key belongs to exactly one listing on each side.
fn pair_off<'a, K: Ord>(
    left: &mut [Unpaired<'a>; 2],
    by: MatchedBy,
    key: impl Fn(&'a Slug, &'a Entry) -> Option<K>,
) -> Vec<Pair<'a>> {
    let mut holders = BTreeMap::<K, [Vec<&Slug>; 2]>::new();
    for (side, listings) in left.iter().enumerate() {
        for (key, slug) in listings.iter().filter_map(|(slug, entry)| Some((key(slug, entry)?, *slug))) {
            holders.entry(key).or_default()[side].push(slug);
        }
    }
    let pair = |[a, b]: [Vec<&Slug>; 2]| match (a.as_slice(), b.as_slice()) {
        ([a], [b]) => Some(([left[0].remove_entry(*a)?, left[1].remove_entry(*b)?], by)),
        _ => None,
    };
    holders.into_values().filter_map(pair).collect()
}

fn difference<'a>(sides: [&'a Verified; 2], (pair, matched_by): Pair<'a>) -> Option<Difference<'a>> {
    let [(a, ours), (b, theirs)] = [0, 1].map(|side| read(sides[side], pair[side].0, pair[side].1));
    let steps = ours.zip(theirs).map(|(ours, theirs)| steps(&ours, &theirs)).unwrap_or_default();
    let gist = |one: &Listed<'a>| (one.status, one.reason, one.letter, one.interface, one.revision);
    let (differs, revision_differs) = (gist(&a) != gist(&b) || !steps.is_empty(), a.revision != b.revision);
    differs.then_some(Difference { a, b, matched_by, revision_differs, steps })
}

fn read<'a>(side: &'a Verified, slug: &'a Slug, entry: &'a Entry) -> (Listed<'a>, Option<Twin<'a>>) {
    let (twin, revision) = (Twin::of(slug, entry, side.heading()), entry.graded());
    let (status, reason) = match (&twin, &entry.delisted) {
        (Some(_), _) => (Status::Card, None),
        (None, Some(reason)) => (Status::Delisted, Some(reason.as_str())),
        (None, None) => (Status::Pending, entry.waiting_for()),
    };
    let without_interface = twin.iter().filter(|twin| twin.interface.is_none());
    let listed = Listed {
        slug,
        vendor: &revision.listing.vendor,
        job: &revision.listing.job,
        revision: revision.digest,
        status,
        reason,
        letter: twin.as_ref().map(|twin| twin.letter),
        interface: twin.as_ref().and_then(|twin| twin.interface),
        probed_at: twin.as_ref().map(|twin| twin.probed_at),
        evidence: without_interface
            .flat_map(|twin| twin.paths.iter().filter_map(|path| twin.exchange(path.evidence?)))
            .collect(),
    };
    (listed, twin)
}

fn bytes(files: &dyn Files, path: &str) -> Option<Vec<u8>> {
    let PathKind::File(file) = files.open(path).ok()? else { return None };
    let mut bytes = Vec::new();
    file.take(MAX_READ).read_to_end(&mut bytes).ok().map(|_| bytes)
}

impl<'a> From<&'a Verified> for Release<'a> {
    fn from(Verified { report, audit, .. }: &'a Verified) -> Self {
        Self {
            origin: &report.origin,
            as_of: report.as_of,
            release: report.release,
            policy: report.policy,
            edition: audit.catalog.edition,
            records: report.counts.records,
            signature_checked: !report.keys.is_empty(),
        }
    }
}
