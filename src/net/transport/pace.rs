//! Pacing: requests to one host, or to one address, start at least an interval apart, with no burst.
//!
//! A request queues for its host first, and only the head of that queue waits for the addresses. So a host with a
//! backlog takes turns with other hosts on the same address, and delays no other host.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep_until};

use super::SetupError;

const SLOWEST_RATE: f64 = 0.001;
const SMALLEST_SWEEP: usize = 256;

pub(super) struct Pacer {
    interval: Duration,
    table: Mutex<Table>,
}

impl Pacer {
    pub(super) fn new(requests_per_second: f64) -> Result<Self, SetupError> {
        let interval = match requests_per_second {
            0.0 => Duration::ZERO,
            rate if rate >= SLOWEST_RATE => Duration::from_secs_f64(rate.recip()),
            rate => return Err(SetupError::Rate(rate)),
        };
        Ok(Self { interval, table: Mutex::default() })
    }

    /// Waits for a turn, and returns how long that took. A wait that is dropped uses no turn.
    pub(super) async fn wait(&self, host: &str, addresses: &[IpAddr]) -> Duration {
        if self.interval.is_zero() {
            return Duration::ZERO;
        }
        let start = Instant::now();
        // Any of the addresses may be the one dialed. Taking gates in one order, host first, rules out deadlock.
        let mut keys: Vec<Key> = addresses.iter().map(|address| Key::Address(address.to_canonical())).collect();
        keys.push(Key::Host(host.trim_end_matches('.').to_owned()));
        keys.sort();
        keys.dedup();
        let mut gates = Vec::with_capacity(keys.len());
        for key in keys {
            gates.push(self.pass(key).await);
        }
        let now = Instant::now();
        for gate in &mut gates {
            **gate = now + self.interval;
        }
        now - start
    }

    async fn pass(&self, key: Key) -> OwnedMutexGuard<Instant> {
        let gate = self.table.lock().unwrap_or_else(PoisonError::into_inner).gate(key);
        let opens = gate.lock_owned().await;
        if *opens > Instant::now() {
            sleep_until(*opens).await;
        }
        opens
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key {
    Host(String),
    Address(IpAddr),
}

/// When the next request may start. Its lock is the queue: first come, first served.
type Gate = Arc<tokio::sync::Mutex<Instant>>;

#[derive(Default)]
struct Table {
    gates: HashMap<Key, Gate>,
    sweep_at: usize,
}

impl Table {
    fn gate(&mut self, key: Key) -> Gate {
        let now = Instant::now();
        if self.gates.len() >= self.sweep_at {
            // Forget a gate that is open and has no waiters: a new one would behave the same.
            self.gates.retain(|_, gate| Arc::get_mut(gate).is_none_or(|unused| *unused.get_mut() > now));
            self.sweep_at = SMALLEST_SWEEP.max(2 * self.gates.len());
        }
        Arc::clone(self.gates.entry(key).or_insert_with(|| Arc::new(now.into())))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use futures_util::future::join_all;

    use super::*;

    fn addresses(last_bytes: &[u8]) -> Vec<IpAddr> {
        last_bytes.iter().map(|last| IpAddr::from([127, 0, 0, *last])).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn each_host_and_each_address_takes_turns() {
        // Requests that all arrive at once: a host, its addresses, and the second at which it may start.
        let cases: [&[(&str, &[u8], u64)]; 5] = [
            &[("a", &[1], 0), ("a", &[2], 1), ("a.", &[3], 2)],
            &[("a", &[1], 0), ("b", &[1], 1), ("c", &[2, 1], 2)],
            &[("a", &[1, 2], 0), ("b", &[2, 1], 1), ("c", &[1, 2, 2], 2)],
            &[("a", &[1], 0), ("a", &[1], 1), ("a", &[1], 2), ("b", &[2], 0)],
            &[("a", &[1], 0), ("a", &[1], 2), ("a", &[1], 3), ("a", &[1], 4), ("b", &[1], 1)],
        ];
        for requests in cases {
            let pacer = &Pacer::new(1.0).unwrap();
            let waits = requests.iter().map(|(host, at, _)| async { pacer.wait(host, &addresses(at)).await.as_secs() });
            let expected: Vec<u64> = requests.iter().map(|request| request.2).collect();
            assert_eq!(join_all(waits).await, expected, "{requests:?}");
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_dropped_wait_uses_no_turn_and_a_rest_earns_no_burst() {
        let pacer = Pacer::new(1.0).unwrap();
        pacer.wait("a", &[]).await;
        assert_eq!(pacer.wait("a", &[]).now_or_never(), None);
        assert_eq!(pacer.wait("a", &[]).await.as_secs(), 1);
        tokio::time::advance(Duration::from_secs(60)).await;
        assert_eq!(pacer.wait("a", &[]).await.as_secs(), 0);
        assert_eq!(pacer.wait("a", &[]).await.as_secs(), 1);
    }

    #[tokio::test(start_paused = true)]
    async fn the_table_forgets_only_hosts_whose_turn_has_come() {
        let pacer = Pacer::new(1.0).unwrap();
        for round in 0..20 {
            for host in 0..300 {
                pacer.wait(&format!("{round}.{host}"), &[]).await;
            }
            assert_eq!(pacer.wait(&format!("{round}.0"), &[]).await.as_secs(), 1);
        }
        assert!(pacer.table.lock().unwrap().gates.len() <= 600);
    }

    #[test]
    fn a_rate_is_zero_or_sensibly_positive() {
        let cases =
            [(0.0, true), (0.5, true), (f64::INFINITY, true), (-1.0, false), (1e-300, false), (f64::NAN, false)];
        for (rate, valid) in cases {
            assert_eq!(Pacer::new(rate).is_ok(), valid, "{rate}");
        }
    }
}
