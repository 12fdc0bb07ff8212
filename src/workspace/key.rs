//! The signing keys. They are in `SEALGRADE_SIGNING_KEY`, in `records/signing.key`, and in the files beside it that
//! keep replaced keys. The one that matches the log's current key is used. No message ever contains a private key.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use sealgrade_log::Digest;
use sealgrade_log::note::{SigningKey, VerifierKey};

use super::records;
use crate::input::text;
use crate::system::{files, secrets};

pub const VARIABLE: &str = "SEALGRADE_SIGNING_KEY";
/// Appended to each error that an operator who has lost the key would see.
pub const IF_LOST: &str = "if the key is lost, `sealgrade key --help` has the steps";
const CURRENT: &str = "signing.key";
/// Holds the new key during a rotation. It is written before the hand-over is sealed, and then renamed to `CURRENT`.
const NEXT: &str = "signing.key.next";
const MAX_FILE: usize = 4096;

pub struct Keys {
    folder: PathBuf,
    /// Whether `SEALGRADE_SIGNING_KEY` is read. False in the demo, which must never sign with an operator's key.
    heeds_environment: bool,
}

impl Keys {
    pub fn of(workspace: &Path, heeds_environment: bool) -> Self {
        Self { folder: workspace.join(records::FOLDER), heeds_environment }
    }

    pub fn current_file(&self) -> PathBuf {
        self.folder.join(CURRENT)
    }

    /// The key in the environment, or else the one in the current key file.
    pub fn preferred(&self) -> Result<Option<SigningKey>> {
        if self.heeds_environment
            && let Some(key) = from_environment()?
        {
            return Ok(Some(key));
        }
        let file = self.current_file();
        file.exists().then(|| read(&file)).transpose()
    }

    /// Every available key, the preferred one first. An unreadable key file is an error only if there is no other key.
    pub fn all(&self) -> Result<Vec<SigningKey>> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(CURRENT));
        let in_files: Vec<_> = named.filter_map(|entry| read(&entry.path()).ok()).collect();
        let preferred = match self.preferred() {
            Err(error) if in_files.is_empty() || secrets::read(VARIABLE).is_some() => bail!("{error:#}; {IF_LOST}"),
            preferred => preferred.unwrap_or_default(),
        };
        Ok(preferred.into_iter().chain(in_files).collect())
    }

    pub fn matching(&self, wanted: &VerifierKey) -> Result<SigningKey> {
        let (all, file) = (self.all()?, self.current_file());
        if all.is_empty() {
            bail!(
                "there is no signing key: put the one for {wanted} in {} or in {VARIABLE}; {IF_LOST}",
                file.display()
            );
        }
        all.into_iter().find(|key| key.verifier() == *wanted).with_context(|| {
            format!(
                "the signing key is not this log's, which is {wanted}: check {VARIABLE} and {}; {IF_LOST}",
                file.display()
            )
        })
    }

    /// Whether `key` is only kept from before a rotation, and the current file holds a different key.
    pub(super) fn is_replaced(&self, key: &VerifierKey) -> bool {
        self.kept_file(key).exists() && read(&self.current_file()).is_ok_and(|current| current.verifier() != *key)
    }

    pub(super) fn create(&self, origin: &str) -> Result<SigningKey> {
        generate(origin).and_then(|key| write(&self.current_file(), &key).map(|()| key))
    }

    /// Generates the successor to `old`. Both keys are on disk before the hand-over is sealed, so a crash cannot leave
    /// the log without its key, and earlier backups and releases keep theirs too.
    pub(super) fn prepare_rotation(&self, old: &SigningKey) -> Result<SigningKey> {
        self.all()?.iter().try_for_each(|key| self.keep(key))?;
        let new = generate(old.verifier().name())?;
        write(&self.folder.join(NEXT), &new).map(|()| new)
    }

    /// Makes the next key the current one, if the log has been handed over to it. This also completes a rotation whose
    /// command died after sealing the hand-over.
    pub(super) fn finish_rotation(&self, of_log: &VerifierKey) -> Result<()> {
        let (next, current) = (self.folder.join(NEXT), self.current_file());
        if read(&next).is_ok_and(|key| key.verifier() == *of_log) {
            read(&current).iter().try_for_each(|replaced| self.keep(replaced))?;
            fs::rename(next, &current).map_err(files::failed("write", &current))?;
        }
        Ok(())
    }

    fn kept_file(&self, key: &VerifierKey) -> PathBuf {
        self.folder.join(format!("{CURRENT}.{}", &Digest::of(key.to_string().as_bytes()).hex()[..16]))
    }

    /// Saves the key in a file of its own, which is never overwritten.
    fn keep(&self, key: &SigningKey) -> Result<()> {
        let file = self.kept_file(&key.verifier());
        if file.exists() { Ok(()) } else { write(&file, key) }
    }
}

pub fn from_environment() -> Result<Option<SigningKey>> {
    secrets::read(VARIABLE).map(|text| text.parse().context(VARIABLE)).transpose()
}

pub fn read(path: &Path) -> Result<SigningKey> {
    let bytes = files::read(path, MAX_FILE)?;
    let parse = || anyhow::Ok(text::decode_file(&bytes)?.parse()?);
    parse().with_context(|| path.display().to_string())
}

pub fn write(path: &Path, key: &SigningKey) -> Result<()> {
    files::refuse_inside_a_release(path, "the private key")?;
    Ok(files::replace(path, format!("{}\n", key.expose()).as_bytes(), true)?)
}

pub fn generate(origin: &str) -> Result<SigningKey> {
    Ok(SigningKey::from_seed(origin, crate::system::random::bytes()?)?)
}
