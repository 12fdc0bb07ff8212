//! Takes withheld text out of the database's own files. A deleted row stays in their free space, as does each earlier
//! version of a listing's entry, and only rewriting the whole database is sure to take them out.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::upkeep::run_to_end;
use super::{Ledger, Note, Store, schema};

/// The database's files may still hold withheld text. It is set with the stubs, and so outlasts a kill.
#[derive(Serialize, Deserialize)]
pub(super) struct Unscrubbed {
    /// Tells one redaction's note from the next one's.
    pub log_size: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("another command is still reading the store")]
pub struct StillRead;

impl Note for Unscrubbed {
    const KIND: &str = "unscrubbed";
}

impl Store {
    /// Fails if a redaction was cut short before the database's files were rewritten.
    pub fn check_scrubbed(&self) -> Result<()> {
        ensure!(
            self.note::<Unscrubbed>("")?.is_none(),
            "the store's files may still contain the text of withheld records"
        );
        Ok(())
    }

    /// Does nothing unless a redaction has left it to do.
    pub(super) fn scrub(&self, wait_for_readers: Duration) -> Result<()> {
        let Some(note) = self.note::<Unscrubbed>("")? else { return Ok(()) };
        self.empty_wal(wait_for_readers)?;
        run_to_end(&self.db, "VACUUM")?;
        self.empty_wal(wait_for_readers)?;
        let forget = "DELETE FROM state WHERE name = ? AND value = ?";
        self.db.execute(forget, params![super::notes::name::<Unscrubbed>(""), super::ledger::to_json(&note)?])?;
        Ok(())
    }

    fn empty_wal(&self, wait_for_readers: Duration) -> Result<()> {
        self.db.busy_timeout(wait_for_readers)?;
        let is_busy = self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
        self.db.busy_timeout(schema::BUSY_TIMEOUT)?;
        ensure!(!is_busy?, StillRead);
        Ok(())
    }
}

impl Ledger {
    /// Rewrites the database's files, if they may hold withheld text. It needs room for two more copies of the store, and
    /// fails with [`StillRead`] if another command goes on reading an earlier state of it.
    pub fn scrub(&self, wait_for_readers: Duration) -> Result<()> {
        self.store().scrub(wait_for_readers).context(
            "the records are withheld, but the store's files may still hold their text until this or any other command \
             that seals is run again",
        )
    }
}
