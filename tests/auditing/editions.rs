//! A log may rise from one edition of the method to the next, and never fall.

use sealgrade_model::edition::Edition;
use sealgrade_verifier::catalog::RecordError;
use sealgrade_verifier::verify::{self, Options, Problem, State, VerifyError, card};
use serde_json::json;

use super::LOG;
use super::forger::Forger;
use super::market::{MARKET, verify};

/// The market, as if all of its probes had run under edition 1.
fn of_edition_1() -> Forger {
    let mut forger = Forger::new();
    forger.log.iter_mut().filter(|record| record.kind == "probe").for_each(|probe| probe.body["edition"] = json!(1));
    forger
}

fn probe_under(forger: &mut Forger, slug: &str, edition: u32) -> usize {
    let start = forger.probe_again(slug);
    forger.log[start].body["edition"] = json!(edition);
    start
}

#[test]
fn a_release_has_its_logs_highest_edition_and_a_card_its_own_probes() {
    let mut forger = of_edition_1();
    assert_eq!(verify(&forger.publish()).unwrap().audit.catalog.edition, Edition::One);
    probe_under(&mut forger, "bolt", 2);
    let verified = verify(&forger.seal()).unwrap();
    assert!(verified.twins().all(|twin| (twin.edition == Edition::Two) == (twin.slug.as_str() == "bolt")));

    let understated = forger.seal_with(|draft| draft.manifest["edition"] = json!(1));
    refused!(verify(&understated), Problem::Derived { member, .. } if member == "edition", "release.json");
    let (key, bolt) = (forger.key.verifier(), "bolt".parse().unwrap());
    let alone = card::verify(&understated, &bolt, Options::new(&key));
    refused!(alone, Problem::Derived { member, .. } if member == "edition", "release.json");
}

#[test]
fn an_edition_that_falls_is_refused_by_a_whole_audit_and_a_resumed_one() {
    let (mut forger, mut state) = (of_edition_1(), Vec::new());
    probe_under(&mut forger, "bolt", 2);
    verify(&forger.publish()).unwrap().write_state(&mut state).unwrap();
    let fallen = probe_under(&mut forger, "bolt", 1);
    let (release, key) = (forger.seal(), MARKET.secret.verifier());
    for state in [None, Some(State::read(&state[..]).unwrap())] {
        refused!(
            verify::resume(&release, Options::new(&key), state),
            Problem::Record(RecordError::EditionFalls { expected: Edition::Two, found: Edition::One }),
            LOG,
            fallen
        );
    }
}

#[test]
fn a_later_edition_early_in_a_long_log_asks_for_an_upgrade() {
    let mut forger = Forger::new();
    probe_under(&mut forger, "bolt", 99);
    // More records than the verifier reads at a time.
    forger.grow_to(17_000);
    assert!(matches!(verify(&forger.seal()), Err(VerifyError::Unsupported(what)) if what.contains("edition 99")));
}
