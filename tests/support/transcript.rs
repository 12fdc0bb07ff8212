//! Reads the code blocks of a page of the manual, and holds a command to the output that the page shows.

use super::Run;

/// A page's blocks of code, each with its language.
pub fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').expect("a block has a first line"))
}

/// Each command of a `console` block, with the output that is shown for it.
pub fn commands(block: &str) -> impl Iterator<Item = (&str, &str)> {
    let calls = block.strip_prefix("$ ").expect("the block starts with a prompt").split("\n$ ");
    calls.map(|call| call.split_once('\n').unwrap_or((call, "")))
}

/// The first shown line that the run did not print in its turn. A page may leave out any output, and may mark the gap
/// with `...`.
pub fn first_missing<'s>(run: &Run, shown: &'s str) -> Option<&'s str> {
    let printed = format!("{}{}", run.stdout, run.stderr);
    let mut lines = shown.split("...").flat_map(str::lines).map(str::trim);
    lines.try_fold(&*printed, |rest, line| rest.split_once(line).map(|(_, after)| after).ok_or(line)).err()
}
