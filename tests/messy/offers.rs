use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use crate::messy::cases::*;
use crate::support::Reply;

#[test]
fn one_whole_offer_is_enough_wherever_it_stands() {
    let whole = x402("eip155:8453");
    let encoded = STANDARD.encode(whole.to_string());
    let in_header = |value: &str| Reply::empty(402).header("PAYMENT-REQUIRED", value);
    let partial = STANDARD.encode(patched(whole.clone(), json!({"resource": null})).to_string());
    let mut no_asset = patched(whole.clone(), json!({"error": "pay"}));
    no_asset["accepts"][0]["asset"] = json!("");
    let folded = r#"Payment id="1", Payment id="2", realm="a, b", method="tempo", intent="charge", request="e30", Payment id="3""#;
    let case = |name, card, reply| Case::http(name, card).on(JOB, reply);
    check(&[
        case("whole in the body alone", PAID, Reply::json(402, whole.clone()).header("PAYMENT-REQUIRED", &partial)),
        case("not encoded", PAID, in_header(&whole.to_string())),
        case("in quotes", PAID, in_header(&format!("\"{encoded}\""))),
        case("beside a page", PAID, Reply::html(402, "Pay").header("payment-required", &encoded)),
        case("folded challenges", PAID, Reply::empty(402).header("WWW-Authenticate", folded)),
        case("a test network", PAID, Reply::json(402, x402("eip155:84532"))).noting("test_network"),
        case("no asset", KEYED, Reply::json(402, no_asset)),
    ]);
}

#[test]
fn an_error_before_any_offer_leaves_pay_to_openapi() {
    let payment = json!({"intent": "charge", "method": "tempo", "amount": "1"});
    let paths = json!({"/v1/send": {"post": {"x-payment-info": payment, "responses": {}}}});
    let case = Case::http("400 first", PAID)
        .on(JOB, Reply::json(400, json!({"error": "to is required"})))
        .on("GET /openapi.json", Reply::json(200, json!({"openapi": "3.1.0", "paths": paths})));
    check(std::slice::from_ref(&case));
    assert_eq!(case.server.requests_to(JOB).iter().map(|sent| sent.json()).collect::<Vec<_>>(), [json!({})]);
}
