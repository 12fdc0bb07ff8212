//! Starts probes as their turns come, and seals each as it ends, whatever the others are doing. A shift lasts for as long
//! as there is any to do, and takes the workspace's lock only for a commit.
//!
//! One commit seals the probes that have ended, journals the records of those that go on, and journals the starts of the
//! next ones, so all share its cost. A probe sends nothing before its start is in the journal. So a release, by any
//! process, names every probe that started before it.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use futures_util::FutureExt;
use sealgrade_method::policy::Times;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::record::Kind;
use tokio::task::JoinSet;

use super::clock_check::{Ballot, Verdict};
use super::journal::{Journal, Mailbox, Message};
use super::load::{FEW_BUSY, MOST_BUSY};
use super::queue::{Queue, Task};
use super::sharing::Sharing;
use super::signup::Scanner;
use super::turns::Turns;
use super::under_way::{AfterCommit, Probed, UnderWay};
use super::{Begun, Planner, Prober, Station};
use crate::store::{CRASHED, Changed, Encoded, Sealing, Store, WalCopier};
use crate::system::clock::Dispute;
use crate::workspace::{Busy, Workspace, Writer};

/// How often a shift looks at what other commands have sealed, and the shortest time between commits that nothing waits for.
const TICK: Duration = Duration::from_millis(20);
/// While the cores are busy, messages are gathered this often, and committed after at most `LINGER`.
const GATHER: Duration = Duration::from_millis(2);
const LINGER: Duration = Duration::from_millis(150);
/// In a backlog, the records of a probe that is younger than this are left out of the journal.
const LONGEST_UNJOURNALLED: Duration = Duration::from_millis(500);
/// How long one commit waits for the lock, and how long commits may be kept out before the shift is given up.
const LOCK_WAIT: Duration = Duration::from_millis(100);
const LONGEST_LOCKED_OUT: Duration = Duration::from_secs(120);
/// How many listings' hosts are looked up at once before they start. One that takes longer than this stops counting.
const LOOK_UPS: (usize, Duration) = (32, Duration::from_millis(100));
/// How many tasks one step sends to wait for their hosts.
const ARRIVALS_A_STEP: usize = 128;

pub struct Shift<'s> {
    writer: &'s mut Writer,
    wal: WalCopier,
    crew: Crew<'s>,
    messages: Receiver<Message>,
    looked_at: Instant,
    committed_at: Instant,
    /// Since when another command has kept every commit out, and which.
    locked_out: Option<(Instant, Busy)>,
}

/// All of a shift but its writer, which a commit borrows apart.
struct Crew<'s> {
    station: &'s mut Station,
    prober: Arc<Prober>,
    workspace: Workspace,
    queue: Queue,
    sharing: Sharing,
    /// By their numbers in the journal.
    under_way: BTreeMap<u32, UnderWay>,
    next_number: u32,
    /// Dropping these ends every request.
    running: JoinSet<()>,
    mailbox: Mailbox,
    look_ups: Turns,
    may_start: bool,
    /// Whether a probe has ended, or begun to wait, since the last commit.
    is_awaited: bool,
    /// The size of the log when the probes under way were last checked against it.
    reviewed: u64,
    /// The policy's times at that size.
    times: Times,
    own_tasks: usize,
}

/// What one transaction did.
#[derive(Default)]
struct Commit {
    after: AfterCommit,
    over: Vec<(Task, Probed)>,
    skipped: Vec<Task>,
    begun: Vec<(u32, Begun)>,
    /// The error that ends the shift once this is durable.
    fatal: Option<anyhow::Error>,
}

