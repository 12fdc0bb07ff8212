//! What a listing loses with each kind of record, and that none of it helps a letter.

use std::fs;

use serde_json::json;

use super::{PENDING, REASON, TEXT, assert_gone, holding, log, redact};
use crate::commands::{KEYED, keyed_vendor, listing, probed};
use crate::support::keyed::serve_anyone;
use crate::support::{ORIGIN, Reply, Run, Server, Workspace, scanned};

/// The vendor signs an act with `acme.key`, and the operator adds it.
pub fn send(workspace: &Workspace, act: &[&str]) -> Run {
    workspace
        .run_outside(&[act, &["--key-file", "acme.key", "--origin", ORIGIN, "--out", "act.json"]].concat())
        .succeeds();
    workspace.run(&["inbox", "add", "act.json"])
}

pub fn claim(workspace: &Workspace, vendor: &Server, domain: &str, flags: &[&str]) {
    let token = ["claim", domain, "--key-file", "acme.key", "--origin", ORIGIN, "--token"];
    vendor
        .route("GET /.well-known/sealgrade-claim", Reply::text(200, &workspace.run_outside(&token).succeeds().stdout));
    send(workspace, &[&["claim", domain, "--proof", "well-known"], flags].concat()).succeeds();
}

fn last(workspace: &Workspace, kind: &str) -> [String; 1] {
    [log(workspace, "acme").iter().rfind(|record| record["kind"] == kind).unwrap()["seq"].to_string()]
}

#[test]
fn no_card_stays_whether_the_probe_was_an_old_one_or_the_latest() {
    for is_latest in [false, true] {
        let vendor = keyed_vendor();
        let workspace = probed(&vendor);
        let old = last(&workspace, "exchange");
        serve_anyone(&vendor);
        workspace.probe();
        redact(&workspace, &if is_latest { last(&workspace, "exchange") } else { old }).succeeds();
        let release = workspace.publish_verified();
        assert_eq!(release.card("acme"), PENDING);
        assert_eq!(crate::support::read_json(release.folder.join("changes.json"))["changes"], json!([]));
    }
}

#[test]
fn a_gate_that_only_a_withheld_probe_saw_still_holds_the_letter_down() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    vendor.route("GET /sales", Reply::html(200, "Talk to us"));
    let page = format!("[[pages]]\nrole = \"sales\"\nurl = \"{}\"\n", vendor.url("/sales"));
    workspace.admit("acme", &(listing("acme", &vendor) + &page));
    workspace.probe();
    let release = workspace.publish("release");
    assert_eq!(release.twin("acme")["letter"], "D");
    workspace.verify(&release, &["--state", "audit.jsonl"]).succeeds();

    redact(&workspace, &holding(&workspace, "acme", "page/0")).succeeds();
    vendor.route("GET /sales", Reply::empty(404));
    workspace.probe();
    let release = workspace.publish_verified();
    assert!(release.card("acme").starts_with("pending") && release.card("acme").contains("sales"));
    workspace.verify(&release, &["--state", "audit.jsonl"]).succeeds();
}

#[test]
fn a_plain_answer_that_had_yet_to_last_gives_no_letter_sooner() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    let refusal = holding(&workspace, "acme", "job/http");
    vendor.route("POST /v1/send", Reply::text(200, "Down for maintenance"));
    workspace.probe().says("must confirm");
    redact(&workspace, &refusal).succeeds();
    workspace.probe();
    let card = workspace.publish_verified().card("acme");
    assert!(card.starts_with("pending") && card.contains("must confirm"), "{card}");

    vendor.route("POST /v1/send", Reply::empty(401));
    workspace.probe().says("1 settled");
}

