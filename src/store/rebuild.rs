//! Brings a store up to date with a verified release, in one transaction. The log's lines are copied, and the derived
//! state is taken from the audit. The records already in the store must be a prefix of the release's log. Stored bodies
//! are kept. What the release withholds is erased from the store too.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use sealgrade_log::chain::{Envelope, Head, MAX_RECORD};
use sealgrade_log::check::files::{Files, PathKind};
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_log::layout::{self, SEGMENT};
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_verifier::record::Kind;
use sealgrade_verifier::verify::Verified;

use super::lines::{Stubs, each_line};
use super::walk::{Walk, Walked};
use super::{Ledger, Sealing};

const CHANGED: &str = "the release changed while it was being read: run the command again";

pub struct Rebuilt {
    /// How many records the store lacked.
    pub added: u64,
    /// The inputs of the log's latest probe.
    pub inputs: Option<Inputs>,
}

#[derive(Debug, thiserror::Error)]
pub enum NotExtended {
    #[error("the release does not extend this workspace's log: it has only the first {release} of its {size} records")]
    Ahead { release: u64, size: u64 },
    #[error(
        "the release does not extend this workspace's log of {0} records. To discard what was sealed here and never \
         published, move records/store.sqlite* away, or put an older backup in its place, and run this again"
    )]
    Apart(u64),
}

impl Ledger {
    /// `verified` is the result of verifying `files`, and `cosigned` are checkpoints of that log.
    pub fn rebuild(
        &mut self,
        files: &dyn Files,
        verified: &Verified,
        cosigned: &[SignedCheckpoint],
    ) -> Result<Rebuilt> {
        let (had, wanted): (Head, _) = (self.store().value("head")?.unwrap_or_default(), verified.audit.head());
        let rebuilt = self.seal(|sealing| {
            let (mut walk, mut stubs) = (Walk::default(), Stubs::new());
            let mut extends = had == walk.head;
            each_run(files, wanted.size(), |lines| {
                let Walked { kind, slug, run } = walk.take(lines).context(CHANGED)?;
                if extends {
                    sealing.copy(kind, slug.as_ref(), &run, &walk.head)?;
                } else {
                    let is_stub =
                        |line: &[u8]| Envelope::split_or_stub(line).is_ok_and(|record| record.withheld.is_some());
                    let lines = run.marks.iter().zip(each_line(&run.lines)).filter(|(_, line)| is_stub(line));
                    stubs.extend(lines.map(|(mark, line)| (mark.seq, line.to_vec())));
                }
                extends |= had == walk.head;
                Ok(())
            })?;
            ensure!(walk.head == *wanted, CHANGED);
            // A stub's address does not hash the records before it, so equal heads do not prove equal logs.
            ensure!(extends && sealing.tree() == verified.audit.tree(), NotExtended::Apart(had.size()));
            sealing.withhold(&stubs, &sealing.store.bodies_of(&stubs)?)?;
            sealing.take_folds(verified, &walk)?;
            cosigned.iter().try_for_each(|signed| sealing.note_cosignatures(signed))?;
            let added = wanted.size() - had.size();
            if added > 0 {
                // Journalled probes began before the added records, so they can no longer be sealed after them.
                sealing.forget_journals()?;
            }
            Ok(Rebuilt { added, inputs: walk.inputs })
        })?;
        self.scrub(super::schema::BUSY_TIMEOUT).map(|()| rebuilt)
    }
}

impl Sealing<'_> {
    fn take_folds(&mut self, verified: &Verified, walk: &Walk) -> Result<()> {
        self.adopt(&verified.audit.catalog)?;
        self.set("key", verified.report.keys.last().context("the release was verified with no key")?)?;
        Ok(self.adopt_clients(walk)?)
    }
}

fn each_run(files: &dyn Files, size: u64, mut visit: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
    let (mut run, mut is_in_probe) = (Vec::new(), false);
    for number in 0..size.div_ceil(SEGMENT) {
        let mut segment = BufReader::new(segment(files, number)?);
        for _ in number * SEGMENT..size.min((number + 1) * SEGMENT) {
            let start = run.len();
            segment.by_ref().take(MAX_RECORD as u64 + 1).read_until(b'\n', &mut run)?;
            let line = run[start..].strip_suffix(b"\n").context(CHANGED)?;
            match Kind::parse(Envelope::split_or_stub(line).context(CHANGED)?.kind) {
                Some(Kind::Probe) => is_in_probe = true,
                Some(Kind::ProbeEnd) => is_in_probe = false,
                _ => {}
            }
            if !is_in_probe {
                visit(std::mem::take(&mut run))?;
            }
        }
    }
    Ok(())
}

fn segment(files: &dyn Files, number: u64) -> Result<Box<dyn Read + Send + '_>> {
    match (files.open(&layout::segment(number))?, files.open(&layout::compressed_segment(number))?) {
        (PathKind::File(plain), _) => Ok(plain),
        (_, PathKind::File(packed)) => Ok(Box::new(MultiGzDecoder::new(packed))),
        _ => bail!(CHANGED),
    }
}
