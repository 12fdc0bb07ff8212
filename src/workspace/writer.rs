//! Locks the workspace, so that its store can be changed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use sealgrade_log::{Digest, Time};

use super::lock::{Busy, Lock};
use super::{Workspace, records, settings};
use crate::store::{Ledger, StoreError};
use crate::system::clock::{self, Dispute};
use crate::system::files;

/// Long enough for another process to end a look at whether the probing lock is held.
const GLANCE: Duration = Duration::from_millis(100);

/// Write access to the log. It begins with the workspace locked. A command that also waits on the network or writes
/// files [unlocks](Self::unlock) it, and from then on seals only within [`Self::locked`].
pub struct Writer {
    pub ledger: Ledger,
    lock: Lock,
    is_locked: bool,
    folder: PathBuf,
    /// Tells the store that the ledger has open from one that has been put in its place.
    identity: Option<(u64, u64)>,
}

impl Writer {
    pub fn unlock(&mut self) {
        self.lock.release();
        self.is_locked = false;
    }

    /// Does `work` with the workspace locked, and with the ledger up to date with what others have sealed.
    pub fn locked<T>(&mut self, work: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        self.locked_by(Lock::acquire, work)
    }

    /// The same, but fails with [`Busy`] if the lock is still taken after `max_wait`.
    pub fn locked_within<T>(&mut self, max_wait: Duration, work: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
        self.locked_by(|lock| lock.acquire_within(max_wait), work)
    }

    /// Takes the lock of the workspace's one prober, and seals what the last one left in the journal. The inner error
    /// names the process that has it.
    pub fn become_the_prober(&mut self) -> Result<Result<Lock, Busy>> {
        let (file, purpose) = (self.folder.join(records::PROBING_LOCK_FILE), self.lock.purpose().to_owned());
        if let Some(busy) = Lock::holder(&file) {
            return Ok(Err(busy));
        }
        // Under the workspace's lock, so that no other command can take the journal of the dead for that of the living.
        self.locked(|ledger| match Lock::take_within(&file, &purpose, GLANCE) {
            Ok(lock) => Ok(ledger.recover().map(|()| Ok(lock))?),
            Err(error) => error.downcast().map(Err),
        })
    }

    /// Unlocks the workspace, and waits to be the one command that writes a release. So checkpoints are signed, and
    /// shown to witnesses, in the order of the log.
    pub fn become_the_publisher(&mut self) -> Result<Lock> {
        self.unlock();
        Lock::take(&self.folder.join(records::PUBLISHING_LOCK_FILE), self.lock.purpose())
    }

    fn locked_by<T>(
        &mut self,
        acquire: impl FnOnce(&mut Lock) -> Result<()>,
        work: impl FnOnce(&mut Ledger) -> Result<T>,
    ) -> Result<T> {
        self.ledger.thaw()?;
        if self.is_locked {
            return work(&mut self.ledger);
        }
        acquire(&mut self.lock)?;
        let done = self.catch_up().and_then(|()| work(&mut self.ledger));
        self.unlock();
        done
    }

    fn catch_up(&mut self) -> Result<()> {
        let store = self.folder.join(records::STORE_FILE);
        ensure!(identity(&store) == self.identity, "{} was moved or replaced meanwhile: try again", store.display());
        self.ledger.catch_up()?;
        check_clock(&self.ledger)
    }
}

impl Workspace {
    /// Locks the workspace, and seals anything that a dead prober left in the journal or that waits in the inbox.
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

    /// The process that is the workspace's prober, if any is.
    pub fn prober(&self) -> Option<Busy> {
        Lock::holder(&self.folder.join(records::PROBING_LOCK_FILE))
    }

    fn writer(&self, store: &Path, lock: Lock, accept_clock: bool) -> Result<Writer> {
        let mut ledger = self.ledger(store, accept_clock)?;
        // Only the folder's owner can change its mode. For anyone else this fails, and `doctor` reports the mode.
        files::close_to(&self.records(), files::OTHERS).unwrap_or(());
        records::keep_reserve(&self.folder);
        self.find_last_signed(ledger.store())?;
        // Records sealed on top of an old backup could never be published, and would have to be thrown away.
        self.check_history(ledger.store())?;
        if self.prober().is_none() {
            ledger.recover()?;
        }
        self.keys().finish_rotation(&ledger.store().key()?)?;
        match ledger.seal_waiting() {
            // The submissions can stay in the inbox. The command about to run reports the cause, or fixes it.
            Err(StoreError::Full | StoreError::Disk(_) | StoreError::Clock(_)) => {}
            sealed => sealed?,
        }
        Ok(Writer { ledger, lock, is_locked: true, folder: self.folder.clone(), identity: identity(store) })
    }

    fn ledger(&self, store: &Path, accept_clock: bool) -> Result<Ledger> {
        let mut ledger = Ledger::open(store)?;
        let origin = ledger.store().key()?.name().to_owned();
        ensure!(
            origin == self.settings.origin,
            "{} names a different origin from the log's: set origin = {origin:?}",
            settings::FILE
        );
        ledger.accepts_clock = accept_clock;
        check_clock(&ledger)?;
        // Forget a clock mismatch once it is fixed or accepted. Otherwise, after the clock was set back, the mismatch
        // would apply again when the clock reached the time at which it was noted.
        if ledger.store().note::<Dispute>("")?.is_some_and(|dispute| accept_clock || !dispute.applies_at(clock::now()))
        {
            ledger.seal(|sealing| sealing.forget::<Dispute>(""))?;
        }
        Ok(ledger)
    }
}

fn check_clock(ledger: &Ledger) -> Result<()> {
    let last = ledger.last_time().filter(|_| !ledger.accepts_clock);
    Ok(last.map_or(Ok(()), |last| clock::check(clock::now(), last))?)
}

/// A file's device and inode. Other systems let no open file be replaced.
fn identity(file: &Path) -> Option<(u64, u64)> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        file.metadata().ok().map(|file| (file.dev(), file.ino()))
    }
    #[cfg(not(unix))]
    file.exists().then_some((0, 0))
}