impl<'s> Shift<'s> {
    pub fn begin(station: &'s mut Station, workspace: &Workspace, writer: &'s mut Writer) -> Result<Self> {
        let store = Mutex::new(workspace.reader()?);
        let kept = move |server: &_| Ok(store.lock().unwrap_or_else(PoisonError::into_inner).latest_client(server)?);
        let prober = Prober { services: station.services.clone(), ..Prober::new(&workspace.settings.probing, kept)? };
        let ((mailbox, messages), now) = (Mailbox::new(), Instant::now());
        let crew = Crew {
            prober: Arc::new(prober),
            workspace: workspace.clone(),
            queue: Queue::default(),
            sharing: Sharing::default(),
            under_way: BTreeMap::new(),
            next_number: 0,
            running: JoinSet::new(),
            mailbox,
            look_ups: Turns::new(LOOK_UPS.0, LOOK_UPS.1),
            may_start: true,
            is_awaited: false,
            reviewed: writer.ledger.size(),
            times: writer.ledger.store().policy()?.times,
            own_tasks: 0,
            station,
        };
        let wal = WalCopier::new(workspace.store_file()?);
        Ok(Self { writer, wal, crew, messages, looked_at: now, committed_at: now, locked_out: None })
    }

    /// The probes that start from now on follow these settings.
    pub fn reconfigure(&mut self, workspace: &Workspace) -> Result<()> {
        self.crew.prober = Arc::new(self.crew.prober.with_settings(&workspace.settings.probing)?);
        self.crew.workspace = workspace.clone();
        Ok(())
    }

    pub fn add(&mut self, tasks: impl IntoIterator<Item = Task>) {
        for task in tasks {
            self.crew.own_tasks += usize::from(task.errand.is_none());
            self.crew.queue.add(task);
        }
    }

    pub fn take_errands(&mut self) {
        let tasks = self.crew.station.new_errands();
        self.add(tasks);
    }

    /// Whether the listing is queued or under way.
    pub fn has(&self, slug: &Slug) -> bool {
        self.crew.queue.has(slug)
    }

    pub fn has_tasks(&self) -> bool {
        self.crew.queue.listings() > 0
    }

    /// The same, not counting errands.
    pub fn has_own_tasks(&self) -> bool {
        self.crew.own_tasks > 0
    }

    pub fn has_probes_under_way(&self) -> bool {
        !self.crew.under_way.is_empty()
    }

    pub fn allow_starts(&mut self, may_start: bool) {
        self.crew.may_start = may_start;
    }

    /// The command that has kept every commit out for at least this long, if one has.
    pub fn locked_out_for(&self, time: Duration) -> Option<&Busy> {
        self.locked_out.as_ref().filter(|(since, _)| since.elapsed() >= time).map(|(_, busy)| busy)
    }

    /// Waits a moment for the probes, and commits if that is worth its cost. Returns the probes that are over, each with
    /// whether it was an errand. After an error the shift and its station must be dropped.
    pub fn step(&mut self) -> Result<Vec<(Probed, bool)>> {
        let has_arrivals = self.crew.send_to_their_hosts(self.writer)?;
        if self.crew.busy() > FEW_BUSY {
            std::thread::sleep(GATHER);
        } else if !has_arrivals && !self.crew.can_start() {
            self.messages.recv_timeout(TICK).into_iter().for_each(|message| self.crew.take(message));
        }
        self.messages.try_iter().for_each(|message| self.crew.take(message));
        if self.looked_at.elapsed() >= TICK {
            self.looked_at = Instant::now();
            self.crew.station.load.sample(&self.crew.station.workers);
            self.crew.review(self.writer.ledger.store())?;
            while self.crew.running.try_join_next().is_some() {}
        }
        if self.crew.wants_a_commit(self.committed_at.elapsed()) { self.commit(false) } else { Ok(Vec::new()) }
    }

    /// Ends the shift at once. The probes that have not ended are sealed as interrupted, and are not among those returned.
    pub fn interrupt(mut self) -> Result<Vec<(Probed, bool)>> {
        self.crew.may_start = false;
        self.crew.station.workers.next().block_on(self.crew.running.shutdown());
        self.messages.try_iter().for_each(|message| self.crew.take(message));
        let over = self.commit(true)?;
        self.writer.locked_within(LOCK_WAIT, |ledger| Ok(ledger.recover()?))?;
        Ok(over)
    }

