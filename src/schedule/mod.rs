//! The unattended schedule (docs/operating.md). Probing, checking claims and publishing each have a thread, so none waits
//! for another. Each looks for work without the lock, takes it only to seal, and keeps running after any failure. The store
//! decides what is due, as it does for `probe`.

pub mod inbox_watch;
mod metrics;
mod outdated;
mod probing;
mod retry;
pub mod survey;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sealgrade_log::text::{count, printable};
use sealgrade_model::listing::Slug;
use tokio_util::sync::CancellationToken;
use tracing::{error, info, warn};

use self::inbox_watch::InboxWatch;
pub use self::metrics::Metrics;
use self::outdated::ReleaseWatch;
use self::probing::Probing;
use self::retry::Retry;
use crate::publish::{Published, publish, witnesses};
use crate::store::StillRead;
use crate::vendors::intake::proofs::{self, Checked};
use crate::workspace::{Busy, SCHEDULE, Workspace, Writer};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// How soon a sleeping thread notices a stop.
const NAP: Duration = Duration::from_millis(50);
/// After publishing, wait this many times as long as it took before publishing again. Otherwise, with a large catalog,
/// the schedule would do little but publish.
const PUBLISH_REST_FACTOR: u32 = 4;

pub struct Schedule {
    /// The workspace's folder.
    pub folder: PathBuf,
    pub out: PathBuf,
    pub accept_clock: bool,
    /// Whether publishing skips checking the live site's checkpoint.
    pub offline: bool,
    pub metrics: Metrics,
    pub stop: CancellationToken,
    /// The domains of the listings that were probed since claims were last checked.
    pub probed_domains: Mutex<BTreeSet<String>>,
}

/// The kinds of work besides probing. Each backs off separately, so one that fails does not delay the others.
#[derive(Clone, Copy)]
enum Work {
    Inbox,
    Claims,
    Publish,
    Cosign,
    Scrub,
}

/// What the schedule remembers from one look for work to the next.
#[derive(Default)]
struct Watches {
    inbox: InboxWatch,
    release: ReleaseWatch,
}

/// Tells when `sealgrade.toml` has changed.
struct SettingsWatch {
    file: PathBuf,
    seen: Option<Vec<u8>>,
}

impl Work {
    fn name(self) -> &'static str {
        match self {
            Self::Inbox => "inbox",
            Self::Claims => "claims",
            Self::Publish => "publish",
            Self::Cosign => "cosign",
            Self::Scrub => "scrub",
        }
    }
}

impl SettingsWatch {
    fn new(workspace: &Path) -> Self {
        let file = workspace.join(crate::workspace::settings::FILE);
        Self { seen: std::fs::read(&file).ok(), file }
    }

    /// Since the last call.
    fn has_changed(&mut self) -> bool {
        std::mem::replace(&mut self.seen, std::fs::read(&self.file).ok()) != self.seen
    }
}

impl Schedule {
    /// Runs the schedule until `stop` is cancelled.
    pub fn run(&self) {
        // If one thread crashes, the others stop too, so that the process ends and can be started again.
        let until_it_ends = |work: &dyn Fn()| (self.stop.drop_guard_ref(), work()).1;
        std::thread::scope(|scope| {
            scope.spawn(|| until_it_ends(&|| Probing::new(self).run()));
            scope.spawn(|| until_it_ends(&|| self.keep_doing([Work::Claims], || ())));
            let works = [Work::Inbox, Work::Publish, Work::Cosign, Work::Scrub];
            until_it_ends(&|| self.keep_doing(works, || info!("the settings changed")));
        });
    }

    fn keep_doing<const N: usize>(&self, works: [Work; N], on_new_settings: impl Fn()) {
        let (mut retries, mut watches) = (works.map(|_| Retry::default()), Watches::default());
        let mut settings = SettingsWatch::new(&self.folder);
        while !self.stop.is_cancelled() {
            // Changed settings may fix whatever failed, so they reset the back-off.
            if settings.has_changed() {
                on_new_settings();
                retries = works.map(|_| Retry::default());
            }
            for (work, retry) in works.into_iter().zip(&mut retries).filter(|(_, retry)| retry.is_ready()) {
                match self.attempt(work, &mut watches) {
                    Ok(rest) => retry.succeeded(rest),
                    Err(failure) => self.report(work.name(), None, &failure, retry.failed(&failure)),
                }
            }
            let since = Instant::now();
            while !self.stop.is_cancelled() && since.elapsed() < POLL_INTERVAL {
                std::thread::sleep(NAP);
            }
        }
    }

