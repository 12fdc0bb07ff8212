//! Only one process writes at a time. This is an operating-system file lock, so it is released however its holder
//! exits.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::system::{clock, files};

const MAX_WAIT: Duration = Duration::from_secs(5);
/// The `purpose` that `sealgrade run` gives. It releases the lock after each round, so others wait longer for it.
pub const SCHEDULE: &str = "run";
const MAX_WAIT_WITH_SCHEDULE: Duration = Duration::from_secs(120);

pub struct Lock {
    _file: File,
}

#[derive(Debug, thiserror::Error)]
#[error("the workspace is held by {0}: wait for it to end, and try again")]
pub struct Busy(String);

impl Lock {
    /// Takes the lock. `purpose` names the command, and is shown to any other writer that finds the lock taken.
    pub fn take(path: &Path, purpose: &str) -> Result<Self> {
        Self::take_within(path, purpose, MAX_WAIT)
    }

    /// Like [`Self::take`], with a timeout. Only the default timeout is extended when `sealgrade run` holds the lock.
    pub fn take_within(path: &Path, purpose: &str, mut max_wait: Duration) -> Result<Self> {
        let open = File::options().create(true).write(true).truncate(false).open(path);
        let (mut file, since) = (open.map_err(files::failed("open", path))?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if since.elapsed() < max_wait => {
                    std::thread::sleep(Duration::from_millis(25))
                }
                Err(TryLockError::WouldBlock) => {
                    let holder = std::fs::read_to_string(path).ok().filter(|holder| !holder.is_empty());
                    let is_schedule = |holder: &&String| holder.starts_with(&format!("`sealgrade {SCHEDULE}`"));
                    if let Some(holder) = holder.as_ref().filter(is_schedule)
                        && purpose != SCHEDULE
                        && max_wait == MAX_WAIT
                    {
                        crate::report::terminal::progress(format_args!("Waiting for {holder} to end its round."));
                        max_wait = MAX_WAIT_WITH_SCHEDULE;
                        continue;
                    }
                    bail!(Busy(holder.unwrap_or_else(|| "another process".into())));
                }
                Err(TryLockError::Error(error)) => bail!(files::failed("lock", path)(error)),
            }
        }
        // Ignore a failure to write the holder's name. It is only informative, and a full disk must not block the
        // command that would free space.
        let _: io::Result<()> = file.set_len(0).and_then(|()| {
            write!(file, "`sealgrade {purpose}` (process {}, since {})", std::process::id(), clock::now())
        });
        Ok(Self { _file: file })
    }
}
