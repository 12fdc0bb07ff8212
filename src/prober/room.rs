//! Keeps one probe's records within [`MAX_SEALED`]. Room for a request's record is set aside before it is sent, so every
//! request that goes out is sealed, even if its response then does not fit.

use std::sync::{Mutex, MutexGuard, PoisonError};

use sealgrade_method::asking::{Ask, MAX_SEALED, NO_ROOM};
use sealgrade_model::exchange::Reply;
use sealgrade_model::http::{Cause, NoResponse};

/// Left for the records that must be sealed whatever else was: the probe's start and end, its look-ups with no vendor's
/// text, and the exchange that first finds no room.
const SPARE: usize = 96 << 10;
/// More than a record with no response takes besides its request's texts.
const BARE_RECORD: usize = 1024;

#[derive(Default)]
pub(super) struct Room(Mutex<Used>);

#[derive(Default)]
struct Used {
    bytes: usize,
    is_full: bool,
}

pub(super) enum Booking {
    /// So many bytes were set aside, and the request may be sent.
    Made(usize),
    /// The request is the first that does not fit. It is sealed unsent, which tells replay that the probe stopped.
    Refused,
    /// An earlier exchange found no room, so this one is neither sent nor sealed.
    Closed,
}

impl Room {
    pub fn book(&self, Ask { place, request, .. }: &Ask) -> Booking {
        let headers = request.headers.iter().flat_map(|(name, value)| [&**name, &**value]);
        let texts = [place, &request.url].into_iter().chain(&request.body).map(String::as_str).chain(headers);
        let (bytes, mut used) = (BARE_RECORD + texts.map(size_in_json).sum::<usize>(), self.used());
        if used.is_full {
            return Booking::Closed;
        }
        used.is_full = !used.exchange(0, bytes);
        if used.is_full { Booking::Refused } else { Booking::Made(bytes) }
    }

    /// Gives back the `booked` bytes and takes `needed`. If those do not fit, the booking stands and the room is full.
    pub fn settle(&self, booked: usize, needed: usize) -> bool {
        let mut used = self.used();
        let fits = used.exchange(booked, needed);
        used.is_full |= !fits;
        fits
    }

    /// Takes room for a record that can be made smaller if it does not fit.
    pub fn take(&self, bytes: usize) -> bool {
        self.used().exchange(0, bytes)
    }

    fn used(&self) -> MutexGuard<'_, Used> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Used {
    fn exchange(&mut self, given_back: usize, taken: usize) -> bool {
        let after = self.bytes - given_back + taken;
        let fits = after <= MAX_SEALED - SPARE;
        if fits {
            self.bytes = after;
        }
        fits
    }
}

/// What is sealed in place of a response that did not fit.
pub(super) fn no_room() -> Reply {
    Reply::None(NoResponse { cause: Cause::NoRoom, detail: NO_ROOM.to_owned() })
}

/// With its quotes and one separator.
fn size_in_json(text: &str) -> usize {
    let size = |byte| match byte {
        ..0x20 => 6,
        b'"' | b'\\' => 2,
        _ => 1,
    };
    3 + text.bytes().map(size).sum::<usize>()
}
