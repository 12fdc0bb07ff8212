//! Checks who signed a release. The checkpoint must be signed by the pinned key, or by the last key in its chain of
//! hand-overs, and cosigned by the required number of witnesses.

use sealgrade_log::check::LogProblem;
use sealgrade_log::check::files::{self, Files};
use sealgrade_log::checkpoint::{Checkpoint, SignedCheckpoint};
use sealgrade_log::hand_over::{self, HandOver};
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::clip;
use sealgrade_log::{Digest, Time, canonical};
use sealgrade_model::edition::{Edition, UnknownEdition};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Options;
use super::fault::{Problem, VerifyError};
use crate::record::{Kind, ReleaseSeal};
use crate::release::{self, Manifest, layout};

const MAX_HAND_OVERS: usize = 1000;
/// The bytes allowed per hand-over, so that an oversized list is refused before its keys are parsed.
const HAND_OVER_SIZE: usize = 4 << 10;

/// A verified checkpoint, and the bytes of `release.json`. It is not yet checked that the log's last record seals them.
pub(super) struct Signed {
    pub checkpoint: Checkpoint,
    /// Every key that the log has had, oldest first.
    pub keys: Vec<VerifierKey>,
    pub witnesses: Vec<Witnessed>,
    pub manifest: Vec<u8>,
    pub release: Digest,
    preamble: Preamble,
}

#[derive(Clone, Debug, Serialize)]
pub struct Witnessed {
    pub witness: String,
    /// By the witness's own clock.
    pub at: Time,
}

/// The members of `release.json` that every format has.
#[derive(Default, Deserialize)]
struct Preamble {
    format: Option<String>,
    edition: Option<u32>,
}

/// Parsed separately from the [`Preamble`], so that a format with different hand-overs can still be reported by name.
#[derive(Deserialize)]
struct HandOvers<'m> {
    #[serde(borrow)]
    hand_overs: &'m RawValue,
}

impl Signed {
    pub fn read(files: &dyn Files, options: Options) -> Result<Self, VerifyError> {
        let signed = parse_checkpoint(files)?;
        let manifest = files::read(files, layout::MANIFEST, layout::MAX_MANIFEST)?;
        // A manifest that does not parse here is refused later, as not canonical.
        let preamble: Preamble = serde_json::from_slice(&manifest).unwrap_or_default();
        let keys = key_chain(&manifest, options.key.map_or(&[], std::slice::from_ref))?;
        let (checkpoint, witnesses) = check_signatures(&signed, keys.last(), options)?;
        Ok(Self { checkpoint, keys, witnesses, release: Digest::of(&manifest), manifest, preamble })
    }

    /// The checkpoint of an older release, which any of this log's keys may have signed. Only its `checkpoint` file is
    /// required.
    pub fn older(&self, files: &dyn Files) -> Result<Checkpoint, VerifyError> {
        let read = || {
            let signed = parse_checkpoint(files)?;
            let manifest = files::read_start(files, layout::MANIFEST, layout::MAX_MANIFEST)?.unwrap_or_default();
            let keys = key_chain(&manifest, &self.keys)?;
            let verdicts = keys
                .iter()
                .rev()
                .map(|key| signed.verify(key).cloned())
                .reduce(|first, next| first.or_else(|error| next.map_err(|_| error)));
            verdicts
                .unwrap_or_else(|| Ok(signed.unverified().clone()))
                .map_err(|error| Problem::Checkpoint(error).in_file(CHECKPOINT))
        };
        read().map_err(VerifyError::in_older)
    }

    pub(crate) fn parse_manifest(&self) -> Result<Manifest, VerifyError> {
        if let Some(format) = self.preamble.format.as_ref().filter(|format| *format != release::FORMAT) {
            return Err(VerifyError::Unsupported(format!("the release format {:?}", clip(format, 80))));
        }
        if let Some(Err(UnknownEdition(edition))) = self.preamble.edition.map(Edition::try_from) {
            return Err(VerifyError::Unsupported(format!("edition {edition} of the method")));
        }
        canonical::parse(&self.manifest).map_err(|error| Problem::NotCanonical(error).in_file(layout::MANIFEST))
    }
}

