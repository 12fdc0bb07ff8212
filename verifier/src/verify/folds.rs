//! Access to the state folded from a log, for an operator who rebuilds a store from the log or checks a store against
//! it.

use super::lines::Lines;
use super::seals::Seals;
use super::{Audit, Files, Options, VerifyError};
use crate::catalog::Entry;
use crate::listing::Slug;
use crate::policy::Pinned;
use crate::replies::Company;
use crate::scorecard::Rubrics;
use crate::sealing::Digest;
use crate::sealing::chain::Head;
use crate::sealing::checkpoint::Checkpoint;
use crate::sealing::hand_over::HandOver;

impl Audit {
    /// Replays segments that need not end in a release. It checks no signature, and leaves the head unset.
    pub fn of_log(files: &dyn Files, checkpoint: &Checkpoint) -> Result<Self, VerifyError> {
        let mut audit = Self::default();
        let mut seals = Seals::new(files, checkpoint, &[], &audit)?;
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
