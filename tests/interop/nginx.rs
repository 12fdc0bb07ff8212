//! TLS as nginx speaks it: a good certificate is sealed by its digest, and a bad one leaves the request unanswered.

use serde_json::json;

use crate::interop::vendor::Vendor;
use crate::support::{Workspace, http_listing};

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn a_certificate_from_the_ca_file_is_sealed_by_its_digest() {
    let vendor = Vendor::native("nginx.js");
    let workspace = probed(&vendor, "good", true);
    let release = workspace.publish_verified();
    assert_eq!(release.card("good"), "B+ m hand_over_key sign_up ? m replace_key");
    let (exchanges, leaf) = (release.exchanges("good"), format!("sha256:{}", vendor.journal("digests")[0]));
    for exchange in &exchanges {
        let response = &exchange["result"]["response"];
        assert!(response["certificate"] == *leaf && response["peer"] == "127.0.0.1", "{leaf}: {exchange}");
    }
    assert_eq!(vendor.journal("requests"), vec!["good.localhost HTTP/2.0"; exchanges.len()]);
}

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn a_bad_certificate_is_an_unanswered_request_with_its_cause() {
    let cases = [
        ("good", false, "the certificate's issuer is unknown"),
        ("untrusted", true, "the certificate's issuer is unknown"),
        ("expired", true, "the certificate has expired"),
        ("wrong-name", true, "the certificate is for another name"),
        ("self-signed", true, "the certificate is self-signed or an issuer's own, not one issued to a server"),
    ];
    let vendor = Vendor::native("nginx.js");
    for (name, has_ca_file, detail) in cases {
        let workspace = probed(&vendor, name, has_ca_file);
        let release = workspace.publish_verified();
        let card = release.card(name);
        assert!(card.starts_with("pending: ") && card.contains(detail), "{name}: {card}");
        for exchange in release.exchanges(name) {
            assert_eq!(exchange["result"], json!({"none": {"cause": "bad_tls", "detail": detail}}), "{name}");
        }
    }
    assert_eq!(vendor.journal("requests"), [""; 0]);
}

/// A workspace that has probed the host with the certificate of this name.
fn probed(vendor: &Vendor, name: &str, has_ca_file: bool) -> Workspace {
    let workspace = Workspace::new();
    if has_ca_file {
        workspace.set("ca_file", vendor.file("ca.pem").display().to_string());
    }
    let url = vendor.url("/v1/send").replace("127.0.0.1", &format!("{name}.localhost"));
    workspace.admit(name, &http_listing(name, "POST", &url));
    workspace.probe();
    workspace
}
