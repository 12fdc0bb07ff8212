//! What the commands print. Results go to standard output and progress to standard error, in colour on a terminal.

pub mod advice;
pub mod bar;
pub mod card;
mod gate;
pub mod scores;

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use sealgrade_log::text::{printable, printable_json};

use crate::input::diagnostic::Diagnostic;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Prints a line to standard output. Write errors are ignored: a closed pipe means that the reader has what it wanted,
/// and must not leave the command's work half done.
pub fn say(text: impl Display) {
    writeln!(anstream::stdout(), "{text}").unwrap_or(());
}

pub fn progress(text: impl Display) {
    writeln!(anstream::stderr(), "{text}").unwrap_or(());
}

/// Prints JSON straight to standard output, bypassing `anstream`, because it has no colours to strip.
pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    writeln!(std::io::stdout(), "{}", printable_json(&serde_json::to_string_pretty(value)?)).unwrap_or(());
    Ok(())
}

/// Prints a warning to standard error, or to the structured log if there is one.
pub fn warn(text: impl Display) {
    if tracing::enabled!(tracing::Level::WARN) {
        return tracing::warn!("{}", printable(&text.to_string()));
    }
    progress(format_args!("{WARNING}warning{WARNING:#}: {}", printable(&text.to_string())));
}

pub fn diagnostics<'d>(all: impl IntoIterator<Item = &'d Diagnostic>) {
    all.into_iter().for_each(|diagnostic| progress(format_args!("{}\n", diagnostic.render(true))));
}

pub fn error(error: &anyhow::Error) {
    match error.downcast_ref::<Diagnostic>() {
        Some(diagnostic) => progress(diagnostic.render(true)),
        None => progress(format_args!("{ERROR}error{ERROR:#}: {}", printable(&format!("{error:#}")))),
    }
}
