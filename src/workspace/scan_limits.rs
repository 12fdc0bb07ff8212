//! The `[scan_limits]` table of `sealgrade.toml`: what strangers may have scanned, and how much of it is kept.

use std::num::NonZeroU32;

use sealgrade_model::listing::{address, is_within};
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScanLimits {
    pub host_per_day: NonZeroU32,
    pub client_per_hour: NonZeroU32,
    pub all_per_hour: NonZeroU32,
    /// How many scans may wait for their turn.
    pub queue: NonZeroU32,
    pub keep_days: NonZeroU32,
    /// In megabytes, for all the scans that are kept.
    pub disk_mb: NonZeroU32,
    exclude: Vec<Domain>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Domain(String);

impl ScanLimits {
    /// Whether the operator has ruled out this host, or a domain above it.
    pub fn excludes(&self, host: &str) -> bool {
        self.exclude.iter().any(|Domain(domain)| is_within(host, domain))
    }
}

impl Default for ScanLimits {
    fn default() -> Self {
        let [host_per_day, client_per_hour, all_per_hour, queue, keep_days, disk_mb] =
            [3, 10, 30, 20, 30, 1000].map(|number| NonZeroU32::new(number).unwrap_or(NonZeroU32::MIN));
        Self { host_per_day, client_per_hour, all_per_hour, queue, keep_days, disk_mb, exclude: Vec::new() }
    }
}

impl TryFrom<String> for Domain {
    type Error = &'static str;

    /// A site is the same with and without `www`, so excluding either excludes both.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let host = address::domain(text.trim().trim_end_matches('.')).map(|host| host.to_string());
        let host = host.ok_or("write only a host name, such as \"acme.example\"")?;
        Ok(Self(host.strip_prefix("www.").unwrap_or(&host).to_owned()))
    }
}
