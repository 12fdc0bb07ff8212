//! Checks one twin from a partial copy of a release. Inclusion proofs show that its listing, its probe and the release
//! record are in the signed log, and the probe is replayed. Anything that depends on other records, such as there being
//! no later probe, is taken from the twin on trust, and the report says so.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use sealgrade_log::chain::{ChainError, MAX_RECORD, Mark};
use sealgrade_log::check::files::{self, Files};
use sealgrade_log::check::{Batch, LogProblem, Partial};
use sealgrade_log::layout::{segment, segment_of};
use sealgrade_log::text::count;
use sealgrade_log::tiles::TileId;
use sealgrade_log::{Digest, Time, canonical, proof};
use sealgrade_method::policy::{Letter, Pinned};
use sealgrade_method::replay::Concluded;
use sealgrade_method::scorecard::{Rubrics, Scanned};
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

use super::audit::{MAX_PROBE_RECORDS, MAX_RUN};
use super::fault::{Problem, VerifyError};
use super::report::{Readings, write_heading, write_redaction};
use super::runs::{self, out_of_place};
use super::signed::{Signed, Witnessed, check_seal};
use super::{Options, derived, probes};
use crate::catalog::{Change, Entry, Event, Paused, RecordError, may_be_added};
use crate::record::{Admission, Revision};
use crate::redaction::Redacted;
use crate::release::{Heading, Manifest, Records, ScanFacts, ScanTwin, Shared, Twin, Unsettled, layout};

pub struct VerifiedCard {
    pub report: CardReport,
    pub entry: Entry,
    pub policy: Pinned,
}

#[derive(Clone, Debug, Serialize)]
pub struct CardReport {
    pub origin: String,
    pub as_of: Time,
    pub release: Digest,
    pub policy: Digest,
    pub slug: Slug,
    pub letter: Letter,
    pub probed_at: Time,
    /// The time of the scan behind the card's scorecards, if it has any.
    pub scanned_at: Option<Time>,
    /// How many records were proved to be in the log.
    pub records: u64,
    pub readings: Readings,
    /// As the twin states them.
    pub redactions: Vec<Redacted>,
    pub witnesses: Vec<Witnessed>,
    /// The size of the older log that this one was shown to extend.
    pub extends: Option<u64>,
    /// Always false: only verifying the whole log can rule out a later probe.
    pub rules_out_a_later_probe: bool,
}

/// The members of a twin that cannot be derived from the card's own records.
#[derive(Deserialize)]
struct Claims {
    history: Vec<Change>,
    interrupted: u32,
    paused: Option<Paused>,
    records: Records,
    #[serde(default)]
    redactions: Vec<Redacted>,
    replies: crate::replies::ShownReplies,
    scan: Option<ScanFacts>,
    silent: Vec<Silence>,
    superseded: bool,
    unsettled: Option<LaterProbe>,
}

#[derive(Deserialize)]
struct Silence {
    place: String,
    since: Time,
}

#[derive(Deserialize)]
struct LaterProbe {
    at: Time,
    reason: String,
}

/// The segments and tiles needed to check this twin, besides the checkpoint, `release.json` and the policies. `None` if
/// the bytes are not a twin, or its records do not fit in a log of this size.
pub fn files_needed(size: u64, twin: &[u8]) -> Option<BTreeSet<String>> {
    let Claims { records, scan, .. } = serde_json::from_str(str::from_utf8(twin).ok()?).ok()?;
    let admission = scan.as_ref().and_then(|scan| scan.shared.as_ref()).map(|shared| shared.admission);
    if admission.is_some_and(|seq| seq >= size) {
        return None;
    }
    let runs = std::iter::once(records).chain(scan.map(|scan| scan.records)).map(|records| ranges(records, size));
    let runs: Vec<_> = runs.collect::<Option<_>>()?;
    let mut paths = BTreeSet::new();
    for seq in runs.into_iter().flatten().flatten().chain(admission).chain([size - 1]) {
        paths.insert(segment_of(seq));
        let mut note = |id: TileId| {
            paths.insert(id.path());
            Some(vec![0; usize::from(id.width) * 32])
        };
        proof::inclusion(size, seq, &mut note).ok()?;
    }
    Some(paths)
}

