//! Verifies a release against a key that came from elsewhere: the checkpoint, every record's seal, every probe's
//! replay, and every file that the log determines. Nothing in the release is taken on trust.

mod age;
mod audit;
pub mod card;
mod demands;
mod derived;
mod difference;
mod fault;
mod folds;
mod inventory;
mod probes;
mod report;
mod runs;
mod signed;
mod state;
mod stubs;
mod verdict;

use sealgrade_log::chain::Head;
use sealgrade_log::check::files::Files;
use sealgrade_log::check::{Lines, LogProblem, Seals};
use sealgrade_log::checkpoint::Checkpoint;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::tree::Tree;
use sealgrade_log::witness::WitnessKey;
use sealgrade_log::{Digest, Time, layout};
use sealgrade_method::policy::Pinned;
use sealgrade_model::listing::Slug;

pub use self::age::Age;
pub use self::audit::{Audit, MAX_PROBE_RECORDS, MAX_RUN};
pub use self::demands::{DemandError, Demands};
pub use self::fault::{COPYING_HELP, Fault, Problem, VerifyError};
pub use self::report::{Counts, Readings, RedactionReport, Report};
use self::signed::Signed;
pub use self::signed::Witnessed;
pub use self::state::{State, StateError};
use self::stubs::Gates;
pub use self::verdict::{Failed, Passed};
use crate::catalog::{Entry, RecordError};
use crate::record::SiteStatement;
use crate::redaction::RedactionError;
use crate::release::{Heading, Manifest, Twin};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The operator's key. If `None`, no signature is checked, and verification shows only that the release is
    /// consistent with its own log.
    pub key: Option<&'a VerifierKey>,
    /// Accept every policy. For tools that display a release instead of auditing it.
    pub any_policy: bool,
    /// The policies to accept. If empty, those that this project has shipped are accepted.
    pub policies: &'a [Digest],
    /// An older release, which this one must extend.
    pub since: Option<&'a dyn Files>,
    /// The private bodies, each named by its hex digest.
    pub evidence: Option<&'a dyn Files>,
    pub witnesses: &'a [WitnessKey],
    /// How many of the witnesses must have cosigned.
    pub quorum: usize,
    /// The auditor's clock. Without it, no age is stated or demanded.
    pub now: Option<Time>,
    /// How old the release may be, in seconds.
    pub max_age: Option<u64>,
}

pub struct Verified {
    pub report: Report,
    /// The state folded from the whole log.
    pub audit: Audit,
    /// The policy in force.
    pub policy: Pinned,
}

impl<'a> Options<'a> {
    pub fn new(key: &'a VerifierKey) -> Self {
        Self { any_policy: false, ..Self::for_reading(Some(key)) }
    }

    /// For reading a release rather than auditing it: any policy will do, and the key may be unknown.
    pub fn for_reading(key: Option<&'a VerifierKey>) -> Self {
        Self {
            key,
            any_policy: true,
            policies: &[],
            since: None,
            evidence: None,
            witnesses: &[],
            quorum: 0,
            now: None,
            max_age: None,
        }
    }

    /// The age of a release that was sealed at `as_of`, unless it is beyond `max_age`.
    fn check_age(&self, as_of: Time) -> Result<Option<Age>, VerifyError> {
        let age = self.now.map(|now| Age::of(as_of, now));
        let checked = age.zip(self.max_age).map_or(Ok(()), |(age, max_age)| age.check(max_age));
        checked.map(|()| age).map_err(|problem| problem.in_file(layout::CHECKPOINT))
    }
}

impl Verified {
    pub fn heading(&self) -> Heading<'_> {
        Heading {
            origin: &self.report.origin,
            as_of: self.report.as_of,
            policy: &self.policy,
            rubrics: &self.audit.catalog.rubrics,
        }
    }

    pub fn site(&self) -> Option<&SiteStatement> {
        self.audit.site.as_ref()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Slug, &Entry)> {
        self.audit.catalog.entries.iter()
    }

    /// The cards derived from the log, in the order of their slugs.
    pub fn twins(&self) -> impl Iterator<Item = Twin<'_>> {
        self.entries().filter_map(|(slug, entry)| Twin::of(slug, entry, self.heading()))
    }
}

pub fn verify(files: &dyn Files, options: Options) -> Result<Verified, VerifyError> {
    resume(files, options, None)
}

