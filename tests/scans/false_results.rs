//! False results that other scanners have given, each of which a scan must get right.

use std::collections::BTreeSet;
use std::io::Write;

use serde_json::json;

use crate::scans::tables::{Results, assert_cases, assert_results, having, html, json, results, site, text};
use crate::support::{Reply, Server};

const LLMS_TXT: &str = "GET /llms.txt";
const WHOLE: &str = "# Acme\n> Email for programs.\n- [Docs](https://acme.example/docs)";
/// The checks that pass on an empty site.
const BY_DEFAULT: [&str; 3] = ["anti_bot.cloudflare_interstitial", "anti_bot.user_agent_sniffing", "crawl.robots_txt"];

fn everywhere(reply: Reply) -> Results {
    results(&Server::start().fallback(reply).url("/"))
}

#[track_caller]
fn assert_earns_nothing(found: &Results) {
    assert_eq!((having(found, "pass"), having(found, "partial")), (BY_DEFAULT.into(), vec![]));
}

#[test]
fn one_json_200_on_every_path_is_no_file() {
    for body in [json!({"status": "ok"}), json!({"name": "api", "version": "1", "endpoints": ["/v1"], "tools": ["a"]})]
    {
        assert_earns_nothing(&everywhere(json(body)));
    }
}

#[test]
fn a_catch_all_that_echoes_the_path_is_no_file() {
    let answers: [fn(&str) -> Reply; 3] = [
        |path| json(json!({"name": "api", "url": path})),
        |path| text(&format!("You asked for {path}, my friend")),
        |path| Reply::bytes(200, "text/html", format!("You asked for {path}, my friend")),
    ];
    for answer in answers {
        let site = Server::start();
        site.route_with("* /*", move |request| answer(&request.path));
        assert_earns_nothing(&results(&site.url("/")));
    }
}

#[test]
fn a_real_file_counts_beside_a_catch_all() {
    let site = site(&[(LLMS_TXT, text(WHOLE)), ("GET /.well-known/ai-agent.json", json(json!({"name": "A"})))]);
    site.fallback(json(json!({"status": "ok"})));
    assert_results(&results(&site.url("/")), "llms_txt=pass agent_manifest=partial mcp=fail");
}

#[test]
fn an_app_shell_is_no_file_whatever_its_type() {
    let shell = "<!doctype html><div id=root></div><script src=/app.js></script>";
    let site = Server::start();
    site.route_with("* /*", move |request| match request.path.rsplit('.').next() {
        Some("json") => Reply::bytes(200, "application/json", shell),
        Some("txt") => text(shell),
        _ => Reply::bytes(200, "text/html", shell),
    });
    assert_earns_nothing(&results(&site.url("/")));
}

#[test]
fn a_missing_page_that_answers_200_is_not_there() {
    let routes = vec![
        (LLMS_TXT, text("Not found")),
        ("GET /llms-full.txt", text("# Page Not Found\nTry [the index](/index.md) or search the docs.")),
        ("GET /.well-known/ai-agent.json", json(json!({"error": "not found"}))),
        ("GET /docs", html("<title>Page not found</title><h1>Page not found</h1>")),
    ];
    assert_cases(&[(routes, "llms_txt=fail root_level.llms_full_txt=fail agent_manifest=fail docs.platform=fail")]);
}

#[test]
fn a_bare_202_from_an_edge_is_neither_a_file_nor_the_lack_of_one() {
    assert_cases(&[(vec![(LLMS_TXT, Reply::empty(202))], "llms_txt=unmeasured root_level.llms_txt=unmeasured")]);
}

#[test]
fn a_site_under_503s_or_rate_limits_has_no_failed_check() {
    let replies = [
        Reply::html(503, "Down for maintenance"),
        Reply::json(429, json!({"error": "slow down"})),
        Reply::json(403, json!({"message": "rate limit"})).header("x-ratelimit-remaining", "0"),
        Reply::hang_up(),
    ];
    for reply in replies {
        let found = everywhere(reply);
        assert_eq!(having(&found, "unmeasured").len(), found.len(), "{found:?}");
    }
}

#[test]
fn a_bot_wall_fails_only_the_check_about_it() {
    let by_body = "<title>Just a moment...</title><script>window._cf_chl_opt = {}</script>\
                   <script src=/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1></script>";
    let walls = [
        Reply::html(403, "One moment").header("cf-mitigated", "challenge"),
        Reply::html(429, "One moment").header("x-vercel-mitigated", "challenge"),
        Reply::html(503, by_body),
        Reply::html(200, by_body),
    ];
    for wall in walls {
        let found = everywhere(wall);
        assert_eq!(having(&found, "fail"), ["anti_bot.cloudflare_interstitial"]);
        assert_eq!(having(&found, "unmeasured").len(), found.len() - 1);
    }
}

