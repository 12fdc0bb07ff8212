//! A card's JSON twin.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use sealgrade_log::canonical::{self, CanonicalError};
use sealgrade_log::{Digest, Time, is_default};
use sealgrade_method::asking::notes::NoteKind;
use sealgrade_method::cited::{Cited, Span};
use sealgrade_method::policy::{Grade, Letter, Outcome, Pinned, Policy, Rule, Step};
use sealgrade_method::probe::findings::{Finding, Reachability};
use sealgrade_method::scorecard::Score;
use sealgrade_method::wording::{self, Caveat};
use sealgrade_model::edition::{self, Edition};
use sealgrade_model::guard::Network;
use sealgrade_model::http::Method;
use sealgrade_model::listing::{self, DeclaredInterface, Scorecard, Slug};
use serde::Serialize;

use super::{Heading, ScanFacts, ScanTwin};
use crate::catalog::{Change, Correction, Entry, Paused, Settled};
use crate::redaction::Redacted;
use crate::replies::ShownReplies;

const FORMAT: &str = "sealgrade.card/1";

/// One vendor's card for one job.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Twin<'a> {
    /// When the letter last changed.
    pub changed_at: Time,
    /// Present from when the operator says that this card is its own mistake, until the next probe settles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<&'a Correction>,
    pub digests: Digests,
    /// The vendor's page that states the graded interface. Absent when `endpoint` is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub docs_url: Option<&'a str>,
    pub domains: &'a [String],
    /// The edition of the method that its probe ran under. Absent for edition 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub edition: Edition,
    /// Where the graded interface takes the job. Absent for an F, and for edition 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub endpoint: Option<Endpoint<'a>>,
    /// The exchanges that this card cites, in the order of the log.
    pub exchanges: Vec<&'a Cited>,
    #[schemars(extend("const" = FORMAT))]
    pub format: &'static str,
    /// Compare this with your own clock; `stale` is only as of the release.
    pub fresh_until: Time,
    /// Its letters, oldest first.
    pub history: &'a [Change],
    /// The id of the interface whose path stands. Null for an F.
    pub interface: Option<&'a str>,
    /// How many probes of this listing were interrupted. They decide nothing.
    pub interrupted: u32,
    /// What an agent gets done, in the listing's words.
    pub job: &'a str,
    /// Shared by vendors that do the same job.
    pub job_key: Option<&'a str>,
    pub job_status: JobStatus,
    pub label: Label,
    pub letter: Letter,
    /// What the letter means, in the policy's words, with what this card assumed or did not assess.
    pub meaning: Cow<'a, str>,
    pub network: Network,
    /// What the probe noticed and did not hold against the vendor.
    pub notes: Vec<NoteView<'a>>,
    /// The name of the log.
    pub origin: &'a str,
    /// The other interfaces.
    pub paths: Vec<PathView<'a>>,
    /// Set while the operator has stopped probing it. The card then goes stale in time.
    pub paused: Option<&'a Paused>,
    /// When the probe that this card rests on began.
    pub probed_at: Time,
    pub product: Option<&'a str>,
    pub records: Records,
    /// The redactions of this listing's records, oldest first. The card rests on no withheld record.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub redactions: &'a [Redacted],
    pub replies: ShownReplies,
    /// Absent, like `scorecards`, until the listing's site has been scanned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scan: Option<ScanFacts>,
    /// They change neither a step nor the letter. The exchanges that they cite are in the scan's own twin.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scorecards: BTreeMap<Scorecard, Score<'a>>,
    /// The requests that stayed unanswered for so long that they read as absent.
    pub silent: Vec<SilentView<'a>>,
    pub slug: &'a Slug,
    /// The release was made after `fresh_until`.
    pub stale: bool,
    /// All six, in order.
    pub steps: [StepView<'a>; 6],
    /// The listing has been admitted again since this probe.
    pub superseded: bool,
    /// A later probe that did not settle, if the latest did not.
    pub unsettled: Option<Unsettled<'a>>,
    pub vendor: &'a str,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Digests {
    /// Of the policy that gave the letter.
    pub policy: Digest,
    /// Of the twin's canonical JSON without this member and `release`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projection: Option<Digest>,
    /// Absent where the twin is part of no release, as from `sealgrade check`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<Digest>,
    /// Of the listing that was probed.
    pub revision: Digest,
}

