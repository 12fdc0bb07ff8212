//! `serve` serves a release's files and nothing else, switches to each new release, and earns an A+ itself.

use std::io::Read;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::commands::{keyed_vendor, listing, probed};
use crate::support::{Serving, Workspace, scanned};

const JSON: &str = "content-type: application/json";

fn served() -> (Workspace, Serving) {
    let workspace = probed(&keyed_vendor());
    workspace.publish("site");
    let server = Serving::start(workspace.sealgrade(&["serve"]));
    (workspace, server)
}

fn call(server: &Serving, tool: &str, arguments: Value) -> Value {
    let call =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
    server.send("POST /mcp", &[JSON], call.to_string().as_bytes()).json()["result"]["structuredContent"].take()
}

#[test]
fn a_file_is_served_as_it_is_typed_tagged_and_compressed() {
    let (workspace, server) = served();
    let large = workspace.write("site/large.csv", "a,b\n".repeat(200_000));
    let cases = [
        ("/", workspace.path("site/index.html"), "text/html; charset=utf-8"),
        ("/cards/acme.json?x=1", workspace.path("site/cards/acme.json"), "application/json"),
        ("/cards/acme.svg", workspace.path("site/cards/acme.svg"), "image/svg+xml"),
        ("/large.csv", large.into(), "text/csv; charset=utf-8"),
    ];
    for (path, file, content_type) in cases {
        let (got, bytes, line) = (server.get(path), fs::read(file).unwrap(), format!("GET {path}"));
        assert!(got.body == bytes, "{path}");
        let headers = ["content-type", "x-content-type-options", "access-control-allow-origin"];
        assert_eq!(headers.map(|name| got.header(name)), [content_type, "nosniff", "*"]);
        assert!(got.header("content-security-policy").starts_with("default-src 'none'"));
        assert_eq!(server.send(&line, &[&format!("if-none-match: \"x\", {}", got.header("etag"))], b"").status, 304);
        let head = server.send(&format!("HEAD {path}"), &[], b"");
        assert_eq!((head.header("content-length"), head.body.len()), (&*bytes.len().to_string(), 0));
        let (packed, mut unpacked) = (server.send(&line, &["accept-encoding: gzip"], b""), Vec::new());
        flate2::read::GzDecoder::new(&packed.body[..]).read_to_end(&mut unpacked).unwrap();
        assert!(unpacked == bytes, "{path}");
    }
}

#[test]
fn a_file_of_any_size_comes_whole_with_or_without_compression() {
    let (workspace, server) = served();
    for size in [300, 16 << 10, (16 << 10) + 1, 256 << 10, (256 << 10) + 1, 1 << 20] {
        let content: Vec<_> = (0..size).map(|place| b'a' + (place % 23) as u8).collect();
        workspace.write("site/sized.txt", &content);
        let (packed, mut unpacked) = (server.send("GET /sized.txt", &["accept-encoding: gzip"], b""), Vec::new());
        flate2::read::GzDecoder::new(&packed.body[..]).read_to_end(&mut unpacked).unwrap();
        assert!(server.get("/sized.txt").body == content && unpacked == content, "{size} bytes");
    }
}

