//! Checks one twin from a partial copy of a release. The card's records come from the log's segments if the copy has them,
//! and otherwise from the card's proof.

use std::collections::BTreeSet;
use std::ops::Range;

use sealgrade_log::chain::MAX_RECORD;
use sealgrade_log::check::files::{self, Files};
use sealgrade_log::check::{Excerpt, LogProblem, Partial};
use sealgrade_log::layout::{segment, segment_of};
use sealgrade_log::tiles::TileId;
use sealgrade_log::{Digest, Time, canonical, proof};
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Slug;
use serde::Deserialize;

use super::proof::Opened;
use super::replay::Replayed;
use super::report::CardReport;
use super::{VerifiedCard, replies};
use crate::catalog::{Change, Paused, open_correction};
use crate::redaction::Redacted;
use crate::release::{
    Basis, Heading, Manifest, Records, ScanBasis, ScanFacts, ScanTwin, Silence, Twin, Unsettled, layout,
};
use crate::replies::ShownReplies;
use crate::verify::report::redaction_in_words;
use crate::verify::signed::{Signed, check_seal};
use crate::verify::{MAX_RUN, Options, Problem, VerifyError, derived, probes, runs};

const TWINS_WORD: &str = "what the JSON twin says about other records: the card's history, reports and interrupted \
                          probes, and whether it is superseded, paused or pinned";
const REPLIES: &str = "that the twin's claim, attestation or vendor run came from the vendor, and is still valid";
const OTHER_FILES: &str = "any file but the card's twin and its scan's, such as its page, its badge or the index";

/// The members of a twin that cannot be derived from the card's own records.
#[derive(Deserialize)]
struct Claims {
    history: Vec<Change>,
    interrupted: u32,
    paused: Option<Paused>,
    records: Records,
    #[serde(default)]
    redactions: Vec<Redacted>,
    replies: ShownReplies,
    scan: Option<ScanFacts>,
    silent: Vec<Silence>,
    superseded: bool,
    unsettled: Option<LaterProbe>,
}

#[derive(Deserialize)]
struct LaterProbe {
    at: Time,
    reason: String,
}

/// The segments and tiles needed to check this twin, besides the checkpoint, `release.json` and the policies. `proof` is the
/// card's, if the copy has that and the last record's file. `None` if the bytes are not a twin and a proof, or the records do not fit in
/// a log of this size.
pub fn files_needed(size: u64, slug: &Slug, twin: &[u8], proof: Option<&[u8]>) -> Option<BTreeSet<String>> {
    let claims: Claims = serde_json::from_slice(twin).ok()?;
    let (mut paths, last) = (BTreeSet::new(), size.checked_sub(1)?);
    let mut from_segments = claims.runs(slug, last)?;
    let mut note = |id: TileId| {
        paths.insert(id.path());
        Some(vec![0; usize::from(id.width) * 32])
    };
    match proof.map(|file| Opened::from(file, Options::for_reading(None))) {
        Some(opened) => {
            let Opened { checkpoint, excerpt, .. } = opened.ok()?;
            from_segments.retain(|run| !excerpt.has(run.clone()));
            proof::consistency(size, checkpoint.size.min(size), &mut note).ok()?;
        }

        None => from_segments.push(last..size),
    }
    for seq in from_segments.iter().cloned().flatten().chain([last]) {
        proof::inclusion(size, seq, &mut note).ok()?;
    }
    paths.extend(from_segments.into_iter().flatten().map(segment_of));
    Some(paths)
}

