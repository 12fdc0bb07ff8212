//! One record's inclusion proof as text, with the checkpoint that it leads to (<https://c2sp.org/tlog-proof>).
//!
//! ```text
//! c2sp.org/tlog-proof@v1
//! index SEQ
//! base64(hash), a line for each, from the leaf's sibling upward
//!
//! THE SIGNED CHECKPOINT
//! ```
//!
//! The entry that it proves is the 32 bytes of the record's address. There is no `extra` line.

use std::fmt;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use crate::spelled::decimal;
use crate::tree::Hash;

const HEADER: &str = "c2sp.org/tlog-proof@v1";

#[derive(Debug, PartialEq, Eq)]
pub struct TlogProof<'t> {
    pub index: u64,
    pub hashes: Vec<Hash>,
    /// The checkpoint's file, verbatim.
    pub checkpoint: &'t str,
}

impl<'t> TlogProof<'t> {
    /// Accepts only what [`fmt::Display`] writes. The checkpoint is not looked at.
    pub fn parse(text: &'t str) -> Option<Self> {
        let (proof, checkpoint) = text.split_once("\n\n")?;
        let mut lines = proof.split('\n');
        lines.next().filter(|line| *line == HEADER)?;
        let index = decimal(lines.next()?.strip_prefix("index ")?.as_bytes())?;
        let hashes = lines.map(|line| STANDARD.decode(line).ok()?.try_into().ok()).collect::<Option<_>>()?;
        Some(Self { index, hashes, checkpoint })
    }
}

impl fmt::Display for TlogProof<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}\nindex {}", self.index)?;
        self.hashes.iter().try_for_each(|hash| writeln!(f, "{}", STANDARD.encode(hash)))?;
        write!(f, "\n{}", self.checkpoint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_has_one_spelling() {
        let proof = TlogProof { index: 7, hashes: vec![[0; 32]], checkpoint: "log\n8\nROOT\n\n— log SIGNATURE\n" };
        let text = proof.to_string();
        assert_eq!(text, format!("c2sp.org/tlog-proof@v1\nindex 7\n{}=\n\n{}", "A".repeat(43), proof.checkpoint));
        assert_eq!(TlogProof::parse(&text), Some(proof));
        for (old, new) in [("@v1", "@v2"), ("index 7", "index 07"), ("index", "extra AA==\nindex"), ("A=", "AA")] {
            assert_eq!(TlogProof::parse(&text.replace(old, new)), None, "{new}");
        }
    }
}
