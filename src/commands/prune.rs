use anyhow::Result;
use clap::Args;
use sealgrade_log::Time;
use sealgrade_log::text::count;

use super::{Answer, Home};
use crate::report::terminal::say;
use crate::store::StoreError;
use crate::system::clock;

const DAY_MS: i64 = 86_400_000;

/// Delete old private response bodies
#[derive(Args)]
#[command(after_help = "It never deletes a record, or a body that a current card depends on.\n\n\
    Example:\n  \
    sealgrade prune --older-than 30 --dry-run")]
pub struct Prune {
    /// Keep every body that a probe has received in this many days
    #[arg(long, value_name = "DAYS", default_value_t = 90)]
    older_than: u16,
    /// Change nothing; show what would be removed
    #[arg(long)]
    dry_run: bool,
}

impl Prune {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let cutoff = Time::from_unix_ms(clock::now().unix_ms() - i64::from(self.older_than) * DAY_MS);
        let workspace = home.open()?;
        let (verb, spare, if_full) = if self.dry_run {
            let look = || Ok(workspace.reader()?.frozen()?.unused_bodies(cutoff)?);
            (
                "Would drop",
                look(),
                "on a full disk, only a prune without --dry-run can use the workspace's reserved space",
            )
        } else {
            ("Dropped", workspace.prune(cutoff, home.accept_clock), "prune needs about 1 MiB of free space to start")
        };
        let spare = spare.map_err(|error: anyhow::Error| match error.downcast_ref() {
            Some(StoreError::Full | StoreError::Disk(_)) => error.context(if_full),
            _ => error,
        })?;
        let (bodies, bytes) = (if spare.len() == 1 { "body" } else { "bodies" }, spare.iter().map(|(_, size)| size));
        say(format_args!("{verb} {} {bodies}, stored in {}.", spare.len(), count(bytes.sum(), "byte")));
        Ok(Answer::Yes)
    }
}
