use anyhow::Result;
use clap::Args;
use sealgrade_log::text::printable;
use sealgrade_method::policy::Letter;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::release::{Heading, Twin};
use serde::Serialize;

use super::{Answer, Home, admitted, slug};
use crate::report::advice::{self, Advice, Adviser};
use crate::report::terminal::advice::Ladder;
use crate::report::terminal::card::Card;
use crate::report::terminal::{self, say};
use crate::system::clock;

/// Print a card, and the smallest changes that earn a better letter
#[derive(Args)]
#[command(after_help = "Example:\n  sealgrade explain acme-email")]
pub struct Explain {
    /// The listing's slug
    #[arg(value_parser = slug)]
    slug: Slug,
    /// Print the changes as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Explained<'e> {
    slug: &'e Slug,
    letter: Option<Letter>,
    /// Why there is no letter.
    no_card: Option<String>,
    improvements: &'e [Advice<'e>],
}

impl Explain {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = home.open()?;
        let store = workspace.reader()?.frozen()?;
        let (slug, entry, policy) = (&self.slug, admitted(&store, &self.slug)?, store.policy()?);
        let improvements = advice::of(&entry, &Adviser::new(&policy));
        match Twin::of(
            slug,
            &entry,
            Heading {
                origin: &workspace.settings.origin,
                as_of: clock::now(),
                policy: &policy,
                rubrics: Rubrics::none(),
            },
        ) {
            _ if self.json => terminal::json(&Explained {
                slug,
                letter: entry.letter(),
                no_card: entry.why_no_card(),
                improvements: &improvements,
            })?,
            Some(twin) => say(format_args!("{}\n{}", Card { twin: &twin, policy: &policy }, Ladder(&improvements))),
            None => {
                say(format_args!("{slug} has no card. It is {}.", printable(&entry.why_no_card().unwrap_or_default())))
            }
        }
        Ok(entry.letter().is_some().into())
    }
}
