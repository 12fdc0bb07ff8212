//! MCP 2024-11-05, where replies come on one open event stream.

use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use crate::messy::cases::*;
use crate::messy::mcp::{SESSION, STREAM_HEAD, reply_to};
use crate::support::{Reply, files_holding};

#[derive(Clone, Copy)]
struct Habits {
    /// The endpoint event's data. `ID` is replaced by the session's id.
    endpoint: &'static str,
    /// The status of a POST to the stream's URL. If it is 200, the POST opens a stream too.
    posted: u16,
    replies_first: bool,
    /// Extra text that the server writes to the stream before each reply, and after a notification.
    noise: &'static str,
}

const TIDY: Habits = Habits { endpoint: "/messages?sessionId=ID", posted: 405, replies_first: true, noise: "" };

fn serving(name: &str, habits: Habits) -> Case {
    let open = Arc::new(Mutex::new(None::<TcpStream>));
    let shared = open.clone();
    let stream = Reply::raw(move |stream| {
        *shared.lock().unwrap() = Some(stream.try_clone()?);
        write!(stream, "{STREAM_HEAD}event: endpoint\r\ndata: {}\r\n\r\n", habits.endpoint.replace("ID", SESSION))?;
        io::copy(stream, &mut io::sink()).map(drop)
    });
    let posted = if habits.posted == 200 { stream.clone() } else { Reply::text(habits.posted, "No") };
    let case = Case::mcp(name, OPEN).on("GET /mcp", stream).on("POST /mcp", posted).noting("old_transport");
    case.server.route_with("POST /messages*", move |request| {
        if !request.path.ends_with(SESSION) && !request.query.ends_with(SESSION) {
            return Reply::empty(404);
        }
        let reply = reply_to(&request.json(), "2024-11-05").map(|reply| format!("event: message\ndata: {reply}\n\n"));
        let (events, open) = (habits.noise.to_owned() + &reply.unwrap_or_default(), open.clone());
        Reply::raw(move |post| {
            let open = open.lock().unwrap();
            let accepted = "HTTP/1.1 202 Accepted\r\nConnection: close\r\nContent-Length: 8\r\n\r\nAccepted";
            let mut writes = [(&*post, accepted), (open.as_ref().unwrap(), events.as_str())];
            writes.rotate_left(habits.replies_first.into());
            writes.into_iter().try_for_each(|(mut socket, text)| socket.write_all(text.as_bytes()))
        })
    });
    case
}

#[test]
fn replies_are_read_from_the_open_stream_and_its_session_is_kept_nowhere() {
    let pings = ": ping\n\nevent: ping\ndata: now\n\ndata: {\"jsonrpc\":\"2.0\",\"id\":4,\"method\":\"ping\"}\n\n";
    let null_result = "data: {\"jsonrpc\":\"2.0\",\"id\":null,\"result\":{}}\n\n";
    let null_error = "data: {\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32601}}\n\n";
    let workspace = check(&[
        serving("before the 202", TIDY),
        serving("after the 202", Habits { replies_first: false, ..TIDY }),
        serving("between pings", Habits { noise: pings, ..TIDY }),
        serving("a notification is answered", Habits { noise: null_result, ..TIDY }),
        serving("a notification is refused", Habits { noise: null_error, ..TIDY }),
        serving("a POST opens a stream", Habits { posted: 200, ..TIDY }),
        serving("a POST is not found", Habits { posted: 404, ..TIDY }),
        serving("a POST is not acceptable", Habits { posted: 406, ..TIDY }),
        serving("an id in the path", Habits { endpoint: "messages/ID", ..TIDY }),
        serving("a JSON string", Habits { endpoint: r#""\/messages?s=ID""#, ..TIDY }),
        serving("a JSON object", Habits { endpoint: r#"{"uri": "/messages?s=ID"}"#, ..TIDY }),
    ]);
    assert!(files_holding(workspace.path(""), SESSION).is_empty());
}
