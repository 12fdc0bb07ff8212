//! One probe's requests. Each host is looked up once in a session, and connections close when the session ends.

use std::collections::HashMap;
use std::io;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::tls::TlsInfo;
use reqwest::{Client, Request, Response};
use sealgrade_log::Digest;
use sealgrade_model::guard::{Network, Refusal};
use sealgrade_model::http::{Cause, Method};
use tokio::sync::OnceCell;
use tokio::time::{timeout, timeout_at};
use url::{Host, Position, Url};

use super::body::{Body, deadline_after};
use super::pace::Attendance;
use super::resolve::{Pinned, loopback, shortlist};
use super::{Crowded, Failure, Reroutes, Shared};

const LOOK_UP_TIME: Duration = Duration::from_secs(10);
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// Shorter than servers' usual keep-alive: a request that races the server's close is lost, and never retried.
const IDLE_TIME: Duration = Duration::from_secs(2);
/// How long a stranger's request waits for the catalog's probes, before its scan gives its place to another.
const GIVING_WAY_TIME: Duration = Duration::from_secs(45);
const HEADER_BYTES: usize = 64 * 1024;
const HEADER_COUNT: usize = 1024;
/// HTTP/2 counts 32 extra bytes for each header. Its limit allows for them, so that [`HEADER_BYTES`] is the one that
/// applies.
const HTTP2_HEADER_BYTES: u32 = (HEADER_BYTES + 32 * HEADER_COUNT) as u32;

/// A request. `User-Agent`, `Accept-Encoding` and `Accept: */*` are added unless given; `Host` and the body's
/// framing are always the transport's own.
#[derive(Clone)]
pub struct Outgoing {
    pub method: Method,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
}

pub struct Incoming {
    pub status: u16,
    /// Names in lower case and values as lossy UTF-8, in order, but with a repeated name's values together.
    pub headers: Vec<(String, String)>,
    pub peer: Option<IpAddr>,
    /// The digest of the server's own certificate, in DER.
    pub certificate: Option<Digest>,
    pub body: Body,
}

