//! When a kind of work may next be tried. Each failure in a row doubles the wait.

use std::time::{Duration, Instant};

use crate::store::StoreError;
use crate::workspace::Busy;

const FIRST: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_secs(300);
/// Retrying is cheap, and the lock's holder may finish at any moment.
const LONGEST_WHEN_BUSY: Duration = Duration::from_secs(4);
/// A wrong clock needs a person to fix it, and each retry sends vendors requests whose results are thrown away.
const LONGEST_WITH_A_WRONG_CLOCK: Duration = Duration::from_secs(3600);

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
        let (first, longest) = match error.downcast_ref() {
            Some(StoreError::Clock(_)) => (LONGEST, LONGEST_WITH_A_WRONG_CLOCK),
            _ if error.is::<Busy>() => (FIRST, LONGEST_WHEN_BUSY),
            _ => (FIRST, LONGEST),
        };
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
