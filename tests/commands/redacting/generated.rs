//! Whichever records are withheld, the store, a restored store, a full audit and a resumed one all agree.

use proptest::prelude::*;
use proptest::sample::Index;
use rayon::prelude::*;
use sealgrade_log::Digest;
use sealgrade_verifier::record::Kind;
use serde_json::{Value, json};

use super::records::{claim, send};
use super::{copy_of, redact};
use crate::support::generating::batch;
use crate::support::{ORIGIN, Release, Reply, Run, Server, Workspace, scanned};

const DOMAIN: &str = "127.0.0.1";
const IN_A_PROBE: [&str; 3] = ["lookup", "exchange", "probe_end"];

/// Two scanned listings of one domain, which share an OAuth client.
fn vendor() -> Server {
    let vendor = scanned::good_site("Acme");
    let (root, refusal) =
        (vendor.url("").trim_end_matches('/').to_owned(), Reply::json(401, json!({"error": "no key"})));
    let server = json!({
        "issuer": root, "code_challenge_methods_supported": ["S256"], "token_endpoint": format!("{root}/token"),
        "authorization_endpoint": format!("{root}/authorize"), "registration_endpoint": format!("{root}/register"),
    });
    let refusal = refusal.header("WWW-Authenticate", &format!("Bearer resource_metadata=\"{root}/resource\""));
    vendor
        .route_with("POST /v1/send", move |request| match request.header("authorization") {
            Some(_) => Reply::json(200, json!({"sent": true})),
            None => refusal.clone(),
        })
        .route(
            "GET /resource",
            Reply::json(200, json!({"resource": format!("{root}/v1/send"), "authorization_servers": [root]})),
        )
        .route("GET /.well-known/oauth-authorization-server", Reply::json(200, server))
        .route("POST /register", Reply::json(201, json!({"client_id": "one"})))
        .route("GET /authorize", Reply::redirect(302, "/consent"));
    vendor
}

/// A log with every kind of record that may be withheld, and with later records that rest on each.
fn history(vendor: &Server) -> Workspace {
    let (workspace, listing) = (Workspace::new(), |slug| scanned::listing(slug, vendor, &["manifest"]));
    let run = |args: &[&str]| workspace.run(args).succeeds();
    workspace.admit("acme", &listing("acme").replace("a message", "a note"));
    claim(&workspace, vendor, DOMAIN, &[]);
    workspace.admit("bolt", &listing("bolt"));
    workspace.probe();
    run(&["pin", "acme"]);
    workspace.run_outside(&["report", "acme", "--out", "report.json"]).succeeds();
    run(&["inbox", "add", "report.json"]);
    send(&workspace, &["attest", "submitted/acme.toml"]).succeeds();
    workspace.publish("site");
    run(&["pause", "acme", "--reason", "Asked to"]);
    workspace.admit("acme", &listing("acme"));
    run(&["resume", "acme"]);
    run(&["delist", "bolt", "--reason", "It closed"]);
    run(&["admit", "--force", "submitted/bolt.toml"]);
    workspace.probe();
    send(&workspace, &["reassess", "bolt"]).succeeds();
    let mut vendor_run = workspace.command("sealgrade");
    vendor_run.args(["vendor-run", "submitted/acme.toml", "--origin", ORIGIN, "--loopback", "--sign", "acme.key"]);
    vendor_run.args(["--arguments", &workspace.write("arguments.json", "{}"), "--out", "run.bundle"]);
    Run::of(vendor_run.env("SEALGRADE_VENDOR_KEY", "k3y-0f-th3-acc0unt")).succeeds();
    run(&["inbox", "add", "run.bundle"]);
    workspace.verify(workspace.publish("site"), &["--state", "audit.jsonl"]).succeeds();
    workspace
}

/// The records that may be withheld, with only one of each probe's exchanges and look-ups so that no kind is rare.
fn candidates(release: &Release) -> Vec<u64> {
    let mut records = release.records();
    records.retain(|record| Kind::parse(record["kind"].as_str().unwrap()).unwrap().may_be_withheld());
    records.dedup_by(|next, one| next["kind"] == one["kind"] && IN_A_PROBE.contains(&one["kind"].as_str().unwrap()));
    records.iter().map(|record| record["seq"].as_u64().unwrap()).collect()
}

fn check(workspace: &Workspace, seqs: &[u64]) {
    let (older, seqs_text) = (copy_of(workspace), seqs.iter().map(u64::to_string).collect::<Vec<_>>());
    redact(workspace, &seqs_text).succeeds();
    workspace.run(&["doctor"]).succeeds();
    let (release, since) = (workspace.publish("site"), older.path("site"));
    let report = |flags: &[&str]| -> Value {
        let mut report = workspace.verify(&release, &[&["--json"], flags].concat()).succeeds().json();
        report.as_object_mut().unwrap().retain(|name, _| name != "new_records" && name != "extends");
        report
    };
    assert_eq!(
        report(&["--state", "audit.jsonl"]),
        report(&["--state", "fresh.jsonl", "--since", since.to_str().unwrap()])
    );
    let [resumed, full] =
        ["audit.jsonl", "fresh.jsonl"].map(|file| Digest::of(&std::fs::read(workspace.path(file)).unwrap()));
    assert_eq!(resumed, full, "{seqs:?}");
    std::fs::remove_file(workspace.path("fresh.jsonl")).unwrap();

    let records = release.records();
    assert!(seqs.iter().all(|seq| records[*seq as usize]["withheld"].is_string()), "{seqs:?}");
    for twin in
        release.index()["cards"].as_array().unwrap().iter().map(|row| release.twin(row["slug"].as_str().unwrap()))
    {
        for own in [&twin["records"], &twin["scan"]["records"]].into_iter().filter(|own| own.is_object()) {
            let [listing, first, last] = [&own["listing"], &own["probe"]["first"], &own["probe"]["last"]]
                .map(|seq| seq.as_u64().unwrap() as usize);
            assert!((first..=last).chain([listing]).all(|seq| records[seq].get("withheld").is_none()), "{seqs:?}");
        }
    }
    older.run(&["restore", release.folder.to_str().unwrap()]).succeeds();
    older.run(&["doctor"]).succeeds();
}

#[test]
fn any_one_record_can_be_withheld() {
    let vendor = vendor();
    let workspace = history(&vendor);
    let release = Release { folder: workspace.path("site") };
    // `bolt`'s probes are like `acme`'s.
    let records = release.records();
    let start_of = |seq: u64| {
        records[..=seq as usize].iter().rfind(|record| !IN_A_PROBE.contains(&record["kind"].as_str().unwrap())).unwrap()
    };
    let mut seqs = candidates(&release);
    seqs.retain(|seq| start_of(*seq)["kind"] != "probe" || start_of(*seq)["body"]["slug"] == "acme");
    seqs.par_iter().for_each(|seq| check(&copy_of(&workspace), &[*seq]));
}

#[test]
fn redactions_of_any_records_can_follow_each_other() {
    let vendor = vendor();
    let workspace = history(&vendor);
    let round = (prop::collection::vec(any::<Index>(), 1..7), any::<bool>());
    batch(6, prop::collection::vec(round, 3)).par_iter().for_each(|rounds| {
        let workspace = copy_of(&workspace);
        for (picks, probes_again) in rounds {
            let seqs = candidates(&Release { folder: workspace.path("site") });
            check(&workspace, &picks.iter().map(|pick| *pick.get(&seqs)).collect::<Vec<_>>());
            if *probes_again {
                workspace.run(&["admit", "--force", "submitted"]).succeeds();
                workspace.probe();
                workspace.publish("site");
            }
        }
    });
}
