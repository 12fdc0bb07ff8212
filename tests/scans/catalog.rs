//! Listings that opt in to scorecards: their schedule, the board, pins and policies.

use serde_json::{Value, json};

use crate::scans::command::site;
use crate::scans::scanned_listing;
use crate::support::{Reply, Server, Workspace, http_listing, read_json};

/// `acme` and `bolt` score 39, `cold` 12, and `dull` has no scorecards.
fn catalog() -> (Server, Workspace) {
    let (server, workspace) = (site(), Workspace::new());
    let card = json!({"name": "Acme", "url": "https://acme.example/a2a", "skills": [{"id": "send"}]});
    server.route("POST /send", Reply::json(401, json!({"error": "no key"})));
    for slug in ["acme", "bolt"] {
        server.route(&format!("GET {slug}.localhost/.well-known/agent-card.json"), Reply::json(200, card.clone()));
    }
    for slug in ["acme", "bolt", "cold"] {
        workspace
            .admit(slug, &scanned_listing(slug, &server.url(&format!("{slug}.localhost/send")), &["manifest", "site"]));
    }
    workspace.admit("dull", &http_listing("dull", "POST", &server.url("dull.localhost/send")));
    workspace.run(&["probe"]).succeeds().says("scan cold  manifest 12, site ").says("Scanned 3 sites.");
    (server, workspace)
}

fn board(workspace: &Workspace) -> Vec<(String, u64, bool)> {
    let board = read_json(workspace.publish_verified().folder.join("board.json"));
    let line = |site: &Value| {
        (
            site["slug"].as_str().unwrap().to_owned(),
            site["rank"].as_u64().unwrap(),
            site["scan"]["pinned_until"].is_string(),
        )
    };
    board["sites"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn scorecards_stand_beside_the_letter_and_change_none_of_it() {
    let (_server, workspace) = catalog();
    let release = workspace.publish_verified();
    assert_eq!(release.card("cold"), release.card("dull"));
    assert_eq!(release.twin("cold")["scorecards"], read_json(release.folder.join("scans/cold.json"))["scorecards"]);
    assert_eq!(release.index()["cards"][2]["scores"]["manifest"], 12);
    assert!(release.twin("dull").get("scorecards").is_none());
    workspace.verify(&release, &["--card", "cold", "--evidence", "evidence"]).succeeds();
    workspace.run(&["show", "cold"]).succeeds().says("manifest: 12 of 100");
    workspace.run(&["log", "cold"]).succeeds().says("  probe\n").says("  scan\n");
    workspace.run(&["probe"]).succeeds().says("Nothing is due");
    workspace.run(&["doctor"]).succeeds();
}

#[test]
fn a_pin_is_shown_and_changes_no_rank() {
    let (_server, workspace) = catalog();
    workspace.run(&["pin", "cold"]).exits(1).says("its manifest score is 12, and a pin needs 25");
    workspace.run(&["pin", "dull"]).exits(1).says("no manifest score");
    workspace.run(&["pin", "bolt"]).succeeds();
    assert_eq!(board(&workspace), [("acme".into(), 1, false), ("bolt".into(), 1, true), ("cold".into(), 3, false)]);
    workspace.verify("release", &["--card", "bolt"]).succeeds();
    workspace.run(&["delist", "acme", "--reason", "It closed"]).succeeds();
    assert_eq!(board(&workspace), [("bolt".into(), 1, true), ("cold".into(), 2, false)]);
}

#[test]
fn a_new_policy_scores_again_without_a_request_and_must_be_accepted() {
    let (server, workspace) = catalog();
    let shipped = workspace.run(&["policy", "print", "manifest"]).succeeds().stdout;
    let own = workspace.write("own.toml", shipped.replace("\"llms_txt\", weight = 12", "\"llms_txt\", weight = 88"));
    let asked = server.requests().len();
    workspace.run(&["policy", "check", &own]).succeeds().says("10 checks");
    workspace.run(&["policy", "diff", &own]).succeeds().says("cold: 12 (F) → 50 (C)");
    workspace.run(&["policy", "pin", &own]).succeeds().says("--policy sha256:");
    let release = workspace.publish("release");
    let result = &release.twin("cold")["scorecards"]["manifest"];
    assert_eq!((&result["score"], server.requests().len()), (&json!(50), asked));
    workspace.verify(&release, &[]).exits(1).says("not one that you accept");
    let digest = result["policy"].as_str().unwrap();
    workspace.verify(&release, &["--policy", digest, "--card", "cold"]).succeeds();
    workspace.verify(&release, &["--policy", digest]).succeeds();
    let typo = workspace.write("typo.toml", shipped.replace("\"pricing\"", "\"prices\""));
    workspace.run(&["policy", "pin", &typo]).exits(1).says("no check \"prices\"");
}

#[test]
fn a_restored_workspace_has_its_scores_and_goes_on() {
    let ((_server, workspace), restored) = (catalog(), Workspace::uninitialised());
    workspace.run(&["pin", "acme"]).succeeds();
    let (before, release) = (board(&workspace), workspace.path("release"));
    restored
        .write("workspace/records/signing.key", std::fs::read(workspace.home().join("records/signing.key")).unwrap());
    restored.run(&["restore", release.to_str().unwrap()]).succeeds();
    restored.run(&["doctor"]).succeeds();
    restored.probe();
    assert_eq!(board(&restored), before);
}

#[test]
fn an_outage_leaves_fresh_scores_standing() {
    let (server, workspace) = catalog();
    let before = board(&workspace);
    server.route("GET /llms.txt", Reply::empty(503));
    workspace.probe().says("scan cold  incomplete, so it keeps its scores");
    assert_eq!(board(&workspace), before);
    assert!(read_json(workspace.path("release/scans/cold.json"))["scan"]["retried_at"].is_string());
    workspace.verify("release", &["--card", "cold"]).succeeds().says("it gives these scores");
}

#[test]
fn a_scan_that_lacks_a_check_in_force_is_due_and_no_card_alone_vouches_for_it() {
    let (_server, workspace) = catalog();
    let shipped = workspace.run(&["policy", "print", "site"]).succeeds().stdout;
    let lenient: Vec<_> = shipped.lines().filter(|line| !line.contains("discovery.sitemap")).collect();
    workspace.run(&["policy", "pin", &workspace.write("lenient.toml", lenient.join("\n"))]).succeeds();
    workspace.probe();
    workspace.run(&["policy", "pin", &workspace.write("shipped.toml", &shipped)]).succeeds();
    workspace
        .verify(workspace.publish("release"), &["--card", "cold"])
        .exits(1)
        .says("did not run every check in force");
    workspace.run(&["probe"]).succeeds().says("Probed 0 listings").says("Scanned 3 sites");
    let release = workspace.publish("release");
    workspace.verify(&release, &["--card", "cold"]).succeeds();
    let file = release.folder.join("scans/cold.json");
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("\"score\":12}", "\"score\":92}")).unwrap();
    workspace.verify(&release, &["--card", "cold"]).exits(1).says("scans/cold.json");
}
