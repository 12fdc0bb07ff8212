//! How the procedure makes a request without doing I/O: it looks for the answer among those received so far, and
//! follows redirects. It tracks which requests are still missing, which went unanswered, and which sealed exchanges it
//! used.

pub mod clients;
pub mod inputs;
pub mod lookup;
pub mod notes;

use std::borrow::Cow;
use std::collections::BTreeMap;

use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::{Exchange, Kind, Reply, Request, Response};
use sealgrade_model::headers::REDACTED;
use sealgrade_model::http::Method;
use sealgrade_model::listing::Listing;
use sealgrade_model::paths::same_origin;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::flow::Step;
use sealgrade_model::reading::{Reader, Reading};
use url::Url;

use self::clients::{ClientEvent, Kept, Query};
use self::inputs::Inputs;
use self::lookup::Lookup;
use self::notes::{Note, NoteKind};

/// The most requests in one probe. Any further request is not sent, and counts as unanswered.
pub const MAX_REQUESTS: usize = 200;
const MAX_HOPS: u8 = 5;

#[derive(Clone, Debug, Default)]
pub struct Answers {
    pub exchanges: Vec<Exchange>,
    pub lookups: Vec<Lookup>,
}

#[derive(Clone, Debug)]
pub enum Need {
    Request(Ask),
    Client(Query),
    /// The TXT records of this name.
    Dns(String),
}

#[derive(Clone, Debug)]
pub struct Ask {
    pub place: String,
    pub hop: u8,
    pub request: Request,
    pub reader: Reader,
    /// The request's URL, parsed.
    pub url: Url,
}

/// A sealed record that differs from what the procedure asked for, or that it never asked for.
#[derive(Clone, Debug)]
pub enum Mismatch {
    Request { exchange: usize, expected: Request },
    Lookup { lookup: usize },
}

/// An answer is not available yet. The prober sends the missing request and runs the procedure again. To the verifier,
/// this means that a request was left out of the log.
pub(crate) struct Missing;
pub(crate) type Asking<T> = Result<T, Missing>;

/// One request that the procedure made, identified by its `place`, and whether it got an answer.
#[derive(Clone, Debug)]
pub struct Asked {
    pub place: String,
    pub time_rule: TimeRule,
    /// The position of the last hop's exchange. `None` if the probe had already reached its request limit.
    pub exchange: Option<u8>,
    /// Why there was no answer.
    pub unanswered: Option<Cow<'static, str>>,
    watched_as: Option<String>,
}

/// Which of the time rules an unanswered request falls under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeRule {
    /// A document that can matter to Discover alone.
    Discovery,
    /// A named OpenAPI document, or OAuth metadata.
    Document,
    Other,
    /// The request sets no fact, so the probe can settle without its answer.
    None,
}

/// A request that is being put together.
#[derive(Clone)]
pub(crate) struct Draft {
    pub method: Method,
    pub url: Url,
    pub headers: BTreeMap<Cow<'static, str>, Cow<'static, str>>,
    pub body: Option<String>,
}

/// The final result of a request, after following its redirects.
#[derive(Clone)]
pub(crate) struct Answer<'a> {
    pub kind: Kind,
    pub url: Url,
    pub exchange: Option<u8>,
    /// Present even if the response counts as unanswered, as a 503 does.
    pub response: Option<&'a Response>,
    asked: usize,
}

pub(crate) struct Asker<'a> {
    pub edition: Edition,
    pub listing: &'a Listing,
    pub inputs: &'a Inputs,
    pub clients: Vec<ClientEvent>,
    pub asked: Vec<Asked>,
    pub notes: Vec<Note>,
    /// The header that carries a vendor run's key in each request.
    pub key_header: Option<&'a str>,
    answers: &'a Answers,
    pub needs: Vec<Need>,
    pub readers: Vec<Option<Reader>>,
    pub lookups_used: Vec<bool>,
    pub mismatch: Option<Mismatch>,
}

impl Asked {
    /// The name by which the time rules track this request from one probe to the next.
    pub fn name(&self) -> &str {
        self.watched_as.as_deref().unwrap_or(&self.place)
    }
}

impl Draft {
    pub fn get(url: Url, accept: &'static str) -> Self {
        Self { method: Method::Get, url, headers: BTreeMap::from([("accept".into(), accept.into())]), body: None }
    }

    pub fn post(url: Url, accept: &'static str, content_type: &'static str, body: String) -> Self {
        Self { method: Method::Post, body: Some(body), ..Self::get(url, accept) }.header("content-type", content_type)
    }

    pub fn header(mut self, name: &'static str, value: impl Into<Cow<'static, str>>) -> Self {
        self.headers.insert(name.into(), value.into());
        self
    }

    fn is(&self, sealed: &Request) -> bool {
        self.url.as_str() == sealed.url
            && self.method == sealed.method
            && self.body == sealed.body
            && self.headers == sealed.headers
    }

