//! The probes and scans that have yet to start. A listing has one task in hand at a time, and any others wait behind it.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

/// To probe one listing, and then to scan it if it names scorecards.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub slug: Slug,
    /// The probe is done, and only the scan is left.
    pub(super) is_scan: bool,
    /// Skip the probe, or the scan, if that is not due when its turn comes.
    pub(super) only_due: bool,
    pub(super) accepts_clock: bool,
    /// The number of the errand that it belongs to, if another command asked for it.
    #[serde(skip)]
    pub(super) errand: Option<usize>,
}

#[derive(Default)]
pub(super) struct Queue {
    /// These have yet to wait for their hosts.
    arrived: VecDeque<Task>,
    probes: VecDeque<Task>,
    scans: VecDeque<Task>,
    /// Has a key for each listing with a task in hand, here or under way.
    behind: HashMap<Slug, VecDeque<Task>>,
}

impl Task {
    pub fn new(slug: Slug, only_due: bool, accepts_clock: bool) -> Self {
        Self { slug, is_scan: false, only_due, accepts_clock, errand: None }
    }

    /// Somebody has asked for it by name, and is waiting.
    fn goes_first(&self) -> bool {
        self.errand.is_some() && !self.only_due
    }
}

impl Queue {
    pub fn add(&mut self, task: Task) {
        match self.behind.entry(task.slug.clone()) {
            Entry::Occupied(mut behind) => behind.get_mut().push_back(task),
            Entry::Vacant(none) => {
                none.insert(VecDeque::new());
                self.arrive(task);
            }
        }
    }

    /// Queues a task that is in hand for its next step.
    pub fn arrive(&mut self, task: Task) {
        push(&mut self.arrived, task);
    }

    pub fn next_arrived(&mut self) -> Option<Task> {
        self.arrived.pop_front()
    }

    pub fn make_ready(&mut self, task: Task) {
        push(if task.is_scan { &mut self.scans } else { &mut self.probes }, task);
    }

    pub fn has_ready(&self, scans_too: bool) -> bool {
        !self.probes.is_empty() || (scans_too && !self.scans.is_empty())
    }

    /// Scans come second, so that no letter waits for one.
    pub fn next_ready(&mut self, scans_too: bool) -> Option<Task> {
        self.probes.pop_front().or_else(|| self.scans.pop_front_if(|_| scans_too))
    }

    /// Ends the listing's task in hand, and takes up the next.
    pub fn finish(&mut self, slug: &Slug) {
        match self.behind.get_mut(slug).and_then(VecDeque::pop_front) {
            Some(next) => self.arrive(next),
            None => drop(self.behind.remove(slug)),
        }
    }

    pub fn has(&self, slug: &Slug) -> bool {
        self.behind.contains_key(slug)
    }

    /// How many listings have a task in hand.
    pub fn listings(&self) -> usize {
        self.behind.len()
    }
}

fn push(line: &mut VecDeque<Task>, task: Task) {
    if task.goes_first() { line.push_front(task) } else { line.push_back(task) }
}
