//! How an operator handles the four kinds of vendor reply: domain proofs, the inbox, and what is sealed from it.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::commands::{keyed_vendor, listing, probed};
use crate::support::{ORIGIN, Reply, Run, Server, Workspace, files_holding, http_listing};

const DOMAIN: &str = "acme.localhost";
const PROOF: &str = "GET acme.localhost/.well-known/sealgrade-claim";

/// An operator that has probed `acme`, and its vendor.
pub struct Scene {
    pub vendor: Server,
    pub workspace: Workspace,
    token: String,
}

impl Scene {
    fn new() -> Self {
        let (vendor, workspace) = (keyed_vendor(), Workspace::new());
        workspace.admit("acme", &http_listing("acme", "POST", &vendor.url("acme.localhost/v1/send")));
        workspace.probe();
        let asked = ["claim", DOMAIN, "--key-file", "vendor.key", "--origin", ORIGIN, "--token"];
        let token = workspace.run_outside(&asked).succeeds().stdout.trim().to_owned();
        Self { vendor, workspace, token }
    }

    pub fn claimed() -> Self {
        let scene = Self::new();
        scene.vendor.route(PROOF, Reply::text(200, &scene.token));
        scene.claim("well-known").succeeds();
        scene
    }

    /// Writes the signed act to `act.json`, and adds that file to the inbox.
    pub fn send(&self, act: &[&str]) -> Run {
        let flags = ["--key-file", "vendor.key", "--origin", ORIGIN, "--out", "act.json"];
        self.workspace.run_outside(&[act, &flags].concat()).succeeds();
        self.send_again()
    }

    fn send_again(&self) -> Run {
        self.workspace.run(&["inbox", "add", "act.json"])
    }

    fn claim(&self, proof: &str) -> Run {
        self.send(&["claim", DOMAIN, "--proof", proof])
    }

    fn replies(&self) -> Value {
        self.workspace.publish_verified().twin("acme")["replies"].clone()
    }
}

fn report(workspace: &Workspace, text: &str) -> Run {
    workspace.run(&["inbox", "add", &workspace.write("report.json", json!({"slug": "acme", "text": text}).to_string())])
}

fn states(workspace: &Workspace) -> Vec<String> {
    let rows = workspace.run(&["inbox", "--all", "--json"]).succeeds().json();
    rows.as_array().unwrap().iter().map(|row| row["state"].as_str().unwrap().to_owned()).collect()
}

fn hold(workspace: &Workspace) -> File {
    let lock = File::open(workspace.home().join("records/lock")).unwrap();
    lock.lock().unwrap();
    lock
}

#[test]
fn a_web_proof_counts_only_in_its_own_place_at_the_domain() {
    let scene = Scene::new();
    let (vendor, token, home) = (&scene.vendor, &scene.token, "GET acme.localhost/");
    let tag = format!(r#"<meta name="sealgrade-claim" content="{token}">"#);
    let page = |head: &str| Reply::bytes(200, "text/html", format!("<html><head>{head}</head><body>Hello"));
    vendor.route("GET /elsewhere", Reply::text(200, token));
    let cases = [
        ("well-known", PROOF, Reply::empty(404), 1, "was not found"),
        ("well-known", PROOF, Reply::text(200, &format!("Nothing is known of {token}")), 1, "was not found"),
        ("well-known", PROOF, Reply::redirect(302, &vendor.url("other.localhost/elsewhere")), 1, "outside the domain"),
        ("well-known", PROOF, Reply::redirect(302, &vendor.url("u.acme.localhost/elsewhere")), 1, "outside the domain"),
        ("well-known", PROOF, Reply::empty(503), 1, "try again later"),
        ("well-known", PROOF, Reply::redirect(301, &vendor.url("www.acme.localhost/elsewhere")), 0, "Sealed"),
        ("well-known", PROOF, Reply::text(200, &format!("\u{feff}another\r\n {token} \r\n")), 0, "Sealed"),
        ("meta", home, Reply::html(200, &tag), 1, "in its head"),
        ("meta", home, page(&format!("<!-- {tag} -->")), 1, "in its head"),
        ("meta", home, page(&tag), 0, "Sealed"),
        ("dns", home, page(&tag), 1, "cannot check DNS"),
    ];
    for (proof, route, reply, code, words) in cases {
        vendor.route(route, reply);
        scene.claim(proof).exits(code).says(words);
    }
    assert_eq!(vendor.requests_to("GET /elsewhere").len(), 1);
    assert_eq!(scene.replies()["claimed"]["domain"], DOMAIN);
}

#[test]
fn a_claim_outlasts_an_outage_and_lapses_when_two_looks_a_day_apart_miss_its_proof() {
    let scene = Scene::claimed();
    for outage in [Reply::empty(503), Reply::empty(403), Reply::hang_up()] {
        scene.vendor.route(PROOF, outage);
        scene.workspace.probe().says("could not be checked, and stays valid");
    }
    assert_eq!(scene.replies()["claimed"]["domain"], DOMAIN);

    // A miss caused by a bot wall is forgotten once the proof is seen again, however old the miss is.
    scene.vendor.route(PROOF, Reply::html(200, "Checking your browser"));
    scene.workspace.probe().says("will lapse if");
    scene.workspace.age_missed_proofs(48);
    scene.vendor.route(PROOF, Reply::text(200, &scene.token));
    scene.workspace.probe();

    scene.vendor.route(PROOF, Reply::empty(404));
    scene.workspace.probe().says("will lapse if");
    scene.workspace.age_missed_proofs(23);
    scene.workspace.probe().says("will lapse if");
    assert_eq!(scene.replies()["claimed"]["domain"], DOMAIN);
    scene.workspace.age_missed_proofs(24);
    scene.workspace.run(&["probe"]).says("Nothing is due").says("has lapsed");
    assert_eq!(scene.replies()["claimed"], Value::Null);
    scene.vendor.route(PROOF, Reply::text(200, &scene.token));
    scene.send_again().exits(1).says("admitted before");
    scene.send(&["reassess", "acme"]).exits(1).says("is not claimed");
}

#[test]
fn a_request_is_good_once_and_within_its_quota() {
    let scene = Scene::claimed();
    scene.workspace.run(&["probe"]).says("Nothing is due");
    for _ in 0..3 {
        scene.send(&["reassess", "acme"]).succeeds();
        scene.send_again().exits(1).says("admitted before");
    }
    scene.send(&["reassess", "acme"]).exits(1).says("quota");
    scene.workspace.run(&["probe"]).says("Probed 1 listing");
}

#[test]
fn reports_are_bounded_and_their_text_is_in_no_release() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    report(&workspace, "a private word \u{1b}[2J").succeeds().says("Sealed");
    for number in 1..20 {
        report(&workspace, &format!("a private word {number}")).succeeds().says("Noted");
    }
    report(&workspace, "one too many").exits(1).says("inbox is full");
    report(&workspace, &"x".repeat(2001)).exits(1).says("shorten it");
    for command in [&["inbox"][..], &["inbox", "show", "1"]] {
        assert!(!workspace.run(command).succeeds().says("a private word").stdout.contains('\u{1b}'));
    }
    let release = workspace.publish_verified();
    assert_eq!(release.records_of("reply").len(), 1);
    assert!(release.twin("acme")["replies"]["reported_at"].is_string());
    assert!(files_holding(&release.folder, "private word").is_empty());

    workspace.run(&["inbox", "accept", "1"]).exits(2).says("proposes no listing");
    workspace.run(&["inbox", "dismiss", "1"]).succeeds();
    report(&workspace, "there is room again").succeeds();
    workspace.run(&["inbox", "show", "99"]).exits(2).says("no item 99");
}

