//! `sealgrade-verify`. Exits with 0 if the release verifies, 1 if it is refused, and 2 if it could not be checked.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Command, CommandFactory, Parser};
use sealgrade_log::Digest;
use sealgrade_log::check::files::Files;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::{printable, printable_json};
use sealgrade_log::witness::WitnessKey;
use sealgrade_method::policy::Pinned;
use sealgrade_model::listing::Slug;
use serde::Serialize;

use super::{Folder, manual, state_file};
use crate::catalog::Entry;
use crate::explain::Derivation;
use crate::verify::{self, Options, VerifyError, card};

/// Verify a sealgrade release offline: its log, every probe in it, and every card.
#[derive(Parser)]
#[command(name = "sealgrade-verify", version, after_help = EXAMPLES)]
struct Arguments {
    /// The release's folder
    release: PathBuf,
    /// The operator's verifier key, from somewhere other than the release; one from before a hand-over will do
    #[arg(long)]
    key: String,
    /// Accept this policy, in place of the shipped ones; may be repeated
    #[arg(long, value_name = "DIGEST")]
    policy: Vec<Digest>,
    /// An older release that this one must extend
    #[arg(long, value_name = "OLD_RELEASE")]
    since: Option<PathBuf>,
    /// Keep the audit in this file, so that the next run reads only new records and catches a fork
    #[arg(long, value_name = "FILE", conflicts_with = "card")]
    state: Option<PathBuf>,
    /// The operator's private bodies, to check each reading against
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    /// A witness's key, whose cosignature counts; may be repeated
    #[arg(long, value_name = "KEY")]
    witness: Vec<String>,
    /// How many of the witnesses must have cosigned [default: all]
    #[arg(long, value_name = "N", requires = "witness")]
    quorum: Option<usize>,
    /// This card alone; a partial copy is enough to check it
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
    sealgrade-verify copy --key \"$KEY\" --card acme-email --explain acme-email\n\n\
    Exit codes: 0 verified, 1 refused, 2 could not run.";

enum Stop {
    Verify(VerifyError),
    Usage(String),
}

#[derive(Serialize)]
struct Passed<'p, R> {
    ok: bool,
    #[serde(flatten)]
    report: &'p R,
    #[serde(skip_serializing_if = "Option::is_none")]
    derivation: Option<Derivation<'p>>,
    /// Why the listing named by `--explain` has no card.
    #[serde(skip_serializing_if = "Option::is_none")]
    no_card: Option<String>,
}

#[derive(Serialize)]
struct Failed<'f> {
    ok: bool,
    /// True if the release was refused, and false if it could not be checked.
    refused: bool,
    file: Option<&'f str>,
    seq: Option<u64>,
    message: String,
}

/// The program's arguments and help.
pub fn definition() -> Command {
    manual::with_manual(Arguments::command())
}

pub fn main() -> ExitCode {
    let arguments: Arguments = manual::parse(definition);
    let Err(stop) = run(&arguments) else { return ExitCode::SUCCESS };
    let message = match stop {
        Stop::Verify(VerifyError::Refused(fault)) => {
            let failed = Failed {
                ok: false,
                refused: true,
                file: Some(&fault.file),
                seq: fault.seq,
                message: fault.problem.to_string(),
            };
            print(arguments.json, &failed, format_args!("Refused: {}\n", printable(&fault.to_string())));
            return ExitCode::from(1);
        }
        Stop::Verify(error) => error.to_string(),
        Stop::Usage(message) => message,
    };
    writeln!(io::stderr(), "error: {}", printable(&message)).unwrap_or(());
    print(arguments.json, &Failed { ok: false, refused: false, file: None, seq: None, message }, "");
    ExitCode::from(2)
}

fn run(arguments: &Arguments) -> Result<(), Stop> {
    // Keys are parsed here and not by clap, which would print a private one that was given by mistake.
    let key: VerifierKey = arguments.key.parse().map_err(usage("--key"))?;
    let witnesses = arguments
        .witness
        .iter()
        .map(|key| key.parse())
        .collect::<Result<Vec<WitnessKey>, _>>()
        .map_err(usage("--witness"))?;
    let distinct = (0..witnesses.len())
        .filter(|at| !witnesses[..*at].iter().any(|earlier| earlier.is_same_witness(&witnesses[*at])))
        .count();
    let quorum = arguments.quorum.unwrap_or(distinct);
    if quorum > distinct {
        return Err(Stop::Usage(format!(
            "--quorum is {quorum}, but only {distinct} different witnesses are named: name more, or lower it"
        )));
    }
    let release = folder(&arguments.release)?;
    let since = arguments.since.as_deref().map(folder).transpose()?;
    let evidence = arguments.evidence.as_deref().map(folder).transpose()?;
    let options = Options {
        policies: &arguments.policy,
        since: since.as_ref().map(|folder| folder as &dyn Files),
        evidence: evidence.as_ref().map(|folder| folder as &dyn Files),
        witnesses: &witnesses,
        quorum,
        ..Options::new(&key)
    };

    if let Some(slug) = &arguments.card {
        let verified = card::verify(&release, slug, options).map_err(Stop::Verify)?;
        return pass(arguments, &verified.report, &verified.policy, |explained| {
            (explained == slug).then_some(&verified.entry)
        });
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
    let mut passed = Passed { ok: true, report, derivation: None, no_card: None };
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
    print(arguments.json, &passed, format_args!("{report}{}", derivation.or(no_card).unwrap_or_default()));
    Ok(())
}

/// Ignores write errors, so that a closed pipe does not change the exit code.
fn print(as_json: bool, json: &impl Serialize, text: impl Display) {
    let json = as_json.then(|| serde_json::to_string_pretty(json).ok()).flatten();
    json.map_or_else(|| write!(io::stdout(), "{text}"), |json| writeln!(io::stdout(), "{}", printable_json(&json)))
        .unwrap_or(());
}

fn folder(path: &Path) -> Result<Folder, Stop> {
    Folder::at(path).map_err(usage(&format!("cannot read the folder {}", path.display())))
}

fn usage<E: Display>(what: &str) -> impl FnOnce(E) -> Stop {
    move |error| Stop::Usage(format!("{what}: {error}"))
}
