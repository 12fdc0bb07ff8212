//! MCP over Streamable HTTP, with no session and no stream: each POST gets its whole answer as JSON.

mod protocol;
mod schemas;
mod tools;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::{ACCEPT, CONTENT_TYPE, HOST, ORIGIN, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use serde_json::json;
use tokio::sync::Semaphore;
use url::{Host, Url};

use self::tools::Caller;
use super::caller::{self, text};
use super::cards::Cards;
use super::files::{Fixed, PREFLIGHT, SHARED};
use super::guard::SMALL;
use super::pool::{Client, Pool, holding};
use super::{Problem, Scans, blocking};

/// How many requests are read and answered at once.
const WORKERS: usize = 2;
/// The memory, in bytes, for all the large responses that clients have not yet read.
const ANSWERS: u32 = 4 << 20;

struct Endpoint {
    cards: Arc<Cards>,
    scans: Option<Arc<Scans>>,
    base_url: Option<Url>,
    workers: Arc<Semaphore>,
    answers: Arc<Pool>,
}

pub(super) fn routes(cards: Arc<Cards>, scans: Option<Arc<Scans>>, base_url: Option<Url>) -> Router {
    Router::new()
        .route("/mcp", post(answer))
        .route("/mcp/server-card", get(server_card).options(async || (StatusCode::NO_CONTENT, SHARED, PREFLIGHT)))
        .with_state(Arc::new(Endpoint {
            cards,
            scans,
            base_url,
            workers: Arc::new(Semaphore::new(WORKERS)),
            answers: Pool::new(ANSWERS),
        }))
}

async fn answer(
    State(endpoint): State<Arc<Endpoint>>,
    Extension(client): Extension<Arc<Client>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Problem> {
    let is_ours = |origin| is_trusted(origin, text(&headers, HOST.as_str()), endpoint.base_url.as_ref());
    if !headers.get_all(ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_ours)) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "Pages of this origin may not call /mcp. Read /index.json."));
    }
    let label = text(&headers, CONTENT_TYPE.as_str()).and_then(|label| label.split(';').next());
    if !label.is_some_and(|label| label.trim().eq_ignore_ascii_case("application/json")) {
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Send JSON-RPC as application/json."));
    }
    // Hold the worker's permit until the response has its reservation, so that responses cannot pile up outside the
    // pool.
    let (worker, answers) = (endpoint.workers.clone().acquire_owned().await, endpoint.answers.clone());
    let peer = client.address;
    let work = move || {
        let caller = Caller { cards: &endpoint.cards, scans: endpoint.scans.as_deref(), peer, headers: &headers };
        (protocol::answer(caller, &body), worker)
    };
    let (answer, _worker) = blocking(work).await?;
    let Some((status, mut bytes)) = answer else { return Ok(StatusCode::ACCEPTED.into_response()) };
    bytes.shrink_to_fit();
    let reservation = if bytes.len() > SMALL { answers.enter(&client, bytes.len()).await } else { None };
    Ok((status, [(CONTENT_TYPE, "application/json")], holding(bytes, reservation)).into_response())
}

async fn server_card(State(endpoint): State<Arc<Endpoint>>, headers: HeaderMap) -> Result<Response, Problem> {
    const MEDIA_TYPE: &str = "application/mcp-server-card+json";
    let site = caller::site_url(&headers, endpoint.base_url.as_ref())?;
    let card = json!({
        "$schema": "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
        "name": "sealgrade/cards",
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Finds and compares vendors by how much a person must do before an agent can use them.",
        "websiteUrl": site.as_str(),
        "remotes": [{"type": "streamable-http", "url": format!("{site}mcp"), "supportedProtocolVersions": protocol::versions()}],
    });
    let is_asked_for = text(&headers, ACCEPT.as_str()).is_some_and(|accept| accept.contains(MEDIA_TYPE));
    let mut response = Fixed::json(&card).answer(&headers, if is_asked_for { MEDIA_TYPE } else { "application/json" });
    response.headers_mut().append(VARY, ACCEPT.into());
    Ok(response)
}

/// Whether a page of this origin may call `/mcp`. After DNS rebinding, a page sends its own name as both `Origin` and
/// `Host`, so a match between the two is trusted only for an IP address.
fn is_trusted(origin: &str, host: Option<&str>, base_url: Option<&Url>) -> bool {
    let Ok(origin) = Url::parse(origin) else { return false };
    let is_asked = host == Some(origin.authority());
    base_url.is_some_and(|base| base.origin() == origin.origin())
        || match origin.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback() || is_asked,
            Some(Host::Ipv6(address)) => address.is_loopback() || is_asked,
            None => false,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_trusted_only_if_it_cannot_have_been_rebound() {
        let base = Url::parse("https://grades.example/site/").ok();
        let cases = [
            ("http://localhost:3000", "127.0.0.1:8080", true),
            ("http://[::1]:8080", "[::1]:8080", true),
            ("http://192.0.2.1:8080", "192.0.2.1:8080", true),
            ("https://grades.example", "127.0.0.1:8080", true),
            ("http://192.0.2.2:8080", "192.0.2.1:8080", false),
            ("http://rebound.example:8080", "rebound.example:8080", false),
            ("http://localhost.rebound.example", "127.0.0.1:8080", false),
            ("null", "127.0.0.1:8080", false),
        ];
        for (origin, host, trusted) in cases {
            assert_eq!(is_trusted(origin, Some(host), base.as_ref()), trusted, "{origin}");
        }
    }
}
