//! Runs probes: calls the procedure, sends the requests that it needs concurrently, and calls it again.

mod clients;
mod clock_check;
mod collecting;
mod job;
mod limits;
mod once;
mod planning;
mod room;
mod round;
mod sealer;
mod sending;
mod services;
pub mod signup;
mod turns;

use std::collections::HashSet;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::Result;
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
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::Reader;
use sealgrade_verifier::catalog::{Entry, KeptClient};
use sealgrade_verifier::record::Kind;

use self::clients::{Clients, Registering};
use self::collecting::BodyPermits;
pub use self::job::{do_job, list_tools};
pub use self::once::{once, scan_entry, scan_once};
pub use self::planning::Planner;
use self::planning::Prepared;
pub use self::round::{Until, round, round_until};
use self::sealer::Journal;
pub use self::sealer::Probed;
use self::sending::Sender;
use self::services::Services;
use crate::net::dns;
use crate::net::transport::Transport;
use crate::store::{CRASHED, Encoded, Finished};
use crate::system::clock::Skew;
use crate::workspace::settings::Probing;

/// The state that concurrent probes share.
pub struct Prober {
    transport: Transport,
    inputs: Inputs,
    clients: Clients,
    body_permits: BodyPermits,
    services: Services,
}

/// A probe that has ended. `failure` is what interrupted it, which is always on our own side.
pub struct Ended {
    pub finished: Finished,
    pub failure: Option<anyhow::Error>,
    /// How far our clock is from the `Date` headers of most of the probe's hosts.
    pub skew: Option<Skew>,
}

/// One probe that is under way.
#[derive(Clone, Copy)]
struct Live<'l> {
    listing: &'l Listing,
    start: &'l ProbeStart,
    sender: &'l Sender<'l>,
    dns_servers: &'l [SocketAddr],
    journal: &'l Journal,
}

enum Done {
    Exchange(Box<Exchange>, FollowUp),
    /// The probe had run out of room.
    Unsent,
    Lookup(Lookup, Option<Box<(Query, Registering)>>),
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

/// The async runtime for the commands that probe. Its threads end when it is dropped.
pub fn runtime() -> Result<tokio::runtime::Runtime> {
    Ok(tokio::runtime::Builder::new_multi_thread().enable_all().build()?)
}

impl Prober {
    /// `kept` loads the OAuth client, if any, that was stored for a server before this prober was made.
    pub fn new(
        probing: &Probing,
        kept: impl Fn(&Server) -> Result<Option<KeptClient>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let (transport, inputs) = (probing.transport()?, probing.inputs());
        let services = Services::new(probing.requests_per_second > 0.0);
        Ok(Self {
            transport,
            inputs,
            clients: Clients::new(Box::new(kept)),
            body_permits: BodyPermits::default(),
            services,
        })
    }

    /// Scans the listing's site if there is a planner, and otherwise probes the listing's job.
    pub async fn probe(
        &self,
        entry: &Entry,
        planner: Option<&Planner>,
        started_at: Time,
        journal: &Journal,
    ) -> Result<Ended> {
        let prepared = planner.map(|planner| planner.prepare(&entry.revision.listing)).transpose()?;
        let Prepared { plan, secrets, dns_servers, booking } = prepared.unwrap_or_default();
        let listing = Arc::new(entry.revision.listing.resolve()?);
        let inputs =
            Inputs { nonce: Digest::from_bytes(crate::system::random::bytes()?), scan: plan, ..self.inputs.clone() };
        let (revision, slug) = (entry.revision.digest, listing.slug.clone());
        let start = ProbeStart { edition: Edition::CURRENT, inputs, revision, slug, started_at };
        journal.write(Encoded::new(Kind::Probe, &start)?, None, false).await?;
        let sender = Sender::new(self.transport.session(), &listing, &self.body_permits, journal).with_secrets(secrets);
        let sender = sender.with_services(&self.services);
        let live = Live { listing: &listing, start: &start, sender: &sender, dns_servers: &dns_servers, journal };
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
            crate::report::terminal::warn(format_args!("the sign-up quotas could not be settled: {error:#}"));
        }
        Ok(Ended { finished: Finished::new(listing, start, answers, flaw)?, failure, skew })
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
            let needs = progress.needs.into_iter().filter(|need| failure.is_none() && started.add(need));
            under_way.extend(needs.map(|need| self.answer_need(need, live)));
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
                        answers.lookups.push(lookup);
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

    async fn answer_need(
        &self,
        need: Need,
        Live { start, sender, dns_servers, journal, .. }: Live<'_>,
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
                let (kept, turn) = self.clients.look_up(&query, &start.slug, start.started_at).await?;
                let (turn, lookup) = (turn.map(|turn| Box::new((query.clone(), turn))), Lookup::Client { kept, query });
                // Before registering a client, wait until this record is durable, which shows that the store can still
                // be written.
                journal.write(Encoded::new(Kind::Lookup, &lookup)?, None, turn.is_some()).await?;
                Ok(Done::Lookup(lookup, turn))
            }
            Need::Dns(name) => {
                let texts = dns::texts(dns_servers, &name).await.ok();
                let mut lookup = Lookup::dns(name.clone(), texts);
                if !sender.room.take(Encoded::new(Kind::Lookup, &lookup)?.line_size()) {
                    lookup = Lookup::dns(name, None);
                }
                journal.write(Encoded::new(Kind::Lookup, &lookup)?, None, false).await?;
                Ok(Done::Lookup(lookup, None))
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
