//! The part of the schedule that probes. It starts whatever falls due while earlier probes go on. A failure on our own
//! side puts off only the listing that met it, unless every probe is failing.

use std::collections::{HashMap, HashSet};
use std::io;
use std::time::{Duration, Instant};

use anyhow::Result;
use sealgrade_log::Time;
use sealgrade_log::text::printable;
use sealgrade_model::listing::Slug;
use tracing::{info, warn};

use super::retry::Retry;
use super::{Schedule, SettingsWatch, metrics};
use crate::prober::{Errand, Probed, Shift, Station, Task};
use crate::store::Store;
use crate::system::clock::Dispute;
use crate::workspace::{Busy, SCHEDULE, Workspace};

const WORK: &str = "probe";
/// How often it looks for listings that are due, and for the errands of `probe` commands.
const LOOK_INTERVAL: Duration = Duration::from_millis(250);
const ERRAND_INTERVAL: Duration = Duration::from_millis(50);
/// After a stop, the probes under way have this long to end.
const GRACE: Duration = Duration::from_secs(2);
/// A wait for the workspace's lock is logged once it has lasted this long.
const LONG_WAIT: Duration = Duration::from_secs(5);
/// When this many probes in a row fail on our own side, the fault is the machine's, and all probing backs off.
const FAILURES_OF_THE_MACHINE: usize = 16;

pub(super) struct Probing<'s> {
    schedule: &'s Schedule,
    settings: SettingsWatch,
    /// For all probing.
    retry: Retry,
    failures_in_a_row: usize,
    put_off: HashMap<Slug, PutOff>,
    /// What a `probe` command was asked to do, since it was the workspace's prober first.
    handed_over: Vec<Errand>,
    /// When the next look is due.
    next_look: Instant,
}

/// A listing that has just been probed. If it is still due, as after a failure, it waits longer each time.
struct PutOff {
    retry: Retry,
    /// Any later record about the listing, such as a new revision, ends the wait.
    touched_at: Time,
    /// Its hosts dispute our clock, so it is tried again beside any other listing, whose hosts may outvote them.
    needs_company: bool,
}

impl<'s> Probing<'s> {
    pub fn new(schedule: &'s Schedule) -> Self {
        Self {
            schedule,
            settings: SettingsWatch::new(&schedule.folder),
            retry: Retry::default(),
            failures_in_a_row: 0,
            put_off: HashMap::new(),
            handed_over: Vec::new(),
            next_look: Instant::now(),
        }
    }

    /// Runs until the schedule is stopped.
    pub fn run(mut self) {
        let mut station = None;
        while !self.schedule.stop.is_cancelled() {
            self.notice_settings();
            if self.retry.is_ready()
                && let Err(failure) = self.attempt(&mut station)
            {
                // Without a station, other commands seal what was left in the journal, and `probe` does its own work.
                station = None;
                self.schedule.report(WORK, None, &failure, self.retry.failed(&failure));
            }
            std::thread::sleep(ERRAND_INTERVAL);
        }
    }

    /// Works a shift, if there is anything to do. The store is open only meanwhile, so it can be replaced in between.
    fn attempt(&mut self, station: &mut Option<Station>) -> Result<()> {
        let errands = station.as_mut().map(Station::new_errands).unwrap_or_default();
        if errands.is_empty() && Instant::now() < self.next_look {
            return Ok(());
        }
        let workspace = Workspace::open(&self.schedule.folder)?;
        if station.is_none() && workspace.prober().is_some() {
            return self.hand_over(&workspace);
        }
        self.handed_over.clear();
        let due = self.look(&workspace.reader()?, |_| false)?;
        // The station is taken even with nothing to do, so that no slow `probe` can come to hold it.
        if due.is_empty() && errands.is_empty() && station.is_some() {
            return Ok(());
        }
        let mut writer = workspace.write(SCHEDULE, self.schedule.accept_clock)?;
        let station = match station {
            Some(station) => station,
            None => station.insert(Station::open(&workspace, &mut writer)??),
        };
        writer.unlock();
        let mut shift = Shift::begin(station, &workspace, &mut writer)?;
        shift.add(errands);
        shift.add(self.tasks(due));
        self.work(shift, &workspace.reader()?)
    }

