//! Reads a log from its start, a run at a time, and derives what an audit does not: the kind and listing that the store
//! indexes each run by, and the kept OAuth clients. A record's listing is the `slug` in its body, except for the kinds
//! that are handled specially here.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rusqlite::params;
use sealgrade_log::chain::{Envelope, Head, Mark};
use sealgrade_method::asking::Answers;
use sealgrade_method::asking::inputs::Inputs;
use sealgrade_method::replay::ProbeStart;
use sealgrade_model::listing::{Declared, Slug};
use sealgrade_verifier::catalog::KeptClient;
use sealgrade_verifier::record::{Admission, Kind};
use sealgrade_verifier::redaction::Remains;
use sealgrade_verifier::replies::Reply;
use sealgrade_verifier::rereading;
use serde::Deserialize;

use super::ledger::to_json;
use super::{Result, Run, Sealing, damaged, from_json};

#[derive(Default)]
pub(super) struct Walk {
    pub head: Head,
    /// By authorization and registration endpoint.
    pub clients: BTreeMap<(String, String), Option<KeptClient>>,
    /// The inputs of the latest probe.
    pub inputs: Option<Inputs>,
    /// `None` while a listing's revision is withheld.
    listings: HashMap<Slug, Option<Arc<Declared>>>,
}

pub(super) struct Walked {
    pub kind: Kind,
    pub slug: Option<Slug>,
    pub run: Run,
}

#[derive(Deserialize)]
struct About {
    slug: Option<Slug>,
}

impl Sealing<'_> {
    /// Replaces the kept OAuth clients with those of a walk over the whole log.
    pub(super) fn adopt_clients(&self, walk: &Walk) -> Result<()> {
        let db = &self.store.db;
        db.execute_batch("DELETE FROM clients")?;
        for ((authorization, registration), kept) in walk.clients.iter().filter(|(_, kept)| kept.is_some()) {
            let row = params![authorization, registration, to_json(kept)?];
            db.prepare_cached("INSERT INTO clients VALUES (?, ?, ?)")?.execute(row)?;
        }
        Ok(())
    }
}

impl Walk {
    /// Follows the next run, given its lines.
    pub fn take(&mut self, lines: Vec<u8>) -> Result<Walked> {
        let (mut records, mut marks) = (Vec::new(), Vec::new());
        for line in lines.strip_suffix(b"\n").unwrap_or_default().split(|byte| *byte == b'\n') {
            let seq = self.head.size();
            let read = Envelope::read(line)
                .and_then(|(record, address)| self.head.follow(&record, address).map(|()| (record, address)));
            let (record, address) = read.map_err(|error| damaged(format!("record {seq}: {error}")))?;
            marks.push(Mark { address, at: record.at, seq });
            records.push(record);
        }
        let first = records.first().ok_or_else(|| damaged("a run has no records"))?;
        let kind = Kind::parse(first.kind).ok_or_else(|| damaged(format!("record {} has no known kind", first.seq)))?;
        let slug = match kind {
            _ if first.withheld.is_some() => {
                let Remains { slug, .. } = from_json(first.body)?;
                self.listings.extend(slug.clone().filter(|_| kind == Kind::Listing).map(|slug| (slug, None)));
                slug
            }
            Kind::Listing => {
                let Admission { listing, .. } = from_json(first.body)?;
                self.listings.insert(listing.slug.clone(), Some(listing.clone()));
                Some(listing.slug.clone())
            }
            Kind::Probe => Some(self.probe(from_json(first.body)?, &records)?),
            Kind::Reply => from_json::<Reply>(first.body)?.slug().cloned(),
            _ => from_json::<About>(first.body)?.slug,
        };
        Ok(Walked { kind, slug, run: Run { lines, marks } })
    }

    fn probe(&mut self, start: ProbeStart, records: &[Envelope]) -> Result<Slug> {
        self.inputs = Some(start.inputs.clone());
        let declared = self.listings.get(&start.slug).ok_or_else(|| damaged("a probe belongs to no listing"))?;
        // No client is kept from a probe that cannot be replayed.
        let Some(declared) = declared.as_ref().filter(|_| records.iter().all(|record| record.withheld.is_none()))
        else {
            return Ok(start.slug);
        };
        let bodies = |kind: Kind| records.iter().filter(move |one| one.kind == kind.as_str()).map(|one| one.body);
        let lookups = bodies(Kind::Lookup).map(from_json).collect::<Result<Vec<_>>>()?;
        // A probe that looked up no client cannot have changed one, so it need not be replayed.
        if lookups.is_empty() || start.inputs.scan.is_some() {
            return Ok(start.slug);
        }
        let answers =
            Answers { lookups, exchanges: bodies(Kind::Exchange).map(super::parse_exchange).collect::<Result<_>>()? };
        let replayed = rereading::replay(&declared.resolve().map_err(damaged)?, &start, &answers).map_err(damaged)?;
        for event in replayed.clients {
            let kept = self.clients.entry(event.query.server.key().into()).or_default();
            KeptClient::apply(kept, &event.happened, &start.slug, start.started_at);
        }
        Ok(start.slug)
    }
}
