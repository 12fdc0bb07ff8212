//! The `discoverability` checks that ask the site itself.

use serde_json::json;

use crate::scans::tables::{assert_cases, assert_results, html, json, results, site, text};
use crate::support::Reply;

const AGENT: &str = "GET /.well-known/agent.json";
const PLUGIN: &str = "GET /.well-known/ai-plugin.json";
const MCP: &str = "GET /.well-known/mcp.json";
const DOCUSAURUS: &str = "<meta name=generator content='Docusaurus v3.1.0'><h1>Docs</h1>";
const SHELL: &str = "<div id=root></div><script src=/app.js></script>";

fn xml(body: &str) -> Reply {
    Reply::bytes(200, "application/xml", format!("<?xml version=\"1.0\"?>{body}"))
}

#[test]
fn what_is_absent_fails_unless_the_rubric_skips_it() {
    let wanted = "well_known.agent_json=fail well_known.ai_plugin_json=fail well_known.mcp_json=fail identity.tls=fail \
        protocols.a2a_agent_card=not_applicable api.openapi_discovery=fail well_known.openapi=fail \
        api.graphql_introspection=not_applicable api.json_error_body=fail docs.platform=fail \
        docs.sdk_availability=unmeasured onboarding.api_key_path=fail crawl.robots_txt=pass \
        crawl.sitemap=not_applicable crawl.feed=not_applicable root_level.llms_txt=fail \
        root_level.llms_full_txt=fail root_level.ai_txt=not_applicable html_meta.description=fail \
        html_meta.json_ld=fail html_meta.open_graph=fail anti_bot.cloudflare_interstitial=pass \
                                                                                                                                 anti_bot.user_agent_sniffing=pass";
    assert_cases(&[(vec![], wanted)]);
}

#[test]
fn well_known_files_count_by_their_members() {
    let card = json!({
        "name": "Acme", "description": "Email", "version": "1",
        "skills": [{"name": "send", "description": "Sends"}], "endpoints": [{"url": "/a2a", "type": "jsonrpc"}],
    });
    let plugin =
        json!({"name_for_human": "A", "name_for_model": "a", "description_for_model": "b", "api": {"url": "/o"}});
    assert_cases(&[
        (
            vec![(AGENT, json(card)), (PLUGIN, json(plugin)), (MCP, json(json!({"capabilities": {"tools": {}}})))],
            "well_known.agent_json=pass protocols.a2a_agent_card=pass well_known.ai_plugin_json=pass \
             well_known.mcp_json=pass",
        ),
        (
            vec![
                (AGENT, json(json!({"name": "A"}))),
                (PLUGIN, json(json!({"api": "/o"}))),
                (MCP, json(json!({"name": "A"}))),
            ],
            "well_known.agent_json=partial protocols.a2a_agent_card=fail well_known.ai_plugin_json=partial \
             well_known.mcp_json=fail",
        ),
    ]);
}

#[test]
fn an_api_is_found_by_openapi_3_graphql_and_its_errors() {
    let schema = json(json!({"data": {"__schema": {"queryType": {"name": "Query"}}}}));
    let refusal = Reply::json(400, json!({"errors": [{"message": "GraphQL introspection is not allowed"}]}));
    assert_cases(&[
        (
            vec![("GET /.well-known/openapi.yaml", text("openapi: 3.0.3\npaths: {}")), ("POST /query", schema)],
            "api.openapi_discovery=pass well_known.openapi=pass api.graphql_introspection=pass",
        ),
        (
            vec![("GET /v3/api-docs", json(json!({"openapi": "3.0.1"}))), ("POST /api/graphql", refusal)],
            "api.openapi_discovery=pass well_known.openapi=fail api.graphql_introspection=partial",
        ),
        (
            vec![("GET /swagger.json", json(json!({"swagger": "2.0"}))), ("POST /*", Reply::empty(501))],
            "api.openapi_discovery=fail api.graphql_introspection=not_applicable",
        ),
    ]);
    let api = site(&[]);
    api.fallback(Reply::json(404, json!({"errors": [{"message": "No such route"}]})));
    assert_results(&results(&api.url("/")), "api.json_error_body=pass api.graphql_introspection=not_applicable");
}

