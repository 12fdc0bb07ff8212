//! Lets a writer that does not hold the workspace's lock read the store as it was at one moment, and learn what others
//! have sealed since.

use sealgrade_model::listing::Slug;

use super::schema::{READERS_CACHE, WRITERS_CACHE};
use super::{Ledger, Result, Store, damaged};

/// The listings whose entries some records may have changed.
pub enum Changed {
    Only(Vec<Slug>),
    Any,
}

impl Ledger {
    /// Until [`Self::thaw`], the store reads as it is now, whatever others seal, and this ledger can seal nothing.
    pub fn freeze(&mut self) -> Result<()> {
        self.thaw()?;
        // What is read meanwhile is read once, so a large cache would only take memory.
        self.store().db.pragma_update(None, "cache_size", READERS_CACHE)?;
        self.store().db.execute_batch("BEGIN")?;
        self.catch_up()
    }

    pub fn thaw(&self) -> Result<()> {
        let db = &self.store().db;
        if !db.is_autocommit() {
            db.execute_batch("COMMIT")?;
        }
        Ok(db.pragma_update(None, "cache_size", WRITERS_CACHE)?)
    }
}

impl Store {
    /// What the records after the first `size` may have changed.
    pub fn changed_since(&self, size: u64) -> Result<Changed> {
        let sql = "SELECT slug FROM runs WHERE first >= ? AND kind != 'release'";
        let mut select = self.db.prepare_cached(sql)?;
        let mut slugs = self.sharers_changed_since(size)?;
        for slug in select.query_map([size as i64], |row| row.get::<_, Option<String>>(0))? {
            let Some(slug) = slug? else { return Ok(Changed::Any) };
            slugs.push(slug.parse().map_err(damaged)?);
        }
        slugs.sort();
        slugs.dedup();
        Ok(Changed::Only(slugs))
    }
}
