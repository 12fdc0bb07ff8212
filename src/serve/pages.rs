//! What the server's own pages share, and the page that a browser gets in place of a problem.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use maud::{Markup, html};
use url::form_urlencoded;

use super::{Problem, Source, blocking, caller};
use crate::publish::site::frame::Frame;
use crate::publish::site::not_found;

pub(super) const FORM: &str = "application/x-www-form-urlencoded";
/// Deeper than this, an address gets links from the host's root, so that a long one cannot make a long page.
const MAX_DEPTH: usize = 16;

/// A page that the server makes, under a heading. Its links are relative, so it works under any prefix.
pub(super) fn page(frame: &Frame, root: &str, title: &str, main: Markup) -> Response {
    let page = frame.aside_from_the_site(root, title, html! {}, html! { h1 { (title) } (main) });
    ([(CACHE_CONTROL, "no-store")], Html(page)).into_response()
}

pub(super) fn is_wanted(headers: &HeaderMap) -> bool {
    caller::text(headers, ACCEPT.as_str()).is_some_and(|accept| accept.contains("text/html"))
}

/// Whether the request is a form submission. `curl --data` sends JSON with this content type too, so the body's first
/// byte is also checked.
pub(super) fn is_a_form(headers: &HeaderMap, body: &[u8]) -> bool {
    let label = caller::text(headers, CONTENT_TYPE.as_str()).and_then(|label| label.split(';').next());
    label.is_some_and(|label| label.trim().eq_ignore_ascii_case(FORM))
        && body.first().is_none_or(u8::is_ascii_alphabetic)
}

/// A field of a form or a query. It is empty if it is missing.
pub(super) fn field(fields: &[u8], name: &str) -> String {
    form_urlencoded::parse(fields).find(|(key, _)| key == name).map(|(_, value)| value.into_owned()).unwrap_or_default()
}

/// Middleware that gives a browser a page, with the same status and headers, wherever a program would get a problem.
pub(super) async fn for_browsers(
    State((source, has_scans)): State<(Arc<Source>, bool)>,
    request: Request,
    next: Next,
) -> Response {
    let (is_a_browser, depth) =
        (is_wanted(request.headers()), request.uri().path().matches('/').count().saturating_sub(1));
    let mut response = next.run(request).await;
    let Some(problem) = response.extensions_mut().remove::<Problem>() else { return response };
    response.headers_mut().append(VARY, HeaderValue::from_static("accept"));
    let root = if depth > MAX_DEPTH { "/".to_owned() } else { "../".repeat(depth) };
    if is_a_browser && let Ok(page) = blocking(move || of_problem(&source, has_scans, &root, problem)).await {
        response.headers_mut().remove(CONTENT_LENGTH);
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
        *response.body_mut() = page;
    }
    response
}

fn of_problem(source: &Source, has_scans: bool, root: &str, problem: Problem) -> Body {
    let (mut frame, status) = (source.frame(), problem.status);
    frame.statement.public_scans = has_scans;
    let is_replaced = frame.statement.own_pages.iter().any(|path| path == not_found::PATH);
    let operators_own = is_replaced.then(|| source.open(not_found::PATH).ok()?.into_bytes().ok()).flatten();
    let page = problem.with_body(|why| match (status, operators_own) {
        (StatusCode::NOT_FOUND, Some(own)) => own.into_response(),
        (StatusCode::NOT_FOUND, None) => not_found::page(&frame, root, why).into_response(),
        _ => {
            let main = html! { p.lede { (why) } p { a href={ (root) "index.html" } { "Go to the front page" } } };
            page(&frame, root, "This address has no page to show", main)
        }
    });
    page.into_body()
}
