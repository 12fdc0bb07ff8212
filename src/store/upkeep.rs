//! Dropping old bodies, and copying the store. Neither touches a record.

use std::collections::HashSet;
use std::path::Path;

use rusqlite::Connection;
use sealgrade_log::{Digest, Time};

use super::lines::bodies_in;
use super::{Ledger, Result, Store, StoreError, packing, records, schema};

/// How many bodies one step deletes, or how many pages it moves. The first step fits in the workspace's reserved disk
/// space.
const FIRST_STEP: u32 = 32;
const LARGEST_STEP: u32 = 4096;
/// The most pages that are written to move one: the page itself, and those that point at it.
const PAGES_WRITTEN_FOR_ONE: u32 = 4;

impl Store {
    /// The bodies that can be dropped, with their stored sizes: those not used by any card, any probe sealed after
    /// `cutoff`, or any unfinished probe.
    pub fn unused_bodies(&self, cutoff: Time) -> Result<Vec<(Digest, u64)>> {
        let mut needed = self.bodies_behind_cards()?;
        let mut probes = self.db.prepare("SELECT lines FROM runs WHERE kind = 'probe' ORDER BY first DESC")?;
        for packed in probes.query_map([], |row| row.get::<_, Vec<u8>>(0))? {
            let lines = packing::unpack(&packed?)?;
            if records(&lines)?.last().is_some_and(|end| end.at <= cutoff) {
                break;
            }
            note_bodies(&lines, &mut needed)?;
        }
        needed.extend(self.bodies_in_journal()?);
        let mut bodies = self.db.prepare("SELECT digest, sum(length(bytes)) FROM bodies GROUP BY digest")?;
        let bodies = bodies.query_map([], |row| Ok((Digest::from_bytes(row.get(0)?), row.get::<_, i64>(1)? as u64)))?;
        let spare = bodies.filter(|body| !body.as_ref().is_ok_and(|(digest, _)| needed.contains(digest)));
        Ok(spare.collect::<rusqlite::Result<_>>()?)
    }

    /// The digests of the bodies that current cards rest on, whether or not the store has them.
    pub fn bodies_behind_cards(&self) -> Result<HashSet<Digest>> {
        let mut needed = HashSet::new();
        for span in self.entries()?.iter().flat_map(|(_, entry)| entry.records_in_use()) {
            note_bodies(&self.lines(span.first..span.last + 1)?, &mut needed)?;
        }
        Ok(needed)
    }

    /// Copies the store at `path`, as it is at one moment, into the empty file `copy`. Returns its number of records.
    pub fn copy(path: &Path, copy: &Path) -> Result<u64> {
        // A cast, since a path need not be UTF-8.
        schema::open(path)?.execute("VACUUM INTO CAST(? AS TEXT)", [copy.as_os_str().as_encoded_bytes()])?;
        // The copy keeps the version of the original, so it can serve to go back to an older program.
        let store = Store { db: schema::open(copy)? };
        // Probes that are under way will end in the original. Sealed in the copy too, they would fork the log.
        run_to_end(&store.db, "DELETE FROM journal")?;
        run_to_end(&store.db, "PRAGMA journal_mode = WAL")?;
        store.log_size()
    }
}

impl Ledger {
    /// Deletes the bodies and returns their space to the file system, with any that an earlier attempt left free. The
    /// disk may be nearly full, so the first steps are small, and each makes room for a larger one.
    pub fn drop_bodies(&mut self, mut bodies: &[(Digest, u64)]) -> Result<()> {
        let mut pages = FIRST_STEP;
        loop {
            run_to_end(&self.store().db, "PRAGMA wal_checkpoint(TRUNCATE)")?;
            let unused: u32 = self.store().db.pragma_query_value(None, "freelist_count", |row| row.get(0))?;
            if unused > 0 {
                run_to_end(&self.store().db, &format!("PRAGMA incremental_vacuum({pages})"))?;
                if self.store().db.pragma_query_value(None, "freelist_count", |row| row.get::<_, u32>(0))? < unused {
                    pages = (pages + unused.min(pages) / PAGES_WRITTEN_FOR_ONE).min(LARGEST_STEP);
                    continue;
                }
            }
            if bodies.is_empty() {
                return Ok(());
            }
            let (some, rest) = bodies.split_at(bodies.len().min(pages as usize));
            self.seal(|sealing| {
                let mut delete = sealing.store.db.prepare_cached("DELETE FROM bodies WHERE digest = ?")?;
                some.iter().try_for_each(|(digest, _)| delete.execute([digest.as_bytes()]).map(drop))?;
                Ok::<_, StoreError>(())
            })?;
            bodies = rest;
        }
    }
}

fn note_bodies(lines: &[u8], digests: &mut HashSet<Digest>) -> Result<()> {
    digests.extend(bodies_in(lines)?.into_iter().map(|(_, body)| body));
    Ok(())
}

/// Runs a statement and reads all of its rows, because some pragmas do only one step of their work for each row read.
pub(super) fn run_to_end(db: &Connection, sql: &str) -> Result<()> {
    Ok(db.prepare(sql)?.query_map([], |_| Ok(()))?.collect::<rusqlite::Result<()>>()?)
}
