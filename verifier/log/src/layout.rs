//! Where the log's files lie in a release.

pub const CHECKPOINT: &str = "checkpoint";

/// Records in a full segment of the log.
pub const SEGMENT: u64 = 4096;

pub fn segment(number: u64) -> String {
    format!("log/{number:08}.jsonl")
}

pub fn compressed_segment(number: u64) -> String {
    segment(number) + ".gz"
}

/// The segment that holds a record.
pub fn segment_of(seq: u64) -> String {
    segment(seq / SEGMENT)
}
