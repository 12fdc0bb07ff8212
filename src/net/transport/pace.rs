//! Pacing: requests to one host, or to one address, start at least an interval apart, with no burst.
//!
//! A request queues for its host first, and only the head of that queue waits for the addresses. So a host with a
//! backlog takes turns with other hosts on the same address, and delays no other host.
//!
//! A probe queues in the same way before it starts, one at a time for each host and address. The longer the queues, the
//! more slowly new probes join them, so only a few on one address are under way, however many are due.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep_until};

use super::SetupError;

const SLOWEST_RATE: f64 = 0.001;
const SMALLEST_SWEEP: usize = 256;
const LOOK_AGAIN: Duration = Duration::from_millis(100);

pub(super) struct Pacer {
    interval: Duration,
    table: Mutex<Table>,
}

#[derive(Default)]
pub(super) struct Attendance {
    _marks: Vec<Gate>,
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

    /// The one pacer of this process for this rate, so that probes and every other request keep to it together.
    pub(super) fn shared(requests_per_second: f64) -> Result<Arc<Self>, SetupError> {
        static PACERS: Mutex<BTreeMap<Duration, Arc<Pacer>>> = Mutex::new(BTreeMap::new());
        let pacer = Self::new(requests_per_second)?;
        Ok(PACERS.lock().unwrap_or_else(PoisonError::into_inner).entry(pacer.interval).or_insert(pacer.into()).clone())
    }

    /// Waits until these hosts, each with its addresses, can take another probe. It uses no request's turn.
    pub(super) async fn wait_for_room(&self, hosts: &[(&str, Vec<IpAddr>)]) {
        let keys: BTreeSet<_> = hosts.iter().flat_map(|(host, addresses)| keys_of(host, addresses)).collect();
        for key in keys {
            let mut lobby = self.pass(Key::Lobby(key.clone().into())).await;
            drop(self.pass(key).await);
            *lobby = Instant::now() + self.interval;
        }
    }

    /// Waits for a turn, and returns how long that took. A wait that is dropped uses no turn.
    pub(super) async fn wait(&self, host: &str, addresses: &[IpAddr]) -> Duration {
        if self.interval.is_zero() {
            return Duration::ZERO;
        }
        let start = Instant::now();
        // Taking gates in one order, host first, rules out deadlock.
        let keys = keys_of(host, addresses);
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

    /// Says, for as long as the result is kept, that a probe is under way at this host and these addresses.
    pub(super) fn attend(&self, host: &str, addresses: &[IpAddr]) -> Attendance {
        if self.interval.is_zero() {
            return Attendance::default();
        }
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        Attendance {
            _marks: keys_of(host, addresses).into_iter().map(|key| table.gate(Key::Attended(key.into()))).collect(),
        }
    }

    /// Like [`Self::wait`], but first lets every probe there end. Only one such request to a host joins the queue at a time,
    /// so a probe that starts later finds at most that one ahead of it. Returns false if the probes have not ended `within`
    /// that time.
    pub(super) async fn wait_behind_probes(&self, host: &str, addresses: &[IpAddr], within: Duration) -> bool {
        if self.interval.is_zero() {
            return true;
        }
        let asked_at = Instant::now();
        let _first_in_line = self.pass(Key::Behind(host.to_owned())).await;
        let is_attended = || {
            let table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
            let mut marks =
                keys_of(host, addresses).into_iter().filter_map(|key| table.gates.get(&Key::Attended(key.into())));
            marks.any(|mark| Arc::strong_count(mark) > 1)
        };
        while is_attended() {
            if asked_at.elapsed() >= within {
                return false;
            }
            tokio::time::sleep(LOOK_AGAIN).await;
        }
        self.wait(host, addresses).await;
        true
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

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key {
    Host(String),
    Address(IpAddr),
    /// Where probes wait to start.
    Lobby(Box<Key>),
    /// Nobody waits here. Each probe that is under way holds a reference to it.
    Attended(Box<Key>),
    /// Where the requests to a host that give way to probes wait for each other.
    Behind(String),
}

/// Any of the addresses may be the one dialed.
fn keys_of(host: &str, addresses: &[IpAddr]) -> BTreeSet<Key> {
    let addresses = addresses.iter().map(|address| Key::Address(address.to_canonical()));
    addresses.chain([Key::Host(host.trim_end_matches('.').to_owned())]).collect()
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
    async fn a_crowd_on_one_address_starts_a_few_at_a_time_and_wastes_few_turns() {
        const REQUESTS: u64 = 10;
        let (pacer, start, under_way) = (&Pacer::new(1.0).unwrap(), Instant::now(), &std::cell::Cell::new(0));
        let probe = |host: String, address: u8| async move {
            pacer.wait_for_room(&[(&host, addresses(&[address]))]).await;
            let (started, beside) = (start.elapsed().as_secs(), under_way.replace(under_way.get() + 1));
            join_all((0..REQUESTS).map(|_| async { pacer.wait(&host, &addresses(&[address])).await })).await;
            under_way.set(under_way.get() - 1);
            (started, beside)
        };
        let crowd = join_all((0..200).map(|number| probe(format!("crowd-{number}"), 1)));
        let (crowd, (elsewhere, _)) = tokio::join!(biased; crowd, probe("elsewhere".into(), 2));
        assert!(crowd.iter().all(|(_, beside)| *beside <= 2 * REQUESTS), "{crowd:?}");
        assert_eq!((elsewhere, start.elapsed().as_secs()), (0, 200 * REQUESTS - 1));
    }

    #[tokio::test(start_paused = true)]
    async fn requests_that_give_way_keep_the_pace_and_put_no_probe_back() {
        let after_the_probe = [Some(12), Some(13), Some(14)];
        let cases = [
            ("a", 2, 60, after_the_probe),
            ("b", 1, 60, after_the_probe),
            ("b", 2, 60, [Some(0), Some(1), Some(2)]),
            ("a", 1, 5, [None; 3]),
        ];
        for (host, address, patience, wanted) in cases {
            let (pacer, start) = (&Pacer::new(1.0).unwrap(), Instant::now());
            // The vendor takes 3 s over each answer, so most turns go unused.
            let probe = async {
                let (_attendance, mut sent) = (pacer.attend("a", &addresses(&[1])), Vec::new());
                for _ in 0..4 {
                    pacer.wait("a", &addresses(&[1])).await;
                    sent.push(start.elapsed().as_secs());
                    tokio::time::sleep(Duration::from_secs(3)).await;
                }
                sent
            };
            let behind = join_all((0..3).map(|_| async {
                let has_turn =
                    pacer.wait_behind_probes(host, &addresses(&[address]), Duration::from_secs(patience)).await;
                has_turn.then(|| start.elapsed().as_secs())
            }));
            assert_eq!(tokio::join!(biased; probe, behind), (vec![0, 3, 6, 9], wanted.to_vec()), "{host} at {address}");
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
