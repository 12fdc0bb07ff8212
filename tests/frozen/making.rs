//! How `2/` was made, by continuing the log in `1/`. It is never made again: a later edition gets a folder of its own.

use std::fs;
use std::net::UdpSocket;

use serde_json::{Value, json};

use crate::frozen::{ONE, PORT, TWO, copy};
use crate::scans::signup_site::{self, JUDGE_KEY};
use crate::support::{ORIGIN, Reply, Run, Server, Workspace, files_under, http_listing, signup};

const VENDOR_KEY: &str = "k3y-0f-th3-acc0unt";

/// `acme` has OAuth, a key for its own runs, and a small site.
pub fn vendor() -> Server {
    let vendor = Server::at(PORT);
    let acme = vendor.url("acme.localhost");
    let server = json!({
        "issuer": acme, "authorization_endpoint": format!("{acme}/authorize"), "token_endpoint": format!("{acme}/token"),
        "registration_endpoint": format!("{acme}/register"), "code_challenge_methods_supported": ["S256"],
    });
    let challenge = format!("Bearer resource_metadata=\"{acme}/resource\"");
    let card = json!({"name": "Acme", "url": format!("{acme}/a2a"), "skills": [{"id": "send"}]});
    vendor.route_with("POST /send", move |request| match request.header("authorization") {
        Some(sent) if sent.ends_with(VENDOR_KEY) => Reply::json(200, json!({"id": 1})),
        _ => Reply::json(401, json!({"error": "no key"})).header("WWW-Authenticate", &challenge),
    });
    vendor
        .route(
            "GET /resource",
            Reply::json(200, json!({"resource": format!("{acme}/send"), "authorization_servers": [acme]})),
        )
        .route("GET /.well-known/oauth-authorization-server", Reply::json(200, server))
        .route("POST /register", Reply::json(201, json!({"client_id": "one"})))
        .route("GET /authorize", Reply::redirect(302, "/consent"))
        .route(
            "GET /",
            Reply::html(200, "<title>Acme</title><h1>Acme</h1><p>Acme sends messages. <a href=/cart>Cart</a>"),
        )
        .route("GET /robots.txt", Reply::text(200, "User-agent: GPTBot\nDisallow: /"))
        .route("GET /llms.txt", Reply::text(200, &format!("# Acme\n> Acme sends messages.\nPOST {acme}/send")))
        .route("GET /.well-known/agent-card.json", Reply::json(200, card));
    vendor
}

/// Starts a DNS server that answers NXDOMAIN to every query, and returns its address.
fn dns_server() -> String {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let mut packet = [0; 512];
        while let Ok((size, from)) = socket.recv_from(&mut packet) {
            packet[2..4].copy_from_slice(&[0x81, 0x83]);
            socket.send_to(&packet[..size], from).unwrap();
        }
    });
    address
}

/// Sends each kind of vendor reply. The first claim lapses, and the second stays valid.
fn reply(workspace: &Workspace, vendor: &Server) {
    let signed = |args: &[&str]| {
        let flags = ["--key-file", "acme.key", "--origin", ORIGIN];
        workspace.run_outside(&[args, &flags].concat()).succeeds()
    };
    let act = |args: &[&str]| {
        signed(&[args, &["--out", "act.json"]].concat());
        workspace.run(&["inbox", "add", "act.json"]).succeeds();
    };
    let claim = || {
        let token = signed(&["claim", "acme.localhost", "--token"]).stdout;
        vendor.route("GET /.well-known/sealgrade-claim", Reply::text(200, &token));
        act(&["claim", "acme.localhost", "--proof", "well-known"]);
    };
    claim();
    vendor.route("GET /.well-known/sealgrade-claim", Reply::empty(404));
    workspace.run(&["probe", "acme"]).succeeds();
    workspace.age_missed_proofs(24);
    workspace.run(&["probe"]).succeeds().says("has lapsed");
    claim();
    act(&["attest", "submitted/acme.toml"]);
    act(&["reassess", "acme"]);
    workspace.run_outside(&["report", "acme", "--out", "report.json"]).succeeds();
    workspace.run(&["inbox", "add", "report.json"]).succeeds();
    let mut run = workspace.command("sealgrade");
    run.args(["vendor-run", "submitted/acme.toml", "--origin", ORIGIN, "--loopback", "--sign", "acme.key"]);
    run.args(["--arguments", &workspace.write("arguments.json", "{}"), "--out", "run.bundle"]);
    Run::of(run.env("SEALGRADE_VENDOR_KEY", VENDOR_KEY)).succeeds();
    workspace.run(&["inbox", "add", "run.bundle"]).succeeds();
}

