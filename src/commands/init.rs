use anyhow::Result;
use clap::Args;

use super::{Answer, Home, NetworkFlag};
use crate::report::terminal::{progress, say};
use crate::workspace::Workspace;

/// Create a workspace: settings, signing key, store and policy
#[derive(Args)]
#[command(after_help = "Example:\n  sealgrade -C grades init --origin grades.example.org/log")]
pub struct Init {
    /// The log's name, by convention a host and path of your own
    #[arg(long, value_name = "NAME")]
    origin: String,
    #[command(flatten)]
    network: NetworkFlag,
}

impl Init {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = Workspace::init(&home.folder, self.origin.trim(), self.network.network())?;
        say(format_args!(
            "Made a workspace in {}\nAuditors verify its releases with this key:",
            workspace.folder.display()
        ));
        say(workspace.reader()?.key()?);
        progress(
            "Keep a copy of the signing key somewhere safe. Next, write a listing and run `sealgrade admit FILE`.",
        );
        Ok(Answer::Yes)
    }
}
