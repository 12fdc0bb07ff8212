//! Cheap queries about the end of the log and the schedule, for callers that poll and hold no lock.

use rusqlite::OptionalExtension;
use sealgrade_log::chain::Head;
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::tree::Tree;
use sealgrade_log::{Digest, Time, proof};
use sealgrade_verifier::outline::Outline;
use sealgrade_verifier::record::ReleaseSeal;

use super::{Result, Store, damaged, from_json, records};
use crate::system::clock::{self, Dispute};

/// Why the log does not extend a checkpoint.
#[derive(Debug, thiserror::Error)]
pub enum Divergence {
    #[error("it belongs to the log {0}")]
    Origin(String),
    #[error("it has {signed} records, and this log only {size}")]
    Behind { signed: u64, size: u64 },
    #[error("its {0} records are not this log's first ones")]
    Forked(u64),
}

impl Store {
    /// `None` if the log extends the checkpoint. No signature is checked, because only this log can have the same root
    /// hash.
    pub fn divergence(&self, older: &Checkpoint) -> Result<Option<Divergence>> {
        let tree: Tree = self.value("tree")?.unwrap_or_default();
        if older.origin != self.key()?.name() {
            return Ok(Some(Divergence::Origin(older.origin.clone())));
        }
        if older.size > tree.size() {
            return Ok(Some(Divergence::Behind { signed: older.size, size: tree.size() }));
        }
        let root = proof::root_at(tree.size(), older.size, &mut |id| self.tile_of(&tree, id).ok()?).map_err(damaged)?;
        Ok((root != older.root).then_some(Divergence::Forked(older.size)))
    }

    /// Fails if other hosts' `Date` headers have shown our clock to be wrong, and it has not been corrected since.
    pub fn check_clock(&self) -> Result<()> {
        match self.note::<Dispute>("")? {
            Some(dispute) if dispute.applies_at(clock::now()) => Err(dispute.into()),
            _ => Ok(()),
        }
    }

    pub fn log_size(&self) -> Result<u64> {
        Ok(self.value::<Head>("head")?.unwrap_or_default().size())
    }

    /// The time that a record would carry if it were sealed now.
    pub fn now(&self) -> Result<Time> {
        Ok(self.value::<Head>("head")?.and_then(|head| head.at()).into_iter().fold(clock::now(), Time::max))
    }

    pub fn count_due(&self, by: Time) -> Result<u64> {
        let sql = "SELECT count(*) FROM listings WHERE due_at <= ?";
        Ok(self.db.query_row(sql, [by.unix_ms()], |row| row.get::<_, i64>(0))? as u64)
    }

    /// How many records the last release covers, its own included.
    pub fn released_size(&self) -> Result<u64> {
        let sql = "SELECT first + 1 FROM runs WHERE kind = 'release' ORDER BY first DESC LIMIT 1";
        Ok(self.db.query_row(sql, [], |row| row.get::<_, i64>(0)).optional()?.unwrap_or(0) as u64)
    }

    /// The outline of the records since the last release.
    pub(super) fn outline(&self) -> Result<Digest> {
        let mut select =
            self.db.prepare_cached("SELECT first, kind, slug FROM runs WHERE first >= ? ORDER BY first")?;
        let (mut rows, mut outline) = (select.query([self.released_size()? as i64])?, Outline::default());
        while let Some(row) = rows.next()? {
            let slug = row.get::<_, Option<String>>(2)?.map(|slug| slug.parse()).transpose().map_err(damaged)?;
            outline = outline.and(row.get::<_, i64>(0)? as u64, &row.get::<_, String>(1)?, slug.as_ref());
        }
        Ok(outline.digest())
    }

    /// The release that ended the log when it had this size, if one did.
    pub fn release_at(&self, size: u64) -> Result<Option<(Time, ReleaseSeal)>> {
        let lines = self.lines(size.saturating_sub(1)..size)?;
        let release = records(&lines)?.pop().filter(|record| record.kind == "release");
        release.map(|record| Ok((record.at, from_json(record.body)?))).transpose()
    }

    /// Whether anything but releases was sealed after the log had this size.
    pub fn has_news_since(&self, size: u64) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached("SELECT 1 FROM runs WHERE first >= ? AND kind != 'release'")?
            .exists([size as i64])?)
    }
}
