//! A body's bytes as they arrive, before any decoding. They can be kept, so that a decoder can start on them again.

use std::io::ErrorKind;

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use reqwest::{Response, Version};

use super::failure::{Failure, io_causes};
use crate::net::spool::Spool;

/// How many kept bytes are read back at a time.
const PIECE: usize = 64 << 10;

pub(super) struct Wire {
    response: Response,
    /// Bytes that have arrived, and are not kept.
    passing: Option<Bytes>,
    kept: Option<Spool>,
    /// How many of the kept bytes have been read.
    read: usize,
    end: Option<Result<(), Failure>>,
}

pub(super) enum Arrived {
    Bytes(Bytes),
    /// Nothing more yet.
    Nothing,
    End,
}

impl Wire {
    pub fn new(response: Response) -> Self {
        Self { response, passing: None, kept: None, read: 0, end: None }
    }

    /// Must be called before anything is received.
    pub fn keep(&mut self) {
        self.kept = Some(Spool::default());
    }

    pub fn kept(&self) -> usize {
        self.kept.as_ref().map_or(0, Spool::size)
    }

    pub fn rewind(&mut self) {
        self.read = 0;
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    /// What has arrived and is unread. A failure comes only after all the bytes that arrived before it.
    pub fn read(&mut self) -> Result<Arrived, Failure> {
        if let Some(kept) = self.kept.as_ref().filter(|kept| self.read < kept.size()) {
            let piece = kept.slice(self.read..self.read + PIECE);
            self.read += piece.size();
            return Ok(Arrived::Bytes(piece.load().map_err(Failure::Ours)?.into()));
        }
        match (self.passing.take(), &self.end) {
            (Some(bytes), _) => Ok(Arrived::Bytes(bytes)),
            (None, None) => Ok(Arrived::Nothing),
            (None, Some(Ok(()))) => Ok(Arrived::End),
            (None, Some(Err(failure))) => Err(failure.duplicate()),
        }
    }

    /// Waits for more bytes, or for the end. Unless they are kept, the last ones must have been read. Dropping the future
    /// loses nothing.
    pub async fn receive(&mut self) {
        match self.response.chunk().await {
            Ok(Some(bytes)) => match &mut self.kept {
                Some(kept) => self.end = kept.push(&bytes).err().map(|error| Err(Failure::Ours(error))),
                None => self.passing = Some(bytes),
            },
            Ok(None) => self.end = Some(Ok(())),
            Err(error) if self.ended_by_closing(&error) => self.end = Some(Ok(())),
            Err(error) => self.end = Some(Err(Failure::of(&error, false))),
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
