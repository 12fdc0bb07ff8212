use std::fs::TryLockError;
use std::io::IsTerminal;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::{Answer, Home};
use crate::publish::staging::Staging;
use crate::report::terminal::say;
use crate::schedule::{Metrics, Schedule};
use crate::serve::{self, Server, Source};
use crate::workspace::Workspace;

/// How long to wait for work in progress after a stop signal. Abandoning it is safe, because the store and the release
/// folder survive a kill at any point.
const STOP_TIME: Duration = Duration::from_secs(4);

/// Probe what is due and publish what changed, until stopped
#[derive(Args)]
#[command(after_help = "Ctrl-C or SIGTERM stops it.\n\n\
    Examples:\n  sealgrade run --out site\n  sealgrade run --out site --listen 8080")]
pub struct Run {
    /// Write the release to this folder: an empty one, or one with an earlier release of this log
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Where to serve: HOST:PORT, or a port on this machine; metrics are at /metrics [default: nowhere]
    #[arg(long, value_name = "ADDR", value_parser = super::serve::address)]
    listen: Option<SocketAddr>,
    /// Do not check that the log extends the checkpoint at `base_url`
    #[arg(long)]
    offline: bool,
}

impl Run {
    pub(super) fn run(self, home: &Home) -> Result<Answer> {
        let workspace = home.open()?;
        self.check(&workspace)?;
        // Resolve both paths now. They may be relative to a working directory inside the release's folder, which each
        // publish replaces.
        let (folder, out) = (std::fs::canonicalize(&home.folder)?, std::fs::canonicalize(&self.out));
        let out = out.or_else(|_| std::path::absolute(&self.out))?;
        let server = self.listen.map(|address| Server::bind(address, Source::Release(out.clone()))).transpose()?;
        start_logging();
        if server.is_none() && (workspace.settings.intake || workspace.settings.public_scans) {
            warn!("the pages have forms, which need --listen or a `serve` on this workspace");
        }
        keep_running(folder, out, server, home.accept_clock, self.offline)
    }

    /// Fails at start-up, while the operator is still watching, on problems that a retry would not fix.
    fn check(&self, workspace: &Workspace) -> Result<()> {
        let store = workspace.reader()?;
        workspace.signing_key(&store)?;
        workspace.check_pin(&store.policy()?)?;
        match Staging::beside(&self.out, &workspace.folder, "the workspace") {
            Err(error) if !error.is::<TryLockError>() => Err(error),
            _ => Ok(()),
        }
    }
}

/// Runs the workspace's schedule, and the server if there is one, until Ctrl-C or SIGTERM.
pub(super) fn keep_running(
    folder: PathBuf,
    out: PathBuf,
    server: Option<Server>,
    accept_clock: bool,
    offline: bool,
) -> Result<Answer> {
    let (metrics, stop, probed_domains) = (Metrics::default(), CancellationToken::new(), Default::default());
    let additions = || super::serve::additions(Workspace::open(&folder)?, accept_clock, metrics.additions());
    let server = server.map(|server| additions().map(|additions| server.with(additions))).transpose()?;
    let schedule = Schedule { folder, out, accept_clock, offline, metrics, stop, probed_domains };
    let runtime = serve::runtime()?;
    let ended = runtime.block_on(until_stopped(schedule, server));
    runtime.shutdown_background();
    ended.map(|()| Answer::Yes)
}

async fn until_stopped(schedule: Schedule, server: Option<Server>) -> Result<()> {
    let (signal, stop) = (serve::stop_signal()?, schedule.stop.clone());
    let url = server.as_ref().map(Server::url).transpose()?;
    url.iter().for_each(say);
    info!(version = env!("CARGO_PKG_VERSION"), out = %schedule.out.display(), url, "started");
    let serving = server.map(|server| tokio::spawn(server.run(stop.clone().cancelled_owned())));
    // The schedule runs on a thread outside this runtime, because the prober has a runtime of its own.
    let (ended, mut has_ended) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().spawn(move || {
        schedule.run();
        ended.send(()).unwrap_or(());
    })?;
    tokio::select! {
        () = signal => info!("stopping"),
        ended = &mut has_ended => return ended.context("the schedule ended abnormally"),
    }
    stop.cancel();
    if tokio::time::timeout(STOP_TIME, has_ended).await.is_err() {
        warn!("leaving the work under way to the next command");
    }
    if let Some(serving) = serving {
        serving.await??;
    }
    info!("stopped");
    Ok(())
}

fn start_logging() {
    let logs = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    if std::io::stderr().is_terminal() { logs.init() } else { logs.json().flatten_event(true).init() }
}
