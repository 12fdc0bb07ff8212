//! Folds the log into its final state: the policy in force and each listing's entry. Probes are replayed in parallel
//! but applied in log order, so the fault that is reported is always the first.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use sealgrade_log::Digest;
use sealgrade_log::chain::{Head, Mark};
use sealgrade_log::check::{Batch, Lines, LogProblem, Record, Seals};
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::layout::segment;
use sealgrade_log::tree::Tree;
use sealgrade_method::policy::Pinned;
use sealgrade_method::replay::ProbeStart;
use sealgrade_method::scorecard::{Rubric, Rubrics};
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

use super::Options;
use super::fault::{Problem, VerifyError};
use super::probes::{self, Checked, Withheld};
use super::report::Counts;
use super::runs::{self, Run, out_of_place};
use crate::catalog::Entry;
use crate::record::{Delisting, Pausing, Pin, Resuming, Revision, SiteStatement};
use crate::release::layout;
use crate::replies::{Company, Occasion, Refusal, Reply};
use crate::vendor_run::RunError;

/// A limit on the total bytes of one probe's records. No probe within the method's limits reaches it.
pub const MAX_RUN: usize = 64 << 20;
/// A limit on the number of one probe's records: its requests, its look-ups, its start and its end. No valid probe
/// reaches it.
pub const MAX_PROBE_RECORDS: u64 = 256;

#[derive(Default, Serialize, Deserialize)]
pub struct Audit {
    /// In a state file, each has a line of its own.
    #[serde(skip)]
    pub(super) entries: BTreeMap<Slug, Entry>,
    /// Every policy that has been pinned, in order. The last is in force.
    pub(super) policies: Vec<Pinned>,
    /// Every scorecard policy that has been pinned.
    pub(super) all_rubrics: Vec<Rubric>,
    pub(super) rubrics: Rubrics,
    pub(super) hand_overs: Vec<HandOver>,
    /// By domain.
    pub(super) companies: BTreeMap<String, Company>,
    pub(super) counts: Counts,
    /// The last release that the log seals, and the one before it.
    pub(super) releases: [Option<(Digest, Mark)>; 2],
    /// The last release's statement about the site's pages.
    pub(super) site: Option<SiteStatement>,
    pub(super) head: Head,
    pub(super) tree: Tree,
    /// True if any probe was replayed without the private bodies (`--evidence`).
    pub(super) lacked_evidence: bool,
    /// The first body missing from the evidence, for each probe or scan that a card is based on. The key's `bool` is
    /// true for a scan.
    #[serde(skip)]
    withheld: BTreeMap<(Slug, bool), Withheld>,
}

