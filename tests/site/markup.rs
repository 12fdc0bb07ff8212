use serde_json::json;

use crate::site::page::Page;
use crate::site::{files, listing, page_for, read, stop_waiting_for_silence, vendor};
use crate::support::{Release, Reply, Workspace};

/// Injection attempts. Any element or attribute that they created would have `planted` in its name.
pub const TEXTS: [&str; 6] = [
    "</title></script><planted onplanted=1>",
    "\" planted=\"1\" ' planted='1",
    "=HYPERLINK(\"javascript:planted()\",\"a,b\")",
    "@planted ]]> <!-- &lt; &#0; `<planted>`",
    "+planted; -1",
    "javascript:planted()",
];
/// Invisible characters. A listing cannot contain these, but a delisting's reason or a vendor's answer can.
pub const UNSEEN: &str = "\u{1b}[2J\u{7}\u{7f}\u{85}\u{202e}\u{2066}\u{fdd0}\u{fffe}\u{ffff}";

#[track_caller]
fn assert_shown_plainly(path: &str, text: &str) {
    assert_eq!(text.chars().find(|c| UNSEEN.contains(*c) && !c.is_ascii_graphic()), None, "{path}");
}

pub fn assert_nothing_is_planted(release: &Release) {
    for (path, markup) in files(release, &["html", "svg", "xml"]) {
        let page = if path.ends_with(".html") { Page::html(&path, &markup) } else { Page::xml(&path, &markup) };
        assert_shown_plainly(&path, &markup);
        let names = page.elements.iter().flat_map(|(name, attributes)| attributes.keys().chain([name]));
        names.for_each(|name| assert!(!name.contains("planted"), "{path} has {name}"));
        for url in page.urls().filter_map(|(_, url)| url::Url::parse(url).ok()) {
            assert!(["http", "https"].contains(&url.scheme()), "{path} links to {url}");
        }
    }
}

#[test]
fn a_vendors_text_stays_text_in_every_file() {
    let (vendor, workspace) = (vendor(), Workspace::new());
    stop_waiting_for_silence(&workspace);
    let all = TEXTS.concat();
    let metadata = json!({"resource": all, "authorization_servers": [vendor.url("/")], "scopes_supported": [all]});
    vendor.route("GET /.well-known/oauth-protected-resource", Reply::json(200, metadata));
    let server = json!({
        "issuer": format!("{all}{UNSEEN}"),
        "registration_endpoint": vendor.url("/register?'><planted>"),
        "authorization_endpoint": "javascript:planted()",
    });
    vendor.route("GET /.well-known/oauth-authorization-server", Reply::json(200, server));
    vendor.route("POST /register", Reply::json(201, json!({"client_id": all})));
    vendor.route("GET /pages/signup", Reply::redirect(302, "/pages/'\"><planted>?\"'><planted>"));
    vendor.route("POST /v1/moved", Reply::redirect(307, "javascript:planted('<planted>')"));
    vendor.route("GET /llms.txt", Reply::text(200, &format!("[{all}](javascript:planted()) [a](/'<planted>.md)")));

    let admit = |slug: &str, text: &str, path: &str| {
        let text = toml::Value::from(text).to_string();
        let named = listing(slug, &vendor, path).replace("\"Acme\"", &text).replace("\"Send a message\"", &text);
        workspace.admit(slug, &format!("product = {text}\n{named}{}", page_for("signup", &vendor)));
    };
    for (number, text) in TEXTS.iter().enumerate() {
        admit(&format!("v{number}"), text, "/v1/send");
    }
    admit("moved", TEXTS[0], "/v1/moved");
    admit("gone", TEXTS[1], "/v1/send");
    admit("odd", "Odd \u{fffe}\u{ffff}", "/v1/send");
    workspace.probe();
    // Change the letter, so that each of the texts also appears in the feed.
    vendor.route("POST /v1/send", Reply::text(401, &format!("{all}{UNSEEN}")));
    workspace.probe();
    workspace.run(&["delist", "gone", "--reason", &format!("{all}{UNSEEN}")]).succeeds();
    let release = workspace.publish("site");

    assert_nothing_is_planted(&release);
    let feed = Page::xml("feed.xml", &read(&release, "feed.xml")).text;
    let shown = |path: &str| Page::html(path, &read(&release, path)).text;
    for (number, text) in TEXTS.iter().enumerate() {
        assert_eq!(release.card(&format!("v{number}")).split(' ').next(), Some("C"), "{}", release.index());
        let card = format!("cards/v{number}.html");
        for path in [&card, "cards/gone.html", "index.html", "jobs/message-send.html", "changes.html", "pending.html"] {
            assert!(shown(path).contains(text), "{path} does not show {text}");
        }
        assert!(feed.contains(text), "the feed does not show {text}");
    }
    assert!(!read(&release, "llms.txt").contains("planted"));

    let table = read(&release, "index.csv");
    assert_shown_plainly("index.csv", &table);
    let rows: Vec<_> = csv::Reader::from_reader(table.as_bytes()).records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), release.index()["cards"].as_array().unwrap().len());
    rows.iter().flatten().for_each(|cell| assert!(!cell.starts_with(['=', '+', '-', '@']), "{cell} is a formula"));
    TEXTS.iter().for_each(|text| assert!(rows.iter().any(|row| row[1].trim_start_matches('\'') == *text), "{text}"));
    // These three characters break markup but are harmless in a terminal, so `explain` may print them.
    let explained =
        workspace.run(&["explain", "gone"]).exits(1).stdout.replace(['\u{fdd0}', '\u{fffe}', '\u{ffff}'], "");
    assert_shown_plainly("explain", &explained);
}

#[test]
fn a_listing_cannot_hold_a_script_url_or_an_unseen_character() {
    let (vendor, workspace) = (vendor(), Workspace::new());
    let sound = listing("acme", &vendor, "/v1/send");
    let cases = [
        (vendor.url("/docs/send"), "javascript:planted()"),
        ("Acme".to_owned(), r"Ac\u202Eme"),
        ("a message".to_owned(), r"a\u001B[2J"),
    ];
    for (from, to) in cases {
        let run = workspace.run(&["admit", &workspace.write("acme.toml", sound.replace(&from, to))]).exits(1);
        assert_shown_plainly(to, &run.to_string());
    }
}
