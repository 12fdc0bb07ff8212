//! A vendor follows docs/guides/vendors.md from a claim to a verified card, which then goes stale in both ways: by age, and by
//! a change to the listing.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{ORIGIN, Reply, Run, Server, Serving, Workspace, files_holding, http_listing};

const API_KEY: &str = "live-key-7d1f0c9e";
const RECIPIENT: &str = "someone-private@acme.example";
const LISTING: &str = "site/listings/acme.toml";
const PROBED: [&str; 2] = ["probed", "reachable"];
const VERIFIED: [&str; 2] = ["vendor_run_verified", "verified"];

#[test]
#[ignore = "needs faketime"]
fn a_vendor_claims_attests_and_runs_and_the_verified_card_goes_stale() {
    let (vendor, workspace) = (Server::start(), Workspace::new());
    vendor.route_with("POST /v1/send", |request| match request.header("authorization") {
        Some(given) if given == format!("Bearer {API_KEY}") => Reply::json(200, json!({"sent": request.json()})),
        _ => Reply::json(401, json!({"error": "no key"})),
    });
    let listing = http_listing("acme", "POST", &vendor.url("/v1/send"));
    workspace.set("intake", true);
    workspace.admit("acme", &listing);
    workspace.probe();
    workspace.write("arguments.json", json!({"to": RECIPIENT}).to_string());
    let card = workspace.publish("site").card("acme");

    // Publishes on that day, verifies, and returns the card's `replies`.
    let expect = |day: u32, [label, job_status]: [&str; 2]| -> Value {
        on(&workspace, day, &["publish", "--out", "site"]);
        workspace.verify("site", &[]).succeeds();
        let release = crate::support::Release { folder: workspace.path("site") };
        let mut twin = release.twin("acme");
        assert_eq!([&twin["label"], &twin["job_status"]], [label, job_status], "on day {day}");
        assert_eq!(release.card("acme"), card, "on day {day}");
        twin["replies"].take()
    };
    let run = |day: u32, more: &[&str]| {
        let args = ["vendor-run", LISTING, "--origin", ORIGIN, "--arguments", "arguments.json", "--loopback"];
        on(&workspace, day, &[&args[..], &["--out", "run.bundle"], more].concat());
    };

    let server = Serving::start(workspace.sealgrade(&["serve"]));
    let send =
        |args: &[&str]| workspace.run_outside(&[args, &["--key-file", "acme.key", "--to", &server.url]].concat());
    let token = send(&["claim", "127.0.0.1", "--token"]).succeeds().stdout;
    send(&["attest", LISTING]).exits(1).says("not claimed");
    vendor.route("GET /.well-known/sealgrade-claim", Reply::text(200, &token));
    send(&["claim", "127.0.0.1"]).succeeds();
    assert_eq!(expect(0, PROBED)["claimed"]["domain"], "127.0.0.1");
    send(&["attest", LISTING]).succeeds();
    assert_eq!(expect(0, PROBED)["attested"]["domain"], "127.0.0.1");
    run(0, &[]);
    send(&["submit", "run.bundle"]).succeeds();
    assert_eq!(expect(0, VERIFIED)["vendor_run"]["attested_by"]["key"]["domain"], "127.0.0.1");
    send(&["submit", "run.bundle"]).exits(1).says("admitted before");
    workspace.run_outside(&["report", "acme", "--to", &server.url]).succeeds();
    assert!(expect(0, VERIFIED)["reported_at"].is_string());
    send(&["reassess", "acme"]).succeeds();
    workspace.run(&["probe"]).succeeds();
    assert!(expect(0, VERIFIED)["reported_at"].is_null());
    drop(server);

    on(&workspace, 29, &["probe"]);
    expect(29, VERIFIED);
    let replies = expect(31, PROBED);
    assert!(replies["vendor_run"].is_null() && replies["attested"].is_object(), "{replies}");

    // This time, submit the run as a file, as a vendor would to an operator with a static site.
    run(31, &["--sign", "acme.key"]);
    on(&workspace, 31, &["inbox", "add", "run.bundle"]);
    expect(31, VERIFIED);
    workspace.write("submitted/acme.toml", listing.replace("a message", "a letter"));
    on(&workspace, 32, &["admit", "submitted/acme.toml"]);
    on(&workspace, 32, &["probe"]);
    let replies = expect(32, PROBED);
    assert!(replies["attested"].is_null() && replies["claimed"].is_object(), "{replies}");

    assert!(files_holding(workspace.path(""), API_KEY).is_empty());
    assert_eq!(files_holding(workspace.path(""), RECIPIENT).len(), 1, "only the vendor's own arguments hold it");
}

/// Runs a command with the clock set `day` days ahead.
#[track_caller]
fn on(workspace: &Workspace, day: u32, args: &[&str]) {
    let (plain, mut command) = (workspace.sealgrade(args), Command::new("faketime"));
    command.args(["-m", "-f", &format!("+{day}d")]).arg(plain.get_program()).args(plain.get_args());
    for (name, value) in plain.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    // Timed waits never end if the monotonic clock is moved too.
    command.env("FAKETIME_DONT_FAKE_MONOTONIC", "1").env("SEALGRADE_VENDOR_KEY", API_KEY);
    Run::of(command.current_dir(workspace.path(""))).succeeds();
}
