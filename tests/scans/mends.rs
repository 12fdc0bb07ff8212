//! Mends from end to end: a site that takes their samples gets the promised score, and every report adds up.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use sealgrade_method::scorecard::BEST_MENDS;
use sealgrade_method::scorecard::tasks::{self, Place, Sample};
use serde_json::Value;

use crate::scans::{check, scan, scan_in};
use crate::support::signup::token;
use crate::support::{Reply, Request, Server, Workspace, read_json};

const HOME: Place = Place::Body("/");
const PRODUCT: &str = "/products/blue-mug";
const PROSE: Piece =
    ("", HOME, "<p>Acme sends email for programs, and this is all that the page has to say of it.</p>");
const SHELL: Piece = ("main-text", HOME, "<div id=root></div><script src=/app.js></script>");
const TO_PRODUCT: Piece = ("", HOME, "<a href=/cart>Cart</a> <a href=/products/blue-mug>Blue mug</a>");

/// The task that replaces it, if one does; where it is; and its text.
type Piece = (&'static str, Place, &'static str);

const BARE: &[Piece] = &[PROSE];
/// It gives the same shell at every path.
const APP: &[Piece] = &[
    SHELL,
    (
        "not-found",
        Place::Answer("a missing path"),
        "HTTP/1.1 200 OK\nContent-Type: text/html\n\n<html><div id=root></div><script src=/app.js></script></html>",
    ),
];
/// It has most things, and each is wrong.
const FAULTY: &[Piece] = &[
    PROSE,
    ("", Place::Robots, "User-agent: *\nDisallow: /\n\nUser-agent: GPTBot\nUser-agent: ChatGPT-User\nDisallow: /\n"),
    ("indexable", Place::Head, "<meta name=robots content=noindex>"),
    ("description", Place::Head, "<meta name=description content=Acme>"),
    ("organisation", Place::Head, "<script type=application/ld+json>{\"@type\": </script>"),
    ("headings", HOME, "<h1>Acme</h1><h1>Email</h1><h4>More</h4>"),
    ("navigation", HOME, "<nav><a href=#>One</a><a href=#/two>Two</a></nav>"),
    ("alt-text", HOME, "<img src=/chart.png>"),
    ("labels", HOME, "<input name=email placeholder=Email>"),
    (
        "not-found",
        Place::Answer("a missing path"),
        "HTTP/1.1 200 OK\nContent-Type: text/html\n\n<html><p>Welcome</p></html>",
    ),
    (
        "introspection",
        Place::Answer("the query"),
        "HTTP/1.1 200 OK\nContent-Type: application/json\n\n{\"errors\": [{\"message\": \"GraphQL introspection is not allowed\", \"locations\": [{\"line\": 1, \"column\": 2}]}]}",
    ),
    ("", Place::Body("/docs"), "<h1>Docs</h1><p>Install it.</p><pre>gem install acme</pre>"),
    ("openapi", Place::File("/openapi.json", "application/json"), "{\"openapi\": \"3.0.0\", \"paths\": {}}"),
    ("llms-txt", Place::File("/llms.txt", "text/plain"), "# Acme\n"),
    // The advice names other paths, so these stay.
    ("", Place::File("/.well-known/agent.json", "application/json"), "{\"name\": \"Acme\"}"),
    ("", Place::File("/.well-known/mcp.json", "application/json"), "{\"name\": \"Acme\"}"),
];
const STORE: &[Piece] = &[
    PROSE,
    TO_PRODUCT,
    ("", Place::ProductPage, "<h1>Blue mug</h1>"),
    ("product-data", Place::ProductPage, "<p>$24.00</p><p>In stock</p>"),
    ("add-to-cart", Place::ProductPage, "<button type=button onclick=add()>Add to cart</button>"),
];

/// A site of pieces, to which samples are added.
struct Site {
    server: Server,
    pieces: Vec<Piece>,
}

impl Site {
    fn new(pieces: &[Piece]) -> Self {
        let site = Self { server: Server::start(), pieces: pieces.to_vec() };
        site.serve();
        site
    }

    fn take(&mut self, name: &str) {
        let task = tasks::named(name).expect("a task");
        self.pieces.retain(|(replaced_by, ..)| *replaced_by != name);
        for Sample { place, text } in task.samples {
            self.pieces.retain(|piece| *piece != ("", *place, *text));
            self.pieces.push(("", *place, text));
        }
        self.serve();
    }

