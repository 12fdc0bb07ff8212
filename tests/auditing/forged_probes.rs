//! Validly signed releases that lie about a probe.

use sealgrade_log::Digest;
use sealgrade_log::canonical::CanonicalError;
use sealgrade_log::check::LogProblem;
use sealgrade_method::asking::MAX_REQUESTS;
use sealgrade_method::replay::Tampering;
use sealgrade_verifier::catalog::RecordError;
use sealgrade_verifier::verify::{self, Options, Problem, card};
use serde_json::{Value, json};

use crate::auditing::LOG;
use crate::auditing::forger::Forger;
use crate::auditing::market::{MARKET, options, verify};

macro_rules! tampered {
    ($outcome:expr, $how:pat, $seq:expr) => {
        refused!($outcome, Problem::Tampered(how) if matches!(**how, $how), LOG, $seq)
    };
}

/// A forger who has changed the job's exchange in a listing's last probe, and that record's `seq`.
fn with_job(slug: &str, alter: impl FnOnce(&mut Value)) -> (Forger, usize) {
    let mut forger = Forger::new();
    let job = forger.job(slug);
    alter(&mut forger.log[job].body);
    (forger, job)
}

#[test]
fn a_probe_cut_short_is_not_complete_and_is_counted_if_it_says_so() {
    let mut forger = Forger::new();
    let end = forger.probe("bolt").end - 2;
    forger.log.remove(end);
    tampered!(verify(&forger.seal()), Tampering::LeftOut(_), end);

    let mut forger = Forger::new();
    let probe = forger.probe("bolt");
    forger.log.drain(probe.start + 1..probe.end - 1);
    forger.log[probe.start + 1].body["ending"] = json!("interrupted");
    assert_eq!(verify(&forger.seal()).unwrap().report.counts.interrupted_probes, 1);
    let uncounted = forger.seal_with(|draft| draft.twins["bolt"]["interrupted"] = json!(0));
    refused!(verify(&uncounted), Problem::Derived { member, .. } if member == "interrupted", "cards/bolt.json");
}

#[test]
fn a_whole_probe_decides_even_if_it_is_marked_interrupted() {
    let mut forger = Forger::new();
    let end = forger.last("probe_end");
    forger.log[end].body["ending"] = json!("interrupted");
    assert_eq!(verify(&forger.seal()).unwrap().report.counts.interrupted_probes, 0);
    let older = forger.seal_with(|draft| draft.twins["bolt"] = unprojected(MARKET.first.json("cards/bolt.json")));
    refused!(verify(&older), Problem::Derived { member, .. } if member == "steps[0].acts[0]", "cards/bolt.json");
}

#[test]
fn a_hidden_later_probe_is_caught_by_the_twin_or_by_an_older_release() {
    let mut forger = Forger::new();
    let kept = forger.seal_with(|draft| draft.twins["bolt"] = unprojected(MARKET.first.json("cards/bolt.json")));
    refused!(verify(&kept), Problem::Derived { member, .. } if member == "steps[0].acts[0]", "cards/bolt.json");

    let (size, since) = (MARKET.second.size(), Options { since: Some(&MARKET.second), ..options() });
    forger.log.drain(forger.probe("bolt"));
    refused!(verify::verify(&forger.seal(), since), Problem::Log(LogProblem::Shorter { older, .. }) if *older == size, "checkpoint");
    forger.grow_to(size as usize + 5);
    assert!(verify(&forger.seal()).is_ok(), "alone, it is a true log");
    refused!(verify::verify(&forger.seal(), since), Problem::Log(LogProblem::Fork { size: at, .. }) if *at == size, "checkpoint");
}

fn unprojected(mut twin: Value) -> Value {
    twin["digests"].as_object_mut().unwrap().retain(|name, _| name == "policy" || name == "revision");
    twin
}

