//! `proofs/SLUG.json`: one card's records, with all that shows them to be in the signed log (docs/format.md, "Proofs").
//!
//! The log is public, so anyone can prove that some probe is in it, even one that never settled. The operator therefore
//! signs a [`Statement`] of which records make the card.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::note::{SigningKey, VerifierKey};
use sealgrade_model::listing::Scorecard;
use serde::{Deserialize, Serialize};

use super::{Basis, Heading, Milestones};
use crate::catalog::Entry;

pub const FORMAT: &str = "sealgrade.proof/1";

/// A proof's file. `R` is a record: the JSON of its line in the log.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proof<R> {
    pub format: String,
    pub hand_overs: Vec<HandOver>,
    /// Those of [`Statement::runs`].
    pub runs: Vec<Run<R>>,
    /// Of the statement, by the log's latest key, in base64.
    pub signature: String,
    pub statement: Statement,
}

/// One record, or all of a probe's.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run<R> {
    /// The [tlog-proof](sealgrade_log::tlog_proof) of its last record.
    pub inclusion: String,
    pub records: Vec<R>,
}

/// The operator's word that it published these records as a card. Each number is a record's `seq`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    pub card: Basis,
    pub policy: u64,
    /// The first release that holds all the other records.
    pub release: u64,
    /// The policies of the card's scorecards.
    pub scorecards: Vec<u64>,
}

impl Statement {
    /// `None` for a listing that has no card.
    pub fn of(entry: &Entry, heading: Heading, milestones: &Milestones) -> Option<Self> {
        let (mut card, policy) = (Basis::of(entry)?, *milestones.pins.get(&heading.policy.digest())?);
        // A scan that lacks a newly pinned check cannot be checked alone, and must not take the letter's proof with it.
        card.scan = card
            .scan
            .filter(|_| entry.scans.current.as_ref().is_some_and(|scan| entry.is_covered_by(scan, heading.rubrics)));
        let scored =
            Scorecard::ALL.into_iter().filter(|scorecard| card.scan.is_some() && entry.scan_for(*scorecard).is_some());
        let rubrics = scored.filter_map(|scorecard| heading.rubrics.get(scorecard));
        let scorecards: Vec<_> = rubrics.filter_map(|rubric| milestones.pins.get(&rubric.digest()).copied()).collect();
        let last = card.runs(u64::MAX)?.iter().map(|run| run.end - 1).chain(scorecards.clone()).fold(policy, u64::max);
        Some(Self { card, policy, release: milestones.first_after(last)?.seq, scorecards })
    }

    /// The records that the proof holds, in the order of the log. `None` unless they are where a card's can be.
    pub fn runs(&self) -> Option<Vec<Range<u64>>> {
        let policies: BTreeSet<_> = self.scorecards.iter().copied().chain([self.policy]).collect();
        let end = self.release.checked_add(1).filter(|_| policies.last() < Some(&self.release))?;
        let mut runs = self.card.runs(self.release).filter(|_| self.scorecards.len() <= Scorecard::ALL.len())?;
        runs.extend(policies.into_iter().map(|seq| seq..seq + 1).chain(std::iter::once(self.release..end)));
        runs.sort_by_key(|run| run.start);
        Some(runs)
    }

    /// `checkpoint` is that of the statement's release.
    pub fn sign(&self, checkpoint: &Checkpoint, key: &SigningKey) -> Result<String, CanonicalError> {
        Ok(STANDARD.encode(key.sign(&self.message(checkpoint)?)))
    }

    pub fn is_signed(&self, checkpoint: &Checkpoint, key: &VerifierKey, signature: &str) -> bool {
        let signature = STANDARD.decode(signature).ok().and_then(|bytes| bytes.try_into().ok());
        signature
            .zip(self.message(checkpoint).ok())
            .is_some_and(|(signature, message)| key.verify(&message, &signature))
    }

    /// No origin has a space, so this can never be taken for a checkpoint.
    fn message(&self, checkpoint: &Checkpoint) -> Result<Vec<u8>, CanonicalError> {
        Ok([b"sealgrade card/1\n".as_slice(), checkpoint.text().as_bytes(), &canonical::to_vec(self)?].concat())
    }
}

impl<R: AsRef<[u8]>> Proof<R> {
    /// The file, in canonical JSON. A record's line is that already, so it is copied and not parsed.
    pub fn to_vec(&self) -> Result<Vec<u8>, CanonicalError> {
        let mut runs = Vec::with_capacity(self.runs.len());
        for Run { inclusion, records } in &self.runs {
            let records = records.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(&b',');
            runs.push(
                [br#"{"inclusion":"#, &canonical::to_vec(inclusion)?[..], br#","records":["#, &records, b"]}"].concat(),
            );
        }
        let parts: [&[u8]; 11] = [
            br#"{"format":"#,
            &canonical::to_vec(&self.format)?,
            br#","hand_overs":"#,
            &canonical::to_vec(&self.hand_overs)?,
            br#","runs":["#,
            &runs.join(&b','),
            br#"],"signature":"#,
            &canonical::to_vec(&self.signature)?,
            br#","statement":"#,
            &canonical::to_vec(&self.statement)?,
            b"}",
        ];
        Ok(parts.concat())
    }
}
