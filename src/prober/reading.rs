//! Where bodies are parsed. A large one is loaded and parsed on a thread of its own, within limits that bound the memory.
//! A probe has one such thread at a time, so it never takes more than one core. Each size has its own lane, so huge
//! bodies delay no ordinary page.

use std::io;

use sealgrade_model::reading::MAX_BODY;
use tokio::sync::Mutex;

use crate::net::lane::{Lane, Permit, Usage};
use crate::net::spool::Spool;
use crate::net::transport::{Body, BodyLanes};

/// A body of up to this size is parsed where it is, which is quicker than handing it to a thread.
const IN_PLACE: usize = 64 << 10;
/// The largest body of each lane, and how many of them may be in memory at once. Parsing takes several times a body's size.
const SIZES: [(usize, usize); 5] = [(256 << 10, 6), (1 << 20, 3), (MAX_BODY, 2), (4 * MAX_BODY, 1), (usize::MAX, 1)];

/// The limits that all probes share.
pub(super) struct Lanes {
    arriving: BodyLanes,
    parsing: [Lane; SIZES.len()],
}

/// One probe's use of the lanes.
pub(super) struct Reading<'l> {
    lanes: &'l Lanes,
    usage: Usage,
    thread: Mutex<()>,
}

impl Default for Lanes {
    fn default() -> Self {
        Self { arriving: BodyLanes::default(), parsing: SIZES.map(|(_, at_once)| Lane::new(at_once)) }
    }
}

impl<'l> Reading<'l> {
    pub fn new(lanes: &'l Lanes) -> Self {
        Self { lanes, usage: Usage::default(), thread: Mutex::default() }
    }

    pub fn share(&self, body: &mut Body) {
        body.share(&self.lanes.arriving, &self.usage);
    }

    /// Runs `parse` on the bytes, for a result that is small.
    pub async fn parse<T: Send + 'static>(
        &self,
        bytes: Spool,
        parse: impl FnOnce(Vec<u8>) -> T + Send + 'static,
    ) -> io::Result<T> {
        Ok(self.parse_and_hold(bytes, parse).await?.0)
    }

    /// The same for a result that may be as large as the bytes. Keep the permit for as long as that takes memory.
    pub async fn parse_and_hold<T: Send + 'static>(
        &self,
        bytes: Spool,
        parse: impl FnOnce(Vec<u8>) -> T + Send + 'static,
    ) -> io::Result<(T, Option<Permit>)> {
        if bytes.size() <= IN_PLACE {
            return Ok((parse(bytes.load()?), None));
        }
        let lane = &self.lanes.parsing[SIZES.partition_point(|(largest, _)| *largest < bytes.size())];
        let _thread = self.thread.lock().await;
        let permit = lane.take(&self.usage, 1).await;
        // The permit goes with the work, which runs to its end even if the probe is dropped.
        tokio::task::spawn_blocking(move || Ok((parse(bytes.load()?), Some(permit)))).await?
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn readers_that_never_end_take_one_thread_a_probe_and_hold_up_no_other() {
        let (lanes, body) = (Lanes::default(), |size| Spool::from(vec![0; size]));
        let [greedy, also_greedy, ordinary] = [(); 3].map(|()| Reading::new(&lanes));
        let (entered, entries) = mpsc::channel();
        let (releases, stuck): (Vec<_>, Vec<_>) = [&greedy, &greedy, &greedy, &also_greedy]
            .map(|probe| {
                let ((release, released), entered) = (mpsc::channel::<()>(), entered.clone());
                (release, probe.parse(body(MAX_BODY), move |_| (entered.send(()), released.recv())))
            })
            .into_iter()
            .unzip();
        let others = async {
            for size in [100_000, 500_000, 2 * MAX_BODY] {
                assert_eq!(ordinary.parse(body(size), |bytes| bytes.len()).await.unwrap(), size);
            }
            assert_eq!((entries.iter().take(2).count(), entries.try_iter().count()), (2, 0));
            assert!(also_greedy.thread.try_lock().is_err() && greedy.thread.try_lock().is_err());
            drop(releases);
        };
        tokio::join!(biased; join_all(stuck), others);
        assert_eq!(entries.try_iter().count(), 2);
    }
}
