//! Finds the JSON member in which a published file differs from the one derived from the log.

use std::collections::BTreeMap;

use sealgrade_log::canonical;
use sealgrade_log::text::clip;
use serde_json::value::RawValue;

use super::fault::Problem;

/// If several members differ, these are the most informative and are reported first. `digests` is reported last, since
/// it differs whenever anything else does.
const REPORTED_FIRST: [&str; 3] = ["letter", "steps", "records"];
const REPORTED_LAST: &str = "digests";
const MAX_SHOWN: usize = 160;

/// `expected` is canonical JSON, and `found` is any other bytes.
pub(super) fn between(expected: &[u8], found: &[u8]) -> Problem {
    if let Err(error) = canonical::check(found) {
        return Problem::NotCanonical(error);
    }
    let (expected, found) = (String::from_utf8_lossy(expected), String::from_utf8_lossy(found));
    let (mut member, mut pair) = (String::new(), (Some(&*expected), Some(&*found)));
    while let Some((step, inner)) = pair.0.zip(pair.1).and_then(|(expected, found)| inside(expected, found)) {
        member.push_str(&step);
        pair = inner;
    }
    let shown = |value: Option<&str>| match value {
        None => "nothing".to_owned(),
        Some(value) if value.len() > MAX_SHOWN => format!("{}...", clip(value, MAX_SHOWN)),
        Some(value) => value.to_owned(),
    };
    let member = if member.is_empty() { "the file" } else { clip(member.trim_start_matches('.'), MAX_SHOWN) };
    Problem::Derived { member: member.to_owned(), expected: shown(pair.0), found: shown(pair.1) }
}

type Pair<'t> = (Option<&'t str>, Option<&'t str>);

/// Descends one level: to the most informative differing member of two objects, or the first differing item of two
/// arrays.
fn inside<'t>(expected: &'t str, found: &'t str) -> Option<(String, Pair<'t>)> {
    let text = |value: Option<&&'t RawValue>| value.map(|value| value.get());
    let members = |json| serde_json::from_str::<BTreeMap<String, &RawValue>>(json).ok();
    if let Some((expected, found)) = members(expected).zip(members(found)) {
        let pair = |name: &str| (text(expected.get(name)), text(found.get(name)));
        let names = REPORTED_FIRST.into_iter().chain(expected.keys().chain(found.keys()).map(String::as_str));
        let name = names.filter(|name| pair(name).0 != pair(name).1).min_by_key(|name| *name == REPORTED_LAST)?;
        return Some((format!(".{name}"), pair(name)));
    }
    let items = |json| serde_json::from_str::<Vec<&RawValue>>(json).ok();
    let (expected, found) = items(expected).zip(items(found))?;
    let pairs = (0..expected.len().max(found.len()))
        .map(|position| (position, (text(expected.get(position)), text(found.get(position)))));
    pairs.into_iter().find(|(_, pair)| pair.0 != pair.1).map(|(position, pair)| (format!("[{position}]"), pair))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_telling_member_is_named() {
        let expected = r#"{"a":[1,{"b":2}],"digests":1,"letter":"D"}"#;
        let cases = [
            (
                r#"{"a":[1,{"b":3}],"digests":2,"letter":"A"}"#,
                r#"letter does not match the log: expected "D", found "A""#,
            ),
            (r#"{"a":[1,{"b":3}],"digests":2,"letter":"D"}"#, "a[1].b does not match the log: expected 2, found 3"),
            (
                r#"{"a":[1],"digests":1,"letter":"D"}"#,
                r#"a[1] does not match the log: expected {"b":2}, found nothing"#,
            ),
            (r#"{"a":[1,{"b":2}],"digests":2,"letter":"D"}"#, "digests does not match the log: expected 1, found 2"),
        ];
        for (found, says) in cases {
            assert_eq!(between(expected.as_bytes(), found.as_bytes()).to_string(), says);
        }
        assert!(matches!(between(expected.as_bytes(), format!("{expected}\n").as_bytes()), Problem::NotCanonical(_)));
    }
}
