//! Evidence that the verifier is right: it accepts honest releases, and says what is wrong with each forged one.

/// Asserts a refusal's problem, its file, and its record if it has one.
macro_rules! refused {
    ($outcome:expr, $problem:pat $(if $guard:expr)?, $file:expr $(, $seq:expr)?) => {{
        let fault = crate::auditing::refusal($outcome);
        assert!(matches!(&fault.problem, $problem $(if $guard)?), "{fault:?}");
        assert_eq!((fault.file.as_str(), fault.seq), (&*$file, None$(.or(Some($seq as u64)))?), "{fault}");
    }};
}

mod cards;
mod editions;
mod flipping;
mod forged_logs;
mod forged_probes;
mod forged_redactions;
mod forged_scans;
mod forged_starts;
mod forger;
mod hostile;
mod keys;
mod market;
mod memory;
mod reports;
mod resuming;
mod witnesses;

use sealgrade_verifier::verify::{Fault, VerifyError};

pub use self::memory::gzip;

/// The first segment, which holds all of a small log.
const LOG: &str = "log/00000000.jsonl";

#[track_caller]
fn refusal<T>(outcome: Result<T, VerifyError>) -> Fault {
    match outcome {
        Err(VerifyError::Refused(fault)) => *fault,
        Err(other) => panic!("no verdict: {other}"),
        Ok(_) => panic!("it was accepted"),
    }
}
