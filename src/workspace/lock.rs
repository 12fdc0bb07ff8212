//! The workspace's locks. They are the operating system's file locks, so each is released however its holder exits.

use std::fs::{File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::system::{clock, files};

const MAX_WAIT: Duration = Duration::from_secs(5);
/// The `purpose` that `sealgrade run` gives. It always lets go soon, so others wait longer for it.
pub const SCHEDULE: &str = "run";
const MAX_WAIT_WITH_SCHEDULE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// How long a process gives way to one that was waiting first. That one may be suspended, so this is not for ever.
const GIVE_WAY: Duration = Duration::from_millis(40);

/// Its files stay open while it is released, so that it can be taken again when the process has no file to spare.
pub struct Lock {
    file: File,
    folder: Option<File>,
    path: PathBuf,
    purpose: String,
}

#[derive(Debug, thiserror::Error)]
#[error("the workspace is locked by {0}: wait for it to end, and try again")]
pub struct Busy(pub String);

impl Lock {
    /// Takes the lock. `purpose` names the command, and is shown to any other that finds the lock taken.
    pub fn take(path: &Path, purpose: &str) -> Result<Self> {
        let mut lock = Self::open(path, purpose)?;
        lock.acquire().map(|()| lock)
    }

    /// Fails with [`Busy`] after `max_wait`.
    pub fn take_within(path: &Path, purpose: &str, max_wait: Duration) -> Result<Self> {
        let mut lock = Self::open(path, purpose)?;
        lock.acquire_within(max_wait).map(|()| lock)
    }

    pub(super) fn acquire(&mut self) -> Result<()> {
        self.acquire_within(MAX_WAIT).or_else(|error| match error.downcast_ref() {
            Some(Busy(holder))
                if self.purpose != SCHEDULE && holder.starts_with(&format!("`sealgrade {SCHEDULE}`")) =>
            {
                crate::report::terminal::progress(format_args!("Waiting for {holder}."));
                self.acquire_within(MAX_WAIT_WITH_SCHEDULE)
            }
            _ => Err(error),
        })
    }

    pub(super) fn acquire_within(&mut self, max_wait: Duration) -> Result<()> {
        let Self { file, folder, path, purpose } = self;
        // A prober lets go and locks again many times a second. So that it cannot starve others, whoever waits holds a
        // lock on the folder, and the rest give way to that. Where folders cannot be locked, a waiter relies on luck.
        folder.iter().for_each(|folder| lock_within(folder, GIVE_WAY).unwrap_or(()));
        let locked = lock_within(file, max_wait);
        folder.iter().for_each(|folder| folder.unlock().unwrap_or(()));
        match locked {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => bail!(Self::busy(path)),
            Err(TryLockError::Error(error)) => bail!(files::failed("lock", path)(error)),
        }
        // Ignore a failure to write the holder's name. It is only informative, and a full disk must not block the
        // command that would free space.
        let holder = format!("`sealgrade {purpose}` (process {}, since {})", std::process::id(), clock::now());
        let written = file.rewind().and_then(|()| file.write_all(holder.as_bytes()));
        let _: io::Result<()> = file.set_len(written.map_or(0, |()| holder.len() as u64));
        Ok(())
    }

    /// If this fails, the lock is released when it is dropped.
    pub(super) fn release(&self) {
        self.file.unlock().unwrap_or(());
    }

    pub(super) fn purpose(&self) -> &str {
        &self.purpose
    }

    /// Who holds the lock, if anybody does.
    pub fn holder(path: &Path) -> Option<Busy> {
        matches!(File::open(path).ok()?.try_lock_shared(), Err(TryLockError::WouldBlock)).then(|| Self::busy(path))
    }

    fn open(path: &Path, purpose: &str) -> Result<Self> {
        let file = File::options().create(true).write(true).truncate(false).open(path);
        let (file, folder) = (file.map_err(files::failed("open", path))?, File::open(files::folder_of(path)).ok());
        Ok(Self { file, folder, path: path.to_owned(), purpose: purpose.to_owned() })
    }

    fn busy(path: &Path) -> Busy {
        let holder = std::fs::read_to_string(path).ok().filter(|holder| !holder.is_empty());
        Busy(holder.unwrap_or_else(|| "another process".into()))
    }
}

fn lock_within(file: &File, max_wait: Duration) -> Result<(), TryLockError> {
    let since = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if since.elapsed() < max_wait => std::thread::sleep(POLL_INTERVAL),
            outcome => return outcome,
        }
    }
}
