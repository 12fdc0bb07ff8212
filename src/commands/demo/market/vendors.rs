//! What the sample vendors answer.

use axum::Json;
use axum::http::header::{HOST, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::{DOCTYPE, html};
use serde_json::{Value, json};

const RESOURCE: &str = "/.well-known/oauth-protected-resource/mcp";

pub(super) async fn answer(method: Method, uri: Uri, headers: HeaderMap) -> Response {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let (vendor, site) = (host.split('.').next().unwrap_or_default(), format!("http://{host}"));
    match (vendor, method.as_str(), uri.path()) {
        (_, "GET", "/docs" | "/pricing" | "/signup" | "/checkout" | "/top_up" | "/sales") => {
            Html("<!doctype html><title>A page</title><p>For people.").into_response()
        }
        (_, "GET", "/") => home_page(vendor).into_response(),
        ("pennypost" | "nodmail" | "newcomer", "GET", "/robots.txt") => "User-agent: *\nAllow: /\n".into_response(),
        ("newcomer", "GET", "/openapi.json") => Json(description(&site)).into_response(),
        ("inkwell", ..) => StatusCode::NOT_FOUND.into_response(),
        (_, "GET", "/llms.txt") => format!("# {vendor}\n\n- [Send an email]({site}/v1/emails): POST\n").into_response(),
        ("pennypost", "POST", "/v1/emails") => (StatusCode::PAYMENT_REQUIRED, Json(offer(&site))).into_response(),
        (_, "POST", "/v1/emails") => {
            (StatusCode::UNAUTHORIZED, Json(json!({"error": {"code": "missing_api_key"}}))).into_response()
        }
        ("nodmail", method, path) => with_oauth(&site, method, path),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

fn home_page(vendor: &str) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; title { (vendor) } }
            body {
                nav { a href="/docs" { "Docs" } a href="/pricing" { "Pricing" } }
                main { h1 { (vendor) } p { "A sample vendor that sends email for programs." } }
            }
        }
    };
    Html(page.into_string())
}

fn description(site: &str) -> Value {
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Email", "version": "1"},
        "servers": [{"url": site}],
        "paths": {"/v1/emails": {"post": {"summary": "Send an email", "responses": {"200": {"description": "Sent"}}}}},
    })
}

fn offer(site: &str) -> Value {
    let price = json!({
        "scheme": "exact", "network": "base", "maxAmountRequired": "1000", "maxTimeoutSeconds": 60,
        "asset": format!("0x{:040}", 1), "payTo": format!("0x{:040}", 2),
        "resource": format!("{site}/v1/emails"), "description": "One email",
    });
    json!({"x402Version": 1, "error": "payment required", "accepts": [price]})
}

/// An MCP server behind its own authorization server.
fn with_oauth(site: &str, method: &str, path: &str) -> Response {
    let grants = ["authorization_code", "refresh_token"];
    match (method, path) {
        ("POST", "/mcp") => {
            (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, format!("Bearer resource_metadata=\"{site}{RESOURCE}\""))])
                .into_response()
        }
        ("GET", RESOURCE) => {
            Json(json!({"resource": format!("{site}/mcp"), "authorization_servers": [site]})).into_response()
        }
        ("GET", "/.well-known/oauth-authorization-server") => Json(json!({
            "issuer": site,
            "authorization_endpoint": format!("{site}/authorize"),
            "registration_endpoint": format!("{site}/register"),
            "token_endpoint": format!("{site}/token"),
            "revocation_endpoint": format!("{site}/revoke"),
            "grant_types_supported": grants,
            "code_challenge_methods_supported": ["S256"],
        }))
        .into_response(),
        ("POST", "/register") => {
            (StatusCode::CREATED, Json(json!({"client_id": "demo", "grant_types": grants}))).into_response()
        }
        ("GET", "/authorize") => Redirect::to("/consent").into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}
