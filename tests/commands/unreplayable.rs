//! A probe that cannot be replayed costs its listing one interrupted probe, and nothing else.

use std::process::Stdio;

use crate::commands::restoring::oauth_vendor;
use crate::commands::running::{eventually, has_logged, start};
use crate::commands::{KEYED, keyed_vendor, listing};
use crate::support::{Reply, Server, Workspace, scanned};

/// Leaves a scan of `odd` in the journal, with an answer to a request that the method never makes.
fn workspace_with_a_wrong_scan(site: &Server) -> Workspace {
    let (workspace, of_robots) = (Workspace::new(), "WHERE instr(CAST(body AS TEXT), '/robots.txt')");
    site.route("GET /sitemap.xml", Reply::silence());
    workspace.admit("odd", &scanned::listing("odd", site, &["discoverability", "site"]));
    let mut probing = workspace.sealgrade(&["probe"]).stdout(Stdio::null()).spawn().unwrap();
    let has_robots =
        || workspace.store().prepare(&format!("SELECT 1 FROM journal {of_robots}")).unwrap().exists([]).unwrap();
    eventually(|| !site.requests_to("GET /sitemap.xml").is_empty() && has_robots());
    probing.kill().and_then(|()| probing.wait()).unwrap();
    let edit = "UPDATE journal SET body = CAST(replace(CAST(body AS TEXT), '/robots.txt', '/other.txt') AS BLOB)";
    workspace.store().execute(&format!("{edit} {of_robots}"), []).unwrap();
    site.route("GET /sitemap.xml", Reply::empty(404));
    workspace
}

fn interrupted_probes(workspace: &Workspace) -> u64 {
    let release = workspace.publish_verified();
    workspace.verify(release, &["--json"]).json()["interrupted_probes"].as_u64().unwrap()
}

#[test]
fn a_scan_that_cannot_be_replayed_is_put_off_and_keeps_no_command_out() {
    let (site, vendor) = (scanned::poor_site(), keyed_vendor());
    let workspace = workspace_with_a_wrong_scan(&site);
    workspace.admit("acme", &listing("acme", &vendor));
    workspace.run(&["probe"]).succeeds().says("Probed 1 listing: 1 settled, 0 not yet.\n");
    workspace.run(&["probe"]).succeeds().says("Nothing is due");
    workspace.run(&["status"]).succeeds().says("Interrupted, and postponed: 1").says("its scan: it cannot be replayed");
    let commands: [&[&str]; 5] =
        [&["pause", "odd", "--reason", "x"], &["resume", "odd"], &["prune"], &["key", "--rotate"], &["doctor"]];
    commands.iter().for_each(|command| drop(workspace.run(command).succeeds()));
    assert_eq!((interrupted_probes(&workspace), workspace.publish("site").card("acme").as_str()), (1, KEYED));

    workspace.run(&["probe", "odd"]).succeeds().says("Scanned 1 site");
    assert_eq!(workspace.run(&["status", "--json"]).json()["interrupted"]["count"], 0);
}

#[test]
fn run_leaves_it_alone_and_counts_no_failure() {
    let (site, vendor) = (scanned::poor_site(), keyed_vendor());
    let workspace = workspace_with_a_wrong_scan(&site);
    let running = start(&workspace);
    workspace.admit("acme", &listing("acme", &vendor));
    let metrics = || String::from_utf8(running.get("/metrics").body).unwrap();
    eventually(|| metrics().contains("\nsealgrade_cards 2\n"));
    assert!(metrics().contains("\nsealgrade_failures_total 0\n") && !has_logged(&workspace, "scanned"));
    drop(running);
    assert_eq!(interrupted_probes(&workspace), 1);
}

#[test]
fn a_damaged_journal_keeps_no_command_out_and_a_registered_client_is_kept() {
    let of_llms_txt = "WHERE instr(CAST(body AS TEXT), '/llms.txt')";
    let edit = |old: &str, new: &str| {
        format!("UPDATE journal SET body = CAST(replace(CAST(body AS TEXT), '{old}', '{new}') AS BLOB)")
    };
    // The damage, then how many interrupted probes are sealed and how many clients are registered in all.
    let cases = [
        (format!("{} {of_llms_txt}", edit("/llms.txt", "/other.txt")), 1, 1),
        (format!("UPDATE journal SET body = x'ff' {of_llms_txt}"), 1, 1),
        (format!("INSERT INTO journal SELECT * FROM journal {of_llms_txt}"), 1, 1),
        (format!("{} {of_llms_txt}", edit("text/plain", &"x".repeat(1 << 20))), 1, 1),
        ("DELETE FROM journal WHERE instr(CAST(body AS TEXT), '\"job/')".to_owned(), 1, 2),
        ("DELETE FROM journal WHERE kind = 'probe'".to_owned(), 0, 2),
        (format!("{} WHERE kind = 'probe'", edit("\"acme\"", "\"nobody\"")), 0, 2),
        (format!("{} WHERE kind = 'probe'", edit("\"started_at\":\"2", "\"started_at\":\"3")), 0, 2),
    ];
    for (number, (damage, interrupted, registered)) in cases.into_iter().enumerate() {
        let (vendor, workspace) = (oauth_vendor(), Workspace::new());
        vendor.route("GET /authorize", Reply::silence());
        workspace.admit("acme", &listing("acme", &vendor));
        let mut probing = workspace.sealgrade(&["probe"]).stdout(Stdio::null()).spawn().unwrap();
        let has_llms_txt =
            || workspace.store().prepare(&format!("SELECT 1 FROM journal {of_llms_txt}")).unwrap().exists([]).unwrap();
        eventually(|| !vendor.requests_to("GET /authorize").is_empty() && has_llms_txt());
        probing.kill().and_then(|()| probing.wait()).unwrap();
        assert!(workspace.store().execute(&damage, []).unwrap() > 0);

        workspace.run(&["prune"]).succeeds();
        assert_eq!(interrupted_probes(&workspace), interrupted, "case {number}");
        vendor.route("GET /authorize", Reply::html(200, "Allow?"));
        workspace.probe().says("1 settled");
        workspace.run(&["doctor"]).succeeds();
        assert_eq!(vendor.requests_to("POST /register").len(), registered, "case {number}");
    }
}
