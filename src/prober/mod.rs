//! Runs probes: calls the procedure, sends the requests that it needs concurrently, and calls it again.

mod clients;
mod clock_check;
mod collecting;
mod errands;
mod job;
mod journal;
mod limits;
mod load;
mod once;
mod planning;
mod queue;
mod reading;
mod room;
mod round;
mod sending;
mod services;
mod sharing;
mod shift;
pub mod signup;
mod station;
mod turns;
mod under_way;
mod workers;

use std::collections::HashSet;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use sealgrade_log::{Digest, Time};
use sealgrade_method::asking::clients::{ClientOutcome, Query, Server};
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_method::asking::lookup::Lookup;
use sealgrade_method::asking::{Answers, MAX_REQUESTS, Need};
use sealgrade_method::procedure;
use sealgrade_method::replay::ProbeStart;
use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::Exchange;
use sealgrade_model::listing::{Declared, Listing, Scorecard};
use sealgrade_model::reading::Reader;
use sealgrade_verifier::catalog::{Entry, KeptClient};
use sealgrade_verifier::record::Kind;
use sealgrade_verifier::site;
use tokio_util::sync::CancellationToken;
use url::Url;

use self::clients::{Clients, InUse, Registering};
pub use self::errands::Errand;
pub use self::job::{do_job, list_tools};
use self::journal::Journal;
pub use self::once::{first_requests, once, scan_entry, scan_once};
pub use self::planning::Planner;
use self::planning::Prepared;
pub use self::queue::Task;
use self::reading::Lanes;
pub use self::round::round;
use self::sending::Sender;
use self::services::{Pacing, Services};
pub use self::shift::Shift;
pub use self::station::Station;
use self::turns::Turns;
pub use self::under_way::Probed;
use crate::net::dns;
use crate::net::transport::Transport;
use crate::store::{CRASHED, Encoded, Finished};
use crate::system::clock::Skew;
use crate::workspace::settings::Probing;

/// The state that concurrent probes share.
struct Prober {
    transport: Transport,
    inputs: Inputs,
    pacing: Pacing,
    clients: Arc<Clients>,
    lanes: Arc<Lanes>,
    services: Arc<Services>,
}

/// A probe that has its start, and has sent nothing yet.
struct Begun {
    listing: Arc<Listing>,
    start: ProbeStart,
    prepared: Prepared,
    /// Other probes leave the cores no time to spare.
    is_crowded: bool,
}

/// A probe that has ended. `failure` is what interrupted it, which is always on our own side.
struct Ended {
    pub finished: Finished,
    pub failure: Option<anyhow::Error>,
    /// How far our clock is from the `Date` headers of most of the probe's hosts.
    pub skew: Option<Skew>,
    pub clients: InUse,
}

/// One probe that is under way.
#[derive(Clone, Copy)]
struct Live<'l> {
    listing: &'l Listing,
    start: &'l ProbeStart,
    sender: &'l Sender<'l>,
    dns_servers: &'l [SocketAddr],
    journal: &'l Journal,
    clients: &'l InUse,
    withdrawn: &'l CancellationToken,
}

enum Done {
    Exchange(Box<Exchange>, FollowUp),
    /// The probe had run out of room, or was withdrawn.
    Unsent,
    Lookup(Box<Lookup>, Option<Box<(Query, Registering)>>),
}

/// Whether the procedure is worth calling at once after an answer. It is called in any case when all have come.
enum FollowUp {
    /// The answer is a page or document, and not a redirect. Links are followed only once every document has arrived.
    Nowhere,
    Perhaps,
}

/// The requests and look-ups that have been started, so that none is made twice.
#[derive(Default)]
struct Started {
    requests: HashSet<(String, u8)>,
    queries: Vec<Query>,
    names: HashSet<String>,
}

/// An async runtime for a command. Its threads end when it is dropped.
pub fn runtime() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_multi_thread().enable_all().build()?)
}

impl Prober {
    /// `kept` loads the OAuth client, if any, that was stored for a server before this prober was made.
    fn new(
        probing: &Probing,
        kept: impl Fn(&Server) -> Result<Option<KeptClient>> + Send + Sync + 'static,
    ) -> Result<Self> {
        Ok(Self {
            transport: probing.transport()?,
            inputs: probing.inputs(),
            pacing: Pacing { is_on: probing.requests_per_second > 0.0, has_contact: probing.operator.can_be_reached() },
            clients: Arc::new(Clients::new(Box::new(kept))),
            lanes: Arc::default(),
            services: Arc::default(),
        })
    }

