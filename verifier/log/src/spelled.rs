//! Text helpers shared by the sealed formats. Each value has exactly one text form, and parsing it does not allocate.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use serde::{Deserializer, de};

pub(super) const EXCERPT_LEN: usize = 40;

/// Deserialises a string through `FromStr`, without allocating a `String`.
pub(super) fn deserialize<'de, D, T>(deserializer: D, what: &'static str) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: fmt::Display>,
{
    deserializer.deserialize_str(Parsing(what, PhantomData))
}

/// Reads decimal digits with no sign and no leading zero.
pub(super) fn decimal(digits: &[u8]) -> Option<u64> {
    if matches!(digits, [] | [b'0', _, ..]) { None } else { padded(digits) }
}

/// Reads decimal digits, allowing leading zeros.
pub(super) fn padded(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0u64, |sum, &digit| sum.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into()))
}

/// Bytes that the caller knows to be ASCII, as text.
pub(super) fn ascii(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}

/// The start of `bytes`, quoted and safe to print in an error.
pub(super) fn excerpt(bytes: &[u8]) -> String {
    match bytes.split_at_checked(EXCERPT_LEN) {
        _ if bytes.is_empty() => "nothing".to_owned(),
        Some((start, [_, ..])) => format!("`{}`...", printable(start)),
        _ => format!("`{}`", printable(bytes)),
    }
}

fn printable(bytes: &[u8]) -> String {
    let shown = |&byte: &u8| match byte {
        b' '..=b'~' => char::from(byte).to_string(),
        _ => byte.escape_ascii().to_string(),
    };
    bytes.iter().map(shown).collect()
}

struct Parsing<T>(&'static str, PhantomData<T>);

impl<T: FromStr<Err: fmt::Display>> de::Visitor<'_> for Parsing<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}
