//! Validly signed releases that lie about policies, times, and what is derived from the log.

use sealgrade_log::Digest;
use sealgrade_log::canonical::CanonicalError;
use sealgrade_log::check::LogProblem;
use sealgrade_log::note::SigningKey;
use sealgrade_verifier::catalog::RecordError;
use sealgrade_verifier::claim::Proof;
use sealgrade_verifier::release::layout;
use sealgrade_verifier::replies::{Act, Request};
use sealgrade_verifier::verify::{self, Options, Problem, card};
use serde_json::json;

use crate::auditing::LOG;
use crate::auditing::forger::{Draft, Forger, bytes};
use crate::auditing::market::{MARKET, options, run, verify};
use crate::support::ORIGIN;

#[test]
fn a_lenient_policy_must_be_named_even_if_it_was_soon_replaced() {
    let mut forger = Forger::new();
    let (shipped, mut lenient) = (forger.log[0].body.clone(), forger.log[0].body.clone());
    lenient["times"]["silent_after"] = json!(1);
    let digests = [&lenient, &shipped].map(|policy| Digest::of(&bytes(policy)));
    let seq = forger.push("policy", lenient);
    refused!(verify(&forger.seal()), Problem::PolicyNotAccepted(found) if *found == digests[0], LOG, seq);
    assert!(verify::verify(&forger.seal(), Options { policies: &digests[..1], ..options() }).is_ok());

    forger.as_of = forger.as_of.plus_seconds(2);
    forger.probe_again("quiet");
    forger.push("policy", shipped);
    refused!(verify(&forger.seal()), Problem::PolicyNotAccepted(found) if *found == digests[0], LOG, seq);
    let named = verify::verify(&forger.seal(), Options { policies: &digests, ..options() });
    assert_eq!(named.unwrap().report.pending, 0, "the policy settled a card while it was pinned");
}

#[test]
fn every_derived_member_is_held_to_the_log() {
    type Lie = fn(&mut Draft);
    let lies: [(Lie, &str, &str); 9] = [
        (|draft| draft.manifest["as_of"] = json!("2020-01-01T00:00:00.000Z"), "release.json", "as_of"),
        (|draft| draft.manifest["previous"] = json!(null), "release.json", "previous"),
        (|draft| draft.manifest["previous"] = json!(Digest::of(b"another")), "release.json", "previous"),
        (|draft| draft.manifest["origin"] = json!("other.example/log"), "release.json", "origin"),
        (|draft| draft.index["pending"] = json!([]), "index.json", "pending[0]"),
        (|draft| draft.index["pending"][0]["reason"] = json!("not probed yet"), "index.json", "pending[0].reason"),
        (|draft| draft.index["delisted"][0]["reason"] = json!("Fraud"), "index.json", "delisted[0].reason"),
        (|draft| draft.twins["acme"]["network"] = json!("public"), "cards/acme.json", "network"),
        (|draft| draft.twins["acme"]["endorsed"] = json!(true), "cards/acme.json", "endorsed"),
    ];
    let forger = Forger::new();
    for (lie, file, named) in lies {
        refused!(verify(&forger.seal_with(lie)), Problem::Derived { member, .. } if member == named, file);
    }
    let unknown = forger.seal_with(|draft| draft.manifest["audited"] = json!(true));
    refused!(verify(&unknown), Problem::NotCanonical(CanonicalError::Differs { .. }), "release.json");
}

#[test]
fn a_stale_card_cannot_be_called_fresh() {
    let mut forger = Forger::new();
    forger.as_of = forger.as_of.plus_seconds(31 * 86_400);
    assert!(verify(&forger.seal()).unwrap().twins().all(|twin| twin.stale));
    let fresh = forger.seal_with(|draft| draft.twins["acme"]["stale"] = json!(false));
    refused!(verify(&fresh), Problem::Derived { member, .. } if member == "stale", "cards/acme.json");
}

#[test]
fn a_release_cannot_be_dated_before_its_records() {
    let mut forger = Forger::new();
    forger.as_of = forger.log[0].at;
    refused!(verify(&forger.seal()), Problem::Derived { member, .. } if member == "as_of", "release.json");
}

#[test]
fn only_what_is_signed_can_ask_for_an_upgrade() {
    let (mut kind, mut edition, mut policy) = (Forger::new(), Forger::new(), Forger::new());
    kind.log.last_mut().unwrap().kind = "probe_paused".into();
    let start = edition.last("probe");
    edition.log[start].body["edition"] = json!(99);
    policy.log.drain(policy.probe("bolt"));
    policy.push("policy", json!({"format": "sealgrade.policy/99"}));
    policy.grow_to(MARKET.second.size() as usize);
    let newer = [
        kind.seal(),
        edition.seal(),
        policy.seal(),
        Forger::new().seal_with(|draft| draft.manifest["edition"] = json!(99)),
        Forger::new().seal_with(|draft| {
            draft.manifest["format"] = json!("sealgrade.release/99");
            draft.manifest["hand_overs"] = json!({"of": "another shape"});
        }),
    ];
    for release in newer {
        run(&release, &[]).exits(2).says("upgrade");
        let unsigned = run(&release.with("checkpoint", MARKET.second.text("checkpoint")), &[]).exits(1);
        assert!(!unsigned.to_string().contains("upgrade"), "{unsigned}");
    }
}

