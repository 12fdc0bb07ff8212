//! Finds commands that install a named package. A bare `npm install` only sets up a checkout, so it is
//! not evidence of an SDK.

use std::collections::BTreeSet;

use memchr::memmem::Finder;
use sealgrade_model::reading::scan::page::Ecosystem::{self, Composer, Gem, Go, Npm, Pip};

use crate::words::Phrases;

const COMMANDS: [(Ecosystem, &[&str], &[&str]); 7] = [
    (Npm, &["npm", "pnpm", "yarn", "bun"], &["install", "i", "add"]),
    (Pip, &["pip", "pip3", "pipx", "pipenv"], &["install"]),
    (Pip, &["poetry", "uv", "pdm"], &["add"]),
    (Go, &["go"], &["get", "install"]),
    (Gem, &["gem"], &["install"]),
    (Gem, &["bundle"], &["add"]),
    (Composer, &["composer", "composer.phar"], &["require"]),
];
/// Words that may follow a command in a sentence, and are not package names.
static PROSE: Phrases = phrases!("page/prose");

pub(super) fn read(text: &str) -> BTreeSet<Ecosystem> {
    // Nearly no line has a command's verb, so nearly none is split into words.
    let (verbs, mut found) = ([" install", " i ", " add", " get", " require"].map(Finder::new), BTreeSet::new());
    for line in text
        .lines()
        .filter(|line| line.contains("gem") || verbs.iter().any(|verb| verb.find(line.as_bytes()).is_some()))
    {
        let mut words = line.split(' ');
        while let Some(word) = words.next() {
            // A shell prompt or a tab's label may run into the command with no space between them.
            let program = word.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '.').next().unwrap_or_default();
            let Some((ecosystem, _, verbs)) = COMMANDS.iter().find(|(_, names, _)| names.contains(&program)) else {
                continue;
            };
            let mut rest = words.clone().take(6);
            let verb = rest.next().unwrap_or_default();
            let is_in_gemfile = program == "gem" && verb.starts_with(['"', '\'']);
            if is_in_gemfile || (verbs.contains(&verb) && names_a_package(*ecosystem, rest)) {
                found.insert(*ecosystem);
            }
        }
    }
    found
}

fn names_a_package<'t>(ecosystem: Ecosystem, mut arguments: impl Iterator<Item = &'t str>) -> bool {
    let package = arguments.find(|word| !word.starts_with('-') || *word == "-r").unwrap_or_default();
    let package = package.trim_start_matches(['"', '\'', '@']);
    let is_name =
        package.starts_with(|c: char| c.is_ascii_alphanumeric()) && !PROSE.all().any(|word| word.trim() == package);
    is_name && (package.contains('/') || !matches!(ecosystem, Go | Composer))
}
