//! Probes that claim to have been under way when a release was made.

use sealgrade_log::Time;
use sealgrade_verifier::catalog::RecordError;
use sealgrade_verifier::verify::Problem;
use serde_json::{Value, json};

use crate::auditing::LOG;
use crate::auditing::forger::Forger;
use crate::auditing::market::verify;

/// A log that ends with a release, `seconds` after `started_at`, which names these probes. Returns its `seq` too.
fn released(seconds: u64, under_way: impl FnOnce(Time) -> Value) -> (Forger, Time, usize) {
    let mut forger = Forger::new();
    let started_at = forger.as_of.plus_seconds(10);
    forger.as_of = started_at.plus_seconds(seconds);
    forger.publish();
    let seq = forger.last("release");
    forger.log[seq].body["under_way"] = under_way(started_at);
    (forger, started_at, seq)
}

fn named(slug: &str, started_at: Time) -> Value {
    json!({"slug": slug, "started_at": started_at})
}

#[test]
fn only_the_very_start_that_a_release_names_may_come_before_it() {
    let (forger, started_at, _) = released(60, |at| json!([named("acme", at)]));
    for (slug, late_by, is_allowed) in [("acme", 0, true), ("acme", 1, false), ("bolt", 0, false)] {
        let mut forger = forger.clone();
        let start = forger.probe_again(slug);
        forger.log[start].body["started_at"] = json!(started_at.plus_seconds(late_by));
        match verify(&forger.seal()) {
            outcome if is_allowed => assert_eq!(outcome.unwrap().report.counts.probes, 7),
            outcome => refused!(outcome, Problem::Record(RecordError::StartTime { .. }), LOG, start),
        }
    }
}

#[test]
fn a_release_names_each_listing_once_in_order_and_with_a_start_in_the_last_hour() {
    type Names = fn(Time) -> Value;
    let cases: [(u64, Names); 5] = [
        (60, |at| json!([named("acme", at), named("acme", at.plus_seconds(1))])),
        (60, |at| json!([named("bolt", at), named("acme", at)])),
        (3601, |at| json!([named("acme", at)])),
        (60, |at| json!([named("acme", at.plus_seconds(61))])),
        // From before the release before, which did not name it.
        (60, |_| json!([named("acme", Forger::new().log[0].at)])),
    ];
    for (seconds, under_way) in cases {
        let (forger, _, seq) = released(seconds, under_way);
        refused!(verify(&forger.seal()), Problem::Record(RecordError::UnderWay(slug)) if slug.as_str() == "acme", LOG, seq);
    }
    assert!(verify(&released(3600, |at| json!([named("acme", at)])).0.seal()).is_ok());
}
