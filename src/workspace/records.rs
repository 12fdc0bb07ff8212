//! `records/`, the workspace's private folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use sealgrade_log::Digest;

use super::Workspace;
use crate::system::files;

pub(super) const FOLDER: &str = "records";
pub(super) const STORE_FILE: &str = "records/store.sqlite";
/// Held to seal.
pub(super) const LOCK_FILE: &str = "records/lock";
/// Held by the workspace's one prober, and by the one command that writes a release, for as long as they work.
pub(super) const PROBING_LOCK_FILE: &str = "records/lock.probing";
pub(super) const PUBLISHING_LOCK_FILE: &str = "records/lock.publishing";
/// Even deleting from the store needs disk space. This file reserves some, which `prune` frees so that it can work on a
/// full disk.
const RESERVE: &str = "records/store.sqlite.reserve";
const RESERVE_BYTES: u32 = 1 << 20;
const IGNORED: &str =
    "# The private store and the signing key.\n/store.sqlite*\n/signing.key*\n/lock*\n/published\n/.tmp*\n";

pub(super) fn lay_out(workspace: &Path) -> Result<()> {
    let (records, listings) = (workspace.join(FOLDER), workspace.join("listings"));
    files::refuse_inside_a_release(&records, "the store and the signing key")?;
    files::private_folder(&records)?;
    files::close_to(&records, files::GROUP | files::OTHERS)?;
    if !records.join(".gitignore").exists() {
        files::write(&records.join(".gitignore"), IGNORED.as_bytes())?;
    }
    keep_reserve(workspace);
    Ok(fs::create_dir_all(&listings).map_err(files::failed("create", &listings))?)
}

/// Creates the reserve file if it is missing. If the disk has no room for it now, a later command tries again.
pub(super) fn keep_reserve(workspace: &Path) {
    let reserve = workspace.join(RESERVE);
    if !reserve.exists() {
        // Fill it with hashes, since zeros would take no space on a compressing file system.
        let filler: Vec<_> = (0..RESERVE_BYTES / 32).flat_map(|n| *Digest::of(&n.to_be_bytes()).as_bytes()).collect();
        files::replace(&reserve, &filler, true).unwrap_or(());
    }
}

pub(super) fn free_reserve(workspace: &Path) {
    fs::remove_file(workspace.join(RESERVE)).unwrap_or(());
}

impl Workspace {
    pub fn records(&self) -> PathBuf {
        self.folder.join(FOLDER)
    }

    /// Fails if `records/` is open to all users or is inside a release. Group access is the operator's choice, and is
    /// allowed.
    pub fn check_private(&self) -> Result<()> {
        let records = self.records();
        ensure!(
            !files::is_open_to(&records, files::OTHERS)?,
            "every user of this machine can access {}",
            records.display()
        );
        files::refuse_inside_a_release(&records, "the store and the signing key")
    }
}
