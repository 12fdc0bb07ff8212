//! Results in words: cards in a terminal, advice, a gate's verdict, reports for CI, and what differs between two releases.

pub mod advice;
pub mod compare;
pub mod formats;
pub mod gate;
pub mod terminal;
