//! The proofs of a release that has been verified, made again from its own files.

use anyhow::{Context, Result};
use sealgrade_log::check::files::Files;
use sealgrade_log::proof::Prover;
use sealgrade_log::witness::WitnessKey;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::release::proof::Statement;
use sealgrade_verifier::release::signatures::{Signatures, statements, tiles_of};
use sealgrade_verifier::verify::Verified;

use super::Log;
use crate::publish::site::Sink;
use crate::publish::spool::Spool;

/// [`Signatures::checked`], with an error that names the file.
pub fn signatures_of(verified: &Verified, release: &dyn Files, witnesses: &[WitnessKey]) -> Result<Option<Signatures>> {
    Signatures::checked(verified, release, witnesses).context(layout::SIGNATURES)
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
