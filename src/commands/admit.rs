use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use sealgrade_log::Time;
use sealgrade_log::text::{count, printable};
use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::catalog::{Cause, Entry};
use sealgrade_verifier::record::Admission;

use super::review::{self, Review};
use super::{Answer, Home, lint};
use crate::input::listings::Batch;
use crate::report::terminal::{BOLD, progress, say};
use crate::store::Store;
use crate::workspace::Workspace;

const MAX_NAME: usize = 200;

/// Add new or revised listings to the log: all of them or none
#[derive(Args)]
#[command(after_help = "Examples:\n  sealgrade admit --dry-run listings/acme-email.toml\n  \
    sealgrade admit --by 'Ada Okafor' listings/acme-email.toml\n  \
    sealgrade admit --correction 'We listed the wrong endpoint' listings/acme-email.toml")]
pub struct Admit {
    /// Listings in TOML or JSON, or folders of them
    #[arg(value_name = "FILE|DIR", required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing; show what differs, and the first requests that a probe would send
    #[arg(long)]
    dry_run: bool,
    /// Who did the review; this is published
    #[arg(long, value_name = "NAME", value_parser = reviewer)]
    by: Option<String>,
    /// Say that this one listing's last letter was your mistake, and what that was; this is published
    #[arg(long, value_name = "TEXT", value_parser = super::delist::reason)]
    correction: Option<String>,
    /// Override the safety check, and list a delisted or withheld listing again, undo an accepted proposal, admit an
    /// unreviewed import, or correct a letter that was given after the listing was fixed
    #[arg(long)]
    force: bool,
}

enum Outcome {
    /// Holds the verb to print, such as "admitted" or "revised".
    Sealed(&'static str),
    Unchanged,
    PassedOver(String),
}

#[derive(Default)]
struct Tally {
    sealed: u64,
    unchanged: u64,
    passed_over: u64,
}

impl Admit {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = home.open()?;
        let batch = lint::lint(&self.paths, workspace.settings.probing.network)?;
        if batch.errors() > 0 {
            progress(format_args!("Nothing was admitted: fix the {} first.", count(batch.errors() as u64, "error")));
            return Ok(Answer::No);
        }
        ensure!(
            self.correction.is_none() || batch.listings.len() == 1,
            "--correction applies to one listing, but {} were given: name only its file",
            batch.listings.len()
        );
        if self.dry_run {
            return self.review(&workspace, batch).map(|()| Answer::Yes);
        }
        let (mut tally, mut lines) = (Tally::default(), Vec::new());
        workspace.write("admit", home.accept_clock)?.ledger.seal(|sealing| {
            for listing in batch.listings {
                let (before, slug) = (sealing.store.entry(&listing.slug)?, listing.slug.clone());
                let admission = self.admission(listing)?;
                match tally.count(self.decide(sealing.store, before.as_ref(), &admission, &batch.unreviewed)?) {
                    Outcome::Unchanged => {}
                    Outcome::PassedOver(why) => lines.push(format!("Skipped {slug}: {why}.")),
                    Outcome::Sealed(verb) => {
                        lines.push(format!("{verb:<8} {slug}{}", effects(before.as_ref(), &admission, sealing.now)));
                        sealing.admit(admission)?;
                    }
                }
            }
            anyhow::Ok(())
        })?;
        lines.iter().for_each(|line| say(printable(line)));
        say(format_args!("Sealed {tally}."));
        Ok(Answer::Yes)
    }

    fn review(&self, workspace: &Workspace, batch: Batch) -> Result<()> {
        let (store, probing) = (workspace.reader()?.frozen()?, &workspace.settings.probing);
        let (mut tally, now) = (Tally::default(), store.now()?);
        for listing in batch.listings {
            let (before, slug) = (store.entry(&listing.slug)?, listing.slug.clone());
            let admission = self.admission(listing)?;
            match tally.count(self.decide(&store, before.as_ref(), &admission, &batch.unreviewed)?) {
                Outcome::Unchanged => {}
                Outcome::PassedOver(why) => {
                    say(format_args!("{BOLD}{slug}{BOLD:#} would be skipped: {}.\n", printable(&why)))
                }
                Outcome::Sealed(verb) => {
                    let review = Review::new(
                        before.as_ref().filter(|entry| !entry.revision.withheld).map(|entry| &*entry.revision.listing),
                        &admission.listing,
                        probing,
                    )?;
                    say(format_args!(
                        "{BOLD}{slug}{BOLD:#} would be {verb}{}\n{review}",
                        effects(before.as_ref(), &admission, now)
                    ));
                }
            }
        }
        if tally.sealed > 0 {
            say(format_args!(
                "Each request also carries Accept-Encoding, and User-Agent: {}",
                probing.operator.user_agent()
            ));
            say("Later requests depend on the responses.");
        }
        say(format_args!("Would seal {tally}. Nothing was sealed or sent."));
        Ok(())
    }

    fn admission(&self, listing: Declared) -> Result<Admission> {
        Ok(Admission { by: self.by.clone(), correction: self.correction.clone(), ..Admission::new(listing)? })
    }

