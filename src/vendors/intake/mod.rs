//! Receives submissions: checks each, keeps it in the inbox, and seals it as soon as the workspace is free. A server
//! can accept or reject one without the workspace's lock.

mod application;
mod issuer;
pub mod proofs;
pub mod receipts;
mod web;

use std::time::Duration;

use anyhow::{Context, Result};
use sealgrade_log::Time;
use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::claim::ProofStatus;
use sealgrade_verifier::replies::{Act, Refusal, Reply};
use sealgrade_verifier::vendor_run::{Attestation, Bundle, RunError, SealedRun, Token, TokenError};

use crate::input::lint;
use crate::input::listing_file::ToToml;
use crate::store::{Added, Inbox, Item, Matter, State, Store};
use crate::system::random;
use crate::vendors::submission::{MAX_TEXT, Receipt, Report, Signed, Submission, TooLong, tidy};
use crate::workspace::Workspace;

const PURPOSE: &str = "inbox";
/// How long to wait for the workspace's lock: long enough for another submission, or some probes, to be sealed.
const MAX_LOCK_WAIT: Duration = Duration::from_millis(500);

/// Why a submission is rejected. Any other error is a failure on the operator's side.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the proof was not found: {0}")]
    NoProof(String),
    #[error("it could not be checked just now ({0}): try again later")]
    Unchecked(String),
    #[error(transparent)]
    TooLong(#[from] TooLong),
    #[error("{0}")]
    Incomplete(String),
    #[error(
        "{0} is taken: if that listing is yours, claim its domain and use `sealgrade reassess --propose`, or else choose another slug"
    )]
    SlugTaken(Slug),
    #[error("the proposed listing is invalid: {0}")]
    Proposal(String),
    #[error("the inbox is full for this kind of item: try again when the operator has read it")]
    InboxFull,
    /// The submission was valid on arrival, but no longer when it came to be sealed.
    #[error("{0}")]
    Overtaken(String),
}

/// Blocks while it looks up a proof, and briefly while it waits for the workspace's lock.
pub fn receive(
    workspace: &Workspace,
    submission: Submission,
    accept_clock: bool,
) -> Result<Result<Receipt, Rejection>> {
    let store = workspace.reader()?;
    // Try to seal waiting items first, since this submission may depend on one, as an attestation depends on a claim.
    if store.has_waiting()? {
        workspace.write_within(PURPOSE, accept_clock, Duration::ZERO)?;
    }
    let now = store.now()?;
    let new_item = |matter, state| anyhow::Ok(Item::new(now, matter, state, hex::encode(&random::bytes()?[..16])));
    let (reply, text, proposal) = match submission {
        Submission::Report(Report { slug, text }) => (Ok(Reply::Report { slug }), tidy("text", &text, MAX_TEXT), None),
        Submission::Signed(signed) => (
            check_proposal(workspace, &signed).map(|()| Reply::Signed(Box::new(signed.signed.clone()))),
            tidy("message", &signed.message, MAX_TEXT),
            signed.listing,
        ),
        Submission::VendorRun(bundle) => (sealed_run(workspace, &store, *bundle, now)?, Ok(String::new()), None),
        Submission::Proposal(sent) => {
            let (application, text) = match application::check(workspace, &sent) {
                Ok(checked) => checked,
                Err(rejection) => return Ok(Err(rejection)),
            };
            if let Some(Declared { slug, .. }) = &sent.listing
                && store.entry(slug)?.is_some()
            {
                return Ok(Err(Rejection::SlugTaken(slug.clone())));
            }
            let item =
                Item { text, proposal: sent.listing, ..new_item(Matter::Application(application), State::Open)? };
            return enter(workspace, &store, item, None, accept_clock);
        }
    };
    let (reply, text) = match reply.and_then(|reply| Ok((reply, text?))) {
        Ok(both) => both,
        Err(rejection) => return Ok(Err(rejection)),
    };
    // Run the local checks first, so that an invalid submission cannot make this machine send requests.
    let next_report_at = match dry_run(&store, &reply)? {
        Ok(()) => None,
        Err(Refusal::AlreadyReported(again)) => Some(again),
        Err(refusal) => return Ok(Err(refusal.into())),
    };
    if let Reply::Signed(signed) = &reply
        && let Act::Claim { proof, .. } = signed.request.act
    {
        let proofs::ProofCheck { status, why } = proofs::look_for(workspace, &store, &signed.key, proof)?;
        match status {
            ProofStatus::Present => {}
            ProofStatus::Absent => return Ok(Err(Rejection::NoProof(why))),
            ProofStatus::Unknown => return Ok(Err(Rejection::Unchecked(why))),
        }
    }
    if next_report_at.is_some() && text.is_empty() {
        return Ok(Ok(receipts::for_repeated_report(next_report_at, None)));
    }
    let state = if next_report_at.is_some() { State::Open } else { State::Waiting };
    let item = Item { text, proposal, ..new_item(Matter::Reply(reply), state)? };
    enter(workspace, &store, item, next_report_at, accept_clock)
}

