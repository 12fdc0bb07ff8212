//! The routes of public scans: pages for people, and an API. They are off unless the operator turns them on.

mod api;
mod paths;
mod report;
mod steps;

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::body::to_bytes;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use sealgrade_model::guard::Network;

use tokio::sync::Semaphore;

pub(super) use self::api::Described;
pub(super) use self::paths::{paths, schema};
use super::cards::{Cards, Index, Row};
use super::guard::SMALL;
use super::pool::{Client, Pool, holding};
use super::{Problem, Source, blocking, caller};
use crate::public_scans::{Answered, Host, Id, PublicScans, Refusal, Scan};
use crate::workspace::Workspace;
use crate::workspace::settings::Settings;

const FORM: &str = "/scan";
const PAGE: &str = "/scan/{id}";
const FOLDER: &str = "/scan/{id}/";
const FILE: &str = "/scan/{id}/{*path}";
const HOST_PAGE: &str = "/report/{host}";
const SCANS: &str = "/api/v1/scans";
const SCAN: &str = "/api/v1/scans/{id}";
const WEBSITE: &str = "/api/v1/websites/{host}";
/// The name of a scan's release as one file.
const ARCHIVE: &str = "release.tar.gz";
/// How many answers are made at once.
const WORKERS: usize = 2;
/// The memory, in bytes, for all the large answers that clients have not yet read.
const ANSWERS: u32 = 4 << 20;
const MAX_CARDS: usize = 50;

pub struct Scans {
    kept: Arc<PublicScans>,
    settings: Settings,
}

/// What the routes share.
#[derive(Clone)]
struct Desk {
    scans: Arc<Scans>,
    source: Arc<Source>,
    cards: Arc<Cards>,
    workers: Arc<Semaphore>,
    answers: Arc<Pool>,
}

impl Scans {
    /// Starts scanning. `None` unless the workspace's settings turn public scans on.
    pub fn of(workspace: &Workspace) -> Result<Option<Self>> {
        Ok(PublicScans::start(workspace)?.map(|kept| Self { kept, settings: workspace.settings.clone() }))
    }

    /// Queues a scan for the sender of a request, who is connected from `peer`.
    pub(super) fn ask(
        &self,
        typed: &str,
        signs_up: bool,
        peer: IpAddr,
        headers: &HeaderMap,
    ) -> Result<Answered, Problem> {
        check_sender(&self.settings, peer, headers)?;
        let client = caller::client(caller::caller(peer, headers, &self.settings.trusted_proxies));
        self.kept.ask(typed, signs_up, client).map_err(ours)?.map_err(|refusal| match &refusal {
            Refusal::Limit(exceeded) => Problem::too_many(refusal.to_string(), exceeded.wait),
            Refusal::NoSite(_) | Refusal::Unlistable(_) => {
                Problem::new(StatusCode::UNPROCESSABLE_ENTITY, refusal.to_string())
            }
            Refusal::Excluded | Refusal::Off => Problem::new(StatusCode::FORBIDDEN, refusal.to_string()),
        })
    }

    pub(super) fn find(&self, id: &str) -> Result<Scan, Problem> {
        let scan = Id::parse(id).map(|id| self.kept.scan(&id)).transpose().map_err(ours)?.flatten();
        let why = || format!("There is no such scan. Each is kept for {} days at most.", self.kept.keep_days());
        scan.ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, why()))
    }
}

impl Desk {
    /// Makes an answer on a blocking thread, and holds a large one in the pool until the client has read it.
    async fn make(
        self,
        client: &Arc<Client>,
        work: impl FnOnce(&Self) -> Result<Response, Problem> + Send + 'static,
    ) -> Result<Response, Problem> {
        let (worker, answers) = (self.workers.clone().acquire_owned().await, self.answers.clone());
        let (response, _worker) = blocking(move || (work(&self), worker)).await?;
        let (head, body) = response?.into_parts();
        let bytes = to_bytes(body, usize::MAX).await.map_err(|error| ours(error.into()))?;
        let reservation = if bytes.len() > SMALL { answers.enter(client, bytes.len()).await } else { None };
        Ok((head, holding(bytes.into(), reservation)).into_response())
    }
}