/// An interface as its listing spells it, placeholders included. A member is null where its kind has none.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Endpoint<'a> {
    pub kind: listing::Kind,
    pub method: Option<Method>,
    /// The URL of its OpenAPI document.
    pub openapi: Option<&'a str>,
    /// For `spec`: the job's path in that document.
    pub path: Option<&'a str>,
    /// For `mcp`: the tool that does the job.
    pub tool: Option<&'a str>,
    /// For `http` and `mcp`: where the request goes.
    pub url: Option<&'a str>,
}

/// Where the card's own records lie in the log, by `seq`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize, JsonSchema)]
pub struct Records {
    pub listing: u64,
    pub probe: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobStatus {
    Reachable,
    NoInterface,
    /// The vendor has run it, with a key of its own.
    Verified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Probed,
    VendorRunVerified,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "GradedStep")]
pub struct StepView<'a> {
    /// What a person must do. Empty where no person acts.
    pub acts: &'a [String],
    /// The addresses of the records that show it, the most telling first.
    pub evidence: Vec<Digest>,
    pub outcome: Outcome,
    pub reason: &'a str,
    /// The id of the policy's rule that fired.
    pub rule: &'a str,
    pub step: Step,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Path")]
pub struct PathView<'a> {
    /// The record that its standing rests on.
    pub evidence: Option<Digest>,
    pub interface: &'a str,
    pub kind: listing::Kind,
    /// Null where it is set aside.
    pub letter: Option<Letter>,
    pub reason: &'static str,
    #[serde(rename = "standing")]
    pub reachability: Reachability,
    /// Empty unless it is reachable.
    pub steps: Vec<StepView<'a>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Note")]
pub struct NoteView<'a> {
    pub evidence: Option<Digest>,
    pub interface: Option<&'a str>,
    pub kind: NoteKind,
    /// It may quote the vendor's text.
    pub text: Cow<'static, str>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Silent")]
pub struct SilentView<'a> {
    pub evidence: Option<Digest>,
    pub place: &'a str,
    pub since: Time,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Unsettled<'a> {
    pub at: Time,
    pub reason: &'a str,
}

