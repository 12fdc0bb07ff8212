//! Appends to the log. Each record, and all the state derived from it, is written in one transaction or not at all.

use std::path::Path;

use rusqlite::params;
use sealgrade_log::chain::{Head, Mark};
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::note::{SigningKey, VerifierKey};
use sealgrade_log::tiles::TileId;
use sealgrade_log::tree::{self, Tree};
use sealgrade_log::{Digest, Time};
use sealgrade_method::policy::Pinned;
use sealgrade_method::replay::Concluded;
use sealgrade_method::scorecard::Rubric;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::{Entry, KeptClient, NoPin};
use sealgrade_verifier::record::{Admission, Delisting, Kind, Pausing, Pin, ReleaseSeal, Resuming, SiteStatement};
use serde::Serialize;

use super::run::{Encoded, Finished, Run};
use super::writes::Writes;
use super::{Note, Result, Setbacks, Store, StoreError, damaged, packing, schema};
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
    policy: Option<std::sync::Arc<Pinned>>,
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
        let mut ledger = Self::open(path)?;
        if ledger.size() == 0 {
            ledger.seal(|sealing| sealing.set("key", key))?;
        }
        Ok(ledger)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let store = Store { db: schema::open(path)? };
        let (head, tree) = (store.value("head")?.unwrap_or_default(), store.value("tree")?.unwrap_or_default());
        Ok(Self { tip: Tip { head, tree, policy: store.value("policy")? }, store, accepts_clock: false })
    }

    pub fn store(&self) -> &Store {
        &self.store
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
        let mark = self.append(Kind::Policy, None, &policy)?;
        self.set("policy", &policy)?;
        let policy = self.tip.policy.insert(policy.into()).clone();
        for (slug, mut entry) in self.store.entries()? {
            entry.regrade(&policy, mark.at);
            self.put(&slug, &entry)?;
        }
        Ok(())
    }

    pub fn pin_rubric(&mut self, rubric: Rubric) -> Result<()> {
        let mark = self.append(Kind::Scorecard, None, &rubric)?;
        for (slug, mut entry) in self.store.entries()?.into_iter().filter(|(_, entry)| entry.scans.standing.is_some()) {
            entry.rescore(&rubric, mark.at);
            self.put(&slug, &entry)?;
        }
        let mut rubrics = self.store.rubrics()?;
        rubrics.pin(rubric);
        self.set("rubrics", &rubrics)
    }

    /// Returns when the pin expires. A pin that is refused seals nothing.
    pub fn pin_site(&mut self, slug: &Slug, mut entry: Entry) -> Result<std::result::Result<Time, NoPin>> {
        let pin = Pin { slug: slug.clone() };
        let pinned = entry.pin(&self.store.rubrics()?, self.next_mark(Kind::Pin, &pin)?.at);
        if pinned.is_ok() {
            self.append(Kind::Pin, Some(slug), &pin)?;
            self.put(slug, &entry)?;
        }
        Ok(pinned)
    }

    pub fn hand_over(&mut self, old: &SigningKey, new: &SigningKey) -> Result<()> {
        let hand_over = HandOver::sign(old, new, self.tip.head.last().ok_or_else(|| damaged("its log is empty"))?);
        self.append(Kind::HandOver, None, &hand_over)?;
        self.set("key", &hand_over.to)?;
        self.set("hand_overs", &[self.store.hand_overs()?, vec![hand_over]].concat())
    }

    /// `before` is the listing's entry, if it has one. A scorecard that has no policy yet gets the shipped one.
    pub fn admit(&mut self, admission: Admission, before: Option<Entry>) -> Result<Entry> {
        for &scorecard in admission.listing.scorecards() {
            if self.store.rubrics()?.get(scorecard).is_none() {
                self.pin_rubric(shipped::rubric(scorecard).map_err(|error| StoreError::Record(error.to_string()))?)?;
            }
        }
        let slug = admission.listing.slug.clone();
        let mark = self.append(Kind::Listing, Some(&slug), &admission)?;
        self.forget::<Setbacks>(slug.as_str())?;
        self.forget::<Writes>(slug.as_str())?;
        let mut entry = Entry::admit(before, admission, mark);
        self.file_under_domains(&mut entry)?;
        self.put(&slug, &entry).map(|()| entry)
    }

    pub fn delist(&mut self, delisting: Delisting, mut entry: Entry) -> Result<()> {
        let mark = self.append(Kind::Delist, Some(&delisting.slug), &delisting)?;
        entry.delist(delisting.reason, mark.at);
        self.put(&delisting.slug, &entry)
    }

    pub fn pause(&mut self, pausing: Pausing, mut entry: Entry) -> Result<()> {
        let mark = self.append(Kind::Pause, Some(&pausing.slug), &pausing)?;
        entry.pause(pausing.reason, mark.at);
        self.put(&pausing.slug, &entry)
    }

    pub fn resume(&mut self, resuming: Resuming, mut entry: Entry) -> Result<()> {
        entry.resume(self.append(Kind::Resume, Some(&resuming.slug), &resuming)?.at);
        self.put(&resuming.slug, &entry)
    }

    /// Seals a probe. Takes the listing's entry from before the probe, and returns it updated.
    pub fn probe(&mut self, finished: Finished, mut entry: Entry) -> Result<Entry> {
        self.store.check_clock()?;
        self.note_setback(&finished)?;
        let (slug, started_at) = (finished.start.slug.clone(), finished.start.started_at);
        for event in finished.clients() {
            let server = &event.query.server;
            let mut kept = self.store.client(server)?;
            KeptClient::apply(&mut kept, &event.happened, &slug, started_at);
            if let Some(kept) = kept {
                let mut put = self.store.db.prepare_cached("INSERT OR REPLACE INTO clients VALUES (?, ?, ?)")?;
                put.execute(params![server.authorization, server.registration, to_json(&kept)?])?;
            }
        }
        let (run, concluded) = finished.chain(&mut self.tip.head, self.now)?;
        self.store_run(Kind::Probe, Some(&slug), &run)?;
        if let Concluded::Probe(Some(report)) = &concluded {
            self.note_writes(&entry.revision.listing, report)?;
        }
        entry.take_in(concluded, self.policy()?, run.last()?.at);
        self.put(&slug, &entry)?;
        Ok(entry)
    }

    pub fn release(&mut self, release: Digest, site: SiteStatement) -> Result<()> {
        self.append(Kind::Release, None, &ReleaseSeal { release, site: Some(site) })?;
        self.set("release", &release)
    }

    pub fn policy(&self) -> Result<&Pinned> {
        self.tip.policy.as_deref().ok_or_else(|| damaged("it has no policy"))
    }

    /// Stores a run that was chained elsewhere and ends at `head`. The caller must update the derived state.
    pub(super) fn copy(&mut self, kind: Kind, slug: Option<&Slug>, run: &Run, head: &Head) -> Result<()> {
        self.tip.head = head.clone();
        self.store_run(kind, slug, run)
    }

    /// Puts in force a policy that a copied record pins.
    pub(super) fn enforce(&mut self, policy: Pinned) -> Result<()> {
        self.set("policy", &policy)?;
        self.tip.policy = Some(policy.into());
        Ok(())
    }

    /// The mark (address, time and `seq`) that a record would get if it were sealed next.
    pub(super) fn next_mark(&self, kind: Kind, body: &impl Serialize) -> Result<Mark> {
        Run::chain(&mut self.tip.head.clone(), self.now, &[Encoded::new(kind, body)?])?.last()
    }

    pub(super) fn append(&mut self, kind: Kind, slug: Option<&Slug>, body: &impl Serialize) -> Result<Mark> {
        self.store.check_clock()?;
        let run = Run::chain(&mut self.tip.head, self.now, &[Encoded::new(kind, body)?])?;
        self.store_run(kind, slug, &run)?;
        run.last()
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

    pub(super) fn put(&self, slug: &Slug, entry: &Entry) -> Result<()> {
        let due_at = self.store.due_times(entry, &self.policy()?.times)?.soonest().map(Time::unix_ms);
        let sql = "INSERT INTO listings VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET due_at = ?2, entry = ?3";
        self.store.db.prepare_cached(sql)?.execute(params![slug.as_str(), due_at, packing::pack(&to_json(entry)?)?])?;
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
