//! `--min`: the order of the advice, what else fails a gate, and what a passing fault does to it.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::keyed::{keyed_vendor, listing, serve_anyone};
use crate::support::{Reply, Run, Server, Workspace, mcp_listing};

pub fn check(listing: &str, flags: &[&str]) -> Run {
    let workspace = Workspace::uninitialised();
    workspace.run_outside(&[&["check", &workspace.write("acme.toml", listing), "--loopback"], flags].concat())
}

pub fn scan(site: &Server, flags: &[&str]) -> Run {
    Workspace::uninitialised().run_outside(&[&["scan", &site.url("/"), "--loopback"], flags].concat())
}

/// The gate's verdict, and each finding as `KIND SUBJECT`.
pub fn findings(run: &Run) -> String {
    let gate = &run.json()["gate"];
    let each = gate["findings"].as_array().unwrap().iter().map(|one| format!("{} {}", one["kind"], one["subject"]));
    format!("{}: {}", gate["verdict"], each.collect::<Vec<_>>().join(", ")).replace('"', "")
}

pub fn page(role: &str, url: &str) -> String {
    format!("[[pages]]\nrole = '{role}'\nurl = '{url}'\n")
}

pub fn llms_txt() -> Reply {
    Reply::text(200, "# Acme\n> Email for programs.")
}

fn fails_at_first(server: &Server, route: &str, times: usize, then: Reply) {
    let asked = AtomicUsize::new(0);
    server.route_with(route, move |_| {
        if asked.fetch_add(1, Ordering::Relaxed) < times { Reply::empty(503) } else { then.clone() }
    });
}

#[test]
fn the_whole_ladder_is_given_and_the_minimum_leads_it() {
    let vendor = keyed_vendor();
    vendor.route("GET /billing", Reply::html(200, "Buy"));
    let http = listing("acme", &vendor) + &page("top_up", &vendor.url("/billing"));
    vendor.route(
        "GET /api.json",
        Reply::json(200, json!({"openapi": "3.1.0", "security": [{"k": []}], "paths": {"/send": {"post": {}}}})),
    );
    let spec = http.replace("\"http\"", "\"spec\"").replace(
        &format!("url = \"{}\"", vendor.url("/v1/send")),
        &format!("path = '/send'\nopenapi = '{}'", vendor.url("/api.json")),
    );
    let cases = [
        (&http, "F", "B B+ A A+"),
        (&http, "B", "B B+ A A+"),
        (&http, "A", "A B B+ A+"),
        (&http, "A+", "A+ B B+ A"),
        // OAuth cannot help a `spec`, so the nearest letter that will do is A+.
        (&spec, "A", "A+ B B+"),
    ];
    for (listing, min, wanted) in cases {
        let scratch = Workspace::uninitialised();
        let (summary, after) = (scratch.path("summary.md"), |text: &str| -> String {
            let letters = text
                .split("To reach ")
                .skip(1)
                .map(|rest| rest.split([' ', ',']).find(|word| !word.is_empty()).unwrap());
            letters.collect::<Vec<_>>().join(" ")
        });
        assert_eq!(after(&check(listing, &["--min", min, "--summary", summary.to_str().unwrap()]).stdout), wanted);
        assert_eq!(after(&std::fs::read_to_string(summary).unwrap()), wanted);
        assert_eq!(after(&check(listing, &["--min", min, "--format", "markdown"]).stdout), wanted);
        let json = check(listing, &["--min", min, "--json"]).json();
        let letters: Vec<_> =
            json["improvements"].as_array().unwrap().iter().map(|one| one["letter"].as_str().unwrap()).collect();
        assert_eq!(letters.join(" "), wanted);
    }
}

#[test]
fn a_bare_url_is_given_the_listing_that_the_advice_changes() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::uninitialised());
    let arguments = ["check", &vendor.url("/v1/send"), "--method", "POST", "--loopback"];
    workspace.run_outside(&arguments).succeeds().says("made from the URL").says("    [[interfaces]]\n");
    let made = workspace.run_outside(&[&arguments[..], &["--json"]].concat()).json()["made_listing"].clone();
    assert_eq!(check(made.as_str().unwrap(), &["--json"]).json()["letter"], "B+");
}

