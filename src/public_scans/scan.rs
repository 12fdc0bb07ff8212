//! One scan that a stranger asked for, and the names by which it is found again.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use sealgrade_log::Time;
use sealgrade_model::listing::{Scorecard, Slug, address};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::publish::sealed_scan::Written;
use crate::system::random;

const ID_BYTES: usize = 10;

/// Random, in hexadecimal, and so safe in a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Id(String);

#[derive(Clone, Serialize, Deserialize)]
pub struct Scan {
    pub id: Id,
    /// The site's root.
    pub site: Url,
    pub scorecards: Vec<Scorecard>,
    pub asked_at: Time,
    /// How many times it has been started.
    pub(super) starts: u8,
    pub stage: Stage,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Queued,
    Running,
    Completed(Sealed),
    /// With a reason that anyone may read.
    Failed(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sealed {
    pub release: Written,
    /// The site's slug in that release.
    pub slug: Slug,
    pub scanned_at: Time,
    pub scores: BTreeMap<Scorecard, Option<u8>>,
    /// What the release takes on disk.
    pub(super) bytes: u32,
}

/// A site is the same with and without `www`, for its limit and for its reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Host {
    pub name: String,
    /// `None` for the scheme's usual port.
    port: Option<u16>,
}

impl Id {
    pub fn parse(text: &str) -> Option<Self> {
        let bytes: [u8; ID_BYTES] = hex::decode(text.trim()).ok()?.try_into().ok()?;
        Some(Self(hex::encode(bytes)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Scan {
    pub(super) fn new(site: Url, scorecards: Vec<Scorecard>, asked_at: Time) -> Result<Self> {
        let id = Id(hex::encode(&random::bytes()?[..ID_BYTES]));
        Ok(Self { id, site, scorecards, asked_at, starts: 0, stage: Stage::Queued })
    }

    pub fn host(&self) -> Host {
        Host::of(&self.site)
    }

    pub fn sealed(&self) -> Option<&Sealed> {
        if let Stage::Completed(sealed) = &self.stage { Some(sealed) } else { None }
    }
}

impl Stage {
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Completed(_) => "completed",
            Self::Failed(_) => "failed",
        }
    }
}

impl Host {
    /// Reads a host name or an address, with or without a port.
    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(&format!("https://{}", text.trim())).ok().filter(|url| url.path() == "/")?;
        Some(Self::new(&address::domain(url.host_str()?)?.to_string(), url.port()))
    }

    pub(super) fn of(url: &Url) -> Self {
        Self::new(url.host_str().unwrap_or_default().trim_end_matches('.'), url.port())
    }

    fn new(name: &str, port: Option<u16>) -> Self {
        Self { name: name.strip_prefix("www.").unwrap_or(name).to_owned(), port }
    }

    /// Keeps the scans of one port, since another port is another site. A host that is named without one means the usual
    /// port if that was ever scanned, so that a scan of some other service cannot take the place of its report.
    pub(super) fn pick(&self, mut newest_first: Vec<Scan>) -> Vec<Scan> {
        let ports = || newest_first.iter().map(|scan| scan.site.port());
        let port = self.port.or_else(|| ports().min_by_key(Option::is_some)?);
        newest_first.retain(|scan| scan.site.port() == port);
        newest_first
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.port.iter().try_for_each(|port| write!(f, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_means_its_usual_port_if_that_was_scanned() {
        let all = ["https://a.example:8443/", "https://www.a.example/", "https://a.example:9/", "https://a.example/"];
        let cases: [(&str, &[&str], &[&str]); 4] = [
            ("A.Example.", &all, &[all[1], all[3]]),
            ("www.a.example:9", &all, &[all[2]]),
            ("a.example", &[all[0], all[2], all[0]], &[all[0], all[0]]),
            ("a.example:1", &all, &[]),
        ];
        for (typed, scanned, wanted) in cases {
            let host = Host::parse(typed).unwrap();
            let scan = |site: &&str| Scan::new(site.parse().unwrap(), Vec::new(), Time::from_unix_ms(0)).unwrap();
            let picked = host.pick(scanned.iter().map(scan).collect());
            assert_eq!(host.name, "a.example");
            assert_eq!(picked.iter().map(|scan| scan.site.as_str()).collect::<Vec<_>>(), wanted, "{typed}");
        }
        assert_eq!(Host::parse("[::1]:80").unwrap().to_string(), "[::1]:80");
        assert_eq!(["", "a b", "a.example/x", "*.example"].map(Host::parse), [None, None, None, None]);
    }
}
