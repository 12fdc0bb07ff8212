//! Copies SQLite's write-ahead log into the database, for a writer that commits many times a second. SQLite would do that
//! inside a commit, and no probe could start meanwhile.

use std::path::PathBuf;
use std::thread::JoinHandle;

use rusqlite::{Connection, Row};

use super::upkeep::run_to_end;
use super::{Result, Store, schema};
use crate::system::files;

/// How many pages gather before they are copied. Most commits change the same index pages, so a long log copies those less
/// often. It is kept short on a disk that may fill, since `prune` must first find room for all of it.
const PAGES: i64 = 500;
const PAGES_WITH_PLENTY_OF_ROOM: i64 = 6000;
const PLENTY_OF_ROOM: u64 = 1 << 30;

pub struct WalCopier {
    store_file: PathBuf,
    copying: Option<JoinHandle<()>>,
}

impl WalCopier {
    pub fn new(store_file: PathBuf) -> Self {
        Self { store_file, copying: None }
    }

    pub fn after_a_commit(&mut self, store: &Store) -> Result<()> {
        let has_plenty = files::free_bytes(files::folder_of(&self.store_file)) >= Some(PLENTY_OF_ROOM);
        let limit = if has_plenty { PAGES_WITH_PLENTY_OF_ROOM } else { PAGES };
        // SQLite takes over if the thread fails or falls behind.
        run_to_end(&store.db, &format!("PRAGMA wal_autocheckpoint = {}", 2 * limit))?;
        let uncopied = |row: &Row| Ok(row.get::<_, i64>(1)? - row.get::<_, i64>(2)?);
        if self.copying.take_if(|thread| thread.is_finished()).is_some() {
            // The log starts over only if all of it is copied between two commits.
            copy(&store.db);
        } else if self.copying.is_none() && store.db.query_row("PRAGMA wal_checkpoint(NOOP)", [], uncopied)? >= limit {
            let file = self.store_file.clone();
            self.copying = std::thread::Builder::new().spawn(move || schema::open(&file).iter().for_each(copy)).ok();
        }
        Ok(())
    }
}

impl Drop for WalCopier {
    fn drop(&mut self) {
        self.copying.take().map(JoinHandle::join);
    }
}

/// A failure loses nothing, and the next commit meets its cause.
fn copy(db: &Connection) {
    run_to_end(db, "PRAGMA wal_checkpoint(PASSIVE)").unwrap_or(());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_starts_over_while_commits_go_on() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("store");
        schema::create(&file).unwrap();
        let (store, mut copier) = (Store { db: schema::open(&file).unwrap() }, WalCopier::new(file));
        let (commit, mut longest) = ("INSERT OR REPLACE INTO state VALUES ('x', randomblob(1000000))", 0);
        for _ in 0..60 {
            store.db.execute(commit, []).unwrap();
            copier.after_a_commit(&store).unwrap();
            longest = longest.max(store.db.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get(1)).unwrap());
            while copier.copying.as_ref().is_some_and(|thread| !thread.is_finished()) {
                std::thread::yield_now();
            }
        }
        assert!((PAGES..PAGES_WITH_PLENTY_OF_ROOM + 1000).contains(&longest), "{longest}");
    }
}
