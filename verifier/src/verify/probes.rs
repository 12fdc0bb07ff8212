//! Checks one probe's records: replays the probe and, if the private bodies are available, checks each reading against
//! its body.

use std::sync::Arc;

use sealgrade_log::chain::Mark;
use sealgrade_log::check::Record;
use sealgrade_log::check::files::{self, Files};
use sealgrade_log::{Digest, canonical};
use sealgrade_method::asking::Answers;
use sealgrade_method::cited::Span;
use sealgrade_method::replay::{
    self, Concluded, Marks, Position, ProbeStart, ReplayError, Replayed, Tampering, sealing_budget,
};
use sealgrade_model::edition::{Edition, UnknownEdition};
use sealgrade_model::exchange::Exchange;
use sealgrade_model::listing::{Listing, Slug};
use sealgrade_model::reading::MAX_OPENAPI_BODY;
use serde::{Deserialize, Serialize};

use super::audit::MAX_PROBE_RECORDS;
use super::fault::{Problem, VerifyError};
use super::report::Readings;
use crate::record::{Kind, ProbeEnd, Revision};
use crate::rereading;

pub(super) struct Checked {
    pub concluded: Concluded,
    pub readings: Readings,
    /// The probe's first kept body that is missing from the evidence.
    pub missing_body: Option<MissingBody>,
}

#[derive(Clone, Copy)]
pub(super) struct MissingBody {
    pub body: Digest,
    pub seq: u64,
}

impl MissingBody {
    pub fn fault(&self, card: &Slug) -> VerifyError {
        Problem::BodyWithheld(card.clone()).of_record(evidence_file(self.body), self.seq)
    }
}

pub(super) fn parse<'b, T: Deserialize<'b> + Serialize>(record: &Record<'b>) -> Result<T, VerifyError> {
    canonical::parse(record.body).map_err(not_canonical(record))
}

fn not_canonical(record: &Record) -> impl Fn(canonical::CanonicalError) -> VerifyError {
    |error| Problem::NotCanonical(error).at(record.mark.seq)
}

/// Parses a body that has an `edition`. One that this version does not know calls for an upgrade.
pub(super) fn parse_with_edition<'b, T: Deserialize<'b> + Serialize>(record: &Record<'b>) -> Result<T, VerifyError> {
    parse(record).map_err(|malformed| match Edition::check_known_in(record.body) {
        Err(UnknownEdition(edition)) => VerifyError::Unsupported(format!("edition {edition} of the method")),
        Ok(()) => malformed,
    })
}

/// A probe's records, parsed and replayed.
struct Parsed {
    listing: Arc<Listing>,
    answers: Answers,
    replayed: Replayed,
    places: Places,
}

/// Where a probe's records lie in the log.
struct Places {
    exchanges: Vec<Mark>,
    lookups: Vec<Mark>,
    records: Span,
}

/// `records` run from the `probe` to its `probe_end`.
pub(super) fn check(
    start: &ProbeStart,
    records: &[Record],
    revision: &Revision,
    evidence: Option<&dyn Files>,
) -> Result<Checked, VerifyError> {
    let parsed = parse_and_replay(start, records, revision, rereading::replay)?;
    let (Parsed { listing, answers, replayed, places }, mut checked, mut missing_body) = (&parsed, 0, None);
    let Some(evidence) = evidence else { return Ok(parsed.conclude(start, 0, None)) };
    for (position, (exchange, mark)) in answers.exchanges.iter().zip(&places.exchanges).enumerate() {
        let Some(body) = exchange.response().map(|response| &response.body) else { continue };
        let Some(digest) = body.digest else { continue };
        match read_body(evidence, digest, body.size, mark.seq)? {
            Some(body) => {
                rereading::check_body(listing, replayed, position, exchange, &body)
                    .map_err(|error| places.blame(error))?;
                checked += 1;
            }
            None => missing_body = missing_body.or(Some(MissingBody { body: digest, seq: mark.seq })),
        }
    }
    Ok(parsed.conclude(start, checked, missing_body))
}

/// Like [`check`], but takes every reading as it was sealed, even that of an empty body. It calls no parser of bodies, so the
/// verifier for JavaScript need hold none.
pub(super) fn check_without_bodies(
    start: &ProbeStart,
    records: &[Record],
    revision: &Revision,
) -> Result<Checked, VerifyError> {
    Ok(parse_and_replay(start, records, revision, replay::replay)?.conclude(start, 0, None))
}

