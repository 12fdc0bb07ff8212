//! The commands that only read: `admit --dry-run`, `status`, `show` and `log`.

use std::collections::BTreeSet;

use serde_json::json;

use crate::commands::{keyed_vendor, listing, probed};
use crate::support::keyed::serve_anyone;
use crate::support::{Reply, Workspace, http_listing};

#[test]
fn a_dry_run_shows_the_changed_fields_and_requests_that_are_then_sent() {
    let vendor = keyed_vendor();
    let (workspace, sent) = (probed(&vendor), vendor.requests().len());
    let file = workspace
        .write("new.toml", listing("acme", &vendor).replace("a message", "a note") + "headers = { v = \"7\" }");
    let before = workspace.run(&["status", "--json"]).json();
    let review = workspace.run(&["admit", "--dry-run", &file]).succeeds();
    let review =
        review.says("~ job: \"Send a message\" → \"Send a note\"").says("+ interfaces[0].headers.v").says("v: 7");
    assert!(!review.stdout.contains("vendor:"), "{}", review.stdout);
    assert_eq!((workspace.run(&["status", "--json"]).json(), vendor.requests().len()), (before, sent));

    workspace.run(&["admit", &file, "--by", " "]).exits(2).says("give a name");
    workspace.run(&["admit", &file, "--by", "Ada"]).succeeds();
    workspace.run(&["admit", &file, "--by", "Bo"]).succeeds().says("1 unchanged");
    workspace.probe();
    let log = workspace.run(&["log", "acme"]).succeeds().stdout;
    let promised: Vec<_> =
        review.stdout.lines().filter(|line| line.starts_with("  GET") || line.starts_with("  POST")).collect();
    assert!(promised.len() > 1 && promised.iter().all(|request| log.contains(request.trim())), "{promised:?} in {log}");
    let admissions = workspace.publish_verified().records_of("listing");
    assert_eq!((admissions[0]["body"].get("by"), &admissions[1]["body"]["by"]), (None, &json!("Ada")));
}

#[test]
fn status_counts_each_group_and_names_only_the_first_few() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.publish("site");
    workspace.run(&["status"]).succeeds().says("holds every record").says("Nothing is due before");
    serve_anyone(&vendor);
    workspace.probe();
    for number in 0..12 {
        workspace.write(&format!("many/{number}.toml"), listing(&format!("v{number}"), &vendor));
    }
    workspace.run(&["admit", "many"]).succeeds();
    workspace.run(&["pause", "v0", "--reason", "Asked \u{1b}[2J"]).succeeds();

    let status = workspace.run(&["status", "--json"]).succeeds().json();
    for (group, count) in [("due", 11), ("pending", 12), ("paused", 1), ("stale", 0), ("changed", 1)] {
        let shown = status[group]["listings"].as_array().unwrap().len();
        assert_eq!((&status[group]["count"], shown), (&json!(count), count.min(10)), "{group}");
    }
    let text = workspace.run(&["status"]).says("and 2 more").says("not probed yet").says("unpublished").says("B+ to");
    assert!(!text.stdout.contains('\u{1b}'));
    assert!(!workspace.run(&["status", "--all"]).stdout.contains("more"));
}

#[test]
fn show_and_log_give_what_the_release_will() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.admit("acme", &listing("acme", &vendor));
    workspace.run(&["show", "acme"]).exits(1).says("pending: not probed yet");
    workspace.run(&["log", "acne"]).exits(2).says("no listing has the slug acne");
    workspace.probe();
    workspace.probe();
    workspace.run(&["show", "ACME"]).succeeds().says("fresh until").says("The next probe is due");
    let twin = workspace.run(&["show", "acme", "--json"]).succeeds().json();
    assert_eq!(twin["digests"]["projection"], workspace.publish("site").twin("acme")["digests"]["projection"]);

    for (args, probes) in [(&["log", "acme", "--json"][..], 1), (&["log", "acme", "--json", "--all"], 2)] {
        let log = workspace.run(args).succeeds().json();
        let records = log["records"].as_array().unwrap();
        assert_eq!(records.iter().filter(|record| record["kind"] == "probe").count(), probes);
        assert!(records.iter().any(|record| record["address"] == twin["steps"][0]["evidence"][0]));
    }
    workspace.run(&["log", "acme"]).says(&format!("401 POST {}", vendor.url("/v1/send"))).says("Pass --all");
}

#[test]
fn status_lists_each_write_that_succeeded_even_where_its_probe_did_not_settle() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    vendor.route("* /v1/open", Reply::json(201, json!({"id": 1}))).route("POST /v1/down", Reply::empty(503));
    let at = |slug, method, path| http_listing(slug, method, &vendor.url(path));
    let second = format!(
        "id = 'one'\n[[interfaces]]\nid = 'two'\nkind = 'http'\nmethod = 'PUT'\nurl = '{}'\nsource = '{}'",
        vendor.url("/v1/open"),
        vendor.url("/docs")
    );
    workspace.admit("keyed", &listing("keyed", &vendor));
    workspace.admit("reads", &at("reads", "GET", "/v1/open"));
    workspace.admit("shaky", &(at("shaky", "POST", "/v1/down") + &second));
    workspace.admit("writes", &at("writes", "POST", "/v1/open"));
    workspace.probe();
    let writes = || {
        let status = workspace.run(&["status", "--json"]).json();
        let line = |item: &serde_json::Value| format!("{} {}", item["slug"], item["reason"]).replace('"', "");
        status["writes"]["listings"].as_array().unwrap().iter().map(line).collect::<BTreeSet<_>>()
    };
    let url = vendor.url("/v1/open");
    assert_eq!(writes(), [format!("shaky PUT {url}"), format!("writes POST {url}")].into());
    workspace.run(&["status"]).says("Succeeded with no key, and may write data: 2");

    workspace.publish("site");
    std::fs::remove_file(workspace.home().join("records/store.sqlite")).unwrap();
    workspace.run(&["restore", "site"]).succeeds();
    assert!(writes().contains(&format!("writes POST {url}")));
}
