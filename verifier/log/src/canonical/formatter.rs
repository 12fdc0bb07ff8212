//! Writes serde_json's compact encoding, and flags any output that might not be canonical.
//!
//! This check must be cheap and must never pass bad output, but false alarms are fine. Anything that it cannot decide
//! quickly, such as two long names with the same prefix, is flagged. The caller then checks the bytes against the full
//! grammar.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};

use super::MAX_INTEGER;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Canonical,
    NeedsFullCheck,
}

pub(super) fn write<T: Serialize + ?Sized>(writer: impl Write, value: &T) -> serde_json::Result<Verdict> {
    let mut formatter = CheckingFormatter::default();
    value.serialize(&mut Serializer::with_formatter(writer, &mut formatter))?;
    Ok(if formatter.needs_full_check { Verdict::NeedsFullCheck } else { Verdict::Canonical })
}

const CHECKED_DEPTH: usize = 12;
const HIGH_BITS: u128 = u128::from_be_bytes([0x80; 16]);

#[derive(Default)]
struct CheckingFormatter {
    needs_full_check: bool,
    depth: usize,
    in_name: bool,
    /// The [`rank`] of the name being written; 0 if it has none.
    name: u128,
    /// The rank of the latest name at each depth.
    latest: [u128; CHECKED_DEPTH],
}

impl CheckingFormatter {
    #[inline]
    fn open(&mut self) {
        self.depth += 1;
        match self.latest.get_mut(self.depth) {
            Some(latest) => *latest = 0,
            None => self.needs_full_check = true,
        }
    }
}

/// A name's first 16 bytes as a number: the name with the higher rank sorts later.
#[inline]
fn rank(name: &[u8]) -> u128 {
    // Two loads that may overlap cover the name. That is quicker than a loop, or a call to copy it.
    let len = name.len().min(16);
    let name = &name[..len];
    let (start, end) = if let Some((start, end)) = name.first_chunk().zip(name.last_chunk()) {
        (u128::from(u64::from_be_bytes(*start)) << 64, u128::from(u64::from_be_bytes(*end)))
    } else if let Some((start, end)) = name.first_chunk().zip(name.last_chunk()) {
        (u128::from(u32::from_be_bytes(*start)) << 96, u128::from(u32::from_be_bytes(*end)))
    } else {
        (0, name.iter().fold(0, |rank, byte| rank << 8 | u128::from(*byte)))
    };
    start | end.unbounded_shl(8 * (16 - len as u32))
}

/// Defines formatter methods that write a value as serde_json does, and flag the output if the condition is true.
macro_rules! flag {
    ($($method:ident($value:ident: $type:ty) if $condition:expr;)*) => {$(
        #[inline]
        fn $method<W: Write + ?Sized>(&mut self, writer: &mut W, $value: $type) -> io::Result<()> {
            self.needs_full_check |= $condition;
            CompactFormatter.$method(writer, $value)
        }
    )*};
}

impl Formatter for &mut CheckingFormatter {
    flag! {
        write_u64(value: u64) if value > MAX_INTEGER;
        write_i64(value: i64) if value.unsigned_abs() > MAX_INTEGER;
        write_u128(value: u128) if true;
        write_i128(value: i128) if true;
        write_f32(value: f32) if true;
        write_f64(value: f64) if true;
        write_number_str(value: &str) if true;
        write_raw_fragment(value: &str) if true;
    }

    #[inline]
    fn write_string_fragment<W: Write + ?Sized>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        if self.in_name {
            let earlier = std::mem::replace(&mut self.name, rank(fragment.as_bytes()));
            let is_ascii = if fragment.len() <= 16 { self.name & HIGH_BITS == 0 } else { fragment.is_ascii() };
            self.needs_full_check |= earlier != 0 || !is_ascii;
        }
        writer.write_all(fragment.as_bytes())
    }

    #[inline]
    fn write_char_escape<W: Write + ?Sized>(&mut self, writer: &mut W, escape: CharEscape) -> io::Result<()> {
        self.needs_full_check |= self.in_name;
        CompactFormatter.write_char_escape(writer, escape)
    }

    #[inline]
    fn begin_object_key<W: Write + ?Sized>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
        (self.in_name, self.name) = (true, 0);
        CompactFormatter.begin_object_key(writer, first)
    }

    #[inline]
    fn end_object_key<W: Write + ?Sized>(&mut self, _: &mut W) -> io::Result<()> {
        self.in_name = false;
        if let Some(latest) = self.latest.get_mut(self.depth) {
            self.needs_full_check |= self.name <= *latest;
            *latest = self.name;
        }
        Ok(())
    }

    #[inline]
    fn begin_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open();
        writer.write_all(b"{")
    }

    #[inline]
    fn end_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth -= 1;
        writer.write_all(b"}")
    }

    #[inline]
    fn begin_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.open();
        writer.write_all(b"[")
    }

    #[inline]
    fn end_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth -= 1;
        writer.write_all(b"]")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rank_is_the_first_sixteen_bytes_padded_with_zeros() {
        let name = b"abcdefghijklmnopqrs";
        for len in 0..=name.len() {
            let padded = std::array::from_fn(|position| name[..len].get(position).copied().unwrap_or(0));
            assert_eq!(super::rank(&name[..len]), u128::from_be_bytes(padded), "{len}");
        }
    }
}
