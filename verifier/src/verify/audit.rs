//! Folds the log into its final state: the policy in force and each listing's entry. Probes are replayed in parallel
//! but applied in log order, so the fault that is reported is always the first.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use sealgrade_log::Digest;
use sealgrade_log::chain::Head;
use sealgrade_log::check::{Batch, Lines, LogProblem, Record, Seals};
use sealgrade_log::layout::segment;
use sealgrade_log::tree::Tree;
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::Rubric;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

use super::fault::{Problem, VerifyError};
use super::probes::{self, Checked, MissingBody};
use super::report::{Counts, RedactionReport};
use super::{Options, runs, stubs};
use crate::catalog::{Catalog, Event, Place, RecordError};
use crate::outline::Outline;
use crate::record::{Kind, ReleaseSeal, Revision, SiteStatement};
use crate::redaction::{RedactionError, Withheld};
use crate::release::{Milestones, Released, layout};
use crate::replies::Refusal;
use crate::vendor_run::RunError;

/// A limit on the total bytes of one probe's records. No probe within the method's limits reaches it.
pub const MAX_RUN: usize = 64 << 20;
/// A limit on the number of one probe's records: its requests, its look-ups, its start and its end. No valid probe
/// reaches it.
pub const MAX_PROBE_RECORDS: u64 = 256;

/// A run's event, and its replay if it is a probe.
type Replayed = (Result<Event, VerifyError>, Option<Result<Checked, VerifyError>>);

#[derive(Default, Serialize, Deserialize)]
pub struct Audit {
    pub catalog: Catalog,
    /// Every policy that has been pinned, in order. The last is in force.
    pub(super) policies: Vec<Pinned>,
    /// Every scorecard policy that has been pinned.
    pub(super) all_rubrics: Vec<Rubric>,
    pub(super) counts: Counts,
    pub milestones: Milestones,

    /// The last release's statement about the site's pages.
    pub(super) site: Option<SiteStatement>,
    pub(super) head: Head,
    pub(super) tree: Tree,
    /// True if any probe was replayed without the private bodies (`--evidence`).
    pub(super) lacked_evidence: bool,
    /// The first body missing from the evidence, for each probe or scan that a card may be based on. The key is the `seq`
    /// of its first record.
    #[serde(skip)]
    missing_bodies: BTreeMap<u64, MissingBody>,
    pub(super) redactions: Vec<RedactionReport>,
    /// Every record that they name, by its `seq`.
    pub(super) withheld: BTreeMap<u64, Withheld>,
    /// The outline of the records since the last release, and how many of them are stubs.
    #[serde(skip)]
    unreleased: (Outline, u64),
    /// The first release whose outline is wrong: its `seq`, the outline that it states, and the true one.
    #[serde(skip)]
    false_outline: Option<(u64, Digest, Digest)>,
}

impl Audit {
    pub(super) fn follow(&mut self, lines: &mut Lines, seals: &mut Seals, options: Options) -> Result<(), VerifyError> {
        // On one of the pool's own threads, which then need not be woken for each step of each batch.
        rayon::scope(|_| self.follow_batches(lines, seals, options))
    }

    fn follow_batches(&mut self, lines: &mut Lines, seals: &mut Seals, options: Options) -> Result<(), VerifyError> {
        let (mut batch, mut next) = (Batch::default(), Batch::default());
        let mut has_more = lines.fill(&mut batch)?;
        while has_more {
            let records = seals.follow(&batch)?;
            let (runs, cut_short) = runs::split(&records);
            next.carry_over(&batch, runs.iter().map(|run| run.len()).sum());
            let is_too_large = next.size() > MAX_RUN || next.len() as u64 > MAX_PROBE_RECORDS;
            // Applying the runs takes one core, so read the next batch meanwhile. A fault in it comes later in the log, so it
            // is reported only if this batch has none.
            let replayed = self.replay(&runs, options);
            let (taken_in, filled) =
                rayon::join(|| self.take_in(replayed, &runs, seals.origin()), || lines.fill(&mut next));
            if let Err(error) = taken_in.and(cut_short) {
                // The caller goes on to check the rest of the chain before it says "upgrade", and the lines that were
                // read ahead are part of it.
                if matches!(error, VerifyError::Unsupported(_)) {
                    filled?;
                    seals.follow(&next)?;
                }
                return Err(error);
            }
            if is_too_large {
                return Err(Problem::RunTooLarge.at(next.first));
            }
            has_more = filled?;
            std::mem::swap(&mut batch, &mut next);
        }
        Ok(())
    }

