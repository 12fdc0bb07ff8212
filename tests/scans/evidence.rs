//! A check fails only where the thing is shown to be absent or wrong, and its verdict says what was seen.

use serde_json::{Value, json};

use crate::scans::scan;
use crate::scans::signup_site::{FIELDS, form, perfect};
use crate::scans::tables::{html, json, site, text};
use crate::support::signup::{self, points, token};
use crate::support::{Reply, Server, Workspace};

const PROSE: &str = "<h1>Acme</h1><p>We make sturdy kettles by hand, and we mend them for as long as they are used.";
const GREEK: &str = "<h1>Acme</h1><p>Φτιάχνουμε ανθεκτικούς βραστήρες στο χέρι και τους επισκευάζουμε για όσο καιρό \
                     χρησιμοποιούνται.<a href=/a>Όροι χρήσης</a>";

/// Each line of `wanted` is a check's id, its result, and perhaps some of what it says.
#[track_caller]
fn assert_verdicts(twin: &Value, wanted: &str) {
    let scorecards = twin["scorecards"].as_object().unwrap().values();
    let checks: Vec<_> = scorecards.flat_map(|scorecard| scorecard["checks"].as_array().unwrap()).collect();
    for line in wanted.lines() {
        let mut words = line.trim().splitn(3, ' ');
        let (id, result, says) = (words.next().unwrap(), words.next().unwrap(), words.next().unwrap_or_default());
        let check = checks.iter().find(|check| check["id"] == id).unwrap();
        assert!(check["result"] == result && check["says"].as_str().unwrap().contains(says), "{line}: {check}");
    }
}

/// A site at `acme.localhost` whose home page redirects to another of its hosts, which serves `landing`.
fn redirecting(to: &'static str, landing: &'static str, redirects_all: bool) -> (Server, String) {
    let site = Server::start();
    let (port, label) = (site.port(), to.split(['.', '/']).next().unwrap());
    site.route_with("GET /*", move |request| {
        let is_own = request.header("host").is_some_and(|host| host.starts_with("acme."));
        let rest = if request.path == "/" { &to[label.len()..] } else { &request.path };
        match (is_own, &*request.path) {
            (true, "/llms.txt") if !redirects_all => text("# Acme\n> Kettles."),
            (true, path) if path == "/" || redirects_all => {
                Reply::redirect(302, &format!("http://{label}.acme.localhost:{port}{rest}"))
            }
            (false, "/ai.txt") => text("User-agent: *"),
            (false, path) if path == "/" || label == "consent" || path == "/m" => html(landing),
            _ => Reply::empty(404),
        }
    });
    (site, format!("http://acme.localhost:{port}"))
}

#[test]
fn a_site_s_files_are_asked_at_its_own_host_unless_all_of_it_has_moved() {
    let gated = "access.home_page unmeasured consent\nreadability.main_text unmeasured consent\nroot_level.ai_txt not_applicable";
    let consent = "<h1>We value your privacy</h1><button>Accept all</button>";
    let cases = [
        (redirecting("eu/m?continue=x", GREEK, false), format!("{gated}\ndiscovery.llms_txt pass")),
        (redirecting("eu/m", consent, false), format!("{gated}\ndiscovery.llms_txt pass")),
        (
            redirecting("consent/", GREEK, true),
            "discovery.llms_txt unmeasured consent\naccess.real_404 unmeasured".into(),
        ),
        (redirecting("shop/", PROSE, false), "readability.main_text pass\ndiscovery.llms_txt pass".into()),
        (redirecting("shop/", PROSE, true), "readability.main_text pass\nroot_level.ai_txt pass".into()),
    ];
    for ((_site, url), wanted) in cases {
        assert_verdicts(&scan(&url, &[]), &wanted);
    }
}