#[test]
fn the_first_docs_page_gives_the_platform_the_sdks_and_a_way_in() {
    let whole =
        format!("{DOCUSAURUS}<pre>npm install acme</pre><pre>pip install acme</pre><a href=/signup>Sign up</a>");
    let moves = html("<meta http-equiv=refresh content='0; url=/docs/intro'>");
    assert_cases(&[
        (
            vec![("GET /reference", html(&whole))],
            "docs.platform=pass docs.sdk_availability=pass onboarding.api_key_path=pass",
        ),
        (
            vec![
                ("GET /docs", html("<h1>Docs</h1><pre>gem install acme</pre>")),
                ("GET /api", html(DOCUSAURUS)),
                ("GET /register", html("<h1>Join</h1>")),
            ],
            "docs.platform=partial docs.sdk_availability=partial onboarding.api_key_path=partial",
        ),
        (vec![("GET /docs", html(SHELL))], "docs.platform=partial"),
        (vec![("GET /docs", moves), ("GET /docs/intro", html(DOCUSAURUS))], "docs.platform=pass"),
        (
            vec![("GET /docs", Reply::redirect(302, "/")), ("GET /signup", Reply::redirect(302, "/"))],
            "docs.platform=fail onboarding.api_key_path=fail",
        ),
        (vec![("GET /docs", Reply::empty(502))], "docs.platform=unmeasured onboarding.api_key_path=unmeasured"),
    ]);
}

#[test]
fn a_crawler_finds_rules_a_sitemap_a_feed_and_text_files() {
    let long = "Acme sends email.\n".repeat(60);
    assert_cases(&[
        (
            vec![
                ("GET /robots.txt", text("User-agent: *\nDisallow: /admin\nSitemap: /maps/all.xml")),
                ("GET /maps/all.xml", xml("<sitemapindex/>")),
                ("GET /", html("<link rel=alternate type=application/atom+xml href=news.xml><h1>Acme</h1>")),
                ("GET /news.xml", xml("<feed/>")),
                ("GET /llms-full.txt", text(&long)),
                ("GET /ai.txt", text("User-Agent: *\nAllow: /")),
            ],
            "crawl.robots_txt=pass crawl.sitemap=pass crawl.feed=pass root_level.llms_full_txt=pass \
             root_level.ai_txt=pass",
        ),
        (
            vec![
                ("GET /robots.txt", text("User-agent: GPTBot\nDisallow: /")),
                ("GET /sitemap.xml", xml("<rss/>")),
                ("GET /rss", xml("<rss/>")),
                ("GET /llms-full.txt", text(&long[..1023])),
            ],
            "crawl.robots_txt=partial crawl.sitemap=not_applicable crawl.feed=pass root_level.llms_full_txt=partial",
        ),
        (
            vec![
                ("GET /robots.txt", Reply::bytes(200, "text/html", "User-agent: *\nDisallow: /")),
                ("GET /llms-full.txt", Reply::bytes(200, "application/octet-stream", long)),
            ],
            "crawl.robots_txt=fail root_level.llms_full_txt=partial",
        ),
    ]);
}

#[test]
fn the_home_page_describes_itself_in_its_markup() {
    let home = |length, kind: &str, tags: &[&str]| {
        let tags: String = tags.iter().map(|tag| format!("<meta property=og:{tag} content=x>")).collect();
        let data = format!(r#"<script type="application/ld+json">{{"@type": {kind}}}</script>"#);
        vec![(
            "GET /",
            html(&format!("<meta name=description content={}>{tags}{data}<h1>Acme</h1>", "é".repeat(length))),
        )]
    };
    assert_cases(&[
        (
            home(50, r#""WebAPI""#, &["title", "description", "type"]),
            "html_meta.description=pass html_meta.json_ld=pass html_meta.open_graph=pass",
        ),
        (
            home(49, r#""Organization""#, &["title"]),
            "html_meta.description=partial html_meta.json_ld=partial html_meta.open_graph=partial",
        ),
        (home(300, "", &[]), "html_meta.description=pass html_meta.json_ld=partial"),
        (home(301, r#""Recipe""#, &[]), "html_meta.description=partial html_meta.json_ld=fail"),
        (vec![("GET /", html(SHELL))], "html_meta.description=not_applicable"),
    ]);
}

#[test]
fn curl_must_get_the_same_status_and_type_and_half_the_length() {
    let page = |status, media_type, length| Reply::bytes(status, media_type, format!("{:x<length$}", "<html>"));
    let cases = [
        (page(200, "text/html; charset=utf-8", 500), "pass"),
        (page(200, "text/html", 499), "fail"),
        (page(200, "text/plain", 1000), "fail"),
        (page(403, "text/html", 1000), "fail"),
        (page(403, "text/html", 1000).header("cf-mitigated", "challenge"), "fail"),
        (page(429, "text/html", 1000), "unmeasured"),
    ];
    for (for_curl, wanted) in cases {
        let site = site(&[]);
        site.route_with("GET /", move |request| match request.header("user-agent") {
            Some(name) if name.starts_with("curl/") => for_curl.clone(),
            _ => page(200, "text/html", 1000),
        });
        assert_results(&results(&site.url("/")), &format!("anti_bot.user_agent_sniffing={wanted}"));
    }
}
