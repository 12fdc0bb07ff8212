use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use sealgrade_log::text::{count, printable};
use sealgrade_model::listing::MAX_FILE_BYTES;

use super::Answer;
use crate::authoring::import::{self, Converted, Imported};
use crate::input::text::decode_file;
use crate::report::terminal::{self, say};
use crate::system::files;

const EXAMPLE: &str = "Example:\n  sealgrade import sourcey agent-ready-services/entities --out imported";

/// Convert another catalog's files into listings, and send nothing
#[derive(Args)]
#[command(after_help = EXAMPLE)]
pub struct Import {
    #[command(subcommand)]
    format: Format,
}

#[derive(Subcommand)]
enum Format {
    Sourcey(Sourcey),
}

/// Convert the YAML files of Sourcey Agent Ready Services
#[derive(Args)]
#[command(after_help = EXAMPLE)]
struct Sourcey {
    /// Sourcey's files, or folders of them
    #[arg(value_name = "FILE|DIR", required = true)]
    paths: Vec<PathBuf>,
    /// Write a SLUG.toml for each declaration to this folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Override the safety check, and replace listings in that folder that differ
    #[arg(long)]
    force: bool,
}

impl Import {
    pub(super) fn run(self) -> Result<Answer> {
        let Format::Sourcey(Sourcey { paths, out, force }) = self.format;
        ensure!(!out.is_file(), "{} is a file: give --out a folder", out.display());
        for path in &paths {
            ensure!(path.exists(), "there is no {}: name one of Sourcey's files, or a folder of them", path.display());
        }
        let all = import::sourcey(&paths);
        ensure!(!all.is_empty(), "no .yaml or .yml file was found: name one of Sourcey's files, or a folder of them");

        let (mut imported, mut refused, mut to_review) = (0, 0, 0);
        for Imported { from, result } in all {
            let refusal = match result {
                Ok(converted) => {
                    let to = out.join(format!("{}.toml", converted.listing.slug));
                    if let Some(verb) = write(&to, &converted.to_toml(), force)? {
                        report(&from, &to, verb, &converted);
                        imported += 1;
                        to_review += u64::from(!converted.warnings.is_empty());
                        continue;
                    }
                    format!("{} exists and differs: keep it, or pass --force to replace it", to.display())
                }
                Err(refusal) => refusal.to_string(),
            };
            terminal::error(&anyhow::anyhow!("refused {}: {refusal}", from.display()));
            refused += 1;
        }
        say(format_args!("Imported {}, {to_review} with warnings; refused {refused}.", count(imported, "listing")));
        Ok((refused == 0).into())
    }
}

/// Writes the file, and returns the verb to report. `None` if a different file is there and `force` is not set.
fn write(path: &Path, text: &str, force: bool) -> Result<Option<&'static str>> {
    let verb = if path.symlink_metadata().is_err() {
        "written"
    } else if files::read(path, MAX_FILE_BYTES).is_ok_and(|old| decode_file(&old).is_ok_and(|old| old == text)) {
        return Ok(Some("unchanged"));
    } else if force {
        "replaced"
    } else {
        return Ok(None);
    };
    files::replace(path, text.as_bytes(), false)?;
    Ok(Some(verb))
}

fn report(from: &Path, to: &Path, verb: &str, converted: &Converted) {
    say(printable(&format!("{}: {verb}, from {}", to.display(), from.display())));
    converted.lost.iter().for_each(|lost| say(format_args!("  not carried over: {}", printable(lost))));
    converted
        .warnings
        .iter()
        .for_each(|warnings| terminal::warn(format_args!("{}: {warnings}", converted.listing.slug)));
}
