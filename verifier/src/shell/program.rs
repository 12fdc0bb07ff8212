//! `sealgrade-verify`. Exits with 0 if the release verifies, 1 if it is refused, and 2 if it could not be checked.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{SystemTime, UNIX_EPOCH};

use clap::{Command, CommandFactory, Parser};
use sealgrade_log::Time;
use sealgrade_log::check::files::Files;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::{printable, printable_json};
use sealgrade_method::policy::Pinned;
use sealgrade_model::listing::Slug;
use serde::Serialize;

use super::flags::{self, DemandFlags};
use super::{Folder, manual, state_file};
use crate::catalog::Entry;
use crate::explain::Derivation;
use crate::release::layout::MAX_PROOF;
use crate::verify::card::{self, VerifiedCard};
use crate::verify::{self, Failed, Options, Passed, VerifyError};

/// Verify a sealgrade release offline: its log, every probe in it, and every card.
#[derive(Parser)]
#[command(name = "sealgrade-verify", version, after_help = EXAMPLES)]
#[command(override_usage = "sealgrade-verify [OPTIONS] --key <KEY> <RELEASE|--proof <FILE>>")]
struct Arguments {
    /// The release's folder
    #[arg(required_unless_present = "proof")]
    release: Option<PathBuf>,
    /// Check one card from its proof file, instead of a release; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["release", "card", "state", "since", "evidence"])]
    proof: Option<PathBuf>,
    /// The operator's verifier key, from somewhere other than the release; one from before a key hand-over also works
    #[arg(long)]
    key: String,
    #[command(flatten)]
    demands: DemandFlags,
    /// Refuse a release that is older than this, such as 36h or 7d, or is dated in the future
    #[arg(long, value_name = "AGE", value_parser = flags::seconds)]
    max_age: Option<u64>,
    /// An older release that this one must extend
    #[arg(long, value_name = "OLD_RELEASE")]
    since: Option<PathBuf>,
    /// Keep the audit's state in this file, so that the next run reads only new records and catches a fork
    #[arg(long, value_name = "FILE", conflicts_with = "card")]
    state: Option<PathBuf>,
    /// The operator's private response bodies, to check each reading against
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    /// Only this card; a partial copy is enough to check it
    #[arg(long, value_name = "SLUG")]
    card: Option<Slug>,
    /// Also print how this card's letter follows from its records
    #[arg(long, value_name = "SLUG")]
    explain: Option<Slug>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "Examples:\n  sealgrade-verify site --key \"$KEY\" --state audit.jsonl\n  \
    sealgrade-verify copy --key \"$KEY\" --card acme-email --explain acme-email\n  \
    sealgrade-verify --proof acme-email.json --key \"$KEY\"\n\n\
    Exit codes: 0 verified, 1 refused, 2 could not run.";

enum Stop {
    Verify(VerifyError),
    Usage(String),
}

#[derive(Serialize)]
struct Explained<'p, R> {
    #[serde(flatten)]
    report: &'p R,
    #[serde(skip_serializing_if = "Option::is_none")]
    derivation: Option<Derivation<'p>>,
    /// Why the listing named by `--explain` has no card.
    #[serde(skip_serializing_if = "Option::is_none")]
    no_card: Option<String>,
}

/// The program's arguments and help.
pub fn definition() -> Command {
    manual::with_manual(Arguments::command())
}

pub fn main() -> ExitCode {
    let arguments: Arguments = manual::parse(definition);
    let Err(stop) = run(&arguments) else { return ExitCode::SUCCESS };
    let failed = match &stop {
        Stop::Verify(error) => Failed::from(error),
        Stop::Usage(message) => Failed::unchecked(message.clone()),
    };
    if let Stop::Verify(VerifyError::Refused(fault)) = stop {
        print(arguments.json, &failed, format_args!("Refused: {}\n", printable(&fault.to_string())));
        return ExitCode::from(1);
    }
    writeln!(io::stderr(), "error: {}", printable(&failed.message)).unwrap_or(());
    print(arguments.json, &failed, "");
    ExitCode::from(2)
}