    /// Does the work if there is any, and returns how long to wait before trying this kind again.
    fn attempt(&self, work: Work, watches: &mut Watches) -> Result<Duration> {
        let workspace = Workspace::open(&self.folder)?;
        let store = workspace.reader()?.frozen()?;
        let reason = match work {
            Work::Inbox => {
                watches.inbox.look(&store, &self.metrics)?;
                store.has_waiting()?.then_some("submissions wait")
            }
            Work::Claims => {
                let probed = std::mem::take(&mut *self.domains_to_check());
                let mut claimed = proofs::claimed(&store, probed)?;
                let is_due = !claimed.is_empty() || !proofs::rechecks_due(&store)?.is_empty();
                self.domains_to_check().append(&mut claimed);
                is_due.then_some("claims are due to be checked")
            }
            Work::Publish => watches.release.reason(&self.out, &store, &workspace.settings, &self.metrics)?,
            Work::Cosign => {
                let witnesses = &workspace.settings.witnesses;
                self.metrics.figures().failing_witnesses = witnesses::failing(&store, witnesses)?.len() as u64;
                witnesses::uncosigned(&self.out, &store, witnesses)?.map(|_| "a witness has yet to cosign")
            }
            Work::Scrub => store.check_scrubbed().err().map(|_| "a redaction was cut short"),
        };
        drop(store);
        let Some(reason) = reason.filter(|_| !self.stop.is_cancelled()) else { return Ok(Duration::ZERO) };
        let mut writer = workspace.write(SCHEDULE, self.accept_clock)?;
        // The command that held the workspace until now may have changed the settings.
        let mut workspace = Workspace::open(&self.folder)?;
        workspace.settings.offline = self.offline;
        match work {
            _ if self.stop.is_cancelled() => Ok(Duration::ZERO),
            // Locking the workspace already sealed the inbox, unless the disk is full. Try again to report that.
            Work::Inbox => {
                writer.ledger.seal_waiting()?;
                info!("sealed what waited in the inbox");
                Ok(Duration::ZERO)
            }
            Work::Claims => self.check_claims(&workspace, &mut writer),
            Work::Publish => self.publish(&workspace, &mut writer, reason),
            Work::Cosign => self.cosign(&workspace, &mut writer),
            Work::Scrub => match writer.ledger.scrub(NAP) {
                Err(error) if !error.is::<StillRead>() => Err(error),
                _ => Ok(POLL_INTERVAL),
            },
        }
    }

    fn check_claims(&self, workspace: &Workspace, writer: &mut Writer) -> Result<Duration> {
        let domains = std::mem::take(&mut *self.domains_to_check());
        for (domain, found) in proofs::check_again(workspace, writer, domains, &self.stop)? {
            match found {
                Checked::Stands => {}
                Checked::Missed(why) => warn!(domain, reason = &*printable(&why), "a claim's proof is missing"),
                Checked::Lapsed(why) => info!(domain, reason = &*printable(&why), "a claim lapsed"),
                Checked::Unknown(why) => warn!(domain, reason = &*printable(&why), "a claim could not be checked"),
            }
        }
        Ok(Duration::ZERO)
    }

    fn publish(&self, workspace: &Workspace, writer: &mut Writer, reason: &str) -> Result<Duration> {
        let started = Instant::now();
        let Published { release, records, cards, pending, uncosigned, .. } = publish(workspace, writer, &self.out)?;
        self.metrics.saw_witnesses_fail(uncosigned);
        self.metrics.figures().releases += 1;
        info!(%release, records, cards, pending, reason, took_ms = started.elapsed().as_millis() as u64, "published");
        Ok(started.elapsed() * PUBLISH_REST_FACTOR)
    }

    fn cosign(&self, workspace: &Workspace, writer: &mut Writer) -> Result<Duration> {
        let failed = witnesses::ask_again(&self.out, writer, workspace)?;
        self.metrics.saw_witnesses_fail(failed);
        ensure!(failed == 0, "the release still lacks {}", count(failed as u64, "cosignature"));
        info!("cosigned");
        Ok(Duration::ZERO)
    }

    fn domains_to_check(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.probed_domains.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `slug` names the listing if the failure puts off only that one.
    fn report(&self, work: &str, slug: Option<&Slug>, failure: &anyhow::Error, wait: Duration) {
        self.metrics.figures().failures += 1;
        let (slug, retry_in_s, text) = (slug.map(Slug::as_str), wait.as_secs(), format!("{failure:#}"));
        if failure.is::<Busy>() {
            warn!(work, retry_in_s, error = &*printable(&text), "the workspace is busy");
        } else {
            error!(work, slug, retry_in_s, error = &*printable(&text), "failed");
        }
    }
}
