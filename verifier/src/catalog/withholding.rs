//! What withheld records do to the catalog (docs/format.md, "Redactions").
//!
//! A fold meets a stub first, and its redaction later. The records in between were sealed when the stub was still whole,
//! so a rule that would need its body is not applied to them. That cannot help a letter, because the redaction then
//! takes away all that could rest on the stub, and a log must not end before it has come.

use std::collections::{BTreeMap, BTreeSet};

use sealgrade_log::Time;
use sealgrade_method::replay::{Ending, ProbeStart};
use sealgrade_model::edition::Change;
use sealgrade_model::facts::Fact;
use sealgrade_model::listing::Slug;

use super::fold::listed;
use super::{Catalog, Entry, Place, RecordError, Scans};
use crate::record::{Kind, Revision};
use crate::redaction::{MAX_REASON, Owner, Redaction, RedactionError, Remains, WITHHELD, Withheld};

/// A run that cannot be read whole: it has stubs, or is a probe of a listing that is withheld.
pub struct Gap {
    /// The kind of its first record.
    pub kind: Kind,
    pub owner: Owner,
    pub remains: Remains,
    pub stubs: Vec<Withheld>,
    /// A probe's first record, and how its last says that it ended, unless those are withheld.
    pub start: Option<ProbeStart>,
    pub ending: Option<Ending>,
}

/// What a listing loses with a withheld record.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Loss {
    /// With its history and the state of the time rules.
    pub card: bool,
    pub scores: bool,
}

/// The stubs that no redaction has named yet, by their owners and their `seq`.
pub(super) type Unnamed = BTreeMap<Owner, BTreeMap<u64, Stub>>;

#[derive(Clone)]
pub(super) struct Stub {
    record: Withheld,
    loss: Loss,
    /// The company that sent it, if it is a reply.
    domain: Option<String>,
    /// The site whose listings may have shared it, if it may be of a scan.
    site: Option<String>,
}

impl Loss {
    /// `kind` is that of the run's first record, and `start` is that record if it opens a probe and is whole.
    pub fn of(kind: Kind, start: Option<&ProbeStart>) -> Self {
        match (kind, start.map(|start| start.inputs.scan.is_some())) {
            (Kind::Probe, Some(is_scan)) => Self { card: !is_scan, scores: is_scan },
            (Kind::Probe | Kind::Listing, _) => Self { card: true, scores: true },
            _ => Self::default(),
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self { card: self.card || other.card, scores: self.scores || other.scores }
    }
}

impl Catalog {
    /// The first stub that no redaction has named.
    pub fn first_unnamed_stub(&self) -> Option<u64> {
        self.unnamed.values().filter_map(|stubs| stubs.keys().next().copied()).min()
    }

    /// Whether the fold is between a stub of this listing and its redaction.
    pub(super) fn awaits_redaction(&self, slug: &Slug) -> bool {
        !self.unnamed.is_empty() && self.unnamed.contains_key(&Owner::Listing(slug.clone()))
    }

    /// Whether the fold is between any stub that may hide a scan and its redaction.
    pub(super) fn may_lack_a_scan(&self) -> bool {
        self.unnamed.values().flat_map(BTreeMap::values).any(|stub| stub.loss.scores)
    }

    pub(super) fn apply_gap(&mut self, gap: Gap, place: Place) -> Result<(), RecordError> {
        let Gap { kind, owner, remains, stubs, start, ending } = gap;
        let (loss, at) = (Loss::of(kind, start.as_ref()), place.first.at);
        let scanned = owner.slug().filter(|_| kind == Kind::Probe && loss.scores);
        let site = scanned.and_then(|slug| self.site_named_by(slug)).map(str::to_owned);
        for record in stubs {
            let stub = Stub { record, loss, domain: remains.domain.clone(), site: site.clone() };
            self.unnamed.entry(owner.clone()).or_default().insert(record.seq, stub);
        }
        let Owner::Listing(slug) = owner else { return Ok(()) };
        if let Some(digest) = remains.revision {
            let revision = Revision::withheld(slug.clone(), digest, place.first);
            let entry = Entry::with_revision(self.entries.remove(&slug), revision);
            self.entries.insert(slug, entry);
            return Ok(());
        }
        if let Some(start) = &start {
            self.check_start(start, place)?;
            self.edition = start.edition;
        }
        let entry = listed(&mut self.entries, &slug)?;
        match kind {
            Kind::Delist => entry.delist(WITHHELD.into(), at),
            Kind::Pause => entry.pause(WITHHELD.into(), at),
            Kind::Resume if entry.paused.is_none() => return Err(RecordError::NotPaused(slug)),
            Kind::Resume => entry.resume(at),
            Kind::Probe if entry.paused.is_some() => return Err(RecordError::Paused(slug)),
            Kind::Probe => {
                let is_counted = loss.card && !loss.scores && ending == Some(Ending::Interrupted);
                entry.interrupted = entry.interrupted.saturating_add(is_counted.into());
                entry.touched_at = place.ended_at;
            }
            // A withheld pin or reply is as if it had never been sealed.
            _ => {}
        }
        Ok(())
    }

