//! `check --resolve`. Every run has `--loopback` too, so no request can leave this machine.

use serde_json::{Value, json};

use crate::support::keyed::{keyed_vendor, listing};
use crate::support::{Reply, Server, Workspace, files_under, summary};
use crate::vendor_loop::gating::check;

const LISTING: &str = "slug = 'acme'\nvendor = 'Acme'\ndomains = ['acme.example']\njob = 'Send'\n\
    [[interfaces]]\nkind = 'http'\nmethod = 'POST'\nurl = 'https://api.acme.example/v1/send'\nsource = 'https://acme.example/docs'\n";

/// A vendor with OAuth, whose documents call it by this origin.
fn serve_oauth(vendor: &Server, origin: &str) {
    let challenge = format!("Bearer resource_metadata=\"{origin}/resource\"");
    vendor.route("POST /v1/send", Reply::empty(401).header("WWW-Authenticate", &challenge));
    vendor.route(
        "GET /resource",
        Reply::json(200, json!({"resource": format!("{origin}/v1/send"), "authorization_servers": [origin]})),
    );
    let server = json!({
        "issuer": origin, "authorization_endpoint": format!("{origin}/allow"), "registration_endpoint": format!("{origin}/clients"),
        "revocation_endpoint": format!("{origin}/revoke"), "grant_types_supported": ["refresh_token"],
        "code_challenge_methods_supported": ["S256"],
    });
    vendor.route("GET /.well-known/oauth-authorization-server", Reply::json(200, server));
    vendor
        .route("POST /clients", Reply::json(201, json!({"client_id": "one"})))
        .route("GET /allow", Reply::html(200, "Allow?"));
}

#[test]
fn the_public_listing_is_graded_at_a_stand_in_whichever_origin_that_calls_itself_by() {
    let vendor = Server::start();
    for origin in ["https://api.acme.example".into(), vendor.url(""), vendor.url("localhost")] {
        serve_oauth(&vendor, &origin);
        let card = check(LISTING, &["--resolve", &format!("acme.example=127.0.0.1:{}", vendor.port()), "--json"])
            .succeeds()
            .json();
        assert_eq!((summary(&card).as_str(), &card["notes"]), ("A m consent m ? m m", &json!([])), "{origin}");
        assert!(!card["exchanges"].to_string().contains(&format!(":{}", vendor.port())));
    }
    let job = vendor.requests_to("POST /v1/send").remove(0);
    let forwarded = ["x-forwarded-proto", "x-forwarded-host"].map(|name| job.header(name).unwrap());
    assert_eq!((job.host.as_str(), forwarded), ("127.0.0.1", ["https", "api.acme.example"]));
}

#[test]
fn the_result_is_marked_in_every_form_and_has_the_listings_own_revision() {
    let (real, stand_in) = (keyed_vendor(), keyed_vendor());
    let (file, resolve) = (listing("acme", &real), format!("{}={}", real.url(""), stand_in.url("")));
    for format in ["text", "sarif", "junit", "markdown", "html"] {
        let printed = check(&file, &["--resolve", &resolve, "--format", format]).succeeds().stdout;
        assert!(printed.contains("cannot be sealed or attested"), "{format}");
    }
    let marked = check(&file, &["--resolve", &resolve, "--json"]).json();
    assert!(real.requests().is_empty());
    let plain = check(&file, &["--json"]).json();
    assert_eq!(marked["resolved"], json!([{"from": real.url(""), "to": stand_in.url("")}]));
    assert_eq!((&marked["digests"]["projection"], &plain["resolved"]), (&Value::Null, &Value::Null));
    assert_eq!((&marked["digests"]["revision"], summary(&marked)), (&plain["digests"]["revision"], summary(&plain)));
    for sealing in [&["probe"][..], &["scan", &real.url("/")], &["vendor-run", "acme.toml"], &["attest", "acme.toml"]] {
        Workspace::uninitialised()
            .run(&[sealing, &["--resolve", &resolve]].concat())
            .exits(2)
            .says("unexpected argument");
    }
}

#[test]
fn a_stand_ins_oauth_client_is_kept_apart_from_the_real_servers() {
    let (real, stand_in, workspace) = (Server::start(), Server::start(), Workspace::uninitialised());
    [&real, &stand_in].iter().for_each(|vendor| serve_oauth(vendor, &real.url("")));
    let (file, resolve) = (
        workspace.write("acme.toml", listing("acme", &real)),
        format!("--resolve={}={}", real.url(""), stand_in.url("")),
    );
    for flags in [&[&*resolve][..], &[], &[&*resolve], &[]] {
        workspace.run_outside(&[&["check", &file, "--loopback", "--min", "A"], flags].concat()).succeeds();
    }
    assert_eq!([real, stand_in].map(|vendor| vendor.requests_to("POST /clients").len()), [1, 1]);
    workspace.run_outside(&["check", "--help"]).says("sealgrade/clients");
    if cfg!(target_os = "linux") {
        assert_eq!(files_under(workspace.path("cache/sealgrade/clients")).len(), 3, "two clients and a lock");
    }
}

#[test]
fn a_mistake_that_would_reach_another_server_is_refused() {
    let vendor = Server::start();
    let to = vendor.url("");
    let cases = [
        (format!("acme.exmple={to}"), "no --resolve names a host of the listing"),
        (format!("api.acme.example={to}"), "no --resolve names https://acme.example"),
        ("acme.example=stand-in.invalid".into(), "points outside this machine"),
        (format!("acme.example={to}/v1"), "leave out the path"),
        ("acme.example".into(), "write FROM=TO"),
    ];
    for (resolve, words) in cases {
        check(LISTING, &["--resolve", &resolve]).exits(2).says(words);
    }
    assert!(vendor.requests().is_empty());

    vendor.route("GET /llms.txt", Reply::redirect(302, "https://elsewhere.example/llms.txt"));
    vendor.route("POST /v1/send", Reply::json(401, json!({"error": "no key"})));
    check(LISTING, &["--resolve", &format!("acme.example={to}")]).exits(1).says("no --resolve names its host");
}