/// Resumes an earlier audit, and reads only the records added since. If a record that it read has been withheld, the whole
/// log is read again, so that nothing is kept of that record.
pub fn resume(files: &dyn Files, options: Options, state: Option<State>) -> Result<Verified, VerifyError> {
    let signed = Signed::read(files, options)?;
    let checkpoint = &signed.checkpoint;
    let since = options.since.map(|older| signed.older(older)).transpose()?;
    let (audited, audit) = state.map(|state| state.open(options)).unzip();
    let mut audit = audit.flatten().unwrap_or_default();
    if let Some(audited) = audited.as_ref().filter(|audited| audited.origin != checkpoint.origin) {
        return Err(VerifyError::OtherLog { audited: audited.origin.clone(), origin: checkpoint.origin.clone() });
    }
    let older: Vec<&Checkpoint> = since.iter().chain(&audited).collect();
    let (resumed_at, gates, mut read_again) = (audit.counts.records, Gates::of(&audit.catalog), false);
    let manifest = loop {
        match read_log(files, options, &signed, &older, &mut audit)? {
            Some(manifest) => break manifest,
            None => (audit, read_again) = (Audit::default(), true),
        }
    };
    if read_again {
        gates.check_kept(&audit.catalog)?;
    }
    if let Some((files, older)) = options.since.zip(since.as_ref()) {
        stubs::check_against(files, older.size, &audit.withheld)?;
    }
    let policy = audit.conclude(options)?.clone();
    let as_of = audit.head.at().ok_or_else(|| Problem::Log(LogProblem::Missing).in_file(layout::segment(0)))?;
    let heading = Heading { origin: &checkpoint.origin, as_of, policy: &policy, rubrics: &audit.catalog.rubrics };
    let (inventory, cards) = rayon::join(
        // The limit on files depends on the log's size, which was not verified until now.
        || inventory::take(files, checkpoint.size, &manifest),
        || derived::check_cards(files, &audit, heading, &signed),
    );
    let inventory = inventory?;
    derived::check_policies(files, &audit, &inventory)?;
    cards?;
    audit.check_outlines()?;
    let extends = older.iter().map(|older| older.size).max();
    let report = Report::new(&audit, signed, as_of, policy.digest(), inventory).beside(resumed_at, extends);
    Ok(Verified { report: Report { read_again, age_seconds: options.check_age(as_of)?, ..report }, audit, policy })
}

/// Takes `audit` to the end of the log. `None` if the records that it has already read are no longer as it read them,
/// which cannot be so for an audit that has read none.
fn read_log(
    files: &dyn Files,
    options: Options,
    signed: &Signed,
    older: &[&Checkpoint],
    audit: &mut Audit,
) -> Result<Option<Manifest>, VerifyError> {
    let (checkpoint, audited) = (&signed.checkpoint, audit.head.size());
    let mut seals = Seals::new(files, checkpoint, older, audit.head.clone(), audit.tree.clone())?;
    let (mut lines, stubs) = Lines::resuming(files, &audit.head, checkpoint.size)?;
    let known = audit.withheld.range(audited / layout::SEGMENT * layout::SEGMENT..audited);
    if !known.map(|(seq, record)| (*seq, record.stub)).eq(stubs) {
        return Ok(None);
    }
    let names_an_audited_record = |fault: &Fault| matches!(fault.problem, Problem::Record(RecordError::Redaction(RedactionError::NotWithheld(seq))) if seq < audited);
    let outcome = signed.parse_manifest().and_then(|manifest| {
        audit.follow(&mut lines, &mut seals, options)?;
        Ok(manifest)
    });
    let manifest = match outcome {
        Err(VerifyError::Refused(fault)) if names_an_audited_record(&fault) => return Ok(None),
        // Advise an upgrade only if the unsupported content really is signed, so check the rest of the chain first.
        // Unsigned content is a forgery and must be refused.
        Err(upgrade @ VerifyError::Unsupported(_)) => {
            seals.follow_the_rest(&mut lines)?;
            finish(&mut seals, audit, signed)?;
            return Err(upgrade);
        }
        outcome => outcome?,
    };
    (audit.head, audit.tree) = finish(&mut seals, audit, signed)?;
    Ok(Some(manifest))
}

/// Checks that the log ends at the signed root, with a record that seals this `release.json`.
fn finish(seals: &mut Seals, audit: &Audit, signed: &Signed) -> Result<(Head, Tree), VerifyError> {
    let end = seals.finish()?;
    let seq = signed.checkpoint.size.saturating_sub(1);
    match (seals.last_record(), audit.last_release()) {
        // The log has not grown since the earlier audit, which has seen that it ends with a release.
        (None, Some(sealed)) => signed::check_digest(sealed, signed.release)?,
        (last, _) => {
            let (kind, body) = last.unwrap_or_default();
            signed::check_seal(kind, body, seq, signed.release)?;
        }
    }
    Ok(end)
}
