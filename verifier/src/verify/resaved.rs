//! Detects that git or an editor changed a release's file, as by converting its line ends. The file is refused either
//! way. This only reports the cause instead of a symptom that would look like a forgery. An unmodified file never shows
//! any of these signs.

use std::io::{BufRead, BufReader, Read};

use super::fault::{Problem, VerifyError};
use super::files::{self, Files};
use crate::release::layout;
use crate::sealing::tiles::TileId;

pub(super) const BOM: &[u8] = "\u{feff}".as_bytes();
/// Far larger than a usual segment. The limit stops the read of an endless file.
const MAX_READ: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Resaved {
    #[error("its line ends were changed to CRLF")]
    Crlf,
    #[error("a byte-order mark was added")]
    ByteOrderMark,
    #[error("it was saved as UTF-16")]
    Utf16,
    #[error("a final newline was added")]
    FinalNewline,
    #[error("its JSON was spread over several lines")]
    Reformatted,
}

impl Resaved {
    /// Diagnoses a tile, an uncompressed segment or a JSON file from its contents alone. Checkpoints are not handled
    /// here, because their parser reports these causes itself.
    pub fn of(files: &dyn Files, path: &str) -> Option<Self> {
        let file = files::open(files, path).ok()??;
        match (TileId::parse(path), path.rsplit_once('.')) {
            (Some(id), _) => Self::of_tile(file, usize::from(id.width) * 32),
            (_, Some((_, "json"))) => Self::of_json(file, false),
            (_, Some((_, "jsonl"))) => Self::of_json(file, true),
            _ => None,
        }
    }

    /// Diagnoses a file from the first place where it differs from the expected bytes.
    pub fn between(expected: &[u8], found: &[u8]) -> Option<Self> {
        let same = expected.iter().zip(found).take_while(|(one, other)| one == other).count();
        match (&expected[same..], &found[same..]) {
            ([b'\n', ..], [b'\r', ..]) => Some(Self::Crlf),
            ([], [b'\r' | b'\n', ..]) => Some(Self::FinalNewline),
            (_, rest) if same == 0 && rest.starts_with(BOM) => Some(Self::ByteOrderMark),
            _ => None,
        }
    }

    /// Hashes may contain any bytes, so a sign counts only if it explains why the tile is too long.
    fn of_tile(file: impl Read, size: usize) -> Option<Self> {
        let mut bytes = Vec::new();
        file.take(2 * size as u64).read_to_end(&mut bytes).ok()?;
        match bytes.get(size..)? {
            [] => None,
            excess if excess.len() == BOM.len() && bytes.starts_with(BOM) => Some(Self::ByteOrderMark),
            b"\n" | b"\r\n" => Some(Self::FinalNewline),
            excess => (excess.len() <= memchr::memmem::find_iter(&bytes, b"\r\n").count()).then_some(Self::Crlf),
        }
    }

    fn of_json(file: impl Read, has_lines: bool) -> Option<Self> {
        let mut reader = BufReader::new(file.take(MAX_READ));
        match reader.fill_buf().ok()? {
            [0xef, 0xbb, 0xbf, b'{', ..] => return Some(Self::ByteOrderMark),
            [0xff, 0xfe, b'{', 0, ..] | [0xfe, 0xff, 0, b'{', ..] => return Some(Self::Utf16),
            [b'{', ..] => {}
            _ => return None,
        }
        let mut before = b'{';
        loop {
            let piece = reader.fill_buf().ok().filter(|piece| !piece.is_empty())?;
            let end = memchr::memchr2(b'\r', b'\n', piece);
            let taken = end.map_or(piece.len(), |end| end + 1);
            let last = piece[taken - 1];
            before = taken.checked_sub(2).map_or(before, |at| piece[at]);
            reader.consume(taken);
            let next = reader.fill_buf().ok()?.first().copied();
            match (before, last, next) {
                (b'}', b'\r', Some(b'\n')) if has_lines => return Some(Self::Crlf),
                (b'}', b'\n', None) | (b'}', b'\r', Some(b'\n')) if !has_lines => return Some(Self::FinalNewline),
                (b'{', b'\n', Some(b' ' | b'\t')) | (b'{', b'\r', Some(b'\n')) => return Some(Self::Reformatted),
                (b'\n', b'\n', None) | (b'\n', b'\r', Some(b'\n')) => return Some(Self::FinalNewline),
                _ => before = last,
            }
        }
    }
}

/// Returns an error for the first of `paths` that git or an editor visibly changed.
pub(super) fn among<'p>(files: &dyn Files, paths: impl IntoIterator<Item = &'p str>) -> Option<VerifyError> {
    paths.into_iter().find_map(|path| Some(Problem::Resaved(Resaved::of(files, path)?).in_file(path)))
}

/// Replaces a refusal with its cause, if git or an editor changed the file. `release.json` is always checked too,
/// because a change to it is reported elsewhere: at the record that seals it, or as an unknown key.
pub(super) fn explain(files: &dyn Files, error: VerifyError) -> VerifyError {
    let VerifyError::Refused(fault) = &error else { return error };
    let named = (!matches!(fault.problem, Problem::Stray)).then_some(fault.file.as_str());
    among(files, named.into_iter().chain([layout::MANIFEST])).unwrap_or(error)
}

#[cfg(test)]
mod tests {
    use super::Resaved::{self, *};

    #[test]
    fn json_shows_what_was_done_to_it() {
        let cases: [(&[u8], bool, _); 12] = [
            (b"{}", false, None),
            (b"{}\n", false, Some(FinalNewline)),
            (b"{}\r\n", false, Some(FinalNewline)),
            (b"{\n  \"a\": 1\n}\n", false, Some(Reformatted)),
            (b"\xef\xbb\xbf{}", false, Some(ByteOrderMark)),
            (b"\xff\xfe{\0}\0", false, Some(Utf16)),
            (b"<p>Not found {}\r\n", false, None),
            (b"{}\n{}\n", true, None),
            (b"{}\n{", true, None),
            (b"{}\n{}\r\n", true, Some(Crlf)),
            (b"{}\n{}\n\n", true, Some(FinalNewline)),
            (b"", true, None),
        ];
        for (file, has_lines, want) in cases {
            assert_eq!(Resaved::of_json(file, has_lines), want, "{}", file.escape_ascii());
        }
    }

    #[test]
    fn a_tile_of_the_right_size_may_hold_any_bytes() {
        let cases: [(&[u8], _); 6] = [
            (b"\xef\xbb\xbf\r\n\n", None),
            (b"ab", None),
            (b"abcdefg", None),
            (b"\xef\xbb\xbfabcdef", Some(ByteOrderMark)),
            (b"abcdef\n", Some(FinalNewline)),
            (b"a\r\nb\r\ncd", Some(Crlf)),
        ];
        for (file, want) in cases {
            assert_eq!(Resaved::of_tile(file, 6), want, "{}", file.escape_ascii());
        }
    }
}
