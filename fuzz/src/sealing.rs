//! The sealed formats. Each has one canonical encoding, so whatever parses must serialize back to the same bytes.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use sealgrade_log::chain::{Envelope, Head};
use sealgrade_log::checkpoint::SignedCheckpoint;
use sealgrade_log::note::{SigningKey, VerifierKey};
use sealgrade_log::tiles::TileId;
use sealgrade_log::witness::WitnessKey;
use sealgrade_log::{Digest, Time, canonical};
use sealgrade_model::exchange::Exchange;
use sealgrade_model::listing::Slug;
use sealgrade_verifier::vendor_run::{Bundle, Token, TokenError};
use sealgrade_verifier::verify::{self, Options, State};
use serde_json::{Value, json};

use crate::log::KEY;
use crate::release::{HONEST, state_of};
use crate::{Seed, Target, assert_printable, files_at, pick, script};

pub const TARGET: Target =
    Target { name: "sealing", check, seeds, sources: &["verifier/log/src", "verifier/src/vendor_run"] };

const PARSERS: [fn(&[u8]); 7] = [json, envelope, checkpoint, words, state, bundle, token];

fn check(choice: u8, input: &[u8]) {
    pick(&PARSERS, choice)(input);
}

fn seeds() -> Vec<Seed> {
    let (honest, key) = (&HONEST[2], KEY.verifier());
    let log = files_at("records/sample/log").concat();
    let lines = || log.split(|byte| *byte == b'\n').step_by(5);
    let bodies = lines().filter_map(|line| Some(Envelope::split(line).ok()?.body));
    let mut seeds: Vec<_> = bodies.map(|body| (0, body.to_vec())).chain(lines().map(|line| (1, line.into()))).collect();
    let words = [
        KEY.expose(),
        key.to_string(),
        Digest::of(b"").to_string(),
        honest.log.now.to_string(),
        "Sun, 06 Nov 1994 08:49:37 GMT".into(),
        "Sunday, 06-Nov-94 08:49:37 GMT".into(),
        "tile/1/x001/x234/067.p/8".into(),
        "acme-email".into(),
    ];
    seeds.extend(words.map(|word| (3, word.into())));
    let claims = json!({
        "iss": "i", "aud": ["a"], "exp": 9, "nbf": 1, "repository": "a/b", "repository_id": "1", "repository_owner_id": "2",
    });
    seeds.extend([
        (0, br#"{"":[-9007199254740992,true,null],"\n":"\u001f\"\\"}"#.to_vec()),
        (2, honest.release.0["checkpoint"].clone()),
        (4, state_of(&verify::verify(&honest.release, Options::new(&key)).unwrap())),
        (5, honest.log.bundle(&script::seed("open")).text.into()),
        (6, format!("{}\n{claims}\nsignature", json!({"alg": "RS256", "kid": "k"})).into()),
    ]);
    seeds
}

/// The scanner, the fast writer and the sorting writer agree with each other, and with serde_json.
fn json(bytes: &[u8]) {
    let is_canonical = canonical::check(bytes).map_err(assert_printable).is_ok();
    assert_eq!(canonical::parse::<Value>(bytes).map_err(assert_printable).is_ok(), is_canonical);
    assert!(canonical::parse::<Exchange>(bytes).map_err(assert_printable).is_err() || is_canonical);
    let Ok(mut value) = serde_json::from_slice::<Value>(bytes) else { return assert!(!is_canonical) };
    value.sort_all_objects();
    let written = canonical::to_vec(&value).ok();
    assert_eq!(written.as_deref() == Some(bytes), is_canonical);
    assert_eq!(canonical::sort(&value).ok(), written);
    assert_eq!(canonical::check(value.to_string().as_bytes()).is_ok(), written.is_some());
}

fn envelope(line: &[u8]) {
    let Ok(record) = Envelope::split(line).map_err(assert_printable) else { return };
    let mut head: Head = serde_json::from_value(json!({"last": record.prev, "size": record.seq})).unwrap();
    if let Ok((written, _)) = head.seal(record.at, record.kind, record.body) {
        assert_eq!(written, line);
    }
}

fn checkpoint(file: &[u8]) {
    let Ok(signed) = SignedCheckpoint::parse(file).map_err(assert_printable) else { return };
    assert!(file.starts_with(signed.unverified().text().as_bytes()));
    if let Ok(checkpoint) = signed.verify(&KEY.verifier()).map_err(assert_printable) {
        assert!(HONEST[2].release.0["checkpoint"].starts_with(checkpoint.text().as_bytes()));
    }
}

/// Keys, digests, times, slugs and tiles' paths.
fn words(bytes: &[u8]) {
    let text = &*String::from_utf8_lossy(bytes);
    for spelled in [reread::<Digest>(text), reread::<Time>(text), reread::<Slug>(text)] {
        assert!(spelled.is_none_or(|spelled| spelled == text));
    }
    assert!(TileId::parse(text).is_none_or(|tile| tile.path() == text));
    assert!(reread::<Slug>(Slug::from_text(text).as_str()).is_some());
    assert!(Time::from_http_date(text).is_none_or(|time| time.to_string().parse() == Ok(time)));
    let is_witness = text.parse::<WitnessKey>().map_err(assert_printable).is_ok();
    assert!(reread::<VerifierKey>(text).is_none() || is_witness);
    if let Ok(key) = text.parse::<SigningKey>().map_err(assert_printable) {
        assert_eq!(key.expose().parse::<SigningKey>().unwrap().verifier(), key.verifier());
    }
}

/// Parses `text` and returns the value's printed form, after checking that it parses back to the same value.
fn reread<T: FromStr<Err: Display> + Display + PartialEq + Debug>(text: &str) -> Option<String> {
    let value: T = text.parse().map_err(assert_printable).ok()?;
    let written = value.to_string();
    assert_eq!(written.parse().ok(), Some(value));
    Some(written)
}

/// A damaged state file may make the audit slower, but must never change its result or blame the operator.
fn state(file: &[u8]) {
    let Ok(state) = State::read(file) else { return };
    let (release, key) = (&HONEST[2].release, KEY.verifier());
    let [resumed, whole] = [Some(state), None].map(|state| verify::resume(release, Options::new(&key), state));
    assert!(state_of(&resumed.unwrap()) == state_of(&whole.unwrap()));
}

fn bundle(bytes: &[u8]) {
    let Ok(bundle) = Bundle::parse(&String::from_utf8_lossy(bytes)).map_err(assert_printable) else { return };
    let again = Bundle::parse(&bundle.file().unwrap()).unwrap();
    assert_eq!((again.digest(), again.attestation), (bundle.digest(), bundle.attestation));
    assert_eq!((again.start, again.exchanges), (bundle.start, bundle.exchanges));
}

/// Each line of the input is one part of a JWT, before base64 encoding. Only RS256 may be accepted.
fn token(bytes: &[u8]) {
    let parts: Vec<_> = bytes.split(|byte| *byte == b'\n').collect();
    let encoded: Vec<_> = parts.iter().map(|part| URL_SAFE_NO_PAD.encode(part)).collect();
    if let Ok(token) = Token::parse(&encoded.join(".")) {
        let header = serde_json::from_slice::<Value>(parts[0]).ok().filter(Value::is_object);
        assert!(header.is_none_or(|header| header["alg"] == "RS256") && parts.len() == 3 && !token.is_from(&[]));
    }
    if !bytes.contains(&b'.') {
        assert_eq!(Token::parse(&String::from_utf8_lossy(bytes)).err(), Some(TokenError::Malformed));
    }
}