#[test]
fn a_proposed_listing_changes_nothing_until_it_is_accepted() {
    let scene = Scene::claimed();
    let workspace = &scene.workspace;
    let standing = fs::read_to_string(workspace.path("submitted/acme.toml")).unwrap();
    workspace.write("proposed.toml", standing.replace("Send a message", "Send a parcel"));
    scene.send(&["reassess", "acme", "--propose", "proposed.toml"]).succeeds().says("review");
    workspace.probe();
    assert_eq!(workspace.publish_verified().records_of("listing").len(), 1);

    let change = "~ job: \"Send a message\" → \"Send a parcel\"";
    workspace.run(&["inbox", "show", "2"]).succeeds().says(change);
    workspace.run(&["inbox", "accept", "2", "--by", "Ada"]).succeeds().says(change);
    workspace.run(&["inbox", "accept", "2"]).exits(2).says("nothing to accept");
    workspace.admit("acme", &workspace.run(&["inbox", "show", "2", "--listing"]).stdout).says("1 unchanged");
    workspace.probe();
    assert_eq!(scene.replies()["claimed"]["domain"], DOMAIN);
    assert_eq!(states(workspace), ["done", "accepted"]);
}

#[test]
fn what_comes_while_the_workspace_is_held_is_weighed_again_by_the_next_writer() {
    let scene = Scene::claimed();
    let lock = hold(&scene.workspace);
    for _ in 0..4 {
        scene.send(&["reassess", "acme"]).succeeds().says("Queued");
    }
    scene.send_again().exits(1).says("admitted before");
    scene.send(&["attest", "submitted/acme.toml"]).succeeds().says("Queued");
    drop(lock);
    assert_eq!(scene.replies()["attested"]["domain"], DOMAIN);
    assert_eq!(states(&scene.workspace), ["done", "done", "done", "done", "refused", "done"]);
}

#[test]
fn run_seals_what_waits_and_checks_claims_again() {
    let scene = Scene::claimed();
    let lock = hold(&scene.workspace);
    scene.send(&["reassess", "acme"]).succeeds().says("Queued");
    scene.vendor.route(PROOF, Reply::empty(410));
    drop(lock);
    let _running = crate::commands::running::start(&scene.workspace);
    crate::commands::running::eventually(|| {
        crate::commands::running::has_logged(&scene.workspace, "a claim's proof is missing")
    });
    scene.workspace.age_missed_proofs(24);
    crate::commands::running::eventually(|| crate::commands::running::has_logged(&scene.workspace, "a claim lapsed"));
}

#[test]
fn a_restored_workspace_keeps_its_claims() {
    let scene = Scene::claimed();
    let workspace = &scene.workspace;
    workspace.admit("other", &listing("other", &scene.vendor));
    scene.send(&["reassess", "acme"]).succeeds();
    workspace.publish("release");
    fs::remove_file(workspace.home().join("records/store.sqlite")).unwrap();
    workspace.run(&["restore", "release"]).succeeds();
    workspace.run(&["doctor"]).succeeds();
    scene.send_again().exits(1).says("admitted before");
    scene.send(&["attest", "submitted/acme.toml"]).succeeds();

    for (table, words) in [("companies", "the claim on acme.localhost"), ("domains", "the wrong domains")] {
        workspace.publish("release");
        let store = rusqlite::Connection::open(workspace.home().join("records/store.sqlite")).unwrap();
        store.execute(&format!("DELETE FROM {table}"), []).unwrap();
        workspace.run(&["doctor"]).exits(1).says(words);
        workspace.run(&["restore", "release"]).succeeds();
        workspace.run(&["doctor"]).succeeds();
    }
}
