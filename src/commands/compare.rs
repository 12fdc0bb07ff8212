use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::{count, printable};
use sealgrade_method::cited::Cited;
use sealgrade_verifier::shell::Folder;
use sealgrade_verifier::verify::{self, Options, Verified, VerifyError};
use serde::Serialize;

use super::Answer;
use crate::report::compare::{self, Comparison, Difference, Listed, MatchedBy, Relation, Side, Status};
use crate::report::terminal::{self, BOLD, DIM, say};
use crate::system::files;

/// Verify two releases and show where they differ
#[derive(Args)]
#[command(after_help = "They may come from one operator at two times, or from two operators.\n\n\
    Example:\n  \
    sealgrade compare ours theirs --key \"$OUR_KEY\" --key \"$THEIR_KEY\"")]
pub struct Compare {
    /// A release's folder
    #[arg(value_name = "RELEASE")]
    a: PathBuf,
    /// Another release's folder
    #[arg(value_name = "OTHER_RELEASE")]
    b: PathBuf,
    /// The operator's verifier key, used for the release whose origin it names; may be repeated
    #[arg(long)]
    key: Vec<String>,
    /// Print the comparison as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Refusal {
    folder: String,
    file: String,
    seq: Option<u64>,
    message: String,
}

#[derive(Serialize)]
struct Refusals {
    refused: Vec<Refusal>,
}

impl Compare {
    pub(super) fn run(self) -> Result<Answer> {
        // Keys are parsed here and not by clap, which would print a private one that was given by mistake.
        let keys = self.key.iter().map(|key| key.parse()).collect::<Result<Vec<VerifierKey>, _>>().context("--key")?;
        let open = |path: &Path| Folder::at(path).map_err(files::failed("read the folder", path));
        let (folders, mut verified, mut refused) = ([open(&self.a)?, open(&self.b)?], Vec::new(), Vec::new());
        for (path, files) in [&self.a, &self.b].into_iter().zip(&folders) {
            let folder = path.display().to_string();
            match verify_with(files, &keys) {
                Ok(release) => verified.push(release),
                Err(VerifyError::Refused(fault)) => {
                    terminal::progress(printable(&format!("Refused: {folder} does not verify: {fault}")));
                    let message = fault.problem.to_string();
                    refused.push(Refusal { folder, file: fault.file, seq: fault.seq, message });
                }
                Err(error) => bail!("{folder}: {error}"),
            }
        }
        let [a, b] = verified.as_slice() else {
            return if self.json { terminal::json(&Refusals { refused }) } else { Ok(()) }.map(|()| Answer::No);
        };
        let origins = [a.report.origin.as_str(), b.report.origin.as_str()];
        if let Some(name) = keys.iter().map(VerifierKey::name).find(|name| !origins.contains(name)) {
            bail!("a --key is for {name}, but the releases are of {}: check the key", origins.join(" and "));
        }
        let comparison =
            compare::compare(Side { verified: a, files: &folders[0] }, Side { verified: b, files: &folders[1] });
        if self.json {
            terminal::json(&comparison)?;
        } else {
            say_comparison(&comparison);
        }
        Ok(Answer::Yes)
    }
}

/// Verifies a release with any one of the keys named for its origin. If there is none, no signature is checked.
fn verify_with(files: &Folder, keys: &[VerifierKey]) -> Result<Verified, VerifyError> {
    let origin = compare::claimed_checkpoint(files).map(|checkpoint| checkpoint.origin);
    let mut keys = keys.iter().filter(|key| Some(key.name()) == origin.as_deref());
    let with = |key| verify::verify(files, Options::for_reading(key));
    with(keys.next()).or_else(|error| keys.find_map(|key| with(Some(key)).ok()).ok_or(error))
}

fn say_comparison(comparison: &Comparison) {
    let Comparison { a, b, differences, only_a, only_b, alike, .. } = comparison;
    for (side, release) in [('A', a), ('B', b)] {
        let (origin, records) = (printable(release.origin), count(release.records, "record"));
        say(format_args!("{BOLD}{side}{BOLD:#}  {origin}, as of {}, {records}", release.as_of));
        say(if release.signature_checked {
            "   Verified, and signed by the key that you gave."
        } else {
            "   Its signature was not checked, so anyone may have made it: pass its operator's --key."
        });
    }
    say(match comparison.relation {
        Relation::Same => "They are the same release.",
        Relation::AExtendsB => "A's log extends B's.",
        Relation::BExtendsA => "B's log extends A's.",
        Relation::Fork => "They are a FORK: both name one origin, and neither log extends the other.",
        Relation::TwoOperators => "They are from two different operators.",
    });
    if a.edition != b.edition {
        say(format_args!("The method differs: A has reached edition {}, and B edition {}.", a.edition, b.edition));
    }
    if comparison.policy_differs {
        say(format_args!("The policy differs:\n  A  {}\n  B  {}", a.policy, b.policy));
    }
    differences.iter().for_each(say_difference);
    for (side, only) in [('A', only_a), ('B', only_b)].into_iter().filter(|(_, only)| !only.is_empty()) {
        say(format_args!("\nOnly in {side}"));
        only.iter().for_each(|listed| say(format_args!("  {}  {}", title(listed), status_words(listed))));
    }
    say(format_args!(
        "\n{} different, {alike} alike, {} only in A, {} only in B.",
        count(differences.len() as u64, "listing"),
        only_a.len(),
        only_b.len()
    ));
}

fn say_difference(Difference { a, b, matched_by, revision_differs, steps }: &Difference) {
    say(format_args!("\n{}", title(a)));
    match matched_by {
        MatchedBy::Slug => {}
        MatchedBy::Revision => say(format_args!("  In B it is {}, with the same revision.", b.slug)),
        MatchedBy::DomainsAndJobKey => say(format_args!("  In B it is {}, with the same domains and job_key.", b.slug)),
    }
    for (side, listed) in [('A', a), ('B', b)] {
        say(format_args!("  {side}  {}", status_words(listed)));
        say_evidence(&listed.evidence, 5);
    }
    if *revision_differs {
        say(format_args!("  The listing's revision differs\n    A  {}\n    B  {}", a.revision, b.revision));
    }
    for step in steps {
        say(format_args!("  {BOLD}{}{BOLD:#}", step.step.title()));
        for (side, shown) in [('A', &step.a), ('B', &step.b)] {
            say(format_args!(
                "    {side}  {}: {}",
                compare::outcome_with_acts(shown.outcome, shown.acts),
                printable(shown.reason)
            ));
            say_evidence(&shown.evidence, 7);
        }
    }
}

fn say_evidence(evidence: &[&Cited], indent: usize) {
    evidence.iter().for_each(|cited| say(format_args!("{:indent$}{DIM}{cited} (record {}){DIM:#}", "", cited.seq)));
}

fn title(listed: &Listed) -> String {
    format!("{BOLD}{}{BOLD:#} ({}: {})", listed.slug, printable(listed.vendor), printable(listed.job))
}

fn status_words(listed: &Listed) -> String {
    let Some((letter, at)) = listed.letter.zip(listed.probed_at) else {
        let status = if listed.status == Status::Delisted { "delisted" } else { "pending" };
        return format!("{status}: {}", printable(listed.reason.unwrap_or_default()));
    };
    let by = listed.interface.map(|interface| format!(" by {}", printable(interface))).unwrap_or_default();
    format!("{letter}{by}, probed {at}")
}
