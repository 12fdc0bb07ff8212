use anyhow::Result;
use clap::Args;
use sealgrade_log::text::printable;
use serde::Serialize;

use super::{Answer, Home};
use crate::report::terminal::{self, say};
use crate::store::Store;
use crate::workspace::Workspace;

const REPLACE: &str = "restore a backup, or move records/store.sqlite* away and run `sealgrade restore RELEASE|URL`";
const REFOLD: &str = "run `sealgrade restore` on the folder of a release of this whole log, or restore a backup";
const PUT_BACK_KEY: &str = "put back this log's key and origin, or follow \"A lost key\" in `sealgrade key --help`";
const SCRUB: &str = "wait for every command that reads the store to end, free enough disk space for two more \
    copies of it, and run `sealgrade redact` again on a withheld record";
const CATCH_UP: &str = "run `sealgrade restore RELEASE|URL` with the newest release, before any command that seals";

/// Check the store against its hash chain, the key and the policy
#[derive(Args)]
#[command(
    after_help = "It changes nothing, and can run at the same time as any other command.\n\nExample:\n  sealgrade doctor"
)]
pub struct Doctor {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Findings {
    ok: bool,
    /// A check is left out if it depends on one that failed.
    checks: Vec<Check>,
    /// How many bodies behind current cards the store lacks.
    bodies_lacking: usize,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    problem: Option<String>,
    mend: Option<&'static str>,
}

impl Doctor {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let findings = examine(&home.open()?);
        if self.json {
            terminal::json(&findings)?;
            return Ok(findings.ok.into());
        }
        for Check { name, problem, mend, .. } in &findings.checks {
            match problem.as_ref().zip(*mend) {
                Some((problem, mend)) => {
                    say(format_args!("FAILED  {name}: {}\n        fix: {mend}", printable(problem)))
                }
                None => say(format_args!("ok      {name}")),
            }
        }
        if findings.bodies_lacking > 0 {
            say(format_args!(
                "The store lacks {} of the bodies that current cards depend on, as after `restore`. `sealgrade probe \
                 --all` gives the cards new ones.",
                findings.bodies_lacking
            ));
        }
        Ok(findings.ok.into())
    }
}

fn examine(workspace: &Workspace) -> Findings {
    let mut findings = Findings { ok: true, ..Findings::default() };
    let open = || -> Result<Store> { Ok(workspace.reader()?.frozen()?) };
    let Some(mut store) = findings.note("store", REPLACE, open()) else { return findings };
    findings.note("integrity", REPLACE, store.check_pages());
    if let Some(chain) = findings.note("chain", REPLACE, store.check_lines())
        && findings.note("tiles", REPLACE, store.check_tiles(&chain)).is_some()
    {
        findings.note("folds", REFOLD, store.check_folds(&chain));
    }
    findings.bodies_lacking = findings.note("bodies", REPLACE, store.check_bodies()).unwrap_or(0);
    findings.note("scrubbed", SCRUB, store.check_scrubbed());
    // The rest is compared with files that other commands may have changed meanwhile, so the store is read as it is now.
    let store = workspace.reader().unwrap_or(store);
    findings.note("key", PUT_BACK_KEY, key(workspace, &store));
    findings.note("checkpoint", CATCH_UP, workspace.check_history(&store));
    findings.note("private", "run `chmod 700 records`, and keep it out of any release", workspace.check_private());
    findings.note("clock", "correct the clock", store.check_clock().map_err(Into::into));
    let pin = store.policy().map_err(Into::into).and_then(|policy| workspace.check_pin(&policy));
    findings.note("pin", "run `sealgrade policy pin FILE` with the policy that you mean", pin);
    findings
}

fn key(workspace: &Workspace, store: &Store) -> Result<()> {
    let key = workspace.keys().matching(&store.key()?)?.verifier();
    anyhow::ensure!(
        key.name() == workspace.settings.origin,
        "sealgrade.toml names a different origin from {}",
        key.name()
    );
    Ok(())
}

impl Findings {
    fn note<T>(&mut self, name: &'static str, mend: &'static str, outcome: Result<T>) -> Option<T> {
        let (ok, problem) = (outcome.is_ok(), outcome.as_ref().err().map(|error| format!("{error:#}")));
        self.checks.push(Check { name, ok, problem, mend: (!ok).then_some(mend) });
        self.ok &= ok;
        outcome.ok()
    }
}
