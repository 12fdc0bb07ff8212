//! The verifier, against a stranger who changes a file, and against an operator who changes the log and signs again.
//!
//! The first byte picks a way to forge, the second an honest log, and the third a record or a file. The rest is the new
//! content.

use std::sync::LazyLock;

use sealgrade::report::advice::{self, Adviser};
use sealgrade_log::chain::Head;
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_log::{Digest, canonical};
use sealgrade_model::listing::{Declared, Scorecard};
use sealgrade_verifier::explain::Derivation;
use sealgrade_verifier::record::{Admission, Delisting, Pausing, Pin, ReleaseSeal, Resuming};
use sealgrade_verifier::release::layout;
use sealgrade_verifier::replies::{Act, Reply};
use sealgrade_verifier::vendor_run::Attestation;
use sealgrade_verifier::verify::{self, Options, State, Verified, VerifyError, card};

use crate::log::{COMPANY, KEY, Log, Record, key};
use crate::memory::Memory;
use crate::prober::LISTING;
use crate::{Seed, Target, assert_printable, pick, script};

pub const TARGET: Target = Target {
    name: "release",
    check,
    seeds,
    sources: &[
        "verifier/src/verify",
        "verifier/src/replies",
        "verifier/src/record.rs",
        "verifier/model/src/exchange.rs",
        "verifier/src/catalog",
    ],
};

type Forgery = fn(&Honest, usize, &[u8]);

const FORGERIES: [Forgery; 3] = [rewrite_record, rearrange, replace_file];
const DAY: u64 = 86_400;

pub(crate) struct Honest {
    pub log: Log,
    pub release: Memory,
}

/// Honest logs that together contain every kind of record. Each is short, since every fuzz run replays one.
pub(crate) static HONEST: LazyLock<[Honest; 4]> = LazyLock::new(|| {
    let slug = || LISTING.slug.clone();
    let scanned = |seed, scorecards: &[Scorecard]| {
        let mut log = Log::new(scorecards);
        log.probe(&script::seed(seed), scorecards);
        log
    };
    let mut site = scanned("site", &[Scorecard::Manifest, Scorecard::Site]);
    site.push("pin", &Pin { slug: slug() });

    let mut handed_over = Log::new(&[]);
    let mut head = Head::default();
    let after = handed_over.records.iter().map(|one| head.seal(one.at, one.kind, &one.body).unwrap().1).last();
    handed_over.push("hand_over", &HandOver::sign(&key(KEY.verifier().name(), 9), &KEY, after.unwrap()));
    handed_over.probe(&script::seed("oauth"), &[]);
    handed_over.push("pause", &Pausing { reason: "asked to".into(), slug: slug() });
    handed_over.push("resume", &Resuming { slug: slug() });

    let mut replied = scanned("open", &[]);
    replied.claim_and_run(&script::seed("open"));
    replied
        .push("release", &ReleaseSeal { outline: None, release: Digest::of(b""), site: None, under_way: Vec::new() });
    replied.now = replied.now.plus_seconds(2 * DAY);
    replied.push("reply", &Reply::Report { slug: slug() });
    replied.act(Act::Reassess { proposal: None, slug: slug() });

    let mut delisted = Log::new(&[Scorecard::Signup]);
    delisted.push("delist", &Delisting { reason: "gone".into(), slug: slug() });
    delisted.records.extend_from_within(2..3);
    delisted.probe(&script::seed("signup"), &[Scorecard::Signup]);

    [site, handed_over, replied, delisted].map(|log| Honest { release: log.publish().unwrap().unwrap(), log })
});

fn check(choice: u8, input: &[u8]) {
    if let [log, place, rest @ ..] = input {
        pick(&FORGERIES, choice)(pick(&*HONEST, *log), usize::from(*place), rest);
    }
}

fn seeds() -> Vec<Seed> {
    let mut seeds = Vec::new();
    for (number, Honest { log, release }) in (0..).zip(&*HONEST) {
        let seed = |choice, place, rest: &[u8]| (choice, [&[number, place], rest].concat());
        seeds.extend((0..).zip(&log.records).map(|(place, record)| seed(0, place, &record.body)));
        seeds.extend((0..4).map(|edit| seed(1, 0, &[edit, 5, 9])));

        let is_short = |(_, file): &(_, &Vec<u8>)| file.len() < 16 << 10;
        seeds.extend((0..).zip(release.0.values()).filter(is_short).map(|(place, file)| seed(2, place, file)));
    }
    seeds
}

