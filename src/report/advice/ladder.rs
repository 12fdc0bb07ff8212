//! For each better letter, the smallest set of changes that reaches it. Each set is found by running the policy on
//! changed facts, so the advice is correct for whatever policy is pinned.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use sealgrade_method::asking::notes::NoteKind;
use sealgrade_method::policy::{Letter, Pinned};
use sealgrade_method::probe::findings::{Finding, Reachability};

use super::mends::{Mend, Situation};
use super::probed::Probed;

/// One way to a better letter.
pub(super) struct Way<'s> {
    pub letter: Letter,
    /// The interface to change. `None` if the listing has none.
    pub finding: Option<&'s Finding>,
    pub mends: Vec<Mend>,
}

/// Finds the ways to each better letter. It caches its results, since many vendors have the same facts.
pub struct Adviser<'p> {
    policy: &'p Pinned,
    known: Mutex<HashMap<Situation, Arc<Cheapest>>>,
}

/// Indexed by letter: the cheapest set of changes that gives exactly that letter.
type Cheapest = [Option<Vec<Mend>>; Letter::ALL.len()];

impl<'p> Adviser<'p> {
    pub fn new(policy: &'p Pinned) -> Self {
        Self { policy, known: Mutex::default() }
    }

    /// The ways, nearest letter first. A letter is left out if a better one takes no more work. Where a key is only
    /// assumed, how to show otherwise comes before them all.
    pub(super) fn ladder<'s>(&self, probed: Probed<'s, '_>) -> Vec<Way<'s>> {
        let (all, (best, grade)) = (&probed.settled.interfaces, probed.settled.best(self.policy));
        // With no interface that works, the first change makes one work.
        let first = best.is_none().then_some(Mend::AddInterface);
        let paths = all.iter().filter(|finding| best.is_none() || finding.reachability == Reachability::Reachable);
        let paths = paths.map(Some).chain(all.is_empty().then_some(None));
        let mut ways: Vec<_> = paths.flat_map(|finding| self.ways(probed, finding, first, grade.letter)).collect();
        ways.sort_by_key(|way| (way.letter, effort(&way.mends)));
        let mut found: Vec<Way> = Vec::new();
        for way in ways {
            if found.last().is_none_or(|better| effort(&way.mends) < effort(&better.mends)) {
                found.push(way);
            }
        }
        let assumed = all.iter().find(|one| Some(*one) == best);
        let assumed = assumed
            .filter(|best| Mend::ShowNoAccount.is_open_to(best.kind) && probed.has_note(best, NoteKind::KeyAssumed));
        let shown =
            assumed.iter().flat_map(|best| self.ways(probed, Some(best), Some(Mend::ShowNoAccount), grade.letter));
        found.extend(shown.min_by_key(|way| effort(&way.mends)));
        found.reverse();
        found
    }

    /// One interface's cheapest way to each letter above `now`, best letter first. Each starts with the change `first`.
    fn ways<'s>(&self, probed: Probed, finding: Option<&'s Finding>, first: Option<Mend>, now: Letter) -> Vec<Way<'s>> {
        let situation = probed.situation(finding);
        let cheapest = self.cheapest(first.map_or(situation, |mend| mend.apply(situation)));
        let ways = Letter::ALL.into_iter().zip(cheapest.iter()).filter(|(letter, _)| *letter < now);
        let way = |(letter, mends): (Letter, &Option<Vec<Mend>>)| {
            Some(Way { letter, finding, mends: first.iter().chain(mends.as_ref()?).copied().collect() })
        };
        ways.filter_map(way).collect()
    }

    fn cheapest(&self, situation: Situation) -> Arc<Cheapest> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cheapest) = known().get(&situation) {
            return cheapest.clone();
        }
        let mut cheapest = Cheapest::default();
        self.search(situation, &Mend::FOR_A_PATH, &mut Vec::new(), &mut cheapest);
        known().entry(situation).or_insert(Arc::new(cheapest)).clone()
    }

    /// Tries every subset of the changes in `left`, on top of those in `taken`. Abandons a branch once it cannot be the
    /// cheapest.
    fn search(&self, now: Situation, left: &[Mend], taken: &mut Vec<Mend>, cheapest: &mut Cheapest) {
        let is_beaten = |best: &Option<Vec<Mend>>| best.as_ref().is_some_and(|best| effort(best) <= effort(taken));
        if is_beaten(&cheapest[Letter::APlus as usize]) {
            return;
        }
        let best = &mut cheapest[self.policy.grade(&now.facts).letter as usize];
        if !is_beaten(best) {
            *best = Some(taken.clone());
        }
        for (position, mend) in left.iter().enumerate().filter(|(_, mend)| mend.apply(now) != now) {
            taken.push(*mend);
            self.search(mend.apply(now), &left[position + 1..], taken, cheapest);
            taken.pop();
        }
    }
}

