//! Rebuilds a workspace from a verified release. The store is created atomically. The operator's own files are written
//! only if they are missing, and `sealgrade.toml` comes last. So an interrupted restore can be run again.

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use sealgrade_log::check::files::{Files, PathKind};
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_log::layout::{CHECKPOINT, compressed_segment};
use sealgrade_log::note::VerifierKey;
use sealgrade_log::proof;
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_method::policy::Pinned;
use sealgrade_model::guard::Network;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::verify::Verified;
use serde_json::Value;

use super::lock::Lock;
use super::{LOCK_FILE, POLICY_FILE, STORE_FILE, Workspace, last_signed, lay_out, read_policy, settings};
use crate::input::shipped;
use crate::store::{Ledger, Rebuilt};
use crate::system::files;

pub struct Restored {
    /// How many records the store lacked.
    pub added: u64,
    pub wrote_settings: bool,
}

impl Workspace {
    /// `None` where the folder has no `sealgrade.toml`.
    pub fn open_if_exists(folder: &Path) -> Result<Option<Self>> {
        folder.join(settings::FILE).exists().then(|| Self::open(folder)).transpose()
    }

    /// Restores the workspace in `folder`. `verified` is the result of verifying `release` with a key. `cosigned` are
    /// its earlier checkpoints, whose cosignatures later proofs will need.
    pub fn restore(
        folder: &Path,
        release: &dyn Files,
        verified: &Verified,
        mut cosigned: Vec<SignedCheckpoint>,
    ) -> Result<Restored> {
        let (origin, existing) = (&verified.report.origin, Self::open_if_exists(folder)?);
        ensure!(
            existing.as_ref().is_none_or(|existing| existing.settings.origin == *origin),
            "the release belongs to the log {origin}, and {} names another: restore into an empty folder",
            settings::FILE
        );
        let key = verified.report.keys.last().context("the release was verified with no key")?;
        let _lock = lay_out(folder).and_then(|()| Lock::take(&folder.join(LOCK_FILE), "restore"))?;
        let size = verified.report.counts.records;
        last_signed::check_release(folder, size, |older| {
            Ok(Some(proof::root_at(size, older, &mut |id| read(release, &id.path()).ok())?))
        })?;
        cosigned.push(SignedCheckpoint::parse(&read(release, CHECKPOINT)?)?);
        let Rebuilt { added, inputs } = match folder.join(STORE_FILE) {
            store if store.exists() => Ledger::open(&store)?.rebuild(release, verified, &cosigned)?,
            _ => new_store(folder, key, |ledger| ledger.rebuild(release, verified, &cosigned))?,
        };
        last_signed::write(folder, &read(release, CHECKPOINT)?)?;
        fill(&folder.join("listings"), |listings| {
            for (slug, entry) in
                verified.entries().filter(|(_, entry)| entry.delisted.is_none() && !entry.revision.withheld)
            {
                let json = serde_json::to_string_pretty(&entry.revision.listing)? + "\n";
                files::write(&listings.join(format!("{slug}.json")), json.as_bytes())?;
            }
            Ok(())
        })?;
        let policy = folder.join(POLICY_FILE);
        fill(files::folder_of(&policy), |policies| {
            let file = policies.join(policy.file_name().unwrap_or_default());
            Ok(files::write(&file, policy_text(&verified.policy)?.as_bytes())?)
        })?;
        if existing.is_none() {
            let text = settings_text(release, verified, inputs)?;
            files::replace(&folder.join(settings::FILE), text.as_bytes(), false)?;
        }
        Ok(Restored { added, wrote_settings: existing.is_none() })
    }

    /// Starts the log of a workspace that has settings but no store. Returns false if it already has a store.
    pub fn start_log(&self, key: &VerifierKey) -> Result<bool> {
        let Self { folder, settings, .. } = self;
        ensure!(key.name() == settings.origin, "the key is for the origin {}, not {}", key.name(), settings.origin);
        let file = self.pinned_file()?;
        let policy = if file.exists() { read_policy(&file)? } else { shipped::policy()? };
        self.check_pin(&policy)?;
        let _lock = lay_out(folder).and_then(|()| Lock::take(&folder.join(LOCK_FILE), "restore"))?;
        if folder.join(STORE_FILE).exists() {
            return self.check_history(&self.reader()?).map(|()| false);
        }
        ensure!(last_signed::read(folder)?.is_none(), last_signed::OtherHistory::NotTheFirst);
        new_store(folder, key, |ledger| Ok(ledger.seal(|sealing| sealing.pin(policy))?)).map(|()| true)
    }
}

