//! The tree, its tiles and its proofs, against RFC 6962's recursive definitions written out plainly.

use std::collections::{BTreeMap, BTreeSet};

use crate::proof::{self, ProofError, check_consistency, check_inclusion};
use crate::tiles::TileId;
use crate::tree::{self, Hash, Tree};
use crate::{Digest, canonical};

fn sha256(parts: &[&[u8]]) -> Hash {
    *Digest::of(&parts.concat()).as_bytes()
}

/// The RFC's MTH, PATH and SUBPROOF over leaves `from..to`. Roots are cached, or large trees would take minutes.
#[derive(Default)]
struct Naive(BTreeMap<(u64, u64), Hash>);

impl Naive {
    fn middle(from: u64, to: u64) -> u64 {
        from + (to - from).next_power_of_two() / 2
    }

    fn root(&mut self, from: u64, to: u64) -> Hash {
        match (to - from, self.0.get(&(from, to))) {
            (0, _) => sha256(&[]),
            (1, _) => sha256(&[&[0], address(from).as_bytes()]),
            (_, Some(root)) => *root,
            _ => {
                let middle = Self::middle(from, to);
                let root = sha256(&[&[1], &self.root(from, middle), &self.root(middle, to)]);
                *self.0.entry((from, to)).or_insert(root)
            }
        }
    }

    fn path(&mut self, index: u64, from: u64, to: u64) -> Vec<Hash> {
        match Self::middle(from, to) {
            _ if to - from == 1 => vec![],
            middle if index < middle => [self.path(index, from, middle), vec![self.root(middle, to)]].concat(),
            middle => [self.path(index, middle, to), vec![self.root(from, middle)]].concat(),
        }
    }

    fn subproof(&mut self, older: u64, from: u64, to: u64) -> Vec<Hash> {
        match Self::middle(from, to) {
            _ if older == 0 || (from, to) == (0, older) => vec![],
            _ if older == to => vec![self.root(from, to)],
            middle if older <= middle => [self.subproof(older, from, middle), vec![self.root(middle, to)]].concat(),
            middle => [self.subproof(older, middle, to), vec![self.root(from, middle)]].concat(),
        }
    }
}

fn address(seq: u64) -> Digest {
    Digest::of(&seq.to_be_bytes())
}

#[derive(Default)]
struct Log {
    tree: Tree,
    tiles: BTreeMap<TileId, Vec<u8>>,
}

impl Log {
    fn grow_to(&mut self, size: u64) {
        self.tiles.retain(|id, _| id.is_full());
        for seq in self.tree.size()..size {
            self.tiles.extend(self.tree.push(tree::leaf(&address(seq))).into_iter().map(|tile| (tile.id, tile.hashes)));
        }
        self.tiles.extend(self.tree.partial_tiles().into_iter().map(|tile| (tile.id, tile.hashes)));
    }

    fn source(&self) -> impl FnMut(TileId) -> Option<Vec<u8>> {
        let mut asked = BTreeSet::new();
        move |id| {
            assert!(asked.insert(id), "{} was asked for twice", id.path());
            self.tiles.get(&id).cloned()
        }
    }
}

/// The proof with each hash corrupted in turn, with each left out, and with one too many.
fn forgeries(proof: &[Hash]) -> impl Iterator<Item = Vec<Hash>> {
    let at = |i: usize, put: &[Hash]| [&proof[..i], put, &proof[i + 1..]].concat();
    let changed = (0..proof.len()).flat_map(move |i| [at(i, &[flipped(proof[i])]), at(i, &[])]);
    changed.chain([[proof, &[[0; 32]]].concat()])
}

fn flipped(mut hash: Hash) -> Hash {
    hash[31] ^= 1;
    hash
}

