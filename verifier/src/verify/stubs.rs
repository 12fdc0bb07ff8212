//! Reads the runs that have stubs, and holds stubs to the whole records that an auditor has seen before.

use std::collections::BTreeMap;

use sealgrade_log::chain::Envelope;
use sealgrade_log::check::files::Files;
use sealgrade_log::check::{Batch, Lines, Record};
use sealgrade_log::layout::SEGMENT;
use sealgrade_log::{Digest, canonical};
use sealgrade_method::replay::ProbeStart;
use sealgrade_model::facts::Fact;
use sealgrade_model::listing::Slug;

use super::audit::MAX_PROBE_RECORDS;
use super::fault::{Problem, VerifyError};
use super::probes::{parse, parse_with_edition};
use crate::catalog::{Catalog, Gap, RecordError};
use crate::record::{Kind, ProbeEnd};
use crate::redaction::{RedactionError, Remains, Withheld};

/// Each listing's lasting gates, with the `seq` of the revision that they are of.
pub(super) struct Gates(Vec<(Slug, u64, (String, Fact))>);

pub(super) fn refusal(error: RedactionError, seq: u64) -> VerifyError {
    Problem::Record(RecordError::Redaction(error)).at(seq)
}

/// The kind that a stub states, if a record of that kind may be withheld.
pub(super) fn kind_of(stub: &Record) -> Result<Kind, VerifyError> {
    let seq = stub.mark.seq;
    match Kind::parse(stub.kind) {
        Some(kind) if kind.may_be_withheld() => Ok(kind),
        Some(kind) => Err(refusal(RedactionError::Protected { seq, kind }, seq)),
        // A stub is not sealed, so its kind is no reason to ask for an upgrade.
        None => Err(refusal(RedactionError::WrongRemains, seq)),
    }
}

/// Reads a run that cannot be replayed. Its stubs must all leave the same, and its whole records must be canonical.
pub(super) fn read_gap(records: &[Record]) -> Result<Gap, VerifyError> {
    let (first, last) = (&records[0], &records[records.len() - 1]);
    if records.len() as u64 > MAX_PROBE_RECORDS {
        return Err(Problem::RunTooLarge.at(first.mark.seq));
    }
    let (kind, wrong) = (kind_of(first)?, |record: &Record| refusal(RedactionError::WrongRemains, record.mark.seq));
    let start = first.stub.is_none().then(|| parse_with_edition::<ProbeStart>(first)).transpose()?;
    let remains = match &start {
        Some(start) => Remains { slug: Some(start.slug.clone()), ..Remains::default() },
        None => parse(first)?,
    };
    let owner = remains.owner(kind).ok_or_else(|| wrong(first))?;
    let mut stubs = Vec::new();
    for record in records {
        let (address, seq) = (record.mark.address, record.mark.seq);
        match record.stub {
            Some(_) if parse::<Remains>(record)? != remains => return Err(wrong(record)),
            Some(stub) => stubs.push(Withheld { address, kind: kind_of(record)?, seq, stub }),
            None => canonical::check(record.body).map_err(|error| Problem::NotCanonical(error).at(seq))?,
        }
    }
    let end = last.stub.is_none().then(|| parse::<ProbeEnd>(last)).transpose()?;
    if let Some((end, slug)) = end.as_ref().zip(owner.slug()).filter(|(end, slug)| end.slug != **slug) {
        return Err(Problem::OtherSlug { expected: slug.clone(), found: end.slug.clone() }.at(last.mark.seq));
    }
    Ok(Gap { kind, owner, remains, stubs, start, ending: end.map(|end| end.ending) })
}

/// Where an `older` release of `size` records still has a withheld record, checks that its stub is the one that follows
/// from it. `stubs` has the digest of each. The older copy need not be whole, so what it lacks is passed over.
pub(super) fn check_against(older: &dyn Files, size: u64, stubs: &BTreeMap<u64, Withheld>) -> Result<(), VerifyError> {
    let mut segments: Vec<_> = stubs.range(..size).map(|(seq, _)| seq / SEGMENT).collect();
    segments.dedup();
    for first in segments.into_iter().map(|number| number * SEGMENT) {
        let (mut lines, mut batch) = (Lines::between(older, first..first + SEGMENT, size), Batch::default());
        while lines.fill(&mut batch).unwrap_or(false) {
            for (seq, named) in stubs.range(batch.first..batch.first + batch.len() as u64) {
                if is_misstated(batch.line((seq - batch.first) as usize), named) {
                    return Err(refusal(RedactionError::Misstated, *seq));
                }
            }
            batch.clear();
        }
    }
    Ok(())
}

fn is_misstated(line: &[u8], named: &Withheld) -> bool {
    let Some(whole) = Envelope::split(line).ok().filter(|_| Digest::of(line) == named.address) else { return false };
    match named.kind {
        _ if whole.kind != named.kind.as_str() => true,
        // Only the two ends of a probe name its listing, and those are held to it.
        Kind::Lookup | Kind::Exchange => false,
        kind => Remains::of(kind, whole.body)
            .and_then(|remains| canonical::to_vec(&remains).ok())
            .is_none_or(|remains| Digest::of(&whole.stub(&remains)) != named.stub),
    }
}

impl Gates {
    pub fn of(catalog: &Catalog) -> Self {
        let of_each = catalog.entries.iter().flat_map(|(slug, entry)| {
            entry.lasting_gates().map(|gate| (slug.clone(), entry.revision.admitted.seq, gate.clone()))
        });
        Self(of_each.collect())
    }

    /// Checks that no redaction has made `later` forget one of them.
    pub fn check_kept(&self, later: &Catalog) -> Result<(), VerifyError> {
        for (slug, admitted, gate) in &self.0 {
            if let Some(entry) = later.entries.get(slug)
                && entry.revision.admitted.seq == *admitted
                && !entry.revision.withheld
                && entry.lasting_gates().all(|kept| kept != gate)
            {
                let seq = entry.redactions.last().map_or(*admitted, |redacted| redacted.seq);
                return Err(refusal(RedactionError::GateDropped(slug.clone()), seq));
            }
        }
        Ok(())
    }
}
