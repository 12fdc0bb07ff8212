//! A value that the log does not have still goes out in the request that needs it, and the letter is what it would be.

use serde_json::{Value, json};

use crate::support::{Release, Reply, Server, Workspace, files_holding, http_listing, mcp_listing, scanned};

const TOKEN: &str = "zq7M00x9SECRETa1b2c3";
const TENANTS: [&str; 2] = ["550e8400-e29b-41d4-a716-446655440000", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"];

fn probed(listing: &str) -> (Workspace, Release) {
    let workspace = Workspace::new();
    workspace.admit("acme", listing);
    workspace.probe();
    let release = workspace.publish_verified();
    assert_eq!(files_holding(&release.folder, TOKEN), Vec::<std::path::PathBuf>::new());
    (workspace, release)
}

fn job_at(server: &Server) -> String {
    http_listing("acme", "POST", &server.url("/v1/send"))
}

/// OAuth for the job at `/v1/NAME`, with everything under a tenant's id and a token wherever one fits.
fn serve_tenant(server: &Server, name: &str, tenant: &'static str) {
    let at = |path: &str| server.url(&format!("/{tenant}{path}"));
    let challenge = format!(r#"Bearer resource_metadata="{}", scope="{TOKEN}/a+b""#, at(&format!("/meta?k={TOKEN}")));
    server.route(&format!("POST /v1/{name}"), Reply::empty(401).header("WWW-Authenticate", &challenge));
    let resource = json!({"resource": at(&format!("/api?r={TOKEN}%2F")), "authorization_servers": [at("")]});
    server.route(&format!("GET /{tenant}/meta"), Reply::json(200, resource));
    let metadata = json!({
        "issuer": at(""), "authorization_endpoint": at("/authorize?p=signin"), "registration_endpoint": at("/register"),
        "grant_types_supported": ["authorization_code", "refresh_token"], "code_challenge_methods_supported": ["S256"],
    });
    server.route(&format!("GET /.well-known/oauth-authorization-server/{tenant}"), Reply::json(200, metadata));
    server.route(&format!("POST /{tenant}/register"), Reply::json(201, json!({"client_id": name})));
    server.route(&format!("GET /{tenant}/authorize"), Reply::html(200, "Allow?"));
}

#[test]
fn each_tenant_of_one_server_gets_whole_requests_and_one_client_of_its_own() {
    let (server, workspace) = (Server::start(), Workspace::new());
    for (name, tenant) in ["one", "two"].into_iter().zip(TENANTS) {
        serve_tenant(&server, name, tenant);
        workspace.admit(name, &http_listing(name, "POST", &server.url(&format!("/v1/{name}"))));
    }
    workspace.probe();
    workspace.run(&["probe", "one", "two"]).succeeds();
    let release = workspace.publish_verified();

    for (name, tenant) in ["one", "two"].into_iter().zip(TENANTS) {
        assert_eq!(server.requests_to(&format!("GET /{tenant}/meta"))[0].query, format!("k={TOKEN}"));
        let registrations = server.requests_to(&format!("POST /{tenant}/register"));
        assert_eq!((registrations.len(), &registrations[0].json()["scope"]), (1, &json!(format!("{TOKEN}/a+b"))));
        let asked = server.requests_to(&format!("GET /{tenant}/authorize"));
        let sent = ["p", "client_id", "scope", "resource"].map(|name| asked[1].parameter(name).unwrap());
        assert_eq!(
            sent,
            ["signin", name, &format!("{TOKEN}/a+b"), &server.url(&format!("/{tenant}/api?r={TOKEN}%2F"))]
        );
        assert!(release.card(name).contains("consent"), "{}", release.card(name));
        assert!([tenant, TOKEN].iter().all(|held| files_holding(&release.folder, held).is_empty()));
    }
}

#[test]
fn redirects_that_differ_only_in_what_is_held_are_no_loop_and_send_no_user_info() {
    let server = Server::start();
    let with_user = server.url("/v1/send?step=2").replace("://", &format!("://admin:{TOKEN}@"));
    server.route_with("POST /v1/send", move |request| match request.query.as_str() {
        "" => Reply::redirect(307, "?step=1"),
        "step=1" => Reply::redirect(307, &with_user),
        _ => Reply::json(200, json!({"id": 1})),
    });
    let (_workspace, release) = probed(&job_at(&server));
    assert_eq!(release.twin("acme")["job_status"], "reachable");
    assert!(server.requests().iter().all(|request| request.header("authorization").is_none()));
    assert!(server.requests_to("POST /v1/send").iter().any(|request| request.query == "step=2"));
}

#[test]
fn a_redirect_to_sign_in_is_known_by_a_value_that_is_held() {
    for target in ["/in?next=%2Fv1%2Fsend%3Ft%3DTOKEN", "/index.php?r=site/login&t=TOKEN", "/login-TOKEN"] {
        let server = Server::start();
        server.route("POST /v1/send", Reply::redirect(307, "/v2/send"));
        server.route("POST /v2/send", Reply::redirect(302, &target.replace("TOKEN", TOKEN)));
        let (_workspace, release) = probed(&job_at(&server));
        assert!(release.card("acme").contains("hand_over_key"), "{target}: {}", release.card("acme"));
    }
}

#[test]
fn a_cursor_goes_back_as_it_came() {
    let (server, cursor) = (Server::start(), format!("\"{TOKEN}\\é"));
    server.route_with("POST /mcp", move |request| {
        let message = request.json();
        let result = match (message["method"].as_str(), &message["params"]["cursor"]) {
            (Some("tools/list"), Value::Null) => json!({"tools": [], "nextCursor": cursor}),
            (Some("tools/list"), sent) if *sent == cursor => json!({"tools": [{"name": "send"}]}),
            (Some("tools/list"), _) => json!({"tools": []}),
            _ => json!({"supportedVersions": ["2026-07-28"], "content": []}),
        };
        Reply::json(200, json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))
    });
    let (_workspace, release) = probed(&mcp_listing("acme", &server.url("/mcp"), "send"));
    assert_eq!(release.twin("acme")["job_status"], "reachable");
}

#[test]
fn a_cookie_that_a_link_repeats_is_sent_back_and_stored_nowhere_however_many_came_before() {
    const COOKIE: &str = "tulip2026";
    for crowd in [0, 5] {
        let server = Server::start();
        server.route("POST /v1/send", Reply::empty(401));
        server.route_with("GET /llms.txt", move |request| {
            let round: usize = request.parameter("round").map_or(0, |round| round.parse().unwrap());
            let cookies = (0..60).map(|number| format!("c{number}=crowd{round}x{number}of60"));
            match round < crowd {
                true => cookies.fold(Reply::redirect(302, &format!("?round={}", round + 1)), |reply, cookie| {
                    reply.header("Set-Cookie", &cookie)
                }),
                false => Reply::text(200, &format!("[API docs](/{COOKIE}/api.md)"))
                    .header("Set-Cookie", &format!("s={COOKIE}")),
            }
        });
        let (workspace, release) = probed(&job_at(&server));
        assert!(
            [release.folder, workspace.evidence("kept")].iter().all(|folder| files_holding(folder, COOKIE).is_empty())
        );
        let links: Vec<_> = server.requests().into_iter().filter(|request| request.path.ends_with("/api.md")).collect();
        assert!(links.len() == 1 && links[0].path == format!("/{COOKIE}/api.md"), "{links:?}");
    }
}

#[test]
fn a_path_that_spells_out_a_url_has_a_place_of_its_own() {
    let (site, other) = (scanned::poor_site(), Server::start());
    // The path's segments are public, so the sealed path is the whole URL.
    let (elsewhere, spelled_out) = (other.url("/feed"), site.url(&format!("/{}", other.url("/feed"))));
    let link = |href: &str| format!("<link rel=alternate type=application/rss+xml href='{href}'>");
    site.route("GET /", Reply::html(200, &(link(&spelled_out) + &link(&elsewhere))));
    let listing = format!("documents = ['{spelled_out}']\n{}", scanned::listing("acme", &site, &["discoverability"]));
    let (_workspace, release) = probed(&listing);
    assert_eq!(other.requests_to("GET /feed").len(), 1);
    assert!(release.records_of("probe_end").iter().all(|end| end["body"]["ending"] == "complete"));
}

#[test]
fn a_host_with_a_token_or_a_cookies_value_in_it_is_still_the_one_asked() {
    for (cookie, label) in
        [("us-east-1", "us-east-1"), ("pod7shard42", "pod7shard42"), ("none", "zq7m00x9secreta1b2c3")]
    {
        let server = Server::start();
        let (host, job) = (format!("{label}.id.localhost"), server.url("/v1/send"));
        let issuer = format!("http://{host}:{}", server.port());
        server.route("POST /v1/send", Reply::empty(401).header("Set-Cookie", &format!("where={cookie}")));
        let resource = json!({"resource": job, "authorization_servers": [issuer]});
        server.route("GET /.well-known/oauth-protected-resource", Reply::json(200, resource));
        let metadata = json!({"issuer": issuer, "agent_auth": {"identity_types_supported": ["anonymous"]}});
        server.route(&format!("GET {host}/.well-known/oauth-authorization-server"), Reply::json(200, metadata));
        let (_workspace, release) = probed(&job_at(&server));
        assert!(!release.card("acme").contains("hand_over_key"), "{label}: {}", release.card("acme"));
        assert_eq!(files_holding(&release.folder, label).is_empty(), label != "us-east-1");
    }
}

#[test]
fn a_relative_redirect_from_a_long_url_goes_where_it_should() {
    let (server, folder) = (Server::start(), "/docs".repeat(220));
    server.route("POST /v1/send", Reply::redirect(307, &format!("{folder}/a")));
    server.route(&format!("POST {folder}/a"), Reply::redirect(307, "b"));
    server.route(&format!("POST {folder}/b"), Reply::json(200, json!({"id": 1})));
    assert_eq!(probed(&job_at(&server)).1.twin("acme")["job_status"], "reachable");
}
