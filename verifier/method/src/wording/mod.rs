//! The fixed sentences in twins. A twin is derived byte for byte, so its wording follows the edition of the probe that it
//! describes. To reword a sentence, keep the old one in an arm for the editions that had it.

pub mod edition1;
mod exchanges;
mod notes;
mod unsettled;

use std::borrow::Cow;

use sealgrade_model::edition::{Change, Edition};

pub(crate) use self::exchanges::summary;
pub use self::notes::note;
pub use self::unsettled::Unsettled;
use crate::probe::findings::Reachability;

/// What a card's headline must add to its letter's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// No person acts in the steps that were assessed, and Pay was not.
    PayNotAssessed,
    KeyAssumed,
}

/// Why an interface is graded, or is set aside.
pub fn reachability(edition: Edition, reachability: Reachability) -> &'static str {
    match (reachability, edition) {
        (Reachability::Reachable, _) => "it answers as an API, or OpenAPI covers it",
        (Reachability::ToolMissing, _) => {
            "the server's complete list of tools lacks the job's tool, and calling it fails"
        }
        (Reachability::OperationMissing, _) => "the OpenAPI document lacks the operation",
        (Reachability::OnlyPages, _) => "the job's request gets only web pages",
        (Reachability::Firewalled, _) => "the job's request gets an HTML 403, which may be a firewall's",
        (Reachability::PagesAndUnread, _) => {
            "the job's request gets a web page, and its OpenAPI document is missing or unread"
        }
        (Reachability::Unread, _) if edition.has(Change::SplitDocuments) => {
            "its OpenAPI document is missing, or the job's part of it could not be read, as when a $ref leads to a \
             file that is missing, on another origin or beyond the limit of four files"
        }
        (Reachability::Unread, _) => "its OpenAPI document is missing, or the job's part of it could not be read",
        (Reachability::Unanswered, _) => "the job's request gets no answer",
        (Reachability::Missing, _) => "there is no such endpoint, so check the listing's URL and method",
    }
}

/// What a letter means, with what this card's letter leaves out or assumes.
pub fn meaning(edition: Edition, of_the_letter: &str, caveat: Option<Caveat>) -> Cow<'_, str> {
    match caveat.filter(|_| edition.has(Change::Explanations)) {
        None => of_the_letter.into(),
        Some(Caveat::PayNotAssessed) => {
            format!("{of_the_letter} Pay was not assessed, so paying may still need a person.").into()
        }
        Some(Caveat::KeyAssumed) => {
            format!("{of_the_letter} The need for a key is assumed: nothing asked for one.").into()
        }
    }
}
