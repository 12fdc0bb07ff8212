//! A workspace in memory. It probes a scripted vendor through the same code as a real workspace: the procedure,
//! redaction, the replay and the catalog.

use std::collections::BTreeMap;

use sealgrade::redaction::{LiveResponse, ProbeSecrets};
use sealgrade_log::chain::Mark;
use sealgrade_log::{Digest, Time, canonical};
use sealgrade_method::asking::clients::{ClientEvent, Server};
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_method::asking::lookup::Lookup;
use sealgrade_method::asking::notes::NoteKind;
use sealgrade_method::asking::{Answers, Ask, Need};
use sealgrade_method::cited::Span;
use sealgrade_method::policy::{Outcome, Pinned, Rule, Times};
use sealgrade_method::replay::{Ending, Marks, ProbeStart};
use sealgrade_method::{procedure, wording};
use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::{Exchange, Reply, Request};
use sealgrade_model::guard::Network;
use sealgrade_model::http::{Cause, NoResponse};
use sealgrade_model::listing::Listing;
use sealgrade_verifier::catalog::{Entry, KeptClient};
use sealgrade_verifier::record::Admission;
use sealgrade_verifier::rereading;

use super::vendor::{PENDING, Script, Vendor};

pub const HOUR: u64 = 3600;
pub const DAY: u64 = 24 * HOUR;

type Clients = BTreeMap<Server, Option<KeptClient>>;

#[derive(Clone)]
pub struct Workspace {
    pub entry: Entry,
    pub policy: Pinned,
    pub client_id_url: Option<String>,
    /// An answer that the next probe gets to its request with this number, in place of the vendor's.
    pub replaced: Option<(usize, Script)>,
    /// The last probe's requests as they were really sent, each with its place.
    pub sent: Vec<(String, Request)>,
    /// The last probe's exchanges, as they were sealed.
    pub sealed: String,
    clients: Clients,
}

/// This many seconds after the first admission.
pub fn at(seconds: u64) -> Time {
    Time::from_unix_ms(1_800_000_000_000).plus_seconds(seconds)
}

/// Checks the card that one probe of each vendor gives.
pub fn check(cases: impl IntoIterator<Item = (&'static str, Vendor, &'static str)>) {
    let cards = cases.into_iter().map(|(name, vendor, wanted)| (name, Workspace::probed(&vendor).card(), wanted));
    let wrong: Vec<_> = cards.filter(|(_, card, wanted)| card != wanted).collect();
    assert!(wrong.is_empty(), "(case, found, wanted): {wrong:#?}");
}

/// Probes each vendor at its time in one workspace, and checks the card after each.
#[track_caller]
pub fn check_in_turn(probes: &[(u64, &Vendor, &str)]) -> Workspace {
    let mut workspace = Workspace::new(probes[0].1);
    for (seconds, vendor, wanted) in probes {
        assert_eq!(workspace.probe(*seconds, vendor), *wanted, "at {seconds} s: {:?}", workspace.entry.waiting_for());
    }
    workspace
}

impl Workspace {
    pub fn new(vendor: &Vendor) -> Self {
        let entry = Entry::admit(None, Admission::new(vendor.declared()).unwrap(), mark(0, at(0)));
        let (sent, sealed, clients) = Default::default();
        Self { entry, policy: super::samples::policy(), client_id_url: None, replaced: None, sent, sealed, clients }
    }

    pub fn probed(vendor: &Vendor) -> Self {
        let mut workspace = Self::new(vendor);
        workspace.probe(0, vendor);
        workspace
    }

    pub fn admit(&mut self, seconds: u64, vendor: &Vendor) {
        let admission = Admission::new(vendor.declared()).unwrap();
        self.entry = Entry::admit(Some(self.entry.clone()), admission, mark(0, at(seconds)));
    }

    /// Probes the vendor at this time, and returns the resulting card.
    pub fn probe(&mut self, seconds: u64, vendor: &Vendor) -> String {
        let (listing, now) = (self.entry.revision.listing.resolve().unwrap(), at(seconds));
        let inputs = Inputs {
            client_id_url: self.client_id_url.clone(),
            network: Network::Public,
            nonce: Digest::of(&seconds.to_be_bytes()),
            scan: None,
            user_agent: "sealgrade/1.0 (test)".into(),
        };
        let answers = self.gather(&listing, &inputs, vendor, now);
        self.sealed = String::from_utf8(canonical::to_vec(&answers.exchanges).unwrap()).unwrap();
        let answers = Answers { exchanges: serde_json::from_str(&self.sealed).unwrap(), ..answers };

        let (revision, slug) = (self.entry.revision.digest, listing.slug.clone());
        let start = ProbeStart { edition: Edition::CURRENT, inputs, revision, slug, started_at: now };
        let replayed = rereading::replay(&listing, &start, &answers).unwrap();
        apply(&mut self.clients, &replayed.clients, &listing, now);
        let marks: Vec<_> = (0..answers.exchanges.len() as u64).map(|seq| mark(seq, now)).collect();
        let marks = Marks { exchanges: &marks, lookups: &[], records: Span { first: 0, last: marks.len() as u64 } };
        assert_eq!(replayed.ending(), Ending::Complete);
        self.entry.take_in(replayed.conclude(&listing, &start, &answers, marks), &self.policy, now);
        // Round-trip the entry through JSON, as the real store does between probes.
        self.entry = serde_json::from_value(serde_json::to_value(&self.entry).unwrap()).unwrap();
        self.card()
    }

