//! The verifier's only view of the outside: a tree of files, named by relative paths with `/`.

use std::io::{self, Read};

use super::fault::{LogError, LogProblem};

pub trait Files: Sync {
    fn open(&self, path: &str) -> io::Result<PathKind<Box<dyn Read + Send + '_>>>;

    /// The entries of a folder, in any order; `""` is the root. Returns an iterator, since a folder may be very large.
    fn list(&self, folder: &str) -> io::Result<Names<'_>>;
}

pub type Names<'f> = Box<dyn Iterator<Item = io::Result<(String, PathKind<()>)>> + 'f>;

/// The kind of file-system entry at a path.
pub enum PathKind<F> {
    File(F),
    Folder,
    /// A link, a pipe or a device, which is never followed or opened.
    Other,
    Nothing,
}

pub fn open<'f>(files: &'f dyn Files, path: &str) -> Result<Option<Box<dyn Read + Send + 'f>>, LogError> {
    match files.open(path).map_err(unreadable(path))? {
        PathKind::File(file) => Ok(Some(file)),
        PathKind::Nothing => Ok(None),
        PathKind::Folder | PathKind::Other => Err(LogProblem::NotAFile.in_file(path)),
    }
}

/// Reads up to `limit + 1` bytes, so that the caller can detect a longer file. `None` if the file does not exist.
pub fn read_start(files: &dyn Files, path: &str, limit: u64) -> Result<Option<Vec<u8>>, LogError> {
    let Some(file) = open(files, path)? else { return Ok(None) };
    let mut bytes = Vec::with_capacity(limit.min(16 << 10) as usize + 1);
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable(path))?;
    Ok(Some(bytes))
}

pub fn read(files: &dyn Files, path: &str, limit: u64) -> Result<Vec<u8>, LogError> {
    match read_start(files, path, limit)? {
        None => Err(LogProblem::Missing.in_file(path)),
        Some(bytes) if bytes.len() as u64 > limit => Err(LogProblem::TooLarge(limit).in_file(path)),
        Some(bytes) => Ok(bytes),
    }
}

pub fn unreadable(path: &str) -> impl FnOnce(io::Error) -> LogError {
    move |source| LogError::Unreadable { file: path.to_owned(), source }
}
