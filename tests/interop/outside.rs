//! Checks a release with other people's code: Go's `sumdb` for the checkpoint and the tree, and Python's `rfc8785` for
//! canonical JSON. Each must also refuse altered copies, and fail on the check that the alteration targets.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::support::{Release, Reply, Run, Server, Workspace, files_under, http_listing};

const LISTINGS: usize = 20;
const SEGMENT: &str = "log/00000000.jsonl";
/// What JSON encoders disagree on: quotes, a backslash, a slash, markup, and characters beyond ASCII and the BMP.
const AWKWARD: &str = "Send \"é\" \\ </b> & \u{fb33} 😀";

/// Two releases of one log, with a hand-over between them.
struct History {
    workspace: Workspace,
    older: Release,
    older_key: String,
    newer: Release,
}

#[test]
#[ignore = "needs the Go that tests/interop/install sets up, and Debian's golang-golang-x-mod-dev"]
fn gos_sumdb_accepts_the_checkpoint_tiles_and_proofs_and_no_altered_copy() {
    let History { workspace, older, older_key, newer } = History::new();
    let (program, key) = (workspace.path("tree"), workspace.key());
    let mut build = Command::new(interop("servers/.conda/bin/go"));
    build.envs([("GO111MODULE", "off"), ("GOPATH", "/usr/share/gocode"), ("GOTOOLCHAIN", "local")]);
    Run::of(build.env("CGO_ENABLED", "0").args(["build", "-o"]).arg(&program).arg(interop("checkers/tree.go")))
        .succeeds();
    let check = |release: &Path, key: &str, older: &Path, older_key: &str| {
        Run::of(Command::new(&program).arg(release).arg(key).arg(older).arg(older_key))
    };

    let (size, older_size) = (newer.records().len(), older.records().len());
    assert!(older_size > 256 && size > 512, "{older_size} and {size} records fill too few tiles");
    let partial = 1 + usize::from(size % 256 > 0);
    check(&older.folder, &older_key, &older.folder, &older_key).succeeds();
    check(&newer.folder, &key, &older.folder, &older_key)
        .succeeds()
        .says(&format!("{size} records, {} full and {partial} partial tiles, extends {older_size}", size / 256))
        .says(&format!("{} cards' proofs", LISTINGS - 1));

    let flip: fn(&mut Vec<u8>) = |bytes| bytes[5] ^= 1;
    let upper_tile = format!("tile/1/000.p/{}", size / 256);
    for (file, change, refusal) in [
        ("checkpoint", flip, "the checkpoint: invalid signature"),
        ("tile/0/001", flip, "the inclusion of record"),
        (&upper_tile, flip, "the inclusion of record"),
        (SEGMENT, flip, "the inclusion of record 0"),
        (SEGMENT, |bytes| bytes.extend(b"{}\n"), "the size"),
        (
            "proofs/acme-1.json",
            |bytes| *bytes = String::from_utf8_lossy(bytes).replace("Acme", "Acne").into(),
            "the proof acme-1",
        ),
    ] {
        let copy = altered(&workspace, &newer, file, change);
        check(&copy, &key, &older.folder, &older_key).exits(1).says(&format!("refused {refusal}"));
    }
    check(&newer.folder, &older_key, &older.folder, &older_key).exits(1).says("refused the checkpoint");
    let other = Workspace::new();
    check(&newer.folder, &key, &other.publish("release").folder, &other.key()).exits(1).says("refused the consistency");
}

#[test]
#[ignore = "needs Python's rfc8785, which .ci/run installs"]
fn pythons_rfc8785_gives_the_same_bytes_and_digests_and_refuses_altered_copies() {
    let History { workspace, newer, .. } = History::new();
    let check = |release: &Path| Run::of(Command::new("python3").arg(interop("checkers/canonical.py")).arg(release));
    assert_eq!(newer.twin("acme-1")["job"], AWKWARD);
    check(&newer.folder).succeeds().says(&format!("{} records, {} twins", newer.records().len(), LISTINGS - 1));

    for (file, from, to, refusal) in [
        (SEGMENT, "\"seq\":7}", "\"seq\":7.0}", "the encoding of record 7"),
        (SEGMENT, "é", "\\u00e9", "the encoding of record 1"),
        (SEGMENT, "\"status\":401", "\"status\":201", "the link from record"),
        (SEGMENT, "\"body\":{\"slug\":\"", "\"body\":{\"slug\":\"x", "the redaction in record"),
        ("release.json", "\"cards\":", "\"cards\": ", "the encoding of release.json"),
        ("release.json", "tests.example", "other.example", "the release digest"),
        ("cards/acme-1.json", "</b>", "<\\/b>", "the encoding of cards/acme-1.json"),
        ("cards/acme-1.json", "\"stale\":false", "\"stale\":true", "the projection of acme-1"),
    ] {
        let replace = |bytes: &mut Vec<u8>| *bytes = String::from_utf8_lossy(bytes).replacen(from, to, 1).into_bytes();
        check(&altered(&workspace, &newer, file, replace)).exits(1).says(&format!("refused {refusal}"));
    }
}

impl History {
    fn new() -> Self {
        let (vendor, workspace) = (Server::start(), Workspace::new());
        vendor.route("POST /v1/send", Reply::json(401, json!({"error": "no key"})));
        for slug in (0..LISTINGS).map(|number| format!("acme-{number}")) {
            let listing = http_listing(&slug, "POST", &vendor.url("/v1/send"));
            workspace.admit(&slug, &listing.replace("\"Send a message\"", &format!("'{AWKWARD}'")));
        }
        workspace.probe();
        let (older, older_key) = (workspace.publish("older"), workspace.key());
        workspace.run(&["key", "--rotate"]).succeeds();
        workspace.probe();
        workspace.run(&["delist", "acme-0", "--reason", AWKWARD]).succeeds();
        let exchange = older.records_of("exchange").pop().unwrap()["seq"].to_string();
        workspace.run(&["redact", &exchange, "--reason", AWKWARD]).succeeds();
        workspace.run(&["probe"]).succeeds();
        Self { newer: workspace.publish_verified(), workspace, older, older_key }
    }
}

fn interop(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/interop").join(path)
}

/// A copy of the release with one file changed. It overwrites the copy before it.
fn altered(workspace: &Workspace, release: &Release, file: &str, change: impl FnOnce(&mut Vec<u8>)) -> PathBuf {
    for path in files_under(release) {
        let name = path.strip_prefix(release).unwrap().display();
        workspace.write(&format!("altered/{name}"), fs::read(&path).unwrap());
    }
    let mut bytes = fs::read(release.folder.join(file)).unwrap();
    change(&mut bytes);
    workspace.write(&format!("altered/{file}"), bytes);
    workspace.path("altered")
}
