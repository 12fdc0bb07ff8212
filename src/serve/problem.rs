//! Errors as RFC 9457 problem details. The status tells a program all it needs, so the type is always `about:blank`.

use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::json;

use crate::net::remote::NO_RELEASE;
use crate::publish::site::parts::sentence;
use crate::report::terminal;

/// A response that is a problem also carries it as an extension, so that a browser can be given a page instead.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(super) status: StatusCode,
    pub(super) detail: String,
    /// What a page says in place of a detail that is meant for programs.
    for_people: Option<&'static str>,
    lacks_release: bool,
    retry_after: Option<u64>,
}

impl Problem {
    /// The detail is public: it must name no path on this machine.
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into(), for_people: None, lacks_release: false, retry_after: None }
    }

    /// For a failure on our own side, whose cause only the operator may see.
    pub(super) fn ours(doing: &str, error: &anyhow::Error) -> Self {
        terminal::warn(format_args!("{doing}: {error:#}"));
        StatusCode::INTERNAL_SERVER_ERROR.into()
    }

    pub(super) fn for_people(self, text: &'static str) -> Self {
        Self { for_people: Some(text), ..self }
    }

    pub(super) fn too_many(detail: String, seconds: u64) -> Self {
        Self { retry_after: Some(seconds), ..Self::new(StatusCode::TOO_MANY_REQUESTS, detail) }
    }

    /// A response with this problem's status and headers, and a body that `body` builds from a sentence for people.
    pub(super) fn with_body<B: IntoResponse>(self, body: impl FnOnce(&str) -> B) -> Response {
        let retry_after = self.retry_after.map(|seconds| [(RETRY_AFTER, seconds)]);
        (
            self.status,
            retry_after,
            self.lacks_release.then_some([NO_RELEASE]),
            body(&sentence(self.for_people.unwrap_or(&self.detail))),
        )
            .into_response()
    }

    /// The 503 for a missing release. It has a special header, so that `publish` can distinguish it from an outage.
    pub fn no_release() -> Self {
        let problem = Self::new(StatusCode::SERVICE_UNAVAILABLE, "No release can be read. Try again later.");
        Self { lacks_release: true, ..problem }
    }
}

impl From<StatusCode> for Problem {
    fn from(status: StatusCode) -> Self {
        match status {
            StatusCode::METHOD_NOT_ALLOWED => Self::new(status, "Use a method that the Allow header names.")
                .for_people("This address is only for API calls and form submissions."),
            _ if status.is_server_error() => Self::new(status, "The server could not answer. Try again later."),
            _ => Self::new(status, "See /openapi.json for the requests that this server takes.")
                .for_people("The server could not make sense of this address."),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = self.status;
        let title = status.canonical_reason().unwrap_or("Error");
        let headers = [(CONTENT_TYPE, "application/problem+json"), (CACHE_CONTROL, "no-store")];
        let body = json!({"type": "about:blank", "title": title, "status": status.as_u16(), "detail": self.detail});
        self.clone().with_body(|_| (headers, Extension(self), Json(body)))
    }
}
