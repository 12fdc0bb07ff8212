//! Access to the state folded from a log, for an operator who rebuilds a store from the log or checks a store against
//! it.

use sealgrade_log::Digest;
use sealgrade_log::chain::Head;
use sealgrade_log::check::files::Files;
use sealgrade_log::check::{Lines, Seals};
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::hand_over::HandOver;
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::listing::Slug;

use super::{Audit, Options, VerifyError};
use crate::catalog::Entry;
use crate::replies::Company;

impl Audit {
    /// Replays segments that need not end in a release. It checks no signature, and leaves the head unset.
    pub fn of_log(files: &dyn Files, checkpoint: &Checkpoint) -> Result<Self, VerifyError> {
        let mut audit = Self::default();
        let mut seals = Seals::new(files, checkpoint, &[], audit.head.clone(), audit.tree.clone())?;
        let mut lines = Lines::resuming(files, &audit.head, checkpoint.size)?;
        audit.follow(&mut lines, &mut seals, Options::for_reading(None))?;
        Ok(audit)
    }

    pub fn head(&self) -> &Head {
        &self.head
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Slug, &Entry)> {
        self.entries.iter()
    }

    /// By domain.
    pub fn companies(&self) -> impl Iterator<Item = (&String, &Company)> {
        self.companies.iter()
    }

    /// The policy in force.
    pub fn policy(&self) -> Option<&Pinned> {
        self.policies.last()
    }

    pub fn rubrics(&self) -> &Rubrics {
        &self.rubrics
    }

    /// Oldest first.
    pub fn hand_overs(&self) -> &[HandOver] {
        &self.hand_overs
    }

    pub fn last_release(&self) -> Option<Digest> {
        self.releases[0].map(|(release, _)| release)
    }
}
