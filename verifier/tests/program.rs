//! `sealgrade-verify` by itself: with no release to read, and with the one that is committed.

use std::path::Path;
use std::process::Command;

use sealgrade_log::note::SigningKey;

#[test]
fn what_cannot_run_exits_2_and_what_is_no_release_exits_1() {
    let signing = SigningKey::from_seed("tests.example/log", [7; 32]).unwrap();
    let (key, secret) = (signing.verifier().to_string(), signing.expose());
    let cases: [(&[&str], i32, &str); 5] = [
        (&["src", "--key", &key], 1, "checkpoint: the file is missing"),
        (&["nowhere", "--key", &key], 2, "cannot read the folder nowhere"),
        (&["src", "--key", "nonsense"], 2, "not a verifier key"),
        (&["src", "--key", &secret], 2, "this is a private signing key"),
        (&["src", "--key", &key, "--policy", "latest"], 2, "--policy"),
    ];
    for (arguments, code, says) in cases {
        let output = Command::new(env!("CARGO_BIN_EXE_sealgrade-verify")).args(arguments).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() == Some(code) && said.contains(says) && !said.contains(&secret),
            "{arguments:?}: {said}"
        );
    }
}

/// So a change of format cannot pass unnoticed.
#[test]
fn the_sample_release_verifies_with_a_card_for_each_letter() {
    let records = Path::new(env!("CARGO_MANIFEST_DIR")).join("../records");
    let key = std::fs::read_to_string(records.join("sample.key")).unwrap();
    let mut verifier = Command::new(env!("CARGO_BIN_EXE_sealgrade-verify"));
    let output = verifier.arg(records.join("sample")).args(["--key", key.trim()]).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "if the format was meant to change, run records/make-sample\n{said}");
    assert!(said.contains("7 cards derived again, with 0 pending"), "{said}");
}
