//! A release is written beside its folder and then atomically swapped with it, so the folder always holds one whole
//! release.

mod existing;

use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use sealgrade_log::checkpoint::{Checkpoint, SignedCheckpoint};
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_verifier::release::layout;

use self::existing::Existing;
use crate::system::files::{self, FileError};

/// Files that a static host may need. These and hidden files are allowed in a folder that has no release yet.
pub const HOSTS_FILES: [&str; 3] = ["CNAME", "_headers", "_redirects"];

pub struct Staging {
    folder: PathBuf,
    out: PathBuf,
    /// When the existing release was finished. Any file of it with a later time has been modified since.
    finished: Option<SystemTime>,
    /// What the folder held at the start.
    found: Existing,
    /// Locks on both folders, since they are swapped.
    _locks: [Option<File>; 2],
}

/// The checkpoint of the release that is in the folder, if one is.
pub fn existing_checkpoint(out: &Path) -> Result<Option<Checkpoint>> {
    let path = out.join(CHECKPOINT);
    if !path.exists() {
        return Ok(None);
    }
    let signed = SignedCheckpoint::parse(&files::read(&path, layout::MAX_CHECKPOINT as usize)?);
    let signed = signed
        .with_context(|| format!("cannot tell whether this log extends {}; name an empty folder", path.display()))?;
    Ok(Some(signed.unverified().clone()))
}