pub fn verify(files: &dyn Files, slug: &Slug, options: Options) -> Result<VerifiedCard, VerifyError> {
    let signed = Signed::read(files, options)?;
    let (mut log, mut excerpt) = (Partial::new(files, &signed.checkpoint), Excerpt::default());
    let last = prove_last_record(files, &mut log, &mut excerpt)?;
    let sealed = excerpt.record(last)?;
    check_seal(sealed.kind, sealed.body, last, signed.release)?;
    let manifest = signed.parse_manifest()?;
    let (policy, rubrics) = read_policies(files, &manifest, options)?;
    let heading =
        Heading { origin: &signed.checkpoint.origin, as_of: sealed.mark.at, policy: &policy, rubrics: &rubrics };
    let extends =
        options.since.map(|older| Ok::<_, VerifyError>(log.check_extends(&signed.older(older)?)?)).transpose()?;

    if !manifest.cards.contains_key(slug) {
        return Err(Problem::NoCard(slug.clone()).in_file(layout::MANIFEST));
    }
    let path = layout::twin(slug);
    let found = files::read(files, &path, layout::MAX_TWIN)?;
    canonical::check(&found).map_err(|error| Problem::NotCanonical(error).in_file(&path))?;
    let not_a_twin = |why: String| Problem::NotATwin(why).in_file(&path);
    let claims: Claims = serde_json::from_slice(&found).map_err(|error| not_a_twin(error.to_string()))?;
    let cited =
        claims.runs(slug, last).ok_or_else(|| not_a_twin("its records are not where a card's can be".into()))?;
    let excerpt = prove_runs(files, &mut log, slug, cited, options)?;

    let mut replayed =
        Replayed::of(&claims.basis(slug), &excerpt, heading, last, options, &|start, records, revision| {
            probes::check(start, records, revision, options.evidence)
        })?;
    replies::check(&claims.replies, &replayed.entry.revision, &excerpt, heading, options)?;
    if let Some((entry, scan)) = replayed.scanned.as_mut().zip(claims.scan.as_ref()) {
        (entry.scans.pinned_until, entry.scans.retried_at) = (scan.pinned_until, scan.retried_at);
    }
    let (twin, scan) = replayed.twins(slug, heading)?;
    let scan = check_scan(files, slug, scan)?;
    let mut twin = claims.complete(twin, replayed.entry.touched_at, heading.as_of);
    let projection = twin.project().map_err(|error| Problem::NotCanonical(error).in_file(&path))?;
    derived::compare_bytes(&path, twin.file(projection, signed.release), &found)?;

    let Manifest { mut cards, mut scans, edition, previous, hand_overs, .. } = manifest;
    cards.insert(slug.clone(), projection);
    scans.remove(slug);
    scans.extend(scan.map(|digest| (slug.clone(), digest)));
    let edition = twin.scan.iter().map(|scan| scan.edition).fold(edition.max(twin.edition), Edition::max);
    let expected = Manifest::new(edition, heading, previous, hand_overs, cards, scans);
    derived::compare_bytes(layout::MANIFEST, canonical::to_vec(&expected), &signed.manifest)?;
    check_no_other_version(files, slug, scan.is_some())?;

    let (proved, witnesses) = ((&excerpt, replayed.readings), signed.witnesses.clone());
    let mut report =
        CardReport { extends, ..CardReport::new(&twin, heading, signed.release, proved, witnesses, options)? };
    report.not_proved.splice(1..1, claims.not_proved(slug));
    Ok(VerifiedCard { report, entry: replayed.entry, policy })
}

impl Claims {
    fn basis(&self, slug: &Slug) -> Basis {
        let scan = self.scan.as_ref().map(|scan| ScanBasis { records: scan.records, shared: scan.shared.clone() });
        Basis { records: self.records, scan, silent: self.silent.clone(), slug: slug.clone() }
    }

    /// All the records that the twin cites. `None` unless they are where a card's can be, before the record `last`.
    fn runs(&self, slug: &Slug, last: u64) -> Option<Vec<Range<u64>>> {
        let replies = replies::cited(&self.replies).map(|seq| (seq < last).then(|| seq..seq + 1));
        self.basis(slug).runs(last)?.into_iter().map(Some).chain(replies).collect()
    }

    /// Adds what the twin says of other records, as far as that is possible for a probe that was sealed at `sealed_at`.
    fn complete<'t>(&'t self, twin: Twin<'t>, sealed_at: Time, as_of: Time) -> Twin<'t> {
        let mut twin = twin.with_replies(self.replies.clone());
        if let Some(last) = self.history.last().filter(|last| last.letter == twin.letter && last.at <= as_of) {
            (twin.history, twin.changed_at, twin.correction) = (&self.history, last.at, open_correction(&self.history));
        }
        // Scores are always those of the current revision, so they show whether that is the card's.
        let scored = self.basis(twin.slug).scan.map(|scan| scan.admission());
        twin.superseded = scored.map_or(self.superseded, |admission| admission != self.records.listing);
        (twin.interrupted, twin.redactions) = (self.interrupted, &self.redactions);
        // A paused listing is not probed, so its pause comes after the card's probe.
        twin.paused = self.paused.as_ref().filter(|paused| (sealed_at..=as_of).contains(&paused.at));
        twin.unsettled = self.unsettled.as_ref().map(|later| Unsettled { at: later.at, reason: &later.reason });
        twin
    }

