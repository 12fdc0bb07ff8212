//! Runs one of the programs in `servers/`, in a scratch folder and with an empty environment.
//!
//! Each program listens on 127.0.0.1 (at `PORT`, else a free port) and prints its origin when it is ready. Before it
//! answers a request, it logs what a test may ask about to `JOURNAL.log` files. It exits when its standard input
//! closes, so it never outlives a test. It also exits at once if it tries to connect out, which fails the test.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use tempfile::TempDir;

/// Only a server that hangs takes this long.
const START_LIMIT: Duration = Duration::from_secs(120);

pub struct Vendor {
    origin: String,
    command: Command,
    process: Child,
    scratch: TempDir,
}

impl Vendor {
    pub fn node(script: &str, args: &[&str]) -> Self {
        installed("node_modules");
        let mut command = Command::new(node());
        command.env_clear().arg(servers().join(script)).args(args);
        Self::start(command)
    }

    /// A script that launches one of conda-forge's programs.
    pub fn native(script: &str) -> Self {
        installed(".conda/bin");
        Self::node(script, &[])
    }

    pub fn python(script: &str, args: &[&str]) -> Self {
        let mut command = Command::new(installed(".venv/bin/python"));
        // With -B, importing the harness leaves no bytecode in the checkout.
        command.env_clear().env("OTEL_SDK_DISABLED", "true").arg("-B").arg(servers().join(script)).args(args);
        Self::start(command)
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// A file that the server made in its scratch folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The lines of the named journal, including those from before any restart.
    pub fn journal(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.file(&format!("{name}.log"))).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    /// Replaces the process with a new one at the same origin.
    pub fn restart(&mut self) {
        self.stop();
        let (_, port) = self.origin.rsplit_once(':').expect("the origin has a port");
        self.process = spawn(self.command.env("PORT", port), self.scratch.path());
        assert_eq!(self.announced_origin(), self.origin);
    }

    fn start(mut command: Command) -> Self {
        let scratch = tempfile::tempdir().expect("a scratch folder");
        let process = spawn(&mut command, scratch.path());
        let mut vendor = Self { origin: String::new(), command, process, scratch };
        vendor.origin = vendor.announced_origin();
        vendor
    }

    fn announced_origin(&mut self) -> String {
        let output = BufReader::new(self.process.stdout.take().expect("piped output"));
        let (sender, origins) = mpsc::channel();
        // Libraries print notices too, and the pipe is read to its end so that they never block on it.
        thread::spawn(move || {
            let is_origin =
                |line: &String| ["http://127.0.0.1:", "https://127.0.0.1:"].iter().any(|at| line.starts_with(at));
            for line in output.lines().map_while(Result::ok).filter(is_origin) {
                let _ = sender.send(line);
            }
        });
        origins.recv_timeout(START_LIMIT).expect("the server starts")
    }

    fn stop(&mut self) {
        let ended = self.process.try_wait().ok().flatten();
        // `wait` closes the script's input, so it exits. Killing it would orphan any program that it launched.
        let _ = self.process.wait();
        // The test harness shows this only when the test fails.
        eprintln!("--- {:?}\n{}", self.command, self.journal("stderr").join("\n"));
        assert!(ended.is_none() || thread::panicking(), "the server ended by itself: {ended:?}");
    }
}

impl Drop for Vendor {
    fn drop(&mut self) {
        self.stop();
    }
}

fn spawn(command: &mut Command, scratch: &Path) -> Child {
    let stderr = fs::File::create(scratch.join("stderr.log")).expect("a file for the server's errors");
    command.current_dir(scratch).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
    command.spawn().expect("the server's interpreter starts")
}

fn servers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/interop/servers")
}

pub fn installed(name: &str) -> PathBuf {
    let path = servers().join(name);
    assert!(path.exists(), "{} is missing: run tests/interop/install", path.display());
    path
}

/// The path of the real Node binary. The one on PATH may be a version manager's shim, which needs the environment that
/// we clear.
fn node() -> PathBuf {
    let found = Command::new("node").args(["--print", "process.execPath"]).output().expect("node is on PATH");
    String::from_utf8_lossy(&found.stdout).trim().into()
}
