//! The store's tables, and their version. `sites.rs` adds one more.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::{Result, StoreError, damaged};
use crate::system::files;

pub(super) const VERSION: u32 = 2;
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// Sizes of the page cache. SQLite takes a negative number as KiB.
pub(super) const READERS_CACHE: i32 = -2048;
pub(super) const WRITERS_CACHE: i32 = -16384;

const TABLES: &str = "
    -- The log. A run is one record, or all of a probe's; its lines are compressed.
    CREATE TABLE runs (first INTEGER PRIMARY KEY, kind TEXT NOT NULL, slug TEXT, lines BLOB NOT NULL) STRICT;
    CREATE INDEX runs_of_a_listing ON runs (slug) WHERE slug IS NOT NULL;
    CREATE INDEX policy_runs ON runs (kind) WHERE kind IN ('policy', 'scorecard');
    CREATE TABLE tiles (level INTEGER, position INTEGER, hashes BLOB NOT NULL, PRIMARY KEY (level, position)) STRICT;

    -- Folds over the log, as JSON. A name with a slash in `state` is a note instead.
    CREATE TABLE state (name TEXT PRIMARY KEY, value BLOB NOT NULL) STRICT;
    CREATE TABLE listings (slug TEXT PRIMARY KEY, due_at INTEGER, entry BLOB NOT NULL) STRICT;
    CREATE INDEX due_listings ON listings (due_at);
    CREATE TABLE clients (
        authorization TEXT, registration TEXT, client BLOB NOT NULL, PRIMARY KEY (authorization, registration)
    ) STRICT;

    CREATE TABLE companies (domain TEXT PRIMARY KEY, company BLOB NOT NULL) STRICT;
    CREATE TABLE domains (slug TEXT, domain TEXT, PRIMARY KEY (slug, domain)) STRICT, WITHOUT ROWID;
    CREATE INDEX listings_of_a_domain ON domains (domain);

    -- Private. A body is compressed in parts, so that a large one is never copied whole.
    CREATE TABLE bodies (digest BLOB NOT NULL, part INTEGER NOT NULL, bytes BLOB NOT NULL, UNIQUE (digest, part)) STRICT;
    -- The records of probes that have not ended.
    CREATE TABLE journal (probe INTEGER NOT NULL, kind TEXT NOT NULL, body BLOB NOT NULL) STRICT;
    CREATE INDEX journal_of_a_probe ON journal (probe);
    -- What people have sent. No id is used twice, so a stale one cannot accept another proposal.
    CREATE TABLE inbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT, about TEXT NOT NULL, is_report INTEGER NOT NULL, digest BLOB NOT NULL,
        state TEXT NOT NULL, item BLOB NOT NULL
    ) STRICT;
    CREATE INDEX items_about ON inbox (about);
    CREATE INDEX waiting_items ON inbox (state) WHERE state = 'waiting';
";

/// A store of an older version can be read as it is. It is migrated when it is first opened for sealing.
pub(super) fn open(path: &Path) -> Result<Connection> {
    let db = connect(path, OpenFlags::empty())?;
    match version(&db)? {
        1..=VERSION => Ok(db),
        0 => Err(damaged("it has no tables")),
        found => Err(StoreError::Newer { found, known: VERSION }),
    }
}

/// Leaves a store that is already there as it is.
pub(super) fn create(path: &Path) -> Result<()> {
    let db = connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
    if version(&db)? == 0 {
        // SQLite gives its WAL and shared-memory files the same permissions.
        files::close_to(path, files::GROUP | files::OTHERS)?;
        db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
        db.execute_batch(&format!("BEGIN; {TABLES} PRAGMA user_version = {VERSION}; COMMIT"))?;
    }
    Ok(())
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    let db =
        Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    db.set_prepared_statement_cache_capacity(48);
    // A record that was acknowledged must outlast a loss of power. On macOS, only a full sync empties the
    // drive's cache.
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON")?;
    db.execute_batch("PRAGMA journal_size_limit = 50331648")?;
    db.pragma_update(None, "cache_size", WRITERS_CACHE)?;
    Ok(db)
}

pub(super) fn version(db: &Connection) -> Result<u32> {
    Ok(db.query_row("PRAGMA user_version", [], |row| row.get(0))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_connection_syncs_fully() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        create(&path).unwrap();
        let db = open(&path).unwrap();
        let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, u8>(0)).unwrap();
        assert_eq!(["synchronous", "fullfsync", "checkpoint_fullfsync"].map(pragma), [2, 1, 1]);
    }
}
