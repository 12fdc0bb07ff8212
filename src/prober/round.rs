//! Probes many listings concurrently, and seals each probe as it ends.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use sealgrade_log::Time;
use sealgrade_method::policy::Times;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Slug;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::clock_check::ClockCheck;
use super::sealer::{self, Journal, Message, Probed};
use super::turns::Turns;
use super::{Planner, Prober};
use crate::net::transport;
use crate::prober::signup::Scanner;
use crate::store::{Ledger, Store};
use crate::system::clock;
use crate::workspace::Workspace;

/// This many active probes keep the cores busy. A probe that runs longer than `BUSY_FOR` is waiting on a vendor, so it
/// stops counting and another one starts.
const BUSY_PROBES: usize = 16;
const BUSY_FOR: Duration = Duration::from_millis(250);
const MAX_PROBES: u64 = 512;
/// How many file descriptors one probe of slow servers may need at once, and how many are reserved for the rest of the
/// program.
const FILES_PER_PROBE: u64 = 24;
const SPARE_FILES: u64 = 64;

/// The conditions that cut a round short. The default has none.
#[derive(Default)]
pub struct Until {
    /// Skip a listing's probe, or its scan, if that is not yet due.
    pub only_due: bool,
    /// No probe but the first starts after this.
    pub last_start: Option<Instant>,
    /// Once this is cancelled no probe starts, and those still running after `grace` are sealed as interrupted.
    pub stop: CancellationToken,
    pub grace: Duration,
}

/// Each slug must name an admitted listing, and appear only once.
pub fn round(
    workspace: &Workspace,
    ledger: &mut Ledger,
    slugs: Vec<Slug>,
    sealed: impl FnMut(Probed) + Send,
) -> Result<()> {
    round_until(workspace, ledger, slugs, &Until::default(), sealed)
}

pub fn round_until(
    workspace: &Workspace,
    ledger: &mut Ledger,
    slugs: Vec<Slug>,
    until: &Until,
    sealed: impl FnMut(Probed) + Send,
) -> Result<()> {
    // Servers on loopback share our clock.
    let clock_check = (workspace.settings.probing.network == Network::Public).then(ClockCheck::default);
    round_with(workspace, ledger, slugs, until, clock_check, sealed)
}

pub(super) fn round_with(
    workspace: &Workspace,
    ledger: &mut Ledger,
    slugs: Vec<Slug>,
    until: &Until,
    mut clock_check: Option<ClockCheck>,
    mut sealed: impl FnMut(Probed) + Send,
) -> Result<()> {
    let store = Arc::new(Mutex::new(workspace.reader()?));
    let (clients, settings) = (store.clone(), &workspace.settings);
    let prober = Prober::new(&settings.probing, move |server| {
        Ok(clients.lock().unwrap_or_else(PoisonError::into_inner).client(server)?)
    })?;
    let times = ledger.store().policy()?.times;
    let mut pass = Pass { prober: Arc::new(prober), store, times, until, planner: None };
    let to_scan = pass.run(ledger, slugs, &mut clock_check, &mut sealed)?;
    // Scans come second, so that no letter waits for one.
    if !to_scan.is_empty() && !until.stop.is_cancelled() {
        let (network, rubrics, outside) =
            (settings.probing.network, ledger.store().rubrics()?, settings.outside.clone());
        let scanner = Scanner { workspace: Some(workspace.folder.clone()), is_by_hand: false };
        pass.planner = Some(Arc::new(Planner { network, rubrics, outside, scanner }));
        pass.run(ledger, to_scan, &mut clock_check, &mut sealed)?;
    }
    Ok(())
}

/// One pass over a round's listings. It runs their scans if there is a planner, and otherwise their probes.
struct Pass<'p> {
    prober: Arc<Prober>,
    store: Arc<Mutex<Store>>,
    times: Times,
    until: &'p Until,
    planner: Option<Arc<Planner>>,
}

impl Pass<'_> {
    /// Returns the listings that also need a scan.
    fn run(
        &self,
        ledger: &mut Ledger,
        slugs: Vec<Slug>,
        clock_check: &mut Option<ClockCheck>,
        sealed: impl FnMut(Probed) + Send,
    ) -> Result<Vec<Slug>> {
        let (runtime, not_before, (queue, messages)) = (super::runtime()?, ledger.now(), sealer::queue());
        let Until { stop, grace, .. } = self.until;
        std::thread::scope(|scope| {
            let sealer =
                scope.spawn(move || sealer::run(ledger, messages, clock_check, sealed).and_then(|()| ledger.recover()));
            let probed = runtime.block_on(async {
                tokio::select! {
                    probed = self.probe_all(slugs, not_before, &queue) => probed,
                    () = queue.closed() => Ok(Vec::new()),
                    () = async { stop.cancelled().await; tokio::time::sleep(*grace).await } => Ok(Vec::new()),
                }
            });
            drop((queue, runtime));
            // Report the store's error first: the probes would only say that the store had stopped.
            sealer.join().map_err(|_| anyhow!("the store's thread ended abnormally"))??;
            probed
        })
    }

    async fn probe_all(&self, slugs: Vec<Slug>, not_before: Time, queue: &mpsc::Sender<Message>) -> Result<Vec<Slug>> {
        let at_once =
            (transport::raise_file_limit().saturating_sub(SPARE_FILES) / FILES_PER_PROBE).clamp(1, MAX_PROBES) as usize;
        let (turns, mut running) = (Turns::new(BUSY_PROBES, BUSY_FOR), JoinSet::<Result<()>>::new());
        let (until, mut to_scan) = (self.until, Vec::new());
        let is_wanted = |due: Option<Time>| due.is_some_and(|due| !until.only_due || due <= not_before);
        for (number, slug) in (0..).zip(slugs) {
            while let Some(ended) =
                if running.len() < at_once { running.try_join_next() } else { running.join_next().await }
            {
                ended??;
            }
            let turn = turns.take().await;
            if until.stop.is_cancelled() || (number > 0 && until.last_start.is_some_and(|last| Instant::now() > last)) {
                break;
            }
            let (entry, due) = {
                let store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
                let entry = store.entry(&slug)?.with_context(|| format!("{slug} is not admitted"))?;
                let due = store.due_times(&entry, &self.times)?;
                (entry, due)
            };
            to_scan.extend(is_wanted(due.scan).then_some(slug));
            if self.planner.is_none() && !is_wanted(due.probe) {
                continue;
            }
            let (prober, planner, journal) =
                (self.prober.clone(), self.planner.clone(), Journal::new(number, queue.clone()));
            running.spawn(async move {
                let probing = prober.probe(&entry, planner.as_deref(), clock::now().max(not_before), &journal);
                let ended = turn.spend(probing).await?;
                journal.end(ended, entry).await
            });
        }
        while let Some(ended) = running.join_next().await {
            ended??;
        }
        Ok(to_scan)
    }
}
