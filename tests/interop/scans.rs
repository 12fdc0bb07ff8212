//! The scorecards' TLS checks, against nginx. A site with a port of its own has its `http://` root at that same port.

use serde_json::Value;

use crate::interop::vendor::Vendor;
use crate::support::Workspace;

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn a_valid_certificate_passes_with_hsts_and_a_redirect_and_earns_part_without() {
    let cases = [
        ("strict", ["pass", "pass"]),
        ("brief-hsts", ["pass", "partial"]),
        ("no-hsts", ["pass", "partial"]),
        ("http-stays", ["partial", "partial"]),
        ("http-closed", ["partial", "partial"]),
        ("http-busy", ["unmeasured", "unmeasured"]),
    ];
    let vendor = Vendor::native("nginx.js");
    for (name, wanted) in cases {
        let checks = scanned(&vendor, name);
        let result = |id| &checks.iter().find(|check| check["id"] == id).expect("the check")["result"];
        assert_eq!(["https", "identity.tls"].map(result), wanted, "{name}");
    }
}

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn a_bad_certificate_fails_the_checks_about_it_and_no_other() {
    let vendor = Vendor::native("nginx.js");
    for name in ["untrusted", "expired", "wrong-name", "self-signed"] {
        let mut measured: Vec<_> = scanned(&vendor, name)
            .iter()
            .filter(|check| check["result"] != "unmeasured")
            .map(|check| format!("{} {}", check["id"], check["result"]).replace('"', ""))
            .collect();
        measured.sort();
        assert_eq!(measured, ["https fail", "identity.tls fail"], "{name}");
    }
    assert_eq!(vendor.journal("requests"), [""; 0]);
}

/// The checks of `manifest` and `discoverability`, for the host of this name.
fn scanned(vendor: &Vendor, name: &str) -> Vec<Value> {
    let workspace = Workspace::new();
    workspace.set("ca_file", vendor.file("ca.pem").display().to_string());
    let url = vendor.url("/").replace("127.0.0.1", &format!("{name}.localhost"));
    let scorecards = ["--scorecard", "manifest", "--scorecard", "discoverability"];
    let found = workspace.run(&[&["scan", &url, "--loopback", "--json"], &scorecards[..]].concat()).json();
    let scorecards = found["scorecards"].as_object().expect("the scorecards").values();
    scorecards.flat_map(|scorecard| scorecard["checks"].as_array().expect("its checks")).cloned().collect()
}
