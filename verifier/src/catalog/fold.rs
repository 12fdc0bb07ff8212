//! The fold over the log: what each record does to the catalog, and when a record is not allowed.

use std::collections::BTreeMap;
use std::sync::Arc;

use sealgrade_log::chain::Mark;
use sealgrade_log::hand_over::HandOver;
use sealgrade_log::{Digest, Time};
use sealgrade_method::asking::inputs::Plan;
use sealgrade_method::policy::Pinned;
use sealgrade_method::replay::{Concluded, ProbeStart};
use sealgrade_method::scorecard::{Rubric, Rubrics};
use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::listing::{Declared, Scorecard, Slug};
use serde::{Deserialize, Serialize};

use super::sharing::Sites;
use super::withholding::Unnamed;
use super::{Correction, Entry, Gap, NoPin};
use crate::record::{Admission, Delisting, Pausing, Pin, ReleaseSeal, Resuming, UnderWay};
use crate::redaction::{Owner, Redaction, RedactionError};
use crate::replies::{Company, Refusal, Reply, SealContext};
use crate::vendor_run::Bundle;

/// An audit holds every entry and company. A store loads only those that the next record [touches](Event::touches).
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Catalog {
    pub policy: Option<Arc<Pinned>>,
    pub rubrics: Rubrics,
    /// The highest of any record so far.
    pub edition: Edition,
    /// Oldest first.
    pub hand_overs: Vec<HandOver>,
    /// The last release, and when it was sealed.
    pub last_release: Option<(Digest, Time)>,
    /// The probes that the last release named, by slug.
    #[serde(default)]
    pub under_way: Vec<UnderWay>,
    /// By domain.
    pub companies: BTreeMap<String, Company>,
    /// In a state file, each has a line of its own. [`Self::load`] adds one.
    #[serde(skip)]
    pub entries: BTreeMap<Slug, Entry>,
    #[serde(skip)]
    pub(super) sites: Sites,
    /// Empty wherever a log may end.
    #[serde(skip)]
    pub(super) unnamed: Unnamed,
}

/// One record, or all of a probe's.
pub enum Event {
    Policy(Arc<Pinned>),
    Scorecard(Box<Rubric>),
    HandOver(Box<HandOver>),
    Listing(Admission),
    Delist(Delisting),
    Pause(Pausing),
    Resume(Resuming),
    Pin(Pin),
    Reply(Box<Reply>),
    Release(Box<ReleaseSeal>),
    /// With what its replay came to.
    Probe(Box<ProbeStart>, Box<Concluded>),
    Gap(Box<Gap>),
    Redaction(Box<Redaction>),
}

/// Where an event lies in the log.
#[derive(Clone, Copy)]
pub struct Place<'p> {
    pub origin: &'p str,
    /// The address of the record before it.
    pub after: Option<Digest>,
    pub first: Mark,
    /// When its last record was sealed.
    pub ended_at: Time,
}

/// The entries that an event may read or change.
pub enum Touched<'e> {
    Nothing,
    Listing(&'e Slug),
    /// The listing's own, and the last of its site's other listings in the order of their scans and slugs.
    Admitted(&'e Declared),
    /// The listing's own, and all the others of its site.
    SiteOf(&'e Slug),
    ListingsOf(&'e str),
    All,
}

/// Why a record cannot come at this point of the log.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("the record is out of place: a log begins with a policy")]
    NoPolicy,
    #[error("the edition of the method may never decrease: expected {expected} or later, found {found}")]
    EditionFalls { expected: Edition, found: Edition },
    #[error("the key hand-over was signed for a different history: expected it to follow {expected}, found {found}")]
    HandOverMoved { expected: Digest, found: Digest },
    #[error("the listing {0} is not admitted at this point of the log")]
    NotAdmitted(Slug),
    #[error("the listing {0} was probed while it was paused")]
    Paused(Slug),
    #[error("the listing {0} is resumed, and is not paused at this point of the log")]
    NotPaused(Slug),
    #[error("the listing {0} cannot be pinned: {1}")]
    Pin(Slug, NoPin),
    #[error("the reply could not have been admitted: {0}")]
    Reply(Box<Refusal>),
    #[error(transparent)]
    Redaction(RedactionError),
    #[error("the listing {0} was probed after it was withheld")]
    ListingWithheld(Slug),
    #[error("the probe's start is impossible: expected a time from {earliest} to {latest}, found {found}")]
    StartTime { earliest: Time, latest: Time, found: Time },
    #[error(
        "the release cannot name this probe of {0} as under way: each listing must appear once, in order, with a start \
         time in the last hour that the previous release allows"
    )]
    UnderWay(Slug),
    #[error("the scan is for the scorecard {0}, which has no policy at this point of the log")]
    NoRubric(Scorecard),
    #[error("the scan's checks are not those of its listing's scorecards, as the policies in force name them")]
    OtherChecks,
}

