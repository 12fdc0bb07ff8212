//! The certificates name `vendor.localhost`, and their key is the Ed25519 key whose seed is 32 sevens.

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use sealgrade_log::Digest;
use tokio_rustls::TlsAcceptor;

use super::*;
use crate::net::transport::tls::provider;

fn file(name: &str) -> PathBuf {
    format!("{}/src/net/transport/tests/certificates/{name}.pem", env!("CARGO_MANIFEST_DIR")).into()
}

fn certificate(name: &str) -> CertificateDer<'static> {
    CertificateDer::from_pem_file(file(name)).unwrap()
}

fn acceptor(name: &str, protocol: &str) -> TlsAcceptor {
    let key = [hex::decode("302e020100300506032b657004220420").unwrap(), vec![7; 32]].concat();
    let builder = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let mut config = builder.with_single_cert(vec![certificate(name)], PrivatePkcs8KeyDer::from(key).into()).unwrap();
    config.alpn_protocols = vec![protocol.into()];
    Arc::new(config).into()
}

/// The port of a server that answers, and then closes with no `close_notify`.
async fn answering(name: &str, response: &'static str) -> u16 {
    let acceptor = acceptor(name, "http/1.1");
    let connection = move |stream| async move {
        if let Ok(mut stream) = acceptor.accept(stream).await {
            answer(&mut stream, response.as_bytes()).await;
        }
    };
    serve(connection).await.0
}

#[tokio::test]
async fn a_bad_certificate_names_its_fault() {
    let cases = [
        ("expired", "vendor", "has expired"),
        ("good", "other", "another name"),
        ("unknown", "vendor", "issuer is unknown"),
        ("self-signed", "vendor", "self-signed"),
    ];
    let session = session(Some(file("issuer")));
    for (name, host, words) in cases {
        let url = format!("https://{host}.localhost:{}", answering(name, "").await);
        let (cause, detail) = get(&session, &url).await.unwrap_err();
        assert!(cause == Cause::BadTls && detail.contains(words), "{name}: {cause:?}, {detail}");
    }
}

#[tokio::test]
async fn a_server_without_tls_is_a_tls_failure() {
    for (response, cause) in [("HTTP/1.1 400 Bad Request\r\n\r\n", Cause::BadTls), ("", Cause::Tls)] {
        let (port, _server) = serve(move |mut stream| async move {
            stream.write_all(response.as_bytes()).await.unwrap();
            stream.shutdown().await.unwrap();
            stream
        })
        .await;
        let found = get(&session(Some(file("issuer"))), &format!("https://vendor.localhost:{port}")).await;
        assert_eq!(found.unwrap_err().0, cause, "{response}");
    }
}

#[tokio::test]
async fn an_abrupt_close_fails_only_a_body_that_is_not_whole() {
    let cases = [
        ("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi", Ok("hi")),
        ("HTTP/1.0 200 OK\r\n\r\nhi", Ok("hi")),
        ("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nhi", Err(Cause::Connection)),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n", Err(Cause::Connection)),
    ];
    let session = session(Some(file("issuer")));
    for (response, expected) in cases {
        let url = format!("https://vendor.localhost:{}", answering("good", response).await);
        let mut incoming = send(&session, outgoing(&url)).await.unwrap();
        assert_eq!(incoming.certificate, Some(Digest::of(&certificate("good"))));
        assert_eq!(text(&mut incoming.body).await.as_deref().map_err(|failure| failure.0), expected, "{response}");
    }
}

#[tokio::test]
async fn http2_has_the_same_limit_on_headers() {
    let cases = [(900, 40, Ok("hi")), (70, 1000, Err(Cause::Protocol)), (120, 1000, Err(Cause::Protocol))];
    for (count, size, expected) in cases.into_iter().chain([(1, 2_000_000, Err(Cause::Protocol))]) {
        let (port, _) = serve(move |stream| async move {
            let stream = acceptor("good", "h2").accept(stream).await.unwrap();
            let mut connection = h2::server::handshake(stream).await.unwrap();
            while let Some(Ok((_, mut reply))) = connection.accept().await {
                let head = (0..count).fold(hyper::Response::builder(), |head, _| head.header("x", "a".repeat(size)));
                reply.send_response(head.body(()).unwrap(), false).unwrap().send_data("hi".into(), true).unwrap();
            }
        })
        .await;
        let found = get(&session(Some(file("issuer"))), &format!("https://vendor.localhost:{port}")).await;
        assert_eq!(found.as_deref().map_err(|failure| failure.0), expected, "{count} of {size}: {found:?}");
    }
}

#[test]
fn a_missing_ca_file_fails_at_once() {
    let made = Transport::new(Settings { ca_file: Some(file("missing")), ..settings(Network::Public) });
    assert!(matches!(made, Err(SetupError::CaFileUnreadable { .. })));
}
