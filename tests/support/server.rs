//! A scripted HTTP/1.1 server on a free loopback port, one thread a connection.
//!
//! A route is `METHOD [HOST]/PATH`, as in `POST /v1/send` or `GET docs.localhost/llms.txt`. The method may be `*`, a
//! path may end in `*`, no host means any, and the query is ignored. The route added last wins, so a test changes
//! the vendor between probes by adding one. What no route matches gets the fallback: at first, a plain-text 404.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use serde_json::Value;
use url::form_urlencoded;

use super::Reply;

/// Stops listening, and closes every connection, when dropped.
pub struct Server {
    port: u16,
    state: Shared,
    listener: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start() -> Self {
        Self::at(0)
    }

    /// Starts on a given port, for a listing that was sealed with that port in its URLs.
    pub fn at(port: u16) -> Self {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).expect("a free loopback port");
        let port = socket.local_addr().expect("the socket's address").port();
        let state = Shared::default();
        let shared = state.clone();
        Self { port, state, listener: Some(thread::spawn(move || listen(&socket, &shared))) }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// `/path` is on 127.0.0.1, and `api.localhost/path` on that host. Without a path, it is the origin.
    pub fn url(&self, place: &str) -> String {
        let (host, path) = host_and_path(place);
        format!("http://{}:{}{path}", if host.is_empty() { "127.0.0.1" } else { host }, self.port)
    }

    pub fn route(&self, route: &str, reply: Reply) -> &Self {
        self.route_with(route, move |_| reply.clone())
    }

    pub fn route_with(&self, route: &str, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> &Self {
        assert!(route.contains(' ') && route.contains('/'), "a route is `METHOD [HOST]/PATH`, not `{route}`");
        self.state.lock().routes.push((route.to_owned(), Arc::new(handler)));
        self
    }

    pub fn fallback(&self, reply: Reply) -> &Self {
        self.state.lock().fallback = Some(reply);
        self
    }

    /// Every request so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().requests.clone()
    }

    /// The requests so far that this route matches, whichever route answered them.
    pub fn requests_to(&self, route: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.matches(route)).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.state.lock().stopped = true;
        // One more connection wakes the listener from `accept`.
        if let (Ok(_), Some(listener)) = (TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)), self.listener.take()) {
            let _ = listener.join();
        }
        for stream in self.state.lock().connections.values() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// In lower case, without the port.
    pub host: String,
    /// As sent, without the query.
    pub path: String,
    /// As sent, without the `?`.
    pub query: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub arrived: Instant,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(sent, _)| sent.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// A decoded parameter of the query or, failing that, of a form body.
    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut all = form_urlencoded::parse(self.query.as_bytes()).chain(form_urlencoded::parse(&self.body));
        all.find(|(sent, _)| sent == name).map(|(_, value)| value.into_owned())
    }

    /// The body, or null where it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    fn matches(&self, route: &str) -> bool {
        let (method, place) = route.split_once(' ').expect("a route is `METHOD [HOST]/PATH`");
        let (host, path) = host_and_path(place);
        (method == "*" || method == self.method)
            && (host.is_empty() || host == self.host)
            && path.strip_suffix('*').map_or(path == self.path, |prefix| self.path.starts_with(prefix))
    }

    fn read(stream: &mut impl BufRead) -> io::Result<Self> {
        let mut lines = stream.lines();
        let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        let mut words = first.split(' ');
        let (method, target) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let mut headers = Vec::new();
        for line in lines {
            let line = line?;
            let Some((name, value)) = line.split_once(':') else { break };
            headers.push((name.to_ascii_lowercase(), value.trim().to_owned()));
        }
        let mut request = Self {
            method: method.to_owned(),
            host: String::new(),
            path: path.to_owned(),
            query: query.to_owned(),
            headers,
            body: Vec::new(),
            arrived: Instant::now(),
        };
        let authority = request.header("host").unwrap_or_default();
        request.host = authority.rsplit_once(':').map_or(authority, |(host, _)| host).to_ascii_lowercase();
        assert!(request.header("transfer-encoding").is_none(), "this server reads no chunked request");
        let length = request.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        stream.take(length).read_to_end(&mut request.body)?;
        Ok(request)
    }
}

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    routes: Vec<(String, Handler)>,
    fallback: Option<Reply>,
    requests: Vec<Request>,
    connections: BTreeMap<usize, TcpStream>,
    stopped: bool,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, request: &Request) -> Reply {
        let mut state = self.lock();
        state.requests.push(request.clone());
        let Some((_, handler)) = state.routes.iter().rfind(|(route, _)| request.matches(route)).cloned() else {
            return state.fallback.clone().unwrap_or_else(|| Reply::text(404, "Not found"));
        };
        // A slow handler must not hold up other connections.
        drop(state);
        handler(request)
    }
}

/// Removes itself from the server's connections when its thread ends, even if a handler panics. That closes the socket.
struct Connection {
    number: usize,
    state: Shared,
}

impl Connection {
    fn serve(&self, stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut stream = BufReader::new(stream);
        loop {
            let request = Request::read(&mut stream)?;
            let reply = self.state.answer(&request);
            reply.send(stream.get_mut(), request.method == "HEAD")?;
            if !reply.keeps_alive() || request.header("connection") == Some("close") {
                return Ok(());
            }
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.state.lock().connections.remove(&self.number);
    }
}

fn listen(socket: &TcpListener, state: &Shared) {
    for (number, stream) in socket.incoming().enumerate() {
        if state.lock().stopped {
            return;
        }
        let Ok(stream) = stream else { continue };
        state.lock().connections.insert(number, stream.try_clone().expect("a second handle on the connection"));
        let connection = Connection { number, state: state.clone() };
        thread::spawn(move || connection.serve(stream));
    }
}

fn host_and_path(place: &str) -> (&str, &str) {
    place.split_at(place.find('/').unwrap_or(place.len()))
}
