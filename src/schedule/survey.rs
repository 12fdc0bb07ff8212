//! A summary of the catalog: which listings need the operator's attention, since when, and why.

use sealgrade_log::Time;
use sealgrade_method::policy::Times;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::listing::{Scorecard, Slug};
use sealgrade_verifier::catalog::{Attempt, Cause, Entry};
use sealgrade_verifier::release::why_no_score;
use serde::Serialize;

use crate::store::{ReplayFailures, Result, Store};

pub const RECENT_DAYS: i64 = 7;

#[derive(Default, Serialize)]
pub struct Survey {
    /// All listings, including delisted ones.
    pub listings: u64,
    pub cards: u64,
    pub delisted: u64,
    pub records: u64,
    /// The records after the last release.
    pub unpublished: u64,
    pub released_at: Option<Time>,
    pub next_due: Option<Time>,
    pub due: Group,
    pub pending: Group,
    /// Listings whose scan left no manifest score.
    pub off_the_board: Group,
    /// Cards whose latest probe did not settle.
    pub unsettled: Group,
    /// Listings whose latest probe found no endpoint at an interface's URL.
    pub missing_endpoints: Group,
    /// Listings whose latest probe lacks an answer because of a wall.
    pub walled: Group,
    /// Listings that name a page that is not there.
    pub pages_gone: Group,
    /// Listings whose latest probe or scan could not be replayed.
    pub interrupted: Group,
    /// Listings whose job may write, and succeeded with no key.
    pub writes: Group,
    pub stale: Group,
    pub paused: Group,
    /// Cards whose letter changed recently. Newest first, unlike the other groups. A card's first letter does not count
    /// as a change.
    pub changed: Group,
    /// When each card goes stale.
    #[serde(skip)]
    pub(super) fresh_until: Vec<Time>,
}

#[derive(Default, Serialize)]
pub struct Group {
    pub count: usize,
    pub listings: Vec<Item>,
}

#[derive(Serialize)]
pub struct Item {
    pub slug: Slug,
    pub since: Time,
    pub reason: String,
}

impl Survey {
    /// Each group names at most `shown` listings.
    pub fn of(store: &Store, shown: usize) -> Result<Self> {
        let (records, released, now, policy) =
            (store.log_size()?, store.released_size()?, store.now()?, store.policy()?);
        let mut survey = Self {
            records,
            unpublished: records.saturating_sub(released),
            released_at: store.release_at(released)?.map(|(at, _)| at),
            next_due: store.next_due()?,
            ..Self::default()
        };
        let rubrics = store.rubrics()?;
        for (slug, entry) in store.entries()? {
            survey.listings += 1;
            if entry.delisted.is_some() {
                survey.delisted += 1;
            } else {
                survey.add_schedule(store, &slug, &entry, &policy.times, now)?;
                entry.latest.iter().for_each(|latest| survey.add_trouble(&slug, latest));
                survey.add_card(&slug, &entry, &policy.times, now);
                survey.add_scan(&slug, &entry, &rubrics);
            }
        }
        let Self {
            due,
            pending,
            off_the_board,
            unsettled,
            interrupted,
            writes,
            stale,
            paused,
            changed,
            missing_endpoints,
            walled,
            pages_gone,
            ..
        } = &mut survey;
        changed.listings.sort_by_key(|item| std::cmp::Reverse(item.since));
        changed.listings.truncate(shown);
        for group in [
            due,
            pending,
            off_the_board,
            unsettled,
            interrupted,
            writes,
            stale,
            paused,
            missing_endpoints,
            walled,
            pages_gone,
        ] {
            group.listings.sort_by_key(|item| item.since);
            group.listings.truncate(shown);
        }
        Ok(survey)
    }

    fn add_schedule(&mut self, store: &Store, slug: &Slug, entry: &Entry, times: &Times, now: Time) -> Result<()> {
        let ReplayFailures { probe, scan } = store.note(slug.as_str())?.unwrap_or_default();
        if let Some((what, failure)) = probe.map(|it| ("probe", it)).or(scan.map(|it| ("scan", it))) {
            self.interrupted.add(slug, failure.at, format!("its {what}: {}", failure.reason));
        }
        if let Some(writes) = store.writes(entry)? {
            self.writes.add(slug, writes.at, writes.requests.join(", "));
        }
        if let Some(due) = store.due_times(entry, times)?.soonest().filter(|due| *due <= now) {
            let reason = entry.latest.as_ref().map(|latest| format!("last probed on {}", latest.at.date()));
            self.due.add(slug, due, reason.unwrap_or_else(|| "newly admitted".into()));
        }
        entry.paused.iter().for_each(|paused| self.paused.add(slug, paused.at, &paused.reason));
        Ok(())
    }

    fn add_trouble(&mut self, slug: &Slug, Attempt { at, trouble, .. }: &Attempt) {
        trouble.missing_endpoint.iter().for_each(|reason| self.missing_endpoints.add(slug, *at, reason));
        trouble.wall.iter().for_each(|reason| self.walled.add(slug, *at, reason));
        trouble.page_gone.iter().for_each(|reason| self.pages_gone.add(slug, *at, reason));
    }

    fn add_scan(&mut self, slug: &Slug, entry: &Entry, rubrics: &Rubrics) {
        let Some(scan) = entry.scan_for(Scorecard::Manifest).filter(|scan| scan.is_incomplete) else { return };
        if let Some(result) = scan.score(Scorecard::Manifest, rubrics).filter(|result| result.score.is_none()) {
            self.off_the_board.add(slug, scan.at, why_no_score(&result));
        }
    }

    fn add_card(&mut self, slug: &Slug, entry: &Entry, times: &Times, now: Time) {
        let Some(settled) = &entry.settled else {
            return self.pending.add(slug, entry.revision.admitted.at, entry.waiting_for().unwrap_or_default());
        };
        self.cards += 1;
        if let Some((at, reason)) =
            entry.latest.as_ref().and_then(|latest| Some((latest.at, latest.unsettled.as_ref()?)))
        {
            self.unsettled.add(slug, at, reason);
        }
        let fresh_until = settled.at.plus_seconds(times.fresh_for.into());
        self.fresh_until.push(fresh_until);
        if now > fresh_until {
            self.stale.add(slug, fresh_until, format!("based on a probe of {}", settled.at.date()));
        }
        if let [.., before, last] = entry.history.as_slice()
            && before.letter != last.letter
            && now.seconds_since(last.at) <= RECENT_DAYS * 86_400
        {
            let cause = match last.cause {
                Cause::First | Cause::Vendor => "the vendor",
                Cause::Listing => "the listing",
                Cause::Policy => "the policy",
                Cause::Correction => "the listing, by a correction,",
                Cause::Redaction => "the records, by a redaction, and perhaps the vendor",
                Cause::Method => "the method, and perhaps the vendor,",
            };
            self.changed.add(slug, last.at, format!("{} to {}, as {cause} changed", before.letter, last.letter));
        }
    }
}

impl Group {
    fn add(&mut self, slug: &Slug, since: Time, reason: impl Into<String>) {
        self.count += 1;
        self.listings.push(Item { slug: slug.clone(), since, reason: reason.into() });
    }
}