    /// A prober with other settings, whose probes can run beside this one's.
    fn with_settings(&self, probing: &Probing) -> Result<Self> {
        let (clients, lanes, services) = (self.clients.clone(), self.lanes.clone(), self.services.clone());
        Ok(Self { clients, lanes, services, ..Self::new(probing, |_| Ok(None))? })
    }

    /// Waits until the hosts of these URLs can take another probe. One that cannot be looked up is left for the probe to
    /// report.
    async fn wait_for_hosts(&self, urls: Vec<Url>, look_ups: &Turns) {
        let session = self.transport.session();
        let look_up =
            urls.iter().map(|url| async { Some((url.host_str()?, session.addresses(url.as_str()).await.ok()?)) });
        let hosts = look_ups.take().await.spend(pin!(join_all(look_up))).await;
        self.transport.wait_for_room(&hosts.into_iter().flatten().collect::<Vec<_>>()).await;
    }

    /// Begins a scan of the listing's site for these scorecards if there is a planner, and otherwise a probe of its job.
    fn begin(&self, entry: &Entry, scan: Option<(&Planner, &[Scorecard])>, started_at: Time) -> Result<Begun> {
        let declared = &*entry.revision.listing;
        let prepared = scan.map(|(planner, scorecards)| {
            planner.prepare(&Declared { scorecards: Some(scorecards.to_vec()), ..declared.clone() })
        });
        let mut prepared = prepared.transpose()?.unwrap_or_default();
        let nonce = Digest::from_bytes(crate::system::random::bytes()?);
        let inputs = Inputs { nonce, scan: prepared.plan.take(), ..self.inputs.clone() };
        let (revision, slug) = (entry.revision.digest, declared.slug.clone());
        let start = ProbeStart { edition: Edition::CURRENT, inputs, revision, slug, started_at };
        Ok(Begun { listing: Arc::new(site::listing_for(declared, &start)?), start, prepared, is_crowded: false })
    }

    /// Once `withdrawn` is cancelled the probe sends nothing more, and ends as interrupted.
    async fn probe(&self, begun: Begun, journal: &Journal, withdrawn: &CancellationToken) -> Result<Ended> {
        let Begun { listing, start, prepared: Prepared { secrets, dns_servers, booking, .. }, is_crowded } = begun;
        let sender = Sender::new(self.transport.session(), &listing, &self.lanes, journal).with_secrets(secrets);
        let (sender, clients) = (
            sender.with_services(&self.services, self.pacing).until(withdrawn).in_a_crowd(is_crowded),
            InUse::default(),
        );
        let live = Live {
            listing: &listing,
            start: &start,
            sender: &sender,
            dns_servers: &dns_servers,
            journal,
            clients: &clients,
            withdrawn,
        };
        let mut answers = Answers::default();
        let (failure, flaw) = match AssertUnwindSafe(self.gather(live, &mut answers)).catch_unwind().await {
            Ok(failure) => (failure, None),
            Err(_) => (None, Some(CRASHED.to_owned())),
        };
        let skew = sender.skew();
        drop(sender);
        // A sign-up that was submitted must be sealed even if the quotas cannot be updated. The only cost of that
        // failure is that the scan stays counted against them.
        if let Some(Err(error)) = booking.map(|booking| booking.settle(&answers.exchanges)) {
            crate::report::terminal::warn(format_args!("the sign-up quotas could not be updated: {error:#}"));
        }
        Ok(Ended { finished: Finished::new(listing, start, answers, flaw)?, failure, skew, clients })
    }

