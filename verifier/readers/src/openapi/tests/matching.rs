//! Which operation covers a request.

use super::Match::{Absent, Unread};
use super::*;

#[test]
fn a_server_must_be_the_requests_origin_and_base() {
    let cases = [
        ("[{url: 'https://api.test/v1'}]", "https://api.test/v1/a?x=1", FOUND),
        ("[{url: 'HTTPS://API.Test:443/v1/'}]", "https://api.test/v1/a", FOUND),
        ("[{url: 'https://x.test'}, {url: 'https://api.test'}]", "https://api.test/a", FOUND),
        ("[{url: 'https://api.test/v%31'}]", "https://api.test/v1/a", FOUND),
        ("[{url: 'https://api.test/v2'}]", "https://api.test/v1/a", Absent),
        ("[{url: 'https://api.test/v1'}]", "https://api.test/a", Absent),
        ("[{url: 'https://api.test:8443'}]", "https://api.test/a", Absent),
        ("[{url: 'https://api.test'}]", "https://api.test.example/a", Absent),
        ("[{url: 'http://api.test'}]", "https://api.test/a", Unread),
        ("[{url: '//api.test/v1'}]", "https://api.test/v1/a", FOUND),
        ("[{url: api.test/v1}]", "https://api.test/v1/a", FOUND),
        ("['https://api.test']", "https://api.test/a", FOUND),
        ("{url: 'https://api.test'}", "https://api.test/a", FOUND),
        ("[]", "https://docs.test/a", FOUND),
        ("null", "https://api.test/a", Absent),
        ("[{url: 5}]", "https://api.test/a", Unread),
        ("{$ref: servers.yaml}", "https://api.test/a", Unread),
    ];
    for (servers, url, want) in cases {
        let text = v3(&format!("paths: {{/a: {{post: {{}}}}}}, servers: {servers}"));
        assert_eq!(find(&text, &format!("POST {url}")), Some(want), "{servers} {url}");
    }
}

#[test]
fn a_relative_server_resolves_against_the_documents_url() {
    let cases = [
        ("/v1", "https://docs.test/v1/a", FOUND),
        ("/v1", "https://api.test/v1/a", Absent),
        ("v1", "https://docs.test/specs/v1/a", FOUND),
        ("./", "https://docs.test/specs/a", FOUND),
        ("../v1", "https://docs.test/v1/a", FOUND),
        ("", "https://docs.test/a", FOUND),
    ];
    for (server, url, want) in cases {
        let text =
            v3(&format!("$self: 'https://api.test/', servers: [{{url: '{server}'}}], paths: {{/a: {{get: {{}}}}}}"));
        assert_eq!(find(&text, &format!("GET {url}")), Some(want), "{server} {url}");
    }
}

#[test]
fn a_variable_takes_its_enum_or_else_any_value() {
    let cases = [
        ("https://{v}.api.test", "{default: eu, enum: [eu, us]}", "https://us.api.test/a", FOUND),
        ("https://{v}.api.test", "{default: eu, enum: [eu, us]}", "https://ap.api.test/a", Absent),
        ("https://{v}.api.test", "{default: eu}", "https://ap.api.test/a", FOUND),
        ("https://{v}.api.test", "{default: eu}", "https://ap.other.test/a", Absent),
        ("https://api.test:{v}", "{default: 8443, enum: [8443, 443]}", "https://api.test/a", FOUND),
        ("https://api.test:{v}", "{default: '1'}", "https://api.test:9/a", FOUND),
        ("{v}://api.test", "{default: http}", "https://api.test/a", FOUND),
        ("https://{v}/v1", "{default: localhost}", "https://api.test:9/v1/a", FOUND),
        ("https://api.test/{v}", "{default: v1}", "https://api.test/v2/a", FOUND),
        ("https://api.test/{v}", "{default: v1}", "https://api.test/v2/b/a", Absent),
        ("https://api.test/{v}", "{default: v1, enum: [v1]}", "https://api.test/{version}/a", FOUND),
        ("https://api.test{v}", "{default: /api/v1}", "https://api.test/api/v2/a", FOUND),
        ("{v}", "{default: 'https://x.test'}", "https://api.test/v1/a", FOUND),
        ("{v}/v1", "{default: 'https://x.test'}", "https://api.test/v2/a", Absent),
        ("{v}/v1", "{default: x, enum: ['https://api.test/']}", "https://api.test/v1/a", FOUND),
        ("/{v}", "{default: v1}", "https://docs.test/v2/a", FOUND),
        ("https://{undeclared}.test", "null", "https://api.test/a", FOUND),
    ];
    for (server, variable, url, want) in cases {
        let text =
            v3(&format!("servers: [{{url: '{server}', variables: {{v: {variable}}}}}], paths: {{/a: {{get: {{}}}}}}"));
        assert_eq!(find(&text, &format!("GET {url}")), Some(want), "{server} {variable} {url}");
    }
}

