//! A running `sealgrade serve`, and a raw HTTP client for it that does not normalise requests or responses.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

/// The process ends when this is dropped.
pub struct Serving {
    pub process: Child,
    /// The server's URL, with a final slash.
    pub url: String,
}

pub struct Fetched {
    pub status: u16,
    pub body: Vec<u8>,
    head: String,
}

impl Serving {
    /// Starts the command on a free port, and waits for the line that is its URL.
    pub fn start(mut command: Command) -> Self {
        command.args(["--listen", "127.0.0.1:0"]);
        Self::on_its_own_port(command)
    }

    /// The same, for a command that already asks for a free port.
    pub fn on_its_own_port(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().expect("it starts");
        let mut lines = BufReader::new(process.stdout.take().expect("piped output")).lines().map_while(Result::ok);
        let url = lines.find(|line| line.starts_with("http://127.0.0.1:")).expect("it prints its URL");
        Self { process, url }
    }

    pub fn get(&self, path: &str) -> Fetched {
        self.send(&format!("GET {path}"), &[], b"")
    }

    /// Sends a request as HTTP/1.0, so that the response's body is not chunked.
    pub fn send(&self, line: &str, headers: &[&str], body: &[u8]) -> Fetched {
        let host = self.url.trim_start_matches("http://").trim_end_matches('/');
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let head = format!("{line} HTTP/1.0\r\nhost: {host}\r\ncontent-length: {}\r\n{headers}\r\n", body.len());
        let (mut stream, mut bytes) = (TcpStream::connect(host).expect("it listens"), Vec::new());
        stream.set_read_timeout(Some(Duration::from_secs(120))).expect("a timeout");
        stream.write_all(&[head.as_bytes(), body].concat()).expect("the request is taken");
        stream.read_to_end(&mut bytes).expect("an answer");
        let body = bytes.split_off(bytes.windows(4).position(|end| end == b"\r\n\r\n").expect("a head") + 4);
        let head = String::from_utf8(bytes).expect("a head in ASCII");
        Fetched { status: head[9..12].parse().expect("a status"), body, head }
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

impl Fetched {
    /// The header's value, or an empty string if it is absent.
    pub fn header(&self, name: &str) -> &str {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("no JSON ({error}) after {}", self.head))
    }
}
