//! Normalizes paths and URLs to bytes, so that equivalent spellings compare equal. Each template becomes a marker byte.
//!
//! The markers are bytes that UTF-8 never uses, so no document can contain one.

use super::document::Document;

/// Matches one or more bytes within a segment.
pub(super) const ONE: u8 = 0xff;
/// Matches any run of bytes, which may be empty or contain slashes.
pub(super) const ANY: u8 = 0xfe;
/// A listing's placeholder. Only a template matches it.
pub(super) const HOLE: u8 = 0xfd;
/// `%2F`, which does not end a segment.
const ENCODED_SLASH: u8 = 0xfc;

pub(super) enum Piece<'a> {
    Text(&'a str),
    /// The text between braces.
    Template(&'a str),
}

/// Splits text at its `{name}`s. Doubled braces count as one pair, and an unclosed one is text.
pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let open = text.bytes().position(|byte| byte == b'{');
        let (piece, rest) = match open {
            _ if text.is_empty() => return None,
            Some(0) => match text.trim_start_matches('{').split_once('}') {
                Some((name, rest)) => (Piece::Template(name), rest.trim_start_matches('}')),
                None => (Piece::Text(text), ""),
            },
            _ => text.split_at_checked(open.unwrap_or(text.len())).map(|(head, rest)| (Piece::Text(head), rest))?,
        };
        text = rest;
        Some(piece)
    })
}

/// Decodes a path and gives each segment one slash before it. The root is empty.
pub(super) fn normal(path: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(path.len() + 1);
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    for mut segment in path.split(|&byte| byte == b'/').filter(|segment| !segment.is_empty()) {
        out.push(b'/');
        while let [first, rest @ ..] = segment {
            segment = rest;
            if let (b'%', [high, low, rest @ ..]) = (first, rest)
                && let Some((high, low)) = digit(high).zip(digit(low))
            {
                let byte = (high * 16 + low) as u8;
                out.push(if byte == b'/' { ENCODED_SLASH } else { byte.min(ENCODED_SLASH - 1) });
                segment = rest;
            } else {
                out.push(*first);
            }
        }
    }
    out
}

/// A normalized path's segments, last first.
pub(super) fn segments(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.rsplit(|&byte| byte == b'/').filter(|segment| !segment.is_empty())
}

pub(super) fn is_wild(byte: &u8) -> bool {
    matches!(*byte, ONE | ANY)
}

/// Whether `pattern` matches all of `text`. It never backtracks, and the work is charged to the document's budget.
pub(super) fn matches(pattern: &[u8], text: &[u8], document: &Document) -> bool {
    let plain = pattern.iter().position(is_wild).unwrap_or(pattern.len());
    let (head, pattern) = pattern.split_at(plain);
    let Some(text) = text.strip_prefix(head) else { return false };
    match pattern {
        [] => return text.is_empty(),
        [ONE] => return !text.is_empty() && !text.contains(&b'/'),
        [.., last] if !is_wild(last) && text.last() != Some(last) => return false,
        _ if !document.spend((pattern.len() + 8) * (text.len() + 8)) => return false,
        _ => {}
    }
    // `empty`: the pattern so far matches the empty string. `reached[i]`: it matches `text[..=i]`.
    let mut empty = true;
    let mut reached = vec![false; text.len()];
    for &mark in pattern {
        let mut before = empty;
        empty &= mark == ANY;
        let mut running = empty;
        for (cell, &byte) in reached.iter_mut().zip(text) {
            running = match mark {
                ANY => running || *cell,
                ONE => (running || before) && byte != b'/',
                _ => before && byte == mark,
            };
            before = std::mem::replace(cell, running);
        }
    }
    reached.last().copied().unwrap_or(empty)
}
