//! Makes one exchange: fills the held (unsealed) values into a request, sends it, runs the reader on the response, and
//! journals the record.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::FutureExt;
use futures_util::future::maybe_done;
use sealgrade_method::asking::Ask;
use sealgrade_model::exchange::{Exchange, Reply, Request, Response};
use sealgrade_model::headers::Headers;
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::{Awaits, McpReader, Reader};
use sealgrade_readers::Awaiting;
use tokio_util::sync::CancellationToken;
use url::{Position, Url};

use super::collecting::{Collected, Collector, Stream};
use super::journal::Journal;
use super::limits::{self, Budget, SLOW_REQUEST_TIME};
use super::reading::{Lanes, Reading};
use super::room::{self, Booking, Room};
use super::services::{Pacing, Services};
use super::turns::Turns;
use crate::net::lane::Permit;
use crate::net::spool::Spool;
use crate::net::transport::{Cleared, Failure, Incoming, Outgoing, Session};
use crate::redaction::{LiveResponse, ProbeSecrets};
use crate::store::{Encoded, PackedBody};
use crate::system::clock::{self, Skew};
use crate::vendors::vendor_run::response;

/// How many requests a probe sends at once to one origin, and after how long one stops counting. So a slow server gets more
/// connections, and its waits overlap.
const CONNECTIONS: (usize, Duration) = (2, Duration::from_millis(50));
/// When other probes keep the cores busy, a second connection only adds work, and a short delay may be our own.
const CONNECTIONS_IN_A_CROWD: (usize, Duration) = (1, Duration::from_millis(250));

/// Puts a vendor run's key, arguments and URL into a request.
pub type Fill<'f> = dyn Fn(&Ask, Request) -> Request + Sync + 'f;

/// Sees each response's body before it is redacted and read.
pub type Observe<'o> = dyn Fn(&Ask, &[u8]) + Sync + 'o;

/// Sends one probe's requests.
pub(super) struct Sender<'p> {
    session: Session,
    listing: &'p Arc<Listing>,
    reading: Reading<'p>,
    journal: &'p Journal,
    services: Option<(&'p Services, Pacing)>,
    withdrawn: Option<&'p CancellationToken>,
    vendor_run: Option<&'p Fill<'p>>,
    observe: Option<&'p Observe<'p>>,
    /// Other probes keep the cores busy.
    is_crowded: bool,
    budget: Budget,
    pub room: Room,
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    secrets: ProbeSecrets,
    origins: HashMap<String, Turns>,
    /// The open 2024-11-05 streams, by interface.
    streams: HashMap<usize, Stream>,
    /// Our clock's offset from each host's. A cached response can have an old `Date`, so each host's smallest offset is
    /// kept.
    leads: HashMap<String, Skew>,
}

/// A response, and apart from it its body, which is loaded only to be parsed.
type Came = (LiveResponse, Spool);

impl<'p> Sender<'p> {
    pub fn new(session: Session, listing: &'p Arc<Listing>, lanes: &'p Lanes, journal: &'p Journal) -> Self {
        Self {
            session,
            listing,
            reading: Reading::new(lanes),
            journal,
            services: None,
            withdrawn: None,
            vendor_run: None,
            observe: None,
            is_crowded: false,
            budget: Budget::default(),
            room: Room::default(),
            started: Instant::now(),
            state: Mutex::default(),
        }
    }

    pub fn with_secrets(self, secrets: ProbeSecrets) -> Self {
        Self { state: Mutex::new(State { secrets, ..State::default() }), ..self }
    }

    pub fn with_services(self, services: &'p Services, pacing: Pacing) -> Self {
        Self { services: Some((services, pacing)), ..self }
    }

    pub fn in_a_crowd(self, is_crowded: bool) -> Self {
        Self { is_crowded, ..self }
    }

    /// No request goes out once this is cancelled.
    pub fn until(self, withdrawn: &'p CancellationToken) -> Self {
        Self { withdrawn: Some(withdrawn), ..self }
    }

    /// Requests are completed by `fill`, and only the parts of a response that a bundle may contain are kept.
    pub fn for_vendor_run(self, fill: &'p Fill<'p>) -> Self {
        Self { vendor_run: Some(fill), ..self }
    }

    pub fn with_observer(self, observe: &'p Observe<'p>) -> Self {
        Self { observe: Some(observe), ..self }
    }

    /// How far our clock is from that of most of the hosts that have answered.
    pub fn skew(&self) -> Option<Skew> {
        Skew::median(self.state().leads.values().copied())
    }