    fn decide(
        &self,
        store: &Store,
        before: Option<&Entry>,
        admission: &Admission,
        unreviewed: &BTreeSet<Slug>,
    ) -> Result<Outcome> {
        let outcome = match self.decide_on_listing(store, before, admission)? {
            Outcome::Sealed(_) if !self.force && unreviewed.contains(&admission.listing.slug) => Outcome::PassedOver(
                "it may create something at the vendor; review it as shown above, or pass --force".into(),
            ),
            outcome => outcome,
        };
        let Some(text) = &admission.correction else { return Ok(outcome) };
        let slug = &admission.listing.slug;
        let before = before.filter(|before| !before.history.is_empty());
        let before = before.with_context(|| format!("{slug} has had no letter to correct: leave out --correction"))?;
        let said = before.history.iter().filter_map(|change| change.correction.as_ref()).any(|said| said.text == *text);
        let follows_a_mend =
            before.history.last().is_some_and(|last| matches!(last.cause, Cause::Listing | Cause::Correction));
        Ok(match outcome {
            Outcome::Unchanged if said => Outcome::Unchanged,
            Outcome::Unchanged if follows_a_mend && !self.force => bail!(
                "{slug}'s last letter, {}, came after its listing was last fixed, so it may be right: only the last \
                 letter can be corrected; pass --force if that one was the mistake",
                last_letter(before)
            ),
            // The mistake may have been in something other than the listing.
            Outcome::Unchanged | Outcome::Sealed(_) => Outcome::Sealed("corrected"),
            Outcome::PassedOver(why) => bail!("{slug} cannot be corrected, since {why}"),
        })
    }

    /// Decides whether to seal a listing. The same folder is admitted repeatedly, often unattended, and that must not
    /// undo a later delisting, a redaction or an accepted proposal.
    fn decide_on_listing(&self, store: &Store, before: Option<&Entry>, admission: &Admission) -> Result<Outcome> {
        let Some(before) = before else { return Ok(Outcome::Sealed("admitted")) };
        Ok(match &before.delisted {
            Some(_) if self.force => Outcome::Sealed("relisted"),
            Some(reason) => Outcome::PassedOver(format!("it was delisted ({reason}); --force lists it again")),
            None if before.revision.digest == admission.revision && !before.revision.withheld => Outcome::Unchanged,
            None if self.force => Outcome::Sealed("revised"),
            None if store.has_withheld(&admission.listing.slug, admission.revision)? => Outcome::PassedOver(
                "this exact listing was withheld by a redaction; fix the file, or pass --force to publish it again"
                    .into(),
            ),
            None => {
                let replaced = store.replaced_by_proposals(&admission.listing.slug)?;
                match review::reverted_fields(&replaced, &before.revision.listing, &admission.listing)?.join(", ") {
                    fields if fields.is_empty() => Outcome::Sealed("revised"),
                    fields => Outcome::PassedOver(format!(
                        "the file would undo an accepted proposal, in {fields}; bring the file up to date, or pass --force"
                    )),
                }
            }
        })
    }
}

impl Tally {
    fn count(&mut self, outcome: Outcome) -> Outcome {
        *match outcome {
            Outcome::Sealed(_) => &mut self.sealed,
            Outcome::Unchanged => &mut self.unchanged,
            Outcome::PassedOver(_) => &mut self.passed_over,
        } += 1;
        outcome
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}; {} unchanged", count(self.sealed, "listing"), self.unchanged)?;
        if self.passed_over > 0 { write!(out, "; {} skipped", self.passed_over) } else { Ok(()) }
    }
}

/// Notes in brackets on all that sealing an admission does besides.
fn effects(before: Option<&Entry>, admission: &Admission, now: Time) -> String {
    let corrected = before.filter(|_| admission.correction.is_some());
    let mistake = corrected.map(|before| format!(" (this says that {} was your mistake)", last_letter(before)));
    let revised = before.filter(|before| !before.is_listed_as(admission.revision));
    mistake.unwrap_or_default() + &side_effects(revised, now)
}

fn last_letter(entry: &Entry) -> String {
    entry.history.last().map(|last| format!("the {} of {}", last.letter, last.at.date())).unwrap_or_default()
}

/// Notes in brackets on the effects of a new revision: that a pause continues, and which vendor replies are dropped.
pub(super) fn side_effects(before: Option<&Entry>, now: Time) -> String {
    let paused = before.and_then(|entry| entry.paused.as_ref()).map(|_| "it stays paused".to_owned());
    let lost = before.map(|entry| entry.lost_with_revision(now)).filter(|lost| !lost.is_empty());
    let lost = lost.map(|lost| format!("this drops the vendor's {}", lost.join(" and ")));
    paused.into_iter().chain(lost).map(|effect| format!(" ({effect})")).collect()
}

pub(super) fn reviewer(text: &str) -> Result<String> {
    let name = text.trim();
    ensure!(
        (1..=MAX_NAME).contains(&name.len()) && printable(name) == name,
        "give a name on one line, of up to {MAX_NAME} bytes"
    );
    Ok(name.to_owned())
}
