//! The types with which a result cites the log records that it is based on.

use schemars::JsonSchema;
use sealgrade_log::Digest;
use sealgrade_log::text::{clip, printable};
use sealgrade_model::exchange::Kind;
use sealgrade_model::http::Method;
use serde::{Deserialize, Serialize};

/// The first and last `seq` of a probe's run of records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub first: u64,
    pub last: u64,
}

/// An exchange in brief, as a card shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Exchange")]
pub struct Cited {
    /// The record's digest.
    pub address: Digest,
    pub answer: Kind,
    pub method: Method,
    /// Its place in the procedure. Those of the pages that the listing names start with `page/`.
    pub place: String,
    /// What the method took from the response, in words.
    pub says: String,
    pub seq: u64,
    pub status: Option<u16>,
    pub url: String,
}

/// One line that is safe to print. The URL's query is left out, because it is long and seldom useful to a person.
impl std::fmt::Display for Cited {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const MAX_URL: usize = 90;
        let url = self.url.split('?').next().unwrap_or_default();
        let cut = if url.len() > MAX_URL { "…" } else { "" };
        let status = self.status.filter(|_| self.answer != Kind::Unanswered).map(|status| format!("{status}, "));
        let (url, says) = (printable(clip(url, MAX_URL)), printable(&self.says));
        write!(f, "{} {url}{cut} → {}{says}", self.method, status.unwrap_or_default())
    }
}
