//! Chosen lines of a release's log, in a temporary file. A segment can only be read from its start, and cards cite records
//! in no order, so this lets each segment be read once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use sealgrade_log::check::files::Files;
use sealgrade_log::check::{Batch, Lines};
use sealgrade_log::layout::SEGMENT;
use sealgrade_verifier::verify::VerifyError;

pub(super) struct Spool {
    file: File,
    /// Where each record's line lies in the file.
    places: BTreeMap<u64, Range<u64>>,
}

impl Spool {
    pub fn of(release: &dyn Files, size: u64, records: BTreeSet<u64>) -> Result<Self> {
        let mut file = BufWriter::new(tempfile::tempfile().context("cannot make a temporary file")?);
        let (mut places, mut end) = (BTreeMap::new(), 0);
        for number in records.iter().map(|seq| seq / SEGMENT).collect::<BTreeSet<_>>() {
            let mut lines = Lines::between(release, number * SEGMENT..(number + 1) * SEGMENT, size);
            let mut batch = Batch::default();
            while lines.fill(&mut batch).map_err(VerifyError::from)? {
                for seq in records.range(batch.first..batch.first + batch.len() as u64) {
                    let (line, start) = (batch.line((seq - batch.first) as usize), end);
                    file.write_all(line)
                        .and_then(|()| file.write_all(b"\n"))
                        .context("cannot write a temporary file")?;
                    end += line.len() as u64 + 1;
                    places.insert(*seq, start..end);
                }
                batch.clear();
            }
        }
        Ok(Self { file: file.into_inner().context("cannot write a temporary file")?, places })
    }

    pub fn lines(&mut self, records: Range<u64>) -> Result<Vec<u8>> {
        let place = |seq| self.places.get(&seq).context("a record is missing from the log");
        let (start, end) = (place(records.start)?.start, place(records.end - 1)?.end);
        let mut lines = vec![0; (end - start) as usize];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut lines)?;
        Ok(lines)
    }
}
