//! Express behind x402's middleware, whose offer is in a header alone.

use crate::interop::assert_grades;
use crate::interop::vendor::Vendor;
use crate::support::http_listing;

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn an_offer_is_a_machine_payment_and_an_html_error_is_untyped() {
    let vendor = Vendor::node("x402.js", &[]);
    let case = |slug, path, card| (slug, http_listing(slug, "POST", &vendor.url(path)), card);
    assert_grades(&[
        case("paid", "/v1/paid", "A+ m - - m m -"),
        // Express answers the malformed repeat with a page.
        case("free", "/v1/free", "C m - - - check_results -"),
    ]);
}
