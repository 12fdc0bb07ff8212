//! The command line. Exit 0: done, whatever the letters. Exit 1: the answer is no. Exit 2: the command could not run.

mod acts;
mod admit;
mod audit;
mod backup;
mod check;
mod ci;
mod compare;
mod delist;
mod demo;
mod doctor;
mod draft;
mod evidence;
mod explain;
mod flags;
mod help;
mod import;
mod inbox;
mod init;
mod key;
mod lint;
mod log;
mod mend;
mod mirror;
mod pause;
mod pin;
mod policy;
mod probe;

mod prune;
mod publish;
mod redact;
mod render;
mod restore;
mod review;
mod run;
mod scan;
mod serve;
mod show;
mod status;
mod vendor_run;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::shell::manual;

use self::flags::{NetworkFlag, RootsFlag, slug};
use crate::report::terminal;
use crate::store::Store;
use crate::workspace::{Workspace, Writer};

/// Grade how much a person must do before an AI agent can use a vendor's API, and publish the evidence in a log that
/// anyone can verify.
#[derive(Parser)]
#[command(name = "sealgrade", version, override_usage = "sealgrade [OPTIONS] <COMMAND>", after_help = AFTER_HELP)]
struct Arguments {
    #[command(flatten)]
    home: Home,
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "Terms:\n  \
    listing   a file that names one job at a vendor's API, such as sending email\n  \
    probe     the requests that test a listing, sent with no API key\n  \
    card      a listing's result: a letter from A+ to F, with the reasons\n  \
    seal      append to the signed, tamper-evident log\n  \
    release   the log, the cards and their site, published as static files\n  \
    operator  whoever runs a catalog of listings, from a workspace folder\n\n\
    Examples:\n  \
    sealgrade demo\n  \
    sealgrade check https://api.acme.example/v1/emails --method POST\n  \
    sealgrade scan acme.example\n\n\
    `sealgrade COMMAND --help` has each command's flags and examples.\n\n\
    Exit codes: 0 success, even with poor letters; 1 a check failed or something was refused; \
    2 the command could not run.";

/// The origin of a card or a scan that is in no log.
const NO_LOG: &str = "unsealed";

/// Which workspace, and on what terms.
#[derive(Args)]
#[command(next_help_heading = "Workspace")]
struct Home {
    /// The workspace's folder; other paths stay relative to the current one
    #[arg(short = 'C', value_name = "DIR", default_value = ".", global = true)]
    folder: PathBuf,
    /// Append to the log even if the clock is far from its last record's time
    #[arg(long, global = true)]
    accept_clock: bool,
}

// The help lists the commands in this order, and inserts the headings of `help::GROUPS` between them.
#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Check(check::Check),
    Scan(scan::Scan),
    Mend(mend::Mend),
    Draft(draft::Draft),
    Import(import::Import),
    Lint(lint::Lint),
    Init(init::Init),
    Admit(admit::Admit),
    Probe(probe::Probe),
    Publish(publish::Publish),
    Run(run::Run),
    Serve(serve::Serve),
    Inbox(inbox::Inbox),
    Pause(pause::Pause),
    Resume(pause::Resume),
    Delist(delist::Delist),
    Redact(redact::Redact),
    Pin(pin::Pin),
    Policy(policy::Policy),
    Status(status::Status),
    Show(show::Show),
    Explain(explain::Explain),
    Log(log::Log),
    Key(key::Key),
    Doctor(doctor::Doctor),
    Backup(backup::Backup),
    Restore(restore::Restore),
    Prune(prune::Prune),
    Evidence(evidence::Evidence),
    Audit(audit::Audit),
    Mirror(mirror::Mirror),
    Compare(compare::Compare),
    Render(render::Render),
    Propose(acts::Propose),
    Report(acts::Report),
    Claim(acts::Claim),
    Reassess(acts::Reassess),
    Attest(acts::Attest),
    VendorRun(vendor_run::VendorRun),
    Submit(acts::Submit),
}

/// The result of a command that ran to its end: `Yes` exits 0 and `No` exits 1.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Yes,
    No,
}

/// Runs the `sealgrade` program.
pub fn main() -> ExitCode {
    let Arguments { home, command } = manual::parse(help::definition);
    let answer = match command {
        Command::Demo(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Scan(command) => command.run(&home),
        Command::Mend(command) => command.run(),
        Command::Pin(command) => command.run(&home),
        Command::Init(command) => command.run(&home),
        Command::Key(command) => command.run(&home),
        Command::Import(command) => command.run(),
        Command::Draft(command) => command.run(),
        Command::Lint(command) => command.run(),
        Command::Admit(command) => command.run(&home),
        Command::Delist(command) => command.run(&home),
        Command::Redact(command) => command.run(&home),
        Command::Probe(command) => command.run(&home),
        Command::Publish(command) => command.run(&home),
        Command::Pause(command) => command.run(&home),
        Command::Resume(command) => command.run(&home),
        Command::Run(command) => command.run(&home),
        Command::Inbox(command) => command.run(&home),
        Command::Status(command) => command.run(&home),
        Command::Show(command) => command.run(&home),
        Command::Log(command) => command.run(&home),
        Command::Serve(command) => command.run(&home),
        Command::Evidence(command) => command.run(&home),
        Command::Policy(command) => command.run(&home),
        Command::Explain(command) => command.run(&home),
        Command::Render(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Audit(command) => command.run(),
        Command::Mirror(command) => command.run(),
        Command::Restore(command) => command.run(&home),
        Command::Backup(command) => command.run(&home),
        Command::Prune(command) => command.run(&home),
        Command::Doctor(command) => command.run(&home),
        Command::Propose(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Claim(command) => command.run(),
        Command::Reassess(command) => command.run(),
        Command::Attest(command) => command.run(),
        Command::Submit(command) => command.run(),
        Command::VendorRun(command) => command.run(),
    };
    crate::net::proxy::take_warning().into_iter().for_each(terminal::warn);
    match answer {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Err(error) => {
            terminal::error(&error);
            ExitCode::from(2)
        }
    }
}

impl Home {
    fn open(&self) -> Result<Workspace> {
        Workspace::open(&self.folder)
    }

    fn write(&self, purpose: &str) -> Result<(Workspace, Writer)> {
        let workspace = self.open()?;
        workspace.write(purpose, self.accept_clock).map(|writer| (workspace, writer))
    }
}

impl From<bool> for Answer {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

fn admitted(store: &Store, slug: &Slug) -> Result<Entry> {
    store.entry(slug)?.with_context(|| format!("no listing has the slug {slug}: check its spelling, or admit it first"))
}
