//! Tests the walk against brute force, and tests the diagnostics that a policy's author gets.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use sealgrade_method::policy::*;
use sealgrade_model::facts::{Fact, Facts, Value};

use crate::input::review::{BTreeMap, Review, dead_rules};
use crate::input::{policy_file, shipped};

/// Only a few facts, so that the steps test the same ones and every combination can be enumerated.
const TESTED: [Fact; 5] = [Fact::Failure, Fact::Named, Fact::Offer, Fact::Served, Fact::WayIn];
const ACTS: &[&str] = &["card", "claim", "sales"];

fn every_combination() -> Vec<Facts> {
    TESTED.iter().fold(vec![Facts::default()], |all, &fact| {
        let with = |(mut facts, value): (Facts, &Value)| {
            facts.set(fact, *value);
            facts
        };
        all.into_iter().flat_map(|facts| fact.values().iter().map(move |value| (facts, value))).map(with).collect()
    })
}

fn acts(most: usize) -> impl Strategy<Value = Vec<String>> {
    vec(select(ACTS).prop_map(String::from), 0..=most)
}

fn rule(acts: Vec<String>, when: BTreeMap<Fact, Condition>) -> Rule {
    let outcome = if acts.is_empty() { Outcome::Machine } else { Outcome::Approval };
    Rule { acts, id: String::new(), outcome, reason: String::new(), when }
}

fn table() -> impl Strategy<Value = Vec<Rule>> {
    let test = select(&TESTED[..]).prop_flat_map(|fact| {
        subsequence(fact.values(), 0..=fact.values().len()).prop_map(move |values| (fact, Condition::AnyOf(values)))
    });
    let one = (acts(2), vec(test, 1..3)).prop_map(|(acts, when)| rule(acts, when.into_iter().collect()));
    (vec(one, 0..5), proptest::option::weighted(0.9, acts(1)))
        .prop_map(|(rules, last)| rules.into_iter().chain(last.map(|acts| rule(acts, BTreeMap::new()))).collect())
}

fn policy_of(mut tables: [Vec<Rule>; 6], letters: Vec<LetterRule>) -> Policy {
    tables.iter_mut().flatten().enumerate().for_each(|(number, rule)| rule.id = format!("r{number}"));
    let [authority, confirm, discover, onboard, pay, sustain] = tables;
    let steps = Tables { authority, confirm, discover, onboard, pay, sustain };
    Policy { letters, steps, ..Policy::clone(&shipped::policy().unwrap()) }
}

fn path_acts<'p>(policy: &'p Policy, facts: &Facts) -> Option<Vec<&'p str>> {
    let rules: Option<Vec<_>> =
        Step::ALL.into_iter().map(|step| policy.rule(step, facts).map(|at| &policy.rules(step)[at])).collect();
    Some(rules?.into_iter().flat_map(|rule| &rule.acts).map(String::as_str).collect())
}

fn holding(policy: &Policy, step: Option<Step>, facts: &Facts) -> Option<usize> {
    step.map_or_else(|| policy.letter_rule(path_acts(policy, facts)?.into_iter()), |step| policy.rule(step, facts))
}

fn matches(policy: &Policy, step: Option<Step>, position: usize, facts: &Facts) -> bool {
    let Some(step) = step else {
        let (rule, acts) = (&policy.letters[position], path_acts(policy, facts).unwrap());
        return acts.into_iter().filter(|act| rule.acts.contains(&act.to_string())).count() >= rule.at_least.into();
    };
    policy.rules(step)[position].matches(facts)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_walk_finds_what_brute_force_does(
        tables in proptest::array::uniform6(table()),
        letters in vec((acts(3), 0..5u8), 1..6),
    ) {
        let letters = letters.into_iter().map(|(acts, at_least)| LetterRule { acts, at_least, letter: Letter::B });
        let (policy, all) = (policy_of(tables, letters.collect()), every_combination());
        match policy.check() {
            Err(Flaw::Gap(step, example)) => assert_eq!(policy.rule(step, &example.facts()), None),
            Err(Flaw::NoLetter(example)) => {
                assert_eq!(policy.letter_rule(path_acts(&policy, &example.facts()).unwrap().into_iter()), None);
            }
            Err(flaw) => panic!("{flaw}"),
            Ok(()) => {
                let dead = dead_rules(&policy).unwrap();
                for step in Step::ALL.map(Some).into_iter().chain([None]) {
                    let live: BTreeSet<_> = all.iter().map(|facts| holding(&policy, step, facts).unwrap()).collect();
                    let rules = step.map_or(policy.letters.len(), |step| policy.rules(step).len());
                    let found = dead.iter().filter(|dead| dead.step == step).map(|dead| dead.position);
                    assert!(found.eq((0..rules).filter(|position| !live.contains(position))), "{step:?}: {dead:?}");
                }
                for dead in dead {
                    let matched = |facts: &Facts| matches(&policy, dead.step, dead.position, facts);
                    match &dead.taken {
                        Some((example, taker)) => {
                            assert!(matched(&example.facts()), "{dead:?}");
                            assert_eq!(holding(&policy, dead.step, &example.facts()), Some(*taker));
                        }
                        None => assert!(!all.iter().any(matched), "{dead:?}"),
                    }
                }
            }
        }
    }
}

