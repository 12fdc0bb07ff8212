//! Which bundles an operator seals, and the reason given for each one that is refused.

use sealgrade_model::exchange;
use sealgrade_verifier::vendor_run::{Attestation, Bundle};
use serde_json::{Value, json};

use super::issuer::{claims, token};
use super::{ANSWER, ARGUMENT, Claimed, KEY};
use crate::support::{ORIGIN, files_holding, summary};

#[test]
fn an_attested_run_verifies_the_job_once_and_changes_no_step() {
    for flags in [&["--sign", "acme.key"][..], &["--github"]] {
        let claimed = Claimed::new();
        let before = claimed.workspace.publish_verified().twin("acme");
        assert_ne!(before["label"], "vendor_run_verified");
        let bundle = claimed.run(&claimed.listing, ORIGIN, flags);
        claimed.add(&format!("\u{feff}{}", bundle.replace('\n', "\r\n"))).succeeds();
        claimed.add(&bundle).exits(1).says("admitted before");

        let release = claimed.workspace.publish_verified();
        let twin = release.twin("acme");
        assert_eq!((&twin["label"], &twin["job_status"]), (&json!("vendor_run_verified"), &json!("verified")));
        assert_eq!(summary(&twin), summary(&before));
        claimed.workspace.verify(&release, &["--card", "acme"]).succeeds().says("vendor run came from the vendor");
        for secret in [KEY, ARGUMENT, ANSWER] {
            assert!(files_holding(claimed.workspace.home(), secret).is_empty(), "{secret}");
            assert!(files_holding(&release, secret).is_empty(), "{secret}");
        }
    }
}

#[test]
fn each_bad_bundle_is_refused_with_its_reason() {
    let claimed = Claimed::new();
    let (listing, signing) = (&claimed.listing, ["--sign", "acme.key"]);
    let (plain, signed) = (claimed.run(listing, ORIGIN, &[]), claimed.run(listing, ORIGIN, &signing));
    let with_token = |bundle: &str, algorithm, changes: Value| {
        let mut bundle = Bundle::parse(bundle).unwrap();
        let mut claims = claims(&claimed.issuer.url(), &bundle.digest().to_string());
        changes.as_object().unwrap().iter().for_each(|(name, value)| claims[name] = value.clone());
        bundle.attestation = Some(Attestation::Github { token: token(algorithm, &claims) });
        bundle.file().unwrap()
    };
    // Rebuild the hash chain after the change, as a forger would.
    let rewritten = |bundle: &str, change: fn(&mut exchange::Exchange)| {
        let Bundle { start, mut exchanges, attestation, .. } = Bundle::parse(bundle).unwrap();
        change(&mut exchanges[0]);
        Bundle { attestation, ..Bundle::new(start, exchanges).unwrap() }.file().unwrap()
    };
    let refused = rewritten(&plain, |exchange| {
        let exchange::Reply::Response(response) = &mut exchange.result else { panic!("it was answered") };
        response.status = 401;
    });
    let another_job = rewritten(&plain, |exchange| exchange.request.url += "/health");
    let attested = with_token(&plain, "RS256", json!({}));
    let forged_claims = with_token(&plain, "RS256", json!({"run_id": "2"}));
    let forged = {
        let token_of = |file| match Bundle::parse(file).unwrap().attestation {
            Some(Attestation::Github { token }) => token.rsplit_once('.').map(|(a, b)| (a.to_owned(), b.to_owned())),
            _ => None,
        };
        attested.replace(&token_of(&attested).unwrap().0, &token_of(&forged_claims).unwrap().0)
    };
    let other_key = ["claim", "acme.localhost", "--key-file", "other.key", "--origin", ORIGIN, "--token"];
    claimed.workspace.run_outside(&other_key).succeeds();

    let cases = [
        (with_token(&refused, "RS256", json!({})), "the job failed"),
        (with_token(&another_job, "RS256", json!({})), "not those of a run of this job"),
        (plain.clone(), "not attested"),
        (signed.replace(r#""status":200"#, r#""status":201"#), "altered"),
        (rewritten(&signed, |exchange| exchange.took_ms += 1), "altered"),
        (rewritten(&attested, |exchange| exchange.took_ms += 1), "altered"),
        (claimed.run(listing, ORIGIN, &["--sign", "other.key"]), "claimed key"),
        (claimed.run(&listing.replace("a message", "a letter"), ORIGIN, &signing), "another revision"),
        (claimed.run(listing, "other.example/log", &signing), "another operator"),
        (with_token(&plain, "RS256", json!({"repository_id": "12"})), "which the company's claim does not name"),
        (with_token(&plain, "RS256", json!({"repository_owner_id": "23"})), "which the company's claim does not name"),
        (with_token(&plain, "RS256", json!({"iss": claimed.vendor.url("")})), "another issuer"),
        (with_token(&plain, "RS256", json!({"iss": claimed.issuer.url() + "/acme/more"})), "another issuer"),
        (with_token(&plain, "RS256", json!({"iss": claimed.issuer.url() + ".example"})), "another issuer"),
        (with_token(&plain, "RS256", json!({"exp": 1_700_000_600, "nbf": 1_700_000_000})), "expired"),
        (with_token(&plain, "none", json!({})), "expected RS256, found none"),
        (with_token(&plain, "HS256", json!({})), "expected RS256, found HS256"),
        (forged, "signature is wrong"),
    ];
    for (bundle, reason) in cases {
        claimed.add(&bundle).says(reason).exits(1);
    }
    assert_ne!(claimed.workspace.publish_verified().twin("acme")["label"], "vendor_run_verified");
    claimed.add(&attested).succeeds();
    let of_an_enterprise = json!({"iss": claimed.issuer.url() + "/acme-inc"});
    claimed.add(&with_token(&claimed.run(listing, ORIGIN, &[]), "RS256", of_an_enterprise)).succeeds();
    claimed.workspace.publish_verified();
}