pub(super) fn routes(scans: Option<Arc<Scans>>, source: Arc<Source>, cards: Arc<Cards>) -> Router {
    let Some(scans) = scans else {
        let off = async || Problem::new(StatusCode::NOT_FOUND, "This server does not scan sites on request.");
        let all = [FORM, PAGE, FOLDER, FILE, HOST_PAGE, SCANS, SCAN, WEBSITE];
        return all.into_iter().fold(Router::new(), |router, path| router.route(path, any(off)));
    };
    Router::new()
        .route(FORM, get(steps::form).post(steps::submit))
        .route(PAGE, get(steps::follow))
        .route(FOLDER, get(report::without_the_slash))
        .route(FILE, get(report::file))
        .route(HOST_PAGE, get(report::of_host))
        .route(SCANS, post(api::ask))
        .route(SCAN, get(api::scan))
        .route(WEBSITE, get(api::website))
        .with_state(Desk {
            scans,
            source,
            cards,
            workers: Arc::new(Semaphore::new(WORKERS)),
            answers: Pool::new(ANSWERS),
        })
}

/// Refuses a request that another site's page made a visitor's browser send. A loopback workspace scans this machine's own
/// servers, so it also refuses anyone who is elsewhere, or who came by a name that may have been rebound to this machine.
fn check_sender(settings: &Settings, peer: IpAddr, headers: &HeaderMap) -> Result<(), Problem> {
    let refuse = |why| Err(Problem::new(StatusCode::FORBIDDEN, why));
    if matches!(caller::text(headers, "sec-fetch-site"), Some("cross-site" | "same-site")) {
        return refuse("another site's page sent this request: if you want the scan, ask for it here");
    }
    let is_local = || {
        let asked = caller::site_url(headers, settings.base_url.as_ref());
        peer.to_canonical().is_loopback()
            && asked
                .is_ok_and(|url| Network::Loopback.check_url(&url).is_ok() || Some(&url) == settings.base_url.as_ref())
    };
    if settings.probing.network == Network::Loopback && !is_local() {
        return refuse("this server scans only its own machine, and only for requests from that machine");
    }
    Ok(())
}

fn host(text: &str) -> Result<Host, Problem> {
    Host::parse(text)
        .ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "That is not a host name. Give one such as acme.example."))
}

/// The catalog's cards for a host, best letter first.
fn cards_of<'i>(index: Option<&'i Index>, host: &Host) -> Vec<&'i Row> {
    let mut rows: Vec<_> = index.iter().flat_map(|index| &index.cards).filter(|row| row.covers(&host.name)).collect();
    rows.sort_by_key(|row| row.brief.letter);
    rows.truncate(MAX_CARDS);
    rows
}

fn ours(error: anyhow::Error) -> Problem {
    Problem::ours("a request about a public scan could not be answered", &error)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use sealgrade_log::Digest;

    use super::*;
    use crate::workspace::settings::template;

    #[test]
    fn only_this_machine_may_have_itself_scanned() {
        let cases = [
            (Network::Loopback, "127.0.0.1", "localhost:8080", "same-origin", true),
            (Network::Loopback, "::ffff:127.0.0.1", "127.0.0.1:8080", "none", true),
            (Network::Loopback, "192.0.2.1", "127.0.0.1:8080", "none", false),
            (Network::Loopback, "127.0.0.1", "rebound.example:8080", "same-origin", false),
            (Network::Public, "192.0.2.1", "grades.example", "same-origin", true),
            (Network::Public, "192.0.2.1", "grades.example", "cross-site", false),
        ];
        for (network, peer, host, from, is_allowed) in cases {
            let settings = Settings::parse(Path::new("a"), template("a", Digest::of(b""), network).as_bytes()).unwrap();
            let headers = [("host", host), ("sec-fetch-site", from)]
                .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            assert_eq!(
                check_sender(&settings, peer.parse().unwrap(), &HeaderMap::from_iter(headers)).is_ok(),
                is_allowed,
                "{peer} {host}"
            );
        }
    }
}
