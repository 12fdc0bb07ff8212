use anyhow::{Result, ensure};
use clap::Args;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::record::{Pausing, Resuming};

use super::delist::reason;
use super::{Answer, Home, admitted, slug};
use crate::report::terminal::say;

/// Stop all requests for a listing
#[derive(Args)]
#[command(after_help = "Its card stays up, shows the reason, and eventually becomes stale.\n\n\
    Example:\n  \
    sealgrade pause acme-email --reason 'The vendor asked us to wait'")]
pub struct Pause {
    /// The listing's slug
    #[arg(value_parser = slug)]
    slug: Slug,
    /// Why; this is published
    #[arg(long, value_name = "TEXT", value_parser = reason)]
    reason: String,
}

/// Let a paused listing be probed again
#[derive(Args)]
#[command(after_help = "Example:\n  sealgrade resume acme-email")]
pub struct Resume {
    /// The listing's slug
    #[arg(value_parser = slug)]
    slug: Slug,
}

impl Pause {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let (Self { slug, reason }, (_, mut writer)) = (self, home.write("pause")?);
        let entry = admitted(writer.ledger.store(), &slug)?;
        ensure!(entry.delisted.is_none(), "{slug} is delisted, so nothing probes it");
        if entry.paused.as_ref().is_some_and(|paused| paused.reason == reason) {
            say(format_args!("{slug} is already paused."));
        } else {
            writer.ledger.seal(|sealing| sealing.pause(Pausing { reason, slug: slug.clone() }))?;
            say(format_args!("Paused {slug}. Nothing probes it until `sealgrade resume {slug}`."));
        }
        Ok(Answer::Yes)
    }
}

impl Resume {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let (Self { slug }, (_, mut writer)) = (self, home.write("resume")?);
        let entry = admitted(writer.ledger.store(), &slug)?;
        ensure!(entry.delisted.is_none(), "{slug} is delisted: admit it again to probe it");
        if entry.paused.is_none() {
            say(format_args!("{slug} is not paused."));
        } else {
            writer.ledger.seal(|sealing| sealing.resume(Resuming { slug: slug.clone() }))?;
            say(format_args!("Resumed {slug}. It is probed when it is due."));
        }
        Ok(Answer::Yes)
    }
}
