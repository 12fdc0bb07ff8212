//! Reads payment offers: x402, the `Payment` scheme and L402. An offer counts only if it has every required field.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::{Deserialize, Serialize};

use crate::challenge::{self, Challenge};
use crate::edition::{Change, Edition};
use crate::headers::{Header, Headers, REDACTED};
use crate::json::Json;

/// Of an offer in a header, only `network=real` or `network=test` is sealed.
const NETWORK: &str = "network";
const TEST: &str = "test";
const PAYMENT_FIELDS: [&str; 4] = ["id", "realm", "method", "intent"];
const TEST_NETWORKS: [&str; 11] = [
    "eip155:84532",
    "eip155:43113",
    "eip155:80002",
    "eip155:1328",
    "eip155:421614",
    "eip155:11155111",
    "eip155:42431",
    "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1",
    "aptos:2",
    "avalanche-fuji",
    "polygon-amoy",
];
const TEST_NETWORK_WORDS: [&str; 3] = ["sepolia", "testnet", "devnet"];
/// The only test chain that edition 1 knows for the `Payment` scheme.
const TEMPO_TEST_CHAIN: f64 = 42431.0;
/// An x402 network whose payers must have registered with its operator, so no stranger can take its offer.
const FOR_MEMBERS: &str = "cloudflare:402";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offer {
    pub protocol: Protocol,
    /// Every payment option in the offer is on a test network.
    pub test_network: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    X402,
    Payment,
    L402,
}

/// Picks one of several offers, preferring one that takes real money.
pub fn best(offers: impl IntoIterator<Item = Offer>) -> Option<Offer> {
    offers.into_iter().min_by_key(|offer| offer.test_network)
}

/// The offer in a response's sealed headers.
pub fn in_headers(edition: Edition, headers: &Headers) -> Option<Offer> {
    let challenges = challenge::in_headers(headers);
    if !edition.has(Change::BareReadings) {
        let by_x402 = payment_headers(headers).filter_map(|offer| x402(edition, &offer));
        return best(by_x402.chain(challenges.iter().filter_map(|challenge| in_challenge(edition, challenge))));
    }
    let by_x402 =
        headers.first(Header::PaymentRequired).and_then(|value| value.strip_prefix(NETWORK)?.strip_prefix('='));
    let by_challenge = challenges.iter().filter_map(|challenge| {
        let protocol = if challenge.scheme == "payment" { Protocol::Payment } else { Protocol::L402 };
        Some((protocol, challenge.values(NETWORK).next()?))
    });
    let stated = by_x402.map(|network| (Protocol::X402, network)).into_iter().chain(by_challenge);
    best(stated.map(|(protocol, network)| Offer { protocol, test_network: network == TEST }))
}

/// What is sealed of x402's header: the network of its best offer, or `(held)` if it decodes and has none.
pub(crate) fn sealed_payment_header(received: &Headers) -> Option<String> {
    payment_headers(received).next()?;
    let offer = best(payment_headers(received).filter_map(|offer| x402(Edition::CURRENT, &offer)));
    Some(offer.map_or_else(|| REDACTED.to_owned(), |offer| format!("{NETWORK}={}", offer.network())))
}

/// The parameter that is sealed in place of all those of a challenge that is an offer.
pub(crate) fn sealed_parameter(received: &Challenge) -> Option<(&'static str, String)> {
    in_challenge(Edition::CURRENT, received).map(|offer| (NETWORK, offer.network().to_owned()))
}

impl Offer {
    fn network(self) -> &'static str {
        if self.test_network { TEST } else { "real" }
    }
}

fn payment_headers(headers: &Headers) -> impl Iterator<Item = Json> {
    let encoded = headers.all(Header::PaymentRequired).flat_map(|value| value.split(','));
    // Some servers forget to base64-encode the header, so try it as plain JSON too.
    encoded.filter_map(decoded).chain(headers.all(Header::PaymentRequired).filter_map(Json::parse))
}

pub fn x402(edition: Edition, offer: &Json) -> Option<Offer> {
    let version = offer.get("x402Version").number()?;
    let is_string = |value: &Json| matches!(value, Json::Text(_));
    let first_version = version == 1.0;
    let whole =
        if first_version { is_string(offer.get("error")) } else { offer.get("resource").get("url").text().is_some() };
    let payable = offer.get("accepts").each().iter().filter(|entry| {
        let has = |name| entry.get(name).text().is_some();
        let priced = match first_version {
            true => has("maxAmountRequired") && has("resource") && is_string(entry.get("description")),
            false => has("amount"),
        };
        whole
            && priced
            && ["scheme", "network", "asset", "payTo"].into_iter().all(has)
            && entry.get("maxTimeoutSeconds").number().is_some()
            && !(edition.has(Change::PaymentHeaders) && entry.get("network").text() == Some(FOR_MEMBERS))
    });
    best(payable.map(|entry| {
        let test_network = is_test_network(entry.get("network").text().unwrap_or_default());
        Offer { protocol: Protocol::X402, test_network }
    }))
}

