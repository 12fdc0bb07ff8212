//! Each way in which a release can fail, with the file, the record, and the expected and found values.

use std::{fmt, io};

use super::Resaved;
use crate::catalog::NoPin;
use crate::listing::{InvalidListing, Scorecard, Slug};
use crate::policy::PolicyError;
use crate::release::layout;
use crate::replay::Unfaithful;
use crate::scorecard::RubricError;
use crate::sealing::canonical::CanonicalError;
use crate::sealing::chain::ChainError;
use crate::sealing::checkpoint::CheckpointError;
use crate::sealing::hand_over::HandOverError;
use crate::sealing::proof::ProofError;
use crate::sealing::{Digest, Time};

#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    /// The release failed verification.
    #[error(transparent)]
    Refused(Box<Fault>),
    /// The release is validly signed, but uses something that this version does not support.
    #[error("the release uses {0}, which this version does not know: upgrade sealgrade-verify")]
    Unsupported(String),
    #[error("the state file is of the log {audited}, and this release of {origin}: keep one file for each log")]
    OtherLog { audited: String, origin: String },
    #[error("cannot read {file}: {source}")]
    Unreadable { file: String, source: io::Error },
}

#[derive(Debug, thiserror::Error)]
pub struct Fault {
    pub file: String,
    /// The record's position in the log.
    pub seq: Option<u64>,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("the file is missing")]
    Missing,
    #[error("the file is larger than the limit of {0} bytes")]
    TooLarge(u64),
    #[error("this is a link or a device, and a release holds only plain files and folders")]
    NotAFile,
    #[error("{0}, as git or an editor may do: copy the release again, byte for byte and with its .gitattributes")]
    Resaved(Resaved),
    #[error("the file does not belong to this release")]
    Stray,
    #[error("the release holds more than {0} files that its log does not account for, or folders nested too deep")]
    Cluttered(u64),
    #[error(transparent)]
    Checkpoint(CheckpointError),
    #[error(transparent)]
    HandOver(HandOverError),
    #[error("there are more than {0} hand-overs")]
    TooManyHandOvers(usize),
    #[error("the hand-over was signed for another history: expected it to follow {expected}, found {found}")]
    HandOverMoved { expected: Digest, found: Digest },
    #[error("too few of your witnesses have cosigned it: expected {expected}, found {found}")]
    Quorum { expected: usize, found: usize },
    #[error(
        "the log is not the one that was audited before, so it forked or was rewritten: expected the digest {expected}, found {found}"
    )]
    Rewritten { expected: Digest, found: Digest },
    #[error("the record is not shown to be in the signed log: {0}")]
    NotIncluded(ProofError),
    #[error("the log is not shown to extend the older one: {0}")]
    NotConsistent(ProofError),
    #[error("the release has no card for {0}: index.json says whether it is pending or delisted")]
    NoCard(Slug),
    #[error("the file is no twin: {0}")]
    NotATwin(String),
    #[error(
        "the card's probe does not settle under this policy's times ({0}); only the whole release can show otherwise"
    )]
    Unsettled(String),
    #[error(transparent)]
    NotCanonical(CanonicalError),
    #[error(transparent)]
    Chain(ChainError),
    #[error("the segment is not valid gzip: {0}")]
    NotGzip(String),
    #[error("the last line has no line end, so the file was cut short")]
    NoLineEnd,
    #[error("the segment has the wrong number of records: expected {expected}, found {found}")]
    SegmentLength { expected: u64, found: String },
    #[error("it was changed after it was sealed: expected the digest {expected}, found {found}")]
    Changed { expected: Digest, found: Digest },
    #[error("the log's root is not the signed one: expected {expected}, found {found}")]
    Root { expected: String, found: String },
    #[error("the tile does not fit the log at hash {position}: expected {expected}, found {found}")]
    Tile { position: usize, expected: String, found: String },
    #[error("the older log has {older} records, and this one only {size}: it was cut back, or the two are swapped")]
    Shorter { older: u64, size: u64 },
    #[error("the log does not extend the older one: at {size} records, expected the root {expected}, found {found}")]
    Fork { size: u64, expected: String, found: String },
    #[error("the last record must seal release.json: expected {expected}, found {found}")]
    NotSealed { expected: String, found: String },
    #[error("the record is out of place: expected {expected}, found a record of the kind {found}")]
    OutOfPlace { expected: &'static str, found: String },
    #[error("the probe's records are larger than any that the method can make")]
    RunTooLarge,
    #[error(
        "the policy {0} is not one that you accept: read it in policies/, and if it will do, name it with --policy"
    )]
    PolicyNotAccepted(Digest),
    #[error("the policy cannot grade: {0}")]
    Policy(PolicyError),
    #[error("the policy cannot score: {0}")]
    Rubric(RubricError),
    #[error("the scan is for the scorecard {0}, which has no policy at this point of the log")]
    NoRubric(Scorecard),
    #[error("the scan's checks are not those of its listing's scorecards, as the policies in force name them")]
    OtherChecks,
    #[error("the card's scan did not run every check in force; only the whole release can show why")]
    ScanOutdated,
    #[error("the listing {0} cannot be pinned: {1}")]
    Pin(Slug, NoPin),
    #[error("the listing is not one that can be admitted: {0}")]
    Listing(InvalidListing),
    #[error("the record names the wrong revision: expected {expected}, found {found}")]
    Revision { expected: Digest, found: Digest },
    #[error("the listing {0} is not admitted at this point of the log")]
    NotAdmitted(Slug),
    #[error("the listing {0} was probed while it was paused")]
    Paused(Slug),
    #[error("the listing {0} is resumed, and is not paused at this point of the log")]
    NotPaused(Slug),
    #[error("the record is another listing's: expected {expected}, found {found}")]
    OtherSlug { expected: Slug, found: Slug },
    #[error("the probe's start is impossible: expected a time from {earliest} to {latest}, found {found}")]
    StartTime { earliest: Time, latest: Time, found: Time },
    #[error("the reply could not have been admitted: {0}")]
    Reply(Box<crate::replies::Refusal>),
    #[error(transparent)]
    Unfaithful(Box<Unfaithful>),
    #[error("the body is not the one that the record names: expected {expected}, found {found}")]
    Body { expected: String, found: String },
    #[error("the body is missing from the evidence, and the card of {0} rests on it")]
    BodyWithheld(Slug),
    #[error("{member} is not what the log gives: expected {expected}, found {found}")]
    Derived { member: String, expected: String, found: String },
}

