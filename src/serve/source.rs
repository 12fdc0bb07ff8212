//! Decides which folder is served, and which of its files. A file is served only if a release could have a file of that
//! type at that path, and its content is not a store or a signing key that was renamed.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use axum::http::StatusCode;
use sealgrade_log::Digest;
use sealgrade_log::chain::Envelope;
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_log::tiles::TileId;
use sealgrade_verifier::record::ReleaseSeal;
use sealgrade_verifier::release::layout;

use super::Problem;
use super::folder::Folder;
use crate::publish::site::frame::Frame;
use crate::publish::site::{self, client_document, not_found};
use crate::workspace::{published, settings};

/// A file up to this size is kept in memory. A larger one is streamed.
const MAX_HELD: usize = 16 << 10;
/// A file up to this size gets an ETag from its whole content. A larger one gets it from its first bytes, its size and
/// its modification time.
const MAX_HASHED: u64 = 256 << 10;
/// How many of a file's first bytes are checked for the signature of a store or a key.
const SNIFFED: usize = 4096;
const ATTEMPTS: u32 = 4;
/// The wait before a retry. A system with no atomic swap replaces a folder by two renames, and this outlasts them.
const SWAP: Duration = Duration::from_millis(5);

pub enum Source {
    /// Whichever release is in this folder.
    Release(PathBuf),
    /// Wherever this workspace last published.
    Workspace(PathBuf),
}

/// A file that stays whole and readable, even once its release has been deleted.
pub(super) struct Opened {
    pub content_type: &'static str,
    pub length: u64,
    /// The ETag, which changes whenever the content does.
    pub tag: Digest,
    pub start: Vec<u8>,
    /// What follows `start`, if anything does.
    pub rest: Option<File>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Absent {
    File,
    Release,
}

impl Source {
    /// Fails unless there is a release to serve now. The error says how to fix that.
    pub fn check(&self) -> Result<()> {
        let folder = self.folder().context(
            "this workspace has published nothing: run `sealgrade publish --out DIR`, or name a release's folder",
        )?;
        let shown = folder.display();
        if self.open(layout::INDEX).is_err() {
            ensure!(!folder.join(settings::FILE).exists(), "{shown} is a workspace: run `sealgrade -C {shown} serve`");
            anyhow::bail!("{shown} holds no release: name a folder that `sealgrade publish` or `mirror` wrote");
        }
        Ok(())
    }

    pub(super) fn open(&self, path: &str) -> Result<Opened, Absent> {
        // The operator names the place of its OAuth client's document, so only the site's list can vouch for it.
        let is_listed =
            || self.folder().is_some_and(|folder| folder.join(path).is_file() && site::lists(&folder, path));
        let may_be_the_clients = || client_document::is_a_place_for_it(path) && is_listed();
        let content_type = content_type(path).or_else(|| may_be_the_clients().then_some("application/json"));
        let content_type = content_type.ok_or(Absent::File)?;
        for _ in 0..ATTEMPTS {
            let place = self.folder().ok_or(Absent::Release)?;
            let Ok(folder) = Folder::open(&place) else {
                std::thread::sleep(SWAP);
                continue;
            };
            match read(&folder, path, content_type) {
                // The folder was swapped out and is being deleted, so the file may be in the new one.
                Err(_) if !folder.is_at(&place) => {}
                outcome => return outcome,
            }
        }
        Err(Absent::Release)
    }

    /// The frame of the release's own pages, for the pages that the server makes. It is bare if there is no release.
    pub fn frame(&self) -> Frame {
        let read = |path| self.open(path).ok()?.into_bytes().ok();
        let statement =
            |line: Vec<u8>| serde_json::from_slice::<ReleaseSeal>(Envelope::split(&line).ok()?.body).ok()?.site;
        let (checkpoint, folder) = (read(CHECKPOINT).unwrap_or_default(), self.folder());
        Frame::new(
            String::from_utf8_lossy(&checkpoint).lines().next().unwrap_or_default(),
            read(layout::LAST_RECORD).and_then(statement).unwrap_or_default(),
            |path| folder.as_ref().is_some_and(|folder| folder.join(path).is_file()),
        )
    }

    fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::Release(folder) => Some(folder.clone()),
            Self::Workspace(workspace) => published::folder(workspace),
        }
    }
}

impl Opened {
    pub fn into_bytes(mut self) -> io::Result<Vec<u8>> {
        self.rest.map(|mut rest| rest.read_to_end(&mut self.start)).transpose()?;
        Ok(self.start)
    }
}

impl From<Absent> for Problem {
    fn from(absent: Absent) -> Self {
        match absent {
            Absent::File => {
                Self::new(StatusCode::NOT_FOUND, "The release has no such file. /index.json lists its cards.")
                    .for_people(not_found::WHY)
            }
            Absent::Release => Self::no_release(),
        }
    }
}

