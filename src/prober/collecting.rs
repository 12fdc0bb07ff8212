//! Reads a response body up to its size limit, or up to the awaited message. A large body is spooled to disk as it comes,
//! and loaded only to be parsed. So memory stays bounded, and nothing that probes share is held while a server is slow.

use std::time::Duration;

use sealgrade_model::edition::Edition;
use sealgrade_model::http::{Cause, NoResponse};
use sealgrade_model::reading::{Awaits, MAX_BODY, Reader};
use sealgrade_readers::{Awaiting, FIRST_LOOK};
use tokio::time::{Instant, timeout_at};

use super::limits::{Budget, REQUEST_TIME, SLOW_REQUEST_TIME};
use super::reading::Reading;
use crate::net::spool::Spool;
use crate::net::transport::{Body, Failure};

/// A stream on disk is searched from its start each time. After a search, its bytes gather for this many times as long as
/// that took, so that a stream that drips takes little of a core.
const SEARCH_REST_FACTOR: u32 = 4;
const SHORTEST_SEARCH_REST: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Collected {
    pub bytes: Spool,
    pub cut: bool,
}

/// A body that is being searched for a message, with the bytes that have arrived and not yet been consumed.
pub(super) struct Stream {
    body: Body,
    pending: Spool,
}

#[derive(Clone, Copy)]
pub(super) struct Collector<'c> {
    pub reading: &'c Reading<'c>,
    pub budget: &'c Budget,
}

impl Stream {
    pub fn new(body: Body) -> Self {
        Self { body, pending: Spool::default() }
    }

    /// For a stream that stays open between requests.
    pub fn set_aside(mut self) -> Self {
        self.body.set_aside();
        self
    }
}

