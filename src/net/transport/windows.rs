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
const MAX_BUFFERED: usize = 128 << 10;

/// The pool of decompression windows that all bodies share.
#[derive(Clone)]
pub struct WindowPool(Arc<Semaphore>);

/// One body's reservation in the pool.
pub(super) enum Reservation {
    /// The body needs no window, or has reserved its windows.
    Settled { _permit: Option<OwnedSemaphorePermit> },
    /// The body may still need a window, so its input is buffered in case the decoder must restart.
    Open { windows: WindowPool, received: Vec<u8>, ended: bool, waits: bool },
}

impl Default for WindowPool {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(WINDOWS)))
    }
}

impl Reservation {
    pub(super) const NONE: Self = Self::Settled { _permit: None };

    pub(super) fn open(windows: &WindowPool) -> Self {
        Self::Open { windows: windows.clone(), received: Vec::new(), ended: false, waits: false }
    }

    pub(super) fn buffer(&mut self, bytes: Option<&Bytes>) {
        match (self, bytes) {
            (Self::Open { received, .. }, Some(bytes)) => received.extend_from_slice(bytes),
            (Self::Open { ended, .. }, None) => *ended = true,
            (Self::Settled { .. }, _) => {}
        }
    }

    /// Called after each decoding step, so that a window that cannot be reserved is freed before any other body can
    /// fill one.
    pub(super) fn review(&mut self, decoder: &mut Decoder) {
        let Self::Open { windows, received, ended, waits } = self else { return };
        if decoder.fills_a_window() || received.len() > MAX_BUFFERED {
            if let Ok(permit) = windows.0.clone().try_acquire_many_owned(decoder.windows() as u32) {
                *self = Self::Settled { _permit: Some(permit) };
                return;
            }
            (*decoder, *waits) = (decoder.restarted(), true);
            decoder.feed(Some(std::mem::take(received).into()));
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
            *self = Self::Settled { _permit: windows.0.clone().acquire_many_owned(windows_needed as u32).await.ok() };
        }
    }
}
