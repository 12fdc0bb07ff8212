//! Walks the release's files. A path reserved for files derived from the log may hold nothing else. All other files,
//! such as pages and badges, are counted as unchecked.

use sealgrade_log::Digest;
use sealgrade_log::check::LogProblem;
use sealgrade_log::check::files::{self, Files, PathKind};
use sealgrade_log::layout::{SEGMENT, compressed_segment, segment};
use sealgrade_log::tiles::TileId;
use sealgrade_model::listing::Scorecard;

use super::fault::{Problem, VerifyError};
use crate::release::{Manifest, layout};

/// The limit on unchecked files, as (base, extra per record). One record can admit a listing, which has about ten pages
/// and badges before it is ever probed.
const SPARE_FILES: (u64, u64) = (10_000, 16);
const MAX_DEPTH: usize = 12;
const MAX_POLICIES: usize = 10_000;
const EXAMPLES: usize = 3;

#[derive(Default)]
pub(super) struct Inventory {
    /// The files in `policies/`.
    pub policies: Vec<Digest>,
    pub unchecked: u64,
    /// The first few unchecked files, sorted by name.
    pub examples: Vec<String>,
}

struct Walk<'w> {
    files: &'w dyn Files,
    size: u64,
    manifest: &'w Manifest,
    /// How many more files and folders that are not derived from the log are allowed.
    spare: u64,
    inventory: Inventory,
}

pub(super) fn take(files: &dyn Files, size: u64, manifest: &Manifest) -> Result<Inventory, VerifyError> {
    let mut walk = Walk { files, size, manifest, spare: allowance(size), inventory: Inventory::default() };
    walk.folder("", 0)?;
    Ok(walk.inventory)
}

fn allowance(size: u64) -> u64 {
    size.saturating_mul(SPARE_FILES.1).saturating_add(SPARE_FILES.0)
}

impl Walk<'_> {
    fn folder(&mut self, folder: &str, depth: usize) -> Result<(), VerifyError> {
        for entry in self.files.list(folder).map_err(files::unreadable(folder))? {
            let (name, found) = entry.map_err(files::unreadable(folder))?;
            let path = if folder.is_empty() { name } else { [folder, &name].join("/") };
            match found {
                PathKind::Other => return Err(Problem::Log(LogProblem::NotAFile).in_file(path)),
                PathKind::File(()) if self.is_accounted_for(&path)? => continue,
                PathKind::Folder if depth == MAX_DEPTH => self.spare = 0,
                // Skip `.git`: a release may be a git checkout, and that folder is not published.
                PathKind::Folder if path != ".git" => self.folder(&path, depth + 1)?,
                PathKind::File(()) => self.note_unchecked(&path),
                PathKind::Folder | PathKind::Nothing => {}
            }
            self.spare =
                self.spare.checked_sub(1).ok_or_else(|| Problem::Cluttered(allowance(self.size)).in_file(path))?;
        }
        Ok(())
    }

    fn is_accounted_for(&mut self, path: &str) -> Result<bool, VerifyError> {
        if !layout::is_reserved(path) {
            return Ok(false);
        }
        let belongs = match path.split_once('/') {
            None if path == layout::BOARD => self.manifest.scorecards.contains_key(&Scorecard::Manifest),
            None => layout::TOP.contains(&path),
            Some(("log", name)) => self.is_segment(name, path),
            Some(("tile", _)) => TileId::parse(path).map_or(Ok(false), |id| self.is_tile(id))?,
            Some(("policies", name)) => {
                let digest = name.strip_suffix(".json").and_then(Digest::from_hex);
                self.inventory.policies.extend(digest);
                digest.is_some() && self.inventory.policies.len() <= MAX_POLICIES
            }
            Some(("cards", name)) => {
                name.strip_suffix(".json").is_some_and(|slug| self.manifest.cards.contains_key(slug))
            }
            Some(("scans", name)) => {
                name.strip_suffix(".json").is_some_and(|slug| self.manifest.scans.contains_key(slug))
            }
            _ => false,
        };
        // Some hosts and file systems ignore case, and would serve `Cards/A.JSON` as a twin.
        if belongs && !path.contains(|letter: char| letter.is_ascii_uppercase()) {
            Ok(true)
        } else {
            Err(Problem::Log(LogProblem::Stray).in_file(path))
        }
    }

    fn is_segment(&self, name: &str, path: &str) -> bool {
        let Some(number) = name.split('.').next().and_then(|number| number.parse::<u64>().ok()) else { return false };
        (path == segment(number) && number < self.size.div_ceil(SEGMENT))
            || (path == compressed_segment(number) && number < self.size / SEGMENT)
    }

    /// The tiles of the log's present size are checked with the log. A partial tile of an earlier size must be the start of
    /// one of those.
    fn is_tile(&self, id: TileId) -> Result<bool, VerifyError> {
        let Some(grown) = id.grown_to(self.size) else { return Ok(false) };
        let read = |id: TileId| files::read(self.files, &id.path(), u64::from(id.width) * 32);
        Ok(grown == id || read(grown)?.get(..usize::from(id.width) * 32) == Some(&read(id)?))
    }

    fn note_unchecked(&mut self, path: &str) {
        let examples = &mut self.inventory.examples;
        self.inventory.unchecked += 1;
        let position = examples.partition_point(|known| known.as_str() < path);
        if position < EXAMPLES {
            examples.insert(position, path.to_owned());
            examples.truncate(EXAMPLES);
        }
    }
}
