//! Seals replies, and keeps each company's claim.

use rusqlite::{Params, params};
use sealgrade_log::chain::Mark;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::record::Kind;
use sealgrade_verifier::replies::{Company, Occasion, Refusal, Reply};

use super::{Result, Sealing, Store, from_json};

impl Store {
    pub fn company(&self, domain: &str) -> Result<Company> {
        let json = self.blob("SELECT company FROM companies WHERE domain = ?", [domain])?;
        Ok(json.map(|json| from_json(&json)).transpose()?.unwrap_or_default())
    }

    /// A dry run of sealing a reply at `mark`. Returns the updated company and listings, or why the reply is refused.
    pub fn weigh(&self, reply: &Reply, mark: Mark) -> Result<std::result::Result<(Company, Vec<Entry>), Refusal>> {
        let mut company = reply.domain().map(|domain| self.company(domain)).transpose()?.unwrap_or_default();
        let slugs = match reply.slug() {
            Some(slug) => vec![slug.clone()],
            None => self.slugs_with(reply.domain().unwrap_or_default())?,
        };
        let mut entries = slugs.iter().filter_map(|slug| self.entry(slug).transpose()).collect::<Result<Vec<_>>>()?;
        let mut subjects: Vec<_> = entries.iter_mut().filter_map(Entry::subject).collect();
        let applied = reply.apply(Occasion { origin: self.key()?.name(), mark }, &mut company, &mut subjects);
        Ok(applied.map(|()| (company, entries)))
    }

    /// The listings that have this domain, including delisted ones.
    pub fn slugs_with(&self, domain: &str) -> Result<Vec<Slug>> {
        self.slugs("SELECT slug FROM domains WHERE domain = ? ORDER BY slug", [domain])
    }

    /// The listings with a domain that has ever been claimed.
    pub fn slugs_of_companies(&self) -> Result<Vec<Slug>> {
        self.slugs("SELECT DISTINCT slug FROM companies JOIN domains USING (domain)", [])
    }

    fn slugs(&self, sql: &str, parameters: impl Params) -> Result<Vec<Slug>> {
        self.db
            .prepare_cached(sql)?
            .query_map(parameters, |row| row.get::<_, String>(0))?
            .map(|slug| slug?.parse().map_err(super::damaged))
            .collect()
    }
}

impl Sealing<'_> {
    /// A reply that is refused seals nothing.
    pub fn reply(&mut self, reply: &Reply) -> Result<std::result::Result<Mark, Refusal>> {
        let (company, entries) = match self.store.weigh(reply, self.next_mark(Kind::Reply, reply)?)? {
            Ok(changed) => changed,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mark = self.append(Kind::Reply, reply.slug(), reply)?;
        if let Some(domain) = reply.domain() {
            self.store
                .db
                .prepare_cached("INSERT OR REPLACE INTO companies VALUES (?, ?)")?
                .execute(params![domain, super::ledger::to_json(&company)?])?;
        }
        entries.iter().try_for_each(|entry| self.put(&entry.revision.listing.slug, entry)).map(|()| Ok(mark))
    }

    /// Indexes a newly admitted revision by its domains, and applies those domains' claims to its entry.
    pub(super) fn file_under_domains(&self, entry: &mut Entry) -> Result<()> {
        let (db, listing) = (&self.store.db, entry.revision.listing.clone());
        db.prepare_cached("DELETE FROM domains WHERE slug = ?")?.execute([listing.slug.as_str()])?;
        for domain in &listing.domains {
            db.prepare_cached("INSERT OR IGNORE INTO domains VALUES (?, ?)")?
                .execute([listing.slug.as_str(), domain])?;
            entry.see_claim(domain, self.store.company(domain)?.claim());
        }
        Ok(())
    }
}