    pub(super) fn apply_redaction(&mut self, redaction: &Redaction, place: Place) -> Result<(), RecordError> {
        if redaction.edition < self.edition {
            return Err(RecordError::EditionFalls { expected: self.edition, found: redaction.edition });
        }
        let (owner, stubs) = self.name_stubs(redaction).map_err(RecordError::Redaction)?;
        let (at, brief) = (place.first.at, redaction.in_brief(place.first.seq, place.first.at));
        self.edition = redaction.edition;
        for domain in stubs.iter().filter_map(|stub| stub.domain.clone()) {
            self.companies.entry(domain).or_default().refuse_until(at);
        }
        // Otherwise withholding a scan would bring back an older score for the listings that shared it.
        if redaction.edition.has(Change::SharedScans) {
            let sites: BTreeSet<_> = stubs.iter().filter_map(|stub| stub.site.as_deref()).collect();
            sites.into_iter().for_each(|site| self.forget_scans_of(site));
        }
        match owner {
            Owner::Listing(slug) => {
                let entry = self.entries.get_mut(&slug).ok_or(RecordError::NotAdmitted(slug))?;
                entry.lose(stubs.iter().map(|stub| stub.loss).fold(Loss::default(), Loss::and), &redaction.gates, at);
                entry.redactions.push(brief);
            }
            Owner::Domain(domain) => {
                self.companies.entry(domain.clone()).or_default().drop_claim();
                for entry in self.entries.values_mut().filter(|entry| entry.revision.listing.domains.contains(&domain))
                {
                    entry.see_claim(&domain, None);
                    entry.redactions.push(brief.clone());
                }
            }
        }
        Ok(())
    }

    /// Takes the redaction's stubs out of those that await one.
    fn name_stubs(&mut self, redaction: &Redaction) -> Result<(Owner, Vec<Stub>), RedactionError> {
        let Redaction { reason, records, .. } = redaction;
        if let Some(record) = records.iter().find(|record| !record.kind.may_be_withheld()) {
            return Err(RedactionError::Protected { seq: record.seq, kind: record.kind });
        }
        let is_in_order = !records.is_empty() && records.is_sorted_by(|one, next| one.seq < next.seq);
        let has_reason = !reason.trim().is_empty() && reason.len() <= MAX_REASON;
        let owner = redaction.owner().filter(|_| is_in_order && has_reason).ok_or(RedactionError::Malformed)?;
        let mut unnamed = self.unnamed.remove(&owner).unwrap_or_default();
        let named = records.iter().map(|record| match unnamed.remove(&record.seq) {
            Some(stub) if stub.record == *record => Ok(stub),
            Some(_) => Err(RedactionError::OtherStub(record.seq)),
            None => Err(RedactionError::NotWithheld(record.seq)),
        });
        let named = named.collect::<Result<_, _>>()?;
        self.unnamed.extend((!unnamed.is_empty()).then(|| (owner.clone(), unnamed)));
        Ok((owner, named))
    }
}

impl Entry {
    /// Every gate that the probes of this revision have seen, as a redaction states them.
    pub fn gates(&self) -> Vec<(usize, Fact)> {
        let (ids, card) = (self.interface_ids(), self.settled.as_ref().filter(|_| self.superseded.is_none()));
        let gates = self.confirmation.every_gate(card).into_iter();
        gates.filter_map(|(id, fact)| Some((ids.iter().position(|known| *known == id)?, fact))).collect()
    }

    /// The gates that stay until the next admission, whatever later probes see.
    pub(crate) fn lasting_gates(&self) -> impl Iterator<Item = &(String, Fact)> {
        self.confirmation.lasting_gates()
    }

    /// The time rules and the history look back over every probe, so even an old one takes the card with it.
    fn lose(&mut self, loss: Loss, gates: &[(usize, Fact)], at: Time) {
        if loss.card {
            let (ids, seen) = (self.interface_ids(), self.gates());
            let gates =
                gates.iter().chain(&seen).filter_map(|(position, fact)| Some((ids.get(*position)?.clone(), *fact)));
            self.confirmation = super::confirmation::Confirmation::with_gates(gates.collect());
            (self.settled, self.superseded, self.latest, self.history) = (None, None, None, Vec::new());
            (self.time_rules, self.awaits_probe_after_redaction) = (Default::default(), true);
        }
        if loss.scores {
            self.scans = Scans::default();
        }
        // A probe that is under way may have met the same text, so it can no longer be sealed. A delisted listing has
        // none, and keeps the time of its delisting.
        if loss != Loss::default() && self.delisted.is_none() {
            self.touched_at = at;
        }
    }

    fn interface_ids(&self) -> Vec<String> {
        let interfaces = self.revision.listing.resolve().into_iter().flat_map(|listing| listing.interfaces);
        interfaces.map(|interface| interface.id).collect()
    }
}
