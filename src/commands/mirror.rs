use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::{count, printable};
use sealgrade_verifier::verify::Options;
use url::Url;

use super::{Answer, RootsFlag, slug};
use crate::net::remote;
use crate::publish::mirror::{Mirrored, Site, Wanted, mirror};
use crate::report::terminal::{self, progress, say, warn};

/// Copy a published release, or just what one card needs
#[derive(Args)]
#[command(after_help = "A later run fetches only what is new.\n\n\
    Examples:\n  sealgrade mirror https://grades.example --out copy --key \"$KEY\"\n  \
    sealgrade mirror https://grades.example --out one --card acme-email")]
pub struct Mirror {
    /// Where the release is published
    url: String,
    /// Write the copy to this folder: an empty one, or an earlier copy of the same log
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Only this card; add the files that it needs to the copy
    #[arg(long, value_name = "SLUG")]
    card: Option<String>,
    /// The operator's verifier key; without it, no signature is checked
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    roots: RootsFlag,
}

impl Mirror {
    pub(super) fn run(self) -> Result<Answer> {
        let url = Url::parse(self.url.trim()).context("give a full URL, such as https://grades.example")?;
        remote::network_of(&url).context("this URL cannot be mirrored")?;
        // Parsed here and not by clap, which would print a private key that was given by mistake.
        let key = self.key.map(|key| key.parse::<VerifierKey>()).transpose().context("--key")?;
        let card = self.card.as_deref().map(slug).transpose().context("--card")?;
        let (site, out) = (Site::new(&url, self.roots.ca_file.as_deref())?, self.out.display());

        let wanted = Wanted { card: card.as_ref(), ..Wanted::whole(Options::for_reading(key.as_ref())) };
        let Mirrored { checkpoint, release, cards, dropped, signatures, .. } = match mirror(&site, &self.out, wanted) {
            Err(refusal) if refusal.is_refusal() => {
                terminal::error(&refusal.into());
                progress(format_args!("Nothing in {out} was changed."));
                return Ok(Answer::No);
            }
            outcome => outcome?,
        };
        if let Err(error) = signatures {
            warn(format_args!("{error:#}: the copy has no proofs, and `render` cannot make them"));
        }
        for slug in &dropped {
            warn(format_args!("the release no longer has a card for {slug}, so it was removed from the copy"));
        }
        let what = cards.map_or("the whole release".into(), |cards| {
            if cards.is_empty() {
                return "no card".into();
            }
            let slugs: Vec<_> = cards.iter().map(ToString::to_string).collect();
            format!("{} ({})", count(slugs.len() as u64, "card"), slugs.join(", "))
        });
        let (files, bytes) = site.downloaded();
        say(format_args!("Mirrored {what} of {} to {out}.", printable(&checkpoint.origin)));
        say(format_args!("Release {release}, of {}.", count(checkpoint.size, "record")));
        say(format_args!("Fetched {}, of {}.", count(files, "file"), count(bytes, "byte")));
        if key.is_none() {
            warn(
                "no signature was checked, so anyone could have made this release: give the operator's key with --key",
            );
        }
        Ok(card.is_none_or(|card| !dropped.contains(&card)).into())
    }
}
