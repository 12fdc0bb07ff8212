//! A company's claim to its domain, and the ways to prove one. A proof counts as removed only if the domain answers and
//! the answer does not contain it.

use sealgrade_log::note::VerifierKey;
use sealgrade_log::{Digest, Time};
use sealgrade_model::reading::scan::flow::is_proof;
use sealgrade_readers::scan::flow::meta_in_head;
use serde::{Deserialize, Serialize};
use url::Url;

/// The name of the meta tag and of the well-known file. The TXT record has the same name with a leading `_`.
pub const PROOF_NAME: &str = "sealgrade-claim";
/// How many seconds a signed request or a vendor run stays valid. It may have to reach a static site's operator by
/// mail.
pub(crate) const VALID_FOR: u64 = 7 * 86_400;
/// How far, in seconds, two honest clocks may differ.
pub(crate) const CLOCK_SKEW: u64 = 300;
/// The seconds between the two looks that must both miss a proof before its claim lapses.
pub const RECHECK_INTERVAL: u64 = 86_400;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub key: VerifierKey,
    pub proof: Proof,
    pub repositories: Vec<Repository>,
    /// When this key's claim was first sealed, and in which record.
    pub since: Time,
    pub seq: u64,
}

/// Where the domain shows its [`proof_token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    Dns,
    Meta,
    WellKnown,
}

/// A GitHub repository. Someone else can take over its name, so it is identified by the ids alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repository {
    pub id: u64,
    pub name: String,
    pub owner_id: u64,
}

/// The token that a domain publishes as its proof. It is bound to one operator and one key, so it is useless to anyone
/// else who sees it.
pub fn proof_token(origin: &str, key: &VerifierKey) -> String {
    format!("sealgrade-claim={}", Digest::of(format!("sealgrade claim/1\n{origin}\n{key}\n").as_bytes()).hex())
}

impl Proof {
    /// `text` is a TXT record, the home page or the well-known file.
    pub fn is_shown_in(self, text: &str, token: &str) -> bool {
        match self {
            Self::Dns => is_proof(text, token),
            Self::Meta => meta_in_head(text, PROOF_NAME).iter().any(|content| is_proof(content, token)),
            Self::WellKnown => text.split(['\r', '\n']).any(|line| is_proof(line, token)),
        }
    }

    /// What the request for a proof's page or file shows. Only an answer that lacks the proof shows that it was removed.
    /// Any other error may be an outage.
    pub fn status_from(self, page: &PageAnswer, token: &str) -> ProofStatus {
        match page {
            PageAnswer::Text(text) if self.is_shown_in(text, token) => ProofStatus::Present,
            PageAnswer::Text(_) | PageAnswer::Status(404 | 410) | PageAnswer::OffDomain => ProofStatus::Absent,
            PageAnswer::Status(_) | PageAnswer::NoAnswer(_) => ProofStatus::Unknown,
        }
    }
}

/// The outcome of a request for the page or file that should hold a proof.
pub enum PageAnswer {
    /// The body of a 200.
    Text(String),
    Status(u16),
    /// It redirects to a URL for which [`stays_on_domain`] is false.
    OffDomain,
    /// The request failed, for this reason.
    NoAnswer(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProofStatus {
    Present,
    Absent,
    Unknown,
}

/// Whether a request for a proof may follow a redirect: only to the same host, or to `www.` plus that host.
pub fn stays_on_domain(first: &Url, next: &Url) -> bool {
    let host = next.host_str();
    host == first.host_str() || host.and_then(|host| host.strip_prefix("www.")) == first.host_str()
}

/// A claim's state after its proof was looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimState {
    Holds,
    /// The proof has not been seen since this time, but the claim still holds.
    MissingSince(Time),
    Lapsed,
}

impl ClaimState {
    /// A bot wall or a bad deployment can also hide a proof, so a claim lapses only when two looks that are
    /// [`RECHECK_INTERVAL`] apart have both missed it.
    pub fn after(self, look: ProofStatus, now: Time) -> Self {
        match (self, look) {
            (Self::Lapsed, _) | (_, ProofStatus::Unknown) => self,
            (_, ProofStatus::Present) => Self::Holds,
            (Self::Holds, ProofStatus::Absent) => Self::MissingSince(now),
            (Self::MissingSince(since), ProofStatus::Absent) if now >= since.plus_seconds(RECHECK_INTERVAL) => {
                Self::Lapsed
            }
            (Self::MissingSince(_), ProofStatus::Absent) => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ClaimState::{Holds, Lapsed, MissingSince};
    use super::ProofStatus::{Absent, Present, Unknown};
    use super::*;

    #[test]
    fn only_an_answer_without_the_proof_shows_that_it_is_gone() {
        let cases = [
            (PageAnswer::Text("other\r\ntoken\r\n".into()), Present),
            (PageAnswer::Text("a token".into()), Absent),
            (PageAnswer::Status(404), Absent),
            (PageAnswer::Status(410), Absent),
            (PageAnswer::OffDomain, Absent),
            (PageAnswer::Status(403), Unknown),
            (PageAnswer::Status(503), Unknown),
            (PageAnswer::NoAnswer("it timed out".into()), Unknown),
        ];
        for (row, (page, status)) in cases.iter().enumerate() {
            assert_eq!(Proof::WellKnown.status_from(page, "token"), *status, "row {row}");
        }
    }

    #[test]
    fn a_redirect_stays_on_the_domain_or_its_www() {
        let url = |host| Url::parse(&format!("https://{host}/")).unwrap();
        for (host, stays) in [("acme.example", true), ("www.acme.example", true), ("users.acme.example", false)] {
            assert_eq!(stays_on_domain(&url("acme.example"), &url(host)), stays, "{host}");
        }
    }

    #[test]
    fn a_claim_lapses_after_two_misses_a_day_apart() {
        let start: Time = "2026-01-01T00:00:00.000Z".parse().unwrap();
        let missing = MissingSince(start);
        let cases = [
            (Holds, Absent, 0, missing),
            (Holds, Unknown, 0, Holds),
            (missing, Absent, RECHECK_INTERVAL - 1, missing),
            (missing, Absent, RECHECK_INTERVAL, Lapsed),
            (missing, Unknown, RECHECK_INTERVAL, missing),
            (missing, Present, RECHECK_INTERVAL, Holds),
        ];
        for (before, look, seconds, after) in cases {
            assert_eq!(before.after(look, start.plus_seconds(seconds)), after, "{before:?}, {look:?}, {seconds}");
        }
    }
}
