//! What the check of one card proved, and what it did not. Every member but `not_proved` was derived from proved records.

use std::collections::BTreeMap;
use std::fmt;

use sealgrade_log::check::Excerpt;
use sealgrade_log::text::{count, printable};
use sealgrade_log::{Digest, Time};
use sealgrade_method::policy::{Letter, Outcome, Step};
use sealgrade_method::scorecard::Score;
use sealgrade_model::edition::Edition;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::{Scorecard, Slug};
use serde::Serialize;

use crate::release::{Heading, StepView, Twin};
use crate::verify::report::{ON_LOOPBACK, not_proved_by_any, write_heading};
use crate::verify::{Age, Options, Readings, VerifyError, Witnessed};

const LATEST: &str =
    "that this is the latest probe: one card's records cannot rule out a later probe, but the whole release can";
const SETTLED: &str = "that earlier probes let this one settle, that its policy was in force, and that no other scan \
                       was current: the operator has signed that, and only the whole release can show it";

/// The members from `slug` to `scorecards` mean what they do in a twin.
#[derive(Clone, Debug, Serialize)]
pub struct CardReport {
    pub origin: String,
    pub as_of: Time,
    pub age_seconds: Option<Age>,
    pub release: Digest,
    pub policy: Digest,
    pub slug: Slug,
    pub vendor: String,
    pub product: Option<String>,
    pub domains: Vec<String>,
    pub job: String,
    pub job_key: Option<String>,
    pub letter: Letter,
    pub meaning: String,
    pub interface: Option<String>,
    pub steps: [ProvedStep; 6],
    pub edition: Edition,
    pub network: Network,
    pub probed_at: Time,
    pub fresh_until: Time,
    pub scorecards: BTreeMap<Scorecard, ProvedScore>,
    /// Whether `fresh_until` is still to come by the auditor's clock.
    pub fresh: Option<bool>,
    /// The time of the scan behind the card's scorecards, if it has any.
    pub scanned_at: Option<Time>,
    pub scanned_site: Option<String>,
    /// How many records were proved to be in the log.
    pub records: u64,
    pub readings: Readings,
    pub witnesses: Vec<Witnessed>,
    /// The size of the older log that this one was shown to extend.
    pub extends: Option<u64>,
    /// Always false: only verifying the whole log can rule out a later probe.
    pub rules_out_a_later_probe: bool,
    /// In words, for a person.
    pub not_proved: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ProvedStep {
    pub step: Step,
    pub outcome: Outcome,
    pub acts: Vec<String>,
    pub reason: String,
    pub rule: String,
    pub evidence: Vec<Digest>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ProvedScore {
    pub score: Option<u8>,
    pub grade: Option<String>,
    pub policy: Digest,
}

impl CardReport {
    /// Fails if the release is older than the auditor allows.
    pub(super) fn new(
        twin: &Twin,
        heading: Heading,
        release: Digest,
        (excerpt, readings): (&Excerpt, Readings),
        witnesses: Vec<Witnessed>,
        options: Options,
    ) -> Result<Self, VerifyError> {
        let mut not_proved = vec![LATEST.to_owned(), SETTLED.to_owned()];
        let silent = count(twin.silent.len() as u64, "request");
        not_proved.extend(
            twin.silent.first().map(|_| format!("that {silent} had been silent long enough to be treated as absent")),
        );
        let is_local =
            twin.scan.iter().map(|scan| scan.network).chain([twin.network]).any(|one| one == Network::Loopback);
        not_proved.extend(is_local.then(|| format!("anything about a real vendor: {ON_LOOPBACK}")));
        not_proved.extend(not_proved_by_any(&witnesses, readings));
        Ok(Self {
            origin: heading.origin.to_owned(),
            as_of: heading.as_of,
            age_seconds: options.check_age(heading.as_of)?,
            release,
            policy: heading.policy.digest(),
            slug: twin.slug.clone(),
            vendor: twin.vendor.to_owned(),
            product: twin.product.map(Into::into),
            domains: twin.domains.to_vec(),
            job: twin.job.to_owned(),
            job_key: twin.job_key.map(Into::into),
            letter: twin.letter,
            meaning: twin.meaning.to_string(),
            interface: twin.interface.map(Into::into),
            steps: twin.steps.each_ref().map(ProvedStep::from),
            edition: twin.edition,
            network: twin.network,
            probed_at: twin.probed_at,
            fresh_until: twin.fresh_until,
            scorecards: twin.scorecards.iter().map(|(name, score)| (*name, score.into())).collect(),
            fresh: options.now.map(|now| now <= twin.fresh_until),
            scanned_at: twin.scan.as_ref().map(|scan| scan.scanned_at),
            scanned_site: twin.scan.as_ref().map(|scan| scan.site.clone()),
            records: excerpt.count(),
            readings,
            witnesses,
            extends: None,
            rules_out_a_later_probe: false,
            not_proved,
        })
    }
}

impl From<&StepView<'_>> for ProvedStep {
    fn from(StepView { acts, evidence, outcome, reason, rule, step }: &StepView) -> Self {
        let (reason, rule) = ((*reason).to_owned(), (*rule).to_owned());
        Self { step: *step, outcome: *outcome, acts: acts.to_vec(), reason, rule, evidence: evidence.clone() }
    }
}

impl From<&Score<'_>> for ProvedScore {
    fn from(score: &Score) -> Self {
        Self { score: score.score, grade: score.grade.map(Into::into), policy: score.policy }
    }
}

impl fmt::Display for CardReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = format!("the card {} ({}) of {}", self.slug, self.letter, self.origin);
        let digests = [self.release, self.policy];
        write_heading(f, &what, (self.as_of, self.age_seconds), digests, &self.witnesses, self.extends)?;
        writeln!(f, "  {} in the signed log, by inclusion proofs", count(self.records, "record"))?;
        let name = printable(self.product.as_ref().unwrap_or(&self.vendor));
        writeln!(
            f,
            "  the probe of {} replayed: it gives {} for {name}: {}",
            self.probed_at,
            self.letter,
            printable(&self.job)
        )?;
        for ProvedStep { step, outcome, acts, .. } in self.steps.iter().filter(|_| self.interface.is_some()) {
            let acts = if acts.is_empty() { String::new() } else { format!(" ({})", printable(&acts.join(", "))) };
            writeln!(f, "    {:<10} {}{acts}", step.title(), outcome.to_string().replace('_', " "))?;
        }
        if let Some((at, site)) = self.scanned_at.zip(self.scanned_site.as_ref()) {
            writeln!(f, "  the scan of {at} replayed: it gives these scores for {}", printable(site))?;
        }
        for (name, ProvedScore { score, .. }) in &self.scorecards {
            writeln!(f, "    {:<16} {}", name.as_str(), score.map_or("no score".into(), |score| score.to_string()))?;
        }
        self.readings.write_proved(f)?;
        if self.fresh == Some(false) {
            writeln!(f, "  the card is stale: it was fresh until {}", self.fresh_until)?;
        }
        writeln!(f, "\nNot proved")?;
        self.not_proved.iter().try_for_each(|limit| writeln!(f, "  {limit}"))
    }
}
