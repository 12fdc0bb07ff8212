//! Checks JSON's structure in one pass, and notes where its large values end so that they can be stepped over.
//!
//! No value is converted, so an odd one (`1e999`, `NaN`, half a surrogate pair, a raw tab) cannot make the document
//! unreadable. `serde_json` refuses those, and would have to scan a value again for each `$ref` that leads through it.

use std::borrow::Cow;

/// Deeper nesting leaves a document unread.
pub(super) const MAX_DEPTH: usize = 250;

/// Only containers this large and this near the root are noted, which keeps the notes under an eighth of the text.
const NOTED_BYTES: usize = 512;
const NOTED_DEPTH: usize = 8;

/// The start and end offsets of large containers, sorted by start.
pub(super) type Extents = Vec<(u32, u32)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// Not JSON, though it may be YAML's flow style.
    Syntax,
    /// The text is truncated, or exceeds a limit.
    Unread,
}

/// Checks that `text` is one complete value. Trailing commas are allowed.
pub(super) fn check(text: &[u8]) -> Result<Extents, Fault> {
    u32::try_from(text.len()).map_err(|_| Fault::Unread)?;
    let byte = |at: usize| text.get(at).copied().ok_or(Fault::Unread);
    let mut extents = Extents::new();
    // For each open container: its closing bracket, and its place in `extents`.
    let mut open: Vec<(u8, usize)> = Vec::new();
    let mut closer = 0;
    let mut at = skip_space(text, 0);
    loop {
        if open.is_empty() || byte(at)? != closer {
            if closer == b'}' {
                if byte(at)? != b'"' {
                    return Err(Fault::Syntax);
                }
                at = skip_space(text, string_end(text, at));
                if byte(at)? != b':' {
                    return Err(Fault::Syntax);
                }
                at = skip_space(text, at + 1);
            }
            match byte(at)? {
                b'"' => at = string_end(text, at),
                opener @ (b'{' | b'[') => {
                    closer = if opener == b'{' { b'}' } else { b']' };
                    open.push((closer, extents.len()));
                    if open.len() <= NOTED_DEPTH {
                        extents.push((at as u32, 0));
                    } else if open.len() > MAX_DEPTH {
                        return Err(Fault::Unread);
                    }
                    at = skip_space(text, at + 1);
                    continue;
                }
                first if is_bare(first) => at = bare_end(text, at),
                _ => return Err(Fault::Syntax),
            }
            at = skip_space(text, at);
        }
        loop {
            let Some(&(_, place)) = open.last() else {
                return if at == text.len() { Ok(extents) } else { Err(Fault::Syntax) };
            };
            match byte(at)? {
                b',' => break at = skip_space(text, at + 1),
                other if other != closer => return Err(Fault::Syntax),
                _ => at += 1,
            }
            match extents.get_mut(place) {
                Some((start, end)) if at - *start as usize >= NOTED_BYTES => *end = at as u32,
                _ => extents.truncate(place),
            }
            open.pop();
            closer = open.last().map_or(0, |outer| outer.0);
            at = skip_space(text, at);
        }
    }
}

#[inline]
pub(super) fn skip_space(text: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\n' | b'\r' | b'\t') = text.get(at) {
        at += 1;
    }
    at
}

/// The offset past the string that opens at `at`; the text's end if it never closes.
#[inline]
pub(super) fn string_end(text: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);
    at += 1;
    loop {
        // Eight bytes at a time: most strings are too short to repay a call to `memchr`.
        while let Some(chunk) = text.get(at..).and_then(<[u8]>::first_chunk) {
            let word = u64::from_le_bytes(*chunk);
            let hits = zero_bytes(word ^ (ONES * b'"' as u64)) | zero_bytes(word ^ (ONES * b'\\' as u64));
            if hits != 0 {
                at += hits.trailing_zeros() as usize / 8;
                break;
            }
            at += 8;
        }
        match text.get(at) {
            Some(b'"') => return at + 1,
            Some(b'\\') => at += 2,
            Some(_) => at += 1,
            None => return text.len(),
        }
    }
}

/// The offset past a number or a word such as `null`.
#[inline]
pub(super) fn bare_end(text: &[u8], mut at: usize) -> usize {
    while text.get(at).copied().is_some_and(is_bare) {
        at += 1;
    }
    at
}

/// The offset past the value at `at` in checked text, found by reading all of it.
pub(super) fn value_end(text: &[u8], mut at: usize) -> usize {
    let mut depth = 0_usize;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'"' => at = string_end(text, at),
            b'{' | b'[' => (depth, at) = (depth + 1, at + 1),
            b'}' | b']' => (depth, at) = (depth.saturating_sub(1), at + 1),
            _ if depth == 0 => at = bare_end(text, at + 1),
            _ => at += 1,
        }
        if depth == 0 {
            break;
        }
    }
    at
}

/// The text of a string, given with its quotes. One with a bad escape is left as written.
pub(super) fn unquote(quoted: &str) -> Cow<'_, str> {
    let inner = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    if inner.contains('\\') { serde_json::from_str(quoted).map_or(inner.into(), Cow::Owned) } else { inner.into() }
}

fn is_bare(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.')
}
