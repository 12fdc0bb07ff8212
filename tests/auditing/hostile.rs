//! A hostile release is refused after a bounded amount of it has been read.

use std::io::{self, Read};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use sealgrade_log::canonical::CanonicalError;
use sealgrade_log::chain::ChainError;
use sealgrade_log::check::LogProblem;
use sealgrade_log::check::files::{Files, Names, PathKind};
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_verifier::verify::{Problem, card};
use serde_json::json;

use crate::auditing::forger::Forger;
use crate::auditing::market::{MARKET, options, run, verify};
use crate::auditing::memory::{Memory, gzip};
use crate::auditing::{LOG, refusal};
use crate::support::ORIGIN;

/// A release whose files are generated on demand. It counts the bytes and the file names that it gives out.
#[derive(Default)]
struct Generated {
    release: Memory,
    /// A path prefix, some bytes and a count. Every file with that prefix is the bytes, repeated that many times.
    repeated: Option<(&'static str, Vec<u8>, u64)>,
    empty_files: u64,
    given: AtomicU64,
}

struct Repeating<'r> {
    bytes: &'r [u8],
    at: u64,
    given: &'r AtomicU64,
}

impl Generated {
    fn repeating(release: Memory, path: &'static str, bytes: Vec<u8>, times: u64) -> Self {
        Self { release, repeated: Some((path, bytes, times)), ..Self::default() }
    }

    #[track_caller]
    fn gave_at_most(&self, limit: u64) {
        assert!(self.given.load(Relaxed) <= limit, "{:?} were taken", self.given);
    }
}

impl Read for Repeating<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = (&self.bytes[(self.at % self.bytes.len() as u64) as usize..]).read(buffer)?;
        self.at += read as u64;
        self.given.fetch_add(read as u64, Relaxed);
        Ok(read)
    }
}

impl Files for Generated {
    fn open(&self, path: &str) -> io::Result<PathKind<Box<dyn Read + Send + '_>>> {
        match &self.repeated {
            Some((start, bytes, times))
                if path.starts_with(start) && path.ends_with(".gz") == start.ends_with(".gz") =>
            {
                Ok(PathKind::File(Box::new(
                    Repeating { bytes, at: 0, given: &self.given }.take(bytes.len() as u64 * times),
                )))
            }
            _ => self.release.open(path),
        }
    }

    fn list(&self, folder: &str) -> io::Result<Names<'_>> {
        let count = if folder.is_empty() { self.empty_files } else { 0 };
        let empty = (0..count).map(|_| Ok((format!("empty-{}", self.given.fetch_add(1, Relaxed)), PathKind::File(()))));
        Ok(Box::new(empty.chain(self.release.list(folder)?)))
    }
}

fn claiming(size: u64) -> Memory {
    MARKET.second.with("checkpoint", Checkpoint { origin: ORIGIN.into(), size, root: [0; 32] }.sign(&MARKET.secret))
}

#[test]
fn a_terabyte_file_is_read_only_to_its_limit() {
    let huge = |path| Generated::repeating(MARKET.second.clone(), path, vec![b'a'; 1 << 20], 1 << 20);
    for (path, mebibytes) in [("checkpoint", 2), ("release.json", 65), ("index.json", 1), ("cards/acme.json", 1)] {
        let release = huge(path);
        refused!(verify(&release), Problem::Log(LogProblem::TooLarge(_)), path);
        release.gave_at_most(mebibytes << 20);
    }
    let release = huge(LOG);
    refused!(verify(&release), Problem::Log(LogProblem::Chain(ChainError::TooLong { .. })), LOG, 0);
    release.gave_at_most(2 << 20);
    let release = huge("tile/");
    assert!(matches!(refusal(verify(&release)).problem, Problem::Log(LogProblem::Tile { position: 0, .. })));
    release.gave_at_most(1 << 20);
}

#[test]
fn a_gzip_bomb_is_left_at_its_first_line() {
    const PACKED: &str = "log/00000000.jsonl.gz";
    let release = Generated::repeating(claiming(5000).without(LOG), PACKED, gzip(&vec![0; 1 << 20]), 1 << 20);
    refused!(verify(&release), Problem::Log(LogProblem::Chain(ChainError::TooLong { .. })), PACKED, 0);
    release.gave_at_most(128 << 10);
}

#[test]
fn endless_empty_lines_are_not_gathered() {
    let release = Generated::repeating(claiming(1 << 62), "log/", vec![b'\n'; 4096], 1);
    refused!(verify(&release), Problem::Log(LogProblem::Chain(ChainError::Frame { .. })), LOG, 0);
    release.gave_at_most(32 << 10);
}

