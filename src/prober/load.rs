//! How many probes may be under way. A new probe is taken to be busy, and some dozens of those fill the cores. One that
//! has lasted is waiting on its vendor, so it stops counting and another starts.

use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use crate::net::transport;

/// Probes start in batches, since each batch costs a commit: up to `MOST_BUSY` when no more than `FEW_BUSY` are left.
pub(super) const MOST_BUSY: usize = 96;
pub(super) const FEW_BUSY: usize = 32;
const BUSY_FOR: Duration = Duration::from_millis(200);
/// While our own threads have no time to spare, a probe that lasts may be waiting for them.
const BUSY_FOR_WHEN_SATURATED: Duration = Duration::from_millis(800);
const SATURATED: f64 = 0.6;
const SAMPLE: Duration = Duration::from_millis(100);

const MAX_PROBES: u64 = 512;
/// How many file descriptors one probe of slow servers may need at once, and how many are reserved for the rest of the
/// program.
const FILES_PER_PROBE: u64 = 24;
const SPARE_FILES: u64 = 64;

pub(super) struct Load {
    pub max_probes: usize,
    /// How long a new probe counts as busy.
    pub busy_for: Duration,
    runtime: Handle,
    sampled_at: Instant,
    worked: Duration,
}

impl Load {
    pub fn new(runtime: Handle) -> Self {
        let max_probes =
            (transport::raise_file_limit().saturating_sub(SPARE_FILES) / FILES_PER_PROBE).clamp(1, MAX_PROBES);
        let worked = worked(&runtime);
        Self { max_probes: max_probes as usize, busy_for: BUSY_FOR, runtime, sampled_at: Instant::now(), worked }
    }

    /// Scans queue for outside services that allow a request every few seconds, so they get only a part of the room.
    pub fn max_scans(&self) -> usize {
        self.max_probes.div_ceil(4)
    }

    pub fn sample(&mut self) {
        let elapsed = self.sampled_at.elapsed();
        if elapsed >= SAMPLE {
            let before = std::mem::replace(&mut self.worked, worked(&self.runtime));
            let is_saturated = self.worked.saturating_sub(before) > elapsed.mul_f64(SATURATED);
            self.busy_for = if is_saturated { BUSY_FOR_WHEN_SATURATED } else { BUSY_FOR };
            self.sampled_at = Instant::now();
        }
    }
}

/// How long the average worker thread has been at work.
fn worked(runtime: &Handle) -> Duration {
    let metrics = runtime.metrics();
    let workers = metrics.num_workers();
    (0..workers).map(|worker| metrics.worker_total_busy_duration(worker)).sum::<Duration>() / workers.max(1) as u32
}
