//! A run of records: one record, or all of a probe's, chained onto the log's head.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use sealgrade_log::chain::{Head, MAX_RECORD, Mark};
use sealgrade_log::text::clip;
use sealgrade_log::{Time, canonical};
use sealgrade_method::asking::Answers;
use sealgrade_method::asking::clients::ClientEvent;
use sealgrade_method::cited::Span;
use sealgrade_method::procedure;
use sealgrade_method::replay::{self, Concluded, Ending, Marks, Position, ProbeStart, Replayed};
use sealgrade_model::exchange::Exchange;
use sealgrade_model::listing::Listing;
use sealgrade_verifier::record::{Kind, ProbeEnd};
use sealgrade_verifier::rereading;
use sealgrade_verifier::verify::{MAX_PROBE_RECORDS, MAX_RUN};
use serde::Serialize;

use super::{Result, StoreError};

pub const CRASHED: &str = "sealgrade crashed on one of its answers";
/// An upper bound on the bytes that a record's line adds around its body.
const ENVELOPE: usize = 256;
const MAX_FLAW: usize = 400;

/// A record's kind and canonical body, which can be made before its place in the log is known.
#[derive(Clone)]
pub struct Encoded {
    pub kind: Kind,
    pub body: Vec<u8>,
}

/// A probe that has ended, complete or interrupted, and has been replayed as the verifier will replay it.
pub struct Finished {
    pub start: ProbeStart,
    /// Why it could not be sealed as it happened.
    pub flaw: Option<String>,
    listing: Arc<Listing>,
    answers: Answers,
    replayed: Replayed,
    records: Vec<Encoded>,
}

/// Lines that have been chained.
#[derive(Default)]
pub struct Run {
    pub lines: Vec<u8>,
    pub marks: Vec<Mark>,
}

impl Encoded {
    pub fn new(kind: Kind, body: &impl Serialize) -> Result<Self> {
        Ok(Self { kind, body: canonical::to_vec(body)? })
    }

    /// An upper bound on the bytes of its line.
    pub fn line_size(&self) -> usize {
        self.body.len() + ENVELOPE
    }

    pub fn exchange(exchange: &Exchange) -> Result<Self> {
        Ok(Self { kind: Kind::Exchange, body: exchange.encode()? })
    }
}

impl Finished {
    /// Answers that the verifier would refuse are left out, and then the probe ends as interrupted. The rest are kept,
    /// since one of them may have registered a client. `flaw` is a problem that the caller has already found, such as a
    /// crash.
    pub fn new(
        listing: Arc<Listing>,
        start: ProbeStart,
        mut answers: Answers,
        mut flaw: Option<String>,
    ) -> Result<Self> {
        loop {
            let attempt = catch_unwind(AssertUnwindSafe(|| encode(&listing, &start, &answers)));
            let is_bare = answers.exchanges.is_empty() && answers.lookups.is_empty();
            match attempt.unwrap_or_else(|_| Err((Position::End, CRASHED.to_owned()))) {
                Ok((replayed, records)) if flaw.is_none() || replayed.ending() == Ending::Interrupted || is_bare => {
                    return Ok(Self { start, flaw, listing, answers, replayed, records });
                }
                Ok(_) => leave_out(&mut answers, Position::End),
                Err((_, why)) if is_bare => {
                    return Err(StoreError::Record(format!("the probe of {}: {why}", start.slug)));
                }
                Err((position, why)) => {
                    flaw.get_or_insert_with(|| format!("it cannot be replayed: {}", clip(&why, MAX_FLAW)));
                    leave_out(&mut answers, position);
                }
            }
        }
    }

    pub fn clients(&self) -> &[ClientEvent] {
        &self.replayed.clients
    }

    /// Appends the probe's records to the hash chain at `head`.
    pub fn chain(self, head: &mut Head, now: Time) -> Result<(Run, Concluded)> {
        let first = head.size();
        let run = Run::chain(head, now.max(self.start.started_at), &self.records)?;
        let answers = run.marks.get(1..).and_then(|marks| marks.split_at_checked(self.answers.lookups.len()));
        let (lookups, exchanges) = answers.unwrap_or_default();
        let marks = Marks { exchanges, lookups, records: Span { first, last: head.size() - 1 } };
        let concluded = self.replayed.conclude(&self.listing, &self.start, &self.answers, marks);
        Ok((run, concluded))
    }
}

impl Run {
    pub fn chain(head: &mut Head, now: Time, records: &[Encoded]) -> Result<Self> {
        let mut run = Self::default();
        for record in records {
            let seq = head.size();
            let (line, address) = head.seal(now, record.kind.as_str(), &record.body)?;
            run.lines.extend(line);
            run.lines.push(b'\n');
            run.marks.push(Mark { address, at: head.at().unwrap_or(now), seq });
        }
        Ok(run)
    }

    pub fn last(&self) -> Result<Mark> {
        self.marks.last().copied().ok_or_else(|| StoreError::Record("a run of no records".into()))
    }
}

/// The probe's records, if the verifier would take them. Otherwise the answer at fault, and what is wrong with it.
fn encode(
    listing: &Listing,
    start: &ProbeStart,
    answers: &Answers,
) -> std::result::Result<(Replayed, Vec<Encoded>), (Position, String)> {
    let replayed = rereading::replay(listing, start, answers).map_err(|error| {
        // For a missing request, the replay's error does not name the answer that depended on it, so find that answer
        // here.
        let unasked = || procedure::run(start.edition, listing, &start.inputs, answers).first_unasked();
        let position = if error.at == Position::End { unasked().map(Position::Exchange) } else { None };
        (position.unwrap_or(error.at), error.to_string())
    })?;
    let lookups =
        answers.lookups.iter().enumerate().map(|(at, one)| (Position::Lookup(at), Encoded::new(Kind::Lookup, one)));
    let exchanges =
        answers.exchanges.iter().enumerate().map(|(at, one)| (Position::Exchange(at), Encoded::exchange(one)));
    let end = Encoded::new(Kind::ProbeEnd, &ProbeEnd { ending: replayed.ending(), slug: start.slug.clone() });
    let all = [(Position::End, Encoded::new(Kind::Probe, start))].into_iter().chain(lookups).chain(exchanges);
    let (mut records, mut size) = (Vec::new(), 0);
    for (position, record) in all.chain([(Position::End, end)]) {
        let record = record.map_err(|error| (position, error.to_string()))?;
        let line = record.line_size();
        size += line;
        if line > MAX_RECORD
            || size > replay::sealing_budget(start.edition).unwrap_or(MAX_RUN)
            || records.len() as u64 == MAX_PROBE_RECORDS
        {
            return Err((position, "its records are larger than the log allows".to_owned()));
        }
        records.push(record);
    }
    Ok((replayed, records))
}

/// Removes one answer: the one named, or else the last.
fn leave_out(Answers { exchanges, lookups }: &mut Answers, position: Position) {
    match position {
        Position::Exchange(at) if at < exchanges.len() => drop(exchanges.remove(at)),
        Position::Lookup(at) if at < lookups.len() => drop(lookups.remove(at)),
        _ if exchanges.is_empty() => drop(lookups.pop()),
        _ => drop(exchanges.pop()),
    }
}
