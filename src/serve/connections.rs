//! Accepts a limited number of connections. One that stalls while sending or reading is closed, and sooner if the
//! server is full.

use std::io::{self, ErrorKind, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::Router;
use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpListener;
use tokio::time::{Sleep, sleep, timeout};

use super::pool::{Client, Pool};

/// Together with `MAX_BUFFER`, this bounds the memory that connections use.
const MAX_CONNECTIONS: u64 = 512;
/// File descriptors budgeted per connection: its socket, a folder, a file, and one for the rest of the process.
const FILES_PER_CONNECTION: u64 = 4;
/// Room for the longest path and the most headers that a request may have.
const MAX_BUFFER: usize = 48 << 10;
/// Just under the initial size of hyper's read buffer. A read that filled the buffer would make hyper grow it before
/// the space is needed.
const MAX_READ: usize = (8 << 10) - 1;
/// When the server is full, how long a client may take to send its first request before it can be evicted.
/// `READER_GRACE` is the same limit after each part of a response.
const IDLE_GRACE: Duration = Duration::from_millis(100);
const READER_GRACE: Duration = Duration::from_secs(1);
/// The time limit for reading a request's head. It also closes idle connections.
const HEAD_TIME: Duration = Duration::from_secs(10);
const STALL_TIME: Duration = Duration::from_secs(30);
const STOP_TIME: Duration = Duration::from_secs(3);
/// The wait after a failed accept. That happens when file descriptors run out, and only waiting helps.
const PAUSE: Duration = Duration::from_millis(50);

pub(super) async fn accept(listener: TcpListener, router: Router, stop: impl Future<Output = ()>) {
    let files = rlimit::increase_nofile_limit(MAX_CONNECTIONS * FILES_PER_CONNECTION).unwrap_or(1024);
    let places = Pool::new((files / FILES_PER_CONNECTION).clamp(1, MAX_CONNECTIONS) as u32);
    let (open, mut stop, mut http) = (GracefulShutdown::new(), pin!(stop), http1::Builder::new());
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(MAX_BUFFER).half_close(true);
    // Make hyper queue the response's own buffers and not copy them. A copy would stay in memory after the response's
    // reservation was released.
    http.writev(true);
    loop {
        let next = async {
            let (stream, peer) = listener.accept().await.ok()?;
            let client = Client::new(peer.ip());
            Some((places.enter(&client, 1).await?, stream, client))
        };
        let accepted = tokio::select! {
            next = next => next,
            () = &mut stop => break,
        };
        let Some((place, stream, client)) = accepted else {
            sleep(PAUSE).await;
            continue;
        };
        client.waiting_for_client(IDLE_GRACE);
        stream.set_nodelay(true).unwrap_or(());
        let stream = TokioIo::new(StallLimited { stream, client: client.clone(), stalled: None });
        let (router, closed) = (TowerToHyperService::new(router.clone()), client.closed.clone());
        let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
            request.extensions_mut().insert(client.clone());
            let (answering, client) = (router.call(request), client.clone());
            answering.inspect(move |_| client.waiting_for_client(READER_GRACE))
        });
        let connection = open.watch(http.serve_connection(stream, service));
        tokio::spawn(async move {
            // A connection's error affects only its own client, so it is ignored.
            closed.run_until_cancelled(connection).await;
            drop(place);
        });
    }
    drop(listener);
    timeout(STOP_TIME, open.shutdown()).await.unwrap_or(());
}

/// A stream whose writes fail once the client has read nothing for `STALL_TIME`.
struct StallLimited<S> {
    stream: S,
    client: Arc<Client>,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl<S: AsyncRead + Unpin> AsyncRead for StallLimited<S> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, into: &mut ReadBuf) -> Poll<io::Result<()>> {
        let mut part = ReadBuf::new(into.initialize_unfilled_to(into.remaining().min(MAX_READ)));
        ready!(Pin::new(&mut self.stream).poll_read(context, &mut part))?;
        let read = part.filled().len();
        into.advance(read);
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for StallLimited<S> {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        pieces: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        if let Poll::Ready(written) = Pin::new(&mut self.stream).poll_write_vectored(context, pieces) {
            self.stalled = None;
            self.client.waiting_for_client(READER_GRACE);
            return Poll::Ready(written);
        }
        ready!(self.stalled.get_or_insert_with(|| Box::pin(sleep(STALL_TIME))).as_mut().poll(context));
        Poll::Ready(Err(ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_client_that_stops_reading_is_given_up() {
        let (stream, _client) = tokio::io::duplex(4);
        let client = Client::new([127, 0, 0, 1].into());
        let written = StallLimited { stream, client, stalled: None }.write_all(b"more than four").await;
        assert_eq!(written.map_err(|error| error.kind()), Err(ErrorKind::TimedOut));
    }
}
