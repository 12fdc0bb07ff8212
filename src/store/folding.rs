//! Keeps the catalog's state in the store's tables. Each record goes through the verifier's own fold, on just the entries
//! and companies that it touches, so the store can hold nothing that an audit would refuse or derive otherwise.

use rusqlite::params;
use sealgrade_log::Time;
use sealgrade_verifier::catalog::{Catalog, Entry, Event, Place, RecordError, Touched};

use super::ledger::to_json;
use super::{Result, Sealing, Store, damaged, packing};

impl Store {
    /// What is in force at the end of the log, with no entry or company.
    pub(super) fn in_force(&self) -> Result<Catalog> {
        let mut catalog = Catalog::default();
        (catalog.policy, catalog.rubrics) = (self.value("policy")?, self.rubrics()?);
        (catalog.edition, catalog.hand_overs) = (self.edition()?, self.hand_overs()?);
        catalog.last_release = self.last_release()?.zip(self.value("released_at")?);
        catalog.under_way = self.value("under_way")?.unwrap_or_default();
        Ok(catalog)
    }

    /// The part of the catalog that `event` touches, as it would be afterwards, or why the event is not allowed. Nothing is
    /// written.
    pub(super) fn fold(
        &self,
        mut catalog: Catalog,
        event: Event,
        place: Place,
    ) -> Result<std::result::Result<Catalog, RecordError>> {
        let (touched, domains) = event.touches();
        let slugs = match touched {
            Touched::Nothing => Vec::new(),
            Touched::Listing(slug) => vec![slug.clone()],
            Touched::Admitted(listing) => {
                self.holder_of_newest_scan(listing)?.into_iter().chain([listing.slug.clone()]).collect()
            }
            Touched::SiteOf(slug) => {
                self.sharing_a_site_with(slug)?.into_iter().for_each(|entry| catalog.load(entry));
                // A listing that names no scorecard is filed under no site.
                Vec::from_iter((!catalog.entries.contains_key(slug)).then(|| slug.clone()))
            }
            Touched::ListingsOf(domain) => self.slugs_with(domain)?,
            Touched::All => {
                self.entries()?.into_iter().for_each(|(_, entry)| catalog.load(entry));
                Vec::new()
            }
        };
        for slug in slugs {
            self.entry(&slug)?.into_iter().for_each(|entry| catalog.load(entry));
        }
        for domain in domains {
            catalog.companies.extend(self.stored_company(domain)?.map(|company| (domain.to_owned(), company)));
        }
        Ok(catalog.apply(event, place).map(|()| catalog))
    }
}

impl Sealing<'_> {
    /// Writes the entries and companies that `catalog` holds.
    pub(super) fn save_rows(&self, catalog: &Catalog) -> Result<()> {
        let (db, policy) = (&self.store.db, catalog.policy.as_ref().ok_or_else(|| damaged("it has no policy"))?);
        for (slug, entry) in &catalog.entries {
            let due_at = self.store.due_times(entry, &policy.times)?.soonest().map(Time::unix_ms);
            let sql = "INSERT INTO listings VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET due_at = ?2, entry = ?3";
            db.prepare_cached(sql)?.execute(params![
                slug.as_str(),
                due_at,
                packing::pack(&entry.to_json().map_err(super::damaged)?)?
            ])?;
            self.store.file_under_site(entry, self.tree().size())?;
        }
        for (domain, company) in &catalog.companies {
            let sql = "INSERT OR REPLACE INTO companies VALUES (?, ?)";
            db.prepare_cached(sql)?.execute(params![domain, to_json(company)?])?;
        }
        Ok(())
    }

    /// Writes what [`Store::in_force`] reads.
    pub(super) fn save_in_force(&self, catalog: &Catalog) -> Result<()> {
        catalog.policy.iter().try_for_each(|policy| self.set("policy", policy))?;
        self.set("rubrics", &catalog.rubrics)?;
        self.set("edition", &catalog.edition)?;
        self.set("hand_overs", &catalog.hand_overs)?;
        if let Some((release, at)) = &catalog.last_release {
            self.set("release", release)?;
            self.set("released_at", at)?;
            self.set("under_way", &catalog.under_way)?;
        }
        Ok(())
    }

    /// Indexes a listing by the domains of its current revision.
    pub(super) fn file_under_domains(&self, entry: &Entry) -> Result<()> {
        let (db, listing) = (&self.store.db, &entry.revision.listing);
        db.prepare_cached("DELETE FROM domains WHERE slug = ?")?.execute([listing.slug.as_str()])?;
        for domain in &listing.domains {
            db.prepare_cached("INSERT OR IGNORE INTO domains VALUES (?, ?)")?
                .execute([listing.slug.as_str(), domain])?;
        }
        Ok(())
    }
}