fn assert_proofs(log: &Log, naive: &mut Naive, at: u64) {
    let (size, root) = (log.tree.size(), log.tree.root());
    let older = naive.root(0, at);
    assert_eq!(proof::root_at(size, at, &mut log.source()), Ok(older), "{at} of {size}");
    let proof = proof::consistency(size, at, &mut log.source()).unwrap();
    assert_eq!(proof, naive.subproof(at, 0, size), "{at} of {size}");
    assert_eq!(check_consistency(size, at, &older, &proof, &root), Ok(()));
    assert!(check_consistency(size, at, &flipped(older), &proof, &root).is_err());
    assert_eq!(check_consistency(size, at, &older, &proof, &flipped(root)).is_ok(), at == 0 && size > 0);
    assert!(forgeries(&proof).all(|forged| check_consistency(size, at, &older, &forged, &root).is_err()));
    if at == size {
        return;
    }
    let leaf = naive.root(at, at + 1);
    let proof = proof::inclusion(size, at, &mut log.source()).unwrap();
    assert_eq!(proof, naive.path(at, 0, size), "{at} of {size}");
    assert_eq!(check_inclusion(size, at, &leaf, &proof, &root), Ok(()));
    assert_eq!(check_inclusion(size, at, &flipped(leaf), &proof, &root), Err(ProofError::WrongRoot));
    assert!(check_inclusion(size, at ^ 1, &leaf, &proof, &root).is_err());
    assert!(forgeries(&proof).all(|forged| check_inclusion(size, at, &leaf, &forged, &root).is_err()));
}

#[test]
fn the_root_is_the_rfcs_at_every_small_size() {
    let (mut log, mut naive) = (Log::default(), Naive::default());
    for size in 0..=520 {
        log.grow_to(size);
        assert_eq!((log.tree.size(), log.tree.root()), (size, naive.root(0, size)));
        assert!(log.tiles.keys().copied().eq(TileId::all(size)), "{size}");
    }
}

#[test]
fn every_proof_in_a_small_tree_is_the_rfcs_and_no_forgery_passes() {
    let (mut log, mut naive) = (Log::default(), Naive::default());
    for size in 0..=34 {
        log.grow_to(size);
        (0..=size).for_each(|at| assert_proofs(&log, &mut naive, at));
    }
}

#[test]
fn tiles_and_proofs_hold_across_the_edges_of_levels() {
    let (mut log, mut naive) = (Log::default(), Naive::default());
    let edges = [0, 1, 255, 256, 257, 511, 512, 777, 65_535, 65_536, 65_537, 65_536 + 256 + 3];
    for size in edges {
        log.grow_to(size);
        // A restart from the saved form must lose nothing.
        log.tree = canonical::parse(&canonical::to_vec(&log.tree).unwrap()).unwrap();
        assert_eq!(log.tree.root(), naive.root(0, size));
        assert!(log.tiles.keys().copied().eq(TileId::all(size)), "{size}");
        edges.into_iter().filter(|&at| at <= size).for_each(|at| assert_proofs(&log, &mut naive, at));
    }
    for (id, hashes) in &log.tiles {
        let span = 256u64.pow(id.level.into());
        let want = (id.index * 256..).take(id.width.into()).map(|n| naive.root(n * span, (n + 1) * span));
        assert_eq!(hashes, want.collect::<Vec<_>>().as_flattened(), "{}", id.path());
    }
}

#[test]
fn impossible_requests_and_bad_tiles_are_errors() {
    let id = TileId { level: 0, index: 0, width: 3 };
    assert_eq!(proof::inclusion(3, 3, &mut |_| None), Err(ProofError::NoSuchLeaf { index: 3, size: 3 }));
    assert_eq!(proof::consistency(3, 4, &mut |_| None), Err(ProofError::Shrunk { older_size: 4, size: 3 }));
    assert_eq!(proof::root_at(3, 4, &mut |_| None), Err(ProofError::Shrunk { older_size: 4, size: 3 }));
    assert_eq!(proof::root_at(3, 2, &mut |_| None), Err(ProofError::MissingTile(id)));
    for found in [0, 64, 95, 97] {
        let want = ProofError::TileLength { id, expected: 96, found };
        assert_eq!(proof::root_at(3, 2, &mut |_| Some(vec![0; found])), Err(want));
    }
    let mut zeros = |id: TileId| Some(vec![0; usize::from(id.width) * 32]);
    assert_eq!(proof::inclusion(u64::MAX, 0, &mut zeros).unwrap().len(), 64);
}

#[test]
fn a_damaged_saved_tree_is_refused() {
    for level in ["0".to_owned(), "00".repeat(31), "zz".repeat(32), "00".repeat(32 * 256)] {
        assert!(serde_json::from_value::<Tree>(serde_json::json!([level, "", "", "", "", "", "", ""])).is_err());
    }
}
