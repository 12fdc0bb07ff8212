//! The checkpoint: the log's size and root, signed by the operator (<https://c2sp.org/tlog-checkpoint>).
//!
//! ```text
//! ORIGIN
//! SIZE
//! base64(root)
//!
//! — NAME base64(key id || signature)
//! ```
//!
//! - The file is UTF-8. Every line ends in LF, and there is no other control character.
//! - `SIZE` is decimal with no leading zero. Base64 is standard and padded. There are no extension lines.
//! - What is signed is the first three lines, each with its LF.
//! - After the empty line come 1 to [`MAX_SIGNATURES`] signature lines, each led by U+2014 and a space.
//! - A line belongs to a key if both its name and its 4-byte id match. Lines of other keys, such as witnesses, are
//!   ignored. The log's key must be named `ORIGIN` and have at least one line, and all of its lines must verify.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::Time;
use crate::note::{KeyId, PRIVATE, SigningKey, VerifierKey, check_name};
use crate::spelled::{decimal, excerpt};
use crate::tree::Hash;
use crate::witness::WitnessKey;

pub const MAX_SIGNATURES: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Checkpoint {
    pub origin: String,
    pub size: u64,
    pub root: Hash,
}

/// A well-formed checkpoint file, whose signatures are not yet checked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SignedCheckpoint {
    checkpoint: Checkpoint,
    signatures: Vec<SignatureLine>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CheckpointError {
    #[error("the checkpoint has CRLF line ends: copy the release again without converting line ends")]
    Crlf,
    #[error("the checkpoint is not plain UTF-8 with no byte-order mark: copy the release again, byte for byte")]
    Encoding,
    #[error("a final newline was added to the checkpoint: copy the release again, byte for byte")]
    FinalNewline,
    #[error("line {line} of the checkpoint: expected {expected}, found {found}")]
    Malformed { line: usize, expected: &'static str, found: String },
    #[error("the checkpoint has more than {MAX_SIGNATURES} signatures")]
    TooManySignatures,
    #[error("the checkpoint is for the log {found:?}, but the key is for {expected:?}: give that log's key")]
    WrongOrigin { expected: String, found: String },
    #[error("the checkpoint has no signature by the key {key}: check that this is the operator's key")]
    NotSigned { key: String },
    #[error("the checkpoint's signature by the key {key} is wrong: the file was changed after it was signed")]
    BadSignature { key: String },
}

impl Checkpoint {
    /// The three lines that are signed.
    pub fn text(&self) -> String {
        format!("{}\n{}\n{}\n", self.origin, self.size, STANDARD.encode(self.root))
    }

    /// The whole file. It verifies only if `origin` is the key's name.
    pub fn sign(&self, key: &SigningKey) -> String {
        let (text, verifier) = (self.text(), key.verifier());
        let signature = STANDARD.encode([&verifier.id()[..], &key.sign(text.as_bytes())].concat());
        format!("{text}\n{DASH}{} {signature}\n", verifier.name())
    }
}

impl SignedCheckpoint {
    pub fn parse(bytes: &[u8]) -> Result<Self, CheckpointError> {
        let text = str::from_utf8(bytes).ok().filter(|text| !text.starts_with('\u{feff}'));
        let text = text.ok_or(CheckpointError::Encoding)?;
        if text.contains("\r\n") {
            return Err(CheckpointError::Crlf);
        }
        let mut lines = Lines { rest: text, number: 0 };
        let origin = lines.read("the log's origin", |line| check_name(line).ok().map(|()| line.to_owned()))?;
        let size = lines.read("the number of records", |line| decimal(line.as_bytes()))?;
        let root = lines.read("a root of 32 bytes in base64", |line| STANDARD.decode(line).ok()?.try_into().ok())?;
        lines.read("an empty line", |line| line.is_empty().then_some(()))?;
        let mut signatures = Vec::new();
        while signatures.is_empty() || !lines.rest.is_empty() {
            if !signatures.is_empty() && lines.rest == "\n" {
                return Err(CheckpointError::FinalNewline);
            }
            if signatures.len() == MAX_SIGNATURES {
                return Err(CheckpointError::TooManySignatures);
            }
            signatures.push(lines.read("a signature line", SignatureLine::parse)?);
        }
        Ok(Self { checkpoint: Checkpoint { origin, size, root }, signatures })
    }

    /// The checkpoint as the file states it, with no signature checked.
    pub fn unverified(&self) -> &Checkpoint {
        &self.checkpoint
    }

    /// The signature lines that are not in the log's own name, each with its LF. None of them has been checked.
    pub fn cosignatures(&self) -> impl Iterator<Item = String> {
        let others = self.signatures.iter().filter(|line| line.name != self.checkpoint.origin);
        others.map(|SignatureLine { name, id, signature }| {
            format!("{DASH}{name} {}\n", STANDARD.encode([&id[..], signature].concat()))
        })
    }

    /// The time at which the witness cosigned, if it did. A line with the witness's name and key id but an invalid
    /// signature is an error.
    pub fn cosigned_by(&self, witness: &WitnessKey) -> Result<Option<Time>, CheckpointError> {
        let (text, bad) = (self.checkpoint.text(), || CheckpointError::BadSignature { key: witness.to_string() });
        let by_witness = self.signatures.iter().filter(|line| line.name == witness.name() && line.id == witness.id());
        let times = by_witness.map(|line| witness.verify(&text, &line.signature).ok_or_else(bad));
        Ok(times.collect::<Result<Vec<_>, _>>()?.into_iter().min())
    }

    pub fn verify(&self, key: &VerifierKey) -> Result<&Checkpoint, CheckpointError> {
        let checkpoint = &self.checkpoint;
        if checkpoint.origin != key.name() {
            return Err(CheckpointError::WrongOrigin {
                expected: key.name().to_owned(),
                found: checkpoint.origin.clone(),
            });
        }
        let label = || format!("{}+{}", key.name(), hex::encode(key.id()));
        let mut by_key =
            self.signatures.iter().filter(|line| line.name == key.name() && line.id == key.id()).peekable();
        if by_key.peek().is_none() {
            return Err(CheckpointError::NotSigned { key: label() });
        }
        // The parser accepts only one encoding, so this reproduces the file's signed text exactly.
        let text = checkpoint.text();
        if by_key
            .all(|line| line.signature[..].try_into().is_ok_and(|signature| key.verify(text.as_bytes(), signature)))
        {
            Ok(checkpoint)
        } else {
            Err(CheckpointError::BadSignature { key: label() })
        }
    }
}

const DASH: &str = "\u{2014} ";

#[derive(Debug, Clone, PartialEq, Eq)]
struct SignatureLine {
    name: String,
    id: KeyId,
    /// May have any length, since other signers may use other algorithms.
    signature: Vec<u8>,
}

impl SignatureLine {
    fn parse(line: &str) -> Option<Self> {
        let (name, encoded) = line.strip_prefix(DASH)?.split_once(' ')?;
        check_name(name).ok()?;
        let bytes = STANDARD.decode(encoded).ok()?;
        let (&id, signature) = bytes.split_first_chunk()?;
        (!signature.is_empty()).then(|| Self { name: name.to_owned(), id, signature: signature.to_vec() })
    }
}

struct Lines<'a> {
    rest: &'a str,
    number: usize,
}

