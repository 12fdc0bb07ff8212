//! Both programs make their shell completions and man pages from the definition that parses their arguments.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches, ValueHint};
use clap_complete::Shell;
use sealgrade_log::text::printable;

#[derive(Args)]
#[command(next_help_heading = "Installing")]
struct Manual {
    /// Print a shell completion script
    #[arg(long, value_name = "SHELL", ignore_case = true, exclusive = true)]
    completions: Option<Shell>,
    /// Write this program's man pages to this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, exclusive = true)]
    man: Option<PathBuf>,
}

/// Adds `--completions` and `--man`. They are flags and not subcommands, because the verifier's first argument is a
/// folder, which may have any name.
pub fn with_manual(program: Command) -> Command {
    Manual::augment_args(program).subcommand_required(false)
}

/// Parses the process's arguments with a definition built by [`with_manual`]. Like `--help`, this exits the process if
/// they ask for completions or man pages, or are invalid.
pub fn parse<A: FromArgMatches>(define: fn() -> Command) -> A {
    let mut program = define();
    let matches = program.get_matches_mut();
    let parsed = write_manual(define, &matches).and_then(|is_done| match is_done {
        true => std::process::exit(0),
        false => A::from_arg_matches(&matches),
    });
    parsed.unwrap_or_else(|error| error.format(&mut program).exit())
}

/// Writes the completions or man pages, and returns false if neither was requested. It builds a fresh definition,
/// because parsing adds `help` subcommands to the one that it uses.
fn write_manual(define: fn() -> Command, matches: &ArgMatches) -> Result<bool, clap::Error> {
    match (Manual::from_arg_matches(matches)?, matches.subcommand_name()) {
        (Manual { completions: None, man: None }, _) => return Ok(false),
        (_, Some(name)) => {
            let message = format!("--completions and --man cover every command: leave out `{name}`");
            return Err(clap::Error::raw(ErrorKind::ArgumentConflict, message));
        }
        (Manual { completions: Some(shell), .. }, None) => {
            // Generate into a buffer, because the generator panics if a write fails, as on a closed pipe.
            let (mut program, mut script) = (define(), Vec::new());
            let name = program.get_name().to_owned();
            clap_complete::generate(shell, &mut program, name, &mut script);
            io::stdout().write_all(&script).or_else(|error| match error.kind() {
                io::ErrorKind::BrokenPipe => Ok(()),
                _ => Err(failure("the script", &error)),
            })?;
        }
        (Manual { man: Some(folder), .. }, None) => fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(define(), &folder))
            .map_err(|error| failure(&format!("man pages to {}", folder.display()), &error))?,
    }
    Ok(true)
}

fn failure(what: &str, error: &io::Error) -> clap::Error {
    clap::Error::raw(ErrorKind::Io, format!("cannot write {}: {error}", printable(what)))
}
