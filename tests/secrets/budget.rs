//! One vendor cannot fill the log or the store.

use serde_json::{Value, json};

use crate::support::{Release, Reply, Server, Workspace, files_under, http_listing};

const MIB: usize = 1 << 20;

fn probed(listing: &str) -> (Workspace, Release, usize) {
    let workspace = Workspace::new();
    workspace.admit("acme", listing);
    workspace.probe();
    let release = workspace.publish_verified();
    let of_the_probe = ["probe", "lookup", "exchange", "probe_end"].iter().flat_map(|kind| release.records_of(kind));
    let sealed = of_the_probe.map(|record| record.to_string().len() + 1).sum();
    assert_eq!(release.records_of("probe_end")[0]["body"]["ending"], "complete");
    (workspace, release, sealed)
}

fn with_documents(server: &Server) -> String {
    let documents: Vec<_> = (0..16).map(|number| server.url(&format!("/docs/{number}.md"))).collect();
    format!("documents = {documents:?}\n{}", http_listing("acme", "POST", &server.url("/v1/send")))
}

#[test]
fn padded_redirects_and_headers_are_sealed_in_brief_and_cost_no_letter() {
    let server = Server::start();
    server.route_with("* /*", |request| {
        let hop: usize = request.parameter("hop").map_or(0, |hop| hop.parse().unwrap());
        let target = format!("/{}?hop={}&pad={}", "word/".repeat(1500), hop + 1, "x".repeat(7000));
        let last = if request.method == "POST" { 401 } else { 404 };
        let reply = if hop < 5 { Reply::redirect(307, &target) } else { Reply::empty(last) };
        reply.header("Content-Type", &"a".repeat(15_000)).header("Allow", &"a".repeat(15_000))
    });
    let (_workspace, release, sealed) = probed(&with_documents(&server));
    assert!(server.requests().len() > 150 && sealed < MIB / 6, "{sealed}");
    assert!(release.card("acme").contains("hand_over_key"));
}

#[test]
fn past_the_budget_the_rest_is_unanswered_and_no_request_goes_unsealed() {
    // Scopes that are words are kept, in each of these challenges and in each request for them.
    let (server, scope) = (Server::start(), "word ".repeat(800));
    let pointers = (0..4).map(|number| format!(r#"resource_metadata="/{number}/{}""#, "word/".repeat(190)));
    let challenge = format!(r#"Bearer scope="{scope}", {}"#, pointers.collect::<Vec<_>>().join(", "));
    server.route_with("* /*", move |request| {
        let hop = request.parameter("hop").map_or(0, |hop| hop.parse().unwrap());
        let long = format!("/{}?hop={}", "word/".repeat(190), hop + 1);
        match request.path.starts_with("/docs/") || request.path.starts_with("/word/") {
            true if hop < 4 => Reply::redirect(307, &long),
            _ => Reply::empty(401)
                .header("WWW-Authenticate", &challenge)
                .header("X-Amzn-Remapped-WWW-Authenticate", &challenge),
        }
    });
    let interfaces = (0..7).map(|number| {
        let url = server.url(&format!("/v1/other{number}"));
        format!(
            "[[interfaces]]\nid = 'other{number}'\nkind = 'http'\nmethod = 'POST'\nurl = '{url}'\nsource = '{url}'\n"
        )
    });
    let (_workspace, release, sealed) = probed(&(with_documents(&server) + &interfaces.collect::<String>()));

    assert!((MIB * 3 / 4..=MIB).contains(&sealed), "{sealed}");
    let exchanges = release.records_of("exchange");
    assert!(exchanges.iter().any(|one| one["body"]["result"]["none"]["cause"] == "no_room"));
    assert!(exchanges.len() >= server.requests().len());
    assert!(release.card("acme").contains("reached its limit of logged bytes"), "{}", release.card("acme"));
}

#[test]
fn only_the_start_of_a_failed_document_is_stored_and_a_card_clips_its_urls() {
    let (server, long) = (Server::start(), format!("/{}", "word/".repeat(190)));
    server.route_with("GET /*", |request| Reply::text(404, &request.path.repeat(MIB / request.path.len())));
    server.route("POST /v1/send", Reply::redirect(307, &long));
    server
        .route(&format!("POST {long}"), Reply::json(401, json!({"error": {"code": "no_key", "pad": "x".repeat(MIB)}})));
    let (workspace, release, _) = probed(&http_listing("acme", "POST", &server.url("/v1/send")));

    let mut sizes: Vec<_> =
        files_under(workspace.evidence("kept")).iter().map(|file| file.metadata().unwrap().len()).collect();
    sizes.sort_unstable();
    let job = sizes.pop().unwrap();
    assert!(job > MIB as u64 && sizes.len() > 5 && sizes.iter().all(|size| *size == 64 << 10), "{job} {sizes:?}");
    let twin = release.twin("acme");
    let urls: Vec<_> =
        twin["exchanges"].as_array().unwrap().iter().map(|one| &one["url"]).flat_map(Value::as_str).collect();
    assert!(urls.iter().all(|url| url.len() < 310) && urls.iter().any(|url| url.ends_with('…')), "{urls:?}");
}