impl Problem {
    pub(super) fn in_file(self, file: impl Into<String>) -> VerifyError {
        VerifyError::Refused(Box::new(Fault { file: file.into(), seq: None, problem: self }))
    }

    pub(super) fn at(self, seq: u64) -> VerifyError {
        self.of_record(layout::segment_of(seq), seq)
    }

    pub(super) fn of_record(self, file: String, seq: u64) -> VerifyError {
        VerifyError::Refused(Box::new(Fault { file, seq: Some(seq), problem: self }))
    }
}

impl VerifyError {
    /// Attributes a refusal to the record `seq`. Other errors are unchanged.
    pub(super) fn at(self, seq: u64) -> Self {
        if let Self::Refused(fault) = self { fault.problem.at(seq) } else { self }
    }

    /// Marks the error's file as belonging to the older release.
    pub(super) fn in_older(mut self) -> Self {
        match &mut self {
            Self::Refused(fault) => fault.file.insert_str(0, "the older release's "),
            Self::Unreadable { file, .. } => file.insert_str(0, "the older release's "),
            Self::Unsupported(_) | Self::OtherLog { .. } => {}
        }
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seq {
            Some(seq) => write!(f, "{}, record {seq}: {}", self.file, self.problem),
            None => write!(f, "{}: {}", self.file, self.problem),
        }
    }
}
