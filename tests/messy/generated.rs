//! Whatever a vendor does, its live probe or scan replays to the same card. `publish` writes what the live prober
//! stored, and `sealgrade-verify` derives it again from the log and the evidence, and compares the bytes.
//!
//! Each generated vendor is a correct one with some answers replaced. With wholly random answers, every probe would end
//! at its first request.

use std::collections::BTreeSet;
use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::messy::bodies::encoded;
use crate::messy::cases::{JOB, needs_key, x402};
use crate::messy::mcp::{SESSION, reply_to};
use crate::messy::oauth::behind_a_pointer;
use crate::support::generating::batch;
use crate::support::{Release, Reply, Server, Workspace, http_listing, scanned};

const STATUSES: [u16; 16] = [200, 200, 200, 200, 201, 202, 204, 302, 307, 400, 401, 402, 403, 404, 429, 503];
/// `ORIGIN` is replaced by the vendor's own origin, so that no header points to another server.
const HEADERS: [(&str, &str); 14] = [
    ("Content-Type", "application/json"),
    ("Content-Type", "text/html; charset=latin1"),
    ("Content-Type", "text/event-stream"),
    ("Content-Encoding", "gzip"),
    ("WWW-Authenticate", r#"Bearer scope=send, resource_metadata="ORIGIN/meta""#),
    ("WWW-Authenticate", r#"L402 token="t", invoice="lnbc1""#),
    ("Set-Cookie", "sid=c00kie-0f-a-visit"),
    ("Mcp-Session-Id", SESSION),
    ("Location", "/llms.txt"),
    ("Location", "ORIGIN/v1/send?token=c00kie-0f-a-visit"),
    ("Cf-Mitigated", "challenge"),
    ("Grpc-Status", "16"),
    ("Link", "</openapi.json>; rel=service-desc"),
    ("X-Robots-Tag", "noindex"),
];
const BODIES: [&str; 13] = [
    "",
    "POST ORIGIN/v1/send\n- [Reference](/openapi.json)\n- [MCP](ORIGIN/mcp)",
    "User-agent: *\nDisallow: /\nSitemap: ORIGIN/sitemap.xml",
    "<!doctype html><title>Café</title><a href=/products/mug>Mug</a><a href=/docs>Docs</a> c00kie-0f-a-visit",
    "<urlset><url><loc>ORIGIN/products/mug</loc></url></urlset>",
    r#"{"id": 1, "session": "c00kie-0f-a-visit"}"#,
    r#"{"error": {"code": "invalid_api_key"}}"#,
    r#"{"error": "invalid_client"}"#,
    r#"{"client_id": "other", "request_uri": "urn:1"}"#,
    r#"{"resource": "ORIGIN", "authorization_servers": ["ORIGIN/tenant"]}"#,
    r#"{"issuer": "ORIGIN", "authorization_endpoint": "/authorize", "agent_auth": {"identity_types_supported": ["anonymous"]}}"#,
    "openapi: 3.1.0\nsecurity: [{key: []}]\npaths: {/v1/send: {post: {}}}",
    "event: message\ndata: {\"jsonrpc\": \"2.0\", \"id\": 1, \"result\": {}}\n\n",
];
const OF_A_PROBE: [&str; 9] = [
    JOB,
    "* /mcp",
    "GET /llms.txt",
    "GET /openapi.json",
    "GET /meta",
    "GET /.well-known/oauth-*",
    "POST /register",
    "GET /authorize",
    "GET /billing",
];
const OF_A_SCAN: [&str; 8] = [
    "GET /",
    "GET /robots.txt",
    "GET /sitemap.xml",
    "GET /llms.txt",
    "GET /openapi.json",
    "GET /.well-known/*",
    "GET /products/mug",
    "GET /docs",
];

#[derive(Clone, Debug)]
enum Answer {
    Says { status: u16, headers: Vec<(&'static str, &'static str)>, body: &'static str, is_halved: bool },
    Packed(&'static str, &'static str),
    Offer,
    HangsUp,
}

/// How an interface behaves on the routes that no generated answer replaces.
#[derive(Clone, Copy, Debug)]
enum Habit {
    Open,
    Keyed,
    Oauth,
    Paid,
}

#[derive(Debug)]
struct Vendor {
    http: Habit,
    /// The MCP interface's behaviour, its protocol revision, and whether it answers with an event stream.
    mcp: Option<(Habit, &'static str, bool)>,
    answers: Vec<(&'static str, Answer)>,
}

fn answers(routes: &'static [&'static str], count: Range<usize>) -> impl Strategy<Value = Vec<(&'static str, Answer)>> {
    let headers = prop::collection::vec(select(&HEADERS), 0..3);
    let says = (select(&STATUSES), headers, select(&BODIES), prop::bool::weighted(0.1));
    let answer = prop_oneof![
        12 => says.prop_map(|(status, headers, body, is_halved)| Answer::Says { status, headers, body, is_halved }),
        1 => (select(&["gzip", "br", "zstd"]), select(&BODIES)).prop_map(|(coding, body)| Answer::Packed(coding, body)),
        1 => Just(Answer::Offer),
        1 => Just(Answer::HangsUp),
    ];
    prop::collection::vec((select(routes), answer), count)
}

fn vendors() -> impl Strategy<Value = Vendor> {
    let habit = || select(&[Habit::Open, Habit::Keyed, Habit::Oauth, Habit::Oauth, Habit::Paid]);
    let mcp = prop::option::of((habit(), select(&["2025-03-26", "2025-06-18", "2026-07-28"]), any::<bool>()));
    (habit(), mcp, answers(&OF_A_PROBE, 0..5)).prop_map(|(http, mcp, answers)| Vendor { http, mcp, answers })
}

impl Habit {
    fn refusal(self, server: &Server) -> Option<Reply> {
        let pointer = format!("Bearer resource_metadata=\"{}\"", server.url("/meta"));
        match self {
            Self::Open => None,
            Self::Keyed => Some(needs_key()),
            Self::Oauth => Some(needs_key().header("WWW-Authenticate", &pointer)),
            Self::Paid => Some(Reply::json(402, x402("eip155:8453"))),
        }
    }
}

impl Vendor {
    /// Starts the vendor's server, and returns it with the vendor's listing.
    fn serve(&self, slug: &str) -> (Server, String) {
        let server = Server::start();
        let (job, mcp) = (server.url("/v1/send"), server.url("/mcp"));
        let mut listing = http_listing(slug, "POST", &job);
        behind_a_pointer(&server);
        server.route("GET /llms.txt", Reply::text(200, &format!("POST {job}\nMCP {mcp}")));
        server.route("GET /billing", Reply::html(200, "Pay"));
        server.route(JOB, self.http.refusal(&server).unwrap_or(Reply::json(200, json!({"id": 1}))));
        if let Some((habit, revision, is_streamed)) = self.mcp {
            listing += &format!("[[interfaces]]\nkind = 'mcp'\ntool = 'send'\nurl = '{mcp}'\nsource = '{mcp}'\n");
            let refusal = habit.refusal(&server);
            server.route_with("POST /mcp", move |request| match (&refusal, reply_to(&request.json(), revision)) {
                (Some(refusal), _) if request.json()["method"] == "tools/call" => refusal.clone(),
                (_, Some(reply)) if is_streamed => Reply::bytes(200, "text/event-stream", format!("data: {reply}\n\n")),
                (_, Some(reply)) => Reply::json(200, reply).header("Mcp-Session-Id", SESSION),
                (_, None) => Reply::empty(202),
            });
        }
        listing += &format!("[[pages]]\nrole = 'checkout'\nurl = '{}'\n", server.url("/billing"));
        replace(&server, &self.answers);
        (server, listing)
    }
}

fn replace(server: &Server, answers: &[(&str, Answer)]) {
    let own = |text: &str| text.replace("ORIGIN", &server.url(""));
    for (route, answer) in answers {
        let reply = match answer {
            Answer::Says { status, headers, body, is_halved } => {
                // Halve the body before substituting the origin: a truncated port would point to another server.
                let body = own(&body[..body.floor_char_boundary(body.len() >> u8::from(*is_halved))]);
                let reply = Reply::bytes(*status, "text/plain", if *status == 204 { "" } else { &body });
                headers.iter().fold(reply, |reply, (name, value)| reply.header(name, &own(value)))
            }
            Answer::Packed(coding, body) => encoded(200, coding, &own(body)),
            Answer::Offer => Reply::json(402, x402("base-sepolia")),
            Answer::HangsUp => Reply::hang_up(),
        };
        server.route(route, reply);
    }
}

/// Probes twice, so that kept clients and a card's history are replayed too.
fn replayed(served: &[(Server, String)]) -> (Workspace, Release) {
    let workspace = Workspace::new();
    for (number, (_, listing)) in served.iter().enumerate() {
        workspace.write(&format!("submitted/vendor-{number}.toml"), listing);
    }
    workspace.run(&["admit", "submitted"]).succeeds();
    workspace.probe();
    workspace.probe();
    let release = workspace.publish_verified();
    (workspace, release)
}

#[test]
fn any_vendors_live_probe_replays_to_the_same_card() {
    let vendors = batch(32, vendors());
    let served: Vec<_> =
        (0..).zip(&vendors).map(|(number, vendor)| vendor.serve(&format!("vendor-{number}"))).collect();
    let (_workspace, release) = replayed(&served);

    let cards: BTreeSet<_> = (0..served.len()).map(|number| release.card(&format!("vendor-{number}"))).collect();
    assert!(cards.len() >= 8, "the grammar has grown narrow: {cards:#?}");
    let kept = |lookup: &Value| lookup["body"]["client"]["kept"].is_object();
    assert!(release.records_of("lookup").iter().any(kept), "no kept client was replayed");
}

#[test]
fn any_sites_live_scan_replays_to_the_same_scorecards() {
    let serve = |(number, answers): (usize, Vec<_>)| {
        let site = scanned::good_site("Acme");
        replace(&site, &answers);
        let listing = scanned::listing(&format!("vendor-{number}"), &site, &["discoverability", "manifest", "site"]);
        (site, listing)
    };
    let served: Vec<_> = batch(6, answers(&OF_A_SCAN, 4..9)).into_iter().enumerate().map(serve).collect();
    let (_workspace, release) = replayed(&served);

    let scores = |number| {
        let scan = std::fs::read(release.folder.join(format!("scans/vendor-{number}.json"))).ok()?;
        let scan: Value = serde_json::from_slice(&scan).unwrap();
        Some(["discoverability", "manifest", "site"].map(|name| scan["scorecards"][name]["score"].as_u64()))
    };
    let scores: BTreeSet<_> = (0..served.len()).filter_map(scores).collect();
    assert!(scores.len() >= 3, "the grammar has grown narrow: {scores:?}");
}
