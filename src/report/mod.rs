//! Results in words for people: cards in a terminal, advice, and what differs between two releases.

pub mod advice;
pub mod compare;
pub mod improve;
pub mod terminal;
