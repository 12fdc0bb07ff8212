use std::fs;

use serde_json::json;

use crate::commands::{KEYED, keyed_vendor, probed};
use crate::support::{Run, Workspace};

const SHIPPED: &str = include_str!("../../policies/letter.toml");

/// A policy under which getting an account always means talking to sales.
pub fn strict() -> String {
    SHIPPED.replace("\"workaround\"\nacts = [\"sign_up\"]", "\"gated\"\nacts = [\"sign_up\", \"sales\"]")
}

fn settings(workspace: &Workspace) -> String {
    fs::read_to_string(workspace.home().join("sealgrade.toml")).unwrap()
}

#[test]
fn check_needs_no_workspace_and_a_wrong_policy_is_never_pinned() {
    let (nowhere, workspace) = (Workspace::uninitialised(), Workspace::new());
    nowhere.run(&["policy", "check", &nowhere.write("p.toml", SHIPPED)]).succeeds().says("3,932,160 combinations");
    nowhere.run(&["policy", "check", "missing.toml"]).exits(2).says("cannot read missing.toml");
    let cases = [
        (SHIPPED.replace("{ payment_stated = true }", "{ offer = true }"), "\"pay.offer\" comes first"),
        (SHIPPED.replace("\"pay.unknown\"", "\"pay.unknown\"\nwhen = { served = true }"), "served = false"),
        ("format = [".into(), "invalid-toml"),
        ("#".repeat(1 << 20), "512 KiB"),
    ];
    for (policy, says) in cases {
        workspace.write("p.toml", policy);
        for action in ["check", "pin"] {
            workspace.run(&["policy", action, "p.toml"]).exits(1).says(says).says("p.toml");
        }
    }
    assert_eq!(workspace.publish("site").records_of("policy").len(), 1);
}

#[test]
fn a_new_policy_regrades_without_a_request() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    let sent = vendor.requests().len();
    workspace.write("strict.toml", strict().replace("first_retry = 300", "first_retry = 60"));
    let diff = workspace.run(&["policy", "diff", "strict.toml"]).succeeds().says("acme: B+ → D");
    diff.says("workaround (sign_up) → gated (sign_up, sales)").says("first_retry: 300 s → 60 s");
    let diff = workspace.run(&["policy", "diff", "strict.toml", "--json"]).json();
    assert_eq!(diff["changes"][0]["letter"], json!({"from": "B+", "to": "D"}));
    assert_eq!(diff["changes"][0]["steps"].as_array().unwrap().len(), 1);
    assert_eq!(workspace.publish_verified().card("acme"), KEYED, "a diff changes nothing");

    let digest = diff["policy"]["to"].as_str().unwrap();
    workspace.run(&["policy", "pin", "strict.toml"]).succeeds().says(&format!("--policy {digest}"));
    let release = workspace.publish("site");
    assert_eq!(release.card("acme"), "D m hand_over_key sign_up+sales ? m replace_key");
    assert_eq!(release.twin("acme")["history"][1]["cause"], "policy");
    assert_eq!(vendor.requests().len(), sent);
    workspace.verify(&release, &[]).exits(1).says("--policy");
    workspace.verify(&release, &["--policy", digest]).succeeds();

    let back = workspace.run(&["policy", "pin", "workspace/policies/letter.toml"]).succeeds();
    let flags: Vec<_> = back.stdout.split_once("must now pass").unwrap().1.split_whitespace().collect();
    workspace.verify(workspace.publish("site"), &flags).succeeds();
}

#[test]
fn a_log_of_shipped_policies_asks_no_flag_of_auditors() {
    let (workspace, site) = (Workspace::new(), crate::support::scanned::poor_site());
    workspace.admit("acme", &crate::support::scanned::listing("acme", &site, &["manifest"]));
    workspace.probe();
    let pinned = workspace.run(&["policy", "pin", "workspace/policies/letter.toml"]).succeeds().says("already pinned");
    assert!(!pinned.stdout.contains("--policy"), "{}", pinned.stdout);
}

#[test]
fn pinning_again_mends_the_setting_and_seals_nothing() {
    let workspace = Workspace::new();
    let before = format!("# ours\n{}", settings(&workspace));
    workspace.write("strict.toml", strict());
    let digests = workspace.run(&["policy", "diff", "strict.toml", "--json"]).json()["policy"].take();
    let [from, to] = ["from", "to"].map(|end| digests[end].as_str().unwrap());
    workspace.run(&["policy", "pin", "strict.toml"]).succeeds();
    for stale in [from, "nonsense"] {
        workspace
            .write("workspace/sealgrade.toml", format!("\u{feff}{before}").replace('\n', "\r\n").replace(from, stale));
        workspace.run(&["publish", "--out", "site"]).exits(2).says("sealgrade policy pin");
        workspace.run(&["policy", "pin", "strict.toml"]).succeeds().says("already pinned");
        assert_eq!(settings(&workspace), before.replace(from, to));
    }
    assert_eq!(workspace.publish("site").records_of("policy").len(), 2);
}

#[test]
fn only_the_pinned_files_edit_stops_publish() {
    let workspace = Workspace::new();
    workspace.run(&["policy", "pin", &workspace.write("letter.toml", strict())]).succeeds().says("letter-2.toml");
    assert_eq!(fs::read_to_string(workspace.home().join("policies/letter.toml")).unwrap(), SHIPPED);
    workspace.write("workspace/policies/a-draft.toml", "half = [");
    workspace.write("workspace/policies/backup.toml", strict());
    workspace.publish("site");

    let pinned = workspace.write("workspace/policies/letter-2.toml", strict().replace("policy 1", "policy 2"));
    workspace.run(&["publish", "--out", "site"]).exits(2).says("letter-2.toml was edited, and is not pinned");
    workspace.run(&["policy", "pin", &pinned]).succeeds().says("letter-2.toml");
    workspace.publish("site");
    fs::remove_file(pinned).unwrap();
    workspace.publish("site");
}

#[test]
fn the_sites_own_command_verifies_it_after_a_policy_has_been_replaced() {
    let workspace = probed(&keyed_vendor());
    for policy in [strict(), SHIPPED.to_owned()] {
        workspace.run(&["policy", "pin", &workspace.write("next.toml", policy)]).succeeds();
        let page = fs::read_to_string(workspace.publish("site").folder.join("method.html")).unwrap();
        let command = page.split("sealgrade-verify . ").nth(1).unwrap().split('<').next().unwrap();
        let flags = shlex::split(&command.replace("&#39;", "'")).unwrap();
        Run::of(workspace.command("sealgrade-verify").arg("site").args(flags)).succeeds();
    }
}
