//! Takes withheld records out of the store, with all else in it that repeats their text: private bodies, the inbox, notes
//! and the journal.

use std::collections::{BTreeSet, HashSet};

use memchr::memmem;
use rusqlite::params;
use sealgrade_log::Digest;
use sealgrade_log::chain::Envelope;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::record::{Admission, Kind};
use sealgrade_verifier::redaction::Remains;
use serde::{Deserialize, Serialize};

use super::lines::{Stubs, bodies_in, body_of, with_stubs};
use super::scrubbing::Unscrubbed;
use super::writes::Writes;
use super::{Note, ReplayFailures, Result, Sealing, Store, StoreError, damaged, from_json, packing, records};

const EACH_PROBE: &str = "SELECT first, lines FROM runs WHERE kind = 'probe'";

/// The private bodies that withheld records name.
#[derive(Default)]
pub struct Bodies {
    /// Those that no other record names. One that `prune` has dropped may still be in an export.
    dropped: BTreeSet<Digest>,
    /// How many of those the store has.
    pub stored: usize,
    /// The other records that name one that the store has, for whose sake it stays.
    pub shared_with: BTreeSet<u64>,
}

/// A body that was dropped with its record, so that `evidence` can take it out of an earlier export.
#[derive(Serialize, Deserialize)]
struct DroppedBody;

impl Note for DroppedBody {
    const KIND: &str = "withheld_body";
}

impl Sealing<'_> {
    /// Puts each stub in the place of its record, unless it is there already. `bodies` is what [`Store::bodies_of`] gave
    /// for them. The caller must fold the log again.
    pub(super) fn withhold(&self, stubs: &Stubs, bodies: &Bodies) -> Result<()> {
        let (db, mut changed) = (&self.store.db, Vec::new());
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
        if changed.is_empty() {
            return Ok(());
        }
        // A probe that was dropped may have met the same text, and no record leads to its bodies.
        let (unsealed, in_journal) = (self.store.unsealed_bodies()?, self.store.bodies_in_journal()?);
        for body in bodies.dropped.iter().chain(&unsealed).filter(|body| !in_journal.contains(body)) {
            db.prepare_cached("DELETE FROM bodies WHERE digest = ?")?.execute([body.as_bytes()])?;
            self.remember(&body.hex(), &DroppedBody)?;
        }
        self.remember("", &Unscrubbed { log_size: self.tree().size() })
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

    /// What becomes of the private bodies if these stubs take the place of their records.
    pub(super) fn bodies_of(&self, stubs: &Stubs) -> Result<Bodies> {
        let mut named = BTreeSet::new();
        self.runs_holding(stubs.keys().copied(), |_, lines| {
            named
                .extend(bodies_in(lines)?.into_iter().filter(|(seq, _)| stubs.contains_key(seq)).map(|(_, body)| body));
            Ok::<_, StoreError>(())
        })?;
        let mut bodies = Bodies { dropped: named.clone(), ..Bodies::default() };
        if named.is_empty() {
            return Ok(bodies);
        }
        let mut is_stored = self.db.prepare_cached("SELECT 1 FROM bodies WHERE digest = ?")?;
        // Parsing every exchange of the log would be slow, so only the probes that spell one of the digests are parsed.
        self.each_run(EACH_PROBE, [], |_, lines| {
            if digests_spelled_in(lines).any(|digest| named.contains(&digest)) {
                for (seq, body) in bodies_in(lines)? {
                    if !stubs.contains_key(&seq) && named.contains(&body) {
                        bodies.dropped.remove(&body);
                        bodies.shared_with.extend(is_stored.exists([body.as_bytes()])?.then_some(seq));
                    }
                }
            }
            Ok::<_, StoreError>(())
        })?;
        for body in &bodies.dropped {
            bodies.stored += usize::from(is_stored.exists([body.as_bytes()])?);
        }
        Ok(bodies)
    }

    /// The stored bodies that no record names. They came in probes that are under way, or were dropped.
    pub fn unsealed_bodies(&self) -> Result<HashSet<Digest>> {
        let mut unsealed: HashSet<_> = self.body_digests()?.into_iter().collect();
        self.each_run(EACH_PROBE, [], |_, lines| {
            digests_spelled_in(lines).for_each(|digest| _ = unsealed.remove(&digest));
            Ok::<_, StoreError>(())
        })?;
        Ok(unsealed)
    }

    pub(super) fn bodies_in_journal(&self) -> Result<BTreeSet<Digest>> {
        let mut select = self.db.prepare("SELECT body FROM journal WHERE kind = 'exchange'")?;
        let exchanges = select.query_map([], |row| row.get::<_, Vec<u8>>(0))?.collect::<rusqlite::Result<Vec<_>>>()?;
        Ok(exchanges.iter().filter_map(|exchange| body_of(exchange).ok()?).collect())
    }
}

/// Every body that these lines name is among them.
fn digests_spelled_in(lines: &[u8]) -> impl Iterator<Item = Digest> {
    const BEFORE_HEX: &[u8] = br#""digest":"sha256:"#;
    let spelled = memmem::find_iter(lines, BEFORE_HEX).filter_map(|at| lines[at + BEFORE_HEX.len()..].get(..64));
    spelled.filter_map(|hex| Digest::from_hex(str::from_utf8(hex).ok()?))
}
