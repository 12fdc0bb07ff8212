//! Each company's claim, and the listings of a domain.

use rusqlite::Params;
use sealgrade_log::Digest;
use sealgrade_log::chain::Mark;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::{Event, Place, RecordError};
use sealgrade_verifier::replies::{Company, Refusal, Reply};

use super::{Result, Store, from_json};

impl Store {
    pub fn company(&self, domain: &str) -> Result<Company> {
        Ok(self.stored_company(domain)?.unwrap_or_default())
    }

    pub(super) fn stored_company(&self, domain: &str) -> Result<Option<Company>> {
        self.blob("SELECT company FROM companies WHERE domain = ?", [domain])?.map(|json| from_json(&json)).transpose()
    }

    /// Whether the reply could be sealed now. Nothing is changed.
    pub fn dry_run_reply(&self, reply: &Reply) -> Result<std::result::Result<(), Refusal>> {
        let (key, first) = (self.key()?, Mark { address: Digest::of(b""), at: self.now()?, seq: 0 });
        let place = Place { origin: key.name(), after: None, first, ended_at: first.at };
        match self.fold(self.in_force()?, Event::Reply(Box::new(reply.clone())), place)? {
            Err(RecordError::Reply(refusal)) => Ok(Err(*refusal)),
            folded => Ok(Ok(folded.map(drop)?)),
        }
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
