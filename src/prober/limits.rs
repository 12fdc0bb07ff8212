//! One probe's budget of time and bytes. Once either is used up, its remaining requests count as unanswered.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use sealgrade_model::http::{Cause, NoResponse};
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::service::Service;
use tokio::time::Instant;

use crate::net::transport::Failure;

pub(super) const REQUEST_TIME: Duration = Duration::from_secs(10);
pub(super) const SLOW_REQUEST_TIME: Duration = Duration::from_secs(60);
const PROBE_TIME: Duration = Duration::from_secs(600);
const PROBE_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct Budget {
    bytes: AtomicU64,
    clock: Mutex<Clock>,
}

/// Counts time only while some request is in flight, so that waits for pacing or for memory do not count.
#[derive(Default)]
struct Clock {
    spent: Duration,
    /// How many requests are in flight. It is negative while a POST and the stream that carries its reply are both
    /// paused.
    on_the_wire: isize,
    since: Option<Instant>,
}

/// A guard that, when dropped, undoes its change to the count of requests in flight.
pub(super) struct OnTheWire<'b>(&'b Budget, isize);

impl Budget {
    /// The time that is left.
    pub fn left(&self) -> Result<Duration, Failure> {
        self.read(0)?;
        let left = self.with_clock(|clock| PROBE_TIME.saturating_sub(clock.spent));
        if left.is_zero() { Err(out_of_budget("the probe had used up its time")) } else { Ok(left) }
    }

    /// Waits as long as a server asked, if the probe has that long.
    pub async fn wait(&self, time: Duration) -> Result<(), Failure> {
        if time.is_zero() {
            return Ok(());
        }
        if time >= self.left()? {
            return Err(out_of_budget("the server asked for a longer wait than the probe had time for"));
        }
        let _counted = self.start();
        tokio::time::sleep(time).await;
        Ok(())
    }

    pub fn start(&self) -> OnTheWire<'_> {
        self.with_clock(|clock| clock.on_the_wire += 1);
        OnTheWire(self, 1)
    }

    /// Stops counting a started request while it waits on our own side, until the guard is dropped.
    pub fn pause(&self) -> OnTheWire<'_> {
        self.with_clock(|clock| clock.on_the_wire -= 1);
        OnTheWire(self, -1)
    }

    pub fn read(&self, bytes: usize) -> Result<(), Failure> {
        let total = self.bytes.fetch_add(bytes as u64, Ordering::Relaxed) + bytes as u64;
        if total > PROBE_BYTES { Err(out_of_budget("the probe had read all that it may")) } else { Ok(()) }
    }

    fn with_clock<T>(&self, change: impl FnOnce(&mut Clock) -> T) -> T {
        let (mut clock, now) = (self.clock.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        let running = clock.since.filter(|_| clock.on_the_wire > 0).map_or(Duration::ZERO, |since| now - since);
        (clock.spent, clock.since) = (clock.spent + running, Some(now));
        change(&mut clock)
    }
}

impl Drop for OnTheWire<'_> {
    fn drop(&mut self) {
        self.0.with_clock(|clock| clock.on_the_wire -= self.1);
    }
}

/// How long one request may take. A large document, a model's answer and a search of a large index are slow.
pub(super) fn time_for(reader: Reader) -> Duration {
    let is_slow = match reader {
        Reader::Scan(ScanReader::Service { service, .. }) => {
            matches!(service, Service::CommonCrawl | Service::McpRegistry)
        }
        _ => reader.expects_openapi() || reader.asks_the_judge(),
    };
    if is_slow { SLOW_REQUEST_TIME } else { REQUEST_TIME }
}

fn out_of_budget(detail: &str) -> Failure {
    Failure::Vendor(NoResponse { cause: Cause::ProbeLimit, detail: detail.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_time_on_the_wire_counts_and_only_once() {
        let budget = Budget::default();
        tokio::time::sleep(PROBE_TIME).await;
        let side_by_side = (budget.start(), budget.start());
        tokio::time::sleep(PROBE_TIME / 2).await;
        drop(side_by_side);
        tokio::time::sleep(PROBE_TIME).await;
        assert_eq!(budget.left().unwrap(), PROBE_TIME / 2);
        let (_last, paused) = (budget.start(), budget.pause());
        tokio::time::sleep(PROBE_TIME).await;
        drop(paused);
        assert_eq!(budget.left().unwrap(), PROBE_TIME / 2);
        tokio::time::sleep(PROBE_TIME / 2).await;
        assert!(matches!(budget.left(), Err(Failure::Vendor(NoResponse { cause: Cause::ProbeLimit, .. }))));
    }

    #[tokio::test(start_paused = true)]
    async fn a_wait_counts_and_one_that_is_too_long_is_refused_at_once() {
        let budget = Budget::default();
        budget.wait(PROBE_TIME / 2).await.unwrap();
        assert!(budget.wait(PROBE_TIME / 2).await.is_err());
        assert_eq!(budget.left().unwrap(), PROBE_TIME / 2);
    }

    #[test]
    fn the_slow_indexes_get_a_minute() {
        let seconds = |service| time_for(Reader::Scan(ScanReader::Service { service, domain_labels: 2 })).as_secs();
        assert_eq!([Service::CommonCrawl, Service::McpRegistry, Service::Github].map(seconds), [60, 60, 10]);
    }

    #[test]
    fn nothing_is_asked_once_the_bytes_are_read() {
        let budget = Budget::default();
        assert!(budget.read(PROBE_BYTES as usize).is_ok() && budget.left().is_ok());
        assert!(budget.read(1).is_err() && budget.left().is_err());
    }
}
