//! The Merkle tree over the log, as in RFC 6962, section 2.1.
//!
//! - Record `seq` is leaf number `seq`. Its hash is SHA-256(0x00 || the 32 bytes of the record's address).
//! - The root over one leaf is that leaf's hash. Over n leaves it is SHA-256(0x01 || left || right), where left is the
//!   root over the first k, k being the largest power of two below n, and right is the root over the rest.
//! - The root over no leaves is the SHA-256 of nothing.

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::Digest;
use crate::tiles::{LEVELS, Tile, TileId, WIDTH};

pub type Hash = [u8; 32];

/// The hash of the leaf for the record with this address.
pub fn leaf(address: &Digest) -> Hash {
    Sha256::new().chain_update([0]).chain_update(address.as_bytes()).finalize().into()
}

/// An append-only tree. It keeps only the partial tile of each level, under 8 KiB each. `push` returns the full ones.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub struct Tree {
    levels: [Vec<Hash>; LEVELS],
}

impl Tree {
    /// Adds a leaf's hash, and gives the tiles that it filled, lowest level first.
    pub fn push(&mut self, leaf: Hash) -> Vec<Tile> {
        let (mut filled, mut hash) = (Vec::new(), leaf);
        for level in 0..LEVELS {
            self.levels[level].push(hash);
            if self.levels[level].len() < WIDTH {
                break;
            }
            filled.push(self.tile(level));
            hash = root_over(&self.levels[level], None);
            self.levels[level].clear();
        }
        filled
    }

    /// How many leaves there are.
    pub fn size(&self) -> u64 {
        count(&self.levels)
    }

    pub fn root(&self) -> Hash {
        let unfinished = self.levels.iter().filter(|hashes| !hashes.is_empty());
        unfinished.fold(None, |below, hashes| Some(root_over(hashes, below))).unwrap_or_else(|| root_over(&[], None))
    }

    /// The tiles that are not full at this size, lowest level first.
    pub fn partial_tiles(&self) -> Vec<Tile> {
        (0..LEVELS).filter(|&level| !self.levels[level].is_empty()).map(|level| self.tile(level)).collect()
    }

    fn tile(&self, level: usize) -> Tile {
        let hashes = &self.levels[level];
        // Each earlier tile of this level is one hash of the next.
        let id = TileId { level: level as u8, index: count(&self.levels[level + 1..]), width: hashes.len() as u16 };
        Tile { id, hashes: hashes.as_flattened().to_vec() }
    }
}

pub(super) fn node(left: &Hash, right: &Hash) -> Hash {
    Sha256::new().chain_update([1]).chain_update(left).chain_update(right).finalize().into()
}

/// The number of leaves in the left subtree of a tree with `size` leaves. `size` must be at least 2.
pub(super) fn left_size(size: u64) -> u64 {
    1 << (size - 1).ilog2()
}

/// The root over whole subtrees of one height, followed by at most one smaller subtree.
pub(super) fn root_over(hashes: &[Hash], smaller: Option<Hash>) -> Hash {
    match (hashes, smaller) {
        ([], None) => Sha256::digest([]).into(),
        (&[], Some(only)) | (&[only], None) => only,
        _ => {
            let size = hashes.len() as u64 + u64::from(smaller.is_some());
            let (left, right) = hashes.split_at(left_size(size) as usize);
            node(&root_over(left, None), &root_over(right, smaller))
        }
    }
}

/// The total number of hashes ever added to `levels[0]`. The levels' lengths are that number's digits in base 256.
fn count(levels: &[Vec<Hash>]) -> u64 {
    levels.iter().rev().fold(0, |above, hashes| above * WIDTH as u64 + hashes.len() as u64)
}

/// The unfinished tile of each level in hex, from level 0 up.
#[derive(Serialize, Deserialize)]
struct Saved([String; LEVELS]);

impl From<Tree> for Saved {
    fn from(tree: Tree) -> Self {
        Self(tree.levels.map(|hashes| hex::encode(hashes.as_flattened())))
    }
}

impl TryFrom<Saved> for Tree {
    type Error = &'static str;

    fn try_from(saved: Saved) -> Result<Self, Self::Error> {
        let mut tree = Self::default();
        for (level, digits) in tree.levels.iter_mut().zip(saved.0) {
            match hex::decode(digits).as_deref().map(<[u8]>::as_chunks) {
                Ok((hashes, [])) if hashes.len() < WIDTH => *level = hashes.to_vec(),
                _ => return Err("a level of a saved tree must be fewer than 256 hashes in hex"),
            }
        }
        Ok(tree)
    }
}
