//! Pinning a policy, and detecting when its file no longer matches what was pinned.
//!
//! The log holds the policy, `policies/pinned` names its file, and `sealgrade.toml` has its digest. The digest is
//! written last, so `publish` refuses to run after an interrupted `pin`, and running `pin` again repairs that.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sealgrade_log::Digest;
use sealgrade_method::policy::Pinned;
use toml_edit::{DocumentMut, Value};

use super::settings::{self, Settings};
use super::{MAX_FILE, POLICY_FILE, Workspace, read_policy};
use crate::input::text;
use crate::store::Ledger;
use crate::system::files;

const FOLDER: &str = "policies";
/// Names the pinned policy's file. If this pointer is missing, the pinned file is the one that `init` wrote.
const POINTER: &str = "policies/pinned";

pub struct Pinning {
    /// Whether a record was sealed. False if the log already had this policy pinned.
    pub sealed: bool,
    /// The policy's file in the workspace.
    pub file: PathBuf,
}

impl Workspace {
    /// Opens the workspace even if its `policy` setting is invalid, since pinning is how that setting is repaired.
    pub fn open_to_pin(folder: &Path, digest: Digest) -> Result<Self> {
        let file = folder.join(settings::FILE);
        let Some(mended) = files::read(&file, MAX_FILE).ok().and_then(|bytes| with_policy(&bytes, digest)) else {
            return Self::open(folder);
        };
        Ok(Self { folder: folder.to_owned(), settings: Settings::parse(&file, &mended)?, heeds_environment: true })
    }

    /// Pins `policy`, which was parsed from `bytes`, the content of the file `source`.
    pub fn pin(&self, ledger: &mut Ledger, policy: &Pinned, source: &Path, bytes: &[u8]) -> Result<Pinning> {
        let (path, digest) = (self.folder.join(settings::FILE), policy.digest());
        let path = fs::canonicalize(&path).map_err(files::failed("read", &path))?;
        let before = files::read(&path, MAX_FILE)?;
        let after = with_policy(&before, digest)
            .with_context(|| format!("{} has no policy setting: add the line policy = \"\"", path.display()))?;
        let file = self.place_for(source, digest)?;
        if !file.exists() {
            files::replace(&file, bytes, false)?;
        }
        let sealed = ledger.store().policy()?.digest() != digest;
        if sealed {
            ledger.seal(|sealing| sealing.pin(policy.clone()))?;
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        files::replace(&self.folder.join(POINTER), format!("{name}\n").as_bytes(), false)?;
        if after != before {
            files::replace(&path, &after, false)?;
        }
        Ok(Pinning { sealed, file })
    }

    /// Fails unless the settings and the policy file both match the log's pinned policy. Otherwise a release could be
    /// graded by a different policy from the one that the operator sees.
    pub fn check_pin(&self, pinned: &Pinned) -> Result<()> {
        let digest = pinned.digest();
        ensure!(
            self.settings.policy == digest,
            "{} names the policy {}, but the log has pinned {digest}: run `sealgrade policy pin FILE`, or put that digest back",
            settings::FILE,
            self.settings.policy
        );
        // A missing file is fine: it cannot mislead anyone, and the log has the policy.
        let path = self.pinned_file()?;
        ensure!(
            !path.exists() || read_policy(&path)?.digest() == digest,
            "{0} was edited, and is not pinned: run `sealgrade policy pin {0}`, or undo the edit",
            path.display()
        );
        Ok(())
    }

    pub(super) fn pinned_file(&self) -> Result<PathBuf> {
        let pointer = self.folder.join(POINTER);
        if !pointer.exists() {
            return Ok(self.folder.join(POLICY_FILE));
        }
        let bytes = files::read(&pointer, MAX_FILE)?;
        let name = text::decode_file(&bytes).with_context(|| pointer.display().to_string())?;
        Ok(self.folder.join(FOLDER).join(name.trim()))
    }

    /// The file in `policies/` that holds this policy, or a free name for it. No other file is ever overwritten.
    fn place_for(&self, source: &Path, digest: Digest) -> Result<PathBuf> {
        let folder = self.folder.join(FOLDER);
        let holds_it = |path: &Path| read_policy(path).is_ok_and(|policy| policy.digest() == digest);
        let name = source.file_name().unwrap_or_default().to_string_lossy();
        let namesake = folder.join(name.trim());
        if holds_it(&namesake) && namesake != self.folder.join(POINTER) {
            return Ok(namesake);
        }
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        let numbered = (2..u32::MAX).map(|number| format!("{}-{number}.toml", stem.trim()));
        let names = [format!("{}.toml", stem.trim())].into_iter().chain(numbered).map(|name| folder.join(name));
        let pinned = self.pinned_file().ok().filter(|path| holds_it(path));
        let mut places = pinned.into_iter().chain(names);
        places.find(|path| !path.exists() || holds_it(path)).context("policies/ has no free name")
    }
}

/// The settings file with its `policy` value replaced. Its comments and layout stay, and it becomes UTF-8.
fn with_policy(bytes: &[u8], digest: Digest) -> Option<Vec<u8>> {
    let mut settings: DocumentMut = text::decode_file(bytes).ok()?.parse().ok()?;
    let value = settings.get_mut("policy")?.as_value_mut()?;
    let comments = value.decor().clone();
    *value = Value::from(digest.to_string());
    *value.decor_mut() = comments;
    Some(settings.to_string().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_value_changes_however_the_file_was_saved() {
        let digest = Digest::of(b"");
        let saves: [fn(String) -> Vec<u8>; 4] = [
            String::into_bytes,
            |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            |text| {
                format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
            },
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        let file =
            |value: &str| format!("# é: policy = 'old'\n\n\"policy\"\t= {value} # 'old'\n[more]\npolicy = 'old'\n");
        for save in saves {
            for old in ["'old'", "\"\"", "\"\"\"\nold\"\"\"", "7"] {
                assert_eq!(with_policy(&save(file(old)), digest), Some(file(&format!("\"{digest}\"")).into()), "{old}");
            }
        }
    }
}
