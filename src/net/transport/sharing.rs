//! What large bodies share: turns on the cores, and decompression windows. No body keeps either from another while it
//! waits for its server.
//!
//! Brotli and zstd use a window of up to 16 MiB, which a few bytes of input can fill, so only a few may be filled at once.
//! A body that gives its window up drops its decoder, and later decodes again from its first byte. Each time it waits, or
//! works, twice as long as before, so that happens only a few times.

use std::time::Duration;

use tokio::time::Instant;

use crate::net::lane::{Lane, Permit, Usage};

/// At least the most that one body can need.
const WINDOWS: usize = 3;
/// How long a body may first work with windows that others are owed, and how long it first waits for more input after it
/// has given them up.
const FIRST_SPELL: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct BodyLanes {
    turns: Lane,
    windows: Lane,
}

/// One body's use of the lanes.
pub(super) struct Sharing {
    lanes: BodyLanes,
    usage: Usage,
    turn: Option<Permit>,
    pub windows: Windows,
    /// How many windows its decoder needs.
    needed: usize,
    work_spell: Duration,
    wait_spell: Duration,
}

pub(super) enum Windows {
    /// The decoder has filled none.
    Unneeded,
    Wanted,
    /// They need not be given up to busier bodies before this time.
    Held(Permit, Instant),
    /// All that had arrived was decoded, and the windows went to another body. There were `size` bytes on the wire then.
    /// More are left to gather until `until`.
    AwaitingInput {
        size: usize,
        until: Instant,
    },
}

impl Default for BodyLanes {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { turns: Lane::new((cores / 2).max(2)), windows: Lane::new(WINDOWS) }
    }
}

impl Sharing {
    pub fn new(lanes: &BodyLanes, usage: &Usage, needed: usize) -> Self {
        Self {
            lanes: lanes.clone(),
            usage: usage.clone(),
            turn: None,
            windows: Windows::Unneeded,
            needed,
            work_spell: FIRST_SPELL,
            wait_spell: FIRST_SPELL,
        }
    }

    /// Whether a large body may be decoded now. Those that hold windows are few, and need no turn.
    pub fn may_work(&mut self) -> bool {
        if matches!(self.windows, Windows::Unneeded) && self.turn.is_none() {
            self.turn = self.lanes.turns.try_take(&self.usage, 1);
        }
        self.turn.is_some() || matches!(self.windows, Windows::Held(..))
    }

    pub async fn wait(&mut self) {
        match self.windows {
            Windows::Unneeded => self.turn = Some(self.lanes.turns.take(&self.usage, 1).await),
            Windows::Wanted => self.hold(self.lanes.windows.take(&self.usage, self.needed).await),
            Windows::Held(..) | Windows::AwaitingInput { .. } => {}
        }
    }

    pub fn end_turn(&mut self) {
        self.turn = None;
    }

    /// Takes the windows that the decoder has begun to fill. Returns false if there are none to be had just now.
    pub fn try_windows(&mut self) -> bool {
        self.end_turn();
        let Some(permit) = self.lanes.windows.try_take(&self.usage, self.needed) else { return false };
        self.hold(permit);
        true
    }

    /// Whether the body has worked long enough, and its windows are owed to one that has worked less.
    pub fn owes_its_windows(&self, now: Instant) -> bool {
        matches!(&self.windows, Windows::Held(permit, until) if now >= *until && permit.is_owed_to_another())
    }

    /// Returns once another body waits for windows that this one holds.
    pub async fn windows_wanted(&self) {
        match &self.windows {
            Windows::Held(permit, _) => permit.wanted().await,
            _ => std::future::pending().await,
        }
    }

    /// The next state of a body that has `size` bytes on the wire and waits for more. Its next try comes well before
    /// `deadline`, so that what has come by then is still read.
    pub fn awaiting_input(&mut self, size: usize, deadline: Instant) -> Windows {
        let (now, spell) = (Instant::now(), self.wait_spell);
        self.wait_spell = spell.saturating_mul(2);
        Windows::AwaitingInput { size, until: now + spell.min((deadline - now) / 2).max(FIRST_SPELL) }
    }

    fn hold(&mut self, permit: Permit) {
        self.windows = Windows::Held(permit, Instant::now() + self.work_spell);
    }

    /// Gives a body that had to stop working twice as long the next time, since it must first repeat that work.
    pub fn lengthen_work_spell(&mut self) {
        self.work_spell = self.work_spell.saturating_mul(2);
    }
}
