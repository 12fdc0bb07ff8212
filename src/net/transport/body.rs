//! A response's body, read a piece at a time: decoded only as far as the caller reads, and never past the deadline.

use std::pin::pin;
use std::time::Duration;

use bytes::{Buf, Bytes};
use reqwest::Response;
use reqwest::header::CONTENT_ENCODING;
use sealgrade_model::http::Cause;
use tokio::time::{Instant, timeout_at};

use super::decode::{Decoder, Step};
use super::failure::Failure;
use super::sharing::{BodyLanes, Sharing, Windows};
use super::wire::{Arrived, Wire};
use crate::net::lane::Usage;
use crate::net::spool::IN_MEMORY;

/// How long one body may occupy its thread before it yields to other probes.
const TURN: Duration = Duration::from_millis(2);
/// Keeps the sum of now and any wait from overflowing.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 60 * 60);
/// A body with no windows is decoded again once its bytes on the wire have doubled, and grown by this much.
const GATHERED: usize = 1 << 20;

pub struct Body {
    wire: Wire,
    decoder: Decoder,
    sharing: Option<Sharing>,
    /// How many bytes the caller has received, and how many the decoder has produced since it last started. After a
    /// restart, the difference is skipped.
    given: usize,
    decoded: usize,
    deadline: Instant,
    stepped_at: Instant,
    turn_ends: Instant,
    /// The last piece was empty, because the body must wait for a turn or for windows.
    waits: bool,
    outcome: Option<Result<(), Failure>>,
}

impl Body {
    pub(super) fn new(response: Response, deadline: Instant) -> Self {
        let labels = response.headers().get_all(CONTENT_ENCODING);
        let (decoder, now) = (Decoder::new(labels.iter().filter_map(|label| label.to_str().ok())), Instant::now());
        Self {
            wire: Wire::new(response),
            decoder,
            sharing: None,
            given: 0,
            decoded: 0,
            deadline,
            stepped_at: now,
            turn_ends: now + TURN,
            waits: false,
            outcome: None,
        }
    }

    /// Makes the body take turns with others once it is large. Whenever it [must wait](Self::waits_for_a_turn), it yields
    /// an empty piece. Must be called before the first piece is read.
    pub fn share(&mut self, lanes: &BodyLanes, usage: &Usage) {
        self.sharing = Some(Sharing::new(lanes, usage, self.decoder.windows()));
        if self.decoder.windows() > 0 {
            self.wire.keep();
        }
    }

    pub fn waits_for_a_turn(&self) -> bool {
        self.waits
    }

    /// The delay is not the vendor's, so the deadline is postponed by the same time.
    pub async fn wait_for_a_turn(&mut self) {
        let start = Instant::now();
        if let Some(sharing) = &mut self.sharing {
            sharing.wait().await;
        }
        self.waits = false;
        self.resume_after(start);
    }

    /// Awaits something on our own side. The deadline is postponed by that time, and no other body is kept waiting.
    pub async fn meanwhile<T>(&mut self, ours: impl Future<Output = T>) -> T {
        let (start, mut ours) = (Instant::now(), pin!(ours));
        self.sharing.iter_mut().for_each(Sharing::end_turn);
        let done = tokio::select! {
            done = &mut ours => done,
            () = windows_wanted(self.sharing.as_ref()) => {
                self.set_aside();
                ours.await
            }
        };
        self.resume_after(start);
        done
    }

    /// Gives up all that the body shares with others, since it will not be read for a while.
    pub fn set_aside(&mut self) {
        self.sharing.iter_mut().for_each(Sharing::end_turn);
        if matches!(self.windows(), Some(Windows::Held(..))) {
            self.restart(Windows::Wanted);
        }
    }

