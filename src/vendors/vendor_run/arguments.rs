//! The account holder's arguments: a JSON file, sent as JSON or as a form's fields. Values stay as they were written,
//! so no number is rounded.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::value::{RawValue, to_raw_value};

use crate::input::text;
use crate::system::files;

const MAX_FILE: usize = 16 << 20;
const MAX_DEPTH: usize = 32;

type Members = BTreeMap<String, Box<RawValue>>;

pub enum Arguments {
    Named(Members),
    /// A JSON array, which can only be sent as a JSON body.
    List(Box<RawValue>),
}

impl Arguments {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path, MAX_FILE)?;
        Self::parse(&bytes).with_context(|| format!("the arguments in {}", path.display()))
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.len() <= MAX_FILE, "they are larger than 16 MiB");
        let text = text::decode_file(bytes)?;
        let parsed = match text.trim_start().chars().next() {
            Some('{') => serde_json::from_str(&text).map(Self::Named),
            Some('[') => serde_json::from_str(&text).map(Self::List),
            _ => bail!("they are not a JSON object: write {{}} for a job that takes none"),
        };
        // Do not pass on serde's own message, which may quote a private value.
        parsed.map_err(|error| anyhow!("they are not valid JSON at line {}, column {}", error.line(), error.column()))
    }

    /// The argument of this name, if it is a string, a number or a boolean.
    pub(super) fn scalar(&self, name: &str) -> Option<String> {
        if let Self::Named(members) = self { scalar(members.get(name)?) } else { None }
    }

    pub(super) fn remove(&mut self, name: &str) {
        if let Self::Named(members) = self {
            members.remove(name);
        }
    }

    pub(super) fn insert(&mut self, name: &str, value: &str) -> Result<()> {
        self.members()?.insert(name.to_owned(), to_raw_value(value)?);
        Ok(())
    }

    pub(super) fn members(&mut self) -> Result<&mut Members> {
        match self {
            Self::Named(members) => Ok(members),
            Self::List(_) => bail!("the arguments are a list, and this job takes them by name: write a JSON object"),
        }
    }

    pub(super) fn json(&self) -> Result<String> {
        Ok(match self {
            Self::Named(members) => serde_json::to_string(members)?,
            Self::List(list) => list.get().to_owned(),
        })
    }

    /// The arguments as form fields. A list of plain values repeats its name, other nesting is written `a[b][0]`, and a
    /// null is left out.
    pub(super) fn fields(&mut self) -> Result<Vec<(String, String)>> {
        let mut fields = Vec::new();
        self.members()?.iter().try_for_each(|(name, value)| flatten(name, value, 0, &mut fields))?;
        Ok(fields)
    }
}

fn scalar(value: &RawValue) -> Option<String> {
    match value.get().chars().next()? {
        '"' => serde_json::from_str(value.get()).ok(),
        '{' | '[' | 'n' => None,
        _ => Some(value.get().to_owned()),
    }
}

fn flatten(name: &str, value: &RawValue, depth: usize, fields: &mut Vec<(String, String)>) -> Result<()> {
    ensure!(depth < MAX_DEPTH, "the arguments are nested more than {MAX_DEPTH} deep, which no form can hold");
    if let Some(value) = scalar(value) {
        fields.push((name.to_owned(), value));
    } else if let Ok(members) = serde_json::from_str::<Members>(value.get()) {
        for (member, value) in members {
            flatten(&format!("{name}[{member}]"), &value, depth + 1, fields)?;
        }
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(value.get()) {
        for (position, item) in items.into_iter().enumerate() {
            let name = if scalar(item).is_some() { name.to_owned() } else { format!("{name}[{position}]") };
            flatten(&name, item, depth + 1, fields)?;
        }
    } else {
        ensure!(value.get() == "null", "the arguments hold a string that is not valid Unicode");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_object_makes_a_forms_fields() {
        let cases = [
            (
                r#"{"a": "x y", "b": 12345678901234567890123.10, "c": true, "d": null}"#,
                "a=x y b=12345678901234567890123.10 c=true",
            ),
            (r#"{"to": ["x", "y"]}"#, "to=x to=y"),
            (r#"{"a": {"b": [{"c": 1}, {"c": 2}]}}"#, "a[b][0][c]=1 a[b][1][c]=2"),
            ("\u{feff} {}\r\n", ""),
        ];
        for (file, want) in cases {
            let fields = Arguments::parse(file.as_bytes()).unwrap().fields().unwrap();
            let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
            assert_eq!(fields.join(" "), want);
        }
    }
}