#[test]
fn a_policy_that_would_take_too_long_to_prove_is_refused() {
    // Each rule tests three facts, so that the parts multiply before any rule can cover them.
    let test = |number: usize| {
        let fact = Fact::ALL[number % Fact::ALL.len()];
        (fact, Condition::Is(fact.values()[number / 20 % 2]))
    };
    let table = |step: usize| {
        let tests = |number: usize| [3 * number + step, 7 * number + 5 * step + 1, 11 * number + 2].map(test).into();
        let rules = (0..40).map(tests).chain([BTreeMap::new()]).enumerate();
        rules.map(|(number, when)| rule(vec![ACTS[number % 3].into(); 1 + number % 5], when)).collect()
    };
    let letters = ACTS.iter().map(|act| LetterRule { acts: vec![act.to_string()], at_least: 99, letter: Letter::B });
    assert_eq!(policy_of(std::array::from_fn(table), letters.collect()).check(), Err(Flaw::TooIntricate));
}

#[test]
fn an_author_is_shown_the_counterexample_at_the_rules_line() {
    let (last, unknown) = ("id = \"discover.undocumented\"", "id = \"confirm.unknown\"");
    // Each case: the edit, the expected message, its line, whether the policy loads, and whether it may be pinned.
    let cases = [
        (
            last,
            format!("{last}\nwhen = {{ named = false }}"),
            "{ described = false, named = true }",
            last,
            false,
            false,
        ),
        (unknown, format!("{unknown}\nwhen = {{ failure = \"none\" }}"), "", "", true, true),
        ("at_least = 0", "at_least = 1".into(), "no letter rule matches", "letter = \"A+\"", false, false),
        (
            "{ payment_stated = true }",
            "{ offer = true }".into(),
            "\"pay.offer\" comes first",
            "\"pay.stated\"",
            true,
            false,
        ),
        ("{ payment_stated = true }", "{ way_in = [] }".into(), "matches no facts", "\"pay.stated\"", true, false),
        ("[\"card\"]\nat_least", "[\"sales\"]\nat_least".into(), "rule 1 (D) comes", "letter = \"B\"", true, false),
        ("[\"card\"]\nat_least = 1", "[\"card\"]\nat_least = 2".into(), "that many", "letter = \"B\"", true, false),
        ("[acts]", "[acts]\nfax = \"send a fax\"".into(), "uses the act \"fax\"", "fax =", true, true),
    ];
    for (old, new, says, at, loads, is_sound) in cases {
        let text = shipped::LETTER.replace(old, &new);
        let review = Review::of("p.toml", text.replace('\n', "\r\n").as_bytes());
        let loaded = policy_file::read_policy("p.toml", text.as_bytes());
        assert_eq!((loaded.is_ok(), review.policy.is_some()), (loads, is_sound), "{new}");
        assert_eq!(review.diagnostics.len(), usize::from(!says.is_empty()), "{new}: {:?}", review.diagnostics);
        for diagnostic in review.diagnostics {
            let line = text.lines().nth(diagnostic.line() - 1).unwrap();
            assert!(diagnostic.message().contains(says) && line.contains(at), "{diagnostic}");
        }
    }
}
