//! Vendors that stall or pad their answers, `u0.localhost` and so on, behind the same port as the ordinary ones.

use std::convert::Infallible;
use std::io::Write;
use std::sync::LazyLock;

use axum::body::Body;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE, LOCATION, WWW_AUTHENTICATE};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};

use crate::vendors;

const KINDS: usize = 5;

/// The start of a zstd frame with the largest window allowed, which decodes to 1 MB.
static ZSTD: LazyLock<Bytes> = LazyLock::new(|| {
    let compress = || {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1)?;
        encoder.window_log(24)?;
        encoder.write_all(&b"More words. ".repeat(85_000))?;
        encoder.flush().map(|()| encoder.get_ref().clone())
    };
    compress().unwrap_or_default().into()
});
static EVENTS: LazyLock<Bytes> = LazyLock::new(|| ": still here\n\n".repeat(15_000).into());
static LINKS: LazyLock<Bytes> = LazyLock::new(|| "http://".repeat(570_000).into());
static PADDING: LazyLock<String> = LazyLock::new(|| "and-more/".repeat(800));

/// The listing that comes after the ordinary one `beside`, in the order of probing.
pub fn listing(number: usize, beside: usize, port: u16) -> String {
    vendors::listing(0, port)
        .replace("slug = \"v0\"", &format!("slug = \"v{beside}-unruly\""))
        .replace("v0.localhost", &format!("u{number}.localhost"))
}

/// `None` where the vendor answers as an ordinary one does.
pub async fn answer(number: usize, uri: &Uri) -> Option<Response> {
    let stalled =
        |start: &Bytes| Body::from_stream(stream::iter([Ok::<_, Infallible>(start.clone())]).chain(stream::pending()));
    Some(match (number % KINDS, uri.path()) {
        (0, _) => std::future::pending().await,
        (1, "/llms.txt" | "/openapi.json" | "/auth.md") => {
            ([(CONTENT_ENCODING, "zstd")], stalled(&ZSTD)).into_response()
        }
        (2, "/v1/emails" | "/llms.txt") => ([(CONTENT_TYPE, "text/event-stream")], stalled(&EVENTS)).into_response(),
        (3, "/llms.txt") => ([(CONTENT_TYPE, "text/plain")], LINKS.clone()).into_response(),
        (4, path) => {
            let hops = path.matches("/again").count();
            let next = format!("{}/again?{}", path.trim_end_matches('/'), &PADDING[hops.min(9)..]);
            let challenge = format!("Bearer realm=\"{}\"", *PADDING);
            (StatusCode::TEMPORARY_REDIRECT, [(LOCATION, next), (WWW_AUTHENTICATE, challenge)]).into_response()
        }
        _ => return None,
    })
}
