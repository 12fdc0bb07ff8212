//! The DNS TXT record in which an operator publishes its verifier key, apart from its site.

use sealgrade_log::note::VerifierKey;

/// The longest string in a TXT record. A longer value is written as several, which readers join.
const MAX_TXT: usize = 255;
const BEFORE_THE_KEY: &str = "v=sealgrade1 key=";

/// The host that a log's origin names.
pub fn host_of(origin: &str) -> &str {
    let origin = origin.split_once("://").map_or(origin, |(_, rest)| rest);
    origin.split(['/', ':']).next().unwrap_or(origin).trim_end_matches('.')
}

pub fn name(host: &str) -> String {
    format!("_sealgrade.{host}")
}

pub fn key_in(text: &str) -> Option<VerifierKey> {
    text.trim().strip_prefix(BEFORE_THE_KEY)?.parse().ok()
}

/// The zone file line that publishes the key as a TXT record under the origin's host.
pub fn zone_line(key: &VerifierKey) -> String {
    let escape = |byte: &u8| match byte {
        b'"' | b'\\' | 0x7f.. => format!("\\{byte:03}"),
        plain => char::from(*plain).to_string(),
    };
    let value = format!("{BEFORE_THE_KEY}{key}");
    let strings: Vec<String> = value
        .as_bytes()
        .chunks(MAX_TXT)
        .map(|part| format!("\"{}\"", part.iter().map(escape).collect::<String>()))
        .collect();
    format!("{}. 3600 IN TXT {}", name(host_of(key.name())), strings.join(" "))
}

#[cfg(test)]
mod tests {
    use sealgrade_log::note::SigningKey;

    use super::*;

    #[test]
    fn the_record_is_at_the_origins_host_and_fits_a_zone_file() {
        let key = |origin: &str| SigningKey::from_seed(origin, [1; 32]).unwrap().verifier();
        let plain = key("grades.example:8443/log");
        assert_eq!(zone_line(&plain), format!("_sealgrade.grades.example. 3600 IN TXT \"v=sealgrade1 key={plain}\""));
        let odd = zone_line(&key(&format!("grades.example/\"é{}", "x".repeat(250))));
        assert!(odd.contains("example/\\034\\195\\169x") && odd.contains("x\" \"x"), "{odd}");
    }
}
