//! Proofs that a record is in the log, and that a log extends an older one (RFC 6962, sections 2.1.1 and 2.1.2).
//!
//! Both walk down from the root, and list the root of each subtree that the walk passes by, the lowest first.
//!
//! - Inclusion walks to the leaf. Hashing the leaf with each listed sibling in turn must give the root.
//! - Consistency walks to the first subtree that ends where the older tree ends, and lists that subtree's own root
//!   first, unless it is the whole older tree. Hashing it with every sibling must give the new root, and with only the
//!   siblings on the left, the older root. From size 0 the proof is empty.
//!
//! Proofs are built from a source of tiles. Each tile is requested at most once, by the id that it has at the tree's
//! current `size`. The tiles are not authenticated: trust a result only after checking it against a signed root.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use crate::tiles::{HEIGHT, TileId, WIDTH};
use crate::tree::{Hash, left_size, node, root_over};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ProofError {
    #[error("there is no record {index} in a log of {size}")]
    NoSuchLeaf { index: u64, size: u64 },
    #[error("a log of {size} records cannot extend one of {older_size}")]
    Shrunk { older_size: u64, size: u64 },
    #[error("{} is missing", .0.path())]
    MissingTile(TileId),
    #[error("{} has the wrong length: expected {expected} bytes, found {found}", .id.path())]
    TileLength { id: TileId, expected: usize, found: usize },
    #[error("the proof has the wrong length: expected {expected} hashes, found {found}")]
    ProofLength { expected: usize, found: usize },
    #[error("the proof does not lead to the log's root")]
    WrongRoot,
    #[error("the proof does not lead to the older log's root")]
    WrongOlderRoot,
}

/// The root that the tree had at `older_size`.
pub fn root_at(
    size: u64,
    older_size: u64,
    source: &mut impl FnMut(TileId) -> Option<Vec<u8>>,
) -> Result<Hash, ProofError> {
    Prover::new(size, source).root_at(older_size)
}

/// The proof that leaf `index` is in the tree.
pub fn inclusion(
    size: u64,
    index: u64,
    source: &mut impl FnMut(TileId) -> Option<Vec<u8>>,
) -> Result<Vec<Hash>, ProofError> {
    Prover::new(size, source).inclusion(size, index)
}

/// Makes many inclusion proofs from one tree, and hashes each large subtree only once.
pub struct Prover<'a>(Tiles<'a>);

impl<'a> Prover<'a> {
    pub fn new(size: u64, source: &'a mut dyn FnMut(TileId) -> Option<Vec<u8>>) -> Self {
        Self(Tiles::new(size, source))
    }

    /// The root that the tree had at `older_size`.
    pub fn root_at(&mut self, older_size: u64) -> Result<Hash, ProofError> {
        self.check_reaches(older_size)?;
        self.0.root(0..older_size)
    }

    /// The proof that leaf `index` is in the tree as it was at `older_size`.
    pub fn inclusion(&mut self, older_size: u64, index: u64) -> Result<Vec<Hash>, ProofError> {
        self.check_reaches(older_size)?;
        self.0.roots(inclusion_path(older_size, index)?)
    }

    fn check_reaches(&self, older_size: u64) -> Result<(), ProofError> {
        let size = self.0.size;
        if older_size > size { Err(ProofError::Shrunk { older_size, size }) } else { Ok(()) }
    }
}

/// The proof that the tree extends its earlier state at `older_size`.
pub fn consistency(
    size: u64,
    older_size: u64,
    source: &mut impl FnMut(TileId) -> Option<Vec<u8>>,
) -> Result<Vec<Hash>, ProofError> {
    Tiles::new(size, source).roots(consistency_path(size, older_size)?)
}

/// Checks that `leaf` is the hash of leaf `index` in the tree with this `size` and `root`.
pub(crate) fn check_inclusion(
    size: u64,
    index: u64,
    leaf: &Hash,
    proof: &[Hash],
    root: &Hash,
) -> Result<(), ProofError> {
    let mut hash = *leaf;
    for (leaves, sibling) in paired(inclusion_path(size, index)?, proof)? {
        hash = if leaves.start > index { node(&hash, sibling) } else { node(sibling, &hash) };
    }
    if hash == *root { Ok(()) } else { Err(ProofError::WrongRoot) }
}

/// Checks that the tree with this `size` and `root` extends the one with `older_size` and `older_root`.
pub fn check_consistency(
    size: u64,
    older_size: u64,
    older_root: &Hash,
    proof: &[Hash],
    root: &Hash,
) -> Result<(), ProofError> {
    let mut older = if older_size == 0 { root_over(&[], None) } else { *older_root };
    // Every tree extends the empty one.
    let mut newer = if older_size == 0 && size > 0 { *root } else { older };
    for (leaves, hash) in paired(consistency_path(size, older_size)?, proof)? {
        (older, newer) = match leaves.end.cmp(&older_size) {
            Ordering::Equal => (*hash, *hash),
            Ordering::Less => (node(hash, &older), node(hash, &newer)),
            Ordering::Greater => (older, node(&newer, hash)),
        };
    }
    if older != *older_root {
        return Err(ProofError::WrongOlderRoot);
    }
    if newer == *root { Ok(()) } else { Err(ProofError::WrongRoot) }
}

