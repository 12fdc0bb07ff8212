//! `proofs/all.signatures.json`: all that the proofs hold besides the log. With it, a mirror can make the proofs without
//! downloading them, and a restored workspace gets its witnesses' cosignatures back.

use std::collections::BTreeMap;

use anyhow::Result;
use sealgrade_log::canonical;
use sealgrade_log::check::files::{self, Files};
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::release::layout;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Signatures {
    /// The signature of each card's statement.
    pub cards: BTreeMap<Slug, String>,
    /// The checkpoint of each release that a proof is made against, oldest first.
    pub checkpoints: Vec<String>,
}

impl Signatures {
    /// Checks no signature.
    pub fn read(release: &dyn Files) -> Result<Self> {
        let file = files::read(release, layout::SIGNATURES, layout::MAX_MANIFEST);
        Ok(canonical::parse(&file.map_err(sealgrade_verifier::verify::VerifyError::from)?)?)
    }

    /// Those that parse, each with its file.
    pub fn signed_checkpoints(&self) -> impl Iterator<Item = (SignedCheckpoint, &str)> {
        self.checkpoints.iter().filter_map(|file| Some((SignedCheckpoint::parse(file.as_bytes()).ok()?, file.as_str())))
    }

    pub(super) fn checkpoints_by_size(&self) -> BTreeMap<u64, &str> {
        self.signed_checkpoints().map(|(signed, file)| (signed.unverified().size, file)).collect()
    }
}