    fn not_proved(&self, slug: &Slug) -> Vec<String> {
        let replies = replies::cited(&self.replies).next().map(|_| REPLIES.to_owned());
        let redactions = self.redactions.iter().map(|redacted| redaction_in_words(slug, redacted));
        [TWINS_WORD.to_owned()].into_iter().chain(replies).chain(redactions).chain([OTHER_FILES.to_owned()]).collect()
    }
}

/// Adds the log's last record to the excerpt, and returns its `seq`.
fn prove_last_record(files: &dyn Files, log: &mut Partial, excerpt: &mut Excerpt) -> Result<u64, VerifyError> {
    let size = log.checkpoint.size;
    let last = size.checked_sub(1).ok_or_else(|| Problem::Log(LogProblem::Missing).in_file(segment(0)))?;
    match files::read_start(files, layout::LAST_RECORD, MAX_RECORD as u64) {
        Ok(Some(line)) if !log.has_segments_of(&(last..size)) => {
            log.prove(last, &line, excerpt).map_err(|error| VerifyError::from(error).in_file(layout::LAST_RECORD))?;
        }
        _ => prove_from_segments(log, last..size, excerpt)?,
    }
    Ok(last)
}

fn prove_runs(
    files: &dyn Files,
    log: &mut Partial,
    slug: &Slug,
    runs: Vec<Range<u64>>,
    options: Options,
) -> Result<Excerpt, VerifyError> {
    let (path, mut excerpt) = (layout::proof(slug), Excerpt::default());
    if !runs.iter().all(|run| log.can_prove(run))
        && let Some(file) = files::read_start(files, &path, layout::MAX_PROOF)?
    {
        // The release's own checkpoint has the cosignatures, and it vouches for the proof's by extending it.
        let opened = Opened::from(&file, Options::for_reading(options.key)).map_err(|error| error.in_proof(&path))?;
        log.check_extends(&opened.checkpoint).map_err(|error| VerifyError::from(error).in_proof(&path))?;
        if opened.statement.card.slug != *slug {
            let found = opened.statement.card.slug;
            return Err(Problem::NotAProof(format!("it is for {found}, not {slug}")).in_file(path));
        }
        excerpt = opened.excerpt;
    }
    for run in runs {
        if !excerpt.has(run.clone()) {
            prove_from_segments(log, run, &mut excerpt)?;
        }
    }
    Ok(excerpt)
}

fn prove_from_segments(log: &mut Partial, run: Range<u64>, excerpt: &mut Excerpt) -> Result<(), VerifyError> {
    let batch = log.read(run.clone(), MAX_RUN)?.ok_or_else(|| Problem::RunTooLarge.at(run.start))?;
    Ok(run.zip(0..batch.len()).try_for_each(|(seq, position)| log.prove(seq, batch.line(position), excerpt))?)
}

/// Compares the scan's file with its twin, and returns its digest.
fn check_scan(files: &dyn Files, slug: &Slug, scan: Option<ScanTwin>) -> Result<Option<Digest>, VerifyError> {
    let Some(scan) = scan else { return Ok(None) };
    let path = layout::scan(slug);
    let found = files::read(files, &path, layout::MAX_TWIN)?;
    derived::compare_bytes(&path, canonical::to_vec(&scan), &found).map(|()| Some(Digest::of(&found)))
}

/// Refuses a scan's file beside a card that has no scan, and any file that a host could serve in place of a checked one.
fn check_no_other_version(files: &dyn Files, slug: &Slug, has_scan: bool) -> Result<(), VerifyError> {
    let own = [layout::twin(slug), layout::scan(slug)];
    let compressed = own.iter().flat_map(|path| layout::COMPRESSED.map(|ending| format!("{path}.{ending}")));
    for path in compressed.chain((!has_scan).then(|| layout::scan(slug))) {
        if files::open(files, &path)?.is_some() {
            return Err(Problem::Log(LogProblem::Stray).in_file(path));
        }
    }
    Ok(())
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
