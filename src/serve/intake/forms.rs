//! The report and the proposal as forms for a browser, with no script. A form that is refused comes back with all that was
//! typed. No field has a `maxlength`, since browsers cut a pasted text to it without a word.

use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use sealgrade_log::text::{clip, count};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;

use super::{Desk, PROPOSALS, REPORTS};
use crate::publish::site::parts::text;
use crate::publish::site::{guides, name_of};
use crate::serve::pages::{field, page};
use crate::serve::{Problem, blocking};
use crate::vendors::submission::{MAX_TEXT, Proposal, Receipt, Report, Status, Submission};

/// From a form's page to the site's root.
const ROOT: &str = "../";
/// A refusal gives back this many bytes of a field. It is far more than could be sent, and keeps the page small.
const MAX_GIVEN_BACK: usize = 32 << 10;

#[derive(Clone, Copy)]
pub(super) enum Form {
    Report,
    Proposal,
}

pub(super) async fn blank(form: Form, State(desk): State<Desk>, RawQuery(query): RawQuery) -> Response {
    let show = move || {
        let fields = query.unwrap_or_default().into_bytes();
        match form.card(&desk, &fields) {
            Ok(card) => form.page(&desk, card.as_ref(), &fields, None),
            Err(problem) => problem.with_body(|why| said(&desk, "There is no such card", why, html! {})),
        }
    };
    blocking(show).await.into_response()
}

impl Form {
    pub fn posted_to(path: &str) -> Option<Self> {
        [(REPORTS, Self::Report), (PROPOSALS, Self::Proposal)]
            .into_iter()
            .find(|(own, _)| *own == path)
            .map(|(_, form)| form)
    }

    pub fn read(self, fields: &[u8]) -> Result<Submission, Problem> {
        Ok(match self {
            Self::Report => Submission::Report(Report { slug: slug(fields)?, text: field(fields, "text") }),
            Self::Proposal => {
                let [site, job, reply_to, message] =
                    ["site", "job", "reply_to", "message"].map(|name| field(fields, name));
                Submission::Proposal(Proposal { site, job, reply_to, message, listing: None }.into())
            }
        })
    }

    pub fn answer(self, desk: &Desk, fields: &[u8], outcome: Result<Receipt, Problem>) -> Response {
        let receipt = match outcome {
            Ok(receipt) => receipt,
            Err(problem) => {
                let card = self.card(desk, fields).unwrap_or_default();
                return problem.with_body(|why| self.page(desk, card.as_ref(), fields, Some(why)));
            }
        };
        let title = match receipt.status {
            Status::Received => "Your request was received",
            Status::Noted => "The card was already reported",
            Status::Sealed | Status::Queued => "Your report was received",
        };
        let lookup = html! {
            @if let Some(path) = &receipt.lookup {
                p { a href={ (ROOT) (path) } { "Track its status" } ". Keep that link: only you have it." }
            }
        };
        (super::status(&receipt), said(desk, title, &receipt.detail, lookup)).into_response()
    }

    /// The listing that a report is about, which must have a card.
    fn card(self, desk: &Desk, fields: &[u8]) -> Result<Option<Entry>, Problem> {
        let Self::Report = self else { return Ok(None) };
        let slug = slug(fields)?;
        let entry = desk.intake.workspace.reader().and_then(|store| Ok(store.entry(&slug)?));
        match entry.map_err(|error| Problem::ours("a form could not be shown", &error))? {
            Some(entry) if entry.settled.is_some() => Ok(Some(entry)),
            Some(_) => Err(Problem::new(
                StatusCode::NOT_FOUND,
                "This listing is pending or delisted, so it has no card to report.",
            )),
            None => {
                Err(Problem::new(StatusCode::NOT_FOUND, "No listing has this name. Follow the link on a card's page."))
            }
        }
    }

    fn page(self, desk: &Desk, card: Option<&Entry>, fields: &[u8], refusal: Option<&str>) -> Response {
        let typed = |name: &str| clip(&field(fields, name), MAX_GIVEN_BACK).to_owned();
        let limit = count(MAX_TEXT as u64, "character");
        // A parser drops a line end that opens a `textarea`, so this one saves any that was typed.
        let long_text = |name: &str, label: &str| {
            html! {
                label {
                    span { (label) " " small { "Optional, and up to " (limit) ". Only the operator reads it." } }
                    @if field(fields, name).len() > MAX_GIVEN_BACK { span { "This is only the start of your text. Your browser's Back button has all of it." } }
                textarea name=(name) rows="6" { "\n" (typed(name)) }
                }
            }
        };
        let line = |name: &str, label: &str, example: &str| {
            html! {
                label { span { (label) } input type="text" name=(name) value=(typed(name)) placeholder=(example) required; }
            }
        };
        let refusal = html! { @if let Some(why) = refusal { p.banner role="alert" { strong { "Nothing was sent." } " " (text(why)) } } };
        let (title, main) = match self {
            Self::Report => (
                "Report outdated evidence",
                html! {
                    (refusal)
                    @if let Some(entry) = card { (about_reporting(entry)) }
                    form.controls.fields method="post" action="reports" {
                        input type="hidden" name="slug" value=(typed("slug"));
                        (long_text("text", "What has changed?"))
                        button.primary { "Send the report" }
                    }
                },
            ),
            Self::Proposal => (
                "Ask to be listed",
                html! {
                    (refusal)
                    p.lede {
                        "Name a site, and one job that an agent would do at its API. The operator writes the listing, and nothing is "
                        "probed before then. " a href={ (ROOT) (guides::VENDORS) "#get-listed" } { "You can also write it yourself" } "."
                    }
                    form.controls.fields method="post" action="proposals" {
                        (line("site", "Your site", "acme.example"))
                        (line("job", "The job", "Send an email"))
                        (line("reply_to", "A reply address, which is not published", "you@acme.example"))
                        (long_text("message", "Anything else?"))
                        button.primary { "Send the request" }
                    }
                },
            ),
        };
        page(&desk.source.frame(), ROOT, title, main)
    }
}

fn about_reporting(entry: &Entry) -> Markup {
    html! {
        p.lede {
            "If " a href={ (ROOT) "cards/" (entry.revision.listing.slug) ".html" } { bdi { (text(name_of(entry))) } }
            " has changed since its probe, say so. The card will show that it was reported"
            @if entry.may_be_probed() { ", and is probed again sooner. " } @else { ". It is paused, so no probe will follow for now. " }
            "Only a probe can change its letter."
        }
    }
}

fn said(desk: &Desk, title: &str, detail: &str, more: Markup) -> Response {
    let main = html! { p.lede { (text(detail)) } (more) p { a href={ (ROOT) "index.html" } { "Back to the cards" } } };
    page(&desk.source.frame(), ROOT, title, main)
}

fn slug(fields: &[u8]) -> Result<Slug, Problem> {
    let slug = field(fields, "slug").trim().to_ascii_lowercase().parse();
    slug.map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "No card is named. Follow the link on a card's page."))
}
