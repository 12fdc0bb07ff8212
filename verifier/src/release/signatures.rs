//! `proofs/all.signatures.json`: all that the proofs hold besides the log. With it, a mirror can make the proofs without
//! downloading them, and a restored workspace gets its witnesses' cosignatures back.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::check::files::{self, Files};
use sealgrade_log::checkpoint::{CheckpointError, SignedCheckpoint};
use sealgrade_log::proof::{ProofError, Prover};
use sealgrade_log::tiles::TileId;
use sealgrade_log::witness::WitnessKey;
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

use super::layout;
use super::proof::Statement;
use crate::verify::{Verified, VerifyError};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Signatures {
    /// The signature of each card's statement.
    pub cards: BTreeMap<Slug, String>,
    /// The checkpoint of each release that a proof is made against, oldest first.
    pub checkpoints: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SignaturesError {
    #[error(transparent)]
    File(#[from] VerifyError),
    #[error(transparent)]
    Json(#[from] CanonicalError),
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    #[error(transparent)]
    Tree(#[from] ProofError),
    #[error("a checkpoint is from a different history")]
    OtherHistory,
    #[error("its checkpoints are not those of the releases that first published the cards")]
    OtherCheckpoints,
    #[error("its cards are not the release's")]
    OtherCards,
    #[error("the card {0} is not signed as it appears in the log")]
    FalseSignature(Slug),
}

impl Signatures {
    /// The release's signatures, if they are just those that its cards need. `None` for a release that has no proofs. They
    /// are checked against the log's key only if the release was. A witness may have missed a release, but no line in its
    /// name may be false.
    pub fn checked(
        verified: &Verified,
        release: &dyn Files,
        witnesses: &[WitnessKey],
    ) -> Result<Option<Self>, SignaturesError> {
        if !verified.site().is_some_and(|site| site.proofs) {
            return Ok(None);
        }
        let (signatures, statements, key) = (Self::read(release)?, statements(verified), verified.report.keys.last());
        let (mut tile, mut checkpoints) = (tiles_of(release), BTreeMap::new());
        let mut prover = Prover::new(verified.report.counts.records, &mut tile);
        for (signed, _) in signatures.signed_checkpoints() {
            let checkpoint = key.map_or(Ok(signed.unverified()), |key| signed.verify(key))?;
            witnesses.iter().try_for_each(|witness| signed.cosigned_by(witness).map(drop))?;
            if prover.root_at(checkpoint.size)? != checkpoint.root {
                return Err(SignaturesError::OtherHistory);
            }
            checkpoints.insert(checkpoint.size, checkpoint.clone());
        }
        let needed: BTreeSet<_> = statements.iter().map(|statement| statement.release + 1).collect();
        if !checkpoints.keys().eq(&needed) || signatures.checkpoints.len() != needed.len() {
            return Err(SignaturesError::OtherCheckpoints);
        }
        if !signatures.cards.keys().eq(statements.iter().map(|one| &one.card.slug)) {
            return Err(SignaturesError::OtherCards);
        }
        let is_false = |(statement, signature): &(&Statement, &String)| {
            key.is_some_and(|key| !statement.is_signed(&checkpoints[&(statement.release + 1)], key, signature))
        };
        let signed: Vec<_> = statements.iter().zip(signatures.cards.values()).collect();
        match signed.into_par_iter().find_first(is_false) {
            Some((statement, _)) => Err(SignaturesError::FalseSignature(statement.card.slug.clone())),
            None => Ok(Some(signatures)),
        }
    }

    /// Checks no signature.
    pub fn read(release: &dyn Files) -> Result<Self, SignaturesError> {
        let file = files::read(release, layout::SIGNATURES, layout::MAX_MANIFEST);
        Ok(canonical::parse(&file.map_err(VerifyError::from)?)?)
    }

    /// Those that parse, each with its file.
    pub fn signed_checkpoints(&self) -> impl Iterator<Item = (SignedCheckpoint, &str)> {
        self.checkpoints.iter().filter_map(|file| Some((SignedCheckpoint::parse(file.as_bytes()).ok()?, file.as_str())))
    }

    pub fn checkpoints_by_size(&self) -> BTreeMap<u64, &str> {
        self.signed_checkpoints().map(|(signed, file)| (signed.unverified().size, file)).collect()
    }
}

/// What is signed of each card, in the order of the slugs.
pub fn statements(verified: &Verified) -> Vec<Statement> {
    let statement = |(_, entry)| Statement::of(entry, verified.heading(), &verified.audit.milestones);
    verified.entries().filter_map(statement).collect()
}

pub fn tiles_of(release: &dyn Files) -> impl FnMut(TileId) -> Option<Vec<u8>> {
    |id| files::read(release, &id.path(), u64::from(id.width) * 32).ok()
}
