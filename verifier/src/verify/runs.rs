//! Splits records into groups: all the records of one probe, or any other single record. Each group is parsed and
//! checked as far as is possible without the earlier records.

use std::sync::Arc;

use sealgrade_log::Digest;
use sealgrade_log::check::Record;
use sealgrade_log::text::clip;
use sealgrade_method::policy::{self, Pinned, Policy};
use sealgrade_method::replay::Concluded;
use sealgrade_method::scorecard::{self, Rubric, RubricError, Rules};
use serde::Deserialize;

use super::fault::{Problem, VerifyError};
use super::probes::{self, parse};
use super::{Options, stubs};
use crate::catalog::Event;
use crate::record::{Admission, Kind};

/// Returns the complete groups, and the fault that stopped the split, if any. The records of a probe that has not ended
/// yet are left out.
pub(super) fn split<'r, 'b>(records: &'r [Record<'b>]) -> (Vec<&'r [Record<'b>]>, Result<(), VerifyError>) {
    let (mut runs, mut start) = (Vec::new(), 0);
    for (position, record) in records.iter().enumerate() {
        if let Some(Err(fault)) = record.stub.map(|_| stubs::kind_of(record)) {
            return (runs, Err(fault));
        }
        let is_in_probe = position > start;
        let fault = match (Kind::parse(record.kind), is_in_probe) {
            (None, _) => VerifyError::Unsupported(format!("records of the kind {:?}", clip(record.kind, 40))),
            (Some(Kind::Probe), false) | (Some(Kind::Lookup | Kind::Exchange), true) => continue,
            (Some(Kind::Lookup | Kind::Exchange | Kind::ProbeEnd), false) => {
                out_of_place("a probe to open first", record)
            }
            (Some(Kind::ProbeEnd), true) | (_, false) => {
                runs.push(&records[start..=position]);
                start = position + 1;
                continue;
            }
            (_, true) => out_of_place("the open probe to continue or end", record),
        };
        return (runs, Err(fault));
    }
    (runs, Ok(()))
}

/// Reads a group by its first record. A probe comes back as interrupted, until the caller has replayed it.
pub(super) fn read(first: &Record, options: Options) -> Result<Event, VerifyError> {
    Ok(match Kind::parse(first.kind) {
        Some(Kind::Policy) => {
            let policy = read_policy(first.body, options).map_err(|error| error.at(first.mark.seq))?;
            Event::Policy(Arc::new(policy))
        }
        Some(Kind::Scorecard) => {
            Event::Scorecard(Box::new(read_rubric(first.body, options).map_err(|error| error.at(first.mark.seq))?))
        }
        Some(Kind::HandOver) => Event::HandOver(parse(first)?),
        Some(Kind::Listing) => Event::Listing(read_admission(first)?),
        Some(Kind::Delist) => Event::Delist(parse(first)?),
        Some(Kind::Pause) => Event::Pause(parse(first)?),
        Some(Kind::Resume) => Event::Resume(parse(first)?),
        Some(Kind::Pin) => Event::Pin(parse(first)?),
        Some(Kind::Reply) => Event::Reply(parse(first)?),
        Some(Kind::Redaction) => Event::Redaction(probes::parse_with_edition(first)?),
        Some(Kind::Release) => Event::Release(parse(first)?),
        _ => Event::Probe(Box::new(probes::parse_with_edition(first)?), Box::new(Concluded::Probe(None))),
    })
}

/// Parses a policy and checks that it is accepted. Every policy in the log must be, not only the last, because each
/// one's time limits decided whether some probes settled.
pub(super) fn read_policy(bytes: &[u8], options: Options) -> Result<Pinned, VerifyError> {
    check_format(bytes, policy::FORMAT)?;
    let digest = Digest::of(bytes);
    let read = || {
        accept(digest, false, options)?;
        let policy: Policy = sealgrade_log::canonical::parse(bytes).map_err(Problem::NotCanonical)?;
        Pinned::new(policy).map_err(Problem::Policy)
    };
    read().map_err(|problem| problem.in_file(crate::release::layout::policy(digest)))
}

pub(super) fn read_rubric(bytes: &[u8], options: Options) -> Result<Rubric, VerifyError> {
    check_format(bytes, scorecard::FORMAT)?;
    let digest = Digest::of(bytes);
    let refused = |problem: Problem| problem.in_file(crate::release::layout::policy(digest));
    let rules: Rules = sealgrade_log::canonical::parse(bytes).map_err(|error| refused(Problem::NotCanonical(error)))?;
    let rubric = Rubric::try_from(rules).map_err(|error| match error {
        RubricError::UnknownCheck(id) => VerifyError::Unsupported(format!("the check {:?}", clip(&id, 80))),
        error => refused(Problem::Rubric(error)),
    })?;
    accept_rubric(digest, options).map_err(refused)?;
    Ok(rubric)
}

fn check_format(policy: &[u8], known: &str) -> Result<(), VerifyError> {
    #[derive(Deserialize)]
    struct Version {
        format: String,
    }
    match serde_json::from_slice(policy) {
        Ok(Version { format }) if format != known => {
            Err(VerifyError::Unsupported(format!("the policy format {:?}", clip(&format, 80))))
        }
        _ => Ok(()),
    }
}

/// A shipped scorecard policy is always accepted, even if the auditor named a letter policy. Any other must be named.
pub(super) fn accept_rubric(rubric: Digest, options: Options) -> Result<(), Problem> {
    if scorecard::is_shipped(rubric) { Ok(()) } else { accept(rubric, true, options) }
}

/// Whether the auditor named a letter policy, meaning any digest that is not in `rubrics`. If so, the letter policy in
/// force must be one of those named. Naming only scorecard policies does not restrict it.
pub(super) fn names_a_letter_policy(options: Options, rubrics: impl Iterator<Item = Digest> + Clone) -> bool {
    options.policies.iter().any(|named| rubrics.clone().all(|rubric| rubric != *named))
}

/// Accepts a policy that the auditor named. A shipped policy is also accepted, unless `must_be_named` is set.
pub(super) fn accept(policy: Digest, must_be_named: bool, options: Options) -> Result<(), Problem> {
    let by_default = policy::is_shipped(policy) && !must_be_named;
    if by_default || options.any_policy || options.policies.contains(&policy) {
        Ok(())
    } else {
        Err(Problem::PolicyNotAccepted(policy))
    }
}

fn read_admission(record: &Record) -> Result<Admission, VerifyError> {
    let (admission, seq): (Admission, _) = (parse(record)?, record.mark.seq);
    let expected = Admission::digest_of(&admission.listing).map_err(|error| Problem::NotCanonical(error).at(seq))?;
    if expected != admission.revision {
        return Err(Problem::Revision { expected, found: admission.revision }.at(seq));
    }
    let mut resolved = admission.listing.resolve().map_err(|error| Problem::Listing(error).at(seq))?;
    // It is kept for the whole audit, and spare room in these would be most of its size.
    resolved.interfaces.shrink_to_fit();
    resolved.pages.shrink_to_fit();
    Ok(Admission { resolved: Some(Arc::new(resolved)), ..admission })
}

pub(super) fn out_of_place(expected: &'static str, record: &Record) -> VerifyError {
    Problem::OutOfPlace { expected, found: record.kind.to_owned() }.at(record.mark.seq)
}
