//! The index of listings by the site that they have scanned, so that a scan can be shared without reading every entry.

use std::collections::BTreeMap;

use rusqlite::{Transaction, TransactionBehavior, params};
use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::catalog::{Entry, SiteRow, site_of};

use super::{Result, Store};

const TABLE: &str = "
    -- `scan` is the first record of the scan that the listing holds. `log_size` says when its entry was last written.
    CREATE TABLE sites (
        slug TEXT PRIMARY KEY, site TEXT NOT NULL, scan INTEGER, log_size INTEGER NOT NULL
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX listings_of_a_site ON sites (site, scan, slug);
    CREATE INDEX sites_by_change ON sites (log_size);
";

impl Store {
    /// Makes the index from the entries, unless the store has it. One that was never opened for sealing may not.
    pub(super) fn index_sites(&self) -> Result<()> {
        if self.has_index_of_sites()? {
            return Ok(());
        }
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        // Another process may have made it while this one waited for the transaction.
        if !self.has_index_of_sites()? {
            transaction.execute_batch(TABLE)?;
            self.entries()?.iter().try_for_each(|(_, entry)| self.file_under_site(entry, 0))?;
        }
        Ok(transaction.commit()?)
    }

    pub(super) fn has_index_of_sites(&self) -> Result<bool> {
        Ok(self.db.table_exists(None, "sites")?)
    }

    /// The entry of each listing that has the same site scanned as this one, itself included.
    pub fn sharing_a_site_with(&self, slug: &Slug) -> Result<Vec<Entry>> {
        let sql = "SELECT slug FROM sites WHERE site = (SELECT site FROM sites WHERE slug = ?) ORDER BY slug";
        self.slugs(sql, [slug.as_str()])?.iter().filter_map(|slug| self.entry(slug).transpose()).collect()
    }

    pub fn shares_its_site(&self, slug: &Slug) -> Result<bool> {
        Ok(self.has_index_of_sites()? && self.sharing_a_site_with(slug)?.len() > 1)
    }

    /// Of the other listings of this one's site, the last in the order of their scans and slugs.
    pub(super) fn holder_of_newest_scan(&self, listing: &Declared) -> Result<Option<Slug>> {
        let Some(site) = site_of(listing) else { return Ok(None) };
        let sql = "SELECT slug FROM sites WHERE site = ? AND slug != ? ORDER BY scan DESC, slug DESC LIMIT 1";
        Ok(self.slugs(sql, [site.as_str(), listing.slug.as_str()])?.pop())
    }

    /// The scanned listings whose entries were written after the log had this size, if only for another's scan.
    pub(super) fn sharers_changed_since(&self, size: u64) -> Result<Vec<Slug>> {
        self.slugs("SELECT slug FROM sites WHERE log_size > ?", [size as i64])
    }

    pub(super) fn file_under_site(&self, entry: &Entry, log_size: u64) -> Result<()> {
        let slug = entry.revision.listing.slug.as_str();
        match entry.site_row() {
            Some(SiteRow { site, scan }) => {
                let row = params![slug, site, scan.map(|seq| seq as i64), log_size as i64];
                self.db.prepare_cached("INSERT OR REPLACE INTO sites VALUES (?, ?, ?, ?)")?.execute(row)?
            }
            None => self.db.prepare_cached("DELETE FROM sites WHERE slug = ?")?.execute([slug])?,
        };
        Ok(())
    }

    /// The whole index, by slug.
    pub(super) fn site_rows(&self) -> Result<BTreeMap<String, SiteRow>> {
        let mut select = self.db.prepare("SELECT slug, site, scan FROM sites")?;
        let rows = select.query_map([], |row| {
            let scan = row.get::<_, Option<i64>>(2)?.map(|seq| seq as u64);
            Ok((row.get(0)?, SiteRow { site: row.get(1)?, scan }))
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}

#[cfg(test)]
mod tests {
    use sealgrade_log::Digest;
    use sealgrade_log::note::SigningKey;
    use sealgrade_model::listing::Scorecard;
    use sealgrade_verifier::record::Admission;
    use serde_json::{from_value, json};

    use super::*;
    use crate::input::shipped;
    use crate::store::{Changed, Finished, Ledger};

    #[test]
    fn a_scan_counts_as_a_change_to_every_listing_of_its_site() -> anyhow::Result<()> {
        let (folder, key) = (tempfile::tempdir()?, SigningKey::from_seed("tests.example/log", [1; 32])?);
        let mut ledger = Ledger::create(&folder.path().join("store"), &key.verifier())?;
        let one = ledger.seal(|sealing| {
            sealing.pin(shipped::policy()?)?;
            let mut admit = |slug, domain| {
                let listing =
                    json!({"slug": slug, "vendor": "A", "domains": [domain], "job": "Read", "scorecards": ["site"]});
                anyhow::Ok(sealing.admit(Admission::new(from_value(listing)?)?)?.revision)
            };
            admit("apart", "b.example").and(admit("two", "a.example")).and(admit("one", "a.example"))
        })?;
        let (size, checks) = (ledger.size(), ledger.store().rubrics()?.checks(&[Scorecard::Site]).ok());
        let inputs =
            json!({"network": "public", "nonce": Digest::of(b""), "scan": {"checks": checks}, "user_agent": "a"});
        let start =
            json!({"edition": 2, "inputs": inputs, "revision": one.digest, "slug": "one", "started_at": ledger.now()});
        let scan = Finished::new(one.listing.resolve()?.into(), from_value(start)?, Default::default(), None)?;
        ledger.seal(|sealing| sealing.probe(scan))?;
        let Changed::Only(slugs) = ledger.store().changed_since(size)? else { anyhow::bail!("no policy was pinned") };
        assert_eq!(slugs.iter().map(Slug::as_str).collect::<Vec<_>>(), ["one", "two"]);
        Ok(())
    }
}
