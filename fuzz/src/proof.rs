//! A card's proof, against a stranger who edits the file, and against an operator who signs whatever it likes.
//!
//! The first byte picks a way to forge, the second an honest log, and the next two a position. The rest is the new content.

use std::sync::LazyLock;

use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::layout::segment_of;
use sealgrade_log::tiles::TileId;
use sealgrade_log::tlog_proof::TlogProof;
use sealgrade_log::{canonical, proof};
use sealgrade_model::listing::Scorecard::{Manifest, Site};
use sealgrade_verifier::release::proof::{FORMAT, Proof, Run, Statement};
use sealgrade_verifier::verify::{self, Options, card};
use serde_json::{Value, json};

use crate::log::{KEY, Log};
use crate::memory::Memory;
use crate::release::{HONEST, assert_refused};
use crate::{Seed, Target, pick, script};

pub const TARGET: Target = Target {
    name: "proof",
    check,
    seeds,
    sources: &[
        "verifier/src/verify/card",
        "verifier/src/release/proof.rs",
        "verifier/src/release/basis.rs",
        "verifier/log/src/tlog_proof.rs",
        "verifier/model/src/exchange.rs",
    ],
};

const FORGERIES: [fn(&Proved, usize, &[u8]); 4] = [overwrite_bytes, replace_value, sign_statement, sign_record];

struct Proved {
    log: Log,
    release: Memory,
    statement: Statement,
    file: Vec<u8>,
    card: Value,
}

/// A card with scores, one after a key hand-over, and one from before the latest release.
static PROVED: LazyLock<[Proved; 3]> = LazyLock::new(|| {
    let mut scanned = Log::new(&[Manifest, Site]);
    scanned.probe(&script::seed("oauth"), &[]);
    scanned.probe(&script::seed("site"), &[Manifest, Site]);
    [scanned, HONEST[1].log.clone(), HONEST[2].log.clone()].map(|log| {
        let release = log.publish().unwrap().unwrap();
        let verified = verify::verify(&release, Options::new(&KEY.verifier())).unwrap();
        let (_, entry) = verified.entries().next().unwrap();
        let statement = Statement::of(entry, verified.heading(), &verified.audit.milestones).unwrap();
        let file = prove(&release, &statement).unwrap();
        Proved { card: verified_card(&file).unwrap(), log, release, statement, file }
    })
});

fn check(choice: u8, input: &[u8]) {
    if let [log, low, high, rest @ ..] = input {
        pick(&FORGERIES, choice)(pick(&*PROVED, *log), usize::from(u16::from_le_bytes([*low, *high])), rest);
    }
}

fn seeds() -> Vec<Seed> {
    let mut seeds = Vec::new();
    for (number, Proved { log, statement, file, .. }) in (0..).zip(&*PROVED) {
        let seed = |choice, at: usize, rest: &[u8]| (choice, [&[number][..], &at.to_le_bytes()[..2], rest].concat());
        seeds.extend(file.chunks(400).enumerate().map(|(at, bytes)| seed(0, at * 400, bytes)));
        let proof: Value = serde_json::from_slice(file).unwrap();
        let values = pointers(&proof).into_iter().map(|pointer| proof.pointer(&pointer).unwrap().to_string());
        seeds.extend(values.enumerate().map(|(at, value)| seed(1, at, value.as_bytes())));
        seeds.push(seed(2, 0, &canonical::to_vec(statement).unwrap()));
        seeds.extend(log.records.iter().enumerate().map(|(at, record)| seed(3, at, &record.body)));
    }
    seeds
}

fn overwrite_bytes(honest: &Proved, at: usize, bytes: &[u8]) {
    let mut file = honest.file.clone();
    let start = at % file.len();
    file.splice(start..file.len().min(start + bytes.len()), bytes.iter().copied());
    assert_unchanged_or_refused(honest, &file);
}

fn replace_value(honest: &Proved, at: usize, text: &[u8]) {
    let mut proof: Value = serde_json::from_slice(&honest.file).unwrap();
    let (Ok(value), pointers) = (serde_json::from_slice(text), pointers(&proof)) else { return };
    *proof.pointer_mut(&pointers[at % pointers.len()]).unwrap() = value;
    assert_unchanged_or_refused(honest, format!("{proof:#}").as_bytes());
}

