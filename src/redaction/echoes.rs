//! Blanks a probe's known secrets, such as its cookies and session ids, wherever a server repeats them. This keeps them out
//! of the private store too, and out of a URL in which one would pass for a word.

use std::sync::Arc;

/// Shorter values are not treated as secrets, because they would also match unrelated text.
const MIN_SECRET: usize = 8;
/// Each one costs a search of every body.
const MAX_SECRETS: usize = 256;

#[derive(Clone, Default)]
pub(super) struct Echoes {
    secrets: Vec<Arc<str>>,
    /// There were more secrets than are kept, so whatever looks like a token is blanked.
    has_overflowed: bool,
}

/// The secrets that were blanked in one response, each with the digits that took its place.
#[derive(Default)]
pub(super) struct Blanked(Vec<(String, Arc<str>)>);

impl Echoes {
    /// Adds one of the few secrets that a response or the operator can give.
    pub fn add(&mut self, secret: &str) {
        if secret.len() >= MIN_SECRET && !self.knows(secret) {
            self.secrets.push(secret.into());
        }
    }

    /// Adds a value of which a server may send any number, if it looks like a token.
    pub fn add_token(&mut self, value: &str) {
        if value.len() >= MIN_SECRET && is_token_like(value.as_bytes()) && !self.knows(value) {
            self.has_overflowed |= self.secrets.len() >= MAX_SECRETS;
            self.secrets.extend((!self.has_overflowed).then(|| value.into()));
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.has_overflowed |= other.has_overflowed;
        // The other began as a copy of this one, so most of its secrets are known, and in the same order.
        let shared = self.secrets.iter().zip(&other.secrets).take_while(|(ours, theirs)| ours == theirs).count();
        for secret in other.secrets.iter().skip(shared) {
            if is_token_like(secret.as_bytes()) { self.add_token(secret) } else { self.add(secret) }
        }
    }

    pub fn forget(&mut self, is_public: impl Fn(&str) -> bool) {
        self.secrets.retain(|secret| !is_public(secret));
    }

    /// Overwrites each secret with as many digits: zeros, and then its number.
    pub fn blank(&self, bytes: &mut [u8], blanked: &mut Blanked) {
        for (number, secret) in self.secrets.iter().enumerate() {
            let (finder, mut from) = (memchr::memmem::Finder::new(&**secret), 0);
            let digits = || "0".repeat(secret.len() - MIN_SECRET) + &format!("{number:0MIN_SECRET$}");
            let mut filler = None;
            while let Some(offset) = finder.find(&bytes[from..]) {
                from += offset + secret.len();
                bytes[from - secret.len()..from].copy_from_slice(filler.get_or_insert_with(digits).as_bytes());
            }
            blanked.0.extend(filler.map(|filler| (filler, secret.clone())));
        }
        if self.has_overflowed {
            let words = bytes.split_mut(|byte| !byte.is_ascii_alphanumeric() && !b"-_+%".contains(byte));
            words.filter(|value| value.len() >= MIN_SECRET && is_token_like(value)).for_each(|value| value.fill(b'0'));
        }
    }

    pub fn blank_text(&self, text: &mut String, blanked: &mut Blanked) {
        let mut bytes = std::mem::take(text).into_bytes();
        self.blank(&mut bytes, blanked);
        // Only whole characters were overwritten.
        *text = String::from_utf8(bytes).unwrap_or_default();
    }

    fn knows(&self, secret: &str) -> bool {
        self.secrets.iter().any(|known| **known == *secret)
    }
}

impl Blanked {
    /// A value as the server wrote it, so that a request can carry it back.
    pub fn restore(&self, value: &str) -> String {
        // A short filler may be the end of a longer one.
        let mut longest_first: Vec<_> = self.0.iter().filter(|(filler, _)| value.contains(filler)).collect();
        longest_first.sort_by_key(|(filler, _)| std::cmp::Reverse(filler.len()));
        longest_first.into_iter().fold(value.to_owned(), |value, (filler, secret)| value.replace(filler, secret))
    }
}

/// Whether a value looks like a token. A word, a host or a URL in a cookie is only a preference, and blanking it could
/// change what a document says.
fn is_token_like(value: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let is_url = memchr::memmem::find(value, b"://").is_some();
    let is_one_word = !has(|byte| b"./ ".contains(byte)) || (value.len() >= 40 && !is_url);
    has(u8::is_ascii_alphabetic) && (has(u8::is_ascii_digit) || value.len() >= 24) && is_one_word
}