#[test]
fn every_refusal_is_a_problem() {
    let ((_workspace, server), long) = (served(), format!("GET /{}", "a".repeat(9000)));
    let cases: [(&str, &[&str], usize, u16); 9] = [
        ("GET /cards/nobody.json", &[], 0, 404),
        ("GET /%ff", &[], 0, 400),
        ("POST /index.json", &[], 0, 405),
        ("DELETE /healthz", &[], 0, 405),
        ("GET /mcp", &[], 0, 405),
        ("POST /mcp", &[JSON], 2 << 20, 413),
        ("POST /mcp", &[], 1, 415),
        ("POST /mcp", &[JSON, "origin: http://rebound.example"], 1, 403),
        (&long, &[], 0, 414),
    ];
    for (line, headers, length, status) in cases {
        let got = server.send(line, headers, &vec![b' '; length]);
        assert_eq!((got.status, got.header("content-type")), (status, "application/problem+json"), "{line}");
        assert_eq!((&got.json()["status"], got.header("allow").is_empty()), (&json!(status), status != 405), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn nothing_private_is_served_wherever_it_is_put() {
    let (workspace, server) = served();
    let copies = [
        ("signing.key", "signing.key"),
        ("signing.key", "records/signing.key"),
        ("signing.key", "cards/key.json"),
        ("store.sqlite", "store.sqlite"),
        ("store.sqlite", "log/store.jsonl"),
        (".gitignore", ".hidden.txt"),
    ];
    for (from, to) in copies {
        workspace.write(&format!("site/{to}"), fs::read(workspace.home().join("records").join(from)).unwrap());
    }
    std::os::unix::fs::symlink(workspace.write("outside/a.txt", "private"), workspace.path("site/link.txt")).unwrap();
    std::os::unix::fs::symlink(workspace.path("outside"), workspace.path("site/sitemaps")).unwrap();
    let others = ["link.txt", "sitemaps/a.txt", "../outside/a.txt", "cards/%2e%2e%2f..%2foutside/a.txt"];
    for path in copies.map(|(_, to)| to).into_iter().chain(others) {
        assert_eq!(server.get(&format!("/{path}")).status, 404, "{path}");
    }
    workspace.run(&["serve", "workspace", "--listen", "0"]).exits(2).says("is a workspace");
    workspace.run(&["serve", "outside", "--listen", "0"]).exits(2).says("holds no release");
    Workspace::new().run(&["serve", "--listen", "0"]).exits(2).says("has published nothing");
}

#[test]
fn scorecards_are_served_described_and_carried_by_the_tools() {
    let workspace = scanned::market();
    workspace.publish("site");
    let server = Serving::start(workspace.sealgrade(&["serve"]));
    let described = server.get("/openapi.json").json();
    for route in ["/scans/{slug}.json", "/scans/{slug}.{badge}.svg", "/board.json"] {
        let get = &described["paths"][route]["get"];
        assert_eq!(get["parameters"].as_array().map_or(0, Vec::len), route.matches('{').count(), "{route}");
        let got = server.get(&route.replace("{slug}", "good").replace("{badge}", "verified"));
        assert!(get["responses"]["200"]["content"].get(got.header("content-type")).is_some(), "{route}");
    }
    for path in ["scans/good.html", "board.html", "ranks.js", "scorecards/site.access.real_404.html"] {
        assert!(server.get(&format!("/{path}")).body == fs::read(workspace.path("site").join(path)).unwrap(), "{path}");
    }
    let card = |slug| call(&server, "get_card", json!({"slug": slug}))["card"].take();
    let (good, plain) = (card("good"), card("plain"));
    assert_eq!((&good["scorecards"]["manifest"]["score"], &good["scan"]["verified"]), (&json!(67), &json!(true)));
    assert_eq!((&plain["scorecards"], &plain["scan"]), (&json!({}), &Value::Null));
    assert_eq!(call(&server, "find_cards", json!({"query": "poor"}))["cards"][0]["scores"], json!({"manifest": 8}));
}

#[test]
fn each_new_release_is_served_whole_with_no_restart() {
    let (workspace, server) = served();
    assert_eq!(call(&server, "get_card", json!({"slug": "later"}))["error"]["code"], "not_found");
    workspace.admit("later", &listing("later", &keyed_vendor()));
    thread::scope(|scope| {
        let publishing = scope.spawn(|| ["site", "site", "site", "moved"].map(|folder| workspace.publish(folder)));
        while !publishing.is_finished() {
            assert_eq!(server.get("/cards/acme.json").json()["slug"], "acme");
        }
    });
    assert_eq!(server.get("/checkpoint").body, fs::read(workspace.path("moved/checkpoint")).unwrap());
    assert_eq!(call(&server, "get_card", json!({"slug": "later"}))["error"]["code"], "pending");
    assert_eq!(server.get("/healthz").status, 200);
    fs::remove_dir_all(workspace.path("moved")).unwrap();
    assert_eq!(server.get("/healthz").status, 503);
}

#[test]
fn the_server_earns_an_a_plus_both_ways_and_can_be_mirrored() {
    let (workspace, server) = served();
    for (path, job) in [("mcp", ["--tool", "find_cards"]), ("index.json", ["--method", "GET"])] {
        let url = format!("{}{path}", server.url);
        workspace.run_outside(&["check", &url, "--loopback", "--min", "A+", job[0], job[1]]).succeeds();
    }
    workspace.run_outside(&["mirror", &server.url, "--key", &workspace.key(), "--out", "copy"]).succeeds();
}

#[test]
fn a_wrong_mcp_request_gets_its_own_code() {
    let (_workspace, server) = served();
    let request = |method: &str, version: &str| {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}});
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"_meta": meta}}).to_string()
    };
    let cases = [
        ("{".to_owned(), "2026-07-28", "ping", 400, -32700),
        ("[]".to_owned(), "2025-03-26", "ping", 400, -32600),
        (request("prompts/list", "2026-07-28"), "2026-07-28", "prompts/list", 404, -32601),
        (request("tools/list", "2026-07-28"), "2026-07-28", "tools/call", 400, -32020),
        (request("tools/list", "2099-01-01"), "2099-01-01", "tools/list", 400, -32022),
    ];
    for (body, version, method, status, code) in cases {
        let headers = [JSON, &format!("mcp-protocol-version: {version}"), &format!("mcp-method: {method}")];
        let got = server.send("POST /mcp", &headers, body.as_bytes());
        assert_eq!((got.status, &got.json()["error"]["code"]), (status, &json!(code)), "{body}");
    }
}

#[cfg(unix)]
#[test]
fn the_demo_serves_its_cards_until_it_is_told_to_stop() {
    use rustix::process::{Pid, Signal, kill_process};

    let scratch = Workspace::uninitialised();
    let mut server = Serving::start(scratch.sealgrade(&["demo", "--serve", "--out", "demo"]));
    let cases = [
        ("find_cards", json!({"min_letter": "A"}), json!(["pennypost", "nodmail"])),
        ("find_cards", json!({"query": "EMAIL rope"}), json!(["velvet-rope"])),
        ("compare_vendors", json!({"job_key": "email-send", "limit": 2, "offset": 2}), json!(["keyring", "cardstock"])),
    ];
    for (tool, arguments, slugs) in cases {
        let found = call(&server, tool, arguments);
        assert_eq!(
            found["cards"].as_array().unwrap().iter().map(|card| card["slug"].clone()).collect::<Value>(),
            slugs
        );
    }
    kill_process(Pid::from_child(&server.process), Signal::TERM).unwrap();
    assert!(server.process.wait().unwrap().success());
}
