//! Limits the memory in decompression windows. Brotli and zstd use a window of up to 16 MiB, which a few bytes of input
//! can fill, so a body must reserve its windows from a shared pool. If none is free, its decoder is dropped, and later
//! restarted on the bytes received so far.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::decode::Decoder;

/// The size of the pool. It must be at least the most that one body can need.
const WINDOWS: usize = 3;
/// A body must also reserve its windows once it has buffered more than this for a restart.
const MOST_KEPT: usize = 128 << 10;

/// The pool of decompression windows that all bodies share.
#[derive(Clone)]
pub struct Windows(Arc<Semaphore>);

/// One body's reservation in the pool.
pub(super) enum Claim {
    /// The body needs no window, or has reserved its windows.
    Settled { _room: Option<OwnedSemaphorePermit> },
    /// The body may still need a window, so its input is buffered in case the decoder must restart.
    Open { windows: Windows, came: Vec<u8>, ended: bool, waits: bool },
}

impl Default for Windows {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(WINDOWS)))
    }
}

impl Claim {
    pub(super) const NONE: Self = Self::Settled { _room: None };

    pub(super) fn open(windows: &Windows) -> Self {
        Self::Open { windows: windows.clone(), came: Vec::new(), ended: false, waits: false }
    }

    pub(super) fn note(&mut self, bytes: Option<&Bytes>) {
        match (self, bytes) {
            (Self::Open { came, .. }, Some(bytes)) => came.extend_from_slice(bytes),
            (Self::Open { ended, .. }, None) => *ended = true,
            (Self::Settled { .. }, _) => {}
        }
    }

    /// Called after each decoding step, so that a window that cannot be reserved is freed before any other body can
    /// fill one.
    pub(super) fn review(&mut self, decoder: &mut Decoder) {
        let Self::Open { windows, came, ended, waits } = self else { return };
        if !decoder.may_fill_a_window() {
            *self = Self::NONE;
        } else if decoder.fills_a_window() || came.len() > MOST_KEPT {
            if let Ok(room) = windows.0.clone().try_acquire_many_owned(decoder.most_windows() as u32) {
                *self = Self::Settled { _room: Some(room) };
                return;
            }
            (*decoder, *waits) = (decoder.afresh(), true);
            decoder.feed(Some(std::mem::take(came).into()));
            if *ended {
                decoder.feed(None);
            }
        }
    }

    pub(super) fn waits(&self) -> bool {
        matches!(self, Self::Open { waits: true, .. })
    }

    pub(super) async fn wait(&mut self, windows_needed: usize) {
        if let Self::Open { windows, waits: true, .. } = self {
            *self = Self::Settled { _room: windows.0.clone().acquire_many_owned(windows_needed as u32).await.ok() };
        }
    }
}
