//! Listings of one site share its scans (docs/format.md, "Shared scans"). A scan is sealed under one of them, and each
//! other that it serves takes a copy. So an entry holds all that its files are derived from, and keeps its scores
//! whatever becomes of the other listings.

use std::collections::{BTreeMap, BTreeSet};

use sealgrade_log::Time;
use sealgrade_method::policy::Times;
use sealgrade_method::scorecard::{Rubrics, Scanned};
use sealgrade_model::listing::{Declared, Slug};
use url::Url;

use super::{Catalog, Entry, Scans, Source};
use crate::site;

/// Where an entry stands in the index of sites.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteRow {
    /// The site's [key](site::key).
    pub site: String,
    /// The first record of the scan that it holds, if others may share that. The highest is the site's newest.
    pub scan: Option<u64>,
}

/// An index of the entries that have a [`SiteRow`], so that no record takes a search through all of them.
#[derive(Clone, Default)]
pub(super) struct Sites {
    rows: BTreeMap<Slug, SiteRow>,
    listings: BTreeMap<String, BTreeSet<(Option<u64>, Slug)>>,
}

/// The key of the site that this listing has scanned. `None` if it names no scorecard.
pub fn site_of(listing: &Declared) -> Option<String> {
    let resolved = (!listing.scorecards().is_empty()).then(|| listing.resolve().ok()).flatten()?;
    Some(site::key(&resolved.site))
}

impl Entry {
    /// `None` unless it is listed and names a scorecard.
    pub fn site_row(&self) -> Option<SiteRow> {
        let site = site_of(&self.revision.listing).filter(|_| self.delisted.is_none())?;
        Some(SiteRow { site, scan: self.scans.shareable().map(|(scan, _)| scan.records.first) })
    }

    /// Takes the scan that another listing holds, if it serves this one. Call it after an admission.
    pub(crate) fn inherit_scan(&mut self, other: &Scans, rubrics: &Rubrics, times: &Times) {
        if let Some((scan, source)) =
            other.shareable().filter(|(scan, source)| self.is_served_by(scan, source, rubrics))
        {
            self.take_scan(scan.clone(), Some(source.clone()), times, scan.at);
        }
    }

    /// Whether the scan did all that one of this listing's own would have done.
    fn is_served_by(&self, scan: &Scanned, source: &Source, rubrics: &Rubrics) -> bool {
        let listing = &self.revision.listing;
        let (Ok(own), Ok(scanned)) = (listing.resolve(), Url::parse(&scan.site)) else { return false };
        // A few servers know a path only with its final slash, or only without.
        let is_misspelt = own.site.path() != scanned.path()
            && scan.cited.iter().any(|cited| cited.place == "home" && matches!(cited.status, Some(404 | 410)));
        site::key(&own.site) == site::key(&scanned)
            && !is_misspelt
            && self.is_covered_by(scan, rubrics)
            && site::signup_of(listing).is_none_or(|pages| source.signup == Some(pages))
    }

    /// Whether the listing names a scorecard, and the scan ran every check in force of those that it names.
    pub(crate) fn is_covered_by(&self, scan: &Scanned, rubrics: &Rubrics) -> bool {
        let named = self.revision.listing.scorecards();
        !named.is_empty()
            && named.iter().all(|scorecard| scan.observed.contains_key(scorecard))
            && !named.iter().filter_map(|scorecard| rubrics.get(*scorecard)).any(|rubric| scan.lacks_a_check_of(rubric))
    }
}

impl Catalog {
    /// Adds an entry that was kept elsewhere.
    pub fn load(&mut self, entry: Entry) {
        let slug = entry.revision.listing.slug.clone();
        self.entries.insert(slug.clone(), entry);
        self.index(&slug);
    }

    /// Call it when the entry's listing or scan may have changed.
    pub(super) fn index(&mut self, slug: &Slug) {
        let Sites { rows, listings } = &mut self.sites;
        if let Some(SiteRow { site, scan }) = rows.remove(slug) {
            listings.entry(site).or_default().remove(&(scan, slug.clone()));
        }
        if let Some(row) = self.entries.get(slug).and_then(Entry::site_row) {
            listings.entry(row.site.clone()).or_default().insert((row.scan, slug.clone()));
            rows.insert(slug.clone(), row);
        }
    }

    pub(super) fn site_named_by(&self, slug: &Slug) -> Option<&str> {
        self.sites.rows.get(slug).map(|row| row.site.as_str())
    }

    /// Those that hold the newest scan come last.
    pub(super) fn listings_of(&self, site: &str) -> impl DoubleEndedIterator<Item = &Slug> {
        self.sites.listings.get(site).into_iter().flatten().map(|(_, slug)| slug)
    }

    /// Gives a listing that is being admitted the newest scan that the site's other listings hold.
    pub(super) fn share_with_newcomer(&self, entry: &mut Entry) {
        let listing = &entry.revision.listing;
        let holder = site_of(listing).and_then(|site| self.listings_of(&site).rfind(|slug| **slug != listing.slug));
        if let Some((holder, policy)) = holder.and_then(|slug| self.entries.get(slug)).zip(self.policy.as_ref()) {
            entry.inherit_scan(&holder.scans, &self.rubrics, &policy.times);
        }
    }

    /// Gives a scan that was sealed under `slug` to the site's other listings. It is no record of theirs, so it leaves
    /// their `touched_at`, and their own probes that are under way can still be sealed.
    pub(super) fn share_scan(&mut self, slug: &Slug, scan: &Scanned, times: &Times, at: Time) {
        let source = self.entries.get(slug).and_then(|entry| Source::of(&entry.revision, scan.edition));
        let Some((source, site)) = source.zip(self.site_named_by(slug)) else { return };
        for other in self.listings_of(site).filter(|other| *other != slug).cloned().collect::<Vec<_>>() {
            let served = self.entries.get_mut(&other).filter(|entry| entry.is_served_by(scan, &source, &self.rubrics));
            served.into_iter().for_each(|entry| entry.take_scan(scan.clone(), Some(source.clone()), times, at));
            self.index(&other);
        }
    }

    /// Takes the scan and the pin of each of a site's listings.
    pub(super) fn forget_scans_of(&mut self, site: &str) {
        for slug in self.listings_of(site).cloned().collect::<Vec<_>>() {
            self.entries.entry(slug.clone()).and_modify(|entry| entry.scans = Scans::default());
            self.index(&slug);
        }
    }
}
