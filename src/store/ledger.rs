//! Appends to the log. Each record, and all the state derived from it, is written in one transaction or not at all.

use std::path::Path;
use std::sync::Arc;

use rusqlite::params;
use sealgrade_log::chain::Head;
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::note::{SigningKey, VerifierKey};
use sealgrade_log::tiles::TileId;
use sealgrade_log::tree::{self, Tree};
use sealgrade_log::{Digest, Time};
use sealgrade_method::policy::Pinned;
use sealgrade_method::replay::Concluded;
use sealgrade_method::scorecard::Rubric;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::{Catalog, Entry, Event, KeptClient, NoPin, Place, RecordError};
use sealgrade_verifier::record::{Admission, Delisting, Kind, Pausing, Pin, ReleaseSeal, Resuming, SiteStatement};
use sealgrade_verifier::redaction::Redaction;
use sealgrade_verifier::replies::{Refusal, Reply};
use serde::Serialize;

use super::lines::Stubs;
use super::run::{Encoded, Finished, Run};
use super::writes::Writes;
use super::{Note, ReplayFailures, Result, Store, StoreError, damaged, migration, packing, schema};
use crate::input::shipped;
use crate::system::clock::{self, Dispute};

/// The store's one writer.
pub struct Ledger {
    store: Store,
    tip: Tip,
    /// The operator has said that the clock is right (`--accept-clock`), even if other hosts disagree.
    pub accepts_clock: bool,
}

impl Note for Dispute {
    const KIND: &str = "clock";
}

/// Where the log ends, and the policy in force there.
#[derive(Clone)]
struct Tip {
    head: Head,
    tree: Tree,
    origin: Arc<str>,
    /// Holds no entry or company.
    in_force: Catalog,
}

impl Tip {
    fn of(store: &Store) -> Result<Self> {
        let (head, tree) = (store.value("head")?.unwrap_or_default(), store.value("tree")?.unwrap_or_default());
        Ok(Self { head, tree, origin: store.key()?.name().into(), in_force: store.in_force()? })
    }

    fn catch_up(&mut self, store: &Store) -> Result<()> {
        if store.value::<Head>("head")?.unwrap_or_default() != self.head {
            *self = Self::of(store)?;
        }
        Ok(())
    }
}

/// One transaction.
pub struct Sealing<'l> {
    pub store: &'l Store,
    /// The time that its records carry. If the clock is behind the log's last record, this is that record's time.
    pub now: Time,
    tip: Tip,
}

impl Ledger {
    /// Opens the store, after making it if it is not there.
    pub fn create(path: &Path, key: &VerifierKey) -> Result<Self> {
        schema::create(path)?;
        let sql = "INSERT INTO state SELECT 'key', ? WHERE NOT EXISTS (SELECT 1 FROM runs) ON CONFLICT DO UPDATE SET value = excluded.value";
        schema::open(path)?.execute(sql, [to_json(key)?])?;
        Self::open(path)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let store = Store { db: schema::open(path)? };
        migration::run(&store)?;
        store.index_sites()?;
        // This index only saves time, so a disk with no room for it stops nothing.
        store.index_releases().unwrap_or(());
        // A failure must not stop the command that opens the store, which may be the one to make room. `doctor` reports it.
        store.scrub(std::time::Duration::ZERO).unwrap_or(());
        Ok(Self { tip: Tip::of(&store)?, store, accepts_clock: false })
    }

