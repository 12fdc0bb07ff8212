//! The routes that accept proposals, and replies to a card. They are off unless the operator turns them on. Each request is counted
//! against one of three rate limits (budgets) before it is processed.

mod forms;
mod limits;
mod lookup;
mod paths;

use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::CACHE_CONTROL;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Extension, Json, Router};
use sealgrade_verifier::replies::Refusal;
use sealgrade_verifier::vendor_run::RunError;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use self::forms::Form;
use self::limits::Limits;
pub(super) use self::paths::paths;
use super::pool::Client;
use super::{Problem, Source, blocking, caller, pages};
use crate::system::clock;
use crate::vendors::intake::{self, Rejection};
use crate::vendors::submission::{Receipt, Status, Submission, Unreadable};
use crate::workspace::Workspace;

const REPORT_FORM: &str = "/intake/report";
const PROPOSAL_FORM: &str = "/intake/propose";
const LOOKUP: &str = "/intake/items/{ticket}";
const PROPOSALS: &str = "/intake/proposals";
const REPORTS: &str = "/intake/reports";
const CLAIMS: &str = "/intake/claims";
const REASSESSMENTS: &str = "/intake/reassessments";
const ATTESTATIONS: &str = "/intake/attestations";
const RUNS: &str = "/intake/runs";
const POSTS: [&str; 6] = [REPORTS, PROPOSALS, CLAIMS, REASSESSMENTS, ATTESTATIONS, RUNS];
/// How many requests each budget may process at once. Each holds a thread, for long if its proof is slow to fetch.
const AT_ONCE: usize = 8;
const BUSY_SECONDS: u64 = 5;
const FULL_SECONDS: u64 = 3600;

pub struct Intake {
    workspace: Workspace,
    accept_clock: bool,
    /// Bodies are parsed one at a time, because anyone may send one.
    reader: Arc<Semaphore>,
    /// The budget for reports and proposals, and for bodies that cannot be parsed.
    anyone: Budget,
    /// The budget for signed acts and runs whose sender is not yet verified. That includes claims.
    signed: Budget,
    /// The budget for fresh acts signed by a domain's claimant. Nobody else can use it up.
    claimants: Budget,
}

/// What the routes share.
#[derive(Clone)]
struct Desk {
    intake: Arc<Intake>,
    source: Arc<Source>,
}

struct Budget {
    limits: Mutex<Limits>,
    places: Arc<Semaphore>,
}

impl Budget {
    fn new() -> Self {
        Self { limits: Mutex::new(Limits::new(Instant::now())), places: Arc::new(Semaphore::new(AT_ONCE)) }
    }

    /// Counts a request against the rate limit, and returns the semaphore that limits concurrent work on this budget.
    fn spend(&self, caller: IpAddr) -> Result<Arc<Semaphore>, Problem> {
        self.limits.lock().unwrap_or_else(PoisonError::into_inner).admit(caller, Instant::now()).map_err(too_many)?;
        Ok(self.places.clone())
    }
}

impl Intake {
    /// `None` unless the workspace's settings turn intake on.
    pub fn of(workspace: Workspace, accept_clock: bool) -> Option<Self> {
        let (reader, [anyone, signed, claimants]) = (Arc::new(Semaphore::new(1)), [(); 3].map(|()| Budget::new()));
        workspace.settings.intake.then_some(Self { workspace, accept_clock, reader, anyone, signed, claimants })
    }

    async fn take(
        self: Arc<Self>,
        caller: IpAddr,
        body: Bytes,
        read: impl FnOnce(&[u8]) -> Result<Submission, Problem> + Send + 'static,
    ) -> Result<Receipt, Problem> {
        // Permits move into the closures, because the work continues even if the client disconnects.
        let (reader, intake) = (self.reader.clone().acquire_owned().await, self.clone());
        let (submission, places) = blocking(move || {
            let (_reader, submission) = (reader, read(&body));
            let places = intake.budget_of(submission.as_ref().ok()).spend(caller)?;
            // Keep the body with the parsed submission, so that the body's memory reservation lasts as long.
            submission.map(|submission| ((submission, body), places))
        })
        .await??;
        let place = timeout(Duration::from_secs(BUSY_SECONDS), places.acquire_owned()).await;
        let place = place.map_err(|_| too_many(BUSY_SECONDS))?;
        on_own_thread(move || {
            let (_place, (submission, _body)) = (place, submission);
            let received = intake::receive(&self.workspace, submission, self.accept_clock)
                .map_err(|error| Problem::ours("a submission could not be accepted", &error))?;
            received.map_err(|rejection| problem(&rejection))
        })
        .await?
    }

    fn budget_of(&self, submission: Option<&Submission>) -> &Budget {
        match submission {
            None | Some(Submission::Report(_) | Submission::Proposal(_)) => &self.anyone,
            Some(signed) if intake::is_from_a_claimant(&self.workspace, signed).unwrap_or(false) => &self.claimants,
            Some(_) => &self.signed,
        }
    }
}

