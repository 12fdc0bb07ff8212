//! A vendor as text that a fuzzer can mutate: any number of answers, each led by a line that opens with `@@`.
//!
//! ```text
//! @@ /mcp tools/list          words that must all be in the request's place, method, URL (ended by $) or body
//! 200                         the status; with none, the connection is lost
//! content-type: text/plain
//!
//! the body, in which $ID stands for the id of a JSON-RPC request
//! ```

use sealgrade::redaction::LiveResponse;

use crate::files_at;

const LEAD: &[u8] = b"@@";

pub struct Answer<'a> {
    pub route: String,
    /// Everything after the `@@`.
    pub text: &'a [u8],
}

/// The script with this name in `seeds/`.
pub fn seed(name: &str) -> Vec<u8> {
    files_at(&format!("fuzz/seeds/{name}.txt")).concat()
}

pub fn answers(script: &[u8]) -> impl Iterator<Item = Answer<'_>> {
    let mut rest = split(script, LEAD).1;
    std::iter::from_fn(move || {
        let text;
        (text, rest) = split(rest, b"\n@@");
        (!text.is_empty()).then(|| Answer::new(text))
    })
}

impl<'a> Answer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { route: String::from_utf8_lossy(split(text, b"\n").0).trim().to_owned(), text }
    }

    pub fn is_for(&self, request: &str) -> bool {
        self.route.split(' ').all(|word| request.contains(word))
    }

    pub fn body(&self) -> &'a [u8] {
        split(self.text, b"\n\n").1
    }

    /// This answer as a response, without any header that HTTP could not carry. `None` if it has no valid status.
    pub fn arrived(&self, id: &str) -> Option<LiveResponse> {
        let head = String::from_utf8_lossy(split(self.text, b"\n\n").0);
        let mut lines = head.split('\n').skip(1);
        let status = lines.next()?;
        let (status, cut) = status.strip_suffix(" cut").map_or((status, false), |status| (status, true));
        let status = status.parse().ok().filter(|status| (200..1000).contains(status))?;
        let headers = lines.filter(|line| !line.contains(|c: char| c.is_ascii_control() && c != '\t'));
        let headers = headers.filter_map(|line| line.split_once(':'));
        let headers = headers.map(|(name, value)| (name.to_ascii_lowercase(), value.trim_ascii().to_owned())).collect();
        let body = str::from_utf8(self.body()).map_or(self.body().to_vec(), |body| body.replace("$ID", id).into());
        Some(LiveResponse { status, headers, body, cut, peer: None, certificate: None })
    }
}

/// What comes before the first `mark`, and what after.
fn split<'a>(bytes: &'a [u8], mark: &[u8]) -> (&'a [u8], &'a [u8]) {
    let at = bytes.windows(mark.len()).position(|window| window == mark);
    at.map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + mark.len()..]))
}
