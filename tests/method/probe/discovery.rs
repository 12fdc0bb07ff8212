//! Which documents name an interface and describe its job, and which links are followed.

use serde_json::json;

use crate::method::vendor::*;
use crate::method::workspace::{Workspace, check};

const GUIDE: &str = "https://acme.example/emails";

fn llms(body: &str) -> Vendor {
    open().on(LLMS, text(200, body))
}

fn states_the_job() -> Script {
    text(200, &format!("POST {JOB}"))
}

#[test]
fn a_vendors_document_must_hold_both_the_url_and_the_path() {
    let regional = "https://api.eu-west-1.acme.example/v1/emails";
    let with_cookie = text(200, regional).with("set-cookie", "region=eu-west-1");
    let moved = open().declares(json!({"url": regional})).on(regional, serves(fails(400, "bad_json")));
    check([
        ("a base and the path", llms("Base https://api.acme.example\nPOST /v1/emails"), OPEN),
        ("a base alone", llms("Base https://api.acme.example/v1"), UNDISCOVERED),
        ("the path alone", llms("POST /v1/emails"), UNDISCOVERED),
        (
            "each in another document",
            llms("https://api.acme.example").on("https://acme.example/auth.md", text(200, "/v1/emails")),
            UNDISCOVERED,
        ),
        ("HTML", llms(&format!("<html>POST {JOB}")), UNDISCOVERED),
        ("a 404", open().on(LLMS, text(404, JOB)), UNDISCOVERED),
        ("the source", llms("").on("https://acme.example/docs/send", states_the_job()), OPEN),
        (
            "a stranger's",
            llms("").listing(json!({"documents": [ELSEWHERE]})).on(ELSEWHERE, states_the_job()),
            UNDISCOVERED,
        ),
        (
            "moved to a stranger",
            open().on(LLMS, redirect(302, ELSEWHERE)).on(ELSEWHERE, states_the_job()),
            UNDISCOVERED,
        ),
        ("a cookie that repeats a part of the URL", moved.on(LLMS, with_cookie), OPEN),
    ]);
}

#[test]
fn openapi_names_an_interface_if_the_vendor_serves_it_or_links_to_it() {
    let hosted = |vendor: Vendor| vendor.on(ELSEWHERE, data(200, openapi(json!({}))));
    let (named, listed) = (|| json!({"openapi": ELSEWHERE}), json!({"documents": [ELSEWHERE]}));
    let moved = |vendor: Vendor| hosted(vendor).on(OPENAPI, redirect(302, ELSEWHERE));
    check([
        ("served", llms("").openapi(openapi(json!({}))), OPEN),
        (
            "served, for another server",
            llms("").openapi(patched(openapi(json!({})), json!({"servers": null}))),
            UNDISCOVERED,
        ),
        ("hosted elsewhere", hosted(llms("")).declares(named()), UNDISCOVERED),
        ("named and linked", hosted(llms(ELSEWHERE)).declares(named()), OPEN),
        ("listed and linked", hosted(llms(ELSEWHERE)).listing(listed), OPEN),
        ("moved elsewhere", moved(llms("")).declares(json!({"openapi": OPENAPI})), UNDISCOVERED),
        ("moved elsewhere, and linked", moved(llms(OPENAPI)), OPEN),
    ]);
}

#[test]
fn resource_metadata_names_its_url_and_describes_only_the_very_path() {
    let metadata = |resource| keyed().undocumented().on(RESOURCE, data(200, json!({"resource": resource})));
    check([
        ("the URL", metadata(JOB), KEY),
        ("a base", metadata("https://api.acme.example"), "B+ locate hand_over_key sign_up - m replace_key"),
    ]);
}

#[test]
fn links_are_followed_likeliest_first_while_discover_is_open() {
    let stories: String = (0..30).map(|number| format!("- [Story](/blog/{number}.md)\n")).collect();
    let cases = [
        (format!("{stories}- [Send an email](/emails)"), 1, OPEN),
        (format!("{stories}- {GUIDE}"), 1, OPEN),
        (format!("{stories}POST {JOB}"), 0, OPEN),
        (stories, 10, UNDISCOVERED),
        (format!("[Docs]({ELSEWHERE}) [Log in](/login)\n- POST {GUIDE}"), 0, UNDISCOVERED),
    ];
    for (body, followed, card) in cases {
        let workspace = Workspace::probed(&llms(&body).on(GUIDE, states_the_job()));
        assert_eq!((workspace.lines("link").len(), workspace.card().as_str()), (followed, card), "{body}");
    }
}

#[test]
fn a_linked_documents_own_links_are_not_followed() {
    let vendor = llms("[More](/more.md)").on("https://acme.example/more.md", text(200, "[Send](/emails)"));
    assert_eq!(
        Workspace::probed(&vendor.on(GUIDE, states_the_job())).lines("link"),
        ["GET https://acme.example/more.md"]
    );
}
