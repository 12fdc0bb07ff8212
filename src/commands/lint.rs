use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use sealgrade_log::text::count;
use sealgrade_model::guard::Network;

use super::{Answer, NetworkFlag};
use crate::input::listings::{self, Batch};
use crate::report::terminal::{self, say};

/// Check listings for mistakes, without sending any request
#[derive(Args)]
#[command(after_help = "Example:\n  sealgrade lint listings")]
pub struct Lint {
    /// Listings in TOML or JSON, or folders of them
    #[arg(value_name = "FILE|DIR", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    network: NetworkFlag,
}

impl Lint {
    pub(super) fn run(self) -> Result<Answer> {
        let batch = lint(&self.paths, self.network.network())?;
        let (errors, warnings) = (batch.errors() as u64, (batch.diagnostics.len() - batch.errors()) as u64);
        say(format_args!(
            "Checked {}: {}, {}.",
            count(batch.files as u64, "listing"),
            count(errors, "error"),
            count(warnings, "warning")
        ));
        Ok((errors == 0).into())
    }
}

/// Lints, and prints what it found.
pub(super) fn lint(paths: &[PathBuf], network: Network) -> Result<Batch> {
    let batch = listings::lint(paths, network)?;
    let named: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    ensure!(
        batch.files > 0,
        "there is no .toml or .json file in {}: name a listing, or a folder of them",
        named.join(" or ")
    );
    terminal::diagnostics(&batch.diagnostics);
    Ok(batch)
}
