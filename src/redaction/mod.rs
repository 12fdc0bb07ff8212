//! Redaction: turns a live response into what is sealed and what is stored (docs/probing.md, "What it keeps"). The values
//! that the log must not have stay in the prober's memory, in [`ProbeSecrets`], and go back into the requests that need them.

mod credentials;
mod echoes;
mod jar;
mod mcp;
mod signup;
mod stand_ins;

use std::collections::BTreeMap;
use std::net::IpAddr;

use sealgrade_log::Digest;
use sealgrade_model::edition::Edition;
use sealgrade_model::exchange::{Body, Request, Response, keeps_body};
use sealgrade_model::headers::{Header, Headers, REDACTED};
use sealgrade_model::holding::{Holder, is_plain};
use sealgrade_model::listing::Listing;
use sealgrade_model::reading::mcp::endpoint_placeholder;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::service::Service;
use sealgrade_model::reading::{Reader, is_success};
use sealgrade_model::redirects::asks_to_sign_in;
use sealgrade_readers::Received;
use sealgrade_readers::held::{self, Held};
use url::{Position, Url};

pub use self::credentials::Credentials;
use self::echoes::{Blanked, Echoes};
use self::stand_ins::StandIns;

const MAX_LOCATION: usize = 16 << 10;

/// A response as it came off the wire, with its body decoded.
pub struct LiveResponse {
    pub status: u16,
    /// All the headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub cut: bool,
    pub peer: Option<IpAddr>,
    pub certificate: Option<Digest>,
}

/// The secrets of one probe. They are kept only in memory, and never sealed.
#[derive(Clone, Default)]
pub struct ProbeSecrets {
    /// Keyed by the interface's position.
    servers: BTreeMap<usize, mcp::Server>,
    /// The URLs of which nothing but the origin is sealed, by the interface's position if it is MCP, and the sealed form.
    urls: BTreeMap<(Option<usize>, String), String>,
    stand_ins: StandIns,
    echoes: Echoes,
    credentials: BTreeMap<Service, Credentials>,
    signup: signup::Session,
}

impl ProbeSecrets {
    /// The request to send: the sealed one, with its placeholders replaced by the real values.
    pub fn fill(&self, reader: Reader, sealed: &Request) -> Request {
        let (mut request, interface) = (sealed.clone(), mcp_interface(reader));
        let sent_url = reader.sent_url(&sealed.url);
        request.url.truncate(sent_url.len());
        self.stand_ins.fill(reader, &mut request);
        if let Some(real) = self.urls.get(&(interface, request.url.clone())) {
            request.url.clone_from(real);
        }
        self.server(reader).into_iter().for_each(|server| server.fill(&mut request));
        if let Reader::Scan(ScanReader::Service { service, .. }) = reader
            && let Some(credentials) = self.credentials.get(&service)
        {
            credentials.fill(&mut request);
        }
        if let Reader::Scan(ScanReader::Flow(step)) = reader {
            self.signup.fill(step, &mut request);
        }
        request
    }

    /// Adds the headers that an MCP tool's schema asks for, to a request that has its real arguments.
    pub fn mirror_arguments(&self, reader: Reader, request: &mut Request) {
        self.server(reader).into_iter().for_each(|server| server.mirror_arguments(request));
    }

    /// Stores a service's credentials. The token is blanked wherever it is echoed.
    pub fn store_credentials(&mut self, service: Service, credentials: Credentials) {
        self.echoes.add(&credentials.token);
        self.credentials.insert(service, credentials);
    }

    pub fn store_url(&mut self, reader: Reader, stand_in: String, real: String) {
        self.urls.insert((mcp_interface(reader), stand_in), real);
    }

    /// Merges in the values that another copy has collected.
    pub fn absorb(&mut self, other: Self) {
        other.servers.into_iter().for_each(|(at, server)| self.servers.entry(at).or_default().absorb(server));
        self.urls.extend(other.urls);
        self.signup.absorb(other.signup);
        self.echoes.absorb(other.echoes);
    }

