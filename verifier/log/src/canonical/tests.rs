use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::*;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Sorted {
    count: i64,
    names: BTreeMap<String, bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// An object with exactly these members, in this order.
#[derive(Debug)]
struct Members<T>(Vec<(String, T)>);

impl<T: Serialize> Serialize for Members<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

fn jcs(text: &str) -> String {
    serde_jcs::to_string(&serde_json::from_str::<Value>(text).unwrap()).unwrap()
}

#[test]
fn the_oracle_meets_rfc_8785() {
    // Sections 3.2.2 and 3.2.3, and appendix B.
    let numbers = "[333333333.33333329, 1E30, 4.50, 2e-3, 0.000000000000000000000000001]";
    assert_eq!(jcs(numbers), "[333333333.3333333,1e+30,4.5,0.002,1e-27]");
    let names = r#"{"\u20ac":5, "\r":1, "\ufb33":7, "1":2, "\ud83d\ude00":6, "\u0080":3, "\u00f6":4}"#;
    assert_eq!(jcs(names), "{\"\\r\":1,\"1\":2,\"\u{80}\":3,\"ö\":4,\"€\":5,\"\u{1f600}\":6,\"\u{fb33}\":7}");
    for (bits, want) in [
        (0x8000_0000_0000_0000, "0"),
        (0x0000_0000_0000_0001, "5e-324"),
        (0x7fef_ffff_ffff_ffff, "1.7976931348623157e+308"),
        (0x4340_0000_0000_0000, "9007199254740992"),
        (0x4430_0000_0000_0000, "295147905179352830000"),
        (0x444b_1ae4_d6e2_ef50, "1e+21"),
        (0x3eb0_c6f7_a0b5_ed8d, "0.000001"),
    ] {
        assert_eq!(serde_jcs::to_string(&f64::from_bits(bits)).unwrap(), want);
    }
}

#[test]
fn both_ways_meet_rfc_8785_within_the_subset() {
    let cases = [
        (
            r#"{"string": "\u20ac$\u000F\u000aA'\u0042\u0022\u005c\\\"\/", "literals": [null, true, false]}"#,
            r#"{"literals":[null,true,false],"string":"€$\u000f\nA'B\"\\\\\"/"}"#,
        ),
        (r#"{"1": "One", "\r": "Carriage Return"}"#, r#"{"\r":"Carriage Return","1":"One"}"#),
        ("[0, 9007199254740992, -9007199254740992]", "[0,9007199254740992,-9007199254740992]"),
    ];
    for (text, want) in cases {
        let value: Value = serde_json::from_str(text).unwrap();
        assert_eq!(to_vec(&value).unwrap(), want.as_bytes());
        assert_eq!(sort(&value).unwrap(), want.as_bytes());
        assert_eq!(parse(want.as_bytes()), Ok(value));
    }
}

#[test]
fn other_bytes_are_refused_at_the_first_fault() {
    let cases: &[(&[u8], &str)] = &[
        (b"", "byte 0: expected a value, found nothing"),
        (b"\xef\xbb\xbf{}", r"byte 0: expected a value, found `\xef\xbb\xbf{}`"),
        (b"{}\n", r"byte 2: expected the end, found `\n`"),
        (b"[1, 2]", "byte 3: expected a value"),
        (b"[1,]", "byte 3: expected a value"),
        (b"[1", "byte 2: expected `,` or `]`"),
        (br#"{"a":1,}"#, "byte 7: expected `\"`"),
        (br#"{"a":1"b":2}"#, "byte 6: expected `,` or `}`"),
        (br#"{"a" :1}"#, "byte 4: expected `:`"),
        (br#"{"b":1,"a":2}"#, "byte 7: expected a member that sorts after `b`, found `a`"),
        (br#"{"a":1,"a":1}"#, "byte 7: expected a member that sorts after `a`, found `a`"),
        (br#"{"A":1,"\n":2}"#, "byte 7: expected a member that sorts after `A`"),
        ("{\"é\":1}".as_bytes(), "byte 1: expected a member name in ASCII"),
        (b"[1.0]", "byte 1: expected a plain integer within 2^53, found `1.0`"),
        (b"1e2", "found `1e2`"),
        (b"-0", "found `-0`"),
        (b"01", "found `01`"),
        (b"-", "found `-`"),
        (b"9007199254740993", "found `9007199254740993`"),
        (b"-9007199254740993", "found `-9007199254740993`"),
        (b"18446744073709551617", "found `18446744073709551617`"),
        (br#""\/""#, "byte 1: expected a character in its shortest form"),
        (br#""\u0041""#, "shortest form"),
        (br#""\u000a""#, "shortest form"),
        (br#""\u001F""#, "shortest form"),
        (br#""\u007f""#, "shortest form"),
        (br#""\ud800""#, "shortest form"),
        (b"\"\x1b[2J\"", r#"with control characters escaped, found `\x1b[2J"`"#),
        (b"\"\xff\"", "byte 1: expected UTF-8"),
    ];
    for (bytes, want) in cases {
        let error = check(bytes).unwrap_err();
        assert!(error.to_string().contains(want), "{}: {error}", bytes.escape_ascii());
        assert_eq!(parse::<Value>(bytes), Err(error));
    }
}

#[test]
fn a_type_is_read_only_from_the_bytes_it_writes() {
    let value = Sorted { count: -1, names: [("a".to_owned(), true)].into(), note: None };
    assert_eq!(parse(br#"{"count":-1,"names":{"a":true}}"#), Ok(value));
    let cases = [
        (r#"{"count":1,"names":{},"x":1}"#, r#"byte 21: expected `}`, found `,"x":1}`"#),
        (r#"{"count":1,"names":{},"note":null}"#, "byte 21: expected `}`"),
        (r#"[1,{},null]"#, "byte 0: expected `{"),
        (r#"{"count":1}"#, "byte 10: missing field `names`"),
        (r#"{"count":"1","names":{}}"#, "expected i64"),
        (r#"{"names":{},"count":1}"#, "sorts after `names`, found `count`"),
        (r#"{"count":1,"names":{"a":true,"a":true}}"#, "sorts after `a`, found `a`"),
        (r#"{"count":1,"names":{"é":true}}"#, "in ASCII"),
        (r#"{"count":9007199254740993,"names":{}}"#, "within 2^53"),
    ];
    for (text, want) in cases {
        let error = parse::<Sorted>(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(want), "{text}: {error}");
    }
}

#[test]
fn an_error_quotes_no_control_character() {
    #[derive(Debug, Serialize, Deserialize)]
    enum Closed {}
    let error = parse::<Closed>(br#""\u001b[2J""#).unwrap_err().to_string();
    assert!(error.contains(r"\u{1b}[2J"), "{error}");
}

#[test]
fn a_struct_out_of_order_is_refused_by_name_and_can_be_sorted() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Unsorted {
        slug: u8,
        letter: u8,
    }
    let want = CanonicalError::Order { at: 10, name: "`letter`".to_owned(), before: "`slug`".to_owned() };
    assert_eq!(parse::<Unsorted>(br#"{"slug":1,"letter":2}"#).unwrap_err(), want);
    assert_eq!(to_vec(&Unsorted { slug: 1, letter: 2 }), Err(want));
    assert_eq!(sort(&Unsorted { slug: 1, letter: 2 }).unwrap(), br#"{"letter":2,"slug":1}"#);
    assert!(matches!(to_vec(&BTreeMap::from([(9, 0), (10, 0)])), Err(CanonicalError::Order { .. })));
}

#[test]
fn neither_way_writes_a_value_outside_the_subset() {
    fn refused<T: Serialize + std::fmt::Debug>(value: T) {
        assert!(to_vec(&value).is_err() && sort(&value).is_err(), "{value:?}");
    }
    refused(1.0f64);
    refused(1e30f32);
    refused(MAX_INTEGER + 1);
    refused(i64::MIN);
    refused(u128::MAX);
    refused(i128::MIN);
    refused(json!([{"é": 1}]));
    refused(Members(vec![("a".to_owned(), 1), ("a".to_owned(), 1)]));
    refused(RawValue::from_string("[1, 2]".to_owned()).unwrap());
}

#[test]
fn nesting_is_bounded() {
    for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
        let nested = |depth| format!("{}0{}", open.repeat(depth), close.repeat(depth)).into_bytes();
        let deepest: Value = parse(&nested(MAX_DEPTH)).unwrap();
        assert!(matches!(to_vec(&[deepest]), Err(CanonicalError::TooDeep { .. })));
        for depth in [MAX_DEPTH + 1, 100_000] {
            assert_eq!(parse::<Value>(&nested(depth)), Err(CanonicalError::TooDeep { at: MAX_DEPTH * open.len() }));
        }
    }
}

/// Names that often share a long start, hold an escape, or are empty.
const NAME: &str = r#"(aaaaaaaaaaaaaaa)?[aAb"\\\n\x00\x1f\x7f]{0,3}"#;

fn values() -> impl Strategy<Value = Value> {
    let max = MAX_INTEGER as i64;
    let text = prop::collection::vec(prop_oneof![prop::char::range('\0', '\x7f'), any::<char>()], 0..8);
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        prop_oneof![-max..=max, -9..=9i64].prop_map(Value::from),
        text.prop_map(|chars| String::from_iter(chars).into()),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((NAME, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_fast_way_agrees_with_the_oracle(value in values()) {
        let want = serde_jcs::to_vec(&value).unwrap();
        prop_assert_eq!(&to_vec(&value)?, &want);
        prop_assert_eq!(&sort(&value)?, &want);
        prop_assert_eq!(check(&want), Ok(()));
        prop_assert_eq!(parse::<Value>(&want)?, value);
    }

    #[test]
    fn members_are_written_only_in_ascending_order(members in prop::collection::vec((NAME, values()), 0..4)) {
        let ascending = members.is_sorted_by(|a, b| a.0 < b.0);
        prop_assert_eq!(to_vec(&Members(members)).is_ok(), ascending);
    }

    #[test]
    fn damaged_bytes_pass_only_if_the_oracle_writes_them(value in values(), at: prop::sample::Index) {
        let bytes = to_vec(&value)?;
        let at = at.index(bytes.len());
        for &byte in b" \"\\/,:[]{}-+.0aeuA\n\x7f\xc3" {
            for (removed, inserted) in [(0, &[byte][..]), (1, &[byte]), (1, &[])] {
                let damaged = [&bytes[..at], inserted, &bytes[at + removed..]].concat();
                let read = serde_json::from_slice::<Value>(&damaged).ok().filter(within_subset);
                let canonical = read.is_some_and(|value| serde_jcs::to_vec(&value).unwrap() == damaged);
                prop_assert_eq!(check(&damaged).is_ok(), canonical, "{}", damaged.escape_ascii());
                prop_assert_eq!(parse::<Value>(&damaged).is_ok(), canonical, "{}", damaged.escape_ascii());
            }
        }
    }
}

fn within_subset(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_i64().is_some_and(|n| n.unsigned_abs() <= MAX_INTEGER),
        Value::Array(items) => items.iter().all(within_subset),
        Value::Object(members) => members.iter().all(|(name, value)| name.is_ascii() && within_subset(value)),
        _ => true,
    }
}