fn new_store<T>(folder: &Path, key: &VerifierKey, work: impl FnOnce(&mut Ledger) -> Result<T>) -> Result<T> {
    let store = folder.join(STORE_FILE);
    let aside = store.with_extension("sqlite.new");
    fs::remove_dir_all(&aside).unwrap_or(());
    files::private_folder(&aside)?;
    let new = aside.join("store");
    let build = || {
        let done = work(&mut Ledger::create(&new, key)?)?;
        // Closing the database merges the write-ahead log into it, and fails silently if the disk is full.
        ensure!(
            !aside.join("store-wal").exists(),
            "cannot finish {}: check that the disk has free space",
            store.display()
        );
        // Remove the WAL files of a lost store. Otherwise SQLite would apply them to the new one.
        for leftover in ["sqlite-wal", "sqlite-shm"].map(|ending| store.with_extension(ending)) {
            if leftover.exists() {
                fs::remove_file(&leftover).map_err(files::failed("remove", &leftover))?;
            }
        }
        let placed = fs::rename(&new, &store).and_then(|()| files::sync_folder(files::folder_of(&store)));
        placed.map_err(files::failed("write", &store))?;
        Ok(done)
    };
    let outcome = build();
    fs::remove_dir_all(&aside).unwrap_or(());
    outcome
}

/// Writes a folder atomically, unless it already holds something.
fn fill(folder: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if fs::read_dir(folder).is_ok_and(|mut names| names.next().is_some()) {
        return Ok(());
    }
    let scratch = tempfile::tempdir_in(files::folder_of(folder)).map_err(files::failed("write", folder))?;
    let new = scratch.path().join("new");
    fs::create_dir(&new).map_err(files::failed("write", folder))?;
    write(&new)?;
    fs::remove_dir(folder).unwrap_or(());
    Ok(fs::rename(&new, folder).map_err(files::failed("write", folder))?)
}

/// The policy as TOML. The log stores a policy without its comments, so only the built-in one gets them back.
fn policy_text(policy: &Pinned) -> Result<String> {
    if shipped::policy()?.digest() == policy.digest() {
        return Ok(shipped::LETTER.to_owned());
    }
    let mut value = serde_json::from_slice(policy.canonical())?;
    drop_nulls(&mut value);
    Ok(toml::to_string(&value)?)
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

fn settings_text(release: &dyn Files, verified: &Verified, inputs: Option<Inputs>) -> Result<String> {
    let (network, client_id_url) = inputs.map_or((Network::Public, None), |last| (last.network, last.client_id_url));
    let mut text = settings::template(&verified.report.origin, verified.policy.digest(), network) + "\n";
    let site = verified.site().cloned().unwrap_or_default();
    let texts = [
        ("base_url", site.base_url),
        ("contact", site.contact),
        ("client_id_url", client_id_url),
        ("site_name", site.name),
        ("source_url", site.source_url),
    ];
    for (name, value) in texts {
        text.extend(value.map(|value| format!("{name} = {}\n", toml::Value::from(value))));
    }
    if !site.footer_links.is_empty() {
        text += &format!("footer_links = {}\n", toml::Value::try_from(site.footer_links)?);
    }
    for (name, is_on) in [("intake", site.intake), ("public_scans", site.public_scans)] {
        text.extend(is_on.then(|| format!("{name} = true\n")));
    }
    if matches!(release.open(&compressed_segment(0))?, PathKind::File(_)) {
        text.push_str("compress = true\n");
    }
    Ok(text)
}

/// Reads a small file from a release that has been verified.
fn read(release: &dyn Files, path: &str) -> Result<Vec<u8>> {
    let (PathKind::File(file), mut bytes) = (release.open(path)?, Vec::new()) else { bail!("{path} is missing") };
    file.take(layout::MAX_CHECKPOINT).read_to_end(&mut bytes)?;
    Ok(bytes)
}
