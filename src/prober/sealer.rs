//! The only store writer in a round of probes. It puts all queued messages into one durable commit, so they share its
//! cost. A probe that starts and ends within one commit never has its journal written.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Result, anyhow};
use sealgrade_method::policy::Letter;
use sealgrade_verifier::catalog::Entry;
use tokio::sync::{mpsc, oneshot};

use super::Ended;
use super::clock_check::ClockCheck;
use crate::store::{Encoded, Ledger, PackedBody, Sealing, StoreError};
use crate::system::clock::Skew;

/// How many messages may wait, and so go into one commit.
const QUEUE: usize = 4096;
/// After a commit in which at least this many probes ended, the next waits up to `LINGER` for more messages, so that
/// most probes start and end within one commit.
const BUSY_COMMIT: usize = 2;
const LINGER: Duration = Duration::from_millis(150);

/// Where one probe writes its records as they happen. The default discards them, for a probe with no workspace.
#[derive(Default)]
pub struct Journal(Option<(u32, mpsc::Sender<Message>)>);

/// A probe that is in the log.
pub struct Probed {
    /// The listing's entry, updated with this probe.
    pub entry: Entry,
    pub is_scan: bool,
    pub letter_before: Option<Letter>,
    /// The error on our own side that interrupted the probe.
    pub failure: Option<anyhow::Error>,
    /// Why the probe's answers could not be sealed as they came. This also interrupts the probe, but affects only this
    /// listing.
    pub flaw: Option<String>,
}

impl Probed {
    /// Why it was interrupted, if it was.
    pub fn interruption(&self) -> Option<String> {
        self.failure.as_ref().map(|failure| format!("{failure:#}")).or_else(|| self.flaw.clone())
    }
}

pub(super) enum Message {
    Record { probe: u32, record: Encoded, body: Option<PackedBody>, stored: Option<oneshot::Sender<()>> },
    End { probe: u32, ended: Box<(Ended, Entry)> },
}

impl Message {
    /// For an `End` message: the probe's slug, and how far our clock is from that of most of its hosts.
    pub fn vote(&self) -> Option<(&str, Skew)> {
        let Self::End { ended, .. } = self else { return None };
        Some((ended.0.finished.start.slug.as_str(), ended.0.skew?))
    }
}

pub(super) fn queue() -> (mpsc::Sender<Message>, mpsc::Receiver<Message>) {
    mpsc::channel(QUEUE)
}

impl Journal {
    pub(super) fn new(probe: u32, queue: mpsc::Sender<Message>) -> Self {
        Self(Some((probe, queue)))
    }

    pub(super) fn keeps_bodies(&self) -> bool {
        self.0.is_some()
    }

    /// Queues a record. If `waits` is true, returns only once the record is durable.
    pub(super) async fn write(&self, record: Encoded, body: Option<PackedBody>, waits: bool) -> Result<()> {
        let Some((probe, queue)) = &self.0 else { return Ok(()) };
        let (stored, is_stored) = waits.then(oneshot::channel).unzip();
        queue.send(Message::Record { probe: *probe, record, body, stored }).await.map_err(stopped)?;
        if let Some(is_stored) = is_stored { is_stored.await.map_err(stopped) } else { Ok(()) }
    }

    /// `entry` is the listing's entry from before the probe.
    pub(super) async fn end(self, ended: Ended, entry: Entry) -> Result<()> {
        let Some((probe, queue)) = self.0 else { return Ok(()) };
        queue.send(Message::End { probe, ended: Box::new((ended, entry)) }).await.map_err(stopped)
    }
}

/// Runs until every sender is dropped. Calls `sealed` for each probe once it is durable.
pub(super) fn run(
    ledger: &mut Ledger,
    mut queue: mpsc::Receiver<Message>,
    clock_check: &mut Option<ClockCheck>,
    mut sealed: impl FnMut(Probed),
) -> Result<(), StoreError> {
    let (mut batch, mut is_last) = (Vec::with_capacity(QUEUE), false);
    while !is_last {
        is_last = batch.is_empty() && queue.blocking_recv_many(&mut batch, QUEUE) == 0;
        clock_check.iter_mut().try_for_each(|check| check.filter(&mut batch, ledger, is_last))?;
        let (waiting, probed) = ledger.seal(|sealing| commit(sealing, &mut batch))?;
        // The send fails only if the probe no longer waits for it, which is harmless.
        waiting.into_iter().for_each(|stored| stored.send(()).unwrap_or(()));
        let lingers = probed.len() >= BUSY_COMMIT;
        probed.into_iter().for_each(&mut sealed);
        if lingers && !is_last {
            linger(&mut queue, &mut batch);
        }
    }
    Ok(())
}

/// Gathers messages for up to [`LINGER`], but not while some probe is waiting to hear that its record is durable.
fn linger(queue: &mut mpsc::Receiver<Message>, batch: &mut Vec<Message>) {
    const STEPS: u32 = 15;
    for _ in 0..STEPS {
        std::thread::sleep(LINGER / STEPS);
        let before = batch.len();
        batch.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(QUEUE - before));
        let is_awaited =
            batch[before..].iter().any(|message| matches!(message, Message::Record { stored: Some(_), .. }));
        if is_awaited || batch.len() == before || batch.len() == QUEUE {
            return;
        }
    }
}

fn commit(
    sealing: &mut Sealing,
    batch: &mut Vec<Message>,
) -> Result<(Vec<oneshot::Sender<()>>, Vec<Probed>), StoreError> {
    let ending: HashSet<u32> = batch
        .iter()
        .filter_map(|message| if let Message::End { probe, .. } = message { Some(*probe) } else { None })
        .collect();
    let (mut waiting, mut probed) = (Vec::new(), Vec::new());
    for message in batch.drain(..) {
        match message {
            Message::Record { probe, record, body, stored } => {
                body.iter().try_for_each(|body| sealing.keep(body))?;
                if !ending.contains(&probe) {
                    sealing.journal(probe, &record)?;
                }
                waiting.extend(stored);
            }
            Message::End { probe, ended } => {
                let (Ended { finished, failure, .. }, entry) = *ended;
                let (is_scan, letter_before) = (finished.start.inputs.scan.is_some(), entry.letter());
                let flaw = finished.flaw.clone();
                probed.push(Probed { entry: sealing.probe(finished)?, is_scan, letter_before, failure, flaw });
                sealing.forget_journal(probe)?;
            }
        }
    }
    Ok((waiting, probed))
}

fn stopped<E>(_: E) -> anyhow::Error {
    anyhow!("the store has stopped taking records")
}
