//! A release's outline fixes the kind and the listing of each run of records since the release before.
//!
//! A stub cannot prove what it stands for. Without outlines, an operator could withhold one vendor's bad probe, call it
//! another's, and so bring back the first vendor's older card, under a checkpoint that witnesses had already cosigned.

use sealgrade_log::Digest;
use sealgrade_model::listing::Slug;

/// It starts as the digest of no bytes.
#[derive(Clone, Copy)]
pub struct Outline(Digest);

impl Default for Outline {
    fn default() -> Self {
        Self(Digest::of(b""))
    }
}

impl Outline {
    /// Adds a run, which is one record or all of a probe's, by its first record. The outline becomes the digest of
    /// `OUTLINE SEQ KIND SLUG`, where the slug is empty if the record is about no one listing.
    pub fn and(self, seq: u64, kind: &str, slug: Option<&Slug>) -> Self {
        Self(Digest::of(format!("{} {seq} {kind} {}", self.0, slug.map_or("", Slug::as_str)).as_bytes()))
    }

    pub fn digest(self) -> Digest {
        self.0
    }
}
