//! Reads tables, lists and strings. A method that returns `None` has already reported why, so the caller can carry on.

use std::collections::BTreeSet;
use std::fmt::Display;

use sealgrade_log::text::{clip, is_unprintable, trim};

use super::Linter;
use super::tree::{self, Entry, Node, Span, Value};
use crate::input::diagnostic::Diagnostic;

const MAX_TEXT_BYTES: usize = 1024;
/// Field names that would state a result. Only a probe can produce results.
const VERDICTS: [&str; 7] = ["letter", "outcome", "outcomes", "grade", "score", "steps", "label"];

pub(super) struct Table<'a> {
    span: Span,
    /// What diagnostics call this table, such as "a page".
    name: &'static str,
    entries: Vec<&'a Entry>,
    /// Fields for which a likely misspelling was reported. They are not reported as missing too.
    misspelled: Vec<&'static str>,
}

impl<'a> Table<'a> {
    pub fn entry(&self, field: &str) -> Option<&'a Entry> {
        self.entries.iter().copied().find(|entry| entry.key == field && !matches!(entry.node.value, Value::Null))
    }

    pub fn get(&self, field: &str) -> Option<&'a Node> {
        self.entry(field).map(|entry| &entry.node)
    }
}

impl Linter {
    pub(super) fn table<'a>(
        &mut self,
        node: &'a Node,
        name: &'static str,
        fields: &[&'static str],
    ) -> Option<Table<'a>> {
        let mut table = Table { span: node.span.clone(), name, entries: Vec::new(), misspelled: Vec::new() };
        for entry in self.entries(node, name)? {
            if fields.contains(&entry.key.as_str()) {
                table.entries.push(entry);
                continue;
            }
            let error =
                Diagnostic::error("unknown-field", format!("{name} has no such field")).at(entry.key_span.clone());
            self.report(if VERDICTS.contains(&entry.key.to_ascii_lowercase().as_str()) {
                error
                    .label("a listing cannot state its own result")
                    .help("remove it: a probe sets every outcome and letter")
            } else if let Some(meant) = nearest(&entry.key, fields) {
                table.misspelled.push(meant);
                error.help(format!("did you mean `{meant}`?"))
            } else if super::LISTING_FIELDS.contains(&entry.key.as_str()) {
                error.help("it is a field of the listing itself; in TOML, move it above the first `[[...]]` line")
            } else {
                error.help(format!("remove it, or use {}", one_of(fields)))
            });
        }
        Some(table)
    }

    /// The entries of a table that may have any keys. Duplicate keys are reported and dropped.
    pub(super) fn entries<'a>(&mut self, node: &'a Node, name: &str) -> Option<Vec<&'a Entry>> {
        let Value::Table(entries) = &node.value else {
            // The value may be headers in another tool's format, with a credential among them, so mask it.
            self.hidden.push(node.span.clone());
            let mend = "write `{ name = \"value\" }` in TOML, or `{\"name\": \"value\"}` in JSON";
            return self.refuse(node, "wrong-type", format!("{name} must be a table"), mend);
        };
        let mut seen = BTreeSet::new();
        let (first, repeated): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| seen.insert(&entry.key));
        for entry in repeated {
            self.report(tree::duplicate_key(entry.key_span.clone()));
        }
        Some(first)
    }

    pub(super) fn required<'a>(&mut self, table: &Table<'a>, field: &str) -> Option<&'a Node> {
        let node = table.get(field);
        if node.is_none() && !table.misspelled.contains(&field) {
            let error = Diagnostic::error("missing-field", format!("{} needs `{field}`", table.name));
            self.report(error.at(table.span.clone()).help(format!("add `{field}`: {}", meaning(field))));
        }
        node
    }

    /// Reads every item of a list, and gives those that could be read.
    pub(super) fn list<T>(
        &mut self,
        node: &Node,
        limit: usize,
        mut read: impl FnMut(&mut Self, &Node) -> Option<T>,
    ) -> Option<Vec<T>> {
        let Value::List(items) = &node.value else {
            let mend = match node.value {
                Value::Table(_) => "put it in a list; in TOML, head each table with double brackets, as in `[[pages]]`",
                _ => "put it in brackets, as in `[\"one\", \"two\"]`",
            };
            return self.refuse(node, "wrong-type", "this must be a list", mend);
        };
        if let Some(extra) = items.get(limit) {
            let message = format!("this list has {} items, and the limit is {limit}", items.len());
            self.refuse::<()>(extra, "limit", message, "keep those that this job needs");
        }
        Some(items.iter().filter_map(|item| read(self, item)).collect())
    }

    /// Reads a list that must not be empty.
    pub(super) fn filled_list<T>(
        &mut self,
        node: &Node,
        mend: &str,
        read: impl FnMut(&mut Self, &Node) -> Option<T>,
    ) -> Option<Vec<T>> {
        match &node.value {
            Value::List(items) if items.is_empty() => self.refuse(node, "empty", "this list is empty", mend),
            _ => self.list(node, usize::MAX, read),
        }
    }

    /// Reads a string of any length, and trims the spaces around it.
    pub(super) fn string<'a>(&mut self, node: &'a Node) -> Option<&'a str> {
        let Value::Text(text) = &node.value else {
            return self.refuse(node, "wrong-type", "this must be a string", "write one value, in double quotes");
        };
        let text = trim(text);
        match text.chars().find(|c| is_unprintable(*c)) {
            Some(c) => {
                let message = format!("this holds the control character U+{:04X}", u32::from(c));
                self.refuse(node, "control-character", message, "write it as one line of plain text")
            }
            None if text.is_empty() => self.refuse(node, "empty", "this is empty", "fill it in, or leave it out"),
            None => Some(text),
        }
    }

    pub(super) fn text(&mut self, node: &Node) -> Option<String> {
        let text = self.string(node)?;
        if text.len() > MAX_TEXT_BYTES {
            let message = format!("this has {} bytes, and the limit is {MAX_TEXT_BYTES}", text.len());
            return self.refuse(node, "limit", message, "shorten it");
        }
        Some(text.to_owned())
    }

    /// Reads one of `choices`, ignoring letter case.
    pub(super) fn choice<T: Copy + Display>(&mut self, node: &Node, what: &str, choices: &[T]) -> Option<T> {
        let text = self.string(node)?;
        if let Some(choice) = choices.iter().find(|choice| choice.to_string().eq_ignore_ascii_case(text)) {
            return Some(*choice);
        }
        let mend = match nearest(text, choices) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("use {}", one_of(choices)),
        };
        self.refuse(node, "unknown-value", format!("there is no such {what}"), mend)
    }

    /// Reports an error at `node`, and gives `None`.
    pub(super) fn refuse<T>(
        &mut self,
        node: &Node,
        id: &'static str,
        message: impl AsRef<str>,
        mend: impl AsRef<str>,
    ) -> Option<T> {
        self.report(Diagnostic::error(id, message).at(node.span.clone()).help(mend));
        None
    }
}

