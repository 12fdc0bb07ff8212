//! Streams the log's lines from its segments, a few megabytes at a time, however large a segment is or decompresses to.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::ops::Range;

use flate2::read::MultiGzDecoder;

use super::fault::{LogError, LogProblem};
use super::files::{self, Files};
use crate::Digest;
use crate::chain::{ChainError, Envelope, Head, MAX_RECORD};
use crate::layout::{self, SEGMENT};

/// Large enough to keep every core busy, and small enough to stay in their caches.
const BATCH: usize = 2 << 20;
/// Also limit the number of lines, because a very short line takes far more memory than its bytes.
const BATCH_LINES: usize = 16 << 10;

/// Lines of the log, from `first` on.
#[derive(Default)]
pub struct Batch {
    pub first: u64,
    bytes: Vec<u8>,
    lines: Vec<Range<usize>>,
}

pub struct Lines<'f> {
    files: &'f dyn Files,
    segment: Option<Segment<'f>>,
    next: u64,
    end: u64,
    size: u64,
}

struct Segment<'f> {
    path: String,
    reader: BufReader<Box<dyn Read + Send + 'f>>,
    /// `next` is the `seq` of the segment's next line, and `end` is one past its last.
    next: u64,
    end: u64,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The line at `position`, without its newline.
    pub fn line(&self, position: usize) -> &[u8] {
        &self.bytes[self.lines[position].clone()]
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.lines.clear();
    }

    /// Replaces this batch's contents with the lines of `earlier`, skipping the first `done`.
    pub fn carry_over(&mut self, earlier: &Self, done: usize) {
        let start = earlier.lines.get(done).map_or(earlier.bytes.len(), |line| line.start);
        self.clear();
        self.bytes.extend_from_slice(&earlier.bytes[start..]);
        self.lines.extend(earlier.lines.iter().skip(done).map(|line| line.start - start..line.end - start));
        self.first = earlier.first + done as u64;
    }
}

impl<'f> Lines<'f> {
    /// Reads a range of records from a log that has `size` records.
    pub fn between(files: &'f dyn Files, records: Range<u64>, size: u64) -> Self {
        Self { files, segment: None, next: records.start, end: records.end.min(size), size }
    }

    /// Reads the records after `head`. Earlier records in the same segment have to be read anyway, so this also checks
    /// that they chain up to `head`. The chain says nothing of a stub's own bytes, so the digest of each stub among them
    /// is returned, by its `seq`.
    pub fn resuming(files: &'f dyn Files, head: &Head, size: u64) -> Result<(Self, BTreeMap<u64, Digest>), LogError> {
        let mut lines = Self::between(files, head.size() / SEGMENT * SEGMENT..head.size(), size);
        let (mut batch, mut last, mut stubs) = (Batch::default(), None, BTreeMap::new());
        while lines.fill(&mut batch)? {
            for (seq, line) in (batch.first..).zip((0..batch.len()).map(|position| batch.line(position))) {
                let (record, address) = Envelope::read(line).map_err(|error| LogProblem::Chain(error).at(seq))?;
                if let Some((expected, found)) = record.prev.zip(last).filter(|(named, last)| named != last) {
                    return Err(LogProblem::Changed { expected, found }.at(seq - 1));
                }
                stubs.extend(record.withheld.map(|_| (seq, Digest::of(line))));
                last = Some(address);
            }
            batch.clear();
        }
        match head.last().zip(last) {
            Some((expected, found)) if expected != found => {
                Err(LogProblem::Rewritten { expected, found }.at(head.size() - 1))
            }
            _ => Ok((Self { end: size, ..lines }, stubs)),
        }
    }

    /// Adds lines to the batch, and says whether there were any.
    pub fn fill(&mut self, batch: &mut Batch) -> Result<bool, LogError> {
        if batch.is_empty() {
            batch.first = self.next;
        }
        let (start, count) = (batch.bytes.len(), batch.lines.len());
        while self.next < self.end && batch.bytes.len() - start < BATCH && batch.len() - count < BATCH_LINES {
            let mut segment = match self.segment.take() {
                Some(segment) => segment,
                None => self.open()?,
            };
            let line_start = batch.bytes.len();
            segment.read_line(&mut batch.bytes)?;
            batch.lines.push(line_start..batch.bytes.len() - 1);
            self.next += 1;
            if segment.next == segment.end {
                segment.close()?;
            } else {
                self.segment = Some(segment);
            }
        }
        Ok(batch.lines.len() > count)
    }

    fn open(&self) -> Result<Segment<'f>, LogError> {
        let number = self.next / SEGMENT;
        let (plain, packed) = (layout::segment(number), layout::compressed_segment(number));
        let (path, reader): (String, Box<dyn Read + Send>) =
            match (files::open(self.files, &plain)?, files::open(self.files, &packed)?) {
                (Some(file), None) => (plain, file),
                (None, Some(file)) => (packed, Box::new(MultiGzDecoder::new(file))),
                (Some(_), Some(_)) => return Err(LogProblem::Stray.in_file(packed)),
                (None, None) => return Err(LogProblem::Missing.in_file(plain)),
            };
        let first = number * SEGMENT;
        let mut segment = Segment {
            path,
            reader: BufReader::with_capacity(256 << 10, reader),
            next: first,
            end: self.size.min(first.saturating_add(SEGMENT)),
        };
        let mut passed_over = Vec::new();
        while segment.next < self.next {
            passed_over.clear();
            segment.read_line(&mut passed_over)?;
        }
        Ok(segment)
    }
}

impl Segment<'_> {
    /// Appends one line with its line end.
    fn read_line(&mut self, bytes: &mut Vec<u8>) -> Result<(), LogError> {
        let read = self
            .reader
            .by_ref()
            .take(MAX_RECORD as u64 + 1)
            .read_until(b'\n', bytes)
            .map_err(|error| self.failed(error))?;
        let problem = match read {
            0 => self.wrong_length((self.next % SEGMENT).to_string()),
            _ if bytes.ends_with(b"\n") => {
                self.next += 1;
                return Ok(());
            }
            _ if read > MAX_RECORD => LogProblem::Chain(ChainError::TooLong { size: read }),
            _ => LogProblem::NoLineEnd,
        };
        Err(problem.of_record(self.path.clone(), self.next))
    }

    fn close(mut self) -> Result<(), LogError> {
        match self.reader.fill_buf().map(<[u8]>::is_empty) {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.wrong_length("more".into()).of_record(self.path, self.next)),
            Err(error) => Err(self.failed(error)),
        }
    }

    fn wrong_length(&self, found: String) -> LogProblem {
        LogProblem::SegmentLength { expected: (self.end - 1) % SEGMENT + 1, found }
    }

    fn failed(&self, error: std::io::Error) -> LogError {
        match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
                LogProblem::NotGzip(error.to_string()).in_file(&self.path)
            }
            _ => files::unreadable(&self.path)(error),
        }
    }
}
