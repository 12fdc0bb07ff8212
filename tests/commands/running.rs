//! `run`, and `pause` with `resume`.

use std::fs::{self, File};
use std::process::Command;

use serde_json::Value;

use crate::commands::{KEYED, keyed_vendor, listing, probed};
pub use crate::support::stall::eventually;
use crate::support::{Release, Reply, Serving, Workspace};

pub fn start(workspace: &Workspace) -> Serving {
    let mut command = workspace.sealgrade(&["run", "--out", "site"]);
    command.stderr(File::create(workspace.path("log")).unwrap());
    Serving::start(command)
}

pub fn has_logged(workspace: &Workspace, text: &str) -> bool {
    fs::read_to_string(workspace.path("log")).unwrap().contains(text)
}

fn stop(mut running: Serving) {
    assert!(Command::new("kill").arg(running.process.id().to_string()).status().unwrap().success());
    assert_eq!(running.process.wait().unwrap().code(), Some(0));
}

#[test]
#[cfg(unix)]
fn run_probes_what_is_due_and_publishes_only_what_changed() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    let running = start(&workspace);
    let says = |path: &str, text: &str| String::from_utf8_lossy(&running.get(path).body).contains(text);
    workspace.admit("acme", &listing("acme", &vendor));
    eventually(|| says("/metrics", "\nsealgrade_cards 1\n"));
    assert!(says("/metrics", "sealgrade_probes_total{result=\"settled\"} 1\n") && says("/openapi.json", "getMetrics"));

    workspace.run(&["pause", "acme", "--reason", "Moving house"]).succeeds();
    eventually(|| says("/cards/acme.html", "Moving house"));

    let settings = fs::read(workspace.home().join("sealgrade.toml")).unwrap();
    workspace.write("workspace/sealgrade.toml", "origin =");
    eventually(|| has_logged(&workspace, "\"ERROR\""));
    workspace.write("workspace/sealgrade.toml", settings);
    workspace.set("contact", "https://operator.example/write-to-us");
    eventually(|| has_logged(&workspace, "settings or version changed"));

    fs::rename(workspace.path("site"), workspace.path("moved")).unwrap();
    eventually(|| says("/cards/acme.json", "Moving house"));
    let site = Release { folder: workspace.path("site") };
    let (records, looked) = (site.records().len(), std::cell::RefCell::new(std::collections::BTreeSet::new()));
    eventually(|| {
        let metrics = String::from_utf8(running.get("/metrics").body).unwrap();
        looked
            .borrow_mut()
            .extend(metrics.lines().find(|line| line.starts_with("sealgrade_last_look")).map(str::to_owned));
        looked.borrow().len() > 3
    });
    stop(running);
    workspace.verify(&site, &[]).succeeds();
    assert_eq!((site.card("acme").as_str(), site.records().len(), site.records_of("probe").len()), (KEYED, records, 1));
    let log = fs::read_to_string(workspace.path("log")).unwrap();
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["message"] == "probed" && event["letter"] == "B+"), "{log}");
}

#[test]
#[cfg(unix)]
fn a_stop_seals_the_probe_under_way_as_interrupted() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    vendor.route("GET /openapi.json", Reply::silence());
    workspace.admit("acme", &listing("acme", &vendor));
    let running = start(&workspace);
    eventually(|| !vendor.requests_to("GET /openapi.json").is_empty());
    assert_eq!(workspace.run(&["status", "--json"]).succeeds().json()["due"]["count"], 1);
    workspace.run(&["admit", "--dry-run", "submitted"]).succeeds();
    stop(running);
    assert_eq!(workspace.publish_verified().records_of("probe_end")[0]["body"]["ending"], "interrupted");
}

#[test]
fn run_refuses_at_once_a_folder_that_it_could_never_publish_to() {
    let workspace = Workspace::new();
    workspace.write("papers/thesis.txt", "Mine");
    for (out, says) in
        [("papers", "no release"), ("papers/thesis.txt", "is a file"), ("workspace", "holds the workspace")]
    {
        workspace.run(&["run", "--out", out]).exits(2).says(says);
    }
}

#[test]
fn a_pause_stops_every_request_until_it_is_resumed() {
    let vendor = keyed_vendor();
    let (workspace, sent) = (probed(&vendor), vendor.requests().len());
    workspace.run(&["pause", "acme", "--reason", "<b>Asked</b>"]).succeeds();
    workspace.run(&["pause", "acme", "--reason", "<b>Asked</b>"]).succeeds().says("already paused");
    workspace.admit("acme", &listing("acme", &vendor).replace("a message", "a note")).says("stays paused");
    workspace.run(&["probe"]).succeeds();
    workspace.probe();
    workspace.run(&["probe", "acme"]).exits(2).says("sealgrade resume acme");
    assert_eq!(vendor.requests().len(), sent);
    let release = workspace.publish_verified();
    assert_eq!(release.twin("acme")["paused"]["reason"], "<b>Asked</b>");
    assert!(fs::read_to_string(release.folder.join("cards/acme.html")).unwrap().contains("&lt;b&gt;Asked"));
    workspace.verify(&release, &["--card", "acme"]).succeeds();

    workspace.run(&["resume", "acme"]).succeeds();
    workspace.run(&["resume", "acme"]).succeeds().says("not paused");
    workspace.run(&["probe"]).succeeds().says("1 settled");
    assert_eq!(workspace.publish_verified().twin("acme")["paused"], Value::Null);
}
