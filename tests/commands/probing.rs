use std::process::Stdio;
use std::time::Duration;

use crate::commands::{KEYED, keyed_vendor, listing};
use crate::support::{Reply, Server, Workspace};

#[test]
fn a_vendor_that_is_down_is_no_error() {
    let (vendor, workspace) = (Server::start(), Workspace::new());
    vendor.fallback(Reply::hang_up());
    workspace.admit("acme", &listing("acme", &vendor));
    workspace.probe().says("pending: nothing answered");
    assert!(workspace.publish_verified().card("acme").starts_with("pending: nothing answered: POST"));
}

#[test]
fn a_second_writer_is_told_of_the_first_and_a_killed_probe_is_sealed_as_interrupted() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    vendor.route("GET /openapi.json", Reply::silence());
    workspace.admit("acme", &listing("acme", &vendor));
    let mut probe = workspace.sealgrade(&["probe"]).stdout(Stdio::null()).spawn().unwrap();
    while vendor.requests_to("GET /openapi.json").is_empty() {
        std::thread::sleep(Duration::from_millis(10));
    }
    workspace.run(&["publish", "--out", "site"]).exits(2).says(&format!("`sealgrade probe` (process {}", probe.id()));
    workspace.evidence("while-it-runs");
    probe.kill().unwrap();
    probe.wait().unwrap();

    vendor.route("GET /openapi.json", Reply::empty(404));
    workspace.run(&["probe"]).succeeds();
    let release = workspace.publish_verified();
    let endings: Vec<_> = release.records_of("probe_end").iter().map(|end| end["body"]["ending"].clone()).collect();
    assert_eq!(endings, ["interrupted", "complete"]);
    let jobs = release.records_of("exchange").into_iter().filter(|record| record["body"]["place"] == "job/http");
    assert_eq!(
        (release.card("acme").as_str(), release.twin("acme")["interrupted"].as_u64(), jobs.count()),
        (KEYED, Some(1), 2)
    );
}
