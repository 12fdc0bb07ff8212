//! A folder on disk, as the verifier sees it.

use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use sealgrade_log::check::files::{Files, Names, PathKind};

pub struct Folder(PathBuf);

impl Folder {
    pub fn at(path: &Path) -> io::Result<Self> {
        fs::read_dir(path).map(|_| Self(path.to_owned()))
    }
}

impl Files for Folder {
    fn open(&self, path: &str) -> io::Result<PathKind<Box<dyn Read + Send + '_>>> {
        // Refuse a symlink in any parent folder: `symlink_metadata` checks only the last component of the path.
        let mut folders = path.match_indices('/').map(|(end, _)| self.0.join(&path[..end]));
        if folders.any(|folder| folder.is_symlink()) {
            return Ok(PathKind::Other);
        }
        let path = self.0.join(path);
        match fs::symlink_metadata(&path) {
            Ok(metadata) => found(metadata.file_type(), || Ok(Box::new(File::open(&path)?) as Box<dyn Read + Send>)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(PathKind::Nothing)
            }
            Err(error) => Err(error),
        }
    }

    fn list(&self, folder: &str) -> io::Result<Names<'_>> {
        Ok(Box::new(fs::read_dir(self.0.join(folder))?.map(|entry| {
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
