//! How the procedure makes a request without doing I/O: it looks for the answer among those received so far, and
//! follows redirects. It tracks which requests are still missing, which went unanswered, and which sealed exchanges it
//! used.

mod asked;
pub mod clients;
pub mod inputs;
pub mod lookup;
pub mod notes;
mod redirects;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use sealgrade_log::text::clip;
use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::exchange::{Exchange, Kind, Reply, Request, Response};
use sealgrade_model::headers::REDACTED;
use sealgrade_model::http::Method;
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::{Reader, Reading};
use url::Url;

pub use self::asked::{Asked, Obstacle, TimeRule};
use self::clients::{ClientEvent, Kept, Query};
use self::inputs::Inputs;
use self::lookup::Lookup;
use self::notes::{MAX_VALUE, Note, NoteKind};

/// The most requests in one probe. Any further request is not sent, and counts as unanswered.
pub const MAX_REQUESTS: usize = 200;
/// The most bytes in the bodies of one probe's records. The prober keeps their whole lines within it.
pub const MAX_SEALED: usize = 1 << 20;

pub const NO_ROOM: &str = "the probe had reached its limit of logged bytes";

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
    /// How long the server asked the client to wait before it sends this.
    pub after_ms: u32,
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

/// A request that is being put together.
#[derive(Clone)]
pub(crate) struct Draft {
    pub method: Method,
    pub url: Url,
    pub headers: BTreeMap<Cow<'static, str>, Cow<'static, str>>,
    pub body: Option<String>,
    pub after_ms: u32,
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
    asked: Vec<Asked>,
    /// Each use of an answer, in order: the request's position in `asked`, and whether the findings need that answer.
    /// Interfaces share requests, so one may be used several times.
    trail: Vec<(usize, bool)>,
    pub notes: Vec<Note>,
    /// The header that carries a vendor run's key in each request.
    pub key_header: Option<&'a str>,
    answers: &'a Answers,
    /// Some exchange did not fit in [`MAX_SEALED`], so whatever has no exchange yet is unanswered.
    is_out_of_room: bool,
    pub needs: Vec<Need>,
    pub readers: Vec<Option<Reader>>,
    pub lookups_used: Vec<bool>,
    pub mismatch: Option<Mismatch>,
}

