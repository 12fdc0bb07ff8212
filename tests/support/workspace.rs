//! A loopback workspace in a scratch folder, driven only through the programs' command lines.
//!
//! Commands run in the scratch folder, so a file made with [`Workspace::write`] can be named by its relative path.
//! The workspace itself is `workspace/` there, and the user's cache is `cache/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use url::Url;

use super::{Release, Run, program};

/// The origin that [`Workspace::new`] gives its log.
pub const ORIGIN: &str = "tests.example/log";

/// The scratch folder is deleted when this is dropped.
pub struct Workspace {
    scratch: TempDir,
}

impl Workspace {
    /// A workspace after `init --loopback`.
    #[track_caller]
    pub fn new() -> Self {
        let workspace = Self::uninitialised();
        workspace.run(&["init", "--origin", ORIGIN, "--loopback"]).succeeds();
        workspace
    }

    /// An empty folder, for `init` itself and for commands that need no workspace.
    pub fn uninitialised() -> Self {
        let workspace = Self { scratch: tempfile::tempdir().expect("a scratch folder") };
        fs::create_dir(workspace.home()).expect("the workspace's folder");
        workspace
    }

    /// The folder that `-C` names.
    pub fn home(&self) -> PathBuf {
        self.path("workspace")
    }

    /// A place in the scratch folder; `""` is the folder itself.
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Writes a file in the scratch folder, with its parents, and returns its absolute path as an argument.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a file has a folder")).expect("the file's folder");
        fs::write(&path, content).expect("the file is written");
        path.display().to_string()
    }

    /// Sets one of `sealgrade.toml`'s settings.
    pub fn set(&self, name: &str, value: impl Into<toml::Value>) {
        let file = self.home().join("sealgrade.toml");
        let mut settings: toml::Table = fs::read_to_string(&file).expect("the settings").parse().expect("TOML");
        settings.insert(name.to_owned(), value.into());
        fs::write(file, settings.to_string()).expect("the settings are written");
    }

    /// Opens the store, for a test that damages it or simulates the passing of time.
    pub fn store(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.home().join("records/store.sqlite")).expect("the store opens")
    }

    /// Backdates every note of a claim's missing proof by `hours`.
    pub fn age_missed_proofs(&self, hours: u32) {
        let older = |member| {
            format!(
                "'$.{member}', strftime('%Y-%m-%dT%H:%M:%fZ', CAST(value AS TEXT) ->> '{member}', '-{hours} hours')"
            )
        };
        let value = format!("CAST(json_set(CAST(value AS TEXT), {}, {}) AS BLOB)", older("since"), older("looked_at"));
        let sql = format!("UPDATE state SET value = {value} WHERE name GLOB 'missed_proof/*'");
        assert!(self.store().execute(&sql, []).expect("the notes change") > 0, "no proof has been missed");
    }

    /// A command for either program, not yet started and without `-C`. Use it to add environment variables, or to spawn
    /// and interrupt the program.
    pub fn command(&self, name: &str) -> Command {
        let mut command = program(name);
        command.current_dir(self.scratch.path());
        // macOS finds the cache from HOME alone.
        command.env("XDG_CACHE_HOME", self.path("cache")).env("HOME", self.scratch.path());
        command.env("XDG_DATA_HOME", self.path("data"));
        command
    }

    /// `sealgrade -C WORKSPACE ARGS...`, not yet started.
    pub fn sealgrade(&self, args: &[&str]) -> Command {
        let mut command = self.command("sealgrade");
        command.arg("-C").arg(self.home()).args(args);
        command
    }

    /// `sealgrade -C WORKSPACE ARGS...`, whatever its exit code.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.sealgrade(args))
    }

    /// `sealgrade ARGS...` without `-C`, as `lint`, `check` and `demo` are run.
    #[track_caller]
    pub fn run_outside(&self, args: &[&str]) -> Run {
        Run::of(self.command("sealgrade").args(args))
    }

    /// The verifier key.
    #[track_caller]
    pub fn key(&self) -> String {
        self.run(&["key"]).succeeds().stdout.trim().to_owned()
    }

    /// Saves the listing as `submitted/SLUG.toml` and admits it.
    #[track_caller]
    pub fn admit(&self, slug: &str, listing: &str) -> Run {
        self.run(&["admit", &self.write(&format!("submitted/{slug}.toml"), listing)]).succeeds()
    }

    /// Probes every listing, due or not.
    #[track_caller]
    pub fn probe(&self) -> Run {
        self.run(&["probe", "--all"]).succeeds()
    }

    /// Publishes to the folder of this name.
    #[track_caller]
    pub fn publish(&self, name: &str) -> Release {
        let folder = self.path(name);
        Run::of(self.sealgrade(&["publish", "--out"]).arg(&folder)).succeeds();
        Release { folder }
    }

    /// Publishes with `--offline`, for a workspace whose `base_url` is made up.
    #[track_caller]
    pub fn publish_offline(&self, name: &str) -> Release {
        let folder = self.path(name);
        Run::of(self.sealgrade(&["publish", "--offline", "--out"]).arg(&folder)).succeeds();
        Release { folder }
    }

    /// Exports the private bodies to the folder of this name.
    #[track_caller]
    pub fn evidence(&self, name: &str) -> PathBuf {
        let folder = self.path(name);
        Run::of(self.sealgrade(&["evidence", "--out"]).arg(&folder)).succeeds();
        folder
    }

    /// `sealgrade-verify RELEASE --key KEY FLAGS...` with this workspace's key, whatever its exit code.
    #[track_caller]
    pub fn verify(&self, release: impl AsRef<Path>, flags: &[&str]) -> Run {
        Run::of(self.command("sealgrade-verify").arg(release.as_ref()).args(["--key", &self.key()]).args(flags))
    }

    /// `sealgrade-verify --proof FILE --key KEY FLAGS...` with this workspace's key, whatever its exit code.
    #[track_caller]
    pub fn verify_proof(&self, file: &str, flags: &[&str]) -> Run {
        Run::of(self.command("sealgrade-verify").args(["--proof", file, "--key", &self.key()]).args(flags))
    }

    /// Publishes to `release/`, exports to `evidence/`, and asserts that the two verify together.
    #[track_caller]
    pub fn publish_verified(&self) -> Release {
        let release = self.publish("release");
        // Remove any earlier export, whose files could hide a body that this export lacks.
        let _ = fs::remove_dir_all(self.path("evidence"));
        self.evidence("evidence");
        self.verify(&release, &["--evidence", "evidence"]).succeeds();
        release
    }
}

/// A listing with one `http` interface, whose site is the URL's origin. Text added to it lands in that interface.
pub fn http_listing(slug: &str, method: &str, url: &str) -> String {
    listing(slug, url, &format!("kind = \"http\"\nmethod = \"{method}\""))
}

/// A listing with one `mcp` interface, whose site is the URL's origin. Text added to it lands in that interface.
pub fn mcp_listing(slug: &str, url: &str, tool: &str) -> String {
    listing(slug, url, &format!("kind = \"mcp\"\ntool = \"{tool}\""))
}

fn listing(slug: &str, url: &str, interface: &str) -> String {
    let parsed = Url::parse(url).expect("the interface's URL");
    let (host, site) = (parsed.host_str().expect("a host"), parsed.origin().ascii_serialization());
    format!(
        r#"slug = "{slug}"
vendor = "Acme"
domains = ["{host}"]
job = "Send a message"
site = "{site}"

[[interfaces]]
{interface}
url = "{url}"
source = "{site}/docs/send"
"#
    )
}