#[test]
fn the_evidence_denies_a_changed_reading() {
    let with_evidence = Options { evidence: Some(&MARKET.evidence), ..options() };
    assert_eq!(verify::verify(&Forger::new().seal(), with_evidence).unwrap().report.counts.readings.unchecked, 0);
    let (forger, job) = with_job("bolt", |job| job["result"]["response"]["reading"] = json!({"format": "json"}));
    assert!(verify(&forger.seal()).is_ok(), "only the body can show it");
    tampered!(verify::verify(&forger.seal(), with_evidence), Tampering::Reading { .. }, job);

    let unknown = Digest::of(b"a body that nobody has");
    let (forger, job) = with_job("bolt", |job| job["result"]["response"]["body"]["digest"] = json!(unknown));
    let file = format!("the evidence's {}", unknown.hex());
    refused!(verify::verify(&forger.seal(), with_evidence), Problem::BodyWithheld(_), file, job);
}

#[test]
fn a_body_cannot_be_put_beyond_the_evidence() {
    let (forger, job) = with_job("bolt", |job| job["result"]["response"]["body"] = json!({"size": 18}));
    tampered!(verify(&forger.seal()), Tampering::BodyHidden, job);
    let (forger, job) = with_job("bolt", |job| job["result"]["response"]["body"] = json!({"size": 0}));
    tampered!(verify(&forger.seal()), Tampering::Reading { .. }, job);
}

