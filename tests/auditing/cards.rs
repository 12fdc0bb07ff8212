//! `--card`: verifying one twin from a partial copy of the release, with only the files that it needs.

use sealgrade_log::chain::ChainError;
use sealgrade_log::check::LogProblem;
use sealgrade_verifier::catalog::RecordError;
use sealgrade_verifier::verify::card::{self, VerifiedCard};
use sealgrade_verifier::verify::{Options, Problem, VerifyError};
use serde_json::{Value, json};

use crate::auditing::LOG;
use crate::auditing::forger::Forger;
use crate::auditing::market::{MARKET, options, run};
use crate::auditing::memory::Memory;

fn partial(release: &Memory, slug: &str) -> Memory {
    let twin = format!("cards/{slug}.json");
    let mut needed = card::files_needed(release.size(), &slug.parse().unwrap(), &release.0[&twin], None).unwrap();
    needed.extend([twin, "checkpoint".into(), "release.json".into()]);
    let mut copy = release.clone();
    copy.0.retain(|path, _| needed.contains(path) || path.starts_with("policies/"));
    copy
}

fn verify(release: &Memory, slug: &str) -> Result<VerifiedCard, VerifyError> {
    card::verify(release, &slug.parse().unwrap(), options())
}

#[test]
fn every_kind_of_card_passes_from_a_partial_copy() {
    let mut forger = Forger::new();
    forger.revise("bolt");
    forger.grow_to(8300);
    forger.as_of = forger.as_of.plus_seconds(7200);
    forger.probe_again("quiet");
    let release = forger.seal();
    let twin = |slug| release.json(&format!("cards/{slug}.json"));
    assert_eq!((&twin("bolt")["superseded"], &twin("ink")["letter"]), (&json!(true), &json!("F")));
    assert_eq!(twin("quiet")["silent"][0]["place"], "page/0");
    for slug in ["acme", "bolt", "ink", "quiet"] {
        let copy = partial(&release, slug);
        assert!(!copy.0.contains_key("log/00000001.jsonl") && !copy.0.contains_key("tile/0/010"));
        let report = run(&copy, &["--card", slug, "--json"]).succeeds().json();
        assert_eq!((&report["letter"], &report["rules_out_a_later_probe"]), (&twin(slug)["letter"], &json!(false)));
    }
    run(&partial(&MARKET.second, "acme"), &["--card", "acme"]).succeeds().says("cannot rule out a later probe");
    run(&MARKET.second, &["--card", "gone"]).exits(1).says("no card for gone");
}

#[test]
fn a_signed_twin_is_held_to_its_own_records() {
    let forger = Forger::new();
    let lies =
        [("letter", json!("A+")), ("stale", json!(true)), ("vendor", json!("Other")), ("network", json!("public"))];
    for (name, value) in lies {
        let copy = partial(&forger.seal_with(|draft| draft.twins["bolt"][name] = value), "bolt");
        refused!(verify(&copy, "bolt"), Problem::Derived { member, .. } if member == name, "cards/bolt.json");
    }
    let borrowed = forger.seal_with(|draft| draft.twins["bolt"]["records"] = draft.twins["acme"]["records"].clone());
    refused!(verify(&borrowed, "bolt"), Problem::OtherSlug { .. }, LOG, forger.listing("acme"));
    let probe = forger.probe("bolt");
    let ending_at = |last: Value| forger.seal_with(|draft| draft.twins["bolt"]["records"]["probe"]["last"] = last);
    refused!(verify(&ending_at(json!(probe.end - 2)), "bolt"), Problem::OutOfPlace { .. }, LOG, probe.start);
    refused!(verify(&ending_at(json!(1_u64 << 50)), "bolt"), Problem::NotATwin(_), "cards/bolt.json");
}

