//! A visitor's way from the field to the report, with no script.

use std::sync::Arc;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::{Path, RawQuery, State};
use axum::http::HeaderMap;
use axum::http::header::{CACHE_CONTROL, REFRESH};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use sealgrade_log::text::{clip, count};
use sealgrade_method::policy::Outcome;

use super::report::{self, Place};
use super::{Desk, ours};
use crate::public_scans::{Answered, Scan, Stage};
use crate::publish::site::parts::{sentence, sign, text};
use crate::publish::site::scan_field;
use crate::serve::pool::Client;
use crate::serve::{Problem, pages};
use crate::system::clock;

/// How long a client should wait before it asks again about a scan that has not ended.
pub(super) const POLL_SECONDS: u64 = 2;
/// In a report's query, this says that it stands in for a scan that was not started.
const EARLIER: &str = "earlier";
const MAX_GIVEN_BACK: usize = 4000;

/// The field alone. A link may fill it in, but only a POST starts a scan.
pub(super) async fn form(
    State(desk): State<Desk>,
    Extension(client): Extension<Arc<Client>>,
    RawQuery(query): RawQuery,
) -> Result<Response, Problem> {
    let typed = pages::field(query.unwrap_or_default().as_bytes(), "url");
    desk.make(&client, move |desk| Ok(form_page(desk, &typed, html! {}))).await
}

pub(super) async fn submit(
    State(desk): State<Desk>,
    Extension(client): Extension<Arc<Client>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Problem> {
    let peer = client.address;
    let work = move |desk: &Desk| {
        let typed = pages::field(&body, "url");
        Ok(match desk.scans.ask(&typed, false, peer, &headers) {
            Ok(Answered { scan, is_earlier }) => {
                let query = if is_earlier { format!("?{EARLIER}") } else { String::new() };
                ([(CACHE_CONTROL, "no-store")], Redirect::to(&format!("{}/{}{query}", scan_field::ROUTE, scan.id)))
                    .into_response()
            }
            Err(problem) => problem.with_body(|why| {
                form_page(
                    desk,
                    &typed,
                    html! { p.banner role="alert" { strong { "No scan was started." } " " (text(why)) } },
                )
            }),
        })
    };
    desk.make(&client, work).await
}

/// The scan's progress until it has ended, and then its report.
pub(super) async fn follow(
    State(desk): State<Desk>,
    Extension(client): Extension<Arc<Client>>,
    Path(id): Path<String>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let work = move |desk: &Desk| {
        let scan = desk.scans.find(&id)?;
        let (title, main) = match &scan.stage {
            Stage::Completed(_) => {
                let place = if query.as_deref() == Some(EARLIER) { Place::InsteadOfANewScan } else { Place::ItsOwn };
                return report::page(desk, &scan, place, &headers);
            }
            Stage::Failed(why) => (
                format!("No report on {}", scan.host()),
                html! {
                    p.lede { (text(&sentence(why))) " That says nothing of how well the site serves agents." }
                    (scan_field::form("../", scan.site.as_str()))
                },
            ),
            Stage::Queued | Stage::Running => (format!("Scanning {}", scan.host()), progress(desk, &scan)?),
        };
        // A header, since a `meta` refresh fails accessibility checks.
        let refresh = matches!(scan.stage, Stage::Queued | Stage::Running).then_some([(REFRESH, POLL_SECONDS)]);
        Ok((refresh, pages::page(&desk.source.frame(), "../", &title, main)).into_response())
    };
    desk.make(&client, work).await
}

fn form_page(desk: &Desk, typed: &str, notice: Markup) -> Response {
    let main = html! {
        (notice)
        p.lede {
            "A scan reads a site's home page and its well-known files, as an agent would, and scores how well the site presents "
            "itself. It looks for a GraphQL schema too, but calls no job and submits no form."
        }
        (scan_field::form("", clip(typed, MAX_GIVEN_BACK)))
        p.aside { "Anyone can read the report, for up to " (count(desk.scans.kept.keep_days().into(), "day")) "." }
    };
    pages::page(&desk.source.frame(), "", "Scan a site", main)
}

fn progress(desk: &Desk, scan: &Scan) -> Result<Markup, Problem> {
    let waited = count(clock::now().seconds_since(scan.asked_at).max(0).unsigned_abs(), "second");
    let is_queued = matches!(scan.stage, Stage::Queued);
    let queue = match desk.scans.kept.ahead_of(&scan.id).map_err(ours)? {
        _ if !is_queued => "Done".to_owned(),
        0 => "It is next".to_owned(),
        ahead => format!("{} ahead of it", count(ahead, "scan")),
    };
    let (done, now, later) = (Outcome::Machine, Outcome::Approval, Outcome::NotApplicable);
    let steps = [
        ("Wait for a turn", queue.as_str(), if is_queued { now } else { done }),
        (
            "Read the site",
            if is_queued { "Not yet" } else { "Under way, with a rate limit" },
            if is_queued { later } else { now },
        ),
        ("Log the evidence, and score it", "Not yet", later),
    ];
    Ok(html! {
        p.lede role="status" { "The scan is " (scan.stage.as_str()) ". It was asked for " (waited) " ago, and most take about a minute." }
        ol.rows.progress {
            @for (step, state, outcome) in steps {
                li aria-current=[(outcome == now).then_some("step")] { (sign(outcome)) div { strong { (step) } " " small { (state) } } }
            }
        }
        p.aside { "This page reloads by itself, and becomes the report. You can share its address now, or " a href=(scan.id) { "reload it" } "." }
    })
}
