//! A log of which only some segments and tiles are available. Each record used is checked by an inclusion proof built
//! from the tiles.

use std::collections::BTreeMap;
use std::ops::Range;

use super::fault::{LogError, LogProblem};
use super::files::{self, Files};
use super::lines::{Batch, Lines};
use super::seals::Record;
use crate::chain::{ChainError, Envelope, Mark};
use crate::checkpoint::Checkpoint;
use crate::tiles::TileId;
use crate::{Digest, layout, proof, tree};

pub struct Partial<'p> {
    files: &'p dyn Files,
    pub checkpoint: &'p Checkpoint,
    tiles: BTreeMap<String, Option<Vec<u8>>>,
    /// How many records have been shown to be in the log.
    pub proved: u64,
}

impl<'p> Partial<'p> {
    pub fn new(files: &'p dyn Files, checkpoint: &'p Checkpoint) -> Self {
        Self { files, checkpoint, tiles: BTreeMap::new(), proved: 0 }
    }

    /// `None` if the records take more than `limit` bytes.
    pub fn read(&self, records: Range<u64>, limit: usize) -> Result<Option<Batch>, LogError> {
        let (mut lines, mut batch) = (Lines::between(self.files, records, self.checkpoint.size), Batch::default());
        while lines.fill(&mut batch)? {
            if batch.size() > limit {
                return Ok(None);
            }
        }
        Ok(Some(batch))
    }

    /// A stub is refused.
    pub fn prove<'b>(&mut self, batch: &'b Batch) -> Result<Vec<Record<'b>>, LogError> {
        let Checkpoint { size, root, .. } = self.checkpoint;
        let records = (batch.first..).zip(0..batch.len()).map(|(seq, position)| {
            let (line, address) = (batch.line(position), Digest::of(batch.line(position)));
            if let Err(stub @ ChainError::Withheld) = Envelope::split(line) {
                return Err(LogProblem::Chain(stub).at(seq));
            }
            let included = proof::inclusion(*size, seq, &mut |id| self.tile(id))
                .and_then(|hashes| proof::check_inclusion(*size, seq, &tree::leaf(&address), &hashes, root));
            included.map_err(|error| LogProblem::NotIncluded(error).at(seq))?;
            let Envelope { at, body, kind, prev, seq: found, .. } =
                Envelope::split(line).map_err(|error| LogProblem::Chain(error).at(seq))?;
            if found != seq {
                return Err(LogProblem::Chain(ChainError::WrongSeq { expected: seq, found }).at(seq));
            }
            self.proved += 1;
            Ok(Record { kind, body, prev, mark: Mark { address, at, seq }, stub: None })
        });
        records.collect()
    }

    pub fn check_extends(&mut self, older: &Checkpoint) -> Result<u64, LogError> {
        let Checkpoint { size, root, .. } = self.checkpoint;
        let extends = proof::consistency(*size, older.size, &mut |id| self.tile(id))
            .and_then(|hashes| proof::check_consistency(*size, older.size, &older.root, &hashes, root));
        extends.map_err(|error| LogProblem::NotConsistent(error).in_file(layout::CHECKPOINT))?;
        Ok(older.size)
    }

    fn tile(&mut self, id: TileId) -> Option<Vec<u8>> {
        let read = |path: &String| files::read_start(self.files, path, u64::from(id.width) * 32).ok().flatten();
        self.tiles.entry(id.path()).or_insert_with_key(read).clone()
    }
}
