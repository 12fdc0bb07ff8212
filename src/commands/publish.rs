use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use sealgrade_log::text::count;

use super::{Answer, Home};
use crate::publish::{Published, publish};
use crate::report::terminal::bar::Bar;
use crate::report::terminal::{progress, say};

/// Seal a release, and write it atomically as a static site
#[derive(Args)]
#[command(after_help = "Example:\n  sealgrade publish --out site")]
pub struct Publish {
    /// Write the release to this folder: an empty one, or one with an earlier release of this log
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write each full segment of the log gzipped, as the setting `compress = true` does
    #[arg(long)]
    compress: bool,
    /// Do not check that the log extends the checkpoint at `base_url`
    #[arg(long)]
    offline: bool,
}

impl Publish {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let mut workspace = home.open()?;
        let mut writer = workspace.write("publish", home.accept_clock)?;
        workspace.settings.compress |= self.compress;
        workspace.settings.offline = self.offline;
        let bar = Bar::spinner("Publishing");
        let Published { release, records, cards, pending, delisted, client_document, .. } =
            publish(&workspace, &mut writer, &self.out)?;
        drop(bar);
        let (cards, records) = (count(cards as u64, "card"), count(records, "record"));
        say(format_args!(
            "Published {cards} to {}, with {pending} pending and {delisted} delisted.",
            self.out.display()
        ));
        say(format_args!("Release {release}, of {records}."));
        if let Some((url, path)) = client_document {
            progress(format_args!("Your OAuth client's document is {path}. It must be served at {url}."));
        }
        Ok(Answer::Yes)
    }
}