    /// Runs the checks that need the whole log. Returns the policy in force.
    pub(super) fn conclude(&self, options: Options) -> Result<&Pinned, VerifyError> {
        self.check_stubs_are_named()?;
        // Check every policy again: a resumed audit accepted some of them under an earlier run's flags.
        let is_named = runs::names_a_letter_policy(options, self.all_rubrics.iter().map(Rubric::digest));
        for (position, policy) in self.policies.iter().enumerate() {
            let accepted = runs::accept(policy.digest(), is_named && position + 1 == self.policies.len(), options);
            accepted.map_err(|problem| problem.in_file(layout::policy(policy.digest())))?;
        }
        for digest in self.all_rubrics.iter().map(Rubric::digest) {
            runs::accept_rubric(digest, options).map_err(|problem| problem.in_file(layout::policy(digest)))?;
        }
        if let Some((slug, _, missing)) = self.bodies_needed().min_by_key(|(_, first, _)| *first) {
            return Err(missing.fault(slug));
        }
        self.policies.last().ok_or_else(|| Problem::Log(LogProblem::Missing).in_file(segment(0)))
    }

    /// The missing bodies that a card or a standing scan is based on, each with its listing and its key.
    fn bodies_needed(&self) -> impl Iterator<Item = (&Slug, u64, MissingBody)> {
        self.catalog.entries.iter().flat_map(move |(slug, entry)| {
            entry.records_in_use().filter_map(move |run| Some((slug, run.first, *self.missing_bodies.get(&run.first)?)))
        })
    }

    pub fn check_stubs_are_named(&self) -> Result<(), VerifyError> {
        self.catalog.first_unnamed_stub().map_or(Ok(()), |seq| Err(stubs::refusal(RedactionError::Unexplained, seq)))
    }

    pub fn check_outlines(&self) -> Result<(), VerifyError> {
        self.false_outline.map_or(Ok(()), |(seq, expected, found)| Err(Problem::Outline { expected, found }.at(seq)))
    }

    fn replay(&mut self, runs: &[&[Record]], options: Options) -> Vec<Replayed> {
        let read = runs.par_iter().map(|records| match records.iter().any(|record| record.stub.is_some()) {
            true => stubs::read_gap(records).map(|gap| Event::Gap(gap.into())),
            false => runs::read(&records[0], options),
        });
        let mut read: Vec<_> = read.collect();
        let revisions = self.revisions_probed(&read, runs);
        for ((run, records), revision) in read.iter_mut().zip(runs).zip(&revisions) {
            if let (Ok(Event::Probe(start, _)), Some(revision @ Revision { withheld: true, .. })) = (&run, revision) {
                let gap = probes::check_revision(start, revision, records[0].mark.seq)
                    .and_then(|()| stubs::read_gap(records));
                *run = gap.map(|gap| Event::Gap(gap.into()));
            }
        }
        let checked =
            read.par_iter().zip(runs).zip(revisions).map(|((run, records), revision)| match (run, revision) {
                (Ok(Event::Probe(start, _)), Some(revision)) => {
                    Some(probes::check(start, records, &revision, options.evidence))
                }
                _ => None,
            });
        let checked: Vec<_> = checked.collect();
        self.lacked_evidence |= options.evidence.is_none() && checked.iter().any(Option::is_some);
        read.into_iter().zip(checked).collect()
    }

    fn take_in(&mut self, replayed: Vec<Replayed>, runs: &[&[Record]], origin: &str) -> Result<(), VerifyError> {
        replayed
            .into_iter()
            .zip(runs)
            .try_for_each(|((run, checked), records)| self.apply(run?, checked, records, origin))
    }

    /// For each probe, the revision that was current at its position in the log. That revision may have been admitted
    /// earlier in this same batch.
    fn revisions_probed(&self, read: &[Result<Event, VerifyError>], runs: &[&[Record]]) -> Vec<Option<Revision>> {
        let mut admitted = HashMap::new();
        let revisions = read.iter().zip(runs).map(|(run, records)| match run {
            Ok(Event::Listing(admission)) => {
                admitted.insert(&admission.listing.slug, Revision::new(admission.clone(), records[0].mark));
                None
            }
            Ok(Event::Gap(gap)) => {
                let (slug, digest) = gap.owner.slug().zip(gap.remains.revision)?;
                admitted.insert(slug, Revision::withheld(slug.clone(), digest, records[0].mark));
                None
            }
            Ok(Event::Probe(start, _)) => admitted
                .get(&start.slug)
                .or(self.catalog.entries.get(&start.slug).map(|entry| &entry.revision))
                .cloned(),
            _ => None,
        });
        revisions.collect()
    }

