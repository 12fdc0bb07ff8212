//! `redact`: the text is gone from every file, nothing rests on it, and every copy of the log carries on.

mod copies;
mod generated;
mod records;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use sealgrade_log::Digest;
use serde_json::Value;

use crate::commands::{KEYED, keyed_vendor, listing};
use crate::support::stall::{Stall, eventually};
use crate::support::{Reply, Run, Server, Workspace, files_holding, files_under};

/// No rule can know that it is private, so it is sealed.
const TEXT: &str = "jane-doe";
const REASON: &str = "A court <b>order</b>";
const PENDING: &str = "pending: not probed since some of its records were withheld";

/// Makes `/llms.txt` link to a page that is named for a person.
fn leak(vendor: &Server) {
    let (job, page) = (vendor.url("/v1/send"), vendor.url(&format!("/docs/{TEXT}.md")));
    vendor.route("GET /llms.txt", Reply::text(200, &format!("POST {job}\n[API]({page})")));
}

fn mend(vendor: &Server) {
    vendor.route("GET /llms.txt", Reply::text(200, &format!("POST {}", vendor.url("/v1/send"))));
}

/// A workspace that has probed `acme` while it leaked, and `other`, which never did. The leak is mended.
fn leaked() -> (Workspace, [Server; 2]) {
    let (workspace, vendors) = (Workspace::new(), [keyed_vendor(), keyed_vendor()]);
    leak(&vendors[0]);
    workspace.admit("acme", &listing("acme", &vendors[0]));
    workspace.admit("other", &listing("other", &vendors[1]));
    workspace.probe();
    mend(&vendors[0]);
    (workspace, vendors)
}

fn log(workspace: &Workspace, slug: &str) -> Vec<Value> {
    serde_json::from_value(workspace.run(&["log", slug, "--all", "--json"]).succeeds().json()["records"].take())
        .unwrap()
}

/// The numbers of a listing's records whose JSON holds the text.
#[track_caller]
fn holding(workspace: &Workspace, slug: &str, text: &str) -> Vec<String> {
    let records = log(workspace, slug).into_iter().filter(|record| record.to_string().contains(text));
    let seqs: Vec<_> = records.map(|record| record["seq"].to_string()).collect();
    assert!(!seqs.is_empty(), "no record of {slug} holds {text}");
    seqs
}

fn redact(workspace: &Workspace, seqs: &[impl AsRef<str>]) -> Run {
    let seqs = seqs.iter().map(AsRef::as_ref);
    workspace.run(&["redact", "--reason", REASON].into_iter().chain(seqs).collect::<Vec<_>>())
}

