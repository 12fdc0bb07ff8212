//! A redaction reaches the copies that sealgrade keeps up to date: a release's full segments, mirrors and restored stores.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use flate2::read::GzDecoder;
use sealgrade_log::layout::SEGMENT;

use super::{PENDING, TEXT, assert_gone, copy_of, holding, leaked, listing, redact};
use crate::commands::keyed_vendor;
use crate::support::stall::eventually;
use crate::support::{Serving, Workspace, files_holding};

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
fn a_mirror_of_the_card_and_a_folder_without_its_list_of_pages_lose_a_withheld_listing() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.admit("acme", &format!("product = '{TEXT}'\n{}", listing("acme", &vendor)));
    workspace.probe();
    workspace.publish("site");
    let server = Serving::start(workspace.sealgrade(&["serve", "site"]));
    let mirror = |out, card| workspace.run_outside(&["mirror", &server.url, "--out", out, "--card", card]);
    workspace.run_outside(&["mirror", &server.url, "--out", "whole"]).succeeds();
    mirror("part", "acme").succeeds();
    mirror("part", "unknown").exits(1).says("Nothing in part was changed");

    redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds();
    fs::remove_file(workspace.path("site/.sealgrade-pages")).unwrap();
    workspace.publish("site");
    assert_gone(TEXT, workspace.path("site"));
    for copy in ["part", "whole"] {
        assert!(!files_holding(workspace.path(copy), TEXT).is_empty());
        mirror(copy, "acme").exits(1).says("no longer has a card for acme");
        assert_gone(TEXT, workspace.path(copy));
    }

    workspace.admit("acme", &listing("acme", &vendor));
    workspace.probe();
    workspace.publish("site");
    mirror("part", "acme").succeeds();
    workspace.verify("part", &["--card", "acme"]).succeeds();
}

#[test]
fn a_reader_of_the_store_holds_up_only_its_rewriting_which_run_finishes_if_need_be() {
    for is_killed in [false, true] {
        let (workspace, _vendors) = leaked();
        let (seqs, reader) = (holding(&workspace, "acme", TEXT), workspace.store());
        reader.execute_batch("BEGIN").unwrap();
        reader.query_row("SELECT 1 FROM runs", [], |_| Ok(())).unwrap();
        let mut command = workspace.sealgrade(&["redact", "--reason", "Asked", &seqs[0]]);
        command.stdout(Stdio::null()).stderr(fs::File::create(workspace.path("said")).unwrap());
        let mut redacting = command.spawn().unwrap();
        eventually(|| fs::read_to_string(workspace.path("said")).unwrap().contains("stop reading the store"));
        workspace.run(&["pause", "acme", "--reason", "Asked"]).succeeds();

        let _running = is_killed.then(|| {
            redacting.kill().unwrap();
            let running = Serving::start(workspace.sealgrade(&["run", "--out", "site"]));
            eventually(|| running.get("/index.json").status == 200);
            workspace.run(&["doctor"]).exits(1).says("may still contain the text");
            running
        });
        drop(reader);
        assert_eq!(redacting.wait().unwrap().success(), !is_killed);
        eventually(|| workspace.run(&["doctor"]).code == Some(0));
    }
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
    let running = Serving::start(workspace.sealgrade(&["run", "--out", "site"]));
    redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds();
    eventually(|| {
        fs::read_to_string(workspace.path("site/cards/acme.json")).is_ok_and(|twin| twin.contains("redactions"))
    });
    // While it runs, SQLite's side files come and go. A kill leaves them in place, to be searched too.
    drop(running);
    workspace.verify("site", &[]).succeeds().says("1 record of acme, withheld");
    [workspace.home(), workspace.path("site")].iter().for_each(|folder| assert_gone(TEXT, folder));
}
