use serde_json::{Value, json};

use crate::messy::cases::*;
use crate::support::{Reply, Server};

const RESOURCE: &str = "GET /.well-known/oauth-protected-resource";
const SERVER: &str = "GET /.well-known/oauth-authorization-server";

/// Serves a complete OAuth chain, with resource metadata at `place`. `ORIGIN` in a patch is replaced by the server's
/// origin.
pub fn serve(server: &Server, place: &str, resource: Value, metadata_at: &str, metadata: Value) {
    let reply =
        |body: Value| Reply::bytes(200, "application/json", body.to_string().replace("ORIGIN", &server.url("")));
    let usual = json!({"resource": "ORIGIN", "authorization_servers": ["ORIGIN"], "scopes_supported": ["send"]});
    server.route(place, reply(patched(usual, resource)));
    let usual = json!({
        "issuer": "ORIGIN", "authorization_endpoint": "ORIGIN/authorize", "registration_endpoint": "ORIGIN/register",
        "revocation_endpoint": "ORIGIN/revoke", "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
    });
    server.route(metadata_at, reply(patched(usual, metadata)));
    server.route("POST /register", Reply::json(201, json!({"client_id": "c"})));
    server.route("GET /authorize", Reply::html(200, "Allow?"));
}

/// Serves an OAuth chain that can be found only by following a challenge's pointer to `/meta`.
pub fn behind_a_pointer(server: &Server) {
    serve(server, "GET /meta", json!({}), SERVER, json!({}));
}

fn stating(name: &str, card: &'static str, resource: Value, metadata: Value) -> Case {
    Case::http(name, card).with(|server| serve(server, RESOURCE, resource, SERVER, metadata))
}

fn usual(name: &str, card: &'static str) -> Case {
    stating(name, card, json!({}), json!({}))
}

#[test]
fn a_challenge_points_to_metadata_however_it_is_written() {
    let challenged = |reply: Reply, header, value: &str| {
        let case = Case::http(value, CONSENT).with(behind_a_pointer);
        let value = value.replace("ORIGIN", &case.server.url(""));
        case.on(JOB, reply.header(header, &value))
    };
    let written = |value| challenged(Reply::empty(401), "WWW-Authenticate", value);
    check(&[
        written(r#"Bearer resource_metadata="ORIGIN/gone", resource_metadata="ORIGIN/meta""#),
        written("Bearer resource_metadata=ORIGIN/meta, scope=send"),
        written(r#"Bearer resource_metadata="/meta""#),
        written(r#"Bearer resource_metadata=\"ORIGIN/meta\""#),
        written("Bearer resource_metadata=<ORIGIN/meta>"),
        written(r#"Bearer realm="é" resource_metadata_uri="ORIGIN/meta""#),
        challenged(Reply::redirect(302, "/login"), "WWW-Authenticate", r#"Access resource_metadata="/meta""#),
        challenged(Reply::empty(401), "x-amzn-Remapped-WWW-Authenticate", r#"Bearer resource_metadata="/meta""#)
            .noting("renamed_challenge"),
    ]);
}

#[test]
fn untidy_metadata_stops_nothing() {
    let resource = |patch: Value| stating(&patch.to_string(), CONSENT, patch, json!({}));
    let metadata = |patch: Value| stating(&patch.to_string(), CONSENT, json!({}), patch);
    let issued_by = |issuer: &str, place: &str| {
        let case = Case::http(place, CONSENT).on("GET /.well-known/*", Reply::html(200, "App"));
        case.with(|server| serve(server, RESOURCE, json!({"authorization_servers": [issuer]}), place, json!({})))
    };
    check(&[
        resource(json!({"authorization_servers": ["ORIGIN/"]})).noting("issuer_mismatch"),
        resource(json!({"authorization_servers": [{"issuer": "ORIGIN"}]})),
        resource(json!({"authorization_servers": null, "authorization_server": "ORIGIN"})),
        resource(json!({"resource": ["ORIGIN/v1/send"]})),
        resource(json!({"resource": "ORIGIN/"})).noting("resource_mismatch"),
        metadata(json!({"jwks_uri": null, "pushed_authorization_request_endpoint": null})),
        metadata(json!({"code_challenge_methods_supported": null})).noting("pkce_not_stated"),
        metadata(json!({"registration_endpoint": "/register"})),
        usual("a guarded inserted path", CONSENT).on(&format!("{RESOURCE}/*"), needs_key()),
        issued_by("ORIGIN/api/auth", "GET /api/auth/.well-known/openid-configuration"),
        issued_by("ORIGIN/api/auth", SERVER),
        issued_by("ORIGIN/t/.well-known/openid-configuration", "GET /t/.well-known/openid-configuration"),
    ]);
}

#[test]
fn a_picky_server_gets_a_request_that_it_takes() {
    let registers = |case: Case, takes: fn(&Value) -> bool| {
        case.with(|server| {
            server.route_with("POST /register", move |request| match takes(&request.json()) {
                true => Reply::json(200, patched(request.json(), json!({"client_id": "c"}))),
                false => Reply::json(400, json!({"error": "invalid_client_metadata"})),
            });
        })
    };
    let picky = |name, takes| registers(usual(name, CONSENT), takes);
    let no_refresh = json!({"grant_types_supported": ["authorization_code"]});
    let forbidden = Reply::text(403, "Forbidden");
    check(&[
        picky("no scope or resource", |sent| sent["scope"].is_null() && sent["resource"].is_null()),
        picky("a scope", |sent| sent["scope"] == "send"),
        picky("both grants", |sent| sent["grant_types"][1] == "refresh_token"),
        picky("an address", |sent| sent["redirect_uris"][0].as_str().unwrap().starts_with("http://127.0.0.1:")),
        registers(stating("echoed grants", "C m consent m ? m renew", json!({}), no_refresh), |_| true),
        usual("listed names", KEYED).on("POST /register", forbidden.clone()).noting("registration_refused"),
        stating("client documents", CONSENT, json!({}), json!({"client_id_metadata_document_supported": true}))
            .on("POST /register", forbidden)
            .noting("client_documents_stated"),
        usual("camel case", CONSENT).on("POST /register", Reply::json(201, json!({"clientId": "c"}))),
        usual("a crash", PENDING).on("POST /register", Reply::empty(500)).because("500"),
        usual("no resource", CONSENT).noting("resource_refused").with(|server| {
            server.route_with("GET /authorize", |request| match request.parameter("resource") {
                Some(_) => {
                    Reply::redirect(302, &(request.parameter("redirect_uri").unwrap() + "?error=invalid_target"))
                }
                None => Reply::redirect(302, "/login"),
            });
        }),
    ]);
}
