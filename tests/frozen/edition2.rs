//! The workspace and the release of store 2 and edition 2. Their log also has edition 1, and a redaction of a record of each.

use std::fs;

use serde_json::json;

use super::{ONE, TWO, making, verify, with_the_port};
use crate::support::{Release, Run, Workspace, files_under};

/// The log has policies of the operator's own, so an auditor must name each.
fn accepting_its_policies(workspace: &Workspace, release: &str, flags: &[&str]) -> Run {
    let files = files_under(TWO.path("release/policies"));
    let named: Vec<_> =
        files.iter().map(|file| format!("--policy=sha256:{}", file.file_stem().unwrap().display())).collect();
    verify(workspace, release, &[flags, &named.iter().map(String::as_str).collect::<Vec<_>>()].concat())
}

#[test]
fn the_release_extends_that_of_edition_1_and_each_body_gives_its_sealed_reading() {
    let (workspace, older) = (TWO.thawed(), ONE.path("release"));
    let flags = ["--evidence", "evidence", "--since", older.to_str().unwrap(), "--json"];
    let report = accepting_its_policies(&workspace, "release", &flags).succeeds().json();
    let counts = ["cards", "scans", "delisted", "withheld_records"].map(|name| report[name].as_u64().unwrap());
    assert_eq!((counts, &report["readings"]["unchecked"]), ([4, 4, 2, 2], &json!(0)));

    let [acme, club, members, sister] = ["acme", "club", "members", "sister"].map(|slug| TWO.release().twin(slug));
    assert_eq!(
        (&acme["edition"], &acme["label"], members.get("edition")),
        (&json!(2), &json!("vendor_run_verified"), None)
    );
    assert!(club["correction"].is_object() && club["scorecards"]["signup"]["score"] == 100);
    assert!(
        sister["redactions"].is_array() && (sister["scan"]["shared"].is_object() || acme["scan"]["shared"].is_object())
    );
}

#[test]
fn each_card_verifies_alone_and_from_its_proof() {
    let workspace = TWO.thawed();
    for slug in ["acme", "club", "members", "sister"] {
        accepting_its_policies(&workspace, "release", &["--card", slug]).succeeds();
        let proof = format!("--proof=release/proofs/{slug}.json");
        let (proved, twin) =
            (accepting_its_policies(&workspace, &proof, &["--json"]).succeeds().json(), TWO.release().twin(slug));
        assert_eq!((&proved["letter"], &proved["steps"]), (&twin["letter"], &twin["steps"]), "{slug}");
    }
}

#[test]
fn the_inbox_a_vendors_key_and_its_bundle_still_open() {
    let workspace = TWO.thawed();
    let open = workspace.run(&["inbox", "--json"]).succeeds().json();
    assert_eq!(open[0]["text"], "The job has moved");
    let (bundle, key) = (TWO.path("run.bundle"), TWO.path("acme.key"));
    let submit = ["submit", bundle.to_str().unwrap(), "--key-file", key.to_str().unwrap(), "--out", "signed.bundle"];
    workspace.run_outside(&submit).succeeds();
    assert_eq!(fs::read(workspace.path("signed.bundle")).unwrap(), fs::read(bundle).unwrap());
}

#[test]
fn the_workspace_and_one_restored_from_the_release_are_probed_and_published_onward() {
    let _port = with_the_port();
    let (vendor, restored, before) = (making::vendor(), TWO.thawed(), TWO.release());
    fs::remove_file(restored.home().join("records/store.sqlite")).unwrap();
    restored.run(&["restore", "release", "--accept-clock"]).succeeds();
    for workspace in [TWO.thawed(), restored] {
        workspace.run(&["probe", "--all", "--accept-clock"]).succeeds().says("2 settled").says("Scanned 1 site");
        workspace.run(&["publish", "--out", "release", "--accept-clock"]).succeeds();
        accepting_its_policies(&workspace, "release", &["--since", before.folder.to_str().unwrap()]).succeeds();
        let after = Release { folder: workspace.path("release") };
        assert_eq!(after.card("acme"), before.card("acme"));
        assert_ne!(after.twin("acme")["records"], before.twin("acme")["records"]);
        assert_eq!(after.twin("sister")["redactions"], before.twin("sister")["redactions"]);
    }
    assert_eq!((vendor.requests_to("POST /send").len(), vendor.requests_to("POST /register").len()), (4, 0));
}