/// Without the signing key, no edit may change what the proof shows.
fn assert_unchanged_or_refused(honest: &Proved, file: &[u8]) {
    assert!(verified_card(file).is_none_or(|card| card == honest.card));
}

/// These logs have one probe each, so whichever records the operator names, no other letter may follow.
fn sign_statement(honest: &Proved, _: usize, text: &[u8]) {
    let Ok(statement) = serde_json::from_slice(text) else { return };
    let card = prove(&honest.release, &statement).and_then(|file| verified_card(&file));
    assert!(card.is_none_or(|card| card["letter"] == honest.card["letter"] && card["slug"] == honest.card["slug"]));
}

/// Where both the proof and the whole release verify, they must give the same card.
fn sign_record(honest: &Proved, at: usize, body: &[u8]) {
    let mut log = honest.log.clone();
    log.records[at % honest.log.records.len()].body = body.to_vec();
    let file = log.seal_unchecked().and_then(|files| prove(&files, &honest.statement));
    let Some(card) = file.and_then(|file| verified_card(&file)) else { return };
    let Some(Ok(release)) = log.publish() else { return };
    let Ok(verified) = verify::verify(&release, Options::new(&KEY.verifier())) else { return };
    for twin in verified.twins() {
        assert_eq!(json!([twin.letter, twin.meaning]), json!([card["letter"], card["meaning"]]));
    }
}

fn verified_card(file: &[u8]) -> Option<Value> {
    let card = card::verify_proof(file, "proof", Options::new(&KEY.verifier()));
    card.inspect_err(assert_refused).ok().map(|card| json!(card.report))
}

/// The signed proof of a statement. `None` if the log lacks a record that it names.
fn prove(release: &Memory, statement: &Statement) -> Option<Vec<u8>> {
    let lines: Vec<_> = release.0[&segment_of(0)].trim_ascii_end().split(|byte| *byte == b'\n').collect();
    let mut tile = |id: TileId| release.0.get(&id.path()).cloned();
    let (mut prover, size) = (proof::Prover::new(lines.len() as u64, &mut tile), statement.release.checked_add(1)?);
    let checkpoint = Checkpoint { origin: KEY.verifier().name().into(), size, root: prover.root_at(size).ok()? };
    let signed = checkpoint.sign(&KEY);
    let runs = statement.runs()?.into_iter().map(|run| {
        let (index, records) = (run.end - 1, lines.get(run.start as usize..run.end as usize)?.to_vec());
        let hashes = prover.inclusion(size, index).ok()?;
        Some(Run { inclusion: TlogProof { index, hashes, checkpoint: &signed }.to_string(), records })
    });
    let records = lines.iter().filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let hand_overs = records.filter(|record| record["kind"] == "hand_over");
    let proof = Proof {
        format: FORMAT.into(),
        hand_overs: hand_overs.filter_map(|mut record| serde_json::from_value(record["body"].take()).ok()).collect(),
        runs: runs.collect::<Option<_>>()?,
        signature: statement.sign(&checkpoint, &KEY).ok()?,
        statement: statement.clone(),
    };
    proof.to_vec().ok()
}

/// The JSON pointer of each value in a proof, down to its records' members.
fn pointers(proof: &Value) -> Vec<String> {
    fn collect(value: &Value, pointer: String, all: &mut Vec<String>) {
        match value {
            _ if pointer.ends_with("/body") => {}
            Value::Object(members) => {
                members.iter().for_each(|(name, one)| collect(one, format!("{pointer}/{name}"), all))
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, one)| collect(one, format!("{pointer}/{at}"), all))
            }
            _ => {}
        }
        all.push(pointer);
    }
    let mut all = Vec::new();
    collect(proof, String::new(), &mut all);
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_honest_proof_is_made_the_same_from_an_unchecked_log_so_that_a_forged_record_is_replayed() {
        for Proved { log, statement, card, .. } in &*PROVED {
            let again = verified_card(&prove(&log.seal_unchecked().unwrap(), statement).unwrap()).unwrap();
            assert_eq!((&again["steps"], &again["scorecards"]), (&card["steps"], &card["scorecards"]));
        }
        assert!(PROVED[0].card["scorecards"]["site"].is_object());
    }
}