/// Seals a correction, a new policy of each kind, and redactions of a record of each edition.
fn amend(workspace: &Workspace) {
    workspace
        .run(&["admit", "submitted/sister.toml", "--correction", "We listed the wrong job", "--by", "A reviewer"])
        .succeeds();
    for (print, from, to) in [
        (&["policy", "print"][..], "name = \"", "name = \"Own: "),
        (&["policy", "print", "site"], "title = \"", "title = \"Own: "),
    ] {
        let shipped = workspace.run(print).succeeds().stdout;
        workspace.run(&["policy", "pin", &workspace.write("own.toml", shipped.replacen(from, to, 1))]).succeeds();
    }
    let records = workspace.publish("release").records();
    let is_of = |slug: &'static str| move |record: &&Value| record["kind"] == "probe" && record["body"]["slug"] == slug;
    for probe in [records.iter().find(is_of("gone")), records.iter().find(is_of("sister"))] {
        let exchange = probe.unwrap()["seq"].as_u64().unwrap() + 1;
        workspace.run(&["redact", &exchange.to_string(), "--reason", "It held an address"]).succeeds();
    }
    workspace.run(&["probe", "sister"]).succeeds();
}

#[test]
#[ignore = "it makes the frozen files, and refuses to replace them"]
fn make() {
    assert!(!TWO.path("workspace").exists(), "the frozen files are there, and must stay as they are");
    let (workspace, vendor, club, judge) = (ONE.thawed(), vendor(), signup_site::perfect(), signup_site::judge());
    let settings = workspace.home().join("sealgrade.toml");
    let judging =
        format!("api = 'anthropic'\nurl = '{}'\nmodel = 'm1'\ninput_price = 1\noutput_price = 5", judge.url(""));
    let outside =
        format!("dns_server = '{}'\n[lookups]\nnpm = '{}'\n[judge]\n{judging}", dns_server(), vendor.url("/npm"));
    fs::write(&settings, format!("{}\n{outside}", fs::read_to_string(&settings).unwrap())).unwrap();
    club.route("GET /.well-known/sealgrade-signup", Reply::text(200, &signup::token(&workspace, &club.url("/"))));

    // `members` stays paused, and so keeps its card of edition 1. `sister` shares the scans of `acme`.
    let listing =
        |slug, url: String, scorecards| format!("scorecards = [{scorecards}]\n{}", http_listing(slug, "POST", &url));
    let send = vendor.url("acme.localhost/send");
    workspace.admit("acme", &listing("acme", send.clone(), "'manifest', 'discoverability', 'site'"));
    workspace.admit("sister", &listing("sister", send, "'manifest'"));
    workspace.admit("closed", &listing("closed", vendor.url("closed.localhost/send"), ""));
    workspace.admit("club", &listing("club", club.url("/send"), "'signup'"));
    club.route("POST /send", Reply::json(401, json!({"error": "no key"})));
    Run::of(workspace.sealgrade(&["probe", "--all"]).env("SEALGRADE_JUDGE_KEY", JUDGE_KEY)).succeeds();
    amend(&workspace);
    reply(&workspace, &vendor);
    let steps: [&[&str]; 10] = [
        &["key", "--rotate"],
        &["delist", "closed", "--reason", "It closed"],
        &["pause", "acme", "--reason", "A moment"],
        &["resume", "acme"],
        &["admit", "submitted/club.toml", "--correction", "We probed it during a test"],
        &["pause", "club", "--reason", "Its server is gone"],
        &["pin", "acme"],
        &["report", "sister", "--text", "The job has moved", "--out", "report.json"],
        &["inbox", "add", "report.json"],
        &["evidence", "--out", "evidence"],
    ];
    steps.iter().for_each(|step| drop(workspace.run(step).succeeds()));
    let release = workspace.publish("release");

    // Of the servers above, only the vendor can be restarted on the same port.
    let mut kept: toml::Table = fs::read_to_string(&settings).unwrap().parse().unwrap();
    kept.retain(|name, _| !["dns_server", "lookups", "judge"].contains(&name));
    fs::write(settings, kept.to_string()).unwrap();
    for file in files_under(workspace.home().join("records")) {
        let name = file.file_name().unwrap().to_str().unwrap();
        if !(name.starts_with("signing.key") || ["store.sqlite", "signup-quotas.json"].contains(&name)) {
            fs::remove_file(&file).unwrap();
        }
    }
    // The pages are not part of the format.
    for file in files_under(&release) {
        let name = file.strip_prefix(&release).unwrap().to_str().unwrap();
        let is_derived = ["checkpoint", "release.json", "index.json", "board.json"].contains(&name)
            || ["log/", "tile/", "policies/", "proofs/"].iter().any(|folder| name.starts_with(folder))
            || (["cards/", "scans/"].iter().any(|folder| name.starts_with(folder)) && name.ends_with(".json"));
        if !is_derived {
            fs::remove_file(&file).unwrap();
        }
    }
    ["workspace", "release", "evidence"].iter().for_each(|name| copy(&workspace.path(name), &TWO.path(name)));
    for name in ["run.bundle", "acme.key"] {
        fs::copy(workspace.path(name), TWO.path(name)).unwrap();
    }
}
