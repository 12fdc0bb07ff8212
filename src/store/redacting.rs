//! Plans and seals redactions. The catalog is not patched: the log is audited again with the stubs in place, before
//! anything is changed. So the store holds just what an auditor will derive, and a redaction that an audit would refuse
//! is never sealed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use sealgrade_log::chain::Envelope;
use sealgrade_log::{Digest, canonical};
use sealgrade_method::cited::Span;
use sealgrade_method::replay::ProbeStart;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::catalog::Loss;
use sealgrade_verifier::record::Kind;
use sealgrade_verifier::redaction::{Owner, Redaction, RedactionError, Remains, Withheld};

use super::lines::{Stubs, each_line};
use super::{Bodies, Ledger, Store, StoreError, damaged, from_json, records};

/// The most records that one redaction names, so that it fits in a record.
const PER_REDACTION: usize = 4000;

/// What withholding some records would do.
#[derive(Default)]
pub struct Plan {
    pub affected: BTreeMap<Owner, Affected>,
    /// The named records that an earlier redaction has withheld.
    pub already: Vec<u64>,
    pub bodies: Bodies,
    stubs: Stubs,
    /// The size of the log that it was made for.
    size: u64,
}

/// What would be withheld of one listing, or of one claim.
#[derive(Default)]
pub struct Affected {
    /// Each record, with its whole line.
    pub records: Vec<(Withheld, Vec<u8>)>,
    pub loss: Loss,
    /// The probes that would keep some of their answers.
    pub partly: Vec<Span>,
}

impl Store {
    /// Changes nothing. Fails if a number is not that of a record which may be withheld.
    pub fn plan_redaction(&self, ranges: &[RangeInclusive<u64>]) -> Result<Plan> {
        let mut plan = Plan { size: self.log_size()?, ..Plan::default() };
        if let Some(beyond) = ranges.iter().map(|range| *range.end()).find(|last| *last >= plan.size) {
            let last = plan.size.saturating_sub(1);
            bail!(
                "there is no record {beyond}: the log ends with {last}, and `sealgrade log SLUG --all` has a listing's numbers"
            );
        }
        let seqs: BTreeSet<u64> = ranges.iter().cloned().flatten().collect();
        self.runs_holding(seqs.iter().copied(), |_, lines| plan.add(lines, &seqs))?;
        plan.bodies = self.bodies_of(&plan.stubs)?;
        Ok(plan)
    }

    /// The probes of this revision that still have exchanges, and so the listing's URLs.
    pub fn probes_of_revision(&self, slug: &Slug, revision: Digest) -> Result<Vec<Span>> {
        let mut spans = Vec::new();
        self.runs_of(slug, |first, lines| {
            let records = records(lines)?;
            let has_answers = records.iter().any(|one| one.kind == Kind::Exchange.as_str() && one.withheld.is_none());
            if has_answers && start_of(&records[0])?.is_some_and(|start| start.revision == revision) {
                spans.push(Span { first, last: first + records.len() as u64 - 1 });
            }
            anyhow::Ok(())
        })?;
        Ok(spans)
    }

    /// Whether this revision of the listing was admitted by a record that is now withheld.
    pub fn has_withheld(&self, slug: &Slug, revision: Digest) -> super::Result<bool> {
        let (sql, mut found) = ("SELECT first, lines FROM runs WHERE slug = ? AND kind = 'listing'", false);
        self.each_run(sql, [slug.as_str()], |_, lines| {
            for stub in records(lines)?.iter().filter(|record| record.withheld.is_some()) {
                found |= from_json::<Remains>(stub.body)?.revision == Some(revision);
            }
            Ok::<_, StoreError>(())
        })?;
        Ok(found)
    }

    /// The records that were withheld after the log had this size.
    pub fn withheld_since(&self, size: u64) -> super::Result<BTreeSet<u64>> {
        let (sql, mut seqs) =
            ("SELECT first, lines FROM runs WHERE first >= ? AND kind = 'redaction'", BTreeSet::new());
        self.each_run(sql, [size as i64], |_, lines| {
            for record in records(lines)? {
                seqs.extend(from_json::<Redaction>(record.body)?.records.iter().map(|named| named.seq));
            }
            Ok::<_, StoreError>(())
        })?;
        Ok(seqs)
    }
}

