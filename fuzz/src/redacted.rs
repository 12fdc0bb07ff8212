//! Logs with withheld records. Whatever an operator writes in the stubs or the redaction, or seals afterwards, no card
//! may rest on a withheld record.
//!
//! The first byte picks a way to forge, the second an honest log, and the next three the records to withhold. The rest
//! is the new content.

use sealgrade_log::chain::Envelope;
use sealgrade_log::layout::segment_of;
use sealgrade_verifier::verify::{self, Options};

use crate::log::{KEY, Log, Record};
use crate::release::{HONEST, audit};
use crate::{Seed, Target, pick};

pub const TARGET: Target = Target {
    name: "redacted",
    check,
    seeds,
    sources: &["verifier/src/redaction.rs", "verifier/src/verify/stubs.rs", "verifier/model/src/facts.rs"],
};

const FORGERIES: [fn(Log, &[u8]); 4] = [
    withhold_more,
    |log, body| assert_sound(&Log { forged_redaction: Some(body.to_vec()), ..log }),
    |log, body| assert_sound(&Log { forged_stub: Some(body.to_vec()), ..log }),
    seal_again,
];

fn check(choice: u8, input: &[u8]) {
    if let [log, first, second, third, rest @ ..] = input {
        pick(&FORGERIES, choice)(withholding(&pick(&*HONEST, *log).log, &[*first, *second, *third]), rest);
    }
}

fn seeds() -> Vec<Seed> {
    let mut seeds = Vec::new();
    for (number, honest) in (0..).zip(&*HONEST) {
        for (at, _) in (0..).zip(&honest.log.records) {
            let seed = |choice, rest: &[u8]| (choice, [&[number, at, at, at], rest].concat());
            seeds.extend([seed(0, &[]), seed(3, &[2, 255])]);
            let release = withholding(&honest.log, &[at]).publish().unwrap().unwrap();
            let lines: Vec<_> = release.0[&segment_of(0)].split(|byte| *byte == b'\n').collect();
            let body = |line| Envelope::split_or_stub(line).unwrap().body;
            if let Some(redaction) =
                lines.iter().find(|line| Envelope::split(line).is_ok_and(|one| one.kind == "redaction"))
            {
                seeds.extend([seed(1, body(redaction)), seed(2, body(lines[usize::from(at)]))]);
            }
        }
    }
    seeds
}

fn withholding(log: &Log, positions: &[u8]) -> Log {
    let mut log = log.clone();
    let size = log.records.len();
    log.withheld.extend(positions.iter().map(|at| usize::from(*at) % size));
    log
}

/// An honest redaction must verify, whichever records it names.
fn withhold_more(log: Log, positions: &[u8]) {
    let log = withholding(&log, positions);
    verify::verify(&log.publish().unwrap().unwrap(), Options::new(&KEY.verifier())).unwrap();
    assert_sound(&log);
}

/// Each pair of bytes is a range of earlier records, which are sealed once more after the redaction.
fn seal_again(mut log: Log, ranges: &[u8]) {
    for [start, length] in ranges.as_chunks().0.iter().take(3) {
        let records = log.records.iter().skip(usize::from(*start) % log.records.len()).take(usize::from(*length));
        log.after_redactions.extend(records.map(|record| Record { at: log.now, ..record.clone() }));
    }
    assert_sound(&log);
}

fn assert_sound(log: &Log) {
    audit(log);
    let key = KEY.verifier();
    let Some(Ok(release)) = log.publish() else { return };
    let Ok(verified) = verify::verify(&release, Options::new(&key)) else { return };
    let lines = release.0[&segment_of(0)].trim_ascii_end().split(|byte| *byte == b'\n');
    let stubs: Vec<_> =
        (0..).zip(lines).filter(|(_, line)| Envelope::split(line).is_err()).map(|(seq, _)| seq).collect();
    for twin in verified.twins() {
        let own = twin.records;
        assert!(!stubs.iter().any(|seq| *seq == own.listing || (own.probe.first..=own.probe.last).contains(seq)));
    }
}
