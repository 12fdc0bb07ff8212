//! A log of which only some segments and tiles are available. Each record used is checked by an inclusion proof built
//! from the tiles.

use std::collections::BTreeMap;
use std::ops::Range;

use super::excerpt::Excerpt;
use super::fault::{LogError, LogProblem};
use super::files::{self, Files};
use super::lines::{Batch, Lines};
use crate::checkpoint::Checkpoint;
use crate::tiles::TileId;
use crate::{layout, proof};

pub struct Partial<'p> {
    files: &'p dyn Files,
    pub checkpoint: &'p Checkpoint,
    tiles: BTreeMap<String, Option<Vec<u8>>>,
}

impl<'p> Partial<'p> {
    pub fn new(files: &'p dyn Files, checkpoint: &'p Checkpoint) -> Self {
        Self { files, checkpoint, tiles: BTreeMap::new() }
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

    /// Proves that `line` is the record `seq`, and adds it to the excerpt.
    pub fn prove(&mut self, seq: u64, line: &[u8], excerpt: &mut Excerpt) -> Result<(), LogError> {
        let hashes = proof::inclusion(self.checkpoint.size, seq, &mut |id| self.tile(id));
        let hashes = hashes.map_err(|error| LogProblem::NotIncluded(error).at(seq))?;
        excerpt.add(seq, vec![line.to_vec()], &hashes, self.checkpoint)
    }

    /// Whether anything is in the place of the segments that hold these records, even what reading them will refuse.
    pub fn has_segments_of(&self, records: &Range<u64>) -> bool {
        let has = |path: String| !matches!(files::open(self.files, &path), Ok(None));
        let numbers = [records.start, records.end.saturating_sub(1)].map(|seq| seq / layout::SEGMENT);
        numbers.into_iter().all(|number| has(layout::segment(number)) || has(layout::compressed_segment(number)))
    }

    /// Whether the copy has the segments of these records, and the tiles that prove them.
    pub fn can_prove(&mut self, records: &Range<u64>) -> bool {
        let size = self.checkpoint.size;
        self.has_segments_of(records)
            && [records.start, records.end.saturating_sub(1)]
                .into_iter()
                .all(|seq| proof::inclusion(size, seq, &mut |id| self.tile(id)).is_ok())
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