/// Replaces one record's body. Any digest or signature inside it is recomputed, so that the verifier gets past those
/// checks and reads the change.
fn rewrite_record(honest: &Honest, place: usize, body: &[u8]) {
    let mut log = honest.log.clone();
    let place = place % log.records.len();
    let before = std::mem::replace(&mut log.records[place].body, body.to_vec());
    if let (Ok(old), Ok(new)) = (canonical::parse::<Admission>(&before), canonical::parse::<Admission>(body)) {
        let new = Admission::new(Declared::clone(&new.listing)).unwrap().revision.hex();
        for record in &mut log.records {
            record.body = String::from_utf8_lossy(&record.body).replace(&old.revision.hex(), &new).into();
        }
    }
    if let Ok(mut reply) = canonical::parse(body) {
        match &mut reply {
            Reply::Signed(signed) => **signed = signed.request.clone().sign(&COMPANY).unwrap(),
            Reply::VendorRun(run) => run.attestation = Attestation::sign(Digest::of(run.bundle.as_bytes()), &COMPANY),
            Reply::Report { .. } | Reply::Lapse { .. } => {}
        }
        log.records[place].body = canonical::to_vec(&reply).unwrap();
    }
    audit(&log);
}

/// Each group of three bytes is one edit, which drops, repeats, swaps or delays records.
fn rearrange(honest: &Honest, _: usize, edits: &[u8]) {
    let mut log = honest.log.clone();
    for [edit, a, b] in edits.as_chunks().0.iter().take(6) {
        let records = &mut log.records;
        let (a, hours, b) = (usize::from(*a) % records.len(), u64::from(*b), usize::from(*b) % records.len());
        let delayed = |one: &Record| Record { at: one.at.plus_seconds(hours * hours * 3600), ..one.clone() };
        match edit % 4 {
            0 => drop(records.drain(a.min(b)..a.max(b))),
            1 => records.extend_from_within(a.min(b)..=a.max(b)),
            2 => records.swap(a, b),
            _ => records[a] = delayed(&records[a]),
        }
    }
    audit(&log);
}

/// Without the signing key, the only change that may still verify is to the checkpoint's signatures by other keys.
fn replace_file(honest: &Honest, place: usize, bytes: &[u8]) {
    let (mut release, key) = (honest.release.clone(), KEY.verifier());
    let (path, before) = honest.release.0.iter().nth(place % release.0.len()).unwrap();
    release.0.insert(path.clone(), bytes.to_vec());
    let claim = |file| SignedCheckpoint::parse(file).map(|signed| signed.unverified().clone());
    let is_unchanged = if path == CHECKPOINT { claim(bytes) == claim(before) } else { bytes == before };
    match verify::verify(&release, Options::new(&key)) {
        Ok(_) => assert!(is_unchanged, "{path} was changed"),
        Err(refusal) => assert_refused(&refusal),
    }
    card::files_needed(honest.log.records.len() as u64 + 1, &LISTING.slug, bytes, None);

    match card::verify(&release, &LISTING.slug, Options::new(&key)) {
        Ok(_) => assert!(is_unchanged || *path != layout::twin(&LISTING.slug), "the twin was changed"),
        Err(refusal) => assert_refused(&refusal),
    }
}

/// Either the log is refused, or each of its cards verifies alone and its audit can be resumed.
pub(crate) fn audit(log: &Log) {
    let key = KEY.verifier();
    let options = Options::for_reading(Some(&key));
    let Some(published) = log.publish() else { return };
    let (verified, release) = match published.and_then(|release| Ok((verify::verify(&release, options)?, release))) {
        Ok(accepted) => accepted,
        Err(refusal) => return assert_refused(&refusal),
    };
    assert_printable(&verified.report);
    for twin in verified.twins() {
        let alone = card::verify(&release, twin.slug, options).unwrap();
        assert_eq!(alone.report.letter, twin.letter);
        assert!(Derivation::of(&alone.entry, &verified.policy).is_some());
        advice::of(&alone.entry, &Adviser::new(&verified.policy));
    }
    let saved = state_of(&verified);
    let resumed = verify::resume(&release, options, Some(State::read(&saved[..]).unwrap())).unwrap();
    assert_eq!((resumed.report.new_records, state_of(&resumed)), (0, saved));
}

/// The error must blame the release, not the auditor's disk or state file. The message need not be printable, because
/// the programs escape it when they print it.
pub(crate) fn assert_refused(error: &VerifyError) {
    let message = error.to_string();
    assert!(matches!(error, VerifyError::Refused(_) | VerifyError::Unsupported(_)), "{message}");
}

pub(crate) fn state_of(verified: &Verified) -> Vec<u8> {
    let mut file = Vec::new();
    verified.write_state(&mut file).unwrap();
    file
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_honest_releases_verify_so_that_a_forgery_is_read_to_its_end() {
        let key = KEY.verifier();
        let reports = HONEST.iter().map(|honest| verify::verify(&honest.release, Options::new(&key)).unwrap().report);
        let shown: Vec<_> = reports.map(|report| (report.cards, report.scans)).collect();
        assert_eq!(shown, [(0, 1), (1, 0), (1, 0), (0, 1)]);
    }
}
