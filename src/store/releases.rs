//! The log's earlier releases, which cards' pages and proofs name.

use std::collections::BTreeMap;

use sealgrade_log::Digest;
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_verifier::record::ReleaseSeal;
use sealgrade_verifier::release::{Milestones, Released};
use serde::{Deserialize, Serialize};

use super::{Note, Result, Sealing, Store, StoreError, from_json, records};

/// The witnesses' lines of one release's checkpoint. Its subject is the checkpoint's size.
#[derive(Serialize, Deserialize)]
struct Cosignatures(Vec<String>);

impl Note for Cosignatures {
    const KIND: &str = "cosignatures";
}

impl Store {
    /// Without the index, finding the releases takes a pass over the whole log.
    pub(super) fn index_releases(&self) -> Result<()> {
        Ok(self.db.execute_batch("CREATE INDEX IF NOT EXISTS release_runs ON runs (first) WHERE kind = 'release'")?)
    }

    pub fn milestones(&self) -> Result<Milestones> {
        let mut releases = Vec::new();
        self.each_run("SELECT first, lines FROM runs WHERE kind = 'release' ORDER BY first", [], |seq, lines| {
            for record in records(lines)? {
                releases.push(Released { at: record.at, release: from_json::<ReleaseSeal>(record.body)?.release, seq });
            }
            Ok::<_, StoreError>(())
        })?;
        Ok(Milestones { releases, pins: self.pins()? })
    }

    /// For each policy, the last record that pinned it.
    pub fn pins(&self) -> Result<BTreeMap<Digest, u64>> {
        let mut pins = BTreeMap::new();
        self.each_policy(|seq, policy| pins.extend([(Digest::of(policy), seq)]))?;
        Ok(pins)
    }

    /// Every policy that has been pinned.
    pub fn policies(&self) -> Result<Vec<Vec<u8>>> {
        let mut policies = Vec::new();
        self.each_policy(|_, policy| policies.push(policy.to_vec()))?;
        Ok(policies)
    }

    /// The cosignatures of the checkpoint of this size, each a line with its LF.
    pub fn cosignatures(&self, size: u64) -> Result<Vec<String>> {
        Ok(self.note(&size.to_string())?.map(|Cosignatures(lines)| lines).unwrap_or_default())
    }

    fn each_policy(&self, mut visit: impl FnMut(u64, &[u8])) -> Result<()> {
        // With `ORDER BY first`, SQLite would pass over the whole log in place of using the index.
        let sql = "SELECT first, lines FROM runs WHERE kind IN ('policy', 'scorecard') ORDER BY +first";
        self.each_run(sql, [], |seq, lines| {
            records(lines).map(|all| all.iter().for_each(|record| visit(seq, record.body)))
        })
    }
}

impl Sealing<'_> {
    /// Adds the cosignatures of one of this log's checkpoints to those that are known.
    pub fn note_cosignatures(&self, signed: &SignedCheckpoint) -> Result<()> {
        let size = signed.unverified().size;
        let known = self.store.cosignatures(size)?;
        let new: Vec<_> = signed.cosignatures().filter(|line| !known.contains(line)).collect();
        if new.is_empty() { Ok(()) } else { self.remember(&size.to_string(), &Cosignatures([known, new].concat())) }
    }
}
