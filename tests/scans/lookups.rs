//! The checks that ask outside services, against stand-ins for them.

use std::iter::repeat_n;

use serde_json::{Value, json};

use crate::scans::lookups_stand_ins::{SERVICES, StandIns, host};
use crate::scans::{scan_in, scanned_listing};
use crate::support::{Reply, Run, Server, Workspace, files_holding};

const DIRECTORIES: &str = "protocols.mcp_registry_presence";
const CRAWL: &str = "llm_training.common_crawl";
const NEWS: &str = "llm_training.hn_mentions";
const WIKIPEDIA: &str = "llm_training.wikipedia";
const GITHUB: &str = "registries.github_repo";
const NPM: &str = "registries.npm_package";
const PYPI: &str = "registries.pypi_package";
const ALL: [&str; 7] = [DIRECTORIES, CRAWL, NEWS, WIKIPEDIA, GITHUB, NPM, PYPI];

const OWN: &str = "https://docs.acme.localhost/start";
const LOOKALIKE: &str = "https://acme.localhost.evil.example/";

/// A function that sets up the services, the expected result, and text that the verdict must contain.
type Case = (fn(&StandIns) -> &StandIns, &'static str, &'static str);

struct World {
    site: Server,
    services: StandIns,
    workspace: Workspace,
}

impl World {
    fn new() -> Self {
        let world = Self { site: Server::start(), services: StandIns::start(), workspace: Workspace::new() };
        world.site.route("GET /", Reply::html(200, "<h1>Acme</h1>"));
        world.configure(&SERVICES);
        world
    }

    fn configure(&self, services: &[&str]) {
        let addresses = services.iter().map(|name| (name.to_string(), self.services.0.url(&host(name)).into()));
        self.workspace.set("lookups", addresses.collect::<toml::Table>());
    }

    fn scan(&self, host: &str) -> Value {
        scan_in(&self.workspace, &self.site.url(host), &["--scorecard", "discoverability"])
    }

    fn results(&self) -> [String; 7] {
        let scan = self.scan("www.acme.localhost");
        ALL.map(|id| check(&scan, id)["result"].as_str().unwrap().to_owned())
    }
}

fn check<'j>(scan: &'j Value, id: &str) -> &'j Value {
    crate::scans::check(scan, "discoverability", id)
}

#[track_caller]
fn assert_cases(id: &str, cases: &[Case]) {
    for (number, (hold, result, words)) in cases.iter().enumerate() {
        let world = World::new();
        hold(&world.services);
        let scan = world.scan("www.acme.localhost");
        let check = check(&scan, id);
        assert!(check["result"] == *result && check["says"].as_str().unwrap().contains(words), "{number}: {check}");
    }
}

/// A list of `others` entries that belong to other people, followed by `last`.
fn after(others: usize, last: Value) -> Vec<Value> {
    let other = json!({
        "qualifiedName": "bob/acme", "name": "io.github.bob/acme", "namespace": "bob", "full_name": "bob/macmeter",
        "title": "Notacme.localhost", "url": LOOKALIKE, "homepage": LOOKALIKE,
    });
    repeat_n(other, others).chain([last]).collect()
}

#[test]
fn a_server_counts_by_its_domain_or_its_account_on_any_page_that_is_read() {
    fn own() -> Value {
        json!({"qualifiedName": "a/b", "homepage": OWN})
    }
    fn earlier_api() -> Reply {
        Reply::json(200, json!({"servers": [{"name": "localhost.acme/mcp"}], "metadata": {"count": 1}}))
    }
    fn connector() -> Value {
        json!({"url": "https://glama.example/c", "namespace": "n", "connection": {"url": OWN}})
    }
    let cases: &[Case] = &[
        (|all| all.smithery(after(250, own())), "pass", "Smithery lists a/b"),
        (|all| all.smithery(after(300, own())), "unmeasured", "more than a scan reads"),
        (|all| all.smithery(after(150, json!({}))), "fail", "mcp.so has no public API"),
        (|all| all.smithery(vec![json!({"qualifiedName": "@acme/mail"})]), "pass", "@acme/mail"),
        (|all| all.smithery(vec![json!({"qualifiedName": "acme", "homepage": "https://acme.org"})]), "fail", ""),
        (|all| all.pulsemcp(after(150, json!({"name": "localhost.acme/mcp"}))), "pass", "PulseMCP"),
        (|all| all.pulsemcp(vec![json!({"name": "a/b", "remotes": [{"url": OWN}]})]), "pass", "PulseMCP"),
        (|all| all.glama("connectors", after(150, connector())), "pass", "Glama lists https://glama.example/c"),
        (|all| all.glama("servers", vec![json!({"url": "u", "namespace": "AcmeHQ"})]), "pass", "Glama"),
        (
            |all| all.answer("smithery", "*", Reply::empty(401)),
            "unmeasured",
            "this scanner has no key for Smithery set up",
        ),
        (|all| all.answer("mcp_registry", "*", Reply::empty(401)), "unmeasured", "MCP Registry refused"),
        (
            |all| all.mcp_registry(after(250, json!({"name": "localhost.acme/mcp"}))),
            "pass",
            "Registry lists localhost.acme/mcp",
        ),
        (|all| all.mcp_registry(vec![json!({"name": "io.github.AcmeHQ/mail"})]), "pass", "MCP Registry"),
        (|all| all.mcp_registry(vec![json!({"name": "localhost.acme/mcp", "status": "deleted"})]), "fail", ""),
        (|all| all.answer("mcp_registry", "*", earlier_api()), "unmeasured", "does not document"),
        (|all| all.answer("smithery", "*", Reply::empty(401)).glama("connectors", vec![connector()]), "pass", ""),
    ];
    assert_cases(DIRECTORIES, cases);
}

