use std::fs;
use std::sync::{Mutex, mpsc};

use rusqlite::Connection;
use serde_json::json;

use crate::commands::{keyed_vendor, probed};
use crate::support::{Reply, Workspace, files_holding, files_under};

const STORE: &str = "workspace/records/store.sqlite";

pub fn put_back(workspace: &Workspace, backup: &str) {
    for ending in ["", "-wal", "-shm"] {
        fs::remove_file(workspace.path(&format!("{STORE}{ending}"))).unwrap_or(());
    }
    fs::copy(workspace.path(backup), workspace.path(STORE)).unwrap();
}

#[test]
fn prune_drops_only_old_bodies_that_no_card_rests_on_and_gives_the_space_back() {
    let vendor = keyed_vendor();
    let noise: String =
        (0..20_000u64).map(|n| format!("{:x} ", n.pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
    vendor.route("GET /llms.txt", Reply::text(200, &format!("outdated {noise}")));
    let workspace = probed(&vendor);
    vendor.route("GET /llms.txt", Reply::text(200, "current"));
    workspace.probe();
    let size = || fs::metadata(workspace.path(STORE)).unwrap().len();
    let before = size();

    workspace.run(&["prune"]).succeeds().says("Dropped 0 bodies");
    workspace.run(&["prune", "--older-than", "0", "--dry-run"]).succeeds().says("Would drop 1 body");
    workspace.run(&["prune", "--older-than", "0"]).succeeds().says("Dropped 1 body");
    assert!(size() + 100_000 < before, "{} of {before} bytes", size());
    assert_eq!(workspace.publish_verified().records_of("probe").len(), 2);
    assert!(files_holding(workspace.path("evidence"), "outdated").is_empty());
    workspace.run(&["doctor"]).succeeds();
}

#[test]
fn prune_gives_back_the_space_that_an_earlier_try_left_unused() {
    let workspace = probed(&keyed_vendor());
    let size = || fs::metadata(workspace.path(STORE)).unwrap().len();
    let before = size();
    let unused = "INSERT INTO bodies VALUES (x'00', 0, zeroblob(4000000)); DELETE FROM bodies WHERE digest = x'00'";
    workspace.store().execute_batch(unused).unwrap();
    assert!(size() > before + 3_000_000);
    workspace.run(&["prune"]).succeeds().says("Dropped 0 bodies");
    assert!(size() <= before, "{} of {before} bytes", size());
}

#[test]
fn a_backup_that_is_behind_cannot_publish_until_it_is_brought_up_to_the_release() {
    let workspace = probed(&keyed_vendor());
    workspace.run(&["backup", "--out", "old.sqlite"]).succeeds().says("signing key is not in it");
    workspace.run(&["backup", "--out", STORE]).exits(2).says("already exists");
    workspace.probe();
    let checkpoint = workspace.publish("release").folder.join("checkpoint");
    let standing = fs::read(&checkpoint).unwrap();

    put_back(&workspace, "old.sqlite");
    workspace.run(&["publish", "--out", "release"]).exits(2).says("does not extend");
    // With no memory of what it signed, the workspace can grow another history. The release's folder still refuses it.
    ["signed.checkpoint", "records/published"]
        .iter()
        .for_each(|name| fs::remove_file(workspace.home().join(name)).unwrap());
    workspace.probe();
    workspace.probe();
    workspace.run(&["publish", "--out", "release"]).exits(2).says("are not this log's first ones");
    assert_eq!(fs::read(&checkpoint).unwrap(), standing);

    put_back(&workspace, "old.sqlite");
    workspace.run(&["restore", "release"]).succeeds();
    assert_eq!(workspace.publish_verified().records_of("release").len(), 2);
}

#[test]
fn backup_and_doctor_work_in_the_middle_of_a_probe() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    let ((arrived, has_arrived), (go, may_go)) = (mpsc::channel(), mpsc::channel::<()>());
    let may_go = Mutex::new(may_go);
    vendor.route_with("POST /v1/send", move |_| {
        arrived.send(()).unwrap_or(());
        may_go.lock().unwrap().recv().unwrap_or(());
        Reply::json(401, json!({"error": "no key"}))
    });
    std::thread::scope(|scope| {
        let _go_when_dropped = go;
        scope.spawn(|| workspace.probe());
        has_arrived.recv().unwrap();
        workspace.run(&["backup", "--out", "backups/"]).succeeds();
        workspace.run(&["doctor"]).succeeds();
    });
    let backups = files_under(workspace.path("backups"));
    assert_eq!(backups.len(), 1);
    put_back(&workspace, backups[0].to_str().unwrap());
    workspace.run(&["doctor"]).succeeds();
    assert_eq!(workspace.publish_verified().records_of("probe").len(), 1);
}

#[test]
fn doctor_names_each_kind_of_damage() {
    let workspace = probed(&keyed_vendor());
    workspace.run(&["backup", "--out", "sound.sqlite"]).succeeds();
    (0..20).for_each(|_| drop(workspace.probe()));
    workspace.run(&["backup", "--out", "long.sqlite"]).succeeds();
    let first_failure = || {
        let findings = workspace.run(&["doctor", "--json"]).exits(1).json();
        let failed = findings["checks"].as_array().unwrap().iter().find(|check| check["ok"] == false).unwrap();
        assert!(failed["problem"].is_string() && failed["mend"].is_string(), "{failed}");
        failed["name"].as_str().unwrap().to_owned()
    };
    let cases = [
        ("DELETE FROM runs WHERE first = 1", "chain"),
        ("DELETE FROM runs WHERE first = (SELECT max(first) FROM runs)", "chain"),
        ("UPDATE runs SET slug = 'other' WHERE first = 2", "chain"),
        ("UPDATE tiles SET hashes = zeroblob(8192)", "tiles"),
        ("UPDATE listings SET due_at = 7", "folds"),
        ("DELETE FROM listings", "folds"),
        ("INSERT INTO clients VALUES ('a', 'b', CAST('null' AS BLOB))", "folds"),
        ("UPDATE bodies SET digest = randomblob(32)", "bodies"),
    ];
    for (damage, check) in cases {
        put_back(&workspace, "long.sqlite");
        Connection::open(workspace.path(STORE)).unwrap().execute_batch(damage).unwrap();
        assert_eq!(first_failure(), check, "{damage}");
    }
    workspace.write(STORE, "not a database".repeat(100));
    assert_eq!(first_failure(), "store");

    put_back(&workspace, "sound.sqlite");
    workspace.run(&["doctor"]).succeeds();
    workspace.set("policy", format!("sha256:{}", "0".repeat(64)));
    assert_eq!(first_failure(), "pin");
    fs::remove_file(workspace.home().join("records/signing.key")).unwrap();
    assert_eq!(first_failure(), "key");
}
