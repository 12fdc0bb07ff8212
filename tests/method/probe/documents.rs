//! What documents show of a job's account: A2A cards, credentials, operations in other files, and what is only assumed.

use sealgrade::report::advice::{self, Adviser, Mend};
use sealgrade_method::asking::notes::NoteKind;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_verifier::release::{Heading, Twin};
use serde_json::{Value, json};

use crate::method::vendor::*;
use crate::method::workspace::{HOUR, Workspace, at, check, check_in_turn};

const CARD: &str = "https://acme.example/.well-known/agent-card.json";

fn takes(names: &[&str]) -> Value {
    let properties: serde_json::Map<_, _> =
        names.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
    json!({"content": {"application/json": {"schema": {"type": "object", "required": names, "properties": properties}}}})
}

/// A job that fails for want of input, and whose operation requires no scheme.
fn exempt(operation: Value) -> Vendor {
    http(fails(400, "missing")).openapi(openapi(patched(json!({"security": []}), operation)))
}

fn meaning(workspace: &Workspace) -> String {
    let heading = Heading { origin: "log", as_of: at(0), policy: &workspace.policy, rubrics: Rubrics::none() };
    Twin::of(&workspace.entry.revision.listing.slug, &workspace.entry, heading).unwrap().meaning.into()
}

#[test]
fn an_agent_card_covers_the_url_that_it_lists_and_may_exempt_it() {
    let card = |patch| {
        data(200, patched(json!({"name": "Mailer", "skills": [], "supportedInterfaces": [{"url": JOB}]}), patch))
    };
    let agent = |patch| http(fails(400, "invalid_request")).undocumented().on(CARD, card(patch));
    check([
        ("no security", agent(json!({})), OPEN),
        ("the older shape", agent(json!({"supportedInterfaces": null, "url": JOB})), OPEN),
        ("a requirement", agent(json!({"securityRequirements": [{"schemes": {"key": {}}}]})), KEY),
        ("a skill's requirement", agent(json!({"skills": [{"security": [{"key": []}]}]})), KEY),
        ("the job asks all the same", agent(json!({})).on(JOB, needs_key()), KEY),
        ("OpenAPI says otherwise", agent(json!({})).openapi(openapi(json!({}))), KEY),
        (
            "on another host",
            agent(json!({})).on(CARD, redirect(302, ELSEWHERE)).on(ELSEWHERE, card(json!({}))),
            UNDESCRIBED_KEY,
        ),
        (
            "on the interface's host",
            agent(json!({})).on(CARD, text(404, "")).on(&CARD.replace("//", "//api."), card(json!({}))),
            OPEN,
        ),
        ("another URL", agent(json!({"supportedInterfaces": [{"url": ELSEWHERE}]})), UNDESCRIBED_KEY),
    ]);
}

#[test]
fn a_credential_is_known_by_any_word_or_by_its_description() {
    let described = |description, required| {
        exempt(
            json!({"parameters": [{"name": "license", "in": "query", "required": required, "description": description}]}),
        )
    };
    let signing_up = |names| {
        let signup = json!({"paths": {"/accounts": {"post": {"security": [], "requestBody": takes(names)}}}});
        keyed()
            .openapi(patched(openapi(json!({})), signup))
            .declares(json!({"operations": {"signup": "POST /accounts"}}))
    };
    check([
        ("no credential", exempt(json!({"requestBody": takes(&["to", "max_tokens"])})), OPEN),
        ("a suffix", exempt(json!({"requestBody": takes(&["to", "apiKey_l1"])})), KEY),
        ("a description", described("Your API key", true), KEY),
        ("another kind of key", described("The key to sort by", true), OPEN),
        ("a job's password", exempt(json!({"requestBody": takes(&["password"])})), KEY),
        ("a sign-up's own password", signing_up(&["email", "password"]), SELF_SERVED),
        ("a sign-up's key", signing_up(&["password", "partner_api_key"]), KEY),
    ]);
}

