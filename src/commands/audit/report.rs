//! An audit's report, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

use anyhow::{Result, bail};
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::{count, printable};
use sealgrade_method::asking::Ask;
use sealgrade_method::cited::Cited;
use sealgrade_model::http::Method;
use sealgrade_verifier::verify::{self, Problem};
use serde::Serialize;

use crate::audit::reprobe::{Compared, Finding, LeftOut, Odds, Sample, Side};
use crate::audit::{KeySource, LiveFiles, Mismatch};
use crate::commands::Answer;
use crate::publish::mirror::Site;
use crate::report::compare::outcome_with_acts;
use crate::report::terminal::{BOLD, DIM, progress};

/// How many false files the text lists.
const MAX_SHOWN: usize = 20;

#[derive(Serialize)]
pub(super) struct Report<'r> {
    ok: bool,
    refused: bool,
    /// Why it did not pass, each in a sentence.
    problems: Vec<String>,
    url: String,
    dir: String,
    /// The key that this audit started from.
    key: &'r VerifierKey,
    #[serde(flatten)]
    key_source: KeySource,
    #[serde(flatten)]
    log: &'r verify::Report,
    live: LiveFiles,
    reprobe: Option<Reprobed<'r>>,
}

#[derive(Serialize)]
pub(super) struct Reprobed<'r> {
    /// How many probes gave a result, and how many of those differ from their cards.
    compared: usize,
    differences: usize,
    eligible: usize,
    left_out: &'r BTreeMap<LeftOut, usize>,
    #[serde(flatten)]
    odds: Odds,
    listings: Vec<Compared<'r>>,
    #[serde(skip)]
    cards: usize,
}

/// Says what the probes will send, before any is sent.
pub(super) fn announce(sample: &Sample) {
    if sample.chosen.is_empty() {
        return;
    }
    progress(format_args!(
        "Probing {} from this machine, with no key. Each begins with:",
        count(sample.chosen.len() as u64, "listing")
    ));
    for chosen in &sample.chosen {
        let is_the_job = |ask: &&Ask| ask.place.starts_with("job/") || ask.request.method != Method::Get;
        let (jobs, others): (Vec<_>, Vec<_>) = chosen.first_requests.iter().partition(is_the_job);
        progress(format_args!("  {BOLD}{}{BOLD:#}", chosen.slug));
        for request in jobs.iter().map(|ask| &ask.request) {
            let body =
                request.body.as_ref().map(|body| format!(" {DIM}{}{DIM:#}", printable(body))).unwrap_or_default();
            progress(format_args!("    {} {}{body}", request.method, printable(&request.url)));
        }
        progress(format_args!("    {} for pages and documents", count(others.len() as u64, "GET")));
        if let Some(url) = &chosen.probing.client_id_url {
            progress(format_args!("    An OAuth server may be given the operator's client, {url}."));
        }
    }
    progress("It may then call an MCP tool, repeat the job with a malformed body, and register an OAuth client.\n");
}

impl<'r> Reprobed<'r> {
    pub fn new(sample: &'r Sample, listings: Vec<Compared<'r>>, cards: usize) -> Self {
        let with = |finding| listings.iter().filter(|one| one.result == finding).count();
        let (differences, eligible) = (with(Finding::Differs), sample.eligible);
        let compared = with(Finding::Same) + differences;
        Self {
            compared,
            differences,
            eligible,
            left_out: &sample.left_out,
            odds: Odds::of(compared, eligible, cards),
            listings,
            cards,
        }
    }
}

impl<'r> Report<'r> {
    pub fn new(
        site: &Site,
        folder: &Path,
        (key, key_source): (&'r VerifierKey, KeySource),
        log: &'r verify::Report,
        too_old: Option<Problem>,
        live: LiveFiles,
        reprobe: Option<Reprobed<'r>>,
    ) -> Self {
        let some =
            |number: usize, noun, what: &str| (number > 0).then(|| format!("{} {what}", count(number as u64, noun)));
        let certain = live.mismatches.iter().filter(|one| one.certain).count();
        let differences = reprobe.as_ref().map_or(0, |reprobe| reprobe.differences);
        let refusals = [
            too_old.map(|problem| problem.to_string()),
            some(certain, "live file", "did not match the log"),
            some(differences, "card", "did not match this machine's probe"),
        ];
        let mut problems: Vec<_> = refusals.into_iter().flatten().collect();
        let refused = !problems.is_empty();
        if let Some(version) = live.made_by_other_version.as_ref().filter(|_| certain < live.mismatches.len()) {
            problems.push(format!("sealgrade {version} made the pages, and only that version can check them"));
        }
        if let Some(first) = live.failures.first() {
            problems.push(format!("{} could not be checked: {first}", count(live.failures.len() as u64, "live file")));
        }
        let (url, dir) = (site.url(""), folder.display().to_string());
        Self { ok: problems.is_empty(), refused, problems, url, dir, key, key_source, log, live, reprobe }
    }

    pub fn answer(&self) -> Result<Answer> {
        match self.problems.first() {
            Some(problem) if !self.refused => bail!("{problem}"),
            _ => Ok(self.ok.into()),
        }
    }
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.ok {
            "Passed"
        } else if self.refused {
            "Refused"
        } else {
            "Not fully checked"
        };
        writeln!(f, "{BOLD}{verdict}: {}{BOLD:#}", self.url)?;
        self.problems.iter().try_for_each(|problem| writeln!(f, "  {}", printable(problem)))?;
        let source = match &self.key_source {
            KeySource::Flag => "from --key".to_owned(),
            KeySource::Pinned => "pinned by an earlier audit".to_owned(),
            KeySource::Dns(name) => format!("from the DNS record {name}, and pinned now"),
        };
        writeln!(f, "  key   {}\n        {}", printable(&self.key.to_string()), printable(&source))?;
        writeln!(f, "  copy  {}", printable(&self.dir))?;
        write!(f, "\n{BOLD}Live files{BOLD:#}\n{}", self.live)?;
        match &self.reprobe {
            Some(reprobe) => write!(f, "\n{BOLD}Vendors, probed again{BOLD:#}\n{reprobe}")?,
            None => writeln!(
                f,
                "\n{BOLD}Vendors{BOLD:#}\n  None was contacted. --reprobe N tests whether they respond as the log says."
            )?,
        }
        // The copy's pages and the auditor's own files are no part of what the site serves.
        let log = verify::Report { unchecked_files: 0, ..self.log.clone() };
        write!(f, "\n{BOLD}The log{BOLD:#}")?;
        log.to_string().lines().try_for_each(|line| write!(f, "\n{}{line}", if line.is_empty() { "" } else { "  " }))
    }
}