    /// Takes in what other processes have sealed since this one last looked. Call it with the workspace's lock held.
    pub fn catch_up(&mut self) -> Result<()> {
        self.tip.catch_up(&self.store)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Audits the whole log as it would be with these stubs. Returns the catalog that it gives.
    pub(super) fn refold(&mut self, stubs: &Stubs) -> anyhow::Result<Catalog> {
        Ok(self.store.audit(&self.tip.tree, stubs)?.catalog)
    }

    pub fn size(&self) -> u64 {
        self.tip.head.size()
    }

    pub fn tree(&self) -> &Tree {
        &self.tip.tree
    }

    pub fn last_time(&self) -> Option<Time> {
        self.tip.head.at()
    }

    /// The time that a record would carry if it were sealed now.
    pub fn now(&self) -> Time {
        self.last_time().into_iter().fold(clock::now(), Time::max)
    }

    /// Any tile of the tree at its present size.
    pub fn tile(&self, id: TileId) -> Result<Vec<u8>> {
        self.store.tile_of(&self.tip.tree, id)?.ok_or_else(|| damaged(format!("{} is missing", id.path())))
    }

    /// When this returns `Ok`, all that `work` sealed is durable. Otherwise none of it is there.
    pub fn seal<T, E: From<StoreError>>(
        &mut self,
        work: impl FnOnce(&mut Sealing) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let behavior = rusqlite::TransactionBehavior::Immediate;
        let transaction = rusqlite::Transaction::new_unchecked(&self.store.db, behavior).map_err(StoreError::from)?;
        self.tip.catch_up(&self.store)?;
        let mut sealing = Sealing { store: &self.store, now: self.now(), tip: self.tip.clone() };
        let done = work(&mut sealing)?;
        if sealing.tip.head.size() != self.size() {
            sealing.set("head", &sealing.tip.head)?;
            sealing.set("tree", &sealing.tip.tree)?;
        }
        transaction.commit().map_err(StoreError::from)?;
        self.tip = sealing.tip;
        Ok(done)
    }
}

impl Sealing<'_> {
    pub fn pin(&mut self, policy: Pinned) -> Result<()> {
        self.append(Encoded::new(Kind::Policy, &policy)?, None, Event::Policy(policy.into())).map(drop)
    }

    pub fn pin_rubric(&mut self, rubric: Rubric) -> Result<()> {
        self.append(Encoded::new(Kind::Scorecard, &rubric)?, None, Event::Scorecard(rubric.into())).map(drop)
    }

    /// Pins a site on the board, and returns when the pin ends. A pin that is refused seals nothing.
    pub fn pin_site(&mut self, slug: &Slug) -> Result<std::result::Result<Time, NoPin>> {
        let pin = Pin { slug: slug.clone() };
        match self.append_to_listing(Encoded::new(Kind::Pin, &pin)?, slug, Event::Pin(pin)) {
            Err(StoreError::NotAllowed(RecordError::Pin(_, refusal))) => Ok(Err(refusal)),
            pinned => Ok(pinned?.scans.pinned_until.ok_or(NoPin::NoScore)),
        }
    }

    pub fn hand_over(&mut self, old: &SigningKey, new: &SigningKey) -> Result<()> {
        let hand_over = HandOver::sign(old, new, self.tip.head.last().ok_or_else(|| damaged("its log is empty"))?);
        self.append(Encoded::new(Kind::HandOver, &hand_over)?, None, Event::HandOver(hand_over.into()))?;
        self.set("key", &new.verifier())
    }

    /// A scorecard that has no policy yet gets the shipped one.
    pub fn admit(&mut self, admission: Admission) -> Result<Entry> {
        for &scorecard in admission.listing.scorecards() {
            if self.tip.in_force.rubrics.get(scorecard).is_none() {
                self.pin_rubric(shipped::rubric(scorecard).map_err(|error| StoreError::Record(error.to_string()))?)?;
            }
        }
        let slug = admission.listing.slug.clone();
        self.forget::<ReplayFailures>(slug.as_str())?;
        self.forget::<Writes>(slug.as_str())?;
        let entry =
            self.append_to_listing(Encoded::new(Kind::Listing, &admission)?, &slug, Event::Listing(admission))?;
        self.file_under_domains(&entry).map(|()| entry)
    }

    pub fn delist(&mut self, delisting: Delisting) -> Result<()> {
        let slug = delisting.slug.clone();
        self.append(Encoded::new(Kind::Delist, &delisting)?, Some(&slug), Event::Delist(delisting)).map(drop)
    }