fn effort(mends: &[Mend]) -> (u32, usize) {
    (mends.iter().map(|mend| mend.effort()).sum(), mends.len())
}

#[cfg(test)]
mod tests {
    use sealgrade_model::facts::{Fact, Facts, Seen, Value, WayIn};
    use sealgrade_model::listing::Kind;

    use super::Mend::*;
    use super::*;
    use crate::input::{policy_file, shipped};

    fn http(flags: &[Fact], way_in: WayIn, failure: Seen) -> Situation {
        let mut facts = Facts::default();
        flags.iter().for_each(|fact| facts.set(*fact, Value::Flag(true)));
        facts.set(Fact::WayIn, Value::WayIn(way_in));
        facts.set(Fact::Failure, Value::Failure(failure));
        Situation { facts, kind: Kind::Http, has_server: false }
    }

    #[test]
    fn the_cheapest_changes_for_a_letter_are_found() {
        let (policy, documented) = (shipped::policy().unwrap(), [Fact::Named, Fact::Described]);
        let spec = Situation { kind: Kind::Spec, ..http(&documented, WayIn::Key, Seen::None) };
        let cases: &[(Situation, Letter, &[Mend])] = &[
            (http(&documented, WayIn::Key, Seen::Untyped), Letter::BPlus, &[TypeFailures]),
            (http(&documented, WayIn::Key, Seen::Typed), Letter::A, &[AddOauth, AddRenewal, AddRevocation]),
            (http(&[], WayIn::Key, Seen::Untyped), Letter::A, &[AddOauth, AddRenewal, AddRevocation]),
            (http(&documented, WayIn::Key, Seen::Typed), Letter::APlus, &[AddSignupApi]),
            (spec, Letter::APlus, &[AddSignupApi]),
            (spec, Letter::A, &[]),
            (http(&[Fact::Served, Fact::NeedsNoAccount], WayIn::Key, Seen::Typed), Letter::APlus, &[Document]),
            (
                http(&[Fact::TopUpPage, Fact::SalesPage], WayIn::Key, Seen::Typed),
                Letter::B,
                &[DropSales, DropManualTopUp],
            ),
            (
                http(&[Fact::Named, Fact::Described, Fact::ClaimNeeded], WayIn::AuthMd, Seen::Typed),
                Letter::APlus,
                &[DropClaim],
            ),
        ];
        for (situation, letter, mends) in cases {
            let found = Adviser::new(&policy).cheapest(*situation)[*letter as usize].clone();
            assert_eq!(found.unwrap_or_default(), *mends, "{situation:?}");
        }
    }

    #[test]
    fn the_advice_follows_the_pinned_policy() {
        let lenient = shipped::LETTER
            .replace("when = { way_in = \"signup_api\" }", "when = { way_in = [\"signup_api\", \"oauth_consent\"] }");
        let policy = policy_file::read_policy("p.toml", lenient.as_bytes()).unwrap();
        let cheapest = Adviser::new(&policy).cheapest(http(&[Fact::Named, Fact::Described], WayIn::Key, Seen::Typed));
        assert_eq!(cheapest[Letter::APlus as usize].as_deref(), Some(&[AddOauth, AddRenewal, AddRevocation][..]));
    }
}
