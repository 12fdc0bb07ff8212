use futures_util::FutureExt;

use super::*;

const OK: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi";

/// The URL of a server that answers with these bytes and closes.
async fn answering(response: impl Into<Vec<u8>>) -> String {
    let response = response.into();
    let (port, _) = serve(|mut stream| async move { answer(&mut stream, &response).await }).await;
    format!("http://vendor.localhost:{port}/")
}

#[tokio::test]
async fn a_request_carries_what_was_given_and_little_else() {
    const USUAL: &str = "Accept-Encoding: gzip, br, zstd|Accept: */*|User-Agent: probe/1";
    let given = [("user-agent", "mine"), ("Accept", "a/b"), ("Accept-Encoding", "br"), ("Host", "other")];
    let cases = [
        (Method::Get, &[][..], None, USUAL.to_owned()),
        (Method::Get, &given, None, "Accept-Encoding: br|Accept: a/b|User-Agent: mine".to_owned()),
        (Method::Post, &[], None, format!("{USUAL}|Content-Length: 0")),
        (Method::Delete, &[], Some(""), format!("{USUAL}|Content-Length: 0")),
        (Method::Put, &[("Content-Length", "9")], Some("{}"), format!("{USUAL}|Content-Length: 2")),
    ];
    for (method, headers, body, expected) in cases {
        let (port, server) = serve(|mut stream| async move { (answer(&mut stream, OK).await, stream) }).await;
        let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let url = format!("http://vendor.localhost:{port}/a?b#c");
        send(&session(None), Outgoing { method, url, headers, body: body.map(Vec::from) }).await.unwrap();
        let (head, _) = server.await.unwrap();
        let expected = format!("{method} /a?b HTTP/1.1|Host: vendor.localhost:{port}|{expected}");
        let (mut sent, mut expected): (Vec<_>, Vec<_>) = (head.trim().lines().collect(), expected.split('|').collect());
        sent.sort();
        expected.sort();
        assert_eq!(sent, expected);
    }
}

#[tokio::test]
async fn a_redirect_is_handed_back_with_its_untidy_headers() {
    let response = b"HTTP/1.1 302\r\nLocation: /b\r\nSpaced : 1\r\nno colon\r\nFolded: a\r\n b\nLatin: \xe9\r\n\r\n";
    let incoming = send(&session(None), outgoing(&answering(response).await)).await.unwrap();
    let headers: Vec<_> = incoming.headers.iter().map(|(name, value)| format!("{name}={value}")).collect();
    assert_eq!(headers, ["location=/b", "spaced=1", "folded=a b", "latin=\u{fffd}"]);
    assert_eq!((incoming.status, incoming.peer, incoming.certificate), (302, Some([127, 0, 0, 1].into()), None));
}

#[tokio::test]
async fn a_broken_response_has_a_cause() {
    let ok = |rest: &str| format!("HTTP/1.1 200 OK\r\n{rest}");
    let padded = |count, size| ok(&format!("{}\r\nhi", format!("X: {}\r\n", "a".repeat(size)).repeat(count)));
    let cases = [
        (padded(900, 10), Ok("hi")),
        (padded(1, 65_531), Ok("hi")),
        (padded(1, 65_532), Err(Cause::Protocol)),
        (padded(1, 2_000_000), Err(Cause::Protocol)),
        (padded(50_000, 1), Err(Cause::Protocol)),
        ("SSH-2.0-Server\r\n".into(), Err(Cause::Protocol)),
        (String::new(), Err(Cause::Connection)),
        (ok("Content-Le"), Err(Cause::Connection)),
        (ok("Content-Length: 9\r\n\r\nhi"), Err(Cause::Connection)),
        (ok("Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n"), Err(Cause::Connection)),
        (ok("Transfer-Encoding: chunked\r\n\r\nzz\r\n"), Err(Cause::Protocol)),
        (ok("Content-Encoding: gzip\r\n\r\nhi"), Err(Cause::Protocol)),
    ];
    for (row, (response, expected)) in cases.into_iter().enumerate() {
        let found = get(&session(None), &answering(response).await).await;
        assert_eq!(found.as_deref().map_err(|failure| failure.0), expected, "row {row}: {found:?}");
    }
}

#[tokio::test]
async fn a_refused_connection_is_the_vendors() {
    // Bound but not listening, so that the port stays ours.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let found = get(&session(None), &format!("http://{}", socket.local_addr().unwrap())).await;
    assert_eq!(found, Err((Cause::Connection, "the connection was refused".into())));
}

#[tokio::test]
async fn a_connection_is_reused_and_closes_with_its_session() {
    let (port, server) = serve(|mut stream| async move {
        answer(&mut stream, OK).await;
        answer(&mut stream, OK).await;
        stream.read(&mut [0]).await.unwrap()
    })
    .await;
    let session = session(None);
    for _ in 0..2 {
        assert_eq!(get(&session, &format!("http://localhost:{port}")).await.unwrap(), "hi");
    }
    drop(session);
    assert_eq!(server.await.unwrap(), 0);
}

#[tokio::test(start_paused = true)]
async fn silence_is_a_timeout() {
    let (port, _server) = serve(|stream| async { stream }).await;
    assert_eq!(get(&session(None), &format!("http://localhost:{port}")).await.unwrap_err().0, Cause::Timeout);
}

#[tokio::test]
async fn an_open_stream_outlives_dropped_reads_and_an_extended_deadline() {
    let head = b"HTTP/1.1 200 OK\r\n\r\n";
    let (port, server) = serve(move |mut stream| async move { (answer(&mut stream, head).await, stream) }).await;
    let mut body = send(&session(None), outgoing(&format!("http://localhost:{port}"))).await.unwrap().body;
    let (_, mut stream) = server.await.unwrap();
    assert!(body.chunk().now_or_never().is_none());
    tokio::time::pause();
    assert_eq!(text(&mut body).await.unwrap_err().0, Cause::Timeout);
    tokio::time::resume();
    body.extend_deadline(Duration::MAX);
    stream.write_all(b"late").await.unwrap();
    drop(stream);
    assert_eq!(text(&mut body).await.unwrap(), "late");
}
