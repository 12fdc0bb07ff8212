//! Sample vendors for `sealgrade demo`, one for each letter. They share a loopback port, and differ by host name.

mod listings;
mod vendors;

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use tokio::runtime::Runtime;

/// The sample vendors' server, which stops when this is dropped.
pub struct Vendors {
    port: u16,
    _runtime: Runtime,
}

impl Vendors {
    pub fn start() -> Result<Self> {
        let runtime = crate::prober::runtime()?;
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))
            .context("cannot listen on loopback")?;
        let port = listener.local_addr()?.port();
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(vendors::answer)).into_future());
        Ok(Self { port, _runtime: runtime })
    }

    /// A vendor that has no listing. The server answers for any name under `localhost`.
    pub fn unlisted_site(&self) -> String {
        format!("http://newcomer.localhost:{}", self.port)
    }

    /// Each listing's slug and text, from A+ to F.
    pub fn listings(&self) -> impl Iterator<Item = (&'static str, String)> {
        listings::all(self.port)
    }
}
