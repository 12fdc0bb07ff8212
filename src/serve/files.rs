//! Serves files over HTTP. Caches must revalidate on every request, because any file may change with a release. An
//! unchanged file gets a 304.

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE, ETAG, IF_NONE_MATCH, VARY};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use percent_encoding::percent_decode_str;
use sealgrade_log::Digest;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::pool::holding;
use super::source::{Opened, Source};
use super::{Problem, blocking};

const PIECE: usize = 16 << 10;
const METHODS: &str = "GET, HEAD, OPTIONS";
/// A release is public and no request carries a credential, so any site may read it.
pub(super) const SHARED: [(&str, &str); 2] =
    [("access-control-allow-origin", "*"), ("access-control-expose-headers", "etag")];
pub(super) const PREFLIGHT: [(&str, &str); 3] = [
    ("access-control-allow-methods", METHODS),
    ("access-control-allow-headers", "*"),
    ("access-control-max-age", "86400"),
];

/// A JSON document that the server generates, as opposed to a file of the release.
#[derive(Clone)]
pub(super) struct Fixed {
    bytes: Bytes,
    tag: Digest,
}

impl Fixed {
    pub fn json(document: &Value) -> Self {
        let bytes = Bytes::from(document.to_string());
        Self { tag: Digest::of(&bytes), bytes }
    }

    pub fn answer(self, request: &HeaderMap, media_type: &str) -> Response {
        (SHARED, tagged(request, self.tag, ([(CONTENT_TYPE, media_type)], self.bytes))).into_response()
    }
}

pub(super) async fn answer(
    State(source): State<Arc<Source>>,
    method: Method,
    uri: Uri,
    request: HeaderMap,
) -> Response {
    match method {
        Method::GET | Method::HEAD => (SHARED, file(source, &uri, &request).await).into_response(),
        Method::OPTIONS => (StatusCode::NO_CONTENT, SHARED, PREFLIGHT, [(ALLOW, METHODS)]).into_response(),
        _ => ([(ALLOW, METHODS)], Problem::from(StatusCode::METHOD_NOT_ALLOWED)).into_response(),
    }
}

async fn file(source: Arc<Source>, uri: &Uri, request: &HeaderMap) -> Result<Response, Problem> {
    let path = percent_decode_str(uri.path()).decode_utf8().ok().filter(|path| !path.contains(char::is_control));
    let path = path.ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, "The path is not printable UTF-8."))?;
    let path = path.strip_prefix('/').filter(|path| !path.is_empty()).unwrap_or("index.html").to_owned();
    at(source, path, request).await
}

/// Answers with the file at a path in the release.
pub(super) async fn at(source: Arc<Source>, path: String, request: &HeaderMap) -> Result<Response, Problem> {
    let Opened { content_type, length, tag, start, rest } = blocking(move || source.open(&path)).await??;
    let body = match rest {
        None => Body::from(start),
        Some(rest) => streamed(Cursor::new(start).chain(rest)),
    };
    Ok(tagged(request, tag, ([(CONTENT_TYPE, content_type)], [(CONTENT_LENGTH, length)], body)))
}

/// Streams a file with at most two chunks in memory, however slowly the client reads. One chunk would deadlock, because
/// the compressor releases a chunk only when it has the next.
fn streamed(file: impl Read + Send + 'static) -> Body {
    Body::from_stream(stream::try_unfold((file, Arc::new(Semaphore::new(2))), async |(mut file, turn)| {
        let (held, mut bytes) = (turn.clone().acquire_owned().await, Vec::with_capacity(PIECE));
        let read = move || file.by_ref().take(PIECE as u64).read_to_end(&mut bytes).map(|_| (bytes, file));
        let (bytes, file) = tokio::task::spawn_blocking(read).await??;
        io::Result::Ok((!bytes.is_empty()).then(|| (holding(bytes, held), (file, turn))))
    }))
}

/// Adds the ETag, and answers 304 if the client already has it. The ETag is weak, because the compressed and the
/// uncompressed response share it.
fn tagged(request: &HeaderMap, tag: Digest, content: impl IntoResponse) -> Response {
    let tag = format!("\"{}\"", tag.hex());
    let held = request.get_all(IF_NONE_MATCH).iter().filter_map(|tags| tags.to_str().ok());
    let is_held = held
        .flat_map(|tags| tags.split(','))
        .map(str::trim)
        .any(|one| one == "*" || one.trim_start_matches("W/") == tag);
    let tag = format!("W/{tag}");
    let headers = [(ETAG, tag.as_str()), (CACHE_CONTROL, "no-cache"), (VARY, "accept-encoding")];
    if is_held { (StatusCode::NOT_MODIFIED, headers).into_response() } else { (headers, content).into_response() }
}
