//! Public scans as JSON. Each path in an answer starts from the server's root.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, LOCATION, RETRY_AFTER};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use sealgrade_log::{Digest, Time};
use sealgrade_model::listing::Scorecard;
use sealgrade_verifier::release::layout;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::steps::POLL_SECONDS;
use super::{ARCHIVE, Desk, cards_of, host, ours};
use crate::public_scans::{Answered, Id, Scan, Stage};
use crate::serve::Problem;
use crate::serve::cards::Row;
use crate::serve::files::SHARED;
use crate::serve::pool::Client;

const NOT_KEPT: [(axum::http::HeaderName, &str); 1] = [(CACHE_CONTROL, "no-store")];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    url: String,
    #[serde(default)]
    signup: bool,
}

/// A scan without its twin. It holds no text of the site's.
#[derive(Serialize)]
pub struct Described<'d> {
    id: &'d Id,
    status: &'static str,
    url: &'d str,
    asked_at: Time,
    /// Its page.
    report: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'d str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scores: Option<&'d BTreeMap<Scorecard, Option<u8>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<Release<'d>>,
}

#[derive(Serialize)]
struct Release<'r> {
    archive: String,
    digest: Digest,
    key: &'r str,
}

#[derive(Serialize)]
struct WithTwin<'w> {
    #[serde(flatten)]
    described: Described<'w>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scan: Option<Box<RawValue>>,
}

/// The members of the latest scan are absent if the host has only cards.
#[derive(Serialize)]
struct Website<'w> {
    host: String,
    #[serde(flatten)]
    latest: Option<WithTwin<'w>>,
    earlier: Vec<Described<'w>>,
    cards: Vec<&'w Row>,
}

pub(super) async fn ask(
    State(desk): State<Desk>,
    Extension(client): Extension<Arc<Client>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response, Problem> {
    let peer = client.address;
    let work = move |desk: &Desk| {
        let unreadable = |error: serde_json::Error| {
            let why = sealgrade_log::text::clip(&error.to_string(), 200).to_owned();
            Problem::new(StatusCode::BAD_REQUEST, format!(r#"Send JSON such as {{"url": "acme.example"}} ({why})."#))
        };
        let Request { url, signup } = serde_json::from_slice(&body).map_err(unreadable)?;
        let Answered { scan, is_earlier } = desk.scans.ask(&url, signup, peer, &headers)?;
        let status = if is_earlier { StatusCode::OK } else { StatusCode::ACCEPTED };
        Ok((status, NOT_KEPT, [(LOCATION, format!("scans/{}", scan.id))], Json(with_twin(desk, &scan)?))
            .into_response())
    };
    desk.make(&client, work).await
}

pub(super) async fn scan(
    State(desk): State<Desk>,
    Extension(client): Extension<Arc<Client>>,
    Path(id): Path<String>,
) -> Response {
    let work = move |desk: &Desk| {
        let scan = desk.scans.find(&id)?;
        let ask_again = matches!(scan.stage, Stage::Queued | Stage::Running).then_some([(RETRY_AFTER, POLL_SECONDS)]);
        Ok((NOT_KEPT, ask_again, Json(with_twin(desk, &scan)?)).into_response())
    };
    (SHARED, desk.make(&client, work).await).into_response()
}

pub(super) async fn website(
    State(desk): State<Desk>,
    Extension(client): Extension<Arc<Client>>,
    Path(typed): Path<String>,
) -> Response {
    let work = move |desk: &Desk| {
        let (host, index) = (host(&typed)?, desk.cards.index().ok());
        let (scans, cards) = (desk.scans.kept.completed(&host).map_err(ours)?, cards_of(index.as_deref(), &host));
        if scans.is_empty() && cards.is_empty() {
            return Err(Problem::new(
                StatusCode::NOT_FOUND,
                "That host has no scan and no card. POST /api/v1/scans starts a scan.",
            ));
        }
        let latest = scans.first().map(|scan| with_twin(desk, scan)).transpose()?;
        let earlier = scans.iter().skip(1).map(Described::from).collect();
        Ok((NOT_KEPT, Json(Website { host: host.to_string(), latest, earlier, cards })).into_response())
    };
    (SHARED, desk.make(&client, work).await).into_response()
}

fn with_twin<'w>(desk: &Desk, scan: &'w Scan) -> Result<WithTwin<'w>, Problem> {
    let twin = scan.sealed().map(|sealed| {
        let file = desk.scans.kept.release_of(&scan.id).join(layout::scan(&sealed.slug));
        Ok(RawValue::from_string(std::fs::read_to_string(file)?)?)
    });
    Ok(WithTwin { described: scan.into(), scan: twin.transpose().map_err(ours)? })
}

impl<'d> From<&'d Scan> for Described<'d> {
    fn from(scan @ Scan { id, site, asked_at, stage, .. }: &'d Scan) -> Self {
        Self {
            id,
            status: stage.as_str(),
            url: site.as_str(),
            asked_at: *asked_at,
            report: format!("/scan/{id}"),
            error: if let Stage::Failed(why) = stage { Some(why) } else { None },
            scores: scan.sealed().map(|sealed| &sealed.scores),
            release: scan.sealed().map(|sealed| Release {
                archive: format!("/scan/{id}/{ARCHIVE}"),
                digest: sealed.release.digest,
                key: &sealed.release.key,
            }),
        }
    }
}
