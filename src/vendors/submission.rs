//! What someone sends an operator, over HTTP or as a file: an act as JSON, or a vendor run's bundle.

use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::replies::{Act, SignedRequest};
use sealgrade_verifier::vendor_run::{Bundle, RunError};
use serde::{Deserialize, Serialize};

use crate::input::text;

/// Enough for a proposed listing.
pub const MAX_SUBMISSION: usize = 512 << 10;
pub const MAX_REPORT: usize = 2000;

pub enum Submission {
    Report(Report),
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

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signed {
    pub signed: SignedRequest,
    /// The listing that a request to reassess proposes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listing: Option<Declared>,
}

/// The operator's response to a submission that was accepted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub status: Status,
    /// The sequence number of its record in the log, once it is sealed.
    pub seq: Option<u64>,
    /// A human-readable note on what happens next.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Sealed,
    /// It passed its checks, and is sealed as soon as the workspace is free.
    Queued,
    /// The card was already reported, so only the text was kept.
    Noted,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is larger than 512 KiB")]
    TooLarge,
    #[error(transparent)]
    Encoding(#[from] text::TextError),
    #[error("it is no report, signed request or bundle ({0}): send a file as sealgrade wrote it")]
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
            signed: Option<serde::de::IgnoredAny>,
        }
        let text = text::decode_file(bytes)?;
        if text.trim_start().starts_with("{\"at\":") {
            return Ok(Self::VendorRun(Box::new(Bundle::parse(&text)?)));
        }
        match serde_json::from_str::<Members>(&text)?.signed {
            Some(_) => Ok(Self::Signed(serde_json::from_str(&text)?)),
            None => Ok(Self::Report(serde_json::from_str(&text)?)),
        }
    }

    /// The submission as a file. The same text is the body of its POST.
    pub fn to_text(&self) -> Result<String, Unreadable> {
        Ok(match self {
            Self::Report(report) => serde_json::to_string_pretty(report)? + "\n",
            Self::Signed(signed) => serde_json::to_string_pretty(signed)? + "\n",
            Self::VendorRun(bundle) => bundle.file()?,
        })
    }

    /// The path to post it to, relative to the operator's URL.
    pub fn route(&self) -> &'static str {
        match self {
            Self::Report(_) => "intake/reports",
            Self::Signed(signed) => match signed.signed.request.act {
                Act::Claim { .. } => "intake/claims",
                Act::Reassess { .. } => "intake/reassessments",
                Act::Attest { .. } => "intake/attestations",
            },
            Self::VendorRun(_) => "intake/runs",
        }
    }
}
