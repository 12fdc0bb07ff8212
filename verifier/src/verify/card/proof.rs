//! Checks a card from its [proof](crate::release::proof) alone.

use sealgrade_log::canonical;
use sealgrade_log::chain::{ChainError, MAX_RECORD};
use sealgrade_log::check::{Excerpt, LogProblem};
use sealgrade_log::checkpoint::{Checkpoint, SignedCheckpoint};
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_log::text::clip;
use sealgrade_log::tlog_proof::TlogProof;
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::Rubrics;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::VerifiedCard;
use super::replay::Replayed;
use super::report::CardReport;
use crate::catalog::Event;
use crate::release::proof::{FORMAT, Proof, Run, Statement};
use crate::release::{Heading, layout};
use crate::verify::runs::{self, out_of_place};
use crate::verify::{Options, Problem, VerifyError, Witnessed, probes, signed};

/// What a proof cannot show, beyond what no check of one card can.
const NOT_IN_A_PROOF: &str =
    "the card's history and replies, or whether it has since been paused, revised, delisted or withheld";

/// A proof whose seals hold: the log's key signed its checkpoint and its statement, and its records are in that log.
pub(super) struct Opened {
    pub checkpoint: Checkpoint,
    pub statement: Statement,
    pub excerpt: Excerpt,
    witnesses: Vec<Witnessed>,
}

/// `file` is in UTF-8. `name` is what a refusal calls the file. No evidence is read.
pub fn verify_proof(file: &[u8], name: &str, options: Options) -> Result<VerifiedCard, VerifyError> {
    derive(file, options).map_err(|error| error.in_proof(name))
}

fn derive(file: &[u8], options: Options) -> Result<VerifiedCard, VerifyError> {
    let Opened { checkpoint, statement, excerpt, witnesses } = Opened::from(file, options)?;
    let sealed = excerpt.record(statement.release)?;
    let Event::Release(seal) = runs::read(&sealed, options)? else { return Err(out_of_place("a release", &sealed)) };
    let (policy, rubrics) = read_policies(&statement, &excerpt, options)?;
    let heading = Heading { origin: &checkpoint.origin, as_of: sealed.mark.at, policy: &policy, rubrics: &rubrics };
    let replayed =
        Replayed::of(&statement.card, &excerpt, heading, statement.release, options, &probes::check_without_bodies)?;
    let (twin, _) = replayed.twins(&statement.card.slug, heading)?;
    let mut report = CardReport::new(&twin, heading, seal.release, (&excerpt, replayed.readings), witnesses, options)?;
    report.not_proved.insert(1, NOT_IN_A_PROOF.to_owned());
    Ok(VerifiedCard { report, entry: replayed.entry, policy })
}

