use std::collections::BTreeMap;

use url::Url;

use crate::site::page::Page;
use crate::site::{CARDS, files, listing, market, read, vendor};
use crate::support::{Release, Workspace};

const BASE: &str = "https://grades.example/under/here/";

pub fn assert_links_hold(release: &Release) {
    let base = Url::parse("https://copy.example/sub/").unwrap();
    let pages = files(release, &["html"]).into_iter().map(|(path, markup)| (path.clone(), Page::html(&path, &markup)));
    let pages: BTreeMap<_, _> = pages.collect();
    let root = pages["404.html"].urls().find_map(|(_, link)| link.strip_suffix("site.css")).unwrap();
    assert!(root.starts_with('/'), "{root}");
    for (path, page) in &pages {
        for (element, link) in page.urls() {
            if Url::parse(link).is_ok() {
                let is_canonical = page.elements.iter().any(|(_, attributes)| {
                    attributes.get("rel").is_some_and(|rel| rel == "canonical") && attributes["href"] == link
                });
                assert!(element == "a" || is_canonical, "{path} loads {link}");
                continue;
            }
            // A host shows this page at any depth, so its links start from the site's own path.
            let link = if path == "404.html" { link.strip_prefix(root).unwrap_or(link) } else { link };
            let url = base.join(path).unwrap().join(link).unwrap();
            assert!(url.as_str().starts_with(base.as_str()), "{path}: {link} leaves the site's folder");
            let target = &url.path()[base.path().len()..];
            assert!(release.folder.join(target).is_file(), "{path}: {link} leads to no file");
            if let Some(id) = url.fragment().filter(|fragment| !fragment.contains('=')) {
                let is_there = pages[target].attributes().any(|(_, name, value)| name == "id" && value == id);
                assert!(is_there, "{path}: {link} leads to no element");
            }
        }
    }
    for (path, text) in files(release, &["css", "js", "svg"]) {
        let text = text.replace("http://www.w3.org/", "");
        assert!(!["://", "@import", "(//", "\"//"].iter().any(|sign| text.contains(sign)), "{path} names a host");
    }
}

#[test]
fn every_link_resolves_and_nothing_loads_from_another_host() {
    assert_links_hold(&Workspace::new().publish("site"));
    let vendor = vendor();
    let workspace = market(&vendor);
    assert_links_hold(&workspace.publish("site"));

    for number in 0..110 {
        workspace.write(&format!("many/v{number}.toml"), listing(&format!("v{number}"), &vendor, "/v1/send"));
    }
    workspace.run(&["admit", "many"]).succeeds();
    workspace.probe();
    workspace.set("base_url", BASE);
    let release = workspace.publish_offline("site");
    assert!(release.folder.join("list").is_dir(), "the index takes more than one page");
    assert_links_hold(&release);
}

/// Publishes under a base URL. The sitemap must name every page except the later pages of a list, and `llms.txt` must
/// name only files that exist.
pub fn assert_sitemap_is_whole(workspace: &Workspace) -> Release {
    workspace.set("base_url", BASE.trim_end_matches('/'));
    let release = workspace.publish_offline("site");
    let sitemap = Page::xml("sitemap.xml", &read(&release, "sitemap.xml")).text;
    let mut named: Vec<_> = sitemap.split_whitespace().map(|url| url.strip_prefix(BASE).unwrap()).collect();
    let mut pages: Vec<_> = files(&release, &["html"]).into_iter().map(|(path, _)| path).collect();
    pages.retain(|path| !["404.html", "list/", "board/"].iter().any(|start| path.starts_with(start)));
    named.sort();
    pages.sort();
    assert_eq!(named, pages);
    for link in read(&release, "llms.txt").split("](").skip(1) {
        read(&release, link.split(')').next().unwrap().strip_prefix(BASE).unwrap());
    }
    release
}

#[test]
fn the_sitemap_names_each_page_under_the_base_url() {
    let workspace = market(&vendor());
    let release = assert_sitemap_is_whole(&workspace);
    assert!(read(&release, "cards/keyed.html").contains(&format!("{BASE}cards/keyed.svg")));
}

#[test]
fn every_listing_has_a_page_and_a_badge_that_say_where_it_stands() {
    let workspace = market(&vendor());
    let release = workspace.publish("site");
    let badge = |slug| Page::xml(slug, &read(&release, &format!("cards/{slug}.svg"))).text;
    for (slug, letter) in CARDS {
        assert!(badge(slug).lines().any(|line| line == letter), "{slug}: {}", badge(slug));
    }
    let list = Page::html("pending.html", &read(&release, "pending.html")).text;
    for (slug, state, reason) in [("down", "pending", "503"), ("gone", "delisted", "The product was shut down")] {
        let page = Page::html(slug, &read(&release, &format!("cards/{slug}.html"))).text;
        assert!(page.to_lowercase().contains(state) && page.contains(reason), "{page}");
        assert!(badge(slug).contains(state) && list.contains(reason), "{slug}");
        assert!(!release.folder.join(format!("cards/{slug}.json")).exists());
    }
}

#[test]
fn the_downloaded_listing_is_the_revision_that_was_graded() {
    let vendor = vendor();
    let workspace = market(&vendor);
    workspace.admit("keyed", &listing("keyed", &vendor, "/v1/open"));
    let release = workspace.publish("site");
    for (slug, letter) in CARDS {
        let file = format!("site/listings/{slug}.toml");
        let checked = workspace.run_outside(&["check", &file, "--loopback", "--json"]).succeeds().json();
        assert_eq!(checked["digests"]["revision"], release.twin(slug)["digests"]["revision"], "{slug}");
        assert_eq!(checked["letter"], letter);
    }
}