#[test]
fn a_reference_to_another_file_is_followed_where_the_job_needs_it() {
    let file = |name: &str| format!("{SITE}/{name}");
    let split = |item: Value| {
        let document =
            patched(openapi(json!({})), json!({"paths": {"/v1/emails": {"post": null, "$ref": "item.json"}}}));
        http(fails(400, "missing")).openapi(document).on(&file("item.json"), data(200, item))
    };
    let with_body = |target: &str| exempt(json!({"requestBody": {"$ref": target}}));
    let chain = |length: usize| {
        let links = (1..length).fold(with_body("1.json"), |vendor, n| {
            vendor.on(&file(&format!("{n}.json")), data(200, json!({"$ref": format!("{}.json", n + 1)})))
        });
        links.on(&file(&format!("{length}.json")), data(200, takes(&["to"])))
    };
    let in_yaml =
        "bodies:\n  send:\n    content:\n      application/json:\n        schema: {properties: {api_key: {}}}\n";
    let cases = [
        (split(json!({"post": {"security": [], "responses": {}}})), 1, OPEN),
        (split(json!({"post": {"responses": {}, "requestBody": {"$ref": "body.json"}}})), 1, KEY),
        (with_body("parts.yaml#/bodies/send").on(&file("parts.yaml"), text(200, in_yaml)), 1, KEY),
        (
            with_body("old.json#/send")
                .on(&file("old.json"), redirect(301, "new.json"))
                .on(&file("new.json"), data(200, json!({"send": takes(&["to"])}))),
            2,
            OPEN,
        ),
        (with_body("gone.json"), 1, KEY),
        (with_body("any.json").on(&file("any.json"), data(200, json!({"status": "ok"}))), 1, KEY),
        (with_body(ELSEWHERE).on(ELSEWHERE, data(200, takes(&["to"]))), 0, KEY),
        (chain(4), 4, OPEN),
        (
            http(fails(400, "missing"))
                .openapi(patched(openapi(json!({})), json!({"servers": [{"url": "https://api.acme.example/v1"}], "paths": {"/v1/emails": null, "$ref": "all.json"}})))
                .on(&file("all.json"), data(200, json!({"/emails": {"$ref": "item.json"}})))
                .on(&file("item.json"), data(200, json!({"post": {"security": [], "responses": {}}}))),
            2,
            OPEN,
        ),
        (chain(5), 4, KEY),
        (split(json!({"$ref": "item.json"})), 1, KEY),
    ];
    for (number, (vendor, requests, card)) in cases.into_iter().enumerate() {
        let workspace = Workspace::probed(&vendor);
        assert_eq!((workspace.lines("part").len(), workspace.card().as_str()), (requests, card), "case {number}");
        assert!(workspace.lines("part").iter().all(|line| !line.contains('#')), "case {number}");
    }
    let down = chain(1).on(&file("1.json"), html(503));
    check_in_turn(&[(0, &down, PENDING), (HOUR, &down, KEY)]);
}

#[test]
fn a_key_that_nothing_asked_for_is_said_to_be_assumed() {
    let assumed = Workspace::probed(&http(fails(400, "missing")));
    assert_eq!((assumed.card().as_str(), assumed.notes()), (KEY, vec![NoteKind::KeyAssumed]));
    assert!(meaning(&assumed).contains("assumed"));
    let first = advice::of(&assumed.entry, &Adviser::new(&assumed.policy)).remove(0);
    assert_eq!((first.letter.to_string().as_str(), first.changes[0].mend), ("A+", Mend::ShowNoAccount));

    for shown in [keyed(), http(fails(400, "missing")).openapi(openapi(json!({}))), spec(openapi(json!({}))), open()] {
        assert!(!Workspace::probed(&shown).notes().contains(&NoteKind::KeyAssumed));
    }
}

#[test]
fn no_person_at_all_is_not_said_alone_where_pay_was_not_assessed() {
    let vendor = keyed().auth_md("anonymous");
    assert!(!meaning(&Workspace::probed(&vendor)).contains("Pay"));
    assert!(meaning(&Workspace::probed(&vendor.listing(json!({"no_card": null})))).contains("Pay was not assessed"));
}

#[test]
fn a_declared_operation_that_the_document_lacks_is_noted_with_the_nearest() {
    let document = patched(openapi(json!({})), json!({"paths": {"/v1/accounts": {"post": {"security": []}}}}));
    let vendor = keyed().openapi(document).declares(json!({"operations": {"signup": "POST /v1/acounts"}}));
    assert_eq!(
        Workspace::probed(&vendor).note_texts(),
        [
            "The OpenAPI document lacks the listing's signup operation, POST /v1/acounts. Its nearest is POST /v1/accounts."
        ]
    );
}
