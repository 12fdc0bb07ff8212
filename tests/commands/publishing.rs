use std::fs;

use crate::commands::{keyed_vendor, listing, probed};
use crate::support::{Workspace, files_under};

#[test]
fn a_folder_that_holds_something_else_is_left_alone() {
    let vendor = keyed_vendor();
    let (workspace, stranger) = (probed(&vendor), probed(&vendor));
    workspace.write("mine/notes.txt", "keep");
    workspace.run(&["publish", "--out", "mine"]).exits(2).says("holds notes.txt and no release");
    workspace.run(&["publish", "--out", "mine/notes.txt"]).exits(2).says("is a file");
    workspace.run(&["publish", "--out", "."]).exits(2).says("holds the workspace");

    let theirs = stranger.publish("site");
    workspace.run(&["publish", "--out", theirs.folder.to_str().unwrap()]).exits(2).says("does not extend");
    stranger.verify(&theirs, &[]).succeeds();
    assert_eq!(workspace.publish("site").records_of("release").len(), 1, "a refused publish seals nothing");
}

#[test]
fn a_hosts_own_files_outlast_a_new_release() {
    let workspace = probed(&keyed_vendor());
    workspace.write("site/CNAME", "grades.example");
    workspace.write("site/.git/HEAD", "ref");
    workspace.publish("site");
    let release = workspace.publish("site");
    assert_eq!(fs::read_to_string(workspace.path("site/.git/HEAD")).unwrap(), "ref");
    workspace.verify(&release, &[]).succeeds();
    assert!(workspace.path("site/CNAME").exists() && !workspace.path(".site.publishing").exists());
}

#[test]
fn a_full_segment_is_reused_unless_it_was_touched() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    for number in 0..280 {
        workspace.write(&format!("many/v{number}.toml"), listing(&format!("v{number}"), &vendor));
    }
    workspace.run(&["admit", "many"]).succeeds();
    workspace.probe();
    let segment = workspace.publish("site").folder.join("log/00000000.jsonl");
    let written = fs::metadata(&segment).unwrap().modified().unwrap();
    workspace.verify(workspace.publish("site"), &[]).succeeds().says("280 cards");
    assert_eq!(fs::metadata(&segment).unwrap().modified().unwrap(), written);

    fs::write(&segment, "spoilt").unwrap();
    workspace.verify(workspace.publish("site"), &[]).succeeds();
}

#[test]
fn an_edited_policy_that_is_not_pinned_stops_publish() {
    let workspace = probed(&keyed_vendor());
    let policy = fs::read_to_string(workspace.home().join("policies/letter.toml")).unwrap();
    let save = |text: String| workspace.write("workspace/policies/letter.toml", text);
    save(policy.replace("letter = \"D\"", "letter = \"A\""));
    workspace.run(&["publish", "--out", "site"]).exits(2).says("was edited, and is not pinned");
    save(policy.replace("served = true", "sold = true"));
    workspace.run(&["publish", "--out", "site"]).exits(2).says("letter.toml:").says("sold");
    assert!(!workspace.path("site").exists());
    save(format!("# ours\n{policy}").replace('\n', "\r\n"));
    workspace.publish("site");
}

#[test]
fn evidence_can_be_had_for_one_listing() {
    let (one, other) = (keyed_vendor(), keyed_vendor());
    let workspace = probed(&one);
    workspace.admit("other", &listing("other", &other));
    workspace.probe();
    workspace.run(&["evidence", "--out", "some", "acme"]).succeeds();
    assert_eq!(files_under(workspace.path("some")).len() + 1, files_under(workspace.evidence("all")).len());
    workspace
        .verify(workspace.publish("site"), &["--evidence", "some"])
        .exits(1)
        .says("the card of other depends on it");
    workspace.run(&["evidence", "--out", "site/private"]).exits(2).says("would be published");
}
