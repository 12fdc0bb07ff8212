//! Reads a response body up to its size limit, or up to the awaited message. Memory stays bounded however many probes
//! run, because a large body is spooled to disk until there is a permit to load it.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;
use std::time::Duration;

use sealgrade_model::edition::Edition;
use sealgrade_model::http::{Cause, NoResponse};
use sealgrade_model::reading::{Awaits, MAX_BODY, McpReader, Reader};
use sealgrade_readers::Awaiting;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

use super::limits::{Budget, OPENAPI_TIME, REQUEST_TIME};
use super::turns::Turns;
use crate::net::transport::{Body, Failure, WindowPool};

/// How many bytes any request may hold in memory without a permit.
const SMALL: usize = sealgrade_readers::FIRST_LOOK;
/// Spooling this many large bodies keeps the cores busy. One that takes longer than `BUSY_FOR` is waiting on its
/// server, so it stops counting and another one starts.
const BUSY_BODIES: usize = 4;
const BUSY_FOR: Duration = Duration::from_millis(500);

/// How many bodies of each size may be in memory at once.
pub(super) struct BodyPermits {
    /// Streams, which must be watched as they grow.
    watched: Arc<Semaphore>,
    /// Responses to a POST whose reply may come on an open stream. They have their own limit because that stream may
    /// already hold a `watched` permit, which it keeps until the POST ends.
    posted: Arc<Semaphore>,
    medium: Arc<Semaphore>,
    large: Arc<Semaphore>,
    /// Bodies that are being parsed, which takes several times their size.
    parsed: Semaphore,
    spooled: Turns,
    pub windows: WindowPool,
}

/// A body in memory, with its memory permit if it needs one.
#[derive(Default)]
pub(super) struct Collected {
    pub bytes: Vec<u8>,
    pub cut: bool,
    pub permit: Option<OwnedSemaphorePermit>,
}

/// A body that is being searched for a message, with the bytes that have arrived and not yet been consumed.
pub(super) struct Stream {
    body: Body,
    pending: Vec<u8>,
    answers_a_post: bool,
    permit: Option<OwnedSemaphorePermit>,
}

pub(super) struct Collector<'c> {
    pub body_permits: &'c BodyPermits,
    pub budget: &'c Budget,
}

impl Default for BodyPermits {
    fn default() -> Self {
        let lane = |width| Arc::new(Semaphore::new(width));
        Self {
            watched: lane(4),
            posted: lane(1),
            medium: lane(2),
            large: lane(1),
            parsed: Semaphore::new(2),
            spooled: Turns::new(BUSY_BODIES, BUSY_FOR),
            windows: WindowPool::default(),
        }
    }
}

impl BodyPermits {
    /// Works on `size` bytes on another thread, so that no other probe is held up.
    pub async fn work<T: Send + 'static>(
        &self,
        size: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<T> {
        // A very large body skips this limit: `large` already admits one at a time, and parsing it may take long.
        let _turn = if size <= 2 * MAX_BODY { self.parsed.acquire().await.ok() } else { None };
        tokio::task::spawn_blocking(work).await.map_err(io::Error::other)
    }
}

impl Stream {
    pub fn new(body: Body, reader: Reader) -> Self {
        let answers_a_post =
            matches!(reader, Reader::Mcp(McpReader { on_stream: true, awaits: Awaits::Response(_), .. }));
        Self { body, pending: Vec::new(), answers_a_post, permit: None }
    }

    /// Releases the stream's permit between requests. Without one it may not keep a large buffer, so it drops any large
    /// partial message, which nobody awaits any more.
    pub fn release_permit(mut self) -> Self {
        if self.permit.take().is_some() && self.pending.len() > SMALL {
            self.pending.clear();
        }
        self.pending.shrink_to_fit();
        self
    }
}

