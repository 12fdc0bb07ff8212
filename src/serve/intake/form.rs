//! The report as a form for a browser, with no script. Its links are relative, so it works under any prefix.

use axum::extract::RawQuery;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use sealgrade_model::listing::Slug;
use url::form_urlencoded;

use crate::publish::site::frame;
use crate::serve::Problem;
use crate::vendors::submission::{MAX_REPORT, Receipt, Report, Submission};

pub(super) const MEDIA_TYPE: &str = "application/x-www-form-urlencoded";

pub(super) async fn blank(RawQuery(query): RawQuery) -> Response {
    let slug = match slug(query.unwrap_or_default().as_bytes()) {
        Ok(slug) => slug,
        Err(problem) => return answer(Err(problem)),
    };
    let main = html! {
        p.lede {
            "If " a href={ "../cards/" (slug) ".html" } { (slug) } " has changed since its probe, say so. "
            "The card will show that it was reported, and is probed again sooner. Only a probe can change its letter."
        }
        form.controls method="post" action="reports" {
            input type="hidden" name="slug" value=(slug);
            label {
                span { "What has changed? This is optional, and only the operator reads it." }
                textarea name="text" rows="6" maxlength=(MAX_REPORT) {}
            }
            div.letters { button { "Send the report" } }
        }
    };
    page("Report outdated evidence", main)
}

/// Whether the request is a form submission. `curl --data` sends JSON with this content type too, so the body's first
/// byte is also checked.
pub(super) fn is_sent(headers: &HeaderMap, body: &[u8]) -> bool {
    let label = headers.get(CONTENT_TYPE).and_then(|label| label.to_str().ok()?.split(';').next());
    label.is_some_and(|label| label.trim().eq_ignore_ascii_case(MEDIA_TYPE))
        && body.first().is_none_or(u8::is_ascii_alphabetic)
}

pub(super) fn read(body: &[u8]) -> Result<Submission, Problem> {
    let text = field(body, "text").replace("\r\n", "\n");
    Ok(Submission::Report(Report { slug: slug(body)?, text }))
}

pub(super) fn answer(outcome: Result<Receipt, Problem>) -> Response {
    let said = |title, detail: &str| {
        page(title, html! { p.lede { (detail) } p { a href="../index.html" { "Back to the cards" } } })
    };
    match outcome {
        Ok(receipt) => (super::status(&receipt), said("Your report was taken", &receipt.detail)).into_response(),
        Err(problem) => problem.with_body(|detail| said("No report was taken", detail)),
    }
}

fn slug(fields: &[u8]) -> Result<Slug, Problem> {
    let slug = field(fields, "slug").trim().to_ascii_lowercase().parse();
    slug.map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "No card is named. Follow the link on a card's page."))
}

fn field(fields: &[u8], name: &str) -> String {
    form_urlencoded::parse(fields).find(|(key, _)| key == name).map(|(_, value)| value.into_owned()).unwrap_or_default()
}

fn page(title: &str, main: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head { (frame::head("../", title)) meta name="robots" content="noindex"; }
            body {
                header.top { (frame::brand("../")) }
                main { h1 { (title) } (main) }
            }
        }
    };
    ([(CACHE_CONTROL, "no-store")], Html(page.into_string())).into_response()
}
