//! The HTTP server: one release's files, an OpenAPI document, an MCP endpoint, intake and public scans
//! (docs/serving.md). It reads the release from disk each time, so a new one is served from the moment that it is in place.

mod caller;
mod cards;
mod connections;
mod files;
mod folder;
mod guard;
mod intake;
mod mcp;
pub mod openapi;
mod pages;
mod pool;
mod problem;
mod scans;
mod source;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::State;
use axum::http::header::CACHE_CONTROL;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router, middleware};
use sealgrade_verifier::release::layout;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::{NotForContentType, Predicate, SizeAbove};
use url::Url;

use self::cards::Cards;
pub use self::intake::Intake;
pub use self::problem::Problem;
pub use self::scans::Scans;
pub use self::source::Source;

/// A server that is bound to its port. It starts answering when `run` is called.
pub struct Server {
    listener: TcpListener,
    source: Source,
    additions: Additions,
}

/// Routes and settings that a caller adds to the server. Added routes get the same limits, headers and error format as
/// the server's own.
#[derive(Default)]
pub struct Additions {
    pub routes: Router,
    /// For the OpenAPI document: each route's path, with its Path Item Object.
    pub paths: Vec<(&'static str, Value)>,
    /// Where the public reaches this server. Pages of that origin may call `/mcp`.
    pub base_url: Option<Url>,
    pub intake: Option<Intake>,
    pub scans: Option<Scans>,
}

impl Server {
    /// Binds the port. The source need not have a release yet: until it does, routes that need one answer 503.
    pub fn bind(address: SocketAddr, source: Source) -> Result<Self> {
        let listener = TcpListener::bind(address)
            .with_context(|| format!("cannot listen on {address}; name another address with --listen"))?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, source, additions: Additions::default() })
    }

    pub fn with(self, additions: Additions) -> Self {
        Self { additions, ..self }
    }

    pub fn url(&self) -> Result<String> {
        Ok(format!("http://{}/", self.listener.local_addr()?))
    }

    /// Answers until `stop` ends, then lets the requests under way finish.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<()> {
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        connections::accept(listener, router(Arc::new(self.source), self.additions), stop).await;
        Ok(())
    }
}

/// The runtime for a server. Each thread holds on to some memory, so the number of threads is capped, whatever the load
/// or the machine.
pub fn runtime() -> Result<tokio::runtime::Runtime> {
    const MAX_WORKERS: usize = 4;
    /// The number of blocking threads. MCP, intake and public scans use at most five, so one is free to read files.
    const FOR_BLOCKING: usize = 6;
    let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_WORKERS));
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    Ok(builder.worker_threads(workers).max_blocking_threads(FOR_BLOCKING).enable_all().build()?)
}

/// A future that completes on Ctrl-C or SIGTERM. Call this inside a runtime. On Unix, both signals are caught from the
/// time of the call, even before the future is awaited.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }
    #[cfg(not(unix))]
    Ok(async { tokio::signal::ctrl_c().await.unwrap_or(()) })
}

fn router(source: Arc<Source>, Additions { routes, mut paths, base_url, intake, scans }: Additions) -> Router {
    paths.extend(intake.iter().flat_map(|_| intake::paths()));
    paths.extend(scans.iter().flat_map(|_| scans::paths()));
    let (cards, scans) = (Arc::new(Cards::new(source.clone())), scans.map(Arc::new));
    let document = files::Fixed::json(&openapi::document(paths));
    let compressible = SizeAbove::new(256)
        .and(NotForContentType::const_new("application/gzip"))
        .and(NotForContentType::const_new("application/octet-stream"));
    Router::new()
        .route("/healthz", get(health))
        .route("/openapi.json", get(async move |headers| document.answer(&headers, "application/json")))
        .fallback(files::answer)
        .with_state(source.clone())
        .merge(mcp::routes(cards.clone(), scans.clone(), base_url))
        .merge(intake::routes(intake, source.clone()))
        .merge(scans::routes(scans.clone(), source.clone(), cards))
        .merge(routes)
        .layer(middleware::from_fn_with_state(pool::Pool::new(guard::BODIES), guard::around))
        .layer(middleware::from_fn_with_state((source, scans.is_some()), pages::for_browsers))
        .layer(CompressionLayer::new().compress_when(compressible))
        .layer(middleware::from_fn_with_state(Arc::new(Semaphore::new(guard::COMPRESSORS)), guard::limit_compression))
}

async fn health(State(source): State<Arc<Source>>) -> Result<impl IntoResponse, Problem> {
    blocking(move || source.open(layout::INDEX)).await??;
    Ok(([(CACHE_CONTROL, "no-store")], Json(json!({"status": "ok"}))))
}

/// Runs disk work on a blocking thread, so that it does not stall the threads that answer requests.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Problem> {
    tokio::task::spawn_blocking(work).await.map_err(|_| axum::http::StatusCode::INTERNAL_SERVER_ERROR.into())
}
