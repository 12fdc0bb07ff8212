//! Proofs as people save them, and as a host or a vendor would alter them. The native verifier and the one for JavaScript
//! are both run on these.

use serde_json::{Value, json};

/// The same proof in other spellings, each with its name.
pub fn resaved(proof: &[u8]) -> Vec<(&'static str, Vec<u8>)> {
    let value: Value = serde_json::from_slice(proof).expect("a proof is JSON");
    let pretty = format!("{value:#}\n").replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{pretty}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![
        ("with a byte order mark", ["\u{feff}".as_bytes(), proof].concat()),
        ("with escapes", value.to_string().replace('/', "\\/").replace('—', "\\u2014").into()),
        ("indented, with CRLF", pretty.into()),
        ("in UTF-16", utf16),
    ]
}

/// Each forgery's name, its file, and words of its refusal. `proof` is that of a card whose job got a 401, and `other` is
/// another card's, from a later release of the same log.
pub fn forged(proof: &[u8], other: &[u8]) -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let [honest, other]: [Value; 2] = [proof, other].map(|file| serde_json::from_slice(file).expect("a proof is JSON"));
    let text = honest.to_string();
    let replaced = |old: &str, new: &str| {
        assert!(text.contains(old), "the proof lacks {old}");
        text.replace(old, new).into_bytes()
    };
    let altered = |alter: &dyn Fn(&mut Value)| {
        let mut proof = honest.clone();
        alter(&mut proof);
        proof.to_string().into_bytes()
    };
    let runs = honest["runs"].as_array().expect("runs");
    let probe = runs.iter().position(|run| run["records"][0]["kind"] == "probe").expect("a probe");
    let inclusion = runs[probe]["inclusion"].as_str().expect("a tlog-proof");
    let (first_hash, signature) =
        (inclusion.lines().nth(2).expect("a hash"), inclusion.lines().last().expect("a signature"));
    let unsigned = format!("{}AAAAAAAAAAA=", &signature[..signature.len() - 12]);
    let silence = json!([{"place": "page/0", "since": "2020-01-01T00:00:00.000Z"}]);
    let (not_signed, not_included) = ("has not signed that these records", "not shown to be in the signed log");
    vec![
        ("a changed answer", replaced("\"status\":401", "\"status\":200"), "changed after it was sealed"),
        ("a changed vendor", replaced("\"vendor\":\"", "\"vendor\":\"Not "), not_included),
        ("a lenient policy", replaced("\"letter\":\"D\"", "\"letter\":\"A\""), not_included),
        ("a changed hash", replaced(first_hash, &format!("{}=", "A".repeat(43))), not_included),
        ("a changed checkpoint", replaced(signature, &unsigned), "signature by the key"),
        ("an invented silence", altered(&|proof| proof["statement"]["card"]["silent"] = silence.clone()), not_signed),
        ("another slug", altered(&|proof| proof["statement"]["card"]["slug"] = json!("rival")), not_signed),
        ("another card's signature", altered(&|proof| proof["signature"] = other["signature"].clone()), not_signed),
        ("a stated letter", altered(&|proof| proof["letter"] = json!("A+")), "unknown field `letter`"),
        (
            "a run left out",
            altered(&|proof| drop(proof["runs"].as_array_mut().unwrap().remove(probe))),
            "not those that",
        ),
        (
            "an answer left out",
            altered(&|proof| drop(proof["runs"][probe]["records"].as_array_mut().unwrap().remove(1))),
            "not the one that its statement names",
        ),
        (
            "a run under another checkpoint",
            altered(&|proof| proof["runs"][probe] = other["runs"][probe].clone()),
            "not the one that its statement names",
        ),
        ("a download that was cut", proof[..proof.len() / 2].to_vec(), "cut short"),
        ("an empty file", Vec::new(), "empty or cut short"),
        ("a web page", b"<!doctype html><title>Not found</title>".to_vec(), "it is not JSON"),
        ("a twin", br#"{"format":"sealgrade.card/1","letter":"A+"}"#.to_vec(), "proofs/SLUG.json"),
        (
            "deep nesting",
            replaced("\"seq\":0}", &format!("\"seq\": {}{}}}", "[".repeat(50_000), "]".repeat(50_000))),
            "recursion",
        ),
    ]
}