#[test]
fn the_nearest_servers_replace_the_others() {
    let text = v3("servers: [{url: 'https://root.test'}], paths: {/a: {servers: [{url: 'https://item.test'}], \
        get: {servers: []}, post: {servers: [{url: 'https://own.test/v2'}]}}}");
    let cases = [
        ("GET https://item.test/a", FOUND),
        ("GET https://root.test/a", Absent),
        ("POST https://own.test/v2/a", FOUND),
        ("POST https://item.test/a", Absent),
        ("POST /v2/a", FOUND),
    ];
    for (request, want) in cases {
        assert_eq!(find(&text, request), Some(want), "{request}");
    }
}

#[test]
fn swagger_joins_scheme_host_and_base_path_with_one_slash() {
    let cases = [
        ("host: api.test, basePath: /", "https://api.test/a", FOUND),
        ("host: 'API.test:443', basePath: v1/", "https://api.test/v1/a", FOUND),
        ("basePath: /api/v1, schemes: [https, http]", "https://docs.test/api/v1/a", FOUND),
        ("host: api.test, schemes: [https, http]", "http://api.test/a", FOUND),
        ("host: 'http://api.test/'", "http://api.test/a", FOUND),
        ("host: api.test, basePath: /v1", "https://api.test/a", Absent),
        ("host: null", "https://api.test/a", Absent),
        ("host: [api.test]", "https://api.test/a", Unread),
        ("basePath: /api/v1", "/api/v1/a", FOUND),
        ("basePath: '{{AppSubUrl}}/api/v1'", "/api/v1/a", FOUND),
        ("basePath: /api/v1", "/a", FOUND),
        ("basePath: /api/v1", "/api/v2/a", Absent),
    ];
    for (base, target, want) in cases {
        let text = format!("{{swagger: 2.0, {base}, paths: {{/a: {{get: {{}}}}}}}}");
        assert_eq!(find(&text, &format!("GET {target}")), Some(want), "{base} {target}");
    }
}

#[test]
fn a_declared_path_matches_with_or_without_the_base_path() {
    let cases = [
        ("https://api.test/v1", "/v1/a", FOUND),
        ("https://api.test/v1", "/a", FOUND),
        ("https://api.test/v1", "/v2/a", Absent),
        ("https://{host}/v1", "/v1/a", FOUND),
        ("{origin}/v1", "/v1/a", FOUND),
        ("v1", "/v1/a", FOUND),
        ("localhost:3000/v1", "/v1/a", FOUND),
    ];
    for (server, path, want) in cases {
        let text = v3(&format!("servers: [{{url: '{server}'}}], paths: {{/a: {{get: {{}}}}}}"));
        assert_eq!(find(&text, &format!("GET {path}")), Some(want), "{server} {path}");
    }
}