/// Whether a domain's claimant signed the submission, and the log would accept it now. Sends no request.
pub fn is_from_a_claimant(workspace: &Workspace, submission: &Submission) -> Result<bool> {
    let reply = match submission {
        Submission::Signed(sent) if !matches!(sent.signed.request.act, Act::Claim { .. }) => {
            Reply::Signed(Box::new(sent.signed.clone()))
        }
        _ => return Ok(false),
    };
    Ok(dry_run(&workspace.reader()?, &reply)?.is_ok())
}

/// Checks whether the log would accept the reply now.
fn dry_run(store: &Store, reply: &Reply) -> Result<Result<(), Refusal>> {
    Ok(store.dry_run_reply(reply)?)
}

/// `next_report_at` is set for a report on a card that has had its report for the day.
fn enter(
    workspace: &Workspace,
    store: &Store,
    item: Item,
    next_report_at: Option<Time>,
    accept_clock: bool,
) -> Result<Result<Receipt, Rejection>> {
    // Open the writer first, so that a workspace that cannot seal (with a wrong clock, say) fails before anything is
    // stored.
    let writer = match item.state {
        State::Waiting => workspace.write_within(PURPOSE, accept_clock, MAX_LOCK_WAIT)?,
        _ => None,
    };
    let (id, is_new) = match Inbox::open(&workspace.store_file()?)?.add(&item)? {
        Added::As(id) => (id, true),
        Added::Twice(id) if item.is_report() || item.application().is_some() => (id, false),
        Added::Twice(_) => return Ok(Err(Refusal::Replayed.into())),
        Added::Full => return Ok(Err(Rejection::InboxFull)),
    };
    if let Some(mut writer) = writer {
        writer.ledger.seal_waiting()?;
    }
    let kept = store.item(id)?.context("the inbox has lost an item")?;
    Ok(match kept.refusal {
        Some(why) => Err(Rejection::Overtaken(why)),
        None if kept.is_report() && !(is_new && (kept.seq.is_some() || kept.state == State::Waiting)) => {
            Ok(receipts::for_repeated_report(next_report_at, Some(receipts::Kept { id, item: &kept, is_new })))
        }
        None => Ok(receipts::for_item(store, id, &kept)?),
    })
}

/// Fails if the operator could not admit it as it is.
fn lint_proposal(workspace: &Workspace, listing: &Declared) -> Result<(), Rejection> {
    let linted = lint::lint("the proposal", listing.to_toml().as_bytes(), workspace.settings.probing.network);
    let error = linted.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
    error.map_or(Ok(()), |error| Err(Rejection::Proposal(error.message().to_owned())))
}

fn check_proposal(workspace: &Workspace, Signed { signed, listing, .. }: &Signed) -> Result<(), Rejection> {
    let wrong = |why: &str| Rejection::Proposal(why.to_owned());
    match (&signed.request.act, listing) {
        (act @ Act::Reassess { proposal: Some(_), .. }, Some(listing)) => {
            lint_proposal(workspace, listing)?;
            act.proposes(listing).then_some(()).ok_or_else(|| wrong("it is not the one that was signed for this slug"))
        }
        (Act::Reassess { proposal: Some(_), .. }, None) => Err(wrong("it is missing")),
        (_, Some(_)) => Err(wrong("the request proposes none")),
        (_, None) => Ok(()),
    }
}

/// Finds the claim that a bundle's attestation rests on and, for a token, the issuer's key.
fn sealed_run(workspace: &Workspace, store: &Store, bundle: Bundle, now: Time) -> Result<Result<Reply, Rejection>> {
    let refused = |error: RunError| Ok(Err(Refusal::Run(error).into()));
    let Some(attestation) = bundle.attestation else { return refused(RunError::NotAttested) };
    let slug = bundle.start.slug;
    let Some(entry) = store.entry(&slug)? else { return Ok(Err(Refusal::NotListed(slug).into())) };
    let (domain, issuer_key) = match &attestation {
        Attestation::Key { key, .. } => (key.name().to_owned(), None),
        Attestation::Github { token } => {
            let token = match Token::parse(token) {
                Ok(token) => token,
                Err(error) => return refused(error.into()),
            };
            let domains = &entry.revision.listing.domains;
            let companies =
                domains.iter().map(|domain| Ok((domain, store.company(domain)?))).collect::<Result<Vec<_>>>()?;
            let claimed = companies.iter().filter_map(|(domain, company)| Some((*domain, company.claim()?)));
            let Some((domain, _)) = claimed.min_by_key(|(_, claim)| !token.is_from(&claim.repositories)) else {
                return Ok(Err(Refusal::NotClaimed(domains.first().cloned().unwrap_or_default()).into()));
            };
            match issuer::key(&workspace.settings, token.key_id()) {
                Ok(Some(key)) => (domain.clone(), Some(key)),
                Ok(None) => return refused(TokenError::UnknownKey.into()),
                Err(error) => return Ok(Err(Rejection::Unchecked(format!("{error:#}")))),
            }
        }
    };
    Ok(Ok(Reply::VendorRun(Box::new(SealedRun {
        attestation,
        bundle: bundle.text,
        domain,
        issuer_key,
        received_at: now,
        slug,
    }))))
}
