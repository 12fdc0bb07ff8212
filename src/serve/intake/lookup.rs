//! Tells a sender what became of what they sent: a page for a browser, and JSON for any other client.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use maud::html;

use super::Desk;
use crate::publish::site::parts::{date, text};
use crate::serve::{Problem, blocking, pages};
use crate::store;
use crate::vendors::intake::receipts::{self, Outcome};

const ROOT: &str = "../../";
const UNKNOWN: &str =
    "The inbox has no such item. The link may be cut short, or the item may have been closed long ago.";

pub(super) async fn answer(
    State(desk): State<Desk>,
    Path(ticket): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let response = blocking(move || {
        let outcome = desk.intake.workspace.reader().and_then(|store| receipts::look_up(&store, &ticket));
        let outcome = outcome.map_err(|error| Problem::ours("an item could not be looked up", &error))?;
        let outcome = outcome.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, UNKNOWN))?;
        Ok::<_, Problem>(match pages::is_wanted(&headers) {
            true => page(&desk, &outcome),
            false => ([(CACHE_CONTROL, "no-store")], Json(outcome)).into_response(),
        })
    });
    Ok(([(VARY, "accept")], response.await??).into_response())
}

fn page(desk: &Desk, Outcome { received_at, status, reason, slug, detail, .. }: &Outcome) -> Response {
    let title = match status {
        store::State::Waiting | store::State::Open => "Waiting for the operator",
        store::State::Done => "Sealed",
        store::State::Refused => "Refused",
        store::State::Accepted => "Accepted",
        store::State::Dismissed => "Closed",
    };
    let main = html! {
        p.lede { "You sent this on " (date(*received_at)) ". " (detail) }
        @if let Some(reason) = reason { p { strong { "The reason: " } bdi { (text(reason)) } } }
        @if let Some(slug) = slug { p { a href={ (ROOT) "cards/" (slug) ".html" } { "See the listing" } } }
    };
    pages::page(&desk.source.frame(), ROOT, title, main)
}