impl Staging {
    /// Creates a staging folder beside `out`. Refuses an `out` that has files but no release, or that contains the path
    /// `spared`. `called` is how error messages refer to `spared`.
    pub fn beside(out: &Path, spared: &Path, called: &str) -> Result<Self> {
        ensure!(!out.is_file(), "{} is a file: name a folder", out.display());
        let parent = files::folder_of(out);
        fs::create_dir_all(parent).map_err(files::failed("create", parent))?;
        let named = || Ok(fs::canonicalize(parent)?.join(out.file_name().ok_or(ErrorKind::InvalidInput)?));
        let real = fs::canonicalize(out).or_else(|_| named()).map_err(files::failed("find", out))?;
        let holds_spared = fs::canonicalize(spared).is_ok_and(|spared| spared.starts_with(&real));
        let name = real
            .file_name()
            .filter(|_| !holds_spared)
            .with_context(|| format!("{} holds {called}: name a folder for the release alone", out.display()))?;
        let folder = real.with_file_name(format!(".{}.publishing", name.to_string_lossy()));

        let finished = fs::metadata(real.join(CHECKPOINT)).and_then(|file| file.modified()).ok();
        let is_hosts = |name: &str| name.starts_with('.') || HOSTS_FILES.contains(&name);
        let mut names = fs::read_dir(&real)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned());
        if let Some(name) = names.find(|name| finished.is_none() && !is_hosts(name)) {
            bail!(
                "{} holds {name} and no release: name an empty folder, or one that holds this log's release",
                out.display()
            );
        }
        let busy = || format!("another command is writing {}: wait for it to end", out.display());
        let (existing, _abandoned) = (lock(&real).with_context(busy)?, lock(&folder).with_context(busy)?);
        let found = Existing::of(&real)?;
        let create = || {
            remove(&folder).and_then(|()| fs::create_dir(&folder))?;
            fs::metadata(&real).map_or(Ok(()), |old| copy_access(&old, &folder))
        };
        create().map_err(files::failed("create", &folder))?;
        let _locks = [existing, lock(&folder).with_context(busy)?];
        Ok(Self { _locks, folder, out: real, finished, found })
    }

    /// Whether the existing release has HTML pages. One that was only mirrored has none.
    pub fn had_pages(&self) -> bool {
        self.found.has_pages()
    }

    /// The path of a file of the new release in the staging folder.
    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.join(path)
    }

    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<(), FileError> {
        files::write(&self.folder.join(path), bytes)
    }

    /// Hard-links a file from the existing release, if it is there and unmodified. Returns whether it did.
    pub fn reuse(&self, path: &str) -> bool {
        let (from, to) = (self.out.join(path), self.folder.join(path));
        let modified =
            fs::symlink_metadata(&from).ok().filter(fs::Metadata::is_file).and_then(|file| file.modified().ok());
        modified.zip(self.finished).is_some_and(|(modified, finished)| modified <= finished)
            && files::with_folder(&to, || fs::hard_link(&from, &to)).is_ok()
    }

    /// Like [`Self::write`], but hard-links the existing file if it is identical. Use it for files that seldom change:
    /// a link is cheaper to create, sync and remove.
    pub fn write_if_changed(&self, path: &str, bytes: &[u8]) -> Result<(), FileError> {
        let existing = self.out.join(path);
        let is_same = fs::symlink_metadata(&existing)
            .is_ok_and(|file| file.is_file() && file.len() == bytes.len() as u64)
            && fs::read(&existing).is_ok_and(|existing| existing == bytes);
        if is_same && self.reuse(path) { Ok(()) } else { self.write(path, bytes) }
    }

    /// Removes all that has been staged so far.
    pub fn clear(&self) -> Result<(), FileError> {
        self.empty_crowded_folders();
        let clear = |entry: io::Result<fs::DirEntry>| match entry?.path() {
            folder if folder.is_dir() => fs::remove_dir_all(folder),
            file => fs::remove_file(file),
        };
        fs::read_dir(&self.folder)
            .and_then(|mut entries| entries.try_for_each(clear))
            .map_err(files::failed("clear", &self.folder))
    }

    /// These folders hold nearly all of a release's files, so they are emptied in parallel.
    fn empty_crowded_folders(&self) {
        let crowded = ["cards", "listings"].map(|name| self.folder.join(name));
        let entries = crowded.iter().filter(|folder| !folder.is_symlink()).flat_map(fs::read_dir).flatten().flatten();
        entries.collect::<Vec<_>>().par_iter().for_each(|entry| fs::remove_file(entry.path()).unwrap_or(()));
    }

    pub fn put_in_place(mut self) -> Result<()> {
        // Do the slow sync before listing the operator's files again. A file added between that listing and the swap
        // would be lost, so the gap must be short.
        sync_all(&self.folder).map_err(files::failed("write", &self.folder))?;
        self.found.refresh()?;
        self.carry_over()?;
        sync_all(&self.folder).map_err(files::failed("write", &self.folder))?;
        let swapped =
            if self.out.exists() { swap(&self.folder, &self.out) } else { fs::rename(&self.folder, &self.out) };
        swapped.with_context(|| {
            format!("cannot replace {}; if it is a mount point, name a folder inside it", self.out.display())
        })?;
        Ok(files::sync_folder(files::folder_of(&self.out))?)
    }

    /// Fails if a file that has been staged so far would replace one of the operator's.
    pub fn check_names(&self) -> Result<()> {
        self.to_carry_over().map(drop)
    }

    /// The operator's files to carry into the new release. A file whose name the new release also uses is left out if
    /// replacing it loses nothing, and is an error otherwise.
    fn to_carry_over(&self) -> Result<Vec<&PathBuf>> {
        let is_free = |path: &&PathBuf| self.folder.join(path).symlink_metadata().is_err();
        let (free, taken): (Vec<_>, Vec<_>) = self.found.foreign.iter().partition(is_free);
        for path in taken {
            let (from, to) = (self.out.join(path), self.folder.join(path));
            let is_same = |new: Vec<u8>| {
                files::read(&from, 2 * new.len() + 2).is_ok_and(|old| old.trim_ascii() == new.trim_ascii())
            };
            ensure!(
                from.is_file() && to.is_file() && (self.found.may_overwrite() || fs::read(&to).is_ok_and(is_same)),
                "sealgrade did not write {}, and the new release needs that name: rename it, or move it away",
                from.display()
            );
        }
        Ok(free)
    }

    /// Carries the operator's own files, such as a checkout's `.git`, into the new release. Each folder keeps its mode.
    fn carry_over(&self) -> Result<()> {
        for path in self.to_carry_over()? {
            let (from, to) = (self.out.join(path), self.folder.join(path));
            let link = || fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop));
            let carried = fs::create_dir_all(files::folder_of(&to)).and_then(|()| link());
            carried.map_err(files::failed("carry over", &from))?;
        }
        for (path, old, is_empty) in &self.found.folders {
            let new = self.folder.join(path);
            if *is_empty || new.is_dir() {
                let carried = fs::create_dir_all(&new).and_then(|()| copy_access(old, &new));
                carried.map_err(files::failed("carry over", &self.out.join(path)))?;
            }
        }
        Ok(())
    }
}

/// Removes the staging folder, which now holds either an unfinished release or the one that was replaced.
impl Drop for Staging {
    fn drop(&mut self) {
        self.empty_crowded_folders();
        // The next publish removes anything left behind.
        remove(&self.folder).unwrap_or(());
    }
}

/// Locks a folder. Fails only if the lock is already taken. A folder that is missing, or that the system cannot lock,
/// is left unlocked.
fn lock(folder: &Path) -> Result<Option<File>, TryLockError> {
    let Ok(file) = File::open(folder) else { return Ok(None) };
    match file.try_lock() {
        Err(busy @ TryLockError::WouldBlock) => Err(busy),
        outcome => Ok(outcome.ok().map(|()| file)),
    }
}

fn remove(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Gives a new folder the old one's mode and, where the system allows it, its owner and group.
fn copy_access(old: &Metadata, new: &Path) -> io::Result<()> {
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
fn sync_all(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

#[cfg(not(target_os = "linux"))]
fn sync_all(folder: &Path) -> io::Result<()> {
    fs::read_dir(folder)?.try_for_each(|entry| match entry?.path() {
        path if path.is_dir() => sync_all(&path),
        path => File::options().write(true).open(path).map_or(Ok(()), |file| file.sync_all()),
    })
}

fn swap(new: &Path, old: &Path) -> io::Result<()> {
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