fn run(arguments: &Arguments) -> Result<(), Stop> {
    // The key is parsed here and not by clap, which would print a private one that was given by mistake.
    let key: VerifierKey = arguments.key.parse().map_err(usage("--key"))?;
    let demands = arguments.demands.demands().map_err(Stop::Usage)?;
    let since = arguments.since.as_deref().map(folder).transpose()?;
    let evidence = arguments.evidence.as_deref().map(folder).transpose()?;
    let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let options = Options {
        since: since.as_ref().map(|folder| folder as &dyn Files),
        evidence: evidence.as_ref().map(|folder| folder as &dyn Files),
        now: Some(Time::from_unix_ms(since_1970.as_millis().try_into().unwrap_or(i64::MAX))),
        max_age: arguments.max_age,
        ..demands.options(&key)
    };
    let pass_card = |verified: Result<VerifiedCard, VerifyError>| {
        let VerifiedCard { report, entry, policy } = verified.map_err(Stop::Verify)?;
        pass(arguments, &report, &policy, |explained| (*explained == report.slug).then_some(&entry))
    };
    if let Some(path) = &arguments.proof {
        let name = path.display().to_string();
        return pass_card(card::verify_proof(
            &read_proof(path).map_err(usage(&format!("cannot read {name}")))?,
            &name,
            options,
        ));
    }
    let release = arguments.release.as_deref().unwrap_or(Path::new("."));
    if release.is_file() {
        return Err(Stop::Usage(format!(
            "{} is a file: name a release's folder, or a proof with --proof",
            release.display()
        )));
    }
    let release = folder(release)?;
    if let Some(slug) = &arguments.card {
        return pass_card(card::verify(&release, slug, options));
    }
    let in_state_file = |path: &Path| format!("--state {}", path.display());
    let state = arguments
        .state
        .as_deref()
        .map(|path| state_file::read(path).map_err(usage(&in_state_file(path))))
        .transpose()?;
    let verified = verify::resume(&release, options, state.flatten()).map_err(Stop::Verify)?;
    if let Some(path) = arguments.state.as_deref().filter(|_| verified.report.new_records > 0) {
        state_file::write(path, &verified).map_err(usage(&in_state_file(path)))?;
    }
    let passed = pass(arguments, &verified.report, &verified.policy, |slug| {
        verified.entries().find(|(known, _)| *known == slug).map(|(_, entry)| entry)
    });
    // The process is about to end, and freeing a large catalog piece by piece takes a tenth of the run.
    std::mem::forget(verified);
    passed
}

fn pass<'p, R: Serialize + Display>(
    arguments: &Arguments,
    report: &'p R,
    policy: &'p Pinned,
    entry: impl Fn(&Slug) -> Option<&'p Entry>,
) -> Result<(), Stop> {
    let mut passed = Explained { report, derivation: None, no_card: None };
    if let Some(slug) = &arguments.explain {
        let entry = entry(slug).ok_or_else(|| {
            Stop::Usage(format!("--explain: what was verified has no listing {slug}; index.json lists the slugs"))
        })?;
        passed.derivation = Derivation::of(entry, policy);
        passed.no_card = entry.why_no_card();
    }
    let derivation = passed.derivation.as_ref().map(|derivation| format!("\n{derivation}"));
    let no_card = passed
        .no_card
        .as_ref()
        .map(|why| format!("\nThere is no card to explain. The listing is {}\n", printable(why)));
    print(
        arguments.json,
        &Passed::with(passed),
        format_args!("{report}{}", derivation.or(no_card).unwrap_or_default()),
    );
    Ok(())
}

/// Ignores write errors, so that a closed pipe does not change the exit code.
fn print(as_json: bool, json: &impl Serialize, text: impl Display) {
    let json = as_json.then(|| serde_json::to_string_pretty(json).ok()).flatten();
    json.map_or_else(|| write!(io::stdout(), "{text}"), |json| writeln!(io::stdout(), "{}", printable_json(&json)))
        .unwrap_or(());
}

/// Reads one byte past the limit, so that verification can refuse a longer file.
fn read_proof(path: &Path) -> io::Result<Vec<u8>> {
    let file: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    file.take(MAX_PROOF + 1).read_to_end(&mut bytes)?;
    // PowerShell saves a download as UTF-16.
    Ok(if bytes.len() as u64 > MAX_PROOF { bytes } else { encoding_rs::UTF_8.decode(&bytes).0.into_owned().into() })
}

fn folder(path: &Path) -> Result<Folder, Stop> {
    Folder::at(path).map_err(usage(&format!("cannot read the folder {}", path.display())))
}

fn usage<E: Display>(what: &str) -> impl FnOnce(E) -> Stop {
    move |error| Stop::Usage(format!("{what}: {error}"))
}
