//! Runs a policy on facts: the first matching rule of each step, then the first matching letter.

use std::sync::LazyLock;

use sealgrade_model::facts::Facts;

use super::{Letter, Outcome, Pinned, Policy, Rule, Step};

/// The rule that every step gets when there is no interface to assess.
static NO_INTERFACE: LazyLock<Rule> = LazyLock::new(|| Rule {
    acts: Vec::new(),
    id: "no-interface".into(),
    outcome: Outcome::NotAssessed,
    reason: "There is no machine interface to assess.".into(),
    when: Default::default(),
});

/// The grade of one interface's path through the six steps.
#[derive(Clone, Copy, Debug)]
pub struct Grade<'p> {
    pub letter: Letter,
    /// The rule that fired in each step, in order.
    pub rules: [&'p Rule; 6],
}

impl<'p> Grade<'p> {
    pub fn no_interface() -> Self {
        Self { letter: Letter::F, rules: [&NO_INTERFACE; 6] }
    }

    pub fn acts(&self) -> impl Iterator<Item = &'p str> + Clone + use<'p> {
        self.rules.into_iter().flat_map(|rule| &rule.acts).map(String::as_str)
    }
}

impl Pinned {
    /// A pinned policy has been checked to have a rule for every combination of facts, so the fallbacks here are never
    /// taken.
    pub fn grade(&self, facts: &Facts) -> Grade<'_> {
        let rule =
            |step| self.rule(step, facts).and_then(|position| self.rules(step).get(position)).unwrap_or(&NO_INTERFACE);
        let grade = Grade { letter: Letter::F, rules: Step::ALL.map(rule) };
        let letter = self.letter_rule(grade.acts()).and_then(|position| self.letters.get(position));
        Grade { letter: letter.map_or(Letter::F, |rule| rule.letter), ..grade }
    }
}

impl Policy {
    /// The position of the first rule that matches.
    pub fn rule(&self, step: Step, facts: &Facts) -> Option<usize> {
        self.rules(step).iter().position(|rule| rule.matches(facts))
    }

    pub fn letter_rule<'a>(&self, acts: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
        self.letters.iter().position(|rule| {
            acts.clone().filter(|act| rule.acts.iter().any(|listed| listed == act)).count()
                >= usize::from(rule.at_least)
        })
    }
}

#[cfg(test)]
mod tests {
    use sealgrade_model::facts::{Fact, Seen, Value, WayIn};

    use super::Letter::*;
    use super::*;

    #[test]
    fn the_heaviest_act_sets_the_letter() {
        let policy = crate::policy::samples::policy();
        let acts: Vec<&str> = policy.acts.keys().map(String::as_str).collect();
        for chosen in 0..1u32 << acts.len() {
            let path: Vec<&str> =
                acts.iter().enumerate().filter(|(bit, _)| chosen >> bit & 1 == 1).map(|(_, act)| *act).collect();
            let has = |any: &[&str]| path.iter().any(|act| any.contains(act));
            let wanted = match path.len() {
                0 => APlus,
                _ if has(&["sales", "review"]) => D,
                _ if has(&["top_up", "check_results", "renew"]) => C,
                _ if has(&["card"]) => B,
                1 if !has(&["sign_up", "hand_over_key"]) => A,
                _ => BPlus,
            };
            assert_eq!(policy.letters[policy.letter_rule(path.iter().copied()).unwrap()].letter, wanted, "{path:?}");
        }
    }

    #[test]
    fn the_first_matching_rule_of_each_step_holds() {
        use Fact::*;
        let cases: &[(&[Fact], self::WayIn, Letter, &str)] = &[
            (&[Served, NeedsNoAccount, SalesPage], self::WayIn::Key, APlus, ""),
            (&[NeedsNoAccount, SalesPage, ReviewPage], self::WayIn::Key, D, "sales"),
            (&[Renewal, Revocation], self::WayIn::OauthConsent, A, "consent"),
            (&[Renewal, KeyOperations], self::WayIn::OauthGranted, A, "replace_key"),
            (&[Revocation], self::WayIn::OauthConsent, C, "consent renew"),
            (&[ClaimNeeded, EnablePage], self::WayIn::AuthMd, BPlus, "claim enable"),
            (&[KeyRenewalPage], self::WayIn::SignupApi, C, "renew"),
            (&[CheckoutPage, KeyOperations], self::WayIn::Key, B, "hand_over_key sign_up card"),
            (&[PaymentStated, TopUpPage], self::WayIn::Key, BPlus, "hand_over_key sign_up replace_key"),
        ];
        let policy = crate::policy::samples::policy();
        for (flags, way_in, letter, acts) in cases {
            let mut facts = Facts::default();
            flags.iter().chain(&[Named, Described]).for_each(|fact| facts.set(*fact, Value::Flag(true)));
            facts.set(Fact::WayIn, Value::WayIn(*way_in));
            facts.set(Failure, Value::Failure(Seen::Typed));
            let grade = policy.grade(&facts);
            assert_eq!(
                (grade.letter, grade.acts().collect::<Vec<_>>().join(" ").as_str()),
                (*letter, *acts),
                "{flags:?}"
            );
        }
    }
}
