//! What goes on beside a probe that is under way. The slow vendor holds back its OpenAPI document until the test lets it go.

use std::fs::{self, File};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::commands::restoring::oauth_vendor;
use crate::commands::running::{has_logged, start};
use crate::commands::{KEYED, keyed_vendor, listing};
use crate::support::stall::{Stall, eventually};
use crate::support::{Release, Reply, Server, Serving, Workspace, scanned};

const RUN: &[&str] = &["run", "--out", "site"];
const PROBE_ALL: &[&str] = &["probe", "--all"];

/// A command in the background, whose output goes to the file of its name. It is killed when this is dropped.
struct Background(Child);

impl Background {
    fn start(workspace: &Workspace, name: &str, args: &[&str]) -> Self {
        let output = File::create(workspace.path(name)).unwrap();
        let mut command = workspace.sealgrade(args);
        Self(command.stdout(Stdio::from(output.try_clone().unwrap())).stderr(output).spawn().unwrap())
    }

    fn succeeds(mut self) {
        eventually(|| self.0.try_wait().unwrap().is_some());
        assert_eq!(self.0.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn slow(vendor: Server) -> (Server, Stall) {
    let stall = Stall::default();
    vendor.route("GET /openapi.json", stall.before(404, "{}"));
    (vendor, stall)
}

fn has_a_card(workspace: &Workspace, slug: &str) -> bool {
    workspace.run(&["show", slug]).code == Some(0)
}

fn endings(release: &Release, slug: &str) -> Vec<Value> {
    let ends = release.records_of("probe_end").into_iter().filter(|end| end["body"]["slug"] == slug);
    ends.map(|end| end["body"]["ending"].clone()).collect()
}

#[test]
fn every_command_works_and_each_release_names_the_probe() {
    for prober in [RUN, PROBE_ALL] {
        let ((vendor, stall), quick, workspace) = (slow(keyed_vendor()), keyed_vendor(), Workspace::new());
        workspace.admit("slow", &listing("slow", &vendor));
        workspace.admit("quick", &scanned::listing("quick", &quick, &["manifest"]));
        let probing = Background::start(&workspace, "log", prober);
        eventually(|| stall.held() == 1 && (has_logged(&workspace, "scanned") || has_logged(&workspace, "scan quick")));

        workspace.admit("late", &listing("late", &keyed_vendor()));
        workspace.run(&["pause", "late", "--reason", "Asked"]).succeeds();
        let first = workspace.publish_verified();
        assert_eq!((first.card("quick").as_str(), endings(&first, "slow").len()), (KEYED, 0));
        workspace.run(&["delist", "quick", "--reason", "Closed"]).succeeds();
        workspace.run(&["key", "--rotate"]).succeeds();
        workspace.run(&["prune", "--older-than", "0"]).succeeds();
        let named = workspace.publish("second").records_of("release").pop().unwrap()["body"]["under_way"].clone();
        assert_eq!(stall.abandoned(), 0);

        stall.end();
        eventually(|| has_a_card(&workspace, "slow"));
        if prober == PROBE_ALL {
            probing.succeeds();
        }
        let last = workspace.publish_verified();
        let start = last.records_of("probe").into_iter().find(|probe| probe["body"]["slug"] == "slow").unwrap();
        assert_eq!(named, json!([{"slug": "slow", "started_at": start["body"]["started_at"]}]));
        assert_eq!((endings(&last, "slow"), vendor.requests_to("POST /v1/send").len()), (vec!["complete".into()], 1));
    }
}

#[test]
fn run_probes_and_publishes_a_new_listing() {
    let ((vendor, stall), quick, workspace) = (slow(keyed_vendor()), keyed_vendor(), Workspace::new());
    workspace.admit("slow", &listing("slow", &vendor));
    let running = start(&workspace);
    eventually(|| stall.held() == 1);
    workspace.admit("quick", &listing("quick", &quick));
    eventually(|| running.get("/cards/quick.json").status == 200);
    assert_eq!(stall.abandoned(), 0);
    stall.end();
    eventually(|| running.get("/cards/slow.json").status == 200);
    drop(running);
    workspace.verify("site", &[]).succeeds();
}

#[test]
fn a_change_to_its_listing_ends_the_probe_and_nothing_else() {
    let changes: [(&[&str], &str); 4] = [
        (&["pause", "slow", "--reason", "Asked"], "paused"),
        (&["delist", "slow", "--reason", "Closed"], "delisted"),
        (&["admit", "revised.toml"], "admitted again"),
        (&["redact", "1", "--reason", "It named a person"], "partly withheld"),
    ];
    for (prober, (change, how)) in [RUN, PROBE_ALL].into_iter().flat_map(|it| changes.map(|change| (it, change))) {
        let ((vendor, stall), moved, workspace) = (slow(keyed_vendor()), keyed_vendor(), Workspace::new());
        // The probe would go on to this document, since `llms.txt` does not name the job.
        vendor.route("GET /llms.txt", Reply::text(200, "- [API](/docs/api.md)\n"));
        workspace.admit("slow", &listing("slow", &vendor));
        workspace.write("revised.toml", listing("slow", &moved));
        let probing = Background::start(&workspace, "log", prober);
        eventually(|| stall.held() == 1);
        workspace.run(change).succeeds();
        eventually(|| stall.abandoned() == 1 && has_logged(&workspace, &format!("the listing was {how} meanwhile")));

        let is_probed_anew = prober == RUN && change[0] == "admit";
        if is_probed_anew {
            eventually(|| has_a_card(&workspace, "slow"));
        } else if prober == PROBE_ALL {
            probing.succeeds();
        }
        assert!(!has_logged(&workspace, "failed") && vendor.requests_to("GET /docs/api.md").is_empty(), "{change:?}");
        assert_eq!(endings(&workspace.publish_verified(), "slow").len(), usize::from(is_probed_anew), "{change:?}");
    }
}

#[test]
fn a_client_that_a_dropped_probe_registered_is_used_by_the_next() {
    for is_killed in [false, true] {
        let ((vendor, stall), registration, workspace) = (slow(oauth_vendor()), Stall::default(), Workspace::new());
        vendor.route("POST /register", registration.before(201, r#"{"client_id": "client"}"#));
        workspace.admit("acme", &listing("acme", &vendor));
        let probing = Background::start(&workspace, "log", PROBE_ALL);
        eventually(|| stall.held() == 1 && registration.held() == 1);
        if is_killed {
            registration.end();
            eventually(|| !vendor.requests_to("GET /authorize").is_empty());
        }
        workspace.run(&["pause", "acme", "--reason", "Asked"]).succeeds();
        if is_killed {
            drop(probing);
        } else {
            eventually(|| stall.abandoned() == 1);
            registration.end();
            probing.succeeds();
            assert!(vendor.requests_to("GET /authorize").is_empty());
        }

        stall.end();
        workspace.run(&["resume", "acme"]).succeeds();
        for _ in 0..2 {
            workspace.probe().says("1 settled");
            workspace.run(&["doctor"]).succeeds();
        }
        assert_eq!(vendor.requests_to("POST /register").len(), 1, "killed: {is_killed}");
        assert_eq!(endings(&workspace.publish_verified(), "acme"), ["complete"; 2]);
    }
}

#[test]
fn probe_hands_its_work_to_the_prober_and_takes_over_if_that_dies() {
    for prober in [RUN, &["probe"]] {
        let ((vendor, stall), quick, workspace) = (slow(keyed_vendor()), keyed_vendor(), Workspace::new());
        workspace.admit("quick", &listing("quick", &quick));
        workspace.probe();
        workspace.admit("slow", &listing("slow", &vendor));
        let first = Background::start(&workspace, "log", prober);
        eventually(|| stall.held() == 1);
        let handed = format!("Handing the work to `sealgrade {}` (process {}", prober[0], first.0.id());
        workspace.run(&["probe", "quick"]).succeeds().says(&handed).says("B+").says("Probed 1 listing: 1 settled");

        let second = Background::start(&workspace, "second", PROBE_ALL);
        eventually(|| fs::read_to_string(workspace.path("second")).unwrap().contains("quick"));
        assert_eq!(vendor.requests_to("POST /v1/send").len(), 1, "one listing is probed twice at once");
        drop(first);
        stall.end();
        second.succeeds();
        let release = workspace.publish_verified();
        assert_eq!(endings(&release, "slow"), ["interrupted", "complete"]);
        assert_eq!(endings(&release, "quick"), ["complete"; 3]);
        let files = fs::read_dir(workspace.home().join("records")).unwrap().flatten();
        assert!(!files.into_iter().any(|file| file.file_name().to_string_lossy().contains("-probe-")));
    }
}

#[test]
fn run_hands_what_is_due_to_a_probe_that_came_first() {
    let ((vendor, stall), quick, workspace) = (slow(keyed_vendor()), keyed_vendor(), Workspace::new());
    workspace.admit("slow", &listing("slow", &vendor));
    let first = Background::start(&workspace, "first", &["probe"]);
    eventually(|| stall.held() == 1);
    workspace.admit("quick", &listing("quick", &quick));
    let running = start(&workspace);
    eventually(|| running.get("/cards/quick.json").status == 200 && has_logged(&workspace, "probed"));
    assert_eq!(stall.abandoned(), 0);
    stall.end();
    first.succeeds();

    workspace.admit("late", &listing("late", &quick));
    eventually(|| running.get("/cards/late.json").status == 200);
    assert!(!has_logged(&workspace, "failed") && vendor.requests_to("POST /v1/send").len() == 1);
}

#[test]
fn doctor_sees_no_fork_in_a_release_that_is_signed_while_it_reads() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    for slug in (0..40).map(|number| format!("v{number}")) {
        workspace.write(&format!("submitted/{slug}.toml"), listing(&slug, &vendor));
    }
    workspace.run(&["admit", "submitted"]).succeeds();
    workspace.probe();
    std::thread::scope(|scope| {
        let publishing = scope.spawn(|| (0..6).for_each(|_| drop(workspace.publish("site"))));
        while !publishing.is_finished() {
            workspace.run(&["doctor"]).succeeds();
        }
    });
}

#[test]
fn a_crowd_on_one_address_keeps_no_command_waiting_and_starts_a_few_at_a_time() {
    const CROWD: usize = 30;
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    // The crowd would take days at this pace.
    workspace.set("requests_per_second", 0.001);
    for number in 0..CROWD {
        let listing = listing(&format!("v{number}"), &vendor).replace("127.0.0.1", &format!("v{number}.localhost"));
        workspace.write(&format!("submitted/v{number}.toml"), listing);
    }
    workspace.run(&["admit", "submitted"]).succeeds();
    let _running = start(&workspace);
    eventually(|| !vendor.requests().is_empty());
    workspace.run(&["pause", "v7", "--reason", "Asked"]).succeeds();
    let release = workspace.publish_verified().records_of("release").pop().unwrap();
    assert!(release["body"]["under_way"].as_array().map_or(0, Vec::len) <= 1, "{release}");
    assert_eq!(vendor.requests().len(), 1);
}

#[test]
fn a_temporary_folder_with_no_room_puts_off_only_the_listings_with_large_bodies() {
    // More than would show that the whole machine is failing.
    const LARGE: usize = 20;
    let (large, small, workspace) = (keyed_vendor(), keyed_vendor(), Workspace::new());
    large.route("GET /auth.md", Reply::text(200, &"More words.\n".repeat(20_000)));
    for slug in (0..LARGE).map(|number| format!("large-{number}")) {
        workspace.write(&format!("submitted/{slug}.toml"), listing(&slug, &large));
    }
    workspace.run(&["admit", "submitted"]).succeeds();
    let mut command = workspace.sealgrade(RUN);
    command.env("TMPDIR", workspace.path("temporary")).stderr(File::create(workspace.path("log")).unwrap());
    let running = Serving::start(command);
    let failures = || {
        let log = fs::read_to_string(workspace.path("log")).unwrap();
        let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| event["message"] == "failed").collect::<Vec<_>>()
    };
    eventually(|| failures().len() >= LARGE);
    workspace.admit("small", &listing("small", &small));
    eventually(|| running.get("/cards/small.json").status == 200);
    for failure in failures() {
        assert!(failure["slug"].is_string() && failure["error"].as_str().unwrap().contains("TMPDIR"), "{failure}");
    }

    fs::create_dir(workspace.path("temporary")).unwrap();
    eventually(|| workspace.run(&["status", "--json"]).json()["cards"] == LARGE + 1);
    drop(running);
    let exchanges = workspace.publish_verified().records_of("exchange");
    assert!(exchanges.iter().all(|exchange| exchange["body"]["result"]["response"].is_object()));
}
