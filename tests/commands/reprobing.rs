//! `sealgrade audit --reprobe`.

use serde_json::{Value, json};

use crate::commands::auditing::audit;
use crate::commands::{host, keyed_vendor, listing, probed};
use crate::support::keyed::serve_anyone;
use crate::support::{Reply, Workspace};

const REPROBE: [&str; 4] = ["--reprobe", "9", "--loopback", "--json"];

#[test]
fn a_difference_needs_an_answer_and_an_outage_is_none() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    let page = format!("[[pages]]\nrole = \"sales\"\nurl = \"{}\"\n", vendor.url("/sales"));
    workspace.admit("acme", &(listing("acme", &vendor) + &page));
    workspace.probe();
    workspace.publish("site");
    let (server, refusal) = (host(&workspace), Reply::json(401, json!({"error": "no key"})));
    let wall = Reply::html(403, "Just a moment...").header("cf-mitigated", "challenge");
    let cases = [
        ("POST /v1/send", refusal.clone(), "same", json!("B+")),
        ("GET /sales", Reply::html(200, "Talk to us"), "differs", json!("D")),
        ("GET /llms.txt", Reply::empty(404), "differs", json!("B+")),
        ("POST /v1/send", Reply::json(404, json!({"error": "no such route"})), "differs", Value::Null),
        ("POST /v1/send", Reply::html(404, "No such page"), "differs", json!("F")),
        ("POST /v1/send", Reply::empty(503), "no_result", Value::Null),
        ("POST /v1/send", Reply::empty(429), "no_result", Value::Null),
        ("POST /v1/send", Reply::hang_up(), "no_result", Value::Null),
        ("POST /v1/send", wall, "no_result", Value::Null),
        ("POST /v1/send", Reply::html(200, "Back soon"), "no_result", Value::Null),
        ("POST /v1/send", Reply::text(200, "Back soon"), "no_result", Value::Null),
        ("GET /sales", Reply::empty(503), "no_result", Value::Null),
        ("GET /llms.txt", Reply::empty(503), "no_result", Value::Null),
    ];
    for (route, reply, result, letter) in cases {
        vendor.route("POST /v1/send", refusal.clone()).route("GET /sales", Reply::empty(404));
        vendor
            .route("GET /llms.txt", Reply::text(200, &format!("POST {}", vendor.url("/v1/send"))))
            .route(route, reply);
        let report = audit(&workspace, &server, &REPROBE).exits((result == "differs").into()).json();
        let (reprobe, one) = (&report["reprobe"], &report["reprobe"]["listings"][0]);
        assert_eq!((&one["result"], &one["auditor"]["letter"]), (&json!(result), &letter), "{route}: {reprobe}");
        assert_eq!(reprobe["share_caught"], if result == "no_result" { 0.0 } else { 1.0 });
    }
}

#[test]
fn a_difference_is_shown_with_both_sides_evidence_and_dates() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    let probed_at = workspace.publish("site").twin("acme")["probed_at"].as_str().unwrap().to_owned();
    serve_anyone(&vendor);
    let run = audit(&workspace, &host(&workspace), &REPROBE[..3]).exits(1);
    assert!(run.stderr.contains(&format!("POST {}", vendor.url("/v1/send"))), "{run}");
    run.says(&format!("operator  B+, probed {probed_at}")).says("you       A+, probed 2").says("→ 401").says("→ 200");
}

#[test]
fn nothing_is_sent_to_a_paused_listing_a_write_that_succeeds_or_another_network() {
    let (workspace, vendors) = (Workspace::new(), [(); 5].map(|()| keyed_vendor()));
    serve_anyone(&vendors[1]);
    for (slug, vendor) in ["paused", "writes", "revised", "one", "two"].iter().zip(&vendors) {
        workspace.admit(slug, &listing(slug, vendor));
    }
    workspace.probe();
    workspace.run(&["pause", "paused", "--reason", "Asked"]).succeeds();
    workspace.admit("revised", &listing("revised", &vendors[2]).replace("a message", "a parcel"));
    workspace.publish("site");
    let (server, sent) = (host(&workspace), || vendors.each_ref().map(|vendor| vendor.requests().len()));
    let before = sent();
    audit(&workspace, &server, &REPROBE[..2]).succeeds().says("needs --loopback").says("0 of 5 cards compared");
    assert_eq!(sent(), before);

    let report = audit(&workspace, &server, &["--reprobe", "1", "--loopback", "--json"]).succeeds().json();
    assert_eq!(report["reprobe"]["left_out"], json!({"paused": 1, "write_succeeds": 1, "superseded": 1}));
    assert_eq!((&report["reprobe"]["eligible"], &report["reprobe"]["share_caught"]), (&json!(2), &json!(0.2)));
    let probed_again: Vec<_> = sent().into_iter().zip(before).map(|(now, before)| now > before).collect();
    assert!(probed_again[..3] == [false; 3] && probed_again[3] != probed_again[4], "{probed_again:?}");
}

#[test]
fn a_release_that_is_refused_sends_no_probe() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.publish("site");
    workspace.write("site/cards/acme.json", "{}");
    let before = vendor.requests().len();
    assert_eq!(audit(&workspace, &host(&workspace), &REPROBE).exits(1).json()["file"], "cards/acme.json");
    assert_eq!(vendor.requests().len(), before);
}
