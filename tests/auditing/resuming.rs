//! `--state`: a later run reads only the new records, and still detects a forked log.

use std::fs;

use sealgrade_log::Digest;
use serde_json::json;

use crate::auditing::LOG;
use crate::auditing::forged_scans::SCANNED;
use crate::auditing::forger::{Forger, bytes};
use crate::auditing::market::{MARKET, run};
use crate::auditing::memory::Memory;
use crate::support::{Run, Workspace};

pub struct Auditor(tempfile::TempDir);

impl Auditor {
    pub fn after(release: &Memory) -> Self {
        let auditor = Self(tempfile::tempdir().unwrap());
        assert_eq!(auditor.reads(release, &[]), release.size());
        auditor
    }

    pub fn file(&self) -> String {
        self.0.path().join("audit").display().to_string()
    }

    pub fn run(&self, release: &Memory, flags: &[&str]) -> Run {
        run(release, &[&["--json", "--state", &self.file()], flags].concat())
    }

    /// How many records the verifier reads to verify the release.
    #[track_caller]
    pub fn reads(&self, release: &Memory, flags: &[&str]) -> u64 {
        self.run(release, flags).succeeds().json()["new_records"].as_u64().unwrap()
    }

    #[track_caller]
    pub fn stops(&self, release: &Memory, code: i32, why: &str) {
        let before = fs::read(self.file()).unwrap();
        self.run(release, &[]).exits(code).says(why);
        assert!(fs::read(self.file()).unwrap() == before, "the state file changed");
    }
}

#[test]
fn a_second_run_reads_only_new_records_and_reports_the_same() {
    let auditor = Auditor::after(&MARKET.first);
    let (mut resumed, whole) =
        (auditor.run(&MARKET.second, &[]).succeeds().json(), run(&MARKET.second, &["--json"]).json());
    assert_eq!(resumed["new_records"], MARKET.second.size() - MARKET.first.size());
    assert_eq!(resumed["extends"], MARKET.first.size());
    (resumed["new_records"], resumed["extends"]) = (whole["new_records"].clone(), json!(null));
    assert_eq!(resumed, whole);
    assert_eq!(auditor.reads(&MARKET.second, &[]), 0);
    auditor.stops(&MARKET.second.with("cards/bolt.json", MARKET.first.text("cards/bolt.json")), 1, "cards/bolt.json");
}

#[test]
fn a_fork_a_rewrite_and_a_rollback_are_caught_within_a_segment_and_at_its_end() {
    for size in [200, 4096] {
        let mut honest = Forger::new();
        honest.grow_to(size);
        let (mut forked, mut rewritten) = (honest.clone(), honest.clone());
        let auditor = Auditor::after(&honest.publish());
        forked.as_of = forked.as_of.plus_seconds(1);
        let delist = rewritten.last("delist");
        rewritten.log[delist].body["reason"] = json!("It never closed");
        for mut other in [forked, rewritten] {
            auditor.stops(&other.publish(), 1, if size == 200 { "forked or was rewritten" } else { "root" });
            auditor.stops(&other.seal(), 1, "forked or was rewritten");
        }
        auditor.stops(&MARKET.second, 1, "it was truncated");

        honest.probe_again("acme");
        let next = honest.seal();
        let needed = if size == 4096 { next.without(LOG) } else { next };
        assert_eq!(auditor.reads(&needed, &[]), needed.size() - size as u64);
    }
}

#[test]
fn a_probe_that_was_once_audited_cannot_be_hidden() {
    let mut forger = Forger::new();
    forger.log.drain(forger.probe("bolt"));
    forger.grow_to(MARKET.second.size() as usize + 5);
    Auditor::after(&MARKET.second).stops(&forger.seal(), 1, "forked or was rewritten");
}

#[test]
fn a_damaged_audit_is_done_again_and_still_holds_the_log() {
    let damages: [fn(&str) -> String; 4] = [
        |state| state[..state.len() / 2].into(),
        |state| state.replace("It closed", "It clozed"),
        |state| state.replace("\"interrupted_probes\":0", "\"interrupted_probes\":1"),
        |state| state.replace("\"written_by\":\"", "\"written_by\":\"9"),
    ];
    for damage in damages {
        let auditor = Auditor::after(&MARKET.second);
        fs::write(auditor.file(), damage(&fs::read_to_string(auditor.file()).unwrap())).unwrap();
        auditor.stops(&MARKET.first, 1, "it was truncated");
        assert_eq!(auditor.reads(&MARKET.second, &[]), MARKET.second.size());
    }
}

