//! The catalog's vendors, `v0.localhost` and so on, behind one port. Each has bodies of its own, of about 2 KB.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use axum::http::header::{CONTENT_TYPE, HOST, LOCATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use tokio::runtime::Runtime;

const WORDS: [&str; 16] = [
    "agent ", "request ", "the ", "of ", "message ", "account ", "send ", "with ", "each ", "limit ", "token ",
    "returns ", "a ", "field ", "when ", "your ",
];
const FILLER: usize = 1800;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Key,
    Open,
    Oauth,
    Mcp,
    Spec,
}

fn kind(number: usize) -> Kind {
    [Kind::Key, Kind::Open, Kind::Oauth, Kind::Mcp, Kind::Spec, Kind::Key, Kind::Oauth][number % 7]
}

pub fn listing(number: usize, port: u16) -> String {
    let site = format!("http://v{number}.localhost:{port}");
    let interface = match kind(number) {
        Kind::Key | Kind::Open | Kind::Oauth => {
            format!("kind = \"http\"\nmethod = \"POST\"\nurl = \"{site}/v1/emails\"")
        }
        Kind::Mcp => format!("kind = \"mcp\"\ntool = \"send\"\nurl = \"{site}/mcp\""),
        Kind::Spec => {
            format!("kind = \"spec\"\nmethod = \"POST\"\npath = \"/v1/emails\"\nopenapi = \"{site}/openapi.json\"")
        }
    };
    format!(
        "slug = \"v{number}\"\nvendor = \"Vendor {number}\"\ndomains = [\"v{number}.localhost\"]\nsite = \"{site}\"\n\
         job = \"Send an email\"\njob_key = \"job-{}\"\nno_card = {{ reason = \"free\", source = \"{site}/pricing\" }}\n\
         [[interfaces]]\n{interface}\nsource = \"{site}/docs\"\n[[pages]]\nrole = \"signup\"\nurl = \"{site}/signup\"\n",
        number % 50
    )
}

/// Starts the server. Returns its port, and the runtime that must be kept alive for it to serve.
pub fn start() -> Result<(u16, Runtime)> {
    rlimit::increase_nofile_limit(u64::MAX)?;
    let (runtime, socket) = (Runtime::new()?, tokio::net::TcpSocket::new_v4()?);
    socket.bind(([127, 0, 0, 1], 0).into())?;
    socket.set_nodelay(true)?;
    let listener = runtime.block_on(async { socket.listen(4096) })?;
    let port = listener.local_addr()?.port();
    runtime
        .spawn(axum::serve(listener, axum::handler::HandlerWithoutStateExt::into_make_service(answer)).into_future());
    Ok((port, runtime))
}

async fn answer(uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let unruly = host.strip_prefix('u').and_then(|rest| rest.split('.').next()?.parse().ok());
    if let Some(number) = unruly
        && let Some(response) = crate::unruly::answer(number, &uri).await
    {
        return response;
    }
    let kind =
        kind(host.trim_start_matches('v').split('.').next().and_then(|number| number.parse().ok()).unwrap_or_default());
    let (site, filler) = (format!("http://{host}"), filler(host, uri.path()));
    let reply = |status, media_type, body: String| {
        (StatusCode::from_u16(status).unwrap_or_default(), [(CONTENT_TYPE, media_type)], body).into_response()
    };
    let json =
        |status, members: &str| reply(status, "application/json", format!(r#"{{{members},"about":"{filler}"}}"#));
    let page = |status| reply(status, "text/html", format!("<!doctype html><title>{host}</title><p>{filler}"));
    match (kind, uri.path()) {
        (_, "/signup" | "/pricing" | "/docs") => page(200),
        (_, "/llms.txt") => {
            reply(200, "text/plain", format!("# {host}\n\n- [Send]({site}/v1/emails)\n- [MCP]({site}/mcp)\n\n{filler}"))
        }
        (Kind::Key, "/v1/emails") => json(401, r#""error":"missing_api_key""#),
        (Kind::Open, "/v1/emails") if body == "{}" => json(200, r#""id":"1""#),
        (Kind::Open, "/v1/emails") => json(400, r#""error":"invalid_json""#),
        (Kind::Oauth, "/v1/emails") => {
            ([(WWW_AUTHENTICATE, "Bearer")], json(401, r#""error":"invalid_token""#)).into_response()
        }
        (Kind::Oauth, "/.well-known/oauth-protected-resource/v1/emails") => {
            json(200, &format!(r#""resource":"{site}/v1/emails","authorization_servers":["{site}"]"#))
        }
        (Kind::Oauth, "/.well-known/oauth-authorization-server") => {
            json(200, &format!(r#""issuer":"{site}",{SERVER}"#))
        }
        (Kind::Oauth, "/register") => json(201, r#""client_id":"bench""#),
        (Kind::Oauth, "/authorize") => (StatusCode::FOUND, [(LOCATION, "/login")]).into_response(),
        (Kind::Mcp, "/mcp") => json(200, mcp(&body)),
        (Kind::Spec, "/openapi.json") => {
            json(200, r#""openapi":"3.1.0","paths":{"/v1/emails":{"post":{"responses":{}}}}"#)
        }
        _ => page(404),
    }
}

const SERVER: &str = r#""authorization_endpoint":"/authorize","registration_endpoint":"/register","revocation_endpoint":"/revoke",
    "grant_types_supported":["authorization_code","refresh_token"],"code_challenge_methods_supported":["S256"]"#;

fn mcp(message: &[u8]) -> &'static str {
    match message.get(6) {
        Some(b'1') => r#""jsonrpc":"2.0","id":1,"result":{"supportedVersions":["2026-07-28"]}"#,
        Some(b'2') => r#""jsonrpc":"2.0","id":2,"result":{"tools":[{"name":"send","inputSchema":{}}]}"#,
        Some(b'3') => r#""jsonrpc":"2.0","id":3,"result":{"content":[]}"#,
        _ => r#""jsonrpc":"2.0","id":4,"error":{"code":-32602}"#,
    }
}

fn filler(host: &str, path: &str) -> String {
    let mut hasher = DefaultHasher::new();
    (host, path).hash(&mut hasher);
    let (mut state, mut text) = (hasher.finish(), String::with_capacity(FILLER + 16));
    while text.len() < FILLER {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        text.push_str(WORDS[(state >> 60) as usize]);
    }
    text
}