    /// Has the workspace's prober do what is due.
    fn hand_over(&mut self, workspace: &Workspace) -> Result<()> {
        let (store, mut errands) = (workspace.reader()?, std::mem::take(&mut self.handed_over));
        for errand in &mut errands {
            self.take_in(errand.news(&store)?.into_iter().map(|probed| (probed, true)).collect());
        }
        errands.retain(|errand| !errand.is_done());
        let in_hand: HashSet<_> = errands.iter().flat_map(Errand::left).map(|task| task.slug).collect();
        let due = self.look(&store, |slug| in_hand.contains(slug))?;
        if !due.is_empty() {
            errands.push(Errand::hand_over(&workspace.records(), self.tasks(due))?);
        }
        self.handed_over = errands;
        Ok(())
    }

    fn work(&mut self, mut shift: Shift, store: &Store) -> Result<()> {
        let (mut errands_at, mut is_outdated, mut was_locked_out) = (Instant::now(), false, false);
        while shift.has_tasks() && !self.schedule.stop.is_cancelled() {
            if errands_at.elapsed() >= ERRAND_INTERVAL {
                errands_at = Instant::now();
                shift.take_errands();
            }
            if Instant::now() >= self.next_look {
                // Settings that cannot be read are logged by the rest of the schedule. Nothing starts until they are mended.
                is_outdated |= self.notice_settings();
                is_outdated = is_outdated
                    && Workspace::open(&self.schedule.folder).and_then(|now| shift.reconfigure(&now)).is_err();
                let due = self.look(store, |slug| shift.has(slug))?;
                shift.add(self.tasks(due));
            }
            shift.allow_starts(self.retry.is_ready() && !is_outdated);
            self.take_in(shift.step()?);
            let locked_out = shift.locked_out_for(LONG_WAIT);
            if let Some(Busy(holder)) = locked_out.filter(|_| !was_locked_out) {
                self.schedule.report(WORK, None, &Busy(holder.clone()).into(), Duration::ZERO);
            }
            was_locked_out = locked_out.is_some();
        }
        let stopped_at = Instant::now();
        shift.allow_starts(false);
        while shift.has_probes_under_way() && stopped_at.elapsed() < GRACE {
            self.take_in(shift.step()?);
        }
        if shift.has_probes_under_way() {
            self.take_in(shift.interrupt()?);
        }
        Ok(())
    }

    /// Changed settings may fix whatever failed, so they end every back-off.
    fn notice_settings(&mut self) -> bool {
        let has_changed = self.settings.has_changed();
        if has_changed {
            (self.retry, self.failures_in_a_row) = (Retry::default(), 0);
            self.put_off.clear();
        }
        has_changed
    }

    /// The listings that are due, and neither in hand nor put off.
    fn look(&mut self, store: &Store, is_in_hand: impl Fn(&Slug) -> bool) -> Result<Vec<Slug>> {
        let (began, now) = (Instant::now(), store.now()?);
        let (mut due, records) = (store.due(now)?, store.log_size()?);
        let overdue = store.next_due()?.and_then(|due| u64::try_from(now.seconds_since(due)).ok()).unwrap_or(0);
        {
            let mut figures = self.schedule.metrics.figures();
            (figures.due, figures.overdue_seconds, figures.records) = (due.len() as u64, overdue, records);
            figures.looked_at = metrics::unix_seconds(now);
        }
        if !self.put_off.is_empty() {
            let still_due: HashSet<_> = due.iter().collect();
            self.put_off.retain(|slug, _| still_due.contains(slug));
        }
        due.retain(|slug| !is_in_hand(slug));
        let (mut ready, mut lonely, mut has_company) = (Vec::new(), Vec::new(), false);
        for slug in due {
            match self.put_off.get(&slug) {
                Some(it) if store.entry(&slug)?.is_some_and(|entry| entry.touched_at != it.touched_at) => {
                    self.put_off.remove(&slug);
                    ready.push(slug);
                }
                Some(it) if !it.retry.is_ready() => lonely.extend(it.needs_company.then_some(slug)),
                put_off => {
                    has_company |= put_off.is_none();
                    ready.push(slug);
                }
            }
        }
        ready.extend(lonely.into_iter().filter(|_| has_company));
        // With a large backlog a look is slow, and nothing is sealed meanwhile.
        self.next_look = Instant::now() + LOOK_INTERVAL.max(began.elapsed() * 20);
        Ok(ready)
    }

