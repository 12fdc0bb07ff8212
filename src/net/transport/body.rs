//! A response's body, read a piece at a time: decoded only as far as the caller reads, and never past the deadline.

use std::io::ErrorKind;
use std::time::Duration;

use bytes::{Buf, Bytes};
use reqwest::header::{CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING};
use reqwest::{Response, Version};
use sealgrade_model::http::Cause;
use tokio::time::{Instant, timeout_at};

use super::decode::{Decoder, Fault, Step};
use super::failure::{Failure, io_causes};
use super::windows::{Reservation, WindowPool};

/// How long one body may occupy its thread before it yields to other probes.
const TURN: Duration = Duration::from_millis(2);
/// Keeps the sum of now and any wait from overflowing.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub struct Body {
    response: Response,
    decoder: Decoder,
    reservation: Reservation,
    /// How many bytes the caller has received, and how many the decoder has produced since it last started. After a
    /// restart, the difference is skipped.
    given: usize,
    decoded: usize,
    deadline: Instant,
    turn_ends: Instant,
    outcome: Option<Result<(), Failure>>,
}

impl Body {
    pub(super) fn new(response: Response, deadline: Instant) -> Self {
        let labels = response.headers().get_all(CONTENT_ENCODING);
        let decoder = Decoder::new(labels.iter().filter_map(|label| label.to_str().ok()));
        Self {
            response,
            decoder,
            reservation: Reservation::NONE,
            given: 0,
            decoded: 0,
            deadline,
            turn_ends: Instant::now() + TURN,
            outcome: None,
        }
    }

    /// Makes the decoder reserve its windows from this pool before it fills one. While the body
    /// [waits](Self::waits_for_windows) for them, it yields empty pieces. Must be called before the first piece is read.
    pub fn share(&mut self, windows: &WindowPool) {
        if self.decoder.windows() > 0 {
            self.reservation = Reservation::open(windows);
        }
    }

    pub fn waits_for_windows(&self) -> bool {
        self.reservation.waits()
    }

    /// Waits for the decoder's windows. The delay is not the vendor's, so the deadline is postponed by the same time.
    pub async fn wait_for_windows(&mut self) {
        let start = Instant::now();
        self.reservation.wait(self.decoder.windows()).await;
        self.decoded = 0;
        self.postpone_deadline(start.elapsed());
    }

    /// The next decoded piece, of at most 64 KiB, or `None` at the end. Dropping the future loses nothing.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        loop {
            if let Some(outcome) = &self.outcome {
                return outcome.as_ref().map(|()| None).map_err(Failure::duplicate);
            }
            let now = Instant::now();
            if now >= self.deadline {
                return Err(Failure::vendor(Cause::Timeout, "the body did not end in time"));
            }
            if now >= self.turn_ends {
                self.turn_ends = now + TURN;
                tokio::task::yield_now().await;
            }
            let step = if self.reservation.waits() { Ok(Step::Working) } else { self.step() };
            match step {
                _ if self.reservation.waits() => return Ok(Some(Bytes::new())),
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
                Ok(Step::NeedsInput) => self.receive().await,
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
        self.deadline = self.deadline.max(deadline_after(from_now));
    }

    /// Postpones the deadline, to make up for time in which we were not reading for a reason of our own.
    pub fn postpone_deadline(&mut self, by: Duration) {
        self.deadline += by.min(LONGEST_WAIT);
    }

    fn step(&mut self) -> Result<Step, Fault> {
        let step = self.decoder.step();
        self.reservation.review(&mut self.decoder);
        step
    }

    fn feed(&mut self, bytes: Option<Bytes>) {
        self.reservation.buffer(bytes.as_ref());
        self.decoder.feed(bytes);
    }

    async fn receive(&mut self) {
        match timeout_at(self.deadline, self.response.chunk()).await {
            Ok(Ok(bytes)) => self.feed(bytes),
            Ok(Err(error)) if self.ended_by_closing(&error) => self.feed(None),
            Ok(Err(error)) => self.outcome = Some(Err(Failure::of(&error, false))),
            Err(_deadline) => {}
        }
    }

    /// A body of no stated length ends when the server closes, and many close without TLS's `close_notify`.
    fn ended_by_closing(&self, error: &reqwest::Error) -> bool {
        let headers = self.response.headers();
        self.response.version() < Version::HTTP_2
            && !headers.contains_key(CONTENT_LENGTH)
            && !headers.contains_key(TRANSFER_ENCODING)
            && io_causes(error).any(|cause| cause.kind() == ErrorKind::UnexpectedEof)
    }
}

pub(super) fn deadline_after(wait: Duration) -> Instant {
    Instant::now() + wait.min(LONGEST_WAIT)
}
