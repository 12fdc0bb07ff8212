//! A random token is planted in some header, URL or body of a generated vendor or site, and looked for in the release.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::support::generating::batch;
use crate::support::{Reply, Request, Server, Workspace, files_holding, scanned};

/// What follows an origin. `TOKEN` is replaced here and in all that follows.
const URLS: [&str; 12] = [
    "PATH?key=TOKEN",
    "PATH?a=1&next=%2Fa%3Ft%3DTOKEN",
    "PATH?TOKEN",
    "PATH?TOKEN=1",
    "PATH#TOKEN",
    "PATH;s=TOKEN",
    "/TOKENPATH",
    "/(S(TOKEN))PATH",
    "/TOKEN/..PATH",
    "/u/TOKEN@corp.examplePATH",
    "/docs/TOKEN.json",
    "USERPATH",
];
const HEADERS: [&str; 31] = [
    "Allow",
    "Cf-Mitigated",
    "Content-Language",
    "Content-Location",
    "Content-Type",
    "ETag",
    "Grpc-Status",
    "Link",
    "Location",
    "Mcp-Session-Id",
    "Payment-Required",
    "RateLimit",
    "RateLimit-Remaining",
    "Refresh",
    "Retry-After",
    "Server",
    "Set-Cookie",
    "Sg-Captcha",
    "Strict-Transport-Security",
    "WWW-Authenticate",
    "WWW-Authenticate",
    "X-Amzn-ErrorType",
    "X-Amzn-Remapped-WWW-Authenticate",
    "X-Amzn-Waf-Action",
    "X-Dd-B",
    "X-RateLimit-Remaining",
    "X-Request-Id",
    "X-Robots-Tag",
    "X-Sucuri-Block",
    "X-Vercel-Mitigated",
    "Content-Disposition",
];
const VALUES: [&str; 12] = [
    "TOKEN",
    "text/TOKEN; charset=TOKEN; x=TOKEN",
    "Bearer TOKEN",
    r#"Bearer realm="TOKEN", scope="send TOKEN", error_description="TOKEN", TOKEN=1"#,
    r#"Bearer resource_metadata="URL""#,
    r#"L402 token="TOKEN", invoice="lnbc1TOKEN""#,
    r#"{"x402Version": 2, "error": "TOKEN"}"#,
    "<URL>; rel=service-desc; title=TOKEN",
    "max-age=1; r=0; id=TOKEN",
    "cloudflare TOKEN",
    "UnauthorizedException:http://TOKEN/",
    "URL",
];
const PAGE: &str = r#"<!doctype html><html lang="§en§"><title>§Acme§</title><link rel=canonical href="§/§">
    <link rel=alternate type=application/rss+xml href="§/feed§"><link rel=alternate type=text/markdown href="§/a.md§">
    <link rel=service-desc href="§/spec.json§"><meta http-equiv=refresh content="0; url=§/home§">
    <script type=application/ld+json>{"@type": ["Product", "§Thing§"], "offers": {"price": "§9§"}}</script>
    <a href="§/products/mug§">Mug</a><a href="§/collections/all§">All</a>"#;
const TOOLS: &str = r#"{"tools": [{"name": "§other§"}], "nextCursor": "§next§", "protocolVersion": "§2025-06-18§"}"#;

/// A route's usual answer. Each text between two `§` is a spot for a token, and is a URL if it starts with `/`.
struct Usual(&'static str, u16, &'static str);

