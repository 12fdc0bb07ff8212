//! When this machine runs out of something, the probe is interrupted and the vendor is not blamed.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::hostile::round::outcome;
use crate::hostile::{KEYED, MIB, keyed_vendor, listing};
use crate::support::{Reply, Run, Server, Workspace};

#[test]
fn running_out_of_sockets_interrupts_the_probe() {
    let vendor = keyed_vendor();
    // Slow answers make the probe hold a socket for each document at once.
    vendor.route_with("GET /docs/*", |_| {
        std::thread::sleep(Duration::from_secs(2));
        Reply::empty(404)
    });
    let documents: Vec<_> = (0..16).map(|number| vendor.url(&format!("/docs/{number}"))).collect();
    let workspace = Workspace::new();
    workspace.admit("acme", &format!("documents = {documents:?}\n{}", listing("acme", &vendor)));
    let probe = workspace.sealgrade(&["probe"]);
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 24 && exec "$@""#, "sh"]).arg(probe.get_program()).args(probe.get_args());
    Run::of(&mut limited).exits(2).says("1 probe interrupted").says("Too many open files");
    assert_the_next_probe_is_the_first_to_count(&workspace, &vendor);
}

#[test]
fn having_no_disk_for_a_large_body_interrupts_the_probe() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    vendor.route("GET /auth.md", Reply::text(200, &"a".repeat(MIB)));
    workspace.admit("acme", &listing("acme", &vendor));
    let mut probe = workspace.sealgrade(&["probe"]);
    Run::of(probe.env("TMPDIR", workspace.path("missing"))).exits(2).says("1 probe interrupted").says("TMPDIR");
    assert_the_next_probe_is_the_first_to_count(&workspace, &vendor);
}

fn assert_the_next_probe_is_the_first_to_count(workspace: &Workspace, vendor: &Server) {
    vendor.route("GET /docs/*", Reply::empty(404));
    workspace.run(&["probe"]).succeeds();
    let release = workspace.publish_verified();
    let endings: Vec<Value> = release.records_of("probe_end").iter().map(|end| end["body"]["ending"].clone()).collect();
    assert_eq!(endings, ["interrupted", "complete"]);
    for exchange in release.records_of("exchange") {
        assert_eq!(outcome(&exchange["body"]), "whole", "{exchange}");
    }
    assert_eq!(release.card("acme"), KEYED);
}