#[test]
fn the_official_registry_alone_can_pass_a_site_and_never_fails_one() {
    let world = World::new();
    world.configure(&["mcp_registry"]);
    let scan = world.scan("acme.localhost");
    let says = "a search for \"acme\" finds no server of the site's in MCP Registry; not asked: this scanner has no \
                Smithery, PulseMCP or Glama look-up set up";
    assert_eq!([&check(&scan, DIRECTORIES)["result"], &check(&scan, DIRECTORIES)["says"]], ["unmeasured", says]);
    assert_eq!(check(&scan, GITHUB)["says"], "not asked: this scanner has no GitHub look-up set up");
    world.services.mcp_registry(vec![json!({"name": "a/acme", "remotes": [{"type": "streamable-http", "url": OWN}]})]);
    assert_eq!(check(&world.scan("acme.localhost"), DIRECTORIES)["result"], "pass");
}

#[test]
fn ten_distinct_pages_in_the_newest_index_pass() {
    fn pages(numbers: std::ops::Range<u8>) -> Vec<String> {
        numbers.map(|number| format!("{OWN}/{number}")).collect()
    }
    fn not_pages() -> Vec<String> {
        [LOOKALIKE, "https://acme.localhost/robots.txt", "http://docs.acme.localhost/start/0"].map(String::from).into()
    }
    let cases: &[Case] = &[
        (|all| all.common_crawl(vec![pages(0..10)]), "pass", "CC-MAIN-2026-47"),
        (|all| all.common_crawl(vec![pages(0..1)]), "partial", "1 page of acme.localhost"),
        (|all| all.common_crawl(vec![[pages(0..9), not_pages()].concat()]), "partial", "9 pages"),
        (|all| all.common_crawl(vec![pages(0..4), vec![], pages(4..10)]), "pass", "10 pages"),
        (|all| all.common_crawl(vec![vec![], vec![], vec![], pages(0..10)]), "unmeasured", "more than"),
        (|all| all.common_crawl(vec![vec![OWN.into(); 500]]), "unmeasured", "more than"),
        (
            |all| all.answer("common_crawl", "CC*", Reply::json(404, json!({"message": "No index"}))),
            "unmeasured",
            "404",
        ),
    ];
    assert_cases(CRAWL, cases);
}

#[test]
fn three_mentions_of_the_very_domain_pass() {
    fn mentions() -> Vec<Value> {
        let comment = json!({"comment_text": "See https:&#x2F;&#x2F;acme.localhost&#x2F;docs"});
        vec![json!({"url": OWN}), json!({"title": "Show HN: Acme.localhost", "url": null}), comment]
    }
    let cases: &[Case] = &[
        (|all| all.hacker_news([after(99, json!({})), mentions()].concat()), "pass", "3 mentions"),
        (|all| all.hacker_news(mentions()[1..].to_vec()), "partial", "2 mentions"),
        (|all| all.hacker_news(after(9, json!({"comment_text": "Nice", "story_url": OWN}))), "not_applicable", ""),
        (|all| all.hacker_news(after(150, json!({"url": OWN}))), "unmeasured", "more than"),
    ];
    assert_cases(NEWS, cases);
}

