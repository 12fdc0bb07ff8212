//! Analyses a policy over all combinations of facts, without enumerating them one by one.
//!
//! A region is a set of combinations: for each fact, the values that it may take. A step's rules split a region into
//! disjoint parts, each decided by one rule, and split it only on the facts that they test. A letter depends on all six
//! steps, so each step splits the parts that the previous step produced. Two parts are merged when no later step can
//! distinguish them: they agree on the facts that later steps test, and count equally towards each letter rule.

use std::collections::BTreeMap;
use std::fmt;

use sealgrade_model::facts::{Fact, Facts, Value};

use super::{Flaw, Policy, Rule, Step};

/// The work that one walk may do, in tests of a rule on a region.
const BUDGET: usize = 1 << 24;
/// Each stored region and path is charged to the budget too, so that it also bounds memory use.
const REGION_COST: usize = 16;
const PATH_COST: usize = 128;

/// Values for the facts that matter to a counterexample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example(BTreeMap<Fact, Value>);

/// For each fact, a bit for each value that it may take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Region([u8; Fact::ALL.len()]);

/// A region throughout which each step is decided by a single rule.
pub struct Path {
    pub region: Region,
    /// For each letter rule, how many more of its acts it needs. It matches at 0.
    pub lacking: Vec<u8>,
}

pub struct Walk<'p> {
    policy: &'p Policy,
    /// For each step, the facts that each rule matches.
    tests: [Vec<Region>; 6],
    budget: usize,
}

/// How many combinations of facts there are.
pub fn combinations() -> u64 {
    Fact::ALL.iter().map(|fact| fact.values().len() as u64).product()
}

impl<'p> Walk<'p> {
    pub fn new(policy: &'p Policy) -> Self {
        let tests = Step::ALL.map(|step| policy.rules(step).iter().map(Region::matching).collect());
        Self { policy, tests, budget: BUDGET }
    }

    /// Splits a region into parts, each with the position of the first rule that matches it. Fails if some facts match
    /// no rule.
    pub fn cut(&mut self, step: Step, region: Region) -> Result<Vec<(Region, usize)>, Flaw> {
        let (mut taken, mut left) = (Vec::new(), vec![region]);
        for (position, test) in self.tests[step as usize].iter().enumerate() {
            for part in std::mem::take(&mut left) {
                let (common, before) = (part.and(*test), left.len());
                if common.is_empty() {
                    left.push(part);
                    spend(&mut self.budget, 1)?;
                } else {
                    taken.push((common, position));
                    part.push_outside(common, &mut left);
                    spend(&mut self.budget, REGION_COST * (1 + left.len() - before))?;
                }
            }
            if left.is_empty() {
                break;
            }
        }
        left.first().map_or(Ok(taken), |gap| Err(Flaw::Gap(step, gap.example())))
    }

    /// One path for each distinct set of counts towards the letter rules that some facts can produce. Fails if a path
    /// gets no letter.
    pub fn paths(&mut self) -> Result<Vec<Path>, Flaw> {
        let lacking = self.policy.letters.iter().map(|rule| rule.at_least).collect();
        let mut paths = vec![Path { region: Region::all(), lacking }];
        for step in Step::ALL {
            let (weights, later) = (self.weights(step)?, self.tested_after(step));
            let mut merged = BTreeMap::new();
            for path in &paths {
                for (region, position) in self.cut(step, path.region)? {
                    spend(&mut self.budget, PATH_COST + path.lacking.len())?;
                    let counted = path.lacking.iter().zip(&weights[position]);
                    let lacking: Vec<u8> = counted.map(|(lacks, weight)| lacks.saturating_sub(*weight)).collect();
                    merged.entry((region.and(later), lacking)).or_insert(region);
                }
            }
            paths = merged.into_iter().map(|((_, lacking), region)| Path { region, lacking }).collect();
        }
        match paths.iter().find(|path| path.letter_rule().is_none()) {
            Some(path) => Err(Flaw::NoLetter(path.region.example())),
            None => Ok(paths),
        }
    }

    /// For each of the step's rules, how many of its acts each letter rule counts.
    fn weights(&mut self, step: Step) -> Result<Vec<Vec<u8>>, Flaw> {
        let policy = self.policy;
        let listed: usize = policy.letters.iter().map(|letter| letter.acts.len() + 1).sum();
        let weigh = |rule: &Rule| {
            spend(&mut self.budget, listed.saturating_mul(rule.acts.len() + 1))?;
            let counts = policy.letters.iter().map(|letter| rule.acts.iter().filter(|act| letter.acts.contains(act)));
            Ok(counts.map(|acts| u8::try_from(acts.count()).unwrap_or(u8::MAX)).collect())
        };
        policy.rules(step).iter().map(weigh).collect()
    }

    /// A mask with all the bits of each fact that a later step tests.
    fn tested_after(&self, step: Step) -> Region {
        let later = || Step::ALL.into_iter().filter(|later| *later > step).flat_map(|later| self.policy.rules(later));
        Region(Fact::ALL.map(|fact| if later().any(|rule| rule.when.contains_key(&fact)) { u8::MAX } else { 0 }))
    }
}

impl Path {
    pub fn letter_rule(&self) -> Option<usize> {
        self.lacking.iter().position(|lacks| *lacks == 0)
    }
}

impl Region {
    pub fn all() -> Self {
        Self(Fact::ALL.map(|fact| bits(fact, fact.values())))
    }

    pub fn matching(rule: &Rule) -> Self {
        Self(Fact::ALL.map(|fact| bits(fact, rule.when.get(&fact).map_or(fact.values(), |test| test.values()))))
    }

    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|fact| self.0[fact] & other.0[fact]))
    }

    pub fn is_empty(self) -> bool {
        self.0.contains(&0)
    }

    /// An example from this region: the first allowed value of each fact that the region restricts.
    pub fn example(self) -> Example {
        let narrowed = Fact::ALL.into_iter().zip(self.0).filter(|(fact, held)| *held != bits(*fact, fact.values()));
        let first = |(fact, held): (Fact, u8)| Some((fact, *fact.values().get(held.trailing_zeros() as usize)?));
        Example(narrowed.filter_map(first).collect())
    }

    /// Pushes disjoint regions whose union is this region minus `inner`. `inner` must be a subset of this region.
    fn push_outside(mut self, inner: Self, parts: &mut Vec<Self>) {
        for (fact, held) in inner.0.into_iter().enumerate() {
            if self.0[fact] != held {
                let mut outside = self;
                outside.0[fact] &= !held;
                parts.push(outside);
                self.0[fact] = held;
            }
        }
    }
}

impl Example {
    /// The example as a full set of facts. Those that it does not mention have their default values.
    pub fn facts(&self) -> Facts {
        self.0.clone().into()
    }
}

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts: Vec<_> = self.0.iter().map(|(fact, value)| format!("{fact} = {value}")).collect();
        if facts.is_empty() { f.write_str("any facts") } else { write!(f, "{{ {} }}", facts.join(", ")) }
    }
}

fn bits(fact: Fact, values: &[Value]) -> u8 {
    fact.values().iter().enumerate().map(|(bit, value)| u8::from(values.contains(value)) << bit).sum()
}

fn spend(budget: &mut usize, cost: usize) -> Result<(), Flaw> {
    *budget = budget.checked_sub(cost).ok_or(Flaw::TooIntricate)?;
    Ok(())
}
