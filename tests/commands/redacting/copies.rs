//! A redaction reaches the copies that sealgrade keeps up to date: a release's full segments, mirrors and restored stores.

use std::fs;
use std::io::Read;
use std::thread::sleep;
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use sealgrade_log::layout::SEGMENT;

use super::{PENDING, TEXT, assert_gone, copy_of, holding, leaked, listing, redact};
use crate::support::{Serving, Workspace};

#[test]
fn a_full_segment_is_written_and_fetched_again_while_its_tiles_are_kept() {
    let (workspace, [_, vendor]) = leaked();
    for number in 0..40 {
        workspace.write(&format!("many/v{number}.toml"), listing(&format!("v{number}"), &vendor));
    }
    workspace.run(&["admit", "many"]).succeeds();
    while workspace.run(&["status", "--json"]).json()["records"].as_u64().unwrap() <= SEGMENT {
        workspace.probe();
    }
    let publish = |flags: &[&str]| workspace.run(&[&["publish", "--out"], flags].concat()).succeeds();
    publish(&["packed", "--compress"]);
    publish(&["site"]);
    let server = Serving::start(workspace.sealgrade(&["serve", "site"]));
    let mirror =
        |flags: &[&str]| workspace.run_outside(&[&["mirror", &server.url, "--out"], flags].concat()).succeeds();
    mirror(&["whole"]);
    mirror(&["part", "--card", "other"]);
    let (older, tag) = (copy_of(&workspace), server.get("/log/00000000.jsonl").header("etag").to_owned());
    let written_at =
        |folder: &str| fs::metadata(workspace.path(folder).join("tile/0/000")).unwrap().modified().unwrap();
    let before = ["site", "whole"].map(written_at);

    redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds();
    publish(&["packed", "--compress"]);
    publish(&["site"]);
    assert_eq!(server.send("GET /log/00000000.jsonl", &[&format!("if-none-match: {tag}")], b"").status, 200);
    mirror(&["whole"]);
    mirror(&["part", "--card", "other"]);
    older.run(&["restore", &server.url]).succeeds();
    assert_eq!(["site", "whole"].map(written_at), before);
    workspace.verify("packed", &[]).succeeds();
    let mut unpacked = String::new();
    GzDecoder::new(fs::File::open(workspace.path("packed/log/00000000.jsonl.gz")).unwrap())
        .read_to_string(&mut unpacked)
        .unwrap();
    assert!(!unpacked.contains(TEXT));
    for folder in ["site/log", "whole/log", "part"] {
        assert_gone(TEXT, workspace.path(folder));
    }
    assert_gone(TEXT, older.home());
}

#[test]
fn a_restore_withholds_what_the_release_does_and_brings_nothing_back() {
    let (workspace, _vendors) = leaked();
    workspace.publish("older");
    let behind = copy_of(&workspace);
    redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds();
    workspace.run(&["restore", "older"]).exits(1);
    workspace.run(&["restore", "older", "--keep-newer"]).succeeds();
    assert_gone(TEXT, workspace.home());

    let (release, empty) = (workspace.publish("newer"), Workspace::uninitialised());
    for restored in [&behind, &empty] {
        restored.run(&["restore", release.folder.to_str().unwrap(), "--key", &workspace.key()]).succeeds();
        assert_gone(TEXT, restored.home());
        restored.run(&["show", "acme"]).exits(1).says(PENDING);
    }
    behind.run(&["doctor"]).succeeds();
    behind.probe();
    behind.verify(behind.publish("next"), &["--since", release.folder.to_str().unwrap()]).succeeds();

    // With the store lost, the last checkpoint that was signed still keeps the older release out.
    fs::remove_file(workspace.home().join("records/store.sqlite")).unwrap();
    workspace.run(&["restore", "older"]).exits(1).says("would fork the log");
}

#[test]
fn a_catalog_that_runs_by_itself_publishes_the_redaction_and_probes_again() {
    let (workspace, _vendors) = leaked();
    let _running = Serving::start(workspace.sealgrade(&["run", "--out", "site"]));
    redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds();
    let has_new_card =
        || fs::read_to_string(workspace.path("site/cards/acme.json")).is_ok_and(|twin| twin.contains("redactions"));
    let deadline = Instant::now() + Duration::from_secs(300);
    while !has_new_card() {
        assert!(Instant::now() < deadline, "no release has the new card");
        sleep(Duration::from_millis(50));
    }
    workspace.verify("site", &[]).succeeds().says("1 record of acme, withheld");
    [workspace.home(), workspace.path("site")].iter().for_each(|folder| assert_gone(TEXT, folder));
}
