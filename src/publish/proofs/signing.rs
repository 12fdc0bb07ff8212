//! The publisher's proofs. Those that the existing release already has are kept.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rayon::prelude::*;
use sealgrade_log::canonical;
use sealgrade_log::checkpoint::{Checkpoint, MAX_SIGNATURES, SignedCheckpoint};
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::note::SigningKey;
use sealgrade_log::proof::Prover;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::release::proof::{Proof, Statement};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Log, Signatures};

use crate::publish::staging::Staging;
use crate::store::Ledger;
use crate::system::files;
use crate::workspace::settings::Witness;

/// A release's proofs, before they are signed.
pub struct Unsigned {
    /// Each with whether its card is as in the existing release.
    pub statements: Vec<(Statement, bool)>,
    pub hand_overs: Vec<HandOver>,
    /// Those of the existing release.
    pub before: Signatures,
}

/// Writes the proofs of a release that has been sealed, and whose checkpoint's file is `latest`. The ledger must be frozen.
pub fn write_signed(
    Unsigned { statements, hand_overs, before }: Unsigned,
    latest: &str,
    key: &SigningKey,
    witnesses: &[Witness],
    ledger: &Ledger,
    staging: &Staging,
) -> Result<()> {
    let (store, size) = (ledger.store(), ledger.size());
    let mut tile = |id| ledger.tile(id).ok();
    let (mut prover, mut checkpoints) = (Prover::new(size, &mut tile), BTreeMap::new());
    for older in statements.iter().map(|(statement, _)| statement.release + 1).collect::<BTreeSet<_>>() {
        let checkpoint = Checkpoint { origin: key.verifier().name().into(), size: older, root: prover.root_at(older)? };
        let file = match older == size {
            true => latest.to_owned(),
            false => sign_again(&checkpoint, key, store.cosignatures(older)?, witnesses),
        };
        checkpoints.insert(older, (checkpoint, file));
    }

    let checkpoints_before = before.checkpoints_by_size();
    let signed = statements.par_iter().map(|(statement, is_unchanged)| {
        let (slug, (checkpoint, file)) = (&statement.card.slug, &checkpoints[&(statement.release + 1)]);
        let has_its_checkpoint = checkpoints_before.get(&checkpoint.size) == Some(&file.as_str());
        let kept = before.cards.get(slug).filter(|_| *is_unchanged && has_its_checkpoint);
        Ok(match kept.filter(|_| staging.keep(&layout::proof(slug))) {
            Some(signature) => ((slug.clone(), signature.clone()), None),
            None => ((slug.clone(), statement.sign(checkpoint, key)?), Some(statement)),
        })
    });
    let (cards, to_make): (_, Vec<Option<&Statement>>) = signed.collect::<Result<_>>()?;
    let signatures = Signatures { cards, checkpoints: checkpoints.values().map(|(_, file)| file.clone()).collect() };

    let log = Log { lines: &mut |records| Ok(store.lines(records)?), prover, hand_overs: &hand_overs };
    let sink = |path: &str, bytes: &[u8]| Ok(staging.write_if_changed(path, bytes)?);
    super::write(to_make.into_iter().flatten().collect(), &signatures, log, &sink)?;
    sink(layout::SIGNATURES, &canonical::to_vec(&signatures)?)?;
    sink(layout::LAST_RECORD, store.lines(size - 1..size)?.trim_ascii_end())
}

/// An earlier checkpoint, under the log's present key, so that nobody need trust a key that has been handed over. A
/// cosignature is of the text alone, and so still holds. One that a witness's key shows to be false, as a restored one may
/// be, is left out.
fn sign_again(checkpoint: &Checkpoint, key: &SigningKey, cosignatures: Vec<String>, witnesses: &[Witness]) -> String {
    let own = checkpoint.sign(key);
    let may_be_true = |line: &String| {
        let signed = SignedCheckpoint::parse(format!("{own}{line}").as_bytes());
        signed.is_ok_and(|signed| witnesses.iter().all(|witness| signed.cosigned_by(&witness.key).is_ok()))
    };
    let lines: String = cosignatures.into_iter().filter(may_be_true).take(MAX_SIGNATURES - 1).collect();
    own + &lines
}

/// Stages the existing release's proofs that hold the checkpoint's file `old`, with `new` in its place.
pub fn add_cosignatures(old: &str, new: &str, staging: &Staging) -> Result<()> {
    let Ok(mut signatures) = Signatures::read(&staging.existing()?) else { return Ok(()) };
    let Some(file) = signatures.checkpoints.iter_mut().find(|file| *file == old) else { return Ok(()) };
    *file = new.to_owned();
    staging.write(layout::SIGNATURES, &canonical::to_vec(&signatures)?)?;
    signatures.cards.par_iter().try_for_each(|(slug, _)| {
        let path = layout::proof(slug);
        // The next publish makes a damaged or missing proof again.
        let file = files::read(&staging.existing_path(&path), layout::MAX_PROOF as usize).unwrap_or_default();
        let Ok(mut proof) = serde_json::from_slice::<Proof<Line>>(&file) else { return Ok(()) };
        for run in &mut proof.runs {
            let Some(hashes) = run.inclusion.strip_suffix(old) else { return Ok(()) };
            run.inclusion = format!("{hashes}{new}");
        }
        Ok(staging.write(&path, &proof.to_vec()?)?)
    })
}

/// A record, as the proof spells it.
#[derive(Deserialize)]
struct Line<'l>(#[serde(borrow)] &'l RawValue);

impl AsRef<[u8]> for Line<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0.get().as_bytes()
    }
}
