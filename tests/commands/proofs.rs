//! `proofs/SLUG.json`, and `sealgrade-verify --proof`.

use std::fs;
use std::process::Stdio;

use sealgrade_log::proof::inclusion;
use sealgrade_log::tlog_proof::TlogProof;
use serde_json::{Value, json};

use crate::commands::{keyed_vendor, listing, probed};
use crate::support::forged_proofs::{forged, resaved};
use crate::support::keyed::serve_anyone;
use crate::support::{Reply, Run, Workspace, files_holding, read_json, scanned};

const PROOF: &str = "site/proofs/acme.json";

fn read(workspace: &Workspace, path: &str) -> Vec<u8> {
    fs::read(workspace.path(path)).unwrap()
}

#[test]
fn a_proof_alone_gives_its_twins_letter_steps_and_scores() {
    let workspace = scanned::market();
    let release = workspace.publish("site");
    for slug in ["good", "twin", "poor", "plain"] {
        let (file, twin) = (format!("site/proofs/{slug}.json"), release.twin(slug));
        let card = workspace.verify_proof(&file, &["--json"]).succeeds().json();
        for member in ["slug", "vendor", "job", "letter", "meaning", "steps", "probed_at", "fresh_until", "network"] {
            assert_eq!(card[member], twin[member], "{slug}: {member}");
        }
        for name in ["manifest", "discoverability", "site"] {
            assert_eq!(card["scorecards"][name]["score"], twin["scorecards"][name]["score"], "{slug}: {name}");
        }
        assert_eq!((&card["release"], &card["fresh"]), (&twin["digests"]["release"], &json!(true)));
    }
    for slug in ["plain", "twin"] {
        assert!(read(&workspace, &format!("site/proofs/{slug}.json")).len() < 64_000, "{slug}");
    }
    assert!(!workspace.path("site/proofs/cardless.json").exists());
    let run = workspace.verify_proof("site/proofs/plain.json", &["--explain", "plain"]).succeeds();
    run.says("cannot rule out a later probe").says("loopback").says("Letter: B+");
}

#[test]
fn any_way_of_saving_a_proof_verifies_and_no_forgery_does() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.publish("site");
    workspace.admit("other", &listing("other", &vendor));
    workspace.run(&["probe", "other"]).succeeds();
    workspace.publish("site");
    let (proof, other) = (read(&workspace, PROOF), read(&workspace, "site/proofs/other.json"));
    for (name, file) in resaved(&proof) {
        assert_eq!(workspace.verify_proof(&workspace.write(name, file), &["--json"]).succeeds().json()["letter"], "B+");
    }
    for (name, file, why) in forged(&proof, &other) {
        let run = workspace.verify_proof(&workspace.write(name, file), &[]).exits(1).says(name).says(why);
        assert!(!run.stdout.contains("CRLF"), "{run}");
    }
    let newer = String::from_utf8(proof).unwrap().replace("sealgrade.proof/1", "sealgrade.proof/2");
    workspace.verify_proof(&workspace.write("newer", newer), &[]).exits(2).says("upgrade");
    workspace.verify_proof("nowhere", &[]).exits(2).says("cannot read nowhere");
    workspace.verify(PROOF, &[]).exits(2).says("--proof");
    Workspace::new()
        .verify_proof(workspace.path(PROOF).to_str().unwrap(), &[])
        .exits(1)
        .says("no signature by the key");
    let mut piped = workspace.command("sealgrade-verify");
    piped
        .args(["--proof", "-", "--key", &workspace.key()])
        .stdin(Stdio::from(fs::File::open(workspace.path(PROOF)).unwrap()));
    Run::of(&mut piped).succeeds();
}

/// The vendor hides its sales page. That probe would give a better letter, and never settles, but it is in the public log.
#[test]
fn nobody_but_the_operator_can_make_a_proof_of_a_probe_that_never_was_the_card() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    let page = format!("[[pages]]\nrole = \"sales\"\nurl = \"{}\"\n", vendor.url("/sales"));
    vendor.route("GET /sales", Reply::html(200, "Talk to us"));
    workspace.admit("acme", &(listing("acme", &vendor) + &page));
    workspace.probe();
    vendor.route("GET /sales", Reply::empty(404));
    workspace.probe();
    let release = workspace.publish("site");
    assert_eq!(workspace.verify_proof(PROOF, &["--json"]).succeeds().json()["letter"], "D");

    let (mut proof, records) = (read_json(workspace.path(PROOF)), release.records());
    let [first, last] = ["probe", "probe_end"].map(|kind| records.iter().rposition(|one| one["kind"] == kind).unwrap());
    let checkpoint = fs::read_to_string(workspace.path("site/checkpoint")).unwrap();
    let mut tile = |id: sealgrade_log::tiles::TileId| fs::read(release.folder.join(id.path())).ok();
    let hashes = inclusion(records.len() as u64, last as u64, &mut tile).unwrap();
    let inclusion = TlogProof { index: last as u64, hashes, checkpoint: &checkpoint }.to_string();
    proof["runs"][2] = json!({"inclusion": inclusion, "records": records[first..=last]});
    proof["statement"]["card"]["records"]["probe"] = json!({"first": first, "last": last});
    workspace.verify_proof(&workspace.write("own.json", proof.to_string()), &[]).exits(1).says("has not signed");
}

