//! The difference between two revisions of a listing, as lines of TOML to remove and to add.

use sealgrade_model::listing::{Declared, DeclaredInterface};
use serde::Serialize;

use crate::input::listing_file::ToToml;

/// A change to one part of the listing's file.
#[derive(PartialEq, Serialize)]
pub struct Edit {
    /// Where it goes, in words.
    pub place: String,
    /// The id of the interface whose fields these are. `None` for the listing's own fields, and for whole tables.
    pub interface: Option<String>,
    pub remove: String,
    pub add: String,
}

impl Edit {
    /// The lines to remove and then those to add, each after a `-` or a `+`.
    pub fn as_diff(&self) -> String {
        let marked = |sign: char, text: &str| text.lines().map(|line| format!("{sign} {line}")).collect::<Vec<_>>();
        [marked('-', &self.remove), marked('+', &self.add)].concat().join("\n")
    }
}

pub(super) fn between(before: &Declared, after: &Declared) -> Vec<Edit> {
    let (before_file, after_file) = (before.to_toml(), after.to_toml());
    let (old, new): (Vec<_>, Vec<_>) = (before_file.split("\n\n").collect(), after_file.split("\n\n").collect());
    let lines = |text: &str| text.lines().map(str::to_owned).collect();
    let own_fields = |tables: &[&str]| lines(tables.first().copied().unwrap_or_default());
    let mut edits = vec![edit("At the top of the listing".into(), None, own_fields(&old), own_fields(&new))];

    let (old_interfaces, new_interfaces) = (interfaces(before), interfaces(after));
    for (old, new) in old_interfaces.iter().zip(new_interfaces) {
        let id = old.id();
        let place = format!("In the listing's interface `{id}`");
        edits.push(edit(place, Some(id.to_owned()), lines(&old.to_toml()), lines(&new.to_toml())));
    }
    let tables = |tables: &[&str]| -> Vec<String> {
        tables.iter().skip(1 + old_interfaces.len()).map(|table| table.trim_end().to_owned()).collect()
    };
    edits.push(edit("Among the listing's tables".into(), None, tables(&old), tables(&new)));
    edits.retain(|edit| !edit.remove.is_empty() || !edit.add.is_empty());
    edits
}

fn interfaces(listing: &Declared) -> &[DeclaredInterface] {
    listing.interfaces.as_deref().unwrap_or_default()
}

fn edit(place: String, interface: Option<String>, old: Vec<String>, new: Vec<String>) -> Edit {
    let only_in = |these: &[String], those: &[String]| {
        these.iter().filter(|part| !those.contains(part)).map(|part| format!("{part}\n")).collect()
    };
    Edit { place, interface, remove: only_in(&old, &new), add: only_in(&new, &old) }
}
