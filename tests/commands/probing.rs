use std::process::Stdio;

use crate::commands::{KEYED, keyed_vendor, listing};
use crate::support::stall::eventually;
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
fn a_killed_probe_is_sealed_as_interrupted() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    vendor.route("GET /openapi.json", Reply::silence());
    workspace.admit("acme", &listing("acme", &vendor));
    let mut probe = workspace.sealgrade(&["probe"]).stdout(Stdio::null()).spawn().unwrap();
    let has_the_job = "SELECT 1 FROM journal WHERE instr(CAST(body AS TEXT), '\"job/http\"')";
    eventually(|| workspace.store().prepare(has_the_job).unwrap().exists([]).unwrap());
    workspace.publish("site");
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

#[test]
fn status_groups_the_listings_that_need_a_look() {
    let (vendors, workspace) = ([(); 3].map(|()| keyed_vendor()), Workspace::new());
    let [gone, walled, moved] = &vendors;
    moved.route("GET /sales", Reply::html(200, "<p>Talk to us"));
    let sales = format!("[[pages]]\nrole = \"sales\"\nurl = \"{}\"\n", moved.url("/sales"));
    workspace.admit("gone", &listing("gone", gone));
    workspace.admit("walled", &listing("walled", walled));
    workspace.admit("moved", &(listing("moved", moved) + &sales));
    workspace.probe();
    let before = workspace.publish_verified();
    let cards = ["gone", "walled", "moved"].map(|slug| before.card(slug));

    gone.route("POST /v1/send", Reply::empty(410));
    walled.route("POST /v1/send", Reply::text(403, "error code: 1020"));
    moved.route("GET /sales", Reply::empty(404));
    workspace.probe();
    let status = workspace.run(&["status", "--json"]).succeeds().json();
    let after = workspace.publish_verified();
    let groups =
        [("missing_endpoints", "gone", "410"), ("walled", "walled", "Cloudflare"), ("pages_gone", "moved", "/sales")];
    for ((group, slug, says), card) in groups.into_iter().zip(cards) {
        let item = &status[group]["listings"][0];
        assert_eq!((status[group]["count"].as_u64(), item["slug"].as_str()), (Some(1), Some(slug)));
        assert!(item["reason"].as_str().unwrap().contains(says), "{item}");
        assert_eq!((after.card(slug), &after.twin(slug)["unsettled"]["reason"]), (card, &item["reason"]));
    }
    workspace.run(&["status"]).says("Needs attention: blocked by a firewall or bot challenge: 1");
}

#[test]
fn a_command_that_cannot_get_the_lock_is_told_who_has_it() {
    let workspace = Workspace::new();
    workspace.admit("acme", &listing("acme", &keyed_vendor()));
    let lock = std::fs::File::open(workspace.home().join("records/lock")).unwrap();
    lock.lock().unwrap();
    workspace.run(&["probe"]).exits(2).says("the workspace is locked by `sealgrade admit` (process");
}
