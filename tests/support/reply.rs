//! What the scripted server answers: a whole response, or a script that is handed the connection.

use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::Arc;

use serde_json::Value;

type Script = dyn Fn(&mut TcpStream) -> io::Result<()> + Send + Sync;

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    script: Option<Arc<Script>>,
}

impl Reply {
    /// No body and no type.
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), script: None }
    }

    pub fn bytes(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.header("Content-Type", content_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, "application/json", body.to_string())
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self::bytes(status, "text/plain; charset=utf-8", body)
    }

    /// A whole page around the given markup.
    pub fn html(status: u16, markup: &str) -> Self {
        Self::bytes(status, "text/html; charset=utf-8", format!("<!doctype html><html><body>{markup}</body></html>"))
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::empty(status).header("Location", location)
    }

    /// Adds a header; a name may be given more than once.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// The script writes every byte itself, from the status line on, and then the connection closes.
    /// Its error is ignored, since many tests expect the client to disconnect early.
    pub fn raw(script: impl Fn(&mut TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { script: Some(Arc::new(script)), ..Self::empty(200) }
    }

    /// Closes the connection without a byte.
    pub fn hang_up() -> Self {
        Self::raw(|_| Ok(()))
    }

    /// Sends nothing until the client disconnects or the server stops.
    pub fn silence() -> Self {
        Self::raw(|stream| io::copy(stream, &mut io::sink()).map(drop))
    }

    /// Whether the connection can carry another request after this reply.
    pub(super) fn keeps_alive(&self) -> bool {
        self.script.is_none()
    }

    pub(super) fn send(&self, stream: &mut TcpStream, head_only: bool) -> io::Result<()> {
        if let Some(script) = &self.script {
            return script(stream);
        }
        let mut wire = Vec::new();
        write!(wire, "HTTP/1.1 {} Scripted\r\nContent-Length: {}\r\n", self.status, self.body.len())?;
        for (name, value) in &self.headers {
            write!(wire, "{name}: {value}\r\n")?;
        }
        wire.extend(b"\r\n");
        if !head_only {
            wire.extend(&self.body);
        }
        stream.write_all(&wire)
    }
}
