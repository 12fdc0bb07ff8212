//! Finds the listing files that a command names, and lints them all.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Declared, MAX_FILE_BYTES, Slug};

use super::diagnostic::Diagnostic;
use super::lint::{self, Linted};
use crate::system::files::{self, FileError};

/// Deep enough for any real layout, and stops a loop of symbolic links.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub struct Batch {
    pub files: usize,
    /// The listings without errors, in the order of their files.
    pub listings: Vec<Declared>,
    /// Those of them with a request that may create something, and that nobody has reviewed.
    pub unreviewed: BTreeSet<Slug>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Batch {
    pub fn errors(&self) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count()
    }
}

/// Lints these files. For a folder, lints every `.toml` and `.json` file under it.
pub fn lint(paths: &[PathBuf], network: Network) -> Result<Batch, FileError> {
    let mut found = Vec::new();
    paths.iter().try_for_each(|path| find(path, 0, &mut found))?;
    let mut seen = BTreeSet::new();
    found.retain(|path| seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.clone())));
    let linted = found.par_iter().map(|path| lint_file(path, network)).collect::<Result<Vec<_>, _>>()?;

    let mut batch = Batch { files: found.len(), ..Batch::default() };
    let mut first_with_slug = BTreeMap::new();
    for (path, linted) in found.iter().zip(linted) {
        let unreviewed = linted.declared.iter().filter(|_| linted.has_unreviewed_write());
        batch.unreviewed.extend(unreviewed.map(|declared| declared.slug.clone()));
        let Linted { declared, diagnostics } = linted;
        batch.diagnostics.extend(diagnostics);
        let Some(declared) = declared else { continue };
        match first_with_slug.insert(declared.slug.clone(), path) {
            None => batch.listings.push(declared),
            Some(first) => {
                let message =
                    format!("{} and {} both have the slug {}", first.display(), path.display(), declared.slug);
                batch
                    .diagnostics
                    .push(Diagnostic::error("duplicate-slug", message).help("give each listing a slug of its own"));
            }
        }
    }
    Ok(batch)
}

pub fn lint_file(path: &Path, network: Network) -> Result<Linted, FileError> {
    Ok(lint::lint(&path.display().to_string(), &files::read(path, MAX_FILE_BYTES)?, network))
}

fn find(path: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<(), FileError> {
    if !path.is_dir() {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        found.extend((depth == 0 || ending == "toml" || ending == "json").then(|| path.to_owned()));
        return Ok(());
    }
    let entries =
        fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(files::failed("read", path))?;
    // Editors and macOS leave hidden copies beside a file.
    let visible =
        entries.iter().filter(|entry| depth < MAX_DEPTH && !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<_> = visible.map(fs::DirEntry::path).collect();
    paths.sort();
    paths.iter().try_for_each(|path| find(path, depth + 1, found))
}
