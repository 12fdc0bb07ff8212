//! Each way in which a log's files can fail to be the log that was signed.

use std::io;

use crate::chain::ChainError;
use crate::proof::ProofError;
use crate::{Digest, layout};

#[derive(Debug)]
pub enum LogError {
    /// `seq` is the record's position in the log.
    Refused {
        file: String,
        seq: Option<u64>,
        problem: Box<LogProblem>,
    },
    Unreadable {
        file: String,
        source: io::Error,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum LogProblem {
    #[error("the file is missing")]
    Missing,
    #[error("the file is larger than the limit of {0} bytes")]
    TooLarge(u64),
    #[error("this is a link or a device, and a release holds only plain files and folders")]
    NotAFile,
    #[error("the file does not belong to this release")]
    Stray,
    #[error(
        "the log is not the one that was audited before, so it forked or was rewritten: expected the digest {expected}, found {found}"
    )]
    Rewritten { expected: Digest, found: Digest },
    #[error("the record is not shown to be in the signed log: {0}")]
    NotIncluded(ProofError),
    #[error("the log is not shown to extend the older one: {0}")]
    NotConsistent(ProofError),
    #[error(transparent)]
    Chain(ChainError),
    #[error("the segment is not valid gzip: {0}")]
    NotGzip(String),
    #[error("the last line has no line end, so the file was cut short")]
    NoLineEnd,
    #[error("the segment has the wrong number of records: expected {expected}, found {found}")]
    SegmentLength { expected: u64, found: String },
    #[error("it was changed after it was sealed: expected the digest {expected}, found {found}")]
    Changed { expected: Digest, found: Digest },
    #[error("the log's root is not the signed one: expected {expected}, found {found}")]
    Root { expected: String, found: String },
    #[error("the tile does not match the log at hash {position}: expected {expected}, found {found}")]
    Tile { position: usize, expected: String, found: String },
    #[error("the older log has {older} records, and this one only {size}: it was truncated, or the two are swapped")]
    Shorter { older: u64, size: u64 },
    #[error("the log does not extend the older one: at {size} records, expected the root {expected}, found {found}")]
    Fork { size: u64, expected: String, found: String },
}

impl LogProblem {
    pub fn in_file(self, file: impl Into<String>) -> LogError {
        LogError::Refused { file: file.into(), seq: None, problem: Box::new(self) }
    }

    pub fn at(self, seq: u64) -> LogError {
        self.of_record(layout::segment_of(seq), seq)
    }

    pub(super) fn of_record(self, file: String, seq: u64) -> LogError {
        LogError::Refused { file, seq: Some(seq), problem: Box::new(self) }
    }
}
