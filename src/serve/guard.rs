//! Middleware for every route. It limits a request's size and time, turns errors into problem details, and sets headers
//! that let a page load only the site's own files.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, EXPECT};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use tokio::sync::Semaphore;

use super::Problem;
use super::pool::{Client, Pool, holding};

const MAX_TARGET: usize = 8 << 10;
const MAX_HEADERS: usize = 32 << 10;
const MAX_BODY: usize = 512 << 10;
/// Up to this much of a refused body is read and discarded. A client that is disconnected while it is still writing
/// never sees the error response.
const MAX_DRAINED: usize = 16 << 20;
const BODY_TIME: Duration = Duration::from_secs(10);
/// A request body or a response up to this size counts as part of its connection, and needs no reservation.
pub(super) const SMALL: usize = 8 << 10;
/// The memory, in bytes, that all request bodies larger than `SMALL` may use together.
pub(super) const BODIES: u32 = 4 << 20;
/// When the server is full, how long a client may take to send a body before it can be evicted.
const SENDER_GRACE: Duration = Duration::from_secs(1);
/// How many responses may be compressed at once. Each compressor uses about 350 KiB.
pub(super) const COMPRESSORS: usize = 16;
const HEADERS: [(&str, &str); 3] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
];

/// Wraps the compression layer. When all the compressors are busy, the response is sent uncompressed.
pub(super) async fn limit_compression(
    State(compressors): State<Arc<Semaphore>>,
    mut request: Request,
    next: Next,
) -> Response {
    let compressor = request.headers().get(ACCEPT_ENCODING).and_then(|_| compressors.try_acquire_owned().ok());
    if compressor.is_none() {
        request.headers_mut().remove(ACCEPT_ENCODING);
    }
    let response = next.run(request).await;
    if !response.headers().contains_key(CONTENT_ENCODING) {
        return response;
    }
    // The body holds the compressor's permit until it has been sent.
    response.map(|body| {
        Body::from_stream(body.into_data_stream().inspect(move |_| {
            let _held = &compressor;
        }))
    })
}

pub(super) async fn around(
    State(bodies): State<Arc<Pool>>,
    Extension(client): Extension<Arc<Client>>,
    request: Request,
    next: Next,
) -> Response {
    client.waiting_for_client(SENDER_GRACE);
    let mut response = match bounded(request, &bodies, &client).await {
        Ok(request) => {
            client.working();
            typed(next.run(request).await)
        }
        Err(problem) => ([("connection", "close")], problem).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn bounded(request: Request, bodies: &Arc<Pool>, client: &Arc<Client>) -> Result<Request, Problem> {
    let (head, body) = request.into_parts();
    if head.uri.path_and_query().is_some_and(|target| target.as_str().len() > MAX_TARGET) {
        return Err(over_limit(StatusCode::URI_TOO_LONG, "path and query", MAX_TARGET));
    }
    if head.headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum::<usize>() > MAX_HEADERS {
        return Err(over_limit(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, "headers", MAX_HEADERS));
    }
    let for_people = "That was too long, so nothing was sent. Your browser's Back button has what you typed.";
    let too_large = || over_limit(StatusCode::PAYLOAD_TOO_LARGE, "body", MAX_BODY).for_people(for_people);
    let stated: usize = head.headers.get(CONTENT_LENGTH).and_then(|n| n.to_str().ok()?.parse().ok()).unwrap_or(0);
    if stated > if head.headers.contains_key(EXPECT) { MAX_BODY } else { MAX_DRAINED } {
        return Err(too_large());
    }
    // Only POST routes read a body, so any other body is discarded.
    let is_kept = head.method == Method::POST && stated <= MAX_BODY;
    let (mut chunks, mut bytes, mut reservation, mut length) = (body.into_data_stream(), Vec::new(), None, 0);
    let read = tokio::time::timeout(BODY_TIME, async {
        while length <= MAX_DRAINED
            && let Some(chunk) = chunks.next().await
        {
            let chunk = chunk?;
            length += chunk.len();
            if is_kept && length <= MAX_BODY {
                if length > SMALL && reservation.is_none() {
                    let size = if stated > 0 { stated } else { MAX_BODY };
                    reservation = bodies.enter(client, size).await;
                    bytes.reserve_exact(size.saturating_sub(bytes.len()));
                    client.waiting_for_client(SENDER_GRACE);
                }
                bytes.extend_from_slice(&chunk);
            }
        }
        Ok::<_, axum::Error>(())
    });
    match read.await {
        _ if length.max(stated) > MAX_BODY => Err(too_large()),
        Ok(Ok(())) => Ok(Request::from_parts(head, Body::from(holding(bytes, reservation)))),
        Ok(Err(_)) => Err(Problem::new(StatusCode::BAD_REQUEST, "The body is cut short or wrongly framed.")),
        Err(_) => Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive.")),
    }
}

fn over_limit(status: StatusCode, part: &str, limit: usize) -> Problem {
    Problem::new(status, format!("A request's {part} may be at most {} KiB.", limit >> 10))
}

/// Turns the errors of axum's router and extractors, which are plain text or empty, into problem details. An HTML error
/// is left alone, because it is one of the server's own pages.
fn typed(response: Response) -> Response {
    let label = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes).unwrap_or_default();
    if label.ends_with(b"json") || label.starts_with(b"text/html") || response.status().as_u16() < 400 {
        return response;
    }
    let (mut head, _) = response.into_parts();
    head.headers.remove(CONTENT_TYPE);
    head.headers.remove(CONTENT_LENGTH);
    (head.headers, Problem::from(head.status)).into_response()
}
