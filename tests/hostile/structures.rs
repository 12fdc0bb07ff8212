//! Small documents that would take a naive reader all its stack, memory or time.

use crate::hostile::KEYED;
use crate::hostile::round::Round;
use crate::support::Reply;

const DEPTH: usize = 100_000;
const YAML: &str = "openapi: 3.1.0\npaths: {/v1/send: {post: {}}}\n";

#[test]
fn deep_nesting_and_alias_bombs_leave_a_document_unread() {
    let nested = format!("{}{}", "[".repeat(DEPTH), "]".repeat(DEPTH));
    let aliases: String =
        (0..40).map(|n| format!("x-{0}: &a{0} [{1}]\n", n + 1, format!("*a{n},").repeat(9))).collect();
    let documents = [
        ("json", format!(r#"{{"openapi":"3.1.0","paths":{{}},"x-deep":{nested}}}"#)),
        ("yaml-flow", format!("{YAML}x-deep: {nested}")),
        ("yaml-block", format!("{YAML}x-deep:\n{}a", "- ".repeat(DEPTH))),
        ("yaml-aliases", format!("{YAML}x-0: &a0 [a]\n{aliases}")),
    ];
    let answers = [
        ("json-answer", "application/json", format!("{}1{}", r#"{"error":"#.repeat(DEPTH), "}".repeat(DEPTH))),
        (
            "xml-answer",
            "application/xml",
            format!("<?xml version=\"1.0\"?>{}{}", "<a>".repeat(DEPTH), "</a>".repeat(DEPTH)),
        ),
    ];
    let mut round = Round::new();
    round.add_with("tame", "GET /openapi.json", Reply::text(200, YAML));
    for (slug, document) in &documents {
        round.add_with(slug, "GET /openapi.json", Reply::text(200, document));
    }
    for (slug, media_type, body) in &answers {
        round.add_with(slug, "POST /v1/send", Reply::bytes(401, media_type, body.clone()));
    }

    let sealed = round.probe();
    assert!(sealed.reading("tame", "/openapi.json")["openapi"].is_object());
    for (slug, _) in documents {
        assert_eq!(sealed.outcome(slug, "/openapi.json"), "whole", "{slug}");
        assert!(sealed.reading(slug, "/openapi.json")["openapi"].is_null(), "{slug}");
        assert_eq!(sealed.release.card(slug), KEYED, "{slug}");
    }
    for (slug, ..) in answers {
        assert_eq!(sealed.outcome(slug, "/v1/send"), "whole", "{slug}");
        assert_ne!(sealed.reading(slug, "/v1/send")["failure"]["typed"], true, "{slug}");
    }
}

#[test]
fn few_of_a_hundred_thousand_links_are_followed() {
    let links: String = (0..100_000).map(|number| format!("- [Send API](/api/send-{number}.md)\n")).collect();
    let mut round = Round::new();
    round.add_with("links", "GET /llms.txt", Reply::text(200, &links));
    let sealed = round.probe();
    let urls = sealed.exchanges("links").iter().map(|exchange| exchange["request"]["url"].as_str().unwrap());
    let followed = urls.filter(|url| url.contains("/api/send-")).count();
    assert!((1..=32).contains(&followed), "{followed}");
}