impl Collector<'_> {
    /// Reads until the awaited message arrives, and returns only that message. If it never does, returns all that was
    /// read. `awaiting` begins a search.
    pub async fn watch(&self, stream: &mut Stream, awaiting: impl Fn() -> Awaiting) -> Result<Collected, Failure> {
        let (mut in_memory, mut flow) = (Some(awaiting()), Ok(true));
        loop {
            let search_began = Instant::now();
            let (found, rest) = match (stream.pending.in_memory(), &mut in_memory) {
                (Some(bytes), Some(search)) => (search.found_in(bytes), Duration::ZERO),
                _ => {
                    // A search holds a copy of the event that it has reached, so none is kept in the meantime.
                    in_memory = None;
                    let (bytes, mut search) = (stream.pending.slice(0..MAX_BODY), awaiting());
                    let found = self.parse(&mut stream.body, bytes, move |bytes| search.found_in(&bytes)).await?;
                    (found, (search_began.elapsed() * SEARCH_REST_FACTOR).max(SHORTEST_SEARCH_REST))
                }
            };
            if let Some(message) = found {
                let bytes = stream.pending.slice(message.clone());
                stream.pending = stream.pending.slice(message.end..usize::MAX);
                return Ok(Collected { bytes, cut: false });
            }
            let cut = stream.pending.size() > MAX_BODY;
            if cut || !flow? {
                return Ok(Collected { bytes: std::mem::take(&mut stream.pending).slice(0..MAX_BODY), cut });
            }
            flow = self.read_on(stream, rest).await;
        }
    }

    /// The reply to a message that was posted to a 2024-11-05 endpoint.
    pub async fn reply_on(&self, stream: &mut Stream, awaits: Awaits) -> Result<Collected, Failure> {
        stream.body.extend_deadline(REQUEST_TIME);
        let reply = async {
            loop {
                let message = self.watch(stream, || Awaiting::on_open_stream(awaits)).await?;
                if message.bytes.size() == 0 {
                    let detail = "the event stream closed before the reply".into();
                    return Err(Failure::Vendor(NoResponse { cause: Cause::Connection, detail }));
                }
                let holds = move |bytes: Vec<u8>| sealgrade_readers::holds_awaited(awaits, &bytes);
                if message.cut || self.parse(&mut stream.body, message.bytes.slice(0..MAX_BODY), holds).await? {
                    return Ok(message);
                }
            }
        };
        let reply = reply.await;
        // The POST may be answered much later.
        stream.body.set_aside();
        reply
    }

    /// Reads a whole body. If it is over the limit, only [`Reader::cut_size`] bytes are returned, since the rest is of
    /// no use.
    pub async fn whole(&self, mut body: Body, reader: Reader, status: u16) -> Result<Collected, Failure> {
        let (mut start, cut_size) = (Vec::new(), reader.cut_size(Edition::CURRENT, status));
        while start.len() <= FIRST_LOOK.min(cut_size) {
            match self.chunk(&mut body).await? {
                Some(chunk) => start.extend_from_slice(&chunk),
                None => return Ok(Collected { bytes: start.into(), cut: false }),
            }
        }
        if start.len() > cut_size {
            start.truncate(cut_size);
            return Ok(Collected { bytes: start.into(), cut: true });
        }
        let body_limit = move |start: Vec<u8>| sealgrade_readers::body_limit(reader, status, &start);
        let mut bytes = Spool::default();
        bytes.push(&start).map_err(Failure::Ours)?;
        let mut limit = body_limit(start);
        if limit == MAX_BODY {
            self.spool(&mut body, &mut bytes, MAX_BODY).await?;
            if bytes.size() > MAX_BODY {
                limit = self.parse(&mut body, bytes.slice(0..MAX_BODY), body_limit).await?;
            }
        }
        if limit > MAX_BODY {
            body.postpone_deadline(if reader.expects_openapi() {
                Duration::ZERO
            } else {
                SLOW_REQUEST_TIME - REQUEST_TIME
            });
            self.spool(&mut body, &mut bytes, limit).await?;
        }
        let cut = bytes.size() > limit;
        Ok(Collected { bytes: if cut { bytes.slice(0..MAX_BODY) } else { bytes }, cut })
    }

    /// Adds to `bytes` until the body ends or they pass `limit`.
    async fn spool(&self, body: &mut Body, bytes: &mut Spool, limit: usize) -> Result<(), Failure> {
        while bytes.size() <= limit
            && let Some(chunk) = self.chunk(body).await?
        {
            bytes.push(&chunk).map_err(Failure::Ours)?;
        }
        Ok(())
    }

    /// Waits for more of a stream, and takes all that comes before `rest` has passed. Returns whether it may go on.
    async fn read_on(&self, Stream { body, pending }: &mut Stream, rest: Duration) -> Result<bool, Failure> {
        let (size, until) = (pending.size(), Instant::now() + rest);
        while pending.size() == size || (pending.size() <= MAX_BODY && Instant::now() < until) {
            self.wait_for_a_turn(body).await;
            let next = self.chunk(body);
            match if pending.size() == size { Ok(next.await) } else { timeout_at(until, next).await } {
                Ok(Ok(Some(chunk))) => pending.push(&chunk).map_err(Failure::Ours)?,
                Ok(Ok(None)) => return Ok(false),
                Ok(Err(failure)) => return Err(failure),
                Err(_rested) => break,
            }
        }
        Ok(true)
    }

    async fn chunk(&self, body: &mut Body) -> Result<Option<bytes::Bytes>, Failure> {
        self.wait_for_a_turn(body).await;
        let chunk = body.chunk().await?;
        self.budget.read(chunk.as_ref().map_or(0, bytes::Bytes::len)).map(|()| chunk)
    }

    async fn wait_for_a_turn(&self, body: &mut Body) {
        if body.waits_for_a_turn() {
            let _paused = self.budget.pause();
            body.wait_for_a_turn().await;
        }
    }

    /// Parses some of a body that is still open. The time is not the vendor's, so it counts against neither the request's
    /// deadline nor the probe's budget.
    async fn parse<T: Send + 'static>(
        &self,
        body: &mut Body,
        bytes: Spool,
        parse: impl FnOnce(Vec<u8>) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        let _paused = self.budget.pause();
        // Boxed, so that this rare step does not enlarge every request's future.
        Box::pin(body.meanwhile(self.reading.parse(bytes, parse))).await.map_err(Failure::Ours)
    }
}
