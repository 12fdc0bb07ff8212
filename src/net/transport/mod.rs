//! The guarded HTTP transport. A request is first cleared: its URL is checked, its host is resolved, the addresses are
//! checked, and it waits for pacing. It is then sent once, to exactly those addresses, with no proxy, retry, redirect,
//! cookie or referer. Only a stand-in that the user named ([`Reroutes`]) is dialed with no check of its addresses.

mod body;
mod decode;
mod failure;
mod pace;
mod reroute;
mod resolve;
mod session;
mod sharing;
mod stranger;
#[cfg(test)]
mod tests;
mod tls;
mod wire;

use std::io;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use reqwest::header::HeaderValue;
use sealgrade_model::guard::Network;

pub use self::body::Body;
pub use self::failure::Failure;
pub use self::reroute::{Reroute, Reroutes};
pub use self::session::{Cleared, Incoming, Outgoing, Session};
pub use self::sharing::BodyLanes;
pub use self::stranger::{Crowded, ForAStranger};

#[derive(Clone, Debug)]
pub struct Settings {
    pub network: Network,
    /// The limit for each host and for each address. 0 turns pacing off.
    pub requests_per_second: f64,
    /// If set, each request must pass this too, and waits for any probe at its host or address to end.
    pub for_a_stranger: Option<ForAStranger>,
    pub reroutes: Reroutes,
    /// Certificates to trust beside the system's roots.
    pub ca_file: Option<PathBuf>,
    pub user_agent: String,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("cannot read the ca_file {}", path.display())]
    CaFileUnreadable { path: PathBuf, source: io::Error },
    #[error("the ca_file {} {fault}; it should hold `-----BEGIN CERTIFICATE-----` blocks", path.display())]
    CaFileInvalid { path: PathBuf, fault: &'static str },
    #[error("requests_per_second is {0}; use 0 for no limit, or a number from 0.001 up")]
    Rate(f64),
    #[error("the User-Agent holds a control character; check `contact`")]
    UserAgent,
    #[error("cannot set up TLS")]
    Tls(#[from] rustls::Error),
}

/// What all probes share: the trusted roots and the pacing.
#[derive(Clone)]
pub struct Transport(Arc<Shared>);

impl Transport {
    pub fn new(settings: Settings) -> Result<Self, SetupError> {
        Self::with_resolver(settings, Arc::new(resolve::system))
    }

    /// Starts one probe's session. It opens nothing until it is used.
    pub fn session(&self) -> Session {
        Session::new(Arc::clone(&self.0))
    }

    /// Waits until these hosts, each with the addresses that a [session gave](Session::addresses), can take another probe.
    pub async fn wait_for_room(&self, hosts: &[(&str, Vec<IpAddr>)]) {
        self.0.pacer.wait_for_room(hosts).await;
    }

    fn with_resolver(settings: Settings, resolver: resolve::Resolver) -> Result<Self, SetupError> {
        Ok(Self(Arc::new(Shared {
            network: settings.network,
            user_agent: HeaderValue::try_from(settings.user_agent).map_err(|_| SetupError::UserAgent)?,
            pacer: pace::Pacer::shared(settings.requests_per_second)?,
            for_a_stranger: settings.for_a_stranger,
            reroutes: settings.reroutes,
            trust: tls::Trust::new(settings.network, settings.ca_file.as_deref())?,
            resolver,
        })))
    }
}

/// Lets this process open as many files as the system allows, and returns the soft limit now in force.
pub fn raise_file_limit() -> u64 {
    /// The usual default, used if the limit cannot be read.
    const ASSUMED: u64 = 1024;
    #[cfg(unix)]
    return rlimit::increase_nofile_limit(u64::MAX).or_else(|_| rlimit::Resource::NOFILE.get_soft()).unwrap_or(ASSUMED);
    #[cfg(not(unix))]
    ASSUMED
}

struct Shared {
    network: Network,
    user_agent: HeaderValue,
    pacer: Arc<pace::Pacer>,
    for_a_stranger: Option<ForAStranger>,
    reroutes: Reroutes,
    trust: tls::Trust,
    resolver: resolve::Resolver,
}