impl Collector<'_> {
    /// Reads until the awaited message arrives, and returns only that message. If it never does, returns all that was
    /// read.
    pub async fn watch(&self, stream: &mut Stream, mut awaiting: Awaiting) -> Result<Collected, Failure> {
        loop {
            let found;
            if stream.permit.is_none() {
                found = awaiting.found_in(&stream.pending);
            } else {
                let (pending, start) = (std::mem::take(&mut stream.pending), Instant::now());
                let search = self.body_permits.work(0, move || (awaiting.found_in(&pending), awaiting, pending));
                (found, awaiting, stream.pending) = search.await.map_err(Failure::Ours)?;
                stream.body.postpone_deadline(start.elapsed());
            }
            if let Some(message) = found.filter(|message| message.end <= MAX_BODY) {
                let rest = stream.pending.split_off(message.end);
                let mut bytes = std::mem::replace(&mut stream.pending, rest);
                bytes.drain(..message.start);
                return Ok(Collected { bytes, cut: false, permit: stream.permit.take() });
            }
            if stream.pending.len() > SMALL && stream.permit.is_none() {
                let lane = if stream.answers_a_post { &self.body_permits.posted } else { &self.body_permits.watched };
                stream.permit = self.wait(&mut stream.body, lane.clone().acquire_owned()).await.ok();
            }
            let cut = stream.pending.len() > MAX_BODY;
            match if cut { None } else { self.chunk(&mut stream.body).await? } {
                Some(chunk) => stream.pending.extend_from_slice(&chunk),
                None => {
                    stream.pending.truncate(MAX_BODY);
                    return Ok(Collected {
                        bytes: std::mem::take(&mut stream.pending),
                        cut,
                        permit: stream.permit.take(),
                    });
                }
            }
        }
    }

    /// The reply to a message that was posted to a 2024-11-05 endpoint.
    pub async fn reply_on(&self, stream: &mut Stream, awaits: Awaits) -> Result<Collected, Failure> {
        stream.body.extend_deadline(REQUEST_TIME);
        loop {
            match self.watch(stream, Awaiting::on_open_stream(awaits)).await? {
                message if message.cut || sealgrade_readers::holds_awaited(awaits, &message.bytes) => {
                    return Ok(message);
                }
                message if message.bytes.is_empty() => {
                    return Err(Failure::Vendor(NoResponse {
                        cause: Cause::Connection,
                        detail: "the event stream closed before the reply".into(),
                    }));
                }
                _ => {}
            }
        }
    }

    /// Reads a whole body. If it is over the limit, only [`Reader::cut_size`] bytes are returned, since the rest is of
    /// no use.
    pub async fn whole(&self, mut body: Body, reader: Reader, status: u16) -> Result<Collected, Failure> {
        let (mut bytes, cut_size) = (Vec::new(), reader.cut_size(Edition::CURRENT, status));
        while bytes.len() <= SMALL.min(cut_size) {
            match self.chunk(&mut body).await? {
                Some(chunk) => bytes.extend_from_slice(&chunk),
                None => return Ok(Collected { bytes, ..Collected::default() }),
            }
        }
        if bytes.len() > cut_size {
            bytes.truncate(cut_size);
            return Ok(Collected { bytes, cut: true, permit: None });
        }
        // The file is anonymous, so it disappears with the process.
        let mut file = tempfile::tempfile().map_err(spool_failure)?;
        file.write_all(&bytes).map_err(spool_failure)?;
        let (mut size, mut limit) = (bytes.len(), sealgrade_readers::body_limit(reader, status, &bytes));
        drop(bytes);
        let more_time = if reader.expects_openapi() { Duration::ZERO } else { OPENAPI_TIME - REQUEST_TIME };
        if limit == MAX_BODY {
            size = self.spool(&mut body, &mut file, size, MAX_BODY).await?;
            if size > MAX_BODY {
                limit = self.wait(&mut body, self.body_limit(&file, reader, status)).await.map_err(spool_failure)?;
            }
        }
        if limit > MAX_BODY {
            body.postpone_deadline(more_time);
            size = self.spool(&mut body, &mut file, size, limit).await?;
        }
        drop(body);

        let _paused = self.budget.pause();
        let cut = size > limit;
        let size = if cut { MAX_BODY } else { size };
        let lane = if size > MAX_BODY { &self.body_permits.large } else { &self.body_permits.medium };
        let permit = lane.clone().acquire_owned().await.ok();
        let bytes = self.body_permits.work(size, move || load(file, size)).await.flatten().map_err(spool_failure)?;
        Ok(Collected { bytes, cut, permit })
    }

    /// Adds to a file of `size` bytes until the body ends or passes `limit`, and returns the new size.
    async fn spool(&self, body: &mut Body, file: &mut File, mut size: usize, limit: usize) -> Result<usize, Failure> {
        let turn = self.wait(body, self.body_permits.spooled.take()).await;
        file.seek(io::SeekFrom::End(0)).map_err(spool_failure)?;
        let copy = async {
            while size <= limit
                && let Some(chunk) = self.chunk(body).await?
            {
                // This blocking write only reaches the page cache, which is quicker than handing it to another thread.
                file.write_all(&chunk).map_err(spool_failure)?;
                size += chunk.len();
            }
            Ok(size)
        };
        turn.spend(copy).await
    }

    async fn body_limit(&self, file: &File, reader: Reader, status: u16) -> io::Result<usize> {
        let file = file.try_clone()?;
        self.body_permits
            .work(MAX_BODY, move || Ok(sealgrade_readers::body_limit(reader, status, &load(file, MAX_BODY)?)))
            .await?
    }

    async fn chunk(&self, body: &mut Body) -> Result<Option<bytes::Bytes>, Failure> {
        if body.waits_for_windows() {
            let _paused = self.budget.pause();
            body.wait_for_windows().await;
        }
        let chunk = body.chunk().await?;
        self.budget.read(chunk.as_ref().map_or(0, bytes::Bytes::len)).map(|()| chunk)
    }

    /// Awaits something on our own side. The time is not the vendor's, so it counts against neither the request's
    /// deadline nor the probe's budget.
    async fn wait<T>(&self, body: &mut Body, ours: impl Future<Output = T>) -> T {
        let (_paused, start) = (self.budget.pause(), Instant::now());
        let outcome = ours.await;
        body.postpone_deadline(start.elapsed());
        outcome
    }
}

fn load(mut file: File, size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size)?;
    file.rewind()?;
    file.take(size as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn spool_failure(error: io::Error) -> Failure {
    let folder = std::env::temp_dir();
    let words = format!("a large body cannot be held in {} (TMPDIR names another folder): {error}", folder.display());
    Failure::Ours(io::Error::new(error.kind(), words))
}
