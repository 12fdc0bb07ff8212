//! The proofs of a release that has been verified, made again from its own files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use sealgrade_log::check::files::{self, Files};
use sealgrade_log::check::{Batch, Lines};
use sealgrade_log::layout::SEGMENT;
use sealgrade_log::proof::Prover;
use sealgrade_log::tiles::TileId;
use sealgrade_log::witness::WitnessKey;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::release::proof::Statement;
use sealgrade_verifier::verify::{Verified, VerifyError};

use super::{Log, Signatures};
use crate::publish::site::Sink;

/// The release's signatures, if they are just those that its cards need. `None` for a release that has no proofs. They are
/// checked against the log's key only if the release was. A witness may have missed a release, but no line in its name may be false.
pub fn signatures_of(verified: &Verified, release: &dyn Files, witnesses: &[WitnessKey]) -> Result<Option<Signatures>> {
    if !verified.site().is_some_and(|site| site.proofs) {
        return Ok(None);
    }
    let check = || {
        let (signatures, statements, key) =
            (Signatures::read(release)?, statements(verified), verified.report.keys.last());
        let (mut tile, mut checkpoints) = (tiles_of(release), BTreeMap::new());
        let mut prover = Prover::new(verified.report.counts.records, &mut tile);
        for (signed, _) in signatures.signed_checkpoints() {
            let checkpoint = key.map_or(Ok(signed.unverified()), |key| signed.verify(key))?;
            witnesses.iter().try_for_each(|witness| signed.cosigned_by(witness).map(drop))?;
            ensure!(prover.root_at(checkpoint.size)? == checkpoint.root, "a checkpoint is of another history");
            checkpoints.insert(checkpoint.size, checkpoint.clone());
        }
        let needed: BTreeSet<_> = statements.iter().map(|statement| statement.release + 1).collect();
        ensure!(
            checkpoints.keys().eq(&needed) && signatures.checkpoints.len() == needed.len(),
            "its checkpoints are not those of the releases that first published the cards"
        );
        ensure!(
            signatures.cards.keys().eq(statements.iter().map(|one| &one.card.slug)),
            "its cards are not the release's"
        );
        let is_false = |(statement, signature): &(&Statement, &String)| {
            key.is_some_and(|key| !statement.is_signed(&checkpoints[&(statement.release + 1)], key, signature))
        };
        let signed: Vec<_> = statements.iter().zip(signatures.cards.values()).collect();
        match signed.into_par_iter().find_first(is_false) {
            Some((statement, _)) => anyhow::bail!("the card {} is not signed as the log gives it", statement.card.slug),
            None => Ok(Some(signatures)),
        }
    };
    check().context(layout::SIGNATURES)
}

/// Makes the last record's file, and the proof of each card that `is_wanted`. `signatures` come from [`signatures_of`].
pub fn render(
    verified: &Verified,
    release: &dyn Files,
    signatures: &Signatures,
    is_wanted: &dyn Fn(&Slug) -> bool,
    sink: Sink,
) -> Result<()> {
    let (size, mut statements) = (verified.report.counts.records, statements(verified));
    statements.retain(|statement| is_wanted(&statement.card.slug));
    let needed = statements.iter().filter_map(Statement::runs).flatten().flatten().chain([size - 1]).collect();
    let (mut spool, mut tile) = (Spool::of(release, size, needed)?, tiles_of(release));
    sink(layout::LAST_RECORD, spool.lines(size - 1..size)?.trim_ascii_end())?;
    let (prover, hand_overs) = (Prover::new(size, &mut tile), &verified.audit.catalog.hand_overs);
    let log = Log { lines: &mut |records| spool.lines(records), prover, hand_overs };
    super::write(statements.iter().collect(), signatures, log, sink)
}

/// In the order of the slugs.
fn statements(verified: &Verified) -> Vec<Statement> {
    let statement = |(_, entry)| Statement::of(entry, verified.heading(), &verified.audit.milestones);
    verified.entries().filter_map(statement).collect()
}

fn tiles_of(release: &dyn Files) -> impl FnMut(TileId) -> Option<Vec<u8>> {
    |id| files::read(release, &id.path(), u64::from(id.width) * 32).ok()
}

/// Chosen lines of the log, in a temporary file. A segment can only be read from its start, and cards cite records in no
/// order, so this lets each segment be read once.
struct Spool {
    file: File,
    /// Where each record's line lies in the file.
    places: BTreeMap<u64, Range<u64>>,
}

impl Spool {
    fn of(release: &dyn Files, size: u64, records: BTreeSet<u64>) -> Result<Self> {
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

    fn lines(&mut self, records: Range<u64>) -> Result<Vec<u8>> {
        let place = |seq| self.places.get(&seq).context("a record is missing from the log");
        let (start, end) = (place(records.start)?.start, place(records.end - 1)?.end);
        let mut lines = vec![0; (end - start) as usize];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut lines)?;
        Ok(lines)
    }
}