impl Opened {
    /// A proof is often saved by a browser, a shell or a JSON tool. Each value has one canonical encoding, so any
    /// spelling of the same JSON gives the same records.
    pub fn from(file: &[u8], options: Options) -> Result<Self, VerifyError> {
        if file.len() as u64 > layout::MAX_PROOF {
            return Err(Problem::Log(LogProblem::TooLarge(layout::MAX_PROOF)).in_file(""));
        }
        let text = String::from_utf8_lossy(file);
        let text = text.trim_start_matches('\u{feff}');
        check_format(text)?;
        let Proof::<&RawValue> { hand_overs, runs, signature, statement, .. } =
            serde_json::from_str(text).map_err(|error| not_a_proof(&error.to_string()))?;
        let ranges = statement.runs().filter(|ranges| ranges.len() == runs.len());
        let ranges = ranges.ok_or_else(|| not_a_proof("its records are not those that its statement names"))?;
        let inclusions: Option<Vec<_>> = runs.iter().map(|run| TlogProof::parse(&run.inclusion)).collect();
        let inclusions = inclusions.ok_or_else(|| not_a_proof("an `inclusion` is not in the tlog-proof format"))?;

        let file = inclusions.first().map(|first| first.checkpoint).unwrap_or_default();
        let signed =
            SignedCheckpoint::parse(file.as_bytes()).map_err(|error| Problem::Checkpoint(error).in_file(CHECKPOINT))?;
        let keys = signed::follow_hand_overs(&hand_overs, options.key.map_or(&[], std::slice::from_ref))?;
        let (checkpoint, witnesses) = signed::check_signatures(&signed, keys.last(), options)?;
        if keys.last().is_some_and(|key| !statement.is_signed(&checkpoint, key, &signature)) {
            return Err(Problem::StatementNotSigned.in_file(""));
        }
        if checkpoint.size != statement.release + 1 {
            return Err(not_a_proof("its checkpoint is not that of its release"));
        }

        let mut excerpt = Excerpt::default();
        for ((range, Run { records, .. }), inclusion) in ranges.into_iter().zip(&runs).zip(&inclusions) {
            let found = (inclusion.checkpoint, inclusion.index, records.len() as u64);
            if found != (file, range.end - 1, range.end - range.start) {
                return Err(not_a_proof("a run is not the one that its statement names, under the one checkpoint"));
            }
            let lines = range.clone().zip(records).map(|(seq, record)| line(record).map_err(|problem| problem.at(seq)));
            excerpt.add(range.start, lines.collect::<Result<_, _>>()?, &inclusion.hashes, &checkpoint)?;
        }
        Ok(Self { checkpoint, statement, excerpt, witnesses })
    }
}

fn check_format(text: &str) -> Result<(), VerifyError> {
    #[derive(Deserialize)]
    struct Preamble {
        format: String,
    }
    let mend = "a card's proof is at proofs/SLUG.json";
    match serde_json::from_str(text) {
        Ok(Preamble { format }) if format == FORMAT => Ok(()),
        Ok(Preamble { format }) if format.starts_with("sealgrade.proof/") => {
            Err(VerifyError::Unsupported(format!("the proof format {:?}", clip(&format, 80))))
        }
        Ok(Preamble { format }) => Err(not_a_proof(&format!("its format is {:?}, and {mend}", clip(&format, 80)))),
        Err(error) if error.is_eof() => Err(not_a_proof("it is empty or cut short, so fetch it again")),
        Err(error) if error.is_syntax() => Err(not_a_proof(&format!("it is not JSON ({error}), and {mend}"))),
        Err(_) => Err(not_a_proof(&format!("it states no format, and {mend}"))),
    }
}

/// The record's line in the log.
fn line(record: &RawValue) -> Result<Vec<u8>, Problem> {
    let text = record.get();
    if canonical::check(text.as_bytes()).is_ok() {
        return Ok(text.into());
    }
    // Indentation and escapes may make a record a few times as long.
    if text.len() > 4 * MAX_RECORD {
        return Err(Problem::Log(LogProblem::Chain(ChainError::TooLong { size: text.len() })));
    }
    let value: serde_json::Value = serde_json::from_str(text).map_err(|error| Problem::NotAProof(error.to_string()))?;
    canonical::sort(&value).map_err(Problem::NotCanonical)
}

fn read_policies(statement: &Statement, excerpt: &Excerpt, options: Options) -> Result<(Pinned, Rubrics), VerifyError> {
    let mut rubrics = Rubrics::default();
    for seq in &statement.scorecards {
        let record = excerpt.record(*seq)?;
        let Event::Scorecard(rubric) = runs::read(&record, options)? else {
            return Err(out_of_place("a scorecard's policy", &record));
        };
        rubrics.pin(*rubric);
    }
    let record = excerpt.record(statement.policy)?;
    let Event::Policy(policy) = runs::read(&record, options)? else { return Err(out_of_place("a policy", &record)) };
    let is_named = runs::names_a_letter_policy(options, rubrics.digests().values().copied());
    runs::accept(policy.digest(), is_named, options).map_err(|problem| problem.at(statement.policy))?;
    Ok((Pinned::clone(&policy), rubrics))
}

fn not_a_proof(why: &str) -> VerifyError {
    Problem::NotAProof(clip(why, 400).to_owned()).in_file("")
}