impl Display for LiveFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (checked, listings) = (count(self.checked as u64, "file"), count(self.listings as u64, "listing"));
        match self.all {
            _ if !self.failures.is_empty() => {
                writeln!(f, "  {checked} compared with the log, and others not delivered")?
            }
            true => writeln!(f, "  {checked} compared with the log: every page, badge, proof and twin of {listings}")?,
            false => writeln!(
                f,
                "  {checked} compared with the log: a sample, with those of {} of {listings}; --all-pages checks all",
                self.listings_checked
            )?,
        }
        let certain: Vec<_> = self.mismatches.iter().filter(|one| one.certain).collect();
        for Mismatch { url, problem, .. } in certain.iter().take(MAX_SHOWN) {
            writeln!(f, "  {url}: {}", printable(problem))?;
        }
        if certain.len() > MAX_SHOWN {
            writeln!(f, "  and {} more, which --json lists", certain.len() - MAX_SHOWN)?;
        }
        match (self.mismatches.len() - certain.len()) as u64 {
            0 => Ok(()),
            other => writeln!(f, "  {} not as this version would make them", count(other, "page or badge file")),
        }
    }
}

impl Display for Reprobed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listings.iter().try_for_each(|one| write_compared(f, one))?;
        for (why, number) in self.left_out {
            writeln!(f, "  Left out, {}: {why}", count(*number as u64, "card"))?;
        }
        let (cards, percent) = (count(self.cards as u64, "card"), (self.odds.share_caught * 1000.0).floor() / 10.0);
        writeln!(f, "  {} of {cards} compared. Such a sample catches {percent}% of false cards.", self.compared)?;
        match self.odds.false_cards_for_95_percent.filter(|_| self.compared < self.eligible) {
            Some(needed) => writeln!(
                f,
                "  If {needed} or more of the {} that could be chosen are false, it catches one 19 times in 20.",
                self.eligible
            ),
            None => Ok(()),
        }
    }
}

fn write_compared(f: &mut fmt::Formatter<'_>, compared: &Compared) -> fmt::Result {
    let Compared { slug, result, reason, operator, auditor, steps } = compared;
    let letter = |side: &Side| side.letter.map_or("no letter".into(), |letter| letter.to_string());
    let evidence = |f: &mut fmt::Formatter<'_>, all: &[&Cited], indent: usize, is_sealed: bool| {
        all.iter().try_for_each(|cited| {
            let record = if is_sealed { format!(" (record {})", cited.seq) } else { String::new() };
            writeln!(f, "{:indent$}{DIM}{cited}{record}{DIM:#}", "")
        })
    };
    match result {
        Finding::Same => return writeln!(f, "  {slug}: the same, {}", letter(operator)),
        Finding::NoResult => return writeln!(f, "  {slug}: no result: {}", printable(reason.unwrap_or_default())),
        Finding::Differs => {
            writeln!(f, "  {BOLD}{slug}: differs{BOLD:#}. The vendor may have changed between these dates.")?
        }
    }
    for (name, side, is_sealed) in [("operator", operator, true), ("you", auditor, false)] {
        writeln!(f, "    {name:<8}  {}, probed {}", letter(side), side.probed_at)?;
        evidence(f, &side.evidence, 14, is_sealed)?;
        side.unsettled
            .iter()
            .try_for_each(|why| writeln!(f, "{:14}Its latest probe did not settle: {}", "", printable(why)))?;
    }
    for step in steps {
        writeln!(f, "    {BOLD}{}{BOLD:#}", step.step.title())?;
        for (name, side, is_sealed) in [("operator", &step.a, true), ("you", &step.b, false)] {
            writeln!(f, "      {name:<8}  {}: {}", outcome_with_acts(side.outcome, side.acts), printable(side.reason))?;
            evidence(f, &side.evidence, 16, is_sealed)?;
        }
    }
    Ok(())
}
