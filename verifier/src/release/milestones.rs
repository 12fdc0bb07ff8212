//! Where a log's releases and policies lie. A card's page and its proof name the release that first published it, so
//! that they stay the same from one release to the next.

use std::collections::{BTreeMap, BTreeSet};

use sealgrade_log::tiles::TileId;
use sealgrade_log::{Digest, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Milestones {
    /// Oldest first.
    pub releases: Vec<Released>,
    /// For each policy, the letter's or a scorecard's, the last record that pinned it.
    pub pins: BTreeMap<Digest, u64>,
}

/// A `release` record.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Released {
    pub at: Time,
    /// The digest of its `release.json`.
    pub release: Digest,
    pub seq: u64,
}

impl Milestones {
    /// The first release that published this record.
    pub fn first_after(&self, seq: u64) -> Option<&Released> {
        self.releases.get(self.releases.partition_point(|released| released.seq <= seq))
    }

    /// The partial tiles of earlier releases that the latest must still serve, each with the latest's tile whose start it is.
    pub fn earlier_tiles(&self) -> BTreeSet<(TileId, TileId)> {
        let size = self.releases.last().map_or(0, |last| last.seq + 1);
        let tiles = self.releases.iter().flat_map(|released| TileId::still_partial(released.seq + 1, size));
        tiles.filter_map(|id| id.grown_to(size).filter(|grown| *grown != id).map(|grown| (id, grown))).collect()
    }
}
