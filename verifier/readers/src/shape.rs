//! The shape of a successful job answer: its types, and the keys that look like field names. Only edition 1 reads it,
//! since such a key can be a person's name.

use sealgrade_model::json::Json;

const MAX_FIELDS: usize = 32;
const MAX_DEPTH: usize = 3;

/// Lines such as `$.items[].id: string`. A key that may be data is written `*`.
pub fn of(body: &Json) -> Vec<String> {
    let mut lines = Vec::new();
    describe(body, "$", 0, &mut lines);
    lines
}

fn describe(value: &Json, path: &str, depth: usize, lines: &mut Vec<String>) {
    let leaf = match value {
        Json::List(items) if depth < MAX_DEPTH && !items.is_empty() => {
            return items.iter().take(1).for_each(|item| describe(item, &format!("{path}[]"), depth + 1, lines));
        }
        Json::Object(members) if depth < MAX_DEPTH && !members.is_empty() => {
            for (name, member) in members.iter().take(MAX_FIELDS) {
                let name = if is_field_name(name) { name } else { "*" };
                describe(member, &format!("{path}.{name}"), depth + 1, lines);
            }
            return;
        }
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Number(_) => "number",
        Json::Text(_) => "string",
        Json::List(_) => "array",
        Json::Object(_) => "object",
    };
    let line = format!("{path}: {leaf}");
    if lines.len() < MAX_FIELDS && !lines.contains(&line) {
        lines.push(line);
    }
}

/// Ids, tokens and addresses have digits or punctuation inside, or change case more often than words do.
fn is_field_name(name: &str) -> bool {
    let word = name.strip_suffix(|last: char| last.is_ascii_digit()).unwrap_or(name);
    (1..=32).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        && word.bytes().filter(u8::is_ascii_uppercase).count() <= 4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_keys_that_are_data_are_left_out() {
        let body = r#"{"id": "secret", "line1": null, "items": [{"isNew": true}, 2], "none": [],
            "by": {"a@b.example": 1, "cus_9f2k": 2, "xKqPzRtLmW": 3, "7": 4}, "a": {"b": {"c": {"d": 1}}}}"#;
        let wanted = [
            "$.id: string",
            "$.line1: null",
            "$.items[].isNew: boolean",
            "$.none: array",
            "$.by.*: number",
            "$.a.b.c: object",
        ];
        assert_eq!(of(&Json::parse(body).unwrap()), wanted);
    }
}
