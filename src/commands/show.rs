use anyhow::Result;
use clap::Args;
use sealgrade_log::text::{count, printable};
use sealgrade_method::policy::Letter;
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::redaction::Redacted;
use sealgrade_verifier::release::{Heading, ScanTwin, Twin};
use serde::Serialize;

use super::{Answer, Home, admitted, slug};
use crate::report::terminal::card::Card;
use crate::report::terminal::scores::Scores;
use crate::report::terminal::{self, say};

/// Print a listing's current card, published or not
#[derive(Args)]
#[command(after_help = "It exits 1 if the listing has no card.\n\n\
    Example:\n  sealgrade show acme-email")]
pub struct Show {
    /// The listing's slug
    #[arg(value_parser = slug)]
    slug: Slug,
    /// Print the card as JSON (its JSON twin)
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct NoCard<'n> {
    slug: &'n Slug,
    letter: Option<Letter>,
    no_card: &'n str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    redactions: &'n [Redacted],
}

impl Show {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = home.open()?;
        let store = workspace.reader()?.frozen()?;
        let (slug, entry, policy, now) = (&self.slug, admitted(&store, &self.slug)?, store.policy()?, store.now()?);
        let rubrics = &store.rubrics()?;
        let heading = Heading { origin: &workspace.settings.origin, as_of: now, policy: &policy, rubrics };
        let no_card = &entry.why_no_card().unwrap_or_default();
        match Twin::of(slug, &entry, heading) {
            Some(mut twin) if self.json => {
                twin.project()?;
                terminal::json(&twin)?;
            }
            None if self.json => {
                terminal::json(&NoCard { slug, letter: None, no_card, redactions: &entry.redactions })?
            }
            Some(twin) => say(format_args!("{}\n{}", Card { twin: &twin, policy: &policy }, freshness_words(&twin))),
            None => say(format_args!("{slug} has no card. It is {}.", printable(no_card))),
        }
        if let Some(scan) = ScanTwin::of(slug, &entry, heading).filter(|_| !self.json) {
            let (site, at) = (printable(&scan.scan.site), scan.scan.scanned_at);
            say(format_args!("\n{}Scanned {site} at {at}.", Scores(&scan.scorecards)));
            if let Some(other) = scan.scan.shared.map(|shared| shared.sealed_under).filter(|other| other != slug) {
                say(format_args!("The site's listings share that scan, whose records are under {other}."));
            }
        }
        for Redacted { at, reason, records, .. } in entry.redactions.iter().filter(|_| !self.json) {
            say(format_args!("{} withheld on {}: {}", count(*records, "record"), at.date(), printable(reason)));
        }
        match (&entry.paused, store.due_times(&entry, &policy.times)?.probe) {
            _ if self.json => {}
            (Some(paused), _) => say(format_args!("Paused since {}: {}", paused.at.date(), printable(&paused.reason))),
            (None, Some(due)) if due <= now => say("A probe is due now."),
            (None, Some(due)) => say(format_args!("The next probe is due at {due}.")),
            (None, None) => {}
        }
        Ok(entry.letter().is_some().into())
    }
}

fn freshness_words(twin: &Twin) -> String {
    let freshness = if twin.stale { "stale since" } else { "fresh until" };
    let mut text = format!("Probed at {}; {freshness} {}.", twin.probed_at, twin.fresh_until.date());
    if twin.edition != Edition::CURRENT {
        text += &format!(
            "\nThat was under edition {} of the method. Its next probe will use edition {}.",
            twin.edition,
            Edition::CURRENT
        );
    }
    if twin.superseded {
        text += "\nThe listing has been revised since.";
    }
    if let Some(later) = &twin.unsettled {
        text += &format!("\nThe probe of {} did not settle: {}.", later.at, printable(later.reason));
    }
    text
}
