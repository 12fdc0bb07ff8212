//! No mix of requests within the server's limits takes much of its memory, or keeps others out.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;
use std::{fs, thread};

use crate::hostile::{MIB, keyed_vendor, listing};
use crate::support::{Serving, Workspace};

const BODY: usize = MIB / 2;
const JSON: &str = "content-type: application/json";

fn served() -> (Workspace, Serving) {
    rlimit::increase_nofile_limit(8192).unwrap();
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.admit("acme", &listing("acme", &vendor));
    workspace.probe();
    workspace.set("intake", true);
    workspace.set("trusted_proxy", "127.0.0.1");
    workspace.publish("site");
    let noise = |words: u64| (0..words).map(|n| format!("{:016x}", n.pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    workspace.write("site/large.txt", noise(MIB as u64).collect::<String>());
    workspace.write("site/medium.txt", noise(16_000).collect::<String>());
    let server = Serving::start(workspace.sealgrade(&["serve"]));
    (workspace, server)
}

/// Opens `clients` connections. Each sends as many of its bytes as the system accepts at once, and then stays open
/// without reading.
fn crowd(server: &Serving, clients: usize, bytes: impl Fn(usize) -> String) -> Vec<TcpStream> {
    let address = server.url.trim_start_matches("http://").trim_end_matches('/');
    let connect = |number| {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_write_timeout(Some(Duration::from_millis(5))).unwrap();
        stream.write_all(bytes(number).as_bytes()).unwrap_or(());
        stream
    };
    (0..clients).map(connect).collect()
}

/// JSON just under the size limit, which takes much memory once parsed into a tree.
fn padded(start: &str, end: &str) -> String {
    format!("{start}[{}0]{end}", r#"{"":0},"#.repeat((BODY - 200) / 7))
}

fn post(path: &str, number: usize, body: &str) -> String {
    let caller = format!("x-forwarded-for: 192.0.2.{}", number % 250);
    format!("POST {path} HTTP/1.1\r\nhost: a\r\n{caller}\r\n{JSON}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

#[test]
fn the_server_stays_small_and_answers_under_each_crowd() {
    let (_workspace, server) = served();
    let ping = padded(r#"{"jsonrpc":"2.0","id":1,"method":"ping","params":{"pad":"#, "}}");
    thread::scope(|scope| {
        for _ in 0..24 {
            scope.spawn(|| assert_eq!(server.send("POST /mcp", &[JSON], ping.as_bytes()).json()["id"], 1));
        }
    });

    let unfinished =
        |method| format!("{method} /mcp HTTP/1.1\r\ncontent-length: {BODY}\r\n\r\n{}", " ".repeat(BODY - 1));
    let long_head = |path| format!("GET /{path} HTTP/1.1\r\nhost: a\r\ncookie: {}\r\n\r\n", "a".repeat(32_000));
    let long_answer = format!(r#"{{"jsonrpc":"2.0","method":"ping","id":"{}"}}"#, "a".repeat(BODY - 50));
    let requests = [
        unfinished("GET"),
        unfinished("POST"),
        format!("GET / HTTP/1.1\r\ncookie: {}", "a".repeat(47_000)),
        long_head("large.txt").repeat(3),
        "GET /medium.txt HTTP/1.1\r\nhost: a\r\naccept-encoding: gzip\r\n\r\n".repeat(50),
        post("/mcp", 0, &long_answer).repeat(2),
    ];
    let junk = padded(r#"{"signed":"#, "}");
    let answers = || assert_eq!(server.get("/healthz").status, 200);
    for request in &requests {
        let _crowd = crowd(&server, 600, |_| request.clone());
        answers();
    }
    let _mixed = crowd(&server, 1400, |number| {
        requests.get(number % 7).cloned().unwrap_or_else(|| post("/intake/claims", number, &junk))
    });
    answers();

    let status = fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")).unwrap();
    println!("the server's peak: {peak} kB");
    assert!(peak.parse::<usize>().unwrap() * 1024 < 150_000_000, "{peak} kB");
}

#[test]
fn idle_connections_give_way_when_the_server_is_full() {
    let (_workspace, server) = served();
    let mut idle = crowd(&server, 600, |_| String::new());
    assert_eq!(server.get("/healthz").status, 200);
    // The newest connection is still served, so the oldest was closed to make room, not by the idle timeout.
    let mut newest = idle.pop().unwrap();
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0);
    newest.write_all(b"GET /healthz HTTP/1.0\r\n\r\n").unwrap();
    assert!(std::io::read_to_string(newest).unwrap().contains("200 OK"));
}