    /// The next decoded piece, of at most 64 KiB, or `None` at the end. Dropping the future loses nothing.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        loop {
            if let Some(outcome) = &self.outcome {
                return outcome.as_ref().map(|()| None).map_err(Failure::duplicate);
            }
            let now = self.check_deadline()?;
            if now >= self.turn_ends {
                self.end_turn(now).await;
            }
            if let Some(&Windows::AwaitingInput { size, until }) = self.windows() {
                self.gather_input(size, until).await;
                continue;
            }
            self.waits = self.is_large() && self.sharing.as_mut().is_some_and(|sharing| !sharing.may_work());
            if self.waits {
                return Ok(Some(Bytes::new()));
            }
            let step = self.decoder.step();
            match step {
                _ if self.lacks_windows() => self.restart(Windows::Wanted),
                Ok(Step::Piece(mut piece)) => {
                    let repeated = (self.given - self.decoded).min(piece.len());
                    self.decoded += piece.len();
                    self.given = self.given.max(self.decoded);
                    piece.advance(repeated);
                    if !piece.is_empty() {
                        return Ok(Some(piece));
                    }
                }
                Ok(Step::Working) => {}
                Ok(Step::NeedsInput) => self.feed().await,
                Ok(Step::End) => self.outcome = Some(Ok(())),
                Err(fault) => self.outcome = Some(Err(Failure::vendor(Cause::Protocol, fault))),
            }
        }
    }

    /// Adds to `bytes` until the body ends, or until there are more than `limit` of them.
    pub async fn read_past(&mut self, limit: usize, bytes: &mut Vec<u8>) -> Result<(), Failure> {
        while bytes.len() <= limit
            && let Some(chunk) = self.chunk().await?
        {
            bytes.extend_from_slice(&chunk);
        }
        Ok(())
    }

    /// The rest of a short body. `None` if it is longer than `limit`.
    pub async fn at_most(&mut self, limit: usize) -> Result<Option<Vec<u8>>, Failure> {
        let mut bytes = Vec::new();
        self.read_past(limit, &mut bytes).await?;
        Ok((bytes.len() <= limit).then_some(bytes))
    }

    /// Moves the deadline to `from_now` after now, unless it is already later. For a stream that stays open.
    pub fn extend_deadline(&mut self, from_now: Duration) {
        (self.deadline, self.stepped_at) = (self.deadline.max(deadline_after(from_now)), Instant::now());
    }

    /// Postpones the deadline, to make up for time in which we were not reading for a reason of our own.
    pub fn postpone_deadline(&mut self, by: Duration) {
        self.deadline += by.min(LONGEST_WAIT);
    }

    /// Returns the time. What goes to decoding the same bytes again is not the vendor's, and is given back.
    fn check_deadline(&mut self) -> Result<Instant, Failure> {
        let now = Instant::now();
        if self.decoded < self.given && matches!(self.windows(), Some(Windows::Held(..))) {
            self.postpone_deadline(now - self.stepped_at);
        }
        self.stepped_at = now;
        if now < self.deadline { Ok(now) } else { Err(Failure::vendor(Cause::Timeout, "the body did not end in time")) }
    }

    fn resume_after(&mut self, start: Instant) {
        let now = Instant::now();
        self.postpone_deadline(now - start);
        (self.stepped_at, self.turn_ends) = (now, now + TURN);
    }

    async fn end_turn(&mut self, now: Instant) {
        if let Some(sharing) = &mut self.sharing {
            sharing.end_turn();
            if self.decoded == self.given && sharing.owes_its_windows(now) {
                sharing.lengthen_work_spell();
                self.restart(Windows::Wanted);
            }
        }
        tokio::task::yield_now().await;
        self.turn_ends = Instant::now() + TURN;
    }

    fn windows(&self) -> Option<&Windows> {
        self.sharing.as_ref().map(|sharing| &sharing.windows)
    }

    fn is_large(&self) -> bool {
        self.decoder.most_produced().max(self.given) > IN_MEMORY || matches!(self.windows(), Some(Windows::Wanted))
    }

    /// Called after each decoding step, so that a window that cannot be had is freed before any other body can fill one.
    fn lacks_windows(&mut self) -> bool {
        let unreserved = self.sharing.as_mut().filter(|sharing| matches!(sharing.windows, Windows::Unneeded));
        unreserved.is_some_and(|sharing| self.decoder.fills_a_window() && !sharing.try_windows())
    }

    /// Drops the decoder, and with it the windows.
    fn restart(&mut self, next: Windows) {
        (self.decoder, self.decoded) = (self.decoder.restarted(), 0);
        self.wire.rewind();
        if let Some(sharing) = &mut self.sharing {
            sharing.windows = next;
        }
    }

    async fn feed(&mut self) {
        match self.wire.read() {
            Ok(Arrived::Bytes(bytes)) => self.decoder.feed(Some(bytes)),
            Ok(Arrived::End) => self.decoder.feed(None),
            Ok(Arrived::Nothing) => self.receive().await,
            Err(failure) => self.outcome = Some(Err(failure)),
        }
    }

    async fn receive(&mut self) {
        self.sharing.iter_mut().for_each(Sharing::end_turn);
        let is_wanted = tokio::select! {
            biased;
            _ = timeout_at(self.deadline, self.wire.receive()) => false,
            () = windows_wanted(self.sharing.as_ref()) => true,
        };
        if let Some(sharing) = self.sharing.as_mut().filter(|_| is_wanted) {
            let next = sharing.awaiting_input(self.wire.kept(), self.deadline);
            self.restart(next);
        }
        self.turn_ends = Instant::now() + TURN;
    }

    /// Receives without decoding, and asks for the windows again once that is worth the work.
    async fn gather_input(&mut self, size: usize, until: Instant) {
        let has_more = self.wire.kept() > size;
        if self.wire.has_ended() || self.wire.kept() > 2 * size + GATHERED || (has_more && Instant::now() >= until) {
            return self.restart(Windows::Wanted);
        }
        let limit = if has_more { until.min(self.deadline) } else { self.deadline };
        timeout_at(limit, self.wire.receive()).await.unwrap_or(());
    }
}

async fn windows_wanted(sharing: Option<&Sharing>) {
    match sharing {
        Some(sharing) => sharing.windows_wanted().await,
        None => std::future::pending().await,
    }
}

pub(super) fn deadline_after(wait: Duration) -> Instant {
    Instant::now() + wait.min(LONGEST_WAIT)
}
