//! Blanks a probe's known secrets, such as its cookies and session ids, wherever a server repeats them. This keeps them out
//! of the private store too.

use std::collections::BTreeMap;
use std::sync::Arc;

use sealgrade_model::holding::is_plain;
use sealgrade_model::listing::{Interface, Job, Listing};

/// Shorter values are not treated as secrets, because they would also match unrelated text.
const MIN_SECRET: usize = 8;
/// Each one costs a search of every body.
const MAX_SECRETS: usize = 256;
/// Past that limit, the words that are blanked are numbered from here, and so many of them can be restored.
const FIRST_UNKNOWN: usize = 10_000;
const MAX_RESTORED: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Echoes {
    secrets: Vec<Arc<str>>,
    /// There were more secrets than are kept, so whatever looks like a token is blanked.
    has_overflowed: bool,
}

/// The secrets that were blanked in one response, each with the digits that took its place.
#[derive(Default)]
pub(super) struct Blanked(BTreeMap<Arc<str>, String>);

impl Echoes {
    /// Adds one of the few secrets that a response or the operator can give.
    pub fn add(&mut self, secret: &str) {
        if secret.len() >= MIN_SECRET && !self.knows(secret) {
            self.secrets.push(secret.into());
        }
    }

    /// Adds a value of which a server may send any number, if it looks like a token.
    pub fn add_token(&mut self, value: &str) {
        if is_token_like(value) && !self.knows(value) {
            self.has_overflowed |= self.secrets.len() >= MAX_SECRETS;
            self.secrets.extend((!self.has_overflowed).then(|| value.into()));
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.has_overflowed |= other.has_overflowed;
        // The other began as a copy of this one, so most of its secrets are known, and in the same order.
        let shared = self.secrets.iter().zip(&other.secrets).take_while(|(ours, theirs)| ours == theirs).count();
        for secret in other.secrets.iter().skip(shared) {
            if is_token_like(secret) { self.add_token(secret) } else { self.add(secret) }
        }
    }

    /// Overwrites each secret with as many digits: zeros, and then its number. What the listing says is no secret, and a
    /// document must still be seen to name it.
    pub fn blank(&self, listing: &Listing, bytes: &mut [u8], blanked: &mut Blanked) {
        for (number, secret) in self.secrets.iter().enumerate() {
            let (finder, mut from) = (memchr::memmem::Finder::new(&**secret), 0);
            if finder.find(bytes).is_none() || is_in_listing(listing, secret) {
                continue;
            }
            let filler = filler(number, secret.len());
            while let Some(offset) = finder.find(&bytes[from..]) {
                from += offset + secret.len();
                bytes[from - secret.len()..from].copy_from_slice(filler.as_bytes());
            }
            blanked.0.insert(secret.clone(), filler);
        }
        if self.has_overflowed {
            blank_every_token(listing, bytes, blanked);
        }
    }

    pub fn blank_text(&self, listing: &Listing, text: &mut String, blanked: &mut Blanked) {
        let mut bytes = std::mem::take(text).into_bytes();
        self.blank(listing, &mut bytes, blanked);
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
        if !value.contains('0') {
            return value.to_owned();
        }
        // A short filler may be the end of a longer one.
        let mut longest_first: Vec<_> = self.0.iter().filter(|(_, filler)| value.contains(*filler)).collect();
        longest_first.sort_by_key(|(_, filler)| std::cmp::Reverse(filler.len()));
        longest_first.into_iter().fold(value.to_owned(), |value, (secret, filler)| value.replace(filler, secret))
    }
}

fn blank_every_token(listing: &Listing, bytes: &mut [u8], blanked: &mut Blanked) {
    for word in bytes.split_mut(|byte| !byte.is_ascii_alphanumeric() && !b"-_+".contains(byte)) {
        let Some(token) = str::from_utf8(word).ok().filter(|word| is_token_like(word)) else { continue };
        if !is_in_listing(listing, token) {
            // Each would slow every value's restoring, so past a limit they share a filler and are not sent back.
            let filler = match blanked.0.len() {
                count @ ..MAX_RESTORED => {
                    blanked.0.entry(token.into()).or_insert_with(|| filler(FIRST_UNKNOWN + count, token.len())).clone()
                }
                _ => "9".repeat(token.len()),
            };
            word.copy_from_slice(filler.as_bytes());
        }
    }
}

fn filler(number: usize, length: usize) -> String {
    "0".repeat(length - MIN_SECRET) + &format!("{number:0MIN_SECRET$}")
}

fn is_in_listing(listing: &Listing, text: &str) -> bool {
    let names_it = |interface: &Interface| matches!(&interface.job, Job::Mcp(job) if job.tool.contains(text));
    listing.urls().any(|url| url.as_str().contains(text)) || listing.interfaces.iter().any(names_it)
}

/// Whether a value looks like a token. A word, a region, a host or a URL in a cookie is only a preference, and blanking it
/// could change what a document says.
fn is_token_like(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let is_one_word = !value.contains(['.', '/', ' ']) || (value.len() >= 40 && !value.contains("://"));
    value.len() >= MIN_SECRET
        && has(u8::is_ascii_alphabetic)
        && (has(u8::is_ascii_digit) || value.len() >= 24)
        && is_one_word
        && !is_plain(value)
        // Payment offers are read by this name.
        && value != "x402Version"
}
