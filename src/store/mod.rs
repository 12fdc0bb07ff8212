//! The SQLite store. The log is the source of truth. Everything else, except the bodies, the journal, the inbox and the
//! notes, is a fold over the log (state derived from it), stored so that no command has to read the whole log.

mod bodies;
mod erasing;
mod examine;
mod folding;
mod inbox;
mod journal;
mod ledger;
mod lines;
mod migration;
mod notes;
mod packing;
mod proposals;
mod rebuild;
mod recent;
mod redacting;
mod releases;
mod replay_failures;
mod replies;
mod run;
mod schema;
mod scrubbing;
mod sites;
mod snapshot;
mod unsealed_clients;
mod upkeep;
mod wal;
mod walk;
mod writes;

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use rusqlite::{Connection, OptionalExtension, Params, params};
use sealgrade_log::canonical::CanonicalError;
use sealgrade_log::chain::ChainError;
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::tiles::TileId;
use sealgrade_log::tree::Tree;
use sealgrade_log::{Digest, Time};
use sealgrade_method::asking::clients::Server;
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::Exchange;
use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::catalog::{Entry, KeptClient, RecordError};
use serde::de::DeserializeOwned;

pub use self::bodies::PackedBody;
pub use self::erasing::Bodies;
pub use self::inbox::{Added, Application, Inbox, Item, Matter, State};
pub use self::ledger::{Ledger, Sealing};
pub use self::lines::{bodies_in, each_line, records};
pub use self::notes::Note;
pub use self::rebuild::{NotExtended, Rebuilt};
pub use self::recent::Divergence;
pub use self::redacting::{Affected, Plan};
pub use self::replay_failures::ReplayFailures;
pub use self::run::{CRASHED, Encoded, Finished, Run};
pub use self::scrubbing::StillRead;
pub use self::snapshot::Changed;
pub use self::wal::WalCopier;
pub use self::writes::Writes;
use crate::system::clock::Dispute;