#[test]
fn a_copy_is_held_to_the_checkpoint() {
    let (copy, twin) = (partial(&MARKET.second, "bolt"), "cards/bolt.json");
    let changed = copy.with(LOG, copy.text(LOG).replace("\"status\":401", "\"status\":402"));
    refused!(verify(&changed, "bolt"), Problem::Log(LogProblem::NotIncluded(_)), LOG, Forger::new().job("bolt"));
    let other = Forger::new().seal_with(|draft| draft.twins["bolt"]["interrupted"] = json!(3));
    let release = |of: &Memory| of.json(twin)["digests"]["release"].as_str().unwrap().to_owned();
    let unsigned = copy.with(twin, other.text(twin).replace(&release(&other), &release(&copy)));
    refused!(verify(&unsigned, "bolt"), Problem::Derived { member, .. } if member == "cards.bolt", "release.json");
}

#[test]
fn a_probe_is_no_later_than_its_release() {
    let mut forger = Forger::new();
    let as_of = forger.as_of;
    forger.as_of = as_of.plus_seconds(86_400);
    forger.probe_again("bolt");
    let release = forger.seal();
    // The forger's chain never lets time go backwards, so backdate the last line and sign the tree here.
    let mut lines: Vec<_> = release.text(LOG).lines().map(str::to_owned).collect();
    let last = lines.pop().unwrap().replace(&forger.as_of.to_string(), &as_of.to_string());
    lines.push(last);
    let forged = forger.sign(release, lines.into_iter().map(String::into_bytes));
    refused!(
        verify(&forged, "bolt"),
        Problem::Log(LogProblem::Chain(ChainError::TimeGoesBack { .. })),
        LOG,
        forger.log.len()
    );
}

#[test]
fn what_a_twin_says_of_other_records_must_be_possible() {
    let mut forger = Forger::new();
    forger.push("pause", json!({"reason": "Asked", "slug": "acme"}));
    verify(&forger.seal(), "acme").unwrap();
    let (early, late) = (json!(forger.log[0].at), json!(forger.as_of.plus_seconds(1)));
    let lies: [(&[&str], _, _); 4] = [
        (&["/history/0/letter"], json!("A+"), "history[0].letter"),
        (&["/history/0/at", "/changed_at"], late.clone(), "changed_at"),
        (&["/paused/at"], early, "paused"),
        (&["/paused/at"], late, "paused"),
    ];
    for (pointers, value, named) in lies {
        let release = forger.seal_with(|draft| {
            pointers.iter().for_each(|pointer| *draft.twins["acme"].pointer_mut(pointer).unwrap() = value.clone());
        });
        refused!(verify(&release, "acme"), Problem::Derived { member, .. } if member == named, "cards/acme.json");
    }
}

#[test]
fn a_twins_records_are_a_listing_and_then_one_whole_probe() {
    let mut forger = Forger::new();
    forger.grow_to(400);
    let probe = forger.probe("acme");
    let citing = |listing: usize, first: usize, last: usize| {
        let records = json!({"listing": listing, "probe": {"first": first, "last": last}});
        verify(&forger.seal_with(|draft| draft.twins["acme"]["records"] = records), "acme")
    };
    for (listing, first, last) in [(9, 9, 10), (1, 9, 9), (1, 390, 399), (1, 9, 9 + 256)] {
        refused!(citing(listing, first, last), Problem::NotATwin(_), "cards/acme.json");
    }
    refused!(citing(forger.listing("acme"), probe.start, probe.end), Problem::OutOfPlace { .. }, LOG, probe.start);
}

#[test]
fn a_cards_probe_starts_between_its_admission_and_its_seal() {
    let honest = Forger::new();
    let start = honest.probe("acme").start;
    for time in [honest.log[0].at, honest.as_of] {
        let mut forger = honest.clone();
        forger.log[start].body["started_at"] = json!(time);
        refused!(verify(&forger.seal(), "acme"), Problem::Record(RecordError::StartTime { .. }), LOG, start);
    }
}

