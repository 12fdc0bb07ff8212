//! Clearing a request opens no connection, so these names and addresses exist only in the fake resolver.

use std::net::IpAddr;
use std::sync::atomic::{AtomicUsize, Ordering};

use reqwest::dns::Resolve;
use sealgrade_model::guard::Refusal;

use super::*;
use crate::net::transport::resolve::Pinned;

/// A public transport whose resolver gives these answers in turn.
fn resolving_to(answers: &'static [&'static str]) -> Transport {
    let asked = AtomicUsize::new(0);
    let resolver = move |_| {
        let answer = answers[asked.fetch_add(1, Ordering::Relaxed)];
        let addresses = answer.split_whitespace().map(|address| address.parse().unwrap()).collect();
        Box::pin(std::future::ready(Ok(addresses))) as _
    };
    Transport::with_resolver(settings(Network::Public), Arc::new(resolver)).unwrap()
}

async fn refusal(session: &Session, url: &str) -> Option<(Cause, String)> {
    session.clear(url).await.err().map(vendors)
}

#[tokio::test]
async fn a_url_is_guarded_before_the_look_up_and_its_answer_after() {
    let cases: [(&str, &[&str], &dyn ToString); 7] = [
        ("https://", &[], &"the URL is not valid"),
        ("http://acme.test", &[], &Refusal::NotHttps),
        ("https://0x7f.1", &[], &Refusal::PrivateAddress),
        ("https://wiki.internal", &[], &Refusal::PrivateName),
        ("https://acme.test", &["127.0.0.1"], &Refusal::PrivateAddress),
        ("https://acme.test", &["2a00::1 ::ffff:127.0.0.1"], &Refusal::PrivateAddress),
        ("https://acme.test", &[""], &Refusal::NoAddress),
    ];
    for (url, answers, words) in cases {
        let found = refusal(&resolving_to(answers).session(), url).await;
        assert_eq!(found, Some((Cause::Guard, words.to_string())), "{url} {answers:?}");
    }
    let found = refusal(&session(None), "https://acme.test").await;
    assert_eq!(found, Some((Cause::Guard, Refusal::NotLoopback.to_string())));
}

#[tokio::test]
async fn a_session_keeps_the_answer_that_it_checked_and_the_next_asks_again() {
    let transport = resolving_to(&["2a00::1", "127.0.0.1"]);
    let first = transport.session();
    for url in ["https://acme.test/a", "https://ACME.test:8443/b"] {
        // On a machine with no root certificates, clearing fails later, on our side.
        assert!(!matches!(first.clear(url).await, Err(Failure::Vendor(_))), "{url}");
    }
    assert_eq!(refusal(&transport.session(), "https://acme.test/a").await.unwrap().0, Cause::Guard);
}

#[tokio::test]
async fn a_client_is_told_only_the_checked_addresses() {
    let checked = vec![IpAddr::from([127, 0, 0, 9])];
    let told = Pinned(checked.clone()).resolve("any.localhost".parse().unwrap()).await.unwrap();
    assert_eq!(told.map(|address| address.ip()).collect::<Vec<_>>(), checked);
}

#[tokio::test]
async fn clearance_for_one_origin_sends_nothing_to_another() {
    let (port, server) = serve(|_| async {}).await;
    let session = session(None);
    let cleared = session.clear(&format!("http://a.localhost:{port}")).await.unwrap();
    let sent = session.send(cleared, outgoing(&format!("http://127.0.0.1:{port}")), AMPLE).await;
    assert!(matches!(sent, Err(Failure::Ours(_))) && !server.is_finished());
}

#[tokio::test(start_paused = true)]
async fn a_look_up_that_hangs_is_a_dns_failure() {
    let resolver = Arc::new(|_| Box::pin(std::future::pending()) as _);
    let transport = Transport::with_resolver(settings(Network::Public), resolver).unwrap();
    assert_eq!(refusal(&transport.session(), "https://acme.test").await.unwrap().0, Cause::Dns);
}

#[tokio::test(start_paused = true)]
async fn pacing_holds_across_sessions_and_transports() {
    // No other test has this rate, and so this pacer.
    let transport = || Transport::new(Settings { requests_per_second: 4.0, ..settings(Network::Loopback) }).unwrap();
    for (url, waited) in [("http://a.localhost", 0), ("http://127.0.0.1:81", 250), ("http://127.0.0.2", 0)] {
        let start = tokio::time::Instant::now();
        transport().session().clear(url).await.unwrap();
        assert_eq!(start.elapsed().as_millis(), waited, "{url}");
    }
}
