//! The journal holds a probe's records as they happen, until the probe enters the log as one run. If the prober dies,
//! the next command seals the probes that it left here: as complete if every answer is there, and otherwise as interrupted.

use rusqlite::params;
use sealgrade_method::asking::Answers;
use sealgrade_method::replay::ProbeStart;
use sealgrade_verifier::catalog::{Entry, RecordError};
use sealgrade_verifier::record::{Kind, UnderWay};
use sealgrade_verifier::site;

use super::{Encoded, Finished, Ledger, Result, Sealing, Store, StoreError, from_json};
use crate::system::clock;

impl Sealing<'_> {
    /// `probe` is a number that distinguishes concurrent probes.
    pub fn journal(&self, probe: u32, record: &Encoded) -> Result<()> {
        self.store.db.prepare_cached("INSERT INTO journal VALUES (?, ?, ?)")?.execute(params![
            probe,
            record.kind.as_str(),
            record.body
        ])?;
        Ok(())
    }

    pub fn forget_journal(&self, probe: u32) -> Result<()> {
        self.store.db.prepare_cached("DELETE FROM journal WHERE probe = ?")?.execute([probe])?;
        Ok(())
    }

    pub fn forget_journals(&self) -> Result<()> {
        self.store.db.execute("DELETE FROM journal", [])?;
        Ok(())
    }

    /// Seals a probe in place of its journal, and returns its listing's entry. One that the log cannot take is dropped.
    pub fn end_probe(&mut self, probe: u32, finished: Finished) -> Result<std::result::Result<Entry, RecordError>> {
        let (start, clients) = (finished.start.clone(), finished.clients().to_vec());
        self.forget_journal(probe)?;
        match self.probe(finished) {
            Ok(entry) => self.update_unsealed_clients(&start, &clients).map(|()| Ok(entry)),
            Err(StoreError::NotAllowed(refusal)) => self.keep_unsealed_clients(&start, &clients).map(|()| Err(refusal)),
            Err(error) => Err(error),
        }
    }

    /// Seals nothing of a probe, and keeps only the clients that it registered.
    pub fn drop_probe(&self, probe: u32, finished: &Finished) -> Result<()> {
        self.keep_unsealed_clients(&finished.start, finished.clients())?;
        self.forget_journal(probe)
    }

    /// A journal that cannot be sealed is dropped. Otherwise it would block every later command.
    fn seal_journal(&mut self, probe: u32) -> Result<()> {
        match self.read_journal(probe)? {
            Some(finished) => self.end_probe(probe, finished).map(drop),
            None => self.forget_journal(probe),
        }
    }

    fn read_journal(&self, probe: u32) -> Result<Option<Finished>> {
        let (mut start, mut answers, mut flaw) = (None::<ProbeStart>, Answers::default(), None);
        let sql = "SELECT kind, body FROM journal WHERE probe = ? ORDER BY rowid";
        let mut select = self.store.db.prepare_cached(sql)?;
        for row in select.query_map([probe], |row| Ok((row.get::<_, String>(0)?, row.get::<_, Vec<u8>>(1)?)))? {
            let (kind, body) = row?;
            let read = match Kind::parse(&kind) {
                Some(Kind::Probe) => from_json(&body).map(|read| start = Some(read)),
                Some(Kind::Lookup) => from_json(&body).map(|read| answers.lookups.push(read)),
                _ => super::parse_exchange(&body).map(|read| answers.exchanges.push(read)),
            };
            flaw = flaw.or(read.err().map(|_| "one of its records cannot be read".to_owned()));
        }
        // Drop a probe that began while the clock was fast. Sealing it would put that future time into the log.
        let Some(start) = start.filter(|start| !clock::is_far_behind(self.now, start.started_at)) else {
            return Ok(None);
        };
        let Some(entry) = self.store.entry(&start.slug)? else { return Ok(None) };
        let listing =
            site::listing_for(&entry.revision.listing, &start).ok().filter(|_| entry.revision.digest == start.revision);
        Ok(listing.and_then(|listing| Finished::new(listing.into(), start, answers, flaw).ok()))
    }
}

impl Store {
    /// The probes in the journal.
    pub(super) fn under_way(&self) -> Result<Vec<UnderWay>> {
        let mut select = self.db.prepare_cached("SELECT body FROM journal WHERE kind = ?")?;
        let bodies = select.query_map([Kind::Probe.as_str()], |row| row.get::<_, Vec<u8>>(0))?;
        let starts = bodies.map(|body| from_json(&body?));
        starts.map(|start| start.map(|ProbeStart { slug, started_at, .. }| UnderWay { slug, started_at })).collect()
    }
}

impl Ledger {
    /// Seals the probes in the journal. No prober may be working on them.
    pub fn recover(&mut self) -> Result<()> {
        let left: Vec<u32> = {
            let mut select = self.store().db.prepare("SELECT DISTINCT probe FROM journal ORDER BY probe")?;
            select.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?
        };
        if left.is_empty() {
            return Ok(());
        }
        self.seal(|sealing| match sealing.store.check_clock() {
            Err(StoreError::Clock(_)) => sealing.forget_journals(),
            checked => checked.and_then(|()| left.into_iter().try_for_each(|probe| sealing.seal_journal(probe))),
        })
    }
}
