//! The published site, read without a browser: its schemas, its links, a vendor's text in it, and its advice.

mod advice;
mod changes;
mod corrections;
mod finding;
pub mod links;
mod markup;
pub mod page;
mod rendering;
mod schemas;
mod scorecards;

use std::fs;

use serde_json::json;

use crate::support::{Release, Reply, Server, Workspace, http_listing};

const POLICY: &str = include_str!("../../policies/letter.toml");

/// The slug and the letter of each card of a [`market`].
const CARDS: [(&str, &str); 7] =
    [("open", "A+"), ("hidden", "A"), ("keyed", "B+"), ("carded", "B"), ("terse", "C"), ("gated", "D"), ("none", "F")];

/// Jobs for every letter. `/v1/send` is documented, and asks for a key.
fn vendor() -> Server {
    let (vendor, refusal) = (Server::start(), json!({"error": "no key"}));
    for path in ["/v1/open", "/v1/hidden"] {
        vendor.route_with(&format!("POST {path}"), |request| match request.json().is_object() {
            true => Reply::json(200, json!({"id": 1})),
            false => Reply::json(400, json!({"error": "malformed"})),
        });
    }
    vendor.route("POST /v1/send", Reply::json(401, refusal));
    vendor.route("POST /v1/terse", Reply::text(401, "No"));
    vendor.route("POST /v1/down", Reply::empty(503));
    vendor.route("GET /pages/*", Reply::html(200, "For people"));
    document(&vendor, &["/v1/open", "/v1/send", "/v1/terse"]);
    vendor
}

fn document(vendor: &Server, paths: &[&str]) {
    let lines: String = paths.iter().map(|path| format!("POST {}\n", vendor.url(path))).collect();
    vendor.route("GET /llms.txt", Reply::text(200, &lines));
}

fn listing(slug: &str, vendor: &Server, path: &str) -> String {
    format!("job_key = \"message-send\"\n{}", http_listing(slug, "POST", &vendor.url(path)))
}

fn page_for(role: &str, vendor: &Server) -> String {
    format!("[[pages]]\nrole = \"{role}\"\nurl = \"{}\"\n", vendor.url(&format!("/pages/{role}")))
}

fn without_interfaces(listing: &str) -> String {
    listing.split("[[interfaces]]").next().unwrap().to_owned()
}

/// The [`CARDS`], probed once, beside `down`, which is pending, and `gone`, which is delisted.
fn market(vendor: &Server) -> Workspace {
    let workspace = Workspace::new();
    let listings = [
        ("open", listing("open", vendor, "/v1/open")),
        ("hidden", listing("hidden", vendor, "/v1/hidden")),
        ("keyed", listing("keyed", vendor, "/v1/send")),
        ("carded", listing("carded", vendor, "/v1/send") + &page_for("checkout", vendor)),
        ("terse", listing("terse", vendor, "/v1/terse")),
        ("gated", listing("gated", vendor, "/v1/send") + &page_for("sales", vendor)),
        ("none", without_interfaces(&listing("none", vendor, "/"))),
        ("down", listing("down", vendor, "/v1/down")),
        ("gone", listing("gone", vendor, "/v1/send")),
    ];
    for (slug, listing) in listings {
        workspace.write(&format!("submitted/{slug}.toml"), listing);
    }
    workspace.run(&["admit", "submitted"]).succeeds();
    workspace.probe();
    workspace.run(&["delist", "gone", "--reason", "The product was shut down"]).succeeds();
    workspace
}

/// Pins a policy under which a request that was never answered reads as absent at once.
fn stop_waiting_for_silence(workspace: &Workspace) {
    let impatient = POLICY.replace("silent_after = 3_600", "silent_after = 0");
    workspace.run(&["policy", "pin", &workspace.write("impatient.toml", impatient)]).succeeds();
}

#[track_caller]
fn read(release: &Release, path: &str) -> String {
    fs::read_to_string(release.folder.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The path within the release, and the text, of each file with one of these extensions. There must be some.
fn files(release: &Release, extensions: &[&str]) -> Vec<(String, String)> {
    let all = crate::support::files_under(release).into_iter();
    let chosen = all.filter(|path| extensions.iter().any(|wanted| path.extension().is_some_and(|own| own == *wanted)));
    let names = chosen.map(|path| path.strip_prefix(&release.folder).unwrap().to_string_lossy().replace('\\', "/"));
    let found: Vec<_> = names.map(|name| (name.clone(), read(release, &name))).collect();
    assert!(!found.is_empty(), "the release has no {extensions:?}");
    found
}
