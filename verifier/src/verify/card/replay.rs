//! Derives a card from its own records.

use sealgrade_log::chain::{ChainError, Mark};
use sealgrade_log::check::{Excerpt, LogProblem, Record};
use sealgrade_method::replay::{Concluded, ProbeStart};
use sealgrade_method::scorecard::Scanned;
use sealgrade_model::listing::Slug;

use crate::catalog::{Entry, Event, RecordError, may_be_added};
use crate::record::{Admission, Revision};
use crate::release::{Basis, Heading, Records, ScanBasis, ScanTwin, Twin, layout};
use crate::verify::runs::{self, out_of_place};
use crate::verify::{Options, Problem, Readings, VerifyError, probes};

pub(super) struct Replayed {
    pub entry: Entry,
    /// The scan may be of a later revision than the card, and so has an entry of its own.
    pub scanned: Option<Entry>,
    pub readings: Readings,
}

/// One of the two ways in which [`probes`] checks a probe's records.
pub(super) type Check<'c> = &'c dyn Fn(&ProbeStart, &[Record], &Revision) -> Result<probes::Checked, VerifyError>;

struct Replay<'r> {
    check: Check<'r>,
    basis: &'r Basis,
    excerpt: &'r Excerpt,
    heading: Heading<'r>,
    options: Options<'r>,
    readings: Readings,
}

impl Replayed {
    /// The excerpt must hold the [runs](Basis::runs) of the basis. `release` is the `seq` of the release's record.
    pub fn of(
        basis: &Basis,
        excerpt: &Excerpt,
        heading: Heading,
        release: u64,
        options: Options,
        check: Check,
    ) -> Result<Self, VerifyError> {
        let mut replay = Replay { check, basis, excerpt, heading, options, readings: Readings::default() };
        let entry = replay.probe(&basis.slug, basis.records)?;
        let scanned = basis.scan.as_ref().map(|scan| replay.scan(scan)).transpose()?;
        let latest = scanned.iter().map(|scanned| scanned.touched_at).fold(entry.touched_at, Ord::max);
        if latest > heading.as_of {
            let error = ChainError::TimeGoesBack { expected: latest, found: heading.as_of };
            return Err(Problem::Log(LogProblem::Chain(error)).at(release));
        }
        Ok(Self { entry, scanned, readings: replay.readings })
    }

    /// The twin as far as these records give it, and the twin of its scan.
    pub fn twins<'t>(
        &'t self,
        slug: &'t Slug,
        heading: Heading<'t>,
    ) -> Result<(Twin<'t>, Option<ScanTwin<'t>>), VerifyError> {
        let unsettled = || Problem::Unsettled(self.entry.waiting_for().unwrap_or_default().to_owned());
        let mut twin = Twin::of(slug, &self.entry, heading).ok_or_else(|| unsettled().in_file(layout::twin(slug)))?;
        let scan = self.scanned.as_ref().and_then(|entry| ScanTwin::of(slug, entry, heading));
        twin.show_scan(scan.clone());
        Ok((twin, scan))
    }
}

impl Replay<'_> {
    /// The listing's entry, holding only this scan.
    fn scan(&mut self, ScanBasis { records, shared }: &ScanBasis) -> Result<Entry, VerifyError> {
        let (slug, Heading { policy, rubrics, .. }) = (&self.basis.slug, self.heading);
        let mut entry = self.probe(shared.as_ref().map_or(slug, |shared| &shared.sealed_under), *records)?;
        let is_allowed = |scan: &Scanned| {
            let named = entry.revision.listing.scorecards();
            scan.observed.keys().all(|scorecard| named.contains(scorecard) || may_be_added(*scorecard, scan.edition))
        };
        let is_allowed = entry.scans.current.as_ref().is_some_and(is_allowed);
        if let Some(shared) = shared {
            let (admission, admitted) = self.admission(slug, shared.admission)?;
            let other = std::mem::replace(&mut entry, Entry::admit(None, admission, admitted));
            entry.inherit_scan(&other.scans, rubrics, &policy.times);
            if entry.scans.current.is_none() {
                return Err(Problem::ScanNotShared.in_file(layout::twin(slug)));
            }
        }
        if !(is_allowed && entry.scans.current.as_ref().is_some_and(|scan| entry.is_covered_by(scan, rubrics))) {
            return Err(Problem::ScanOutdated.in_file(layout::twin(slug)));
        }
        Ok(entry)
    }

    /// Builds a catalog entry from a listing's record and one probe or scan of it.
    fn probe(&mut self, slug: &Slug, Records { listing, probe }: Records) -> Result<Entry, VerifyError> {
        let (admission, admitted) = self.admission(slug, listing)?;
        let probe = (probe.first..=probe.last).map(|seq| self.excerpt.record(seq)).collect::<Result<Vec<_>, _>>()?;
        let (whole, cut_short) = runs::split(&probe);
        cut_short?;
        let start = match runs::read(&probe[0], self.options)? {
            Event::Probe(start, _) if whole.first().is_some_and(|run| run.len() == probe.len()) => start,
            _ => return Err(out_of_place("the card's complete probe", &probe[0])),
        };
        let first = probe[0].mark;
        check_slug(slug, &start.slug, first)?;
        if !(admitted.at..=first.at).contains(&start.started_at) {
            let error = RecordError::StartTime { earliest: admitted.at, latest: first.at, found: start.started_at };
            return Err(Problem::Record(error).at(first.seq));
        }
        let revision = Revision::new(admission.clone(), admitted);
        let checked = (self.check)(&start, &probe, &revision)?;
        if let Some(missing) = checked.missing_body {
            return Err(missing.fault(slug));
        }
        let mut entry = Entry::admit(None, admission, admitted);
        if let Concluded::Probe(Some(report)) = &checked.concluded {
            entry.assume(report, self.basis.silent.iter().map(|silence| (silence.place.as_str(), silence.since)));
        }
        entry.take_in(checked.concluded, self.heading.policy, first.at);
        self.readings += checked.readings;
        Ok(entry)
    }

    /// Checks that the record `seq` admits this slug.
    fn admission(&self, slug: &Slug, seq: u64) -> Result<(Admission, Mark), VerifyError> {
        let record = self.excerpt.record(seq)?;
        let Event::Listing(admission) = runs::read(&record, self.options)? else {
            return Err(out_of_place("the card's listing", &record));
        };
        check_slug(slug, &admission.listing.slug, record.mark).map(|()| (admission, record.mark))
    }
}

fn check_slug(expected: &Slug, found: &Slug, mark: Mark) -> Result<(), VerifyError> {
    if expected == found {
        return Ok(());
    }
    Err(Problem::OtherSlug { expected: expected.clone(), found: found.clone() }.at(mark.seq))
}
