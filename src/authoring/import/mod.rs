//! Turns Sourcey's published files into listings. Anything that a listing cannot express is reported. A declaration
//! that would not lint is refused whole, because dropping its job or a page would change its letter.

mod convert;
mod format;
mod prose;
mod warnings;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use sealgrade_log::text::clip;
use sealgrade_model::listing::{Declared, Slug};

pub use self::convert::Converted;
use self::format::{File, Heading};
use crate::authoring::draft;
use crate::input::diagnostic::HIDDEN_CAUSES;
use crate::input::listing_file::ToToml;
use crate::input::text::decode_file;
use crate::system::files;

const SCHEMA: &str = "sourcey.agent-readiness-authoring/v1alpha1";
const MAX_FILE_BYTES: usize = 8 << 20;
const CREDIT: &str = "# Adapted from Sourcey Agent Ready Services, https://github.com/sourcey/agent-ready-services,\n\
    # under CC BY 4.0, https://creativecommons.org/licenses/by/4.0/. Converted to this format; no URL was checked.\n";

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}: {source}", source = .0.source)]
    Unreadable(files::FileError),
    #[error("it is over {} MiB, so it is not a vendor's file", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error(transparent)]
    Encoding(#[from] crate::input::text::TextError),
    #[error("it cannot be read as Sourcey's YAML: {0}")]
    Syntax(String),
    #[error("its `schema_version` is not {SCHEMA}")]
    Schema,
    #[error("it has no `job_operations`, so it is in Sourcey's older format and states no request: take a newer copy")]
    Older,
    #[error("it has no `declarations`, so it names no job")]
    NoJob,
    #[error("{0}")]
    Declaration(String),
}

/// The outcome for one declaration, or for a file that gave none.
pub struct Imported {
    pub from: PathBuf,
    pub result: Result<Converted, Refusal>,
}

/// Converts the files at these paths, and the YAML files under any folder among them. Each listing gets a unique slug.
pub fn sourcey(paths: &[PathBuf]) -> Vec<Imported> {
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    paths.iter().for_each(|path| find(path, true, &mut seen, &mut found));
    let mut all = Vec::new();
    for (from, file) in found {
        let results = file.map_or_else(|refusal| vec![Err(refusal)], |file| convert::file(&file));
        all.extend(results.into_iter().map(|result| Imported { from: from.clone(), result }));
    }
    let mut converted: Vec<_> = all.iter_mut().filter_map(|one| one.result.as_mut().ok()).collect();
    // If a vendor and another vendor's product want the same slug, the vendor gets it.
    converted.sort_by_key(|one| !one.is_first);
    let mut taken = BTreeSet::new();
    converted.into_iter().for_each(|one| claim_slug(one, &mut taken));
    all
}

impl Converted {
    pub fn to_toml(&self) -> String {
        let warnings: String =
            self.warnings.iter().map(|warnings| draft::comment(&format!("Review: {warnings}"))).collect();
        format!("{CREDIT}{warnings}{}", self.listing.to_toml())
    }
}

fn claim_slug(converted: &mut Converted, taken: &mut BTreeSet<Slug>) {
    let Declared { slug, job_key, .. } = &mut converted.listing;
    let wanted = slug.clone();
    let named = [wanted.to_string(), format!("{wanted}-{}", job_key.as_deref().unwrap_or_default())];
    let numbered = (2u64..).map(|number| format!("{}-{number}", clip(wanted.as_str(), 50)));
    let mut names = named.into_iter().chain(numbered).map(|name| Slug::from_text(&name));
    if let Some(free) = names.find(|name| taken.insert(name.clone())).filter(|free| *free != wanted) {
        converted.warnings.push(format!("another listing has the slug {wanted}, so this one is {free}"));
        *slug = free;
    }
}

fn find(path: &Path, is_named: bool, seen: &mut BTreeSet<PathBuf>, found: &mut Vec<(PathBuf, Result<File, Refusal>)>) {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_wanted = is_named || path.is_dir() || ending == "yaml" || ending == "yml";
    // Skipping paths that were already seen also stops a loop of symbolic links.
    if !is_wanted || !seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())) {
        return;
    }
    if !path.is_dir() {
        return found.push((path.to_owned(), read(path)));
    }
    match fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(entries) => {
            let visible = entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
            let paths: BTreeSet<_> = visible.map(fs::DirEntry::path).collect();
            paths.iter().for_each(|path| find(path, false, seen, found));
        }
        Err(error) => found.push((path.to_owned(), Err(Refusal::Unreadable(files::failed("read", path)(error))))),
    }
}

fn read(path: &Path) -> Result<File, Refusal> {
    let bytes = files::read(path, MAX_FILE_BYTES).map_err(Refusal::Unreadable)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Refusal::TooLarge);
    }
    let text = decode_file(&bytes)?;
    // Errors leave out the source snippet, which could show a credential.
    let syntax = |error: serde_saphyr::Error| Refusal::Syntax(format!("{}; {HIDDEN_CAUSES}", error.without_snippet()));
    let heading: Heading = serde_saphyr::from_str(&text).map_err(syntax)?;
    if heading.schema_version.as_deref().map(str::trim) != Some(SCHEMA) {
        return Err(Refusal::Schema);
    }
    if heading.vendor.is_some() && heading.entity.is_none() {
        return Err(Refusal::Older);
    }
    match heading.declarations.unwrap_or_default().as_slice() {
        [] => Err(Refusal::NoJob),
        all if all.iter().all(|one| one.job_operations.is_none()) => Err(Refusal::Older),
        _ => serde_saphyr::from_str(&text).map_err(syntax),
    }
}
