//! Fixed-size pools for the resources that clients can make the server hold: connections, and memory for bodies. When a
//! pool is full, the connection that has kept the server waiting longest is evicted.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

/// How often a full pool looks for a connection to evict.
const EVICTION_INTERVAL: Duration = Duration::from_millis(20);

/// One connection. Each of its requests carries this as an extension.
pub(super) struct Client {
    pub address: IpAddr,
    pub closed: CancellationToken,
    /// The time from which the connection may be evicted. `None` while the server is working on its request.
    gives_way_at: Mutex<Option<Instant>>,
}

pub(super) struct Pool {
    size: u32,
    free: Arc<Semaphore>,
    /// Counts the reservations made, to number them. The first waiter in line holds this lock, so that only as many
    /// connections are evicted as that waiter needs.
    door: tokio::sync::Mutex<u64>,
    seated: Mutex<BTreeMap<u64, Arc<Client>>>,
}

/// A share of a pool, released when this is dropped.
pub(super) struct Reservation {
    pool: Arc<Pool>,
    number: u64,
    _share: OwnedSemaphorePermit,
}

impl Client {
    pub fn new(address: IpAddr) -> Arc<Self> {
        Arc::new(Self { address, closed: CancellationToken::new(), gives_way_at: Mutex::default() })
    }

    /// Records that the server is waiting for the client. The connection may be evicted once `grace` has passed.
    pub fn waiting_for_client(&self, grace: Duration) {
        *locked(&self.gives_way_at) = Some(Instant::now() + grace);
    }

    pub fn working(&self) {
        *locked(&self.gives_way_at) = None;
    }
}

impl Pool {
    pub fn new(size: u32) -> Arc<Self> {
        let free = Arc::new(Semaphore::new(size as usize));
        Arc::new(Self { size, free, door: tokio::sync::Mutex::new(0), seated: Mutex::default() })
    }

    /// Waits until `share` units of the pool are free, and reserves them. First come, first served.
    pub async fn enter(self: &Arc<Self>, client: &Arc<Client>, share: usize) -> Option<Reservation> {
        let share = u32::try_from(share).unwrap_or(u32::MAX).min(self.size);
        let mut entered = self.door.lock().await;
        let share = loop {
            if self.free.available_permits() < share as usize {
                self.close_one();
            }
            if let Ok(taken) = timeout(EVICTION_INTERVAL, self.free.clone().acquire_many_owned(share)).await {
                break taken.ok()?;
            }
        };
        *entered += 1;
        locked(&self.seated).insert(*entered, client.clone());
        Some(Reservation { pool: self.clone(), number: *entered, _share: share })
    }

    fn close_one(&self) {
        let (seated, now) = (locked(&self.seated), Instant::now());
        let open = seated.values().filter(|client| !client.closed.is_cancelled());
        let overdue =
            open.filter_map(|client| locked(&client.gives_way_at).filter(|at| *at <= now).map(|at| (at, client)));
        if let Some((_, client)) = overdue.min_by_key(|(at, _)| *at) {
            client.closed.cancel();
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        locked(&self.pool.seated).remove(&self.number);
    }
}

/// Wraps bytes so that `held`, a reservation or a permit, is released only when the last reference to them is dropped.
pub(super) fn holding(bytes: Vec<u8>, held: impl Send + 'static) -> Bytes {
    struct Holding<T> {
        bytes: Vec<u8>,
        _held: T,
    }
    impl<T> AsRef<[u8]> for Holding<T> {
        fn as_ref(&self) -> &[u8] {
            &self.bytes
        }
    }
    Bytes::from_owner(Holding { bytes, _held: held })
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_longest_idle_gives_way_and_one_that_is_being_served_never_does() {
        let (pool, clients) = (Pool::new(3), [(); 4].map(|()| Client::new([127, 0, 0, 1].into())));
        for (client, grace) in clients.iter().zip([None, Some(2), Some(1)]) {
            grace.into_iter().for_each(|seconds| client.waiting_for_client(Duration::from_secs(seconds)));
            let (reservation, client) = (pool.enter(client, 1).await, client.clone());
            tokio::spawn(async move { (client.closed.cancelled().await, drop(reservation)) });
        }
        let started = Instant::now();
        assert!(pool.enter(&clients[3], 1).await.is_some());
        assert_eq!(started.elapsed().as_secs(), 1);
        assert_eq!(clients.map(|client| client.closed.is_cancelled()), [false, false, true, false]);
    }
}