    fn commit(&mut self, is_last: bool) -> Result<Vec<(Probed, bool)>> {
        let Self { writer, crew, messages, .. } = self;
        let commit = writer.locked_within(LOCK_WAIT, |ledger| {
            messages.try_iter().for_each(|message| crew.take(message));
            crew.review(ledger.store())?;
            let commit = ledger.seal(|sealing| crew.commit(sealing, is_last))?;
            crew.reviewed = ledger.size();
            Ok(commit)
        });
        let commit = match commit.map_err(anyhow::Error::downcast::<Busy>) {
            Ok(commit) => commit,
            Err(Ok(busy)) if is_last || self.locked_out_for(LONGEST_LOCKED_OUT).is_some() => bail!(busy),
            Err(Ok(busy)) => {
                self.locked_out = Some((self.locked_out.take().map_or_else(Instant::now, |(since, _)| since), busy));
                return Ok(Vec::new());
            }
            Err(Err(error)) => return Err(error),
        };
        (self.committed_at, self.locked_out) = (Instant::now(), None);
        let over = self.crew.follow_up(commit)?;
        self.wal.after_a_commit(self.writer.ledger.store())?;
        Ok(over)
    }
}

impl Crew<'_> {
    fn take(&mut self, message: Message) {
        match message {
            Message::MayStart(task) => self.queue.make_ready(task),
            Message::Record(number, record) => {
                self.is_awaited |= record.is_urgent();
                self.under_way.entry(number).and_modify(|probe| probe.take(record));
            }
            Message::End(number, ended) => {
                self.is_awaited = true;
                self.under_way.entry(number).and_modify(|probe| probe.ended = Some(*ended));
            }
        }
    }

    /// Where requests are paced, a listing starts only once its hosts can take another probe. Otherwise a crowd on one
    /// address would fill every place while it waited. Returns whether more tasks have arrived than one step can send.
    fn send_to_their_hosts(&mut self, writer: &Writer) -> Result<bool> {
        let mut sent = 0;
        while sent < ARRIVALS_A_STEP
            && let Some(task) = self.queue.next_arrived()
        {
            let entry = if self.prober.pacing.is_on { writer.ledger.store().entry(&task.slug)? } else { None };
            let Some(listing) = entry.and_then(|entry| entry.revision.listing.resolve().ok()) else {
                self.queue.make_ready(task);
                continue;
            };
            let job = listing.interfaces.iter().find_map(|interface| interface.url()).filter(|_| !task.is_scan);
            let urls = [Some(&listing.site), job].into_iter().flatten().cloned().collect();
            let (prober, look_ups, mailbox) = (self.prober.clone(), self.look_ups.clone(), self.mailbox.clone());
            let wait = async move {
                prober.wait_for_hosts(urls, &look_ups).await;
                mailbox.send(Message::MayStart(task)).unwrap_or(());
            };
            self.running.spawn_on(wait, self.station.workers.next());
            sent += 1;
        }
        Ok(sent == ARRIVALS_A_STEP)
    }

    /// Withdraws the probes whose listings other commands have changed.
    fn review(&mut self, store: &Store) -> Result<()> {
        let size = store.log_size()?;
        if size != self.reviewed {
            let changed = store.changed_since(std::mem::replace(&mut self.reviewed, size))?;
            if matches!(changed, Changed::Any) {
                self.times = store.policy()?.times;
            }
            for probe in self.under_way.values_mut() {
                if !matches!(&changed, Changed::Only(slugs) if slugs.binary_search(&probe.task.slug).is_err()) {
                    probe.review(store)?;
                }
            }
        }
        Ok(())
    }

    /// The probes that started lately, and so are taken to need the cores. The latest have the highest numbers.
    fn young(&self) -> impl Iterator<Item = &UnderWay> {
        let now = Instant::now();
        self.under_way.values().rev().take_while(move |probe| now - probe.began < self.station.load.busy_for())
    }

    fn busy(&self) -> usize {
        self.young().filter(|probe| !probe.needs_a_commit()).count()
    }

    /// How many more may start, and how many of those may be scans.
    fn room(&self) -> (usize, usize) {
        let for_the_cores = MOST_BUSY.saturating_sub(self.young().filter(|probe| probe.ended.is_none()).count());
        let in_all = self.station.load.max_probes.saturating_sub(self.under_way.len()).min(for_the_cores);
        let scans = self.under_way.values().filter(|probe| probe.task.is_scan).count();
        if self.may_start { (in_all, self.station.load.max_scans().saturating_sub(scans)) } else { (0, 0) }
    }

    fn can_start(&self) -> bool {
        self.queue.has_ready(true) && matches!(self.room(), (1.., scans) if self.queue.has_ready(scans > 0))
    }

    fn wants_a_commit(&self, since_the_last: Duration) -> bool {
        let has_records = || self.under_way.values().any(UnderWay::has_records);
        if since_the_last >= LINGER {
            return self.can_start() || has_records() || self.under_way.values().any(UnderWay::needs_a_commit);
        }
        self.mailbox.is_filling()
            || (self.busy() <= FEW_BUSY
                && (self.is_awaited || self.can_start() || (since_the_last >= TICK && has_records())))
    }

    fn commit(&mut self, sealing: &mut Sealing, is_last: bool) -> Result<Commit> {
        let mut commit = Commit::default();
        self.is_awaited = false;
        match self.vote_on_the_clock(sealing, is_last)? {
            Verdict::Undecided => {}
            Verdict::Right => self.seal_ended(sealing, None, &mut commit)?,
            Verdict::Wrong(dispute) => self.seal_ended(sealing, Some(dispute), &mut commit)?,
            Verdict::WrongForAll(dispute) => {
                sealing.forget_journals()?;
                return Ok(Commit { fatal: Some(dispute.into()), ..commit });
            }
        }
        // In a backlog most probes end within moments, and journalling their records would be wasted work.
        let is_backlog = self.may_start && self.queue.has_ready(true) && !self.mailbox.is_filling();
        for (number, probe) in &mut self.under_way {
            if !is_backlog || probe.needs_a_commit() || probe.began.elapsed() >= LONGEST_UNJOURNALLED {
                probe.store(*number, sealing, true, &mut commit.after)?;
            }
        }
        self.start(sealing, &mut commit)?;
        Ok(commit)
    }

    fn seal_ended(&mut self, sealing: &mut Sealing, dispute: Option<Dispute>, commit: &mut Commit) -> Result<()> {
        for (number, probe) in self.under_way.extract_if(.., |_, probe| probe.ended.is_some()) {
            commit.over.push(probe.seal(number, sealing, dispute, &mut commit.after)?);
        }
        Ok(())
    }

    fn vote_on_the_clock(&mut self, sealing: &Sealing, is_last: bool) -> Result<Verdict> {
        let ended = self.under_way.values().filter(|probe| probe.ended.is_some());
        let ballots = ended.map(|probe| Ballot { task: &probe.task, skew: probe.skew() }).collect::<Vec<_>>();
        let none_can_start = self.queue.listings() == ballots.len() + self.sharing.waiting() || self.room().0 == 0;
        let is_last = is_last || (ballots.len() == self.under_way.len() && none_can_start);
        match &mut self.station.clock_check {
            Some(check) => Ok(check.count(sealing, &ballots, is_last)?),
            None => Ok(Verdict::Right),
        }
    }

    /// Journals the starts of as many tasks as there is room for.
    fn start(&mut self, sealing: &Sealing, commit: &mut Commit) -> Result<()> {
        let ((room, mut scans), store, mut planner) = (self.room(), sealing.store, None);
        while commit.begun.len() < room
            && let Some(task) = self.queue.next_ready(scans > 0)
        {
            let Some(entry) = store.entry(&task.slug)?.filter(|_| self.station.errands.is_wanted(&task)) else {
                commit.skipped.push(Task { is_scan: true, ..task });
                continue;
            };
            let due = store.due_times(&entry, &self.times)?;
            let only_due = task.only_due || (task.is_scan && self.sharing.was_served(&task.slug));
            if !(if task.is_scan { due.scan } else { due.probe }).is_some_and(|due| !only_due || due <= sealing.now) {
                commit.skipped.push(Task { is_scan: task.is_scan || due.scan.is_none(), ..task });
                continue;
            }
            let turn = match task.is_scan {
                true => self.sharing.take_turn(task, &entry, store, &mut self.queue)?,
                false => Some((task, Vec::new())),
            };
            let Some((task, scorecards)) = turn else { continue };
            if task.is_scan && planner.is_none() {
                planner = Some(self.planner(sealing)?);
            }
            let scan = planner.as_ref().filter(|_| task.is_scan).map(|planner| (planner, scorecards.as_slice()));
            match self.prober.begin(&entry, scan, sealing.now) {
                Ok(begun) => {
                    sealing.journal(self.next_number, &Encoded::new(Kind::Probe, &begun.start)?)?;
                    scans -= usize::from(task.is_scan);
                    self.under_way.insert(self.next_number, UnderWay::new(task, &entry));
                    commit.begun.push((self.next_number, begun));
                    self.next_number = self.next_number.wrapping_add(1);
                }
                Err(failure) => commit.over.push((task.clone(), Probed::failed(entry, task.is_scan, failure))),
            }
        }
        Ok(())
    }

    fn planner(&self, sealing: &Sealing) -> Result<Planner> {
        let Workspace { folder, settings, .. } = &self.workspace;
        Ok(Planner {
            network: settings.probing.network,
            rubrics: sealing.store.rubrics()?,
            outside: settings.outside.clone(),
            scanner: Scanner::Catalog(folder.clone()),
        })
    }

    /// Acts on a commit that is durable.
    fn follow_up(&mut self, Commit { after, over, skipped, begun, fatal }: Commit) -> Result<Vec<(Probed, bool)>> {
        fatal.map_or(Ok(()), Err)?;
        // The send fails only if the probe no longer waits for it, which is harmless.
        after.waiting.into_iter().for_each(|stored| stored.send(()).unwrap_or(()));
        begun.into_iter().for_each(|(number, begun)| self.launch(number, begun));
        skipped.into_iter().try_for_each(|task| self.move_on(task, true))?;
        let told = over.into_iter().map(|(task, probed)| {
            self.station.errands.tell_probed(&task, &probed)?;
            if probed.is_scan && probed.dropped.is_none() {
                self.sharing.note_sealed(&task.slug, &self.queue);
            }
            let may_scan = probed.dropped.is_none() && !probed.entry.revision.listing.scorecards().is_empty();
            let is_errand = task.errand.is_some();
            self.move_on(task, may_scan).map(|()| (probed, is_errand))
        });
        told.collect()
    }

    fn launch(&mut self, number: u32, mut begun: Begun) {
        let Some(probe) = self.under_way.get_mut(&number) else { return };
        probe.began = Instant::now();
        let (prober, withdrawn) = (self.prober.clone(), probe.withdrawn.clone());
        let journal = Journal::new(number, self.mailbox.clone());
        begun.is_crowded = self.station.load.is_saturated();
        let probing = async move {
            let ended = AssertUnwindSafe(prober.probe(begun, &journal, &withdrawn)).catch_unwind().await;
            journal.end(ended.unwrap_or_else(|_| Err(anyhow!(CRASHED))));
        };
        self.running.spawn_on(probing, self.station.workers.next());
    }

    /// Takes a task from its probe to its scan, or else finishes it.
    fn move_on(&mut self, task: Task, may_scan: bool) -> Result<()> {
        if may_scan && !task.is_scan {
            self.queue.arrive(Task { is_scan: true, ..task });
            return Ok(());
        }
        self.own_tasks -= usize::from(task.errand.is_none());
        self.sharing.finish(&task.slug, &mut self.queue);
        self.queue.finish(&task.slug);
        self.station.errands.tell_finished(&task)
    }
}
