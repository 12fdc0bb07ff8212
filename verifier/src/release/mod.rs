//! A release's files, derived from the catalog (docs/format.md). The publisher writes these bytes, and the verifier
//! derives them again and compares.

mod basis;
mod board;
mod index;
pub mod layout;
mod milestones;
pub mod proof;
mod scan;
pub mod signatures;
mod twin;

use std::collections::BTreeMap;

use sealgrade_log::hand_over::HandOver;
use sealgrade_log::{Digest, Time, is_default};
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::{Scorecard, Slug};
use serde::{Deserialize, Serialize};

pub use self::basis::{Basis, ScanBasis, Silence};
pub use self::board::{Board, OtherListing, Ranked, Unranked, Waiting, why_no_score};
pub use self::index::{Index, ListingWithoutCard, Outcomes, Row};
pub use self::milestones::{Milestones, Released};
pub use self::scan::{ScanFacts, ScanFiles, ScanTwin, Shared};
pub use self::twin::{
    Digests, Endpoint, JobStatus, Label, NoteView, PathView, Records, SilentView, StepView, Twin, Unsettled,
};

pub const FORMAT: &str = "sealgrade.release/1";

/// `release.json`. Its digest is the release digest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub as_of: Time,
    /// Each card's projection digest.
    pub cards: BTreeMap<Slug, Digest>,
    /// The highest in the log.
    pub edition: Edition,
    pub format: String,
    /// The log's key hand-overs, oldest first. They are repeated here so that the checkpoint can be checked before the
    /// log is read.
    pub hand_overs: Vec<HandOver>,
    pub origin: String,
    pub policy: Digest,
    /// The release before this one in the log.
    pub previous: Option<Digest>,
    /// The digest of each scan's file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scans: BTreeMap<Slug, Digest>,
    /// The policy in force for each scorecard that has one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scorecards: BTreeMap<Scorecard, Digest>,
}

/// The values that every card in a release shares.
#[derive(Clone, Copy)]
pub struct Heading<'a> {
    pub origin: &'a str,
    pub as_of: Time,
    pub policy: &'a Pinned,
    pub rubrics: &'a Rubrics,
}

impl Manifest {
    pub fn new(
        edition: Edition,
        heading: Heading,
        previous: Option<Digest>,
        hand_overs: Vec<HandOver>,
        cards: BTreeMap<Slug, Digest>,
        scans: BTreeMap<Slug, Digest>,
    ) -> Self {
        let Heading { origin, as_of, policy, rubrics } = heading;
        Self {
            as_of,
            cards,
            edition,
            format: FORMAT.into(),
            hand_overs,
            origin: origin.into(),
            policy: policy.digest(),
            previous,
            scans,
            scorecards: rubrics.digests(),
        }
    }
}
