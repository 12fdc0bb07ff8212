use std::fs;

use sealgrade_method::scorecard::{BEST_MENDS, tasks};

use crate::site::links::{assert_links_hold, assert_sitemap_is_whole};
use crate::site::markup::{TEXTS, UNSEEN, assert_nothing_is_planted};
use crate::site::page::Page;
use crate::site::schemas::Schema;
use crate::site::{files, read};
use crate::support::scanned::{good_site, listing, market, poor_site};
use crate::support::{Release, Reply, Run, Workspace, read_json};

fn shown(release: &Release, path: &str) -> String {
    Page::html(path, &read(release, path)).text
}

/// The slugs of the scans that a page links to, in order.
fn scans_linked(release: &Release, path: &str) -> Vec<String> {
    let page = Page::html(path, &read(release, path));
    let slugs = page.urls().filter_map(|(_, url)| url.split_once("scans/")?.1.strip_suffix(".html"));
    slugs.map(str::to_owned).collect()
}

#[test]
fn a_scans_page_shows_all_that_its_twin_holds() {
    let workspace = market();
    let release = workspace.publish("site");
    let (twin, page) = (read_json(release.folder.join("scans/good.json")), shown(&release, "scans/good.html"));
    let card = shown(&release, "cards/good.html");
    Schema::of(&release, "scan").accepts(&twin);
    Schema::of(&release, "board").accepts(&read_json(release.folder.join("board.json")));
    Schema::of(&release, "twin").accepts(&release.twin("good"));
    Schema::of(&release, "index").accepts(&release.index());
    let holds = |page: &str, text: &serde_json::Value| {
        let text = text.as_str().unwrap().replace('`', "");
        assert!(page.contains(&text), "{text} is not in {page}");
    };
    for (name, result) in twin["scorecards"].as_object().unwrap() {
        let each = |list: &str| result[list].as_array().unwrap();
        assert!(card.contains(&format!("{} of 100", result["score"])), "{name}");
        let promise = format!("would bring the score from {} to {}", result["score"], result["after_mends"]);
        assert!(page.contains(&promise), "{name}");
        holds(&page, &result["policy"]);
        each("categories").iter().for_each(|category| holds(&card, &category["name"]));
        let (markup, rubric) = (read(&release, "scans/good.html"), shown(&release, &format!("scorecards/{name}.html")));
        for (position, mend) in each("mends").iter().enumerate() {
            holds(&page, &mend["text"]);
            for id in mend["checks"].as_array().unwrap() {
                assert!(markup.contains(&format!("href=\"#{name}.{}\"", id.as_str().unwrap())), "{id}");
            }
            for sample in tasks::named(mend["task"].as_str().unwrap()).unwrap().samples {
                let sample = sample.text.trim_end();
                assert!(rubric.contains(sample) && (position >= BEST_MENDS || page.contains(sample)), "{sample}");
            }
        }
        for check in each("checks") {
            holds(&page, &check["says"]);
            check["evidence"].as_array().unwrap().iter().for_each(|address| holds(&page, address));
            let own = shown(&release, &format!("scorecards/{name}.{}.html", check["id"].as_str().unwrap()));
            assert!(own.contains(&format!("Weight{}", check["weight"])) && own.contains("not affiliated"), "{own}");
        }
    }
    assert!(shown(&release, "scorecards/discoverability.crawl.feed.html").contains("† This project's own choice"));
    assert!(!shown(&release, "cards/plain.html").contains("How well the whole site"));
    assert_eq!(scans_linked(&release, "cards/cardless.html"), ["cardless"]);
    let styled = files(&release, &["html"]).into_iter().find(|(_, markup)| markup.contains(" style="));
    assert_eq!(styled, None, "the content security policy allows no inline style");
}

#[test]
fn a_pin_moves_no_rank_and_a_badge_says_only_what_is_earned() {
    let (workspace, site) = (market(), poor_site());
    workspace.admit("later", &listing("later", &site, &["manifest"]));
    workspace.run(&["delist", "good", "--reason", "gone"]).succeeds();
    let release = workspace.publish("site");
    // The pinned listing is linked first, on its own, and then come the table's rows.
    assert_eq!(scans_linked(&release, "board.html"), ["twin", "cardless", "twin", "poor"]);
    assert!(shown(&release, "board.html").contains("rank 1, score 67, pinned until"));
    let badges = files(&release, &["svg"]).into_iter().filter(|(path, _)| path.starts_with("scans/"));
    let badges = badges.map(|(path, svg)| format!("{path} {}", Page::xml(&path, &svg).text.lines().last().unwrap()));
    let wanted = [
        "cardless.manifest.svg 67 · B",
        "cardless.verified.svg ✓ verified",
        "good.discoverability.svg delisted",
        "good.manifest.svg delisted",
        "good.site.svg delisted",
        "good.verified.svg not verified",
        "later.manifest.svg pending",
        "later.verified.svg not verified",
        "poor.manifest.svg 8 · F",
        "poor.verified.svg not verified",
        "twin.manifest.svg 67 · B",
        "twin.verified.svg ✓ verified",
    ];
    assert_eq!(badges.collect::<Vec<_>>(), wanted.map(|badge| format!("scans/{badge}")));
    assert_links_hold(&release);
}