#[test]
fn an_article_passes_if_it_is_on_the_name_and_links_the_domain() {
    fn article(title: &str, link: &str) -> Value {
        json!({"title": title, "extlinks": [{"url": link}]})
    }
    fn meanings() -> Value {
        json!({"title": "Acme", "pageprops": {"disambiguation": ""}})
    }
    let cases: &[Case] = &[
        (|all| all.wikipedia("intitle", after(70, article("Acme, Inc.", OWN))), "pass", "Acme, Inc."),
        (|all| all.wikipedia("intitle", vec![article("A Company", "https://acme.localhost")]), "pass", "A Company"),
        (|all| all.wikipedia("insource", vec![article("Ac Me (software)", OWN)]), "pass", "Ac Me"),
        (|all| all.wikipedia("intitle", vec![article("Acme (band)", LOOKALIKE)]), "partial", "Acme (band)"),
        (
            |all| all.wikipedia("", vec![meanings(), article("Email", OWN)]),
            "fail",
            "wikipedia.localhost finds no article",
        ),
        (|all| all.wikipedia("insource", vec![article("Apex Ltd", "https://acme.localhost")]), "unmeasured", "Apex"),
        (|all| all.wikipedia("intitle", after(150, article("Acme", OWN))), "unmeasured", "more than"),
    ];
    assert_cases(WIKIPEDIA, cases);
}

#[test]
fn a_repository_counts_by_name_or_topic_unless_it_is_a_namesakes() {
    fn timed_out() -> Reply {
        Reply::json(200, json!({"total_count": 0, "incomplete_results": true, "items": []}))
    }
    let cases: &[Case] = &[
        (|all| all.github(after(120, json!({"full_name": "a/b", "homepage": OWN}))), "pass", "a/b, which names"),
        (|all| all.github(vec![json!({"full_name": "a/b", "topics": ["acme", "mcp"]})]), "pass", "agent topics: mcp"),
        (|all| all.github(vec![json!({"full_name": "a/acme-go", "homepage": ""})]), "pass", "only the name"),
        (|all| all.github(vec![json!({"full_name": "acme/acme", "homepage": "acme.org"})]), "unmeasured", "acme/acme"),
        (|all| all.github_account(vec![json!({"full_name": "acme/sdk-js", "homepage": OWN})]), "pass", "acme/sdk-js"),
        (|all| all.github_account(vec![json!({"full_name": "acme/dotfiles"})]), "unmeasured", "nothing shows"),
        (|all| all.github_account(vec![json!({"full_name": "acme/linux", "fork": true})]), "fail", "or account"),
        (|all| all.answer("github", "users/*", Reply::html(404, "Not found")), "unmeasured", "404"),
        (|all| all.github(vec![json!({"full_name": "a/macmeter"})]), "fail", "no public repository"),
        (|all| all.github(after(150, json!({"full_name": "acme/acme"}))), "unmeasured", "more than"),
        (|all| all.answer("github", "*", timed_out()), "unmeasured", "more than"),
    ];
    assert_cases(GITHUB, cases);
}

#[test]
fn a_package_counts_unless_it_is_a_namesakes() {
    fn scope() -> Reply {
        Reply::json(200, json!({"left-pad": "write", "@acme/ui": "write", "@acme/../x": "write"}))
    }
    let on_npm: &[Case] = &[
        (|all| all.answer("npm", "-/org/acme/package", scope()).npm("@acme/ui", OWN), "pass", "@acme/ui"),
        (|all| all.answer("npm", "-/user/acme/package", scope()).npm("@acme/ui", OWN), "pass", "@acme/ui"),
        (|all| all.answer("npm", "-/org/acme/package", Reply::json(200, json!({}))), "not_applicable", "no package"),
        (|all| all.npm("acme-sdk", LOOKALIKE), "not_applicable", "somebody else"),
        (|all| all.npm("acme-sdk", LOOKALIKE).npm("acme-mcp", "https://github.com/acme/mcp"), "pass", "acme-mcp"),
        (|all| all.npm("acme", OWN), "pass", "npm has acme,"),
        (|all| all.npm("acme", ""), "not_applicable", ""),
        (|all| all.answer("npm", "*", Reply::html(404, "Not found")), "unmeasured", "404"),
    ];
    assert_cases(NPM, on_npm);
    let on_pypi: &[Case] = &[
        (|all| all.pypi("acme", OWN), "pass", "PyPI has acme,"),
        (|all| all.pypi("acme", "https://github.com/certbot/certbot"), "not_applicable", "somebody else"),
        (|all| all.pypi("acme", LOOKALIKE).pypi("acme-sdk", OWN), "pass", "acme-sdk"),
    ];
    assert_cases(PYPI, on_pypi);
}

#[test]
fn only_a_documented_empty_answer_says_that_there_is_nothing() {
    let empty = ["fail", "fail", "not_applicable", "fail", "fail", "not_applicable", "not_applicable"];
    assert_eq!(World::new().results(), empty);
    let others = [
        Reply::json(429, json!({"error": {"code": "rate_limit_exceeded"}})).header("Retry-After", "30"),
        Reply::json(403, json!({"message": "API rate limit exceeded"})).header("X-RateLimit-Remaining", "0"),
        Reply::text(503, "Slow Down"),
        Reply::json(200, json!({"error": {"code": "ratelimited"}})),
        Reply::json(200, json!({})),
        Reply::html(200, "Welcome"),
        Reply::hang_up(),
    ];
    for (number, reply) in others.into_iter().enumerate() {
        let world = World::new();
        world.services.0.route("GET /*", reply);
        assert_eq!(world.results(), ["unmeasured"; 7], "{number}");
    }
}

