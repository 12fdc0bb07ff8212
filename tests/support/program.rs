//! Runs the two built programs as a user would, with none of the developer's own settings.

use std::path::Path;
use std::process::{Command, Output};
use std::sync::Once;
use std::{env, fmt};

use serde_json::Value;

/// A command for `sealgrade` or `sealgrade-verify`, without colour and without any `SEALGRADE_*` variable.
pub fn program(name: &str) -> Command {
    let sealgrade = Path::new(env!("CARGO_BIN_EXE_sealgrade"));
    static VERIFIER: Once = Once::new();
    VERIFIER.call_once(|| build_verifier(sealgrade.parent().unwrap()));
    let path = sealgrade.with_file_name(format!("{name}{}", env::consts::EXE_SUFFIX));
    let mut command = Command::new(path);
    for (variable, _) in env::vars_os() {
        if variable.to_string_lossy().starts_with("SEALGRADE_") {
            command.env_remove(variable);
        }
    }
    command.env("NO_COLOR", "1");
    command
}

/// Brings `sealgrade-verify` in `folder` up to date. Cargo builds only this package's programs for its tests, so after
/// `cargo test --test integration` the one that lies there could be of older code.
fn build_verifier(folder: &Path) {
    let profile = folder.file_name().filter(|name| *name != "debug").unwrap_or("test".as_ref());
    let mut cargo = Command::new(env!("CARGO"));
    // Asking for the verifier's own test selects the same features as this run did, so nothing is compiled twice.
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args(["test", "--offline", "--no-run", "--test", "program"]);
    Run::of(cargo.arg("--profile").arg(profile).arg("--target-dir").arg(folder.parent().unwrap())).succeeds();
}

/// A finished command. Its assertions chain, and print the whole run when they fail.
pub struct Run {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Run {
    /// Runs the command to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().expect("the program starts");
        let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
        Self {
            code: status.code(),
            stdout: String::from_utf8_lossy(&stdout).into_owned(),
            stderr: String::from_utf8_lossy(&stderr).into_owned(),
            command: format!("{} {}", command.get_program().display(), words.join(" ")),
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that standard output or standard error holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "{text:?} is not in the output of {self}");
        self
    }

    /// Standard output, parsed.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("no JSON ({error}) from {self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, stdout, stderr, command } = self;
        write!(out, "`{command}`, exit {code:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}
