//! When a kind of work may next be tried. Each failure in a row doubles the wait.

use std::time::{Duration, Instant};

use crate::store::StoreError;
use crate::system::clock::Dispute;
use crate::workspace::Busy;

const FIRST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_secs(300);
/// Retrying is cheap, and the lock's holder may finish at any moment.
const LONGEST_WHEN_BUSY: Duration = Duration::from_secs(4);
/// For when each retry sends vendors requests whose results are thrown away, as with a wrong clock.
const LONGEST_AT_A_VENDORS_COST: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct Retry {
    failures: u32,
    not_before: Option<Instant>,
}

impl Retry {
    pub fn is_ready(&self) -> bool {
        self.not_before.is_none_or(|moment| moment <= Instant::now())
    }

    pub fn succeeded(&mut self, rest: Duration) {
        *self = Self { failures: 0, not_before: Instant::now().checked_add(rest) };
    }

    /// Returns the wait.
    pub fn failed(&mut self, error: &anyhow::Error) -> Duration {
        if error.is::<Dispute>() || matches!(error.downcast_ref(), Some(StoreError::Clock(_))) {
            return self.back_off(LONGEST, LONGEST_AT_A_VENDORS_COST);
        }
        self.back_off(FIRST, if error.is::<Busy>() { LONGEST_WHEN_BUSY } else { LONGEST })
    }

    /// The same for one listing's probe. A wrong clock needs a person to fix it, so that wait begins longer.
    pub fn put_off_a_listing(&mut self, disputes_the_clock: bool) -> Duration {
        self.back_off(if disputes_the_clock { LONGEST } else { FIRST }, LONGEST_AT_A_VENDORS_COST)
    }

    fn back_off(&mut self, first: Duration, longest: Duration) -> Duration {
        let wait = (first * (1 << self.failures.min(16))).min(longest);
        *self = Self { failures: self.failures.saturating_add(1), not_before: Some(Instant::now() + wait) };
        wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_to_five_minutes_and_a_success_resets_it() {
        let (mut retry, error) = (Retry::default(), anyhow::anyhow!("no room"));
        let waits: Vec<_> = (0..80).map(|_| retry.failed(&error).as_secs()).collect();
        assert_eq!(
            (&waits[..10], waits[79], retry.is_ready()),
            (&[1, 2, 4, 8, 16, 32, 64, 128, 256, 300][..], 300, false)
        );
        retry.succeeded(Duration::ZERO);
        assert_eq!((retry.is_ready(), retry.failed(&error).as_secs()), (true, 1));
    }
}