#[test]
fn finding_nothing_under_a_name_that_is_not_in_ascii_fails_no_site() {
    let scan = World::new().scan("xn--mnchen-3ya.localhost");
    assert_eq!([DIRECTORIES, WIKIPEDIA, GITHUB].map(|id| &check(&scan, id)["result"]), ["unmeasured"; 3]);
}

#[test]
fn a_service_that_states_a_rate_limit_is_not_asked_again() {
    let world = World::new();
    world.services.answer("npm", "*", Reply::empty(429).header("Retry-After", "0"));
    assert_eq!(check(&world.scan("acme.localhost"), NPM)["result"], "unmeasured");
    assert_eq!(world.services.requests("npm").len(), 1);
}

#[test]
fn nothing_is_asked_without_an_address_or_a_domain() {
    let world = World::new();
    let by_address = world.scan("");
    assert_eq!(ALL.map(|id| &check(&by_address, id)["result"]), ["unmeasured"; 7]);
    world.configure(&[]);
    assert_eq!(world.results(), ["unmeasured"; 7]);
    assert!(world.services.0.requests().is_empty());
}

#[test]
fn with_no_workspace_the_contact_is_sent_and_loopback_has_no_usual_address() {
    let World { site, services, .. } = World::new();
    let folder = Workspace::uninitialised();
    let wikipedia = services.0.url(&host("wikipedia"));
    folder.write(
        "workspace/sealgrade.toml",
        format!("contact = 'mailto:me@grades.example'\n[lookups]\nwikipedia = '{wikipedia}'\nkeyless = true"),
    );
    let run = folder.run(&["scan", &site.url("acme.localhost"), "--loopback", "--json"]).succeeds();
    let scan = run.says("stays on this machine").json();
    for id in ALL.into_iter().filter(|id| *id != WIKIPEDIA) {
        assert!(check(&scan, id)["says"].as_str().unwrap().starts_with("not asked: this scanner has no "), "{id}");
    }
    assert!(services.requests("wikipedia")[0].header("user-agent").unwrap().ends_with("+mailto:me@grades.example)"));
}

#[test]
fn an_address_that_could_not_be_sealed_or_asked_is_refused() {
    let cases = [("github", "http://:secret@github.localhost"), ("github", "github.localhost"), ("gitlab", "http://a")];
    for (service, address) in cases {
        let workspace = Workspace::new();
        workspace.set("lookups", toml::Table::from_iter([(service.to_owned(), address.into())]));
        workspace.run(&["status"]).exits(2).says("sealgrade.toml");
    }
}

#[test]
fn a_token_goes_to_its_own_service_and_is_kept_nowhere() {
    let World { site, services, workspace } = &World::new();
    let token = |service: &str| format!("t0ken-of-{service}");
    services.github(vec![json!({"full_name": format!("acme/{}", token("github"))})]);
    for service in ["glama", "pulsemcp"] {
        services.answer(service, "*", Reply::redirect(302, &services.0.url("elsewhere.localhost/")));
    }
    site.route("POST /v1/send", Reply::empty(401));
    workspace.admit("acme", &scanned_listing("acme", &site.url("acme.localhost/v1/send"), &["discoverability"]));
    let tokens = ["github", "glama", "npm", "pulsemcp"]
        .map(|name| (format!("SEALGRADE_{}_TOKEN", name.to_uppercase()), token(name)));
    Run::of(workspace.sealgrade(&["probe", "--all"]).envs(tokens).env("SEALGRADE_PULSEMCP_TENANT", token("tenant")))
        .succeeds();

    let (all, redirected) = (services.0.requests(), services.requests("elsewhere"));
    assert!(!redirected.is_empty());
    for request in all.iter().chain(&site.requests()) {
        let wanted = match request.host.trim_end_matches(".localhost") {
            name @ ("github" | "glama") => (Some(format!("Bearer {}", token(name))), None, None),
            name @ "pulsemcp" => (None, Some(token(name)), Some(token("tenant"))),
            _ => (None, None, None),
        };
        let sent = ["authorization", "x-api-key", "x-tenant-id"].map(|name| request.header(name).map(String::from));
        assert_eq!(sent, <[_; 3]>::from(wanted), "{}{}", request.host, request.path);
    }
    let release = workspace.publish_verified();
    assert_eq!(check(&release.twin("acme"), GITHUB)["result"], "pass");
    assert!(!files_holding(workspace.path(""), "Bearer (held)").is_empty());
    assert_eq!(files_holding(workspace.path(""), "t0ken-of-"), Vec::<std::path::PathBuf>::new());
}
