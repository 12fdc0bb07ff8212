//! A site that an unanswered request keeps off the board is shown as waiting.

use std::fs;

use crate::scans::scanned_listing;
use crate::support::scanned::{good_site, listing};
use crate::support::{Reply, Workspace, read_json};

#[test]
fn one_503_makes_a_site_wait_with_its_reason_until_a_scan_is_whole() {
    let (site, workspace) = (good_site("Acme"), Workspace::new());
    site.route("GET /pricing.json", Reply::empty(503)).route("GET /openapi.json", Reply::empty(503));
    for slug in ["mail", "chat"] {
        workspace.admit(slug, &listing(slug, &site, &["manifest"]).replace("\"Acme\"", "\"<b>Acme\""));
    }
    workspace.probe();
    let folder = workspace.publish_verified().folder;
    let (board, page) = (read_json(folder.join("board.json")), fs::read_to_string(folder.join("board.html")).unwrap());
    let ([waiting], []) = (&board["waiting"].as_array().unwrap()[..], &board["sites"].as_array().unwrap()[..]) else {
        panic!("{board}")
    };
    let reason = waiting["reason"].as_str().unwrap();
    assert!(reason.contains("/openapi.json") && reason.contains("503"), "{reason}");
    assert_eq!([&waiting["slug"], &waiting["other_listings"][0]["slug"]], ["mail", "chat"]);
    for text in [reason, "does not count against them", "&lt;b&gt;Acme", "scans/mail.html", "scans/chat.html"] {
        assert!(page.contains(text), "{text} is not in {page}");
    }
    workspace.run(&["status"]).succeeds().says("Waiting for a place on the board: 2").says(reason);

    site.route("GET /pricing.json", Reply::empty(404)).route("GET /openapi.json", Reply::empty(404));
    workspace.probe();
    let folder = workspace.publish_verified().folder;
    assert_eq!(read_json(folder.join("board.json")).get("waiting"), None);
    assert!(!fs::read_to_string(folder.join("board.html")).unwrap().contains("Waiting"));
}

#[test]
fn a_long_list_of_waiting_sites_has_pages_of_its_own() {
    let (site, workspace) = (good_site("Acme"), Workspace::new());
    site.route("GET /llms.txt", Reply::empty(503));
    for number in 0..101 {
        let slug = format!("v{number}");
        let listing = scanned_listing(&slug, &site.url(&format!("{slug}.localhost/v1/send")), &["manifest"]);
        workspace.write(&format!("submitted/{slug}.toml"), listing);
    }
    workspace.run(&["admit", "submitted"]).succeeds();
    workspace.probe();
    let release = workspace.publish("site");
    let rows = |path| fs::read_to_string(release.folder.join(path)).unwrap().matches("class=\"reason\"").count();
    assert_eq!(["board.html", "board/waiting-1.html", "board/waiting-2.html"].map(rows), [10, 100, 1]);
    crate::site::links::assert_links_hold(&release);
}
