//! `sealgrade audit`: the key, the log and the live files.

use std::fs;
use std::net::UdpSocket;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::json;
use simple_dns::rdata::{RData, TXT};
use simple_dns::{CLASS, Packet, PacketFlag, ResourceRecord};

use crate::commands::{asked_since, file, host, keyed_vendor, listing, probed, serve};
use crate::support::{Reply, Run, Server, Serving, Workspace, scanned};

pub(super) fn audit(workspace: &Workspace, server: &Server, flags: &[&str]) -> Run {
    audit_without_key(workspace, server, &[&["--key", &workspace.key()], flags].concat())
}

fn audit_without_key(workspace: &Workspace, server: &Server, flags: &[&str]) -> Run {
    workspace.run_outside(&[&["audit", &server.url("/grades"), "--dir", "audited"], flags].concat())
}

/// Starts a DNS server that has these TXT records at `_sealgrade.tests.example`, and returns its address.
fn dns_server(texts: Vec<String>) -> String {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let mut query = [0; 512];
        while let Ok((size, from)) = socket.recv_from(&mut query) {
            let mut reply = Packet::parse(&query[..size]).unwrap().into_reply();
            reply.set_flags(PacketFlag::RECURSION_AVAILABLE);
            let name = reply.questions[0].qname.clone();
            for text in texts.iter().filter(|_| name.to_string() == "_sealgrade.tests.example") {
                let data = RData::TXT(TXT::try_from(text.as_str()).unwrap());
                reply.answers.push(ResourceRecord::new(name.clone(), CLASS::IN, 60, data));
            }
            socket.send_to(&reply.build_bytes_vec().unwrap(), from).unwrap();
        }
    });
    address
}

#[test]
fn an_honest_site_passes_and_a_later_audit_fetches_and_reads_only_what_is_new() {
    let workspace = scanned::market();
    workspace.publish("site");
    let server = host(&workspace);
    let first = audit(&workspace, &server, &["--json"]).succeeds().json();
    assert_eq!((&first["ok"], &first["cards"], &first["live"]["all"]), (&json!(true), &json!(4), &json!(true)));
    let earlier = server.requests().len();
    audit_without_key(&workspace, &server, &[]).succeeds().says("pinned by an earlier audit").says("0 of them new");
    let asked = asked_since(&server, earlier);
    assert!(!asked.iter().any(|path| path.starts_with("log/") || path.starts_with("tile/")), "{asked:?}");

    workspace.run(&["probe", "plain"]).succeeds();
    workspace.run(&["key", "--rotate"]).succeeds();
    workspace.publish("site");
    let later = audit_without_key(&workspace, &server, &["--json"]).succeeds().json();
    let records = |report: &serde_json::Value| report["records"].as_u64().unwrap();
    assert_eq!(later["new_records"], records(&later) - records(&first));
    assert_eq!(fs::read_to_string(workspace.path("audited/.audit/key")).unwrap().trim(), workspace.key());
    workspace.verify("audited", &[]).succeeds();
}

#[test]
fn sealgrades_own_server_passes_with_the_audit_in_the_default_folder() {
    let workspace = scanned::market();
    workspace.publish("site");
    let server = Serving::start(workspace.sealgrade(&["serve"]));
    let report = workspace.run_outside(&["audit", &server.url, "--key", &workspace.key(), "--json"]).succeeds().json();
    assert!(report["dir"].as_str().unwrap().starts_with(workspace.path("").to_str().unwrap()));
    workspace.run_outside(&["audit", server.url.trim_end_matches('/')]).succeeds().says("pinned");
}

#[test]
fn any_live_file_that_the_log_does_not_give_is_refused_though_the_copy_is_whole() {
    let workspace = scanned::market();
    workspace.publish("site");
    audit(&workspace, &host(&workspace), &[]).succeeds();
    let of = |path: &str| file(&workspace.path("site"), path);
    let cases = [
        ("cards/poor.svg", of("cards/cardless.svg"), "does not match the log"),
        ("cards/poor.html", of("cards/good.html"), "does not match the log"),
        ("cards/poor.json", of("cards/good.json"), "does not match the log"),
        ("proofs/poor.json", of("proofs/plain.json"), "does not match the log"),
        ("scans/poor.manifest.svg", of("scans/good.manifest.svg"), "does not match the log"),
        ("", Reply::html(200, "All A+"), "does not match the log"),
        ("list.js", Reply::empty(200), "does not match the log"),
        ("index.json", Reply::text(200, "{}"), "does not match the log"),
        ("feed.xml", Reply::empty(403), "the file is missing"),
        ("cards/cardless.json", of("cards/good.json"), "no such file"),
        ("scans/plain.site.svg", of("scans/good.site.svg"), "no such file"),
        ("scans/plain.html", of("scans/good.html"), "no such file"),
        ("scans/poor.verified.svg", of("scans/good.verified.svg"), "does not match the log"),
    ];
    for (path, reply, why) in cases {
        let server = host(&workspace);
        server.route(&format!("GET /grades/{path}"), reply);
        let report = audit(&workspace, &server, &["--json"]).exits(1).json();
        let found = report["live"]["mismatches"].as_array().unwrap();
        assert!(
            found.len() == 1 && found[0]["path"] == path && found[0]["problem"].as_str().unwrap().contains(why),
            "{report}"
        );
    }
    let server = host(&workspace);
    server.route("GET /grades/cards/cardless.json", Reply::html(200, "Not found"));
    server.route("GET /grades/proofs/cardless.json", Reply::json(200, json!({"error": "not found"})));
    server.route("GET /grades/scans/plain.*", of("index.html")).route("GET /grades/scans/plain.html", of("404.html"));
    audit(&workspace, &server, &[]).succeeds();
    server.route("GET /grades/cards/poor.svg", Reply::empty(502));
    assert_eq!(audit(&workspace, &server, &["--json"]).exits(2).json()["refused"], false);
    server.route("GET /grades/scans/twin.json", of("scans/poor.json"));
    audit(&workspace, &server, &[]).exits(1).says("scans/twin.json").says("answered 502");
}