/// How many entries are unpacked at a time, on all cores.
const ENTRIES_AT_ONCE: usize = 1024;

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the disk is full, so nothing more was sealed: free some space, and run the command again")]
    Full,
    #[error("the store cannot be read or written ({0}): see whether the disk is full, and run the command again")]
    Disk(rusqlite::Error),
    #[error("the store cannot be used: {0}")]
    Database(rusqlite::Error),
    #[error(
        "the store is damaged ({0}): restore a backup, or move records/store.sqlite* away and run `sealgrade restore`"
    )]
    Damaged(String),
    #[error("the store has version {found}, and this sealgrade knows {known}: upgrade sealgrade")]
    Newer { found: u32, known: u32 },
    #[error("a record cannot be sealed: {0}")]
    Record(String),
    #[error("a record cannot be sealed: {0}")]
    NotAllowed(#[from] RecordError),
    #[error(transparent)]
    Clock(#[from] Dispute),
    #[error(transparent)]
    File(#[from] crate::system::files::FileError),
}

pub struct Store {
    db: Connection,
}

impl Store {
    /// Opens the store read-only.
    pub fn open(path: &Path) -> Result<Self> {
        let db = schema::open(path)?;
        db.execute_batch("PRAGMA query_only = ON")?;
        db.pragma_update(None, "cache_size", schema::READERS_CACHE)?;
        Ok(Self { db })
    }

    /// Starts a read transaction, so that later reads see the store as it is now, whatever is sealed in the meantime.
    pub fn frozen(self) -> Result<Self> {
        self.db.execute_batch("BEGIN")?;
        self.key()?;
        Ok(self)
    }

    /// The key that signs this log now.
    pub fn key(&self) -> Result<VerifierKey> {
        self.value("key")?.ok_or_else(|| damaged("it has no key"))
    }

    /// The policy in force.
    pub fn policy(&self) -> Result<Pinned> {
        self.value("policy")?.ok_or_else(|| damaged("it has no policy"))
    }

    /// The scorecards' policies in force.
    pub fn rubrics(&self) -> Result<Rubrics> {
        Ok(self.value("rubrics")?.unwrap_or_default())
    }

    /// Oldest first.
    pub fn hand_overs(&self) -> Result<Vec<HandOver>> {
        Ok(self.value("hand_overs")?.unwrap_or_default())
    }

    /// The highest edition in the log.
    pub fn edition(&self) -> Result<Edition> {
        Ok(self.value("edition")?.unwrap_or_default())
    }

    pub fn last_release(&self) -> Result<Option<Digest>> {
        self.value("release")
    }

    pub fn entry(&self, slug: &Slug) -> Result<Option<Entry>> {
        self.blob("SELECT entry FROM listings WHERE slug = ?", [slug.as_str()])?
            .map(|packed| unpack_entry(&packed))
            .transpose()
    }

    /// Every admitted listing, in the order of the slugs.
    pub fn entries(&self) -> Result<Vec<(Slug, Entry)>> {
        let mut statement = self.db.prepare("SELECT entry FROM listings ORDER BY slug")?;
        let mut rows = statement.query_map([], |row| row.get::<_, Vec<u8>>(0))?.peekable();
        let mut entries = Vec::new();
        while rows.peek().is_some() {
            let packed = rows.by_ref().take(ENTRIES_AT_ONCE).collect::<rusqlite::Result<Vec<_>>>()?;
            let unpacked =
                packed.par_iter().map(|packed| unpack_entry(packed).map(compact)).collect::<Result<Vec<_>>>()?;
            entries.extend(unpacked.into_iter().map(|entry| (entry.revision.listing.slug.clone(), entry)));
        }
        Ok(entries)
    }

    /// The listings that are due at or before `by`, the longest overdue first.
    pub fn due(&self, by: Time) -> Result<Vec<Slug>> {
        let mut statement = self.db.prepare("SELECT slug FROM listings WHERE due_at <= ? ORDER BY due_at, slug")?;
        let slugs = statement.query_map([by.unix_ms()], |row| row.get::<_, String>(0))?;
        slugs.map(|slug| slug?.parse().map_err(damaged)).collect()
    }

    pub fn next_due(&self) -> Result<Option<Time>> {
        Ok(self
            .db
            .query_row("SELECT min(due_at) FROM listings", [], |row| row.get::<_, Option<i64>>(0))?
            .map(Time::from_unix_ms))
    }

    pub fn client(&self, server: &Server) -> Result<Option<KeptClient>> {
        let json =
            self.blob("SELECT client FROM clients WHERE authorization = ? AND registration = ?", server.key())?;
        json.map(|json| from_json(&json)).transpose()
    }

    /// A full tile.
    pub fn tile(&self, id: TileId) -> Result<Option<Vec<u8>>> {
        self.blob("SELECT hashes FROM tiles WHERE level = ? AND position = ?", params![id.level, id.index as i64])
    }

    /// A full tile, or a partial one at the right edge of `tree`.
    fn tile_of(&self, tree: &Tree, id: TileId) -> Result<Option<Vec<u8>>> {
        let partial = || tree.partial_tiles().into_iter().find(|tile| tile.id == id).map(|tile| tile.hashes);
        if id.is_full() { self.tile(id) } else { Ok(partial()) }
    }

    /// These records in the format of a log segment, one on each line.
    pub fn lines(&self, records: Range<u64>) -> Result<Vec<u8>> {
        let sql = "SELECT first, lines FROM runs WHERE first >= (SELECT max(first) FROM runs WHERE first <= ?1) AND first < ?2 ORDER BY first";
        let mut bytes = Vec::new();
        self.each_run(sql, [records.start as i64, records.end as i64], |first, run| {
            for (_, line) in (first..).zip(each_line(run)).filter(|(seq, _)| records.contains(seq)) {
                bytes.extend_from_slice(line);
                bytes.push(b'\n');
            }
            Ok::<_, StoreError>(())
        })?;
        Ok(bytes)
    }

    /// Each of a listing's runs of records, oldest first, with the `seq` of its first line.
    pub fn runs_of<E: From<StoreError>>(
        &self,
        slug: &Slug,
        visit: impl FnMut(u64, &[u8]) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each_run("SELECT first, lines FROM runs WHERE slug = ? ORDER BY first", [slug.as_str()], visit)
    }

    /// Each run that holds one of these records, with the `seq` of its first line.
    fn runs_holding<E: From<StoreError>>(
        &self,
        seqs: impl IntoIterator<Item = u64>,
        mut visit: impl FnMut(u64, &[u8]) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (sql, mut visited) = ("SELECT first, lines FROM runs WHERE first <= ? ORDER BY first DESC LIMIT 1", 0..0);
        for seq in seqs {
            if !visited.contains(&seq) {
                self.each_run(sql, [seq as i64], |first, lines| {
                    visited = first..first + each_line(lines).count() as u64;
                    visit(first, lines)
                })?;
            }
        }
        Ok(())
    }

    fn each_run<E: From<StoreError>>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(u64, &[u8]) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut statement = self.db.prepare_cached(sql).map_err(StoreError::from)?;
        let rows = statement
            .query_map(parameters, |row| Ok((row.get::<_, i64>(0)?, row.get::<_, Vec<u8>>(1)?)))
            .map_err(StoreError::from)?;
        for row in rows {
            let (first, packed) = row.map_err(StoreError::from)?;
            visit(first as u64, &packing::unpack(&packed)?)?;
        }
        Ok(())
    }

    fn value<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.blob("SELECT value FROM state WHERE name = ?", [name])?.map(|json| from_json(&json)).transpose()
    }

    fn blob(&self, sql: &str, parameters: impl Params) -> Result<Option<Vec<u8>>> {
        Ok(self.db.prepare_cached(sql)?.query_row(parameters, |row| row.get(0)).optional()?)
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::DiskFull) => Self::Full,
            // An exceeded quota, or a disk with no room for SQLite's WAL and shared-memory files, is reported only as
            // this error.
            Some(rusqlite::ErrorCode::SystemIoFailure) => Self::Disk(error),
            Some(rusqlite::ErrorCode::DatabaseCorrupt | rusqlite::ErrorCode::NotADatabase) => damaged(error),
            _ => Self::Database(error),
        }
    }
}

impl From<CanonicalError> for StoreError {
    fn from(error: CanonicalError) -> Self {
        Self::Record(error.to_string())
    }
}

impl From<ChainError> for StoreError {
    fn from(error: ChainError) -> Self {
        Self::Record(error.to_string())
    }
}

fn damaged(how: impl ToString) -> StoreError {
    StoreError::Damaged(how.to_string())
}

fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_str(str::from_utf8(json).map_err(damaged)?).map_err(damaged)
}

fn parse_exchange(body: &[u8]) -> Result<Exchange> {
    Exchange::parse(body).map_err(damaged)
}

/// The parser leaves spare room in each list, and a copy has none. That counts where the whole catalog is held at once.
fn compact(entry: Entry) -> Entry {
    let mut copy = entry.clone();
    copy.revision.listing = Declared::clone(&entry.revision.listing).into();
    copy
}

fn unpack_entry(packed: &[u8]) -> Result<Entry> {
    Entry::from_json(str::from_utf8(&packing::unpack(packed)?).map_err(damaged)?).map_err(damaged)
}
