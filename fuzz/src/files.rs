//! The files that people write. Each must either be refused with a printable message, or parse to the same value after
//! it is written out again.

use sealgrade::input::diagnostic::Diagnostic;
use sealgrade::input::listing_file::ToToml;
use sealgrade::input::review::Review;
use sealgrade::input::{self, lint, policy_file};
use sealgrade_log::{canonical, text};
use sealgrade_method::policy::Pinned;
use sealgrade_method::scorecard::Rubric;
use sealgrade_model::edition::Edition;
use sealgrade_model::guard::Network;
use sealgrade_model::listing::Declared;

use crate::prober::DECLARED;
use crate::{Seed, Target, assert_printable, files_at, pick};

pub const TARGET: Target = Target {
    name: "files",
    check,
    seeds,
    sources: &[
        "verifier/model/src/listing",
        "src/input/lint",
        "verifier/method/src/policy",
        "verifier/method/src/scorecard",
        "verifier/model/src/facts.rs",
        "verifier/model/src/guard.rs",
    ],
};

const PARSERS: [fn(&[u8]); 5] =
    [|bytes| listing(bytes, Network::Public), |bytes| listing(bytes, Network::Loopback), policy, rubric, encoding];

fn check(choice: u8, input: &[u8]) {
    pick(&PARSERS, choice)(input);
}

fn seeds() -> Vec<Seed> {
    let places = [
        (0, "listings"),
        (0, "examples/example.toml"),
        (0, "fuzz/seeds/acme.toml"),
        (1, "records/sample/listings"),
        (2, "policies/letter.toml"),
        (3, "policies/scorecards"),
    ];
    let files = places.into_iter().flat_map(|(choice, path)| files_at(path).into_iter().map(move |one| (choice, one)));
    let wide = "\u{feff}vendor = \"Café\"\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    files.chain([(0, canonical::to_vec(&*DECLARED).unwrap()), (4, wide)]).collect()
}

fn listing(bytes: &[u8], network: Network) {
    let lint = |bytes: &[u8]| lint::lint("listing.toml", bytes, network);
    let linted = lint(bytes);
    linted.diagnostics.iter().for_each(show);
    assert_eq!(linted.declared.is_none(), linted.diagnostics.iter().any(Diagnostic::is_error));
    let Some(declared) = linted.declared else { return };
    let sealed = canonical::to_vec(&declared).unwrap();
    assert_eq!(canonical::parse::<Declared>(&sealed).unwrap(), declared);
    for written in [sealed, declared.to_toml().into()] {
        let again = lint(&written);
        assert_eq!(again.declared.as_ref(), Some(&declared), "{:?}", again.diagnostics);
    }
    for url in declared.resolve().unwrap().interfaces.iter().filter_map(|interface| interface.url()) {
        network.check_url(url).unwrap();
    }
}

fn policy(bytes: &[u8]) {
    let review = Review::of("policy.toml", bytes);
    review.diagnostics.iter().for_each(show);
    assert!(review.policy.is_some() || review.diagnostics.iter().any(Diagnostic::is_error));
    if let Some(policy) = review.policy {
        assert_eq!(canonical::parse::<Pinned>(policy.canonical()).unwrap().digest(), policy.digest());
    }
}

fn rubric(bytes: &[u8]) {
    match policy_file::read_rubric("scorecard.toml", bytes) {
        Ok(rubric) => {
            assert!(policy_file::is_rubric(bytes));
            assert_eq!(canonical::parse::<Rubric>(rubric.canonical()).unwrap().digest(), rubric.digest());
        }
        Err(diagnostic) => show(&diagnostic),
    }
}

/// A file that decodes must give the same text after it is re-encoded as UTF-16.
fn encoding(bytes: &[u8]) {
    let body = sealgrade_readers::text::decode(Edition::CURRENT, bytes, Some("text/plain; charset=latin1")).unwrap();
    assert!(!text::printable(&body).contains(char::is_control));
    let Ok(text) = input::text::decode_file(bytes) else { return };
    let wide: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(input::text::decode_file(&wide).unwrap(), text.replace("\r\n", "\n"));
}

fn show(diagnostic: &Diagnostic) {
    assert_printable(diagnostic.render(false));
}
