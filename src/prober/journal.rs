//! How a probe hands its records, as they happen, to the one thread that writes the store.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::{Result, anyhow};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::Ended;
use super::queue::Task;
use crate::net::lane::Permit;
use crate::store::{Encoded, PackedBody};

/// How many bytes of records and bodies may wait to be stored.
const MAX_WAITING: usize = 32 << 20;
/// A larger body counts as this much, and keeps the permit under which it was parsed.
const LARGE: usize = MAX_WAITING / 8;

/// Where one probe writes. The default discards everything, for a probe with no workspace.
#[derive(Default)]
pub(super) struct Journal(Option<(u32, Mailbox)>);

#[derive(Clone)]
pub(super) struct Mailbox {
    messages: Sender<Message>,
    room: Arc<Semaphore>,
}

pub(super) enum Message {
    /// The hosts of this task's listing can take another probe.
    MayStart(Task),
    Record(u32, Record),
    End(u32, Box<Result<Ended>>),
}

pub(super) struct Record {
    pub encoded: Encoded,
    pub body: Option<PackedBody>,
    /// The probe waits to be told here that the record is durable.
    pub stored: Option<oneshot::Sender<()>>,
    large_body: Option<Permit>,
    _room: OwnedSemaphorePermit,
}

impl Mailbox {
    pub fn new() -> (Self, Receiver<Message>) {
        let (messages, received) = mpsc::channel();
        (Self { messages, room: Arc::new(Semaphore::new(MAX_WAITING)) }, received)
    }

    pub fn send(&self, message: Message) -> Result<()> {
        self.messages.send(message).map_err(stopped)
    }

    /// Whether probes will soon have to wait for what is queued to be stored.
    pub fn is_filling(&self) -> bool {
        self.room.available_permits() < MAX_WAITING / 2
    }
}

impl Record {
    /// Whether any probe may be waiting for it to be stored.
    pub fn is_urgent(&self) -> bool {
        self.stored.is_some() || self.large_body.is_some()
    }
}

impl Journal {
    pub(super) fn new(probe: u32, mailbox: Mailbox) -> Self {
        Self(Some((probe, mailbox)))
    }

    pub(super) fn keeps_bodies(&self) -> bool {
        self.0.is_some()
    }

    /// Queues a record. If `waits` is true, returns only once the record is durable.
    pub(super) async fn write(&self, encoded: Encoded, waits: bool) -> Result<()> {
        self.write_with_body(encoded, None, None, waits).await
    }

    /// `permit` is the one to hold the body in memory.
    pub(super) async fn write_with_body(
        &self,
        encoded: Encoded,
        body: Option<PackedBody>,
        permit: Option<Permit>,
        waits: bool,
    ) -> Result<()> {
        let Some((probe, mailbox)) = &self.0 else { return Ok(()) };
        let size = encoded.body.len() + body.as_ref().map_or(0, PackedBody::size);
        let room = mailbox.room.clone().acquire_many_owned(size.min(LARGE) as u32).await?;
        let ((stored, is_stored), large_body) = (waits.then(oneshot::channel).unzip(), permit.filter(|_| size > LARGE));
        mailbox.send(Message::Record(*probe, Record { encoded, body, stored, large_body, _room: room }))?;
        if let Some(is_stored) = is_stored { is_stored.await.map_err(stopped) } else { Ok(()) }
    }

    pub(super) fn end(self, ended: Result<Ended>) {
        if let Some((probe, mailbox)) = self.0 {
            // If the store has stopped, it has already said why.
            mailbox.send(Message::End(probe, Box::new(ended))).unwrap_or(());
        }
    }
}

fn stopped<E>(_: E) -> anyhow::Error {
    anyhow!("the store has stopped accepting records")
}
