//! What a verification proved, and what it did not.

use std::fmt;

use sealgrade_log::chain::Mark;
use sealgrade_log::note::VerifierKey;
use sealgrade_log::text::{count, printable};
use sealgrade_log::{Digest, Time};
use sealgrade_model::listing::Slug;
use serde::{Deserialize, Serialize};

use super::Age;
use super::audit::Audit;
use super::inventory::Inventory;
use super::signed::{Signed, Witnessed};
use crate::redaction::{Owner, Redacted, Redaction};

pub(super) const ON_LOOPBACK: &str = "the requests went to loopback, a server on the operator's own machine";

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub origin: String,
    pub as_of: Time,
    pub age_seconds: Option<Age>,
    pub release: Digest,
    pub policy: Digest,
    /// Every key that the log has had. The last signed the checkpoint.
    pub keys: Vec<VerifierKey>,
    pub witnesses: Vec<Witnessed>,
    /// Totals for the whole log, including the records that earlier audits read.
    #[serde(flatten)]
    pub counts: Counts,
    /// How many records no earlier audit had covered.
    pub new_records: u64,
    /// Whether this run read the older records again, because one of them has been withheld since they were audited.
    #[serde(skip)]
    pub read_again: bool,
    /// Oldest first.
    pub redactions: Vec<RedactionReport>,
    pub cards: usize,
    /// How many sites have scorecards.
    pub scans: usize,
    pub pending: usize,
    pub delisted: usize,
    /// The size of the older log that this one was shown to extend.
    pub extends: Option<u64>,
    pub unchecked_files: u64,
    /// The first few unchecked files, sorted by name.
    pub unchecked_examples: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    pub records: u64,
    /// Complete probes, replayed.
    pub probes: u64,
    pub interrupted_probes: u64,
    /// Probes and scans whose requests went to the operator's own machine, and not to the public network.
    pub loopback_probes: u64,
    /// Probes and scans that have a withheld record, or are of a withheld listing.
    pub unreplayed_probes: u64,
    pub withheld_records: u64,
    /// Those of them that were first released with no outline, so that only the operator says what they were.
    pub withheld_without_outline: u64,
    pub readings: Readings,
}

/// A redaction, with the listing or the claimed domain whose records it withholds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RedactionReport {
    pub slug: Option<Slug>,
    pub domain: Option<String>,
    #[serde(flatten)]
    pub redacted: Redacted,
}

