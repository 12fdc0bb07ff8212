//! The changes that a vendor can make, and what the next probe would find after each. These must be the very facts that
//! the samples in `how_to/` bring about. `tests/vendor_loop/promises.rs` serves the samples, and holds them to it.

use sealgrade_model::facts::{Fact, Facts, Seen, Value, WayIn};
use sealgrade_model::listing::Kind;
use serde::Serialize;

/// One change that a vendor can make. Changes are made in this order, so if two set `way_in`, the later one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mend {
    AddInterface,
    ShowNoAccount,
    Document,
    TypeFailures,
    DropSales,
    DropReview,
    DropEnable,
    DropClaim,
    AddOauth,
    AddRenewal,
    AddRevocation,
    AddSignupApi,
    AddAuthMd,
    AddKeyOperations,
    DropKeyExpiry,
    DropManualTopUp,
    DropCard,
    StatePayment,
    MakeOffer,
}

/// All that decides which changes an interface can take, and what each would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    pub facts: Facts,
    pub kind: Kind,
    /// The job's refusal leads to an authorization server's metadata.
    pub has_server: bool,
}

type Change = (Fact, Value);

const YES: Value = Value::Flag(true);
const NO: Value = Value::Flag(false);
const TYPED: Change = (Fact::Failure, Value::Failure(Seen::Typed));
const NAMED: Change = (Fact::Named, YES);
const DESCRIBED: Change = (Fact::Described, YES);

impl Mend {
    /// The changes to an interface that is there and needs what it seems to need.
    pub const FOR_A_PATH: [Self; 17] = [
        Self::Document,
        Self::TypeFailures,
        Self::DropSales,
        Self::DropReview,
        Self::DropEnable,
        Self::DropClaim,
        Self::AddOauth,
        Self::AddRenewal,
        Self::AddRevocation,
        Self::AddSignupApi,
        Self::AddAuthMd,
        Self::AddKeyOperations,
        Self::DropKeyExpiry,
        Self::DropManualTopUp,
        Self::DropCard,
        Self::StatePayment,
        Self::MakeOffer,
    ];

    /// A `spec` interface is never called, so no change to what its job answers can show.
    pub fn is_open_to(self, kind: Kind) -> bool {
        use Mend::*;
        let is_in_an_answer = matches!(
            self,
            ShowNoAccount | Document | TypeFailures | AddOauth | AddRenewal | AddRevocation | AddAuthMd | MakeOffer
        );
        kind != Kind::Spec || !is_in_an_answer
    }

    /// This project's rough estimate of the work involved. It is used to rank sets of changes.
    pub(super) fn effort(self) -> u32 {
        match self {
            Self::ShowNoAccount | Self::Document | Self::AddRenewal | Self::AddRevocation => 1,
            Self::TypeFailures | Self::DropEnable | Self::DropKeyExpiry | Self::DropManualTopUp => 2,
            Self::DropClaim | Self::DropReview | Self::DropCard | Self::AddKeyOperations => 3,
            Self::DropSales | Self::AddOauth => 4,
            Self::StatePayment => 5,
            Self::AddSignupApi => 7,
            Self::AddAuthMd => 11,
            Self::MakeOffer | Self::AddInterface => 14,
        }
    }

    /// The situation after this change. It is the same one if the change does not apply.
    pub(super) fn apply(self, now: Situation) -> Situation {
        if !self.is_open_to(now.kind) {
            return now;
        }
        let (facts, way_in) = (now.facts, now.way_in());
        let by = |way_in| (Fact::WayIn, Value::WayIn(way_in));
        let needs_an_account = !facts.holds(Fact::NeedsNoAccount);
        match self {
            Self::AddInterface => match now.kind {
                Kind::Http => now.with(&[TYPED]),
                Kind::Mcp => now.with(&[TYPED, DESCRIBED]),
                Kind::Spec => now.with(&[NAMED, DESCRIBED, (Fact::ErrorSchema, YES)]),
            },
            Self::ShowNoAccount => now.with(&[(Fact::NeedsNoAccount, YES), TYPED, NAMED, DESCRIBED]),
            Self::Document => now.with(&[NAMED, DESCRIBED]),
            Self::TypeFailures if facts.get(Fact::Failure) == Value::Failure(Seen::Untyped) => now.with(&[TYPED]),
            Self::DropSales => now.with(&[(Fact::SalesPage, NO)]),
            Self::DropReview => now.with(&[(Fact::ReviewPage, NO)]),
            Self::DropEnable => now.with(&[(Fact::EnablePage, NO)]),
            Self::DropClaim => now.with(&[(Fact::ClaimNeeded, NO)]),
            Self::AddOauth if needs_an_account && way_in == WayIn::Key => {
                now.with_a_server().with(&[by(WayIn::OauthConsent)])
            }
            Self::AddRenewal if now.is_oauth() => now.with(&[(Fact::Renewal, YES)]),
            Self::AddRevocation if now.is_oauth() => now.with(&[(Fact::Revocation, YES)]),
            Self::AddSignupApi if needs_an_account && way_in != WayIn::AuthMd => now.with(&[by(WayIn::SignupApi)]),
            // A probe reads nothing else of a server that has an `agent_auth` block.
            Self::AddAuthMd if needs_an_account => {
                now.with_a_server().with(&[by(WayIn::AuthMd), (Fact::Renewal, NO), (Fact::Revocation, NO)])
            }
            Self::AddKeyOperations => now.with(&[(Fact::KeyOperations, YES)]),
            Self::DropKeyExpiry => now.with(&[(Fact::KeyRenewalPage, NO)]),
            // Automatic top-up needs a payment card on file.
            Self::DropManualTopUp if facts.holds(Fact::TopUpPage) => {
                now.with(&[(Fact::TopUpPage, NO), (Fact::CheckoutPage, YES)])
            }
            Self::DropCard if facts.holds(Fact::CheckoutPage) || facts.holds(Fact::TopUpPage) => {
                now.with(&[(Fact::CheckoutPage, NO), (Fact::TopUpPage, NO), (Fact::NoCardSource, YES)])
            }
            Self::StatePayment => now.with(&[(Fact::PaymentStated, YES)]),
            Self::MakeOffer if !facts.holds(Fact::Offer) => {
                // An offer is no refusal, so the probe looks for no OAuth metadata after it.
                let way_in = if way_in == WayIn::SignupApi { way_in } else { WayIn::Key };
                Situation { has_server: false, ..now }
                    .with(&[by(way_in), (Fact::Renewal, NO), (Fact::Revocation, NO), TYPED, NAMED, DESCRIBED])
                    .with(&[(Fact::Served, YES), (Fact::NeedsNoAccount, YES), (Fact::Offer, YES)])
            }
            _ => now,
        }
    }
}

impl Situation {
    pub fn way_in(self) -> WayIn {
        if let Value::WayIn(way_in) = self.facts.get(Fact::WayIn) { way_in } else { WayIn::Key }
    }

    fn is_oauth(self) -> bool {
        matches!(self.way_in(), WayIn::OauthConsent | WayIn::OauthGranted)
    }

    fn with(mut self, changes: &[Change]) -> Self {
        changes.iter().for_each(|(fact, value)| self.facts.set(*fact, *value));
        self
    }

    /// The way to a new server is a challenge, which is a typed failure, and the protected-resource metadata that it
    /// points to, which names and describes the interface.
    fn with_a_server(self) -> Self {
        if self.has_server { self } else { Self { has_server: true, ..self }.with(&[TYPED, NAMED, DESCRIBED]) }
    }
}