/// Checks that `key` signed the checkpoint, and that enough of the auditor's witnesses cosigned it.
pub(super) fn check_signatures(
    signed: &SignedCheckpoint,
    key: Option<&VerifierKey>,
    options: Options,
) -> Result<(Checkpoint, Vec<Witnessed>), VerifyError> {
    let refused = |error| Problem::Checkpoint(error).in_file(CHECKPOINT);
    let checkpoint = key.map_or(Ok(signed.unverified()), |key| signed.verify(key)).map_err(refused)?;
    let mut witnesses = Vec::new();
    for (position, witness) in options.witnesses.iter().enumerate() {
        let at = signed.cosigned_by(witness).map_err(refused)?;
        let is_counted =
            |earlier: &_| witness.is_same_witness(earlier) && signed.cosigned_by(earlier).is_ok_and(|at| at.is_some());
        if !options.witnesses[..position].iter().any(is_counted) {
            witnesses.extend(at.map(|at| Witnessed { witness: witness.name().to_owned(), at }));
        }
    }
    if witnesses.len() < options.quorum {
        return Err(Problem::Quorum { expected: options.quorum, found: witnesses.len() }.in_file(CHECKPOINT));
    }
    Ok((checkpoint.clone(), witnesses))
}

fn parse_checkpoint(files: &dyn Files) -> Result<SignedCheckpoint, VerifyError> {
    let bytes = files::read(files, CHECKPOINT, layout::MAX_CHECKPOINT)?;
    SignedCheckpoint::parse(&bytes).map_err(|error| Problem::Checkpoint(error).in_file(CHECKPOINT))
}

/// The [keys](follow_hand_overs) that the manifest's hand-overs lead through.
fn key_chain(manifest: &[u8], trusted: &[VerifierKey]) -> Result<Vec<VerifierKey>, VerifyError> {
    let list = serde_json::from_slice(manifest).map_or("", |HandOvers { hand_overs }| hand_overs.get());
    if list.len() > MAX_HAND_OVERS * HAND_OVER_SIZE {
        return Err(Problem::TooManyHandOvers(MAX_HAND_OVERS).in_file(layout::MANIFEST));
    }
    follow_hand_overs(&serde_json::from_str::<Vec<_>>(list).unwrap_or_default(), trusted)
}

/// Returns the keys in a chain of hand-overs, if one of them is trusted. Otherwise the chain is ignored, and only the
/// trusted keys are returned.
pub(super) fn follow_hand_overs(
    hand_overs: &[HandOver],
    trusted: &[VerifierKey],
) -> Result<Vec<VerifierKey>, VerifyError> {
    if hand_overs.len() > MAX_HAND_OVERS {
        return Err(Problem::TooManyHandOvers(MAX_HAND_OVERS).in_file(layout::MANIFEST));
    }
    let keys = hand_over::keys(hand_overs).map_err(|error| Problem::HandOver(error).in_file(layout::MANIFEST))?;
    Ok(if keys.iter().any(|key| trusted.contains(key)) {
        keys.into_iter().cloned().collect()
    } else {
        trusted.to_vec()
    })
}

/// The last record, of this kind and body, must seal the `release.json` with this digest.
pub(crate) fn check_seal(kind: &str, body: &[u8], seq: u64, release: Digest) -> Result<(), VerifyError> {
    match serde_json::from_slice(body).ok().filter(|_| kind == Kind::Release.as_str()) {
        Some(ReleaseSeal { release: sealed, .. }) => check_digest(sealed, release),
        None => {
            let (expected, found) =
                (format!("a release record for {release}"), format!("a record of the kind {:?}", clip(kind, 40)));
            Err(Problem::NotSealed { expected, found }.at(seq))
        }
    }
}

/// Checks that `release.json`, whose digest is `found`, is the one that the log seals.
pub(super) fn check_digest(sealed: Digest, found: Digest) -> Result<(), VerifyError> {
    let changed = || Problem::Log(LogProblem::Changed { expected: sealed, found }).in_file(layout::MANIFEST);
    if sealed == found { Ok(()) } else { Err(changed()) }
}
