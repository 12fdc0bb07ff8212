//! What staging does to whole folders: locking, syncing, swapping and removing them.

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

const REMOVERS: usize = 32;
/// How many files a remover takes at a time.
const BATCH: usize = 128;

/// Locks a folder. Fails only if the lock is already taken. A folder that is missing, or that the system cannot lock,
/// is left unlocked.
pub(super) fn lock(folder: &Path) -> Result<Option<File>, TryLockError> {
    let Ok(file) = File::open(folder) else { return Ok(None) };
    match file.try_lock() {
        Err(busy @ TryLockError::WouldBlock) => Err(busy),
        outcome => Ok(outcome.ok().map(|()| file)),
    }
}

pub(super) fn remove(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Gives a new folder the old one's mode and, where the system allows it, its owner and group.
pub(super) fn copy_access(old: &Metadata, new: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        chown(new, Some(old.uid()), Some(old.gid())).or_else(|_| chown(new, None, Some(old.gid()))).unwrap_or(());
        // The owner must be able to write to the folder, and to remove it later.
        fs::set_permissions(new, fs::Permissions::from_mode(old.mode() | 0o700))
    }
    #[cfg(not(unix))]
    fs::set_permissions(new, old.permissions())
}

#[cfg(target_os = "linux")]
pub(super) fn sync_all(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn sync_all(folder: &Path) -> io::Result<()> {
    fs::read_dir(folder)?.try_for_each(|entry| match entry?.path() {
        path if path.is_dir() => sync_all(&path),
        path => File::options().write(true).open(path).map_or(Ok(()), |file| file.sync_all()),
    })
}

pub(super) fn swap(new: &Path, old: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    match rustix::fs::renameat_with(rustix::fs::CWD, new, rustix::fs::CWD, old, rustix::fs::RenameFlags::EXCHANGE) {
        Err(rustix::io::Errno::INVAL | rustix::io::Errno::NOSYS | rustix::io::Errno::NOTSUP) => {}
        swapped => return Ok(swapped?),
    }
    // Without an atomic swap, the folder is missing for a moment, but never holds a partial release.
    let aside = new.with_extension("replaced");
    remove(&aside)?;
    fs::rename(old, &aside)?;
    fs::rename(new, old).inspect_err(|_| fs::rename(&aside, old).unwrap_or(()))?;
    fs::rename(&aside, new)
}

/// Removes the files under a folder, and leaves its folders and whatever fails. Freeing a file's blocks often waits for the
/// disk, so more threads than cores do it.
pub(super) fn remove_files(folder: &Path) {
    let (mut folders, mut files) = (Vec::from_iter((!folder.is_symlink()).then(|| folder.to_owned())), Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                true => folders.push(entry.path()),
                false => files.push(entry.path()),
            }
        }
    }
    // Each thread starts at another place and goes round, so that some use the cores while others wait.
    let batches: Vec<_> = files.chunks(BATCH).map(|batch| (AtomicBool::new(false), batch)).collect();
    let remove_from = |first: usize| {
        for (is_taken, batch) in batches[first..].iter().chain(&batches[..first]) {
            if !is_taken.swap(true, Relaxed) {
                batch.iter().for_each(|file| fs::remove_file(file).unwrap_or(()));
            }
        }
    };
    std::thread::scope(|scope| {
        for first in (0..batches.len()).step_by(batches.len().div_ceil(REMOVERS).max(1)) {
            drop(std::thread::Builder::new().spawn_scoped(scope, move || remove_from(first)));
        }
    });
}
