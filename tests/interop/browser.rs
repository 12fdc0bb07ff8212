//! The published site in headless Chromium. Each test publishes a release, and runs a script of `servers/browser/` on it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::{Release, Reply, Run, Server, Serving, Workspace, http_listing, scanned};
use crate::vendor_loop::formats::reports;

/// `servers/browser/inspect.js` looks for this text.
const MARKUP: &str = r#""></option></title><img src=x onerror=alert(1)><script>alert(2)</script>"#;

#[test]
#[ignore = "needs chromium on PATH, and the Node packages that tests/interop/install sets up"]
fn a_reader_finds_a_card_and_opens_its_evidence() {
    let (_workspace, release) = every_kind_of_page();
    browse("reading.js", &release);
}

#[test]
#[ignore = "needs chromium on PATH, and the Node packages that tests/interop/install sets up"]
fn every_page_is_accessible_fits_a_phone_and_keeps_a_vendors_text_as_text() {
    let (_workspace, release) = every_kind_of_page();
    browse("pages.js", &release);
}

#[test]
#[ignore = "needs chromium on PATH, and the Node packages that tests/interop/install sets up"]
fn the_index_stays_small_at_ten_thousand_cards() {
    let (vendor, workspace) = (Server::start(), Workspace::new());
    for slug in (0..101).map(|number| format!("acme-{number}")) {
        workspace.admit(&slug, &without_interfaces(&http_listing(&slug, "POST", &vendor.url("/send"))));
    }
    workspace.probe();
    browse("many.js", &workspace.publish("release"));
}

#[test]
#[ignore = "needs chromium on PATH, and the Node packages that tests/interop/install sets up"]
fn the_scorecards_pages_are_accessible_and_the_board_can_be_searched() {
    let (workspace, site) = (scanned::market(), scanned::good_site(MARKUP));
    let listing = scanned::listing("hostile", &site, &["manifest", "signup"]);
    workspace.admit("hostile", &listing.replace("\"Acme\"", &format!("'{MARKUP}'")));
    workspace.admit("second", &scanned::listing("second", &site, &["manifest"]));
    let busy = scanned::poor_site();
    busy.route("GET /llms.txt", Reply::empty(503));
    for slug in ["busy", "busy-too"] {
        workspace.admit(slug, &scanned::listing(slug, &busy, &["manifest"]));
    }
    workspace.run(&["probe"]).succeeds();
    browse("scorecards.js", &workspace.publish("release"));
}

#[test]
#[ignore = "needs chromium on PATH, and the Node packages that tests/interop/install sets up"]
fn at_the_demo_a_stranger_gets_a_report_and_a_vendor_reaches_the_inbox() {
    let (scratch, slow) = (Workspace::uninitialised(), Server::start());
    slow.route("GET /*", Reply::silence());
    let server = Serving::start(scratch.sealgrade(&["demo", "--serve", "--out", "demo"]));
    let listing: toml::Table = fs::read_to_string(scratch.path("demo/listings/keyring.toml")).unwrap().parse().unwrap();
    let site = listing["site"].as_str().unwrap().replace("keyring", "newcomer");
    let release = Release { folder: scratch.path("demo/site") };
    Run::of(script("visiting.js", &release).args([&server.url, &site, &slow.url("/")])).succeeds();

    let inbox = scratch.run_outside(&["-C", "demo", "inbox", "--json"]).succeeds().json();
    assert_eq!(
        (&inbox[1]["application"]["job"], &inbox[1]["text"]),
        (&json!("Send a postcard at 360"), &json!(MARKUP))
    );
}

#[test]
#[ignore = "needs chromium on PATH, and the Node packages that tests/interop/install sets up"]
fn a_report_in_one_file_is_accessible_and_loads_nothing() {
    let scratch = Workspace::uninitialised();
    for (run, name) in reports("html").iter().zip(["index", "failed", "pending", "scan", "passed"]) {
        scratch.write(&format!("reports/{name}.html"), &run.stdout);
    }
    browse("reports.js", &Release { folder: scratch.path("reports") });
}

/// Five cards, of which one has changed its letter and one has markup and long words everywhere; a pending listing; and
/// a delisted one.
fn every_kind_of_page() -> (Workspace, Release) {
    let (vendor, workspace) = (Server::start(), Workspace::new());
    let refusal = || Reply::json(401, json!({"error": MARKUP}));
    let long_path = format!("/{}", "long".repeat(60));
    vendor.route("POST /keyed", refusal()).route("POST /changes", refusal());
    vendor.route(&format!("POST {long_path}"), refusal()).route("POST /down", Reply::empty(503));
    let lacks_the_job = json!({"openapi": "3.1.0", "info": {"title": MARKUP, "version": "1"}, "paths": {}});
    vendor.route("GET /spec.json", Reply::json(200, lacks_the_job));
    // Metadata that names another resource puts a note on the card.
    let metadata = json!({"resource": vendor.url("/other"), "authorization_servers": []});
    vendor.route("GET /.well-known/oauth-protected-resource*", Reply::json(200, metadata));

    let listing = |slug: &str, name: &str, job: &str, key: &str, path: &str| {
        http_listing(slug, "POST", &vendor.url(path))
            .replace("\"Acme\"", &format!("'{name}'"))
            .replace("\"Send a message\"", &format!("'{job}'\njob_key = '{key}'"))
    };
    let other = |kind: &str, fields: String| {
        let source = vendor.url("/docs");
        format!(
            "[[interfaces]]\nid = 'other-{kind}'\nkind = '{kind}'\nmethod = 'POST'\nsource = '{source}'\n{fields}\n"
        )
    };
    let others = other("http", format!("url = '{}'", vendor.url(&long_path)))
        + &other("spec", format!("path = '/send'\nopenapi = '{}'", vendor.url("/spec.json")));
    let wide = "W".repeat(80);
    for (slug, listing) in [
        ("keyed", listing("keyed", "Écho Mail", "Send an email", "email", "/keyed") + &others),
        ("changed", listing("changed", "Zephyr", "Send an email", "email", "/changes")),
        ("closed", without_interfaces(&listing("closed", "Abacus", "Send a fax", "fax", "/none"))),
        ("hostile", listing("hostile", MARKUP, MARKUP, "hostile", "/keyed?q=%3Cscript%3E")),
        ("long", listing("long", &wide, &wide, "long", &long_path)),
        ("pending", listing("pending", &wide, MARKUP, "email", "/down")),
        ("delisted", listing("delisted", MARKUP, &wide, "email", "/keyed")),
    ] {
        workspace.admit(slug, &listing);
    }
    workspace.probe();
    vendor.route("POST /changed", Reply::json(200, json!({"id": 1})));
    workspace.admit("changed", &listing("changed", "Zephyr", "Send an email", "email", "/changed"));
    workspace.probe();
    workspace.run(&["delist", "delisted", "--reason", MARKUP]).succeeds();
    let release = workspace.publish_verified();
    (workspace, release)
}

fn without_interfaces(listing: &str) -> String {
    listing.split("[[interfaces]]").next().unwrap().to_owned()
}

#[track_caller]
fn browse(name: &str, release: &Release) {
    Run::of(&mut script(name, release)).succeeds();
}

fn script(name: &str, release: &Release) -> Command {
    let mut node = Command::new("node");
    node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/interop/servers/browser").join(name))
        .arg(&release.folder);
    node
}
