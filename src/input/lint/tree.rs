//! TOML and JSON read into one tree that knows where each key and value is written.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use toml::de::{DeTable, DeValue};

use crate::input::diagnostic::{Diagnostic, HIDDEN_CAUSES};

/// A valid listing nests less deeply than this, so any deeper value is a type error and need not be read.
const MAX_DEPTH: usize = 6;
/// After the first few, a parser's errors are mostly consequences of the first.
const MAX_SYNTAX_ERRORS: usize = 10;
const TOML_MEND: &str = "write each field as `name = \"value\"`";
const JSON_MEND: &str = "JSON takes double quotes, and has no comments or trailing commas";

pub(super) type Span = Range<usize>;

pub(super) struct Node {
    pub span: Span,
    pub value: Value,
}

pub(super) enum Value {
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
    /// JSON's `null`, which is treated as an absent field.
    Null,
    /// A number, a boolean or a date, none of which a listing holds.
    Other,
}

pub(super) struct Entry {
    pub key: String,
    pub key_span: Span,
    pub node: Node,
}

/// Parses `text` as JSON if it starts like JSON, and as TOML otherwise. Returns no tree if the syntax is broken.
pub(super) fn parse(text: &str) -> (Option<Node>, Vec<Diagnostic>) {
    let start = text.trim_start();
    let is_json_array = start.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']));
    if !start.starts_with('{') && !is_json_array {
        return parse_toml(text);
    }
    match read_json(text, text).and_then(|raw| from_json(text, raw, 0)) {
        Ok(root) => (Some(root), Vec::new()),
        Err(error) => (None, vec![*error]),
    }
}

pub(super) fn duplicate_key(span: Span) -> Diagnostic {
    Diagnostic::error("duplicate-key", "this key is given twice").at(span).help("keep one of the two")
}

fn parse_toml(text: &str) -> (Option<Node>, Vec<Diagnostic>) {
    let (table, errors) = DeTable::parse_recoverable(text);
    let span = |error: &toml::de::Error| error.span().unwrap_or_default();
    let (duplicates, mut broken): (Vec<_>, Vec<_>) =
        errors.iter().partition(|error| error.message().starts_with("duplicate key"));
    if broken.is_empty() {
        let root = Node { span: 0..0, value: from_toml_table(table.into_inner(), 0) };
        return (Some(root), duplicates.into_iter().map(|error| duplicate_key(span(error))).collect());
    }
    broken.sort_by_key(|error| span(error).start);
    broken.dedup_by(|next, last| text.get(span(last).start..span(next).start).is_none_or(|gap| !gap.contains('\n')));
    let diagnostics = broken.into_iter().take(MAX_SYNTAX_ERRORS).map(|error| {
        Diagnostic::error("syntax", format!("this is not valid TOML: {}", error.message().trim()))
            .at(span(error))
            .help(format!("{TOML_MEND}; {HIDDEN_CAUSES}"))
    });
    (None, diagnostics.collect())
}

fn from_toml_table(table: DeTable<'_>, depth: usize) -> Value {
    let entries = table.into_iter().map(|(key, value)| Entry {
        key_span: key.span(),
        key: key.into_inner().into_owned(),
        node: from_toml(value, depth + 1),
    });
    Value::Table(entries.collect())
}

fn from_toml(value: toml::Spanned<DeValue<'_>>, depth: usize) -> Node {
    let span = value.span();
    let value = match value.into_inner() {
        _ if depth > MAX_DEPTH => Value::Other,
        DeValue::String(text) => Value::Text(text.into_owned()),
        DeValue::Array(items) => Value::List(items.into_iter().map(|item| from_toml(item, depth + 1)).collect()),
        DeValue::Table(table) => from_toml_table(table, depth),
        _ => Value::Other,
    };
    Node { span, value }
}

fn from_json(text: &str, raw: &RawValue, depth: usize) -> Result<Node, Box<Diagnostic>> {
    let part = raw.get();
    let value = match part.bytes().next() {
        _ if depth > MAX_DEPTH => Value::Other,
        Some(b'"') => Value::Text(read_json(text, part)?),
        Some(b'[') => {
            let items = read_json::<Vec<&RawValue>>(text, part)?.into_iter();
            Value::List(items.map(|item| from_json(text, item, depth + 1)).collect::<Result<_, _>>()?)
        }
        Some(b'{') => {
            let mut entries = Vec::new();
            for (key, value) in read_json::<Members>(text, part)?.0 {
                let node = from_json(text, value, depth + 1)?;
                entries.push(Entry { key: read_json(text, key.get())?, key_span: span_in(text, key.get()), node });
            }
            Value::Table(entries)
        }
        Some(b'n') => Value::Null,
        _ => Value::Other,
    };
    Ok(Node { span: span_in(text, part), value })
}

/// Parses `part`, a slice of `text`.
fn read_json<'a, T: Deserialize<'a>>(text: &str, part: &'a str) -> Result<T, Box<Diagnostic>> {
    serde_json::from_str(part).map_err(|error| {
        let line_start: usize = part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = span_in(text, part).start + (line_start + error.column()).saturating_sub(1);
        let message = error.to_string();
        let message = message.split(" at line ").next().unwrap_or_default();
        let diagnostic = Diagnostic::error("syntax", format!("this is not valid JSON: {message}"));
        Box::new(diagnostic.at(at..at + 1).help(format!("{JSON_MEND}; {HIDDEN_CAUSES}")))
    })
}

/// Where `part`, a slice of `text`, lies in it.
fn span_in(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// A JSON object's members as written, including duplicate keys, which a map would drop.
struct Members<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
