//! The few records that one card is derived from.

use std::ops::Range;

use sealgrade_log::Time;
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

use super::{Records, Shared};
use crate::catalog::Entry;
use crate::verify::MAX_PROBE_RECORDS;

/// All that the rest of the log decides about a card's letter and scores. Each member means what it does in the twin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Basis {
    pub records: Records,
    pub scan: Option<ScanBasis>,
    pub silent: Vec<Silence>,
    pub slug: Slug,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScanBasis {
    pub records: Records,
    pub shared: Option<Shared>,
}

/// A request that no probe has had an answer to since this time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Silence {
    pub place: String,
    pub since: Time,
}

impl Basis {
    /// `None` for a listing that has no card.
    pub fn of(entry: &Entry) -> Option<Self> {
        let (settled, revision) = (entry.settled.as_ref()?, entry.graded());
        Some(Self {
            records: Records { listing: revision.admitted.seq, probe: settled.records },
            scan: ScanBasis::of(entry),
            silent: settled.silent.iter().map(|one| Silence { place: one.place.clone(), since: one.since }).collect(),
            slug: revision.listing.slug.clone(),
        })
    }

    /// Each listing's record, and each probe's records, with none twice. `None` unless they are where a card's can be, and
    /// all come before the record `end`.
    pub fn runs(&self, end: u64) -> Option<Vec<Range<u64>>> {
        let mut runs = Vec::new();
        for Records { listing, probe } in [self.records].into_iter().chain(self.scan.iter().map(|scan| scan.records)) {
            let is_in_order = listing < probe.first && probe.first < probe.last && probe.last < end;
            if !is_in_order || probe.last - probe.first >= MAX_PROBE_RECORDS {
                return None;
            }
            runs.extend([listing..listing + 1, probe.first..probe.last + 1]);
        }
        // An admission drops the listing's scans, so no card shows one that an earlier revision took.
        if let Some(admission) = self.scan.as_ref().map(ScanBasis::admission) {
            runs.push((self.records.listing..end).contains(&admission).then(|| admission..admission + 1)?);
        }
        runs.sort_by_key(|run| (run.start, run.end));
        runs.dedup();
        Some(runs)
    }
}

impl ScanBasis {
    /// `None` for a listing with no complete scan.
    pub fn of(entry: &Entry) -> Option<Self> {
        let (probe, admission) = (entry.scans.current.as_ref()?.records, entry.revision.admitted.seq);
        let other = entry.scans.source.as_ref().filter(|source| source.listing != admission);
        Some(Self {
            records: Records { listing: other.map_or(admission, |other| other.listing), probe },
            shared: other.map(|other| Shared { admission, sealed_under: other.slug.clone() }),
        })
    }

    /// The record that admitted the revision whose scores these are.
    pub fn admission(&self) -> u64 {
        self.shared.as_ref().map_or(self.records.listing, |shared| shared.admission)
    }
}
