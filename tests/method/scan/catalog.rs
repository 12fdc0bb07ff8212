//! Tests of which scan a listing's scores are based on, and of when the listing is pinned.

use sealgrade::input::policy_file;
use sealgrade_method::asking::inputs::Terms;
use sealgrade_method::scorecard::{Rubrics, Scanned};
use sealgrade_model::listing::Scorecard::{self, Discoverability, Manifest, Signup, Site};
use sealgrade_verifier::catalog::{Entry, NoPin};
use serde_json::json;

use crate::method::samples::{policy, rubric, rubric_text};
use crate::method::scan::{Scan, site};
use crate::method::vendor::{Script, html, keyed, text};
use crate::method::workspace::{DAY, Workspace, at};

fn scan(scorecard: Scorecard, home: Script) -> Scanned {
    Scan::of(scorecard, site(home)).run().scanned
}

fn after(scanned: &Scanned) -> Entry {
    let Workspace { mut entry, policy, .. } = Workspace::new(&keyed().listing(json!({"scorecards": ["manifest"]})));
    entry.scanned(Some(scanned.clone()), &policy.times, at(0));
    entry
}

#[test]
fn a_scan_is_incomplete_only_where_a_check_went_unanswered() {
    for scorecard in [Manifest, Discoverability, Site] {
        let found = [html(200), html(503), Script::HangsUp].map(|home| scan(scorecard, home).is_incomplete);
        assert_eq!(found, [false, true, true], "{scorecard}");
    }
    assert!(!scan(Site, text(200, "No page")).is_incomplete);
}

#[test]
fn a_sign_up_is_incomplete_while_it_waits_for_a_quota_but_not_while_it_lacks_permission() {
    let waiting = Terms { refused: Some("the quota is used up".into()), ..Terms::default() };
    for (terms, is_incomplete) in [(None, false), (Some(Terms::default()), false), (Some(waiting), true)] {
        let mut scan = Scan::of(Signup, site(html(200)));
        scan.plan.signup = terms;
        assert_eq!(scan.run().scanned.is_incomplete, is_incomplete);
    }
}

#[test]
fn only_a_whole_fresh_scan_of_every_check_outlasts_an_incomplete_one() {
    let (times, whole, incomplete) = (policy().times, scan(Manifest, html(200)), scan(Manifest, html(503)));
    let (fresh_for, mut outdated) = (u64::from(times.fresh_for), whole.clone());
    outdated.observed.get_mut(&Manifest).unwrap().remove("https");
    let cases = [
        (&whole, &incomplete, fresh_for, true),
        (&whole, &incomplete, fresh_for + 1, false),
        (&whole, &whole, 9, false),
        (&incomplete, &incomplete, 9, false),
        (&outdated, &incomplete, 9, false),
    ];
    for (case, (earlier, later, seconds, outlasts)) in cases.into_iter().enumerate() {
        let (mut entry, now) = (after(earlier), at(seconds));
        entry.rescore(&rubric(Manifest), at(1));
        entry.scanned(Some(Scanned { at: now, ..later.clone() }), &times, now);
        let wanted = if outlasts { (at(0), Some(now)) } else { (now, None) };
        assert_eq!((entry.scans.current.unwrap().at, entry.scans.retried_at), wanted, "case {case}");
        assert_eq!(entry.touched_at, now);
    }
}

#[test]
fn a_delisted_listing_takes_in_no_scan_and_neither_it_nor_a_paused_one_is_due_for_one() {
    let (times, scanned) = (policy().times, scan(Manifest, html(200)));
    let (mut delisted, mut paused) = (after(&scanned), after(&scanned));
    delisted.delist("Gone".into(), at(1));
    delisted.scanned(Some(scanned), &times, at(2));
    paused.pause("Asked".into(), at(1));
    assert!(delisted.scans.current.is_none());
    assert_eq!([delisted, paused].map(|entry| crate::method::workspace::due_at(&entry, &times)), [None, None]);
}

#[test]
fn a_pin_shows_for_its_days_and_while_the_score_would_earn_it() {
    let needing = |score: u8| {
        let text = rubric_text(Manifest).replace("pin_from = 25", &format!("pin_from = {score}"));
        let mut rubrics = Rubrics::default();
        rubrics.pin(policy_file::read_rubric("own.toml", text.as_bytes()).unwrap());
        rubrics
    };
    let scanned = scan(Manifest, html(200));
    let score = scanned.score(Manifest, &needing(0)).unwrap().score.unwrap();
    let (mut entry, met, missed, end) = (after(&scanned), needing(score), needing(score + 1), at(7 * DAY));
    assert_eq!(entry.pin(&missed, at(0)), Err(NoPin::TooLow { score, needed: score + 1 }));
    assert_eq!(entry.pin(&met, at(0)), Ok(end));
    let shown = [(&met, at(7 * DAY - 1)), (&met, end), (&missed, at(1))];
    assert_eq!(shown.map(|(rubrics, now)| entry.pinned_until(rubrics, now)), [Some(end), None, None]);
}

#[test]
fn a_scan_that_began_before_the_latest_changes_nothing() {
    let (times, scanned) = (policy().times, scan(Manifest, html(200)));
    let mut entry = after(&Scanned { at: at(9), ..scanned.clone() });
    entry.scanned(Some(Scanned { at: at(8), ..scanned }), &times, at(10));
    assert_eq!(entry.scans.current.unwrap().at, at(9));
}

#[test]
fn a_listing_that_shares_a_sign_ups_scan_falls_due_after_the_listing_that_asks_for_it() {
    let (times, mut scanned) = (policy().times, scan(Manifest, html(200)));
    let (alone, week) = (after(&scanned).scan_due_at(&times), Some(at(times.due_after.into())));
    scanned.observed.extend(scan(Signup, html(200)).observed);
    assert!(alone < week);
    assert_eq!(after(&scanned).scan_due_at(&times), week);
}
