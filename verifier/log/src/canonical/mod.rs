//! Canonical JSON: RFC 8785, narrowed so that any language can write it with its stock encoder.
//!
//! - The text is one JSON value in UTF-8, with no byte-order mark and no white space outside strings.
//! - A number is an integer from -2^53 to 2^53, with no fraction, exponent, leading zero or `-0`.
//! - A string escapes `"` as `\"`, `\` as `\\`, and U+0008, 9, A, C and D as `\b`, `\t`, `\n`, `\f` and `\r`. Any other
//!   character below U+0020 is `\u00` and two lower-case hex digits. Nothing else is escaped or normalised.
//! - Member names are ASCII and strictly ascending, compared byte by byte once unescaped. So none comes twice.
//! - Arrays and objects nest at most [`MAX_DEPTH`] deep.
//!
//! So each value has exactly one encoding, and [`check`] tests for it. serde_json already writes that encoding for a
//! struct whose fields are declared in sorted order, which is what makes [`to_vec`] and [`parse`] fast.

mod formatter;
mod scan;

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use self::scan::Order;
use crate::spelled::excerpt;

pub(crate) const MAX_INTEGER: u64 = 1 << 53;
pub const MAX_DEPTH: usize = 100;
const MAX_SPARE: usize = 64 << 10;

thread_local! {
    /// [`parse`] encodes each record again, and would otherwise allocate for each.
    static SPARE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Byte offsets start at 0. Quoted input is truncated and safe to print.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CanonicalError {
    #[error("not canonical JSON at byte {at}: expected {expected}, found {found}")]
    Syntax { at: usize, expected: &'static str, found: String },
    #[error("not canonical JSON at byte {at}: expected a plain integer within 2^53, found {found}")]
    Number { at: usize, found: String },
    #[error("not canonical JSON at byte {at}: expected a member name in ASCII, found {name}")]
    NotAscii { at: usize, name: String },
    #[error("not canonical JSON at byte {at}: expected a member that sorts after {before}, found {name}")]
    Order { at: usize, name: String, before: String },
    #[error("not canonical JSON at byte {at}: it nests more than {MAX_DEPTH} deep")]
    TooDeep { at: usize },
    /// Canonical JSON, but not of the type asked for.
    #[error("wrong content near byte {at}: {reason}")]
    Shape { at: usize, reason: String },
    /// Canonical JSON that the type reads but would not write, as with an unknown member.
    #[error("wrong content at byte {at}: expected {expected}, found {found}")]
    Differs { at: usize, expected: String, found: String },
    #[error("the value has no canonical JSON: {0}")]
    Unwritable(String),
}

/// Encodes a value whose members already come in order, and refuses any other, naming the member.
///
/// serde_json turns a float that is not finite into `null` before it can be seen here. Any other float is refused.
pub fn to_vec<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, CanonicalError> {
    write(Vec::with_capacity(512), value)
}

fn write<T: Serialize + ?Sized>(mut bytes: Vec<u8>, value: &T) -> Result<Vec<u8>, CanonicalError> {
    if formatter::write(&mut bytes, value).map_err(unwritable)? == formatter::Verdict::NeedsFullCheck {
        check(&bytes)?;
    }
    Ok(bytes)
}

/// Parses a value, accepting only the exact bytes that [`to_vec`] would write for it.
///
/// A borrowed string that may hold an escape must be a `Cow`, not a `&str`.
pub fn parse<'a, T: Deserialize<'a> + Serialize>(bytes: &'a [u8]) -> Result<T, CanonicalError> {
    // Validating UTF-8 once for the whole text is cheaper than letting serde_json validate each string.
    let value = serde_json::from_str(utf8(bytes)?).map_err(|error| wrong_shape(bytes, &error))?;
    let mut buffer = SPARE_BUFFER.take();
    buffer.clear();
    buffer.reserve(bytes.len());
    match write(buffer, &value) {
        Ok(own) if own == bytes => {
            SPARE_BUFFER.set(if own.capacity() <= MAX_SPARE { own } else { Vec::new() });
            Ok(value)
        }
        own => Err(check(bytes).and(own).map_or_else(|error| error, |own| differs(&own, bytes))),
    }
}

/// Encodes a value whose members come in any order. Several times slower than [`to_vec`].
pub fn sort<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, CanonicalError> {
    // serde_jcs writes 1.0 as 1, rounds large integers and drops a repeated member. Its output would hide those errors,
    // so look for them in serde_json's output.
    let unsorted = serde_json::to_vec(value).map_err(unwritable)?;
    scan::scan(&unsorted, Order::Any)?;
    let sorted = serde_jcs::to_vec(value).map_err(unwritable)?;
    if sorted.len() != unsorted.len() {
        return Err(CanonicalError::Unwritable("an object has the same member twice".to_owned()));
    }
    Ok(sorted)
}

/// Checks that arbitrary bytes are canonical JSON. It builds no tree and allocates only for an error.
pub fn check(bytes: &[u8]) -> Result<(), CanonicalError> {
    utf8(bytes)?;
    scan::scan(bytes, Order::Ascending)
}

fn utf8(bytes: &[u8]) -> Result<&str, CanonicalError> {
    str::from_utf8(bytes).map_err(|error| {
        let at = error.valid_up_to();
        CanonicalError::Syntax { at, expected: "UTF-8", found: excerpt(&bytes[at..]) }
    })
}

#[cold]
fn wrong_shape(bytes: &[u8], error: &serde_json::Error) -> CanonicalError {
    const SHOWN: usize = 400;
    // Canonical JSON is one line, so a column is an offset.
    check(bytes).err().unwrap_or_else(|| {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        let mut reason = String::new();
        for c in message.chars().take(SHOWN) {
            if c.is_ascii() && !c.is_control() { reason.push(c) } else { reason.extend(c.escape_default()) }
        }
        CanonicalError::Shape { at: error.column().saturating_sub(1), reason }
    })
}

#[cold]
fn differs(expected: &[u8], found: &[u8]) -> CanonicalError {
    let at = expected.iter().zip(found).take_while(|(a, b)| a == b).count();
    CanonicalError::Differs { at, expected: excerpt(&expected[at..]), found: excerpt(&found[at..]) }
}

fn unwritable(error: serde_json::Error) -> CanonicalError {
    CanonicalError::Unwritable(error.to_string())
}

#[cfg(test)]
mod tests;
