//! What a vendor run sends, and that its output leaks none of the account holder's data or the server's.

use std::fs;
use std::io::Write;
use std::sync::{Arc, Mutex, mpsc};

use serde_json::{Value, json};

use super::{ANSWER, ARGUMENT, BUNDLE, Claimed, KEY, vendor_run};
use crate::support::{ORIGIN, Reply, Request, Run, Server, Workspace, http_listing, mcp_listing};

const ACCOUNT: &str = "pr1vate-account";
const FORM: &str = "content_type = \"application/x-www-form-urlencoded\"\n";

/// Runs `vendor-run` and asserts its exit code, that it writes a bundle only on success, and that no secret is in the
/// bundle or the output.
#[track_caller]
fn run(workspace: &Workspace, listing: &str, flags: &[&str], code: i32) -> Run {
    let run = Run::of(&mut vendor_run(workspace, listing, ORIGIN, flags)).exits(code);
    let bundle = fs::read_to_string(workspace.path(BUNDLE)).ok();
    assert_eq!(bundle.is_some(), code == 0, "{run}");
    let all = format!("{}{}{}", run.stdout, run.stderr, bundle.unwrap_or_default());
    for secret in [KEY, ARGUMENT, ANSWER, ACCOUNT] {
        assert!(!all.contains(secret), "{secret} is in {all}");
    }
    run
}

