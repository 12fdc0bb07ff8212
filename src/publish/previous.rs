//! The release that a publish replaces, and which listings' files it can pass on, so that they are not made again.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::Result;
use sealgrade_log::Digest;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::record::SiteStatement;
use sealgrade_verifier::release::{Manifest, layout};
use serde::{Deserialize, Serialize};

use super::proofs::Signatures;
use super::site::{LIST, PER_LISTING};
use super::staging::Staging;
use crate::store::{Changed, Note, Sealing, Store, StoreError};
use crate::system::files;

const MAX_LIST: usize = 256 << 20;

/// The size and the time of this program's file. Two builds of one version may make different pages.
static BUILD: LazyLock<Option<(u64, SystemTime)>> = LazyLock::new(|| {
    let file = std::env::current_exe().and_then(std::fs::metadata).ok()?;
    Some((file.len(), file.modified().ok()?))
});

/// The build that has made every release since the log had this size.
#[derive(Serialize, Deserialize)]
struct Publisher {
    build: Option<(u64, SystemTime)>,
    since: u64,
}

impl Note for Publisher {
    const KIND: &str = "publisher";
}

pub(super) struct Previous {
    size: u64,
    site: Option<SiteStatement>,
    manifest: Manifest,
    /// Each listing's own pages and badges, by its slug.
    pages: HashMap<String, Vec<String>>,
    pub signatures: Signatures,
    /// The listings that later records are about. `None` if a record may be about any.
    touched: Option<BTreeSet<Slug>>,
}

/// Notes that this build makes the release that is about to be sealed as the record `seq`.
pub(super) fn note_build(sealing: &Sealing, seq: u64) -> Result<(), StoreError> {
    match sealing.store.note::<Publisher>("")? {
        Some(known) if known.build == *BUILD => Ok(()),
        _ => sealing.remember("", &Publisher { build: *BUILD, since: seq }),
    }
}

impl Previous {
    /// `size` is that of the existing release's log, which the store's is known to extend. `None` unless this very build
    /// made that release, and the files that describe it are as they were written.
    pub fn in_place(staging: &Staging, store: &Store, size: u64) -> Result<Option<Self>> {
        let is_ours = |known: Publisher| known.build.is_some() && known.build == *BUILD && known.since < size;
        let is_known = store.note("")?.is_some_and(is_ours)
            && [LIST, layout::SIGNATURES].iter().all(|path| staging.is_intact(path));
        let Some((_, seal)) = store.release_at(size)?.filter(|_| is_known) else { return Ok(None) };
        let manifest = || {
            let file = files::read(&staging.existing_path(layout::MANIFEST), layout::MAX_MANIFEST as usize).ok()?;
            serde_json::from_slice(&file).ok().filter(|_| Digest::of(&file) == seal.release)
        };
        let rest = || Some((pages_by_slug(staging)?, Signatures::read(&staging.existing().ok()?).ok()?));
        let (Some(manifest), Some((pages, signatures))) = rayon::join(manifest, rest) else { return Ok(None) };
        Ok(Some(Self { size, site: seal.site, manifest, pages, signatures, touched: None }))
    }

    /// Compares it with the log as it is now. `None` if something has changed that every page or proof shows.
    pub fn beside(mut self, store: &Store, site: &SiteStatement) -> Result<Option<Self>> {
        self.touched = match store.changed_since(self.size)? {
            Changed::Only(slugs) => Some(slugs.into_iter().collect()),
            Changed::Any => None,
        };
        let is_alike = self.site.as_ref() == Some(site) && store.pins()?.values().all(|seq| *seq < self.size);
        Ok(is_alike.then_some(self))
    }

    /// Whether this listing's pages, badges and proof are the same here as in a release with that manifest.
    pub fn has_the_same(&self, entry: &Entry, manifest: &Manifest) -> bool {
        let slug = &entry.revision.listing.slug;
        let [before, now] =
            [&self.manifest, manifest].map(|manifest| (manifest.cards.get(slug), manifest.scans.get(slug)));
        // A twin's digest covers all that its page shows. A listing with no card has only its records to go by.
        let is_untouched = || self.touched.as_ref().is_some_and(|touched| !touched.contains(slug));
        before == now && entry.revision.admitted.seq < self.size && (now.0.is_some() || is_untouched())
    }

    /// Carries this listing's pages and badges into the new release, if they are all the same, and returns their paths.
    pub fn keep_pages(&self, entry: &Entry, manifest: &Manifest, staging: &Staging) -> Option<&[String]> {
        let pages =
            self.pages.get(entry.revision.listing.slug.as_str()).filter(|_| self.has_the_same(entry, manifest))?;
        pages.iter().all(|path| staging.keep(path)).then_some(pages)
    }
}

fn pages_by_slug(staging: &Staging) -> Option<HashMap<String, Vec<String>>> {
    let list = String::from_utf8(files::read(&staging.existing_path(LIST), MAX_LIST).ok()?).ok()?;
    let mut pages = HashMap::<_, Vec<_>>::new();
    for path in list.lines() {
        if let Some((_, name)) = path.split_once('/').filter(|(folder, _)| PER_LISTING.contains(folder)) {
            pages.entry(name.split('.').next()?.to_owned()).or_default().push(path.to_owned());
        }
    }
    Some(pages)
}
