//! Takes withheld records out of the store, with all else in it that repeats their text: private bodies, the inbox, notes,
//! the journal, and at last the free pages and the write-ahead log of the database itself.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context, ensure};
use memchr::memmem::Finder;
use rusqlite::params;
use sealgrade_log::Digest;
use sealgrade_log::chain::Envelope;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::record::{Admission, Kind};
use sealgrade_verifier::redaction::Remains;
use serde::{Deserialize, Serialize};

use super::lines::{Stubs, bodies_in, body_of, with_stubs};
use super::upkeep::run_to_end;
use super::writes::Writes;
use super::{
    Ledger, Note, ReplayFailures, Result, Sealing, Store, StoreError, damaged, from_json, packing, records, schema,
};

/// The private bodies that withheld records name, if the store has them.
#[derive(Default)]
pub struct Bodies {
    /// Those that no other record names.
    pub dropped: BTreeSet<Digest>,
    /// The other records that name one, for whose sake it stays.
    pub shared_with: BTreeSet<u64>,
}

/// The database's files may still hold withheld text. It is set with the stubs, and so outlasts a kill.
#[derive(Serialize, Deserialize)]
struct Unscrubbed {
    /// Tells one redaction's note from the next one's.
    log_size: u64,
}

/// A body that was dropped with its record, so that `evidence` can take it out of an earlier export.
#[derive(Serialize, Deserialize)]
struct DroppedBody;

impl Note for Unscrubbed {
    const KIND: &str = "unscrubbed";
}

impl Note for DroppedBody {
    const KIND: &str = "withheld_body";
}

impl Sealing<'_> {
    /// Puts each stub in the place of its record, unless it is there already. The caller must fold the log again.
    pub(super) fn withhold(&self, stubs: &Stubs) -> Result<()> {
        let (db, mut changed) = (&self.store.db, Vec::new());
        let bodies = self.store.bodies_of(stubs)?;
        self.store.runs_holding(stubs.keys().copied(), |first, lines| {
            let new = with_stubs(first, lines, stubs);
            if new != lines {
                changed.push((first, packing::pack(&new)?));
                let is_newly_withheld =
                    |record: &&Envelope| record.withheld.is_none() && stubs.contains_key(&record.seq);
                for record in records(lines)?.iter().filter(is_newly_withheld) {
                    let stub = Envelope::split_or_stub(&stubs[&record.seq]).map_err(damaged)?;
                    self.erase_copies(record, from_json(stub.body)?)?;
                }
            }
            Ok::<_, StoreError>(())
        })?;
        for (first, lines) in &changed {
            db.prepare_cached("UPDATE runs SET lines = ? WHERE first = ?")?.execute(params![lines, *first as i64])?;
        }
        let in_journal = self.store.bodies_in_journal()?;
        for body in bodies.dropped.difference(&in_journal) {
            db.prepare_cached("DELETE FROM bodies WHERE digest = ?")?.execute([body.as_bytes()])?;
            self.remember(&body.hex(), &DroppedBody)?;
        }
        if changed.is_empty() { Ok(()) } else { self.remember("", &Unscrubbed { log_size: self.tree().size() }) }
    }

    fn erase_copies(&self, record: &Envelope, Remains { revision, slug, .. }: Remains) -> Result<()> {
        match (Kind::parse(record.kind), slug) {
            (Some(Kind::Reply), _) => self.erase_items(|item| item.seq == Some(record.seq)),
            (Some(Kind::Listing), Some(slug)) => {
                let is_this_revision = |listing: &_| Admission::digest_of(listing).ok() == revision;
                self.erase_items(|item| item.proposal.as_ref().is_some_and(is_this_revision))?;
                self.forget::<Writes>(slug.as_str())?;
                self.erase_probe_notes(&slug)
            }
            (Some(Kind::Probe | Kind::Lookup | Kind::Exchange | Kind::ProbeEnd), Some(slug)) => {
                self.forget_unsealed_clients_in(record.body)?;
                self.erase_probe_notes(&slug)
            }
            _ => Ok(()),
        }
    }

    /// A probe that is under way goes too. It began before the redaction, so it could not be sealed.
    fn erase_probe_notes(&self, slug: &Slug) -> Result<()> {
        let of_listing = "SELECT probe FROM journal WHERE kind = 'probe' AND CAST(body AS TEXT) ->> 'slug' = ?";
        self.store
            .db
            .prepare_cached(&format!("DELETE FROM journal WHERE probe IN ({of_listing})"))?
            .execute([slug.as_str()])?;
        self.forget::<ReplayFailures>(slug.as_str())
    }

    fn erase_items(&self, is_copy: impl Fn(&super::Item) -> bool) -> Result<()> {
        for (id, _) in self.store.items(true)?.iter().filter(|(_, item)| is_copy(item)) {
            self.store.db.prepare_cached("DELETE FROM inbox WHERE id = ?")?.execute([id])?;
        }
        Ok(())
    }
}