impl Event {
    /// The entries that it touches, and the domains of the companies that it does.
    pub fn touches(&self) -> (Touched<'_>, Vec<&str>) {
        match self {
            Self::Policy(_) | Self::Scorecard(_) => (Touched::All, Vec::new()),
            Self::HandOver(_) | Self::Release(_) => (Touched::Nothing, Vec::new()),
            Self::Listing(Admission { listing, .. }) => {
                (Touched::Admitted(listing), listing.domains.iter().map(String::as_str).collect())
            }
            Self::Delist(Delisting { slug, .. })
            | Self::Pause(Pausing { slug, .. })
            | Self::Resume(Resuming { slug })
            | Self::Pin(Pin { slug }) => (Touched::Listing(slug), Vec::new()),
            Self::Reply(reply) => {
                let of_domain = || reply.domain().map_or(Touched::Nothing, Touched::ListingsOf);
                (reply.slug().map_or_else(of_domain, Touched::Listing), reply.domain().into_iter().collect())
            }
            Self::Probe(start, _) if start.inputs.scan.is_some() => (Touched::SiteOf(&start.slug), Vec::new()),
            Self::Probe(start, _) => (Touched::Listing(&start.slug), Vec::new()),
            // Only a fold over the whole log can apply these.
            Self::Gap(_) | Self::Redaction(_) => (Touched::All, Vec::new()),
        }
    }

    /// The one listing that it is about.
    pub fn slug(&self) -> Option<&Slug> {
        match (self, self.touches().0) {
            (Self::Gap(gap), _) => gap.owner.slug(),
            (Self::Redaction(redaction), _) => redaction.slug.as_ref(),
            (_, Touched::Listing(slug) | Touched::SiteOf(slug) | Touched::Admitted(Declared { slug, .. })) => {
                Some(slug)
            }
            _ => None,
        }
    }
}

impl Catalog {
    /// After an error the catalog may be half changed, and must be dropped.
    pub fn apply(&mut self, event: Event, place: Place) -> Result<(), RecordError> {
        let (at, about) = (place.first.at, event.slug().cloned());
        match event {
            Event::Policy(policy) => {
                self.entries.values_mut().for_each(|entry| entry.regrade(&policy, at));
                self.policy = Some(policy);
            }
            _ if self.policy.is_none() => return Err(RecordError::NoPolicy),
            Event::Scorecard(rubric) => {
                self.entries.values_mut().for_each(|entry| entry.rescore(&rubric, at));
                self.rubrics.pin(*rubric);
            }
            // Its signatures are checked with the checkpoint, in `release.json`, which must list this same hand-over.
            Event::HandOver(hand_over) if place.after == Some(hand_over.after) => self.hand_overs.push(*hand_over),
            Event::HandOver(hand_over) => {
                let expected = place.after.unwrap_or(place.first.address);
                return Err(RecordError::HandOverMoved { expected, found: hand_over.after });
            }
            Event::Listing(admission) => self.admit(admission, place.first),
            Event::Delist(Delisting { reason, slug }) => listed(&mut self.entries, &slug)?.delist(reason, at),
            Event::Pause(Pausing { reason, slug }) => listed(&mut self.entries, &slug)?.pause(reason, at),
            Event::Resume(Resuming { slug }) => match listed(&mut self.entries, &slug)? {
                entry if entry.paused.is_some() => entry.resume(at),
                _ => return Err(RecordError::NotPaused(slug)),
            },
            Event::Pin(Pin { slug }) => {
                let pinned = listed(&mut self.entries, &slug)?.pin(&self.rubrics, at);
                // The score that earned it may rest on a stub, of this listing or of one that shared a scan with it.
                if let Err(refusal) = pinned
                    && !(self.awaits_redaction(&slug) || self.may_lack_a_scan())
                {
                    return Err(RecordError::Pin(slug, refusal));
                }
            }
            Event::Release(seal) => self.apply_release(*seal, at)?,
            Event::Reply(reply) => self.apply_reply(&reply, place)?,
            Event::Probe(start, concluded) => self.apply_probe(*start, *concluded, place)?,
            Event::Gap(gap) => self.apply_gap(*gap, place)?,
            Event::Redaction(redaction) => self.apply_redaction(&redaction, place)?,
        }
        about.iter().for_each(|slug| self.index(slug));
        Ok(())
    }

    fn admit(&mut self, mut admission: Admission, mark: Mark) {
        let listing = admission.listing.clone();
        if let Some(text) = admission.correction.take() {
            self.edition = self.edition.max(Change::Corrections.since());
            if let Some(entry) = self.entries.get_mut(&listing.slug) {
                entry.correct(Correction { at: mark.at, text });
                // It is no new revision, so the vendor keeps its scores and its replies. A probe that is under way is
                // dropped all the same, since a redaction could later make an admission of this record.
                if entry.is_listed_as(admission.revision) {
                    entry.touched_at = mark.at;
                    return;
                }
            }
        }
        let mut before = self.entries.remove(&listing.slug);
        if self.edition.has(Change::LastingPages) {
            before.iter_mut().for_each(Entry::remember_pages);
        }
        let mut entry = Entry::admit(before, admission, mark);
        for domain in &listing.domains {
            entry.see_claim(domain, self.companies.get(domain).and_then(Company::claim));
        }
        self.share_with_newcomer(&mut entry);
        self.entries.insert(listing.slug.clone(), entry);
    }

