//! A vendor's proposed listing: what its reviewer is shown, what is refused, and what must not undo it.

use std::fs;

use crate::commands::inbox::Scene;
use crate::support::{Run, Workspace};

fn admitted(workspace: &Workspace) -> String {
    fs::read_to_string(workspace.path("submitted/acme.toml")).unwrap()
}

/// Proposes the listing, and returns the id of its inbox item.
fn propose(scene: &Scene, listing: &str) -> String {
    scene.send(&["reassess", "acme", "--propose", &scene.workspace.write("proposed.toml", listing)]).succeeds();
    scene.workspace.run(&["inbox", "--json"]).json().as_array().unwrap().last().unwrap()["id"].to_string()
}

fn accept(scene: &Scene, id: &str) -> Run {
    scene.workspace.run(&["inbox", "accept", id])
}

#[test]
fn a_proposal_that_points_at_another_vendor_is_refused_unless_it_is_forced() {
    let scene = Scene::claimed();
    let (workspace, own) = (&scene.workspace, admitted(&scene.workspace));
    let elsewhere = own.replace(&scene.vendor.url("acme.localhost/v1"), &scene.vendor.url("rival.localhost/v1"));
    let id = propose(&scene, &elsewhere);
    workspace.run(&["inbox", "show", &id]).succeeds().says("warning[off-domain]").says("Objection");
    accept(&scene, &id).exits(1).says("warning[off-domain]").says("--force");

    let annexed =
        propose(&scene, &elsewhere.replace("[\"acme.localhost\"]", "[\"acme.localhost\", \"rival.localhost\"]"));
    accept(&scene, &annexed).exits(1).says("has not proved control of rival.localhost");
    assert_eq!(workspace.publish_verified().records_of("listing").len(), 1);

    workspace.run(&["inbox", "accept", &id, "--force"]).succeeds();
    // That URL has now been reviewed, and a subdomain of the claimed domain needs no proof of its own.
    let tidied = elsewhere
        .replace("a message", "a parcel")
        .replace("[\"acme.localhost\"]", "[\"acme.localhost\", \"api.acme.localhost\"]");
    accept(&scene, &propose(&scene, &tidied)).succeeds();
    assert_eq!(workspace.publish_verified().records_of("listing").len(), 3);
}

#[test]
fn a_host_that_the_listing_already_names_cannot_be_made_the_jobs() {
    let scene = Scene::claimed();
    let (workspace, url) = (&scene.workspace, |host| scene.vendor.url(&format!("{host}.localhost/v1/send")));
    let page = format!("[[pages]]\nrole = 'signup'\nurl = '{}'\n", url("login"));
    let own = admitted(workspace).replace("[\"acme.localhost\"", "[\"acme.localhost\", \"parent.localhost\"") + &page;
    workspace.admit("acme", &own);
    for host in ["login", "parent"] {
        let id = propose(&scene, &own.replace(&url("acme"), &url(host)));
        accept(&scene, &id).exits(1).says(&format!("interfaces[0].url is at {host}.localhost"));
    }
    accept(&scene, &propose(&scene, &own.replace(&url("acme"), &url("api.acme")))).succeeds();
}

#[test]
fn the_operators_older_file_does_not_undo_an_accepted_proposal_even_after_a_restore() {
    let scene = Scene::claimed();
    let (workspace, own) = (&scene.workspace, admitted(&scene.workspace));
    let proposed = own.replace("a message", "a parcel");
    accept(&scene, &propose(&scene, &proposed)).succeeds();
    workspace.publish("release");
    fs::remove_file(workspace.home().join("records/store.sqlite")).unwrap();
    workspace.run(&["restore", "release"]).succeeds();

    for stale in [own.clone(), own.replace("\"Acme\"", "\"Acme Ltd\"")] {
        workspace.admit("acme", &stale).says("Skipped acme: the file would undo an accepted proposal, in job;");
    }
    workspace.run(&["admit", "--force", "--dry-run", "submitted"]).succeeds().says("would be revised");
    workspace.admit("acme", &proposed.replace("\"Acme\"", "\"Acme Ltd\"")).says("revised");
    assert_eq!(workspace.publish("release").records_of("listing").len(), 3);
}

#[test]
fn a_dry_run_says_that_a_revision_drops_the_vendors_attestation() {
    let scene = Scene::claimed();
    let (workspace, revised) = (&scene.workspace, admitted(&scene.workspace).replace("a message", "a parcel"));
    let dry_run = || workspace.run(&["admit", "--dry-run", &workspace.write("revised.toml", &revised)]).succeeds();
    assert!(!dry_run().stdout.contains("drops"));
    scene.send(&["attest", "submitted/acme.toml"]).succeeds();
    dry_run().says("this drops the vendor's attestation");
    workspace.run(&["inbox", "show", &propose(&scene, &revised)]).says("this drops the vendor's attestation");
}