    pub fn pause(&mut self, pausing: Pausing) -> Result<()> {
        let slug = pausing.slug.clone();
        self.append(Encoded::new(Kind::Pause, &pausing)?, Some(&slug), Event::Pause(pausing)).map(drop)
    }

    pub fn resume(&mut self, resuming: Resuming) -> Result<()> {
        let slug = resuming.slug.clone();
        self.append(Encoded::new(Kind::Resume, &resuming)?, Some(&slug), Event::Resume(resuming)).map(drop)
    }

    /// Returns the number of its record. A reply that is refused seals nothing.
    pub fn reply(&mut self, reply: &Reply) -> Result<std::result::Result<u64, Refusal>> {
        let seq = self.tip.head.size();
        match self.append(Encoded::new(Kind::Reply, reply)?, reply.slug(), Event::Reply(reply.clone().into())) {
            Err(StoreError::NotAllowed(RecordError::Reply(refusal))) => Ok(Err(*refusal)),
            sealed => sealed.map(|_| Ok(seq)),
        }
    }

    /// Returns the listing's entry, with the probe applied.
    pub fn probe(&mut self, finished: Finished) -> Result<Entry> {
        self.store.check_clock()?;
        let (start, flaw, clients) = (finished.start.clone(), finished.flaw.clone(), finished.clients().to_vec());
        let mut head = self.tip.head.clone();
        let (run, concluded) = finished.chain(&mut head, self.now)?;
        let report = if let Concluded::Probe(report) = &concluded { report.clone() } else { None };
        let mut catalog = self.fold(&run, Event::Probe(start.clone().into(), concluded.into()))?;
        // The entries' due times depend on these notes, so they come first.
        self.note_replay_failure(&start, flaw, &catalog)?;
        self.save(Kind::Probe, Some(&start.slug), &run, head, &catalog)?;
        for event in clients {
            let server = &event.query.server;
            let mut kept = self.store.client(server)?;
            KeptClient::apply(&mut kept, &event.happened, &start.slug, start.started_at);
            if let Some(kept) = kept {
                let mut put = self.store.db.prepare_cached("INSERT OR REPLACE INTO clients VALUES (?, ?, ?)")?;
                let [authorization, registration] = server.key();
                put.execute(params![authorization, registration, to_json(&kept)?])?;
            }
        }
        let entry = catalog.entries.remove(&start.slug).ok_or_else(|| damaged("a listing is missing"))?;
        report.iter().try_for_each(|report| self.note_writes(&entry.revision.listing, report))?;
        Ok(entry)
    }

    pub fn release(&mut self, release: Digest, site: SiteStatement) -> Result<()> {
        let mut under_way = self.store.under_way()?;
        under_way.retain(|probe| self.tip.in_force.may_be_under_way(probe, self.now));
        under_way.sort_by(|one, other| one.slug.cmp(&other.slug).then(other.started_at.cmp(&one.started_at)));
        under_way.dedup_by(|earlier, latest| earlier.slug == latest.slug);
        let seal = ReleaseSeal { outline: Some(self.store.outline()?), release, site: Some(site), under_way };
        self.append(Encoded::new(Kind::Release, &seal)?, None, Event::Release(seal.into())).map(drop)
    }

    /// Seals a redaction, and applies it to a whole catalog, which the caller must then [adopt](Self::adopt). Returns the
    /// number of its record.
    pub(super) fn redaction(&mut self, redaction: Redaction, catalog: &mut Catalog) -> Result<u64> {
        self.store.check_clock()?;
        let (slug, mut head) = (redaction.slug.clone(), self.tip.head.clone());
        let run = Run::chain(&mut head, self.now, &[Encoded::new(Kind::Redaction, &redaction)?])?;
        catalog.apply(Event::Redaction(redaction.into()), self.place_of(&run)?)?;
        self.copy(Kind::Redaction, slug.as_ref(), &run, &head)?;
        Ok(run.last()?.seq)
    }

