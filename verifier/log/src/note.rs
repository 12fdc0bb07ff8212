//! Ed25519 keys in the forms of C2SP signed-note (<https://c2sp.org/signed-note>) and Go's `sumdb/note`.
//!
//! ```text
//! NAME+ID+base64(0x01 || public key)           the verifier key
//! PRIVATE+KEY+NAME+ID+base64(0x01 || seed)     the signing key
//! ```
//!
//! - `NAME` is the log's origin. It is not empty, and holds no `+`, white space or control character.
//! - `ID` is the first 4 bytes of SHA-256(NAME || 0x0A || 0x01 || public key), in hex.
//! - Base64 is standard and padded. It may contain `+`, so split a key only at the first two `+` after the prefix.
//! - Signatures are RFC 8032's, checked strictly: a scalar that is not reduced, or a point of small order, is refused.

use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::{Signature, Signer as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Digest, spelled};

/// The operator's secret key. It has no `Display` and no serde form, so only [`expose`](Self::expose) reveals it.
#[derive(Clone)]
pub struct SigningKey {
    secret: ed25519_dalek::SigningKey,
    verifier: VerifierKey,
}

#[derive(Clone, PartialEq, Eq)]
pub struct VerifierKey {
    name: String,
    id: KeyId,
    public: ed25519_dalek::VerifyingKey,
}

/// No variant quotes the input, since any text passed as a key may be a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    #[error("the name is empty: use a host and path of your own, such as grades.example.org/log")]
    EmptyName,
    #[error("the name holds {0:?}: write it with no `+`, space or control character, such as grades.example.org/log")]
    NameCharacter(char),
    #[error("this is a private signing key: keep it secret, and give the verifier key that `sealgrade key` prints")]
    PrivateAsVerifier,
    #[error("this is a verifier key, which cannot sign: give the signing key, which starts with PRIVATE+KEY+")]
    VerifierAsPrivate,
    #[error("not a verifier key: give the one line NAME+ID+BASE64 that `sealgrade key` prints")]
    NotVerifierKey,
    #[error("not a signing key: give the one line PRIVATE+KEY+NAME+ID+BASE64 that `sealgrade init` wrote")]
    NotSigningKey,
    #[error("the key's last part is not 44 characters of base64: copy the whole key again, on one line")]
    Material,
    #[error("the key is not an Ed25519 key: give the log's own key")]
    Algorithm,
    #[error("the key's id does not match its name and content: copy the key again, unchanged")]
    WrongId,
    #[error("the key is not a usable Ed25519 public key: ask the log's operator for the right one")]
    Unusable,
}

/// Checks a key's name, which is also a log's origin.
pub fn check_name(name: &str) -> Result<(), KeyError> {
    match name.chars().find(|&c| c == '+' || c == BOM || c.is_whitespace() || c.is_control()) {
        Some(c) => Err(KeyError::NameCharacter(c)),
        None if name.is_empty() => Err(KeyError::EmptyName),
        None => Ok(()),
    }
}

impl SigningKey {
    /// `seed` must be 32 bytes from a secure random source.
    pub fn from_seed(name: &str, seed: [u8; 32]) -> Result<Self, KeyError> {
        check_name(name)?;
        let secret = ed25519_dalek::SigningKey::from_bytes(&seed);
        let public = secret.verifying_key();
        Ok(Self {
            secret,
            verifier: VerifierKey { name: name.to_owned(), id: key_id(name, ED25519, public.as_bytes()), public },
        })
    }

    /// The secret line for the key's file, without a newline.
    pub fn expose(&self) -> String {
        format!("{PRIVATE}{}", self.verifier.line(self.secret.as_bytes()))
    }

    pub fn verifier(&self) -> VerifierKey {
        self.verifier.clone()
    }

    pub fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.secret.sign(message).to_bytes()
    }
}

impl VerifierKey {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the two have the same public key, ignoring their names.
    pub fn has_same_holder(&self, other: &Self) -> bool {
        self.public == other.public
    }

