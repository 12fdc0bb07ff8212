//! A concurrency limit that slow work cannot clog: a task that runs past a set time releases its permit and keeps
//! running.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

#[derive(Clone)]
pub(super) struct Turns {
    free: Arc<Semaphore>,
    max_hold: Duration,
}

pub(super) struct Turn {
    permit: Option<OwnedSemaphorePermit>,
    max_hold: Duration,
}

impl Turns {
    pub fn new(at_once: usize, max_hold: Duration) -> Self {
        Self { free: Arc::new(Semaphore::new(at_once)), max_hold }
    }

    pub async fn take(&self) -> Turn {
        Turn { permit: self.free.clone().acquire_owned().await.ok(), max_hold: self.max_hold }
    }
}

impl Turn {
    /// The work is pinned by the caller, since moving it here would keep room for it twice.
    pub async fn spend<T>(self, mut work: impl Future<Output = T> + Unpin) -> T {
        if let Ok(done) = tokio::time::timeout(self.max_hold, &mut work).await {
            return done;
        }
        drop(self.permit);
        work.await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn slow_work_gives_its_turn_back() {
        let (turns, start) = (Turns::new(1, Duration::from_secs(1)), tokio::time::Instant::now());
        tokio::spawn(turns.take().await.spend(std::future::pending::<()>()));
        turns.take().await;
        assert_eq!(start.elapsed().as_secs(), 1);
    }
}
