use sealgrade_log::chain::Mark;
use sealgrade_log::digest::Digest;
use sealgrade_log::note::SigningKey;
use sealgrade_log::time::Time;
use sealgrade_model::listing::slug::Slug;
use sealgrade_verifier::catalog::Entry;
use sealgrade_verifier::claim::Proof;
use sealgrade_verifier::release::{Heading, Twin};
use sealgrade_verifier::replies::*;

use crate::method::workspace::{DAY, HOUR, Workspace, at};
use crate::method::{samples, vendor};

const ORIGIN: &str = "grades.example/log";

/// One listing with a card, and its company.
#[derive(Clone)]
struct Desk {
    entry: Entry,
    company: Company,
}

impl Desk {
    fn new() -> Self {
        Self { entry: Workspace::probed(&vendor::keyed()).entry, company: Company::default() }
    }

    fn claimed() -> Self {
        let mut desk = Self::new();
        desk.take(10, &desk.signed(1, 10, claim())).unwrap();
        desk
    }

    fn slug(&self) -> Slug {
        self.entry.revision.listing.slug.clone()
    }

    fn signed(&self, seed: u8, seconds: u64, act: Act) -> Reply {
        let key = SigningKey::from_seed(&self.entry.revision.listing.domains[0], [seed; 32]).unwrap();
        let request =
            Request { act, at: at(seconds), nonce: Digest::of(&seconds.to_be_bytes()), origin: ORIGIN.into() };
        Reply::Signed(Box::new(request.sign(&key).unwrap()))
    }

    fn attest(&self) -> Act {
        Act::Attest { revision: self.entry.revision.digest, slug: self.slug() }
    }

    fn reassess(&self) -> Act {
        Act::Reassess { proposal: None, slug: self.slug() }
    }

    fn take(&mut self, seconds: u64, reply: &Reply) -> Result<(), Refusal> {
        let (mut tried, mark) = (self.clone(), Mark { address: Digest::of(b""), at: at(seconds), seq: seconds });
        let mut subjects: Vec<_> = tried.entry.subject().into_iter().collect();
        reply.apply(SealContext { origin: ORIGIN, mark }, &mut tried.company, &mut subjects)?;
        *self = tried;
        Ok(())
    }

    /// The replies that the card shows, and the rest of the card.
    fn card(&self) -> (ShownReplies, serde_json::Value) {
        let (slug, policy) = (self.slug(), samples::policy());
        let twin = Twin::of(
            &slug,
            &self.entry,
            Heading {
                origin: ORIGIN,
                as_of: at(DAY),
                policy: &policy,
                rubrics: sealgrade_method::scorecard::Rubrics::none(),
            },
        )
        .unwrap();
        let mut rest = serde_json::to_value(&twin).unwrap();
        rest.as_object_mut().unwrap().remove("replies");
        (twin.replies, rest)
    }

    fn due_at(&self) -> Option<Time> {
        crate::method::workspace::due_at(&self.entry, &samples::policy().times)
    }
}

fn claim() -> Act {
    Act::Claim { proof: Proof::Dns, repositories: Vec::new() }
}

#[test]
fn the_four_acts_change_nothing_on_a_card_but_its_replies() {
    let (before, mut desk) = (Desk::new().card(), Desk::claimed());
    for reply in
        [Reply::Report { slug: desk.slug() }, desk.signed(1, 20, desk.attest()), desk.signed(1, 21, desk.reassess())]
    {
        desk.take(30, &reply).unwrap();
    }
    let (shown, rest) = desk.card();
    assert!(shown.claimed.is_some() && shown.attested.is_some() && shown.reported_at == Some(at(30)));
    assert_eq!((before.0, before.1), (ShownReplies::default(), rest));
}