impl RedactionReport {
    pub(super) fn of(redaction: &Redaction, mark: Mark) -> Self {
        let (slug, domain) = (redaction.slug.clone(), redaction.domain.clone());
        Self { slug, domain, redacted: redaction.in_brief(mark.seq, mark.at) }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Readings {
    /// Readings that were checked against their bodies.
    pub checked: u64,
    /// Readings whose bodies the operator kept, but which were not supplied as evidence.
    pub unchecked: u64,
    /// Readings whose bodies are empty, or of a kind that is never kept.
    pub without_body: u64,
}

impl Counts {
    pub(super) fn add_probe(&mut self, is_complete: bool, readings: Readings) {
        *(if is_complete { &mut self.probes } else { &mut self.interrupted_probes }) += 1;
        self.readings += readings;
    }
}

impl std::ops::AddAssign for Readings {
    fn add_assign(&mut self, more: Self) {
        self.checked += more.checked;
        self.unchecked += more.unchecked;
        self.without_body += more.without_body;
    }
}

impl Report {
    pub(super) fn new(audit: &Audit, signed: Signed, as_of: Time, policy: Digest, inventory: Inventory) -> Self {
        let cards = audit.catalog.entries.values().filter(|entry| entry.settled.is_some()).count();
        let delisted = audit.catalog.entries.values().filter(|entry| entry.delisted.is_some()).count();
        Self {
            origin: signed.checkpoint.origin,
            as_of,
            age_seconds: None,
            release: signed.release,
            policy,
            keys: signed.keys,
            witnesses: signed.witnesses,
            counts: audit.counts,
            new_records: audit.counts.records,
            read_again: false,
            redactions: audit.redactions.clone(),
            cards,
            scans: audit.catalog.entries.values().filter(|entry| entry.scans.current.is_some()).count(),
            pending: audit.catalog.entries.len().saturating_sub(cards + delisted),
            delisted,
            extends: None,
            unchecked_files: inventory.unchecked,
            unchecked_examples: inventory.examples,
        }
    }

    /// Adds what was known before this run: how many records an earlier audit read, and the size of an older log.
    pub(super) fn beside(self, audited: u64, extends: Option<u64>) -> Self {
        Self { new_records: self.counts.records - audited, extends, ..self }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (counts, audited) = (&self.counts, self.counts.records - self.new_records);
        let digests = [self.release, self.policy];
        write_heading(f, &self.origin, (self.as_of, self.age_seconds), digests, &self.witnesses, self.extends)?;
        if let [_, .., last] = self.keys.as_slice() {
            writeln!(
                f,
                "  {}, each signed by both keys; the key is now {last}",
                count(self.keys.len() as u64 - 1, "hand-over")
            )?;
        }
        let new = if audited > 0 { format!(", {} of them new", self.new_records) } else { String::new() };
        writeln!(f, "  {} chained and signed{new}", count(counts.records, "record"))?;
        writeln!(
            f,
            "  {} replayed: each request is one that the method asks for, and none is left out",
            count(counts.probes, "probe")
        )?;
        writeln!(
            f,
            "  {} derived again, with {} pending and {} delisted",
            count(self.cards as u64, "card"),
            self.pending,
            self.delisted
        )?;
        match self.scans {
            0 => {}
            1 => writeln!(f, "  1 site's scores derived again")?,
            sites => writeln!(f, "  {sites} sites' scores derived again")?,
        }
        counts.readings.write_proved(f)?;

        writeln!(f, "\nNot proved")?;
        if audited > 0 && !self.read_again {
            writeln!(f, "  that this copy's older segments and tiles are intact: an earlier run read those records")?;
        }
        if counts.loopback_probes > 0 {
            writeln!(f, "  anything about a real vendor in {}: {ON_LOOPBACK}", count(counts.loopback_probes, "probe"))?;
        }
        self.write_withheld(f)?;
        if counts.interrupted_probes > 0 {
            writeln!(f, "  {} interrupted, with no result", count(counts.interrupted_probes, "probe"))?;
        }
        if self.unchecked_files > 0 {
            let examples = self.unchecked_examples.join(", ");
            writeln!(f, "  {} left unchecked, such as {}", count(self.unchecked_files, "file"), printable(&examples))?;
        }
        not_proved_by_any(&self.witnesses, counts.readings).iter().try_for_each(|limit| writeln!(f, "  {limit}"))
    }
}

impl Report {
    fn write_withheld(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts { unreplayed_probes, withheld_records, withheld_without_outline, .. } = self.counts;
        if withheld_records > 0 {
            let (records, redactions) =
                (count(withheld_records, "record"), count(self.redactions.len() as u64, "redaction"));
            writeln!(f, "  {records} withheld by {redactions}; no card depends on a withheld record")?;
        }
        for RedactionReport { slug, domain, redacted } in &self.redactions {
            Owner::of(slug, domain)
                .iter()
                .try_for_each(|owner| writeln!(f, "    {}", redaction_in_words(owner, redacted)))?;
        }
        if unreplayed_probes > 0 {
            writeln!(f, "  {} not replayed, for lack of a withheld record", count(unreplayed_probes, "probe"))?;
        }
        if withheld_without_outline > 0 {
            let records = count(withheld_without_outline, "withheld record");
            writeln!(f, "  the kind and listing of {records}, which no release outlines: --since checks them")?;
        }
        Ok(())
    }
}

pub(super) fn redaction_in_words(
    owner: &impl fmt::Display,
    Redacted { at, reason, records, seq }: &Redacted,
) -> String {
    format!(
        "{} of {owner}, withheld on {} by record {seq}: {}",
        count(*records, "record"),
        at.date(),
        printable(reason)
    )
}

/// Writes the report's heading and the first items of its "Proved" list.
pub(super) fn write_heading(
    f: &mut fmt::Formatter<'_>,
    what: &str,
    (as_of, age): (Time, Option<Age>),
    [release, policy]: [Digest; 2],
    witnesses: &[Witnessed],
    extends: Option<u64>,
) -> fmt::Result {
    let age = age.map(|age| format!(", {age}")).unwrap_or_default();
    writeln!(f, "Verified: {}, as of {as_of}{age}", printable(what))?;
    writeln!(f, "  release  {release}\n  policy   {policy}\n\nProved")?;
    witnesses.iter().try_for_each(|one| {
        writeln!(f, "  the witness {} cosigned the checkpoint at {}", printable(&one.witness), one.at)
    })?;
    extends.iter().try_for_each(|size| writeln!(f, "  the log extends the older one, of {}", count(*size, "record")))
}

impl Readings {
    pub(super) fn write_proved(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.checked == 0 {
            Ok(())
        } else {
            writeln!(f, "  {} checked against the private bodies", count(self.checked, "reading"))
        }
    }
}

/// The last items of the "Not proved" list, which are the same for a release and for one card.
pub(super) fn not_proved_by_any(witnesses: &[Witnessed], readings: Readings) -> Vec<String> {
    let some = |number, what| (number > 0).then(|| format!("{} {what}", count(number, "reading")));
    let unwitnessed = "that others are shown this same log: no witness that you named has cosigned it";
    let limits = [
        witnesses.is_empty().then(|| unwitnessed.to_owned()),
        some(readings.unchecked, "not checked against a body, as the operator's evidence was not supplied"),
        some(readings.without_body, "with no body to check: it was empty, or is never stored"),
        Some("that the vendors really sent these bytes, or that no probe was left out of the log".to_owned()),
    ];
    limits.into_iter().flatten().collect()
}