impl Audit {
    pub(super) fn follow(&mut self, lines: &mut Lines, seals: &mut Seals, options: Options) -> Result<(), VerifyError> {
        let (mut batch, mut next) = (Batch::default(), Batch::default());
        let mut has_more = lines.fill(&mut batch)?;
        while has_more {
            let records = seals.follow(&batch)?;
            let (runs, cut_short) = runs::split(&records);
            next.carry_over(&batch, runs.iter().map(|run| run.len()).sum());
            let is_too_large = next.size() > MAX_RUN || next.len() as u64 > MAX_PROBE_RECORDS;
            // Read the next batch in parallel. A fault in it comes later in the log, so it is reported only if this
            // batch has none.
            let (taken_in, filled) =
                rayon::join(|| self.take_in(&runs, seals.origin(), options), || lines.fill(&mut next));
            taken_in.and(cut_short)?;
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
        // Check every policy again: a resumed audit accepted some of them under an earlier run's flags.
        let is_named = runs::names_a_letter_policy(options, self.all_rubrics.iter().map(Rubric::digest));
        for (position, policy) in self.policies.iter().enumerate() {
            let accepted = runs::accept(policy.digest(), is_named && position + 1 == self.policies.len(), options);
            accepted.map_err(|problem| problem.in_file(layout::policy(policy.digest())))?;
        }
        for digest in self.all_rubrics.iter().map(Rubric::digest) {
            runs::accept_rubric(digest, options).map_err(|problem| problem.in_file(layout::policy(digest)))?;
        }
        if let Some(((slug, _), withheld)) = self.withheld.iter().min_by_key(|(_, withheld)| withheld.seq) {
            return Err(withheld.fault(slug));
        }
        self.policies.last().ok_or_else(|| Problem::Log(LogProblem::Missing).in_file(segment(0)))
    }

    fn take_in(&mut self, runs: &[&[Record]], origin: &str, options: Options) -> Result<(), VerifyError> {
        let read: Vec<_> = runs.par_iter().map(|records| runs::read(&records[0], options)).collect();
        // A probe is replayed against the revision that was current at its position in the log. That revision may have
        // been admitted earlier in this same batch.
        let mut admitted = HashMap::new();
        let revisions = read.iter().zip(runs).map(|(run, records)| match run {
            Ok(Run::Listing(admission)) => {
                admitted.insert(&admission.listing.slug, Revision::new(admission.clone(), records[0].mark));
                None
            }
            Ok(Run::Probe(start)) => {
                admitted.get(&start.slug).or(self.entries.get(&start.slug).map(|entry| &entry.revision)).cloned()
            }
            _ => None,
        });
        let revisions: Vec<Option<Revision>> = revisions.collect();
        let checked =
            read.par_iter().zip(runs).zip(revisions).map(|((run, records), revision)| match (run, revision) {
                (Ok(Run::Probe(start)), Some(revision)) => {
                    Some(probes::check(start, records, &revision, options.evidence))
                }
                _ => None,
            });
        let checked: Vec<_> = checked.collect();
        self.lacked_evidence |= options.evidence.is_none() && checked.iter().any(Option::is_some);
        read.into_iter()
            .zip(checked)
            .zip(runs)
            .try_for_each(|((run, checked), records)| self.apply(run?, checked, records, origin))
    }

    fn apply(
        &mut self,
        run: Run,
        checked: Option<Result<Checked, VerifyError>>,
        records: &[Record],
        origin: &str,
    ) -> Result<(), VerifyError> {
        let (first, last) = (records[0].mark, records[records.len() - 1].mark);
        self.counts.records = last.seq + 1;
        match run {
            Run::Policy(policy) => {
                self.entries.values_mut().for_each(|entry| entry.regrade(&policy, first.at));
                self.policies.retain(|earlier| earlier.digest() != policy.digest());
                self.policies.push(*policy);
            }
            _ if self.policies.is_empty() => return Err(out_of_place("a policy first", &records[0])),
            Run::Scorecard(rubric) => {
                self.entries.values_mut().for_each(|entry| entry.rescore(&rubric, first.at));
                self.all_rubrics.retain(|earlier| earlier.digest() != rubric.digest());
                self.all_rubrics.push(Rubric::clone(&rubric));
                self.rubrics.pin(*rubric);
            }
            // The signatures were already checked with the checkpoint, on the copy in `release.json`. A later check
            // makes sure that `release.json` lists exactly the log's hand-overs.
            Run::HandOver(hand_over) => match records[0].prev {
                Some(before) if before == hand_over.after => self.hand_overs.push(*hand_over),
                before => {
                    return Err(Problem::HandOverMoved {
                        expected: before.unwrap_or(first.address),
                        found: hand_over.after,
                    }
                    .at(first.seq));
                }
            },
            Run::Listing(admission) => {
                let slug = admission.listing.slug.clone();
                let (listing, mut entry) =
                    (admission.listing.clone(), Entry::admit(self.entries.remove(&slug), admission, first));
                for domain in &listing.domains {
                    entry.see_claim(domain, self.companies.get(domain).and_then(Company::claim));
                }
                self.withheld.remove(&(slug.clone(), true));
                self.entries.insert(slug, entry);
            }
            Run::Delist(Delisting { reason, slug }) => {
                listed(&mut self.entries, &slug, first)?.delist(reason, first.at);
                self.withheld.retain(|(owner, _), _| *owner != slug);
            }
            Run::Pause(Pausing { reason, slug }) => listed(&mut self.entries, &slug, first)?.pause(reason, first.at),
            Run::Resume(Resuming { slug }) => match listed(&mut self.entries, &slug, first)? {
                entry if entry.paused.is_some() => entry.resume(first.at),
                _ => return Err(Problem::NotPaused(slug).at(first.seq)),
            },
            Run::Pin(Pin { slug }) => {
                let pinned = listed(&mut self.entries, &slug, first)?.pin(&self.rubrics, first.at);
                pinned.map_err(|refusal| Problem::Pin(slug, refusal).at(first.seq))?;
            }
            Run::Release(seal) => {
                (self.releases, self.site) = ([Some((seal.release, first)), self.releases[0]], seal.site)
            }
            Run::Reply(reply) => self.apply_reply(&reply, Occasion { origin, mark: first })?,
            Run::Probe(start) => self.apply_probe(start, checked, first, last)?,
        }
        Ok(())
    }

    fn apply_reply(&mut self, reply: &Reply, occasion: Occasion) -> Result<(), VerifyError> {
        let has_domain =
            |entry: &&mut Entry| entry.revision.listing.domains.iter().any(|own| Some(own.as_str()) == reply.domain());
        let mut subjects: Vec<_> = match reply.slug() {
            Some(slug) => self.entries.get_mut(slug).and_then(Entry::subject).into_iter().collect(),
            None => self.entries.values_mut().filter(has_domain).filter_map(Entry::subject).collect(),
        };
        let mut nobody = Company::default();
        let company = reply.domain().map_or(&mut nobody, |domain| self.companies.entry(domain.to_owned()).or_default());
        reply.apply(occasion, company, &mut subjects).map_err(|refusal| match refusal {
            Refusal::Run(RunError::Edition(edition)) => {
                VerifyError::Unsupported(format!("edition {edition} of vendor runs"))
            }
            refusal => Problem::Reply(Box::new(refusal)).at(occasion.mark.seq),
        })
    }

    fn apply_probe(
        &mut self,
        start: ProbeStart,
        checked: Option<Result<Checked, VerifyError>>,
        first: Mark,
        last: Mark,
    ) -> Result<(), VerifyError> {
        let entry = listed(&mut self.entries, &start.slug, first)?;
        if entry.paused.is_some() {
            return Err(Problem::Paused(start.slug).at(first.seq));
        }
        // A release is sealed only when no probe is running, so a later probe cannot have started before it. A
        // witnessed release therefore limits how far a probe can be backdated.
        let earliest = self.releases[0].map_or(entry.touched_at, |(_, release)| release.at.max(entry.touched_at));
        if !(earliest..=first.at).contains(&start.started_at) {
            return Err(Problem::StartTime { earliest, latest: first.at, found: start.started_at }.at(first.seq));
        }
        let (Some(checked), Some(policy)) = (checked, self.policies.last()) else {
            return Err(Problem::NotAdmitted(start.slug).at(first.seq));
        };
        probes::check_plan(&start, &entry.revision, &self.rubrics).map_err(|problem| problem.at(first.seq))?;
        let Checked { concluded, readings, withheld } = checked?;
        self.counts.add_probe(concluded.is_complete(), readings);
        entry.take_in(concluded, policy, last.at);
        if entry.standing_records().any(|records| records.first == first.seq) {
            let owner = (start.slug, start.inputs.scan.is_some());
            self.withheld.remove(&owner);
            self.withheld.extend(withheld.map(|withheld| (owner, withheld)));
        }
        Ok(())
    }
}

fn listed<'e>(entries: &'e mut BTreeMap<Slug, Entry>, slug: &Slug, by: Mark) -> Result<&'e mut Entry, VerifyError> {
    entries
        .get_mut(slug)
        .filter(|entry| entry.delisted.is_none())
        .ok_or_else(|| Problem::NotAdmitted(slug.clone()).at(by.seq))
}