fn parse_and_replay(
    start: &ProbeStart,
    records: &[Record],
    revision: &Revision,
    replay: fn(&Listing, &ProbeStart, &Answers) -> Result<Replayed, ReplayError>,
) -> Result<Parsed, VerifyError> {
    let (first, last) = (&records[0], &records[records.len() - 1]);
    if records.len() as u64 > MAX_PROBE_RECORDS {
        return Err(Problem::RunTooLarge.at(first.mark.seq));
    }
    let size: usize = records.iter().map(|record| record.body.len()).sum();
    if sealing_budget(start.edition).is_some_and(|budget| size > budget) {
        return Err(Problem::Tampered(Box::new(Tampering::OverBudget)).at(first.mark.seq));
    }
    check_revision(start, revision, first.mark.seq)?;
    let listing = revision.listing_for(start).map_err(|error| Problem::Listing(error).at(revision.admitted.seq))?;
    let mut answers = Answers { exchanges: Vec::with_capacity(records.len()), lookups: Vec::new() };
    let (mut marks, mut lookups) = (Vec::<Mark>::with_capacity(records.len()), Vec::new());
    for record in &records[1..records.len() - 1] {
        if record.kind == Kind::Exchange.as_str() {
            answers.exchanges.push(Exchange::parse(record.body).map_err(not_canonical(record))?);
            marks.push(record.mark);
        } else {
            answers.lookups.push(parse(record)?);
            lookups.push(record.mark);
        }
    }
    let end: ProbeEnd = parse(last)?;
    if end.slug != start.slug {
        return Err(Problem::OtherSlug { expected: start.slug.clone(), found: end.slug }.at(last.mark.seq));
    }

    let places = Places { exchanges: marks, lookups, records: Span { first: first.mark.seq, last: last.mark.seq } };
    let replayed = replay(&listing, start, &answers).map_err(|error| places.blame(error))?;
    replayed.check_ending(end.ending).map_err(|error| places.blame(error))?;
    Ok(Parsed { listing, answers, replayed, places })
}

impl Parsed {
    /// `checked` is how many readings were checked against their bodies.
    fn conclude(self, start: &ProbeStart, checked: u64, missing_body: Option<MissingBody>) -> Checked {
        let Self { listing, answers, replayed, places: Places { exchanges, lookups, records } } = self;
        let responses = answers.exchanges.iter().filter_map(Exchange::response);
        let (all, kept) =
            (responses.clone().count() as u64, responses.filter(|one| one.body.digest.is_some()).count() as u64);
        let readings = Readings { checked, unchecked: kept - checked, without_body: all - kept };
        let marks = Marks { exchanges: &exchanges, lookups: &lookups, records };
        Checked { concluded: replayed.conclude(&listing, start, &answers, marks), readings, missing_body }
    }
}

impl Places {
    fn blame(&self, ReplayError { at, problem }: ReplayError) -> VerifyError {
        let mark = match at {
            Position::Exchange(position) => self.exchanges.get(position),
            Position::Lookup(position) => self.lookups.get(position),
            Position::End => None,
        };
        Problem::Tampered(problem).at(mark.map_or(self.records.last, |mark| mark.seq))
    }
}

pub(super) fn check_revision(start: &ProbeStart, revision: &Revision, seq: u64) -> Result<(), VerifyError> {
    let (expected, found) = (revision.digest, start.revision);
    if expected == found { Ok(()) } else { Err(Problem::Revision { expected, found }.at(seq)) }
}

fn evidence_file(body: Digest) -> String {
    format!("the evidence's {}", body.hex())
}

fn read_body(evidence: &dyn Files, digest: Digest, size: u32, seq: u64) -> Result<Option<Vec<u8>>, VerifyError> {
    let Some(body) = files::read_start(evidence, &digest.hex(), MAX_OPENAPI_BODY as u64)? else { return Ok(None) };
    let found = Digest::of(&body);
    if found == digest && body.len() == size as usize {
        return Ok(Some(body));
    }
    let (expected, found) = (format!("{size} bytes with the digest {digest}"), format!("{} with {found}", body.len()));
    Err(Problem::Body { expected, found }.of_record(evidence_file(digest), seq))
}
