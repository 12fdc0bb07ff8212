//! The proofs of a release that has been verified, made again from its own files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use sealgrade_log::check::files::{self, Files};

use sealgrade_log::proof::Prover;
use sealgrade_log::tiles::TileId;
use sealgrade_log::witness::WitnessKey;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::release::proof::Statement;
use sealgrade_verifier::verify::Verified;

use super::{Log, Signatures};
use crate::publish::site::Sink;
use crate::publish::spool::Spool;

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
