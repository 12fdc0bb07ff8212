//! JSON and YAML as they are really written.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::super::looks_like;
use super::*;

#[test]
fn other_documents_are_turned_away() {
    let cases = [
        "",
        "# Acme\n\nSee openapi: 3.0.0 at /openapi.json\n",
        "---\nopenapi: post /emails\n---\n",
        "---\nopenapi: 3.0.0\n---\nA page about it.\n",
        "<html>openapi: 3.0.0</html>",
        r#"{"openapi": "https://api.test/openapi.json"}"#,
        r#"{"data": {"openapi": "3.0.0"}}"#,
        r#"[{"openapi": "3.0.0"}]"#,
        r#"{"swagger": "1.2", "paths": {}}"#,
        r#"{"openapi": "3.0.0", "paths": {"/a": {"get": {}}}"#,
        r#"{"openapi": "3.0.0", "paths": {}} and more"#,
        "openapi: 3.0.0\npaths: {/a: [}\n",
    ];
    for text in cases {
        assert_eq!(ask(text, "GET /a"), None, "{text}");
    }
}

#[test]
fn merge_keys_are_expanded() {
    let head = "openapi: 3.0.0\nx-open: &open {get: {}}\nx-shut: &shut {get: {security: [{k: []}]}}\n\
        x-errors: &errors\n  400: {schema: {}}\nx-paths: &paths {/a: *shut}\npaths:\n";
    let cases = [
        ("  /a:\n    <<: *shut\n", SECURED),
        ("  /a: {<<: [*shut, *open]}", SECURED),
        ("  /a: {get: {}, <<: *shut}", FOUND),
        ("  <<: *paths", SECURED),
        ("  /a: *open\n  <<: *paths", FOUND),
        ("  /a: {get: {responses: {<<: *errors}}}", Match::Found(Operation { error_schema: true, ..PLAIN })),
    ];
    for (paths, want) in cases {
        assert_eq!(find(&format!("{head}{paths}"), "GET /a"), Some(want), "{paths}");
    }
}

#[test]
fn an_alias_stands_for_a_scalar_a_list_or_a_key() {
    let text = "x: [&v 3.0.0, &p /a, &hosts [eu, us], &n api_key]\nopenapi: *v\n\
        servers: [{url: 'https://{r}.test', variables: {r: {enum: *hosts}}}]\n\
        paths:\n  *p : {get: {parameters: [{name: *n}]}}\n";
    assert_eq!(find(text, "GET https://us.test/a"), Some(Match::Found(Operation { credential: true, ..PLAIN })));
}