#[test]
fn a_body_that_was_cut_at_the_limit_causes_no_fail() {
    let endless = |start: &'static str| {
        Reply::raw(move |stream| {
            write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{start}")?;
            (0..80).try_for_each(|_| stream.write_all(&[b'x'; 64 << 10]))
        })
    };
    let routes = vec![
        ("GET /", endless("<!doctype html><p>")),
        (LLMS_TXT, endless("# Acme\n")),
        ("GET /llms-full.txt", endless("# Acme\n")),
        ("GET /.well-known/ai-agent.json", endless(r#"{"name": ""#)),
        ("GET /sitemap.xml", endless("<urlset><url>")),
    ];
    let wanted = "html_meta.json_ld=unmeasured onboarding.api_key_path=unmeasured openapi=unmeasured \
        llms_txt=unmeasured agent_manifest=unmeasured root_level.llms_txt=pass crawl.sitemap=pass \
                                                                                                                                    anti_bot.user_agent_sniffing=pass";
    assert_cases(&[(routes, wanted)]);
}

#[test]
fn an_openapi_document_past_the_usual_limit_is_read() {
    let paths = json!({"/send": {"post": {"summary": "Sends"}}});
    let document = json!({"openapi": "3.1.0", "info": {"description": "x".repeat(5 << 20)}, "paths": paths});
    assert_cases(&[(vec![("GET /openapi.json", json(document))], "openapi=pass api.openapi_discovery=pass")]);
}

#[test]
fn a_byte_order_mark_hides_nothing() {
    let marked = |body: &str| text(&format!("\u{feff}{body}"));
    let routes = vec![
        (LLMS_TXT, marked(WHOLE)),
        ("GET /robots.txt", marked("User-agent: *\nDisallow: /")),
        ("GET /sitemap.xml", marked("<?xml version=\"1.0\"?><urlset/>")),
        ("GET /openapi.yaml", marked("openapi: 3.1.0")),
        ("GET /.well-known/mcp.json", marked(r#"{"server": "https://acme.example/mcp"}"#)),
    ];
    assert_cases(&[(
        routes,
        "llms_txt=pass crawl.robots_txt=fail crawl.sitemap=pass api.openapi_discovery=pass mcp=pass",
    )]);
}

#[test]
fn llms_txt_may_have_any_text_type_and_any_kind_and_number_of_links() {
    let crowd: String = (0..900).map(|post| format!("- [Post](/blog/{post})\n")).collect();
    let files = [
        ("text/plain", "https://acme.example/docs"),
        ("text/markdown", "- [Docs](docs/index.md)"),
        ("application/octet-stream", &crowd),
        ("text/html", "- [Docs](/docs)"),
    ];
    assert_cases(&files.map(|(media_type, links)| {
        (vec![(LLMS_TXT, Reply::bytes(200, media_type, format!("# Acme\n> Email.\n{links}")))], "llms_txt=pass")
    }));
}

#[test]
fn a_file_is_not_mistaken_for_markup_or_for_a_failure() {
    let manifest = json!({"name": "Acme", "capabilities": ["send"], "errors": {"401": "No key"}});
    let routes = vec![
        (LLMS_TXT, text(&format!("<SYSTEM>These are Acme's docs</SYSTEM>\n{WHOLE}"))),
        ("GET /.well-known/ai-agent.json", json(manifest)),
    ];
    assert_cases(&[(routes, "llms_txt=pass agent_manifest=pass")]);
}

#[test]
fn a_redirect_to_www_is_still_the_site() {
    let site = site(&[("GET www.acme.localhost/llms.txt", text(WHOLE))]);
    let www = site.url("www.acme.localhost");
    site.route_with("* acme.localhost/*", move |request| Reply::redirect(301, &format!("{www}{}", request.path)));
    assert_results(&results(&site.url("acme.localhost/")), "llms_txt=pass anti_bot.user_agent_sniffing=pass");
    assert_eq!(site.requests_to("* acme.localhost/*").len(), 1);
}

#[test]
fn every_user_agent_line_of_a_group_gets_its_rules() {
    let robots = |rules| vec![("GET /robots.txt", text(rules))];
    assert_cases(&[
        (robots("User-agent: GPTBot\nUser-agent: Other\nDisallow: /"), "crawl.robots_txt=partial"),
        (robots("User-agent: *\nUser-agent: Other\nDisallow: /"), "crawl.robots_txt=fail"),
        (robots("User-agent: Other\nDisallow: /\n\nUser-agent: *\nDisallow:"), "crawl.robots_txt=pass"),
    ]);
}

#[test]
fn each_url_is_requested_once_but_for_the_home_page_as_curl() {
    let site = site(&[(LLMS_TXT, text(WHOLE)), ("GET /robots.txt", text("Sitemap: /sitemap.xml"))]);
    results(&site.url("/"));
    let is_curl = |name: &str| name.starts_with("curl/");
    let (as_curl, named): (Vec<_>, Vec<_>) =
        site.requests().into_iter().partition(|request| request.header("user-agent").is_some_and(is_curl));
    let paths: BTreeSet<_> = named.iter().map(|request| &request.path).collect();
    assert_eq!((as_curl.len(), paths.len()), (1, named.len()), "{paths:?}");
    assert!(named.len() < 70, "{paths:?}");
}
