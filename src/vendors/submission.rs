//! What someone sends an operator, over HTTP or as a file: an act as JSON, or a vendor run's bundle.

use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::replies::{Act, SignedRequest};
use sealgrade_verifier::vendor_run::{Bundle, RunError};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::input::text;

/// Enough for a proposed listing.
pub const MAX_SUBMISSION: usize = 512 << 10;
/// The most characters in a report's text or a proposal's message.
pub const MAX_TEXT: usize = 2000;
/// The most characters in a proposal's job, and in its way to reply.
pub const MAX_LINE: usize = 200;

pub enum Submission {
    Report(Report),
    Proposal(Box<Proposal>),
    Signed(Box<Signed>),
    VendorRun(Box<Bundle>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Report {
    pub slug: Slug,
    /// Shown only to the operator.
    #[serde(default)]
    pub text: String,
}

/// Asks for a vendor to be listed. It has a whole listing, or else a site, a job and a way to reply.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Proposal {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub site: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub job: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reply_to: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<Declared>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signed {
    pub signed: SignedRequest,
    /// The listing that a request to reassess proposes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listing: Option<Declared>,
    /// For the operator alone. It is neither signed nor sealed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

/// The operator's response to a submission that was accepted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub status: Status,
    /// The sequence number of its record in the log, once it is sealed.
    pub seq: Option<u64>,
    /// A human-readable note on what happens next.
    pub detail: String,
    /// Where its sender can see what became of it, from the operator's URL. Absent if nothing waits for a person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lookup: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Sealed,
    /// It passed its checks, and is sealed as soon as the workspace is free.
    Queued,
    /// The card was already reported, so only the text was kept.
    Noted,
    /// It is a request to be listed, which waits for the operator and is never sealed.
    Received,
}

#[derive(Debug, thiserror::Error)]
#[error("the {what} has {found} characters, and the limit is {limit}: shorten it")]
pub struct TooLong {
    what: &'static str,
    found: usize,
    limit: usize,
}

/// Trims a text, and counts its characters as its writer would: a line's end is one, however it was sent.
pub fn tidy(what: &'static str, text: &str, limit: usize) -> Result<String, TooLong> {
    let text = text.trim().replace("\r\n", "\n");
    let found = text.chars().count();
    if found > limit { Err(TooLong { what, found, limit }) } else { Ok(text) }
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is larger than 512 KiB")]
    TooLarge,
    #[error(transparent)]
    Encoding(#[from] text::TextError),
    #[error("it is not a report, proposal, signed request or bundle ({0}): send a file as sealgrade wrote it")]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Bundle(#[from] RunError),
}

impl Submission {
    /// Parses a submission, detecting its kind from its content.
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        if bytes.len() > MAX_SUBMISSION {
            return Err(Unreadable::TooLarge);
        }
        #[derive(Deserialize)]
        struct Members {
            signed: Option<IgnoredAny>,
            listing: Option<IgnoredAny>,
            site: Option<IgnoredAny>,
            job: Option<IgnoredAny>,
        }
        let text = text::decode_file(bytes)?;
        if text.trim_start().starts_with("{\"at\":") {
            return Ok(Self::VendorRun(Box::new(Bundle::parse(&text)?)));
        }
        let Members { signed, listing, site, job } = serde_json::from_str(&text)?;
        Ok(match (signed, listing.or(site).or(job)) {
            (Some(_), _) => Self::Signed(serde_json::from_str(&text)?),
            (None, Some(_)) => Self::Proposal(serde_json::from_str(&text)?),
            (None, None) => Self::Report(serde_json::from_str(&text)?),
        })
    }

    /// The submission as a file. The same text is the body of its POST.
    pub fn to_text(&self) -> Result<String, Unreadable> {
        Ok(match self {
            Self::Report(report) => serde_json::to_string_pretty(report)? + "\n",
            Self::Proposal(proposal) => serde_json::to_string_pretty(proposal)? + "\n",
            Self::Signed(signed) => serde_json::to_string_pretty(signed)? + "\n",
            Self::VendorRun(bundle) => bundle.file()?,
        })
    }

    /// The path to post it to, relative to the operator's URL.
    pub fn route(&self) -> &'static str {
        match self {
            Self::Report(_) => "intake/reports",
            Self::Proposal(_) => "intake/proposals",
            Self::Signed(signed) => match signed.signed.request.act {
                Act::Claim { .. } => "intake/claims",
                Act::Reassess { .. } => "intake/reassessments",
                Act::Attest { .. } => "intake/attestations",
            },
            Self::VendorRun(_) => "intake/runs",
        }
    }
}
