use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::commands::{keyed_vendor, listing, probed};
use crate::support::{Reply, Server, Serving, Workspace, files_under};

pub fn oauth_vendor() -> Server {
    let vendor = Server::start();
    let metadata = json!({
        "issuer": vendor.url(""),
        "authorization_endpoint": vendor.url("/authorize"),
        "registration_endpoint": vendor.url("/register"),
    });
    let resource = json!({"authorization_servers": [vendor.url("")]});
    vendor
        .route("POST /v1/send", Reply::empty(401).header("WWW-Authenticate", "Bearer"))
        .route("GET /.well-known/oauth-protected-resource", Reply::json(200, resource))
        .route("GET /.well-known/oauth-authorization-server", Reply::json(200, metadata))
        .route("POST /register", Reply::json(201, json!({"client_id": "client"})))
        .route("GET /authorize", Reply::html(200, "Allow?"));
    vendor
}

pub fn serve(host: &Server, folder: PathBuf) {
    host.route_with("GET /grades/*", move |request| {
        let content = fs::read(folder.join(request.path.trim_start_matches("/grades/")));
        content.map_or(Reply::empty(404), |bytes| Reply::bytes(200, "application/octet-stream", bytes))
    });
}

pub fn signing_key(workspace: &Workspace) -> String {
    fs::read_to_string(workspace.home().join("records/signing.key")).unwrap()
}

/// An empty workspace that holds the other's signing key.
fn heir(workspace: &Workspace) -> Workspace {
    let heir = Workspace::uninitialised();
    heir.write("workspace/records/signing.key", signing_key(workspace));
    heir
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn a_restored_workspace_goes_on_with_the_same_log_and_clients() {
    let vendor = oauth_vendor();
    let workspace = probed(&vendor);
    workspace.admit("gone", &listing("gone", &vendor));
    workspace.run(&["delist", "gone", "--reason", "closed"]).succeeds();
    workspace.run(&["key", "--rotate"]).succeeds();
    let policy = fs::read_to_string(workspace.home().join("policies/letter.toml")).unwrap();
    let policy = workspace.write("own.toml", policy.replace("letter = \"D\"", "letter = \"C\""));
    workspace.run(&["policy", "pin", &policy]).succeeds();
    let (first, heir) = (workspace.publish("site"), heir(&workspace));

    heir.run(&["restore", text(&first.folder)]).succeeds().says("2 listings");
    heir.run(&["doctor"]).succeeds().says("lacks");
    heir.run(&["admit", "workspace/listings"]).succeeds().says("0 listings; 1 unchanged");
    heir.run(&["probe"]).succeeds().says("Nothing is due");
    heir.probe();
    assert_eq!((vendor.requests_to("POST /register").len(), vendor.requests_to("GET /authorize").len()), (1, 2));
    let second = heir.publish("site");
    heir.evidence("evidence");
    let settings: toml::Table = fs::read_to_string(workspace.home().join("sealgrade.toml")).unwrap().parse().unwrap();
    let policy = settings["policy"].as_str().unwrap();
    heir.verify(&second, &["--since", text(&first.folder), "--evidence", "evidence", "--policy", policy]).succeeds();
    heir.run(&["doctor"]).succeeds();
}

#[test]
fn a_release_that_is_not_ours_or_not_whole_restores_nothing() {
    let vendor = keyed_vendor();
    let (workspace, stranger) = (probed(&vendor), probed(&vendor));
    let (ours, theirs, heir) = (workspace.publish("site"), stranger.publish("site"), heir(&workspace));
    heir.run(&["restore", text(&theirs.folder)]).exits(1).says("checkpoint");
    fs::write(ours.folder.join("cards/acme.json"), "{}").unwrap();
    heir.run(&["restore", text(&ours.folder)]).exits(1).says("cards/acme.json");
    assert_eq!(files_under(heir.home()).len(), 1);

    let keyless = Workspace::uninitialised();
    keyless.run(&["restore", text(&theirs.folder)]).exits(2).says("--key");
    keyless.run(&["restore", text(&theirs.folder), "--key", &stranger.key()]).succeeds().says("to publish");
}

#[test]
fn a_store_that_is_ahead_or_has_forked_is_never_replaced() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    let (first, fork) = (workspace.publish("site"), heir(&workspace));
    fork.run(&["restore", text(&first.folder)]).succeeds();
    fork.run(&["delist", "acme", "--reason", "forked"]).succeeds();
    fork.run(&["restore", text(&first.folder)]).exits(1).says("does not extend");
    workspace.probe();
    fork.run(&["restore", text(&workspace.publish("site").folder)]).exits(1).says("does not extend");
    assert_eq!(fork.publish("site").records_of("delist").len(), 1);
}

