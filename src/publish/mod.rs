//! Seals a release and writes it atomically. It never overwrites a release that this log does not extend.

mod draft;
mod live;
mod log;
pub mod mirror;
mod previous;
pub mod proofs;
pub mod sealed_scan;
pub mod site;
mod spool;
pub mod staging;
pub mod witnesses;

use std::fmt::Display;
use std::path::Path;

use anyhow::{Result, bail};
use sealgrade_log::Digest;
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::layout::CHECKPOINT;
use sealgrade_log::note::{SigningKey, VerifierKey};
use sealgrade_verifier::record::SiteStatement;

use self::draft::{Counts, Draft};
use self::previous::Previous;
use crate::publish::site::client_document;
use crate::publish::staging::{Staging, existing_checkpoint, looks_like_a_page};
use crate::store::{Divergence, Store};
use crate::system::files;
use crate::workspace::appearance::Appearance;
use crate::workspace::settings::Settings;
use crate::workspace::{Workspace, Writer, last_signed, published};

pub struct Published {
    pub release: Digest,
    pub records: u64,
    pub cards: usize,
    pub pending: usize,
    pub delisted: usize,
    /// How many witnesses did not cosign it.
    pub uncosigned: usize,
    /// The URL of the client ID metadata document that it holds, and the document's path in the folder.
    pub client_document: Option<(String, String)>,
}

/// The workspace is locked only to seal the release, and is unlocked afterwards.
pub fn publish(workspace: &Workspace, writer: &mut Writer, out: &Path) -> Result<Published> {
    let (_publishing, settings) = (writer.become_the_publisher()?, &workspace.settings);
    let mut key = writer.locked(|ledger| key_to_sign_with(workspace, ledger.store()))?;
    let staging = Staging::beside(out, &workspace.folder, "the workspace")?;
    let existing = existing_checkpoint(out)?;
    // Resolve the path now, since `out` may be the current folder, which the swap deletes.
    let noted = std::fs::canonicalize(out).or_else(|_| std::path::absolute(out))?;
    if let Some(existing) = &existing {
        check_extends(writer.ledger.store(), out.display(), existing)?;
    }
    live::check(settings, &writer.ledger)?;

    // The files are written before the release is sealed, so that an attempt that fails does not grow the log. If others
    // have sealed records meanwhile, the release takes them in, and its files are written again afterwards.
    writer.ledger.freeze()?;
    let (draft, mut site) = (Draft::of(&writer.ledger)?, statement(settings, &key.verifier(), out));
    let (store, existing_size) = (writer.ledger.store(), existing.map_or(0, |existing| existing.size));
    let mut previous = match Previous::in_place(&staging, store, existing_size)? {
        Some(previous) => previous.beside(store, &site)?,
        None => None,
    };
    writer.ledger.thaw()?;
    let (mut counts, drafted) =
        (draft.write(writer.ledger.store(), &staging, &site, previous.as_ref())?, (draft.records, key.verifier()));
    let replaced = files::checkpoint_in(out);
    let draft = writer.locked(|ledger| {
        if ledger.store().key()? != key.verifier() {
            key = key_to_sign_with(workspace, ledger.store())?;
            site.key = key.verifier().to_string();
        }
        let draft = if draft.records == ledger.size() { draft } else { draft.catch_up(ledger)? };
        // Seal before signing, so that a signed checkpoint never covers records that the log lacks.
        ledger.seal(|sealing| {
            sealing.now = draft.as_of;
            previous::note_build(sealing, draft.records)?;
            replaced.iter().try_for_each(|(signed, _)| sealing.note_cosignatures(signed))?;
            sealing.release(draft.release, site.clone())
        })?;
        // A later redaction would take bodies out of the records that are yet to be copied.
        Ok(ledger.freeze().map(|()| draft)?)
    })?;
    let is_outdated = drafted != (draft.records, key.verifier());
    let ledger = &writer.ledger;
    if is_outdated {
        staging.clear()?;
        previous = previous.map(|previous| previous.beside(ledger.store(), &site)).transpose()?.flatten();
        counts = draft.write(ledger.store(), &staging, &site, previous.as_ref())?;
    }
    log::write(ledger, &staging, existing_size, settings.compress)?;
    log::write_earlier_tiles(&draft.milestones, &staging)?;

    let checkpoint = Checkpoint { origin: settings.origin.clone(), size: ledger.size(), root: ledger.tree().root() };
    let mut signed = checkpoint.sign(&key);
    // Record the checkpoint locally before a witness or a reader can see it.
    last_signed::write(&workspace.folder, signed.as_bytes())?;
    let answers = witnesses::cosign(&mut signed, ledger, settings)?;
    let release = draft.release;
    proofs::write_signed(draft.into_unsigned(previous), &signed, &key, &settings.witnesses, ledger, &staging)?;
    ledger.thaw()?;

    staging.write(CHECKPOINT, signed.as_bytes())?;
    staging.put_in_place()?;
    published::note(&workspace.folder, &noted)?;
    let (Counts { cards, pending, delisted }, uncosigned) = (counts, answers.note(writer)?);
    let path_of = |url: &String| (url.clone(), client_document::path(url, site.base_url.as_deref()));
    let client_document = site.client_id_url.as_ref().map(path_of);
    Ok(Published { release, records: checkpoint.size, cards, pending, delisted, uncosigned, client_document })
}

/// Fails if the log must not be published as it is. Call it with the workspace locked.
fn key_to_sign_with(workspace: &Workspace, store: &Store) -> Result<SigningKey> {
    let key = workspace.signing_key(store)?;
    // Another command may have pinned a policy, and changed the settings to match.
    Workspace::open(&workspace.folder)?.check_pin(&store.policy()?).map(|()| key)
}

/// What a release in the folder `out` would state. An operator's own pages and client ID metadata document there stay
/// as they are.
pub fn statement(settings: &Settings, key: &VerifierKey, out: &Path) -> SiteStatement {
    let base_url = settings.base_url.as_ref().map(ToString::to_string);
    let is_the_operators = |path: &str| out.join(path).exists() && !site::lists(out, path);
    let client_id_url = settings.probing.client_id_url.as_ref().map(ToString::to_string);
    let own_pages =
        site::REPLACEABLE.into_iter().filter(|path| !looks_like_a_page(out, path) && is_the_operators(path));
    let Appearance { name, source_url, footer_links } = settings.appearance.clone();
    SiteStatement {
        client_id_url: client_id_url.filter(|url| !is_the_operators(&client_document::path(url, base_url.as_deref()))),
        base_url,
        contact: settings.probing.operator.contact.as_ref().map(ToString::to_string),
        footer_links,
        intake: settings.intake,
        key: key.to_string(),
        made_by: env!("CARGO_PKG_VERSION").to_owned(),
        name,
        own_pages: own_pages.map(String::from).collect(),
        proofs: true,
        public_scans: settings.public_scans,
        source_url,
    }
}

/// Fails unless the log extends `older`. `place` is the folder or URL that `older` came from, for the message.
fn check_extends(store: &Store, place: impl Display, older: &Checkpoint) -> Result<()> {
    let Some(divergence) = store.divergence(older)? else { return Ok(()) };
    let mend = match divergence {
        Divergence::Origin(_) => "name another place",
        _ => "update this workspace to that release with `sealgrade restore`",
    };
    bail!("{place} holds a release that this log does not extend: {divergence}: {mend}")
}