pub fn verify(files: &dyn Files, slug: &Slug, options: Options) -> Result<VerifiedCard, VerifyError> {
    let signed = Signed::read(files, options)?;
    let mut log = Partial::new(files, &signed.checkpoint);
    let size = signed.checkpoint.size;
    let last = read(&log, size.saturating_sub(1)..size)?;
    let sealed = log.prove(&last)?.pop().ok_or_else(|| Problem::Log(LogProblem::Missing).in_file(segment(0)))?;
    check_seal(sealed.kind, sealed.body, sealed.mark.seq, signed.release)?;
    let manifest = signed.parse_manifest()?;
    let (policy, rubrics) = read_policies(files, &manifest, options)?;
    let heading =
        Heading { origin: &signed.checkpoint.origin, as_of: sealed.mark.at, policy: &policy, rubrics: &rubrics };
    let extends =
        options.since.map(|older| Ok::<_, VerifyError>(log.check_extends(&signed.older(older)?)?)).transpose()?;

    let path = layout::twin(slug);
    if !manifest.cards.contains_key(slug) {
        return Err(Problem::NoCard(slug.clone()).in_file(layout::MANIFEST));
    }
    let found = files::read(files, &path, layout::MAX_TWIN)?;
    canonical::check(&found).map_err(|error| Problem::NotCanonical(error).in_file(&path))?;
    let not_a_twin = |why: String| Problem::NotATwin(why).in_file(&path);
    let claims: Claims =
        serde_json::from_str(&String::from_utf8_lossy(&found)).map_err(|error| not_a_twin(error.to_string()))?;
    let (entry, mut readings) = replay(&mut log, slug, claims.records, &claims, &policy, options)?;
    // The scan may be of a later revision than the card, and so has an entry of its own.
    let mut scanned = None;
    if let Some(scan) = &claims.scan {
        let sealed_under = scan.shared.as_ref().map_or(slug, |shared| &shared.sealed_under);
        let (mut entry, more) = replay(&mut log, sealed_under, scan.records, &claims, &policy, options)?;
        readings += more;
        let is_allowed = |scan: &Scanned| {
            let named = entry.revision.listing.scorecards();
            scan.observed.keys().all(|scorecard| named.contains(scorecard) || may_be_added(*scorecard, scan.edition))
        };
        let is_allowed = entry.scans.current.as_ref().is_some_and(is_allowed);
        if let Some(Shared { admission, .. }) = scan.shared {
            let is_in_order = (claims.records.listing..size - 1).contains(&admission);
            let (admission, admitted) = is_in_order
                .then(|| prove_admission(&mut log, slug, admission, options))
                .ok_or_else(|| misplaced(slug))??;
            let other = std::mem::replace(&mut entry, Entry::admit(None, admission, admitted));
            entry.inherit_scan(&other.scans, &rubrics, &policy.times);
            if entry.scans.current.is_none() {
                return Err(Problem::ScanNotShared.in_file(&path));
            }
        }
        if !(is_allowed && entry.scans.current.as_ref().is_some_and(|scan| entry.is_covered_by(scan, &rubrics))) {
            return Err(Problem::ScanOutdated.in_file(&path));
        }
        (entry.scans.pinned_until, entry.scans.retried_at) = (scan.pinned_until, scan.retried_at);
        scanned = Some(entry);
    }
    let scan = scanned.as_ref().and_then(|entry| ScanTwin::of(slug, entry, heading));
    let mut scans = manifest.scans;
    scans.remove(slug);
    if let Some(scan) = &scan {
        let (path, expected) = (layout::scan(slug), canonical::to_vec(scan));
        scans.insert(slug.clone(), Digest::of(expected.as_deref().unwrap_or_default()));
        derived::compare_bytes(&path, expected, &files::read(files, &path, layout::MAX_TWIN)?)?;
    }
    if entry.touched_at > heading.as_of {
        let error = ChainError::TimeGoesBack { expected: entry.touched_at, found: heading.as_of };
        return Err(Problem::Log(LogProblem::Chain(error)).at(sealed.mark.seq));
    }

    let unsettled = || Problem::Unsettled(entry.waiting_for().unwrap_or_default().to_owned()).in_file(&path);
    let mut twin = Twin::of(slug, &entry, heading).ok_or_else(unsettled)?.with_replies(claims.replies.clone());
    twin.show_scan(scan);
    if let Some(last) = claims.history.last().filter(|last| last.letter == twin.letter && last.at <= heading.as_of) {
        (twin.history, twin.changed_at) = (&claims.history, last.at);
    }
    (twin.interrupted, twin.superseded) = (claims.interrupted, claims.superseded);
    twin.redactions = &claims.redactions;
    // A paused listing is not probed, so its pause comes after the card's probe.
    twin.paused = claims.paused.as_ref().filter(|paused| (entry.touched_at..=heading.as_of).contains(&paused.at));
    twin.unsettled = claims.unsettled.as_ref().map(|later| Unsettled { at: later.at, reason: &later.reason });
    let projection = twin.project().map_err(|error| Problem::NotCanonical(error).in_file(&path))?;
    derived::compare_bytes(&path, twin.file(projection, signed.release), &found)?;
    let mut cards = manifest.cards;
    cards.insert(slug.clone(), projection);
    let edition = twin.scan.iter().map(|scan| scan.edition).fold(manifest.edition.max(twin.edition), Edition::max);
    let expected = Manifest::new(edition, heading, manifest.previous, manifest.hand_overs, cards, scans);
    derived::compare_bytes(layout::MANIFEST, canonical::to_vec(&expected), &signed.manifest)?;

    let report = CardReport {
        origin: expected.origin,
        as_of: expected.as_of,
        release: signed.release,
        policy: policy.digest(),
        slug: slug.clone(),
        letter: twin.letter,
        probed_at: twin.probed_at,
        scanned_at: twin.scan.as_ref().map(|scan| scan.scanned_at),
        records: log.proved,
        readings,
        redactions: claims.redactions.clone(),
        witnesses: signed.witnesses.clone(),
        extends,
        rules_out_a_later_probe: false,
    };
    Ok(VerifiedCard { report, entry, policy })
}

