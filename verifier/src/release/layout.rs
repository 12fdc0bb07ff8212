//! The path of each file in a release.

use sealgrade_log::Digest;
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_model::listing::Slug;

pub const MANIFEST: &str = "release.json";
pub const INDEX: &str = "index.json";
pub const BOARD: &str = "board.json";
/// The operator's signatures, which with the log give each card's proof. No slug has a dot, so no proof has this name.
pub const SIGNATURES: &str = "proofs/all.signatures.json";
/// A copy of the log's last line, so that a check of one card needs no segment.
pub const LAST_RECORD: &str = "proofs/last.record.json";
/// The folders whose contents are derived from the log.
pub const FOLDERS: [&str; 5] = ["cards", "log", "policies", "scans", "tile"];
/// Size limits for the files that the verifier reads, in bytes.
pub const MAX_CHECKPOINT: u64 = 1 << 20;
pub const MAX_MANIFEST: u64 = 64 << 20;
pub const MAX_TWIN: u64 = 16 << 20;
pub const MAX_PROOF: u64 = 16 << 20;

/// The top-level files that are derived from the log.
pub const TOP: [&str; 4] = [CHECKPOINT, MANIFEST, INDEX, BOARD];

/// The endings of the compressed copies that a web host may serve in a file's place.
pub const COMPRESSED: [&str; 3] = ["br", "gz", "zst"];

/// Whether this path is reserved for files derived from the log. Case is ignored, because some hosts ignore it.
pub fn is_reserved(path: &str) -> bool {
    let lower = path.to_ascii_lowercase();
    match lower.split_once('/') {
        None => TOP.contains(&served_for(&lower).unwrap_or(&lower)),
        Some(("cards" | "scans", name)) => name.contains(".json"),
        Some((folder, _)) => FOLDERS.contains(&folder),
    }
}

/// For a compressed file such as `a.json.gz`, the plain path under which a web host may serve it.
pub fn served_for(path: &str) -> Option<&str> {
    path.rsplit_once('.').filter(|(_, ending)| COMPRESSED.contains(ending)).map(|(plain, _)| plain)
}

pub fn twin(slug: &Slug) -> String {
    format!("cards/{slug}.json")
}

pub fn scan(slug: &Slug) -> String {
    format!("scans/{slug}.json")
}

pub fn proof(slug: &Slug) -> String {
    format!("proofs/{slug}.json")
}

pub fn policy(digest: Digest) -> String {
    format!("policies/{}.json", digest.hex())
}
