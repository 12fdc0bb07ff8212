//! What a sender is told: at once in a receipt, and later when they look up what became of it. Neither promises what will
//! not happen.

use anyhow::Result;
use sealgrade_log::{Digest, Time};
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::replies::{Act, Reply};
use serde::Serialize;

use crate::store::{Item, State, Store};
use crate::vendors::submission::{Receipt, Status};

/// With a ticket after it, this is where a sender looks an item up, from the operator's URL.
pub const LOOKUP: &str = "intake/items/";

/// The item that holds a repeated report's text.
pub(super) struct Kept<'k> {
    pub id: i64,
    pub item: &'k Item,
    /// False if an earlier report had the very same text.
    pub is_new: bool,
}

/// What became of an item. It repeats nothing that was sent.
#[derive(Serialize)]
pub struct Outcome {
    pub kind: &'static str,
    pub received_at: Time,
    pub status: State,
    /// Why it was dismissed or refused, if that was said.
    pub reason: Option<String>,
    /// The listing that was admitted.
    pub slug: Option<Slug>,
    pub detail: &'static str,
}

pub(super) fn for_item(store: &Store, id: i64, item: &Item) -> Result<Receipt> {
    let (seq, lookup) = (item.seq, lookup_of(id, item));
    let Some(reply) = item.reply() else {
        let detail =
            "Received. It waits for the operator's review, and nothing is probed unless the operator admits it.";
        return Ok(Receipt { status: Status::Received, seq, detail: detail.into(), lookup });
    };
    let entry = reply.slug().map(|slug| store.entry(slug)).transpose()?.flatten();
    let (status, now) = match seq {
        Some(seq) => (Status::Sealed, format!("Sealed as record {seq}.")),
        None => (Status::Queued, "Queued, to be sealed as soon as the operator's workspace is free.".into()),
    };
    let for_a_person = match (&item.proposal, item.text.is_empty()) {
        (Some(_), _) => " The proposed listing waits for the operator's review.",
        (None, false) => " Your text is kept for the operator.",
        (None, true) => "",
    };
    Ok(Receipt { status, seq, detail: format!("{now} {}{for_a_person}", next_step(reply, entry.as_ref())), lookup })
}

pub(super) fn for_repeated_report(next_report_at: Option<Time>, kept: Option<Kept>) -> Receipt {
    let kept = kept.filter(|kept| kept.item.needs_a_person());
    let text = match &kept {
        Some(Kept { is_new: true, .. }) => "Your text is kept for the operator.",
        Some(Kept { is_new: false, .. }) => "The operator already has this text.",
        None => "It has no text, so nothing is kept.",
    };
    let again = next_report_at.map(|at| format!(" The card can be reported again from {at}.")).unwrap_or_default();
    let detail = format!(
        "Noted. The card was already reported within a day, so this report is not sealed, is not shown on the card, \
         and does not bring the next probe forward. {text}{again}"
    );
    Receipt { status: Status::Noted, seq: None, detail, lookup: kept.and_then(|kept| lookup_of(kept.id, kept.item)) }
}

/// `None` unless the ticket is that of an item that the inbox still remembers.
pub fn look_up(store: &Store, ticket: &str) -> Result<Option<Outcome>> {
    let Some((Ok(id), secret)) = ticket.split_once('-').map(|(id, secret)| (id.parse(), secret)) else {
        return Ok(None);
    };
    // Comparing digests takes a time that tells nothing of the secret.
    let is_its = |own: &String| Digest::of(own.as_bytes()) == Digest::of(secret.as_bytes());
    Ok(store.item(id)?.filter(|item| item.secret.as_ref().is_some_and(is_its)).map(|item| Outcome {
        kind: item.kind(),
        received_at: item.received_at,
        status: item.state,
        slug: item.proposal.filter(|_| item.state == State::Accepted).map(|listing| listing.slug),
        reason: item.reason.or(item.refusal),
        detail: match item.state {
            State::Waiting => "It waits to be sealed, and then for the operator.",
            State::Open => "It waits for the operator.",
            State::Done => "It is sealed, and needs nothing more.",
            State::Refused => "It could not be sealed.",
            State::Accepted => "The operator has admitted the listing. Its page shows that from the next release.",
            State::Dismissed => "The operator has closed it.",
        },
    }))
}

fn lookup_of(id: i64, item: &Item) -> Option<String> {
    item.secret.as_ref().filter(|_| item.needs_a_person()).map(|secret| format!("{LOOKUP}{id}-{secret}"))
}

fn next_step(reply: &Reply, entry: Option<&Entry>) -> String {
    let no_probe = entry.filter(|entry| !entry.may_be_probed()).map(|entry| match entry.paused {
        Some(_) => "The listing is paused, so nothing probes it unless the operator resumes it.",
        None => "Nothing probes the listing unless the operator admits it again.",
    });
    let is_scanned = entry.is_some_and(|entry| !entry.revision.listing.scorecards().is_empty());
    let act = if let Reply::Signed(signed) = reply { Some(&signed.request.act) } else { None };
    match (reply, act, no_probe) {
        (Reply::Report { .. }, _, Some(why)) => return format!("The card will show the report. {why}"),
        (Reply::Report { .. }, _, None) => "The card will show the report, and its next probe comes sooner.",
        (_, Some(Act::Reassess { .. }), Some(why)) => why,
        (_, Some(Act::Reassess { .. }), None) if is_scanned => "A probe and a scan of the site are now due.",
        (_, Some(Act::Reassess { .. }), None) => "A probe is now due.",
        (_, Some(Act::Claim { .. }), _) => "Leave the proof in place: it is checked again with each probe.",
        _ => "The card will show it from the next release.",
    }
    .to_owned()
}