/// The `Payment` scheme over MCP, from an object that holds `challenges`.
pub fn payment_over_mcp(edition: Edition, data: &Json) -> Option<Offer> {
    let whole = |one: &&Json| PAYMENT_FIELDS.iter().all(|name| one.get(name).text().is_some());
    best(data.get("challenges").each().iter().filter(whole).filter_map(|one| payment(edition, one.get("request"))))
}

fn in_challenge(edition: Edition, challenge: &Challenge) -> Option<Offer> {
    match challenge.scheme.as_str() {
        "payment" if PAYMENT_FIELDS.iter().all(|name| challenge.has(name)) => {
            payment(edition, &decoded(challenge.values("request").next()?)?)
        }
        "l402" | "lsat" if challenge.has("token") || challenge.has("macaroon") => {
            let invoice = challenge.values("invoice").next()?.to_ascii_lowercase();
            let test_network = invoice.starts_with("lntb") || invoice.starts_with("lnbcrt");
            Some(Offer { protocol: Protocol::L402, test_network })
        }
        _ => None,
    }
}

fn is_test_network(network: &str) -> bool {
    TEST_NETWORKS.contains(&network) || TEST_NETWORK_WORDS.iter().any(|word| network.contains(word))
}

fn payment(edition: Edition, request: &Json) -> Option<Offer> {
    let details = request.get("methodDetails");
    let chain = details.get("chainId").number();
    let test_network = match edition.has(Change::PaymentHeaders) {
        true => {
            chain.is_some_and(|id| is_test_network(&format!("eip155:{id}")))
                || details.get("network").texts().any(is_test_network)
        }
        false => chain == Some(TEMPO_TEST_CHAIN),
    };
    request.is_object().then_some(Offer { protocol: Protocol::Payment, test_network })
}

/// JSON in either base64 alphabet, padded or not.
fn decoded(value: &str) -> Option<Json> {
    let standard = value.trim().trim_matches('"').trim_end_matches('=').replace('-', "+").replace('_', "/");
    Json::parse(&String::from_utf8_lossy(&STANDARD_NO_PAD.decode(standard).ok()?))
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
    use serde_json::{Value, json};

    use super::*;
    use crate::holding::tests::sealed_headers;

    fn second_version(network: &str) -> Value {
        let entry = json!({"scheme": "exact", "network": network, "amount": "1", "asset": "a", "payTo": "p", "maxTimeoutSeconds": 9});
        json!({"x402Version": 2, "resource": {"url": "u", "description": ""}, "accepts": [entry]})
    }

    /// The offer that the method reads, once the header is sealed.
    fn sealed(name: &str, value: &str) -> Option<Offer> {
        in_headers(Edition::CURRENT, &sealed_headers(&[(name, value)]))
    }

    fn in_header(offer: &Value) -> Option<Offer> {
        sealed("payment-required", &STANDARD.encode(offer.to_string()))
    }

    #[test]
    fn an_x402_offer_needs_every_field() {
        let offer = second_version("eip155:8453");
        assert_eq!(in_header(&offer), Some(Offer { protocol: Protocol::X402, test_network: false }));
        let entry = ["scheme", "network", "amount", "asset", "payTo", "maxTimeoutSeconds"]
            .map(|name| format!("/accepts/0/{name}"));
        for pointer in entry.iter().map(String::as_str).chain(["/x402Version", "/resource/url", "/accepts"]) {
            for nothing in [json!(null), json!("")] {
                let mut broken = offer.clone();
                *broken.pointer_mut(pointer).unwrap() = nothing;
                assert_eq!(in_header(&broken), None, "{pointer}");
            }
        }
    }

    #[test]
    fn a_test_network_is_noticed_unless_real_money_is_taken_too() {
        let mut offer = second_version("eip155:84532");
        assert!(in_header(&offer).unwrap().test_network);
        offer["accepts"].as_array_mut().unwrap().push(second_version("base")["accepts"][0].clone());
        assert!(!in_header(&offer).unwrap().test_network);
    }

    #[test]
    fn one_whole_challenge_is_enough() {
        let request = URL_SAFE_NO_PAD.encode(r#"{"methodDetails":{"chainId":42431}}"#);
        let whole = format!(r#"Payment id="1", realm="a, b", method="tempo", intent="charge", request="{request}""#);
        let cases = [
            (format!(r#"Payment id="", realm="r", {whole}, Payment id="3""#), Some((Protocol::Payment, true))),
            (whole.replace(&request, "!!"), None),
            (whole.replace(r#"id="1""#, r#"id="""#), None),
            (r#"LSAT macaroon="m", invoice="lnbc1""#.into(), Some((Protocol::L402, false))),
            (r#"L402 version="0", token="m", invoice="lntb1""#.into(), Some((Protocol::L402, true))),
            (r#"L402 token="m""#.into(), None),
        ];
        for (value, wanted) in cases {
            let offer = sealed("www-authenticate", &value);
            assert_eq!(offer.map(|offer| (offer.protocol, offer.test_network)), wanted, "{value}");
        }
    }
}