impl Plan {
    /// Adds those of a run's records that are among `seqs`.
    fn add(&mut self, lines: &[u8], seqs: &BTreeSet<u64>) -> Result<()> {
        let records = records(lines)?;
        let (first, last) = records.first().zip(records.last()).ok_or_else(|| damaged("a run has no records"))?;
        let (seq, kind) = (first.seq, kind_of(first)?);
        ensure!(kind.may_be_withheld(), "{}, so leave it out", RedactionError::Protected { seq, kind });
        let remains =
            if first.withheld.is_some() { Some(from_json(first.body)?) } else { Remains::of(kind, first.body) };
        let owned = remains.and_then(|remains| Some((remains.owner(kind)?, remains)));
        let (owner, remains) = owned.ok_or_else(|| damaged(format!("record {seq} belongs to no listing")))?;
        let remains = canonical::to_vec(&remains)?;
        let loss = Loss::of(kind, start_of(first)?.filter(|_| !seqs.contains(&seq)).as_ref());

        let mut named = Vec::new();
        for (record, line) in records.iter().zip(each_line(lines)).filter(|(record, _)| seqs.contains(&record.seq)) {
            if record.withheld.is_some() {
                self.already.push(record.seq);
                continue;
            }
            let (seq, stub) = (record.seq, record.stub(&remains));
            let withheld = Withheld { address: Digest::of(line), kind: kind_of(record)?, seq, stub: Digest::of(&stub) };
            named.push((withheld, line.to_vec()));
            self.stubs.insert(seq, stub);
        }
        if !named.is_empty() {
            let affected = self.affected.entry(owner).or_default();
            let stays = |one: &Envelope| one.withheld.is_none() && !seqs.contains(&one.seq);
            let is_partly = records.iter().any(|one| one.kind == Kind::Exchange.as_str() && stays(one));
            affected.partly.extend(is_partly.then_some(Span { first: seq, last: last.seq }));
            affected.records.extend(named);
            affected.loss = affected.loss.and(loss);
        }
        Ok(())
    }
}

impl Ledger {
    /// Withholds the plan's records and seals a redaction for each owner, all in one transaction. Returns the numbers of
    /// the redactions. The caller must then [scrub](Self::scrub).
    pub fn redact(&mut self, plan: &Plan, reason: &str) -> Result<Vec<u64>> {
        if plan.stubs.is_empty() {
            return Ok(Vec::new());
        }
        let mut catalog = self.refold(&plan.stubs).context("nothing was withheld: run `sealgrade doctor`")?;
        self.seal(|sealing| {
            let (store, mut sealed) = (sealing.store, Vec::new());
            ensure!(store.log_size()? == plan.size, "the log grew meanwhile, so nothing was withheld: run this again");
            sealing.withhold(&plan.stubs, &plan.bodies)?;
            if plan.affected.values().any(|affected| affected.loss.card) {
                sealing.adopt_clients(&store.check_lines()?.walk)?;
            }
            for (owner, Affected { records, loss, .. }) in &plan.affected {
                let entry = owner.slug().filter(|_| loss.card).map(|slug| store.entry(slug)).transpose()?.flatten();
                for records in records.chunks(PER_REDACTION) {
                    let redaction = Redaction {
                        domain: owner.domain().map(Into::into),
                        edition: store.edition()?,
                        gates: entry.iter().flat_map(|entry| entry.gates()).collect(),
                        reason: reason.to_owned(),
                        records: records.iter().map(|(record, _)| *record).collect(),
                        slug: owner.slug().cloned(),
                    };
                    sealed.push(sealing.redaction(redaction, &mut catalog)?);
                }
            }
            sealing.adopt(&catalog)?;
            Ok(sealed)
        })
    }
}

fn kind_of(record: &Envelope) -> super::Result<Kind> {
    Kind::parse(record.kind).ok_or_else(|| damaged(format!("record {} has no known kind", record.seq)))
}

/// `None` unless the record opens a probe, and is whole.
fn start_of(record: &Envelope) -> super::Result<Option<ProbeStart>> {
    (record.kind == Kind::Probe.as_str() && record.withheld.is_none()).then(|| from_json(record.body)).transpose()
}