/// The request's path, query, headers and body, joined into a single word.
fn echo(request: &Request) -> String {
    let all = format!("{ANSWER}{}{}{:?}{}", request.path, request.query, request.headers, request.json());
    all.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn with_echoes(reply: Reply, echo: &str) -> Reply {
    let names =
        ["Server", "Retry-After", "Mcp-Session-Id", "X-Amzn-ErrorType", "X-RateLimit-Limit", "Deprecation", "ETag"];
    let reply = names.iter().fold(reply, |reply, name| reply.header(name, echo));
    reply.header("Link", &format!("</{echo}>; rel=\"service-desc\"")).header("Set-Cookie", &format!("{echo}={echo}"))
}

#[test]
fn an_http_job_gets_the_key_and_the_arguments_where_it_takes_them() {
    let json = format!(r#"{{"n":1.50,"to":"{ARGUMENT}"}}"#);
    let cases: &[(&str, &str, &[&str], String)] = &[
        ("POST", "", &[], format!("?v=1 [Bearer {KEY}] [] {json}")),
        ("PUT", "", &["--key-header", "X-Api-Key"], format!("?v=1 [] [{KEY}] {json}")),
        ("POST", "", &["--key-prefix", "Basic "], format!("?v=1 [Basic {KEY}] [] {json}")),
        ("POST", "", &["--key-member", "k"], format!(r#"?v=1 [] [] {{"k":"{KEY}",{}"#, &json[1..])),
        ("POST", FORM, &["--key-member", "k"], format!("?v=1 [] [] k={KEY}&n=1.50&to={ARGUMENT}")),
        ("GET", "", &["--key-query", "k"], format!("?v=1&n=1.50&to={ARGUMENT}&k={KEY} [] [] ")),
    ];
    let (workspace, vendor) = (Workspace::uninitialised(), Server::start());
    vendor.fallback(Reply::json(200, json!({"id": ANSWER})));
    workspace
        .write("arguments.json", format!("\u{feff}{{\"to\": \"{ARGUMENT}\",\r\n\"n\": 1.50, \"id\": \"{ACCOUNT}\"}}"));
    for (method, more, flags, want) in cases {
        run(&workspace, &(http_listing("acme", method, &vendor.url("/{id}/send?v=1")) + more), flags, 0);
        let sent = vendor.requests().pop().unwrap();
        let [bearer, header] = ["authorization", "x-api-key"].map(|name| sent.header(name).unwrap_or_default());
        let found =
            format!("{} {}?{} [{bearer}] [{header}] {}", sent.method, sent.path, sent.query, sent.body.escape_ascii());
        assert_eq!(found.replace("\\\"", "\""), format!("{method} /{ACCOUNT}/send{want}"));
    }
    assert_eq!(vendor.requests().len(), cases.len(), "each job is done once");
}

#[test]
fn nothing_that_a_server_echoes_is_kept_or_printed() {
    let (workspace, vendor) = (Workspace::uninitialised(), Server::start());
    vendor.route_with("POST /v1/*", |request| {
        with_echoes(Reply::redirect(307, &format!("/on/{0}?{0}={0}", echo(request))), &echo(request))
    });
    let listing = http_listing("acme", "POST", &vendor.url("/v1/{id}"));
    for (status, fails, code) in [(200, false, 0), (200, true, 1), (400, true, 1), (401, true, 1), (500, true, 1)] {
        vendor.route_with("POST /on/*", move |request| {
            let echo = echo(request);
            let error = json!({"error": {"code": echo, "message": echo, "type": echo}, "ok": false});
            let reply = Reply::json(status, if fails { error } else { json!({"id": echo, &echo: [echo]}) });
            let challenge = format!("Bearer realm=\"{echo}\", resource_metadata=\"/{echo}\"");
            let reply = if status == 401 { reply.header("WWW-Authenticate", &challenge) } else { reply };
            with_echoes(reply, &echo).header("Location", &format!("/{echo}"))
        });
        for flags in [["--key-header", "X-Key"], ["--key-query", "k"], ["--key-member", "k"]] {
            let run = run(&workspace, &listing, &[flags, ["--placeholder", &format!("id={ACCOUNT}")]].concat(), code);
            run.says(&if fails { format!("status {status}") } else { "The job was done".into() });
        }
    }
}

#[test]
fn the_key_follows_a_redirect_only_within_its_origin() {
    let (workspace, vendor, other) = (Workspace::uninitialised(), Server::start(), Server::start());
    other.fallback(Reply::json(200, json!({})));
    vendor.route("* /moved/there", Reply::json(200, json!({})));
    for (method, flags) in
        [("POST", ["--key-header", "X-Key"]), ("GET", ["--key-query", "k"]), ("POST", ["--key-member", "k"])]
    {
        let listing = http_listing("acme", method, &vendor.url("acme.localhost/send"));
        for elsewhere in [other.url("acme.localhost/moved/there"), vendor.url("eu.acme.localhost/moved/there")] {
            for status in [302, 303, 307] {
                vendor.route("* /send", Reply::redirect(status, &elsewhere));
                run(&workspace, &listing, &flags, 1).says("another origin");
            }
        }
        assert!(other.requests().is_empty() && vendor.requests_to("* eu.acme.localhost/*").is_empty());

        vendor
            .route("* /send", Reply::redirect(308, "/moved/here"))
            .route("* /moved/here", Reply::redirect(307, "there"));
        run(&workspace, &listing, &flags, 0);
        let last = vendor.requests().pop().unwrap();
        assert!(last.path == "/moved/there" && echo(&last).contains(KEY), "{last:?}");
    }
}

/// An MCP server's reply. The job succeeds only with the right key and arguments.
fn mcp_reply(request: &Request, revision: &str) -> Value {
    let (message, echo) = (request.json(), echo(request));
    let is_the_job = echo.contains(KEY) && message["params"]["arguments"]["to"] == ARGUMENT;
    let result = match message["method"].as_str() {
        Some("server/discover") if revision == "2026-07-28" => json!({"supportedVersions": [revision, echo]}),
        Some("initialize") => json!({"protocolVersion": revision, "serverInfo": {"name": echo}}),
        Some("tools/call") => json!({"content": [{"type": "text", "text": echo}], "isError": !is_the_job}),
        _ => return json!({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": echo}}),
    };
    json!({"jsonrpc": "2.0", "id": message["id"], "result": result})
}

fn serve_mcp(vendor: &Server, revision: &'static str) {
    if revision != "2024-11-05" {
        vendor.route_with("POST /mcp", move |request| {
            with_echoes(Reply::json(200, mcp_reply(request, revision)), &format!("{KEY}{ANSWER}"))
        });
        return;
    }
    let replies: Arc<Mutex<Option<mpsc::Sender<Value>>>> = Arc::default();
    let stream = replies.clone();
    vendor.route("POST /mcp", Reply::empty(405)).route_with("POST /messages/*", move |request| {
        let _ = replies.lock().unwrap().as_ref().unwrap().send(mcp_reply(request, revision));
        Reply::empty(202)
    });
    let script = move |socket: &mut std::net::TcpStream| {
        let (sender, replies) = mpsc::channel();
        *stream.lock().unwrap() = Some(sender);
        write!(socket, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")?;
        write!(socket, "event: endpoint\ndata: /messages/{KEY}?s={ANSWER}\n\n")?;
        replies.iter().try_for_each(|reply| write!(socket, "event: message\ndata: {reply}\n\n"))
    };
    vendor.route("GET /mcp", Reply::raw(script));
}

#[test]
fn an_mcp_tool_is_called_in_each_revision_and_its_bundle_replays() {
    let claimed = Claimed::new();
    let (workspace, vendor) = (&claimed.workspace, &claimed.vendor);
    let listing = mcp_listing("acme", &vendor.url("acme.localhost/mcp"), "send");
    workspace.admit("acme", &listing);
    for revision in ["2026-07-28", "2025-06-18", "2024-11-05"] {
        serve_mcp(vendor, revision);
        workspace.write("arguments.json", json!({"to": ARGUMENT}).to_string());
        for flags in [["--key-prefix", "Bearer "], ["--key-query", "k"], ["--key-member", "k"]] {
            run(workspace, &listing, &[flags, ["--sign", "acme.key"]].concat(), 0);
            workspace.run(&["inbox", "add", BUNDLE]).succeeds();
        }
        workspace.write("arguments.json", json!({"cc": ARGUMENT}).to_string());
        run(workspace, &listing, &[], 1).says("The job failed");
    }
    assert_eq!(vendor.requests_to("DELETE /mcp")[0].header("mcp-session-id"), Some(format!("{KEY}{ANSWER}").as_str()));
    workspace.publish_verified();
}

#[test]
fn bad_input_is_refused_before_anything_is_sent_and_is_not_quoted() {
    let (workspace, vendor) = (Workspace::uninitialised(), Server::start());
    let listing = |method, path| http_listing("acme", method, &vendor.url(path));
    let (post, good) = (listing("POST", "/send"), format!(r#"{{"to": "{ARGUMENT}"}}"#));
    let cases: &[(&str, &str, &[&str], &str)] = &[
        (&post, &format!("\"{ARGUMENT}\""), &[], "not a JSON object"),
        (&post, &format!("{{\n\"to\": {ARGUMENT}}}"), &[], "line 2"),
        (&listing("GET", "/send"), &format!("[\"{ARGUMENT}\"]"), &[], "write a JSON object"),
        (&listing("GET", "/send?to=all"), &good, &[], "sets the parameter to"),
        (&listing("GET", "/send"), &good, &["--key-member", "k"], "no body"),
        (&listing("POST", "/{id}"), &good, &[], "--placeholder id=VALUE"),
        (&post, &good, &["--placeholder", ACCOUNT], "NAME=VALUE"),
        (&post, &good, &["--key-header", &format!("X-Key: {KEY}")], "only the name"),
        (&post, &good, &["--interface", "soap"], "its ids are http"),
        (&format!("{post}content_type = \"text/xml\""), &good, &[], "no interface that can be run"),
        (&post, &good, &["--sign", "missing.key"], "missing.key"),
        (&post, &good, &["--github"], "id-token: write"),
    ];
    for (listing, arguments, flags, reason) in cases {
        workspace.write("arguments.json", arguments);
        run(&workspace, listing, flags, 2).says(reason);
    }
    for key in [String::new(), format!("{KEY}\n{KEY}")] {
        let run = Run::of(vendor_run(&workspace, &post, ORIGIN, &[]).env("SEALGRADE_VENDOR_KEY", key));
        assert!(!run.exits(2).says("SEALGRADE_VENDOR_KEY").stderr.contains(KEY));
    }
    assert!(vendor.requests().is_empty());
}

#[test]
fn a_token_service_that_fails_or_redirects_leaves_a_bundle_that_can_be_signed() {
    let Claimed { workspace, vendor, issuer, listing } = Claimed::new();
    for reply in [Reply::redirect(302, &vendor.url("/token")), Reply::json(200, json!({"value": "x"}))] {
        issuer.server.route("GET /token", reply);
        let run = Run::of(vendor_run(&workspace, &listing, ORIGIN, &["--github"]).envs(issuer.environment()));
        run.exits(2).says("the token service gave no token");
        assert!(workspace.path(BUNDLE).exists() && vendor.requests_to("GET /token").is_empty());
    }
    workspace.run_outside(&["submit", BUNDLE, "--key-file", "acme.key", "--out", "signed.bundle"]).succeeds();
    workspace.run(&["inbox", "add", "signed.bundle"]).succeeds();
}

#[test]
fn a_job_is_not_done_if_its_bundle_could_not_be_written() {
    let (workspace, vendor) = (Workspace::uninitialised(), Server::start());
    let listing = workspace.write("run.toml", http_listing("acme", "POST", &vendor.url("/send")));
    let mut command = workspace.command("sealgrade");
    command.args(["vendor-run", &listing, "--origin", ORIGIN, "--loopback", "--out", "run.toml/run.bundle"]);
    command.args(["--arguments", &workspace.write("arguments.json", "{}")]).env("SEALGRADE_VENDOR_KEY", KEY);
    Run::of(&mut command).exits(2).says("cannot write");
    assert!(vendor.requests().is_empty());
}

#[test]
fn a_stateless_call_has_the_headers_that_its_schema_asks_for_and_outlasts_shed_load() {
    let claimed = Claimed::new();
    let (workspace, vendor) = (&claimed.workspace, &claimed.vendor);
    let listing = mcp_listing("acme", &vendor.url("acme.localhost/mcp"), "send");
    workspace.admit("acme", &listing);
    vendor.route_with("POST /mcp", |request| {
        let message = request.json();
        let mirrored = |name| json!({"x-mcp-header": name});
        let properties = json!({"to": mirrored("To"), "absent": mirrored("Absent"), "n": mirrored("N"),
            "where": {"properties": {"city": mirrored("City")}}});
        let result = match (message["method"].as_str(), &message["params"]) {
            (Some("tools/list"), params) if params["cursor"] == ANSWER => {
                json!({"tools": [{"name": "send", "inputSchema": {"properties": properties}}]})
            }
            (Some("tools/list"), _) => json!({"tools": [], "nextCursor": ANSWER}),
            (Some("tools/call"), params) if params["requestState"] == ACCOUNT => json!({"content": []}),
            (Some("tools/call"), _) => json!({"resultType": "input_required", "requestState": ACCOUNT}),
            _ => json!({"supportedVersions": ["2026-07-28"]}),
        };
        Reply::json(200, json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))
    });
    workspace.write("arguments.json", json!({"to": ARGUMENT, "n": 7, "where": {"city": "Zürich"}}).to_string());
    run(workspace, &listing, &["--sign", "acme.key"], 0);
    let call = vendor.requests().pop().unwrap();
    let sent = ["to", "absent", "n", "city"].map(|name| call.header(&format!("mcp-param-{name}")));
    assert_eq!(sent, [Some(ARGUMENT), None, Some("7"), Some("=?base64?WsO8cmljaA==?=")]);
    workspace.run(&["inbox", "add", BUNDLE]).succeeds();
    workspace.publish_verified();
}
