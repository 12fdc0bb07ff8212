//! What a newcomer needs of the pages: one name for a listing, links that last, whole commands, and evidence in full.

use serde_json::{Value, json};

use crate::site::page::Page;
use crate::site::{files, listing, market, read, vendor};
use crate::support::{Release, Reply, Run, Workspace, scanned};

fn shown(release: &Release, path: &str) -> String {
    Page::html(path, &read(release, path)).text
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts
        .iter()
        .fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part} is out of order in {text}")).1);
}

#[test]
fn a_card_shows_its_steps_first_and_each_exchange_as_it_was_sealed() {
    let (workspace, site) = (Workspace::new(), scanned::poor_site());
    site.route("POST /v1/send", Reply::json(401, json!({"error": "no key"})).header("www-authenticate", "Bearer"));
    workspace.admit("acme", &(scanned::listing("acme", &site, &["manifest"]) + "headers = { x-version = '7' }\n"));
    workspace.probe();
    let release = workspace.publish("site");
    let markup = read(&release, "cards/acme.html");
    assert_in_order(
        &markup,
        &["href=\"#step-discover\"", "href=\"#step-sustain\"", "id=\"step-sustain\"", "id=\"scorecards\""],
    );
    let request = format!("POST {}", site.url("/v1/send"));
    assert_in_order(
        &shown(&release, "cards/acme.html"),
        &[&request, "x-version: 7", "{}", "401", "www-authenticate: Bearer"],
    );
    for step in markup.split("<details>").skip(1) {
        let cited = step.split("</details>").next().unwrap().split(">record ").skip(1);
        assert!(cited.map(|rest| rest.split(' ').next().unwrap().parse::<u64>().unwrap()).is_sorted(), "{step}");
    }
    workspace.run_outside(&["render", "--check", "site"]).succeeds();
}

#[test]
fn a_listing_has_one_name_and_its_pause_shows_on_every_page_that_has_it() {
    let (workspace, site) = (Workspace::new(), scanned::poor_site());
    site.route("POST /v1/down", Reply::empty(503));
    let named = |slug, path| {
        format!("product = 'Zebra {slug}'\nscorecards = ['manifest']\n{}", listing(slug, &site, path))
            .replace("Acme", "Umbrella")
    };
    workspace.admit("card", &named("card", "/v1/send"));
    workspace.admit("waits", &named("waits", "/v1/down"));
    workspace.probe();
    site.route("POST /v1/terse", Reply::text(401, "No"));
    workspace.admit("card", &named("card", "/v1/terse"));
    workspace.probe();
    ["card", "waits"]
        .into_iter()
        .for_each(|slug| drop(workspace.run(&["pause", slug, "--reason", "Moving"]).succeeds()));
    let release = workspace.publish_verified();
    let pages =
        ["index.html", "jobs/message-send.html", "board.html", "pending.html", "cards/waits.html", "scans/card.html"];
    for path in pages.into_iter().chain(["changes.html"]) {
        let text = shown(&release, path);
        assert!(text.contains("Zebra") && !text.contains("Umbrella"), "{path}: {text}");
        assert_eq!(text.to_lowercase().contains("paused"), pages.contains(&path), "{path}: {text}");
    }
    assert!(!read(&release, "feed.xml").contains("Umbrella") && shown(&release, "cards/waits.html").contains("Moving"));

    let (index, twin) = (release.index(), release.twin("card"));
    assert_eq!((&index["policy"], &index["cards"][0]["paused"]), (&twin["digests"]["policy"], &twin["paused"]));
    assert_eq!(index["pending"][0]["paused"]["reason"], "Moving");
    let title = format!(
        "agent readiness: C (Zebra card by Umbrella, “Send a message”, probed on {})",
        &twin["probed_at"].as_str().unwrap()[..10]
    );
    assert_eq!(Page::xml("the badge", &read(&release, "cards/card.svg")).text.lines().next(), Some(&*title));
}

#[test]
fn a_twin_names_the_endpoint_that_was_graded() {
    let vendor = vendor();
    let workspace = market(&vendor);
    let other = format!(
        "[[interfaces]]\nid = 'b'\nkind = 'http'\nmethod = 'POST'\nurl = '{}'\nsource = '{}'\n",
        vendor.url("/v1/open"),
        vendor.url("/b")
    );
    workspace.admit("two", &(listing("two", &vendor, "/v1/send") + &other));
    workspace.run(&["probe"]).succeeds();
    let release = workspace.publish_verified();
    let twin = release.twin("two");
    assert_eq!(
        (&twin["endpoint"]["url"], &twin["docs_url"]),
        (&json!(vendor.url("/v1/open")), &json!(vendor.url("/b")))
    );
    assert_eq!((release.twin("none").get("endpoint"), &release.index()["cards"][0]["paused"]), (None, &Value::Null));
}

