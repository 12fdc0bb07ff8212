mod rubric;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, Subcommand};
use sealgrade_log::Digest;
use sealgrade_log::text::{count, printable};
use sealgrade_method::policy::{self, Letter, Outcome, Pinned, Step};
use sealgrade_method::scorecard::{self, Rubric, Rubrics};
use sealgrade_model::listing::{Scorecard, Slug};
use sealgrade_verifier::compare::{self, StepSide};
use sealgrade_verifier::release::{Heading, Twin};
use serde::Serialize;

use super::{Answer, Home};
use crate::input::diagnostic::Diagnostic;
use crate::input::review::Review;
use crate::input::{policy_file, shipped};
use crate::report::compare::outcome_with_acts;
use crate::report::terminal::{self, BOLD, say};
use crate::workspace::{self, Workspace};

/// Print, check, compare or pin the rules for letters or scores
#[derive(Args)]
#[command(after_help = "Example:\n  sealgrade policy diff strict.toml && sealgrade policy pin strict.toml")]
pub struct Policy {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Print a policy that is built in, to start your own from
    #[command(after_help = "Example:\n  sealgrade policy print site > my-site.toml")]
    Print {
        /// The scorecard whose policy to print; without one, the policy for letters
        #[arg(value_name = "SCORECARD", ignore_case = true, value_parser = super::scan::scorecard())]
        scorecard: Option<Scorecard>,
    },
    /// Prove that every combination of facts gets six outcomes and a letter, and that no rule is unreachable; needs no
    /// workspace
    #[command(after_help = "Example:\n  sealgrade policy check policies/letter.toml")]
    Check {
        /// A policy in TOML
        file: PathBuf,
    },
    /// Show which cards a policy would change; seals nothing and sends nothing
    #[command(after_help = "Example:\n  sealgrade policy diff strict.toml")]
    Diff {
        /// A policy in TOML
        file: PathBuf,
        /// Print the changes as JSON
        #[arg(long)]
        json: bool,
    },
    /// Check a policy and seal it, which regrades every card without a request
    #[command(after_help = "Example:\n  sealgrade policy pin strict.toml")]
    Pin {
        /// A policy in TOML
        file: PathBuf,
    },
}

#[derive(Serialize)]
struct Diff<'a> {
    policy: Change<Digest>,
    cards: u64,
    changes: Vec<CardChange<'a>>,
    times: Vec<TimeChange>,
}

#[derive(Serialize)]
struct Change<T> {
    from: T,
    to: T,
}

#[derive(Serialize)]
struct CardChange<'a> {
    slug: &'a Slug,
    letter: Change<Letter>,
    interface: Change<Option<&'a str>>,
    steps: Vec<StepChange<'a>>,
}

#[derive(Serialize)]
struct StepChange<'a> {
    step: Step,
    outcome: Change<Outcome>,
    acts: Change<&'a [String]>,
    rule: Change<&'a str>,
}

#[derive(Serialize)]
struct TimeChange {
    name: &'static str,
    from: u32,
    to: u32,
}

impl Policy {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let file = match &self.action {
            Action::Check { file } | Action::Diff { file, .. } | Action::Pin { file } => file,
            Action::Print { scorecard } => {
                say(scorecard.map_or(shipped::LETTER, shipped::rubric_text).trim_end());
                return Ok(Answer::Yes);
            }
        };
        let bytes = match workspace::read_policy_file(file) {
            Err(error) if error.is::<Diagnostic>() => {
                terminal::error(&error);
                return Ok(Answer::No);
            }
            bytes => bytes?,
        };
        let name = file.display().to_string();
        if policy_file::is_rubric(&bytes) {
            return self.run_on_rubric(home, policy_file::read_rubric(&name, &bytes));
        }
        let Review { policy, diagnostics } = Review::of(&name, &bytes);
        terminal::diagnostics(&diagnostics);
        match (&self.action, policy) {
            (Action::Check { .. }, Some(policy)) => proved(&policy),
            (Action::Pin { .. }, Some(policy)) => pin(home, &policy, file, &bytes)?,
            (Action::Diff { json, .. }, policy) => {
                // A draft with a dead rule fails the check but can still grade, so its author is shown the diff anyway.
                let Some(policy) = policy.or_else(|| policy_file::read_policy(&name, &bytes).ok()) else {
                    return Ok(Answer::No);
                };
                diff(home, &policy, *json)?;
            }
            _ => return Ok(Answer::No),
        }
        Ok(Answer::Yes)
    }

    fn run_on_rubric(&self, home: &Home, read: Result<Rubric, Diagnostic>) -> Result<Answer> {
        match (&self.action, read) {
            (_, Err(diagnostic)) => {
                terminal::diagnostics([&diagnostic]);
                return Ok(Answer::No);
            }
            (Action::Pin { .. }, Ok(rubric)) => rubric::pin(home, rubric)?,
            (Action::Diff { json, .. }, Ok(rubric)) => rubric::diff(home, rubric, *json)?,
            (_, Ok(rubric)) => rubric::proved(&rubric),
        }
        Ok(Answer::Yes)
    }
}

