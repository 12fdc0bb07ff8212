//! Listings of one site share its scan and its row on the board.

use serde_json::{Value, json};

use crate::scans::signup_site::perfect;
use crate::support::scanned::{good_site, listing};
use crate::support::signup::token;
use crate::support::{Release, Reply, Server, Serving, Workspace, read_json};

/// A file that each scan for `manifest` asks for once, and that a probe of a job never does.
const ONCE_A_SCAN: &str = "GET /.well-known/ai-agent.json";

fn scans(site: &Server) -> usize {
    site.requests_to(ONCE_A_SCAN).len()
}

/// Each listing names these scorecards, and all have been probed.
fn catalog(site: &Server, listings: &[(&str, &[&str])]) -> Workspace {
    let workspace = Workspace::new();
    for (slug, scorecards) in listings {
        workspace.admit(slug, &listing(slug, site, scorecards));
    }
    workspace.run(&["probe"]).succeeds();
    workspace
}

/// Publishes, and checks the store, the whole release from the last audit on, and each card alone.
fn audited(workspace: &Workspace) -> Release {
    let release = workspace.publish_verified();
    workspace.run(&["doctor"]).succeeds();
    workspace.verify(&release, &["--state", "state"]).succeeds();
    for card in release.index()["cards"].as_array().unwrap() {
        workspace.verify(&release, &["--card", card["slug"].as_str().unwrap()]).succeeds();
    }
    release
}

/// Each row's slugs, the one that names it first, and its score.
fn rows(release: &Release) -> Vec<String> {
    let row = |site: &Value| {
        let listings = [site].into_iter().chain(site["other_listings"].as_array().into_iter().flatten());
        let slugs: Vec<_> = listings.map(|listing| listing["slug"].as_str().unwrap()).collect();
        format!("{} {}", slugs.join("+"), site["score"])
    };
    read_json(release.folder.join("board.json"))["sites"].as_array().unwrap().iter().map(row).collect()
}

fn twin(release: &Release, slug: &str) -> Value {
    read_json(release.folder.join(format!("scans/{slug}.json")))
}

fn scorecards(release: &Release, slug: &str) -> Vec<String> {
    twin(release, slug)["scorecards"].as_object().unwrap().keys().cloned().collect()
}

fn with_site(listing: String, site: &Server, address: &str) -> String {
    listing.replace(&format!("site = \"{}\"", site.url("/").trim_end_matches('/')), &format!("site = \"{address}\""))
}

#[test]
fn one_scan_serves_every_listing_and_each_shows_the_scorecards_that_it_names() {
    let site = good_site("Acme");
    let workspace = catalog(&site, &[("mail", &["manifest"]), ("chat", &["manifest", "site"]), ("docs", &["site"])]);
    let release = audited(&workspace);
    assert_eq!((scans(&site), rows(&release)), (1, vec!["mail+chat 67".to_owned()]));
    assert_eq!(
        ["mail", "chat", "docs"].map(|slug| scorecards(&release, slug).join(" ")),
        ["manifest", "manifest site", "site"]
    );
    let twins = ["mail", "chat", "docs"].map(|slug| twin(&release, slug));
    assert_eq!(twins.iter().filter(|twin| twin["scan"].get("shared").is_none()).count(), 1);
    for twin in &twins {
        assert_eq!(twin["scan"]["records"], twins[0]["scan"]["records"]);
        let (cited, exchanges) = (twin["scorecards"].to_string(), twin["exchanges"].as_array().unwrap());
        assert!(exchanges.iter().all(|exchange| cited.contains(exchange["address"].as_str().unwrap())));
    }
    for file in ["mail.html", "mail.manifest.svg", "chat.verified.svg", "docs.site.svg"] {
        assert!(release.folder.join("scans").join(file).exists(), "{file}");
    }
    workspace.run(&["probe"]).succeeds().says("Nothing is due");
    for (round, asked) in [&["probe", "--all"][..], &["probe", "mail", "docs"], &["probe", "docs"]].iter().enumerate() {
        workspace.run(asked).succeeds().says("Scanned 1 site.");
        assert_eq!(scans(&site), round + 2);
    }
    workspace.run(&["show", "mail"]).succeeds().says("manifest: 67 of 100").says("whose records are under docs");
}

#[test]
#[cfg(unix)]
fn run_scans_a_site_once() {
    use crate::commands::running::{eventually, has_logged, start};
    let (site, workspace) = (good_site("Acme"), Workspace::new());
    for number in 0..12 {
        workspace.write(&format!("submitted/v{number}.toml"), listing(&format!("v{number}"), &site, &["manifest"]));
    }
    workspace.run(&["admit", "submitted"]).succeeds();
    let _running = start(&workspace);
    eventually(|| {
        has_logged(&workspace, "scanned") && workspace.run(&["status", "--json"]).json()["due"]["count"] == 0
    });
    assert_eq!(scans(&site), 1);
}