impl Lines<'_> {
    fn read<T>(&mut self, expected: &'static str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, CheckpointError> {
        self.number += 1;
        let malformed = |expected, found: &str| {
            // A key file given in place of a checkpoint must not be printed.
            let found = if found.contains(PRIVATE) { "a private key".to_owned() } else { excerpt(found.as_bytes()) };
            CheckpointError::Malformed { line: self.number, expected, found }
        };
        let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
        let value = parse(line).ok_or_else(|| malformed(expected, line))?;
        if line.len() == self.rest.len() {
            return Err(malformed("a newline at its end", ""));
        }
        self.rest = rest;
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Digest;
    use crate::tree::{Tree, leaf};

    /// Made with Python's hashlib and cryptography, from the lines `a`, `b` and `c` and a seed of 32 ones.
    const FILE: &str = "log.example\n3\nysPUSNTiCirV6uH1AOY8Kn+SF80UVyun/SLibcHsJkg=\n\n\u{2014} log.example \
        HMdY+eyNd/VU4G0tiGAlVPlJ8V8ZgJOJZHePZdA0Bh0Yw47cmKuw0J0qjvsJkDwUBdTcHXyOWgRefYnG5BwbcDsT9gg=\n";

    fn key(name: &str, seed: u8) -> SigningKey {
        SigningKey::from_seed(name, [seed; 32]).unwrap()
    }

    fn checkpoint() -> Checkpoint {
        let mut tree = Tree::default();
        for line in [b"a", b"b", b"c"] {
            tree.push(leaf(&Digest::of(line)));
        }
        Checkpoint { origin: "log.example".to_owned(), size: tree.size(), root: tree.root() }
    }

    fn verify(file: &[u8]) -> Result<Checkpoint, CheckpointError> {
        SignedCheckpoint::parse(file)?.verify(&key("log.example", 1).verifier()).cloned()
    }

    fn signature_line(file: &str) -> &str {
        file.split_once("\n\n").unwrap().1
    }

    #[test]
    fn the_file_matches_another_implementations() {
        assert_eq!(checkpoint().sign(&key("log.example", 1)), FILE);
        assert_eq!(SignedCheckpoint::parse(FILE.as_bytes()).unwrap().unverified(), &checkpoint());
        assert_eq!(verify(FILE.as_bytes()), Ok(checkpoint()));
    }

    #[test]
    fn only_the_known_keys_lines_count() {
        let own = signature_line(FILE);
        let namesake = checkpoint().sign(&key("log.example", 2));
        let namesake = signature_line(&namesake);
        let bad = Checkpoint { size: 4, ..checkpoint() }.sign(&key("log.example", 1));
        let bad = signature_line(&bad);
        let witness = format!("{DASH}witness.example {}\n", STANDARD.encode([7; 76]));
        let id = key("log.example", 1).verifier().id();
        let short = format!("{DASH}log.example {}\n", STANDARD.encode([id, id].concat()));
        let key = || format!("log.example+{}", hex::encode(id));
        let cases: &[(&[&str], _)] = &[
            (&[&witness, namesake, own, own], None),
            (&[&witness.repeat(MAX_SIGNATURES - 1), own], None),
            (&[&witness.repeat(MAX_SIGNATURES), own], Some(CheckpointError::TooManySignatures)),
            (&[&witness, namesake], Some(CheckpointError::NotSigned { key: key() })),
            (&[bad], Some(CheckpointError::BadSignature { key: key() })),
            (&[own, bad], Some(CheckpointError::BadSignature { key: key() })),
            (&[&short, own], Some(CheckpointError::BadSignature { key: key() })),
        ];
        for (lines, want) in cases {
            assert_eq!(&verify(format!("{}\n{}", checkpoint().text(), lines.concat()).as_bytes()).err(), want);
        }
    }

    #[test]
    fn the_origin_must_be_the_keys_name() {
        let file = Checkpoint { origin: "other.example".to_owned(), ..checkpoint() }.sign(&key("log.example", 1));
        assert!(matches!(verify(file.as_bytes()), Err(CheckpointError::WrongOrigin { .. })));
    }

    #[test]
    fn a_malformed_file_names_its_fault() {
        let cases = [
            (FILE.replace('\n', "\r\n"), "CRLF"),
            (format!("\u{feff}{FILE}"), "byte-order mark"),
            (String::new(), "line 1"),
            (FILE.replace("\n3\n", "\n03\n"), "line 2"),
            (FILE.replace("\n3\n", "\n18446744073709551619\n"), "line 2"),
            (FILE.replacen('=', "", 1), "line 3"),
            (FILE.replace("\n\n", "\nextension\n\n"), "line 4"),
            (format!("{}\n", checkpoint().text()), "line 5"),
            (FILE.replace('\u{2014}', "-"), "line 5"),
            (FILE.trim_end().to_owned(), "expected a newline"),
            (format!("{FILE}\n"), "a final newline was added"),
            (format!("{FILE}more\n"), "line 6"),
            (key("a", 1).expose(), "found a private key"),
        ];
        for (file, want) in cases {
            let error = SignedCheckpoint::parse(file.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(want), "{file}: {error}");
        }
    }

    #[test]
    fn no_byte_can_change() {
        let (file, key) = (FILE.as_bytes(), key("log.example", 1).verifier());
        for at in 0..file.len() {
            let flipped = [&file[..at], &[file[at] ^ 1], &file[at + 1..]].concat();
            for damaged in [&flipped, &file[..at]] {
                assert!(!SignedCheckpoint::parse(damaged).is_ok_and(|signed| signed.verify(&key).is_ok()), "{at}");
            }
        }
    }
}