fn read(folder: &Folder, path: &str, content_type: &'static str) -> Result<Opened, Absent> {
    if [CHECKPOINT, layout::MANIFEST].iter().any(|path| folder.file(path).is_err()) {
        return Err(Absent::Release);
    }
    let opened = folder.file(path).and_then(|mut file| {
        let metadata = file.metadata()?;
        let is_hashed = metadata.len() <= MAX_HASHED;
        let wanted = if is_hashed { metadata.len() } else { SNIFFED as u64 };
        let mut start = Vec::with_capacity(wanted as usize);
        (&file).take(wanted).read_to_end(&mut start)?;
        if is_hashed {
            let (length, tag) = (start.len() as u64, Digest::of(&start));
            if start.len() <= MAX_HELD {
                return Ok(Opened { content_type, length, tag, start, rest: None });
            }
            file.seek(SeekFrom::Start(SNIFFED as u64))?;
            return Ok(Opened { content_type, length, tag, start: start[..SNIFFED].to_vec(), rest: Some(file) });
        }
        let (length, modified) = (metadata.len(), metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default());
        let tag = Digest::of(&[&start[..], &length.to_be_bytes(), &modified.as_nanos().to_be_bytes()].concat());
        Ok(Opened { content_type, length, tag, start, rest: Some(file) })
    });
    match opened {
        Ok(opened) if !is_private(path, &opened.start) => Ok(opened),
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
            Err(Absent::Release)
        }
        _ => Err(Absent::File),
    }
}

/// The media type of the file at a path. `None` if no release could have such a path.
fn content_type(path: &str) -> Option<&'static str> {
    let is_plain = |name: &str| {
        !name.is_empty()
            && !name.starts_with('.')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let folder = path.split_once('/').map(|(folder, _)| folder);
    let is_own = |folder| layout::FOLDERS.contains(&folder) || site::FOLDERS.contains(&folder);
    if !path.split('/').all(is_plain) || !folder.is_none_or(is_own) {
        return None;
    }
    Some(match (folder, path.rsplit_once('.').map_or("", |(_, extension)| extension)) {
        (Some("tile"), _) => TileId::parse(path).map(|_| "application/octet-stream")?,
        (Some("log"), "jsonl") => "application/jsonl",
        (Some("log"), "gz") if path.ends_with(".jsonl.gz") => "application/gzip",
        (Some("listings"), "toml") => "application/toml",
        _ if path == CHECKPOINT => "text/plain; charset=utf-8",
        _ if ["feed.xml", "activity.xml"].contains(&path) => "application/atom+xml",
        (_, "json") => "application/json",
        (_, "html") => "text/html; charset=utf-8",
        (_, "css") => "text/css; charset=utf-8",
        (_, "js") => "text/javascript; charset=utf-8",
        (_, "csv") => "text/csv; charset=utf-8",
        (None, "md") if path == "index.md" => "text/markdown; charset=utf-8",
        (_, "txt") => "text/plain; charset=utf-8",
        (_, "svg") => "image/svg+xml",
        (_, "xml") => "application/xml",
        _ => return None,
    })
}

/// Whether the bytes are a SQLite store or a signing key. A key's prefix counts only where no vendor's text can appear.
/// Otherwise a vendor could hide a page by putting the prefix in its own name.
fn is_private(path: &str, bytes: &[u8]) -> bool {
    const KEY: &str = "PRIVATE+KEY+";
    const STORES: [&[u8]; 3] = [b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83"];
    let start = encoding_rs::UTF_8.decode(bytes.get(..SNIFFED).unwrap_or(bytes)).0;
    // A tile holds raw hashes, so it may start with a four-byte WAL signature by chance. Check only the long one.
    let stores = STORES.iter().take(if path.starts_with("tile/") { 1 } else { STORES.len() });
    stores.into_iter().any(|magic| bytes.starts_with(magic))
        || start.trim_start().starts_with(KEY)
        || (path.ends_with(".txt") && start.contains(KEY))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_paths_of_a_release_are_public() {
        let public = ["index.html", "checkpoint", "cards/a-b.svg", "tile/0/000.p/128", "log/00000000.jsonl.gz"];
        public.iter().for_each(|path| assert!(content_type(path).is_some(), "{path}"));
        let private = [
            "../index.json",
            "cards/../index.json",
            "cards//a.json",
            "cards\\a.json",
            ".git/a.json",
            "records/a.json",
            "signing.key",
            "store.sqlite-wal",
            "sealgrade.toml",
            "tile/signing.key",
            "log/backup.tar.gz",
            "json",
        ];
        private.iter().for_each(|path| assert_eq!(content_type(path), None, "{path}"));
    }
}
