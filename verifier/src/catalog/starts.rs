//! The guarantee against backdating. A probe may have started before the last release only if that release named it as
//! under way. So a witnessed release fixes the start of every probe that follows it, or else bounds it.

use sealgrade_log::Time;
use sealgrade_model::listing::Slug;

use super::{Catalog, RecordError};
use crate::record::{ReleaseSeal, UnderWay};

/// How long, in seconds, before a release a probe that it names may have started.
const LONGEST_UNDER_WAY: u64 = 3600;

impl Catalog {
    /// Whether a release at `at` may name this probe as under way.
    pub fn may_be_under_way(&self, probe: &UnderWay, at: Time) -> bool {
        let UnderWay { slug, started_at } = probe;
        (*started_at..=started_at.plus_seconds(LONGEST_UNDER_WAY)).contains(&at)
            && self.earliest_start(slug, *started_at) <= Some(*started_at)
    }

    /// The earliest time at which, going by the releases, this listing's next probe can have started.
    pub(super) fn earliest_start(&self, slug: &Slug, stated: Time) -> Option<Time> {
        let named = self.under_way.binary_search_by(|probe| probe.slug.cmp(slug)).map(|at| &self.under_way[at]);
        let (_, released_at) = self.last_release?;
        Some(if named.is_ok_and(|probe| probe.started_at == stated) { stated } else { released_at })
    }

    pub(super) fn apply_release(&mut self, seal: ReleaseSeal, at: Time) -> Result<(), RecordError> {
        // With two starts for one listing, an operator could choose between them later.
        let repeated = seal.under_way.windows(2).find(|pair| pair[0].slug >= pair[1].slug).map(|pair| &pair[1]);
        if let Some(probe) = repeated.or_else(|| seal.under_way.iter().find(|probe| !self.may_be_under_way(probe, at)))
        {
            return Err(RecordError::UnderWay(probe.slug.clone()));
        }
        (self.last_release, self.under_way) = (Some((seal.release, at)), seal.under_way);
        Ok(())
    }
}