    /// Reads and redacts a response. `url` is the request's URL in its sealed form. Returns the response to seal, the
    /// body if it goes to the private store, and the secrets to keep from now on.
    pub fn take(
        &self,
        reader: Reader,
        listing: &Listing,
        url: &Url,
        arrived: LiveResponse,
    ) -> (Response, Option<Vec<u8>>, Self) {
        if let Reader::Scan(ScanReader::Flow(step)) = reader
            && step.has_cookies()
        {
            let (response, learnt) = self.read_in_session(step, listing, url, arrived);
            return (response, None, learnt);
        }
        let LiveResponse { status, headers: all_headers, mut body, cut, peer, certificate } = arrived;
        let mut learnt = self.with_headers(reader, status, &all_headers);
        let mut live = Headers::allowed_in(&all_headers, matches!(reader, Reader::Scan(_)));
        if let Reader::Mcp(expected) = reader {
            let received = Received { edition: Edition::CURRENT, url, status, headers: &live, body: &body, cut };
            learnt.learn_from_reply(expected.interface, held::in_reply(expected, listing, &received));
        }
        let (location, mut blanked) = (live.first(Header::Location).map(String::from), Blanked::default());
        live.0.values_mut().for_each(|value| learnt.echoes.blank_text(listing, value, &mut blanked));
        // Do not blank bodies with values that the procedure sends back, such as a client id. They are not stored.
        if !(is_success(status) && matches!(reader, Reader::Registration | Reader::Push)) {
            learnt.echoes.blank(listing, &mut body, &mut blanked);
        }
        let mut stand_in_for = |value: &str| learnt.stand_ins.of(&blanked.restore(value));
        let mut headers = Holder::new(listing, url, &mut stand_in_for).headers(&live);
        let location = location.filter(|_| (300..400).contains(&status));
        let target = location.as_ref().and_then(|location| self.stand_ins.real_url(url).join(location).ok());
        // An authorization's reading rests on its whole redirect, which is read and then dropped.
        let is_read_whole = reader == Reader::Authorization;
        let sealed_target = target.and_then(|target| learnt.sealed_location(reader, listing, url, target));
        let target_to_read = if is_read_whole { location } else { sealed_target.clone() };
        headers.0.extend(target_to_read.map(|target| (Header::Location, target)));
        let received = Received { edition: Edition::CURRENT, url, status, headers: &headers, body: &body, cut };
        let reading = sealgrade_readers::read_to_seal(reader, listing, &received, &mut stand_in_for);
        headers.0.remove(&Header::Location);
        headers.0.extend(sealed_target.map(|target| (Header::Location, target)));

        let size = u32::try_from(body.len()).unwrap_or(u32::MAX);
        let mut response =
            Response { body: Body { cut, digest: None, size }, certificate, headers, peer, reading, status };
        let kept = keeps_body(Edition::CURRENT, reader, &response).then_some(body);
        response.body.digest = kept.as_deref().map(Digest::of);
        (response, kept, learnt)
    }

    /// What is known once a response's headers are: all the secrets to blank, and any new MCP session.
    fn with_headers(&self, reader: Reader, status: u16, headers: &[(String, String)]) -> Self {
        let mut learnt = Self { echoes: self.echoes.clone(), stand_ins: self.stand_ins.clone(), ..Self::default() };
        let values = |wanted| headers.iter().filter(move |(name, _)| name == wanted).map(|(_, value)| value.trim());
        if let Some(session) = values("mcp-session-id").next_back() {
            if !is_plain(session) {
                learnt.echoes.add(session);
            }
            if let Some(at) = mcp_interface(reader).filter(|_| is_success(status)) {
                learnt.servers.entry(at).or_default().session = Some(session.into());
            }
        }
        let cookies = values("set-cookie").filter_map(|line| line.split(';').next()?.split_once('='));
        let tokens = cookies.map(|(_, value)| value.trim_matches([' ', '"'])).chain(values("mcp-session-id"));
        tokens.for_each(|token| learnt.echoes.add_token(token));
        learnt
    }

    fn server(&self, reader: Reader) -> Option<&mcp::Server> {
        self.servers.get(&mcp_interface(reader)?)
    }

    fn learn_from_reply(&mut self, interface: usize, held: Held) {
        let Held { endpoint, last_event, request_state, next_cursor, mirrored } = held;
        endpoint.iter().for_each(|real| self.learn_endpoint(interface, real));
        request_state.iter().filter(|state| !is_plain(state)).for_each(|state| self.echoes.add(state));
        let newer = mcp::Server { session: None, last_event, request_state, next_cursor, mirrored };
        self.servers.entry(interface).or_default().absorb(newer);
    }

    fn learn_endpoint(&mut self, interface: usize, real: &Url) {
        real.query_pairs().for_each(|(_, value)| self.echoes.add_token(&value));
        let mut real = real.clone();
        // These setters fail only for a URL with no host, and such a URL has no user name or password.
        let _ = (real.set_password(None), real.set_username(""));
        self.urls.insert((Some(interface), endpoint_placeholder(&real)), real.into());
    }

    /// A redirect's target as it is sealed. For an authorization server's redirect only the origin is kept: it is never
    /// followed, and any part of it may contain a code or a session id.
    fn sealed_location(&self, reader: Reader, listing: &Listing, from: &Url, real: Url) -> Option<String> {
        if real.as_str().len() > MAX_LOCATION {
            return None;
        }
        let (mut after_origin, mut blanked) = (real[Position::BeforePath..].to_owned(), Blanked::default());
        self.echoes.blank_text(listing, &mut after_origin, &mut blanked);
        let without_echoes = Url::parse(&[&real[..Position::BeforePath], &after_origin].concat()).ok()?;
        let mut stand_in_for = |value: &str| self.stand_ins.of(&blanked.restore(value));
        let mut holder = Holder::new(listing, from, &mut stand_in_for);
        if reader == Reader::Authorization {
            return Some(format!("{}/{REDACTED}", holder.origin(&real)));
        }
        let sealed = holder.url(&without_echoes);
        if !matches!(reader, Reader::Job | Reader::Mcp(_)) {
            return Some(sealed);
        }
        // The signs of a sign-in may lie in what is held, or in the fragment. A mark then takes their place.
        let first = self.stand_ins.note_redirect(from, &sealed);
        let shows_it = Url::parse(&sealed).is_ok_and(|sealed| asks_to_sign_in(&first, &sealed));
        Some(if !shows_it && asks_to_sign_in(&first, &real) { sealed + "#sign-in" } else { sealed })
    }
}

fn mcp_interface(reader: Reader) -> Option<usize> {
    if let Reader::Mcp(expected) = reader { Some(expected.interface) } else { None }
}