#[test]
fn a_signed_request_needs_the_claimants_key_this_operator_and_a_recent_time() {
    let desk = Desk::claimed();
    let altered = |change: fn(&mut SignedRequest)| {
        let Reply::Signed(mut signed) = desk.signed(1, 20, desk.attest()) else { unreachable!() };
        change(&mut signed);
        Reply::Signed(signed)
    };
    let other_revision = Act::Attest { revision: Digest::of(b""), slug: desk.slug() };
    let cases = [
        (30, desk.signed(2, 20, desk.attest()), "not the one that has claimed"),
        (30, altered(|signed| signed.request.origin.push('s')), "the signature is not"),
        (30, desk.signed(1, HOUR, desk.attest()), "check the clock"),
        (8 * DAY, desk.signed(1, 20, desk.attest()), "check the clock"),
        (30, desk.signed(1, 20, other_revision), "another revision"),
        (30, desk.signed(1, 10, claim()), "admitted before"),
        (30, desk.signed(2, 5, claim()), "older than the current claim"),
    ];
    for (seconds, reply, says) in cases {
        let refusal = desk.clone().take(seconds, &reply).unwrap_err().to_string();
        assert!(refusal.contains(says), "{refusal}");
    }
    assert!(matches!(Desk::new().take(30, &desk.signed(1, 20, desk.attest())), Err(Refusal::NotClaimed(_))));
}

#[test]
fn a_request_is_good_once_for_as_long_as_it_is_good_at_all() {
    let mut desk = Desk::claimed();
    let request = desk.signed(1, 300, desk.attest());
    desk.take(20, &request).unwrap();
    desk.take(6 * DAY, &desk.signed(1, 6 * DAY, desk.reassess())).unwrap();
    assert_eq!(desk.take(7 * DAY + 300, &request), Err(Refusal::Replayed));
}

#[test]
fn a_lapse_or_a_new_claimant_takes_the_attestation_along() {
    let mut desk = Desk::claimed();
    desk.take(20, &desk.signed(1, 20, desk.attest())).unwrap();
    let lapse = Reply::Lapse { domain: desk.entry.revision.listing.domains[0].clone() };
    for (reply, claimed, attested) in
        [(desk.signed(1, 30, claim()), true, true), (desk.signed(2, 30, claim()), true, false), (lapse, false, false)]
    {
        let mut after = desk.clone();
        after.take(30, &reply).unwrap();
        assert_eq!((after.card().0.claimed.is_some(), after.card().0.attested.is_some()), (claimed, attested));
    }
}

#[test]
fn a_report_brings_the_probe_forward_and_is_sealed_once_a_day() {
    let mut desk = Desk::new();
    let report = Reply::Report { slug: desk.slug() };
    desk.take(HOUR, &report).unwrap();
    assert_eq!(desk.due_at(), Some(at(2 * HOUR)));
    assert_eq!(desk.take(DAY, &report), Err(Refusal::AlreadyReported(at(DAY + HOUR))));
    assert_eq!(desk.take(DAY + HOUR, &report), Ok(()));
}

#[test]
fn a_reassessment_is_due_at_once_three_times_a_week() {
    let mut desk = Desk::claimed();
    for seconds in [20, 30, 40] {
        desk.take(seconds, &desk.signed(1, seconds, desk.reassess())).unwrap();
        assert_eq!(desk.due_at(), Some(at(seconds)));
    }
    let fourth = desk.signed(1, 2 * DAY, desk.reassess());
    assert!(matches!(desk.take(2 * DAY, &fourth), Err(Refusal::Quota { until, .. }) if until == at(7 * DAY + 20)));
    assert_eq!(desk.take(7 * DAY + 20, &fourth), Ok(()));
}

#[test]
fn a_company_has_a_daily_quota_that_a_thief_cannot_use_up_for_the_owner() {
    let mut desk = Desk::claimed();
    (1..50).for_each(|number| desk.take(100, &desk.signed(1, 10 + number, desk.attest())).unwrap());
    assert!(matches!(desk.take(2 * HOUR, &desk.signed(1, 2 * HOUR, desk.attest())), Err(Refusal::Quota { .. })));
    assert_eq!(desk.take(2 * HOUR, &desk.signed(2, 2 * HOUR, claim())), Ok(()));
}