#[test]
fn a_probe_without_end_is_not_gathered() {
    let mut forger = Forger::new();
    let start = forger.probe_again("bolt");
    let end = forger.log.pop().unwrap().body;
    for _ in 0..300 {
        forger.push("lookup", json!(0));
    }
    forger.push("probe_end", end);
    refused!(verify(&forger.seal()), Problem::RunTooLarge, LOG, start);
}

#[test]
fn deep_nesting_overflows_no_stack() {
    let deep = "[".repeat(30_000) + &"]".repeat(30_000);
    for path in ["release.json", "index.json", "cards/acme.json"] {
        let release = MARKET.second.with(path, format!("{{\"a\":{deep}}}"));
        refused!(verify(&release), Problem::NotCanonical(CanonicalError::TooDeep { .. }), path);
    }
    let forger = Forger::new();
    let line = format!(r#"{{"at":"{}","body":{deep},"kind":"listing","prev":null,"seq":0}}"#, forger.as_of);
    let release = forger.sign(MARKET.second.clone(), [line.into_bytes()].into_iter());
    refused!(verify(&release), Problem::NotCanonical(CanonicalError::TooDeep { .. }), LOG, 0);
    let buried = MARKET.second.with(&format!("{}file", "a/".repeat(500)), "");
    assert!(matches!(refusal(verify(&buried)).problem, Problem::Cluttered(_)));
}

#[test]
fn a_flood_of_hand_overs_is_refused_unread() {
    let mut forger = Forger::new();
    let seq = forger.rotate(1);
    let flood = vec![forger.log[seq].body.to_string(); 20_000].join(",");
    let release = MARKET.second.with("release.json", format!("{{\"hand_overs\":[{flood}]}}"));
    refused!(verify(&release), Problem::TooManyHandOvers(_), "release.json");
}

#[test]
fn a_slug_cannot_leave_the_release() {
    let mut forger = Forger::new();
    let in_manifest = forger.seal_with(|draft| draft.manifest["cards"]["../index"] = draft.manifest["policy"].clone());
    refused!(verify(&in_manifest), Problem::NotCanonical(CanonicalError::Shape { .. }), "release.json");
    let seq = forger.listing("ink");
    forger.log[seq].body["listing"]["slug"] = json!("../index");
    refused!(verify(&forger.seal()), Problem::NotCanonical(CanonicalError::Shape { .. }), LOG, seq);
    run(&MARKET.second, &["--card", "../index"]).exits(2).says("--card");
}

#[test]
fn a_checkpoints_size_is_only_a_claim() {
    for size in [1 << 62, u64::MAX] {
        let release = claiming(size).without("proofs/last.record.json");
        refused!(
            verify(&release),
            Problem::Log(LogProblem::SegmentLength { expected: 4096, .. }),
            LOG,
            MARKET.second.size()
        );
        let last = format!("log/{}.jsonl", (size - 1) / 4096);
        refused!(card::verify(&release, &"acme".parse().unwrap(), options()), Problem::Log(LogProblem::Missing), last);
    }
    refused!(verify(&claiming(0)), Problem::Log(LogProblem::Root { .. }), "checkpoint");
}

#[test]
fn a_million_empty_files_are_not_all_listed() {
    let cluttered = |release| Generated { release, empty_files: 1_000_000, ..Generated::default() };
    let (honest, boastful) = (cluttered(MARKET.second.clone()), cluttered(claiming(1 << 62)));
    assert!(matches!(refusal(verify(&honest)).problem, Problem::Cluttered(_)));
    honest.gave_at_most(12_000);
    assert!(matches!(refusal(verify(&boastful)).problem, Problem::Log(LogProblem::SegmentLength { .. })));
    boastful.gave_at_most(0);
}

#[cfg(unix)]
#[test]
fn links_are_not_followed_and_pipes_are_not_opened() {
    use std::fs;
    use std::process::Command;

    use crate::auditing::market::run_in;

    let elsewhere = MARKET.second.save();
    for path in ["checkpoint", "cards/acme.json", LOG, "cards", "log", "policies"] {
        for is_link in [true, false] {
            let folder = MARKET.second.without("proofs/last.record.json").save();
            let place = folder.path().join(path);
            fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place)).unwrap();
            if is_link {
                std::os::unix::fs::symlink(elsewhere.path().join(path), &place).unwrap();
            } else {
                assert!(Command::new("mkfifo").arg(&place).status().unwrap().success());
            }
            for flags in [&[][..], &["--card", "acme"]] {
                run_in(folder.path(), flags).exits(1).says(path).says(if is_link { "a link" } else { "Refused" });
            }
        }
    }
}