#[test]
fn whatever_the_listing_names_must_be_found() {
    let vendor = keyed_vendor();
    serve_anyone(&vendor);
    let paths = json!({"/v1/send": {"post": {}}, "/accounts": {"post": {}}});
    vendor.route("GET /api.json", Reply::json(200, json!({"openapi": "3.1.0", "paths": paths})));
    vendor
        .route("GET /billing", Reply::html(200, "Buy"))
        .route("POST /mcp", Reply::json(401, json!({"error": "no key"})));
    let (http, mcp) = (listing("acme", &vendor), mcp_listing("acme", &vendor.url("/mcp"), "send"));
    let declares = |document: &str, path: &str| {
        format!("openapi = '{}'\noperations.signup = 'POST {path}'\n", vendor.url(document))
    };
    let no_card = format!("no_card = {{ reason = 'free', source = '{}' }}\n", vendor.url("/prizes"));
    let cases = [
        (http.clone() + &declares("/api.json", "/accounts") + &page("top_up", &vendor.url("/billing")), None),
        (http.clone() + &page("top_up", &vendor.url("/biling")), Some(("page/top_up", "/biling → 404"))),
        (no_card + &http, Some(("page/no_card", "/prizes → 404"))),
        (http.clone() + &declares("/api.json", "/acounts"), Some(("http/operations", "Its nearest is POST /accounts"))),
        (
            http.clone() + &declares("/gone.json", "/accounts"),
            Some(("http/operations", "could not be read as OpenAPI")),
        ),
        (mcp.clone() + "operations.signup = 'POST /accounts'\n", Some(("mcp/operations", "names no `openapi`"))),
        (mcp + &declares("/gone.json", "/accounts"), Some(("mcp/operations", "could not be read as OpenAPI"))),
    ];
    for (listing, failure) in cases {
        let (ungated, scratch) = (check(&listing, &["--json"]).succeeds(), Workspace::uninitialised());
        assert_eq!(ungated.json()["gate"], Value::Null);
        for gate in [["--min", "B+"], ["--baseline", &scratch.write("card.json", &ungated.stdout)]] {
            let run = check(&listing, &[&gate[..], &["--json"]].concat()).exits(failure.iter().count() as i32);
            if let Some((subject, words)) = failure {
                assert!(findings(&run).starts_with(&format!("failed: not_found {subject}, met")), "{run}");
                run.says(words);
            }
        }
    }
}

#[test]
fn a_passing_fault_is_tried_again_only_by_a_gate() {
    let vendor = keyed_vendor();
    fails_at_first(&vendor, "POST /v1/send", 2, Reply::json(401, json!({"error": "no key"})));
    check(&listing("acme", &vendor), &[]).exits(1);
    check(&listing("acme", &vendor), &["--min", "B+"]).succeeds().says("status 503. Trying again in 1 s");
    assert_eq!(vendor.requests_to("POST /v1/send").len(), 3);
}

/// The probe settles without this document, with a worse letter.
#[test]
fn a_fault_at_an_openapi_document_that_is_not_named_is_no_worse_letter() {
    let vendor = keyed_vendor();
    vendor.route("POST /v1/send", Reply::json(400, json!({"error": "no input"})));
    let document = Reply::json(200, json!({"openapi": "3.1.0", "paths": {"/v1/send": {"post": {}}}}));
    fails_at_first(&vendor, "GET /openapi.json", 1, document);
    check(&listing("acme", &vendor), &["--min", "A+"]).succeeds();

    vendor.route("GET /openapi.json", Reply::empty(503).header("Retry-After", "3600"));
    let run = check(&listing("acme", &vendor), &["--min", "A+", "--json"]).exits(1).says("which is too long");
    assert_eq!((findings(&run).as_str(), &run.json()["letter"]), ("no_result: no_result letter", &Value::Null));
    assert_eq!(vendor.requests_to("GET /openapi.json").len(), 3);
    check(&listing("acme", &vendor), &["--min", "B+"]).succeeds();
}

#[test]
fn a_fault_at_a_document_hides_a_result_only_if_the_document_could_change_it() {
    let (vendor, scratch) = (keyed_vendor(), Workspace::uninitialised());
    let (file, down) = (format!("documents = ['{}']\n{}", vendor.url("/api.yaml"), listing("acme", &vendor)), || {
        Reply::empty(503).header("Retry-After", "3600")
    });
    let pays = json!({"security": [{"k": []}], "x-payment-info": {"intent": "charge", "method": "m", "amount": "1"}});
    vendor.route("GET /api.yaml", Reply::json(200, json!({"openapi": "3.1.0", "paths": {"/v1/send": {"post": pays}}})));
    vendor.route("GET /openapi.json", down());
    let earlier = scratch.write("card.json", check(&file, &["--json"]).stdout);
    let again = || findings(&check(&file, &["--baseline", &earlier, "--json"]).exits(1));
    vendor.route("POST /v1/send", Reply::text(401, "No"));
    assert_eq!(again(), "failed: worse letter, worse http/confirm");
    vendor.route("POST /v1/send", Reply::json(401, json!({"error": "no key"}))).route("GET /api.yaml", down());
    assert_eq!(again(), "no_result: no_result letter");
}

