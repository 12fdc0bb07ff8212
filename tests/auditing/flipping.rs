//! Changing any byte of a checked file, or removing such a file, makes the verifier refuse the release.

use rayon::prelude::*;
use sealgrade_log::Digest;
use sealgrade_log::check::LogProblem;
use sealgrade_verifier::verify::{Problem, VerifyError};

use crate::auditing::LOG;
use crate::auditing::forger::Forger;
use crate::auditing::market::{MARKET, verify};

const SEED: &str = "flipping 1";

fn checked_files() -> Vec<&'static String> {
    let is_checked = |path: &&String| match path.split_once('/') {
        None => ["checkpoint", "release.json", "index.json"].contains(&path.as_str()),
        Some(("cards", name)) => name.ends_with(".json"),
        Some((folder, _)) => ["log", "tile", "policies"].contains(&folder),
    };
    let checked: Vec<_> = MARKET.first.0.keys().filter(is_checked).collect();
    let unchecked = verify(&MARKET.first).unwrap().report.unchecked_files;
    assert_eq!((checked.len(), unchecked as usize), (9, MARKET.first.0.len() - 9));
    checked
}

#[test]
fn any_changed_byte_is_refused() {
    for path in checked_files() {
        let honest = &MARKET.first.0[path];
        let tries = if path == "checkpoint" || path.starts_with("log/") { 96 } else { 16 };
        (0..tries).into_par_iter().for_each(|number| {
            let [a, b, c, d, bit, ..] = *Digest::of(format!("{SEED} {path} {number}").as_bytes()).as_bytes();
            let at = match number {
                0 => 0,
                1 => honest.len() - 1,
                _ => u32::from_le_bytes([a, b, c, d]) as usize % honest.len(),
            };
            let mut changed = honest.clone();
            changed[at] ^= 1 << (bit % 8);
            match verify(&MARKET.first.with(path, changed)) {
                Err(VerifyError::Refused(fault)) => assert_eq!(&fault.file, path, "byte {at}: {fault}"),
                other => panic!("{path}, byte {at}, bit {}: {:?}", bit % 8, other.err()),
            }
        });
    }
}

#[test]
fn any_missing_file_is_named() {
    for path in checked_files() {
        refused!(verify(&MARKET.first.without(path)), Problem::Log(LogProblem::Missing), path.as_str());
    }
}

#[test]
fn a_file_that_could_pass_for_a_checked_one_is_refused() {
    for path in [
        "cards/gone.json",
        "Cards/acme.json",
        "cards/acme.json.gz",
        "index.json.gz",
        "log/00000001.jsonl",
        "log/00000000.jsonl.gz",
        "log/00000000.jsonl.br",
        "log/notes",
        "tile/0/000",
        "tile/0/000.p/1",
        "tile/notes",
        "policies/letter.json",
        &format!("policies/{}.json", Digest::of(b"").hex()),
        "scans/acme.json.gz",
    ] {
        refused!(verify(&MARKET.first.with(path, "{}")), Problem::Log(LogProblem::Stray), path);
    }
}

#[test]
fn a_segment_ends_with_its_last_records_line() {
    let (log, size) = (MARKET.first.text(LOG), MARKET.first.size());
    let longer = MARKET.first.with(LOG, format!("{log}{}\n", log.lines().last().unwrap()));
    refused!(verify(&longer), Problem::Log(LogProblem::SegmentLength { .. }), LOG, size);
    refused!(verify(&MARKET.first.with(LOG, log.trim_end())), Problem::Log(LogProblem::NoLineEnd), LOG, size - 1);
}

#[test]
fn a_change_that_nobody_signed_is_laid_at_the_record_that_was_changed() {
    let (honest, mut forger) = (&MARKET.second, Forger::new());
    let (delist, last) = (forger.last("delist"), forger.log.len());
    let changed = honest.with(LOG, honest.text(LOG).replace("It closed", "It clozed"));
    refused!(verify(&changed), Problem::Log(LogProblem::Changed { .. }), LOG, delist);
    forger.as_of = forger.as_of.plus_seconds(1);
    let unsigned = forger.seal().with("checkpoint", honest.text("checkpoint"));
    refused!(verify(&unsigned), Problem::Log(LogProblem::Root { .. }), "checkpoint");
    refused!(verify(&honest.with(LOG, unsigned.text(LOG))), Problem::Log(LogProblem::Root { .. }), LOG, last);
}
