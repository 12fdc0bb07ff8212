//! `admit --correction`, and the feed of new cards, delistings and scores.

use serde_json::json;

use crate::site::page::Page;
use crate::site::{listing, market, read, vendor};
use crate::support::{Release, Run, Workspace, read_json, scanned};

const TEXT: &str = "We listed <the wrong> endpoint";

fn correct(workspace: &Workspace, listing: &str) -> Run {
    workspace.run(&["admit", "--correction", TEXT, &workspace.write("corrected.toml", listing)])
}

fn feed(release: &Release, path: &str) -> String {
    Page::xml(path, &read(release, path)).text
}

#[test]
fn the_history_and_the_feed_say_at_once_whose_mistake_a_letter_was() {
    let vendor = vendor();
    let (workspace, mended) = (market(&vendor), listing("terse", &vendor, "/v1/send"));
    correct(&workspace, &mended).succeeds().says("corrected terse (this says that the C of 20");
    correct(&workspace, &mended).succeeds().says("1 unchanged");
    let release = workspace.publish_verified();
    assert_eq!(release.twin("terse")["history"][0]["correction"]["text"], TEXT);
    assert_eq!(release.twin("terse")["correction"]["text"], TEXT);
    assert!(["index.html", "cards/terse.svg"].iter().all(|path| read(&release, path).contains("being corrected")));
    workspace.verify(&release, &["--card", "terse"]).succeeds();
    assert!(
        feed(&release, "feed.xml").contains("Acme: the C was the operator's mistake")
            && feed(&release, "feed.xml").contains(TEXT)
    );
    let shown = |release: &Release, path| Page::html(path, &read(release, path)).text;
    assert!(shown(&release, "cards/terse.html").contains(&format!("this card was its own mistake: {TEXT}")));

    workspace.run(&["probe"]).succeeds();
    let release = workspace.publish_verified();
    workspace.verify(&release, &["--card", "terse"]).succeeds();
    // The letter is now the right one, and neither the same command nor another correction may take it for the mistake.
    correct(&workspace, &mended).succeeds().says("1 unchanged");
    workspace.run(&["admit", "--correction", "Another", "corrected.toml"]).exits(2).says("the B+ of").says("--force");
    assert_eq!(release.twin("terse").get("correction"), None);
    let changes = read_json(release.folder.join("changes.json"));
    assert_eq!((&changes["changes"][0]["cause"], &changes["changes"][0]["to"]), (&json!("correction"), &json!("B+")));
    assert_eq!((&changes["corrections"][0]["letter"], &changes["corrections"][0]["text"]), (&json!("C"), &json!(TEXT)));
    let card = shown(&release, "cards/terse.html");
    assert!(
        card.contains(TEXT)
            && !card.contains("this card was its own mistake")
            && shown(&release, "changes.html").contains(TEXT)
    );
}

#[test]
fn a_letter_that_is_earned_again_is_no_longer_called_a_mistake_and_is_no_change() {
    let vendor = vendor();
    let workspace = market(&vendor);
    correct(&workspace, &listing("keyed", &vendor, "/v1/send")).succeeds();
    workspace.run(&["probe"]).succeeds();
    let release = workspace.publish_verified();
    let last = &release.twin("keyed")["history"][1];
    assert_eq!((&last["letter"], &last["cause"], last.get("correction")), (&json!("B+"), &json!("correction"), None));
    assert_eq!(read_json(release.folder.join("changes.json"))["changes"], json!([]));
}

#[test]
fn a_correction_with_no_change_to_the_listing_costs_the_vendor_nothing() {
    let workspace = scanned::market();
    let before = workspace.publish("site").twin("good");
    workspace.run(&["admit", "--correction", TEXT, "submitted/good.toml"]).succeeds();
    let release = workspace.publish_verified();
    let after = release.twin("good");
    assert_eq!((&after["scorecards"], &after["superseded"]), (&before["scorecards"], &json!(false)));
    workspace.verify(&release, &["--card", "good"]).succeeds();
    workspace.verify_proof("release/proofs/good.json", &[]).succeeds();
    assert_eq!(workspace.run(&["status", "--json"]).json()["due"]["listings"][0]["slug"], "good");

    let seq = release.records_of("listing").last().unwrap()["seq"].to_string();
    workspace.run(&["redact", &seq, "--reason", "Private"]).succeeds();
    assert!(crate::support::files_holding(workspace.publish_verified(), "the wrong").is_empty());
}

#[test]
fn a_correction_needs_one_listing_that_has_had_a_letter() {
    let vendor = vendor();
    let workspace = market(&vendor);
    for slug in ["down", "new"] {
        correct(&workspace, &listing(slug, &vendor, "/v1/send")).exits(2).says("no letter to correct");
    }
    correct(&workspace, &listing("gone", &vendor, "/v1/send")).exits(2).says("--force");
    workspace.run(&["admit", "--correction", TEXT, "submitted"]).exits(2).says("applies to one listing");
    assert_eq!(workspace.publish("site").records_of("listing").len(), 9);
}

#[test]
fn the_second_feed_has_new_cards_delistings_and_scores_that_differ() {
    let (workspace, site) = (Workspace::new(), scanned::poor_site());
    workspace.admit("scored", &scanned::listing("scored", &site, &["manifest"]));
    workspace.admit("gone", &listing("gone", &site, "/v1/send").replace("Acme", "Gone"));
    workspace.probe();
    workspace.run(&["delist", "gone", "--reason", "Shut down"]).succeeds();
    let ids = || {
        let text = feed(&workspace.publish("site"), "activity.xml");
        assert!(
            ["Acme: a new card, B+", "Gone: delisted", "Shut down", "Acme: manifest"]
                .iter()
                .all(|part| text.contains(part)),
            "{text}"
        );
        text.lines()
            .filter(|line| line.starts_with("urn:"))
            .map(String::from)
            .collect::<std::collections::BTreeSet<_>>()
    };
    let first = ids();
    let probes = workspace.publish("site").records_of("probe");
    let of_the_delisted = probes.iter().find(|probe| probe["body"]["slug"] == "gone").unwrap()["seq"].to_string();
    workspace.run(&["redact", &of_the_delisted, "--reason", "Private"]).succeeds();
    workspace.probe();
    assert_eq!((first.len(), &ids()), (4, &first));
    site.route("GET /llms.txt", crate::support::Reply::empty(404));
    workspace.probe();
    assert_eq!(ids().difference(&first).count(), 1);
}
