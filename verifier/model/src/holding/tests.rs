use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;
use crate::edition::Edition;
use crate::headers::Headers;
use crate::listing::Declared;
use crate::offer::{self, Offer, Protocol};

const PUBLIC_ID: &str = "9f8e7d6c5b4a3921";

/// What `seal` gives, and the values that it held, in the order of their numbers.
fn held<T>(seal: impl FnOnce(&mut Holder) -> T) -> (T, Vec<String>) {
    let (url, source) = (format!("https://acme.example/v1/{PUBLIC_ID}/send?v=2"), "https://acme.example/docs");
    let declared = json!({
        "slug": "acme", "vendor": "Acme", "domains": ["acme.example"], "job": "Send",
        "interfaces": [{"kind": "http", "method": "POST", "url": url, "source": source}],
    });
    let listing = serde_json::from_value::<Declared>(declared).unwrap().resolve().unwrap();
    let (asked, mut values) = (Url::parse("https://acme.example/(held)7/start").unwrap(), Vec::new());
    let mut stand_in_for = |value: &str| {
        values.push(value.to_owned());
        stand_in(values.len())
    };
    (seal(&mut Holder::new(&listing, &asked, &mut stand_in_for)), values)
}

pub(crate) fn sealed_headers(received: &[(&str, &str)]) -> Headers {
    held(|holder| holder.headers(&Headers::of(received))).0
}

#[test]
fn a_url_keeps_only_what_is_named() {
    let cases = [
        ("/docs/api.md", "/docs/api.md"),
        ("/in?access_key=abc&flag&empty=", "https://acme.example/in?access_key=(held)1&(held)2&empty="),
        ("/in?zq7M00x9SECRETa1=1", "https://acme.example/in?(held)1"),
        ("/(S(zq7M00x9))/in", "https://acme.example/(held)1/in"),
        ("/u/alice@corp.example", "https://acme.example/u/(held)1"),
        ("/login.php;jsessionid=1", "https://acme.example/login.php;(held)1"),
        ("/spec/550e8400-e29b-41d4.json", "https://acme.example/spec/(held)1.json"),
        ("https://admin:pw@acme.example/feed#pw", "https://acme.example/feed"),
        ("/zq7M00x9SECRETa1/../feed", "https://acme.example/feed"),
        ("mailto:alice@corp.example", "mailto:(held)1"),
        ("/?a&b&c&d&e&f&g&h&i", "https://acme.example/?(held)1"),
        ("https://id.example", "https://id.example"),
        // The listing and the request have made these public, and no other stand-in is taken at its word.
        ("/v2/9f8e7d6c5b4a3921?v=2", "/v2/9f8e7d6c5b4a3921?v=2"),
        ("next.md", "next.md"),
        ("//zq7m00x9secreta1b2.id.example/in", "https://(held)1.id.example/in"),
        ("//d1x2y3z4w5.cloud.example:8443/in", "//d1x2y3z4w5.cloud.example:8443/in"),
        ("/in/hunter2/Alice_Smith", "https://acme.example/in/(held)1/(held)2"),
        ("/(held)1", "https://acme.example/(held)1"),
        ("/(held)7/(held)8", "https://acme.example/(held)7/(held)1"),
    ];
    for (written, sealed) in cases {
        assert_eq!(held(|holder| holder.written_url(written)).0, sealed);
    }
    let long = "/word".repeat(300);
    assert_eq!(
        held(|holder| holder.written_url(&long)),
        ("https://acme.example/(held)1".into(), vec![long[1..].into()])
    );
}

#[test]
fn names_are_plain_and_tokens_look_random() {
    let names = [
        "",
        "v1beta1",
        "oauth2",
        ".well-known",
        "oauth-protected-resource",
        "openid-configuration",
        "LogIn.aspx",
        "j_spring_security_check",
        "2025-06-18",
        "llms-full.txt",
        "authentication",
        "SAML2",
        "SoftwareApplication",
    ];
    for name in names {
        assert!(is_plain(name) && !looks_random(name), "{name}");
    }
    let neither = [
        "123456",
        "4111-1111-1111-1111",
        "alice@corp.example",
        "getUserAccountByEmailV2",
        "Mixtral-8x7B-Instruct-v0.1",
        "API_AssignIpv6Addresses.html",
        "20240101T000000Z",
        "OAuth2-PKCE-S256-Flow",
        "%D0%B4%D0%BE%D0%BA%D1%83%D0%BC%D0%B5%D0%BD%D1%82%D1%8B",
        "internationalization",
    ];
    for text in neither.into_iter().chain(["00000000-0000-0000-0000-000000000000", "AWSSimpleQueueService2012"]) {
        assert!(!is_plain(text) && !looks_random(text), "{text}");
    }
    for token in [
        "550e8400-e29b-41d4-a716-446655440000",
        PUBLIC_ID,
        "zq7M00x9SECRETa1b2c3",
        "bot1:AAHdqTcvCH1vGWJxfSeo",
        "8ld8c-ra940-mhwv6-6qkss-56u61",
        "q8Zr1Lw%2Bx9Kd3Vb%2Fa1Tn7c3",
    ] {
        assert!(!is_plain(token) && looks_random(token), "{token}");
    }
}

