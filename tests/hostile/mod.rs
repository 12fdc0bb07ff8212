//! No server can stall, crash or mislead the prober, and no local failure is recorded as a server's silence.

#[cfg(target_os = "linux")]
mod crowding;
mod damaged;
mod markup;
mod neighbours;
#[cfg(unix)]
mod own_side;
mod round;
mod sizes;
mod structures;
mod waits;

use std::io::Write;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::keyed::{KEYED, keyed_vendor, listing};
use crate::support::{Reply, Request};

const MIB: usize = 1 << 20;
const JSON_HEAD: &str = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n";

/// Sends `start`, and then repeats `again` with a pause between, until the client disconnects.
fn endless(start: &str, again: &str, pause: Duration) -> Reply {
    let (start, again) = (start.to_owned(), again.to_owned());
    Reply::raw(move |stream| {
        stream.write_all(start.as_bytes())?;
        loop {
            stream.write_all(again.as_bytes())?;
            std::thread::sleep(pause);
        }
    })
}

/// The reply of an MCP server with a handshake. It makes each page of tools by calling `page` with the request's id.
fn mcp_reply(request: &Request, name: &str, page: impl Fn(&Value) -> Value) -> Reply {
    let message = request.json();
    let result = match message["method"].as_str() {
        _ if message["id"].is_null() => return Reply::empty(202),
        Some("initialize") => {
            let server = json!({"name": name, "version": name});
            json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server})
        }
        Some("tools/list") => page(&message["id"]),
        _ => {
            let error = json!({"code": -32601, "message": name});
            return Reply::json(200, json!({"jsonrpc": "2.0", "id": message["id"], "error": error}));
        }
    };
    Reply::json(200, json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))
}
