//! Tells by a file's times whether it is as a publish left it, so that it need not be read.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// When a file's content, name or links last changed. Unlike its modification time, no tool can set this.
type ChangedAt = Option<(i64, i64)>;

pub(super) struct Finished {
    /// When the checkpoint was written, which comes after every other file.
    written_at: SystemTime,
    /// When the release before it had been removed, which changed the links of each file that the two shared.
    marked_at: ChangedAt,
    /// When this publish began to make links of its own.
    started_at: ChangedAt,
    /// The folders that have been changed or replaced since. Moving a folder changes no time of the files in it.
    touched_folders: Vec<PathBuf>,
}

impl Finished {
    /// `staging` is the folder that this publish has just made, and `folders` are those within the release.
    pub fn of<'f>(
        checkpoint: &Metadata,
        staging: &Metadata,
        folders: impl Iterator<Item = (&'f PathBuf, &'f Metadata)>,
    ) -> Option<Self> {
        let (marked_at, started_at) = (changed_at(checkpoint), changed_at(staging));
        let touched = folders.filter(|(_, folder)| changed_at(folder) > marked_at).map(|(path, _)| path.clone());
        Some(Self {
            written_at: checkpoint.modified().ok()?,
            marked_at,
            started_at,
            touched_folders: touched.collect(),
        })
    }

    /// Call it last of all. If it fails, the next publish only makes more files again.
    pub fn mark(checkpoint: &Path) {
        fs::metadata(checkpoint).and_then(|file| fs::set_permissions(checkpoint, file.permissions())).unwrap_or(());
    }

    /// Makes a file count as modified in the release that has this checkpoint.
    pub fn mark_modified(file: &Path, checkpoint: &Path) -> io::Result<()> {
        let later = fs::metadata(checkpoint)?.modified()? + Duration::from_secs(1);
        File::open(file)?.set_modified(later)
    }

    pub fn is_unmodified(&self, file: &Metadata) -> bool {
        file.modified().is_ok_and(|modified| modified <= self.written_at)
    }

    /// `mv` and `cp -p` put another file in a file's place, and keep its old modification time.
    pub fn is_intact(&self, path: &str, file: &Metadata) -> bool {
        self.is_unmodified(file)
            && !self.touched_folders.iter().any(|folder| Path::new(path).starts_with(folder))
            && (changed_at(file) <= self.marked_at || changed_at(file) >= self.started_at)
    }
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn changed_at(file: &Metadata) -> ChangedAt {
    #[cfg(unix)]
    return Some((std::os::unix::fs::MetadataExt::ctime(file), std::os::unix::fs::MetadataExt::ctime_nsec(file)));
    #[cfg(not(unix))]
    None
}
