//! A workspace: `sealgrade.toml`, the store and key in `records/`, and the operator's `policies/` and `listings/`.

pub mod appearance;
pub mod judge;
pub mod key;
pub mod last_signed;
mod lock;
pub mod lookups;
pub mod operator;
pub mod outside;
mod pin;
pub mod published;
mod records;
mod restore;
pub mod scan_limits;
pub mod settings;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sealgrade_log::note::{self, SigningKey};
use sealgrade_method::policy::Pinned;
use sealgrade_model::guard::Network;

use self::key::Keys;
pub use self::lock::{Busy, Lock, SCHEDULE};
use self::records::{LOCK_FILE, STORE_FILE, lay_out};
pub use self::restore::Restored;
use self::settings::{ForScan, Settings};
pub use self::writer::Writer;
use crate::input::diagnostic::{Diagnostic, Source};
use crate::input::policy_file;
use crate::input::shipped::{self, LETTER_FILE as POLICY_FILE};
use crate::report::terminal;
use crate::store::{Ledger, Store};
use crate::system::files;

/// The size limit for `sealgrade.toml` and for policies.
const MAX_FILE: usize = 1 << 19;

#[derive(Clone)]
pub struct Workspace {
    pub folder: PathBuf,
    pub settings: Settings,
    /// Whether `SEALGRADE_SIGNING_KEY` is read.
    heeds_environment: bool,
}

/// Reads a `sealgrade.toml` that need not be part of a workspace. With no file, nothing is set.
pub fn settings_for_scan(folder: &Path) -> Result<ForScan> {
    let file = folder.join(settings::FILE);
    if !file.exists() {
        return Ok(ForScan::default());
    }
    Ok(ForScan::parse(&file, &files::read(&file, MAX_FILE)?)?)
}

pub fn read_policy(path: &Path) -> Result<Pinned> {
    Ok(policy_file::read_policy(&path.display().to_string(), &read_policy_file(path)?)?)
}

/// A file that is too large fails with a [`Diagnostic`], like any other wrong policy.
pub fn read_policy_file(path: &Path) -> Result<Vec<u8>> {
    let bytes = files::read(path, MAX_FILE)?;
    if bytes.len() > MAX_FILE {
        let error = Diagnostic::error("policy", "the file is larger than a policy may be, which is 512 KiB");
        bail!(error.in_file(&Source::new(&path.display().to_string(), "")));
    }
    Ok(bytes)
}

impl Workspace {
    pub fn init(folder: &Path, origin: &str, network: Network) -> Result<Self> {
        Self::create(folder, origin, network, true)
    }

    pub fn init_with_own_key(folder: &Path, origin: &str, network: Network) -> Result<Self> {
        Self::create(folder, origin, network, false)
    }

    /// `sealgrade.toml` is written last, so an `init` that was cut short can be run again. No key is ever overwritten.
    fn create(folder: &Path, origin: &str, network: Network, heeds_environment: bool) -> Result<Self> {
        note::check_name(origin).context("--origin")?;
        let file = folder.join(settings::FILE);
        ensure!(
            !file.exists(),
            "{} already exists: use that workspace, or name another folder with -C; {}",
            file.display(),
            key::IF_LOST
        );
        let keys = Keys::of(folder, heeds_environment);
        let key = keys.preferred()?;
        if let Some(name) = key.as_ref().map(|key| key.verifier().name().to_owned()).filter(|name| name != origin) {
            bail!(
                "the signing key that was found is for the origin {name}: pass --origin {name}, or move or unset that key"
            );
        }
        let _lock = lay_out(folder).and_then(|()| Lock::take(&folder.join(LOCK_FILE), "init"))?;
        let holds_a_log = || {
            format!(
                "{} already holds a log: put its sealgrade.toml back, or name another folder with -C",
                folder.display()
            )
        };
        ensure!(last_signed::read(folder)?.is_none(), holds_a_log());
        let key = key.map_or_else(|| keys.create(origin), Ok)?;

        let policy = shipped::policy()?;
        let mut ledger = Ledger::create(&folder.join(STORE_FILE), &key.verifier())?;
        ensure!(ledger.size() <= 1, holds_a_log());
        if ledger.size() == 0 {
            ledger.seal(|sealing| sealing.pin(policy.clone()))?;
        }
        if !folder.join(POLICY_FILE).exists() {
            files::write(&folder.join(POLICY_FILE), shipped::LETTER.as_bytes())?;
        }
        files::replace(&file, settings::template(origin, policy.digest(), network).as_bytes(), false)?;
        Ok(Self { heeds_environment, ..Self::open(folder)? })
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let file = folder.join(settings::FILE);
        ensure!(
            file.exists(),
            "there is no {}: run `sealgrade init --origin NAME`, or name the workspace with -C",
            file.display()
        );
        Ok(Self {
            folder: folder.to_owned(),
            settings: Settings::parse(&file, &files::read(&file, MAX_FILE)?)?,
            heeds_environment: true,
        })
    }

    /// Opens the workspace. Returns `None` if the folder has no store, without reading its settings.
    pub fn open_if_it_has_a_store(folder: &Path) -> Result<Option<Self>> {
        folder.join(STORE_FILE).exists().then(|| Self::open(folder)).transpose()
    }

    /// Opens the store for reading. This takes no lock, so a writer never blocks it.
    pub fn reader(&self) -> Result<Store> {
        Ok(Store::open(&self.store_file()?)?)
    }

    pub fn keys(&self) -> Keys {
        Keys::of(&self.folder, self.heeds_environment)
    }

    /// The log's signing key. Fails unless the log extends everything that this workspace has signed.
    pub fn signing_key(&self, store: &Store) -> Result<SigningKey> {
        let (keys, wanted) = (self.keys(), store.key()?);
        let key = keys.matching(&wanted)?;
        self.check_history(store)?;
        if keys.is_replaced(&wanted) {
            terminal::warn(
                "this log is from before a key hand-over, so an earlier key signs it: if that key is unsafe, run \
                 `sealgrade key --rotate` again",
            );
        }
        Ok(key)
    }

    /// Hands the log over to a new key, and returns that key's file.
    pub fn rotate_key(&self, ledger: &mut Ledger) -> Result<PathBuf> {
        let (keys, old) = (self.keys(), self.signing_key(ledger.store())?);
        let new = keys.prepare_rotation(&old)?;
        ledger.seal(|sealing| sealing.hand_over(&old, &new))?;
        keys.finish_rotation(&new.verifier()).map(|()| keys.current_file())
    }

    pub fn store_file(&self) -> Result<PathBuf> {
        let file = self.folder.join(STORE_FILE);
        ensure!(file.exists(), "the store {} is missing: restore a backup, or run `sealgrade restore`", file.display());
        Ok(file)
    }
}
