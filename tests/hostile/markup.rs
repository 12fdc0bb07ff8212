//! A vendor's text is never interpreted as terminal escapes or as markup.

use serde_json::json;

use crate::hostile::mcp_reply;
use crate::support::{Reply, Server, Workspace, files_under, http_listing, mcp_listing};

/// Hostile text that a header can carry. `IN_BODIES` adds the characters that only a body can.
const IN_HEADERS: &str = "\u{9b}2J\u{202e}<script>alert(1)</script>]]>";
const IN_BODIES: &str = "\x1b[2J\x1b]0;title\x07\r\u{9b}2J\u{202e}\"'><script>alert(1)</script>]]>";

#[test]
fn escapes_and_markup_in_every_string_stay_text() {
    let vendor = Server::start();
    let (origin, text) = (vendor.url(""), IN_BODIES);
    let challenge =
        format!(r#"Bearer realm="{IN_HEADERS}", error="{IN_HEADERS}", scope="{IN_HEADERS}", X{IN_HEADERS}"#);
    let refusal = Reply::json(401, json!({"error": text, text: text})).header("WWW-Authenticate", &challenge);
    let resource = json!({"resource": origin, "authorization_servers": [origin, text], "scopes_supported": [text]});
    let server = json!({
        "issuer": origin, "authorization_endpoint": vendor.url("/authorize"), "token_endpoint": vendor.url("/token"),
        "registration_endpoint": vendor.url("/register"), "code_challenge_methods_supported": ["S256", text],
    });
    vendor.fallback(Reply::bytes(200, &format!("text/{IN_HEADERS}"), format!("[{text}](/{text}.md)")));
    vendor.route("POST /refuses", refusal);
    vendor.route("POST /succeeds", Reply::json(200, json!({text: text})));
    vendor.route("POST /redirects", Reply::redirect(307, &format!("x{IN_HEADERS}://{IN_HEADERS}")));
    vendor.route("GET /.well-known/oauth-protected-resource*", Reply::json(200, resource));
    vendor.route("GET /.well-known/oauth-authorization-server*", Reply::json(200, server));
    vendor.route("POST /register", Reply::json(201, json!({"client_id": text})));
    vendor.route("GET /authorize", Reply::json(400, json!({"error": text, "error_description": text})));
    vendor.route_with("POST /mcp", move |request| {
        mcp_reply(request, text, |_| json!({"tools": [{"name": text}, {"name": "send", "description": text}]}))
    });

    let workspace = Workspace::new();
    let mut runs = Vec::new();
    for slug in ["refuses", "succeeds", "redirects", "mcp"] {
        let url = vendor.url(&format!("/{slug}"));
        let listing = if slug == "mcp" { mcp_listing(slug, &url, "send") } else { http_listing(slug, "POST", &url) };
        runs.push(workspace.admit(slug, &listing));
        let file = format!("submitted/{slug}.toml");
        runs.push(workspace.run_outside(&["check", &file, "--loopback"]));
        runs.push(workspace.run_outside(&["check", &file, "--loopback", "--json"]));
    }
    runs.push(workspace.probe());
    let release = workspace.publish_verified();
    runs.extend([workspace.verify(&release, &[]), workspace.verify(&release, &["--json"])]);

    assert!(release.records().iter().any(|record| record.to_string().contains("<script>alert")));
    let steers = |c: char| c.is_control() && c != '\n' || c == '\u{202e}';
    for run in runs {
        assert!(matches!(run.code, Some(0 | 1)), "{run}");
        assert!(!run.stdout.contains(steers) && !run.stderr.contains(steers), "{:?}", run.to_string());
    }
    for file in files_under(&release) {
        if file.extension().is_some_and(|kind| ["html", "svg", "xml", "atom"].iter().any(|markup| kind == *markup)) {
            assert!(!std::fs::read_to_string(&file).unwrap().contains("<script>alert"), "{}", file.display());
        }
    }
}