/// Runs work on a new thread. Use it for work that waits on other servers, which must not occupy one of the few threads
/// that read files.
async fn on_own_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Problem> {
    let (done, outcome) = oneshot::channel();
    // If the thread cannot be spawned, `done` is dropped, and awaiting `outcome` returns an error.
    drop(std::thread::Builder::new().spawn(move || done.send(work()).unwrap_or(())));
    outcome.await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR.into())
}

fn too_many(wait: u64) -> Problem {
    Problem::too_many(format!("Too many requests. Try again in {wait} s."), wait)
}

pub(super) fn routes(intake: Option<Intake>, source: Arc<Source>) -> Router {
    let Some(intake) = intake else {
        let detail =
            "Intake is off on this server. Write the request to a file with --out, and send that to the operator.";
        let for_people = "This server does not accept forms. The page “For vendors” says how to reach its operator.";
        let off = async move || Problem::new(StatusCode::NOT_FOUND, detail).for_people(for_people);
        return POSTS
            .into_iter()
            .chain([REPORT_FORM, PROPOSAL_FORM, LOOKUP])
            .fold(Router::new(), |router, path| router.route(path, any(off)));
    };
    let posts = POSTS.into_iter().fold(Router::new(), |router, path| {
        router.route(path, post(move |intake, client, headers, body| answer(path, intake, client, headers, body)))
    });
    posts
        .route(REPORT_FORM, get(|desk, query| forms::blank(Form::Report, desk, query)))
        .route(PROPOSAL_FORM, get(|desk, query| forms::blank(Form::Proposal, desk, query)))
        .route(LOOKUP, get(lookup::answer))
        .with_state(Desk { intake: Arc::new(intake), source })
}

async fn answer(
    path: &'static str,
    State(desk): State<Desk>,
    Extension(client): Extension<Arc<Client>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let intake = desk.intake.clone();
    let caller = caller::caller(client.address, &headers, &intake.workspace.settings.trusted_proxies);
    if let Some(form) = Form::posted_to(path).filter(|_| pages::is_a_form(&headers, &body)) {
        let outcome = intake.take(caller, body.clone(), move |fields| form.read(fields)).await;
        return blocking(move || form.answer(&desk, &body, outcome)).await.into_response();
    }
    let receipt = intake.take(caller, body, move |body| read(path, body)).await;
    receipt.map(|receipt| (status(&receipt), [(CACHE_CONTROL, "no-store")], Json(receipt))).into_response()
}

fn read(path: &str, body: &[u8]) -> Result<Submission, Problem> {
    let submission = Submission::parse(body).map_err(|why| {
        let status = match why {
            Unreadable::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::BAD_REQUEST,
        };
        Problem::new(status, why.to_string())
    })?;
    match format!("/{}", submission.route()) {
        route if route == path => Ok(submission),
        route => Err(Problem::new(StatusCode::BAD_REQUEST, format!("This belongs at {route}: post it there."))),
    }
}

fn status(receipt: &Receipt) -> StatusCode {
    if receipt.status == Status::Sealed { StatusCode::CREATED } else { StatusCode::ACCEPTED }
}

fn problem(rejection: &Rejection) -> Problem {
    let detail = rejection.to_string();
    let status = match rejection {
        Rejection::Refused(refusal) => match refusal {
            Refusal::Quota { until, .. } | Refusal::AlreadyReported(until) => {
                return Problem::too_many(detail, until.seconds_since(clock::now()).max(0).unsigned_abs() + 1);
            }
            Refusal::NotListed(_) | Refusal::NoSuchDomain(_) => StatusCode::NOT_FOUND,
            Refusal::BadSignature
            | Refusal::NotClaimed(_)
            | Refusal::NotTheClaimant(_)
            | Refusal::OtherCompany { .. }
            | Refusal::Run(RunError::NotAttested | RunError::BadSignature | RunError::Token(_)) => {
                StatusCode::FORBIDDEN
            }
            Refusal::Replayed
            | Refusal::BeforeRedaction(_)
            | Refusal::NoCard(_)
            | Refusal::OtherRevision { .. }
            | Refusal::Run(RunError::OtherRevision { .. }) => StatusCode::CONFLICT,
            Refusal::OtherOrigin { .. } | Refusal::OutOfTime { .. } | Refusal::Repositories(_) | Refusal::Run(_) => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
        },
        Rejection::InboxFull => return Problem::too_many(detail, FULL_SECONDS),
        Rejection::TooLong(_) => StatusCode::PAYLOAD_TOO_LARGE,
        Rejection::NoProof(_) => StatusCode::FORBIDDEN,
        Rejection::Overtaken(_) | Rejection::SlugTaken(_) => StatusCode::CONFLICT,
        Rejection::Unchecked(_) | Rejection::Proposal(_) | Rejection::Incomplete(_) => StatusCode::UNPROCESSABLE_ENTITY,
    };
    Problem::new(status, detail)
}
