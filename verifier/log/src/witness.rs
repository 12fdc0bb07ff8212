//! A cosignature: a witness's signed statement that a checkpoint extends every checkpoint of the log that it has seen
//! (<https://c2sp.org/tlog-cosignature>).
//!
//! - A witness's key is `NAME+ID+base64(0x04 || public key)`, with the id worked out as a log key's is.
//! - Its line in a checkpoint holds the id, the time as 8 big-endian bytes of seconds, and an Ed25519 signature over
//!   `cosignature/v1` LF `time SECONDS` LF and the checkpoint's three lines.

use std::fmt;
use std::str::FromStr;

use crate::Time;
use crate::note::{self, KeyError, KeyId, VerifierKey};

const COSIGNATURE: u8 = 4;

#[derive(Clone, Debug)]
pub struct WitnessKey {
    key: VerifierKey,
    id: KeyId,
}

impl WitnessKey {
    pub fn name(&self) -> &str {
        self.key.name()
    }

    pub(super) fn id(&self) -> KeyId {
        self.id
    }

    /// Whether the two have the same public key, ignoring their names. Such a pair counts as one witness.
    pub fn is_same_witness(&self, other: &Self) -> bool {
        self.key.public() == other.key.public()
    }

    /// Returns the time of signing if the cosignature is valid. `signature` is the bytes after the key id.
    pub(super) fn verify(&self, text: &str, signature: &[u8]) -> Option<Time> {
        let (seconds, signature) = signature.split_first_chunk()?;
        let seconds = u64::from_be_bytes(*seconds);
        let message = format!("cosignature/v1\ntime {seconds}\n{text}");
        self.key
            .verify(message.as_bytes(), signature.try_into().ok()?)
            .then(|| Time::from_unix_ms(0).plus_seconds(seconds))
    }
}

/// Some witnesses publish their key as a plain Ed25519 one, so that form is read too.
impl FromStr for WitnessKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let key = VerifierKey::of_type(text, COSIGNATURE)
            .or_else(|error| if error == KeyError::Algorithm { text.parse() } else { Err(error) })?;
        Ok(Self { id: note::key_id(key.name(), COSIGNATURE, key.public()), key })
    }
}

impl fmt::Display for WitnessKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", self.name(), hex::encode(self.id))
    }
}
