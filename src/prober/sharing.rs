//! Sends one scan to a site, however many listings name it. One listing leads: the others' tasks wait until its task is
//! finished, and by then its scan has served them.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use sealgrade_model::edition::Edition;
use sealgrade_model::listing::{Scorecard, Slug};
use sealgrade_verifier::catalog::{Entry, may_be_added, site_of};
use sealgrade_verifier::site::signup_of;

use super::queue::{Queue, Task};
use crate::store::Store;

#[derive(Default)]
pub(super) struct Sharing {
    /// By the site's key.
    leaders: HashMap<String, Slug>,
    /// By the leader.
    led: HashMap<Slug, Led>,
    /// The listings whose task in hand has had its scan, under another listing.
    served: HashSet<Slug>,
    waiting: usize,
}

#[derive(Default)]
struct Led {
    /// More than one only if the leader was revised meanwhile.
    sites: Vec<String>,
    waiting: Vec<Task>,
    /// The listings that the leader's scan is for, once that has started.
    serves: Vec<Slug>,
}

impl Sharing {
    /// Returns the task with the scorecards to scan for, or keeps it until its site's leader is finished.
    pub fn take_turn(
        &mut self,
        task: Task,
        entry: &Entry,
        store: &Store,
        queue: &mut Queue,
    ) -> Result<Option<(Task, Vec<Scorecard>)>> {
        let (own, site) = (&entry.revision.listing, site_of(&entry.revision.listing).unwrap_or_default());
        if let Some(leader) = self.leaders.get(&site).filter(|leader| **leader != task.slug).cloned() {
            self.wait(task, leader, queue);
            return Ok(None);
        }
        let entries = store.sharing_a_site_with(&task.slug)?;
        let active = || entries.iter().filter(|entry| entry.may_be_probed()).map(|entry| &entry.revision.listing);
        // Only a listing that asks for a sign-up may have one. Its scan serves the others too, so it goes first.
        let signup = signup_of(own);
        let signs_up = || active().find(|other| queue.has(&other.slug) && signup_of(other).is_some());
        if let Some(leader) = signup.is_none().then(signs_up).flatten() {
            self.wait(task, leader.slug.clone(), queue);
            self.lead(&leader.slug, site);
            return Ok(None);
        }
        let served = active().filter(|other| signup_of(other).is_none_or(|pages| Some(pages) == signup));
        self.lead(&task.slug, site).serves = served.map(|other| other.slug.clone()).collect();
        let others = active().flat_map(|other| other.scorecards());
        let added = others.filter(|scorecard| may_be_added(**scorecard, Edition::CURRENT));
        let scorecards: BTreeSet<_> = own.scorecards().iter().chain(added).copied().collect();
        Ok(Some((task, scorecards.into_iter().collect())))
    }

    /// Call it when the leader's scan is in the log.
    pub fn note_sealed(&mut self, leader: &Slug, queue: &Queue) {
        let serves = self.led.get(leader).into_iter().flat_map(|led| &led.serves);
        self.served.extend(serves.filter(|slug| queue.has(slug)).cloned());
    }

    pub fn was_served(&self, slug: &Slug) -> bool {
        self.served.contains(slug)
    }

    /// Call it when the listing's task in hand is finished. The tasks that waited for it are ready again.
    pub fn finish(&mut self, slug: &Slug, queue: &mut Queue) {
        self.served.remove(slug);
        self.step_down(slug, queue);
    }

    /// How many tasks wait for a leader.
    pub fn waiting(&self) -> usize {
        self.waiting
    }

    fn lead(&mut self, leader: &Slug, site: String) -> &mut Led {
        self.leaders.insert(site.clone(), leader.clone());
        let led = self.led.entry(leader.clone()).or_default();
        led.sites.push(site);
        led
    }

    /// A task that waits leads nobody, so no two can wait for each other.
    fn wait(&mut self, task: Task, leader: Slug, queue: &mut Queue) {
        self.step_down(&task.slug, queue);
        self.led.entry(leader).or_default().waiting.push(task);
        self.waiting += 1;
    }

    fn step_down(&mut self, leader: &Slug, queue: &mut Queue) {
        let Led { sites, waiting, .. } = self.led.remove(leader).unwrap_or_default();
        sites.iter().for_each(|site| drop(self.leaders.remove(site)));
        self.waiting -= waiting.len();
        waiting.into_iter().for_each(|task| queue.make_ready(task));
    }
}