    /// Runs the procedure until it needs nothing more. Returns the error that interrupted the probe, if any.
    async fn gather(&self, live: Live<'_>, answers: &mut Answers) -> Option<anyhow::Error> {
        let Live { listing, start, .. } = live;
        let (mut started, mut failure) = (Started::default(), None);
        let mut registering: Vec<(Query, Registering)> = Vec::new();
        let (mut under_way, mut failed) = (FuturesUnordered::new(), 0);
        loop {
            let progress = procedure::run(start.edition, listing, &start.inputs, answers);
            for event in progress.clients.iter().filter(|event| matches!(event.happened, ClientOutcome::Registered(_)))
            {
                for (_, turn) in registering.extract_if(.., |(query, _)| *query == event.query) {
                    turn.end(&event.happened, &start.slug, start.started_at);
                }
            }
            // After a failure, start nothing new. Requests in flight still finish, since one may be registering a
            // client.
            let may_go_on = failure.is_none() && !live.withdrawn.is_cancelled();
            let needs = progress.needs.into_iter().filter(|need| may_go_on && started.add(need));
            under_way.extend(needs.map(|need| self.answer_unless_withdrawn(need, live)));
            // Give up unused turns to register now. Otherwise a later look-up, even this probe's own, would wait on
            // them for ever.
            if started.requests.len() <= answers.exchanges.len() + failed {
                registering.clear();
            }
            if under_way.is_empty() {
                return failure;
            }
            let mut may_lead_on = false;
            while let Some(done) =
                if may_lead_on { under_way.next().now_or_never().flatten() } else { under_way.next().await }
            {
                may_lead_on |= !matches!(&done, Ok(Done::Exchange(_, FollowUp::Nowhere)));
                match done {
                    Ok(Done::Exchange(exchange, _)) => answers.exchanges.push(*exchange),
                    Ok(Done::Lookup(lookup, turn)) => {
                        registering.extend(turn.map(|turn| *turn));
                        answers.lookups.push(*lookup);
                    }
                    Ok(Done::Unsent) => failed += 1,
                    Err(error) => (failure, failed) = (failure.or(Some(error)), failed + 1),
                }
                // While we hold a turn to register, run the procedure after every answer, so that the turn is given up
                // as soon as no request is left to use it.
                may_lead_on |= !registering.is_empty();
            }
        }
    }

    /// A registration that has gone out is awaited in any case, so that its client is not lost.
    async fn answer_unless_withdrawn(&self, need: Need, live: Live<'_>) -> Result<Done> {
        let registers = matches!(&need, Need::Request(ask) if ask.reader == Reader::Registration);
        tokio::select! {
            biased;
            () = live.withdrawn.cancelled(), if !registers => Ok(Done::Unsent),
            done = self.answer_need(need, live) => done,
        }
    }

    async fn answer_need(
        &self,
        need: Need,
        Live { start, sender, dns_servers, journal, clients, .. }: Live<'_>,
    ) -> Result<Done> {
        match need {
            Need::Request(ask) => {
                let is_read = matches!(ask.reader, Reader::Page | Reader::Document(_) | Reader::Scan(_));
                let Some(exchange) = sender.exchange(ask).await? else { return Ok(Done::Unsent) };
                let redirects = exchange.response().is_some_and(|response| (300..400).contains(&response.status));
                Ok(Done::Exchange(
                    Box::new(exchange),
                    if is_read && !redirects { FollowUp::Nowhere } else { FollowUp::Perhaps },
                ))
            }
            Need::Client(query) => {
                let (kept, turn) = self.clients.look_up(&query, &start.slug, start.started_at, clients).await?;
                let (turn, lookup) = (turn.map(|turn| Box::new((query.clone(), turn))), Lookup::Client { kept, query });
                // Before registering a client, wait until this record is durable, which shows that the store can still
                // be written.
                journal.write(Encoded::new(Kind::Lookup, &lookup)?, turn.is_some()).await?;
                Ok(Done::Lookup(lookup.into(), turn))
            }
            Need::Dns(name) => {
                let texts = dns::texts(dns_servers, &name).await.ok();
                let mut lookup = Lookup::dns(name.clone(), texts);
                let mut record = Encoded::new(Kind::Lookup, &lookup)?;
                if !sender.room.take(record.line_size()) {
                    lookup = Lookup::dns(name, None);
                    record = Encoded::new(Kind::Lookup, &lookup)?;
                }
                journal.write(record, false).await?;
                Ok(Done::Lookup(lookup.into(), None))
            }
        }
    }
}

impl Started {
    /// Records `need` as started. Returns false if it already was, or if the probe has reached its request limit.
    fn add(&mut self, need: &Need) -> bool {
        match need {
            Need::Request(ask) => {
                self.requests.len() < MAX_REQUESTS && self.requests.insert((ask.place.clone(), ask.hop))
            }
            Need::Dns(name) => self.names.insert(name.clone()),
            Need::Client(query) if self.queries.contains(query) => false,
            Need::Client(query) => {
                self.queries.push(query.clone());
                true
            }
        }
    }
}