impl<'a> Twin<'a> {
    /// `None` for a listing that is pending or delisted. The twin has neither a projection nor a release digest yet.
    pub fn of(slug: &'a Slug, entry: &'a Entry, heading: Heading<'a>) -> Option<Self> {
        let (settled, revision, policy) = (entry.settled.as_ref()?, entry.graded(), heading.policy);
        let (best, grade) = settled.best(policy);
        let mut citing = Citing { settled, policy, used: BTreeSet::new() };
        let others = settled.interfaces.iter().filter(|finding| best.is_none_or(|best| best.id != finding.id));
        let paths = others.map(|finding| citing.path(finding)).collect();
        let notes = settled.notes.iter().map(|note| NoteView {
            evidence: citing.address(note.exchange),
            interface: note.interface.as_deref(),
            kind: note.kind,
            text: wording::note(settled.edition, note),
        });
        let notes = notes.collect();
        let silent = settled.silent.iter().map(|one| SilentView {
            evidence: citing.address(one.exchange),
            place: &one.place,
            since: one.since,
        });
        let silent = silent.collect();
        let steps = citing.steps(best, &grade);
        let fresh_until = settled.at.plus_seconds(policy.times.fresh_for.into());
        let listing = &revision.listing;
        let graded = best
            .filter(|_| settled.edition.has(edition::Change::NamedEndpoint))
            .and_then(|best| listing.interface(&best.id));
        let mut twin = Self {
            changed_at: entry.history.last().map_or(settled.at, |change| change.at),
            correction: entry.open_correction(),
            digests: Digests { policy: policy.digest(), projection: None, release: None, revision: revision.digest },
            docs_url: graded.map(|interface| interface.source.as_str()),
            domains: &listing.domains,
            edition: settled.edition,
            endpoint: graded.map(Endpoint::from),
            exchanges: citing.used.into_iter().filter_map(|position| settled.cited(position)).collect(),
            format: FORMAT,
            fresh_until,
            history: &entry.history,
            interface: best.map(|finding| finding.id.as_str()),
            interrupted: entry.interrupted,
            job: &listing.job,
            job_key: listing.job_key.as_deref(),
            job_status: if best.is_some() { JobStatus::Reachable } else { JobStatus::NoInterface },
            label: Label::Probed,
            letter: grade.letter,
            meaning: policy.meaning(grade.letter).into(),
            network: settled.network,
            notes,
            origin: heading.origin,
            paths,
            paused: entry.paused.as_ref(),
            probed_at: settled.at,
            product: listing.product.as_deref(),
            records: Records { listing: revision.admitted.seq, probe: settled.records },
            redactions: &entry.redactions,
            replies: ShownReplies::default(),
            scan: None,
            scorecards: BTreeMap::new(),
            silent,
            slug,
            stale: heading.as_of > fresh_until,
            steps,
            superseded: entry.superseded.is_some(),
            unsettled: entry
                .latest
                .as_ref()
                .and_then(|latest| Some(Unsettled { at: latest.at, reason: latest.unsettled.as_deref()? })),
            vendor: &listing.vendor,
        };
        twin.meaning = wording::meaning(settled.edition, policy.meaning(grade.letter), twin.caveat());
        twin.show_scan(ScanTwin::of(slug, entry, heading));
        Some(twin.with_replies(entry.replies.shown(revision.digest, settled.at, heading.as_of)))
    }

    /// Its product's name, or else its vendor's.
    pub fn name(&self) -> &'a str {
        self.product.unwrap_or(self.vendor)
    }

    /// What the letter means, for a person to read. Unlike `meaning`, it has its caveat on a card of edition 1 too.
    pub fn headline(&self, policy: &'a Policy) -> Cow<'a, str> {
        wording::meaning(Edition::CURRENT, policy.meaning(self.letter), self.caveat())
    }

    fn caveat(&self) -> Option<Caveat> {
        let interface = self.interface?;
        let is_assumed = |note: &NoteView| note.kind == NoteKind::KeyAssumed && note.interface == Some(interface);
        let needs_nobody = self.steps.iter().all(|step| step.acts.is_empty());
        let is_pay_open = self.steps[Step::Pay as usize].outcome == Outcome::NotAssessed;
        let assumed = self.notes.iter().any(is_assumed).then_some(Caveat::KeyAssumed);
        (needs_nobody && is_pay_open).then_some(Caveat::PayNotAssessed).or(assumed)
    }

    pub(crate) fn show_scan(&mut self, scan: Option<ScanTwin<'a>>) {
        (self.scan, self.scorecards) = scan.map_or_else(Default::default, |twin| (Some(twin.scan), twin.scorecards));
    }

    /// Attaches the vendor's replies. A verified vendor run changes the label and the job's status, and nothing else.
    pub(crate) fn with_replies(self, replies: ShownReplies) -> Self {
        let (label, job_status) = if replies.vendor_run.is_some() {
            (Label::VendorRunVerified, JobStatus::Verified)
        } else {
            (self.label, self.job_status)
        };
        Self { label, job_status, replies, ..self }
    }

    /// Computes the projection digest and stores it in `digests`.
    pub fn project(&mut self) -> Result<Digest, CanonicalError> {
        (self.digests.projection, self.digests.release) = (None, None);
        let projection = Digest::of(&canonical::to_vec(self)?);
        self.digests.projection = Some(projection);
        Ok(projection)
    }

    /// The bytes of the twin's file in a release.
    pub fn file(&mut self, projection: Digest, release: Digest) -> Result<Vec<u8>, CanonicalError> {
        (self.digests.projection, self.digests.release) = (Some(projection), Some(release));
        canonical::to_vec(self)
    }

    /// Same result as [`Self::project`] followed by [`Self::file`], but serializes the twin only once. The two
    /// encodings differ only in `digests`, so that member is patched in place.
    pub(crate) fn projection_and_file(&mut self, release: Digest) -> Result<(Digest, Vec<u8>), CanonicalError> {
        (self.digests.projection, self.digests.release) = (None, None);
        let (mut bytes, unstated) = (canonical::to_vec(self)?, canonical::to_vec(&self.digests)?);
        let projection = Digest::of(&bytes);
        // Only a time and a correction come before `digests`, and a quote in a text is escaped, so the first match is right.
        let Some(start) = memchr::memmem::find(&bytes, &unstated) else {
            return Ok((projection, self.file(projection, release)?));
        };
        (self.digests.projection, self.digests.release) = (Some(projection), Some(release));
        bytes.splice(start..start + unstated.len(), canonical::to_vec(&self.digests)?);
        Ok((projection, bytes))
    }

    pub fn exchange(&self, address: Digest) -> Option<&'a Cited> {
        self.exchanges.iter().copied().find(|cited| cited.address == address)
    }
}

