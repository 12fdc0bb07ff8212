//! Lies about withheld records, told by the holder of the key or by a host.

use sealgrade_log::Digest;
use sealgrade_log::chain::{ChainError, Envelope};
use sealgrade_log::check::LogProblem;
use sealgrade_verifier::catalog::RecordError;
use sealgrade_verifier::redaction::RedactionError::{self, *};
use sealgrade_verifier::verify::{self, Options, Problem, VerifyError, card};
use serde_json::{Value, json};

use crate::auditing::forger::{Forger, bytes};
use crate::auditing::market::{MARKET, options, run, verify};
use crate::auditing::memory::Memory;
use crate::auditing::resuming::Auditor;
use crate::auditing::{LOG, refusal};
use crate::support::keyed::{keyed_vendor, listing};
use crate::support::{ORIGIN, Reply, Workspace};

#[track_caller]
fn why<T>(outcome: Result<T, VerifyError>) -> (RedactionError, usize) {
    let fault = refusal(outcome);
    match fault.problem {
        Problem::Record(RecordError::Redaction(error)) => (error, fault.seq.unwrap() as usize),
        other => panic!("refused for another reason: {other}"),
    }
}

fn of(slug: &str) -> Value {
    json!({"slug": slug})
}

/// The job's exchange in `bolt`'s second probe is withheld, truthfully. Also returns its `seq`, and the redaction's.
fn redacted() -> (Forger, usize, usize) {
    let mut forger = Forger::new();
    forger.publish();
    let job = forger.job("bolt");
    forger.withhold(job, "exchange", of("bolt"));
    let redaction = forger.redact("bolt", [job]);
    (forger, job, redaction)
}

/// What anyone can do with no key: it puts a stub in the place of one line.
fn with_stub(release: &Memory, seq: usize, kind: Option<&str>, remains: &Value) -> Memory {
    let mut lines: Vec<_> = release.text(LOG).lines().map(str::to_owned).collect();
    let (record, address) = Envelope::read(lines[seq].as_bytes()).unwrap();
    let stub = Envelope { kind: kind.unwrap_or(record.kind), withheld: Some(address), ..record }.stub(&bytes(remains));
    lines[seq] = String::from_utf8(stub).unwrap();
    release.with(LOG, lines.join("\n") + "\n")
}

#[test]
fn a_true_redaction_verifies_extends_the_older_release_and_is_counted() {
    let (forger, _, seq) = redacted();
    let (release, older) = (forger.seal(), MARKET.second.save());
    let report = run(&release, &["--json", "--since", older.path().to_str().unwrap()]).succeeds().json();
    let counted =
        ["cards", "pending", "probes", "unreplayed_probes", "withheld_records"].map(|name| report[name].clone());
    assert_eq!(json!(counted), json!([2, 2, 5, 1, 1]));
    let redaction = json!({"at": forger.as_of, "domain": null, "reason": "A court order", "records": 1, "seq": seq, "slug": "bolt"});
    assert_eq!(report["redactions"], json!([redaction]));
    run(&release, &[]).succeeds().says("1 record of bolt, withheld on").says("A court order");
    run(&release, &["--card", "acme"]).succeeds();
}

#[test]
fn a_body_that_is_missing_with_no_redaction_is_refused_whatever_its_record() {
    let (log, auditor) = (Forger::new().log, Auditor::after(&MARKET.second));
    let mut slug = json!(null);
    for (seq, record) in log.iter().enumerate() {
        let before = slug.take();
        slug = [&record.body["slug"], &record.body["listing"]["slug"], &before]
            .into_iter()
            .find(|slug| slug.is_string())
            .cloned()
            .unwrap_or_default();
        let mut remains = json!({"slug": slug});
        if record.kind == "listing" {
            remains["revision"] = record.body["revision"].clone();
        }
        let release = with_stub(&MARKET.second, seq, None, &remains);
        match (why(verify(&release)), record.kind.as_str()) {
            ((Protected { .. }, at), "policy" | "release") | ((Unexplained, at), _) => assert_eq!(at, seq),
            (other, kind) => panic!("{kind}: {other:?}"),
        }
        if seq % 16 == 1 {
            auditor.stops(&release, 1, "withheld");
        }
    }
}

#[test]
fn a_stub_is_never_read_as_its_record() {
    let (forger, last) = (Forger::new(), MARKET.second.size() as usize - 1);
    let withheld = |seq| with_stub(&MARKET.second, seq, None, &forger.log[seq].body);
    for seq in [forger.listing("bolt"), forger.job("bolt")] {
        let outcome = card::verify(&withheld(seq), &"bolt".parse().unwrap(), options());
        refused!(outcome, Problem::Log(LogProblem::Chain(ChainError::Withheld)), LOG, seq);
        refusal(verify(&withheld(seq)));
    }
    // A manifest of an unknown format would ask for an upgrade, if a stub could seal it.
    let manifest = MARKET.second.text("release.json").replace("release/1", "release/2");
    let sealed = with_stub(&MARKET.second, last, None, &json!({"release": Digest::of(manifest.as_bytes())}));
    refused!(
        verify(&sealed.with("release.json", manifest)),
        Problem::Log(LogProblem::Chain(ChainError::Withheld)),
        LOG,
        last
    );
    assert!(matches!(why(verify(&with_stub(&MARKET.second, 1, Some("novelty"), &of("acme")))), (WrongRemains, 1)));
}

