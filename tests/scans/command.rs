//! `scan` as someone with no listing uses it.

use std::fs;

use serde_json::json;

use crate::scans::{check, scan};
use crate::support::{Reply, Server, Workspace, read_json};

/// A site whose manifest score is 12, for its `llms.txt`.
pub fn site() -> Server {
    let site = Server::start();
    let index = "# Acme\n\n> Acme sends messages for programs and people.\n\n- [Docs](/docs): how to send one\n";
    site.route("GET /", Reply::html(200, "<title>Acme</title><h1>Acme</h1>"))
        .route("GET /llms.txt", Reply::text(200, index));
    site
}

#[test]
fn a_bare_host_gets_three_scores_with_their_failures_and_mends() {
    let (site, folder) = (site(), Workspace::uninitialised());
    let run = folder.run_outside(&["scan", &format!(" LocalHost:{} ", site.port()), "--loopback"]).succeeds();
    let run = run.says("manifest: 12 of 100, F").says("discoverability: ").says("site: ").says("agent_manifest");
    let best = run.stdout.split("Best fixes, which would bring 75:\n").nth(1).expect("the manifest's mends");
    let gains: Vec<_> = best.lines().step_by(2).take(3).map(|line| line.split_whitespace().next()).collect();
    assert_eq!(gains, [Some("+36"), Some("+15"), Some("+12")], "{run}");
    assert!(
        !run.stdout.contains("signup") && !site.requests().iter().any(|request| request.body.starts_with(b"email"))
    );
}

#[test]
fn the_minimum_is_a_gate_on_every_score() {
    let (site, folder) = (site(), Workspace::uninitialised());
    let gate =
        |min| folder.run_outside(&["scan", &site.url("/"), "--loopback", "--scorecard", "Manifest", "--min", min]);
    gate("12").succeeds();
    gate("13").exits(1).says("manifest scores 12, under the minimum of 13");
    gate("101").exits(2);
    site.route("GET /llms.txt", Reply::empty(503));
    gate("0").exits(1).says("manifest has no result");
}

#[test]
fn only_the_named_scorecards_ask_for_anything() {
    let site = site();
    let twin = scan(&site.url("/"), &["--scorecard", "manifest"]);
    assert_eq!(twin["scorecards"].as_object().unwrap().keys().collect::<Vec<_>>(), ["manifest"]);
    assert_eq!(site.requests_to("GET /robots.txt").len(), 0);
    let llms = check(&twin, "manifest", "llms_txt");
    assert_eq!((&llms["result"], &llms["weight"]), (&json!("pass"), &json!(12)));
    let cited = twin["exchanges"].as_array().unwrap().iter().find(|one| one["address"] == llms["evidence"][0]);
    assert_eq!(cited.unwrap()["url"], site.url("/llms.txt"));
}

#[test]
fn a_site_that_is_not_one_is_refused_before_any_request() {
    let folder = Workspace::uninitialised();
    for (typed, flags) in
        [("ftp://localhost", &["--loopback"][..]), ("http://acme.example", &[]), ("", &[]), ("a b", &[])]
    {
        folder.run_outside(&[&["scan", typed], flags].concat()).exits(1).says("error");
    }
    folder.run_outside(&["scan", "localhost", "--loopback", "--scorecard", "sit"]).exits(2).says("discoverability");
}

#[test]
fn out_writes_a_release_that_verifies_until_a_score_is_changed() {
    let (site, folder) = (site(), Workspace::uninitialised());
    let flags = ["scan", &site.url("acme.localhost/"), "--loopback", "--json", "--out", "sealed"];
    let mut printed = folder.run_outside(&flags).succeeds().says("sealgrade-verify sealed --key").json();
    let release = printed.as_object_mut().unwrap().remove("release").unwrap();
    let file = folder.path(&format!("sealed/scans/{}.json", printed["slug"].as_str().unwrap()));
    assert_eq!(read_json(&file), printed);
    assert_eq!(read_json(folder.path("sealed/index.json"))["cards"], json!([]), "a scan gives no letter");

    let verify = || {
        crate::support::Run::of(folder.command("sealgrade-verify").args([
            "sealed",
            "--key",
            release["key"].as_str().unwrap(),
        ]))
    };
    verify().succeeds().says("1 site's scores");
    let asked = site.requests().len();
    folder.run_outside(&flags).exits(2).says("name another with --out");
    assert_eq!(site.requests().len(), asked);
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("\"score\":12}", "\"score\":92}")).unwrap();
    verify().exits(1).says("scorecards.manifest.score").says("expected 12, found 92");
}
