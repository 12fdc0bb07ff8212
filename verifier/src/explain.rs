//! A card's derivation, for a person to follow: the records, the facts, the rule that fired in each step, and the
//! letter.

use std::collections::BTreeMap;
use std::fmt;

use sealgrade_log::text::printable;
use sealgrade_log::{Digest, Time};
use sealgrade_method::cited::{Cited, Span};
use sealgrade_method::policy::{Condition, Letter, LetterRule, Pinned, Rule, Step};
use sealgrade_method::probe::findings::{Finding, Reachability};
use sealgrade_method::wording;
use sealgrade_model::edition::Edition;
use sealgrade_model::facts::{Fact, Value};
use serde::Serialize;

use crate::catalog::{Entry, Settled};

#[derive(Serialize)]
pub struct Derivation<'a> {
    listing: u64,
    revision: Digest,
    probe: Span,
    probed_at: Time,
    exchanges: Vec<&'a Cited>,
    interfaces: Vec<Walked<'a>>,
    /// The interface that determines the letter.
    interface: Option<&'a str>,
    letter: Letter,
}

#[derive(Serialize)]
struct Walked<'a> {
    id: &'a str,
    #[serde(rename = "standing")]
    reachability: Reachability,
    /// The facts that differ from those of a probe that found nothing, each with the `seq` of the records that show it.
    facts: BTreeMap<Fact, (Value, Vec<u64>)>,
    steps: Vec<Fired<'a>>,
    letter_rule: Option<&'a LetterRule>,
}

#[derive(Serialize)]
struct Fired<'a> {
    step: Step,
    rule: &'a Rule,
    /// How many rules before it did not match.
    passed_over: usize,
}

impl<'a> Derivation<'a> {
    /// `None` for a listing that has no card.
    pub fn of(entry: &'a Entry, policy: &'a Pinned) -> Option<Self> {
        let (settled, revision) = (entry.settled.as_ref()?, entry.graded());
        let (best, grade) = settled.best(policy);
        Some(Self {
            listing: revision.admitted.seq,
            revision: revision.digest,
            probe: settled.records,
            probed_at: settled.at,
            exchanges: (0..=u8::MAX).filter_map(|position| settled.cited(position)).collect(),
            interfaces: settled.interfaces.iter().map(|finding| Walked::of(finding, settled, policy)).collect(),
            interface: best.map(|finding| finding.id.as_str()),
            letter: grade.letter,
        })
    }
}

impl<'a> Walked<'a> {
    fn of(finding: &'a Finding, settled: &Settled, policy: &'a Pinned) -> Self {
        let mut walked = Self {
            id: &finding.id,
            reachability: finding.reachability,
            facts: BTreeMap::new(),
            steps: Vec::new(),
            letter_rule: None,
        };
        if finding.reachability == Reachability::Reachable {
            for (fact, value) in finding.facts.found() {
                let shown_by = finding.evidence.iter().filter(|(shown, _)| *shown == fact);
                walked
                    .facts
                    .insert(fact, (value, shown_by.filter_map(|(_, at)| Some(settled.cited(*at)?.seq)).collect()));
            }
            let grade = policy.grade(&finding.facts);
            let before = |step, fired: &Rule| policy.rules(step).iter().take_while(|rule| rule.id != fired.id).count();
            walked.steps.extend(Step::ALL.into_iter().zip(grade.rules).map(|(step, rule)| Fired {
                step,
                rule,
                passed_over: before(step, rule),
            }));
            walked.letter_rule = policy.letter_rule(grade.acts()).and_then(|position| policy.letters.get(position));
        }
        walked
    }
}

impl fmt::Display for Derivation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Records\n  {:>6}  the listing, revision {}", self.listing, self.revision)?;
        writeln!(
            f,
            "  {:>6}  the probe of {}, which runs to record {}",
            self.probe.first, self.probed_at, self.probe.last
        )?;
        for cited in &self.exchanges {
            writeln!(f, "  {:>6}  {}", cited.seq, cited)?;
        }
        self.interfaces.iter().try_for_each(|walked| walked.fmt(f))?;
        match self.interface {
            Some(interface) => writeln!(f, "\nLetter: {}, by the interface {interface}", self.letter),
            None => writeln!(f, "\nLetter: {}, since the job has no machine interface", self.letter),
        }
    }
}

impl fmt::Display for Walked<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nInterface {}: {}", self.id, wording::reachability(Edition::CURRENT, self.reachability))?;
        let Some(letter_rule) = self.letter_rule else { return Ok(()) };
        writeln!(f, "  Facts (any other is false; way_in is key, and failure none, unless listed)")?;
        for (fact, (value, records)) in &self.facts {
            let records: Vec<_> = records.iter().map(u64::to_string).collect();
            writeln!(f, "    {:<28} record {}", format!("{fact} = {value}"), records.join(", "))?;
        }
        writeln!(f, "  Rules (in each step, the first that matches)")?;
        for Fired { step, rule, passed_over } in &self.steps {
            let acts =
                if rule.acts.is_empty() { String::new() } else { format!(": {}", printable(&rule.acts.join(", "))) };
            let (title, number) = (step.title(), passed_over + 1);
            writeln!(
                f,
                "    {title:<10} rule {number}, {} ({}) → {}{acts}",
                printable(&rule.id),
                when(rule),
                rule.outcome
            )?;
        }
        match letter_rule.at_least {
            0 => writeln!(f, "  No stricter rule matches its acts → {}", letter_rule.letter),
            least => {
                writeln!(
                    f,
                    "  It has at least {least} of {} → {}",
                    printable(&letter_rule.acts.join(", ")),
                    letter_rule.letter
                )
            }
        }
    }
}

/// A rule's condition in words, such as "way_in is auth_md or signup_api, and renewal".
pub fn when(rule: &Rule) -> String {
    let tests = rule.when.iter().map(|(fact, condition)| match condition {
        Condition::Is(Value::Flag(true)) => fact.to_string(),
        Condition::Is(Value::Flag(false)) => format!("not {fact}"),
        _ => format!("{fact} is {}", condition.values().iter().map(Value::to_string).collect::<Vec<_>>().join(" or ")),
    });
    if rule.when.is_empty() { "otherwise".into() } else { tests.collect::<Vec<_>>().join(", and ") }
}