    fn tasks(&self, due: Vec<Slug>) -> Vec<Task> {
        if !due.is_empty() {
            info!(due = due.len(), "a round begins");
        }
        due.into_iter().map(|slug| Task::new(slug, true, self.schedule.accept_clock)).collect()
    }

    fn take_in(&mut self, over: Vec<(Probed, bool)>) {
        for (probed, _) in over {
            self.log(&probed);
            self.back_off(&probed);
            self.schedule.domains_to_check().extend(probed.entry.revision.listing.domains.iter().cloned());
        }
        crate::net::proxy::take_warning().into_iter().for_each(|warning| warn!("{warning}"));
    }

    fn back_off(&mut self, Probed { entry, failure, .. }: &Probed) {
        let (slug, touched_at) = (&entry.revision.listing.slug, entry.touched_at);
        let needs_company = failure.as_ref().is_some_and(|failure| failure.is::<Dispute>());
        let mut retry = self.put_off.remove(slug).map(|before| before.retry).unwrap_or_default();
        let wait = retry.put_off_a_listing(needs_company);
        self.put_off.insert(slug.clone(), PutOff { retry, touched_at, needs_company });
        let Some(failure) = failure else {
            self.failures_in_a_row = 0;
            return self.retry.succeeded(Duration::ZERO);
        };
        self.schedule.report(WORK, Some(slug), failure, wait);
        // However many listings have bodies that the temporary folder cannot hold, the others can be probed.
        let is_for_a_body =
            failure.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::StorageFull);
        self.failures_in_a_row += usize::from(!is_for_a_body && !needs_company);
        if self.failures_in_a_row >= FAILURES_OF_THE_MACHINE && self.retry.is_ready() {
            self.failures_in_a_row = 0;
            self.schedule.report(WORK, None, failure, self.retry.failed(failure));
        }
    }

    fn log(&self, probed @ Probed { entry, letter_before, is_scan, dropped, .. }: &Probed) {
        let slug = entry.revision.listing.slug.as_str();
        if let Some(reason) = dropped {
            return info!(slug, reason = &*printable(reason), "dropped a probe");
        }
        if *is_scan {
            let reason = probed.interruption();
            let result = match (&reason, entry.scans.was_incomplete()) {
                (Some(_), _) => "interrupted",
                (None, true) => "incomplete",
                (None, false) => "complete",
            };
            return info!(slug, result, reason = reason.as_deref().map(printable).as_deref(), "scanned");
        }
        let was = letter_before.filter(|before| Some(*before) != entry.letter());
        let (result, reason) = {
            let figures = &mut *self.schedule.metrics.figures();
            let (counter, result, reason) = match (probed.interruption(), entry.waiting_for()) {
                (Some(reason), _) => (&mut figures.interrupted, "interrupted", Some(reason)),
                (None, Some(reason)) => (&mut figures.unsettled, "unsettled", Some(reason.to_owned())),
                (None, None) => (&mut figures.settled, "settled", None),
            };
            *counter += 1;
            figures.letter_changes += u64::from(was.is_some());
            (result, reason)
        };
        let [letter, was] = [entry.letter(), was].map(|letter| letter.map(tracing::field::display));
        info!(slug, result, letter, was, reason = reason.as_deref().map(printable).as_deref(), "probed");
    }
}
