//! Copies a published release, or only the files that some of its cards need. The site is not trusted: a new copy
//! replaces the existing one, atomically, only after it has verified and its log is shown to extend the existing
//! copy's.

mod cards;
mod gather;
mod site;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};
use std::{fs, io};

use anyhow::Context;
use sealgrade_log::check::files::Files;
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::layout::CHECKPOINT;

use sealgrade_log::text::clip;
use sealgrade_log::tiles::TileId;
use sealgrade_log::{Digest, proof};
use sealgrade_model::listing::{Scorecard, Slug};
use sealgrade_verifier::release::{Manifest, layout};
use sealgrade_verifier::shell::{Folder, state_file};
use sealgrade_verifier::verify::{self, Options, Problem, State, Verified, VerifyError};

use self::cards::copy_cards;
use self::gather::{Gatherer, Part};
pub use self::site::Site;
use crate::net::FetchError;
use crate::publish::proofs::{self, Signatures};
use crate::publish::site::{GIT_ATTRIBUTES, render};
use crate::publish::staging::{Staging, existing_checkpoint};
use crate::store::Store;
use crate::system::files::{self, FileError};

/// How many times the copy starts over because the site was republished during it.
const RESTARTS: usize = 2;

/// What to copy, and what to demand of it.
pub struct Wanted<'w> {
    /// With a card, an existing whole copy stays whole. Any other copy is partial, and holds that card and the cards that it
    /// already had.
    pub card: Option<&'w Slug>,
    pub options: Options<'w>,
    /// The file of an earlier audit, which the log must extend. It is read, and not written.
    pub state: Option<&'w Path>,
    /// A store of the same log. What it already holds is not downloaded.
    pub store: Option<Store>,
}

pub struct Mirrored {
    pub checkpoint: Checkpoint,
    pub release: Digest,
    /// The audit of a whole copy.
    pub verified: Option<Verified>,
    /// The cards of a partial copy. `None` for a whole one.
    pub cards: Option<BTreeSet<Slug>>,
    /// The cards that a partial copy had, and that the release no longer has.
    pub dropped: BTreeSet<Slug>,
    /// The signatures from which a whole copy's proofs are made, or why the site's could not be taken.
    pub signatures: anyhow::Result<Option<Signatures>>,
}

