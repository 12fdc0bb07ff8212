//! One probe from its start until it is sealed, as the thread that writes the store sees it.

use std::time::Instant;

use anyhow::{Result, anyhow};
use sealgrade_log::Time;
use sealgrade_method::policy::Letter;
use sealgrade_verifier::catalog::Entry;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::Ended;
use super::clients::InUse;
use super::journal::Record;
use super::queue::Task;
use crate::store::{Sealing, Store};
use crate::system::clock::{Dispute, Skew};

/// A probe or scan that is over. It is in the log, unless it was dropped.
pub struct Probed {
    /// The listing's entry afterwards.
    pub entry: Entry,
    pub is_scan: bool,
    pub letter_before: Option<Letter>,
    /// The error on our own side that interrupted the probe.
    pub failure: Option<anyhow::Error>,
    /// Why the probe's answers could not be sealed as they came. This also interrupts the probe, but affects only this
    /// listing.
    pub flaw: Option<String>,
    /// Why nothing of it was sealed.
    pub dropped: Option<String>,
}

pub(super) struct UnderWay {
    pub task: Task,
    pub began: Instant,
    /// Cancelled to make the probe send nothing more.
    pub withdrawn: CancellationToken,
    /// Records that are not stored yet.
    records: Vec<Record>,
    is_urgent: bool,
    pub ended: Option<Result<Ended>>,
    /// What the listing's entry said at the start.
    letter_before: Option<Letter>,
    touched_at: Time,
    admission: u64,
    redactions: usize,
    /// What was done to the listing meanwhile, after which the log cannot take this probe.
    overtaken: Option<&'static str>,
}

/// What must wait until a commit is durable.
#[derive(Default)]
pub(super) struct AfterCommit {
    pub waiting: Vec<oneshot::Sender<()>>,
    pub clients: Vec<InUse>,
}

impl Probed {
    /// Why it was interrupted or dropped, if it was.
    pub fn interruption(&self) -> Option<String> {
        let failure = self.failure.as_ref().map(|failure| format!("{failure:#}"));
        failure.or_else(|| self.dropped.clone()).or_else(|| self.flaw.clone())
    }

    /// For a probe that failed on our own side before it could give anything to seal.
    pub(super) fn failed(entry: Entry, is_scan: bool, failure: anyhow::Error) -> Self {
        let (letter_before, dropped) = (entry.letter(), Some("it failed on this machine".to_owned()));
        Self { entry, is_scan, letter_before, failure: Some(failure), flaw: None, dropped }
    }
}

impl UnderWay {
    pub fn new(task: Task, entry: &Entry) -> Self {
        Self {
            task,
            began: Instant::now(),
            withdrawn: CancellationToken::new(),
            records: Vec::new(),
            is_urgent: false,
            ended: None,
            letter_before: entry.letter(),
            touched_at: entry.touched_at,
            admission: entry.revision.admitted.seq,
            redactions: entry.redactions.len(),
            overtaken: None,
        }
    }

    pub fn take(&mut self, record: Record) {
        self.is_urgent |= record.is_urgent();
        self.records.push(record);
    }

    pub fn has_records(&self) -> bool {
        !self.records.is_empty()
    }

    /// Whether it has ended, or some probe waits for its records to be stored.
    pub fn needs_a_commit(&self) -> bool {
        self.is_urgent || self.ended.is_some()
    }

    /// How far our clock is from that of most of its hosts, once it has ended.
    pub fn skew(&self) -> Option<Skew> {
        self.ended.as_ref()?.as_ref().ok()?.skew
    }

    /// Withdraws the probe if another command has changed its listing.
    pub fn review(&mut self, store: &Store) -> Result<()> {
        self.overtaken = self.overtaken.or(match store.entry(&self.task.slug)? {
            Some(entry) if entry.delisted.is_some() => Some("delisted"),
            Some(entry) if entry.paused.is_some() => Some("paused"),
            Some(entry) if entry.revision.admitted.seq != self.admission => Some("admitted again"),
            Some(entry) if entry.touched_at == self.touched_at && entry.may_be_probed() => None,
            Some(entry) if entry.redactions.len() > self.redactions => Some("partly withheld"),
            _ => Some("changed"),
        });
        if self.overtaken.is_some() {
            self.withdrawn.cancel();
        }
        Ok(())
    }

    /// Stores the bodies so far, and journals the records unless the probe is about to be sealed whole.
    pub fn store(&mut self, number: u32, sealing: &Sealing, journals: bool, after: &mut AfterCommit) -> Result<()> {
        self.is_urgent = false;
        for record in self.records.drain(..) {
            // Only a registration is worth keeping of a probe that will be dropped, and that has no body.
            record.body.iter().filter(|_| self.overtaken.is_none()).try_for_each(|body| sealing.keep(body))?;
            if journals && (self.overtaken.is_none() || record.stored.is_some()) {
                sealing.journal(number, &record.encoded)?;
            }
            after.waiting.extend(record.stored);
        }
        Ok(())
    }

    /// Seals a probe that has ended, or drops it if the log cannot take it or its hosts dispute our clock.
    pub fn seal(
        mut self,
        number: u32,
        sealing: &mut Sealing,
        dispute: Option<Dispute>,
        after: &mut AfterCommit,
    ) -> Result<(Task, Probed)> {
        self.store(number, sealing, false, after)?;
        let Self { task, letter_before, ended, overtaken, .. } = self;
        let (is_scan, store) = (task.is_scan, sealing.store);
        let current = || store.entry(&task.slug)?.ok_or_else(|| anyhow!("{} is not admitted", task.slug));
        let Ended { finished, failure, clients, .. } = match ended.unwrap_or_else(|| Err(anyhow!("it has not ended"))) {
            Ok(ended) => ended,
            Err(failure) => {
                sealing.forget_journal(number)?;
                let probed = Probed::failed(current()?, is_scan, failure);
                return Ok((task, probed));
            }
        };
        after.clients.push(clients);
        let dropped = |why, failure| {
            anyhow::Ok(Probed { entry: current()?, is_scan, letter_before, failure, flaw: None, dropped: Some(why) })
        };
        let probed = if let Some(how) = overtaken {
            sealing.drop_probe(number, &finished)?;
            dropped(format!("the listing was {how} meanwhile"), None)?
        } else if let Some(dispute) = dispute {
            sealing.drop_probe(number, &finished)?;
            dropped("its hosts' Date headers disagree with this machine's clock".to_owned(), Some(dispute.into()))?
        } else {
            let flaw = finished.flaw.clone();
            match sealing.end_probe(number, finished)? {
                Ok(entry) => Probed { entry, is_scan, letter_before, failure, flaw, dropped: None },
                Err(refusal) => dropped(format!("the log has changed since, and {refusal}"), None)?,
            }
        };
        Ok((task, probed))
    }
}
