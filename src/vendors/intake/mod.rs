//! Receives submissions: checks each, keeps it in the inbox, and seals it as soon as the workspace is free. A server
//! can accept or reject one without the workspace's lock.

mod issuer;
pub mod proofs;
mod web;

use std::time::Duration;

use anyhow::{Context, Result};
use sealgrade_log::Time;
use sealgrade_verifier::claim::ProofStatus;
use sealgrade_verifier::replies::{Act, Refusal, Reply};
use sealgrade_verifier::vendor_run::{Attestation, Bundle, RunError, SealedRun, Token, TokenError};

use crate::input::lint;
use crate::input::listing_file::ToToml;
use crate::store::{Added, Inbox, Item, State, Store};
use crate::vendors::submission::{MAX_REPORT, Receipt, Report, Signed, Status, Submission};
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
    #[error("the report's text is longer than {MAX_REPORT} bytes: shorten it")]
    TooLong,
    #[error("the proposed listing will not do: {0}")]
    Proposal(String),
    #[error("the inbox holds as much as it takes for this listing: try again when the operator has read it")]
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
    let (reply, text, proposal) = match submission {
        Submission::Report(Report { text, .. }) if text.len() > MAX_REPORT => return Ok(Err(Rejection::TooLong)),
        Submission::Report(Report { slug, text }) => (Ok(Reply::Report { slug }), text.trim().to_owned(), None),
        Submission::Signed(signed) => (
            check_proposal(workspace, &signed).map(|()| Reply::Signed(Box::new(signed.signed.clone()))),
            String::new(),
            signed.listing,
        ),
        Submission::VendorRun(bundle) => (sealed_run(workspace, &store, *bundle, now)?, String::new(), None),
    };
    let reply = match reply {
        Ok(reply) => reply,
        Err(rejection) => return Ok(Err(rejection)),
    };
    // Run the local checks first, so that an invalid submission cannot make this machine send requests.
    let is_sealable = match dry_run(&store, &reply)? {
        Ok(()) => true,
        Err(Refusal::AlreadyReported(_)) => false,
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
    if !is_sealable && text.is_empty() {
        return Ok(Ok(acknowledged()));
    }
    let state = if is_sealable { State::Waiting } else { State::Open };
    enter(
        workspace,
        &store,
        Item { received_at: now, reply, text, proposal, state, seq: None, refusal: None },
        accept_clock,
    )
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

fn enter(workspace: &Workspace, store: &Store, item: Item, accept_clock: bool) -> Result<Result<Receipt, Rejection>> {
    // Open the writer first, so that a workspace that cannot seal (with a wrong clock, say) fails before anything is
    // stored.
    let writer = match item.state {
        State::Waiting => workspace.write_within(PURPOSE, accept_clock, MAX_LOCK_WAIT)?,
        _ => None,
    };
    let id = match Inbox::open(&workspace.store_file()?)?.add(&item)? {
        Added::As(id) => id,
        Added::Twice if item.is_report() => return Ok(Ok(acknowledged())),
        Added::Twice => return Ok(Err(Refusal::Replayed.into())),
        Added::Full => return Ok(Err(Rejection::InboxFull)),
    };
    if let Some(mut writer) = writer {
        writer.ledger.seal_waiting()?;
    }
    Ok(match store.item(id)?.context("the inbox has lost an item")? {
        Item { refusal: Some(why), .. } => Err(Rejection::Overtaken(why)),
        item @ Item { seq: Some(seq), .. } => {
            let detail = format!("Sealed as record {seq}. {}", next_step(&item));
            Ok(Receipt { status: Status::Sealed, seq: Some(seq), detail })
        }
        item @ Item { state: State::Waiting, .. } => {
            let detail =
                format!("Queued, to be sealed as soon as the operator's workspace is free. {}", next_step(&item));
            Ok(Receipt { status: Status::Queued, seq: None, detail })
        }
        _ => Ok(acknowledged()),
    })
}

fn acknowledged() -> Receipt {
    let detail = "Noted. The card was already reported, so nothing more is sealed; any text is kept for the operator.";
    Receipt { status: Status::Noted, seq: None, detail: detail.to_owned() }
}

fn next_step(item: &Item) -> &'static str {
    match &item.reply {
        Reply::Report { .. } => "The card will show the report, and its next probe comes sooner.",
        _ if item.proposal.is_some() => "A probe falls due, and the proposed listing waits for the operator's review.",
        Reply::Signed(signed) if matches!(signed.request.act, Act::Reassess { .. }) => "A probe falls due.",
        Reply::Signed(signed) if matches!(signed.request.act, Act::Claim { .. }) => {
            "Leave the proof in place: it is checked again with each probe."
        }
        _ => "The card will show it from the next release.",
    }
}

fn check_proposal(workspace: &Workspace, Signed { signed, listing }: &Signed) -> Result<(), Rejection> {
    let wrong = |why: &str| Rejection::Proposal(why.to_owned());
    match (&signed.request.act, listing) {
        (act @ Act::Reassess { proposal: Some(_), .. }, Some(listing)) => {
            let linted = lint::lint("the proposal", listing.to_toml().as_bytes(), workspace.settings.probing.network);
            if let Some(error) = linted.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
                return Err(wrong(error.message()));
            }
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