fn proved(policy: &Pinned) {
    let rules = Step::ALL.iter().map(|step| policy.rules(*step).len() as u64).sum();
    say(format_args!(
        "Each of the {} of facts gets one outcome per step, and a letter.\n\
         None of its {} and {} is unreachable.\nPolicy {}.",
        count(policy::combinations(), "combination"),
        count(rules, "step rule"),
        count(policy.letters.len() as u64, "letter rule"),
        policy.digest()
    ));
}

fn pin(home: &Home, policy: &Pinned, source: &Path, bytes: &[u8]) -> Result<()> {
    let digest = policy.digest();
    let workspace = Workspace::open_to_pin(&home.folder, digest)?;
    let mut writer = workspace.write("policy pin", home.accept_clock)?;
    let pinning = workspace.pin(&mut writer.ledger, policy, source, bytes)?;
    if pinning.sealed {
        say(format_args!("Pinned {digest}. The next publish grades every card by it."));
    } else {
        say(format_args!("{digest} is already pinned, so nothing was sealed."));
    }
    say(format_args!("Its file is {}.", printable(&pinning.file.display().to_string())));
    // The verifier needs `--policy` for each policy in the log that is not a shipped one. Once it is given any such
    // flag, it also needs one for the policy in force.
    let sealed = writer.ledger.store().policies()?;
    let is_own = |digest: &Digest| !policy::is_shipped(*digest) && !scorecard::is_shipped(*digest);
    let own = sealed.iter().map(|policy| Digest::of(policy)).filter(is_own);
    let mut flags: BTreeSet<_> = own.map(|digest| format!("--policy {digest}")).collect();
    if !flags.is_empty() {
        flags.insert(format!("--policy {digest}"));
        let flags = Vec::from_iter(flags).join(" ");
        say(format_args!("The log holds a policy that is not built in, so auditors must now pass {flags}"));
    }
    Ok(())
}

fn diff(home: &Home, draft: &Pinned, as_json: bool) -> Result<()> {
    let workspace = home.open()?;
    let store = workspace.reader()?.frozen()?;
    let (pinned, entries) = (store.policy()?, store.entries()?);
    let twins = entries.iter().filter_map(|(slug, entry)| {
        let heading = |policy| Heading {
            origin: &workspace.settings.origin,
            as_of: entry.touched_at,
            policy,
            rubrics: Rubrics::none(),
        };
        Twin::of(slug, entry, heading(&pinned)).zip(Twin::of(slug, entry, heading(draft)))
    });
    let times = pinned.times.named().into_iter().zip(draft.times.named()).filter(|(from, to)| from != to);
    let diff = Diff {
        policy: Change { from: pinned.digest(), to: draft.digest() },
        cards: entries.iter().filter(|(_, entry)| entry.settled.is_some()).count() as u64,
        changes: twins.filter_map(|(from, to)| CardChange::between(&from, &to)).collect(),
        times: times.map(|((name, from), (_, to))| TimeChange { name, from, to }).collect(),
    };
    if as_json {
        return terminal::json(&diff);
    }
    diff.say();
    Ok(())
}

impl<'a> CardChange<'a> {
    fn between(from: &Twin<'a>, to: &Twin<'a>) -> Option<Self> {
        let change = |step, from: StepSide<'a>, to: StepSide<'a>| StepChange {
            step,
            outcome: Change { from: from.outcome, to: to.outcome },
            acts: Change { from: from.acts, to: to.acts },
            rule: Change { from: from.rule, to: to.rule },
        };
        let steps: Vec<_> = compare::steps(from, to).into_iter().map(|one| change(one.step, one.a, one.b)).collect();
        ((from.letter, from.interface) != (to.letter, to.interface) || !steps.is_empty()).then_some(Self {
            slug: from.slug,
            letter: Change { from: from.letter, to: to.letter },
            interface: Change { from: from.interface, to: to.interface },
            steps,
        })
    }
}

impl Diff<'_> {
    fn say(&self) {
        if self.policy.from == self.policy.to {
            return say("This is the pinned policy, so no card would change.");
        }
        for CardChange { slug, letter, interface, steps } in &self.changes {
            let to = if letter.from == letter.to { ", as before".into() } else { format!(" → {}", letter.to) };
            say(format_args!("{BOLD}{slug}{BOLD:#}: {}{to}", letter.from));
            if let Some((from, to)) = interface.from.zip(interface.to).filter(|(from, to)| from != to) {
                say(format_args!("  The interface {} is graded instead of {}.", printable(to), printable(from)));
            }
            for one in steps {
                let (from, to) = (
                    outcome_with_acts(one.outcome.from, one.acts.from),
                    outcome_with_acts(one.outcome.to, one.acts.to),
                );
                say(format_args!("  {:<10} {from} → {to}", one.step.title()));
            }
        }
        let letters = self.changes.iter().filter(|change| change.letter.from != change.letter.to).count();
        say(format_args!(
            "{} of {} would change, {letters} with a new letter.",
            self.changes.len(),
            count(self.cards, "card")
        ));
        if !self.times.is_empty() {
            say("The time settings differ. They regrade nothing: they apply to later probes, and to when a card is \
                 due or stale.");
        }
        self.times.iter().for_each(|TimeChange { name, from, to }| say(format_args!("  {name}: {from} s → {to} s")));
    }
}