    /// Applies the event to the catalog, and notes what only an audit needs. `checked` is a probe's replay.
    fn apply(
        &mut self,
        mut event: Event,
        checked: Option<Result<Checked, VerifyError>>,
        records: &[Record],
        origin: &str,
    ) -> Result<(), VerifyError> {
        let (first, last) = (records[0].mark, records[records.len() - 1].mark);
        self.counts.records = last.seq + 1;
        self.unreleased.0 = match &event {
            Event::Release(seal) => self.close_outline(seal, first.seq)?,
            event => self.unreleased.0.and(first.seq, records[0].kind, event.slug()),
        };
        let mut replayed = Ok(None);
        match (&mut event, checked) {
            (Event::Policy(policy), _) => {
                self.policies.retain(|earlier| earlier.digest() != policy.digest());
                self.policies.push(Pinned::clone(policy));
                self.milestones.pins.insert(policy.digest(), first.seq);
            }
            (Event::Scorecard(rubric), _) => {
                self.all_rubrics.retain(|earlier| earlier.digest() != rubric.digest());
                self.all_rubrics.push(Rubric::clone(rubric));
                self.milestones.pins.insert(rubric.digest(), first.seq);
            }
            (Event::Gap(gap), _) => {
                self.unreleased.1 += gap.stubs.len() as u64;
                self.counts.unreplayed_probes += u64::from(gap.kind == Kind::Probe);
            }
            (Event::Redaction(redaction), _) => {
                self.withheld.extend(redaction.records.iter().map(|record| (record.seq, *record)));
                self.counts.withheld_records += redaction.records.len() as u64;
                self.redactions.push(RedactionReport::of(redaction, first));
            }
            (Event::Release(seal), _) => {
                self.site = seal.site.take();
                self.milestones.releases.push(Released { at: first.at, release: seal.release, seq: first.seq });
            }
            (Event::Probe(start, outcome), Some(checked)) => {
                self.counts.loopback_probes += u64::from(start.inputs.network == Network::Loopback);
                replayed = checked.map(|Checked { concluded, readings, missing_body }| {
                    self.counts.add_probe(concluded.is_complete(), readings);
                    **outcome = concluded;
                    missing_body
                });
            }
            _ => {}
        }
        // A probe that may not come here at all is refused for that, whatever its replay showed.
        let place = Place { origin, after: records[0].prev, first, ended_at: last.at };
        self.catalog.apply(event, place).map_err(|error| refusal(error, first.seq))?;
        self.missing_bodies.extend(replayed?.map(|missing| (first.seq, missing)));
        // A listing needs two at most. Forgetting the rest in batches keeps both time and memory linear.
        if self.missing_bodies.len() > 4 * self.catalog.entries.len() {
            self.missing_bodies = self.bodies_needed().map(|(_, first, missing)| (first, missing)).collect();
        }
        Ok(())
    }

    /// Checks a release's outline, if it has one, and returns the start of the next.
    fn close_outline(&mut self, seal: &ReleaseSeal, seq: u64) -> Result<Outline, VerifyError> {
        let (outline, stubs) = std::mem::take(&mut self.unreleased);
        match (seal.outline, outline.digest()) {
            (Some(expected), found) if expected != found => {
                self.false_outline.get_or_insert((seq, expected, found));
                // With no stub in it, some other fault is likely to say better what was changed.
                if stubs > 0 {
                    self.check_outlines()?;
                }
            }
            (Some(_), _) => {}
            (None, _) => self.counts.withheld_without_outline += stubs,
        }
        Ok(Outline::default())
    }
}

fn refusal(error: RecordError, seq: u64) -> VerifyError {
    if let RecordError::Reply(refusal) = &error
        && let Refusal::Run(RunError::Edition(edition)) = **refusal
    {
        return VerifyError::Unsupported(format!("edition {edition} of vendor runs"));
    }
    Problem::Record(error).at(seq)
}