#[test]
fn a_form_or_a_refusal_that_stands_at_every_path_is_not_the_site() {
    let gate = html("<h1>Are you 21 or older?</h1><form method=post><button>Yes</button></form>");
    for (reply, home) in [(gate.clone(), "unmeasured"), (Reply::empty(401), "fail")] {
        let site = Server::start();
        assert_verdicts(
            &scan(&site.fallback(reply).url("/"), &[]),
            &format!("access.home_page {home}\nllms_txt unmeasured"),
        );
    }
    assert_verdicts(&scan(&site(&[("GET /", gate)]).url("/"), &[]), "access.home_page pass\nllms_txt fail");
}

#[test]
fn a_file_that_is_broken_or_refused_is_not_called_missing() {
    let broken = |body| Reply::bytes(200, "application/json", body);
    let site = site(&[
        ("GET /.well-known/ai-agent.json", broken("{\n  \"name\": \"Acme\",\n}")),
        ("GET /.well-known/agent-card.json", broken("// ours\n{}")),
        ("GET /openapi.yaml", text("openapi: 3.1.0\ninfo:\n  title: A\n paths: {}")),
        ("GET /llms.txt", Reply::empty(403)),
        ("GET /sitemap.xml", text("<urlset>\n<url></urlset>")),
        ("GET /llms-full.txt", html(PROSE)),
        ("GET /api/*", Reply::empty(401)),
    ]);
    let wanted = "agent_manifest fail /.well-known/ai-agent.json does not parse, at line 3, column 1
        protocols.a2a_agent_card fail agent-card.json does not parse, at line 1, column 1
        api.openapi_discovery fail /openapi.yaml does not parse, at line 4
        openapi partial /openapi.yaml does not parse
        discovery.api fail /openapi.yaml does not parse
        discovery.sitemap fail /sitemap.xml does not parse, at line 2
        llms_txt unmeasured may be there, but is refused (403)
        root_level.llms_full_txt fail (/llms-full.txt answers with a web page)";
    assert_verdicts(&scan(&site.url("/"), &[]), wanted);
    let bucket = self::site(&[]);
    bucket.fallback(Reply::empty(403));
    assert_verdicts(&scan(&bucket.url("/"), &[]), "llms_txt fail (/llms.txt answers with status 403)");
}

#[test]
fn a_file_counts_at_its_standard_s_current_place_and_in_its_current_shape() {
    let skills = json!([{"name": "send", "description": "Sends"}]);
    let interfaces = json!([{"url": "https://acme.example/a2a", "protocolBinding": "JSONRPC"}]);
    let agent =
        json!({"name": "A", "description": "B", "version": "1", "skills": skills, "supportedInterfaces": interfaces});
    let catalog = json!({"entries": [{"type": "application/mcp-server-card+json", "url": "/v1/server-card"}]});
    let site = site(&[
        ("GET /", html(&format!("<link rel=sitemap href=/pages.txt>{PROSE}"))),
        ("GET /pages.txt", text("https://acme.example/\nhttps://acme.example/about\n")),
        ("GET /.well-known/agent-card.json", json(agent)),
        ("GET /.well-known/ai-catalog.json", json(catalog)),
        ("GET /v1/server-card", json(json!({"name": "a/b", "remotes": [{"type": "streamable-http", "url": "/v1"}]}))),
    ]);
    let passing = "agent_card well_known.agent_json protocols.a2a_agent_card mcp well_known.mcp_json discovery.api discovery.sitemap";
    assert_verdicts(&scan(&site.url("/"), &[]), &(passing.replace(' ', " pass\n") + " pass /pages.txt"));
}

#[test]
fn what_may_be_on_a_page_that_was_not_understood_is_unmeasured() {
    let in_words = "action.terms RESULT\nfacts.organisation RESULT\nonboarding.api_key_path RESULT";
    let cases = [
        (GREEK.to_owned(), in_words.replace("RESULT", "unmeasured wording")),
        (format!("{PROSE}<a href=/a>Kettles</a>"), in_words.replace("RESULT", "fail")),
        (
            format!("{PROSE}{}<a href=/terms>Terms</a>", "<span>".repeat(9000)),
            in_words.replace("RESULT", "unmeasured larger"),
        ),
        (
            format!("<div id=app><div hidden>{}</div></div><script></script>", PROSE.repeat(4)),
            "readability.main_text unmeasured hidden".into(),
        ),
    ];
    for (page, wanted) in cases {
        assert_verdicts(&scan(&site(&[("GET /", html(&page))]).url("/"), &[]), &wanted);
    }
}

