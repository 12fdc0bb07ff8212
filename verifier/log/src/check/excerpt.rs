//! Some of a log's records, each of which has been shown to be under a signed checkpoint.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fault::{LogError, LogProblem};
use super::seals::Record;
use crate::chain::{ChainError, Envelope, Mark};
use crate::checkpoint::Checkpoint;
use crate::tree::Hash;
use crate::{Digest, proof, tree};

/// Whole lines, without their newlines, by `seq`.
#[derive(Default)]
pub struct Excerpt(BTreeMap<u64, Vec<u8>>);

impl Excerpt {
    /// Adds consecutive lines, from `first` on. `hashes` must prove the last of them to be under the checkpoint, and each
    /// line's `prev` then proves the line before. A stub is refused.
    pub fn add(
        &mut self,
        first: u64,
        lines: Vec<Vec<u8>>,
        hashes: &[Hash],
        checkpoint: &Checkpoint,
    ) -> Result<(), LogError> {
        // The address that the next record names for this one.
        let mut named: Option<Option<Digest>> = None;
        for (position, line) in lines.into_iter().enumerate().rev() {
            let seq = first.saturating_add(position as u64);
            let (record, address) = (split(&line, seq)?, Digest::of(&line));
            match named {
                None => proof::check_inclusion(checkpoint.size, seq, &tree::leaf(&address), hashes, &checkpoint.root)
                    .map_err(|error| LogProblem::NotIncluded(error).at(seq))?,
                Some(prev) if prev == Some(address) => {}
                Some(Some(expected)) => return Err(LogProblem::Changed { expected, found: address }.at(seq)),
                Some(found) => {
                    return Err(LogProblem::Chain(ChainError::WrongPrev { expected: Some(address), found }).at(seq + 1));
                }
            }
            if record.seq != seq {
                return Err(LogProblem::Chain(ChainError::WrongSeq { expected: seq, found: record.seq }).at(seq));
            }
            named = Some(record.prev);
            self.0.insert(seq, line);
        }
        Ok(())
    }

    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn has(&self, mut records: Range<u64>) -> bool {
        records.all(|seq| self.0.contains_key(&seq))
    }

    pub fn record(&self, seq: u64) -> Result<Record<'_>, LogError> {
        let line = self.0.get(&seq).ok_or_else(|| LogProblem::Missing.at(seq))?;
        let Envelope { at, body, kind, prev, .. } = split(line, seq)?;
        Ok(Record { kind, body, prev, mark: Mark { address: Digest::of(line), at, seq }, stub: None })
    }
}

fn split(line: &[u8], seq: u64) -> Result<Envelope<'_>, LogError> {
    Envelope::split(line).map_err(|error| LogProblem::Chain(error).at(seq))
}