    pub(super) fn tree(&self) -> &Tree {
        &self.tip.tree
    }

    /// Stores a run that was chained elsewhere and ends at `head`. The caller must then [adopt](Self::adopt) its catalog.
    pub(super) fn copy(&mut self, kind: Kind, slug: Option<&Slug>, run: &Run, head: &Head) -> Result<()> {
        self.tip.head = head.clone();
        self.store_run(kind, slug, run)
    }

    /// Replaces the store's state with a whole catalog.
    pub(super) fn adopt(&mut self, catalog: &Catalog) -> Result<()> {
        self.store
            .db
            .execute_batch("DELETE FROM listings; DELETE FROM companies; DELETE FROM domains; DELETE FROM sites")?;
        self.save_in_force(catalog)?;
        self.save_rows(catalog)?;
        self.tip.in_force = self.store.in_force()?;
        catalog.entries.values().try_for_each(|entry| self.file_under_domains(entry))
    }

    /// Seals one record, and returns the part of the catalog that it touched.
    fn append(&mut self, record: Encoded, slug: Option<&Slug>, event: Event) -> Result<Catalog> {
        self.store.check_clock()?;
        let (kind, mut head) = (record.kind, self.tip.head.clone());
        let run = Run::chain(&mut head, self.now, &[record])?;
        let catalog = self.fold(&run, event)?;
        self.save(kind, slug, &run, head, &catalog).map(|()| catalog)
    }

    fn append_to_listing(&mut self, record: Encoded, slug: &Slug, event: Event) -> Result<Entry> {
        self.append(record, Some(slug), event)?.entries.remove(slug).ok_or_else(|| damaged("a listing is missing"))
    }

    /// Writes nothing, so the transaction can go on after [`StoreError::NotAllowed`].
    fn fold(&self, run: &Run, event: Event) -> Result<Catalog> {
        Ok(self.store.fold(self.tip.in_force.clone(), event, self.place_of(run)?)??)
    }

    fn place_of(&self, run: &Run) -> Result<Place<'_>> {
        let (last, after) = (run.last()?, self.tip.head.last());
        Ok(Place { origin: &self.tip.origin, after, first: run.marks[0], ended_at: last.at })
    }

    fn save(&mut self, kind: Kind, slug: Option<&Slug>, run: &Run, head: Head, catalog: &Catalog) -> Result<()> {
        self.copy(kind, slug, run, &head)?;
        self.save_rows(catalog)?;
        // Of the records about one listing, only a probe or a vendor run changes what is in force: the edition.
        if slug.is_none() || catalog.edition != self.tip.in_force.edition {
            self.save_in_force(catalog)?;
            self.tip.in_force = self.store.in_force()?;
        }
        Ok(())
    }

    fn store_run(&mut self, kind: Kind, slug: Option<&Slug>, run: &Run) -> Result<()> {
        let (db, first) = (&self.store.db, self.tip.tree.size() as i64);
        let row = params![first, kind.as_str(), slug.map(Slug::as_str), packing::pack(&run.lines)?];
        db.prepare_cached("INSERT INTO runs VALUES (?, ?, ?, ?)")?.execute(row)?;
        for tile in run.marks.iter().flat_map(|mark| self.tip.tree.push(tree::leaf(&mark.address))) {
            db.prepare_cached("INSERT INTO tiles VALUES (?, ?, ?)")?.execute(params![
                tile.id.level,
                tile.id.index as i64,
                tile.hashes
            ])?;
        }
        Ok(())
    }

    pub(super) fn set(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let sql = "INSERT INTO state VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2";
        self.store.db.prepare_cached(sql)?.execute(params![name, to_json(value)?])?;
        Ok(())
    }
}

pub(super) fn to_json(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(|error| StoreError::Record(error.to_string()))
}
