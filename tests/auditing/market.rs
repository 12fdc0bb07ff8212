//! Two honest releases of one log, made once by the real programs.
//!
//! `acme` has OAuth. `bolt` needs an API key, and loses its documentation before the second release. `gone` is
//! delisted, `ink` has no interface, and `quiet` is pending, since its sign-up page never answers.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use sealgrade_log::check::files::Files;
use sealgrade_log::note::{SigningKey, VerifierKey};
use sealgrade_verifier::verify::{self, Options, Verified, VerifyError};
use serde_json::json;

use crate::auditing::memory::Memory;
use crate::support::{Reply, Run, Server, Workspace, http_listing, program};

pub static MARKET: LazyLock<Market> = LazyLock::new(Market::make);

pub struct Market {
    pub first: Memory,
    pub second: Memory,
    pub evidence: Memory,
    pub secret: SigningKey,
    pub secret_file: String,
    pub key: VerifierKey,
}

pub fn options() -> Options<'static> {
    Options::new(&MARKET.key)
}

pub fn verify(files: &dyn Files) -> Result<Verified, VerifyError> {
    verify::verify(files, options())
}

/// Saves the release, and runs `sealgrade-verify` on it.
pub fn run(release: &Memory, flags: &[&str]) -> Run {
    run_in(release.save().path(), flags)
}

pub fn run_in(folder: &Path, flags: &[&str]) -> Run {
    Run::of(program("sealgrade-verify").arg(folder).args(["--key", &MARKET.key.to_string()]).args(flags))
}

impl Market {
    fn make() -> Self {
        let (vendor, workspace) = (vendor(), Workspace::new());
        let listing = |slug| http_listing(slug, "POST", &vendor.url(&format!("{slug}.localhost/v1/send")));
        let page = |slug| {
            format!("[[pages]]\nrole = \"signup\"\nurl = \"{}/join\"\n", vendor.url(&format!("{slug}.localhost")))
        };
        for slug in ["acme", "bolt", "gone"] {
            workspace.admit(slug, &listing(slug));
        }
        workspace.admit("ink", &(listing("ink").split("[[interfaces]]").next().unwrap().to_owned() + &page("ink")));
        workspace.admit("quiet", &(listing("quiet") + &page("quiet")));
        workspace.probe();
        workspace.run(&["delist", "gone", "--reason", "It closed"]).succeeds();
        let first = Memory::load(workspace.publish("first"));
        vendor.route("GET bolt.localhost/llms.txt", Reply::empty(404));
        workspace.run(&["probe", "bolt"]).succeeds();
        let second = Memory::load(workspace.publish("second"));
        let secret_file = fs::read_to_string(workspace.home().join("records/signing.key")).unwrap();
        let (secret, evidence): (SigningKey, _) =
            (secret_file.parse().unwrap(), Memory::load(workspace.evidence("evidence")));
        Self { first, second, evidence, key: secret.verifier(), secret, secret_file }
    }
}

fn vendor() -> Server {
    let vendor = Server::start();
    let acme = vendor.url("acme.localhost");
    let refusal = Reply::json(401, json!({"error": "no key"}));
    let challenge = format!("Bearer resource_metadata=\"{acme}/resource\"");
    let resource = json!({"resource": format!("{acme}/v1/send"), "authorization_servers": [acme]});
    let server = json!({
        "issuer": acme,
        "authorization_endpoint": format!("{acme}/authorize"),
        "registration_endpoint": format!("{acme}/register"),
        "token_endpoint": format!("{acme}/token"),
        "code_challenge_methods_supported": ["S256"],
    });
    vendor
        .route("POST /v1/send", refusal.clone())
        .route("GET /join", Reply::html(200, "Join us"))
        .route("GET quiet.localhost/join", Reply::empty(503))
        .route(
            "GET bolt.localhost/llms.txt",
            Reply::text(200, &format!("POST {}", vendor.url("bolt.localhost/v1/send"))),
        )
        .route("POST acme.localhost/v1/send", refusal.header("WWW-Authenticate", &challenge))
        .route("GET acme.localhost/resource", Reply::json(200, resource))
        .route("GET acme.localhost/.well-known/oauth-authorization-server", Reply::json(200, server))
        .route("POST /register", Reply::json(201, json!({"client_id": "one"})))
        .route("GET /authorize", Reply::redirect(302, "/consent"));
    vendor
}
