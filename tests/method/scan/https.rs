//! The check that a site is served over HTTPS.

use sealgrade_method::scan::CheckResult::{Fail, Partial, Pass, Unmeasured};
use sealgrade_model::http::Cause;
use sealgrade_model::listing::Scorecard;

use super::{Scan, site};
use crate::method::vendor::Script::Silent;
use crate::method::vendor::{html, redirect};

#[test]
fn a_closed_http_port_does_not_redirect_and_a_busy_one_is_unmeasured() {
    let cases = [
        (redirect(301, "https://acme.example/"), Pass),
        (redirect(302, "/en"), Partial),
        (html(200), Partial),
        (Silent(Cause::Connection, "the connection was refused"), Partial),
        (Silent(Cause::Timeout, "the connection timed out"), Partial),
        (Silent(Cause::Protocol, "the response is not HTTP"), Partial),
        (Silent(Cause::ProbeLimit, "the probe ran out of time"), Unmeasured),
        (html(429), Unmeasured),
    ];
    for (row, (root, result)) in cases.into_iter().enumerate() {
        let site = site(html(200)).on("http://acme.example/", root);
        assert_eq!(Scan::only(Scorecard::Manifest, &["https"], site).run().result("https"), result, "row {row}");
    }
}

#[test]
fn only_a_lasting_tls_fault_fails() {
    for (cause, result) in [(Cause::BadTls, Fail), (Cause::Tls, Unmeasured)] {
        let done = Scan::only(Scorecard::Manifest, &["https"], site(Silent(cause, "no TLS"))).run();
        assert_eq!(done.result("https"), result, "{cause:?}");
    }
}