    fn serve(&self) {
        let own = |text: &str| text.replace("https://acme.example", &self.server.url(""));
        let pieces: Vec<_> = self.pieces.iter().map(|(_, place, text)| (*place, own(text))).collect();
        self.server.route_with("* /*", move |request| answer(&pieces, request));
    }

    fn scan(&self) -> Value {
        scan(&self.server.url("/"), &[])
    }
}

fn answer(pieces: &[(Place, String)], request: &Request) -> Reply {
    let all = |is_wanted: &dyn Fn(Place) -> bool| -> String {
        pieces.iter().filter(|(place, _)| is_wanted(*place)).map(|(_, text)| format!("{text}\n")).collect()
    };
    let answer_to = |start: &str| {
        let is_wanted = |place: &Place| matches!(place, Place::Answer(to) if to.starts_with(start));
        pieces.iter().find(|(place, _)| is_wanted(place)).map(|(_, text)| response(text))
    };
    let path = request.path.as_str();
    let file = pieces.iter().find_map(|(place, text)| match place {
        Place::File(at, media_type) if *at == path => Some(Reply::bytes(200, media_type, text.as_str())),
        _ => None,
    });
    let (start, head) = (all(&|place| place == Place::Start), all(&|place| place == Place::Head));
    let start = if start.is_empty() { "<!doctype html><html><head>" } else { &start };
    let body =
        all(&|place| matches!(place, Place::Body(at) if at == path) || place == Place::ProductPage && path == PRODUCT);
    let page = (!body.is_empty()).then(|| {
        let head = if path == "/" { head.as_str() } else { "" };
        Reply::bytes(200, "text/html", format!("{start}{head}</head><body>{body}</body></html>"))
    });
    let robots = Some(all(&|place| place == Place::Robots)).filter(|lines| path == "/robots.txt" && !lines.is_empty());
    let wants_json = request.header("accept") == Some("application/json");
    answer_to(&format!("`{} {path}`", request.method))
        .or_else(|| answer_to("the query").filter(|_| path == "/graphql"))
        .or(file)
        .or(page)
        .or(robots.map(|lines| Reply::text(200, &lines)))
        .or_else(|| answer_to("a missing path that is asked for as JSON").filter(|_| wants_json))
        .or_else(|| answer_to("a missing path"))
        .unwrap_or_else(|| Reply::text(404, "Not found"))
}

/// A sample of an HTTP response, as a reply.
fn response(text: &str) -> Reply {
    let (head, body) = text.split_once("\n\n").unwrap_or((text, ""));
    let status = head.split(' ').nth(1).and_then(|status| status.parse().ok()).expect("a status line");
    let mut headers: BTreeMap<_, _> = head.lines().filter_map(|line| line.split_once(": ")).collect();
    let reply = Reply::bytes(status, headers.remove("Content-Type").unwrap_or("text/plain"), body);
    // A client keeps no `Secure` cookie from plain HTTP.
    headers.into_iter().fold(reply, |reply, (name, value)| reply.header(name, &value.replace("; Secure", "")))
}

/// Whether a plain HTTP site on loopback can take all of a mend's samples.
fn can_be_carried(mend: &Value) -> bool {
    let task = tasks::named(text(&mend["task"])).expect("a task");
    task.samples.iter().all(|sample| !matches!(sample.place, Place::Other(_)))
}