    #[must_use]
    pub fn verify(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        self.public.verify_strict(message, &Signature::from_bytes(signature)).is_ok()
    }

    /// Reads an Ed25519 public key whose first byte is `kind`.
    pub(super) fn of_type(text: &str, kind: u8) -> Result<Self, KeyError> {
        if text.contains(PRIVATE) {
            return Err(KeyError::PrivateAsVerifier);
        }
        let (name, id, public) = split(trim(text), kind, KeyError::NotVerifierKey)?;
        if key_id(name, kind, &public) != id {
            return Err(KeyError::WrongId);
        }
        let public = ed25519_dalek::VerifyingKey::from_bytes(&public).ok().filter(|public| !public.is_weak());
        Ok(Self { name: name.to_owned(), id, public: public.ok_or(KeyError::Unusable)? })
    }

    pub(super) fn public(&self) -> &[u8; 32] {
        self.public.as_bytes()
    }

    pub(super) fn id(&self) -> KeyId {
        self.id
    }

    fn line(&self, material: &[u8; 32]) -> String {
        format!("{}+{}+{}", self.name, hex::encode(self.id), STANDARD.encode([&[ED25519][..], material].concat()))
    }
}

pub(super) type KeyId = [u8; 4];

pub(super) const PRIVATE: &str = "PRIVATE+KEY+";
const ED25519: u8 = 1;
const BOM: char = '\u{feff}';

pub(super) fn key_id(name: &str, kind: u8, public: &[u8; 32]) -> KeyId {
    let [a, b, c, d, ..] = *Digest::of(&[name.as_bytes(), &[b'\n', kind], public].concat()).as_bytes();
    [a, b, c, d]
}

/// Strips white space and surrounding quotes, which `.env` files and `cmd.exe` leave on a value. A valid key never ends
/// in a quote.
fn trim(text: &str) -> &str {
    let text = crate::text::trim(text);
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// Parses `NAME+ID+BASE64`. Returns the error `misshapen` if the text does not have that shape.
fn split(text: &str, kind: u8, misshapen: KeyError) -> Result<(&str, KeyId, [u8; 32]), KeyError> {
    let (name, rest) = text.split_once('+').ok_or(misshapen)?;
    let (digits, material) = rest.split_once('+').ok_or(misshapen)?;
    let mut id = KeyId::default();
    hex::decode_to_slice(digits, &mut id).map_err(|_| misshapen)?;
    check_name(name)?;
    match STANDARD.decode(material).as_deref() {
        Ok([found, key @ ..]) if *found == kind => Ok((name, id, key.try_into().map_err(|_| KeyError::Material)?)),
        Ok([_, ..]) => Err(KeyError::Algorithm),
        _ => Err(KeyError::Material),
    }
}

impl FromStr for SigningKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let Some(line) = trim(text).strip_prefix(PRIVATE) else {
            return Err(text.parse::<VerifierKey>().map_or(KeyError::NotSigningKey, |_| KeyError::VerifierAsPrivate));
        };
        let (name, id, seed) = split(line, ED25519, KeyError::NotSigningKey)?;
        let key = Self::from_seed(name, seed)?;
        if key.verifier.id == id { Ok(key) } else { Err(KeyError::WrongId) }
    }
}

impl FromStr for VerifierKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        Self::of_type(text, ED25519)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").field("verifier", &self.verifier).finish_non_exhaustive()
    }
}

impl fmt::Display for VerifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line(self.public.as_bytes()))
    }
}