#[test]
fn a_scan_outlives_the_listing_that_it_was_sealed_under() {
    let site = good_site("Acme");
    let workspace = catalog(&site, &[("first", &["manifest", "site"])]);
    audited(&workspace);
    workspace.admit("later", &with_site(listing("later", &site, &["manifest"]), &site, &site.url("/")));
    workspace.admit("first", &listing("first", &site, &["manifest"]).replace("Send a message", "Send a letter"));
    workspace.run(&["probe"]).succeeds();
    assert_eq!(rows(&audited(&workspace)), ["later+first 67"]);
    workspace.run(&["delist", "first", "--reason", "It closed"]).succeeds();
    workspace.admit("last", &listing("last", &site, &["site"]));
    workspace.run(&["probe"]).succeeds();
    let release = audited(&workspace);
    assert_eq!((scans(&site), rows(&release)), (1, vec!["later 67".to_owned()]));
    assert_eq!(twin(&release, "last")["scan"]["shared"]["sealed_under"], "first");

    let record = release.records_of("exchange").into_iter().find(|one| one["body"]["place"] == "home").unwrap();
    let body = record["body"]["result"]["response"]["body"]["digest"].as_str().unwrap().replace("sha256:", "");
    std::fs::remove_file(workspace.path("evidence").join(body)).unwrap();
    workspace.verify(&release, &["--evidence", "evidence"]).exits(1);
}

#[test]
fn a_listing_that_asks_for_more_or_for_another_site_is_scanned() {
    let (site, other) = (good_site("Acme"), good_site("Other"));
    let workspace = catalog(&site, &[("first", &["manifest"]), ("moves", &["manifest"])]);
    workspace.admit("more", &listing("more", &site, &["site"]));
    workspace.admit("moves", &listing("moves", &other, &["manifest"]));
    workspace.run(&["probe"]).succeeds().says("Scanned 2 sites");
    let release = audited(&workspace);
    assert_eq!((scans(&site), scans(&other)), (2, 1));
    assert_eq!(rows(&release), ["first 67", "moves 67"]);
    assert_eq!(twin(&release, "first")["scan"]["shared"]["sealed_under"], "more");
}

#[test]
fn a_paused_listing_adds_no_request_and_a_pin_of_any_listing_shows_on_the_row() {
    let site = good_site("Acme");
    let workspace =
        catalog(&site, &[("wide", &["manifest", "site"]), ("slim", &["manifest"]), ("idle", &["manifest"])]);
    workspace.run(&["pin", "wide"]).succeeds();
    for slug in ["wide", "idle"] {
        workspace.run(&["pause", slug, "--reason", "Asked"]).succeeds();
    }
    site.route("GET /llms.txt", Reply::empty(404));
    workspace.probe();
    let release = audited(&workspace);
    let last = release.records_of("probe").pop().unwrap();
    assert_eq!(last["body"]["inputs"]["scan"]["checks"].as_object().unwrap().len(), 1);
    assert_eq!(["wide", "idle"].map(|slug| twin(&release, slug)["scorecards"]["manifest"]["score"].take()), [67, 59]);
    assert_eq!(rows(&release), ["slim+idle+wide 59"]);
    assert!(read_json(release.folder.join("board.json"))["sites"][0]["scan"]["pinned_until"].is_string());
}

#[test]
fn a_listings_domains_choose_nobodys_score() {
    let (site, rich) = (Server::start(), good_site("Rich"));
    site.route("GET /", Reply::redirect(302, &rich.url("rich.localhost/")));
    let (address, workspace) = (site.url("acme.localhost/"), Workspace::new());
    let own = crate::scans::scanned_listing("acme", &format!("{address}send"), &["manifest"]);
    let wide =
        own.replace("\"acme\"", "\"wide\"").replace("[\"acme.localhost\"]", "[\"acme.localhost\", \"rich.localhost\"]");
    workspace.admit("acme", &own);
    workspace.admit("wide", &wide);
    let found = ["acme", "wide"].map(|slug| {
        workspace.run(&["probe", slug]).succeeds();
        rows(&audited(&workspace))
    });
    assert_eq!((found[0].len(), &found[0], scans(&site), scans(&rich)), (found[1].len(), &found[1], 2, 0));
}

#[test]
fn a_final_slash_makes_no_other_site_unless_the_server_knows_only_one_spelling() {
    for (status, shares) in [(200, true), (404, false)] {
        let (site, workspace) = (good_site("Acme"), Workspace::new());
        site.route("GET /shop/", Reply::html(200, "<h1>Shop</h1>"))
            .route("GET /shop", Reply::html(status, "<h1>Shop</h1>"));
        for (slug, path) in [("bare", "/shop"), ("slash", "/shop/")] {
            workspace.admit(slug, &with_site(listing(slug, &site, &["manifest"]), &site, &site.url(path)));
            workspace.run(&["probe"]).succeeds();
        }
        assert_eq!((scans(&site), rows(&audited(&workspace)).len()), (if shares { 1 } else { 2 }, 1), "{status}");
    }
}

