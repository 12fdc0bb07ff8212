use std::io::Write;

use serde_json::json;

use crate::messy::cases::*;
use crate::support::Reply;

const LLMS: &str = "GET /llms.txt";

#[test]
fn a_server_that_answers_every_path_has_no_documents() {
    let everywhere = |name, reply| Case::http(name, UNDOCUMENTED).on("GET /*", reply);
    let shell = "<!doctype html><a href=\"/v1/send\">[Send](/v1/send)</a>";
    check(&[
        everywhere("one JSON body", Reply::json(200, json!({"status": "ok"}))),
        everywhere("a typed shell", Reply::bytes(200, "text/markdown", shell)).noting("html_for_document"),
        everywhere("a soft 404", Reply::html(200, "Not found")).noting("html_for_document"),
        everywhere("a bare 202", Reply::empty(202)),
        Case::http("a shell for the job", PENDING).on("* /*", Reply::html(200, "App")),
    ]);
}

#[test]
fn a_document_that_is_cut_is_unread_and_causes_no_f() {
    let broken_off = Reply::raw(|stream| {
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\nopenapi: 3.1.0\npaths:\n  /other: {{}}\n")
    });
    let mut spec = Case::http("broken off", PENDING).on("GET /api.yaml", broken_off);
    let (url, openapi) = (spec.server.url("/v1/send"), spec.server.url("/api.yaml"));
    let declared = format!("path = \"/v1/send\"\nopenapi = \"{openapi}\"");
    spec.listing = spec.listing.replace("\"http\"", "\"spec\"").replace(&format!("url = \"{url}\""), &declared);
    let long = Reply::text(200, &"words ".repeat(1 << 20));
    check(&[spec, Case::http("too long", UNDOCUMENTED).on(LLMS, long).noting("document_cut")]);
}

#[test]
fn links_lead_to_the_job_however_they_are_written() {
    let linking = |name, index: &str| {
        let case = Case::http(name, KEYED);
        let (origin, job) = (case.server.url(""), case.server.url("/v1/send"));
        case.on(LLMS, Reply::text(200, &index.replace("ORIGIN", &origin)))
            .on("GET /docs/api.txt", Reply::text(200, &job))
    };
    let stories: String = (0..300).map(|number| format!("- [Story](/blog/{number}.md)\n")).collect();
    let mut www = Case::http("a redirect to www", KEYED).with(|server| {
        server.route("GET acme.localhost/llms.txt", Reply::redirect(301, &server.url("www.acme.localhost/llms.txt")));
        server.route("GET www.acme.localhost/llms.txt", Reply::text(200, &server.url("acme.localhost/v1/send")));
    });
    www.listing = www.listing.replace("127.0.0.1", "acme.localhost");
    check(&[
        linking("bare", "ORIGIN/docs/api.txt"),
        linking("after a mark", "\u{feff}- ORIGIN/docs/api.txt\r\n"),
        linking("in a crowd", &(stories + "[Reference](/docs/api.txt)")),
        linking("relative to the final URL", "")
            .on(LLMS, Reply::redirect(302, "/docs/llms.txt"))
            .on("GET /docs/llms.txt", Reply::text(200, "[API](api.txt)")),
        www,
    ]);
}

#[test]
fn a_page_that_only_fits_a_placeholder_is_no_base() {
    let documented = |text: &str, card| {
        let mut case = Case::http(text, card).on("POST /*", needs_key()).on(LLMS, Reply::text(200, text));
        case.listing = case.listing.replace("/v1/send", "/{account}/send");
        case.on("GET /guide.md", Reply::text(200, "[Send](/AC1/send)"))
    };
    check(&[
        documented("[Prices](/pricing), then POST /send", UNDOCUMENTED),
        documented("[Base](/{account}), then POST /send", KEYED),
        documented("[Send](/AC1/send)", KEYED),
        documented("[Guide](/guide.md)", KEYED),
    ]);
}