#[test]
fn publish_seals_nothing_unless_the_log_extends_the_live_site() {
    let (vendor, host) = (keyed_vendor(), Server::start());
    let (workspace, stranger) = (probed(&vendor), probed(&vendor));
    workspace.set("base_url", host.url("/grades"));
    for outage in [Reply::empty(503), Reply::empty(403), Reply::html(200, "Parked"), Reply::hang_up()] {
        host.route("GET /grades/*", outage);
        workspace.run(&["publish", "--out", "site"]).exits(2).says("--offline");
    }
    serve(&host, stranger.publish("site").folder);
    workspace.run(&["publish", "--out", "site"]).exits(2).says("does not extend");
    let asked = host.requests().len();
    workspace.run(&["publish", "--out", "unchecked", "--offline"]).succeeds();
    assert_eq!(host.requests().len(), asked);

    serve(&host, workspace.path("site"));
    workspace.publish("site");
    assert_eq!(workspace.publish("site").records_of("release").len(), 3);
}

#[test]
fn our_own_server_with_no_release_counts_as_an_empty_site() {
    let workspace = probed(&keyed_vendor());
    let release = workspace.publish("site");
    let server = Serving::start(workspace.sealgrade(&["serve"]));
    fs::remove_dir_all(&release.folder).unwrap();
    workspace.set("base_url", server.url.as_str());
    workspace.publish("site");
    workspace.verify(workspace.publish("site"), &[]).succeeds();
}

#[test]
fn compressed_segments_are_the_same_each_time_and_restore() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    for number in 0..280 {
        workspace.write(&format!("many/v{number}.toml"), listing(&format!("v{number}"), &vendor));
    }
    workspace.run(&["admit", "many"]).succeeds();
    workspace.probe();
    let (plain, packed) = (workspace.path("site/log/00000000.jsonl"), workspace.path("site/log/00000000.jsonl.gz"));
    workspace.run(&["publish", "--out", "site", "--compress"]).succeeds();
    let (bytes, written) = (fs::read(&packed).unwrap(), fs::metadata(&packed).unwrap().modified().unwrap());
    workspace.run(&["publish", "--out", "site", "--compress"]).succeeds();
    assert_eq!(fs::metadata(&packed).unwrap().modified().unwrap(), written);

    let heir = heir(&workspace);
    heir.run(&["restore", text(&workspace.path("site"))]).succeeds();
    heir.run(&["doctor"]).succeeds();
    assert_eq!(fs::read(heir.publish("site").folder.join("log/00000000.jsonl.gz")).unwrap(), bytes);
    workspace.verify(workspace.publish("site"), &[]).succeeds();
    assert!(!packed.exists() && fs::metadata(plain).unwrap().len() > 4 * bytes.len() as u64);
}

#[test]
fn a_store_fetches_only_what_it_lacks() {
    let (vendor, host, workspace) = (keyed_vendor(), Server::start(), Workspace::new());
    for number in 0..280 {
        workspace.write(&format!("many/v{number}.toml"), listing(&format!("v{number}"), &vendor));
    }
    workspace.run(&["admit", "many"]).succeeds();
    workspace.probe();
    serve(&host, workspace.publish("site").folder);
    let (heir, url) = (heir(&workspace), host.url("/grades"));
    let fetched = |flags: &[&str], code| {
        let earlier = host.requests().len();
        heir.run(&[&["restore", &url], flags].concat()).exits(code);
        host.requests()[earlier..].iter().map(|request| request.path.replace("/grades/", "")).collect::<Vec<_>>()
    };
    let is_old = |path: &String| ["log/00000000.jsonl", "tile/0/000"].contains(&path.as_str());
    assert_eq!(fetched(&[], 0).into_iter().filter(is_old).count(), 2);
    assert_eq!(fetched(&[], 0), ["checkpoint"]);

    workspace.run(&["probe", "v1"]).succeeds();
    workspace.publish("site");
    assert!(!fetched(&[], 0).iter().any(is_old));
    heir.run(&["doctor"]).succeeds();
    heir.verify(heir.publish("next"), &["--since", text(&workspace.path("site"))]).succeeds();
    assert_eq!([fetched(&[], 1), fetched(&["--keep-newer"], 0)], [["checkpoint"]; 2]);
}
