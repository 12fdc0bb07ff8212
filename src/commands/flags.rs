//! The flags that several commands take, each defined once.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Slug;

#[derive(Args)]
pub(super) struct NetworkFlag {
    /// Connect only to this machine, not the public network, and allow plain http
    #[arg(long)]
    loopback: bool,
}

#[derive(Args)]
pub(super) struct RootsFlag {
    /// More root certificates to trust, as PEM
    #[arg(long, value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
}

impl NetworkFlag {
    pub fn network(&self) -> Network {
        if self.loopback { Network::Loopback } else { Network::Public }
    }
}

/// Parses a slug that a person typed, ignoring case and surrounding spaces.
pub(super) fn slug(text: &str) -> Result<Slug> {
    Ok(text.trim().to_ascii_lowercase().parse()?)
}