pub(super) fn one_of<T: Display>(choices: &[T]) -> String {
    let quoted: Vec<_> = choices.iter().map(|choice| format!("`{choice}`")).collect();
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}

/// The choice that `text` is most likely a typo of, if any is close enough.
fn nearest<T: Copy + Display>(text: &str, choices: &[T]) -> Option<T> {
    let text = clip(text, 40).to_ascii_lowercase();
    let distances =
        choices.iter().map(|choice| (strsim::osa_distance(&text, &choice.to_string().to_ascii_lowercase()), *choice));
    let (distance, choice) = distances.min_by_key(|(distance, _)| *distance)?;
    (distance <= text.len() / 3).then_some(choice)
}

fn meaning(field: &str) -> &'static str {
    match field {
        "slug" => "the listing's name in URLs, such as \"acme-email\"",
        "vendor" => "the vendor's name",
        "domains" => "the vendor's host names, such as [\"acme.example\"]",
        "job" => "what an agent gets done, such as \"Send an email\"",
        "kind" => "\"http\", \"mcp\" or \"spec\"",
        "method" => "the job's HTTP method, such as \"POST\"",
        "path" => "the job's path in the OpenAPI document",
        "openapi" => "the URL of the OpenAPI document",
        "tool" => "the name of the tool that does the job",
        "source" => "the URL of the vendor's page that states this",
        "role" => "what a person does there, such as \"signup\"",
        "reason" => "\"free\" or \"per_call\"",
        _ => "a full address, starting with https://",
    }
}
