//! Gathers a release's files in the staging folder. Files that cannot have changed come from the existing copy or a
//! store, and the rest from the site. Every path is built here from a number, a digest or a slug, so the site cannot
//! choose one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};

use sealgrade_log::Digest;
use sealgrade_log::chain::{Envelope, MAX_RECORD};
use sealgrade_log::check::files::{Files, Names, PathKind};
use sealgrade_log::check::{Batch, Lines};
use sealgrade_log::layout::{SEGMENT, compressed_segment, segment};
use sealgrade_log::tiles::TileId;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::record::Kind;
use sealgrade_verifier::redaction::Redaction;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::shell::Folder;

use super::{MirrorError, Site};
use crate::publish::staging::Staging;
use crate::store::Store;
use crate::system::files;

const MAX_INDEX: u64 = 256 << 20;
/// Allows 64 KiB for each record. A typical record is about 1 KiB.
const MAX_SEGMENT: u64 = 256 << 20;
/// A segment that an editor has marked is still taken, so that the verifier refuses it and says why.
const BOM: &[u8] = "\u{feff}".as_bytes();
const GZIP: [u8; 2] = [0x1f, 0x8b];

#[derive(Clone)]
pub(super) enum Part {
    Manifest,
    Index,
    Board,
    Policy(Digest),
    Twin(Slug),
    Scan(Slug),
    Proof(Slug),
    Signatures,
    LastRecord,
    Segment(u64),
    Tile(TileId),
}

pub(super) struct Gatherer<'g> {
    pub site: &'g Site,
    pub staging: &'g Staging,
    pub folder: Folder,
    /// The size of the site's log.
    pub size: u64,
    /// The size of the existing copy's log, if its files may be reused.
    pub existing_size: Option<u64>,
    /// Whether the checkpoint's file differs from the existing copy's.
    pub has_new_checkpoint: bool,
    pub store: Option<&'g Mutex<Store>>,
    pub reused: &'g AtomicBool,
    /// The full segments that no redaction has changed since the existing copy or the store took them. It is empty until
    /// [`Self::gather_log`] has read the newer records, so no other segment is ever reused.
    pub unchanged: OnceLock<BTreeSet<u64>>,
}

impl Part {
    /// Parses the path of a segment or a tile.
    pub fn of_log(path: &str) -> Option<Self> {
        let segment = || path.strip_prefix("log/")?.strip_suffix(".jsonl")?.parse().ok().map(Self::Segment);
        TileId::parse(path).map(Self::Tile).or_else(segment)
    }

    /// Whether a witness that cosigns late can change it within one release.
    fn takes_cosignatures(&self) -> bool {
        matches!(self, Self::Signatures | Self::Proof(_))
    }

    fn path_and_limit(&self) -> (String, u64) {
        match self {
            Self::Manifest => (layout::MANIFEST.into(), layout::MAX_MANIFEST),
            Self::Index => (layout::INDEX.into(), MAX_INDEX),
            Self::Board => (layout::BOARD.into(), MAX_INDEX),
            Self::Policy(digest) => (layout::policy(*digest), MAX_RECORD as u64),
            Self::Twin(slug) => (layout::twin(slug), layout::MAX_TWIN),
            Self::Scan(slug) => (layout::scan(slug), layout::MAX_TWIN),
            Self::Proof(slug) => (layout::proof(slug), layout::MAX_PROOF),
            Self::Signatures => (layout::SIGNATURES.into(), layout::MAX_MANIFEST),
            Self::LastRecord => (layout::LAST_RECORD.into(), MAX_RECORD as u64),
            Self::Segment(number) => (segment(*number), MAX_SEGMENT),
            // Allow twice the tile's size, so that a tile whose line endings were converted downloads in full and is
            // reported as converted.
            Self::Tile(id) => (id.path(), u64::from(id.width) * 64),
        }
    }
}

