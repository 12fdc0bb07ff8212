//! Servers that never finish.

use std::time::Duration;

use serde_json::json;

use crate::hostile::round::{Round, WELL_BEHAVED};
use crate::hostile::{JSON_HEAD, endless, mcp_reply};
use crate::support::{Reply, Server, mcp_listing};

const DRIP: Duration = Duration::from_millis(200);
const EVENTS_HEAD: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n";

#[test]
fn what_drips_times_out_and_holds_up_nobody() {
    let cases = [
        ("silence", Reply::silence()),
        ("dripping-headers", endless("HTTP/1.1 200 OK\r\nX-Long: ", "a", DRIP)),
        ("dripping-body", endless(JSON_HEAD, " ", DRIP)),
        ("dripping-large-body", endless(&format!("{JSON_HEAD}{}", " ".repeat(200_000)), " ", DRIP)),
        ("dripping-events", endless(EVENTS_HEAD, ": ping\n\n", DRIP)),
        ("dripping-continues", endless("", "HTTP/1.1 100 Continue\r\n\r\n", DRIP)),
    ];
    let mut round = Round::new();
    for (slug, reply) in &cases {
        round.add_with(slug, "GET /auth.md", reply.clone());
    }
    let sealed = round.probe();
    assert_eq!(sealed.probes[0].0, WELL_BEHAVED);
    for (slug, _) in cases {
        assert_eq!(sealed.outcome(slug, "/auth.md"), "timeout", "{slug}");
        let took = sealed.exchange(slug, "/auth.md")["took_ms"].as_u64().unwrap();
        assert!((9_000..50_000).contains(&took), "{slug} took {took} ms");
    }
}

#[test]
fn what_pours_without_end_is_left_at_a_limit() {
    let pour = |start: &str, again: &str| endless(start, &again.repeat(1000), Duration::ZERO);
    let cases = [
        ("endless-body", pour(JSON_HEAD, "[1,2,3],"), "cut"),
        ("endless-event", pour(&format!("{EVENTS_HEAD}data: "), "aaaaaaaa"), "cut"),
        ("endless-headers", pour("HTTP/1.1 200 OK\r\n", "X-More: a\r\n"), "protocol"),
        ("endless-header", pour("HTTP/1.1 200 OK\r\nX-Long: ", "aaaaaaaa"), "protocol"),
        ("huge-header", Reply::empty(401).header("WWW-Authenticate", &"a".repeat(70_000)), "protocol"),
    ];
    let mut round = Round::new();
    for (slug, reply, _) in &cases {
        round.add_with(slug, "POST /v1/send", reply.clone());
    }
    let chatty = Server::start();
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"data": "a".repeat(500)}});
    chatty.route("POST /mcp", pour(EVENTS_HEAD, &format!("data: {notice}\n\n")));
    round.add("endless-events", &mcp_listing("endless-events", &chatty.url("/mcp"), "send"), chatty);

    let sealed = round.probe();
    for (slug, _, wanted) in cases {
        assert_eq!(sealed.outcome(slug, "/v1/send"), wanted, "{slug}");
    }
    assert_eq!(sealed.outcome("endless-events", "/mcp"), "cut");
}

#[test]
fn endless_pages_and_redirects_are_counted() {
    let mut round = Round::new();
    let paging = Server::start();
    paging.route_with("POST /mcp", |request| {
        mcp_reply(request, "pages", |id| json!({"tools": [{"name": format!("t{id}")}], "nextCursor": format!("c{id}")}))
    });
    round.add("pages", &mcp_listing("pages", &paging.url("/mcp"), "send"), paging);
    round.add_with("loop", "* /*", Reply::redirect(307, "/again"));
    round.add_with("chain", "* /*", Reply::redirect(307, "deeper/"));

    let sealed = round.probe();
    let bodies = sealed.exchanges("pages").iter().filter_map(|exchange| exchange["request"]["body"].as_str());
    assert_eq!(bodies.filter(|body| body.contains("tools/list")).count(), 50);
    for (slug, hops) in [("loop", 1), ("chain", 5)] {
        assert_eq!(sealed.exchanges(slug).iter().filter_map(|exchange| exchange["hop"].as_u64()).max(), Some(hops));
        assert!(sealed.release.card(slug).starts_with("pending"), "{}", sealed.release.card(slug));
    }
}
