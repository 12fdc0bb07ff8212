//! A release that is not sealed yet: the catalog at one moment, and the files that follow from it.

use anyhow::Result;
use rayon::prelude::*;
use sealgrade_log::{Digest, Time, canonical};
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::Rubrics;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::record::SiteStatement;
use sealgrade_verifier::release::proof::Statement;
use sealgrade_verifier::release::{Heading, Index, Manifest, Milestones, Released, Row, ScanFiles, Twin, layout};

use crate::publish::previous::Previous;
use crate::publish::proofs::Unsigned;
use crate::publish::site::Site;
use crate::publish::staging::Staging;
use crate::store::{Changed, Ledger, Store};

pub(super) struct Draft {
    /// The digest of its manifest.
    pub release: Digest,
    pub as_of: Time,
    /// The size of the log that it follows from.
    pub records: u64,
    manifest: Manifest,
    /// This release is the last of them.
    pub milestones: Milestones,
    entries: Vec<(Slug, Entry)>,
    policy: Pinned,
    rubrics: Rubrics,
    policies: Vec<Vec<u8>>,
}

pub(super) struct Counts {
    pub cards: usize,
    pub pending: usize,
    pub delisted: usize,
}

impl Draft {
    /// The ledger must be frozen, or its workspace locked.
    pub fn of(ledger: &Ledger) -> Result<Self> {
        Self::with_entries(ledger, ledger.store().entries()?)
    }

    /// Takes in what was sealed since. Only the entries that changed are read again, as the workspace is locked meanwhile.
    pub fn catch_up(self, ledger: &Ledger) -> Result<Self> {
        let (store, mut entries) = (ledger.store(), self.entries);
        let Changed::Only(slugs) = store.changed_since(self.records)? else {
            drop(entries);
            return Self::of(ledger);
        };
        update(&mut entries, store, slugs)?;
        Self::with_entries(ledger, entries)
    }

    /// All that the proofs need of it. The rest is freed, so that the two never take memory together.
    pub fn into_unsigned(self, previous: Option<Previous>) -> Unsigned {
        let statements = self.entries.par_iter().filter_map(|(_, entry)| {
            let is_unchanged = previous.as_ref().is_some_and(|previous| previous.has_the_same(entry, &self.manifest));
            Some((Statement::of(entry, self.heading(), &self.milestones)?, is_unchanged))
        });
        let statements = statements.collect();
        let before = previous.map(|previous| previous.signatures).unwrap_or_default();
        Unsigned { statements, hand_overs: self.manifest.hand_overs, before }
    }

    /// Writes every file but the log, the checkpoint and the proofs, and returns what the index counts.
    pub fn write(
        &self,
        store: &Store,
        staging: &Staging,
        statement: &SiteStatement,
        previous: Option<&Previous>,
    ) -> Result<Counts> {
        let (Self { release, manifest, milestones, .. }, heading) = (self, self.heading());
        let entries = by_reference(&self.entries);
        let ScanFiles { board, .. } = ScanFiles::derive(heading, &entries, |slug, file| {
            let file = file?;
            staging.write_if_changed(&layout::scan(slug), &file)?;
            anyhow::Ok(Digest::of(&file))
        })?;
        let twins = entries
            .par_iter()
            .filter_map(|(slug, entry)| Twin::of(slug, entry, heading).zip(manifest.cards.get(*slug)));
        let rows = twins.map(|(mut twin, projection)| {
            staging.write(&layout::twin(twin.slug), &twin.file(*projection, *release)?)?;
            Ok(Row::from(&twin))
        });
        let index =
            Index::new(manifest.edition, heading, *release, rows.collect::<Result<_>>()?, entries.iter().copied());
        let site = Site::new(heading, statement, &index, &entries, milestones);
        staging.while_syncing(|| {
            site.write(
                &mut |records| Ok(store.lines(records)?),
                &|entry| previous?.keep_pages(entry, manifest, staging),
                &|path, bytes| Ok(staging.write_if_changed(path, bytes)?),
            )
        })?;
        staging.write(layout::INDEX, &canonical::to_vec(&index)?)?;
        if let Some(board) = &board {
            staging.write(layout::BOARD, &canonical::to_vec(board)?)?;
        }
        staging.write(layout::MANIFEST, &canonical::to_vec(manifest)?)?;
        for policy in &self.policies {
            staging.write_if_changed(&layout::policy(Digest::of(policy)), policy)?;
        }
        staging.check_names()?;
        Ok(Counts { cards: index.cards.len(), pending: index.pending.len(), delisted: index.delisted.len() })
    }

    fn heading(&self) -> Heading<'_> {
        Heading { origin: &self.manifest.origin, as_of: self.as_of, policy: &self.policy, rubrics: &self.rubrics }
    }

    fn with_entries(ledger: &Ledger, entries: Vec<(Slug, Entry)>) -> Result<Self> {
        let (store, as_of) = (ledger.store(), ledger.now());
        let (key, policy, rubrics) = (store.key()?, store.policy()?, store.rubrics()?);
        let heading = Heading { origin: key.name(), as_of, policy: &policy, rubrics: &rubrics };
        let twins = entries.par_iter().filter_map(|(slug, entry)| Twin::of(slug, entry, heading));
        let projections = twins.map(|mut twin| Ok((twin.slug.clone(), twin.project()?))).collect::<Result<_>>()?;
        let scans =
            ScanFiles::derive(heading, &by_reference(&entries), |_, file| anyhow::Ok(Digest::of(&file?)))?.digests;
        let (edition, previous, hand_overs) = (store.edition()?, store.last_release()?, store.hand_overs()?);
        let manifest = Manifest::new(edition, heading, previous, hand_overs, projections, scans);
        let (release, policies) = (Digest::of(&canonical::to_vec(&manifest)?), store.policies()?);
        let (records, mut milestones) = (ledger.size(), store.milestones()?);
        milestones.releases.push(Released { at: as_of, release, seq: records });
        Ok(Self { release, as_of, records, manifest, milestones, entries, policy, rubrics, policies })
    }
}

/// Reads these listings' entries again. `entries` is in the order of the slugs, and stays so.
fn update(entries: &mut Vec<(Slug, Entry)>, store: &Store, slugs: Vec<Slug>) -> Result<()> {
    let known = entries.len();
    for slug in slugs {
        let Some(entry) = store.entry(&slug)? else { continue };
        match entries[..known].binary_search_by(|(other, _)| other.cmp(&slug)) {
            Ok(at) => entries[at].1 = entry,
            Err(_) => entries.push((slug, entry)),
        }
    }
    entries.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(())
}

fn by_reference(entries: &[(Slug, Entry)]) -> Vec<(&Slug, &Entry)> {
    entries.iter().map(|(slug, entry)| (slug, entry)).collect()
}
