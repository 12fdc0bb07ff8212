//! The threads that probes run on. Each has a runtime of its own, so a probe and its connections stay on one thread, and
//! its tasks run in the order in which they became ready. Like work thus comes in batches, which suits the processor's
//! caches: Tokio's scheduler for many threads runs the task that was woken last, and takes about a quarter longer here.

use std::time::Duration;

use anyhow::Result;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// More would only wait for the one thread that seals.
const MAX_THREADS: usize = 4;

pub(super) struct Workers {
    /// Never empty.
    threads: Vec<Worker>,
    next: usize,
}

struct Worker {
    handle: Handle,
    /// The thread ends when this is dropped.
    _alive: oneshot::Sender<()>,
}

impl Workers {
    pub fn start(max_probes: usize) -> Result<Self> {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(max_probes).clamp(1, MAX_THREADS);
        Ok(Self { threads: (0..threads).map(|_| Worker::start()).collect::<Result<_>>()?, next: 0 })
    }

    /// Each of them in turn.
    pub fn next(&mut self) -> &Handle {
        self.next = (self.next + 1) % self.threads.len();
        &self.threads[self.next].handle
    }

    /// How long the busiest has been at work since `before`, which is brought up to date.
    pub fn most_work_since(&self, before: &mut Vec<Duration>) -> Duration {
        let now = self.threads.iter().map(|worker| worker.handle.metrics().worker_total_busy_duration(0)).collect();
        let before = std::mem::replace(before, now).into_iter().zip(&*before);
        before.map(|(before, now)| now.saturating_sub(before)).max().unwrap_or_default()
    }
}

impl Worker {
    fn start() -> Result<Self> {
        let (runtime, (alive, dropped)) = (Builder::new_current_thread().enable_all().build()?, oneshot::channel());
        let handle = runtime.handle().clone();
        std::thread::Builder::new().name("probes".into()).spawn(move || {
            runtime.block_on(dropped).unwrap_or(());
            // A body may still be being parsed for a probe that was given up, and nothing needs the result.
            runtime.shutdown_background();
        })?;
        Ok(Self { handle, _alive: alive })
    }
}
