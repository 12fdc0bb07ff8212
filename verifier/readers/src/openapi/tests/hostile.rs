//! Documents built to exhaust time, memory or the stack. Tests run on threads with 2 MiB of stack.

use super::Match::{Absent, Unread};
use super::*;

fn repeated(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect::<Vec<_>>().join(",")
}

#[test]
fn deep_nesting_leaves_the_document_unread() {
    for (depth, want) in [(100, Some(FOUND)), (100_000, None)] {
        let nest = "[".repeat(depth) + &"]".repeat(depth);
        for text in [
            format!(r#"{{"openapi": "3.0.0", "x": {nest}, "paths": {{"/a": {{"get": {{}}}}}}}}"#),
            v3(&format!("x: {nest}, paths: {{/a: {{get: {{}}}}}}")),
            format!("openapi: 3.0.0\nx:\n{}a\npaths: {{/a: {{get: {{}}}}}}", "- ".repeat(depth)),
        ] {
            assert_eq!(find(&text, "GET /a"), want, "{depth} deep: {}", &text[..30]);
        }
    }
}

#[test]
fn aliases_are_bounded() {
    let layers = |count, each: &dyn Fn(String) -> String, width| {
        let layer = |i: usize| format!("a{0}: &a{0} {1}", i + 1, each(repeated(width, |_| format!("*a{i}"))));
        v3(&format!("a0: &a0 {{get: {{}}}}, {}, paths: {{/a: *a{count}}}", repeated(count, layer)))
    };
    let list = |aliases| format!("[{aliases}]");
    let merge = |aliases| format!("{{<<: [{aliases}]}}");
    let cases = [
        (layers(10, &list, 10), None),
        (layers(3, &merge, 3), Some(FOUND)),
        (layers(7, &merge, 8), Some(Unread)),
        (layers(1000, &merge, 1), Some(Unread)),
        (v3("paths: {/a: &a {<<: [*a, *a]}}"), Some(Unread)),
        (v3("paths: {/a: {get: {parameters: [{name: q, schema: &a {items: *a}}]}}}"), Some(FOUND)),
    ];
    for (text, want) in cases {
        assert_eq!(find(&text, "GET /a"), want, "{}", &text[..text.len().min(120)]);
    }
}

#[test]
fn references_are_followed_once_and_chains_are_bounded() {
    let document = |count: usize, schema: &dyn Fn(String) -> String| {
        let schemas = repeated(count, |i| format!(r#""{i}": {}"#, schema(format!(r##"{{"$ref": "#/s/{}"}}"##, i + 1))));
        format!(
            r##"{{"openapi": "3.1.0", "s": {{{schemas}, "{count}": {{"properties": {{"token": {{}}}}}}}},
            "paths": {{"/a": {{"get": {{"parameters": [{{"in": "body", "schema": {{"$ref": "#/s/0"}}}}]}}}}}}}}"##
        )
    };
    let bomb = document(2000, &|next| format!(r#"{{"allOf": [{next}, {next}, {next}]}}"#));
    assert_eq!(find(&bomb, "GET /a"), Some(Match::Found(Operation { credential: true, ..PLAIN })));
    let chain = find(&document(5000, &|next| next), "GET /a");
    assert!(matches!(chain, Some(Match::Found(Operation { unread: true, .. }))), "{chain:?}");
}

#[test]
fn an_operation_too_large_to_read_exempts_nothing() {
    let properties = repeated(70_000, |i| format!(r#""p{i}":{{}}"#));
    let operation = format!(r#"{{"parameters": [{{"in": "body", "schema": {{"properties": {{{properties}}}}}}}]}}"#);
    let text = format!(r#"{{"swagger": "2.0", "paths": {{"/a": {{"get": {operation}}}}}}}"#);
    assert_eq!(find(&text, "GET /a"), Some(Match::Found(Operation { unread: true, ..PLAIN })));
}

#[test]
fn templates_never_backtrack() {
    let key = format!("/{}b{{z}}", "{x}a".repeat(60));
    let request = format!("GET /{}", "a".repeat(300));
    assert_eq!(find(&v3(&format!("paths: {{'{key}': {{get: {{}}}}}}")), &request), Some(Absent));

    let server = format!("{{url: 'https://{}', variables: {{v: {{enum: [a, b, c]}}}}}}", "{v}".repeat(100));
    let text = v3(&format!("servers: [{server}], paths: {{/a: {{get: {{}}}}}}"));
    assert_eq!(find(&text, "GET https://api.test/a"), Some(Unread));
}

#[test]
fn a_key_that_was_dropped_is_never_absent() {
    let paths = repeated(3000, |i| format!(r#""/{{a{i}}}": {{}}"#));
    assert_eq!(find(&format!(r#"{{"openapi": "3.0.0", "paths": {{{paths}}}}}"#), "GET /a"), Some(Unread));
}
