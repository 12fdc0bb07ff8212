use anyhow::{Result, ensure};
use clap::Args;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::record::Delisting;

use super::{Answer, Home, admitted, slug};
use crate::report::terminal::say;

const MAX_REASON: usize = 1024;

/// Remove a listing's card from the site
#[derive(Args)]
#[command(after_help = "Its records stay, and the index says why.\n\n\
    Example:\n  sealgrade delist acme-email --reason 'The product was shut down'")]
pub struct Delist {
    /// The listing's slug
    #[arg(value_parser = slug)]
    slug: Slug,
    /// Why; this is published
    #[arg(long, value_name = "TEXT", value_parser = reason)]
    reason: String,
}

impl Delist {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let (Self { slug, reason }, (_, mut writer)) = (self, home.write("delist")?);
        let entry = admitted(writer.ledger.store(), &slug)?;
        if entry.delisted.is_some() {
            say(format_args!("{slug} is already delisted."));
        } else {
            writer.ledger.seal(|sealing| sealing.delist(Delisting { reason, slug: slug.clone() }))?;
            say(format_args!("Delisted {slug}. The next publish removes its card."));
        }
        Ok(Answer::Yes)
    }
}

pub(super) fn reason(text: &str) -> Result<String> {
    ensure!((1..=MAX_REASON).contains(&text.trim().len()), "give a reason, of up to {MAX_REASON} bytes");
    Ok(text.trim().to_owned())
}
