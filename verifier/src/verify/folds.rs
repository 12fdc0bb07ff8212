//! Access to the state folded from a log, for an operator who rebuilds a store from the log or checks a store against
//! it.

use sealgrade_log::Digest;
use sealgrade_log::chain::Head;
use sealgrade_log::check::files::Files;
use sealgrade_log::check::{Lines, Seals};
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::tree::Tree;

use super::{Audit, Options, VerifyError};

impl Audit {
    /// Replays segments that need not end in a release. It checks no signature, and leaves the head unset. A stub may
    /// still await its redaction at the end.
    pub fn of_log(files: &dyn Files, checkpoint: &Checkpoint) -> Result<Self, VerifyError> {
        let mut audit = Self::default();
        let mut seals = Seals::new(files, checkpoint, &[], audit.head.clone(), audit.tree.clone())?;
        let mut lines = Lines::between(files, 0..checkpoint.size, checkpoint.size);
        audit.follow(&mut lines, &mut seals, Options::for_reading(None))?;
        Ok(audit)
    }

    pub fn head(&self) -> &Head {
        &self.head
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn last_release(&self) -> Option<Digest> {
        self.catalog.last_release.map(|(release, _)| release)
    }
}