#[test]
fn a_cards_manifest_and_policy_are_the_sealed_ones() {
    let (forger, honest) = (Forger::new(), &MARKET.second);
    let mut swapped = forger.seal_with(|draft| draft.twins["bolt"]["interrupted"] = json!(3));
    swapped = forger.sign(swapped, honest.text(LOG).lines().map(Into::into));
    refused!(verify(&swapped, "bolt"), Problem::Log(LogProblem::Changed { .. }), "release.json");

    let policy = honest.0.keys().find(|path| path.starts_with("policies/")).unwrap();
    let lenient = honest.with(policy, honest.text(policy).replace("\"letter\":\"D\"", "\"letter\":\"A\""));
    refused!(verify(&lenient, "bolt"), Problem::Log(LogProblem::Changed { .. }), policy.as_str());
}

#[test]
fn a_signed_line_must_be_of_its_place_and_the_last_a_release() {
    let (forger, honest) = (Forger::new(), &MARKET.second);
    let signed = |old: &str, new: &str| {
        forger.sign(honest.clone(), honest.text(LOG).lines().map(|line| line.replace(old, new).into_bytes()))
    };
    let seq = forger.listing("bolt");
    let moved = signed(&format!("\"seq\":{seq}}}"), "\"seq\":999}");
    refused!(verify(&moved, "bolt"), Problem::Log(LogProblem::Chain(ChainError::WrongSeq { .. })), LOG, seq);
    let unsealed = signed("\"kind\":\"release\"", "\"kind\":\"pin\"");
    refused!(verify(&unsealed, "bolt"), Problem::NotSealed { .. }, LOG, forger.log.len());
}

#[test]
fn a_card_is_held_to_an_older_release() {
    let since =
        |release| card::verify(release, &"acme".parse().unwrap(), Options { since: Some(&MARKET.first), ..options() });
    assert_eq!(since(&MARKET.second).unwrap().report.extends, Some(MARKET.first.size()));
    let (mut forger, delist) = (Forger::new(), Forger::new().last("delist"));
    forger.log[delist].body["reason"] = json!("It never closed");
    let forked = forger.seal();
    refused!(since(&forked), Problem::Log(LogProblem::NotConsistent(_)), "checkpoint");
}

#[test]
fn a_reply_that_a_twin_shows_must_be_in_the_log() {
    let (forger, at) = (Forger::new(), Forger::new().as_of);
    let (seq, by) = (forger.listing("acme"), json!({"key": {"domain": "acme.localhost"}}));
    let run = json!({"attested_by": by, "interface": "http", "ran_at": at, "seq": seq, "until": at.plus_seconds(60)});
    let replies = [
        ("vendor_run", run),
        ("claimed", json!({"domain": "acme.localhost", "seq": seq, "since": at})),
        ("attested", json!({"at": at, "domain": "acme.localhost", "seq": seq})),
    ];
    for (name, reply) in replies {
        let release = forger.seal_with(|draft| {
            let twin = &mut draft.twins["acme"];
            twin["replies"][name] = reply;
            if name == "vendor_run" {
                (twin["label"], twin["job_status"]) = (json!("vendor_run_verified"), json!("verified"));
            }
        });
        refused!(verify(&release, "acme"), Problem::FalseReply { .. }, "cards/acme.json");
    }
}

#[test]
fn no_other_file_may_stand_for_a_card_or_give_it_a_scan() {
    for path in ["scans/acme.json", "cards/acme.json.gz"] {
        refused!(verify(&MARKET.second.with(path, "{}"), "acme"), Problem::Log(LogProblem::Stray), path);
    }
}

#[test]
fn what_only_the_twin_says_is_reported_as_not_proved() {
    let redactions = json!([{"at": Forger::new().as_of, "reason": "Invented", "records": 1, "seq": 3}]);
    let release = Forger::new().seal_with(|draft| draft.twins["acme"]["redactions"] = redactions);
    let mut report = run(&release, &["--card", "acme", "--json"]).succeeds().json();
    assert!(report["not_proved"].take().to_string().contains("Invented") && !report.to_string().contains("Invented"));
    let text = run(&release, &["--card", "acme"]).stdout;
    assert!(text.find("Not proved") < text.find("Invented"), "{text}");
}
