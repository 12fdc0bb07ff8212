//! Each company's claim, and the listings of a domain.

use rusqlite::Params;
use sealgrade_log::Digest;
use sealgrade_log::chain::Mark;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::{Event, Place, RecordError};
use sealgrade_verifier::record::Kind;
use sealgrade_verifier::redaction::{Redaction, Remains};
use sealgrade_verifier::replies::{Company, Refusal, Reply};

use super::{Result, Store, StoreError, each_line, from_json, records};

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

    /// The line of each claim and lapse of these domains, and of each redaction of one. Oldest first.
    pub fn claims_on(&self, domains: &[String]) -> Result<Vec<Vec<u8>>> {
        let mut found = Vec::new();
        if domains
            .iter()
            .map(|domain| self.stored_company(domain))
            .collect::<Result<Vec<_>>>()?
            .iter()
            .all(Option::is_none)
        {
            return Ok(found);
        }
        let sql = "SELECT first, lines FROM runs WHERE slug IS NULL AND kind IN ('reply', 'redaction') ORDER BY first";
        self.each_run(sql, [], |_, lines| {
            for (record, line) in records(lines)?.iter().zip(each_line(lines)) {
                let domain = match Kind::parse(record.kind) {
                    _ if record.withheld.is_some() => from_json::<Remains>(record.body)?.domain,
                    Some(Kind::Redaction) => from_json::<Redaction>(record.body)?.domain,
                    _ => from_json::<Reply>(record.body)?.domain().map(Into::into),
                };
                found.extend(domain.filter(|domain| domains.contains(domain)).map(|_| line.to_vec()));
            }
            Ok::<_, StoreError>(())
        })?;
        Ok(found)
    }

    /// The listings with a domain that has ever been claimed.
    pub fn slugs_of_companies(&self) -> Result<Vec<Slug>> {
        self.slugs("SELECT DISTINCT slug FROM companies JOIN domains USING (domain)", [])
    }

    pub(super) fn slugs(&self, sql: &str, parameters: impl Params) -> Result<Vec<Slug>> {
        self.db
            .prepare_cached(sql)?
            .query_map(parameters, |row| row.get::<_, String>(0))?
            .map(|slug| slug?.parse().map_err(super::damaged))
            .collect()
    }
}