#[test]
fn a_proof_changes_only_with_its_card_or_the_key() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    let first = workspace.publish("site").twin("acme")["digests"]["release"].clone();
    let (proof, old_key) = (read(&workspace, PROOF), workspace.key());
    workspace.admit("other", &listing("other", &vendor));
    workspace.run(&["probe", "other"]).succeeds();
    workspace.publish("site");
    fs::remove_file(workspace.home().join("records/store.sqlite")).unwrap();
    workspace.run(&["restore", "site"]).succeeds();
    workspace.publish("elsewhere");
    assert!(read(&workspace, PROOF) == proof && read(&workspace, "elsewhere/proofs/acme.json") == proof);
    assert_eq!(workspace.verify_proof(PROOF, &["--json"]).json()["release"], first);

    // Whoever has pinned the new key takes nothing that only the old one signed.
    workspace.run(&["key", "--rotate"]).succeeds();
    workspace.publish("moved");
    workspace.verify_proof(PROOF, &[]).exits(1).says("no signature by the key");
    for key in [old_key, workspace.key()] {
        let mut command = workspace.command("sealgrade-verify");
        let run = Run::of(command.args(["--proof", "moved/proofs/acme.json", "--json", "--key", &key])).succeeds();
        assert_eq!(run.json()["release"], first);
    }

    serve_anyone(&vendor);
    workspace.run(&["probe", "acme"]).succeeds();
    workspace.publish("moved");
    assert_eq!(workspace.verify_proof("moved/proofs/acme.json", &["--json"]).succeeds().json()["letter"], "A+");
}

#[test]
fn a_proof_follows_the_policy_in_force_and_needs_it_accepted() {
    let workspace = probed(&keyed_vendor());
    workspace.publish("site");
    let policy = fs::read_to_string(workspace.home().join("policies/letter.toml")).unwrap();
    let own = workspace.write("own.toml", policy.replacen("name = \"", "name = \"Our own ", 1));
    workspace.run(&["policy", "pin", &own]).succeeds();
    let digest = workspace.publish("site").twin("acme")["digests"]["policy"].as_str().unwrap().to_owned();
    workspace.verify_proof(PROOF, &[]).exits(1).says("not one that you accept").says(&digest);
    workspace.verify_proof(PROOF, &["--policy", &digest]).succeeds();
}

#[test]
fn a_card_that_goes_takes_its_proof_and_the_withheld_text() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.admit("acme", &listing("acme", &vendor).replace("Send a message", "Write to J. Private"));
    workspace.admit("other", &listing("other", &vendor));
    workspace.probe();
    workspace.publish("site");
    workspace.run(&["redact", "1", "--reason", "Asked"]).succeeds();
    workspace.publish("site");
    assert_eq!(files_holding(workspace.path("site"), "J. Private"), Vec::<std::path::PathBuf>::new());
    workspace.verify_proof("site/proofs/other.json", &[]).succeeds();
    workspace.run(&["delist", "other", "--reason", "Closed"]).succeeds();
    workspace.publish("site");
    assert!(!workspace.path(PROOF).exists() && !workspace.path("site/proofs/other.json").exists());
    workspace.run_outside(&["render", "--check", "site", "--key", &workspace.key()]).succeeds();
}

#[test]
fn a_new_check_takes_the_scan_out_of_the_proof_and_leaves_the_letter() {
    let (site, workspace) = (scanned::poor_site(), Workspace::new());
    let shipped = include_str!("../../policies/scorecards/site.toml");
    let mut fewer: toml::Table = shipped.parse().unwrap();
    fewer["groups"][0]["checks"].as_array_mut().unwrap().pop();
    workspace.run(&["policy", "pin", &workspace.write("fewer.toml", fewer.to_string())]).succeeds();
    workspace.admit("acme", &scanned::listing("acme", &site, &["site"]));
    workspace.probe();
    workspace.run(&["policy", "pin", &workspace.write("all.toml", shipped)]).succeeds();
    workspace.publish("site");
    let card = workspace.verify_proof(PROOF, &["--json"]).succeeds().json();
    assert_eq!((&card["letter"], &card["scanned_at"]), (&json!("B+"), &Value::Null));
}
