//! The served site as a browser and an agent meet it.

use serde_json::{Value, json};
use url::Url;

use super::{HTML, Operator};
use crate::site::page::Page;
use crate::support::{Serving, scanned};

fn call(server: &Serving, tool: &str, arguments: Value) -> Value {
    let call =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
    server.send("POST /mcp", &["content-type: application/json"], call.to_string().as_bytes()).json()["result"]["structuredContent"].take()
}

#[test]
fn a_browser_gets_a_page_with_working_links_at_any_wrong_address() {
    let operator = Operator::with(|workspace| workspace.set("site_name", "Grades <b>"));
    let deep = "/a".repeat(40);
    let cases = [
        ("/nowhere", 404),
        ("/cards/", 404),
        ("/cards/nobody.html", 404),
        ("/a/b/c.json?q=1", 404),
        (&deep, 404),
        ("/scan/nonsense", 404),
        ("/scan/00000000000000000000/", 308),
        ("/report/no%20host", 404),
        ("/intake/items/1", 404),
        ("/mcp", 405),
        ("/%ff", 400),
    ];
    let base = Url::parse(&operator.server.url).unwrap();
    for (path, status) in cases {
        let (shown, given) = (operator.browse(path), operator.server.get(path));
        assert_eq!((shown.status, given.status), (status, status), "{path}");
        if status < 400 {
            continue;
        }
        assert_eq!((shown.header("content-type"), given.header("content-type")), (HTML, "application/problem+json"));
        assert!(shown.header("content-security-policy").starts_with("default-src 'none'"));
        let page = Page::html(path, &shown.text());
        assert!(page.text.contains("Grades <b>"), "{path}");
        assert_eq!(page.attributes().any(|one| one == ("input", "name", "q")), status == 404, "{path}");
        for (_, link) in page.urls() {
            let url = base.join(path).unwrap().join(link).unwrap();
            assert!(link.starts_with('#') || operator.browse(url.path()).status == 200, "{path}: {link}");
        }
    }
}

#[test]
fn the_operators_own_404_page_is_kept_and_served() {
    let operator = Operator::start();
    let workspace = &operator.workspace;
    let list = std::fs::read_to_string(workspace.path("site/.sealgrade-pages")).unwrap();
    // As in a folder that an earlier version published to.
    workspace.write("site/.sealgrade-pages", list.replace("404.html\n", ""));
    workspace.write("site/404.html", "<h1>Ours</h1>");
    for _ in 0..2 {
        workspace.publish("site");
        assert_eq!(operator.browse("/nowhere").text(), "<h1>Ours</h1>");
    }
    std::fs::remove_file(workspace.path("site/404.html")).unwrap();
    workspace.publish("site");
    assert!(operator.server.get("/404.html").text().contains("There is no such page"));
}

#[test]
fn the_served_site_is_ready_for_agents_by_its_own_scorecard() {
    let plain =
        Operator::with(|workspace| ["intake", "public_scans"].into_iter().for_each(|name| workspace.set(name, false)));
    for Operator { server, workspace, .. } in [&plain, &Operator::start()] {
        workspace.run_outside(&["scan", &server.url, "--loopback", "--scorecard", "site", "--min", "85"]).succeeds();
        assert!(server.get("/index.md").text().contains("| B+ | [acme]"));
    }
}

/// The rules are those of `schema.json` in modelcontextprotocol/experimental-ext-server-card.
#[test]
fn the_mcp_server_card_fits_its_schema() {
    let server = Operator::start();
    let got = server.server.send("GET /mcp/server-card", &["accept: application/mcp-server-card+json"], b"");
    let text = |shortest, longest| json!({"type": "string", "minLength": shortest, "maxLength": longest});
    let remote = json!({
        "required": ["type", "url"],
        "properties": {"type": {"enum": ["sse", "streamable-http"]}, "url": {"pattern": "^https?://\\S+$"}},
    });
    let rules = json!({
        "required": ["$schema", "description", "name", "version"],
        "properties": {
            "$schema": {"const": "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json"},
            "name": {"pattern": "^[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+$"},
            "description": text(1, 100), "version": text(0, 255), "remotes": {"items": remote},
        },
    });
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:rules", rules).unwrap();
    let compiled = compiler.compile("urn:rules", &mut schemas).unwrap();
    schemas.validate(&got.json(), compiled).unwrap();
    assert_eq!(got.header("content-type"), "application/mcp-server-card+json");
}

#[test]
fn an_agent_finds_a_card_by_url_gets_its_endpoint_and_has_a_site_scanned() {
    let (operator, site) = (Operator::start(), scanned::poor_site());
    let Operator { server, vendor, .. } = &operator;
    for (query, found) in [(vendor.url("/docs?a=1"), 1), ("messages".into(), 1), ("https://other.example/".into(), 0)] {
        assert_eq!(call(server, "find_cards", json!({"query": query}))["total"], found, "{query}");
    }
    let card = call(server, "get_card", json!({"slug": "acme"}))["card"].take();
    assert_eq!(
        (&card["endpoint"]["method"], &card["endpoint"]["url"]),
        (&json!("POST"), &json!(vendor.url("/v1/send")))
    );
    assert_eq!((&card["docs_url"], &card["paused"]), (&json!(vendor.url("/docs/send")), &json!(false)));

    let id = call(server, "scan_site", json!({"url": site.url("/")}))["id"].take();
    operator.ended(id.as_str().unwrap());
    assert_eq!(call(server, "get_scan", json!({"id": id}))["scores"]["manifest"], 8);
    assert_eq!(call(server, "scan_site", json!({"url": "no site"}))["error"]["code"], "invalid_arguments");
    assert_eq!(call(server, "get_scan", json!({"id": "../x"}))["error"]["code"], "not_found");
}