#[test]
fn a_large_site_is_sampled_unless_all_pages_are_asked_for() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    for number in 0..210 {
        workspace.write(&format!("many/v{number}.toml"), listing(&format!("v{number}"), &vendor));
    }
    workspace.run(&["admit", "many"]).succeeds();
    workspace.publish("site");
    let server = host(&workspace);
    audit(&workspace, &server, &[]).succeeds().says("200 of 210 listings");
    let badges = || {
        server
            .requests()
            .iter()
            .filter(|request| request.path.contains("/cards/") && request.path.ends_with(".svg"))
            .count()
    };
    assert_eq!(badges(), 200);
    workspace.write("site/cards/v7.svg", "A+");
    audit(&workspace, &server, &["--all-pages"]).exits(1).says("cards/v7.svg");
    assert_eq!(badges(), 410);
}

#[test]
fn with_no_key_the_one_in_dns_is_taken_and_pinned_once_it_verifies() {
    let vendor = keyed_vendor();
    let (workspace, impostor) = (probed(&vendor), probed(&vendor));
    workspace.publish("site");
    impostor.publish("site");
    let (server, record) = (host(&workspace), |of: &Workspace| format!("v=sealgrade1 key={}", of.key()));
    let by_dns = |server: &Server, texts| audit_without_key(&workspace, server, &["--dns-server", &dns_server(texts)]);
    audit_without_key(&workspace, &server, &[]).exits(2).says("--dns-server").says("--key");
    by_dns(&server, vec!["v=spf1 -all".into()]).exits(2).says("no key in the TXT record _sealgrade.tests.example");
    by_dns(&host(&impostor), vec![record(&workspace)]).exits(1).says("no signature by the key");
    assert!(!workspace.path("audited").exists());

    by_dns(&server, vec![record(&impostor), record(&workspace)])
        .succeeds()
        .says("from the DNS record _sealgrade.tests.example");
    by_dns(&host(&impostor), vec![record(&impostor)]).exits(1).says("no signature by the key");
}

#[test]
fn an_older_release_is_refused_even_once_the_copy_has_gone() {
    let workspace = probed(&keyed_vendor());
    let older = workspace.publish("older");
    workspace.publish("site");
    let server = host(&workspace);
    audit(&workspace, &server, &[]).succeeds();
    serve(&server, older.folder);
    audit(&workspace, &server, &[]).exits(1).says("does not extend");
    fs::rename(workspace.path("audited"), workspace.path("moved")).unwrap();
    fs::create_dir(workspace.path("audited")).unwrap();
    fs::rename(workspace.path("moved/.audit"), workspace.path("audited/.audit")).unwrap();
    audit(&workspace, &server, &[]).exits(1).says("it was truncated");
}

#[test]
fn a_site_that_is_published_again_while_its_pages_are_fetched_still_passes() {
    let workspace = probed(&keyed_vendor());
    let (first, second) = (workspace.publish("first").folder, workspace.publish("second").folder);
    let (server, has_changed) = (Server::start(), AtomicBool::new(false));
    server.route_with("GET /grades/*", move |request| {
        has_changed.fetch_or(request.path.ends_with(".html"), SeqCst);
        file(if has_changed.load(SeqCst) { &second } else { &first }, &request.path)
    });
    audit(&workspace, &server, &[]).succeeds();
}

#[test]
fn a_release_of_another_version_is_never_passed_unchecked_nor_accused() {
    let (workspace, server) = (Workspace::uninitialised(), Server::start());
    let frozen = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/1");
    serve(&server, frozen.join("release"));
    let key = fs::read_to_string(frozen.join("first.key")).unwrap();
    let run = |max_age| audit_without_key(&workspace, &server, &["--key", &key, "--max-age", max_age]);
    run("100years").exits(2).says("sealgrade 0.1.0 made the pages");
    run("1s").exits(1).says("old, and the limit is 1 second");
}
