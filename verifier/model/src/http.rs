//! The HTTP vocabulary that listings, readers and the procedure share.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

impl Method {
    pub const ALL: [Self; 5] = [Self::Get, Self::Post, Self::Put, Self::Patch, Self::Delete];

    /// Reads a method in any letter case.
    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|method| method.as_str().eq_ignore_ascii_case(text))
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Why a request got no response at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The address guard refused the URL, or an address that it resolved to.
    Guard,
    Dns,
    /// Refused, reset or closed early.
    Connection,
    /// The TLS handshake was interrupted, perhaps by a transient fault or by a firewall.
    Tls,
    /// A persistent fault: a bad certificate, no TLS at all, or only obsolete TLS.
    BadTls,
    Timeout,
    /// Not HTTP, or more headers than the limit.
    Protocol,
    /// The probe had used up its time or its bytes.
    ProbeLimit,
    /// The exchange did not fit in what one probe may seal. The probe then sends nothing more.
    NoRoom,
}

/// A request that got no response.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoResponse {
    pub cause: Cause,
    /// A few words for a person, such as "the certificate has expired". Never a URL or a vendor's text.
    pub detail: String,
}
