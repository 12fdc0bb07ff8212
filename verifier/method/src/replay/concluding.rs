//! Builds the result of a replayed probe or scan, once the positions of its records in the log are known.

use std::collections::{BTreeMap, BTreeSet};

use sealgrade_log::chain::Mark;
use sealgrade_log::text::clip;
use sealgrade_model::edition::Change;
use sealgrade_model::exchange::Request;
use sealgrade_model::listing::{Listing, Scorecard};
use sealgrade_model::reading::Reader;

use super::{Replayed, Report};
use crate::asking::{Answers, Asked};
use crate::cited::{Cited, Span};
use crate::probe::findings::Findings;
use crate::procedure::Conclusion;
use crate::replay::ProbeStart;
use crate::scan::{CheckResult, Checked, Source};
use crate::scorecard::{Observed, Scanned};
use crate::wording;

/// A card cites this many bytes of a URL. Its record has the rest.
const MAX_CITED: usize = 300;

/// The result of a probe or scan. It holds `None` if the probe or scan was interrupted, and then decides nothing.
pub enum Concluded {
    Probe(Option<Report>),
    Scan(Option<Scanned>),
}

/// The positions of a probe's records in the log: one mark for each exchange and each look-up.
#[derive(Clone, Copy)]
pub struct Marks<'m> {
    pub exchanges: &'m [Mark],
    pub lookups: &'m [Mark],
    pub records: Span,
}

struct Sealed<'s> {
    start: &'s ProbeStart,
    answers: &'s Answers,
    readers: &'s [Reader],
    marks: Marks<'s>,
}

impl Replayed {
    pub fn conclude(self, listing: &Listing, start: &ProbeStart, answers: &Answers, marks: Marks) -> Concluded {
        let sealed = Sealed { start, answers, readers: &self.readers, marks };
        match self.found {
            Some(Conclusion::Job(findings)) => Concluded::Probe(Some(sealed.report(findings))),
            Some(Conclusion::Site(checked)) => Concluded::Scan(Some(sealed.scanned(listing, checked))),
            None if start.inputs.scan.is_some() => Concluded::Scan(None),
            None => Concluded::Probe(None),
        }
    }
}

impl Concluded {
    pub fn is_complete(&self) -> bool {
        matches!(self, Self::Probe(Some(_)) | Self::Scan(Some(_)))
    }
}

impl Sealed<'_> {
    fn report(&self, findings: Findings) -> Report {
        let by_interfaces =
            findings.interfaces.iter().flat_map(|one| one.evidence.iter().map(|(_, at)| *at).chain(one.exchange));
        let is_plain = |asked: &Asked| asked.is_plain == Some(true) && self.start.edition.has(Change::ConfirmedChanges);
        let in_reasons = findings.asked.iter().filter(|asked| asked.unanswered.is_some() || is_plain(asked));
        let in_reasons = in_reasons.filter_map(|asked| asked.exchange);
        let mut positions: Vec<u8> =
            by_interfaces.chain(in_reasons).chain(findings.notes.iter().filter_map(|note| note.exchange)).collect();
        positions.sort_unstable();
        positions.dedup();
        let cited = positions.into_iter().filter_map(|position| {
            let asked = findings.asked.iter().find(|asked| asked.exchange == Some(position));
            Some((position, self.cite(position, asked.and_then(|asked| asked.unanswered.as_deref()))?))
        });
        Report {
            edition: self.start.edition,
            started_at: self.start.started_at,
            network: self.start.inputs.network,
            records: self.marks.records,
            cited: cited.collect(),
            retry_after: self.retry_after(),
            findings,
        }
    }

    fn scanned(&self, listing: &Listing, checked: Vec<Checked>) -> Scanned {
        let (mut observed, mut used) = (BTreeMap::<_, BTreeMap<_, _>>::new(), BTreeSet::new());
        let incomplete: BTreeSet<_> =
            checked.iter().filter(|one| self.may_be_measured_later(one)).map(|one| one.scorecard).collect();
        for Checked { scorecard, id, verdict, sources } in checked {
            let marks = sources.into_iter().filter_map(|source| match source {
                Source::Exchange(position) => {
                    used.insert(position);
                    self.marks.exchanges.get(usize::from(position))
                }
                Source::Lookup(position) => self.marks.lookups.get(position),
            });
            let evidence = marks.map(|mark| mark.address).collect();
            observed.entry(scorecard).or_default().insert(id.to_owned(), Observed { verdict, evidence });
        }
        Scanned {
            edition: self.start.edition,
            at: self.start.started_at,
            network: self.start.inputs.network,
            records: self.marks.records,
            site: listing.site.to_string(),
            observed,
            cited: used.into_iter().filter_map(|position| self.cite(position, None)).collect(),
            is_incomplete: !incomplete.is_empty(),
            incomplete: incomplete.into_iter().filter(|_| self.start.edition.has(Change::SharedScans)).collect(),
            retry_after: self.retry_after(),
        }
    }

    fn may_be_measured_later(&self, checked: &Checked) -> bool {
        let went_unanswered = |source: &Source| {
            let Source::Exchange(position) = *source else { return false };
            let found = self.answers.exchanges.get(usize::from(position)).zip(self.readers.get(usize::from(position)));
            found.is_some_and(|(exchange, &reader)| {
                matches!(reader, Reader::Scan(reader) if reader.asks_the_site())
                    && exchange.response().is_none_or(|response| response.is_unanswered(self.start.edition, reader))
            })
        };
        let terms = self.start.inputs.scan.as_ref().and_then(|plan| plan.signup.as_ref());
        checked.verdict.result == CheckResult::Unmeasured
            && match checked.scorecard {
                Scorecard::Manifest => true,
                Scorecard::Signup if terms.is_some_and(|terms| terms.refused.is_some()) => true,
                _ => checked.sources.iter().any(went_unanswered),
            }
    }

    /// `unanswered` is set if the procedure treated the exchange as unanswered, and gives the reason.
    fn cite(&self, position: u8, unanswered: Option<&str>) -> Option<Cited> {
        let at = usize::from(position);
        let (exchange, mark) = (self.answers.exchanges.get(at)?, self.marks.exchanges.get(at)?);
        let reader = *self.readers.get(at)?;
        let (answer, says) = wording::summary(self.start.edition, exchange, reader, unanswered);
        let Request { method, url, .. } = &exchange.request;
        let brief = |text: &str| match self.start.edition.has(Change::SealingBudget) && text.len() > MAX_CITED {
            true => format!("{}…", clip(text, MAX_CITED)),
            false => text.to_owned(),
        };
        Some(Cited {
            address: mark.address,
            answer,
            method: *method,
            place: brief(&exchange.place),
            says,
            seq: mark.seq,
            status: exchange.response().map(|response| response.status),
            url: brief(reader.sent_url(url)),
        })
    }

    /// The longest wait that a server asked for.
    fn retry_after(&self) -> u64 {
        let read = self.answers.exchanges.iter().zip(self.readers);
        let edition = self.start.edition;
        let responses = read.filter_map(|(one, &reader)| {
            one.response().filter(|one| one.is_unanswered(edition, reader) || one.is_walled_page(edition, reader))
        });
        responses.filter_map(|response| response.headers.retry_after(self.start.started_at)).max().unwrap_or(0)
    }
}
