//! How many probes may be under way. A new probe is taken to be busy, and a few dozen of those fill the cores. One that
//! has lasted is waiting on its vendor, so it stops counting and another starts.

use std::time::{Duration, Instant};

use super::workers::Workers;
use crate::net::transport;

/// Probes start in batches, since each batch costs a commit: up to `MOST_BUSY` when no more than `FEW_BUSY` are left.
pub(super) const MOST_BUSY: usize = 96;
pub(super) const FEW_BUSY: usize = 52;
/// How long a probe counts as busy. While our own threads have no time to spare, one that lasts may be waiting for them.
const BUSY_FOR: Duration = Duration::from_millis(50);
const BUSY_FOR_WHEN_SATURATED: Duration = Duration::from_millis(800);
/// The share of its time that the busiest thread works when they are saturated, and over about how long that is averaged.
const SATURATED: f64 = 0.3;
const AVERAGED_OVER: Duration = Duration::from_millis(100);

const MAX_PROBES: u64 = 512;
/// How many file descriptors one probe of slow servers may need at once, and how many are reserved for the rest of the
/// program.
const FILES_PER_PROBE: u64 = 24;
const SPARE_FILES: u64 = 64;

pub(super) struct Load {
    pub max_probes: usize,
    working_share: f64,
    sampled_at: Instant,
    worked: Vec<Duration>,
}

impl Load {
    pub fn new() -> Self {
        let max_probes =
            (transport::raise_file_limit().saturating_sub(SPARE_FILES) / FILES_PER_PROBE).clamp(1, MAX_PROBES);
        Self { max_probes: max_probes as usize, working_share: 0.0, sampled_at: Instant::now(), worked: Vec::new() }
    }

    /// Scans queue for outside services that allow a request every few seconds, so they get only a part of the room.
    pub fn max_scans(&self) -> usize {
        self.max_probes.div_ceil(4)
    }

    pub fn is_saturated(&self) -> bool {
        self.working_share > SATURATED
    }

    pub fn busy_for(&self) -> Duration {
        if self.is_saturated() { BUSY_FOR_WHEN_SATURATED } else { BUSY_FOR }
    }

    pub fn sample(&mut self, workers: &Workers) {
        let elapsed = std::mem::replace(&mut self.sampled_at, Instant::now()).elapsed().max(Duration::from_millis(1));
        let share = workers.most_work_since(&mut self.worked).div_duration_f64(elapsed).min(1.0);
        self.working_share += (share - self.working_share) * elapsed.div_duration_f64(AVERAGED_OVER + elapsed);
    }
}