#[test]
fn a_reply_must_have_had_its_authority_and_a_card_may_show_no_other() {
    let mut unclaimed = Forger::new();
    let seq = unclaimed.push("reply", json!({"lapse": {"domain": "acme.localhost"}}));
    refused!(verify(&unclaimed.seal()), Problem::Record(RecordError::Reply(_)), LOG, seq);

    let mut hidden = Forger::new();
    hidden.push("reply", json!({"report": {"slug": "acme"}}));
    hidden.log.last_mut().unwrap().at = hidden.as_of;
    refused!(verify(&hidden.seal()), Problem::Derived { member, .. } if member == "replies.reported_at", "cards/acme.json");

    let invented = Forger::new().seal_with(|draft| draft.twins["acme"]["label"] = json!("vendor_run_verified"));
    refused!(verify(&invented), Problem::Derived { member, .. } if member == "label", "cards/acme.json");
}

#[test]
fn a_paused_listing_may_not_be_probed_until_it_is_resumed() {
    let mut paused = Forger::new();
    paused.push("pause", json!({"reason": "Asked", "slug": "acme"}));
    assert!(verify(&paused.seal()).is_ok());
    let hidden = paused.seal_with(|draft| draft.twins["acme"]["paused"] = json!(null));
    refused!(verify(&hidden), Problem::Derived { member, .. } if member == "paused", "cards/acme.json");

    let mut probed = paused.clone();
    probed.probe_again("acme");
    refused!(verify(&probed.seal()), Problem::Record(RecordError::Paused(_)), LOG, paused.log.len());

    paused.push("resume", json!({"slug": "acme"}));
    paused.probe_again("acme");
    assert!(verify(&paused.seal()).is_ok());
    let seq = paused.push("resume", json!({"slug": "acme"}));
    refused!(verify(&paused.seal()), Problem::Record(RecordError::NotPaused(_)), LOG, seq);
}

#[test]
fn a_log_starts_with_its_policy() {
    let mut forger = Forger::new();
    forger.log.swap(0, 1);
    refused!(verify(&forger.seal()), Problem::Record(RecordError::NoPolicy), LOG, 0);
}

#[test]
fn a_new_policy_regrades_the_cards_and_grades_the_probes_that_follow() {
    let mut forger = Forger::new();
    let mut strict = forger.log[0].body.clone();
    strict["letters"] = json!([{"acts": [], "at_least": 0, "letter": "D"}]);
    let policies = [Digest::of(&bytes(&strict))];
    forger.push("policy", strict);
    forger.probe_again("acme");
    let (release, named) = (forger.seal(), Options { policies: &policies, ..options() });
    let verified = verify::verify(&release, named).unwrap();
    for slug in ["acme", "bolt"].map(|slug| slug.parse().unwrap()) {
        let twin = verified.twins().find(|twin| *twin.slug == slug).unwrap();
        assert_eq!(json!(twin.history.last()), json!({"at": forger.as_of, "cause": "policy", "letter": "D"}));
        card::verify(&release, &slug, named).unwrap();
    }
}

#[test]
fn an_auditor_who_names_a_policy_accepts_no_other_in_force() {
    let (policies, shipped) = ([Digest::of(b"the auditor's own")], Digest::of(&bytes(&Forger::new().log[0].body)));
    let (named, file) = (Options { policies: &policies, ..options() }, layout::policy(shipped));
    refused!(verify::verify(&MARKET.second, named), Problem::PolicyNotAccepted(_), file);
    refused!(card::verify(&MARKET.second, &"acme".parse().unwrap(), named), Problem::PolicyNotAccepted(_), file);
}

#[test]
fn a_listing_must_be_its_revision_and_one_that_can_be_admitted() {
    let mut forger = Forger::new();
    let mut listing = forger.log[forger.listing("bolt")].body["listing"].clone();
    let seq = forger.push("listing", json!({"revision": Digest::of(b"another"), "listing": listing}));
    refused!(verify(&forger.seal()), Problem::Revision { .. }, LOG, seq);
    listing["interfaces"][0]["url"] = json!("nowhere");
    forger.log[seq].body = json!({"revision": Digest::of(&bytes(&listing)), "listing": listing});
    refused!(verify(&forger.seal()), Problem::Listing(_), LOG, seq);
}

#[test]
fn a_claim_shows_on_its_own_domains_cards_alone_and_outlasts_a_revision() {
    let mut forger = Forger::new();
    let act = Act::Claim { proof: Proof::Dns, repositories: Vec::new() };
    let request = Request { act, at: forger.as_of, nonce: Digest::of(b""), origin: ORIGIN.into() };
    let signed = request.sign(&SigningKey::from_seed("bolt.localhost", [1; 32]).unwrap()).unwrap();
    forger.push("reply", json!({"signed": signed}));
    let mut revised = forger.clone();
    revised.revise("bolt");
    for hidden in [forger.seal(), revised.seal()] {
        refused!(verify(&hidden), Problem::Derived { member, .. } if member == "replies.claimed", "cards/bolt.json");
    }
}

#[test]
fn the_last_record_seals_this_very_manifest() {
    let (honest, other) = (&MARKET.second, Digest::of(b"another").hex());
    let log = honest.text(LOG).replace(&Digest::of(&honest.0["release.json"]).hex(), &other);
    let release = Forger::new().sign(honest.clone(), log.lines().map(Into::into));
    refused!(verify(&release), Problem::Log(LogProblem::Changed { .. }), "release.json");
}

#[test]
fn a_revision_does_not_let_a_card_be_reported_twice_in_a_day() {
    let (mut forger, report) = (Forger::new(), json!({"report": {"slug": "acme"}}));
    forger.push("reply", report.clone());
    forger.revise("acme");
    let seq = forger.push("reply", report);
    refused!(verify(&forger.seal()), Problem::Record(RecordError::Reply(_)), LOG, seq);
}