/// The leaves under one node of the tree.
type Subtree = Range<u64>;

fn inclusion_path(size: u64, index: u64) -> Result<Vec<Subtree>, ProofError> {
    if index >= size {
        return Err(ProofError::NoSuchLeaf { index, size });
    }
    Ok(walk(size, index, |subtree| subtree.end - subtree.start == 1).1)
}

fn consistency_path(size: u64, older_size: u64) -> Result<Vec<Subtree>, ProofError> {
    if older_size > size {
        return Err(ProofError::Shrunk { older_size, size });
    }
    let Some(last_leaf) = older_size.checked_sub(1) else { return Ok(Vec::new()) };
    let (reached, mut path) = walk(size, last_leaf, |subtree| subtree.end == older_size);
    if reached.start > 0 {
        path.insert(0, reached);
    }
    Ok(path)
}

/// Walks from the root toward a leaf. Returns the subtree where it stopped and the siblings on the way, lowest first.
fn walk(size: u64, leaf: u64, arrived: impl Fn(&Subtree) -> bool) -> (Subtree, Vec<Subtree>) {
    let (mut here, mut passed) = (0..size, Vec::new());
    while !arrived(&here) {
        let (left, right) = children(here);
        let sibling;
        (here, sibling) = if left.contains(&leaf) { (left, right) } else { (right, left) };
        passed.push(sibling);
    }
    passed.reverse();
    (here, passed)
}

fn children(subtree: Subtree) -> (Subtree, Subtree) {
    let middle = subtree.start + left_size(subtree.end - subtree.start);
    (subtree.start..middle, middle..subtree.end)
}

fn paired(path: Vec<Subtree>, proof: &[Hash]) -> Result<impl Iterator<Item = (Subtree, &Hash)>, ProofError> {
    if path.len() != proof.len() {
        return Err(ProofError::ProofLength { expected: path.len(), found: proof.len() });
    }
    Ok(path.into_iter().zip(proof))
}

struct Tiles<'a> {
    size: u64,
    source: &'a mut dyn FnMut(TileId) -> Option<Vec<u8>>,
    read: BTreeMap<TileId, Vec<u8>>,
    /// The roots of the subtrees with at least [`REMEMBERED_FROM`] leaves, by their first leaf and their end.
    known: BTreeMap<(u64, u64), Hash>,
}

/// A smaller subtree is seldom needed twice, and is quick to hash.
const REMEMBERED_FROM: u64 = 32;

impl<'a> Tiles<'a> {
    fn new(size: u64, source: &'a mut dyn FnMut(TileId) -> Option<Vec<u8>>) -> Self {
        Self { size, source, read: BTreeMap::new(), known: BTreeMap::new() }
    }

    fn roots(&mut self, path: Vec<Subtree>) -> Result<Vec<Hash>, ProofError> {
        path.into_iter().map(|subtree| self.root(subtree)).collect()
    }

    fn root(&mut self, subtree: Subtree) -> Result<Hash, ProofError> {
        let Range { start, end } = subtree;
        if let Some(root) = self.known.get(&(start, end)) {
            return Ok(*root);
        }
        let root = self.hash(subtree)?;
        if end - start >= REMEMBERED_FROM {
            self.known.insert((start, end), root);
        }
        Ok(root)
    }

    fn hash(&mut self, subtree: Subtree) -> Result<Hash, ProofError> {
        let leaves = subtree.end - subtree.start;
        if leaves == 0 {
            return Ok(root_over(&[], None));
        }
        if !leaves.is_power_of_two() {
            let (left, right) = children(subtree);
            return Ok(node(&self.root(left)?, &self.root(right)?));
        }
        // A whole subtree starts at a multiple of its size, so it is a run of hashes within one tile.
        let level = leaves.ilog2() / HEIGHT;
        let (first, count) = (subtree.start >> (level * HEIGHT), leaves >> (level * HEIGHT));
        let tile = self.tile(TileId::in_tree(self.size, level as u8, first / WIDTH as u64))?;
        Ok(root_over(&tile[(first % WIDTH as u64) as usize..][..count as usize], None))
    }

    fn tile(&mut self, id: TileId) -> Result<&[Hash], ProofError> {
        let bytes = match self.read.entry(id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert((self.source)(id).ok_or(ProofError::MissingTile(id))?),
        };
        let expected = usize::from(id.width) * size_of::<Hash>();
        if bytes.len() != expected {
            return Err(ProofError::TileLength { id, expected, found: bytes.len() });
        }
        Ok(bytes.as_chunks().0)
    }
}
