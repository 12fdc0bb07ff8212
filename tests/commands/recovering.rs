//! After a loss: of the store, of a release, or of the key (docs/recovery.md).

use std::fs;

use crate::commands::upkeep::put_back;
use crate::commands::{keyed_vendor, listing, probed};
use crate::support::{Run, Workspace, files_under};

fn lose_the_store(workspace: &Workspace) {
    let is_store = |file: &std::path::PathBuf| file.to_string_lossy().contains("store.sqlite");
    files_under(workspace.home()).into_iter().filter(is_store).for_each(|file| fs::remove_file(file).unwrap());
}

#[test]
fn a_release_or_a_backup_from_before_a_rotation_can_be_extended() {
    let vendor = keyed_vendor();
    for is_in_the_environment in [false, true] {
        let workspace = probed(&vendor);
        let (first_key, file) = (workspace.key(), workspace.home().join("records/signing.key"));
        workspace.publish("first");
        workspace.run(&["backup", "--out", "backup"]).succeeds();
        let mut rotate = workspace.sealgrade(&["key", "--rotate"]);
        if is_in_the_environment {
            rotate.env("SEALGRADE_SIGNING_KEY", fs::read_to_string(&file).unwrap());
            fs::remove_file(&file).unwrap();
        }
        Run::of(&mut rotate).succeeds();
        workspace.run(&["key", "--rotate"]).succeeds();

        if is_in_the_environment {
            put_back(&workspace, "backup");
        } else {
            lose_the_store(&workspace);
            workspace.run(&["restore", "first"]).succeeds();
        }
        assert_eq!(workspace.key(), first_key);
        workspace.run(&["publish", "--out", "second"]).succeeds().says("an earlier key signs it");
        workspace.verify("second", &["--since", "first"]).succeeds();
        workspace.run(&["key", "--rotate"]).succeeds();
        assert_eq!(workspace.run(&["publish", "--out", "second"]).succeeds().stderr, "");
        let keys =
            files_under(workspace.home()).into_iter().filter(|file| file.to_string_lossy().contains("signing.key"));
        assert_eq!(keys.count(), 4);
    }
}

#[test]
fn a_backup_that_is_put_back_seals_nothing_until_it_has_caught_up() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.publish("older");
    workspace.run(&["backup", "--out", "backup"]).succeeds();
    workspace.probe();
    workspace.publish("site");
    // Give the file CRLF line ends, as a git checkout may.
    let signed = fs::read_to_string(workspace.home().join("signed.checkpoint")).unwrap();
    workspace.write("workspace/signed.checkpoint", signed.replace('\n', "\r\n"));

    put_back(&workspace, "backup");
    let (listing, requests) = (workspace.write("other.toml", listing("other", &vendor)), vendor.requests().len());
    workspace.run_outside(&["report", "acme", "--out", "report.json"]).succeeds();
    let sealing: [&[&str]; 9] = [
        &["publish", "--out", "new", "--offline"],
        &["key", "--rotate"],
        &["run", "--out", "new"],
        &["probe", "--all"],
        &["admit", &listing],
        &["pause", "acme", "--reason", "a test"],
        &["delist", "acme", "--reason", "a test"],
        &["redact", "1", "--reason", "a test"],
        &["inbox", "add", "report.json"],
    ];
    for command in sealing {
        workspace.run(command).exits(2).says("would fork the log").says("sealgrade restore");
    }
    assert_eq!(vendor.requests().len(), requests);
    workspace.run(&["doctor"]).exits(1).says("FAILED  checkpoint");
    // Without `signed.checkpoint`, the workspace finds the checkpoint in the folder that it last published to.
    fs::remove_file(workspace.home().join("signed.checkpoint")).unwrap();
    workspace.run(&["publish", "--out", "new"]).exits(2).says("would fork the log");
    assert!(!workspace.path("new").exists());

    workspace.run(&["restore", "older"]).exits(1).says("would fork the log").says("A lost release");
    workspace.run(&["restore", "site"]).succeeds();
    workspace.verify(workspace.publish("new"), &["--since", "site"]).succeeds();
}

