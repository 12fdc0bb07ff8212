//! A small JSON tree, bounded in depth and size. It is private to the readers.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

/// Well above the node count of a real body within the size limit, and far below that of one built to exhaust memory.
const MAX_NODES: usize = 500_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    Number(f64),
    Text(Box<str>),
    List(Box<[Json]>),
    Object(Box<[(Box<str>, Json)]>),
}

impl Json {
    /// Parses an object or a list. Other JSON values are rejected: only `Content-Type` distinguishes
    /// them from plain text.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(|first: char| first.is_whitespace() || first == '\u{feff}');
        // Some APIs open with a line that keeps a browser from running the body as a script.
        let text = text.strip_prefix(")]}'").map_or(text, |rest| rest.trim_start_matches(',').trim_start());
        if !text.starts_with(['{', '[']) {
            return None;
        }
        Self::parse_exactly(text).or_else(|| match without_surrogates(text) {
            Cow::Owned(mended) => Self::parse_exactly(&mended),
            Cow::Borrowed(_) => None,
        })
    }

    fn parse_exactly(text: &str) -> Option<Self> {
        let mut reader = serde_json::Deserializer::from_str(text.trim_end_matches(['\0', ' ', '\r', '\n', '\t']));
        let json = Builder(&Cell::new(MAX_NODES)).deserialize(&mut reader).ok()?;
        reader.end().ok().map(|()| json)
    }

    /// The member with this name, or null if it is missing. If the name is repeated, the last one wins.
    pub fn get(&self, name: &str) -> &Json {
        self.members().iter().rev().find(|(key, _)| **key == *name).map_or(&Json::Null, |(_, value)| value)
    }

    /// The first member with one of these names that is not null.
    pub fn get_any(&self, names: &[&str]) -> &Json {
        names.iter().map(|name| self.get(name)).find(|value| !value.is_null()).unwrap_or(&Json::Null)
    }

    pub fn members(&self) -> &[(Box<str>, Json)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    /// A list's items, or a single value as a list of one. Null gives an empty list.
    pub fn each(&self) -> &[Json] {
        match self {
            Self::Null => &[],
            Self::List(items) => items,
            one => std::slice::from_ref(one),
        }
    }

    /// The strings of [`Self::each`] that are not blank.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.each().iter().filter_map(Self::text)
    }

    /// A string that is not blank, trimmed.
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text.trim()).filter(|text| !text.is_empty()) } else { None }
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { self.text()?.parse().ok() }
    }

    /// A boolean, or one that a server wrote as a string.
    pub fn flag(&self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            other => other.text().filter(|text| text.len() <= "false".len())?.to_ascii_lowercase().parse().ok(),
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// True for null, false, zero, a blank string, an empty list, and an object whose members are all empty.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Bool(flag) => !flag,
            Self::Number(number) => *number == 0.0,
            Self::Text(text) => text.trim().is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(members) => members.iter().all(|(_, value)| value.is_empty()),
        }
    }
}

/// JavaScript servers that cut a string inside an emoji write half of a surrogate pair, which serde_json refuses.
/// No reader needs a character outside the basic plane, so every surrogate becomes U+FFFD.
fn without_surrogates(text: &str) -> Cow<'_, str> {
    let (mut mended, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices("\\u") {
        let unit = text.get(start + 2..start + 6).and_then(|digits| u16::from_str_radix(digits, 16).ok());
        if matches!(unit, Some(0xd800..=0xdfff)) {
            mended.extend([&text[done..start], "\\ufffd"]);
            done = start + 6;
        }
    }
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(mended + &text[done..]) }
}

/// Holds how many more nodes may be built. serde_json bounds the depth.
#[derive(Clone, Copy)]
struct Builder<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Json;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Json, D::Error> {
        self.0.set(self.0.get().checked_sub(1).ok_or_else(|| de::Error::custom("too many values"))?);
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(Json::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json, E> {
        Ok(Json::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Json, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Json::List(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Json, A::Error> {
        let mut members = Vec::new();
        while let Some(name) = object.next_key()? {
            members.push((name, object.next_value_seed(self)?));
        }
        Ok(Json::Object(members.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untidy_json_is_read() {
        let cases =
            ["\u{feff} {\"a\": \"x\"}\r\n", r#"{"a": 1, "a": "x"}"#, r#"{"b": "\ud83d", "a": "x"}"#, "{\"a\":\"x\"}\0"];
        for text in cases {
            assert_eq!(Json::parse(text).unwrap().get("a").text(), Some("x"), "{text}");
        }
    }

    #[test]
    fn what_is_too_deep_or_too_large_is_unread() {
        assert_eq!(Json::parse(&"[".repeat(100_000)), None);
        assert_eq!(Json::parse(&format!("[{}0]", "0,".repeat(MAX_NODES))), None);
        assert!(Json::parse(&format!("[{}0]", "0,".repeat(1000))).is_some());
    }
}