    fn request(&self) -> Request {
        Request {
            body: self.body.clone(),
            headers: self.headers.clone(),
            method: self.method,
            url: self.url.to_string(),
        }
    }
}

impl<'a> Answer<'a> {
    /// The response, unless it counts as unanswered.
    pub fn answered(&self) -> Option<&'a Response> {
        self.response.filter(|_| self.kind != Kind::Unanswered)
    }

    pub fn reading(&self) -> Option<&'a Reading> {
        self.answered().map(|response| &response.reading)
    }

    pub fn status(&self) -> Option<u16> {
        self.response.map(|response| response.status)
    }
}

impl<'a> Asker<'a> {
    pub fn new(edition: Edition, listing: &'a Listing, inputs: &'a Inputs, answers: &'a Answers) -> Self {
        Self {
            edition,
            listing,
            inputs,
            clients: Vec::new(),
            asked: Vec::with_capacity(answers.exchanges.len()),
            notes: Vec::new(),
            key_header: None,
            answers,
            needs: Vec::new(),
            readers: vec![None; answers.exchanges.len()],
            lookups_used: vec![false; answers.lookups.len()],
            mismatch: None,
        }
    }

    /// Makes a request and follows its redirects. They are not followed for an OAuth authorization request, nor for a
    /// scan's request to the `http://` root.
    pub fn ask(&mut self, place: String, mut draft: Draft, reader: Reader, time_rule: TimeRule) -> Asking<Answer<'a>> {
        draft.url.set_fragment(None);
        draft.headers.extend(self.key_header.map(|name| (name.to_owned().into(), REDACTED.into())));
        let mut visited: Vec<(Method, Url)> = Vec::new();
        let (mut exchange, mut response) = (None, None);
        let (kind, why): (Kind, Option<Cow<'static, str>>) = loop {
            let hop = visited.len() as u8;
            let Some((position, sealed)) = self.exchange(&place, hop, &draft, reader)? else {
                break (Kind::Unanswered, Some("the probe had reached its limit of requests".into()));
            };
            (exchange, response) = (u8::try_from(position).ok(), sealed.response());
            let response = match &sealed.result {
                Reply::Response(response) => response,
                Reply::None(failure) => break (Kind::Unanswered, Some(failure.detail.clone().into())),
            };
            let is_answer = !response.is_unanswered(reader);
            let stays = matches!(reader, Reader::Authorization | Reader::Scan(ScanReader::PlainRoot));
            if is_answer && stays && (300..400).contains(&response.status) {
                break (Kind::Success, None);
            }
            let Some(location) = response.redirect().filter(|_| is_answer) else {
                let kind = response.kind(reader);
                break (kind, (kind == Kind::Unanswered).then(|| why_unanswered(response)));
            };
            visited.push((draft.method, draft.url.clone()));
            match self.redirected(&draft, reader, response.status, location, &visited) {
                Ok(next) => draft = next,
                Err(why) => break (Kind::Unanswered, Some(why.into())),
            }
        };
        let asked = self.asked.iter().position(|asked| asked.place == place).unwrap_or_else(|| {
            self.asked.push(Asked { place, time_rule, exchange, unanswered: why, watched_as: None });
            self.asked.len() - 1
        });
        Ok(Answer { kind, url: draft.url, exchange, response, asked })
    }

    /// Whether a request other than a GET may be redirected from `from` to `to`.
    pub(crate) fn may_redirect(&self, from: &Url, to: &Url) -> bool {
        same_origin(from, to) || self.listing.is_vendor_host(to)
    }

    /// Marks a request as unanswered after all, because its response turned out to be unusable.
    pub(crate) fn disregard(&mut self, answer: &mut Answer, why: &'static str) {
        answer.kind = Kind::Unanswered;
        self.asked[answer.asked].unanswered = Some(why.into());
    }

    /// Gives a request a stable name for the time rules. Its place cannot serve as one if it contains a URL that the
    /// vendor chose, or differs from one OAuth client to the next.
    pub(crate) fn name_for_time_rules(&mut self, answer: &Answer, name: String) {
        self.asked[answer.asked].watched_as.get_or_insert(name);
    }

    /// Makes the time rules use the `later` answer in place of the `earlier` one.
    pub fn replace(&mut self, earlier: &Answer, later: &Answer) {
        let Asked { exchange, unanswered, .. } = self.asked[later.asked].clone();
        self.asked[later.asked].time_rule = TimeRule::None;
        (self.asked[earlier.asked].exchange, self.asked[earlier.asked].unanswered) = (exchange, unanswered);
    }

    pub fn cause(&self, answer: &Answer) -> Option<sealgrade_model::http::Cause> {
        match &self.answers.exchanges.get(usize::from(answer.exchange?))?.result {
            Reply::None(failure) => Some(failure.cause),
            Reply::Response(_) => None,
        }
    }

    pub(crate) fn kept_client(&mut self, query: Query) -> Asking<Option<&'a Kept>> {
        let answer = |lookup: &'a Lookup| match lookup {
            Lookup::Client { kept, query: asked } if *asked == query => Some(kept.as_ref()),
            _ => None,
        };
        self.look_up(answer, || Need::Client(query.clone())).map(|(_, kept)| kept)
    }

    /// A name's TXT records, with the look-up's position.
    pub fn texts(&mut self, name: &str) -> Asking<(usize, Option<&'a [String]>)> {
        let answer = |lookup: &'a Lookup| match lookup {
            Lookup::Dns { name: asked, texts } if asked == name => Some(texts.as_deref()),
            _ => None,
        };
        self.look_up(answer, || Need::Dns(name.to_owned()))
    }

    pub(crate) fn why_unanswered(&self, answer: &Answer) -> Cow<'static, str> {
        self.asked[answer.asked].unanswered.clone().unwrap_or_default()
    }

    fn look_up<T>(&mut self, answer: impl Fn(&'a Lookup) -> Option<T>, need: impl Fn() -> Need) -> Asking<(usize, T)> {
        let mut lookups = self.answers.lookups.iter().enumerate();
        let Some((position, found)) = lookups.find_map(|(position, lookup)| Some((position, answer(lookup)?))) else {
            self.needs.push(need());
            return Err(Missing);
        };
        self.lookups_used[position] = true;
        Ok((position, found))
    }

    pub fn note(&mut self, kind: NoteKind, interface: Option<&str>, exchange: Option<u8>) {
        if !self.notes.iter().any(|note| note.kind == kind && note.interface.as_deref() == interface) {
            self.notes.push(Note { exchange, interface: interface.map(String::from), kind });
        }
    }

    /// Finds the exchange for this hop, or records that it is needed. `None` if the probe has reached its request
    /// limit.
    fn exchange(
        &mut self,
        place: &str,
        hop: u8,
        draft: &Draft,
        reader: Reader,
    ) -> Asking<Option<(usize, &'a Exchange)>> {
        let exchanges = &self.answers.exchanges;
        if let Some(position) = exchanges.iter().position(|sealed| sealed.hop == hop && sealed.place == place) {
            self.readers[position] = Some(reader);
            if !draft.is(&exchanges[position].request) && self.mismatch.is_none() {
                self.mismatch = Some(Mismatch::Request { exchange: position, expected: draft.request() });
            }
            return Ok(Some((position, &exchanges[position])));
        }
        if exchanges.len() >= MAX_REQUESTS {
            return Ok(None);
        }
        let mut wanted =
            self.needs.iter().filter_map(|need| if let Need::Request(ask) = need { Some(ask) } else { None });
        let has_room = exchanges.len() + wanted.clone().count() < MAX_REQUESTS;
        if has_room && !wanted.any(|ask| ask.hop == hop && ask.place == place) {
            let ask = Ask { place: place.to_owned(), hop, request: draft.request(), reader, url: draft.url.clone() };
            self.needs.push(Need::Request(ask));
        }
        Err(Missing)
    }

    fn redirected(
        &self,
        draft: &Draft,
        reader: Reader,
        status: u16,
        location: &str,
        visited: &[(Method, Url)],
    ) -> Result<Draft, &'static str> {
        let mut next =
            Draft { url: draft.url.join(location).map_err(|_| "a redirect to no valid URL")?, ..draft.clone() };
        let step = if let Reader::Scan(ScanReader::Flow(step)) = reader { Some(step) } else { None };
        if step == Some(Step::Judge) {
            return Err("a redirect, which a call to the judge never follows");
        }
        // A browser follows a form's 301 or 302 with a GET.
        if status == 303 || (step.is_some() && status < 303) {
            (next.method, next.body) = (Method::Get, None);
            next.headers.retain(|name, _| name != "content-type" && (step.is_none() || name != "origin"));
        }
        if step.is_some() && next.method != Method::Get && !same_origin(&draft.url, &next.url) {
            return Err("a redirect to another origin, where a form is not sent on");
        }
        if !self.may_redirect(&draft.url, &next.url) {
            if next.method != Method::Get {
                return Err("a redirect off the vendor's hosts, which only a GET follows");
            }
            next.headers.retain(|name, _| name != "mcp-session-id" && name != "last-event-id");
        }
        if visited.iter().any(|(method, url)| *method == next.method && *url == next.url) {
            return Err("a redirect loop");
        }
        if visited.len() > usize::from(MAX_HOPS) { Err("more than five redirects") } else { Ok(next) }
    }
}

fn why_unanswered(response: &Response) -> Cow<'static, str> {
    match response.status {
        _ if response.headers.name_a_bot_wall() || response.wall_in_body().is_some() => "a bot wall".into(),
        403 | 429 => format!("a rate limit ({})", response.status).into(),
        300..400 => format!("status {} with nowhere to go", response.status).into(),
        status => format!("status {status}").into(),
    }
}