#[test]
fn a_lost_release_is_given_up_only_by_deleting_its_checkpoint() {
    let workspace = probed(&keyed_vendor());
    workspace.publish("live");
    fs::remove_dir_all(workspace.publish("lost")).unwrap();
    lose_the_store(&workspace);
    workspace.run(&["restore", "live"]).exits(1);
    workspace.write("workspace/signed.checkpoint", "<<<<<<< HEAD");
    workspace.run(&["restore", "live"]).exits(2).says("signed.checkpoint is damaged");
    fs::remove_file(workspace.home().join("signed.checkpoint")).unwrap();
    workspace.run(&["restore", "live"]).succeeds();
    workspace.verify(workspace.publish("next"), &["--since", "live"]).succeeds();
}

#[test]
fn every_message_about_a_lost_key_leads_to_steps_that_work() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.admit("gone", &listing("gone", &vendor));
    workspace.run(&["delist", "gone", "--reason", "It closed"]).succeeds();
    let (key, _) = (workspace.key(), workspace.publish("site"));
    let file = workspace.home().join("records/signing.key");
    fs::rename(&file, workspace.path("copy")).unwrap();
    let commands: [&[&str]; 6] = [
        &["publish", "--out", "site"],
        &["key"],
        &["key", "--rotate"],
        &["doctor"],
        &["restore", "site"],
        &["init", "--origin", "tests.example/log"],
    ];
    for command in commands {
        assert_ne!(workspace.run(command).says("sealgrade key --help").code, Some(0));
    }
    workspace.run(&["key", "--help"]).says("A lost key:").says("docs/recovery.md");

    let runbook = include_str!("../../docs/recovery.md").split("## A lost key").nth(1).unwrap();
    let script = runbook.split("```").nth(1).unwrap();
    for line in script.lines().filter_map(|line| line.trim().strip_prefix("sealgrade ")) {
        let line = line.replace("$OLD_KEY", &key).replace(" init ", " init --loopback ");
        let words = shlex::split(&line).unwrap();
        workspace.run_outside(&words.iter().map(String::as_str).collect::<Vec<_>>()).succeeds();
    }
    let status = workspace.run_outside(&["-C", "new", "status", "--json"]).json();
    assert_eq!((&status["listings"], &status["cards"], &status["unpublished"]), (&1.into(), &1.into(), &0.into()));

    fs::write(&file, "").unwrap();
    workspace.run(&["key"]).exits(2).says("not a signing key").says("sealgrade key --help");
    fs::rename(workspace.path("copy"), file.with_extension("key.found")).unwrap();
    workspace.run(&["doctor"]).succeeds();
}

#[test]
fn restore_brings_back_what_the_release_states_and_lists_the_rest() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.set("intake", true);
    workspace.set("client_id_url", vendor.url("/client.json"));
    workspace.probe();
    let (site, heir) = (workspace.publish("site").folder.display().to_string(), Workspace::uninitialised());
    let restore = || heir.run(&["restore", &site, "--key", &workspace.key()]).succeeds();
    restore().says("witnesses").says("trusted_proxy");
    let settings: toml::Table = fs::read_to_string(heir.home().join("sealgrade.toml")).unwrap().parse().unwrap();
    assert_eq!((&settings["intake"], &settings["client_id_url"]), (&true.into(), &vendor.url("/client.json").into()));
    heir.set("intake", false);
    restore().says("its `intake` is not the release's");
}

#[test]
fn a_log_that_is_longer_than_the_signed_one_and_does_not_extend_it_is_a_fork_too() {
    let workspace = probed(&keyed_vendor());
    workspace.run(&["backup", "--out", "early"]).succeeds();
    (0..2).for_each(|_| drop(workspace.probe()));
    workspace.run(&["backup", "--out", "long"]).succeeds();
    put_back(&workspace, "early");
    workspace.publish("site");

    put_back(&workspace, "long");
    workspace.run(&["publish", "--out", "new"]).exits(2).says("would fork the log");
    workspace.run(&["restore", "site"]).exits(1).says("put an older backup in its place");
}
