//! The workspace and the release of store 1 and edition 1.

use std::collections::BTreeSet;
use std::fs;

use super::{ONE, making, verify, with_the_port};
use crate::support::{Release, Reply, Server, Workspace, read_json};

#[test]
fn the_release_verifies_and_each_body_gives_its_sealed_reading() {
    let workspace = ONE.thawed();
    let report = verify(&workspace, "release", &["--evidence", "evidence", "--json"]).succeeds().json();
    assert_eq!((&report["cards"], &report["scans"], &report["delisted"]), (&2.into(), &2.into(), &1.into()));
    verify(&workspace, "release", &["--card", "acme", "--evidence", "evidence"]).succeeds();
}

#[test]
fn the_workspace_and_one_restored_from_the_release_are_probed_and_published_onward() {
    let _port = with_the_port();
    let (vendor, restored) = (making::vendor(), ONE.thawed());
    fs::remove_file(restored.home().join("records/store.sqlite")).unwrap();
    restored.run(&["restore", "release", "--accept-clock"]).succeeds();
    for workspace in [ONE.thawed(), restored] {
        let before = Release { folder: ONE.path("release") };
        verify(&workspace, "release", &["--state", "audit"]).succeeds();
        workspace.run(&["probe", "--all", "--accept-clock"]).succeeds().says("1 settled").says("Scanned 1 site");
        workspace.run(&["publish", "--out", "release", "--accept-clock"]).succeeds();
        verify(&workspace, "release", &["--since", before.folder.to_str().unwrap()]).succeeds();
        let after = Release { folder: workspace.path("release") };
        assert_eq!(after.card("acme"), before.card("acme"));
        assert_ne!(after.twin("acme")["records"], before.twin("acme")["records"]);
        let compared = workspace.run_outside(&["compare", before.folder.to_str().unwrap(), "release"]);
        compared.says("A has reached edition 1, and B edition 2");
        check_both_editions(&workspace, &after);
    }
    assert_eq!((vendor.requests_to("POST /send").len(), vendor.requests_to("POST /register").len()), (2, 0));
    check_a_mended_letter(&vendor);
}

/// Edition 1 took a redirect to an error page for consent, and sealed only its origin. So this vendor gives the very
/// records of the frozen card.
fn check_a_mended_letter(vendor: &Server) {
    vendor.route("GET /authorize", Reply::redirect(302, "/error"));
    let workspace = ONE.thawed();
    workspace.run(&["probe", "acme", "--accept-clock"]).succeeds();
    workspace.run(&["publish", "--out", "release", "--accept-clock"]).succeeds();
    verify(&workspace, "release", &[]).succeeds();
    let history = Release { folder: workspace.path("release") }.twin("acme")["history"].clone();
    let changes: Vec<_> = history.as_array().unwrap().iter().map(|one| [&one["letter"], &one["cause"]]).collect();
    assert_eq!(changes, [["C", "first"], ["B+", "method"]]);
}

/// The log now holds both editions. It must verify whole, from the state of an audit of edition 1, and after a restore.
fn check_both_editions(workspace: &Workspace, release: &Release) {
    let editions: BTreeSet<_> =
        release.records_of("probe").iter().map(|probe| probe["body"]["edition"].as_u64()).collect();
    assert_eq!(editions, [Some(1), Some(2)].into());
    assert_eq!(read_json(release.folder.join("release.json"))["edition"], 2);
    let (probed, paused) = (release.twin("acme"), release.twin("members"));
    assert_eq!((&probed["edition"], &probed["scan"]["edition"], paused.get("edition")), (&2.into(), &2.into(), None));

    let whole = verify(workspace, "release", &["--json"]).succeeds().json();
    let resumed = verify(workspace, "release", &["--json", "--state", "audit"]).succeeds().json();
    assert!(resumed["new_records"].as_u64().unwrap() < whole["records"].as_u64().unwrap());
    assert_eq!(resumed["release"], whole["release"]);
    for slug in ["acme", "members"] {
        verify(workspace, "release", &["--card", slug]).succeeds();
    }

    fs::remove_file(workspace.home().join("records/store.sqlite")).unwrap();
    workspace.run(&["restore", "release", "--accept-clock"]).succeeds();
    workspace.run(&["doctor", "--accept-clock"]).succeeds();
    workspace.run(&["publish", "--out", "again", "--accept-clock"]).succeeds();
    verify(workspace, "again", &["--since", "release"]).succeeds();
    assert_eq!(read_json(workspace.path("again/release.json"))["edition"], 2);
}

#[test]
fn a_newer_store_is_refused_and_left_as_it_is() {
    let workspace = ONE.thawed();
    let store = workspace.home().join("records/store.sqlite");
    rusqlite::Connection::open(&store).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(&store).unwrap();
    for command in [&["status"][..], &["probe", "--accept-clock"], &["publish", "--out", "next", "--accept-clock"]] {
        workspace.run(command).exits(2).says("the store has version 999").says("upgrade sealgrade");
    }
    assert!(fs::read(&store).unwrap() == before);
}