#[test]
fn every_missing_page_is_named() {
    let vendor = keyed_vendor();
    let pages =
        [("signup", "/a"), ("top_up", "/b"), ("top_up", "/c")].map(|(role, path)| page(role, &vendor.url(path)));
    let file = listing("acme", &vendor) + &pages.concat();
    let wanted = "failed: not_found page/signup, not_found page/top_up, not_found page/top_up, met letter";
    assert_eq!(findings(&check(&file, &["--min", "F", "--json"])), wanted);
    check(&file, &["--min", "F", "--format", "junit"]).says("name=\"page/top_up/not_found/2\"");
}

#[test]
fn a_lasting_fault_is_no_result_and_not_a_worse_one() {
    let (vendor, scratch) = (keyed_vendor(), Workspace::uninitialised());
    let earlier = scratch.write("card.json", check(&listing("acme", &vendor), &["--json"]).stdout);
    vendor.route("GET /llms.txt", Reply::empty(503));
    let run = check(&listing("acme", &vendor), &["--baseline", &earlier, "--min", "B+"]).exits(1);
    assert!(
        !run.stdout.contains("worse") && !run.stdout.contains("under") && !run.stdout.contains("Discover"),
        "{run}"
    );
    run.says("There was no result").says("llms.txt got no answer: status 503");
    assert_eq!(vendor.requests_to("GET /llms.txt").len(), 1 + 4);
}

#[test]
fn a_scorecards_own_floor_takes_the_place_of_the_general_one() {
    let site = Server::start();
    site.route("GET /llms.txt", llms_txt());
    let cases: &[(&[&str], &str)] = &[
        (&["manifest=8"], "passed: met manifest"),
        (&["Manifest = 9"], "failed: under_minimum manifest"),
        (&["manifest=9", "manifest=8"], "failed: under_minimum manifest"),
        (&["100", "manifest=8"], "failed: under_minimum discoverability, met manifest"),
        (&["discoverability=0,manifest=8"], "passed: met manifest, met discoverability"),
    ];
    for (floors, wanted) in cases {
        let flags: Vec<_> = floors.iter().flat_map(|floor| ["--min", floor]).collect();
        let run = scan(&site, &[&flags[..], &["--json", "--scorecard", "manifest,discoverability"]].concat());
        assert_eq!(findings(&run.exits(wanted.starts_with("failed").into())), *wanted);
    }
    let asked = site.requests().len();
    for (floor, words) in [
        ("manifets=8", "the scorecards are"),
        ("site=101", "0 to 100"),
        ("A", "0 to 100"),
        ("signup=8", "add --scorecard signup"),
    ] {
        scan(&site, &["--min", floor]).exits(2).says(words);
    }
    assert_eq!(site.requests().len(), asked);
}

#[test]
fn a_scan_is_tried_again_too_and_its_release_verifies() {
    let (site, workspace) = (Server::start(), Workspace::uninitialised());
    let flags = ["--scorecard", "manifest", "--min", "8", "--json"];
    fails_at_first(&site, "GET /llms.txt", 1, llms_txt());
    let earlier = workspace.write("scan.json", scan(&site, &flags).succeeds().says("Trying again").stdout);

    fails_at_first(&site, "GET /llms.txt", 1, llms_txt());
    let out = workspace.path("sealed").display().to_string();
    let key = scan(&site, &[&flags[..], &["--out", &out]].concat()).succeeds().json()["release"]["key"].clone();
    Run::of(workspace.command("sealgrade-verify").args([&out, "--key", key.as_str().unwrap()])).succeeds();

    site.route("GET /llms.txt", Reply::empty(503).header("Retry-After", "3600"));
    let run = scan(&site, &[&flags[..], &["--baseline", &earlier]].concat()).exits(1);
    assert_eq!(findings(&run), "no_result: no_result manifest");
    run.says("There was no result").says("503");
}