/// The `seq` ranges of the listing's record and the probe's records. `None` unless they come in that order and before
/// the release record, and the probe is within the limit on records.
fn ranges(Records { listing, probe }: Records, size: u64) -> Option<[Range<u64>; 2]> {
    let is_in_order = listing < probe.first && probe.first < probe.last && probe.last < size.checked_sub(1)?;
    (is_in_order && probe.last - probe.first < MAX_PROBE_RECORDS)
        .then(|| [listing..listing + 1, probe.first..probe.last + 1])
}

fn read(log: &Partial, records: Range<u64>) -> Result<Batch, VerifyError> {
    let first = records.start;
    log.read(records, MAX_RUN)?.ok_or_else(|| Problem::RunTooLarge.at(first))
}

fn read_policies(files: &dyn Files, manifest: &Manifest, options: Options) -> Result<(Pinned, Rubrics), VerifyError> {
    let read = |expected: Digest| {
        let bytes = files::read(files, &layout::policy(expected), MAX_RECORD as u64)?;
        match Digest::of(&bytes) {
            found if found == expected => Ok(bytes),
            found => Err(Problem::Log(LogProblem::Changed { expected, found }).in_file(layout::policy(expected))),
        }
    };
    let is_named = runs::names_a_letter_policy(options, manifest.scorecards.values().copied());
    runs::accept(manifest.policy, is_named, options)
        .map_err(|problem| problem.in_file(layout::policy(manifest.policy)))?;
    let (policy, mut rubrics) = (runs::read_policy(&read(manifest.policy)?, options)?, Rubrics::default());
    for digest in manifest.scorecards.values() {
        rubrics.pin(runs::read_rubric(&read(*digest)?, options)?);
    }
    Ok((policy, rubrics))
}