#[test]
fn what_a_header_says_of_the_home_page_counts() {
    let cases = [
        (html("Redirecting").header("Refresh", "0; url=/en/"), "readability.headings unmeasured elsewhere"),
        (html(PROSE).header("Refresh", "600"), "readability.headings pass"),
        (html(PROSE).header("Link", "</a.md>; rel=\"alternate\"; type=\"text/markdown\""), "readability.markdown pass"),
        (html(PROSE).header("Link", "</de>; rel=alternate; hreflang=de"), "readability.markdown fail"),
    ];
    for (home, wanted) in cases {
        assert_verdicts(&scan(&site(&[("GET /", home)]).url("/"), &[]), wanted);
    }
}

#[test]
fn a_shop_s_data_is_contradicted_only_by_what_its_page_plainly_shows() {
    let data = json!({"@type": "Product", "name": "Acme", "offers": {"price": "49.00", "availability": "InStock"}});
    let cases = [
        (
            "<p>$39.00<p>Sold out",
            "facts.price fail says 49.00, and the page shows 39.00\nfacts.stock fail \"sold out\"",
        ),
        ("<p>Free shipping over $50<p>In stock<p>Sold out", "facts.price unmeasured\nfacts.stock unmeasured both"),
    ];
    for (shown, wanted) in cases {
        let product = html(&format!("<script type=application/ld+json>{data}</script>{PROSE}{shown}"));
        let site =
            site(&[("GET /", html("<a href=/products/a>A</a> <a href=/cart>Cart</a>")), ("GET /products/a", product)]);
        assert_verdicts(&scan(&site.url("/"), &[]), wanted);
    }
}

fn signed_up(change: impl Fn(&Server)) -> (Value, Server) {
    let (workspace, site) = (Workspace::new(), perfect());
    site.route("GET /.well-known/sealgrade-signup", text(&token(&workspace, &site.url("/"))));
    change(&site);
    (signup::scan(&workspace, &site.url("/")), site)
}

#[test]
fn a_form_that_is_refused_on_its_second_fetch_is_described_as_it_was_seen_and_not_sent() {
    for status in [403, 429] {
        let (twin, site) = signed_up(|site| {
            let asked = std::sync::atomic::AtomicUsize::new(0);
            site.route("GET /", html("<a href=/signup>Sign up</a> <a href=/register>Register</a>"));
            site.route_with("GET /signup", move |_| match asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) {
                0 => form("/signup", "<input type=email name=email>"),
                _ => Reply::empty(status),
            });
        });
        assert_verdicts(&twin, "form partial an email and no password\ncompletes unmeasured asked for again");
        assert_eq!(site.requests_to("POST /*").len(), 0);
    }
}

#[test]
fn a_form_that_requires_what_a_scan_does_not_have_is_not_sent() {
    let (twin, site) = signed_up(|site| {
        _ = site.route("GET /signup", form("/users", &format!("{FIELDS}<input type=tel name=t required>")))
    });
    assert_verdicts(&twin, "form pass\ncompletes unmeasured telephone");
    assert_eq!(site.requests_to("POST /*").len(), 0);
}

#[test]
fn a_sign_up_in_an_unknown_language_is_not_failed() {
    let (twin, _) = signed_up(|site| _ = site.route("GET /", html(GREEK)));
    assert_verdicts(&twin, "form unmeasured language");
    let again = format!("{GREEK}<form method=post action=/signup>{FIELDS}</form>");
    let (twin, _) = signed_up(|site| _ = site.route("POST /users", html(&again)));
    assert!(points(&twin).starts_with("20 15 ? "), "{twin:#}");
}