impl fmt::Debug for VerifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for VerifierKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for VerifierKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        spelled::deserialize(deserializer, "a verifier key")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // The published example of Go's golang.org/x/mod/sumdb/note.
    const SIGNING: &str = "PRIVATE+KEY+PeterNeumann+c74f20a3+AYEKFALVFGyNhPJEMzD1QIDr+Y7hfZx09iUvxdXHKDFz";
    const VERIFIER: &str = "PeterNeumann+c74f20a3+ARpc2QcUPDhMQegwxbzhKqiBfsVkmqq/LDE4izWy10TW";
    const TEXT: &[u8] =
        b"If you think cryptography is the answer to your problem,\nthen you don't know what your problem is.\n";
    const SIGNATURE: &str =
        "x08go/ZJkuBS9UG/SffcvIAQxVBtiFupLLr8pAcElZInNIuGUgYN1FFYC2pZSNXgKvqfqdngotpRZb6KE6RyyBwJnAM=";

    #[test]
    fn keys_and_signatures_match_gos() {
        let key: SigningKey = SIGNING.parse().unwrap();
        let (verifier, signature) = (key.verifier(), key.sign(TEXT));
        assert_eq!(key.expose(), SIGNING);
        assert_eq!(serde_json::to_value(&verifier).unwrap(), VERIFIER);
        assert_eq!(serde_json::from_value::<VerifierKey>(VERIFIER.into()).unwrap(), verifier);
        assert_eq!(STANDARD.encode([&verifier.id()[..], &signature].concat()), SIGNATURE);
        assert!(verifier.verify(TEXT, &signature) && !verifier.verify(&TEXT[1..], &signature));
        assert_eq!(format!("{key:?}"), format!("SigningKey {{ verifier: {VERIFIER}, .. }}"));
    }

    #[test]
    fn a_key_reads_as_an_editor_saved_it() {
        assert_eq!(format!("\u{feff} {SIGNING}\r\n").parse::<SigningKey>().unwrap().expose(), SIGNING);
        assert_eq!(format!("\u{feff}\t{VERIFIER}\n\n").parse::<VerifierKey>().unwrap().to_string(), VERIFIER);
    }

    #[test]
    fn a_wrong_key_says_what_is_wrong() {
        let mut identity = [0; 32];
        identity[0] = 1;
        let weak =
            VerifierKey { id: key_id("PeterNeumann", ED25519, &identity), ..VERIFIER.parse().unwrap() }.line(&identity);
        let verifiers = [
            ("", KeyError::NotVerifierKey),
            ("records/key.txt", KeyError::NotVerifierKey),
            (SIGNING, KeyError::PrivateAsVerifier),
            (&format!("KEY=\"{SIGNING}\""), KeyError::PrivateAsVerifier),
            (&SIGNING[PRIVATE.len()..], KeyError::WrongId),
            (&VERIFIER.replace("Peter", "peter"), KeyError::WrongId),
            (&VERIFIER.replace("Peter", "Peter "), KeyError::NameCharacter(' ')),
            (&VERIFIER.replace("+AR", "+BB"), KeyError::Algorithm),
            (&VERIFIER[..VERIFIER.len() - 1], KeyError::Material),
            (&VERIFIER[..VERIFIER.len() - 4], KeyError::Material),
            (&weak, KeyError::Unusable),
        ];
        for (text, want) in verifiers {
            assert_eq!(text.parse::<VerifierKey>(), Err(want), "{text}");
        }
        let signers = [
            ("", KeyError::NotSigningKey),
            (VERIFIER, KeyError::VerifierAsPrivate),
            (&SIGNING.replace("c74f", "c74e"), KeyError::WrongId),
            (&SIGNING.replace("PeterNeumann", ""), KeyError::EmptyName),
            (&format!("{SIGNING}\n{SIGNING}"), KeyError::Material),
        ];
        for (text, want) in signers {
            assert_eq!(text.parse::<SigningKey>().unwrap_err(), want, "{text}");
        }
    }

    #[test]
    fn a_name_holds_no_separator() {
        assert_eq!(check_name("grades.example.org/log"), Ok(()));
        for c in ['+', ' ', '\n', '\u{1b}', '\u{a0}', BOM] {
            assert_eq!(SigningKey::from_seed(&format!("a{c}b"), [0; 32]).unwrap_err(), KeyError::NameCharacter(c));
        }
    }
}
