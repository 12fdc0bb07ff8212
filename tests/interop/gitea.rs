//! Gitea: 401s with no challenge, a Swagger 2.0 document with no host, and pages that set cookies.

use crate::interop::vendor::Vendor;
use crate::interop::{assert_grades, assert_kept_nowhere};
use crate::support::http_listing;

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn its_own_document_and_refusals_grade_it_and_no_cookie_is_kept() {
    const KEYS: &str = r#"operations.create_key = "POST /users/{username}/tokens"
operations.revoke_key = "DELETE /users/{username}/tokens/{token}"
"#;
    let vendor = Vendor::native("gitea.js");
    let (job, document, signup) =
        (vendor.url("/api/v1/user/repos"), vendor.url("/swagger.v1.json"), vendor.url("/user/sign_up"));
    let http = |slug, operations| {
        let page = format!("[[pages]]\nrole = \"signup\"\nurl = \"{signup}\"\n");
        format!("{}openapi = \"{document}\"\n{operations}{page}", http_listing(slug, "POST", &job))
    };
    let spec = |slug, path| {
        let listing = http(slug, KEYS).replace("kind = \"http\"", "kind = \"spec\"");
        listing.replace(&format!("url = \"{job}\""), &format!("path = \"{path}\""))
    };
    let workspace = assert_grades(&[
        ("http", http("http", ""), "B+ m hand_over_key sign_up ? m replace_key"),
        ("http-keys", http("http-keys", KEYS), "B+ m hand_over_key sign_up ? m m"),
        // The document's error responses have no schema, so only a real refusal can assess Confirm.
        ("spec", spec("spec", "/user/repos"), "B+ m hand_over_key sign_up ? ? m"),
        ("spec-base-path", spec("spec-base-path", "/api/v1/user/repos"), "B+ m hand_over_key sign_up ? ? m"),
        ("spec-absent", spec("spec-absent", "/user/faxes"), "F ? ? ? ? ? ?"),
    ]);

    let release = workspace.publish("release");
    let answers = |slug| {
        let jobs = release.exchanges(slug).into_iter().filter(|exchange| exchange["request"]["url"] == *job);
        jobs.map(|exchange| exchange["result"]["response"]["status"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(answers("http"), [401]);
    assert_eq!(answers("spec"), [0; 0]);
    assert_kept_nowhere(&workspace, &vendor.journal("cookies"));
    assert_eq!(vendor.journal("returned"), [""; 0], "a cookie was sent back");
}
