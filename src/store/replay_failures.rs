//! A probe that could not be replayed is sealed as interrupted, which leaves its listing due. An immediate retry would
//! get the same answers, so the store postpones it.

use sealgrade_log::Time;
use sealgrade_method::policy::Times;
use sealgrade_method::replay::ProbeStart;
use sealgrade_verifier::catalog::{Catalog, Entry};
use sealgrade_verifier::site;
use serde::{Deserialize, Serialize};

use super::{Note, Result, Sealing, Store};

/// The replay failures, if any, of one listing's latest probe and latest scan.
#[derive(Default, Serialize, Deserialize)]
pub struct ReplayFailures {
    pub probe: Option<ReplayFailure>,
    pub scan: Option<ReplayFailure>,
}

#[derive(Serialize, Deserialize)]
pub struct ReplayFailure {
    pub at: Time,
    pub reason: String,
}

/// When a listing's next probe and its next scan are due, if they ever are.
pub struct Due {
    pub probe: Option<Time>,
    pub scan: Option<Time>,
}

impl Note for ReplayFailures {
    const KIND: &str = "setbacks";
}

impl Due {
    pub fn soonest(&self) -> Option<Time> {
        self.probe.into_iter().chain(self.scan).min()
    }
}

impl Store {
    pub fn due_times(&self, entry: &Entry, times: &Times) -> Result<Due> {
        let ReplayFailures { probe, scan } = self.note(entry.revision.listing.slug.as_str())?.unwrap_or_default();
        let put_off = |due: Option<Time>, failure: Option<ReplayFailure>| {
            let retry_at = failure.map(|failure| failure.at.plus_seconds(times.longest_retry.into()));
            due.map(|due| retry_at.into_iter().fold(due, Time::max))
        };
        Ok(Due { probe: put_off(entry.probe_due_at(times), probe), scan: put_off(entry.scan_due_at(times), scan) })
    }
}

impl Sealing<'_> {
    /// Records that the probe could not be replayed or, if it could, clears an earlier failure. `touched` holds its listing
    /// and, for a scan, the site's others, whose own scans would get the same answers unless they differ in signing up.
    pub(super) fn note_replay_failure(
        &self,
        start: &ProbeStart,
        flaw: Option<String>,
        touched: &Catalog,
    ) -> Result<()> {
        let signup = |entry: &Entry| site::signup_of(&entry.revision.listing);
        let own = touched.entries.get(&start.slug).and_then(signup);
        let mut alike = touched.entries.iter().filter(|(_, entry)| signup(entry) == own);
        alike.try_for_each(|(slug, _)| self.note_for(slug.as_str(), start, flaw.clone()))
    }

    fn note_for(&self, slug: &str, start: &ProbeStart, flaw: Option<String>) -> Result<()> {
        let mut replay_failures: ReplayFailures = self.store.note(slug)?.unwrap_or_default();
        let own = if start.inputs.scan.is_some() { &mut replay_failures.scan } else { &mut replay_failures.probe };
        *own = flaw.map(|reason| ReplayFailure { at: self.now, reason });
        match replay_failures {
            ReplayFailures { probe: None, scan: None } => self.forget::<ReplayFailures>(slug),
            replay_failures => self.remember(slug, &replay_failures),
        }
    }
}