impl Draft {
    pub fn get(url: Url, accept: &'static str) -> Self {
        Self {
            method: Method::Get,
            url,
            headers: BTreeMap::from([("accept".into(), accept.into())]),
            body: None,
            after_ms: 0,
        }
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
            trail: Vec::with_capacity(answers.exchanges.len()),
            notes: Vec::new(),
            key_header: None,
            answers,
            is_out_of_room: edition.has(Change::SealingBudget) && answers.exchanges.iter().any(Exchange::found_no_room),
            needs: Vec::new(),
            readers: vec![None; answers.exchanges.len()],
            lookups_used: vec![false; answers.lookups.len()],
            mismatch: None,
        }
    }

    /// Makes a request and follows its redirects. They are not followed for an OAuth authorization request, nor for a
    /// scan's request to the `http://` root.
    pub fn ask(&mut self, place: String, mut draft: Draft, reader: Reader, time_rule: TimeRule) -> Asking<Answer<'a>> {
        if !reader.reads_the_fragment() {
            draft.url.set_fragment(None);
        }
        draft.headers.extend(self.key_header.map(|name| (name.to_owned().into(), REDACTED.into())));
        let (edition, mut visited) = (self.edition, Vec::<(Method, Url)>::new());
        let (mut exchange, mut response) = (None, None);
        let (kind, why): (Kind, Option<Cow<'static, str>>) = loop {
            let hop = visited.len() as u8;
            let Some((position, sealed)) = self.exchange(&place, hop, &draft, reader)? else {
                let why = if self.is_out_of_room { NO_ROOM } else { "the probe had reached its limit of requests" };
                break (Kind::Unanswered, Some(why.into()));
            };
            (exchange, response) = (u8::try_from(position).ok(), sealed.response());
            let response = match &sealed.result {
                Reply::Response(response) => response,
                Reply::None(failure) => break (Kind::Unanswered, Some(failure.detail.clone().into())),
            };
            let is_answer = !response.is_unanswered(edition, reader);
            let stays = matches!(reader, Reader::Authorization | Reader::Scan(ScanReader::PlainRoot));
            if is_answer && stays && (300..400).contains(&response.status) {
                break (Kind::Success, None);
            }
            let is_followed = is_answer && !response.is_walled_page(edition, reader);
            let Some(location) = response.redirect().filter(|_| is_followed) else {
                let kind = response.kind(edition, reader);
                break (kind, (kind == Kind::Unanswered).then(|| asked::why_unanswered(edition, response)));
            };
            let first = visited.first().map_or(&draft.url, |(_, url)| url);
            if let Some(kind) = self.kind_of_redirect(reader, first, &draft.url, location) {
                break (kind, None);
            }
            visited.push((draft.method, draft.url.clone()));
            match self.redirected(&draft, reader, response.status, location, &visited) {
                Ok(next) => draft = next,
                Err(why) => break (Kind::Unanswered, Some(why.into())),
            }
        };
        let asked = self.asked.iter().position(|asked| asked.place == place).unwrap_or_else(|| {
            let mut asked = Asked { exchange, ..Asked::new(place, time_rule, why) };
            response.into_iter().for_each(|response| asked.see(edition, reader, kind, response));
            self.asked.push(asked);
            self.asked.len() - 1
        });
        self.trail.push((asked, true));
        Ok(Answer { kind, url: draft.url, exchange, response, asked })
    }

    /// Records a request that a limit kept the probe from sending. It counts as unanswered.
    pub(crate) fn leave_unsent(&mut self, place: String, why: &'static str) {
        self.trail.push((self.asked.len(), true));
        self.asked.push(Asked::new(place, TimeRule::Other, Some(why.into())));
    }

    /// Uses an earlier answer again, in place of a request that would repeat it.
    pub(crate) fn reuse(&mut self, answer: &Answer) {
        self.trail.push((answer.asked, true));
    }

    /// Runs a part of the procedure, and also returns its stretch of the trail, for [`Self::excuse`].
    pub(crate) fn traced<T>(&mut self, part: impl FnOnce(&mut Self) -> Asking<T>) -> Asking<(T, Range<usize>)> {
        let start = self.trail.len();
        Ok((part(self)?, start..self.trail.len()))
    }

    /// Lets the probe settle without the answers in this stretch, unless another part of it needs them.
    pub(crate) fn excuse(&mut self, stretch: Range<usize>) {
        self.trail.get_mut(stretch).into_iter().flatten().for_each(|(_, is_needed)| *is_needed = false);
    }

    /// Every request that was made, once the procedure has ended.
    pub(crate) fn take_asked(&mut self) -> Vec<Asked> {
        for &(position, is_needed) in &self.trail {
            if !is_needed && !self.trail.contains(&(position, true)) {
                self.asked[position].time_rule = TimeRule::None;
            }
        }
        std::mem::take(&mut self.asked)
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

    /// Makes the time rules use the `later` answer in place of the `earlier` one, and returns it in that place.
    pub fn replace(&mut self, earlier: &Answer, later: &Answer<'a>) -> Answer<'a> {
        let Asked { exchange, unanswered, obstacle, .. } = self.asked[later.asked].clone();
        self.asked[later.asked].time_rule = TimeRule::None;
        let replaced = &mut self.asked[earlier.asked];
        (replaced.exchange, replaced.unanswered, replaced.obstacle) = (exchange, unanswered, obstacle);
        Answer { asked: earlier.asked, ..later.clone() }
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
        self.note_values(kind, interface, exchange, &[]);
    }

    /// Adds a note with the values that its wording quotes.
    pub(crate) fn note_values(
        &mut self,
        kind: NoteKind,
        interface: Option<&str>,
        exchange: Option<u8>,
        values: &[&str],
    ) {
        let values = if self.edition.has(Change::Explanations) { values } else { &[] };
        let values: Vec<String> = values.iter().map(|value| clip(value, MAX_VALUE).to_owned()).collect();
        // Each missing page has a note of its own, since each can bear on the letter.
        let is_per_exchange = kind == NoteKind::PageMissing && self.edition.has(Change::Explanations);
        let is_known = |note: &Note| {
            (note.kind, note.interface.as_deref(), &note.values) == (kind, interface, &values)
                && (!is_per_exchange || note.exchange == exchange)
        };
        if !self.notes.iter().any(is_known) {
            self.notes.push(Note { exchange, interface: interface.map(String::from), kind, values });
        }
    }

    /// Finds the exchange for this hop, or records that it is needed. `None` if the probe has reached its limit of
    /// requests or of bytes.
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
        if exchanges.len() >= MAX_REQUESTS || self.is_out_of_room {
            return Ok(None);
        }
        let mut wanted =
            self.needs.iter().filter_map(|need| if let Need::Request(ask) = need { Some(ask) } else { None });
        let has_room = exchanges.len() + wanted.clone().count() < MAX_REQUESTS;
        if has_room && !wanted.any(|ask| ask.hop == hop && ask.place == place) {
            let (place, request, url) = (place.to_owned(), draft.request(), draft.url.clone());
            self.needs.push(Need::Request(Ask { place, hop, request, reader, url, after_ms: draft.after_ms }));
        }
        Err(Missing)
    }
}
