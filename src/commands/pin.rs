use anyhow::{Result, ensure};
use clap::Args;
use sealgrade_model::listing::Slug;

use super::{Answer, Home, admitted, slug};
use crate::report::terminal::{progress, say};

/// Pin a site on the board (the ranking of sites) for a week
#[derive(Args)]
#[command(after_help = "The pin is sealed and shown, and changes neither score nor rank.\n\n\
    Example:\n  sealgrade pin acme-email")]
pub struct Pin {
    /// A listing whose manifest score is high enough
    #[arg(value_parser = slug)]
    slug: Slug,
}

impl Pin {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let (Self { slug }, (_, mut writer)) = (self, home.write("pin")?);
        let entry = admitted(writer.ledger.store(), &slug)?;
        ensure!(entry.delisted.is_none(), "{slug} is delisted: admit it again to pin it");
        let pinned = writer.ledger.seal(|sealing| sealing.pin_site(&slug))?;
        match pinned {
            Ok(until) => say(format_args!("Pinned {slug} until {until}. The next release shows it.")),
            Err(refusal) => progress(format_args!("{slug} cannot be pinned: {refusal}.")),
        }
        Ok(pinned.is_ok().into())
    }
}