impl Incoming {
    /// The first value of a header, by its name in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

/// Permission to send one request, now, to the origin of the URL that was cleared.
pub struct Cleared {
    url: Url,
    route: Route,
    guard: Guard,
}

type Guard = fn(Network, &Url) -> Result<(), Refusal>;

pub struct Session {
    shared: Arc<Shared>,
    hosts: Mutex<HashMap<Host, Arc<Known>>>,
}

impl Session {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, hosts: Mutex::default() }
    }

    /// Checks the URL against the guard, resolves its host, checks the addresses too, and waits for the host's turn.
    pub async fn clear(&self, url: &str) -> Result<Cleared, Failure> {
        self.clear_by(Network::check_url, url).await
    }

    /// The same for a site's `http://` root, which a scan may ask for on any network.
    pub async fn clear_plain_root(&self, url: &str) -> Result<Cleared, Failure> {
        self.clear_by(Network::check_plain_root, url).await
    }

    async fn clear_by(&self, guard: Guard, url: &str) -> Result<Cleared, Failure> {
        let (url, stranger) = (self.guarded(guard, url)?, self.shared.for_a_stranger.as_ref());
        if let Some(why) = stranger.map(|check| check.0(&url)).transpose().map_err(Failure::Ours)?.flatten() {
            return Err(Failure::vendor(Cause::ProbeLimit, why));
        }
        if let Some(stand_in) = self.shared.reroutes.stand_in(&url) {
            return Ok(Cleared { url, route: self.route_to_stand_in(&stand_in).await?, guard });
        } else if self.shared.reroutes.are_exclusive {
            return Err(Failure::vendor(
                Cause::Guard,
                "no --resolve names its host, and --loopback allows only this machine",
            ));
        }
        let (known, addresses) = self.resolve(&url).await?;
        let route = self.route_to(&url, &known, &addresses).await?;
        let (pacer, host) = (&self.shared.pacer, url.host_str().unwrap_or_default());
        if stranger.is_none() {
            known.attendance.get_or_init(|| pacer.attend(host, &addresses));
            pacer.wait(host, &addresses).await;
        } else if !pacer.wait_behind_probes(host, &addresses, GIVING_WAY_TIME).await {
            return Err(Failure::Ours(io::Error::other(Crowded)));
        }
        Ok(Cleared { url, route, guard })
    }

    async fn route_to(&self, url: &Url, known: &Known, addresses: &[IpAddr]) -> Result<Route, Failure> {
        let secure = url.scheme() == "https";
        let route = if secure { &known.https } else { &known.http };
        route.get_or_try_init(|| self.route(secure, addresses)).await.cloned().map_err(Failure::Ours)
    }

    async fn route_to_stand_in(&self, url: &Url) -> Result<Route, Failure> {
        let network = if Network::Loopback.check_url(url).is_ok() { Network::Loopback } else { Network::Public };
        let (known, answer) = self.look_up_once(url, network).await?;
        self.route_to(url, &known, &shortlist(&answer)).await
    }

    pub fn reroutes(&self) -> &Reroutes {
        &self.shared.reroutes
    }

    /// The addresses that a request for this URL may be sent to.
    pub async fn addresses(&self, url: &str) -> Result<Vec<IpAddr>, Failure> {
        Ok(self.resolve(&self.guarded(Network::check_url, url)?).await?.1)
    }

    async fn resolve(&self, url: &Url) -> Result<(Arc<Known>, Vec<IpAddr>), Failure> {
        let (known, answer) = self.look_up_once(url, self.shared.network).await?;
        self.shared.network.check_addresses(&answer)?;
        Ok((known, shortlist(&answer)))
    }

    async fn look_up_once(&self, url: &Url, network: Network) -> Result<(Arc<Known>, Vec<IpAddr>), Failure> {
        let host = url.host().ok_or(Refusal::NoAddress)?.to_owned();
        let known = self.known(&host);
        let answer = timeout(LOOK_UP_TIME, known.answer.get_or_try_init(|| self.look_up(&host, network)))
            .await
            .map_err(|_| Failure::vendor(Cause::Dns, "the look-up of the host's name timed out"))??
            .clone();
        Ok((known, answer))
    }

    /// Sends a request once. `within` runs from now to the end of the response's body.
    pub async fn send(&self, cleared: Cleared, mut request: Outgoing, within: Duration) -> Result<Incoming, Failure> {
        let mut url = cleared.url;
        if request.url != url.as_str() {
            let origin = std::mem::replace(&mut url, self.guarded(cleared.guard, &request.url)?).origin();
            if url.origin() != origin {
                return Err(Failure::Ours(io::Error::other("a request was approved for a different origin")));
            }
        }
        let stand_in = self.shared.reroutes.stand_in(&url);
        let is_real = stand_in.is_none();
        if !is_real {
            let host = &url[Position::BeforeHost..Position::AfterPort];
            let forwarded = [("x-forwarded-host", host), ("x-forwarded-proto", url.scheme())];
            request.headers.extend(forwarded.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        let request = self.prepare(stand_in.unwrap_or(url), request)?;
        let deadline = deadline_after(within);
        let response = timeout_at(deadline, cleared.route.client.execute(request))
            .await
            .map_err(|_| Failure::vendor(Cause::Timeout, "no response came in time"))?
            .map_err(|error| Failure::of(&error, cleared.route.ipv6))?;
        Ok(Incoming {
            status: response.status().as_u16(),
            headers: headers_of(&response)?,
            peer: response.remote_addr().filter(|_| is_real).map(|peer| peer.ip()),
            certificate: response.extensions().get().and_then(TlsInfo::peer_certificate).map(Digest::of),
            body: Body::new(response, deadline),
        })
    }

    fn guarded(&self, guard: Guard, url: &str) -> Result<Url, Failure> {
        let url = Url::parse(url).map_err(|_| Failure::vendor(Cause::Guard, "the URL is not valid"))?;
        guard(self.shared.network, &url)?;
        Ok(url)
    }

    fn known(&self, host: &Host) -> Arc<Known> {
        Arc::clone(self.hosts.lock().unwrap_or_else(PoisonError::into_inner).entry(host.clone()).or_default())
    }

    async fn look_up(&self, host: &Host, network: Network) -> Result<Vec<IpAddr>, Failure> {
        match (host, network) {
            (Host::Ipv4(address), _) => Ok(vec![(*address).into()]),
            (Host::Ipv6(address), _) => Ok(vec![(*address).into()]),
            (Host::Domain(_), Network::Loopback) => Ok(loopback()),
            (Host::Domain(name), Network::Public) => (self.shared.resolver)(name.clone()).await,
        }
    }

    async fn route(&self, secure: bool, addresses: &[IpAddr]) -> io::Result<Route> {
        let tls = if secure { self.shared.trust.roots().await? } else { self.shared.trust.without_roots() };
        let client = Client::builder()
            .dns_resolver(Pinned(addresses.to_vec()))
            .no_proxy()
            .retry(reqwest::retry::never())
            .redirect(reqwest::redirect::Policy::none())
            .referer(false)
            .tls_backend_preconfigured(tls)
            .tls_info(secure)
            .connect_timeout(CONNECT_TIME)
            .pool_idle_timeout(IDLE_TIME)
            .http1_title_case_headers()
            .http1_max_headers(HEADER_COUNT)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http2_max_header_list_size(HTTP2_HEADER_BYTES)
            .build()
            .map_err(io::Error::other)?;
        Ok(Route { client, ipv6: addresses.iter().any(IpAddr::is_ipv6) })
    }

    fn prepare(&self, url: Url, outgoing: Outgoing) -> Result<Request, Failure> {
        let (method, states_length) = match outgoing.method {
            Method::Get => (reqwest::Method::GET, false),
            Method::Delete => (reqwest::Method::DELETE, false),
            Method::Post => (reqwest::Method::POST, true),
            Method::Put => (reqwest::Method::PUT, true),
            Method::Patch => (reqwest::Method::PATCH, true),
        };
        let mut request = Request::new(method, url);
        // Blame the vendor, because a value may come from it (a session id). A failure of ours interrupts the probe,
        // and a vendor must not be able to cause that.
        let mut headers = header_map(&outgoing.headers)
            .ok_or_else(|| Failure::vendor(Cause::Protocol, "a header of the request cannot be sent"))?;
        headers.entry(header::USER_AGENT).or_insert_with(|| self.shared.user_agent.clone());
        // `deflate` is not offered, since servers disagree on whether it has a zlib header.
        headers.entry(header::ACCEPT_ENCODING).or_insert(HeaderValue::from_static("gzip, br, zstd"));
        if let Some(body) = outgoing.body.or_else(|| states_length.then(Vec::new)) {
            headers.insert(header::CONTENT_LENGTH, body.len().into());
            *request.body_mut() = Some(body.into());
        }
        *request.headers_mut() = headers;
        Ok(request)
    }
}

/// What a session has learnt of one host.
#[derive(Default)]
struct Known {
    attendance: OnceLock<Attendance>,
    answer: OnceCell<Vec<IpAddr>>,
    http: OnceCell<Route>,
    https: OnceCell<Route>,
}

/// A client that can dial only one host's checked addresses.
#[derive(Clone)]
struct Route {
    client: Client,
    ipv6: bool,
}

fn header_map(headers: &[(String, String)]) -> Option<HeaderMap> {
    if headers.len() > HEADER_COUNT {
        return None;
    }
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let name = HeaderName::try_from(name).ok()?;
        if !matches!(name, header::HOST | header::CONTENT_LENGTH | header::TRANSFER_ENCODING) {
            map.append(name, HeaderValue::try_from(value.trim_matches([' ', '\t'])).ok()?);
        }
    }
    Some(map)
}

fn headers_of(response: &Response) -> Result<Vec<(String, String)>, Failure> {
    let headers = response.headers();
    let bytes: usize = headers.iter().map(|(name, value)| name.as_str().len() + value.len() + ": \r\n".len()).sum();
    if bytes > HEADER_BYTES {
        return Err(Failure::too_many_headers());
    }
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    Ok(headers.iter().map(|(name, value)| (name.as_str().to_owned(), text(value))).collect())
}