    fn apply_reply(&mut self, reply: &Reply, place: Place) -> Result<(), RecordError> {
        // Until a stub's redaction comes, a withheld claim may be by any key, and a withheld listing may have any domain.
        let is_unknown = |entry: &Entry| {
            entry.revision.withheld && self.unnamed.contains_key(&Owner::Listing(entry.revision.listing.slug.clone()))
        };
        if reply.domain().is_some_and(|domain| self.unnamed.contains_key(&Owner::Domain(domain.to_owned())))
            || reply.slug().and_then(|slug| self.entries.get(slug)).is_some_and(is_unknown)
        {
            return Ok(());
        }
        let has_domain = |entry: &&mut Entry| {
            is_unknown(entry) || entry.revision.listing.domains.iter().any(|own| Some(own.as_str()) == reply.domain())
        };
        let mut subjects: Vec<_> = match reply.slug() {
            Some(slug) => self.entries.get_mut(slug).and_then(Entry::subject).into_iter().collect(),
            None => self.entries.values_mut().filter(has_domain).filter_map(Entry::subject).collect(),
        };
        let mut nobody = Company::default();
        let company = reply.domain().map_or(&mut nobody, |domain| self.companies.entry(domain.to_owned()).or_default());
        let context = SealContext { origin: place.origin, mark: place.first };
        match reply.apply(context, company, &mut subjects) {
            Err(Refusal::NoCard(slug)) if self.awaits_redaction(&slug) => {}
            applied => applied.map_err(|refusal| RecordError::Reply(Box::new(refusal)))?,
        }
        // A vendor's program may be older than the operator's, and its run moves no letter. So any edition is allowed.
        if let Reply::VendorRun(run) = reply
            && let Ok(bundle) = Bundle::parse(&run.bundle)
        {
            self.edition = self.edition.max(bundle.start.edition);
        }
        Ok(())
    }

    fn apply_probe(&mut self, start: ProbeStart, concluded: Concluded, place: Place) -> Result<(), RecordError> {
        self.check_start(&start, place)?;
        let policy = self.policy.clone().ok_or(RecordError::NoPolicy)?;
        if let Concluded::Scan(Some(scan)) = &concluded {
            self.share_scan(&start.slug, scan, &policy.times, place.ended_at);
        }
        listed(&mut self.entries, &start.slug)?.take_in(concluded, &policy, place.ended_at);
        self.edition = start.edition;
        Ok(())
    }

    /// Checks that this probe or scan may come here.
    pub(super) fn check_start(&mut self, start: &ProbeStart, place: Place) -> Result<(), RecordError> {
        // Otherwise an operator could choose, for each vendor, the edition that suits it.
        if start.edition < self.edition {
            return Err(RecordError::EditionFalls { expected: self.edition, found: start.edition });
        }
        let by_releases = self.earliest_start(&start.slug, start.started_at);
        let awaits_redaction = self.awaits_redaction(&start.slug);
        let entry = listed(&mut self.entries, &start.slug)?;
        if entry.paused.is_some() {
            return Err(RecordError::Paused(start.slug.clone()));
        }
        if entry.revision.withheld && !awaits_redaction {
            return Err(RecordError::ListingWithheld(start.slug.clone()));
        }
        let earliest = by_releases.map_or(entry.touched_at, |at| at.max(entry.touched_at));
        if !(earliest..=place.first.at).contains(&start.started_at) {
            return Err(RecordError::StartTime { earliest, latest: place.first.at, found: start.started_at });
        }
        match start.inputs.scan.as_ref().filter(|_| !entry.revision.withheld) {
            Some(plan) => check_plan(plan, start.edition, &entry.revision.listing, &self.rubrics),
            None => Ok(()),
        }
    }
}

/// A scan that left a check out could hide a failure, and one that added `signup` would act without permission.
fn check_plan(plan: &Plan, edition: Edition, listing: &Declared, rubrics: &Rubrics) -> Result<(), RecordError> {
    let named = listing.scorecards();
    let added = plan.checks.keys().filter(|scorecard| may_be_added(**scorecard, edition));
    let expected = rubrics.checks(&named.iter().chain(added).copied().collect::<Vec<_>>());
    if named.is_empty() || plan.checks != expected.map_err(RecordError::NoRubric)? {
        return Err(RecordError::OtherChecks);
    }
    Ok(())
}

/// Whether a scan may run this scorecard for the site's other listings, though its own listing does not name it.
pub fn may_be_added(scorecard: Scorecard, edition: Edition) -> bool {
    edition.has(Change::SharedScans) && scorecard != Scorecard::Signup
}

pub(super) fn listed<'e>(entries: &'e mut BTreeMap<Slug, Entry>, slug: &Slug) -> Result<&'e mut Entry, RecordError> {
    let entry = entries.get_mut(slug).filter(|entry| entry.delisted.is_none());
    entry.ok_or_else(|| RecordError::NotAdmitted(slug.clone()))
}