    /// An error is a failure on our own side, which is never sealed as the vendor's. `None` if the probe has already
    /// run out of room.
    pub async fn exchange(&self, ask: Ask) -> Result<Option<Exchange>> {
        let booked = match self.room.book(&ask) {
            Booking::Made(bytes) => bytes,
            Booking::Closed => return Ok(None),
            Booking::Refused => {
                let (Ask { hop, place, request, .. }, sent_ms) = (ask, milliseconds(self.started.elapsed()));
                let unsent = Exchange { hop, place, request, result: room::no_room(), sent_ms, took_ms: 0 };
                self.journal.write(Encoded::exchange(&unsent)?, false).await?;
                return Ok(Some(unsent));
            }
        };
        let turns = {
            let origin = ask.url[..Position::BeforePath].to_owned();
            let (at_once, max_hold) = if self.is_crowded { CONNECTIONS_IN_A_CROWD } else { CONNECTIONS };
            self.state().origins.entry(origin).or_insert_with(|| Turns::new(at_once, max_hold)).clone()
        };
        let waited = self.budget.wait(Duration::from_millis(ask.after_ms.into())).await;
        let mut sent = Instant::now();
        let came = match waited {
            Ok(()) => {
                let turn = turns.take().await;
                // Boxed, so that it takes memory only once its turn has come.
                turn.spend(Box::pin(self.send_in_turn(&ask, &mut sent))).await
            }
            Err(failure) => Err(failure),
        };
        let (sent_ms, took_ms) = (milliseconds(sent - self.started), milliseconds(sent.elapsed()));
        if self.is_crowded {
            // Other probes' responses come in first, so that all are read in one batch.
            tokio::task::yield_now().await;
        }
        let (result, mut body, permit) = match came {
            Ok((head, body)) if self.vendor_run.is_some() => {
                (Reply::Response(self.read_for_bundle(&ask, LiveResponse { body: body.load()?, ..head })?), None, None)
            }
            Ok(came) => {
                let (response, body, permit) = self.read(ask.reader, ask.url, came).await?;
                (Reply::Response(response), body, permit)
            }
            Err(Failure::Vendor(silence)) => (Reply::None(silence), None, None),
            Err(Failure::Ours(error)) => return Err(error).context("this machine could not make a request"),
        };
        let mut exchange = Exchange { hop: ask.hop, place: ask.place, request: ask.request, result, sent_ms, took_ms };
        let mut record = Encoded::exchange(&exchange)?;
        if !self.room.settle(booked, record.line_size()) {
            (exchange.result, body) = (room::no_room(), None);
            record = Encoded::exchange(&exchange)?;
        }
        // A registration must not be lost, so wait until its record is durable.
        self.journal.write_with_body(record, body, permit, ask.reader == Reader::Registration).await?;
        Ok(Some(exchange))
    }

    /// Sends the request. One to an outside service first waits for that service's own rate limit.
    async fn send_in_turn(&self, ask: &Ask, sent: &mut Instant) -> Result<Came, Failure> {
        let turn = match (ask.reader, self.services) {
            (Reader::Scan(ScanReader::Service { service, .. }), Some((services, pacing))) => {
                Some(services.turn(service, ask.request.headers.contains_key("authorization"), pacing).await?)
            }
            _ => None,
        };
        let (arrived, body) = self.as_from_the_real_host(&ask.url, self.send(ask, sent).await?)?;
        if let Some((host, skew)) = ask.url.host_str().zip(Skew::over(&arrived.headers, clock::now())) {
            self.state().leads.entry(host.to_owned()).and_modify(|known| *known = known.nearer(skew)).or_insert(skew);
        }
        if let Some(observe) = self.observe {
            observe(ask, &body.slice(0..usize::MAX).load().map_err(Failure::Ours)?);
        }
        if let Some(turn) = turn {
            turn.end(arrived.status, &Headers::allowed(&arrived.headers), clock::now());
        }
        Ok((arrived, body))
    }

    /// If a stand-in answered, the response as the vendor's own server would have given it.
    fn as_from_the_real_host(&self, asked: &Url, (mut head, body): Came) -> Result<Came, Failure> {
        let reroutes = self.session.reroutes();
        if reroutes.stand_in(asked).is_none() {
            return Ok((head, body));
        }
        for (_, value) in &mut head.headers {
            *value = String::from_utf8_lossy(&reroutes.with_real_origins(asked, std::mem::take(value).into())).into();
        }
        Ok((head, reroutes.with_real_origins(asked, body.load().map_err(Failure::Ours)?).into()))
    }

    async fn send(&self, ask: &Ask, sent: &mut Instant) -> Result<Came, Failure> {
        let request = self.fill(ask);
        self.budget.left()?;
        let cleared = match ask.reader {
            Reader::Scan(ScanReader::PlainRoot) => self.session.clear_plain_root(&request.url).await?,
            _ => self.session.clear(&request.url).await?,
        };
        if self.withdrawn.is_some_and(CancellationToken::is_cancelled) {
            return Err(Failure::Ours(std::io::Error::other("the probe was withdrawn")));
        }
        // A real job may take far longer than a refusal does.
        let allowed = if self.vendor_run.is_some() { SLOW_REQUEST_TIME } else { limits::time_for(ask.reader) };
        let within = self.budget.left()?.min(allowed);
        let headers =
            request.headers.into_iter().map(|(name, value)| (name.into_owned(), value.into_owned())).collect();
        let outgoing =
            Outgoing { method: request.method, url: request.url, headers, body: request.body.map(String::into_bytes) };
        let _on_the_wire = self.budget.start();
        *sent = Instant::now();
        let sending = || self.send_cleared(cleared, outgoing, within, ask.reader);
        match ask.reader {
            Reader::Mcp(expected @ McpReader { on_stream: true, awaits: Awaits::Response(_), .. }) => {
                // Boxed, so that this rare case does not enlarge every request's future.
                Box::pin(self.with_reply_on_stream(sending(), expected)).await
            }
            _ => sending().await,
        }
    }