#[test]
fn a_file_that_is_not_this_logs_state_accuses_nobody_and_is_left_alone() {
    let auditor = Auditor::after(&MARKET.first);
    let state = fs::read_to_string(auditor.file()).unwrap();
    for text in ["My notes\n".into(), state.replacen("\"size\":", "\"size\":1", 1)] {
        fs::write(auditor.file(), text).unwrap();
        auditor.stops(&MARKET.second, 2, "not a state file");
    }
    fs::remove_file(auditor.file()).unwrap();
    let other = Workspace::uninitialised();
    other.run(&["init", "--origin", "other.example/log", "--loopback"]).succeeds();
    other.verify(other.publish("site"), &["--state", &auditor.file()]).succeeds();
    auditor.stops(&MARKET.second, 2, "one file for each log");
}

#[test]
fn evidence_that_comes_later_is_held_against_the_older_records_too() {
    let evidence = MARKET.evidence.save();
    let flags = ["--evidence", evidence.path().to_str().unwrap()];
    let auditor = Auditor::after(&MARKET.first);
    assert_eq!([(); 2].map(|()| auditor.reads(&MARKET.second, &flags)), [MARKET.second.size(), 0]);

    let mut forger = Forger::new();
    let job = forger.job("bolt");
    forger.log[job].body["result"]["response"]["reading"] = json!({"format": "json"});
    let refusal = Auditor::after(&forger.publish()).run(&forger.seal(), &flags).exits(1);
    assert_eq!(refusal.says("does not match the body").json()["seq"], job);
}

#[test]
fn an_audit_that_goes_on_accepts_only_the_policies_that_are_named_now() {
    let (mut letter, mut scorecard) = (Forger::new(), Forger::of(&SCANNED));
    letter.log[0].body["times"]["fresh_for"] = json!(99_999);
    let seq = scorecard.last("scorecard");
    scorecard.log[seq].body["board"]["verified_from"] = json!(0);
    for (forger, seq) in [(letter, 0), (scorecard, seq)] {
        let (release, auditor) = (forger.seal(), Auditor(tempfile::tempdir().unwrap()));
        let [first, own] = [0, seq].map(|seq| Digest::of(&bytes(&forger.log[seq].body)).to_string());
        auditor.reads(&release, &["--policy", &first, "--policy", &own]);
        auditor.stops(&release, 1, "not one that you accept");
    }
    let another = Digest::of(b"the auditor's own").to_string();
    Auditor::after(&MARKET.first).run(&MARKET.first, &["--policy", &another]).exits(1).says("not one that you accept");
}

#[test]
fn an_audit_that_goes_on_is_held_to_the_lines_and_the_releases_before_it() {
    let auditor = Auditor::after(&MARKET.second);
    let changed = MARKET.second.with(LOG, MARKET.second.text(LOG).replace("It closed", "It clozed"));
    assert_eq!(auditor.run(&changed, &[]).exits(1).json()["seq"], Forger::new().last("delist"));

    let mut fork = Forger::of(&MARKET.first);
    fork.as_of = fork.as_of.plus_seconds(1);
    for (older, code) in [(MARKET.first.save(), 0), (fork.seal().save(), 1)] {
        auditor.run(&MARKET.second, &["--since", older.path().to_str().unwrap()]).exits(code);
    }
}

#[test]
fn a_release_with_no_new_probe_does_not_excuse_the_older_ones_from_the_evidence() {
    let (mut forger, evidence) = (Forger::new(), MARKET.evidence.save());
    let auditor = Auditor::after(&forger.publish());
    let next = forger.seal();
    assert_eq!(auditor.reads(&next, &[]), 1);
    assert_eq!(auditor.reads(&next, &["--evidence", evidence.path().to_str().unwrap()]), next.size());
}
