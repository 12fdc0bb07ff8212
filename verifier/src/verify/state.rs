//! An audit saved between runs. The file belongs to the auditor, and is trusted as much as their key file.
//!
//! The first line is the audited checkpoint, which every version can read. The rest is the audit, then one entry per
//! line, and only the version that wrote it uses it. Any other version audits the whole log again, and still requires
//! the log to extend that checkpoint. Each part has a digest, so that a damaged file is neither trusted nor mistaken
//! for tampering by the operator.

use std::io::{self, BufRead, Write};

use rayon::prelude::*;
use sealgrade_log::Digest;
use sealgrade_log::checkpoint::Checkpoint;
use serde::{Deserialize, Serialize};

use super::{Audit, Options, Verified};
use crate::catalog::Entry;

const FORMAT: &str = "sealgrade.audit/1";
const WRITTEN_BY: &str = env!("CARGO_PKG_VERSION");
/// How many entries are read or written at a time, on all cores.
const AT_ONCE: usize = 512;
const MAX_FIRST_LINE: u64 = 64 << 10;

pub struct State {
    checkpoint: Checkpoint,
    audit: Option<Audit>,
}

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error(
        "it is not a state file of sealgrade-verify, or is damaged: name the file that an earlier run wrote, or a new one"
    )]
    NotAState,
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

#[derive(Serialize, Deserialize)]
struct FirstLine {
    format: String,
    origin: String,
    size: u64,
    root: Digest,
    /// The digest of the checkpoint's text.
    check: Digest,
    written_by: String,
    entries: usize,
}

impl State {
    pub fn read(mut file: impl BufRead) -> Result<Self, StateError> {
        let mut line = Vec::new();
        io::Read::take(&mut file, MAX_FIRST_LINE).read_until(b'\n', &mut line)?;
        let first = serde_json::from_slice(&line)
            .ok()
            .filter(|first: &FirstLine| first.format == FORMAT)
            .ok_or(StateError::NotAState)?;
        let checkpoint = Checkpoint { origin: first.origin, size: first.size, root: *first.root.as_bytes() };
        if Digest::of(checkpoint.text().as_bytes()) != first.check {
            return Err(StateError::NotAState);
        }
        let audit = if first.written_by == WRITTEN_BY { read_audit(file, first.entries)? } else { None };
        let is_whole = |audit: &Audit| {
            (audit.catalog.entries.len(), audit.head.size(), audit.tree.root())
                == (first.entries, checkpoint.size, checkpoint.root)
        };
        Ok(Self { audit: audit.filter(is_whole), checkpoint })
    }

    /// The whole log will be audited again, and must still extend this state's.
    pub fn only_its_checkpoint(self) -> Self {
        Self { audit: None, ..self }
    }

    /// The checkpoint that the release must extend, and the audit if this run can resume it. A run with evidence cannot
    /// resume an audit that was made without.
    pub(super) fn open(self, options: Options) -> (Checkpoint, Option<Audit>) {
        (self.checkpoint, self.audit.filter(|audit| options.evidence.is_none() || !audit.lacked_evidence))
    }
}

impl Verified {
    pub fn write_state(&self, mut file: impl Write) -> io::Result<()> {
        let audit = &self.audit;
        let checkpoint =
            Checkpoint { origin: self.report.origin.clone(), size: audit.tree.size(), root: audit.tree.root() };
        file.write_all(&line(&FirstLine {
            format: FORMAT.into(),
            size: checkpoint.size,
            root: Digest::from_bytes(checkpoint.root),
            check: Digest::of(checkpoint.text().as_bytes()),
            origin: checkpoint.origin,
            written_by: WRITTEN_BY.into(),
            entries: audit.catalog.entries.len(),
        })?)?;
        let first = line(audit)?;
        file.write_all(&first)?;
        let mut check = Digest::of(first.trim_ascii());
        for entries in audit.catalog.entries.values().collect::<Vec<_>>().chunks(AT_ONCE) {
            let lines = entries
                .par_iter()
                .map(|entry| Ok([entry.to_json()?, vec![b'\n']].concat()))
                .collect::<io::Result<Vec<_>>>()?;
            check = carry(check, &lines);
            file.write_all(&lines.concat())?;
        }
        file.write_all(&line(&check)?)
    }
}

/// `None` if the saved audit is damaged. That costs only time: the whole log is audited again.
fn read_audit(file: impl BufRead, entries: usize) -> io::Result<Option<Audit>> {
    let mut lines = file.split(b'\n');
    let first = lines.next().transpose()?.unwrap_or_default();
    let Ok(mut audit) = serde_json::from_str::<Audit>(&String::from_utf8_lossy(&first)) else { return Ok(None) };
    let mut check = Digest::of(first.trim_ascii());
    let mut of_entries = lines.by_ref().take(entries).peekable();
    while of_entries.peek().is_some() {
        let some = of_entries.by_ref().take(AT_ONCE).collect::<io::Result<Vec<_>>>()?;
        let Ok(entries) = some
            .par_iter()
            .map(|line| Entry::from_json(&String::from_utf8_lossy(line)))
            .collect::<Result<Vec<Entry>, _>>()
        else {
            return Ok(None);
        };
        check = carry(check, &some);
        entries.into_iter().for_each(|entry| audit.catalog.load(entry));
    }
    let stated = lines.next().transpose()?.and_then(|line| serde_json::from_slice(&line).ok());
    Ok((stated == Some(check)).then_some(audit))
}

/// Extends a running digest with more lines, ignoring their line ends.
fn carry(check: Digest, lines: &[Vec<u8>]) -> Digest {
    let digests: Vec<_> = lines.par_iter().map(|line| *Digest::of(line.trim_ascii()).as_bytes()).collect();
    Digest::of(&[check.as_bytes(), digests.as_flattened()].concat())
}

fn line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = Vec::with_capacity(8 << 10);
    serde_json::to_writer(&mut line, value)?;
    line.push(b'\n');
    Ok(line)
}
