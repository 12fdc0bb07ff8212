//! A gate's verdict, for a terminal.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use sealgrade_log::text::printable;

use super::BOLD;
use crate::report::gate::{Gate, Kind};

impl Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{BOLD}{}{BOLD:#}", self.headline())?;
        let width = self.findings.iter().map(|finding| finding.kind.label().len()).max().unwrap_or(0);
        self.findings.iter().try_for_each(|finding| {
            let style = match finding.kind {
                Kind::NoResult => AnsiColor::Yellow.on_default(),
                Kind::Better | Kind::Met => AnsiColor::Green.on_default(),
                kind if kind.fails() => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            write!(f, "\n  {style}{:<width$}{style:#}  {}", finding.kind.label(), printable(&finding.text))
        })
    }
}