/// Another workspace with the same files.
fn copy_of(workspace: &Workspace) -> Workspace {
    let (copy, from) = (Workspace::uninitialised(), workspace.path(""));
    for file in files_under(&from).iter().filter(|file| !file.ends_with("records/published")) {
        copy.write(file.strip_prefix(&from).unwrap().to_str().unwrap(), fs::read(file).unwrap());
    }
    #[cfg(unix)]
    fs::set_permissions(copy.home().join("records"), std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
    copy
}

#[track_caller]
fn assert_gone(text: &str, folder: impl AsRef<Path>) {
    assert_eq!(files_holding(folder, text), Vec::<PathBuf>::new());
}

#[test]
fn the_text_leaves_every_file_and_the_listing_is_pending_until_it_is_probed_again() {
    let (workspace, _vendors) = leaked();
    fs::rename(workspace.publish("release").folder.join("checkpoint"), workspace.write("older/checkpoint", ""))
        .unwrap();
    fs::remove_dir_all(workspace.path("release")).unwrap();
    workspace.verify(workspace.publish_verified(), &["--state", "audit.jsonl"]).succeeds();
    for folder in ["workspace", "release", "evidence"] {
        assert!(!files_holding(workspace.path(folder), TEXT).is_empty(), "{folder}");
    }
    // An idle connection, such as `serve` keeps, leaves SQLite's write-ahead log in place.
    let idle = workspace.store();
    idle.query_row("SELECT 1 FROM runs", [], |_| Ok(())).unwrap();

    let seqs = [holding(&workspace, "acme", TEXT), holding(&workspace, "acme", "/auth.md")].concat();
    redact(&workspace, &seqs).succeeds().says("Withheld 2 records of acme").says("Dropped 1 private body");
    let release = workspace.publish("release");
    workspace.evidence("evidence");
    workspace.run(&["backup", "--out", "backups/"]).succeeds();
    let flags = ["--since", "older", "--state", "audit.jsonl", "--evidence", "evidence"];
    workspace.verify(&release, &flags).succeeds().says("2 records of acme, withheld on").says(REASON);
    assert_gone(TEXT, workspace.path(""));
    assert_eq!([release.card("acme"), release.card("other")], [PENDING, KEYED]);
    workspace.run(&["doctor"]).succeeds();
    workspace.run(&["log", "acme"]).succeeds().says("withheld: an exchange").says(REASON);
    workspace.run(&["show", "acme"]).exits(1).says(REASON).says("A probe is due now");

    let said = |page: String| page.contains("2 records withheld") && page.contains("A court &lt;b&gt;order");
    assert!(said(fs::read_to_string(release.folder.join("cards/acme.html")).unwrap()));
    workspace.run(&["probe"]).succeeds().says("Probed 1 listing");
    let release = workspace.publish_verified();
    let twin = release.twin("acme");
    assert_eq!((release.card("acme").as_str(), &twin["history"][0]["cause"]), (KEYED, &"redaction".into()));
    assert_eq!((&twin["redactions"][0]["records"], &twin["redactions"][0]["reason"]), (&2.into(), &REASON.into()));
    assert!(said(fs::read_to_string(release.folder.join("cards/acme.html")).unwrap()));
    workspace.verify(&release, &["--card", "acme"]).succeeds().says(REASON);
    workspace.run_outside(&["render", "release", "--check"]).succeeds();
}

#[test]
fn a_dry_run_and_bad_input_change_nothing() {
    let (workspace, _vendors) = leaked();
    workspace.run(&["key", "--rotate"]).succeeds();
    let (release, seqs) = (workspace.publish("release"), holding(&workspace, "acme", TEXT));
    let of = |kind| release.records_of(kind)[0]["seq"].to_string();
    let dry_run = workspace.run(&["redact", &seqs[0], "--dry-run"]).succeeds();
    dry_run.says("Would withhold 1 record of acme").says("/llms.txt").says("Would drop 1 private body");
    let cases = [
        (of("policy"), "is a policy, which can never be withheld"),
        (of("hand_over"), "is a hand-over, which"),
        (of("release"), "is a release, which"),
        ("0-5".into(), "is a policy"),
        ("9999".into(), "there is no record 9999"),
        ("1-18446744073709551615".into(), "there is no record"),
        ("9-3".into(), "write 3-9"),
        ("acme".into(), "give a record's number"),
    ];
    for (seq, said) in cases {
        redact(&workspace, &[&seqs[0], &seq]).exits(2).says(said);
    }
    workspace.run(&["redact", &seqs[0]]).exits(2).says("--reason");
    workspace.run(&["redact", &seqs[0], "--reason", " "]).exits(2).says("give a reason");
    let next = workspace.publish("next").records();
    assert_eq!(next[..next.len() - 1], release.records());
}

#[test]
fn a_record_is_withheld_once_and_a_redaction_never() {
    let (workspace, _vendors) = leaked();
    let seqs = [holding(&workspace, "acme", TEXT), holding(&workspace, "acme", "/auth.md")].concat();
    redact(&workspace, &seqs[..1]).succeeds();
    redact(&workspace, &seqs).succeeds().says("Withheld 1 record").says("Already withheld");
    redact(&workspace, &seqs).succeeds().says("Already withheld");
    redact(&workspace, &holding(&workspace, "acme", "A court")).exits(2).says("is a redaction");
    assert_eq!(workspace.publish_verified().records_of("redaction").len(), 2);
}

#[test]
fn a_body_that_another_record_names_stays_until_that_is_withheld_too() {
    let (workspace, [vendor, _]) = leaked();
    let first = holding(&workspace, "acme", TEXT);
    leak(&vendor);
    workspace.run(&["probe", "acme"]).succeeds();
    let second = holding(&workspace, "acme", TEXT).split_off(first.len());
    redact(&workspace, &first).succeeds().says("A private body stays in the store");
    assert_eq!(files_holding(workspace.evidence("evidence"), TEXT).len(), 1);
    redact(&workspace, &second).succeeds().says("Dropped 1 private body");
    assert_gone(TEXT, workspace.home());
}

#[test]
fn a_body_that_was_pruned_leaves_an_earlier_export() {
    let (workspace, _vendors) = leaked();
    assert_eq!(files_holding(workspace.evidence("evidence"), TEXT).len(), 1);
    workspace.probe();
    workspace.run(&["prune", "--older-than", "0"]).succeeds().says("Dropped 1 ");
    let redacted = redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds();
    assert!(!redacted.stdout.contains("private body"), "{}", redacted.stdout);
    assert_gone(TEXT, workspace.evidence("evidence"));
}

#[test]
fn the_body_of_a_dropped_probe_is_never_exported_and_goes_with_any_redaction() {
    const UNSEALED: &str = "Write to jane-doe";
    let is_stored = |workspace: &Workspace| {
        let (digest, sql) = (Digest::of(UNSEALED.as_bytes()), "SELECT 1 FROM bodies WHERE digest = ?");
        workspace.store().prepare(sql).unwrap().exists([digest.as_bytes()]).unwrap()
    };
    for pauses_first in [false, true] {
        let ((workspace, [vendor, _]), stall) = (leaked(), Stall::default());
        vendor.route("GET /auth.md", Reply::text(200, UNSEALED)).route("GET /openapi.json", stall.before(404, "{}"));
        let mut probing = workspace.sealgrade(&["probe", "acme"]).stdout(Stdio::null()).spawn().unwrap();
        eventually(|| is_stored(&workspace));
        assert_gone(UNSEALED, workspace.evidence("evidence"));
        if pauses_first {
            workspace.run(&["pause", "acme", "--reason", "Asked"]).succeeds();
            probing.wait().unwrap();
        }
        redact(&workspace, &holding(&workspace, "acme", TEXT)).succeeds();
        probing.wait().unwrap();
        assert!(!is_stored(&workspace));
        workspace.evidence("evidence");
        assert_gone(TEXT, workspace.path(""));
    }
}
