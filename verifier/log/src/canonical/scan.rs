//! The grammar of canonical JSON, as one pass over bytes that are known to be UTF-8.

use super::{CanonicalError, MAX_DEPTH, MAX_INTEGER};
use crate::spelled::{decimal, excerpt};

/// The order that an object's members must be in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Ascending,
    Any,
}

pub(super) fn scan(bytes: &[u8], order: Order) -> Result<(), CanonicalError> {
    let mut scanner = Scanner { len: bytes.len(), rest: bytes, order };
    scanner.value(0)?;
    if scanner.rest.is_empty() { Ok(()) } else { Err(scanner.expected("the end")) }
}

struct Scanner<'a> {
    len: usize,
    rest: &'a [u8],
    order: Order,
}

impl<'a> Scanner<'a> {
    fn value(&mut self, depth: usize) -> Result<(), CanonicalError> {
        match self.rest.first() {
            Some(b'{' | b'[') if depth == MAX_DEPTH => Err(CanonicalError::TooDeep { at: self.at() }),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b'"') => self.string().map(drop),
            _ if self.eat(b"{") => self.members(depth + 1),
            _ if self.eat(b"[") => self.items(depth + 1),
            _ if self.eat(b"null") || self.eat(b"true") || self.eat(b"false") => Ok(()),
            _ => Err(self.expected("a value")),
        }
    }

    fn members(&mut self, depth: usize) -> Result<(), CanonicalError> {
        let mut before = None;
        while !self.eat(b"}") {
            if before.is_some() {
                self.require(b",", "`,` or `}`")?;
            }
            let at = self.at();
            let name = self.string()?;
            if !name.is_ascii() {
                return Err(CanonicalError::NotAscii { at, name: excerpt(name) });
            }
            if let Some(before) = before.replace(name)
                && self.order == Order::Ascending
                && unescaped(before).ge(unescaped(name))
            {
                return Err(CanonicalError::Order { at, name: excerpt(name), before: excerpt(before) });
            }
            self.require(b":", "`:`")?;
            self.value(depth)?;
        }
        Ok(())
    }

    fn items(&mut self, depth: usize) -> Result<(), CanonicalError> {
        if self.eat(b"]") {
            return Ok(());
        }
        self.value(depth)?;
        while self.eat(b",") {
            self.value(depth)?;
        }
        self.require(b"]", "`,` or `]`")
    }

    fn number(&mut self) -> Result<(), CanonicalError> {
        let at = self.at();
        let number = self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'));
        match decimal(number.strip_prefix(b"-").unwrap_or(number)) {
            Some(..=MAX_INTEGER) if number != b"-0" => Ok(()),
            _ => Err(CanonicalError::Number { at, found: excerpt(number) }),
        }
    }

    /// Returns the bytes between the quotes, still escaped.
    fn string(&mut self) -> Result<&'a [u8], CanonicalError> {
        self.require(b"\"", "`\"`")?;
        let start = self.rest;
        loop {
            self.take_while(|byte| byte >= b' ' && byte != b'"' && byte != b'\\');
            match self.rest {
                [b'"', rest @ ..] => {
                    self.rest = rest;
                    return Ok(&start[..start.len() - rest.len() - 1]);
                }
                [b'\\', rest @ ..] => {
                    (_, self.rest) = escape(rest).ok_or_else(|| self.expected("a character in its shortest form"))?;
                }
                _ => return Err(self.expected("the rest of a string, with control characters escaped")),
            }
        }
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| wanted(byte)).count());
        taken
    }

    fn eat<const N: usize>(&mut self, token: &[u8; N]) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, token: &[u8; 1], what: &'static str) -> Result<(), CanonicalError> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn at(&self) -> usize {
        self.len - self.rest.len()
    }

    #[cold]
    fn expected(&self, expected: &'static str) -> CanonicalError {
        CanonicalError::Syntax { at: self.at(), expected, found: excerpt(self.rest) }
    }
}

/// Decodes the escape after a backslash. Returns the byte that it encodes and the remaining text.
fn escape(text: &[u8]) -> Option<(u8, &[u8])> {
    match text {
        [byte @ (b'"' | b'\\'), rest @ ..] => Some((*byte, rest)),
        [b'b', rest @ ..] => Some((0x08, rest)),
        [b't', rest @ ..] => Some((b'\t', rest)),
        [b'n', rest @ ..] => Some((b'\n', rest)),
        [b'f', rest @ ..] => Some((0x0c, rest)),
        [b'r', rest @ ..] => Some((b'\r', rest)),
        [b'u', b'0', b'0', high @ (b'0' | b'1'), low @ (b'0'..=b'9' | b'a'..=b'f'), rest @ ..] => {
            let byte = (high - b'0') * 16 + char::from(*low).to_digit(16)? as u8;
            (!matches!(byte, 0x08 | b'\t' | b'\n' | 0x0c | b'\r')).then_some((byte, rest))
        }
        _ => None,
    }
}

fn unescaped(mut text: &[u8]) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let (&first, rest) = text.split_first()?;
        let byte;
        (byte, text) = if first == b'\\' { escape(rest)? } else { (first, rest) };
        Some(byte)
    })
}