#[test]
fn a_host_can_change_no_byte_of_a_stub() {
    let (forger, job, _) = redacted();
    let (release, auditor) = (forger.seal(), Auditor::after(&forger.seal()));
    let stub = release.text(LOG).lines().nth(job).unwrap();
    let start = release.text(LOG).find(stub).unwrap();
    for at in start..start + stub.len() {
        let mut log = release.0[LOG].clone();
        log[at] ^= 1;
        refusal(verify(&release.with(LOG, log)));
    }
    let renamed = with_stub(&release, job, Some("lookup"), &of("bolt"));
    assert!(matches!(why(verify(&renamed)).0, OtherStub(seq) if seq == job as u64));
    auditor.stops(&renamed, 1, "not the one that the redaction names");
}

#[test]
fn a_policy_a_hand_over_a_release_and_a_redaction_are_never_withheld_under_any_name() {
    let (mut honest, ..) = redacted();
    honest.push("policy", honest.log[0].body.clone());
    let rubric = Forger::of(&crate::auditing::forged_scans::SCANNED).log[1].body.clone();
    honest.push("scorecard", rubric);
    honest.rotate(7);
    honest.publish();
    assert!(verify(&honest.seal()).is_ok());
    for kind in ["policy", "scorecard", "hand_over", "redaction", "release"] {
        let (seq, mut named) = (honest.last(kind), honest.clone());
        let redaction = named.redact("acme", [seq]);
        assert!(matches!(why(verify(&named.seal())), (Protected { .. }, at) if at == redaction), "{kind}");

        let mut withheld = honest.clone();
        withheld.withhold(seq, kind, of("acme"));
        withheld.redact("acme", [seq]);
        assert!(matches!(why(verify(&withheld.seal())), (Protected { .. }, at) if at == seq), "{kind}");

        let mut disguised = honest.clone();
        disguised.withhold(seq, "pin", of("acme"));
        disguised.redact("acme", [seq]);
        assert!(matches!(refusal(verify(&disguised.seal())).problem, Problem::Outline { .. }), "{kind}");
    }
}

#[test]
fn a_redaction_names_only_stubs_of_its_own_listing_once_and_with_a_reason() {
    let (honest, job, seq) = redacted();
    let mut kept = honest.clone();
    kept.stubs.clear();
    assert!(matches!(why(verify(&kept.seal())), (NotWithheld(_), at) if at == seq));
    Auditor::after(&MARKET.second).stops(&kept.seal(), 1, "is not withheld");

    let mut twice = honest.clone();
    let again = twice.redact("bolt", [job]);
    assert!(matches!(why(verify(&twice.seal())), (NotWithheld(_), at) if at == again));

    type Case = (&'static str, Value, fn(&RedactionError) -> bool);
    let named = honest.log[seq].body["records"][0].clone();
    let cases: [Case; 6] = [
        ("slug", json!("acme"), |error| matches!(error, NotWithheld(_))),
        ("domain", json!("bolt.localhost"), |error| matches!(error, Malformed)),
        ("reason", json!(" "), |error| matches!(error, Malformed)),
        ("reason", json!("a".repeat(1025)), |error| matches!(error, Malformed)),
        ("records", json!([]), |error| matches!(error, Malformed)),
        ("records", json!([named, named]), |error| matches!(error, Malformed)),
    ];
    for (member, value, is_expected) in cases {
        let mut forger = honest.clone();
        forger.log[seq].body[member] = value;
        let (error, at) = why(verify(&forger.seal()));
        assert!(is_expected(&error) && at == seq, "{member}: {error}");
    }
    let mut lowered = honest;
    lowered.log[seq].body["edition"] = json!(1);
    refused!(verify(&lowered.seal()), Problem::Record(RecordError::EditionFalls { .. }), LOG, seq);
}

#[test]
fn no_card_stays_or_comes_back_after_a_redaction() {
    let (forger, ..) = redacted();
    for older in [&MARKET.first, &MARKET.second] {
        let mut twin = older.json("cards/bolt.json");
        twin["digests"].as_object_mut().unwrap().retain(|name, _| name == "policy" || name == "revision");
        let release = forger.seal_with(|draft| draft.twins["bolt"] = twin);
        refused!(verify(&release), Problem::Derived { member, .. } if member == "cards.bolt", "release.json");
    }
}

#[test]
fn a_redaction_that_forgets_a_gate_is_refused_by_an_audit_that_saw_it() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::uninitialised());
    vendor.route("GET /sales", Reply::html(200, "Talk to us"));
    workspace.write("workspace/records/signing.key", &MARKET.secret_file);
    workspace.run(&["init", "--origin", ORIGIN, "--loopback"]).succeeds();
    let page = format!("[[pages]]\nrole = \"sales\"\nurl = \"{}\"\n", vendor.url("/sales"));
    workspace.admit("acme", &(listing("acme", &vendor) + &page));
    workspace.probe();
    let mut forger = Forger::of(&Memory::load(workspace.publish("release")));
    let (auditor, job) = (Auditor::after(&forger.publish()), forger.job("acme"));
    forger.withhold(job, "exchange", of("acme"));
    let seq = forger.redact("acme", [job]);
    auditor.stops(&forger.seal(), 1, "leaves out a gate");
    forger.log[seq].body["gates"] = json!([[0, "sales_page"]]);
    assert_eq!(auditor.reads(&forger.seal(), &[]), 2);
}

