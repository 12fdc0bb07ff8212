//! A hand-over passes the log from one key to the next. Both sign these four lines, each ended by LF:
//!
//! ```text
//! sealgrade hand-over/1
//! OLD VERIFIER KEY
//! NEW VERIFIER KEY
//! THE ADDRESS OF THE RECORD BEFORE
//! ```
//!
//! The last line ties the hand-over to one history, so the new key's holder cannot rewrite earlier records.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::note::{SigningKey, VerifierKey};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HandOver {
    pub after: Digest,
    pub from: VerifierKey,
    /// In base64, like `to_signature`.
    pub from_signature: String,
    pub to: VerifierKey,
    pub to_signature: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HandOverError {
    #[error("a key hand-over lacks a valid signature by the key {0}")]
    Unsigned(String),
    #[error("a key hand-over is not from the key in use: expected {expected}, found {found}")]
    FromAnother { expected: String, found: String },
    #[error("a key hand-over names the new key {0}, which is for another origin or has been used before")]
    ToAnother(String),
}

impl HandOver {
    pub fn sign(old: &SigningKey, new: &SigningKey, after: Digest) -> Self {
        let (from, to) = (old.verifier(), new.verifier());
        let text = text(&from, &to, after);
        let sign = |key: &SigningKey| STANDARD.encode(key.sign(text.as_bytes()));
        Self { after, from, from_signature: sign(old), to, to_signature: sign(new) }
    }
}

/// Every key that a log has had, oldest first. Fails unless each hand-over is signed by both of its keys, starts from
/// the current key, and goes to an unused key of the same origin.
pub fn keys(hand_overs: &[HandOver]) -> Result<Vec<&VerifierKey>, HandOverError> {
    let mut keys: Vec<_> = hand_overs.first().map(|first| &first.from).into_iter().collect();
    for HandOver { after, from, from_signature, to, to_signature } in hand_overs {
        if let Some(last) = keys.last().filter(|last| **last != from) {
            return Err(HandOverError::FromAnother { expected: last.to_string(), found: from.to_string() });
        }
        if to.name() != from.name() || keys.contains(&to) {
            return Err(HandOverError::ToAnother(to.to_string()));
        }
        let text = text(from, to, *after);
        for (key, signature) in [(from, from_signature), (to, to_signature)] {
            let signature = STANDARD.decode(signature).ok().and_then(|bytes| bytes.try_into().ok());
            if !signature.is_some_and(|signature| key.verify(text.as_bytes(), &signature)) {
                return Err(HandOverError::Unsigned(key.to_string()));
            }
        }
        keys.push(to);
    }
    Ok(keys)
}

fn text(from: &VerifierKey, to: &VerifierKey, after: Digest) -> String {
    format!("sealgrade hand-over/1\n{from}\n{to}\n{after}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_keys_must_sign_and_each_must_follow_the_last() {
        let [a, b, c] = [1, 2, 3].map(|seed| SigningKey::from_seed("log.example", [seed; 32]).unwrap());
        let stranger = SigningKey::from_seed("other.example", [4; 32]).unwrap();
        let hand = |old, new| HandOver::sign(old, new, Digest::of(b""));
        assert_eq!(keys(&[hand(&a, &b), hand(&b, &c)]).unwrap(), [&a.verifier(), &b.verifier(), &c.verifier()]);

        let name = |key: &SigningKey| key.verifier().to_string();
        let cases = [
            (
                vec![HandOver { from_signature: hand(&c, &b).from_signature, ..hand(&a, &b) }],
                HandOverError::Unsigned(name(&a)),
            ),
            (vec![HandOver { to_signature: String::new(), ..hand(&a, &b) }], HandOverError::Unsigned(name(&b))),
            (vec![HandOver { after: Digest::of(b"x"), ..hand(&a, &b) }], HandOverError::Unsigned(name(&a))),
            (vec![hand(&a, &b), hand(&a, &c)], HandOverError::FromAnother { expected: name(&b), found: name(&a) }),
            (vec![hand(&a, &b), hand(&b, &a)], HandOverError::ToAnother(name(&a))),
            (vec![hand(&a, &stranger)], HandOverError::ToAnother(name(&stranger))),
        ];
        for (hand_overs, error) in cases {
            assert_eq!(keys(&hand_overs), Err(error));
        }
    }
}
