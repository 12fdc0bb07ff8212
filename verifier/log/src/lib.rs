//! Sealing: how bytes become a log that its operator cannot change unnoticed. Each layer's module states its format in
//! full, and a second verifier can be written from them in this order:
//!
//! 1. [`canonical`]: every sealed value has one encoding. A [`Digest`] in it is `sha256:` and the SHA-256 in 64
//!    lower-case hex digits; a [`Time`] is UTC, exactly as in `2026-12-25T09:25:51.000Z`, with no leap seconds.
//! 2. [`chain`]: a record is one line, and names the line before it by its digest.
//! 3. [`tree`]: those digests are the leaves of a Merkle tree, which is published as [`tiles`].
//! 4. [`checkpoint`]: the tree's size and root, signed with a [`note`] key that the reader got from somewhere else.
//! 5. [`proof`]: that one record is under a checkpoint, or that one checkpoint extends another, without the whole log.
//!    A [`tlog_proof`] is the first of these as text.
//! 6. [`hand_over`]s lead from that key to later ones, and a [`witness`] vouches that it has seen no other history.
//!
//! So a log is sealed if its checkpoint verifies, every line follows the one before, and the lines give the checkpoint's
//! size and root. Nothing here knows what a record's body means.

pub mod canonical;
pub mod chain;
pub mod check;
pub mod checkpoint;
pub mod digest;
pub mod hand_over;
pub mod layout;
#[cfg(test)]
mod merkle_tests;
pub mod note;
pub mod proof;
mod schemas;
mod spelled;
pub mod text;
pub mod tiles;
pub mod time;
pub mod tlog_proof;
pub mod tree;
pub mod witness;

pub use self::digest::{Digest, DigestError};
pub use self::time::{Time, TimeError};

/// For `skip_serializing_if`: omits a member from a record while it has its default value.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The same cases on every run, and no files left behind.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(8785), failure_persistence: None, ..Config::default() }
}