    async fn send_cleared(
        &self,
        cleared: Cleared,
        outgoing: Outgoing,
        within: Duration,
        reader: Reader,
    ) -> Result<Came, Failure> {
        let Incoming { status, headers, peer, certificate, mut body } =
            self.session.send(cleared, outgoing, within).await?;
        let allowed = Headers::allowed(&headers);
        let awaiting = || Awaiting::new(reader, status, &allowed);
        self.reading.share(&mut body);
        let Collected { bytes, cut } = if awaiting().is_watching() {
            let mut stream = Stream::new(body);
            let collected = self.collector().watch(&mut stream, awaiting).await?;
            if let Reader::Mcp(McpReader { awaits: Awaits::Endpoint, interface, .. }) = reader {
                self.state().streams.insert(interface, stream.set_aside());
            }
            collected
        } else {
            self.collector().whole(body, reader, status).await?
        };
        Ok((LiveResponse { status, headers, body: Vec::new(), cut, peer, certificate }, bytes))
    }

    /// The stream is read while the POST is under way, since a server may answer the POST only once it has written
    /// the reply.
    async fn with_reply_on_stream(
        &self,
        posting: impl Future<Output = Result<Came, Failure>>,
        expected: McpReader,
    ) -> Result<Came, Failure> {
        let Some(mut stream) = self.state().streams.remove(&expected.interface) else { return posting.await };
        let collector = self.collector();
        let came = async {
            let mut reply = pin!(maybe_done(collector.reply_on(&mut stream, expected.awaits)));
            let reading = reply.as_mut().then(|()| std::future::pending());
            let (posted, body) = tokio::select! { posted = posting => posted?, never = reading => never };
            if !(200..300).contains(&posted.status) {
                return Ok((posted, body));
            }
            // The stream is still read meanwhile, since it may hold what this parse waits for.
            let holds = move |body: Vec<u8>| sealgrade_readers::holds_awaited(expected.awaits, &body);
            let holds = self.reading.parse(body.slice(0..usize::MAX), holds);
            let reading = reply.as_mut().then(|()| std::future::pending());
            if tokio::select! { holds = holds => holds.map_err(Failure::Ours)?, never = reading => never } {
                return Ok((posted, body));
            }
            reply.as_mut().await;
            let Collected { bytes, cut } = reply.take_output().transpose()?.unwrap_or_default();
            Ok((LiveResponse { cut, ..posted }, bytes))
        };
        let came = came.await;
        self.state().streams.insert(expected.interface, stream.set_aside());
        came
    }

    /// Returns the response to seal, the body to store, and the permit to hold that body in memory.
    async fn read(
        &self,
        reader: Reader,
        url: Url,
        (head, body): Came,
    ) -> Result<(Response, Option<PackedBody>, Option<Permit>)> {
        let (secrets, listing) = (self.state().secrets.clone(), self.listing.clone());
        let stores = self.journal.keeps_bodies();
        let read = move |body| {
            let (response, body, learnt) = secrets.take(reader, &listing, &url, LiveResponse { body, ..head });
            let packed =
                body.zip(response.body.digest).filter(|_| stores).map(|(body, digest)| PackedBody::new(digest, body));
            packed.transpose().map(|packed| (response, packed, learnt))
        };
        let (read, permit) = self.reading.parse_and_hold(body, read).await?;
        let (response, packed, learnt) = read?;
        self.state().secrets.absorb(learnt);
        Ok((response, packed, permit))
    }

    fn read_for_bundle(&self, ask: &Ask, arrived: LiveResponse) -> Result<Response> {
        let sent_to = Url::parse(&self.fill(ask).url)?;
        let secrets = &mut self.state().secrets;
        let (response, learnt) = response::take(secrets, ask, self.listing, &sent_to, arrived);
        secrets.absorb(learnt);
        Ok(response)
    }

    fn fill(&self, ask: &Ask) -> Request {
        let request = self.state().secrets.fill(ask.reader, &ask.request);
        let Some(fill) = self.vendor_run else { return request };
        let mut request = fill(ask, request);
        self.state().secrets.mirror_arguments(ask.reader, &mut request);
        request
    }

    fn collector(&self) -> Collector<'_> {
        Collector { reading: &self.reading, budget: &self.budget }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn milliseconds(time: Duration) -> u32 {
    u32::try_from(time.as_millis()).unwrap_or(u32::MAX)
}
