//! What `check` and `scan` share as a gate in CI: the flags for a baseline and a report, and trying again.

use std::fmt::Display;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueEnum};
use sealgrade_log::text::printable;
use serde::Serialize;

use super::Answer;
use crate::publish::site::standalone;
use crate::report::formats::{Graded, Results, junit, sarif, summary, tasks};
use crate::report::terminal::{self, progress, say};
use crate::system::files;

/// The seconds to wait before each further try.
const WAITS: [u64; 3] = [1, 3, 6];
/// A server that asks for a longer wait than this, in seconds, is not tried again.
const LONGEST_WAIT: u64 = 60;

#[derive(Args)]
pub(super) struct CiFlags {
    /// Exit 1 if anything is worse than in this file: earlier --json output, or a published JSON twin
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Print the result in this format
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// Print the result as JSON (its JSON twin); short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Add a summary in Markdown to this file, such as $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Add the result as NAME=VALUE lines to this file, such as $GITHUB_OUTPUT
    #[arg(long, value_name = "FILE")]
    outputs: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Junit,
    Markdown,
    Html,
}

impl CiFlags {
    /// Prints the result, which is `text` or `json` in those two forms, and writes the files that were asked for.
    pub fn report(&self, results: &Results, text: impl Display, json: &impl Serialize) -> Result<Answer> {
        let format = if self.json { Format::Json } else { self.format };
        match format {
            Format::Text => say(text.to_string().trim_end()),
            Format::Json => terminal::json(json)?,
            Format::Sarif => terminal::json(&sarif::of(results))?,
            Format::Junit => say(junit::of(results)),
            Format::Markdown => say(tasks::of(results).trim_end()),
            Format::Html => say(standalone::page(results)),
        }
        // Standard output holds nothing but the report, so a log still shows why the command failed.
        let closing = results.cautions.iter().map(|caution| printable(caution).into_owned());
        for words in closing.chain(results.gate.map(ToString::to_string)) {
            if format == Format::Text { say(format_args!("\n{words}")) } else { progress(words) }
        }
        self.summary.iter().try_for_each(|file| append(file, &summary::of(results)))?;
        self.outputs.iter().try_for_each(|file| append(file, &summary::outputs(results.graded)))?;
        let has_a_result = !matches!(results.graded, Graded::Pending(_));
        Ok((has_a_result && results.gate.is_none_or(|gate| gate.has_passed())).into())
    }
}

/// The tries that a gate has made, so that a passing fault does not fail a build.
#[derive(Default)]
pub(super) struct Retries(usize);

impl Retries {
    /// Waits and returns true if there is a `fault`, and a try is left. `retry_after` is the wait that the server asked for.
    pub fn wait_out(&mut self, fault: Option<String>, retry_after: u64) -> bool {
        let Some((fault, wait)) = fault.zip(WAITS.get(self.0).map(|wait| retry_after.max(*wait))) else { return false };
        if wait > LONGEST_WAIT {
            progress(format_args!("{}. The server asks for a wait of {wait} s, which is too long.", printable(&fault)));
            return false;
        }
        progress(format_args!("{}. Trying again in {wait} s…", printable(&fault)));
        std::thread::sleep(Duration::from_secs(wait));
        self.0 += 1;
        true
    }
}

fn append(path: &Path, text: &str) -> Result<()> {
    let file = OpenOptions::new().create(true).append(true).open(path);
    Ok(file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(files::failed("write", path))?)
}