#[test]
fn a_long_board_is_paged_and_every_page_is_linked_and_in_the_sitemap() {
    let (workspace, site) = (market(), poor_site());
    for slug in (0..100).map(|number| format!("v{number}")) {
        let own_host = listing(&slug, &site, &["manifest"]).replace("127.0.0.1", &format!("{slug}.localhost"));
        workspace.write(&format!("many/{slug}.toml"), own_host);
    }
    workspace.run(&["admit", "many"]).succeeds();
    workspace.run(&["probe"]).succeeds();
    let release = assert_sitemap_is_whole(&workspace);
    assert_eq!(scans_linked(&release, "board/2.html").len(), 4);
    assert_links_hold(&release);
}

#[test]
fn the_commands_on_the_pages_verify_a_release_with_an_operators_own_scorecard() {
    let workspace = market();
    let own =
        include_str!("../../policies/scorecards/manifest.toml").replace("verified_from = 60", "verified_from = 70");
    workspace.run(&["policy", "pin", &workspace.write("own.toml", own)]).succeeds();
    let release = workspace.publish("site");
    assert!(read(&release, "scans/good.verified.svg").contains("not verified"));
    for path in ["scans/good.html", "cards/good.html"] {
        let page = shown(&release, path).replace("A site could", "\n").replace('\'', "");
        let flags = page.split_once("sealgrade-verify ").unwrap().1.lines().next().unwrap();
        Run::of(workspace.command("sealgrade-verify").current_dir(&release.folder).args(flags.split(' '))).succeeds();
    }
}

#[test]
fn the_front_page_of_one_scan_leads_to_it() {
    let (workspace, site) = (Workspace::uninitialised(), poor_site());
    workspace.run_outside(&["scan", &site.url("/"), "--loopback", "--out", "sealed"]).succeeds();
    let release = Release { folder: workspace.path("sealed") };
    assert_eq!(scans_linked(&release, "index.html").len(), 1);
    assert_links_hold(&release);
    workspace.run_outside(&["render", "--check", "sealed"]).succeeds();
}

#[test]
fn a_release_with_no_scorecards_shows_none() {
    let workspace = Workspace::new();
    let release = workspace.publish("site");
    for (path, text) in files(&release, &["html", "txt", "xml"]) {
        assert!(
            !["board.html", "board.json", "scorecard"].iter().any(|word| (path.clone() + &text).contains(word)),
            "{path}"
        );
    }
}

#[test]
fn a_sites_text_stays_text_on_the_scorecards_pages() {
    let (workspace, all) = (Workspace::new(), TEXTS.concat() + UNSEEN);
    let site = good_site(&all);
    let escaped = all.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    let home = format!(r#"<html lang="{escaped}"><title>{escaped}</title><link rel="canonical" href="{escaped}">"#);
    site.route("GET /", Reply::html(200, &home));
    site.route("GET /pricing.json", Reply::redirect(302, "/'\"><planted>?\"'><planted>"));
    let named = toml::Value::from(TEXTS[0]).to_string();
    workspace
        .admit("acme", &listing("acme", &site, &["manifest", "discoverability", "site"]).replace("\"Acme\"", &named));
    workspace.probe();
    workspace.run(&["pin", "acme"]).succeeds();
    let release = workspace.publish("site");
    assert_nothing_is_planted(&release);
    ["scans/acme.html", "board.html"]
        .iter()
        .for_each(|path| assert!(shown(&release, path).contains(TEXTS[0]), "{path}"));
    assert!(!read(&release, "ranks.js").contains('<'));
}

#[test]
fn render_proves_and_remakes_the_scorecards_pages() {
    let workspace = market();
    let release = workspace.publish("site");
    let check = || workspace.run_outside(&["render", "--check", "site"]);
    check().succeeds();
    for path in ["scans/poor.html", "scans/poor.manifest.svg", "board.html", "scorecards/manifest.mcp.html"] {
        let before = read(&release, path);
        fs::write(release.folder.join(path), "100").unwrap();
        check().exits(1).says(path);
        workspace.run_outside(&["render", "site"]).succeeds();
        assert_eq!(read(&release, path), before);
    }
    for path in ["scans/poor.verified.svg", "scans/plain.json"] {
        let file = workspace.write(&format!("site/{path}"), "100");
        check().exits(1).says(path);
        fs::remove_file(file).unwrap();
    }
}