/// Maps exchange positions in a probe to record addresses, and remembers which positions were cited.
struct Citing<'a> {
    settled: &'a Settled,
    policy: &'a Pinned,
    used: BTreeSet<u8>,
}

impl<'a> Citing<'a> {
    fn address(&mut self, position: Option<u8>) -> Option<Digest> {
        let address = self.settled.cited(position?)?.address;
        self.used.extend(position);
        Some(address)
    }

    fn path(&mut self, finding: &'a Finding) -> PathView<'a> {
        let grade = (finding.reachability == Reachability::Reachable).then(|| self.policy.grade(&finding.facts));
        PathView {
            evidence: self.address(finding.exchange),
            interface: &finding.id,
            kind: finding.kind,
            letter: grade.map(|grade| grade.letter).or(finding.reachability.is_no_interface().then_some(Letter::F)),
            reason: wording::reachability(self.settled.edition, finding.reachability),
            reachability: finding.reachability,
            steps: grade.map(|grade| self.steps(Some(finding), &grade).into()).unwrap_or_default(),
        }
    }

    fn steps(&mut self, finding: Option<&Finding>, grade: &Grade<'a>) -> [StepView<'a>; 6] {
        Step::ALL.map(|step| {
            let rule = grade.rules[step as usize];
            let positions = finding.map(|finding| evidence(finding, self.policy.rules(step), rule)).unwrap_or_default();
            let evidence = positions.into_iter().filter_map(|position| self.address(Some(position))).collect();
            StepView { acts: &rule.acts, evidence, outcome: rule.outcome, reason: &rule.reason, rule: &rule.id, step }
        })
    }
}

/// The positions of the exchanges that are evidence for the facts that `fired` tests. A rule that tests no facts fired
/// because the rule before it did not, so it uses that rule's evidence. If no rule yields any, the evidence is the
/// job's own request.
fn evidence(finding: &Finding, rules: &[Rule], fired: &Rule) -> Vec<u8> {
    let mut found = Vec::new();
    for rule in rules.iter().rev().skip_while(|rule| rule.id != fired.id) {
        for (_, position) in
            rule.when.keys().flat_map(|fact| finding.evidence.iter().filter(move |(shown, _)| shown == fact))
        {
            if !found.contains(position) {
                found.push(*position);
            }
        }
        if !found.is_empty() {
            return found;
        }
    }
    finding.exchange.into_iter().collect()
}

impl<'a> From<&'a DeclaredInterface> for Endpoint<'a> {
    fn from(DeclaredInterface { kind, method, openapi, path, tool, url, .. }: &'a DeclaredInterface) -> Self {
        let [openapi, path, tool, url] = [openapi, path, tool, url].map(Option::as_deref);
        Self { kind: *kind, method: *method, openapi, path, tool, url }
    }
}

impl fmt::Display for JobStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
