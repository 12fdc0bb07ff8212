//! For a terminal: how a card could reach each better letter, with what to serve and what to change in the listing.

use std::fmt::{self, Display};

use sealgrade_log::text::printable;

use super::card::Badge;
use super::{BOLD, DIM};
use crate::report::advice::{Advice, HowTo};

pub struct Ladder<'l>(pub &'l [Advice<'l>]);

impl Display for Ladder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            0 => return write!(f, "There is no better letter to reach."),
            1 => write!(f, "{BOLD}How to improve{BOLD:#}")?,
            _ => write!(f, "{BOLD}How to improve{BOLD:#}  {DIM}Each option is enough by itself.{DIM:#}")?,
        }
        for (position, advice @ Advice { letter, interface, changes }) in self.0.iter().enumerate() {
            let by = interface.map(|interface| format!(" {DIM}(by {interface}){DIM:#}")).unwrap_or_default();
            let condition = advice.condition().map(|condition| format!(" {condition}")).unwrap_or_default();
            write!(f, "\n\n  To reach {}{condition}{by}", Badge(*letter))?;
            for (number, change) in (1..).zip(changes) {
                write!(f, "\n\n    {number}. {BOLD}{}.{BOLD:#} ", change.title)?;
                match self.0[..position].iter().find(|earlier| earlier.changes.contains(change)) {
                    Some(earlier) => write!(f, "As for {}, above.", earlier.letter)?,
                    None => in_full(f, change)?,
                }
            }
        }
        Ok(())
    }
}

fn in_full(f: &mut fmt::Formatter<'_>, HowTo { how, serve, listing, .. }: &HowTo) -> fmt::Result {
    write!(f, "{}", printable(how))?;
    serve.iter().try_for_each(|sample| write!(f, "\n\n{}", placed(7, &sample.place, &sample.text)))?;
    listing.iter().try_for_each(|edit| write!(f, "\n\n{}", placed(7, &edit.place, &edit.as_diff())))
}

/// Code, indented under the words that say where it goes.
pub fn placed(indent: usize, place: &str, code: &str) -> String {
    let lines = code.lines().map(|line| format!("\n{:indent$}    {}", "", printable(line)));
    let lines: String = lines.map(|line| if line.trim().is_empty() { "\n".into() } else { line }).collect();
    format!("{:indent$}{DIM}{}:{DIM:#}{lines}", "", printable(place))
}