#[test]
fn among_equal_letters_a_fully_assessed_card_comes_first() {
    let (vendor, workspace) = (vendor(), Workspace::new());
    let free = format!("no_card = {{ reason = 'free', source = '{}' }}\n", vendor.url("/pages/pricing"));
    workspace.admit("a", &listing("a", &vendor, "/v1/send").replace("Acme", "Aardvark"));
    workspace.admit("z", &(free + &listing("z", &vendor, "/v1/send").replace("Acme", "Zebra")));
    workspace.probe();
    let release = workspace.publish("site");
    assert_eq!(
        (&release.twin("a")["letter"], &release.twin("a")["steps"][3]["outcome"]),
        (&release.twin("z")["letter"], &json!("not_assessed"))
    );
    assert_in_order(&shown(&release, "index.html"), &["with no person at all", "Not assessed", "Zebra", "Aardvark"]);
}

#[test]
fn a_jobs_page_and_a_verified_badge_outlast_what_they_showed() {
    let (workspace, site) = (Workspace::new(), scanned::good_site("Acme"));
    let with =
        |slug, key: &str, scorecards| format!("job_key = '{key}'\n{}", scanned::listing(slug, &site, scorecards));
    workspace.admit("moves", &with("moves", "old", &["manifest"]));
    workspace.admit("goes", &with("goes", "lone", &["manifest"]));
    workspace.probe();
    assert!(read(&workspace.publish("site"), "scans/moves.verified.svg").contains("✓ verified"));
    workspace.admit("moves", &format!("job_key = 'new'\n{}", crate::support::keyed::listing("moves", &site)));
    workspace.run(&["delist", "goes", "--reason", "Gone"]).succeeds();
    workspace.probe();
    let release = workspace.publish("site");
    assert!(
        shown(&release, "jobs/old.html").contains("No vendor has a card")
            && shown(&release, "jobs/lone.html").contains("Delisted")
    );
    for slug in ["moves", "goes"] {
        assert!(read(&release, &format!("scans/{slug}.verified.svg")).contains("not verified"), "{slug}");
    }
    crate::site::links::assert_links_hold(&release);
    workspace.run_outside(&["render", "--check", "site"]).succeeds();
    workspace.run(&["doctor"]).succeeds();
}

#[test]
fn the_site_has_the_operators_name_and_links_and_a_restore_keeps_them() {
    let vendor = vendor();
    let workspace = market(&vendor);
    workspace.set("site_name", "Ada's <Grades>");
    workspace.set("source_url", "https://code.example/sealgrade");
    workspace.set(
        "footer_links",
        toml::Value::try_from(json!([{"text": "Terms <b>", "url": "https://g.example/terms"}])).unwrap(),
    );
    workspace.set("base_url", "https://g.example/grades");
    workspace.run(&["probe", "keyed"]).succeeds();
    assert!(
        vendor
            .requests()
            .last()
            .unwrap()
            .header("user-agent")
            .unwrap()
            .ends_with("+https://g.example/grades/prober.html)")
    );
    let release = workspace.publish_offline("site");
    for (path, markup) in files(&release, &["html"]) {
        let text = Page::html(&path, &markup).text;
        assert!(text.contains(" · Ada's <Grades>") && text.contains("Terms <b>"), "{path}");
    }
    assert!(read(&release, "auditors.html").contains("href=\"https://code.example/sealgrade\""));
    assert!(read(&release, "404.html").contains("href=\"/grades/site.css\""));

    let restored = Workspace::uninitialised();
    restored.run(&["restore", release.folder.to_str().unwrap(), "--key", &workspace.key()]).succeeds();
    let settings = |workspace: &Workspace| {
        std::fs::read_to_string(workspace.home().join("sealgrade.toml")).unwrap().parse::<toml::Table>().unwrap()
    };
    for name in ["site_name", "source_url", "footer_links"] {
        assert_eq!(settings(&restored)[name], settings(&workspace)[name]);
    }
}

/// Each is run in an empty folder, against a server that has nothing. It may fail for that, but not for its arguments.
#[test]
fn every_command_on_a_page_is_whole() {
    let workspace = market(&vendor());
    let closed = crate::support::Server::start();
    let mut commands = std::collections::BTreeSet::new();
    for (name, value) in
        [("intake", false.into()), ("intake", true.into()), ("base_url", toml::Value::from(closed.url("/")))]
    {
        workspace.set(name, value);
        let release = workspace.publish_offline("site");
        for path in ["vendors.html", "auditors.html", "method.html", "cards/keyed.html"] {
            let markup = read(&release, path);
            assert!(markup.contains("copy.js"), "{path}");
            let blocks =
                markup.split("<pre>").skip(1).map(|rest| Page::html(path, rest.split("</pre>").next().unwrap()).text);
            commands.extend(blocks.flat_map(|block| Vec::from_iter(block.lines().map(|line| line.trim().to_owned()))));
        }
    }
    commands.retain(|line| line.starts_with("sealgrade"));
    assert!(commands.len() > 15, "{commands:?}");
    let scratch = Workspace::uninitialised();
    for line in commands {
        // The made-up vendor is on this machine, so nothing is sent elsewhere.
        let words =
            shlex::split(&line.replace("https://your.example", &format!("{} --loopback", closed.url("/")))).unwrap();
        let run = Run::of(scratch.command(&words[0]).args(&words[1..]));
        assert!(!run.stderr.contains("Usage:") && !run.stderr.contains("pass --origin NAME"), "{run}");
    }
}
