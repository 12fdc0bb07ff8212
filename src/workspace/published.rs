//! Which folder the workspace last published to.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::system::files;

const FILE: &str = "records/published";
const MAX_FILE: usize = 1 << 16;

/// Records the release's folder. One inside the workspace is stored as a relative path, so the workspace can be moved.
pub fn note(workspace: &Path, release: &Path) -> Result<()> {
    let real = |path| fs::canonicalize(path).map_err(files::failed("find", path));
    let release = real(release)?;
    let noted = release.strip_prefix(real(workspace)?).unwrap_or(&release);
    Ok(files::replace(&workspace.join(FILE), noted.as_os_str().as_encoded_bytes(), false)?)
}

pub fn folder(workspace: &Path) -> Option<PathBuf> {
    let noted = files::read(&workspace.join(FILE), MAX_FILE).ok()?;
    #[cfg(unix)]
    let noted: std::ffi::OsString = std::os::unix::ffi::OsStringExt::from_vec(noted);
    #[cfg(not(unix))]
    let noted = String::from_utf8(noted).ok()?;
    Some(workspace.join(noted))
}
