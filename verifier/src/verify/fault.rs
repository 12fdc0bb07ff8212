//! Each way in which a release can fail, with the file, the record, and the expected and found values.

use std::{fmt, io};

use sealgrade_log::canonical::CanonicalError;
use sealgrade_log::chain::ChainError;
use sealgrade_log::check::{LogError, LogProblem};
use sealgrade_log::checkpoint::CheckpointError;
use sealgrade_log::hand_over::HandOverError;
use sealgrade_log::{Digest, layout};
use sealgrade_method::policy::PolicyError;
use sealgrade_method::replay::Tampering;
use sealgrade_method::scorecard::RubricError;
use sealgrade_model::listing::{InvalidListing, Slug};

use super::Age;
use crate::catalog::RecordError;

/// Shown beside any difference in a file's bytes, which an honest copy can have too.
pub const COPYING_HELP: &str = "if git or an editor changed line ends to CRLF, or added a byte-order mark, a final \
                                newline or spaces, copy the release again, byte for byte and with its .gitattributes";

#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    /// The release failed verification.
    #[error(transparent)]
    Refused(Box<Fault>),
    /// The release is validly signed, but uses something that this version does not support.
    #[error("the release uses {0}, which this version does not know: upgrade sealgrade-verify")]
    Unsupported(String),
    #[error("the state file is for the log {audited}, but this release is for {origin}: keep one file for each log")]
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
    #[error(transparent)]
    Log(LogProblem),
    #[error(transparent)]
    Record(RecordError),
    #[error("the release holds more than {0} files that its log does not account for, or folders nested too deep")]
    Cluttered(u64),
    #[error(transparent)]
    Checkpoint(CheckpointError),
    #[error(transparent)]
    HandOver(HandOverError),
    #[error("there are more than {0} key hand-overs")]
    TooManyHandOvers(usize),
    #[error("too few of your witnesses have cosigned it: expected {expected}, found {found}")]
    Quorum { expected: usize, found: usize },
    #[error("the release has no card for {0}: index.json says whether it is pending or delisted")]
    NoCard(Slug),
    #[error(
        "the release is {age}, and the limit is {limit}: if a newer one is due, the host is not serving it or the \
         operator has stopped"
    )]
    TooOld { age: Age, limit: String },
    #[error("the release is {0}: check that clock, and if it is right, the operator's is wrong")]
    DatedAhead(Age),
    #[error("the file is not a card's proof: {0}")]
    NotAProof(String),
    #[error("the operator's key has not signed that these records make a card")]
    StatementNotSigned,
    /// A proof is read as JSON and not byte for byte, so no way of saving it can be the cause.
    #[error(transparent)]
    InProof(Box<Problem>),
    #[error("the twin shows {what} that record {seq} does not hold")]
    FalseReply { what: &'static str, seq: u64 },
    #[error("the file is not a JSON twin: {0}")]
    NotATwin(String),
    #[error(
        "the card's probe does not settle under this policy's times ({0}); only the whole release can show otherwise"
    )]
    Unsettled(String),
    #[error(transparent)]
    NotCanonical(CanonicalError),
    #[error("the last record must seal release.json: expected {expected}, found {found}")]
    NotSealed { expected: String, found: String },
    #[error(
        "the records since the previous release do not have the kinds and listings that this one states, so one was \
         changed or a withheld one is misnamed: expected the outline {expected}, found {found}"
    )]
    Outline { expected: Digest, found: Digest },
    #[error("the record is out of place: expected {expected}, found a record of the kind {found}")]
    OutOfPlace { expected: &'static str, found: String },
    #[error("the probe's records are larger than any that the method can make")]
    RunTooLarge,
    #[error(
        "the policy {0} is not one that you accept: read it in policies/, and if it is acceptable, name it with --policy"
    )]
    PolicyNotAccepted(Digest),
    #[error("the policy cannot grade: {0}")]
    Policy(PolicyError),
    #[error("the policy cannot score: {0}")]
    Rubric(RubricError),
    #[error("the card's scan did not run every check in force; only the whole release can show why")]
    ScanOutdated,
    #[error("the card shows another listing's scan, which does not apply to this listing")]
    ScanNotShared,
    #[error("the listing is not one that can be admitted: {0}")]
    Listing(InvalidListing),
    #[error("the record names the wrong revision: expected {expected}, found {found}")]
    Revision { expected: Digest, found: Digest },
    #[error("the record is another listing's: expected {expected}, found {found}")]
    OtherSlug { expected: Slug, found: Slug },
    #[error(transparent)]
    Tampered(Box<Tampering>),
    #[error("the body is not the one that the record names: expected {expected}, found {found}")]
    Body { expected: String, found: String },
    #[error("the body is missing from the evidence, and the card of {0} depends on it")]
    BodyWithheld(Slug),
    #[error("{member} does not match the log: expected {expected}, found {found}")]
    Derived { member: String, expected: String, found: String },
}

impl Problem {
    /// Whether a careless copy of an honest release could have this problem.
    pub(crate) fn may_come_from_copying(&self) -> bool {
        match self {
            Self::Log(LogProblem::Missing | LogProblem::NotAFile | LogProblem::Stray) => false,
            Self::Log(LogProblem::Chain(ChainError::Withheld)) => false,
            Self::Log(LogProblem::Shorter { .. } | LogProblem::Fork { .. }) => false,
            Self::Log(_) | Self::Checkpoint(_) | Self::NotCanonical(_) | Self::Derived { .. } => true,
            _ => false,
        }
    }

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

    /// Attributes a refusal to this file. Other errors are unchanged.
    pub(super) fn in_file(self, file: &str) -> Self {
        if let Self::Refused(fault) = self { fault.problem.in_file(file) } else { self }
    }

    /// Attributes a refusal to a proof's file, whichever part of a release that part of the proof was copied from.
    pub(super) fn in_proof(self, file: &str) -> Self {
        let Self::Refused(fault) = self else { return self };
        let problem = Problem::InProof(Box::new(fault.problem));
        Self::Refused(Box::new(Fault { file: file.to_owned(), seq: fault.seq, problem }))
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

impl From<LogError> for VerifyError {
    fn from(error: LogError) -> Self {
        match error {
            LogError::Refused { file, seq, problem } => {
                Self::Refused(Box::new(Fault { file, seq, problem: Problem::Log(*problem) }))
            }
            LogError::Unreadable { file, source } => Self::Unreadable { file, source },
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seq {
            Some(seq) => write!(f, "{}, record {seq}: {}", self.file, self.problem),
            None => write!(f, "{}: {}", self.file, self.problem),
        }?;
        if self.problem.may_come_from_copying() { write!(f, " ({COPYING_HELP})") } else { Ok(()) }
    }
}
