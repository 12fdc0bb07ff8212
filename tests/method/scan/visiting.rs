//! The three scorecards that only read, run as one scan.

use std::collections::BTreeSet;

use sealgrade_method::scan::{CheckResult, checks};
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::listing::Scorecard::{self, Discoverability, Manifest, Site};
use serde_json::json;

use super::{Done, Scan, site};
use crate::method::samples::rubric;
use crate::method::vendor::{SITE, Vendor, data, decides, redirect, says, text};

const READING: [Scorecard; 3] = [Manifest, Discoverability, Site];
const HOME: &str = r#"<!doctype html><html lang=en><meta charset=utf-8><title>Acme</title><link rel=canonical href=/>
    <meta name=description content="Acme sends messages for programs, and for the people who run them.">
    <meta property=og:title content=Acme><meta property=og:description content=Messages><meta property=og:type content=website>
    <script type=application/ld+json>[{"@type": "WebAPI"}, {"@type": "Organization", "name": "Acme", "email": "hi@acme.example"}]</script>
    <nav><a href=/signup>Sign up</a></nav><h1>Acme</h1><p>Acme sends messages for programs.</p>
    <form action=/search><label>Search <input name=q></label></form><a href=/terms>Terms</a><a href=/privacy>Privacy</a>"#;
const DOCS: &str =
    "<meta name=generator content='Docusaurus v3'><h1>Docs</h1><pre>npm install acme\npip install acme</pre>";

fn perfect() -> Vendor {
    let schema = json!({"content": {"application/json": {"schema": {"type": "object"}}}});
    let send = json!({"summary": "Send one", "requestBody": schema, "responses": {"200": schema}});
    let openapi =
        json!({"openapi": "3.1.0", "info": {"title": "Acme", "version": "1"}, "paths": {"/send": {"post": send}}});
    let described = json!([{"name": "send", "description": "Sends a message"}]);
    let about = json!({
        "name": "Acme", "description": "Messages", "version": "1", "url": "https://acme.example/a2a",
        "capabilities": described, "skills": described, "endpoints": [{"url": "https://acme.example/a2a", "type": "a2a"}],
        "name_for_human": "Acme", "name_for_model": "acme", "description_for_model": "Messages", "api": {"url": "/openapi.json"},
        "pricing": {"currency": "USD", "price": 1}, "contact": "hi@acme.example", "auth": "bearer", "rate_limits": "9 a second",
    });
    let home = decides(|request| match &*request.headers["accept"] {
        "text/markdown" => says(200, "text/markdown", "# Acme"),
        _ => says(200, "text/html", HOME).with("strict-transport-security", "max-age=31536000"),
    });
    let manifests = ["ai-agent", "agent-card", "agent", "ai-plugin", "mcp"];
    let files = [
        ("/llms.txt", text(200, "# Acme\n> Acme sends messages.\n- [Docs](/docs)")),
        ("/llms-full.txt", text(200, &"# Acme\nAll of the docs.\n".repeat(99))),
        ("/sitemap.xml", says(200, "application/xml", "<urlset><url><loc>/</loc></url></urlset>")),
        ("/openapi.json", data(200, openapi.clone())),
        ("/.well-known/openapi.json", data(200, openapi)),
        ("/docs", says(200, "text/html", DOCS)),
    ];
    let site =
        site(home).otherwise(data(404, json!({"error": "not_found"}))).on("http://acme.example/", redirect(301, SITE));
    let site = manifests
        .iter()
        .fold(site, |site, name| site.on(&format!("{SITE}/.well-known/{name}.json"), data(200, about.clone())));
    files.into_iter().fold(site, |site, (path, script)| site.on(&format!("{SITE}{path}"), script))
}

fn scan(site: Vendor) -> (Done, [Option<u8>; 3]) {
    let (mut scan, mut rubrics) = (Scan::of(Manifest, site), Rubrics::default());
    for scorecard in READING {
        scan.plan.checks.insert(scorecard, checks(scorecard).map(|check| check.id.into()).collect());
        rubrics.pin(rubric(scorecard));
    }
    let done = scan.run();
    let scores = READING.map(|scorecard| done.scanned.score(scorecard, &rubrics).unwrap().score);
    (done, scores)
}

fn short(done: &Done) -> Vec<String> {
    let all = done.scanned.observed.values().flatten();
    let short = all.filter(|(_, one)| matches!(one.verdict.result, CheckResult::Fail | CheckResult::Partial));
    short.map(|(id, one)| format!("{id}: {}", one.verdict.says)).collect()
}

#[test]
fn a_perfect_site_scores_100_and_is_asked_nothing_twice() {
    let (done, scores) = scan(perfect());
    assert_eq!((scores, short(&done), done.scanned.is_incomplete), ([Some(100); 3], Vec::new(), false));
    let requests: BTreeSet<_> = done.sent.iter().map(|(_, request)| (&request.url, &request.headers)).collect();
    assert_eq!(requests.len(), done.sent.len());
}

#[test]
fn a_site_that_is_down_or_busy_fails_nothing_and_is_due_again() {
    for status in [429, 503] {
        let (done, scores) = scan(site(text(status, "later")).otherwise(text(status, "later")));
        assert_eq!((scores, short(&done), done.scanned.is_incomplete), ([None; 3], Vec::new(), true), "{status}");
    }
    let (done, scores) = scan(perfect().offline());
    assert_eq!((scores, done.sent.len()), ([None; 3], 1));
}

#[test]
fn a_home_page_that_only_refreshes_to_another_scores_as_that_one() {
    let [notice, page] = ["<meta http-equiv=refresh content='0; url=/en/'>", HOME].map(|it| says(200, "text/html", it));
    let (direct, moved) = (perfect().on(&format!("{SITE}/"), page.clone()), perfect().on(&format!("{SITE}/"), notice));
    assert_eq!(scan(moved.on(&format!("{SITE}/en/"), page)).1, scan(direct).1);
}

#[test]
fn refusing_the_scan_brings_neither_an_f_nor_a_better_score() {
    for status in [403, 406, 451] {
        let (done, scores) = scan(site(text(status, "no")).otherwise(text(status, "no")));
        assert_eq!((scores, done.result("crawl.robots_txt")), ([None; 3], CheckResult::Unmeasured), "{status}");
    }
    let (done, [_, discoverability, _]) = scan(site(says(200, "text/html", HOME)).otherwise(text(429, "later")));
    assert_eq!((discoverability, done.scanned.is_incomplete), (None, true));
}

#[test]
fn robots_txt_is_read_through_stray_bytes() {
    for (before, after) in [("<br />\n<b>Warning</b>: headers already sent<br />\n", ""), ("", "\n\0")] {
        let rules = says(200, "text/html", &format!("{before}User-agent: *\nDisallow: /{after}"));
        assert_eq!(
            scan(perfect().on(&format!("{SITE}/robots.txt"), rules)).0.result("crawl.robots_txt"),
            CheckResult::Fail
        );
    }
}

#[test]
fn a_session_in_a_link_is_neither_sent_nor_sealed() {
    let home = "<a href='/products/mug;jsessionid=SECRET?PHPSESSID=SECRET&size=2'>Mug</a><a href=/cart>Cart</a>";
    let product = "<p>$5<form method=post action=/basket><input name=sku value=1><button>Купить</button></form>";
    let (done, _) =
        scan(site(says(200, "text/html", home)).on(&format!("{SITE}/products/mug"), says(200, "text/html", product)));
    assert!(done.sealed.contains("/products/mug?size=(held)1") && !done.sealed.contains("SECRET"));
    assert_eq!(done.result("action.add_to_cart"), CheckResult::Pass);
}
