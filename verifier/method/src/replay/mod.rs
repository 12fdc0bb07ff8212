//! Replays a sealed probe through the procedure. Its requests must be exactly those that the method asks for: none left
//! out, added or altered. The prober runs the same replay before it seals a probe, so the prober and the verifier
//! derive a card with the same code.

mod concluding;

use sealgrade_log::{Digest, Time, canonical};
use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::exchange::{Exchange, Reply, Request, keeps_body};
use sealgrade_model::guard::{Network, Refusal};
use sealgrade_model::listing::{Listing, Slug};
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::{Reader, Reading, is_too_large};
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::concluding::{Concluded, Marks};
use crate::asking::clients::ClientEvent;
use crate::asking::inputs::Inputs;
use crate::asking::{Answers, MAX_REQUESTS, MAX_SEALED, Mismatch, Need};
use crate::cited::{Cited, Span};
use crate::probe::findings::Findings;
use crate::procedure::{self, Conclusion};

pub struct Replayed {
    pub edition: Edition,
    pub clients: Vec<ClientEvent>,
    /// The reader of each exchange, by position.
    pub readers: Vec<Reader>,
    /// The first request or look-up that the method needs and the probe has no answer for.
    missing: Option<Need>,
    found: Option<Conclusion>,
}

/// A complete probe: the input to the time rules, which decide whether it settles.
#[derive(Clone, Debug)]
pub struct Report {
    pub edition: Edition,
    pub started_at: Time,
    pub network: Network,
    pub records: Span,
    pub findings: Findings,
    /// The exchanges that the findings cite, each with its position in the probe.
    pub cited: Vec<(u8, Cited)>,
    /// The longest wait that a server asked for.
    pub retry_after: u64,
}

/// Which record of the probe is wrong, and how.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct ReplayError {
    pub at: Position,
    pub problem: Box<Tampering>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Exchange(usize),
    Lookup(usize),
    End,
}

#[derive(Debug, thiserror::Error)]
pub enum Tampering {
    #[error("the probe is marked complete, but it left out {0}")]
    LeftOut(String),
    #[error("the method did not ask for this request ({0}), or asked for it only once")]
    Added(String),
    #[error("the method did not ask for this look-up, or asked for it only once")]
    AddedLookup,
    #[error("the request is not the one that the method asks for: expected {expected}, found {found}")]
    Altered { expected: String, found: String },
    #[error("the probe has more than {MAX_REQUESTS} requests")]
    TooMany,
    #[error("the request has a response, though the address guard refuses it: {0}")]
    Unguarded(Refusal),
    #[error("the method keeps this body, but the record has no digest of it")]
    BodyHidden,
    #[error("the method never keeps this body, but the record has a digest of it")]
    BodyKept,
    #[error("the reading does not match the body: expected {expected}, found {found}")]
    Reading { expected: String, found: String },
    #[error("the reading is longer than the limit")]
    ReadingTooLarge,
    #[error("the probe's records take more than {MAX_SEALED} bytes")]
    OverBudget,
    #[error("the body is marked as truncated, but it has {found} bytes and its limit is {limit}")]
    FalseCut { limit: usize, found: u32 },
}

/// The most bytes in the bodies of one probe's records, where its edition has such a budget.
pub fn sealing_budget(edition: Edition) -> Option<usize> {
    edition.has(Change::SealingBudget).then_some(MAX_SEALED)
}

pub fn replay(listing: &Listing, start: &ProbeStart, answers: &Answers) -> Result<Replayed, ReplayError> {
    let wrong = |at, problem| ReplayError { at, problem: Box::new(problem) };
    if answers.exchanges.len() > MAX_REQUESTS {
        return Err(wrong(Position::Exchange(MAX_REQUESTS), Tampering::TooMany));
    }
    let progress = procedure::run(start.edition, listing, &start.inputs, answers);
    if let Some(Mismatch::Request { exchange, expected }) = &progress.mismatch {
        let (expected, found) = differing(expected, &answers.exchanges[*exchange].request);
        return Err(wrong(Position::Exchange(*exchange), Tampering::Altered { expected, found }));
    }
    let missing = progress.needs.into_iter().next();
    let mut guard = Guard { network: start.inputs.network, passed: None };
    let mut readers = Vec::with_capacity(answers.exchanges.len());
    for (position, (reader, exchange)) in progress.readers.into_iter().zip(&answers.exchanges).enumerate() {
        let here = |problem| wrong(Position::Exchange(position), problem);
        let reader = reader.ok_or_else(|| match &missing {
            // The replay stops at a missing request and never reaches the exchanges after it. Report the missing
            // request, instead of calling those exchanges extra.
            Some(need) => wrong(Position::End, Tampering::LeftOut(describe(need))),
            None => here(Tampering::Added(line_of(&exchange.request))),
        })?;
        check_exchange(start.edition, &mut guard, reader, exchange).map_err(here)?;
        readers.push(reader);
    }
    if let Some(Mismatch::Lookup { lookup }) = progress.mismatch {
        return Err(wrong(Position::Lookup(lookup), Tampering::AddedLookup));
    }
    Ok(Replayed { edition: start.edition, clients: progress.clients, readers, missing, found: progress.found })
}