#[test]
fn a_probe_cannot_be_passed_off_as_another_listings_records() {
    let mut honest = Forger::new();
    honest.publish();
    let (probe, release) = (honest.probe("bolt"), honest.last("release"));
    let mut as_a_probe = honest.clone();
    let mut as_replies = honest.clone();
    for seq in probe.clone() {
        as_a_probe.withhold(seq, &honest.log[seq].kind, of("ink"));
        as_replies.withhold(seq, "reply", of("ink"));
    }
    for mut forger in [as_a_probe, as_replies] {
        forger.redact("ink", probe.clone());
        refused!(verify(&forger.seal()), Problem::Outline { .. }, LOG, release);

        // With no outline, a fresh audit can only say that it cannot tell. An older release can.
        forger.log.pop();
        forger.log[release].body.as_object_mut().unwrap().remove("outline");
        let older = Forger { stubs: Default::default(), ..forger.clone() }.publish();
        forger.publish();
        let seal = forger.last("release");
        forger.log[seal].body["release"] = json!(Digest::of(&older.0["release.json"]));
        forger.redact("ink", probe.clone());
        let said = format!("the kind and listing of {} withheld records", probe.len());
        run(&forger.seal(), &[]).succeeds().says(&said);
        let outcome = verify::verify(&forger.seal(), Options { since: Some(&older), ..options() });
        assert!(matches!(why(outcome), (Misstated, at) if at == probe.start));
    }

    let mut one_answer = honest.clone();
    one_answer.withhold(honest.job("bolt"), "exchange", of("ink"));
    one_answer.redact("ink", [honest.job("bolt")]);
    assert!(matches!(why(verify(&one_answer.seal())).0, WrongRemains));
}

#[test]
fn an_outline_is_checked_while_every_record_is_still_whole() {
    let mut forger = Forger::new();
    let seq = forger.last("release");
    forger.log[seq].body["outline"] = json!(Digest::from_bytes([0; 32]));
    refused!(verify(&forger.seal()), Problem::Outline { .. }, LOG, seq);
}

#[test]
fn a_withheld_listing_cannot_be_probed_and_a_withheld_delisting_still_holds() {
    let mut forger = Forger::new();
    let (listing, delist) = (forger.listing("acme"), forger.last("delist"));
    forger.withhold(listing, "listing", json!({"revision": forger.log[listing].body["revision"], "slug": "acme"}));
    forger.withhold(delist, "delist", of("gone"));
    forger.redact("acme", [listing]);
    forger.redact("gone", [delist]);
    let index = forger.seal().json("index.json");
    assert_eq!(verify(&forger.seal()).unwrap().report.cards, 2);
    assert_eq!(
        json!([index["pending"][0]["job"], index["delisted"][0]["reason"]]),
        json!(["(withheld)", "(withheld)"])
    );

    let mut delisted = forger.clone();
    let start = delisted.probe_again("gone");
    refused!(verify(&delisted.seal()), Problem::Record(RecordError::NotAdmitted(_)), LOG, start);
    forger.probe_again("acme");
    refused!(verify(&forger.seal()), Problem::Record(RecordError::ListingWithheld(_)), LOG, start);
}

#[test]
fn an_audit_that_goes_on_finds_a_redaction_in_a_segment_that_it_had_left_behind() {
    let mut forger = Forger::new();
    forger.grow_to(4200);
    let auditor = Auditor::after(&forger.publish());
    let delist = forger.last("delist");
    forger.withhold(delist, "delist", of("gone"));
    forger.redact("gone", [delist]);
    let mut kept = forger.clone();
    kept.stubs.clear();
    auditor.stops(&kept.seal(), 1, "is not withheld");

    assert_eq!(auditor.reads(&forger.publish(), &[]), 2);
    assert!(!std::fs::read_to_string(auditor.file()).unwrap().contains("It closed"));
    assert_eq!(auditor.reads(&forger.seal().without(LOG), &[]), 1);
}
