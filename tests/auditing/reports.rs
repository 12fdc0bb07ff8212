//! What the program tells an auditor.

use serde_json::json;

use crate::auditing::LOG;
use crate::auditing::forger::Forger;
use crate::auditing::market::{MARKET, run};
use crate::auditing::memory::gzip;

#[test]
fn the_report_counts_what_was_proved_and_what_was_not() {
    let (release, evidence) = (MARKET.second.with("notes.txt", ""), MARKET.evidence.save());
    let log = Forger::new().log;
    let bodies = log.iter().map(|record| &record.body["result"]["response"]["body"]).filter(|body| body.is_object());
    let (kept, others): (Vec<_>, Vec<_>) = bodies.partition(|body| body["digest"].is_string());
    let report = run(&release, &["--json"]).succeeds().json();
    let expected = json!({
        "ok": true, "records": release.size(), "probes": 6, "interrupted_probes": 0, "cards": 3, "pending": 1,
        "delisted": 1, "release": release.json("index.json")["release"], "unchecked_files": release.0.len() - 10,
        "readings": {"checked": 0, "unchecked": kept.len(), "without_body": others.len()},
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&report[name], value, "{name}");
    }
    let text = run(&release, &["--evidence", evidence.path().to_str().unwrap()]).succeeds().stdout;
    let (proved, not_proved) = text.split_once("Not proved").unwrap();
    for said in ["6 probes replayed", "3 cards derived", &format!("{} readings checked", kept.len())] {
        assert!(proved.contains(said), "{said} is not in {text}");
    }
    for said in ["left unchecked", "no witness", "with no body", "really sent these bytes"] {
        assert!(not_proved.contains(said), "{said} is not in {text}");
    }
}

#[test]
fn a_refusal_names_the_file_the_record_and_both_values() {
    let mut forger = Forger::new();
    let job = forger.job("bolt");
    forger.log[job].body["request"]["method"] = json!("PUT");
    run(&forger.seal(), &[]).exits(1).says(&format!("{LOG}, record {job}:")).says("expected POST").says("found PUT");
    let report = run(&forger.seal(), &["--json"]).exits(1).json();
    assert_eq!(json!([report["ok"], report["refused"], report["file"], report["seq"]]), json!([false, true, LOG, job]));
}

#[test]
fn an_explanation_gives_the_twins_own_rules_and_letter() {
    let twin = MARKET.second.json("cards/acme.json");
    for flags in [&["--explain", "acme"][..], &["--explain", "acme", "--card", "acme"]] {
        let mut text = run(&MARKET.second, flags).succeeds().says("/authorize").says("Facts");
        for step in twin["steps"].as_array().unwrap() {
            text = text.says(step["rule"].as_str().unwrap());
        }
        text.says(&format!("Letter: {}, by the interface http", twin["letter"].as_str().unwrap()));
        let report = run(&MARKET.second, &[flags, &["--json"]].concat()).succeeds().json();
        assert_eq!(report["derivation"]["probe"], twin["records"]["probe"]);
    }
    let others =
        [("ink", 0, "Letter: F"), ("quiet", 0, "is pending"), ("gone", 0, "It closed"), ("none", 2, "no listing")];
    for (slug, code, said) in others {
        run(&MARKET.second, &["--explain", slug]).exits(code).says(said);
    }
}

#[test]
fn only_a_full_segment_may_be_compressed() {
    let mut forger = Forger::new();
    forger.grow_to(4100);
    let (plain, name) = (forger.seal(), format!("{LOG}.gz"));
    let packed = gzip(&plain.0[LOG]);
    let release = plain.without(LOG).with(&name, packed.clone());
    assert_eq!(run(&release, &["--json"]).succeeds().json()["records"], 4100);
    run(&release, &["--card", "acme"]).succeeds();
    run(&release.with(&name, &packed[..packed.len() - 4]), &[]).exits(1).says("not valid gzip");
    run(&plain.with(&name, packed), &[]).exits(1).says("does not belong");
    run(&MARKET.second.without(LOG).with(&name, gzip(&MARKET.second.0[LOG])), &[]).exits(1).says("does not belong");
}

#[test]
fn converted_line_ends_are_named_as_the_cause() {
    for path in ["checkpoint", LOG] {
        let converted = MARKET.second.with(path, MARKET.second.text(path).replace('\n', "\r\n"));
        run(&converted, &[]).exits(1).says(path).says("CRLF");
    }
}

#[test]
fn a_releases_age_is_stated_and_can_be_limited() {
    let dated = |seconds_ahead| {
        let mut forger = Forger::new();
        forger.as_of = forger.as_of.plus_seconds(seconds_ahead);
        forger.seal()
    };
    let report = run(&MARKET.second, &["--json", "--max-age", "1d"]).succeeds().json();
    assert!(
        (0..86_400).contains(&report["age_seconds"].as_i64().unwrap()) && report["loopback_probes"] == report["probes"]
    );
    run(&MARKET.second, &[]).says(" old\n").says("the requests went to loopback");
    for flags in [&[][..], &["--card", "acme"]] {
        run(&dated(3 * 86_400), flags).succeeds().says("dated 2 days ahead");
        run(&dated(3 * 86_400), &[flags, &["--max-age", "7d"]].concat()).exits(1).says("dated 2 days ahead");
    }
    run(&MARKET.second, &["--max-age", "soon"]).exits(2).says("36h");
}