#[test]
fn a_withheld_listing_is_not_probed_and_comes_back_only_mended_or_by_force() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    let mistaken = listing("acme", &vendor).replace("a message", TEXT);
    workspace.admit("acme", &mistaken);
    workspace.probe();
    workspace.publish("release");
    redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds().says("hold its URLs");
    workspace.admit("acme", &mistaken).says("was withheld by a redaction");
    workspace.run(&["probe", "acme"]).exits(2).says("was withheld");
    let asked = vendor.requests().len();
    workspace.probe();
    assert_eq!(vendor.requests().len(), asked);
    let release = workspace.publish_verified();
    assert_eq!(release.card("acme"), "pending: its listing was withheld, and has not been admitted again");
    for command in [&["status"][..], &["doctor"], &["log", "acme", "--all"], &["prune", "--older-than", "0"]] {
        workspace.run(command).succeeds();
    }
    let restored = Workspace::uninitialised();
    restored.run(&["restore", release.folder.to_str().unwrap(), "--key", &workspace.key()]).succeeds();
    restored.admit("acme", &mistaken).says("was withheld by a redaction");
    [release.folder, workspace.home(), restored.home()].iter().for_each(|folder| assert_gone(TEXT, folder));

    workspace.admit("acme", &listing("acme", &vendor)).says("revised");
    workspace.probe();
    assert_eq!(workspace.publish_verified().card("acme"), KEYED);
    workspace.admit("acme", &mistaken).says("was withheld by a redaction");
    restored.run(&["admit", "--force", "submitted/acme.toml"]).succeeds().says("revised");
}

#[test]
fn a_superseded_card_goes_with_its_listing() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.admit("acme", &listing("acme", &vendor).replace("a message", TEXT));
    workspace.probe();
    workspace.admit("acme", &listing("acme", &vendor));
    redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds();
    let release = workspace.publish_verified();
    assert_eq!(release.card("acme"), PENDING);
    assert_gone(TEXT, release);
}

#[test]
fn a_pause_and_a_delisting_hold_without_their_reasons() {
    let workspace = probed(&keyed_vendor());
    workspace.run(&["pause", "acme", "--reason", TEXT]).succeeds();
    redact(&workspace, &last(&workspace, "pause")).succeeds();
    let release = workspace.publish_verified();
    assert_eq!(
        (release.card("acme").as_str(), &release.twin("acme")["paused"]["reason"]),
        (KEYED, &json!("(withheld)"))
    );
    workspace.run(&["resume", "acme"]).succeeds().says("Resumed");

    workspace.run(&["delist", "acme", "--reason", TEXT]).succeeds();
    redact(&workspace, &last(&workspace, "delist")).succeeds();
    let release = workspace.publish_verified();
    assert_eq!(release.card("acme"), "delisted: (withheld)");
    assert!(fs::read_to_string(release.folder.join("cards/acme.html")).unwrap().contains("2 records withheld"));
    assert_gone(TEXT, workspace.path(""));
}

#[test]
fn a_scan_takes_its_scores_and_pin_with_it_and_leaves_the_card() {
    let workspace = scanned::market();
    let card = workspace.publish("release").card("twin");
    redact(&workspace, &holding(&workspace, "twin", "\"place\":\"home\""))
        .succeeds()
        .says("Its scores and any pin are removed");
    let release = workspace.publish_verified();
    assert_eq!((release.card("twin"), release.twin("twin").get("scorecards")), (card, None));
    let board = crate::support::read_json(release.folder.join("board.json")).to_string();
    assert!(board.contains("good") && !board.contains("twin") && !release.folder.join("scans/twin.json").exists());
}

#[test]
fn a_withheld_reply_is_not_shown_and_cannot_be_sent_again() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    claim(&workspace, &vendor, "127.0.0.1", &["--repository", &format!("acme/{TEXT}:1:2")]);
    let claimed = fs::read(workspace.path("act.json")).unwrap();
    send(&workspace, &["attest", "submitted/acme.toml"]).succeeds();
    let replies = || workspace.publish_verified().twin("acme")["replies"].take();

    redact(&workspace, &last(&workspace, "reply")).succeeds();
    assert!(replies()["attested"].is_null() && replies()["claimed"].is_object());
    workspace.run(&["inbox", "add", "act.json"]).exits(1).says("was withheld");

    redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds().says("the claim on 127.0.0.1");
    assert!(replies()["claimed"].is_null());
    workspace.run(&["inbox", "add", &workspace.write("act.json", claimed)]).exits(1).says("was withheld");
    [workspace.home(), workspace.path("release")].iter().for_each(|folder| assert_gone(TEXT, folder));
    claim(&workspace, &vendor, "127.0.0.1", &[]);
    let release = workspace.publish_verified();
    assert_eq!(
        (release.card("acme").as_str(), &release.twin("acme")["redactions"][1]["reason"]),
        (KEYED, &json!(REASON))
    );
    assert!(replies()["claimed"].is_object());
}
