//! The `site` scorecard: a perfect site and store, the caps that failed blockers set, and an outage.

use serde_json::{Value, json};

use crate::scans::tables::{self, text};
use crate::scans::{check, scan};
use crate::support::{Reply, Server};

const HEAD: &str = r#"<!doctype html><html lang="en"><meta charset="utf-8"><title>Acme</title>
    <meta name="description" content="Mugs for programs."><link rel="canonical" href="/">
    <script type="application/ld+json">{"@type": "Organization", "name": "Acme", "email": "hi@acme.example"}</script>"#;
const BODY: &str = r#"<nav><a href="/about">About</a></nav><h1>Acme</h1><p>Acme makes mugs for programs.</p>
    <img src="/mug.png" alt="A mug"><form action="/search"><label>Search <input name="q"></label></form>
    <footer><a href="/terms">Terms</a> <a href="/privacy">Privacy</a></footer>"#;
const SHELL: &str = r#"<div id="root"></div><script src="/app.js"></script>"#;
const SHOPIFY: &str = r#"<script src="/cdn/shop/t/1/theme.js"></script><a href="/products/mug">Mug</a>"#;
const BAN: &str = "User-agent: ChatGPT-User\nUser-agent: Claude-User\nUser-agent: Perplexity-User\nDisallow: /";

fn page(markup: &str) -> Reply {
    Reply::bytes(200, "text/html", markup)
}

/// A site with this body on its home page, and everything else that the checks look for.
fn site_with(body: &str) -> Server {
    let sitemap = r#"<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>/</loc></url></urlset>"#;
    let site = Server::start();
    site.route("GET /llms.txt", text("# Acme\n> Mugs for programs."));
    site.route("GET /sitemap.xml", Reply::bytes(200, "application/xml", sitemap));
    site.route("GET /.well-known/mcp.json", tables::json(json!({"name": "acme", "url": site.url("/mcp")})));
    let home = page(&format!("{HEAD}{body}"));
    site.route_with("GET /", move |request| match request.header("accept") {
        Some("text/markdown") => Reply::bytes(200, "text/markdown", "# Acme"),
        _ => home.clone(),
    });
    site
}

fn store_showing(price: &str) -> Server {
    let offer = json!({"price": "1299.00", "priceCurrency": "EUR", "availability": "https://schema.org/InStock"});
    let product = json!({"@type": "Product", "name": "Mug", "offers": offer});
    let form = r#"<form method="post" action="/cart/add"><button name="add">Add to cart</button></form>"#;
    let store = site_with(&format!("{BODY}{SHOPIFY}"));
    store.route(
        "GET /products/mug",
        page(&format!(r#"<script type="application/ld+json">{product}</script>{price}{form}"#)),
    );
    store
}

fn scanned(site: &Server) -> Value {
    scan(&site.url("/"), &["--scorecard", "site"])
}

fn outcome(found: &Value) -> Value {
    ["score", "grade", "measured"].map(|name| found["scorecards"]["site"][name].clone()).to_vec().into()
}

#[test]
fn a_perfect_site_scores_100_without_https_on_loopback_or_the_store_checks() {
    let found = scanned(&site_with(BODY));
    assert_eq!(outcome(&found), json!([100, "agent_ready", 78]), "{found:#}");
    assert_eq!(check(&found, "site", "access.https")["result"], "unmeasured");
    assert_eq!(check(&found, "site", "facts.price")["result"], "not_applicable");
}

#[test]
fn a_store_is_read_at_one_product_page_and_nothing_is_submitted() {
    let store = store_showing("1.299,00&nbsp;€");
    let found = scanned(&store);
    assert_eq!(outcome(&found), json!([100, "agent_ready", 92]), "{found:#}");
    assert_eq!(check(&found, "site", "action.guest_checkout")["result"], "unmeasured");
    assert_eq!((store.requests_to("GET /products/mug").len(), store.requests_to("POST /cart/add").len()), (1, 0));
}

#[test]
fn a_wrong_price_fails_with_a_mend_for_the_platform() {
    let found = scanned(&store_showing("1.399,00 €"));
    assert_eq!(outcome(&found), json!([96, "agent_ready", 92]));
    assert!(found["scorecards"]["site"]["mends"][0].to_string().contains("In Shopify"), "{found:#}");
}

#[test]
fn one_failed_blocker_caps_the_score_at_45_and_two_at_39() {
    let cases = [(BODY, BAN, 45, "partly_ready"), (SHELL, "", 45, "partly_ready"), (SHELL, BAN, 39, "hard_to_read")];
    for (body, robots, score, grade) in cases {
        let site = site_with(body);
        site.route("GET /robots.txt", text(robots));
        let found = &scanned(&site)["scorecards"]["site"];
        assert_eq!((&found["score"], &found["grade"]), (&json!(score), &json!(grade)), "{body} {robots}");
    }
}

#[test]
fn a_wall_fails_its_blocker_alone_and_an_outage_fails_nothing() {
    let wall = Reply::bytes(403, "text/html", "<title>Access Denied</title>").header("server", "AkamaiGHost");
    for (reply, want) in [(wall, &["access.home_page"][..]), (Reply::empty(503), &[]), (Reply::empty(429), &[])] {
        let site = Server::start();
        site.fallback(reply);
        let found = &scanned(&site)["scorecards"]["site"];
        let measured = found["checks"].as_array().unwrap().iter().filter(|check| check["result"] != "unmeasured");
        let results: Vec<_> = measured.map(|check| json!([check["id"], check["result"]])).collect();
        assert_eq!(results, want.iter().map(|id| json!([id, "fail"])).collect::<Vec<_>>());
        assert_eq!(found["score"], Value::Null);
    }
}

#[test]
fn a_site_that_answers_every_path_with_its_home_page_has_no_files() {
    let site = Server::start();
    site.fallback(page(&format!("{HEAD}{BODY}")));
    let found = scanned(&site);
    for id in ["access.real_404", "discovery.sitemap", "discovery.llms_txt", "discovery.api", "readability.markdown"] {
        assert_eq!(check(&found, "site", id)["result"], "fail", "{id}");
    }
}
