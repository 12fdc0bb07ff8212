//! Servers that stop in the middle of a large body hold nothing that another vendor's large bodies need.

use std::io::Write;
use std::process::Stdio;

use sealgrade_log::Digest;
use serde_json::json;

use crate::hostile::{keyed_vendor, listing, mcp_reply};
use crate::support::stall::{Stall, eventually};
use crate::support::{Reply, Server, Workspace, mcp_listing};

/// More than any limit that probes share.
const STALLED: usize = 10;
const ZSTD_HEAD: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Encoding: zstd\r\n\r\n";

/// A zstd frame in two parts, of which the first decodes to all of `first`.
fn zstd(first: &str, rest: &str) -> (Vec<u8>, Vec<u8>) {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(24).unwrap();
    encoder.write_all(first.as_bytes()).and_then(|()| encoder.flush()).unwrap();
    let first = std::mem::take(encoder.get_mut());
    encoder.write_all(rest.as_bytes()).unwrap();
    (first, encoder.finish().unwrap())
}

/// An MCP server whose list of tools is a large compressed stream, and whose site has a large document of each kind.
fn vendor_with_large_bodies(text: &str) -> Server {
    let vendor = Server::start();
    let (first, rest) = zstd(text, "");
    vendor.route(
        "GET /auth.md",
        Reply::bytes(200, "text/plain", [first, rest].concat()).header("Content-Encoding", "zstd"),
    );
    vendor.route("GET /llms.txt", Reply::text(200, text));
    let description = text.to_owned();
    vendor.route_with("POST /mcp", move |request| {
        let (message, tools) = (request.json(), json!({"tools": [{"name": "send", "description": description}]}));
        if message["method"] != "tools/list" {
            return mcp_reply(request, "large", |_| tools.clone());
        }
        let event = format!("data: {}\n\n", json!({"jsonrpc": "2.0", "id": message["id"], "result": tools}));
        let head = ZSTD_HEAD.replace("text/plain", "text/event-stream");
        Stall::default().between([head.into_bytes(), zstd(&event, "").0].concat(), "")
    });
    vendor
}

#[test]
fn a_vendor_is_sealed_while_others_stall_and_theirs_are_read_whole_later() {
    let text: String = (0..40_000).map(|number| format!("{number}\n")).collect();
    let (comments, event) = (": ping\n\n".repeat(25_000), "data: the end\n\n");
    let events_head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n";
    let compressed = |head: &str, (first, rest): (Vec<u8>, Vec<u8>)| ([head.into(), first].concat(), rest);
    // The two parts of each response, and the body that is sealed.
    let cases = [
        (compressed(ZSTD_HEAD, zstd(&text, "the end")), format!("{text}the end")),
        (
            (format!("{}{text}", ZSTD_HEAD.replace("zstd", "identity")).into(), "the end".into()),
            format!("{text}the end"),
        ),
        ((format!("{events_head}{comments}").into(), event.into()), event.into()),
        (compressed(&ZSTD_HEAD.replace("text/plain", "text/event-stream"), zstd(&comments, event)), event.into()),
    ];
    for (row, ((first, rest), body)) in cases.into_iter().enumerate() {
        let (stalling, stall, workspace) = (keyed_vendor(), Stall::default(), Workspace::new());
        stalling.route("GET /openapi.json", stall.between(first, rest));
        let slugs: Vec<_> = (0..STALLED).map(|number| format!("stalled-{number}")).collect();
        slugs
            .iter()
            .for_each(|slug| drop(workspace.write(&format!("submitted/{slug}.toml"), listing(slug, &stalling))));
        workspace.run(&["admit", "submitted"]).succeeds();
        let mut probing = workspace.sealgrade(&["probe"]).stdout(Stdio::null()).spawn().unwrap();
        eventually(|| stall.held() == STALLED);

        let vendor = vendor_with_large_bodies(&text);
        workspace.admit("large", &mcp_listing("large", &vendor.url("/mcp"), "send"));
        workspace.run(&["probe", "large"]).succeeds().says("1 settled");
        assert_eq!(stall.abandoned(), 0, "row {row}");
        stall.end();
        assert!(probing.wait().unwrap().success());

        let release = workspace.publish_verified();
        let sealed = |slug: &str, path: &str| {
            let mut exchanges = release.exchanges(slug).into_iter();
            let exchange = exchanges.find(|it| it["request"]["url"].as_str().unwrap().ends_with(path)).unwrap();
            exchange["result"]["response"]["body"].clone()
        };
        assert_eq!(sealed("large", "/auth.md")["digest"], Digest::of(text.as_bytes()).to_string());
        assert!(release.exchanges("large").iter().all(|exchange| exchange["result"]["response"].is_object()));
        for slug in &slugs {
            assert_eq!(sealed(slug, "/openapi.json")["digest"], Digest::of(body.as_bytes()).to_string(), "row {row}");
        }
    }
}
