//! Which parts of a response are sealed or kept, and which never are.

use std::collections::BTreeMap;

use sealgrade_log::Digest;
use sealgrade_model::exchange::Request;
use sealgrade_model::reading::{Awaits, McpReader, Reader};
use sealgrade_model::sources::Expected;

use super::samples;

fn mcp(awaits: Awaits, calls_tool: bool) -> Reader {
    Reader::Mcp(McpReader { interface: 1, awaits, calls_tool, on_stream: false })
}

#[test]
fn no_secret_reaches_the_log_or_the_store() {
    const SECRET: &str = "s3cr3tvalue";
    let cookie = ("set-cookie", "id=s3cr3tvalue; Path=/");
    let cases: &[(Reader, u16, samples::Pairs, &str)] = &[
        (Reader::Job, 201, &[("location", "/emails/s3cr3tvalue")], r#"{"id": "s3cr3tvalue", "s3cr3tvalue": 1}"#),
        (Reader::Job, 200, &[], r#"{"errors": ["partial"], "data": {"id": "s3cr3tvalue"}}"#),
        (Reader::Job, 200, &[("www-authenticate", "Bearer")], "s3cr3tvalue"),
        (Reader::Page, 200, &[cookie], "<html><input value=s3cr3tvalue>"),
        (Reader::Page, 302, &[("location", "/in;jsessionid=s3cr3tvalue?a=1&Auth-Token=s3cr3tvalue")], "s3cr3tvalue"),
        (Reader::Page, 302, &[cookie, ("location", "/s/s3cr3tvalue")], ""),
        (Reader::Page, 302, &[("location", "https://user:s3cr3tvalue@acme.example/#s3cr3tvalue")], ""),
        (Reader::Registration, 201, &[], r#"{"client_id": "c", "client_secret": "s3cr3tvalue"}"#),
        (Reader::Authorization, 302, &[("location", "http://127.0.0.1:8976/callback?code=s3cr3tvalue")], "s3cr3tvalue"),
        (Reader::Authorization, 303, &[("location", "/interaction/s3cr3tvalue")], ""),
        (Reader::Authorization, 302, &[("location", "s3cr3tvalue://s3cr3tvalue/")], ""),
        (
            mcp(Awaits::Endpoint, false),
            200,
            &[],
            "event: endpoint\ndata: //s3cr3tvalue-of-a-session.acme.example/m\n\n",
        ),
        (Reader::Authorization, 200, &[], "<html><input name=code value=s3cr3tvalue>"),
        (
            mcp(Awaits::Response(2), false),
            200,
            &[("mcp-session-id", SECRET)],
            r#"{"id": 2, "result": {"s": "s3cr3tvalue"}}"#,
        ),
        (mcp(Awaits::Response(2), true), 200, &[], r#"{"id": 2, "error": {"code": 1, "message": "s3cr3tvalue"}}"#),
        (mcp(Awaits::Response(2), false), 200, &[], "id: s3cr3tvalue\ndata:\n\n"),
        (mcp(Awaits::Endpoint, false), 200, &[], "event: endpoint\ndata: /m/s3cr3tvalue\n\n"),
    ];
    for (reader, status, headers, body) in cases {
        let (response, kept, _) = samples::taken(*reader, *status, headers, body);
        let all = serde_json::to_string(&response).unwrap() + &String::from_utf8(kept.unwrap_or_default()).unwrap();
        assert!(!all.contains(SECRET), "{all}");
        assert_ne!(response.body.digest, Some(Digest::of(body.as_bytes())), "{body}");
    }
}

#[test]
fn other_bodies_are_kept_as_they_came() {
    let document = Reader::Document(Expected::Text);
    let cases: &[(Reader, u16, samples::Pairs, &str)] = &[
        (Reader::Job, 401, &[], "no"),
        (Reader::Job, 200, &[], r#"{"ok": false}"#),
        (Reader::Job, 200, &[], "<html>"),
        (document, 200, &[("set-cookie", "api=https://api2.acme.example")], "https://api2.acme.example"),
        (mcp(Awaits::Response(2), false), 200, &[], r#"{"id": 2, "result": {"tools": []}}"#),
    ];
    for (reader, status, headers, body) in cases {
        let (response, kept, _) = samples::taken(*reader, *status, headers, body);
        assert_eq!((kept.as_deref(), response.body.digest), (Some(body.as_bytes()), Some(Digest::of(body.as_bytes()))));
    }
}

#[test]
fn a_held_url_is_sent_whole() {
    let (response, _, held) = samples::taken(Reader::Page, 302, &[("location", "/in?session=abc&x=1")], "");
    let url = response.redirect().unwrap().to_owned();
    assert_eq!(url, "https://acme.example/in?session=(held)1&x=(held)2");
    let sealed = Request { body: None, headers: BTreeMap::new(), method: sealgrade_model::http::Method::Get, url };
    assert_eq!(held.fill(Reader::Page, &sealed).url, "https://acme.example/in?session=abc&x=1");
}
