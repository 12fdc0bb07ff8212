//! A release is written beside its folder and then atomically swapped with it, so the folder always holds one whole
//! release.

mod disk;
mod existing;
mod finished;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use sealgrade_log::checkpoint::{Checkpoint, SignedCheckpoint};
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::shell::Folder;

use self::disk::{copy_access, lock, remove, remove_files, swap, sync_all};
use self::existing::Existing;
pub use self::existing::looks_like_a_page;
use self::finished::Finished;
use crate::system::files::{self, FileError};

/// Files that a static host may need. These and hidden files are allowed in a folder that has no release yet.
pub const HOSTS_FILES: [&str; 3] = ["CNAME", "_headers", "_redirects"];

pub struct Staging {
    folder: PathBuf,
    out: PathBuf,
    /// `None` if the folder holds no release.
    finished: Option<Finished>,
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
            .with_context(|| format!("{} holds {called}: name a folder that is only for the release", out.display()))?;
        let folder = real.with_file_name(format!(".{}.publishing", name.to_string_lossy()));

        let checkpoint = fs::metadata(real.join(CHECKPOINT)).ok();
        let is_hosts = |name: &str| name.starts_with('.') || HOSTS_FILES.contains(&name);
        let mut names = fs::read_dir(&real)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned());
        if let Some(name) = names.find(|name| checkpoint.is_none() && !is_hosts(name)) {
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
        // Only the folders of the site count. The top one changes whenever the operator adds a file of their own.
        let folders = found.folders.iter().map(|(path, metadata, _)| (path, metadata));
        let folders = folders.filter(|(path, _)| path.components().count() == 1);
        let finished =
            checkpoint.and_then(|checkpoint| Finished::of(&checkpoint, &fs::metadata(&folder).ok()?, folders));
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

    /// The path of a file of the existing release.
    pub fn existing_path(&self, path: &str) -> PathBuf {
        self.out.join(path)
    }

    pub fn existing(&self) -> Result<Folder, FileError> {
        Folder::at(&self.out).map_err(files::failed("read", &self.out))
    }

    /// Replaces any file that is staged at this path. That may be a link to the existing release's, which must not change.
    pub fn write(&self, path: &str, bytes: &[u8]) -> Result<(), FileError> {
        let file = self.path(path);
        let create = || files::with_folder(&file, || File::create_new(&file));
        let created = create().or_else(|error| match error.kind() {
            ErrorKind::AlreadyExists => fs::remove_file(&file).and_then(|()| create()),
            _ => Err(error),
        });
        created.and_then(|mut created| created.write_all(bytes)).map_err(files::failed("write", &file))
    }

    /// Hard-links a file from the existing release, if it is there and unmodified. Returns whether it did.
    pub fn reuse(&self, path: &str) -> bool {
        self.existing_is(path, Finished::is_unmodified) && self.link(path)
    }

    /// Whether the existing release has this very file as it was put there: not modified, and not replaced by an older one.
    pub fn is_intact(&self, path: &str) -> bool {
        self.existing_is(path, |finished, file| finished.is_intact(path, file))
    }

    /// Like [`Self::reuse`], for a file that no verifier checks, and which must therefore be [intact](Self::is_intact).
    pub fn keep(&self, path: &str) -> bool {
        self.is_intact(path) && self.link(path)
    }

    /// Like [`Self::write`], but hard-links the existing file if it is identical. Use it for files that seldom change:
    /// a link is cheaper to create, sync and remove, and keeps the time that caches go by.
    pub fn write_if_changed(&self, path: &str, bytes: &[u8]) -> Result<(), FileError> {
        let is_same = self.existing_is(path, |_, file| file.len() == bytes.len() as u64)
            && fs::read(self.existing_path(path)).is_ok_and(|existing| existing == bytes);
        if is_same && self.link(path) { Ok(()) } else { self.write(path, bytes) }
    }

    fn existing_is(&self, path: &str, test: impl FnOnce(&Finished, &Metadata) -> bool) -> bool {
        self.finished.as_ref().is_some_and(|finished| {
            fs::symlink_metadata(self.existing_path(path)).is_ok_and(|file| file.is_file() && test(finished, &file))
        })
    }

    fn link(&self, path: &str) -> bool {
        let (from, to) = (self.existing_path(path), self.path(path));
        files::with_folder(&to, || fs::hard_link(&from, &to)).is_ok()
    }

    /// Does `work` while the disk takes in what has been staged so far, which shortens the wait before the swap.
    pub fn while_syncing<T>(&self, work: impl FnOnce() -> T) -> T {
        std::thread::scope(|scope| {
            // The sync before the swap reports any failure. Elsewhere a sync opens each file, and twice would be no gain.
            if cfg!(target_os = "linux") {
                drop(std::thread::Builder::new().spawn_scoped(scope, || sync_all(&self.folder).unwrap_or(())));
            }
            work()
        })
    }

    /// Removes all that has been staged so far.
    pub fn clear(&self) -> Result<(), FileError> {
        remove_files(&self.folder);
        let clear = |entry: io::Result<fs::DirEntry>| match entry?.path() {
            folder if folder.is_dir() => fs::remove_dir_all(folder),
            file => fs::remove_file(file),
        };
        fs::read_dir(&self.folder)
            .and_then(|mut entries| entries.try_for_each(clear))
            .map_err(files::failed("clear", &self.folder))
    }

    /// Puts the staged files in place, with all the existing release's other files. The release stays the same one, so a
    /// file that was modified before still counts as modified afterwards.
    pub fn amend(self) -> Result<()> {
        for path in self.found.own_files()?.iter().filter(|path| !self.path(path).exists()) {
            let (from, to) = (self.existing_path(path), self.path(path));
            let is_intact = self.is_intact(path);
            if !(is_intact && self.link(path)) {
                files::with_folder(&to, || fs::copy(&from, &to)).map_err(files::failed("carry over", &from))?;
                Finished::mark_modified(&to, &self.path(CHECKPOINT)).map_err(files::failed("carry over", &from))?;
            }
        }
        self.put_in_place()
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
        files::sync_folder(files::folder_of(&self.out))?;
        self.remove();
        Finished::mark(&self.out.join(CHECKPOINT));
        Ok(())
    }

    /// Removes the staging folder, which holds either an unfinished release or the one that was replaced.
    fn remove(&self) {
        remove_files(&self.folder);
        // The next publish removes anything left behind.
        remove(&self.folder).unwrap_or(());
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

impl Drop for Staging {
    fn drop(&mut self) {
        self.remove();
    }
}
