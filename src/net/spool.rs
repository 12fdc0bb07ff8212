//! Bytes that are held in memory while they are few, and in an anonymous temporary file once they are many. So a body
//! that is still arriving takes little memory, however large or slow it is.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// The most that is held in memory.
pub const IN_MEMORY: usize = 128 << 10;

/// Every failure has the kind [`ErrorKind::StorageFull`], whatever is wrong with the temporary folder.
pub struct Spool(Place);

enum Place {
    Memory(Vec<u8>),
    /// A part of a file that slices share.
    File(Arc<Mutex<File>>, Range<usize>),
}

impl Default for Spool {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<u8>> for Spool {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Place::Memory(bytes))
    }
}

impl Spool {
    pub fn size(&self) -> usize {
        match &self.0 {
            Place::Memory(bytes) => bytes.len(),
            Place::File(_, part) => part.len(),
        }
    }

    pub fn in_memory(&self) -> Option<&[u8]> {
        if let Place::Memory(bytes) = &self.0 { Some(bytes) } else { None }
    }

    /// The write blocks, but it only reaches the page cache, which is quicker than handing it to another thread.
    pub fn push(&mut self, more: &[u8]) -> io::Result<()> {
        match &mut self.0 {
            Place::Memory(bytes) if bytes.len() + more.len() <= IN_MEMORY => bytes.extend_from_slice(more),
            Place::Memory(bytes) => {
                let mut file = tempfile::tempfile().map_err(failure)?;
                file.write_all(bytes).and_then(|()| file.write_all(more)).map_err(failure)?;
                self.0 = Place::File(Arc::new(file.into()), 0..bytes.len() + more.len());
            }
            Place::File(file, part) => {
                at(file, part.end, |file| file.write_all(more))?;
                part.end += more.len();
            }
        }
        Ok(())
    }

    /// Those of the bytes that lie in `range`. Only a slice that reaches the end may be added to.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let end = range.end.min(self.size());
        let start = range.start.min(end);
        Self(match &self.0 {
            Place::Memory(bytes) => Place::Memory(bytes[start..end].to_vec()),
            Place::File(file, part) => Place::File(file.clone(), part.start + start..part.start + end),
        })
    }

    pub fn load(self) -> io::Result<Vec<u8>> {
        match self.0 {
            Place::Memory(bytes) => Ok(bytes),
            Place::File(file, part) => at(&file, part.start, |file| {
                let mut bytes = Vec::new();
                bytes.try_reserve_exact(part.len())?;
                file.take(part.len() as u64).read_to_end(&mut bytes)?;
                Ok(bytes)
            }),
        }
    }
}

fn at<T>(file: &Mutex<File>, position: usize, work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
    let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
    file.seek(SeekFrom::Start(position as u64)).and_then(|_| work(&mut file)).map_err(failure)
}

fn failure(error: io::Error) -> io::Error {
    let folder = std::env::temp_dir();
    let words = format!("a large body cannot be held in {} (TMPDIR names another folder): {error}", folder.display());
    io::Error::new(ErrorKind::StorageFull, words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_read_alike_in_memory_and_on_disk() {
        for size in [100, IN_MEMORY, IN_MEMORY + 1, 3 * IN_MEMORY] {
            let (bytes, mut spool) = ((0..size).map(|at| (at % 251) as u8).collect::<Vec<_>>(), Spool::default());
            bytes.chunks(50_000).for_each(|chunk| spool.push(chunk).unwrap());
            assert_eq!(spool.in_memory().is_some(), size <= IN_MEMORY);

            let (head, mut tail) = (spool.slice(10..60), spool.slice(60..usize::MAX));
            tail.push(b"more").unwrap();
            assert_eq!(head.load().unwrap(), bytes[10..60]);
            assert_eq!(tail.load().unwrap(), [&bytes[60..], b"more"].concat());
        }
    }
}