const OF_A_PROBE: [Usual; 11] = [
    Usual("POST /v1/send", 401, r#"{"error": {"code": "§no_key§", "§message§": "§no§"}}"#),
    Usual("POST /v1/open", 200, r#"{"§patients§": {"§id§": "§1§"}}"#),
    Usual("POST /mcp", 200, TOOLS),
    Usual(
        "GET /.well-known/oauth-protected-resource",
        200,
        r#"{"resource": "§/§", "authorization_servers": ["§/§", "§/b§"], "scopes_supported": ["§send§"]}"#,
    ),
    Usual(
        "GET /.well-known/oauth-authorization-server",
        200,
        r#"{"issuer": "§/§", "authorization_endpoint": "§/authorize§", "registration_endpoint": "§/register§",
            "token_endpoint": "§/token§", "revocation_endpoint": "§/revoke§", "scopes_supported": ["§send§"],
            "pushed_authorization_request_endpoint": "§/push§", "require_pushed_authorization_requests": true,
            "code_challenge_methods_supported": ["§plain§"]}"#,
    ),
    Usual("POST /register", 201, r#"{"client_id": "c", "client_secret": "§s§", "grant_types": ["§implicit§"]}"#),
    Usual("POST /push", 201, r#"{"request_uri": "urn:§request§"}"#),
    Usual("GET /authorize", 200, "<html>§Allow§"),
    Usual("GET /llms.txt", 200, "- [API docs](§/docs/api.md§)\n- §/docs/more.md§"),
    Usual("GET /openapi.json", 200, r#"{"openapi": "3.1.0", "paths": {"/v1/send": {"$ref": "§/send.json§"}}}"#),
    Usual("GET /billing", 200, "<html>§Pay§"),
];
const OF_A_SCAN: [Usual; 3] = [
    Usual("GET /", 200, PAGE),
    Usual("GET /robots.txt", 200, "User-agent: §*§\nAllow: /\nSitemap: §/map.xml§"),
    Usual("GET /.well-known/ai-agent.json", 200, r#"{"name": "§Acme§", "api": "§/api§"}"#),
];

#[derive(Clone, Debug)]
enum Spot {
    Header(&'static str, &'static str),
    Redirect,
    /// Every spot in the body that this picks out of two.
    Body(u32),
}

#[derive(Clone, Debug)]
struct Plant {
    token: String,
    route: Index,
    spot: Spot,
    url: &'static str,
}

fn plants() -> impl Strategy<Value = Vec<Plant>> {
    let token = "[0-9a-f]{24}|[0-9A-Za-z]{20}|[0-9A-Za-z_-]{22}|[0-9a-z]{20}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    let spot = prop_oneof![
        3 => (select(&HEADERS), select(&VALUES)).prop_map(|(name, value)| Spot::Header(name, value)),
        1 => Just(Spot::Redirect),
        2 => any::<u32>().prop_map(Spot::Body),
    ];
    let plant = (token, any::<Index>(), spot, select(&URLS));
    prop::collection::vec(plant.prop_map(|(token, route, spot, url)| Plant { token, route, spot, url }), 6)
}

impl Plant {
    fn url(&self, origin: &str, path: &str) -> String {
        let url = match self.url.strip_prefix("USER") {
            Some(rest) => origin.replace("://", "://admin:TOKEN@") + rest,
            None => format!("{origin}{}", self.url),
        };
        url.replace("PATH", path).replace("TOKEN", &self.token)
    }
}

fn answer(Usual(route, status, body): &Usual, plants: &[Plant], origin: &str, request: &Request) -> Reply {
    let pieces = body.split('§').enumerate().map(|(number, piece)| {
        let is_picked = |plant: &&Plant| matches!(plant.spot, Spot::Body(spots) if spots >> (number / 2) & 1 == 1);
        match (number % 2 == 1, plants.iter().find(is_picked), piece.starts_with('/')) {
            (true, Some(plant), true) => plant.url(origin, piece),
            (true, Some(plant), false) => plant.token.clone(),
            (true, None, true) => format!("{origin}{piece}"),
            _ => piece.to_owned(),
        }
    });
    let mut body: String = pieces.collect();
    if *route == "POST /mcp" {
        let result: Value = serde_json::from_str(&body).unwrap();
        body = json!({"jsonrpc": "2.0", "id": request.json()["id"], "result": result}).to_string();
    }
    let kind = if body.starts_with('<') { "text/html" } else { "text/plain" };
    let redirect = plants.iter().find(|plant| matches!(plant.spot, Spot::Redirect));
    let reply = match redirect.filter(|_| request.query.is_empty()) {
        Some(plant) => Reply::redirect(307, &plant.url(origin, &request.path)),
        None => Reply::bytes(*status, kind, body),
    };
    plants.iter().fold(reply, |reply, plant| match plant.spot {
        Spot::Header(name, value) => {
            reply.header(name, &value.replace("URL", &plant.url(origin, "/meta")).replace("TOKEN", &plant.token))
        }
        _ => reply,
    })
}

fn assert_none_is_published(vendors: usize, usual: &'static [Usual], listing: impl Fn(&str, &Server) -> String) {
    let (workspace, vendors) = (Workspace::new(), batch(vendors, plants()));
    let serve = |(number, plants): (usize, &Vec<Plant>)| {
        let (server, slug) = (Server::start(), format!("vendor-{number}"));
        for (position, one) in usual.iter().enumerate() {
            let here: Vec<_> =
                plants.iter().filter(|plant| plant.route.index(usual.len()) == position).cloned().collect();
            let origin = server.url("");
            server.route_with(one.0, move |request| answer(one, &here, &origin, request));
        }
        workspace.write(&format!("submitted/{slug}.toml"), listing(&slug, &server));
        server
    };
    let _servers: Vec<_> = vendors.iter().enumerate().map(serve).collect();
    workspace.run(&["admit", "submitted"]).succeeds();
    workspace.probe();
    let release = workspace.publish_verified();

    let endings = release.records_of("probe_end");
    assert!(endings.len() >= vendors.len() && endings.iter().all(|end| end["body"]["ending"] == "complete"));
    let files = crate::support::files_under(&release.folder).into_iter().map(|file| std::fs::read(file).unwrap());
    let published = String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).to_lowercase();
    assert!(published.matches("(held)").count() > vendors.len(), "the grammar has grown narrow");
    for plant in vendors.iter().flatten() {
        let (token, route) = (&plant.token, usual[plant.route.index(usual.len())].0);
        let is_published = published.contains(&token.to_lowercase());
        assert!(!is_published, "{route}: {plant:?} is in {:?}", files_holding(&release.folder, token));
    }
}

#[test]
fn no_token_in_a_vendors_answers_is_published() {
    assert_none_is_published(80, &OF_A_PROBE, |slug, server| {
        let (open, mcp, billing) = (server.url("/v1/open"), server.url("/mcp"), server.url("/billing"));
        crate::support::http_listing(slug, "POST", &server.url("/v1/send"))
            + &format!(
                "[[interfaces]]\nid = 'open'\nkind = 'http'\nmethod = 'POST'\nurl = '{open}'\nsource = '{open}'\n"
            )
            + &format!("[[interfaces]]\nkind = 'mcp'\ntool = 'send'\nurl = '{mcp}'\nsource = '{mcp}'\n")
            + &format!("[[pages]]\nrole = 'checkout'\nurl = '{billing}'\n")
    });
}

#[test]
fn no_token_in_a_sites_answers_is_published() {
    assert_none_is_published(24, &OF_A_SCAN, |slug, server| {
        scanned::listing(slug, server, &["discoverability", "manifest", "site"])
    });
}