#[test]
fn a_header_keeps_only_what_the_method_reads() {
    let cases = [
        ("www-authenticate", r#"bearer realm="x", error_description="S", debug="S""#, Some("Bearer")),
        ("www-authenticate", "Negotiate S, S realm=S, S2", Some("Negotiate, Other")),
        (
            "www-authenticate",
            r#"Bearer scope="read offline_access", resource_metadata_uri="/m?k=S""#,
            Some(r#"Bearer resource_metadata="https://acme.example/m?k=(held)1", scope="read offline_access""#),
        ),
        ("www-authenticate", r#"Bearer scope="a@b offline_access""#, Some(r#"Bearer scope="(held)1 offline_access""#)),
        ("www-authenticate", r#"L402 token="S", invoice="lntb1S", network=real"#, Some(r#"L402 network="test""#)),
        ("www-authenticate", r#"Payment network="real""#, Some("Payment")),
        ("payment-required", "network=real", None),
        ("payment-required", "e30=", Some("(held)")),
        ("content-type", r#"Text/HTML; boundary=S; Charset="latin1""#, Some("Text/HTML; charset=latin1")),
        ("content-type", "application/zq7M00x9SECRETa1+json", Some("application/(held)+json")),
        (
            "content-type",
            "application/vnd.openxmlformats-officedocument",
            Some("application/vnd.openxmlformats-officedocument"),
        ),
        ("retry-after", "012.5", Some("12")),
        ("retry-after", "S", Some("(held)")),
        ("ratelimit", r#""S";r=10;t=9, "b";r=0;t=30"#, Some("remaining=0, reset=30")),
        ("x-ratelimit-remaining", "S, 5, 0", Some("0")),
        ("x-amzn-errortype", "ns#UnauthorizedException:http://S/", Some("UnauthorizedException")),
        ("x-amzn-errortype", "S", None),
        ("server", "AkamaiGHost S", Some("akamaighost")),
        ("x-dd-b", "S", Some("(held)")),
        ("link", "</S>; rel=\"service-desc S\", </S>; rel=next", Some("<(held)>; rel=service-desc")),
        ("strict-transport-security", "S; max-age=60", Some("max-age=60")),
        ("x-robots-tag", "none, S: nosnippet", Some("noindex")),
        ("allow", "S", None),
    ];
    for (name, value, sealed) in cases {
        let received = Headers::allowed_in(&[(name.into(), value.into())], true);
        let headers = held(|holder| holder.headers(&received)).0;
        assert_eq!(headers.0.values().next().map(String::as_str), sealed, "{name}: {value}");
    }
}

#[test]
fn an_offer_outlasts_its_header() {
    let received = Headers::of(&[("www-authenticate", r#"Basic realm=x, L402 token="t", invoice="lnbc1""#)]);
    let sealed = held(|holder| holder.headers(&received)).0;
    let offer = Some(Offer { protocol: Protocol::L402, test_network: false });
    assert_eq!([offer::in_headers(Edition::One, &received), offer::in_headers(Edition::Two, &sealed)], [offer; 2]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, cases: 4000, ..Config::default() })]

    #[test]
    fn no_usual_token_is_plain(
        (alphabet, shortest) in select(&[(0..10, 5), (0..16, 16), (10..36, 16), (0..36, 20), (0..62, 20), (0..64, 22)]),
        bytes in prop::collection::vec(any::<u16>(), 40),
        extra in 0..12_usize,
    ) {
        let symbols = &b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"[alphabet];
        let symbol = |byte: &u16| char::from(symbols[usize::from(*byte) % symbols.len()]);
        let token: String = bytes[..shortest + extra].iter().map(symbol).collect();
        prop_assert!(!is_plain(&token), "{token}");
    }

    #[test]
    fn the_stand_ins_give_back_the_url(rest in r"(/([a-c1;.=%()]|held|\(held\)1|\.md|zq7M00x9){0,5}){1,4}(\?[a-c1=&]{0,20})?") {
        let real = Url::parse(&format!("https://acme.example{rest}")).unwrap();
        let (sealed, values) = held(|holder| holder.url(&real));
        let filled = replace_stand_ins(&sealed, REDACTED, |number| values.get(number - 1).cloned());
        prop_assert_eq!(filled, real.as_str());
    }
}
