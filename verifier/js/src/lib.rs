//! `sealgrade-verify --proof FILE --json`, as one function for `index.js` to call.

use sealgrade_log::note::VerifierKey;
use sealgrade_log::{Digest, Time};
use sealgrade_verifier::verify::card::{CardReport, verify_proof};
use sealgrade_verifier::verify::{Demands, Failed, Options, Passed};
use serde::Deserialize;
use wasm_bindgen::prelude::wasm_bindgen;

/// As `types.d.ts` describes them. A misspelt one is an error, since it would otherwise demand nothing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct CallersOptions {
    policies: Vec<Digest>,
    witnesses: Vec<String>,
    quorum: Option<usize>,
    max_age: Option<u64>,
}

/// Takes the options, and returns the verdict, as JSON. `now` is in milliseconds since 1970.
#[wasm_bindgen]
pub fn verify(proof: &[u8], key: &str, options: &str, now: f64) -> Result<String, String> {
    let verdict = match check(proof, key, options, Time::from_unix_ms(now as i64)) {
        Ok(report) => serde_json::to_string(&Passed::with(report)),
        Err(failed) => serde_json::to_string(&failed),
    };
    verdict.map_err(|error| error.to_string())
}

fn check(proof: &[u8], key: &str, options: &str, now: Time) -> Result<CardReport, Failed> {
    let key: VerifierKey = key.parse().map_err(|error| Failed::unchecked(format!("key: {error}")))?;
    let CallersOptions { policies, witnesses, quorum, max_age } =
        serde_json::from_str(options).map_err(|error| Failed::unchecked(format!("options: {error}")))?;
    let demands = Demands::new(policies, &witnesses, quorum).map_err(|error| Failed::unchecked(error.to_string()))?;
    let verified = verify_proof(proof, "the proof", Options { now: Some(now), max_age, ..demands.options(&key) });
    verified.map(|card| card.report).map_err(|error| Failed::from(&error))
}
