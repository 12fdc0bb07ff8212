//! When a listing's next probe, and its next scan, are due.

use sealgrade_log::{Digest, Time};
use sealgrade_method::policy::Times;
use sealgrade_model::listing::Scorecard::Signup;

use super::Entry;

/// A retry is due this many seconds after the earliest time at which it could settle.
const RETRY_MARGIN: u64 = 60;
const LONGEST_RETRY_AFTER: u64 = 86_400;
/// A weekly probe is brought forward by less than `1 / JITTER_DIVISOR` of the week.
const JITTER_DIVISOR: u32 = 7;

impl Entry {
    /// A scan sends many requests, so retries of an incomplete scan back off until they are weekly again.
    pub fn scan_due_at(&self, times: &Times) -> Option<Time> {
        if !self.may_be_probed() || self.revision.listing.scorecards().is_empty() {
            return None;
        }
        let (scans, Some(current)) = (&self.scans, &self.scans.current) else {
            return Some(self.revision.admitted.at);
        };
        let latest = scans.retried_at.unwrap_or(current.at);
        // Another listing's sign-up came with this scan. That listing falls due first, so that one scan serves both again.
        let follows = current.observed.contains_key(&Signup) && self.scan_for(Signup).is_none();
        let weekly = u64::from(times.due_after - if follows { 0 } else { self.head_start(times) });
        let wait = if scans.was_incomplete() { back_off(times, scans.misses).min(weekly) } else { weekly };
        let sooner = scans.outdated_at.into_iter().chain(self.replies.reassessed_after(latest));
        let due = sooner.fold(latest.plus_seconds(wait), Time::min);
        Some(due.max(latest.plus_seconds(scans.retry_after.min(LONGEST_RETRY_AFTER))))
    }

    pub fn probe_due_at(&self, times: &Times) -> Option<Time> {
        if !self.may_be_probed() {
            return None;
        }
        let Some(latest) = &self.latest else { return Some(self.revision.admitted.at) };
        let due = if let Some(confirms_at) = latest.confirms_at {
            confirms_at.plus_seconds(RETRY_MARGIN)
        } else if latest.unsettled.is_some() {
            let retry = latest.at.plus_seconds(back_off(times, latest.misses).min(times.longest_retry.into()));
            latest.settles_at.map_or(retry, |settles_at| retry.min(settles_at.plus_seconds(RETRY_MARGIN)))
        } else if latest.on_silence {
            latest.at.plus_seconds(times.due_after_silence.into())
        } else {
            latest.at.plus_seconds((times.due_after - self.head_start(times)).into())
        };
        let corrected_at = self.open_correction().map(|correction| correction.at).filter(|at| *at > latest.at);
        let due = self.replies.due_at(latest.at).into_iter().chain(corrected_at).fold(due, Time::min);
        Some(due.max(latest.at.plus_seconds(latest.retry_after.min(LONGEST_RETRY_AFTER))))
    }

    /// How many seconds early the weekly probe comes. It is derived from the slug, so listings that were admitted
    /// together drift further apart every week.
    pub fn head_start(&self, times: &Times) -> u32 {
        let [a, b, c, d, ..] = *Digest::of(self.revision.listing.slug.as_str().as_bytes()).as_bytes();
        u32::from_be_bytes([a, b, c, d]).checked_rem(times.due_after / JITTER_DIVISOR).unwrap_or(0)
    }
}

fn back_off(times: &Times, misses: u32) -> u64 {
    u64::from(times.first_retry) << misses.saturating_sub(1).min(20)
}
