//! Locks the workspace, so that its store can be changed.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use sealgrade_log::{Digest, Time};

use super::lock::{Busy, Lock};
use super::{Workspace, records, settings};
use crate::store::{Ledger, StoreError};
use crate::system::clock::{self, Dispute};
use crate::system::files;

/// Write access to the log. The workspace stays locked until this is dropped.
pub struct Writer {
    pub ledger: Ledger,
    _lock: Lock,
}

impl Workspace {
    /// Locks the workspace, and seals anything that an earlier command left in the journal or that waits in the inbox.
    pub fn write(&self, purpose: &str, accept_clock: bool) -> Result<Writer> {
        let file = self.store_file()?;
        self.writer(&file, Lock::take(&self.folder.join(records::LOCK_FILE), purpose)?, accept_clock)
    }

    /// Like [`Self::write`], but returns `None` if the lock is still taken after the timeout.
    pub fn write_within(&self, purpose: &str, accept_clock: bool, max_wait: Duration) -> Result<Option<Writer>> {
        let file = self.store_file()?;
        match Lock::take_within(&self.folder.join(records::LOCK_FILE), purpose, max_wait) {
            Err(error) if error.is::<Busy>() => Ok(None),
            lock => self.writer(&file, lock?, accept_clock).map(Some),
        }
    }

    /// Deletes the stored bodies that no card, unfinished probe or probe after `cutoff` needs, and returns their
    /// digests and sizes. It seals nothing and first frees the reserve file, so it works on a full disk.
    pub fn prune(&self, cutoff: Time, accept_clock: bool) -> Result<Vec<(Digest, u64)>> {
        let (file, _lock) = (self.store_file()?, Lock::take(&self.folder.join(records::LOCK_FILE), "prune")?);
        records::free_reserve(&self.folder);
        let pruned = self.ledger(&file, accept_clock).and_then(|mut ledger| {
            // With a fast clock, recent bodies would look old and be deleted.
            ledger.store().check_clock()?;
            let spare = ledger.store().unused_bodies(cutoff)?;
            ledger.drop_bodies(&spare)?;
            Ok(spare)
        });
        records::keep_reserve(&self.folder);
        pruned
    }

    fn writer(&self, store: &Path, lock: Lock, accept_clock: bool) -> Result<Writer> {
        let mut ledger = self.ledger(store, accept_clock)?;
        // Only the folder's owner can change its mode. For anyone else this fails, and `doctor` reports the mode.
        files::close_to(&self.folder.join(records::FOLDER), files::OTHERS).unwrap_or(());
        records::keep_reserve(&self.folder);
        self.find_last_signed(ledger.store())?;
        ledger.recover()?;
        self.keys().finish_rotation(&ledger.store().key()?)?;
        match ledger.seal_waiting() {
            // The submissions can stay in the inbox. The command about to run reports the cause, or fixes it.
            Err(StoreError::Full | StoreError::Disk(_) | StoreError::Clock(_)) => {}
            sealed => sealed?,
        }
        Ok(Writer { ledger, _lock: lock })
    }

    fn ledger(&self, store: &Path, accept_clock: bool) -> Result<Ledger> {
        let mut ledger = Ledger::open(store)?;
        let origin = ledger.store().key()?.name().to_owned();
        ensure!(
            origin == self.settings.origin,
            "{} names another origin than the log's: set origin = {origin:?}",
            settings::FILE
        );
        ledger.accepts_clock = accept_clock;
        if let Some(last) = ledger.last_time().filter(|_| !accept_clock) {
            clock::check(clock::now(), last)?;
        }
        // Forget a clock mismatch once it is fixed or accepted. Otherwise, after the clock was set back, the mismatch
        // would apply again when the clock reached the time at which it was noted.
        if ledger.store().note::<Dispute>("")?.is_some_and(|dispute| accept_clock || !dispute.applies_at(clock::now()))
        {
            ledger.seal(|sealing| sealing.forget::<Dispute>(""))?;
        }
        Ok(ledger)
    }
}