    /// The card in short form: the letter, then each step's acts. A step with no acts is `m` for machine, `-` for not
    /// applicable or `?` for not assessed.
    pub fn card(&self) -> String {
        let Some(settled) = &self.entry.settled else { return PENDING.into() };
        let grade = settled.best(&self.policy).1;
        let sign = |rule: &Rule| match rule.outcome {
            Outcome::Machine => "m".into(),
            Outcome::NotApplicable => "-".into(),
            Outcome::NotAssessed => "?".into(),
            Outcome::Approval | Outcome::Workaround | Outcome::Gated => rule.acts.join("+"),
        };
        format!("{} {}", grade.letter, grade.rules.map(sign).join(" "))
    }

    pub fn notes(&self) -> Vec<NoteKind> {
        self.entry.settled.iter().flat_map(|settled| &settled.notes).map(|note| note.kind).collect()
    }

    pub fn note_texts(&self) -> Vec<String> {
        let settled = self.entry.settled.iter();
        settled.flat_map(|one| one.notes.iter().map(|note| wording::note(one.edition, note).into())).collect()
    }

    /// Why the last probe did not settle.
    #[track_caller]
    pub fn reason(&self) -> &str {
        self.entry.waiting_for().expect("an unsettled probe")
    }

    /// The method and URL of each request whose place starts with `prefix`.
    pub fn lines(&self, prefix: &str) -> Vec<String> {
        let sent = self.sent.iter().filter(|(place, _)| place.starts_with(prefix));
        sent.map(|(_, request)| format!("{} {}", request.method, request.url)).collect()
    }

    /// The stages of the requests that belong to one interface, in order.
    pub fn stages(&self, interface: &str) -> String {
        let places = self.sent.iter().filter_map(|(place, _)| place.split_once('/'));
        places.filter(|(_, id)| *id == interface).map(|(stage, _)| stage).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn request(&self, place: &str) -> &Request {
        &self.sent.iter().find(|(sent, _)| sent == place).expect("a request at that place").1
    }

    fn gather(&mut self, listing: &Listing, inputs: &Inputs, vendor: &Vendor, now: Time) -> Answers {
        let (mut answers, mut held) = (Answers::default(), ProbeSecrets::default());
        self.sent.clear();
        loop {
            let progress = procedure::run(Edition::CURRENT, listing, inputs, &answers);
            let (mut asks, mut queries) = (Vec::new(), Vec::new());
            for need in progress.needs {
                match need {
                    Need::Request(ask) => asks.push(ask),
                    Need::Client(query) => queries.push(query),
                    Need::Dns(name) => panic!("only a scan looks up {name}"),
                }
            }
            // Answer a client look-up only when no request is pending, so that it sees any registration in progress.
            if asks.is_empty() {
                let Some(query) = queries.into_iter().next() else { return answers };
                let mut clients = self.clients.clone();
                apply(&mut clients, &progress.clients, listing, now);
                let kept = clients.remove(&query.server).flatten();
                let kept = kept.and_then(|kept| kept.offer(&listing.slug, query.instead_of.as_deref(), now));
                answers.lookups.push(Lookup::Client { kept, query });
            }
            for ask in asks {
                let replaced = self.replaced.take_if(|(number, _)| *number == self.sent.len());
                let stand_in = replaced.map(|(_, script)| Vendor::new().offline().otherwise(script));
                answers.exchanges.push(send(
                    ask,
                    listing,
                    stand_in.as_ref().unwrap_or(vendor),
                    &mut held,
                    &mut self.sent,
                ));
            }
        }
    }
}

pub fn send(
    ask: Ask,
    listing: &Listing,
    vendor: &Vendor,
    held: &mut ProbeSecrets,
    sent: &mut Vec<(String, Request)>,
) -> Exchange {
    let real = held.fill(ask.reader, &ask.request);
    let result = match vendor.answer(&real) {
        Script::Says { status, headers, body } => {
            let arrived =
                LiveResponse { status, headers, body: body.into(), cut: false, peer: None, certificate: None };
            let (response, _, learnt) = held.take(ask.reader, listing, &ask.url, arrived);
            held.absorb(learnt);
            Reply::Response(response)
        }
        Script::Silent(cause, detail) => Reply::None(NoResponse { cause, detail: detail.into() }),
        _ => Reply::None(NoResponse { cause: Cause::Connection, detail: "it hung up".into() }),
    };
    sent.push((ask.place.clone(), real));
    Exchange { hop: ask.hop, place: ask.place, request: ask.request, result, sent_ms: 0, took_ms: 0 }
}

fn apply(clients: &mut Clients, events: &[ClientEvent], listing: &Listing, now: Time) {
    for ClientEvent { query, happened } in events {
        KeptClient::apply(clients.entry(query.server.clone()).or_default(), happened, &listing.slug, now);
    }
}

pub fn mark(seq: u64, at: Time) -> Mark {
    Mark { address: Digest::of(&seq.to_be_bytes()), at, seq }
}

/// When the listing's next probe or scan is due, whichever is sooner.
pub fn due_at(entry: &Entry, times: &Times) -> Option<Time> {
    entry.probe_due_at(times).into_iter().chain(entry.scan_due_at(times)).min()
}
