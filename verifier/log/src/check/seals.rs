//! Checks that the lines are the log that was signed: the chain, the tree, its tiles, and the checkpoint's root. It
//! knows nothing of what a record means.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rayon::prelude::*;

use super::fault::{LogError, LogProblem};
use super::files::{self, Files};
use super::lines::{Batch, Lines};
use crate::chain::{ChainError, Envelope, Head, Mark};
use crate::checkpoint::Checkpoint;
use crate::tiles::{Tile, TileId, WIDTH};
use crate::tree::{self, Hash, Tree};
use crate::{Digest, layout, proof};

/// A record whose frame has been read.
pub struct Record<'b> {
    pub kind: &'b str,
    pub body: &'b [u8],
    pub prev: Option<Digest>,
    pub mark: Mark,
    /// If its body is withheld, the digest of the stub that stands for it. The seals then prove only its address.
    pub stub: Option<Digest>,
}

pub struct Seals<'f> {
    files: &'f dyn Files,
    checkpoint: &'f Checkpoint,
    /// Checkpoints that the log must extend.
    older: &'f [&'f Checkpoint],
    /// How many records an earlier audit has read.
    audited: u64,
    head: Head,
    tree: Tree,
    /// The kind and body of the last record, once it has been read.
    last: Option<(String, Vec<u8>)>,
    ends_with_a_stub: bool,
    /// The first tile that does not match the lines. It is reported only once the lines prove to be the signed ones,
    /// since until then the lines may be what is wrong.
    wrong_tile: Option<LogError>,
}

