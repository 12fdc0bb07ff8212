//! A change of letter needs evidence (docs/method.md, "Time"). These rules may hold back a probe that would otherwise
//! settle: a worse letter must last, and a page that held the letter down must not simply vanish.

use std::collections::BTreeSet;

use sealgrade_log::{Time, is_default};
use sealgrade_method::asking::Obstacle;
use sealgrade_method::policy::Pinned;
use sealgrade_method::probe::findings::Finding;
use sealgrade_method::replay::Report;
use sealgrade_method::wording::Unsettled;
use sealgrade_model::facts::{Fact, Value};
use serde::{Deserialize, Serialize};

use super::settled::{Settled, best_of};
use super::time_rules::Settlement;
use super::{Entry, reasons};

/// The pages whose absence could raise a letter, each with its role.
const GATES: [(Fact, &str); 5] = [
    (Fact::SalesPage, "sales"),
    (Fact::ReviewPage, "review"),
    (Fact::CheckoutPage, "checkout"),
    (Fact::TopUpPage, "top_up"),
    (Fact::KeyRenewalPage, "key_renewal"),
];

/// The state that these rules carry from one probe to the next. An admission resets it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Confirmation {
    /// When a probe first failed to give the card's letter, if none has given it since.
    #[serde(skip_serializing_if = "is_default")]
    doubted_since: Option<Time>,
    /// When a newly plain answer first moved a step, if one has in each probe since.
    #[serde(skip_serializing_if = "is_default")]
    plain_since: Option<Time>,
    /// The gates that a settled probe has seen, each with its interface.
    #[serde(skip_serializing_if = "is_default")]
    gates: BTreeSet<(String, Fact)>,
    /// The gates that only the probes since the last settled one have seen. A wall over a page does not count here,
    /// since it also covers a page that never was.
    #[serde(skip_serializing_if = "is_default")]
    glimpsed: BTreeSet<(String, Fact)>,
    /// The requests whose answers in the last settled probe were not plain.
    #[serde(skip_serializing_if = "is_default")]
    structured: BTreeSet<String>,
    /// A redaction took the card, and no probe has settled since. Any answer may have been structured before.
    #[serde(skip_serializing_if = "is_default")]
    follows_redaction: bool,
}

impl Confirmation {
    /// The state after a redaction, which keeps only the gates.
    pub fn with_gates(gates: BTreeSet<(String, Fact)>) -> Self {
        Self { gates, follows_redaction: true, ..Self::default() }
    }

    pub fn lasting_gates(&self) -> impl Iterator<Item = &(String, Fact)> {
        self.gates.iter()
    }

    /// The gates whose absence would hold back a better letter. `card` is the card of this revision.
    pub fn every_gate(&self, card: Option<&Settled>) -> BTreeSet<(String, Fact)> {
        let in_card = card.iter().flat_map(|card| gates_in(&card.interfaces));
        self.gates.iter().chain(&self.glimpsed).cloned().chain(in_card).collect()
    }

    /// Takes what the time rules made of a probe, and returns what comes of it. `card` is the card of this revision, and
    /// `moved_gate` is what [`Self::moved_gate`] said of the probe.
    pub fn review(
        &mut self,
        settlement: Settlement,
        moved_gate: Option<String>,
        report: &Report,
        card: Option<&Settled>,
        policy: &Pinned,
    ) -> Settlement {
        if matches!(settlement, Settlement::NothingAnswered { .. }) {
            return settlement;
        }
        let now = report.started_at;
        let comparable = card.filter(|card| card.edition == report.edition);
        let worse = comparable.and_then(|card| worse_than(card, report, policy));
        let plain = match self.follows_redaction {
            true => report.findings.asked.iter().find(|asked| asked.is_plain == Some(true)).map(|asked| asked.exchange),
            false => comparable.and_then(|card| self.newly_plain(card, report, policy)),
        };
        self.doubted_since = worse.and(self.doubted_since.or(Some(now)));
        self.plain_since = plain.and(self.plain_since.or(Some(now)));
        let since = self.doubted_since.max(self.plain_since);
        let until = since.map(|since| since.plus_seconds(policy.times.silent_after.into()));
        let settlement = match (settlement, moved_gate, plain.or(worse).zip(until)) {
            (Settlement::Settled { .. }, Some(reason), _) => Settlement::Unsettled { reason, settles_at: None },
            (Settlement::Settled { .. }, None, Some((shown_by, until))) if now < until => {
                let letter = best_of(&report.findings.interfaces, policy).1.letter;
                let request = shown_by.and_then(|_| reasons::request(shown_by, report));
                let reason = Unsettled::Unconfirmed { letter, until, request }.words(report.edition);
                Settlement::Unconfirmed { reason, until }
            }
            (settlement, ..) => settlement,
        };
        self.remember(report, card, matches!(settlement, Settlement::Settled { .. }));
        settlement
    }

