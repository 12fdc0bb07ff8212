//! Key hand-overs: an auditor needs to pin only one key, and no key outside the hand-overs is accepted.

use std::fs;

use sealgrade_log::checkpoint::CheckpointError;
use sealgrade_log::hand_over::HandOverError;
use sealgrade_log::note::SigningKey;
use sealgrade_verifier::catalog::RecordError;
use sealgrade_verifier::verify::Problem;
use serde_json::json;

use crate::auditing::LOG;
use crate::auditing::forger::Forger;
use crate::auditing::market::{MARKET, verify};
use crate::support::{ORIGIN, Run, Workspace};

#[test]
fn any_key_that_the_log_has_had_verifies_it() {
    let workspace = Workspace::new();
    let mut keys = Vec::new();
    for name in ["0", "1", "2"] {
        if name != "0" {
            workspace.run(&["key", "--rotate"]).succeeds();
        }
        keys.push(workspace.key());
        workspace.publish(name);
    }
    let verify = |release, key: usize, flags: &[&str]| {
        Run::of(workspace.command("sealgrade-verify").args([release, "--key", &keys[key]]).args(flags))
    };
    for key in 0..3 {
        assert_eq!(verify("2", key, &["--since", "0", "--json"]).succeeds().json()["keys"], json!(keys));
    }
    verify("2", 0, &["--since", "1"]).succeeds().says("2 hand-overs").says(&keys[2]);
    for release in ["0", "1", "2"] {
        verify(release, 0, &["--state", "state"]).succeeds();
    }
    verify("1", 0, &["--since", "2"]).exits(1).says("it was truncated");
    verify("0", 2, &[]).exits(1).says("no signature by the key");
}

#[test]
fn a_rotation_cut_short_leaves_a_log_that_goes_on() {
    for was_sealed in [false, true] {
        let workspace = Workspace::new();
        let (file, next) =
            (workspace.home().join("records/signing.key"), workspace.home().join("records/signing.key.next"));
        let (pinned, old) = (workspace.key(), fs::read(&file).unwrap());
        if was_sealed {
            workspace.run(&["key", "--rotate"]).succeeds();
            fs::copy(&file, &next).unwrap();
            fs::write(&file, old).unwrap();
        } else {
            fs::write(&next, SigningKey::from_seed(ORIGIN, [1; 32]).unwrap().expose()).unwrap();
        }
        assert_eq!(workspace.key() != pinned, was_sealed);
        workspace.run(&["key", "--rotate"]).succeeds();
        workspace.publish("site");
        let run = Run::of(workspace.command("sealgrade-verify").args(["site", "--json", "--key", &pinned])).succeeds();
        assert_eq!(run.json()["keys"].as_array().unwrap().len(), 2 + usize::from(was_sealed));
    }
}

#[test]
fn a_stranger_cannot_hand_the_log_to_itself() {
    let mut forger = Forger::new();
    forger.key = SigningKey::from_seed(ORIGIN, [9; 32]).unwrap();
    let seq = forger.rotate(1);
    refused!(verify(&forger.seal()), Problem::Checkpoint(CheckpointError::NotSigned { .. }), "checkpoint");
    forger.log[seq].body["from"] = json!(MARKET.key);
    refused!(verify(&forger.seal()), Problem::HandOver(HandOverError::Unsigned(_)), "release.json");
}

#[test]
fn a_hand_over_can_be_neither_moved_nor_dropped() {
    let mut rotated = Forger::new();
    let seq = rotated.rotate(1);
    assert_eq!(verify(&rotated.seal()).unwrap().report.keys.len(), 2);

    let mut moved = rotated.clone();
    let delist = moved.last("delist");
    moved.log[delist].body["reason"] = json!("Rewritten by the new key");
    refused!(verify(&moved.seal()), Problem::Record(RecordError::HandOverMoved { .. }), LOG, seq);

    let mut dropped = rotated.clone();
    let hand_over = dropped.log.remove(seq).body;
    refused!(verify(&dropped.seal()), Problem::Checkpoint(CheckpointError::NotSigned { .. }), "checkpoint");
    let unsealed = dropped.seal_with(|draft| draft.manifest["hand_overs"] = json!([hand_over]));
    refused!(verify(&unsealed), Problem::Derived { member, .. } if member == "hand_overs[0]", "release.json");
}

#[test]
fn a_retired_key_signs_nothing() {
    let mut forger = Forger::new();
    forger.rotate(1);
    forger.key = MARKET.secret.clone();
    refused!(verify(&forger.seal()), Problem::Checkpoint(CheckpointError::NotSigned { .. }), "checkpoint");
    let unlisted = forger.seal_with(|draft| draft.manifest["hand_overs"] = json!([]));
    refused!(verify(&unlisted), Problem::Derived { member, .. } if member == "hand_overs[0]", "release.json");
    forger.rotate(2);
    refused!(verify(&forger.seal()), Problem::HandOver(HandOverError::FromAnother { .. }), "release.json");
}
