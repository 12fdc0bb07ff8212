//! A slug names a listing in the log, in file names and in URLs, so it is checked once, on entry.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

const MAX_LENGTH: usize = 63;

/// 1 to 63 characters from `a-z`, `0-9` and `-`. It cannot start with `-`, which a command line would take for a flag.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Slug(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a slug is 1 to 63 of `a-z`, `0-9` and `-`, and does not start with `-`")]
pub struct InvalidSlug;

impl Slug {
    /// The nearest slug to any text: `Acme Mail` gives `acme-mail`.
    pub fn from_text(text: &str) -> Self {
        let words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let joined = words.join("-").to_ascii_lowercase();
        let slug = sealgrade_log::text::clip(&joined, MAX_LENGTH).trim_end_matches('-');
        Self(if slug.is_empty() { "vendor" } else { slug }.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Slug {
    type Error = InvalidSlug;

    fn try_from(text: String) -> Result<Self, InvalidSlug> {
        let is_spelled_right = text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let is_valid = is_spelled_right && (1..=MAX_LENGTH).contains(&text.len()) && !text.starts_with('-');
        is_valid.then_some(Self(text)).ok_or(InvalidSlug)
    }
}

impl FromStr for Slug {
    type Err = InvalidSlug;

    fn from_str(text: &str) -> Result<Self, InvalidSlug> {
        text.to_owned().try_into()
    }
}

impl Borrow<str> for Slug {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl JsonSchema for Slug {
    fn schema_name() -> Cow<'static, str> {
        "Slug".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "A listing's name in the log, in file names and in URLs.",
            "type": "string",
            "pattern": "^[a-z0-9][a-z0-9-]{0,62}$",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_checked_however_it_enters() {
        let (longest, too_long) = ("a".repeat(63), "a".repeat(64));
        let valid = ["a", "0", "acme-email", &longest].map(|text| (text, true));
        let invalid = ["", "-a", "Acme", "a_b", "../a", "a.b", "é", " a", &too_long].map(|text| (text, false));
        for (text, is_valid) in valid.into_iter().chain(invalid) {
            assert_eq!(text.parse::<Slug>().is_ok(), is_valid, "{text}");
            assert_eq!(serde_json::from_value::<Slug>(text.into()).is_ok(), is_valid, "{text}");
            assert!(Slug::from_text(text).as_str().parse::<Slug>().is_ok(), "{text}");
        }
    }
}
