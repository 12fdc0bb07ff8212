//! The closed set of facts that a probe establishes about one interface, and that a policy's rules test.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// In the order of their names, which is the order in a sealed policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    CheckoutPage,
    /// A `claim` page is there, or auth.md lacks the `anonymous` type and there is no sign-up API.
    ClaimNeeded,
    Described,
    EnablePage,
    /// OpenAPI gives the job's operation a 4xx or default response with a schema.
    ErrorSchema,
    Failure,
    /// The OpenAPI document contains the declared `create_key` and `revoke_key` operations.
    KeyOperations,
    KeyRenewalPage,
    Named,
    NeedsNoAccount,
    NoCardSource,
    Offer,
    /// OpenAPI has `x-payment-info` on the job's operation, or on the declared `top_up`.
    PaymentStated,
    Renewal,
    ReviewPage,
    Revocation,
    SalesPage,
    Served,
    TopUpPage,
    WayIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "true, false, or a value of way_in or failure")]
pub enum Value {
    Flag(bool),
    WayIn(WayIn),
    Failure(Seen),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WayIn {
    AuthMd,
    SignupApi,
    /// OAuth, where access is granted without a person's involvement.
    OauthGranted,
    OauthConsent,
    Key,
}

/// The kind of failure that the probe saw: the vendor's refusal of the job's request, or else its answer when the
/// request was repeated with a malformed body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    Typed,
    Untyped,
    None,
}

/// A value for every fact. Only the facts that differ from [`Facts::default`] are serialized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "BTreeMap<Fact, Value>", into = "BTreeMap<Fact, Value>")]
pub struct Facts([Value; Fact::ALL.len()]);

impl Fact {
    pub const ALL: [Self; 20] = [
        Self::CheckoutPage,
        Self::ClaimNeeded,
        Self::Described,
        Self::EnablePage,
        Self::ErrorSchema,
        Self::Failure,
        Self::KeyOperations,
        Self::KeyRenewalPage,
        Self::Named,
        Self::NeedsNoAccount,
        Self::NoCardSource,
        Self::Offer,
        Self::PaymentStated,
        Self::Renewal,
        Self::ReviewPage,
        Self::Revocation,
        Self::SalesPage,
        Self::Served,
        Self::TopUpPage,
        Self::WayIn,
    ];

    /// The values that this fact can take. The first is the default, for when a probe found nothing.
    pub fn values(self) -> &'static [Value] {
        use self::WayIn::{AuthMd, Key, OauthConsent, OauthGranted, SignupApi};
        match self {
            Self::WayIn => &[
                Value::WayIn(Key),
                Value::WayIn(OauthConsent),
                Value::WayIn(OauthGranted),
                Value::WayIn(SignupApi),
                Value::WayIn(AuthMd),
            ],
            Self::Failure => &[Value::Failure(Seen::None), Value::Failure(Seen::Untyped), Value::Failure(Seen::Typed)],
            _ => &[Value::Flag(false), Value::Flag(true)],
        }
    }
}

impl Facts {
    pub fn get(&self, fact: Fact) -> Value {
        self.0[fact as usize]
    }

    pub fn holds(&self, fact: Fact) -> bool {
        self.get(fact) == Value::Flag(true)
    }

    pub fn set(&mut self, fact: Fact, value: Value) {
        self.0[fact as usize] = value;
    }

    /// The facts that differ from those of a probe that found nothing.
    pub fn found(&self) -> impl Iterator<Item = (Fact, Value)> {
        Fact::ALL.into_iter().zip(self.0).filter(|(fact, value)| *value != fact.values()[0])
    }
}

impl Default for Facts {
    fn default() -> Self {
        Self(Fact::ALL.map(|fact| fact.values()[0]))
    }
}

impl From<BTreeMap<Fact, Value>> for Facts {
    fn from(found: BTreeMap<Fact, Value>) -> Self {
        let mut facts = Self::default();
        found.into_iter().for_each(|(fact, value)| facts.set(fact, value));
        facts
    }
}

impl From<Facts> for BTreeMap<Fact, Value> {
    fn from(facts: Facts) -> Self {
        facts.found().collect()
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_of_facts_is_in_the_order_of_their_names() {
        assert!(Fact::ALL.iter().enumerate().all(|(position, fact)| *fact as usize == position));
        assert!(Fact::ALL.map(|fact| fact.to_string()).is_sorted());
    }
}