#[test]
fn a_sign_up_is_run_once_and_only_for_a_listing_that_asks() {
    let (site, workspace) = (perfect(), Workspace::new());
    site.route("GET /.well-known/sealgrade-signup", Reply::text(200, &token(&workspace, &site.url("/"))));
    for (slug, scorecards) in [("a-plain", &["manifest"][..]), ("b-asks", &["signup"]), ("c-asks", &["signup", "site"])]
    {
        workspace.admit(slug, &listing(slug, &site, scorecards));
    }
    let sent = || (scans(&site), site.requests_to("POST /users").len());
    workspace.run(&["probe"]).succeeds();
    let release = audited(&workspace);
    assert_eq!(sent(), (1, 1));
    assert_eq!(scorecards(&release, "a-plain"), ["manifest"]);
    assert!(!twin(&release, "a-plain").to_string().contains("/users"));
    assert_eq!(twin(&release, "b-asks")["scorecards"]["signup"], twin(&release, "c-asks")["scorecards"]["signup"]);

    workspace.run(&["probe", "a-plain"]).succeeds();
    assert_eq!((sent(), scorecards(&audited(&workspace), "b-asks")), ((2, 1), vec!["signup".to_owned()]));

    let page = format!("\n[[pages]]\nrole = 'signup'\nurl = '{}'\n", site.url("/signup"));
    workspace.admit("d-own-page", &(listing("d-own-page", &site, &["signup"]) + &page));
    assert!(!workspace.publish("release").folder.join("scans/d-own-page.json").exists());
}

#[test]
fn a_miss_in_one_listings_scorecard_does_not_hold_back_anothers_score() {
    let site = good_site("Acme");
    let workspace = catalog(&site, &[("slim", &["manifest"]), ("wide", &["manifest", "site"])]);
    site.route("GET /llms.txt", Reply::empty(404)).route("GET /robots.txt", Reply::empty(503));
    workspace.probe();
    let release = audited(&workspace);
    let retried = ["slim", "wide"].map(|slug| twin(&release, slug)["scan"]["retried_at"].is_string());
    assert_eq!((retried, rows(&release)), ([false, true], vec!["slim+wide 59".to_owned()]));
}

#[test]
fn withholding_a_scan_takes_it_from_every_listing_and_brings_back_no_older_score() {
    let site = good_site("Acme");
    let workspace = catalog(&site, &[("one", &["manifest"]), ("two", &["manifest"])]);
    site.route("GET /llms.txt", Reply::empty(404));
    workspace.run(&["probe", "one"]).succeeds();
    let first = twin(&audited(&workspace), "two")["scan"]["records"]["probe"]["first"].as_u64().unwrap();
    let redact = workspace.run(&["redact", &(first + 1).to_string(), "--reason", "A name"]);
    redact.succeeds().says("other listings lose");
    let release = audited(&workspace);
    assert!(rows(&release).is_empty() && release.twin("two").get("scorecards").is_none());
    workspace.run(&["probe"]).succeeds().says("Scanned 1 site");
    assert_eq!(rows(&audited(&workspace)), ["one+two 59"]);
}

#[test]
fn a_listing_can_be_withheld_though_another_was_pinned_on_its_scan() {
    let site = good_site("Acme");
    let workspace = catalog(&site, &[("one", &["manifest"])]);
    workspace.admit("two", &listing("two", &site, &["manifest"]));
    workspace.run(&["pin", "two"]).succeeds();
    let admitted = twin(&audited(&workspace), "two")["scan"]["records"]["listing"].to_string();
    workspace.run(&["redact", &admitted, "--reason", "A name"]).succeeds();
    assert_eq!(read_json(audited(&workspace).folder.join("board.json"))["sites"], json!([]));
    workspace.run(&["probe"]).succeeds();
    assert_eq!(rows(&audited(&workspace)), ["two 67"]);
}

#[test]
fn a_mirror_of_one_card_holds_the_scan_that_it_shares() {
    let site = good_site("Acme");
    let workspace = catalog(&site, &[("one", &["manifest"])]);
    workspace.admit("two", &listing("two", &site, &["manifest"]));
    workspace.run(&["probe"]).succeeds();
    workspace.publish("site");
    let serving = Serving::start(workspace.sealgrade(&["serve", "site"]));
    workspace
        .run_outside(&["mirror", &serving.url, "--out", "copy", "--key", &workspace.key(), "--card", "two"])
        .succeeds();
    workspace.verify("copy", &["--card", "two"]).succeeds().says("it gives these scores");
}
