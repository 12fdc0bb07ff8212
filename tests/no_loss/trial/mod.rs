//! Takes one workspace from admission to release. Records everything that its commands acknowledge, and checks that the
//! log contains it.

#![allow(dead_code, reason = "tests/interop uses only a part of this module")]

mod vendors;

use std::collections::BTreeSet;
use std::fs;
use std::process::{Child, Command, Stdio};

use sealgrade_log::note::VerifierKey;
use sealgrade_verifier::shell::Folder;
use sealgrade_verifier::verify::{Options, verify};
use serde_json::Value;

pub use self::vendors::{SLUGS, Vendors};
use crate::support::keyed::KEYED;
use crate::support::{Release, Workspace};

pub const ADMIT: &[&str] = &["admit", "submitted"];
pub const PROBE: &[&str] = &["probe"];
pub const PROBE_ALL: &[&str] = &["probe", "--all"];
pub const PUBLISH: &[&str] = &["publish", "--out", "release"];

const CONSENT: &str = "A m consent m ? m m";

pub struct Trial {
    pub workspace: Workspace,
    pub vendors: Vendors,
    /// Identifies the case in failure messages.
    name: String,
    key: VerifierKey,
    started: usize,
    /// The `contact` setting of each command that did not succeed.
    stopped: Vec<String>,
    /// The standard output of every command so far.
    said: String,
    has_release: bool,
}

pub struct Started {
    pub child: Child,
    contact: String,
}

#[derive(Debug)]
pub struct Ended {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Trial {
    pub fn new(name: String) -> Self {
        let (workspace, vendors) = (Workspace::new(), Vendors::start());
        for (slug, listing) in vendors.listings() {
            workspace.write(&format!("submitted/{slug}.toml"), listing);
        }
        let key = workspace.key().parse().unwrap();
        Self { workspace, vendors, name, key, started: 0, stopped: Vec::new(), said: String::new(), has_release: false }
    }

    /// Starts `sealgrade ARGS...`, as the last arguments of `wrapper` if there is one.
    pub fn start(&mut self, wrapper: &[&str], args: &[&str]) -> Started {
        self.started += 1;
        // The contact goes into the user agent, by which a server knows which command is asking.
        let contact = format!("https://tests.example/{}/", self.started);
        let settings = self.workspace.home().join("sealgrade.toml");
        let mut table: toml::Table = fs::read_to_string(&settings).unwrap().parse().unwrap();
        table.insert("contact".into(), contact.clone().into());
        // Replace the file atomically, since another command may be reading it.
        fs::rename(self.workspace.write("settings", table.to_string()), settings).unwrap();

        let mut command = wrapped(wrapper, self.workspace.sealgrade(args));
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        Started { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}")), contact }
    }

    pub fn wait(&mut self, Started { child, contact }: Started) -> Ended {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        self.stopped.extend((!output.status.success()).then_some(contact));
        self.has_release |= stdout.contains("Published ");
        self.said += &stdout;
        self.said.push('\n');
        let admitted = stdout.lines().filter(|line| line.starts_with("admitted ")).count();
        let is_whole = [0, SLUGS.len()].contains(&admitted) || output.status.code().is_none();
        assert!(is_whole, "{}: the catalog was half admitted:\n{}", self.name, self.said);
        Ended { code: output.status.code(), stdout, stderr }
    }

    pub fn attempt(&mut self, wrapper: &[&str], args: &[&str]) -> Ended {
        let started = self.start(wrapper, args);
        self.wait(started)
    }

    #[track_caller]
    pub fn succeed(&mut self, args: &[&str]) -> Ended {
        let ended = self.attempt(&[], args);
        assert_eq!(ended.code, Some(0), "{}: {args:?}: {ended:?}", self.name);
        ended
    }

    /// Asserts that the folder holds one complete release that verifies, or nothing if none has been published yet.
    #[track_caller]
    pub fn assert_whole_release(&mut self) {
        let folder = self.workspace.path("release");
        self.has_release |= folder.exists();
        if !self.has_release {
            return;
        }
        let files = Folder::at(&folder).unwrap_or_else(|error| panic!("{}: the release is gone: {error}", self.name));
        let verified = verify(&files, Options::new(&self.key)).unwrap_or_else(|error| panic!("{}: {error}", self.name));
        // The verifier does not read the pages.
        let pages = verified.twins().map(|twin| format!("cards/{}.html", twin.slug));
        for page in pages.chain(["index.html".into()]) {
            let text = fs::read_to_string(folder.join(&page)).unwrap_or_default();
            assert!(text.trim_end().ends_with("</html>"), "{}: {page} is not whole", self.name);
        }
    }

    /// Publishes, and asserts that nothing was lost, repeated or blamed on a vendor. Returns the log.
    #[track_caller]
    pub fn assert_no_loss(&mut self) -> Vec<Value> {
        self.succeed(PUBLISH);
        self.assert_whole_release();
        let (release, name) = (Release { folder: self.workspace.path("release") }, &self.name);
        assert!(!self.workspace.path(".release.publishing").exists(), "{name}: an unfinished release is left");
        assert_eq!(SLUGS.map(|slug| release.card(slug)), [KEYED, CONSENT, CONSENT, CONSENT], "{name}");

        let log = release.records();
        self.assert_acknowledged_is_in(&log);
        for exchange in bodies(&log, "exchange") {
            assert!(exchange["result"]["response"].is_object(), "{name}: a vendor is blamed: {exchange}");
        }
        self.vendors.assert_registered_once(&self.stopped);
        log
    }

    #[track_caller]
    fn assert_acknowledged_is_in(&self, log: &[Value]) {
        let Self { name, said, .. } = self;
        let lines: Vec<Vec<_>> = said.lines().map(|line| line.split_whitespace().collect()).collect();
        for slug in SLUGS {
            let about: Vec<_> = lines.iter().filter(|words| words.get(1) == Some(&slug)).collect();
            let admitted = about.iter().filter(|words| words[0] == "admitted").count();
            let sealed = bodies(log, "listing").filter(|body| body["listing"]["slug"] == slug).count();
            assert!(admitted <= 1 && sealed == 1, "{name}: {slug} has {sealed} admissions, after:\n{said}");

            let cut = about.iter().filter(|words| words.last() == Some(&"interrupted")).count();
            for (ending, told) in [("interrupted", cut), ("complete", about.len() - admitted - cut)] {
                let sealed = bodies(log, "probe_end").filter(|end| end["slug"] == slug && end["ending"] == ending);
                assert!(sealed.count() >= told, "{name}: a probe of {slug} is lost, after:\n{said}");
            }
        }
        let mut sealed: Vec<_> = bodies(log, "release").map(|body| body["release"].as_str().unwrap()).collect();
        let told: BTreeSet<_> = lines.iter().filter(|words| words.first() == Some(&"Release")).collect();
        for digest in told.iter().map(|words| words[1].trim_end_matches(',')) {
            let at = sealed.iter().position(|found| *found == digest);
            sealed.swap_remove(at.unwrap_or_else(|| panic!("{name}: the release {digest} is lost")));
        }
    }
}

pub fn bodies<'l>(log: &'l [Value], kind: &'l str) -> impl Iterator<Item = &'l Value> {
    log.iter().filter(move |record| record["kind"] == kind).map(|record| &record["body"])
}

fn wrapped(wrapper: &[&str], inner: Command) -> Command {
    let [program, args @ ..] = wrapper else { return inner };
    let mut outer = Command::new(program);
    outer.args(args).arg(inner.get_program()).args(inner.get_args()).current_dir(inner.get_current_dir().unwrap());
    for (name, value) in inner.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    outer
}
