//! Closes items in the inbox, by admitting what they propose or by dismissing them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use sealgrade_log::text::printable;
use sealgrade_verifier::record::Admission;

use super::proposal::review;
use super::{find, proposal};
use crate::commands::{Answer, Home};
use crate::input::lint::Linted;
use crate::input::listings;
use crate::report::terminal::{self, progress, say};
use crate::store::{self, Item, State};
use crate::workspace::Workspace;

pub(super) fn accept(
    home: &Home,
    workspace: &Workspace,
    id: i64,
    file: Option<PathBuf>,
    by: Option<String>,
    force: bool,
) -> Result<Answer> {
    let probing = &workspace.settings.probing;
    let linted = file.map(|file| listings::lint_file(&file, probing.network)).transpose()?;
    let own = match linted {
        Some(Linted { declared: None, diagnostics }) => {
            terminal::diagnostics(&diagnostics);
            progress("Nothing was admitted: fix the listing first.");
            return Ok(Answer::No);
        }
        Some(linted) if linted.has_unreviewed_write() && !force => {
            terminal::diagnostics(&linted.diagnostics);
            progress("Nothing was admitted: review the listing as shown above, or pass --force.");
            return Ok(Answer::No);
        }
        linted => linted.and_then(|linted| linted.declared),
    };
    let is_own = own.is_some();
    let accepted = workspace.write("inbox accept", home.accept_clock)?.ledger.seal(|sealing| {
        let mut item = find(sealing.store, id)?;
        ensure!(item.state == State::Open, "item {id} is {}, so there is nothing to accept", item.state.as_str());
        ensure!(
            !is_own || item.application().is_some(),
            "item {id} does not ask to be listed: use `admit` for your file"
        );
        item.proposal = own.or(item.proposal);
        let listing = proposal(id, &item)?.clone();
        let (slug, before) = (listing.slug.clone(), sealing.store.entry(&listing.slug)?);
        ensure!(
            before.as_ref().is_none_or(|before| before.delisted.is_none()),
            "{slug} is delisted: list it again with `admit --force` first, or dismiss the item"
        );
        let admission = Admission { by, ..Admission::new(listing)? };
        let is_admitted = before.as_ref().is_some_and(|before| before.revision.digest == admission.revision);
        // Its sender has proved nothing, so it must not take the place of a listing that came meanwhile.
        ensure!(
            item.application().is_none() || before.is_none() || is_admitted,
            "another listing has the slug {slug}: accept a file with another slug, or dismiss the item"
        );
        if !is_own
            && !review(sealing.store, probing, before.as_ref(), &admission.listing, item.reply())?.is_empty()
            && !force
        {
            return Ok(None);
        }
        if !is_admitted {
            sealing.admit(admission)?;
        }
        let reply_to = reply_to(&item);
        sealing.mark_accepted(id, item)?;
        Ok(Some((slug, reply_to)))
    })?;
    match accepted {
        Some((slug, reply_to)) if is_own => say(format_args!("Admitted {slug}.{reply_to}")),
        Some((slug, reply_to)) => say(format_args!(
            "Admitted {slug} as proposed. For your own copy, run `sealgrade inbox show {id} --listing`.{reply_to}"
        )),
        None => {
            progress(format_args!(
                "Nothing was admitted. Dismiss item {id}, or if you have checked each objection, pass --force."
            ));
            return Ok(Answer::No);
        }
    }
    Ok(Answer::Yes)
}

pub(super) fn dismiss(workspace: &Workspace, ids: &[i64], reason: Option<&str>) -> Result<()> {
    // Find them all first, so that a mistyped number closes nothing.
    let store = workspace.reader()?;
    let replies = ids.iter().map(|id| Ok(reply_to(&find(&store, *id)?))).collect::<Result<Vec<_>>>()?;
    let inbox = store::Inbox::open(&workspace.store_file()?)?;
    for (id, reply_to) in ids.iter().zip(replies) {
        match inbox.dismiss(*id, reason)? {
            true => say(format_args!("Item {id} is dismissed.{reply_to}")),
            false => say(format_args!("Item {id} was already closed.")),
        }
    }
    Ok(())
}

/// A sentence that says where the item's sender asked for a reply, if they did.
fn reply_to(item: &Item) -> String {
    let address = item.application().map(|application| printable(&application.reply_to)).filter(|it| !it.is_empty());
    address.map(|address| format!(" Its sender asked for a reply at {address}")).unwrap_or_default()
}