#[test]
fn a_request_is_the_methods_in_every_part() {
    let alterations: [fn(&mut Value); 4] = [
        |request| request["headers"]["authorization"] = json!("Bearer from-the-vendor"),
        |request| request["headers"]["accept"] = json!("text/html"),
        |request| request["body"] = json!(r#"{"to":"a friend"}"#),
        |request| request["method"] = json!("PUT"),
    ];
    for alter in alterations {
        let (forger, job) = with_job("bolt", |job| alter(&mut job["request"]));
        tampered!(verify(&forger.seal()), Tampering::Altered { .. }, job);
    }
}

#[test]
fn no_response_comes_from_an_address_that_the_guard_refuses() {
    let (forger, job) = with_job("bolt", |job| job["result"]["response"]["peer"] = json!("192.0.2.1"));
    tampered!(verify(&forger.seal()), Tampering::Unguarded(_), job);
    let mut forger = Forger::new();
    let start = forger.probe("bolt").start;
    forger.log[start].body["inputs"]["network"] = json!("public");
    tampered!(verify(&forger.seal()), Tampering::Unguarded(_) | Tampering::Added(_), start + 1);
}

#[test]
fn a_look_up_can_be_neither_added_nor_dropped() {
    let (mut added, mut dropped) = (Forger::new(), Forger::new());
    let lookup = added.last("lookup");
    added.log.insert(lookup, added.log[lookup].clone());
    tampered!(verify(&added.seal()), Tampering::AddedLookup, lookup + 1);
    dropped.log.remove(lookup);
    tampered!(verify(&dropped.seal()), Tampering::LeftOut(_), dropped.probe("acme").end - 1);
}

#[test]
fn a_probe_starts_after_the_last_release_and_before_it_is_sealed() {
    let honest = Forger::new();
    let start = honest.probe("bolt").start;
    for time in [honest.log[honest.listing("bolt")].at, honest.as_of.plus_seconds(60)] {
        let mut forger = honest.clone();
        forger.log[start].body["started_at"] = json!(time);
        refused!(verify(&forger.seal()), Problem::Record(RecordError::StartTime { found, .. }) if *found == time, LOG, start);
    }
}

#[test]
fn a_probe_is_of_the_current_revision_of_its_own_listing() {
    let mut forger = Forger::new();
    forger.revise("bolt");
    let start = forger.probe_again("bolt");
    refused!(verify(&forger.seal()), Problem::Revision { .. }, LOG, start);

    let mut forger = Forger::new();
    let (start, end) = (forger.probe_again("bolt"), forger.last("probe_end"));
    forger.log[end].body["slug"] = json!("acme");
    refused!(verify(&forger.seal()), Problem::OtherSlug { .. }, LOG, end);
    forger.log[start].body["slug"] = json!("acme");
    refused!(verify(&forger.seal()), Problem::Revision { .. }, LOG, start);
    forger.log[start].body["revision"] = forger.log[forger.listing("acme")].body["revision"].clone();
    let fault = crate::auditing::refusal(verify(&forger.seal()));
    assert!(matches!(&fault.problem, Problem::Tampered(how) if matches!(**how, Tampering::Altered { .. })), "{fault}");
    assert!((start..end).contains(&(fault.seq.unwrap() as usize)), "{fault}");
}

#[test]
fn a_delisted_listing_is_not_probed() {
    let mut forger = Forger::new();
    let start = forger.probe_again("gone");
    refused!(verify(&forger.seal()), Problem::Record(RecordError::NotAdmitted(slug)) if slug.to_string() == "gone", LOG, start);
}

#[test]
fn a_probe_is_one_unbroken_run() {
    let mut interleaved = Forger::new();
    let (one, other) = (interleaved.probe_again("bolt"), interleaved.probe_again("acme"));
    interleaved.log.swap(one + 2, other);
    refused!(verify(&interleaved.seal()), Problem::OutOfPlace { found, .. } if found == "probe", LOG, one + 2);

    let mut open = Forger::new();
    open.log.pop();
    refused!(verify(&open.seal()), Problem::OutOfPlace { found, .. } if found == "release", LOG, open.log.len());

    let mut loose = Forger::new();
    let seq = loose.push("exchange", loose.log[loose.job("bolt")].body.clone());
    refused!(verify(&loose.seal()), Problem::OutOfPlace { found, .. } if found == "exchange", LOG, seq);
}

#[test]
fn a_record_holds_no_unknown_member_and_no_float() {
    let honest = Forger::new();
    for kind in ["listing", "delist", "probe", "lookup", "exchange", "probe_end", "release"] {
        let (mut forger, seq) = (honest.clone(), honest.last(kind));
        let body = &mut forger.log[seq].body;
        (if kind == "lookup" { &mut body["client"] } else { body })["letter"] = json!("A+");
        refused!(verify(&forger.seal()), Problem::NotCanonical(CanonicalError::Differs { .. }), LOG, seq);
    }
    let (forger, job) = with_job("bolt", |job| job["took_ms"] = json!(1.0));
    refused!(verify(&forger.seal()), Problem::NotCanonical(CanonicalError::Number { .. }), LOG, job);
}

#[test]
fn a_probe_keeps_to_the_methods_limits() {
    let (forger, job) =
        with_job("bolt", |job| job["result"]["response"]["reading"]["shape"] = json!(["a".repeat(17_000)]));
    tampered!(verify(&forger.seal()), Tampering::ReadingTooLarge, job);

    let mut forger = Forger::new();
    let (start, job) = (forger.probe("bolt").start, forger.job("bolt"));
    forger.log.splice(job..job, vec![forger.log[job].clone(); MAX_REQUESTS]);
    tampered!(verify(&forger.seal()), Tampering::TooMany, start + 1 + MAX_REQUESTS);

    let mut forger = Forger::new();
    let registration = forger.probe("acme").find(|seq| forger.log[*seq].body["place"] == "register/http").unwrap();
    forger.log[registration].body["result"]["response"]["body"]["digest"] = json!(Digest::of(b"a client's secret"));
    tampered!(verify(&forger.seal()), Tampering::BodyKept, registration);
}

#[test]
fn a_probe_starts_after_both_the_last_release_and_its_listings_last_record() {
    let mut forger = Forger::new();
    let (probed, released) = (forger.log[forger.probe("acme").end - 1].at, forger.log[forger.last("release")].at);
    let start = forger.probe_again("acme");
    let mut twice = forger.clone();
    forger.log[start].body["started_at"] = json!(probed);
    refused!(verify(&forger.seal()), Problem::Record(RecordError::StartTime { earliest, .. }) if *earliest == released, LOG, start);

    let start = twice.probe_again("acme");
    twice.log[start].body["started_at"] = json!(released);
    refused!(verify(&twice.seal()), Problem::Record(RecordError::StartTime { earliest, .. }) if *earliest == twice.as_of, LOG, start);
}

#[test]
fn the_evidence_must_hold_the_bodies_that_a_card_rests_on_and_need_hold_no_others() {
    let (with_evidence, unknown) = (Options { evidence: Some(&MARKET.evidence), ..options() }, Digest::of(b"lost"));
    let withhold = |job: &mut Value| job["result"]["response"]["body"]["digest"] = json!(unknown);
    let (mut forger, job) = with_job("bolt", withhold);
    forger.push("delist", json!({"reason": "It closed", "slug": "acme"}));
    let (release, file) = (forger.seal(), format!("the evidence's {}", unknown.hex()));
    refused!(verify::verify(&release, with_evidence), Problem::BodyWithheld(_), file, job);
    refused!(card::verify(&release, &"bolt".parse().unwrap(), with_evidence), Problem::BodyWithheld(_), file, job);

    // The card still depends on that body after a new revision, and after an interrupted probe.
    let (mut revised, mut interrupted) = (forger.clone(), forger.clone());
    revised.revise("bolt");
    let start = interrupted.probe_again("bolt");
    interrupted.log.truncate(start + 1);
    interrupted.push("probe_end", json!({"ending": "interrupted", "slug": "bolt"}));
    for forger in [revised, interrupted] {
        refused!(verify::verify(&forger.seal(), with_evidence), Problem::BodyWithheld(_), file, job);
    }

    let later = forger.probe_again("bolt") + job - Forger::new().probe("bolt").start;
    forger.log[later].body = Forger::new().log.swap_remove(job).body;
    for forger in [forger, with_job("gone", withhold).0, with_job("quiet", withhold).0] {
        assert_eq!(verify::verify(&forger.seal(), with_evidence).unwrap().report.counts.readings.unchecked, 1);
    }
}

#[test]
fn a_body_in_the_evidence_has_the_digest_and_the_size_that_were_sealed() {
    let (honest, job) = with_job("bolt", |_| {});
    let digest: Digest =
        serde_json::from_value(honest.log[job].body["result"]["response"]["body"]["digest"].clone()).unwrap();
    let changed = MARKET.evidence.with(&digest.hex(), MARKET.evidence.text(&digest.hex()).replace("no key", "my key"));
    let (resized, _) = with_job("bolt", |job| job["result"]["response"]["body"]["size"] = json!(1));
    for (forger, evidence) in [(honest, &changed), (resized, &MARKET.evidence)] {
        let fault =
            crate::auditing::refusal(verify::verify(&forger.seal(), Options { evidence: Some(evidence), ..options() }));
        assert!(matches!(fault.problem, Problem::Body { .. }), "{fault}");
    }
}

#[test]
fn a_probe_is_whole_across_the_edge_of_what_is_read_at_once() {
    let mut forger = Forger::new();
    let reason = "a".repeat(((2 << 20) - MARKET.second.0[LOG].len() - 3000) / 2);
    for _ in 0..2 {
        forger.push("pause", json!({"reason": reason, "slug": "acme"}));
        forger.push("resume", json!({"slug": "acme"}));
    }
    forger.probe_again("acme");
    assert_eq!(verify(&forger.seal()).unwrap().report.counts.probes, 7);
}

#[test]
fn a_body_is_cut_only_at_its_limit() {
    let (forger, job) = with_job("bolt", |exchange| exchange["result"]["response"]["body"]["cut"] = json!(true));
    tampered!(verify(&forger.seal()), Tampering::FalseCut { .. }, job);
}

#[test]
fn a_probe_seals_no_more_than_its_budget() {
    let mut forger = Forger::new();
    let probe = forger.probe("bolt");
    for exchange in &mut forger.log[probe.start + 1..][..2] {
        exchange.body["result"]["response"]["headers"]["allow"] = json!("x".repeat(600 << 10));
    }
    tampered!(verify(&forger.seal()), Tampering::OverBudget, probe.start);
}