impl Replayed {
    /// A probe whose answers are all there is complete, whatever its `probe_end` says.
    pub fn ending(&self) -> Ending {
        if self.found.is_some() { Ending::Complete } else { Ending::Interrupted }
    }

    pub fn check_ending(&self, stated: Ending) -> Result<(), ReplayError> {
        match (&self.missing, stated) {
            (Some(need), Ending::Complete) => {
                Err(ReplayError { at: Position::End, problem: Box::new(Tampering::LeftOut(describe(need))) })
            }
            _ => Ok(()),
        }
    }
}

impl Report {
    /// The exchange at this position in the probe, if the findings cite it.
    pub fn cited(&self, position: Option<u8>) -> Option<&Cited> {
        self.cited.iter().find(|(at, _)| Some(*at) == position).map(|(_, cited)| cited)
    }

    /// For each interface, the exchange in which the job's request succeeded.
    pub fn successes(&self) -> impl Iterator<Item = Option<&Cited>> {
        self.findings.interfaces.iter().map(|finding| finding.success(&self.cited))
    }

    /// A copy of this report dated `seconds` later. It simulates the repeat that would settle a probe which is only
    /// waiting for time to pass.
    pub fn repeated_after(&self, seconds: u32) -> Self {
        Self { started_at: self.started_at.plus_seconds(seconds.into()), ..self.clone() }
    }
}

/// The address guard with a one-entry cache. The guard ignores a URL's path, and most of a probe's URLs share a host.
struct Guard<'e> {
    network: Network,
    /// The last URL that passed, up to and including the first `/` of its path.
    passed: Option<&'e str>,
}

impl<'e> Guard<'e> {
    fn check(&mut self, text: &'e str) -> Result<(), Refusal> {
        if self.passed.is_some_and(|start| text.starts_with(start)) {
            return Ok(());
        }
        let Ok(url) = Url::parse(text) else { return Ok(()) };
        self.network.check_url(&url)?;
        self.passed = text.get(..=url[..url::Position::BeforePath].len()).filter(|_| url.as_str() == text);
        Ok(())
    }
}

fn check_exchange<'e>(
    edition: Edition,
    guard: &mut Guard<'e>,
    reader: Reader,
    exchange: &'e Exchange,
) -> Result<(), Tampering> {
    let Reply::Response(response) = &exchange.result else { return Ok(()) };
    let guarded = match (reader, &exchange.request.url) {
        (Reader::Scan(ScanReader::PlainRoot), url) => {
            Url::parse(url).map_or(Ok(()), |url| guard.network.check_plain_root(&url))
        }
        (_, url) => guard.check(url),
    };
    guarded.map_err(Tampering::Unguarded)?;
    if let Some(peer) = response.peer {
        guard.network.check_addresses(&[peer]).map_err(Tampering::Unguarded)?;
    }
    match (keeps_body(edition, reader, response), response.body.digest) {
        (true, None) => return Err(Tampering::BodyHidden),
        (false, Some(_)) => return Err(Tampering::BodyKept),
        _ => {}
    }
    // Otherwise an operator could call any document cut, and so leave it unread.
    let (limit, found) = (reader.cut_size(edition, response.status), response.body.size);
    if edition.has(Change::SealingBudget) && response.body.cut && found as usize != limit {
        return Err(Tampering::FalseCut { limit, found });
    }
    let holds_text = response.reading
        != Reading { format: response.reading.format, failure: response.reading.failure, ..Reading::default() };
    if holds_text && is_too_large(&response.reading) { Err(Tampering::ReadingTooLarge) } else { Ok(()) }
}

/// The first part in which two requests differ.
fn differing(expected: &Request, found: &Request) -> (String, String) {
    if (expected.method, &expected.url) != (found.method, &found.url) {
        (line_of(expected), line_of(found))
    } else if expected.headers != found.headers {
        (format!("the headers {}", json(&expected.headers)), json(&found.headers))
    } else {
        (format!("the body {}", json(&expected.body)), json(&found.body))
    }
}

fn describe(need: &Need) -> String {
    match need {
        Need::Request(ask) => line_of(&ask.request),
        Need::Client(query) => format!("the look-up of a client at {}", query.server.authorization),
        Need::Dns(name) => format!("the look-up of the TXT records of {name}"),
    }
}

fn line_of(request: &Request) -> String {
    format!("{} {}", request.method, request.url)
}

/// For an error message.
pub fn json(value: &impl Serialize) -> String {
    String::from_utf8_lossy(&canonical::to_vec(value).unwrap_or_default()).into_owned()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProbeStart {
    pub edition: Edition,
    pub inputs: Inputs,
    pub revision: Digest,
    pub slug: Slug,
    /// The probe's time for the time rules. Its records are sealed later, when it has ended.
    pub started_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Complete,
    Interrupted,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_that_passed_the_guard_lets_no_other_host_through() {
        let cases = [
            ("https://acme.example/", "http://acme.example/"),
            ("https://acme.example/", "https://acme.example.localhost/"),
            ("https://acme.example:443/", "https://acme.example:x@localhost/"),
        ];
        for (allowed, refused) in cases {
            let mut guard = Guard { network: Network::Public, passed: None };
            guard.check(allowed).unwrap();
            assert!(guard.check(refused).is_err(), "{refused}");
        }
    }
}
