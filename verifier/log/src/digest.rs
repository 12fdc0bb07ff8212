//! A digest is SHA-256, written `sha256:` and 64 lower-case hex digits. No other form is accepted, so two digests are
//! equal exactly when their texts are.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use crate::spelled;

/// The SHA-256 of some bytes. It sorts as its text does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("not a digest: write `sha256:` and 64 lower-case hex digits")]
pub struct DigestError;

impl Digest {
    pub(super) const TEXT_LEN: usize = PREFIX.len() + 64;

    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// The 64 digits alone, as in a file's name.
    pub fn hex(&self) -> String {
        hex::encode(self.0)
    }

    /// Reads 64 lower-case hex digits.
    pub fn from_hex(digits: &str) -> Option<Self> {
        Self::from_digits(digits.as_bytes())
    }

    pub(super) fn from_text(text: &[u8]) -> Option<Self> {
        Self::from_digits(text.strip_prefix(PREFIX)?)
    }

    pub(super) fn text(&self) -> [u8; Self::TEXT_LEN] {
        let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
        let mut text = [0; Self::TEXT_LEN];
        let (prefix, digits) = text.split_at_mut(PREFIX.len());
        prefix.copy_from_slice(PREFIX);
        for (pair, byte) in digits.as_chunks_mut().0.iter_mut().zip(self.0) {
            *pair = [digit(byte >> 4), digit(byte & 15)];
        }
        text
    }

    // The hex crate is not used here: it accepts upper case, and it branches on every digit, which is slow on random
    // digits.
    fn from_digits(digits: &[u8]) -> Option<Self> {
        let digits: &[u8; 64] = digits.try_into().ok()?;
        let valid = digits.iter().fold(true, |valid, d| valid & (d.is_ascii_digit() | (b'a'..=b'f').contains(d)));
        let nibble = |digit: u8| (digit & 15) + 9 * ((digit >> 6) & 1);
        valid.then(|| Self(std::array::from_fn(|i| (nibble(digits[2 * i]) << 4) | nibble(digits[2 * i + 1]))))
    }
}

const PREFIX: &[u8] = b"sha256:";

impl FromStr for Digest {
    type Err = DigestError;

    fn from_str(text: &str) -> Result<Self, DigestError> {
        Self::from_text(text.as_bytes()).ok_or(DigestError)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(spelled::ascii(&self.text()))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(spelled::ascii(&self.text()))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        spelled::deserialize(deserializer, "a digest")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    #[test]
    fn a_digest_has_one_spelling() {
        let (digest, text) = (Digest::of(b"abc"), format!("sha256:{ABC}"));
        assert_eq!((digest.hex(), digest.to_string()), (ABC.to_owned(), text.clone()));
        assert_eq!(serde_json::to_value(digest).unwrap(), text);
        assert_eq!(serde_json::from_value::<Digest>(text.clone().into()).unwrap(), digest);
        for other in [ABC, &text.to_uppercase(), &text[..70], &format!("{text}0"), &format!(" {text}"), ""] {
            assert_eq!(other.parse::<Digest>(), Err(DigestError), "{other}");
        }
    }

    #[test]
    fn digits_are_lower_case_hex_and_nothing_else() {
        for byte in 0..=u8::MAX {
            let digest = Digest::from_bytes([byte; 32]);
            assert_eq!(digest.to_string(), format!("sha256:{}", hex::encode([byte; 32])));
            assert_eq!(Digest::from_hex(&digest.hex()), Some(digest));
            for at in [0, 33, 63] {
                let mut digits = [b'0'; 64];
                digits[at] = byte;
                assert_eq!(Digest::from_digits(&digits).is_some(), b"0123456789abcdef".contains(&byte), "{byte}");
            }
        }
    }
}
