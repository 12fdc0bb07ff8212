//! Rate limits on posts, for each client and for all together. Each allows a burst, then one request per interval.
//!
//! A client is stored only once one of its requests is allowed, and only until its burst has refilled. So the overall
//! limit also bounds the memory.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use crate::serve::caller::client;

const EACH: Rate = Rate { burst: 30, interval: Duration::from_secs(10) };
const ALL: Rate = Rate { burst: 300, interval: Duration::from_millis(500) };

/// Each `Instant` is the time at which that burst allowance will be full again.
pub(super) struct Limits {
    clients: BTreeMap<IpAddr, Instant>,
    all: Instant,
}

struct Rate {
    burst: u32,
    interval: Duration,
}

impl Limits {
    pub fn new(now: Instant) -> Self {
        Self { clients: BTreeMap::new(), all: now }
    }

    /// Counts a request, or returns how many seconds to wait. A refused request counts against neither limit.
    pub fn admit(&mut self, peer: IpAddr, now: Instant) -> Result<(), u64> {
        let client = client(peer);
        let own = EACH.spend(self.clients.get(&client).copied().unwrap_or(now), now)?;
        self.all = ALL.spend(self.all, now)?;
        self.clients.retain(|_, whole_at| *whole_at > now);
        self.clients.insert(client, own);
        Ok(())
    }
}

impl Rate {
    fn spend(&self, whole_at: Instant, now: Instant) -> Result<Instant, u64> {
        let whole_at = whole_at.max(now) + self.interval;
        match whole_at.duration_since(now).saturating_sub(self.interval * self.burst) {
            Duration::ZERO => Ok(whole_at),
            wait => Err(wait.as_secs() + u64::from(wait.subsec_nanos() > 0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_is_an_ipv4_address_or_an_ipv6_network() {
        let cases = [
            ("192.0.2.1", "192.0.2.1", Err(10)),
            ("192.0.2.1", "::ffff:192.0.2.1", Err(10)),
            ("2001:db8::1", "2001:db8::ffff:0:0:2", Err(10)),
            ("192.0.2.1", "192.0.2.2", Ok(())),
            ("::ffff:192.0.2.1", "::ffff:192.0.2.2", Ok(())),
            ("2001:db8::1", "2001:db8:0:1::1", Ok(())),
        ];
        for (first, second, want) in cases {
            let now = Instant::now();
            let mut limits = Limits::new(now);
            let taken = (0..1000).filter(|_| limits.admit(first.parse().unwrap(), now).is_ok()).count();
            assert_eq!((taken, limits.admit(second.parse().unwrap(), now)), (30, want), "{first}, {second}");
            assert_eq!(limits.admit(first.parse().unwrap(), now + EACH.interval), Ok(()));
        }
    }

    #[test]
    fn many_clients_share_one_limit_and_bounded_memory() {
        let start = Instant::now();
        let (mut limits, mut taken) = (Limits::new(start), 0);
        for number in 0..=100_000 {
            let now = start + Duration::from_millis(10) * number;
            taken += usize::from(limits.admit(IpAddr::V4(number.into()), now).is_ok());
            assert!(limits.clients.len() <= 900);
        }
        assert_eq!(taken, 300 + 2000);
    }
}
