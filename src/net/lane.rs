//! A concurrency limit that is fair between probes. A free permit goes to the waiting probe that has held permits for the
//! least time so far, so one that needs little is never queued behind those that need much.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;

/// How long one probe has held permits, of any lane, in microseconds.
#[derive(Clone, Default)]
pub struct Usage(Arc<AtomicU64>);

#[derive(Clone)]
pub struct Lane(Arc<Shared>);

/// Given back when it is dropped, and then added to its probe's usage.
pub struct Permit {
    lane: Lane,
    usage: Usage,
    count: usize,
    since: Instant,
}

struct Shared {
    queue: Mutex<Queue>,
    joined: Notify,
}

struct Queue {
    free: usize,
    /// In order of arrival.
    waiting: Vec<Waiter>,
}

struct Waiter {
    usage: Usage,
    count: usize,
    grant: oneshot::Sender<Permit>,
}

impl Usage {
    fn microseconds(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Lane {
    pub fn new(permits: usize) -> Self {
        let queue = Mutex::new(Queue { free: permits, waiting: Vec::new() });
        Self(Arc::new(Shared { queue, joined: Notify::new() }))
    }

    /// Waits for `count` permits, which must be no more than the lane has.
    pub async fn take(&self, usage: &Usage, count: usize) -> Permit {
        loop {
            let (grant, granted) = oneshot::channel();
            self.queue().waiting.push(Waiter { usage: usage.clone(), count, grant });
            self.hand_out();
            self.0.joined.notify_waiters();
            if let Ok(permit) = granted.await {
                return permit;
            }
        }
    }

    /// The permits, if they are free and nobody waits.
    pub fn try_take(&self, usage: &Usage, count: usize) -> Option<Permit> {
        let mut queue = self.queue();
        queue.free = queue.free.checked_sub(count).filter(|_| queue.waiting.is_empty())?;
        Some(self.permit(usage.clone(), count))
    }

    fn hand_out(&self) {
        while let Some(Waiter { usage, count, grant }) = self.next_served() {
            // If the waiter has just left, dropping the permit gives it back.
            drop(grant.send(self.permit(usage, count)));
        }
    }

    fn next_served(&self) -> Option<Waiter> {
        let mut queue = self.queue();
        queue.waiting.retain(|waiter| !waiter.grant.is_closed());
        let (at, next) = queue.waiting.iter().enumerate().min_by_key(|(_, waiter)| waiter.usage.microseconds())?;
        queue.free = queue.free.checked_sub(next.count)?;
        Some(queue.waiting.remove(at))
    }

    fn least_usage_waiting(&self) -> Option<u64> {
        let queue = self.queue();
        queue.waiting.iter().filter(|waiter| !waiter.grant.is_closed()).map(|waiter| waiter.usage.microseconds()).min()
    }

    fn permit(&self, usage: Usage, count: usize) -> Permit {
        Permit { lane: self.clone(), usage, count, since: Instant::now() }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Permit {
    /// Returns once anybody waits for the lane.
    pub async fn wanted(&self) {
        loop {
            let joined = self.lane.0.joined.notified();
            if self.lane.least_usage_waiting().is_some() {
                return;
            }
            joined.await;
        }
    }

    /// Whether a probe waits that has used less than this permit's.
    pub fn is_owed_to_another(&self) -> bool {
        self.lane.least_usage_waiting().is_some_and(|least| least < self.usage.microseconds() + self.microseconds())
    }

    fn microseconds(&self) -> u64 {
        self.since.elapsed().as_micros() as u64
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.usage.0.fetch_add(self.microseconds(), Ordering::Relaxed);
        self.lane.queue().free += self.count;
        self.lane.hand_out();
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::time::Duration;

    use futures_util::FutureExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_probe_that_has_used_least_goes_first() {
        let (lane, heavy, light) = (Lane::new(1), Usage::default(), Usage::default());
        let held = lane.take(&heavy, 1).await;
        tokio::time::advance(Duration::from_secs(1)).await;
        let (mut again, mut newcomer) = (pin!(lane.take(&heavy, 1)), pin!(lane.take(&light, 1)));
        assert!(held.wanted().now_or_never().is_none() && !held.is_owed_to_another());
        assert!(again.as_mut().now_or_never().is_none() && newcomer.as_mut().now_or_never().is_none());
        assert!(held.wanted().now_or_never().is_some() && held.is_owed_to_another());

        drop(held);
        assert!(again.as_mut().now_or_never().is_none());
        drop(newcomer.await);
        drop(again.await);
    }

    #[tokio::test]
    async fn a_waiter_that_leaves_takes_no_permit_with_it() {
        let (lane, usage) = (Lane::new(3), Usage::default());
        let held = lane.take(&usage, 2).await;
        let mut granted_too_late = Box::pin(lane.take(&usage, 3));
        assert!(lane.take(&usage, 2).now_or_never().is_none() && granted_too_late.as_mut().now_or_never().is_none());
        assert!(lane.try_take(&usage, 1).is_none());
        drop((held, granted_too_late));
        assert!(lane.try_take(&usage, 3).is_some());
    }
}
