//! The flags with which an auditor makes demands, in `sealgrade-verify` and in `sealgrade audit`.

use std::time::Duration;

use clap::Args;
use sealgrade_log::Digest;

use crate::verify::Demands;

#[derive(Args)]
pub struct DemandFlags {
    /// Accept this policy, instead of the built-in ones; may be repeated
    #[arg(long, value_name = "DIGEST")]
    policy: Vec<Digest>,
    /// A witness's key, whose cosignature counts; may be repeated
    // Keys are not parsed by clap, which would print a private one that was given by mistake.
    #[arg(long, value_name = "KEY")]
    witness: Vec<String>,
    /// How many of the witnesses must have cosigned [default: all]
    #[arg(long, value_name = "N", requires = "witness")]
    quorum: Option<usize>,
}

impl DemandFlags {
    /// The error names the flag.
    pub fn demands(&self) -> Result<Demands, String> {
        Demands::new(self.policy.clone(), &self.witness, self.quorum).map_err(|error| format!("--{error}"))
    }
}

/// Reads a length of time, such as `36h` or `7d`, as seconds. A bare number is seconds already.
pub fn seconds(text: &str) -> Result<u64, String> {
    let with_unit = || humantime::parse_duration(text.trim()).as_ref().map(Duration::as_secs).ok();
    text.trim().parse().ok().or_else(with_unit).ok_or_else(|| "write a length of time, such as 90m, 36h or 7d".into())
}
