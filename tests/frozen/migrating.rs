//! A store of version 1 becomes one of version 2 when something is first sealed in it, wherever that is cut short.

use std::fs;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use rusqlite::Connection;

use super::{ONE, verify};
use crate::support::{Release, Workspace};

const SEALING: [&str; 5] = ["pause", "acme", "--reason", "a test", "--accept-clock"];

fn version(store: &Connection) -> u32 {
    store.query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap()
}

/// Whatever has happened so far, the store is whole, and the next command brings it to version 2 and extends the log.
#[track_caller]
fn check_goes_on(workspace: &Workspace) {
    workspace.run(&["doctor", "--accept-clock"]).succeeds();
    workspace.run(&["publish", "--out", "next", "--accept-clock"]).succeeds();
    verify(workspace, "next", &["--since", "release"]).succeeds();
    assert_eq!(version(&workspace.store()), 2);
}

#[test]
fn reading_leaves_the_store_as_it_is_and_sealing_migrates_it() {
    let workspace = ONE.thawed();
    for command in
        [&["status"][..], &["show", "acme"], &["doctor", "--accept-clock"], &["backup", "--out", "copy.sqlite"]]
    {
        assert_ne!(workspace.run(command).code, Some(2), "{command:?}");
    }
    assert_eq!(
        [workspace.store(), Connection::open(workspace.path("copy.sqlite")).unwrap()].each_ref().map(version),
        [1, 1]
    );

    workspace.run(&["show", "acme"]).says("under edition 1 of the method");

    workspace.run(&SEALING).succeeds();
    let sql = "SELECT CAST(value AS TEXT) FROM state WHERE name = 'released_at'";
    let released_at: String = workspace.store().query_row(sql, [], |row| row.get(0)).unwrap();
    assert_eq!(released_at, Release { folder: ONE.path("release") }.records().last().unwrap()["at"].to_string());
    check_goes_on(&workspace);
}

#[test]
fn a_migration_that_is_cut_short_at_any_write_leaves_a_whole_store() {
    // While a reader has the store open, all that the command writes stays in SQLite's write-ahead log. Any start of
    // that file is what a kill at that moment would have left.
    let (migrated, log_file) = (ONE.thawed(), "workspace/records/store.sqlite-wal");
    let reader = migrated.store();
    assert_eq!(version(&reader), 1);
    migrated.run(&SEALING).succeeds();
    let written = fs::read(migrated.path(log_file)).unwrap();

    let mut versions = Vec::new();
    for length in (0..written.len()).step_by(3000).take(8) {
        let workspace = ONE.thawed();
        workspace.write(log_file, &written[..length]);
        versions.push(version(&workspace.store()));
        check_goes_on(&workspace);
    }
    assert!(versions.starts_with(&[1, 1, 1]) && versions.ends_with(&[2]) && versions.is_sorted(), "{versions:?}");
}

#[test]
fn a_command_that_is_killed_as_it_opens_the_store_leaves_it_whole() {
    for milliseconds in [0, 5, 10, 15, 20, 30] {
        let workspace = ONE.thawed();
        let mut command = workspace.sealgrade(&SEALING).stdout(Stdio::null()).spawn().unwrap();
        sleep(Duration::from_millis(milliseconds));
        command.kill().and_then(|()| command.wait()).unwrap();
        check_goes_on(&workspace);
    }
}

#[test]
fn a_record_of_edition_1_can_be_withheld() {
    let workspace = ONE.thawed();
    workspace.run(&["redact", "29", "--reason", "a test", "--accept-clock"]).succeeds().says("1 record of acme");
    check_goes_on(&workspace);
    verify(&workspace, "next", &[]).succeeds().says("1 withheld record, which no release outlines");
    assert!(Release { folder: workspace.path("next") }.card("acme").starts_with("pending"));
}
