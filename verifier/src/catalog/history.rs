//! A card's letters over time, with the cause of each change and the operator's corrections.

use schemars::JsonSchema;
use sealgrade_log::Time;
use sealgrade_method::policy::{Letter, Pinned};
use serde::{Deserialize, Serialize};

use super::Entry;

/// How many changes of letter a card remembers.
pub const MAX_HISTORY: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub at: Time,
    pub cause: Cause,
    /// Set if the operator has since said that this letter was its own mistake.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<Box<Correction>>,
    pub letter: Letter,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Correction {
    pub at: Time,
    /// What the mistake was, in the operator's words.
    pub text: String,
}

/// Why a letter is not the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// There was none before.
    First,
    Vendor,
    Listing,
    Policy,
    /// The probe was the first to settle under a new edition of the method.
    Method,
    /// The probe was the first to settle after a redaction, which took the earlier letters.
    Redaction,
    /// The probe was the first to settle after a correction. Its letter may be the one before.
    Correction,
}

/// The correction that no probe has settled after, if there is one. Until one has, the card is what the operator disowned.
pub fn open_correction(history: &[Change]) -> Option<&Correction> {
    history
        .iter()
        .rfind(|change| change.correction.is_some() || change.cause == Cause::Correction)?
        .correction
        .as_deref()
}

impl Entry {
    /// Marks the last letter as the operator's mistake. A listing that has had no letter has nothing to correct.
    pub(super) fn correct(&mut self, correction: Correction) {
        if let Some(last) = self.history.last_mut() {
            last.correction = Some(correction.into());
        }
    }

    pub fn open_correction(&self) -> Option<&Correction> {
        open_correction(&self.history)
    }

    pub(super) fn note_letter(&mut self, policy: &Pinned, at: Time, cause: Cause) {
        let Some(letter) = self.settled.as_ref().map(|settled| settled.best(policy).1.letter) else { return };
        let first =
            if std::mem::take(&mut self.awaits_probe_after_redaction) { Cause::Redaction } else { Cause::First };
        match self.history.last() {
            // A letter that was called a mistake and is earned again stands on the new probe, so it gets a new entry.
            Some(last) if last.letter == letter && cause != Cause::Correction => {}
            last => self.history.push(Change { at, cause: last.map_or(first, |_| cause), correction: None, letter }),
        }
        if self.history.len() > MAX_HISTORY {
            self.history.remove(0);
        }
    }
}