impl<'f> Seals<'f> {
    /// Continues from `head` and `tree`, the end of the records that an earlier audit has read.
    pub fn new(
        files: &'f dyn Files,
        checkpoint: &'f Checkpoint,
        older: &'f [&'f Checkpoint],
        head: Head,
        tree: Tree,
    ) -> Result<Self, LogError> {
        if let Some(older) = older.iter().find(|older| older.size > checkpoint.size) {
            return Err(LogProblem::Shorter { older: older.size, size: checkpoint.size }.in_file(layout::CHECKPOINT));
        }
        let seals = Self {
            files,
            checkpoint,
            older,
            audited: head.size(),
            head,
            tree,
            last: None,
            ends_with_a_stub: false,
            wrong_tile: None,
        };
        // Audited records are not read again, so a checkpoint that ends among them is checked with a consistency proof
        // from the tiles.
        for older in older.iter().filter(|older| older.size <= seals.audited) {
            let mut tile = |id: TileId| files::read_start(files, &id.path(), u64::from(id.width) * 32).ok().flatten();
            if (older.size, older.root) != (seals.audited, seals.tree.root()) {
                proof::consistency(checkpoint.size, older.size, &mut tile)
                    .and_then(|hashes| {
                        proof::check_consistency(checkpoint.size, older.size, &older.root, &hashes, &checkpoint.root)
                    })
                    .map_err(|error| LogProblem::NotConsistent(error).in_file(layout::CHECKPOINT))?;
            }
        }
        Ok(seals)
    }

    pub fn origin(&self) -> &'f str {
        &self.checkpoint.origin
    }

    /// Parses the frame of each line, and adds the lines not seen before to the chain and the tree.
    pub fn follow<'b>(&mut self, batch: &'b Batch) -> Result<Vec<Record<'b>>, LogError> {
        let split = (0..batch.len()).into_par_iter().with_min_len(64).map(|position| {
            Envelope::read(batch.line(position)).map(|(envelope, address)| (envelope, address, tree::leaf(&address)))
        });
        let mut records = Vec::with_capacity(batch.len());
        for (seq, (position, read)) in (batch.first..).zip(split.collect::<Vec<_>>().into_iter().enumerate()) {
            let (envelope, address, leaf) = read.map_err(|error| LogProblem::Chain(error).at(seq))?;
            if seq == self.head.size() {
                self.head.follow(&envelope, address).map_err(|error| self.blame(error, seq))?;
                self.grow(leaf)?;
            }
            records.push(Record {
                kind: envelope.kind,
                body: envelope.body,
                prev: envelope.prev,
                mark: Mark { address, at: envelope.at, seq },
                stub: envelope.withheld.map(|_| Digest::of(batch.line(position))),
            });
        }
        if let Some(last) = records.last().filter(|last| last.mark.seq + 1 == self.checkpoint.size) {
            self.ends_with_a_stub = last.stub.is_some();
            self.last = Some((last.kind.to_owned(), last.body.to_vec()));
            self.check_root()?;
        }
        Ok(records)
    }

    pub fn follow_the_rest(&mut self, lines: &mut Lines) -> Result<(), LogError> {
        let mut batch = Batch::default();
        while lines.fill(&mut batch)? {
            self.follow(&batch)?;
            batch.clear();
        }
        Ok(())
    }

    /// The kind and body of the log's last record. `None` if an earlier audit had already read it.
    pub fn last_record(&self) -> Option<(&str, &[u8])> {
        self.last.as_ref().map(|(kind, body)| (kind.as_str(), body.as_slice()))
    }

    /// Call after the last line. Checks the root and the partial tiles, and that the last line is no stub, since no
    /// later record could vouch for it.
    pub fn finish(&mut self) -> Result<(Head, Tree), LogError> {
        self.check_root()?;
        if self.ends_with_a_stub {
            return Err(LogProblem::Chain(ChainError::Withheld).at(self.checkpoint.size.saturating_sub(1)));
        }
        self.tree.partial_tiles().iter().try_for_each(|tile| self.check_tile(tile))?;
        self.wrong_tile.take().map_or(Ok(()), Err)?;
        Ok((self.head.clone(), self.tree.clone()))
    }

    fn grow(&mut self, leaf: Hash) -> Result<(), LogError> {
        self.tree.push(leaf).iter().try_for_each(|tile| self.check_tile(tile))?;
        match self.older.iter().find(|older| older.size == self.tree.size() && older.root != self.tree.root()) {
            Some(older) => {
                let (expected, found) = (STANDARD.encode(older.root), STANDARD.encode(self.tree.root()));
                Err(LogProblem::Fork { size: older.size, expected, found }.in_file(layout::CHECKPOINT))
            }
            None => Ok(()),
        }
    }

    fn check_root(&self) -> Result<(), LogError> {
        if self.tree.root() == self.checkpoint.root {
            return Ok(());
        }
        let (expected, found) = (STANDARD.encode(self.checkpoint.root), STANDARD.encode(self.tree.root()));
        let last = self.checkpoint.size.saturating_sub(1);
        // The chain is intact, so either only the last record was changed, or every record from some point on was
        // sealed again.
        match self
            .head
            .last()
            .filter(|address| self.published_leaf(last).is_some_and(|leaf| leaf != tree::leaf(address)))
        {
            Some(_) => Err(LogProblem::Root { expected, found }.at(last)),
            None => Err(LogProblem::Root { expected, found }.in_file(layout::CHECKPOINT)),
        }
    }

    fn check_tile(&mut self, tile: &Tile) -> Result<(), LogError> {
        let path = tile.id.path();
        let found = files::read_start(self.files, &path, tile.hashes.len() as u64)?;
        if self.wrong_tile.is_none() && found.as_ref() != Some(&tile.hashes) {
            let problem = found.map_or(LogProblem::Missing, |found| {
                let position = tile.hashes.iter().zip(&found).take_while(|(one, other)| one == other).count() / 32;
                let hash = |hashes: &[u8]| hashes.chunks(32).nth(position).map_or("nothing".into(), hex::encode);
                LogProblem::Tile { position, expected: hash(&tile.hashes), found: hash(&found) }
            });
            self.wrong_tile = Some(problem.in_file(path));
        }
        Ok(())
    }

    /// If a record's `prev` does not match the record before it, either one may have been changed. The published tiles
    /// show which.
    fn blame(&self, error: ChainError, seq: u64) -> LogError {
        match error {
            ChainError::WrongPrev { expected: Some(expected), found: Some(found) } if seq == self.audited => {
                LogProblem::Rewritten { expected, found }.at(seq - 1)
            }
            ChainError::WrongPrev { expected: Some(actual), found: Some(named) }
                if self.published_leaf(seq - 1) == Some(tree::leaf(&named)) =>
            {
                LogProblem::Changed { expected: named, found: actual }.at(seq - 1)
            }
            error => LogProblem::Chain(error).at(seq),
        }
    }

    fn published_leaf(&self, seq: u64) -> Option<Hash> {
        let (index, width) = (seq / WIDTH as u64, WIDTH as u64);
        let id = TileId { level: 0, index, width: (self.checkpoint.size - index * width).min(width) as u16 };
        let hashes = files::read_start(self.files, &id.path(), 32 * width).ok()??;
        hashes.chunks_exact(32).nth((seq % width) as usize)?.try_into().ok()
    }
}