#[test]
fn a_key_matches_however_it_is_spelled() {
    let cases = [
        ("/a/", "/a", FOUND),
        ("a", "/a/", FOUND),
        ("/", "/", FOUND),
        ("/", "/a", Absent),
        ("/café x", "/caf%C3%a9%20x", FOUND),
        ("/a/b", "/a%2Fb", Absent),
        ("/a/{key_id}", "/a/{id}", FOUND),
        ("/a/{id}", "/a/7", FOUND),
        ("/a/{id}", "/a", Absent),
        ("/a/{id}", "/a/b/c", Absent),
        ("/a/me", "/a/{id}", Absent),
        ("/a/me", "/a/{id=me}", FOUND),
        ("/a/{id}", "/a/{id=b/c}", FOUND),
        ("/a/{name}.{type}", "/a/b.c.json", FOUND),
        ("/a/{model}:run", "/a/{m}:run", FOUND),
        ("/a/{model}:run", "/a/x:stop", Absent),
        ("/a/{id}.json", "/a/.json", Absent),
        ("/a/:id/<b>", "/a/{x}/{y}", FOUND),
        ("/a?beta=true", "/a", FOUND),
        ("/a#Action", "/a", FOUND),
        ("/a{?page}", "/a", FOUND),
        ("/A", "/a", Unread),
        ("/a/{id}.json", "/a/{file}", Unread),
        ("/a/{+rest}", "/a/b/c", Unread),
    ];
    for (key, path, want) in cases {
        let text = v3(&format!("paths: {{'{key}': {{get: {{}}}}}}"));
        for request in [format!("GET {path}"), format!("GET https://docs.test{path}")] {
            assert_eq!(find(&text, &request), Some(want), "{key} {request}");
            assert_eq!(find(&text, &request.replace("GET", "PUT")), Some(Absent), "{key} {request}");
        }
    }
}

#[test]
fn the_more_concrete_key_wins_in_either_order() {
    let cases = [
        ("/a/me", "/a/{id}", "/a/me"),
        ("/a/me", "/a/{id}", "/a/{id=me}"),
        ("/a/{id}", "/{kind}/me", "/a/me"),
        ("/a/{id}.json", "/a/{id}", "/a/1.json"),
        ("/a/", "/a", "/a/"),
        ("/a", "/a/", "/a"),
        ("/a", "/a?x=1", "/a"),
        ("/a?x=2", "/a?x=1", "/a?y=0&x=2"),
        ("/{id}", "/A", "/a"),
    ];
    for (winner, loser, path) in cases {
        let (winner, loser) =
            (format!("'{winner}': {{get: {{security: [{{k: []}}]}}}}"), format!("'{loser}': {{get: {{}}}}"));
        for paths in [format!("{winner}, {loser}"), format!("{loser}, {winner}")] {
            let text = v3(&format!("paths: {{{paths}}}"));
            assert_eq!(find(&text, &format!("GET https://docs.test{path}")), Some(SECURED), "{paths}");
        }
    }
}

#[test]
fn what_lies_in_another_file_or_is_broken_is_unread() {
    let cases = [
        ("paths: {/a: {$ref: a.yaml}}", Unread),
        ("paths: {/a: {get: {$ref: 'ops.yaml#/get'}}}", Unread),
        ("paths: {$ref: paths.yaml}", Unread),
        ("paths: {/a: {$ref: a.yaml}, '/{id}': {get: {}}}", Unread),
        ("paths: {/a: {$ref: '#/nowhere'}}", Unread),
        ("paths: {/a: {$ref: '#/paths/~1b'}, /b: {$ref: '#/paths/~1a'}}", Unread),
        ("paths: {/a: !include a.yaml}", Unread),
        ("paths: {/a: {get: null}}", Unread),
        ("paths: {/a: null}", Unread),
        ("paths: [a]", Unread),
        ("info: {}", Unread),
        ("paths: {/a: {$ref: a.yaml, get: {}}}", Match::Found(Operation { unread: true, ..PLAIN })),
        ("paths: {/a: {post: {$ref: a.yaml}}, /b: {$ref: b.yaml}, /: {$ref: c.yaml}}", Absent),
        ("paths: {}", Absent),
        ("webhooks: {}", Absent),
    ];
    for (members, want) in cases {
        assert_eq!(find(&v3(members), "GET /a"), Some(want), "{members}");
    }
}

#[test]
fn a_local_reference_leads_anywhere() {
    let cases = [
        "paths: {/a: {$ref: '#/components/pathItems/A'}}, components: {pathItems: {A: {get: {}}}}",
        "paths: {/a: {$ref: '#/paths/~1b~0~1%7Bid%7D'}, '/b~/{id}': {get: {}}}",
        "paths: {/a: {get: {$ref: '#/x/1'}}}, x: [0, {$ref: '#/y'}], y: {}",
        "paths: {$ref: '#/x'}, x: {/a: {get: {}}}",
        "paths: {/a: {$ref: './api.json#/x'}}, x: {get: {}}",
    ];
    for members in cases {
        assert_eq!(find(&v3(members), "GET /a"), Some(FOUND), "{members}");
    }
}
