//! Distinguishes the files that sealgrade wrote in a release's folder from the operator's own, which it never deletes.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rayon::prelude::*;
use sealgrade_log::Digest;
use sealgrade_log::layout::{compressed_segment, segment};
use sealgrade_log::tiles::TileId;
use sealgrade_verifier::release::layout;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::publish::site;
use crate::system::files;

const MAX_LIST: usize = 256 << 20;
/// How many bytes are read from the start of a file to identify it.
const SNIFFED: usize = 256 << 10;
/// Text by which to know a page or a badge that sealgrade generated, with the file's extension.
const MARKS: [(&str, &str); 3] = [
    (".html", site::GENERATOR),
    // The pages of version 0.1 name no generator.
    (".html", r#" · sealgrade</title><link rel="stylesheet""#),
    (".svg", r#"font-family="Verdana, 'DejaVu Sans', sans-serif" font-size="11""#),
];

/// What a release's folder holds now.
pub(super) struct Existing {
    folder: PathBuf,
    twins: HashSet<String>,
    pages: Pages,
    /// Whether sealgrade has written to `proofs/`. A release from before there were proofs leaves that name to the operator.
    has_proofs: bool,
    /// Every folder in it, parents first.
    pub folders: Vec<FoundFolder>,
    /// The files and links that sealgrade did not write.
    pub foreign: Vec<PathBuf>,
}

/// Its path, its metadata, and whether it is empty.
type FoundFolder = (PathBuf, Metadata, bool);

enum Pages {
    Listed(HashSet<String>),
    /// A site whose list of pages is missing, as after a copy that skipped hidden files. Its pages are recognised by
    /// their content.
    Unlisted,
    None,
}

#[derive(Default, Deserialize)]
struct Manifest {
    cards: BTreeMap<String, IgnoredAny>,
    #[serde(default)]
    scans: BTreeMap<String, IgnoredAny>,
}

impl Existing {
    pub fn of(folder: &Path) -> Result<Self> {
        let manifest = files::read(&folder.join(layout::MANIFEST), layout::MAX_MANIFEST as usize).ok();
        let Manifest { cards, scans } =
            manifest.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let cards = cards.into_keys().map(|slug| format!("cards/{slug}.json"));
        let twins = cards.chain(scans.into_keys().map(|slug| format!("scans/{slug}.json"))).collect();
        let pages = match files::read(&folder.join(site::LIST), MAX_LIST) {
            Ok(list) => {
                Pages::Listed(String::from_utf8_lossy(&list).lines().chain([site::LIST]).map(Into::into).collect())
            }
            Err(_) if looks_like_a_page(folder, "index.html") => Pages::Unlisted,
            Err(_) => Pages::None,
        };
        let has_proofs = [layout::SIGNATURES, layout::LAST_RECORD].iter().any(|path| folder.join(path).exists());
        let mut existing =
            Self { folder: folder.to_owned(), twins, pages, has_proofs, folders: Vec::new(), foreign: Vec::new() };
        existing.refresh().map(|()| existing)
    }

    /// Lists the folder again. Fails on any file of the operator's that must not be carried into the next release,
    /// since it cannot be deleted either.
    pub fn refresh(&mut self) -> Result<()> {
        (self.folders, self.foreign) =
            if self.folder.exists() { self.walk(PathBuf::new())? } else { Default::default() };
        self.check()
    }

    /// The path of each file that sealgrade wrote.
    pub fn own_files(&self) -> Result<Vec<String>> {
        let mut own = Vec::new();
        for (path, ..) in &self.folders {
            let folder = self.folder.join(path);
            for entry in fs::read_dir(&folder).map_err(files::failed("read", &folder))? {
                let entry = entry.map_err(files::failed("read", &folder))?;
                let name = name_of(&path.join(entry.file_name()));
                own.extend((entry.path().is_file() && self.wrote(&name)).then_some(name));
            }
        }
        Ok(own)
    }

    pub fn has_pages(&self) -> bool {
        !matches!(self.pages, Pages::None)
    }

    /// Whether the new release may overwrite a foreign file of the same name. It may if the list of pages is missing,
    /// since the file is then taken to be a generated one that has no recognisable marker.
    pub fn may_overwrite(&self) -> bool {
        matches!(self.pages, Pages::Unlisted)
    }

    fn check(&self) -> Result<()> {
        for path in self.foreign.iter().filter(|path| !path.starts_with(".git")) {
            let (name, file) = (name_of(path), self.folder.join(path));
            let why = if layout::is_reserved(&name) || layout::FOLDERS.contains(&name.as_str()) {
                "is not part of the log, and the verifier refuses a release with any other file in that place"
            } else if layout::served_for(&name).is_some_and(|plain| self.wrote(plain)) {
                "would be served instead of the new release's file, with old letters"
            } else if file.is_file() && is_private(&file) {
                "is a private store, key or body, and would be published"
            } else {
                continue;
            };
            bail!("{} {why}: move it out of {}", file.display(), self.folder.display());
        }
        Ok(())
    }

    /// The folders under `path`, itself included, and the files that sealgrade did not write.
    fn walk(&self, path: PathBuf) -> Result<(Vec<FoundFolder>, Vec<PathBuf>)> {
        let folder = self.folder.join(&path);
        let read = || Ok((fs::metadata(&folder)?, fs::read_dir(&folder)?.collect::<Result<Vec<_>, _>>()?));
        let (metadata, entries) = read().map_err(files::failed("read", &folder))?;
        let (mut folders, mut foreign, mut below) =
            (vec![(path.clone(), metadata, entries.is_empty())], Vec::new(), Vec::new());
        for entry in entries {
            let (kind, path) =
                (entry.file_type().map_err(files::failed("read", &folder))?, path.join(entry.file_name()));
            if kind.is_dir() {
                below.push(path);
            } else if !self.wrote(&name_of(&path)) {
                foreign.push(path);
            }
        }
        for (more_folders, more_foreign) in
            below.into_par_iter().map(|path| self.walk(path)).collect::<Result<Vec<_>>>()?
        {
            folders.extend(more_folders);
            foreign.extend(more_foreign);
        }
        Ok((folders, foreign))
    }

    fn wrote(&self, path: &str) -> bool {
        let number = |name: &str| name.split('.').next()?.parse::<u64>().ok();
        match (path.split_once('/'), &self.pages) {
            _ if layout::TOP.contains(&path) || self.twins.contains(path) => true,
            (Some(("log", name)), _) => {
                number(name).is_some_and(|number| path == segment(number) || path == compressed_segment(number))
            }
            (Some(("tile", _)), _) => TileId::parse(path).is_some(),
            (Some(("proofs", name)), _) if self.has_proofs => {
                [layout::SIGNATURES, layout::LAST_RECORD].contains(&path)
                    || (name.ends_with(".json") && self.wrote(&format!("cards/{name}")))
            }
            (Some(("policies", name)), _) => name.strip_suffix(".json").and_then(Digest::from_hex).is_some(),
            // Also recognise a twin by its listed page, in case the manifest is damaged.
            (Some(("cards" | "scans", _)), Pages::Listed(listed)) if path.ends_with(".json") => {
                listed.contains(&path.replace(".json", ".html"))
            }
            (_, Pages::Listed(listed)) => listed.contains(path),
            (Some(("sitemaps", name)), Pages::Unlisted) => number(name).is_some() && name.ends_with(".xml"),
            (Some(("listings", name)), Pages::Unlisted) => name
                .strip_suffix(".toml")
                .is_some_and(|slug| looks_like_a_page(&self.folder, &format!("cards/{slug}.html"))),
            (Some((folder, _)), Pages::Unlisted) => {
                layout::FOLDERS.iter().chain(&site::FOLDERS).any(|own| *own == folder)
                    && looks_like_a_page(&self.folder, path)
            }
            (None, Pages::Unlisted) | (_, Pages::None) => false,
        }
    }
}

/// The path with `/` separators, as a release writes it on every system.
fn name_of(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn looks_like_a_page(folder: &Path, path: &str) -> bool {
    let (marks, file) = (MARKS.iter().filter(|(ending, _)| path.ends_with(ending)), folder.join(path));
    let start = marks.clone().next().filter(|_| file.is_file()).and_then(|_| files::read(&file, SNIFFED).ok());
    start.is_some_and(|start| marks.into_iter().any(|(_, mark)| holds(&start, mark)))
}

/// Whether the file is private: a signing key, a SQLite file with one of the store's indexes, or a body named by its
/// digest, as `evidence` exports it.
fn is_private(file: &Path) -> bool {
    let Ok(start) = files::read(file, SNIFFED) else { return false };
    let named = file.file_name().and_then(|name| Digest::from_hex(name.to_str()?));
    start.starts_with(b"PRIVATE+KEY+")
        || (start.starts_with(b"SQLite format 3\0") && holds(&start, "runs_of_a_listing"))
        || named.is_some_and(|digest| digest == Digest::of(&start))
}

fn holds(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}
