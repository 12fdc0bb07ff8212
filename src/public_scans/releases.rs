//! A public scan's release on disk: only the files that the verifier reads.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use sealgrade_verifier::release::layout;

use crate::system::files;

/// A file or a folder takes a whole number of these on most disks.
const BLOCK: u64 = 4096;

/// Copies a release without its pages, durably, and returns what the copy takes on disk.
pub(super) fn keep(from: &Path, to: &Path) -> Result<u32> {
    let mut blocks = 0;
    for path in files_in(from, Path::new("")).map_err(files::failed("read", from))? {
        let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if layout::is_reserved(&name) || [layout::SIGNATURES, layout::LAST_RECORD].contains(&name.as_str()) {
            let content = fs::read(from.join(&path)).map_err(files::failed("read", from))?;
            files::replace(&to.join(&path), &content, false)?;
            // One more allows for its folder.
            blocks += (content.len() as u64).div_ceil(BLOCK) + 1;
        }
    }
    files::sync_folder(files::folder_of(to)).map_err(files::failed("write", to))?;
    Ok(u32::try_from(blocks * BLOCK)?)
}

/// The release as a gzipped tar file that unpacks into a folder of this name. It tells nothing of this machine.
pub fn archive(release: &Path, name: &str) -> io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    tar.mode(tar::HeaderMode::Deterministic);
    for path in files_in(release, Path::new(""))? {
        tar.append_path_with_name(release.join(&path), Path::new(name).join(path))?;
    }
    tar.into_inner()?.finish()
}

/// The path from `top` of each file under its folder `below`, in order.
fn files_in(top: &Path, below: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(top.join(below))? {
        let entry = entry?;
        let path = below.join(entry.file_name());
        if entry.file_type()?.is_dir() { found.extend(files_in(top, &path)?) } else { found.push(path) }
    }
    found.sort();
    Ok(found)
}
