//! The tree as static files: the hash tiles of C2SP tlog-tiles (<https://c2sp.org/tlog-tiles>).
//!
//! - Level 0 lists the leaves' hashes. Level L + 1 lists the root over each full tile of level L, so a tree of n leaves
//!   has n / 256^L hashes at level L, rounded down.
//! - A level is cut into tiles of 256 hashes. A tile's file is its hashes of 32 bytes, one after another.
//! - Full tile N of level L, counted from 0, is `tile/L/N`, and never changes. If W hashes are left over, they are the
//!   partial tile `tile/L/N.p/W`. It is served until its full tile exists.
//! - N is written in groups of three digits, each but the last led by `x`: 5 is `005`, 1234067 is `x001/x234/067`.

/// How many hashes a full tile holds.
pub const WIDTH: usize = 1 << HEIGHT;
/// How many levels of the tree one level of tiles spans.
pub(super) const HEIGHT: u32 = 8;
/// Enough levels for any size that fits a `u64`.
pub(super) const LEVELS: usize = (u64::BITS / HEIGHT) as usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TileId {
    pub level: u8,
    pub index: u64,
    /// How many hashes it holds: 1 to 256.
    pub width: u16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tile {
    pub id: TileId,
    /// The file's content.
    pub hashes: Vec<u8>,
}

impl TileId {
    /// Every tile of a tree of `size` leaves, by level and then by index.
    pub fn all(size: u64) -> impl Iterator<Item = TileId> {
        (0..LEVELS as u8).flat_map(move |level| {
            (0..hashes_at(size, level).div_ceil(WIDTH as u64)).map(move |index| Self::in_tree(size, level, index))
        })
    }

    /// The partial tiles that the tree had at `older_size`, and whose full tiles it still lacks at `size`. A log must go on
    /// serving these.
    pub fn still_partial(older_size: u64, size: u64) -> impl Iterator<Item = TileId> {
        let last = move |size, level| Self::in_tree(size, level, hashes_at(size, level) / WIDTH as u64);
        (0..LEVELS as u8)
            .map(move |level| last(older_size, level))
            .filter(move |older| older.width > 0 && older.index == last(size, older.level).index)
    }

    /// This tile as a tree of `size` leaves has it. `None` unless it is at least as wide there.
    pub fn grown_to(self, size: u64) -> Option<Self> {
        let is_begun = self.index < hashes_at(size, self.level).div_ceil(WIDTH as u64);
        is_begun.then(|| Self::in_tree(size, self.level, self.index)).filter(|grown| grown.width >= self.width)
    }

    /// The path from the release's root, starting with `tile/`.
    pub fn path(&self) -> String {
        let mut number = format!("{:03}", self.index % 1000);
        let mut higher = self.index / 1000;
        while higher > 0 {
            number = format!("x{:03}/{number}", higher % 1000);
            higher /= 1000;
        }
        let partial = if self.is_full() { String::new() } else { format!(".p/{}", self.width) };
        format!("tile/{}/{number}{partial}", self.level)
    }

    /// Parses exactly the form that [`path`](Self::path) writes, and rejects any other.
    pub fn parse(path: &str) -> Option<Self> {
        let (level, rest) = path.strip_prefix("tile/")?.split_once('/')?;
        let (number, width) = match rest.split_once(".p/") {
            Some((number, width)) => (number, width.parse().ok()?),
            None => (rest, WIDTH as u16),
        };
        let id = Self { level: level.parse().ok()?, index: number.replace(['x', '/'], "").parse().ok()?, width };
        (usize::from(id.level) < LEVELS && (1..=WIDTH).contains(&width.into()) && id.path() == path).then_some(id)
    }

    pub fn is_full(&self) -> bool {
        usize::from(self.width) == WIDTH
    }

    /// The id of an existing tile in a tree of `size` leaves, with the width that it has at that size.
    pub(super) fn in_tree(size: u64, level: u8, index: u64) -> Self {
        Self { level, index, width: (hashes_at(size, level) - index * WIDTH as u64).min(WIDTH as u64) as u16 }
    }
}

fn hashes_at(size: u64, level: u8) -> u64 {
    size >> (HEIGHT * u32::from(level))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_has_one_path() {
        let cases = [
            (0, 5, 256, "tile/0/005"),
            (1, 0, 1, "tile/1/000.p/1"),
            (0, 1000, 255, "tile/0/x001/000.p/255"),
            (7, 1_234_067, 256, "tile/7/x001/x234/067"),
            (0, u64::MAX, 256, "tile/0/x018/x446/x744/x073/x709/x551/615"),
        ];
        for (level, index, width, path) in cases {
            let id = TileId { level, index, width };
            assert_eq!((id.path(), TileId::parse(path)), (path.to_owned(), Some(id)));
        }
        let others = "0/5 00/005 +0/005 8/005 0/x005 0/001/000 0/x000/005 0/005/ 0/005.p/0 0/005.p/01 0/005.p/256 \
            0/005.p/257 0/005.p 0/../005 entries/000 0/x018/x446/x744/x073/x709/x551/616";
        for other in others.split(' ') {
            assert_eq!(TileId::parse(&format!("tile/{other}")), None, "{other}");
        }
    }

    #[test]
    fn a_tree_has_its_full_tiles_and_at_most_one_partial_a_level() {
        let cases: &[(u64, usize, &[&str])] = &[
            (0, 0, &[]),
            (255, 0, &["tile/0/000.p/255"]),
            (256, 1, &["tile/1/000.p/1"]),
            (70_000, 274, &["tile/0/273.p/112", "tile/1/001.p/17", "tile/2/000.p/1"]),
        ];
        for &(size, want_full, want_partial) in cases {
            let (full, partial): (Vec<_>, Vec<_>) = TileId::all(size).partition(TileId::is_full);
            assert_eq!(full.len(), want_full);
            assert_eq!(partial.iter().map(TileId::path).collect::<Vec<_>>(), want_partial);
        }
    }
}