impl Gatherer<'_> {
    /// Fetches these parts, which must be distinct. Parts that an earlier call fetched are skipped.
    pub fn gather(&self, parts: impl IntoIterator<Item = Part>) -> Result<(), MirrorError> {
        self.site.run(parts.into_iter().map(|part| self.take(part)))
    }

    /// Fetches a part that a release need not have, and returns its JSON. For a missing file, some hosts answer 403 and some
    /// serve an HTML page.
    pub fn gather_if_there(&self, part: Part) -> Result<Option<Vec<u8>>, MirrorError> {
        let file = match self.gather([part.clone()]) {
            Err(MirrorError::BadFile { .. } | MirrorError::Status { status: 403, .. }) => None,
            gathered => Some(gathered.and_then(|()| self.read(&part))?),
        };
        let file = file.filter(|file| file.strip_prefix(BOM).unwrap_or(file).starts_with(b"{"));
        if file.is_none() {
            self.discard(&part);
        }
        Ok(file)
    }

    pub fn discard(&self, part: &Part) {
        fs::remove_file(self.staging.path(&part.path_and_limit().0)).unwrap_or(());
    }

    /// Fetches every segment. The newer ones come first, since their redactions say which older ones have changed.
    pub fn gather_log(&self) -> Result<(), MirrorError> {
        let stored = self.store.and_then(|store| store.lock().unwrap_or_else(PoisonError::into_inner).log_size().ok());
        let known = self.existing_size.into_iter().chain(stored).min().unwrap_or(0).min(self.size);
        self.gather((known / SEGMENT..self.size.div_ceil(SEGMENT)).rev().map(Part::Segment))?;
        let (mut lines, mut batch) = (Lines::between(&self.folder, known..self.size, self.size), Batch::default());
        let mut unchanged: BTreeSet<_> = (0..known / SEGMENT).collect();
        // A line that cannot be read is passed over here. The verifier refuses it later.
        while !unchanged.is_empty() && lines.fill(&mut batch).unwrap_or(false) {
            let records = (0..batch.len()).filter_map(|position| Envelope::split(batch.line(position)).ok());
            let redactions = records.filter(|record| record.kind == Kind::Redaction.as_str());
            let redactions = redactions.filter_map(|record| serde_json::from_slice::<Redaction>(record.body).ok());
            for named in redactions.flat_map(|redaction| redaction.records) {
                unchanged.remove(&(named.seq / SEGMENT));
            }
            batch.clear();
        }
        self.unchanged.get_or_init(|| unchanged);
        self.gather((0..known / SEGMENT).rev().map(Part::Segment))
    }

    pub fn read(&self, part: &Part) -> Result<Vec<u8>, MirrorError> {
        let (path, limit) = part.path_and_limit();
        Ok(files::read(&self.staging.path(&path), limit as usize)?)
    }

    async fn take(&self, part: Part) -> Result<(), MirrorError> {
        let (path, limit) = part.path_and_limit();
        let packed = match part {
            Part::Segment(number) if number < self.size / SEGMENT => Some(compressed_segment(number)),
            _ => None,
        };
        let names = || [&path].into_iter().chain(&packed);
        // A reused file is a hard link into the existing copy, so it must never be written to.
        if names().any(|name| self.staging.path(name).exists()) {
            return Ok(());
        }
        let is_unchanged = self.existing_size.is_some_and(|existing_size| {
            self.is_final(&part)
                || (existing_size == self.size && !(self.has_new_checkpoint && part.takes_cosignatures()))
        });
        if is_unchanged && names().any(|name| self.staging.reuse(name)) {
            self.reused.store(true, Relaxed);
            return Ok(());
        }
        if let Some(bytes) = self.stored(&part) {
            self.reused.store(true, Relaxed);
            return Ok(self.staging.write(&path, &bytes)?);
        }
        let found = match &packed {
            Some(packed) => self.full_segment(&path, packed).await?,
            None => self.download(&path, &path, limit).await?,
        };
        if found { Ok(()) } else { Err(self.site.bad_file(&path, "the file is missing")) }
    }

    /// Whether this part is the same as in any shorter log that is at hand.
    fn is_final(&self, part: &Part) -> bool {
        match part {
            Part::Manifest | Part::Index | Part::Board | Part::Twin(_) | Part::Scan(_) => false,
            Part::Proof(_) | Part::Signatures | Part::LastRecord => false,
            // A tile's path includes its width and a policy's path its digest, so their content never changes.
            Part::Policy(_) | Part::Tile(_) => true,
            Part::Segment(number) => self.unchanged.get().is_some_and(|unchanged| unchanged.contains(number)),
        }
    }

    /// The part from the store, if it is a full segment or tile that the store has.
    fn stored(&self, part: &Part) -> Option<Vec<u8>> {
        let store = self.store?.lock().unwrap_or_else(PoisonError::into_inner);
        match *part {
            Part::Segment(number) if self.is_final(part) => store.lines(number * SEGMENT..(number + 1) * SEGMENT).ok(),
            Part::Tile(id) if id.is_full() => store.tile(id).ok()?,
            _ => None,
        }
    }

    /// Downloads a full segment, plain or gzipped. The file is named by its content and not by its URL, since some
    /// hosts serve a `.gz` with `Content-Encoding: gzip`, and it then arrives decompressed.
    async fn full_segment(&self, plain: &str, packed: &str) -> Result<bool, MirrorError> {
        let file = self.staging.path(plain);
        for name in [plain, packed] {
            match self.download(name, plain, MAX_SEGMENT).await {
                // For a missing file, some hosts answer 403 and some serve an HTML page.
                Ok(false) => {}
                Err(MirrorError::Status { status: 403, .. }) if name == plain => {}
                outcome => match outcome.and_then(|_| Ok(files::read(&file, GZIP.len())?))? {
                    start if start.starts_with(&GZIP) => {
                        fs::rename(&file, self.staging.path(packed)).map_err(files::failed("rename", &file))?;
                        return Ok(true);
                    }
                    start if start.starts_with(b"{") || start.starts_with(&BOM[..GZIP.len()]) => return Ok(true),
                    _ => {}
                },
            }
        }
        Ok(false)
    }

    async fn download(&self, from: &str, to: &str, limit: u64) -> Result<bool, MirrorError> {
        let file = self.staging.path(to);
        Ok(self.site.download(from, limit, || files::with_folder(&file, || File::create(&file))).await?.is_some())
    }
}

/// Only the log says which policies a release has, so each is fetched when the verifier asks for it.
impl Files for Gatherer<'_> {
    fn open(&self, path: &str) -> io::Result<PathKind<Box<dyn Read + Send + '_>>> {
        let policy = path.strip_prefix("policies/").and_then(|name| Digest::from_hex(name.strip_suffix(".json")?));
        if let Some(digest) = policy {
            self.gather([Part::Policy(digest)]).map_err(io::Error::other)?;
        }
        self.folder.open(path)
    }

    fn list(&self, folder: &str) -> io::Result<Names<'_>> {
        self.folder.list(folder)
    }
}
