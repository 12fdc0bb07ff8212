//! Releases of scripted vendors and sites on loopback, with their evidence and without their pages. A change to a reader,
//! a rule or the wording of a frozen edition shows here.
//!
//! Edition 1 has one release, of 360 listings. Edition 2 has 64, each in a numbered folder, chosen to cover the most kinds of
//! request, reading and sentence.

use std::collections::BTreeSet;
use std::fs;

use sealgrade_verifier::verify::Options;
use sealgrade_verifier::verify::card::verify_proof;
use serde_json::{Value, json};

use crate::support::{Release, Run, Serving, Workspace};

const EDITION_1: &[u8] = include_bytes!("1-vendors.tar.zst");
const EDITION_2: &[u8] = include_bytes!("2/vendors.tar.zst");

fn unpacked(archive: &[u8]) -> Workspace {
    let workspace = Workspace::uninitialised();
    let packed = zstd::Decoder::new(archive).unwrap();
    tar::Archive::new(packed).unpack(workspace.path("")).unwrap();
    workspace
}

fn verify(workspace: &Workspace, release: &str, flags: &[&str]) -> Value {
    let key = fs::read_to_string(workspace.path(release).with_file_name("verifier.key")).unwrap();
    let mut command = workspace.command("sealgrade-verify");
    Run::of(command.args([release, "--json", "--key", key.trim()]).args(flags)).succeeds().json()
}

/// The members of the readings that can be checked against a body.
fn kinds_of_reading(release: &Release) -> BTreeSet<String> {
    let exchanges = release.records_of("exchange");
    let responses = exchanges.iter().map(|exchange| &exchange["body"]["result"]["response"]);
    let with_body = responses.filter(|response| response["body"]["digest"].is_string());
    with_body.flat_map(|response| response["reading"].as_object().unwrap().keys().cloned()).collect()
}

#[test]
fn every_kept_body_of_edition_1_gives_its_sealed_reading() {
    let workspace = unpacked(EDITION_1);
    let report = verify(&workspace, "release", &["--evidence", "evidence"]);
    assert_eq!(report["readings"], json!({"checked": 14_150, "unchecked": 0, "without_body": 860}));
    let counts = ["records", "probes", "cards", "scans", "pending"].map(|name| report[name].as_u64().unwrap());
    assert_eq!(counts, [17_443, 914, 326, 21, 34]);

    let read = kinds_of_reading(&Release { folder: workspace.path("release") });
    assert_eq!(
        Vec::from_iter(read).join(" "),
        "authorization document failure format mcp offer openapi resource scan server"
    );
}

#[test]
fn every_kept_body_of_edition_2_gives_its_sealed_reading() {
    let (workspace, mut read) = (unpacked(EDITION_2), BTreeSet::new());
    let names = ["/records", "/probes", "/cards", "/scans", "/readings/checked", "/readings/unchecked"];
    let mut totals = [0; 6];
    for number in 0..64 {
        let (release, evidence) = (format!("{number:03}/release"), format!("{number:03}/evidence"));
        let report = verify(&workspace, &release, &["--evidence", &evidence]);
        for (total, name) in totals.iter_mut().zip(names) {
            *total += report.pointer(name).and_then(Value::as_u64).unwrap_or_default();
        }
        let release = Release { folder: workspace.path(&release) };
        assert!(release.records_of("probe").iter().all(|probe| probe["body"]["edition"] != 1));
        read.extend(kinds_of_reading(&release));
    }
    assert_eq!(totals, [21_349, 1_043, 341, 68, 16_936, 0]);
    let wanted =
        "authorization document failure format mcp offer openapi parts redirect_refused resource scan server wall";
    assert_eq!(Vec::from_iter(read).join(" "), wanted);
}

#[test]
fn a_workspace_restored_from_it_publishes_the_same_cards() {
    let workspace = unpacked(EDITION_1);
    workspace.write("workspace/records/signing.key", fs::read(workspace.path("signing.key")).unwrap());
    workspace.run(&["restore", "release"]).succeeds();
    workspace.run(&["publish", "--out", "next", "--accept-clock"]).succeeds();
    assert_eq!(verify(&workspace, "next", &["--since", "release"])["cards"], 326);
    let (before, after) = (Release { folder: workspace.path("release") }, Release { folder: workspace.path("next") });
    let key = workspace.key().parse().unwrap();
    for row in before.index()["cards"].as_array().unwrap() {
        let slug = row["slug"].as_str().unwrap();
        assert_eq!(after.twin(slug)["steps"], before.twin(slug)["steps"], "{slug}");
        let proof = fs::read(workspace.path(&format!("next/proofs/{slug}.json"))).unwrap();
        let card = verify_proof(&proof, slug, Options::new(&key)).unwrap_or_else(|error| panic!("{error}")).report;
        assert_eq!(json!(card.steps), before.twin(slug)["steps"], "{slug}");
    }
}

#[test]
fn an_agent_is_told_that_an_a_plus_of_edition_1_has_no_pay_assessed() {
    let workspace = unpacked(EDITION_1);
    let release = Release { folder: workspace.path("release") };
    let index = release.index();
    let row = index["cards"].as_array().unwrap().iter().find(|row| row["letter"] == "A+").unwrap();
    // The release has no such card, and `serve` checks no seal.
    let slug = row["slug"].as_str().unwrap();
    let mut twin = release.twin(slug);
    twin["steps"][3]["outcome"] = json!("not_assessed");
    workspace.write(&format!("release/cards/{slug}.json"), twin.to_string());

    let server = Serving::start(workspace.sealgrade(&["serve", "release"]));
    let params = json!({"name": "get_card", "arguments": {"slug": row["slug"]}});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
    let reply = server.send("POST /mcp", &["Content-Type: application/json"], call.as_bytes()).json();
    assert!(
        reply["result"]["structuredContent"]["card"]["meaning"]
            .as_str()
            .is_some_and(|it| it.contains("Pay was not assessed")),
        "{reply}"
    );
}