impl Store {
    /// The bodies that were dropped with withheld records. The store may have met one again since.
    pub fn withheld_bodies(&self) -> Result<Vec<Digest>> {
        Ok(self.notes::<DroppedBody>()?.iter().filter_map(|(hex, _)| Digest::from_hex(hex)).collect())
    }

    /// Fails if a redaction was cut short before the database's files were rewritten.
    pub fn check_scrubbed(&self) -> anyhow::Result<()> {
        ensure!(
            self.note::<Unscrubbed>("")?.is_none(),
            "the store's files may still hold the text of withheld records"
        );
        Ok(())
    }

    /// What becomes of the private bodies if these stubs take the place of their records.
    pub(super) fn bodies_of(&self, stubs: &Stubs) -> Result<Bodies> {
        let mut named = BTreeSet::new();
        self.runs_holding(stubs.keys().copied(), |_, lines| {
            named
                .extend(bodies_in(lines)?.into_iter().filter(|(seq, _)| stubs.contains_key(seq)).map(|(_, body)| body));
            Ok::<_, StoreError>(())
        })?;
        let mut is_stored = self.db.prepare_cached("SELECT 1 FROM bodies WHERE digest = ?")?;
        let mut stored = BTreeMap::new();
        for body in named {
            stored.extend(is_stored.exists([body.as_bytes()])?.then(|| (body.hex().into_bytes(), body)));
        }
        let mut bodies = Bodies { dropped: stored.values().copied().collect(), shared_with: BTreeSet::new() };
        if stored.is_empty() {
            return Ok(bodies);
        }
        // Parsing every exchange of the log would be slow, so only the probes that spell one of the digests are parsed.
        const BEFORE_HEX: &[u8] = br#""digest":"sha256:"#;
        let finder = Finder::new(BEFORE_HEX);
        self.each_run("SELECT first, lines FROM runs WHERE kind = 'probe'", [], |_, lines| {
            let mut spelled = finder.find_iter(lines).filter_map(|at| lines[at + BEFORE_HEX.len()..].get(..64));
            if spelled.any(|hex| stored.contains_key(hex)) {
                for (seq, body) in bodies_in(lines)? {
                    if !stubs.contains_key(&seq) && stored.contains_key(body.hex().as_bytes()) {
                        bodies.dropped.remove(&body);
                        bodies.shared_with.insert(seq);
                    }
                }
            }
            Ok::<_, StoreError>(())
        })?;
        Ok(bodies)
    }

    pub(super) fn bodies_in_journal(&self) -> Result<BTreeSet<Digest>> {
        let mut select = self.db.prepare("SELECT body FROM journal WHERE kind = 'exchange'")?;
        let exchanges = select.query_map([], |row| row.get::<_, Vec<u8>>(0))?.collect::<rusqlite::Result<Vec<_>>>()?;
        Ok(exchanges.iter().filter_map(|exchange| body_of(exchange).ok()?).collect())
    }

    /// Finishes the scrub of a redaction that was cut short, if that needs no wait. A failure must not stop the command
    /// that opens the store, which may be the one to make room. `doctor` reports it.
    pub(super) fn scrub_if_free(&self) {
        if self.check_scrubbed().is_err() && self.db.busy_timeout(Duration::ZERO).is_ok() {
            self.scrub().unwrap_or(());
            self.db.busy_timeout(schema::BUSY_TIMEOUT).unwrap_or(());
        }
    }

    /// A deleted row stays in the database's free space, as does each earlier version of a listing's entry. Only
    /// rewriting the whole file is sure to take them out.
    fn scrub(&self) -> anyhow::Result<()> {
        let Some(note) = self.note::<Unscrubbed>("")? else { return Ok(()) };
        self.empty_wal()?;
        run_to_end(&self.db, "VACUUM")?;
        self.empty_wal()?;
        let forget = "DELETE FROM state WHERE name = ? AND value = ?";
        self.db.execute(forget, params![super::notes::name::<Unscrubbed>(""), super::ledger::to_json(&note)?])?;
        Ok(())
    }

    fn empty_wal(&self) -> anyhow::Result<()> {
        let is_busy: bool = self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        ensure!(!is_busy, "another command is still reading the store");
        Ok(())
    }
}

impl Ledger {
    /// Rewrites the database's files, if they may hold withheld text. It needs room for two more copies of the store.
    pub fn scrub(&self) -> anyhow::Result<()> {
        self.store().scrub().context(
            "the records are withheld, but the store's files may still hold their text until this or any other command \
             that seals is run again",
        )
    }
}
