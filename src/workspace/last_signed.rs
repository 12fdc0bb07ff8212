//! The last checkpoint that this workspace signed or restored. It is kept outside the store and outside `records/`, so
//! restoring an old backup does not roll it back. This prevents signing two different histories of one log, which could
//! never be withdrawn once public.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_log::note::SigningKey;
use sealgrade_log::tree::Hash;
use sealgrade_verifier::release::layout;

use super::{Workspace, published};
use crate::input::text;
use crate::store::{Divergence, Store};
use crate::system::files;

pub const FILE: &str = "signed.checkpoint";
const IF_LOST: &str = "if that release is permanently lost, see \"A lost release\" in docs/recovery.md";

#[derive(Debug, thiserror::Error)]
pub enum OtherHistory {
    #[error(
        "the release has {found} records, and {FILE} shows that one with {signed} was signed, so continuing from here \
         would fork the log. Wait until the site serves that release, or restore from a copy of it; {IF_LOST}"
    )]
    Older { found: u64, signed: u64 },
    #[error(
        "the release does not extend the checkpoint in {FILE}: one of them is of another log, or the log has forked"
    )]
    Forked,
    #[error(
        "the site has no release, but {FILE} shows that one was signed, so a new log would fork the log. If that \
         release was only a trial that nobody else holds, delete the file; otherwise see docs/recovery.md"
    )]
    NotTheFirst,
}

pub fn read(workspace: &Path) -> Result<Option<SignedCheckpoint>> {
    let path = workspace.join(FILE);
    if !path.exists() {
        return Ok(None);
    }
    let bytes = files::read(&path, layout::MAX_CHECKPOINT as usize)?;
    // The file is meant to be committed, and git may convert its line endings.
    let parse = || {
        let lines: String = text::decode_file(&bytes)?.trim().lines().flat_map(|line| [line, "\n"]).collect();
        anyhow::Ok(SignedCheckpoint::parse(lines.as_bytes())?)
    };
    let signed = parse()
        .with_context(|| format!("{} is damaged, so copy the newest release's `checkpoint` over it", path.display()))?;
    Ok(Some(signed))
}

pub fn write(workspace: &Path, signed: &[u8]) -> Result<()> {
    Ok(files::replace(&workspace.join(FILE), signed, false)?)
}

/// Refuses a release of `size` records that does not extend the last signed checkpoint. `root_at` returns the release's
/// root hash at an earlier size, or `None` if that is not known yet.
pub fn check_release(workspace: &Path, size: u64, root_at: impl FnOnce(u64) -> Result<Option<Hash>>) -> Result<()> {
    let Some(signed) = read(workspace)? else { return Ok(()) };
    let last = signed.unverified();
    ensure!(last.size <= size, OtherHistory::Older { found: size, signed: last.size });
    ensure!(root_at(last.size)?.is_none_or(|root| root == last.root), OtherHistory::Forked);
    Ok(())
}

impl Workspace {
    /// If the file is missing, recreates it from the checkpoint of the last published release, provided that one of our
    /// keys signed that.
    pub(super) fn find_last_signed(&self, store: &Store) -> Result<()> {
        let release = published::folder(&self.folder).filter(|_| !self.folder.join(FILE).exists());
        let Some((signed, file)) = release.as_deref().and_then(files::checkpoint_in) else { return Ok(()) };
        let at_hand = self.keys().all().unwrap_or_default();
        let mut keys = at_hand.iter().map(SigningKey::verifier).chain([store.key()?]);
        if keys.any(|key| signed.verify(&key).is_ok()) { write(&self.folder, &file) } else { Ok(()) }
    }

    /// Fails unless the log extends the last checkpoint that was signed.
    pub fn check_history(&self, store: &Store) -> Result<()> {
        let Some(signed) = read(&self.folder)? else { return Ok(()) };
        let Some(divergence) = store.divergence(signed.unverified())? else { return Ok(()) };
        let mend = match divergence {
            Divergence::Origin(_) => "That file belongs to another workspace, so move it away".to_owned(),
            _ => format!(
                "Adding to it would fork the log. Run `sealgrade restore RELEASE|URL` with the newest release; {IF_LOST}"
            ),
        };
        bail!(
            "this log does not extend the last checkpoint that was signed, in {}: {divergence}. {mend}",
            self.folder.join(FILE).display()
        )
    }
}