    /// A new policy gives the card a letter that no probe has yet failed to give.
    pub fn restart(&mut self) {
        self.doubted_since = None;
    }

    /// Why the probe cannot settle, if a gate that was there is gone or silent, and that would raise the letter.
    pub fn moved_gate(&self, report: &Report, card: Option<&Settled>, policy: &Pinned) -> Option<String> {
        let (found, seen) = (&report.findings.interfaces, self.every_gate(card));
        let letter = best_of(found, policy).1.letter;
        if card.is_some_and(|card| letter >= card.best(policy).1.letter) {
            return None;
        }
        // Put each gate back in turn, until the letter falls.
        let mut restored = found.clone();
        for (fact, role) in GATES {
            let mut shown_by = None;
            for finding in
                restored.iter_mut().filter(|one| !one.facts.holds(fact) && seen.contains(&(one.id.clone(), fact)))
            {
                finding.facts.set(fact, Value::Flag(true));
                shown_by = shown_by.or(finding.shown_by(fact));
            }
            if best_of(&restored, policy).1.letter > letter {
                return Some(
                    Unsettled::PageGone { role, request: reasons::request(shown_by, report) }.words(report.edition),
                );
            }
        }
        None
    }

    /// `Some` if a newly plain answer moves a step, with its exchange. Text with a 200 is also what a maintenance page or
    /// a broken proxy sends.
    fn newly_plain(&self, card: &Settled, report: &Report, policy: &Pinned) -> Option<Option<u8>> {
        let (old, new) = (card.best(policy).1, best_of(&report.findings.interfaces, policy).1);
        let mut asked = report.findings.asked.iter();
        let newly_plain = asked.find(|asked| asked.is_plain == Some(true) && self.structured.contains(asked.name()))?;
        old.rules.iter().zip(new.rules).any(|(old, new)| old.id != new.id).then_some(newly_plain.exchange)
    }

    fn remember(&mut self, report: &Report, card: Option<&Settled>, has_settled: bool) {
        let (interfaces, asked) = (&report.findings.interfaces, &report.findings.asked);
        if has_settled {
            self.gates.extend(gates_in(interfaces).chain(card.iter().flat_map(|card| gates_in(&card.interfaces))));
            let structured = asked.iter().filter(|asked| asked.is_plain == Some(false));
            self.structured = structured.map(|asked| asked.name().to_owned()).collect();
            (self.doubted_since, self.plain_since, self.glimpsed) = (None, None, BTreeSet::new());
            self.follows_redaction = false;
            return;
        }
        let is_walled =
            |exchange| asked.iter().any(|one| one.exchange == exchange && one.obstacle == Some(Obstacle::Wall));
        for finding in interfaces {
            let seen = gates_in(std::slice::from_ref(finding));
            self.glimpsed.extend(seen.filter(|(_, fact)| !is_walled(finding.shown_by(*fact))));
        }
    }
}

impl Entry {
    /// Whether this probe differs from the card because of text where the card's probe got a structured answer.
    pub fn is_moved_by_plain_text(&self, report: &Report, policy: &Pinned) -> bool {
        self.settled.as_ref().and_then(|card| self.confirmation.newly_plain(card, report, policy)).is_some()
    }
}

/// `Some` if the probe gives a worse letter than the card's, or none, with the exchange that shows why.
fn worse_than(card: &Settled, report: &Report, policy: &Pinned) -> Option<Option<u8>> {
    let ((before, old), (_, new)) = (card.best(policy), best_of(&report.findings.interfaces, policy));
    (new.letter > old.letter || reasons::without_a_letter(report).is_some())
        .then(|| before.and_then(|before| first_change(before, &report.findings.interfaces)))
}

fn gates_in(interfaces: &[Finding]) -> impl Iterator<Item = (String, Fact)> {
    interfaces.iter().flat_map(|finding| {
        GATES.into_iter().filter(|(fact, _)| finding.facts.holds(*fact)).map(|(fact, _)| (finding.id.clone(), fact))
    })
}

/// The exchange that shows how the card's interface now differs.
fn first_change(before: &Finding, interfaces: &[Finding]) -> Option<u8> {
    let now = interfaces.iter().find(|finding| finding.id == before.id)?;
    let changed = Fact::ALL.into_iter().filter(|fact| now.facts.get(*fact) != before.facts.get(*fact));
    let shown_by = changed.filter(|_| now.reachability == before.reachability).find_map(|fact| now.shown_by(fact));
    shown_by.or(now.exchange)
}
