//! Decides when to stop reading a response. Many streams never close, so reading stops at the awaited message.

use std::ops::Range;

use sealgrade_model::headers::Headers;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::{Awaits, Reader, is_success};

use crate::events::Cursor;
use crate::mcp;

const STREAM_TYPES: [&str; 4] = ["event-stream", "ndjson", "jsonl", "stream+json"];

/// Watches one body as it arrives.
pub struct Awaiting(State);

enum State {
    /// The whole body is wanted.
    End,
    /// None of the body is wanted.
    Nothing,
    /// A stream, which may turn out to hold events or bare JSON.
    Stream { awaits: Option<Awaits>, events: Cursor, json: Option<Nesting>, is_shared: bool },
}

impl Awaiting {
    pub fn new(reader: Reader, status: u16, headers: &Headers) -> Self {
        let media_type = headers.media_type();
        let is_stream = STREAM_TYPES.iter().any(|name| media_type.contains(name));
        let stream = |awaits| State::Stream {
            awaits,
            events: Cursor::default(),
            json: is_stream.then(Nesting::default),
            is_shared: false,
        };
        Self(match reader {
            _ if (300..400).contains(&status)
                && headers.0.contains_key(&sealgrade_model::headers::Header::Location) =>
            {
                State::Nothing
            }
            Reader::Mcp(expected) if expected.awaits == Awaits::Nothing && is_success(status) => State::Nothing,
            Reader::Mcp(expected) => stream(Some(expected.awaits)),
            // Common Crawl sends its list as JSON lines, and every line is needed.
            Reader::Scan(ScanReader::Service { .. }) => State::End,
            _ if is_stream => stream(None),
            _ => State::End,
        })
    }

    /// For a reply on a 2024-11-05 stream that is already open.
    pub fn on_open_stream(awaits: Awaits) -> Self {
        Self(State::Stream { awaits: Some(awaits), events: Cursor::default(), json: None, is_shared: true })
    }

    /// Whether the caller must pass the body to [`Self::found_in`] as it arrives, and so must keep it in memory.
    pub fn is_watching(&self) -> bool {
        !matches!(self.0, State::End)
    }

    /// The byte range of the awaited message, once `so_far` contains it. Each call's bytes must extend the last call's.
    pub fn found_in(&mut self, so_far: &[u8]) -> Option<Range<usize>> {
        let State::Stream { awaits, events, json, is_shared } = &mut self.0 else {
            return matches!(self.0, State::Nothing).then_some(0..0);
        };
        if let Some(end) = json.as_mut().and_then(|json| json.end_of_first_value(so_far)) {
            return Some(0..end);
        }
        let awaited = std::iter::from_fn(|| events.next(so_far)).find(|event| match awaits {
            _ if *is_shared && mcp::refuses_a_notification(event) => false,
            Some(Awaits::Response(id)) => mcp::is_awaited(event, Some(*id)),
            Some(_) => mcp::is_awaited(event, None),
            None => !event.data.is_empty(),
        });
        awaited.map(|event| event.bytes)
    }
}

/// Tracks brace depth, to find the end of the first JSON object in a body that starts with `{`.
#[derive(Default)]
struct Nesting {
    scanned: usize,
    depth: usize,
    in_string: bool,
    escaped: bool,
    is_not_json: bool,
}

impl Nesting {
    fn end_of_first_value(&mut self, so_far: &[u8]) -> Option<usize> {
        while let Some(&byte) = so_far.get(self.scanned).filter(|_| !self.is_not_json) {
            self.scanned += 1;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' if self.depth > 0 => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' => self.depth += 1,
                b'}' if self.depth == 1 => return Some(self.scanned),
                b'}' if self.depth > 1 => self.depth -= 1,
                _ => self.is_not_json = self.depth == 0 && byte.is_ascii_graphic(),
            }
        }
        None
    }
}

/// Whether a whole body, or one event, holds the awaited response.
pub fn holds_awaited(awaits: Awaits, body: &[u8]) -> bool {
    let Awaits::Response(id) = awaits else { return false };
    let holds =
        |text: &str| sealgrade_model::json::Json::parse(text).is_some_and(|json| mcp::response_in(&json, id).is_some());
    let text = String::from_utf8_lossy(body);
    holds(&text) || crate::events::all(&text).any(|event| holds(&event.data))
}

#[cfg(test)]
mod tests {
    use sealgrade_model::reading::McpReader;

    use super::*;

    fn mcp(awaits: Awaits) -> Reader {
        Reader::Mcp(McpReader { interface: 0, awaits, calls_tool: false, on_stream: false })
    }

    #[test]
    fn a_stream_is_left_at_the_awaited_message() {
        let events = "text/event-stream";
        let reply = "data: {\"id\":3,\"result\":{}}\n\n";
        let noise = format!(": hi\n\ndata: {{\"method\":\"ping\",\"id\":3}}\n\n{reply}data: more\n\n");
        let cases = [
            (mcp(Awaits::Response(3)), events, noise.as_str(), Some(reply)),
            (mcp(Awaits::Response(3)), "application/json", noise.as_str(), Some(reply)),
            (mcp(Awaits::Response(4)), events, noise.as_str(), None),
            (
                mcp(Awaits::Response(3)),
                events,
                r#"{"id":3,"result":{"a":"\"}"}} "#,
                Some(r#"{"id":3,"result":{"a":"\"}"}}"#),
            ),
            (mcp(Awaits::Endpoint), events, "event: endpoint\ndata: /m\n\n:", Some("event: endpoint\ndata: /m\n\n")),
            (mcp(Awaits::Nothing), events, "anything", Some("")),
            (Reader::Job, events, "data: one\n\ndata: two\n\n", Some("data: one\n\n")),
            (Reader::Job, "application/x-ndjson", "{\"a\":1}\n{\"a\":2}\n", Some("{\"a\":1}")),
            (Reader::Job, "application/json", "{}", None),
        ];
        for (reader, media_type, body, wanted) in cases {
            let mut awaiting =
                Awaiting::new(reader, 200, &Headers::allowed(&[("content-type".into(), media_type.into())]));
            let found = (0..=body.len()).find_map(|length| awaiting.found_in(&body.as_bytes()[..length]));
            assert_eq!(found.map(|range| &body[range]), wanted, "{body}");
        }
    }
}
