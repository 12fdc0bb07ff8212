//! A folder on disk, as the verifier sees it.

use std::collections::BTreeSet;
use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use sealgrade_log::check::files::{Files, Names, PathKind};

pub struct Folder {
    root: PathBuf,
    /// The folders within it that were found to be no links. Thousands of files may lie in one.
    plain: RwLock<BTreeSet<String>>,
}

impl Folder {
    pub fn at(path: &Path) -> io::Result<Self> {
        fs::read_dir(path).map(|_| Self { root: path.to_owned(), plain: RwLock::default() })
    }

    fn is_link(&self, folder: &str) -> bool {
        if self.plain.read().is_ok_and(|plain| plain.contains(folder)) {
            return false;
        }
        let kind = fs::symlink_metadata(self.root.join(folder)).map(|found| found.file_type());
        if kind.as_ref().is_ok_and(FileType::is_dir)
            && let Ok(mut plain) = self.plain.write()
        {
            plain.insert(folder.to_owned());
        }
        kind.is_ok_and(|kind| kind.is_symlink())
    }
}

impl Files for Folder {
    fn open(&self, path: &str) -> io::Result<PathKind<Box<dyn Read + Send + '_>>> {
        // Refuse a symlink in any parent folder: `symlink_metadata` checks only the last component of the path.
        if path.match_indices('/').any(|(end, _)| self.is_link(&path[..end])) {
            return Ok(PathKind::Other);
        }
        let path = self.root.join(path);
        match fs::symlink_metadata(&path) {
            Ok(metadata) => found(metadata.file_type(), || Ok(Box::new(File::open(&path)?) as Box<dyn Read + Send>)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(PathKind::Nothing)
            }
            Err(error) => Err(error),
        }
    }

    fn list(&self, folder: &str) -> io::Result<Names<'_>> {
        Ok(Box::new(fs::read_dir(self.root.join(folder))?.map(|entry| {
            let entry = entry?;
            Ok((entry.file_name().to_string_lossy().into_owned(), found(entry.file_type()?, || Ok(()))?))
        })))
    }
}

fn found<F>(kind: FileType, open: impl FnOnce() -> io::Result<F>) -> io::Result<PathKind<F>> {
    Ok(match kind {
        _ if kind.is_file() => PathKind::File(open()?),
        _ if kind.is_dir() => PathKind::Folder,
        _ => PathKind::Other,
    })
}
