//! `vendor-run`: what it sends, what it keeps secret, and which bundles an operator admits.

#[cfg(unix)]
mod action;
mod admission;
mod issuer;
mod running;

use std::fs;
use std::process::Command;

use serde_json::json;

use self::issuer::{Issuer, REPOSITORY};
use crate::support::{ORIGIN, Reply, Run, Server, Workspace, http_listing};

const KEY: &str = "k3y-0f-th3-acc0unt";
const ARGUMENT: &str = "pr1vate-argument";
const ANSWER: &str = "pr1vate-answer";
const BUNDLE: &str = "run.bundle";

/// A `vendor-run` command for this listing, with the test's API key. It writes a default `arguments.json` if none
/// exists.
fn vendor_run(workspace: &Workspace, listing: &str, origin: &str, flags: &[&str]) -> Command {
    if !workspace.path("arguments.json").exists() {
        workspace.write("arguments.json", json!({"to": ARGUMENT}).to_string());
    }
    let _ = fs::remove_file(workspace.path(BUNDLE));
    let mut command = workspace.command("sealgrade");
    command.args(["vendor-run", &workspace.write("run.toml", listing), "--origin", origin, "--loopback"]);
    command.args(["--arguments", "arguments.json", "--out", BUNDLE]).args(flags).env("SEALGRADE_VENDOR_KEY", KEY);
    command.env_remove("ACTIONS_ID_TOKEN_REQUEST_URL").env_remove("ACTIONS_ID_TOKEN_REQUEST_TOKEN");
    command
}

/// An operator with a card for `acme`, whose domain is claimed by `acme.key` and names [`REPOSITORY`].
struct Claimed {
    workspace: Workspace,
    vendor: Server,
    issuer: Issuer,
    listing: String,
}

impl Claimed {
    fn new() -> Self {
        let (workspace, vendor, issuer) = (Workspace::new(), Server::start(), Issuer::start());
        vendor.route_with("POST /v1/*", |request| match request.header("authorization") {
            Some(sent) if sent.ends_with(KEY) => Reply::json(200, json!({"id": ANSWER})),
            _ => Reply::json(401, json!({"error": "no key"})),
        });
        let listing = http_listing("acme", "POST", &vendor.url("acme.localhost/v1/{account=a1}/send"));
        workspace.set("intake", true);
        workspace.set("oidc_issuer", issuer.url());
        workspace.admit("acme", &listing);
        workspace.probe();

        let claim = ["claim", "acme.localhost", "--key-file", "acme.key", "--origin", ORIGIN];
        let token = workspace.run_outside(&[&claim[..], &["--token"]].concat()).succeeds().stdout;
        vendor.route("GET /.well-known/sealgrade-claim", Reply::text(200, &token));
        let rest = ["--proof", "well-known", "--repository", REPOSITORY, "--out", "claim.json"];
        workspace.run_outside(&[&claim[..], &rest].concat()).succeeds();
        workspace.run(&["inbox", "add", "claim.json"]).succeeds();
        Self { workspace, vendor, issuer, listing }
    }

    /// The bundle of a run that succeeds.
    #[track_caller]
    fn run(&self, listing: &str, origin: &str, flags: &[&str]) -> String {
        Run::of(vendor_run(&self.workspace, listing, origin, flags).envs(self.issuer.environment())).succeeds();
        fs::read_to_string(self.workspace.path(BUNDLE)).unwrap()
    }

    fn add(&self, bundle: &str) -> Run {
        self.workspace.run(&["inbox", "add", &self.workspace.write("sent.bundle", bundle)])
    }
}

/// The run's record costs a segment, which also holds the card's own records, but not the tiles that prove those.
#[test]
fn a_mirror_of_one_card_proves_its_run_in_a_log_of_several_tiles() {
    let claimed = Claimed::new();
    let workspace = &claimed.workspace;
    for number in 0..260 {
        workspace.write(
            &format!("many/v{number}.toml"),
            http_listing(&format!("v{number}"), "POST", &claimed.vendor.url("/v1/send")),
        );
    }
    workspace.run(&["admit", "many"]).succeeds();
    claimed.add(&claimed.run(&claimed.listing, ORIGIN, &["--sign", "acme.key"])).succeeds();
    workspace.publish("site");
    let server = super::host(workspace);
    workspace.run_outside(&["mirror", &server.url("/grades"), "--out", "copy", "--card", "acme"]).succeeds();
    workspace.verify("copy", &["--card", "acme"]).succeeds();
}

#[test]
fn a_dry_run_says_that_a_revision_drops_the_verified_run() {
    let claimed = Claimed::new();
    claimed.add(&claimed.run(&claimed.listing, ORIGIN, &["--sign", "acme.key"])).succeeds();
    let revised = claimed.workspace.write("revised.toml", claimed.listing.replace("a message", "a parcel"));
    claimed.workspace.run(&["admit", "--dry-run", &revised]).succeeds().says("this drops the vendor's verified run");
}