fn misplaced(slug: &Slug) -> VerifyError {
    Problem::NotATwin("its records are not where a card's can be".into()).in_file(layout::twin(slug))
}

/// Proves that the record `seq`, which lies within the log, admits this slug.
fn prove_admission(
    log: &mut Partial,
    slug: &Slug,
    seq: u64,
    options: Options,
) -> Result<(Admission, Mark), VerifyError> {
    let listing = read(log, seq..seq + 1)?;
    let listing = log.prove(&listing)?;
    let Event::Listing(admission) = runs::read(&listing[0], options)? else {
        return Err(out_of_place("the card's listing", &listing[0]));
    };
    check_slug(slug, &admission.listing.slug, listing[0].mark).map(|()| (admission, listing[0].mark))
}

fn check_slug(expected: &Slug, found: &Slug, mark: Mark) -> Result<(), VerifyError> {
    if expected == found {
        return Ok(());
    }
    Err(Problem::OtherSlug { expected: expected.clone(), found: found.clone() }.at(mark.seq))
}

/// Builds a catalog entry from a listing's record and one probe or scan of it.
fn replay(
    log: &mut Partial,
    slug: &Slug,
    records: Records,
    claims: &Claims,
    policy: &Pinned,
    options: Options,
) -> Result<(Entry, Readings), VerifyError> {
    let [listing, probe] = ranges(records, log.checkpoint.size).ok_or_else(|| misplaced(slug))?;
    let (admission, admitted) = prove_admission(log, slug, listing.start, options)?;
    let probe = read(log, probe)?;
    let probe = log.prove(&probe)?;
    let (whole, cut_short) = runs::split(&probe);
    cut_short?;
    let start = match runs::read(&probe[0], options)? {
        Event::Probe(start, _) if whole.first().is_some_and(|run| run.len() == probe.len()) => start,
        _ => return Err(out_of_place("the card's probe, whole", &probe[0])),
    };
    let first = probe[0].mark;
    check_slug(slug, &start.slug, first)?;
    if !(admitted.at..=first.at).contains(&start.started_at) {
        return Err(Problem::Record(RecordError::StartTime {
            earliest: admitted.at,
            latest: first.at,
            found: start.started_at,
        })
        .at(first.seq));
    }
    let checked = probes::check(&start, &probe, &Revision::new(admission.clone(), admitted), options.evidence)?;
    if let Some(missing) = checked.missing_body {
        return Err(missing.fault(slug));
    }
    let mut entry = Entry::admit(None, admission, admitted);
    if let Concluded::Probe(Some(report)) = &checked.concluded {
        entry.assume(report, claims.silent.iter().map(|silence| (silence.place.as_str(), silence.since)));
    }
    entry.take_in(checked.concluded, policy, first.at);
    Ok((entry, checked.readings))
}

impl fmt::Display for CardReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = format!("the card {} ({}) of {}", self.slug, self.letter, self.origin);
        write_heading(f, &what, self.as_of, [self.release, self.policy], &self.witnesses, self.extends)?;
        writeln!(f, "  {} in the signed log, each by an inclusion proof", count(self.records, "record"))?;
        writeln!(f, "  the probe of {} replayed, and the card derived again from it", self.probed_at)?;
        if let Some(at) = self.scanned_at {
            writeln!(f, "  the scan of {at} replayed, and its scores derived again")?;
        }
        self.readings.write_proved(f)?;
        writeln!(f, "\nNot proved")?;
        writeln!(
            f,
            "  that this is the latest probe: one card's records cannot rule out a later probe, but the whole release can"
        )?;
        writeln!(
            f,
            "  what rests on other records: the card's history, its claim, attestation and vendor run, whether it is superseded, paused or pinned, how long a request \
             has been silent or a web page seen, and the policy's pinning"
        )?;
        self.redactions.iter().try_for_each(|redacted| write_redaction(f, &self.slug, redacted))?;
        self.readings.write_not_proved(f)
    }
}
