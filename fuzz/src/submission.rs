//! What strangers and vendors send an operator. Nothing is admitted without the claimant's signature, nothing signed is
//! admitted twice, and nothing changes a letter.

use std::sync::LazyLock;

use sealgrade::vendors::submission::{Proposal, Report, Signed, Submission};
use sealgrade_log::Digest;
use sealgrade_verifier::claim::Proof;
use sealgrade_verifier::replies::{Act, Reply, Request};
use sealgrade_verifier::vendor_run::{Attestation, Bundle, SealedRun};
use sealgrade_verifier::verify::{self, Options};
use serde_json::{Value, json};

use crate::log::{COMPANY, KEY, Log};
use crate::prober::{DECLARED, LISTING};
use crate::release::{assert_refused, audit};
use crate::{Seed, Target, pick, script};

pub const TARGET: Target = Target {
    name: "submission",
    check,
    seeds,
    sources: &["src/vendors/submission.rs", "verifier/src/replies", "verifier/src/vendor_run"],
};

/// A log with a card whose domain is claimed.
static CLAIMED: LazyLock<Log> = LazyLock::new(|| {
    let mut log = Log::new(&[]);
    log.probe(&script::seed("open"), &[]);
    log.act(Act::Claim { proof: Proof::Dns, repositories: Vec::new() });
    log.now = log.now.plus_seconds(7200);
    log
});

/// One honest submission of each kind.
static HONEST: LazyLock<Vec<Submission>> = LazyLock::new(|| {
    let (slug, revision) = (|| LISTING.slug.clone(), CLAIMED.revision);
    let repository = json!([{"id": 1, "name": "acme/api", "owner_id": 2}]);
    let acts = [
        Act::Claim { proof: Proof::Meta, repositories: serde_json::from_value(repository).unwrap() },
        Act::Attest { revision, slug: slug() },
        Act::Reassess { proposal: Some(revision), slug: slug() },
    ];
    let signed = acts.map(|act| {
        let listing = matches!(act, Act::Reassess { .. }).then(|| DECLARED.clone());
        let request = Request { act, at: CLAIMED.now, nonce: Digest::of(b""), origin: KEY.verifier().name().into() };
        Submission::Signed(Box::new(Signed {
            signed: request.sign(&COMPANY).unwrap(),
            listing,
            message: "Hello".into(),
        }))
    });
    let mut bundle = CLAIMED.bundle(&script::seed("open"));
    bundle.attestation = Some(Attestation::sign(bundle.digest(), &COMPANY));
    let proposal = Proposal { site: "acme.example".into(), listing: Some(DECLARED.clone()), ..Proposal::default() };
    let others = [
        Submission::VendorRun(Box::new(bundle)),
        Submission::Report(Report { slug: slug(), text: "It moved".into() }),
        Submission::Proposal(Box::new(proposal)),
    ];
    signed.into_iter().chain(others).collect()
});

const SENDERS: [fn(Submission); 2] = [from_a_stranger, from_the_claimant];

fn check(choice: u8, input: &[u8]) {
    let Ok(submission) = Submission::parse(input) else { return };
    // A file that is written out again must read the same. Indentation may take it past the size limit.
    let text = submission.to_text().unwrap();
    if let Ok(again) = Submission::parse(text.as_bytes()) {
        assert_eq!(reply_of(&again), reply_of(&submission));
    }
    pick(&SENDERS, choice)(submission);
}

fn seeds() -> Vec<Seed> {
    let files = HONEST.iter().map(|submission| submission.to_text().unwrap().into_bytes());
    files.flat_map(|file| [(0, file.clone()), (1, file)]).collect()
}

fn from_a_stranger(submission: Submission) {
    let Some(reply) = reply_of(&submission).filter(|reply| is_admitted(&[reply])) else { return };
    assert!(HONEST.iter().any(|honest| reply_of(honest).as_ref() == Some(&reply)), "{reply:?}");
}

/// The claimant signs whatever the input says, so that the checks behind the signature are reached.
fn from_the_claimant(mut submission: Submission) {
    match &mut submission {
        Submission::Signed(sent) => {
            let Ok(signed) = sent.signed.request.clone().sign(&COMPANY) else { return };
            sent.signed = signed;
        }
        Submission::VendorRun(bundle) => bundle.attestation = Some(Attestation::sign(bundle.digest(), &COMPANY)),
        Submission::Report(_) | Submission::Proposal(_) => {}
    }
    if let Some(reply) = reply_of(&submission).filter(|reply| is_admitted(&[reply])) {
        assert!(!is_admitted(&[&reply, &reply]));
    }
}

/// The record that the operator would seal.
fn reply_of(submission: &Submission) -> Option<Reply> {
    Some(match submission {
        Submission::Report(Report { slug, .. }) => Reply::Report { slug: slug.clone() },
        Submission::Proposal(_) => return None,
        Submission::Signed(sent) => Reply::Signed(Box::new(sent.signed.clone())),
        Submission::VendorRun(bundle) => {
            let Bundle { attestation, start, text, .. } = &**bundle;
            Reply::VendorRun(Box::new(SealedRun {
                attestation: attestation.clone()?,
                bundle: text.clone(),
                domain: COMPANY.verifier().name().into(),
                issuer_key: None,
                received_at: CLAIMED.now,
                slug: start.slug.clone(),
            }))
        }
    })
}

fn is_admitted(replies: &[&Reply]) -> bool {
    static GRADE: LazyLock<Option<Value>> = LazyLock::new(|| grade_of(&CLAIMED));
    let mut log = CLAIMED.clone();
    replies.iter().for_each(|reply| log.push("reply", reply));
    let Some(grade) = grade_of(&log) else { return false };
    assert_eq!(Some(grade), *GRADE);
    audit(&log);
    true
}

/// The card's letter and steps. `None` if the log is refused.
fn grade_of(log: &Log) -> Option<Value> {
    let verified = log.publish()?.and_then(|release| verify::verify(&release, Options::new(&KEY.verifier())));
    let verified = verified.inspect_err(assert_refused).ok()?;
    Some(verified.twins().map(|twin| json!([twin.letter, twin.steps])).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_honest_submissions_are_admitted_so_that_a_forgery_is_read_to_its_end() {
        assert_eq!(HONEST.iter().filter_map(reply_of).filter(|reply| is_admitted(&[reply])).count(), 5);
    }
}