#[test]
fn the_last_of_two_keys_wins() {
    let cases = [
        (r#""paths": {"/a": {"get": {"security": [], "security": [{"k": []}]}}}"#, SECURED),
        (r#""paths": {"/a": {"get": {"security": [{"k": []}]}, "get": {}}}"#, FOUND),
        (r#""paths": {"/a": {"get": {}}, "\/a": {"put": {}}}"#, Match::Absent),
        (r#""paths": {"/b": {}}, "paths": {"/a": {"get": {}}}"#, FOUND),
        (r##""paths": {"/a": {"$ref": "#/x"}}, "x": {}, "x": {"get": {}}"##, FOUND),
    ];
    for (members, want) in cases {
        for text in [format!(r#"{{"openapi": "3.0.0", {members}}}"#), v3(members)] {
            assert_eq!(find(&text, "GET /a"), Some(want), "{text}");
        }
    }
}

#[test]
fn an_odd_value_never_sinks_a_document() {
    let json = ["-92233720368547758080", "1e999", "NaN", "-Infinity", r#""\ud800""#, "\"a\tb\n\"", r#""\\""#, "[1,]"];
    let yaml =
        ["92233720368547758080", ".inf", "0o17", "2001-01-01", "{{name}}", "!!binary x", "a\u{0}\u{1b}\u{92}b", "="];
    let texts = json
        .map(|odd| format!(r#"{{"minimum": {odd}, "paths": {{"/a": {{"get": {{}}}}}}, "openapi": "3.2.0"}}"#))
        .into_iter()
        .chain(yaml.map(|odd| {
            format!("---\r\nopenapi: 3.0\r\nminimum: {odd}\r\npaths:\r\n  /a:\r\n    get: {{}}\r\n---\r\n")
        }));
    for text in texts {
        assert_eq!(find(&text, "GET /a"), Some(FOUND), "{text}");
    }
}

#[test]
fn a_large_yaml_document_is_read_to_its_end() {
    let prose = "word ".repeat(24);
    let item = |i| format!("  /p{i}:\n    get:\n      description: {prose}\n      tags: [a, b]\n");
    let text = format!("openapi: 3.0.0\npaths:\n{}", (0..52_000).map(item).collect::<String>());
    assert!(text.len() > 9_000_000);
    assert_eq!(find(&text, "GET /p51999"), Some(FOUND));
}

#[test]
fn a_start_looks_like_openapi_by_its_root_members() {
    let cases = [
        (r#"{"openapi":"3.1.0","info":{"ti"#, true),
        ("\u{feff}{\n \"components\": {\"schemas\": {\"A", true),
        (r#"{"basePath":"/","consumes":["a"],"definitions":{"#, true),
        (r#"{"info":{"description":"a \" , : long"#, true),
        (r#"{"generator":"x","swagger":"2.0","#, true),
        ("# Made by a tool\n---\nopenapi: '3.0.0'\n", true),
        ("components:\r\n  schemas:\r\n", true),
        ("tags:\n- name: a\n- name: b\ninf", true),
        ("", false),
        (r#"{"data":[{"openapi":"3.0.0","paths":{"#, false),
        (r#"{"info":{},"results":["#, false),
        (r#"{"components":[{"name":"#, false),
        (r#"[{"openapi":"3.0.0""#, false),
        ("# Acme\n\nOur API\n\nopenapi: 3.0.0\n", false),
        ("<!doctype html>\n", false),
    ];
    for (start, want) in cases {
        assert_eq!(looks_like(start.as_bytes()), want, "{start}");
        let wide = "\u{feff}".encode_utf16().chain(start.trim_start_matches('\u{feff}').encode_utf16());
        assert_eq!(looks_like(&wide.flat_map(u16::to_le_bytes).collect::<Vec<_>>()), want, "UTF-16: {start}");
    }
}

/// Trees of OpenAPI's own words, in any shape.
fn tree() -> impl Strategy<Value = Value> {
    let one_of = |words: &'static str| prop::sample::select(words.split(' ').collect::<Vec<_>>());
    let keys = one_of(
        "$ref get parameters requestBody content schema properties allOf items name in token security servers url \
         variables v enum default responses 400 securitySchemes readOnly offers intent amount /a /{id}",
    );
    let strings = one_of("#/x #/x/get #/components #/paths/~1a b.yaml api_key body /v1 /{v} //docs.test 5 é\"\\");
    let others = prop::sample::select(vec![Value::Null, json!(true), json!(7)]);
    let leaf = prop_oneof![strings.prop_map(Value::from), others];
    leaf.prop_recursive(5, 60, 5, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => prop::collection::vec((keys.clone(), inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

fn documents() -> impl Strategy<Value = Value> {
    prop::array::uniform9(prop::option::weighted(0.7, tree())).prop_map(|[a, b, c, d, e, f, g, h, i]| {
        let body = json!({"content": {"a/b": {"schema": {"properties": a}}}});
        let get = json!({"parameters": b, "requestBody": body, "responses": {"400": {"schema": c}}, "security": d});
        let paths = json!({"/a": {"get": get}, "/{id}": e, "/b": f});
        json!({"openapi": "3.1.0", "paths": paths, "servers": g, "components": h, "x": i})
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn json_and_yaml_read_alike(document in documents()) {
        let yaml = serde_saphyr::to_string(&document).unwrap();
        for request in ["GET /a", "GET /v1/a", "GET https://docs.test/a", "GET /b"] {
            let compact = ask(&document.to_string(), request);
            prop_assert!(compact.is_some());
            prop_assert_eq!(&ask(&format!("{document:#}"), request), &compact);
            prop_assert_eq!(&ask(&yaml, request), &compact, "{}", yaml);
        }
    }

    #[test]
    fn damage_never_panics_and_cut_json_is_unread(
        document in documents(),
        place in any::<prop::sample::Index>(),
        junk in r#"[\]\[{}",:&*<!|é\\ \n+0a-]{0,4}"#,
    ) {
        let json = document.to_string();
        prop_assert_eq!(ask(&json[..json.floor_char_boundary(place.index(json.len()))], "GET /a"), None);
        for mut text in [json, serde_saphyr::to_string(&document).unwrap()] {
            text.insert_str(text.floor_char_boundary(place.index(text.len())), &junk);
            looks_like(&text.as_bytes()[..place.index(text.len())]);
            prop_assert_eq!(ask(&text, "GET https://docs.test/a"), ask(&text, "GET https://docs.test/a"));
        }
    }
}
