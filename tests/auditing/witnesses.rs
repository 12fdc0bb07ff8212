//! A quorum counts only witnesses that signed this very checkpoint, and each of them once.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sealgrade_log::Time;
use sealgrade_log::checkpoint::CheckpointError;
use sealgrade_log::note::SigningKey;
use sealgrade_log::witness::WitnessKey;
use sealgrade_verifier::verify::{self, Options, Problem, Verified, VerifyError};

use crate::auditing::market::{MARKET, options};
use crate::auditing::memory::Memory;

struct Witness(SigningKey);

impl Witness {
    fn new(name: &str, seed: u8) -> Self {
        Self(SigningKey::from_seed(name, [seed; 32]).unwrap())
    }

    fn key(&self) -> WitnessKey {
        self.0.verifier().to_string().parse().unwrap()
    }

    fn cosign(&self, release: &Memory, seconds: u64) -> String {
        let (text, _) = release.text("checkpoint").split_once("\n\n").unwrap();
        let signature = self.0.sign(format!("cosignature/v1\ntime {seconds}\n{text}\n").as_bytes());
        let label = self.key().to_string();
        let (name, id) = label.split_once('+').unwrap();
        let bytes = [&hex::decode(id).unwrap()[..], &seconds.to_be_bytes(), &signature].concat();
        format!("\u{2014} {name} {}\n", STANDARD.encode(bytes))
    }
}

/// Verifies the second release with these further lines in its checkpoint, under a quorum of two.
fn verify(lines: &[&str], trusted: &[&Witness]) -> Result<Verified, VerifyError> {
    let release = MARKET.second.with("checkpoint", MARKET.second.text("checkpoint").to_owned() + &lines.concat());
    let witnesses: Vec<_> = trusted.iter().map(|witness| witness.key()).collect();
    verify::verify(&release, Options { witnesses: &witnesses, quorum: 2, ..options() })
}

#[test]
fn a_quorum_is_of_distinct_keys_that_are_trusted_and_have_cosigned() {
    let all = [("one", 1), ("two", 2), ("alias", 1), ("two", 3)].map(|(name, seed)| Witness::new(name, seed));
    let [by_one, by_two, by_alias, by_namesake] = all.each_ref().map(|witness| witness.cosign(&MARKET.second, 9));
    let [one, two, alias, _] = all.each_ref();
    let renamed = by_two.replacen("two", "other", 1);
    for other in [&by_one, &by_alias, &by_namesake, &renamed] {
        refused!(verify(&[&by_one, other], &[one, two, alias]), Problem::Quorum { found: 1, .. }, "checkpoint");
    }
    let report = verify(&[&by_one, &by_two, &two.cosign(&MARKET.second, 5)], &[alias, one, two]).unwrap().report;
    let times: Vec<_> = report.witnesses.iter().map(|witnessed| witnessed.at).collect();
    assert_eq!(times, [9000, 5000].map(Time::from_unix_ms));
}

#[test]
fn a_cosignature_of_another_checkpoint_is_refused() {
    let (one, two) = (Witness::new("one", 1), Witness::new("two", 2));
    let outcome = verify(&[&one.cosign(&MARKET.second, 9), &two.cosign(&MARKET.first, 9)], &[&one, &two]);
    refused!(outcome, Problem::Checkpoint(CheckpointError::BadSignature { .. }), "checkpoint");
}