impl<'w> Wanted<'w> {
    pub fn whole(options: Options<'w>) -> Self {
        Self { card: None, options, state: None, store: None }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum MirrorError {
    #[error("there is no release at {0}: give the URL of the folder that holds `checkpoint`")]
    NoRelease(String),
    #[error("cannot fetch {url}")]
    Unreachable { url: String, source: FetchError },
    #[error("cannot fetch {url}: the server answered {status}")]
    Status { url: String, status: u16 },
    #[error("cannot fetch {url}: the server answered {status}, and asks for a wait of {seconds} s: try again then")]
    Busy { url: String, status: u16, seconds: u64 },
    #[error("the site was published again each time that it was being copied: try again later")]
    KeptChanging,
    #[error("{url}: {why}")]
    BadFile { url: String, why: String },
    #[error("the site's log does not extend the copy's: {0}")]
    NotExtending(String),
    #[error("the release has no card for {0}: the site's index.json says whether it is pending or delisted")]
    NoCard(Slug),
    #[error(transparent)]
    Verify(VerifyError),
    #[error("cannot write {path}")]
    Unwritable { path: String, source: io::Error },
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Folder(#[from] anyhow::Error),
}

/// Makes `out` a verified copy of the site's release, or leaves it unchanged.
pub fn mirror(site: &Site, out: &Path, mut wanted: Wanted) -> Result<Mirrored, MirrorError> {
    let store = wanted.store.take().map(Mutex::new);
    let (mut restarts, mut reuses) = (0, true);
    loop {
        let staging = Staging::beside(out, Path::new("."), "the current folder")?;
        let (signed, file) = site.checkpoint_file()?.ok_or_else(|| MirrorError::NoRelease(site.url("")))?;
        let (checkpoint, existing_size, reused) =
            (signed.unverified(), existing_checkpoint(out)?, AtomicBool::new(false));
        staging.write(CHECKPOINT, &file)?;
        let gatherer = Gatherer {
            site,
            staging: &staging,
            folder: folder(&staging.path(""))?,
            size: checkpoint.size,
            existing_size: existing_size.as_ref().filter(|_| reuses).map(|existing_size| existing_size.size),
            has_new_checkpoint: files::checkpoint_in(out).is_none_or(|(_, existing)| existing != file),
            store: store.as_ref().filter(|_| reuses),
            reused: &reused,
            unchanged: OnceLock::new(),
        };
        let error = match copy(&gatherer, checkpoint, existing_size.as_ref(), out, &wanted) {
            Ok(mirrored) => {
                staging.write(".gitattributes", GIT_ATTRIBUTES.as_bytes())?;
                // Rewrite the checkpoint so that it is the newest file. Any file newer than it counts as modified, and
                // would not be reused next time.
                staging.write(CHECKPOINT, &file)?;
                staging.put_in_place()?;
                return Ok(mirrored);
            }
            Err(error) => error,
        };
        if site.checkpoint().is_ok_and(|live| live.is_some_and(|live| live.unverified() != checkpoint)) {
            restarts += 1;
            if restarts > RESTARTS {
                return Err(MirrorError::KeptChanging);
            }
        } else if error.is_refusal() && reused.into_inner() {
            // A reused local file may be at fault, so download everything before blaming the site.
            reuses = false;
        } else {
            return Err(error);
        }
    }
}

impl MirrorError {
    /// Whether the release was checked and rejected, as opposed to a failure to fetch or check it.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::BadFile { .. } | Self::NotExtending(_) | Self::NoCard(_) | Self::Verify(VerifyError::Refused(_))
        )
    }
}

impl From<VerifyError> for MirrorError {
    fn from(error: VerifyError) -> Self {
        match error {
            // If a download that the verifier triggered failed, recover its original error.
            VerifyError::Unreadable { file, source } => {
                source.downcast().unwrap_or_else(|source| Self::Verify(VerifyError::Unreadable { file, source }))
            }
            error => Self::Verify(error),
        }
    }
}

fn copy(
    gatherer: &Gatherer,
    checkpoint: &Checkpoint,
    existing_size: Option<&Checkpoint>,
    out: &Path,
    &Wanted { card, options, state, .. }: &Wanted,
) -> Result<Mirrored, MirrorError> {
    gatherer.gather([Part::Manifest])?;
    check_signature(gatherer, options)?;
    existing_size.map(|existing_size| check_extends(gatherer, checkpoint, existing_size)).transpose()?;
    let file = gatherer.read(&Part::Manifest)?;
    let manifest: Manifest = serde_json::from_slice(&file).map_err(|error| {
        let why = format!("this version cannot read it: {}", clip(&error.to_string(), 200));
        gatherer.site.bad_file(layout::MANIFEST, why)
    })?;
    // A copy that has the card is brought up to date all the same, since the card may have gone with a redaction.
    let lost = card.filter(|card| !manifest.cards.contains_key(*card));
    if let Some(card) = lost.filter(|card| !out.join(layout::twin(card)).exists()) {
        return Err(MirrorError::NoCard(card.clone()));
    }

    let older = existing_size.map(|_| folder(out)).transpose()?;
    let options = Options { since: older.as_ref().map(|older| older as &dyn Files), ..options };
    let mut mirrored = Mirrored {
        checkpoint: checkpoint.clone(),
        release: Digest::of(&file),
        verified: None,
        signatures: Ok(None),
        cards: None,
        dropped: lost.into_iter().cloned().collect(),
    };
    match card.filter(|_| !out.join(layout::INDEX).exists()) {
        Some(card) => {
            let (cards, dropped): (BTreeSet<_>, _) =
                cards_in(out).chain([card.clone()]).partition(|slug| manifest.cards.contains_key(slug));
            gatherer.gather(cards.iter().filter(|slug| manifest.scans.contains_key(*slug)).cloned().map(Part::Scan))?;
            copy_cards(gatherer, &cards, options)?;
            (mirrored.cards, mirrored.dropped) = (Some(cards), dropped);
        }
        None => {
            // Fetch first the files that the next release would replace, to shorten the time in which a republish can
            // break the copy.
            let board = manifest.scorecards.contains_key(&Scorecard::Manifest).then_some(Part::Board);
            let twins = manifest.cards.into_keys().map(Part::Twin).chain(manifest.scans.into_keys().map(Part::Scan));
            gatherer.gather([Part::Index].into_iter().chain(board).chain(twins))?;
            gatherer.gather_if_there(Part::Signatures)?;
            gatherer.gather(TileId::all(checkpoint.size).map(Part::Tile))?;
            gatherer.gather_log()?;
            let verified = verify::resume(gatherer, options, earlier_audit(state, gatherer)?)?;
            mirrored.signatures = proofs::signatures_of(&verified, gatherer, options.witnesses);
            derive_the_rest(gatherer, &verified, mirrored.signatures.as_ref().ok().and_then(Option::as_ref))?;
            mirrored.verified = Some(verified);
        }
    }
    Ok(mirrored)
}

/// The records that an earlier audit read are passed over only where they come from the existing copy.
fn earlier_audit(state: Option<&Path>, gatherer: &Gatherer) -> anyhow::Result<Option<State>> {
    let Some(path) = state else { return Ok(None) };
    let state = state_file::read(path).with_context(|| format!("cannot use {}", path.display()))?;
    Ok(if gatherer.existing_size.is_some() { state } else { state.map(State::only_its_checkpoint) })
}

/// Writes the files of a whole copy that follow from those that were downloaded.
fn derive_the_rest(gatherer: &Gatherer, verified: &Verified, signatures: Option<&Signatures>) -> anyhow::Result<()> {
    let sink = |path: &str, bytes: &[u8]| Ok(gatherer.staging.write_if_changed(path, bytes)?);
    super::log::write_earlier_tiles(&verified.audit.milestones, gatherer.staging)?;
    if signatures.is_none() {
        gatherer.discard(&Part::Signatures);
    }
    // Render the pages again if the copy had some. Otherwise they would be lost, or show old letters.
    if gatherer.staging.had_pages() && verified.site().is_some() {
        render(verified, gatherer, &|_| None, &sink)?;
        signatures
            .iter()
            .try_for_each(|signatures| proofs::render(verified, gatherer, signatures, &|_| true, &sink))?;
    }
    Ok(())
}

/// Checks the signature early, to avoid downloading a log that another key signed. This works on an incomplete folder
/// because the verifier checks the signature before it notices missing files.
fn check_signature(gatherer: &Gatherer, options: Options) -> Result<(), VerifyError> {
    let is_of_signatures =
        |problem: &_| matches!(problem, Problem::Checkpoint(_) | Problem::HandOver(_) | Problem::Quorum { .. });
    match verify::verify(&gatherer.folder, options) {
        Err(VerifyError::Refused(fault)) if is_of_signatures(&fault.problem) => Err(VerifyError::Refused(fault)),
        _ => Ok(()),
    }
}

/// Checks that the live log extends the older one, with a consistency proof, which needs only a few tiles.
fn check_extends(gatherer: &Gatherer, live: &Checkpoint, older: &Checkpoint) -> Result<(), MirrorError> {
    let no = |why| Err(MirrorError::NotExtending(why));
    if live.origin != older.origin {
        return no(format!("it is the log {}, and the copy is of {}", clip(&live.origin, 200), older.origin));
    }
    let mut tiles = BTreeSet::new();
    let mut note = |id: TileId| {
        tiles.insert(id);
        Some(vec![0; usize::from(id.width) * 32])
    };
    if proof::consistency(live.size, older.size, &mut note).is_err() {
        return no(format!("it has {} records, and the copy already has {}", live.size, older.size));
    }
    gatherer.gather(tiles.into_iter().map(Part::Tile))?;
    proof::consistency(live.size, older.size, &mut |id| gatherer.read(&Part::Tile(id)).ok())
        .and_then(|hashes| proof::check_consistency(live.size, older.size, &older.root, &hashes, &live.root))
        .or_else(|_| no(format!("its tiles do not prove that it starts with the copy's {} records", older.size)))
}

fn cards_in(copy: &Path) -> impl Iterator<Item = Slug> {
    let files = fs::read_dir(copy.join("cards")).into_iter().flatten().flatten();
    files.filter_map(|file| file.file_name().to_str()?.strip_suffix(".json")?.parse().ok())
}

fn folder(path: &Path) -> Result<Folder, FileError> {
    Folder::at(path).map_err(files::failed("read", path))
}
