//! The transport against small servers on loopback, and the guard against a fake resolver.

mod decoding;
mod guarding;
mod http1;
mod tls;

use std::time::Duration;

use sealgrade_model::http::{Cause, Method};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;

use super::*;

const AMPLE: Duration = Duration::from_secs(60);

fn settings(network: Network) -> Settings {
    Settings {
        network,
        requests_per_second: 0.0,
        for_a_stranger: None,
        reroutes: Default::default(),
        ca_file: None,
        user_agent: "probe/1".into(),
    }
}

/// A loopback session, which must never look a name up.
fn session(ca_file: Option<PathBuf>) -> Session {
    let settings = Settings { ca_file, ..settings(Network::Loopback) };
    Transport::with_resolver(settings, Arc::new(|name| panic!("looked up {name}"))).unwrap().session()
}

fn outgoing(url: &str) -> Outgoing {
    Outgoing { method: Method::Get, url: url.into(), headers: Vec::new(), body: None }
}

async fn send(session: &Session, request: Outgoing) -> Result<Incoming, Failure> {
    session.send(session.clear(&request.url).await?, request, AMPLE).await
}

async fn get(session: &Session, url: &str) -> Result<String, (Cause, String)> {
    text(&mut send(session, outgoing(url)).await.map_err(vendors)?.body).await
}

async fn text(body: &mut Body) -> Result<String, (Cause, String)> {
    let mut whole = Vec::new();
    while let Some(piece) = body.chunk().await.map_err(vendors)? {
        whole.extend(piece);
    }
    Ok(String::from_utf8(whole).unwrap())
}

fn vendors(failure: Failure) -> (Cause, String) {
    match failure {
        Failure::Vendor(no_response) => (no_response.cause, no_response.detail),
        Failure::Ours(error) => panic!("taken for our own failure: {error}"),
    }
}

/// Serves exactly one connection, and returns the port.
async fn serve<F>(connection: impl FnOnce(TcpStream) -> F + Send + 'static) -> (u16, JoinHandle<F::Output>)
where
    F: Future<Output: Send + 'static> + Send,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    (port, tokio::spawn(async move { connection(listener.accept().await.unwrap().0).await }))
}

/// Reads a request's head, which it returns, and writes the response.
async fn answer(stream: &mut (impl AsyncRead + AsyncWrite + Unpin), response: &[u8]) -> String {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap());
    }
    // A client may rightly hang up first.
    let _ = stream.write_all(response).await;
    let _ = stream.flush().await;
    String::from_utf8(head).unwrap()
}

#[test]
fn sessions_and_bodies_move_between_threads() {
    fn movable(_: impl Send + 'static) {}
    let session = session(None);
    movable(async move { get(&session, "").await });
}

#[cfg(unix)]
#[test]
fn the_raised_file_limit_is_the_one_in_force() {
    assert_eq!(raise_file_limit(), rlimit::Resource::NOFILE.get_soft().unwrap());
}

#[cfg(unix)]
#[tokio::test]
async fn running_out_of_files_is_ours_and_passes() {
    // The file limit applies to the whole process, so the test runs itself again in a process of its own.
    if std::env::var_os("ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = alone.arg("running_out_of_files_is_ours_and_passes").env("ALONE", "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    let (port, _) = serve(|mut stream| async move { answer(&mut stream, b"HTTP/1.0 200 OK\r\n\r\nhi").await }).await;
    let session = session(None);
    let files = rlimit::Resource::NOFILE;
    let (soft, hard) = files.get().unwrap();
    files.set(3, hard).unwrap();
    for scheme in ["http", "https"] {
        let sent = send(&session, outgoing(&format!("{scheme}://localhost:{port}"))).await;
        assert!(matches!(sent, Err(Failure::Ours(_))), "{scheme}");
    }
    assert!(failure::shortage().is_some());
    files.set(soft, hard).unwrap();
    assert_eq!(get(&session, &format!("http://localhost:{port}")).await.unwrap(), "hi");
}
