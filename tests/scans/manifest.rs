//! The `manifest` scorecard's checks, each with all, some and none of its parts.

use serde_json::{Value, json};

use crate::scans::scan;
use crate::scans::tables::{assert_cases, html, json, site, text};
use crate::support::Reply;

const MANIFEST: &str = "GET /.well-known/ai-agent.json";
const CARD: &str = "GET /.well-known/agent-card.json";
const MCP: &str = "GET /.well-known/mcp.json";
const RESOURCE: &str = "GET /.well-known/oauth-protected-resource";

fn full_openapi() -> Value {
    let body = json!({"content": {"application/json": {"schema": {"type": "object"}}}});
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Acme", "version": "1", "contact": {"email": "api@acme.example"}},
        "paths": {"/send": {"post": {"summary": "Sends", "requestBody": body, "responses": {"200": body, "429": {}}}}},
        "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    })
}

#[test]
fn the_score_is_the_sum_of_the_parts_that_hold() {
    let site = site(&[
        // Two thirds of 12, a third of 15, and half of 12.
        ("GET /llms.txt", text("# Acme\n> Email for programs.")),
        (MANIFEST, json(json!({"version": "1"}))),
        (MCP, json(json!({"name": "acme"}))),
    ]);
    let found = &scan(&site.url("/"), &["--scorecard", "manifest"])["scorecards"]["manifest"];
    assert_eq!((&found["score"], &found["grade"]), (&json!(19), &json!("F")));
}

#[test]
fn a_site_with_no_files_fails_every_check() {
    let wanted = "https=fail llms_txt=fail agent_manifest=fail agent_card=fail mcp=fail openapi=fail capabilities=fail \
                  schemas=fail pricing=fail contact_auth_limits=fail";
    assert_cases(&[(vec![], wanted)]);
}

#[test]
fn the_manifest_the_card_and_openapi_may_each_declare_the_same_things() {
    let schema = json!({"type": "object"});
    let skill = json!({"name": "send", "description": "Sends", "inputSchema": schema, "outputSchema": schema});
    let whole = json!({
        "name": "Acme", "capabilities": [skill], "pricing": {"currency": "USD", "per_call": 0.01},
        "contact": "api@acme.example", "auth": {"type": "none"}, "rate_limits": {"per_minute": 60},
    });
    assert_cases(&[
        (
            vec![(MANIFEST, json(whole))],
            "agent_manifest=pass capabilities=pass schemas=pass pricing=pass contact_auth_limits=pass",
        ),
        (
            vec![(
                MANIFEST,
                json(json!({"capabilities": ["send"], "pricing": {"model": "ask"}, "contact": "a@a.example"})),
            )],
            "agent_manifest=partial capabilities=partial schemas=fail pricing=partial contact_auth_limits=partial",
        ),
        (vec![(MANIFEST, json(json!(["name"])))], "agent_manifest=fail"),
        (
            vec![(
                CARD,
                json(json!({"name": "Acme", "url": "https://acme.example/a2a", "skills": [skill], "contact": "a"})),
            )],
            "agent_card=pass capabilities=pass schemas=pass contact_auth_limits=fail",
        ),
        (vec![(CARD, json(json!({"name": "Acme"})))], "agent_card=partial"),
        (
            vec![("GET /swagger.json", json(full_openapi()))],
            "openapi=pass capabilities=pass schemas=pass contact_auth_limits=pass",
        ),
        (vec![("GET /pricing.json", json(json!({"currency": "EUR", "plans": [{"price": 9}]})))], "pricing=pass"),
    ]);
}

#[test]
fn openapi_may_be_linked_and_must_be_valid_for_its_second_part() {
    assert_cases(&[
        (
            vec![
                ("GET /", html("<a href='spec/openapi.json'>API</a>")),
                ("GET /spec/openapi.json", json(full_openapi())),
            ],
            "openapi=pass",
        ),
        (vec![("GET /openapi.json", json(json!({"openapi": "3.0.0", "info": {}, "paths": {}})))], "openapi=partial"),
        (vec![("GET /openapi.json", text(r#"{"openapi": "3.0.0", "paths": {"#))], "openapi=partial"),
        (vec![("GET /openapi.json", json(json!({"hello": "world"})))], "openapi=fail"),
    ]);
}

#[test]
fn mcp_is_found_by_its_file_or_by_resource_metadata_that_is_about_it() {
    let about = |resource: &str| json(json!({"resource": resource}));
    assert_cases(&[
        (vec![(MCP, json(json!({"mcpServers": {"acme": {"url": "https://acme.example/mcp"}}})))], "mcp=pass"),
        (vec![(RESOURCE, about("https://acme.example/mcp"))], "mcp=pass"),
        (vec![("GET /.well-known/oauth-protected-resource/mcp", about("https://acme.example"))], "mcp=pass"),
        (vec![(RESOURCE, about("https://acme.example/api"))], "mcp=fail"),
    ]);
}

#[test]
fn a_silent_source_leaves_unmeasured_only_what_the_others_do_not_prove() {
    assert_cases(&[(
        vec![(MANIFEST, Reply::empty(503)), (MCP, Reply::empty(429)), ("GET /openapi.json", json(full_openapi()))],
        "agent_manifest=unmeasured pricing=unmeasured mcp=unmeasured schemas=pass agent_card=fail",
    )]);
}
