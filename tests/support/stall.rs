//! A reply that stops halfway until the test lets it go on. So a test can show that something happens while a vendor is
//! slow by the order of events, with no stopwatch.

use std::io::{ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use super::Reply;

#[derive(Clone, Default)]
pub struct Stall(Arc<State>);

#[derive(Default)]
struct State {
    is_over: AtomicBool,
    held: AtomicUsize,
    abandoned: AtomicUsize,
}

impl Stall {
    /// Sends the first bytes, waits for [`Self::end`], and then sends the rest.
    pub fn between(&self, first: impl Into<Vec<u8>>, rest: impl Into<Vec<u8>>) -> Reply {
        let (state, first, rest) = (self.0.clone(), first.into(), rest.into());
        Reply::raw(move |stream| {
            stream.write_all(&first)?;
            stream.set_read_timeout(Some(Duration::from_millis(10)))?;
            state.held.fetch_add(1, SeqCst);
            while !state.is_over.load(SeqCst) {
                let is_silence =
                    |kind| matches!(kind, ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted);
                if !stream.read(&mut [0]).is_err_and(|error| is_silence(error.kind())) {
                    state.abandoned.fetch_add(1, SeqCst);
                    return Ok(());
                }
            }
            stream.write_all(&rest)
        })
    }

    /// Sends nothing until [`Self::end`], and then this response.
    pub fn before(&self, status: u16, json: &str) -> Reply {
        self.between("", format!("HTTP/1.1 {status} Late\r\nContent-Type: application/json\r\n\r\n{json}"))
    }

    pub fn end(&self) {
        self.0.is_over.store(true, SeqCst);
    }

    /// How many replies have stopped so far.
    pub fn held(&self) -> usize {
        self.0.held.load(SeqCst)
    }

    /// How many of those the client has hung up on.
    pub fn abandoned(&self) -> usize {
        self.0.abandoned.load(SeqCst)
    }
}

/// Waits until something holds, and fails if it never does.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
    }
}