fn text(value: &Value) -> &str {
    value.as_str().expect("a text")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

fn scorecards(twin: &Value) -> impl Iterator<Item = (&String, &Value)> {
    twin["scorecards"].as_object().expect("the scorecards").iter()
}

/// Asserts that no check of any scorecard earns less, or falls short where it did not apply.
#[track_caller]
fn assert_nothing_is_undone(task: &str, before: &Value, after: &Value) {
    let earned = |check: &Value| check["credit"]["earned"].as_f64().unwrap() / check["credit"]["of"].as_f64().unwrap();
    for (name, result) in scorecards(before) {
        for was in list(&result["checks"]) {
            let is = check(after, name, text(&was["id"]));
            let starts_to_fail =
                was["result"] == "not_applicable" && ["fail", "partial"].contains(&text(&is["result"]));
            assert!(earned(is) >= earned(was) && !starts_to_fail, "{task} turns {was} into {is}");
        }
    }
}

/// Does each scorecard's mends in their order. The score must be the promised one after each of the best, and no lower
/// after the rest, some of which bring more: a link to the terms is also a real link.
fn assert_promises_are_kept(pieces: &[Piece]) {
    for (name, result) in scorecards(&Site::new(pieces).scan()) {
        let (mut site, mut left_undone) = (Site::new(pieces), 0);
        for (position, mend) in list(&result["mends"]).iter().enumerate() {
            if !can_be_carried(mend) {
                left_undone += mend["gain"].as_u64().unwrap() + 1;
                continue;
            }
            site.take(text(&mend["task"]));
            let twin = scan(&site.server.url("/"), &["--scorecard", name]);
            let (score, promised) =
                (twin["scorecards"][name]["score"].as_u64().unwrap(), mend["after"].as_u64().unwrap());
            let is_exact = position < BEST_MENDS && left_undone == 0 && mend["task"] != "main-text";
            assert!(
                score + left_undone >= promised && (!is_exact || score == promised),
                "{name} has {score} after {mend}"
            );
        }
    }
}

/// Does each mend alone, and returns their names. Every check that it is offered for, in any scorecard, must then pass.
fn assert_each_mend_stands_alone(pieces: &[Piece]) -> BTreeSet<String> {
    let before = Site::new(pieces).scan();
    let mends =
        || scorecards(&before).flat_map(|(name, result)| list(&result["mends"]).iter().map(move |mend| (name, mend)));
    let names: BTreeSet<_> =
        mends().filter(|(_, mend)| can_be_carried(mend)).map(|(_, mend)| text(&mend["task"])).collect();
    for task in &names {
        let mut site = Site::new(pieces);
        site.take(task);
        let after = site.scan();
        assert_nothing_is_undone(task, &before, &after);
        for (name, mend) in mends().filter(|(_, mend)| mend["task"] == *task) {
            for found in list(&mend["checks"]).iter().map(|id| check(&after, name, text(id))) {
                assert_eq!(found["result"], "pass", "{task} leaves {found}");
            }
        }
    }
    names.into_iter().map(str::to_owned).collect()
}

#[test]
fn a_bare_site_gets_the_promised_scores() {
    assert_promises_are_kept(BARE);
}

#[test]
fn a_faulty_site_a_store_and_an_app_shell_get_the_promised_scores() {
    [FAULTY, STORE, APP].into_iter().for_each(assert_promises_are_kept);
}

#[test]
fn each_mend_works_alone_in_every_scorecard_and_undoes_nothing() {
    let tried: BTreeSet<_> = [BARE, FAULTY, STORE, APP].into_iter().flat_map(assert_each_mend_stands_alone).collect();
    let untried: Vec<_> = tasks::all().map(|task| task.name).filter(|name| !tried.contains(*name)).collect();
    // The feed and ai.txt gain these sites no whole point. The rest need TLS, a firewall, a checkout, a sign-up or an
    // outside service.
    let wanted = "https admit-bots same-page feed ai-txt guest-checkout signup-form no-captcha sign-in-at-once create-key agent-terms \
        credential-docs email-auth mcp-directory repository npm-package pypi-package common-crawl hacker-news wikipedia";
    assert_eq!(untried.join(" "), wanted);
}

#[test]
fn a_site_with_every_sample_falls_short_only_of_https() {
    let mut site = Site::new(&[TO_PRODUCT]);
    tasks::all().for_each(|task| site.take(task.name));
    let twin = site.scan();
    let checks = scorecards(&twin).flat_map(|(_, result)| list(&result["checks"]));
    let short: Vec<_> = checks.filter(|check| !["pass", "unmeasured"].contains(&text(&check["result"]))).collect();
    assert_eq!(
        short.iter().map(|check| text(&check["id"])).collect::<Vec<_>>(),
        ["identity.tls", "https"],
        "{short:#?}"
    );
}

#[test]
fn a_sign_up_gets_the_promised_scores() {
    let (workspace, mut site) = (Workspace::new(), Site::new(BARE));
    let proof = token(&workspace, &site.server.url("/")).leak();
    site.pieces.push(("", Place::File("/.well-known/sealgrade-signup", "text/plain"), proof));
    // The form is refused, until its answer is mended.
    site.pieces.push(("sign-in-at-once", Place::Answer("`POST /signup`"), "HTTP/1.1 422 No\n\nNot now."));
    site.serve();
    let result = |site: &Site| {
        scan_in(&workspace, &site.server.url("/"), &["--scorecard", "signup"])["scorecards"]["signup"].take()
    };
    let (mut now, mut done) = (result(&site), Vec::new());
    while let Some(mend) = list(&now["mends"]).first().cloned().filter(|_| done.len() < 9) {
        site.take(text(&mend["task"]));
        now = result(&site);
        assert!(now["score"].as_u64() >= mend["after"].as_u64(), "{mend} brings {now:#}");
        done.push(text(&mend["task"]).to_owned());
    }
    // The other 8 points need a judge.
    assert_eq!(
        (done.join(" "), &now["score"]),
        ("signup-form sign-in-at-once create-key llms-txt openapi".into(), &92.into())
    );
}

/// The number that follows each `sign` in a text.
fn numbers_after(text: &str, sign: &str) -> Vec<u64> {
    let number = |rest: &str| rest.split(|one: char| !one.is_ascii_digit()).next()?.parse().ok();
    text.split(sign).skip(1).filter_map(number).collect()
}

#[test]
fn the_terminal_the_job_summary_the_page_and_the_twin_show_the_same_sums() {
    // The first has no cap, the second a cap that costs nothing, and the third one that costs some points.
    let mut capped = Site::new(&[SHELL]);
    ["llms-txt", "sitemap", "openapi", "organisation", "language", "markdown"]
        .iter()
        .for_each(|task| capped.take(task));
    for (site, name) in [(Site::new(BARE), "discoverability"), (Site::new(FAULTY), "site"), (capped, "site")] {
        let workspace = Workspace::uninitialised();
        let flags = ["--loopback", "--scorecard", name, "--out", "sealed", "--summary", "summary"];
        let terminal =
            workspace.run_outside(&[&["scan", &site.server.url("/")], &flags[..]].concat()).succeeds().stdout;
        let mut files = fs::read_dir(workspace.path("sealed/scans")).unwrap().map(|entry| entry.unwrap().path());
        let twin = files.find(|path| path.extension().is_some_and(|it| it == "json")).unwrap();
        let [summary, page] =
            [workspace.path("summary"), twin.with_extension("html")].map(|path| fs::read_to_string(path).unwrap());
        let result = read_json(twin)["scorecards"][name].take();

        let number = |value: &Value| value.as_u64().unwrap();
        let gains: Vec<_> = list(&result["mends"]).iter().map(|mend| number(&mend["gain"])).collect();
        let (score, best, rest) =
            (number(&result["score"]), &gains[..BEST_MENDS], gains[BEST_MENDS..].iter().sum::<u64>());
        let after = score + best.iter().sum::<u64>();
        assert_eq!(result["after_mends"], after);
        assert_eq!(numbers_after(&terminal, " +"), best);
        assert_eq!([numbers_after(&summary, "**+"), numbers_after(&page, ">+")], [gains.clone(), gains]);
        assert!(page.contains(&format!("from {score} to {after}<")));
        assert!([&terminal, &summary].iter().all(|report| report.contains(&format!("which would bring {after}:"))));

        let results = |wanted: &[&str]| {
            list(&result["checks"]).iter().filter(|one| wanted.contains(&text(&one["result"]))).count()
        };
        let tally = format!("{} of {} ", results(&["pass"]), results(&["pass", "partial", "fail"]));
        let cost = match result["cap_cost"].as_u64() {
            None => String::new(),
            Some(0) => "which costs nothing yet".into(),
            Some(cost) => format!("caps the score at {score}, which costs {cost} points"),
        };
        assert_eq!(cost.is_empty(), name == "discoverability");
        for part in [tally, cost, format!("would add {rest} points, for {}", after + rest)] {
            [&terminal, &summary, &page]
                .iter()
                .for_each(|report| assert!(report.contains(&part), "{part} is not in {report}"));
        }
    }
}

#[test]
fn the_mend_command_prints_samples_by_a_mends_name_or_a_checks_id() {
    let workspace = Workspace::uninitialised();
    let run = |arguments: &[&str]| workspace.run_outside(&[&["mend"], arguments].concat());
    assert_eq!(run(&[]).succeeds().stdout.lines().count(), tasks::all().count());
    for name in ["sitemap", "Discovery.Sitemap"] {
        run(&[name]).succeeds().says("At `/sitemap.xml`").says("<urlset").says("Sitemap: https://");
    }
    run(&["sitemaps"]).exits(2).says("`sealgrade mend` lists");
    let printed = run(&["--json"]).succeeds().json();
    for sample in list(&printed["mends"]).iter().flat_map(|mend| list(&mend["samples"])) {
        let is_json = sample["path"].as_str().is_some_and(|path| path.ends_with(".json"));
        assert!(!is_json || serde_json::from_str::<Value>(text(&sample["text"])).is_ok(), "{sample}");
    }
}
