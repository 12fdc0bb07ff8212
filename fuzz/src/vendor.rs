//! Whatever a vendor answers, the probe or scan ends, can be sealed and published, and verifies with its evidence.
//! This is the target for what the procedure itself reads: challenges, redirects, cookies, cursors and TXT records.

use sealgrade_model::listing::Scorecard::{self, Discoverability, Manifest, Signup, Site};
use sealgrade_verifier::verify::{self, Options};

use crate::log::{KEY, Log};
use crate::{Target, pick, script};

pub const TARGET: Target = Target {
    name: "vendor",
    check,
    seeds: || {
        let of = |(choice, (_, seeds)): (usize, &Visit)| seeds.iter().map(move |name| (choice, script::seed(name)));
        VISITS.iter().enumerate().flat_map(of).collect()
    },
    sources: &[
        "verifier/method/src/probe",
        "verifier/method/src/scan",
        "src/redaction",
        "verifier/model/src/challenge.rs",
        "verifier/readers/src/oauth.rs",
        "verifier/readers/src/mcp.rs",
    ],
};

/// The scorecards of a scan, or none for a probe, and the seeds that reach deep into that procedure.
type Visit = (&'static [Scorecard], &'static [&'static str]);

const VISITS: [Visit; 5] = [
    (&[], &["oauth", "open", "offers", "documents"]),
    (&[Manifest], &["site"]),
    (&[Site], &["site"]),
    (&[Discoverability], &["site", "services"]),
    (&[Signup], &["signup"]),
];

fn check(choice: u8, script: &[u8]) {
    let (scorecards, _) = pick(&VISITS, choice);
    let mut log = Log::new(scorecards);
    log.probe(script, scorecards);
    let (release, key) = (log.publish().expect("each record fits").unwrap(), KEY.verifier());
    let verified = verify::verify(&release, Options { evidence: Some(&log.evidence), ..Options::new(&key) }).unwrap();
    let counts = verified.report.counts;
    assert_eq!((counts.probes, counts.interrupted_probes, counts.readings.unchecked), (1, 0, 0));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scripted_body_that_is_cut_is_sealed_as_the_transport_would_seal_it() {
        check(0, b"@@ /v1/emails\n401\n\n{}\n@@ /llms.txt\n200 cut\n\n# Acme\n@@ /auth.md\n404 cut\n\nNot found");
    }
}
