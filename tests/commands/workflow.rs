//! Runs the commands of `examples/github-pages.yml` as a runner would. The repository is a real one. The actions for the
//! cache and for Pages are stand-ins, which can fail as the real ones do.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use serde_json::Value;

use crate::commands::listing;
use crate::commands::restoring::{oauth_vendor, serve, signing_key};
use crate::support::{Reply, Run, Server, Workspace, files_holding, program};

const WORKFLOW: &str = include_str!("../../examples/github-pages.yml");

/// A workspace hosted on GitHub. The operator's own checkout is `workspace/`, and the repository, the site and the
/// cache are in folders beside it.
struct Hosted {
    operator: Workspace,
    host: Server,
    vendor: Server,
}

#[derive(Clone, Copy, Default)]
struct Day {
    is_first_run: bool,
    /// The deployment reports success, but the old site is still served.
    is_not_served: bool,
    /// Shell commands that change the repository while the run is probing.
    meanwhile: Option<&'static str>,
}

impl Hosted {
    fn new() -> Self {
        let hosted = Self { operator: Workspace::new(), host: Server::start(), vendor: oauth_vendor() };
        let operator = &hosted.operator;
        operator.set("base_url", hosted.host.url("/grades"));
        serve(&hosted.host, operator.path("live"));
        fs::set_permissions(operator.write("bin/sleep", "#!/bin/sh\n"), fs::Permissions::from_mode(0o755)).unwrap();
        operator.write(
            ".gitconfig",
            "[user]\nname = Operator\nemail = operator@tests.example\n[init]\ndefaultBranch = main",
        );
        operator.write("workspace/listings/acme.toml", listing("acme", &hosted.vendor));
        hosted.by_hand("git init --bare ../repository && git init && git add . && git commit -m Start");
        hosted.by_hand("git remote add origin ../repository && git push -u origin main");
        hosted
    }

    fn bash(&self, folder: &Path, script: &str) -> Command {
        let programs = Path::new(program("sealgrade").get_program()).parent().unwrap().to_owned();
        let path = format!(
            "{}:{}:{}",
            self.operator.path("bin").display(),
            programs.display(),
            std::env::var("PATH").unwrap()
        );
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", script]).current_dir(folder).env_clear();
        bash.env("PATH", path).env("HOME", self.operator.path(""));
        bash
    }

    fn by_hand(&self, script: &str) -> Run {
        Run::of(&mut self.bash(&self.operator.home(), script)).succeeds()
    }

    /// Runs the workflow, and returns the step that failed, if any.
    fn run(&self, day: Day) -> Option<Run> {
        let workflow: Value = serde_saphyr::from_str(WORKFLOW).unwrap();
        let runner = tempfile::tempdir().unwrap();
        let mut failed = None;
        for step in workflow["jobs"]["publish"]["steps"].as_array().unwrap() {
            let is_skipped = failed.is_some() != (step["if"] == "failure()");
            if is_skipped || step["id"] == "install" || step["id"] == "cache" {
                continue;
            }
            let path = step["with"]["path"].as_str().unwrap_or_default();
            let script = match step["uses"].as_str().map(|action| action.split('@').next().unwrap()) {
                None => step["run"].as_str().unwrap().to_owned(),
                Some("actions/checkout") => "git clone ~/repository .".to_owned(),
                Some("actions/cache/restore") => format!("cp ~/cache {path} || true"),
                Some("actions/cache/save") => format!("cp {path} ~/cache"),
                Some("actions/upload-artifact") => format!("[ ! -d {path} ] || cp -R {path} ~/undeployed"),
                Some("actions/upload-pages-artifact") => format!("rm -rf ~/artifact && cp -R {path} ~/artifact"),
                Some("actions/deploy-pages") if day.is_not_served => continue,
                Some("actions/deploy-pages") => {
                    "cd && rm -rf earlier && (mv live earlier || true) && mv artifact live".to_owned()
                }
                Some(other) => panic!("the test has no stand-in for {other}"),
            };
            if let Some(meanwhile) = day.meanwhile.filter(|_| script.contains("sealgrade probe")) {
                self.by_hand(meanwhile);
            }
            let mut bash = self.bash(runner.path(), &script);
            for (name, value) in step["env"].as_object().into_iter().flatten() {
                match value.as_str().unwrap() {
                    "${{ inputs.first_run }}" => bash.env(name, if day.is_first_run { "true" } else { "" }),
                    "${{ secrets.SEALGRADE_SIGNING_KEY }}" => bash.env(name, signing_key(&self.operator)),
                    other => panic!("the test has no value for {other}"),
                };
            }
            failed = failed.or(Some(Run::of(&mut bash)).filter(|run| run.code != Some(0)));
        }
        failed
    }

    fn succeeds(&self, day: Day) {
        self.run(day).map(Run::succeeds);
    }

    fn started() -> Self {
        let hosted = Self::new();
        hosted.succeeds(Day { is_first_run: true, ..Day::default() });
        hosted
    }

    fn lose_the_cache(&self) {
        fs::remove_file(self.operator.path("cache")).unwrap();
    }
}

#[test]
fn it_keeps_one_log_with_no_disk_of_its_own() {
    let hosted = Hosted::new();
    let Hosted { operator, host, vendor } = &hosted;
    host.route("GET /grades/*", Reply::empty(503));
    hosted.run(Day { is_first_run: true, ..Day::default() }).unwrap().exits(2).says("503");
    serve(host, operator.path("live"));
    hosted.run(Day::default()).unwrap().exits(2).says("--first-run");
    assert!(vendor.requests().is_empty());
    hosted.succeeds(Day { is_first_run: true, ..Day::default() });

    // A second listing at the same server is due at once, and needs the first run's client.
    operator.write("workspace/listings/other.toml", listing("other", vendor));
    hosted.by_hand("git pull && git add . && git commit -m Another && git push");
    hosted.lose_the_cache();
    hosted.succeeds(Day::default());
    assert_eq!((vendor.requests_to("POST /register").len(), vendor.requests_to("GET /authorize").len()), (1, 2));
    operator.verify("live", &["--since", "earlier"]).succeeds().says("2 cards");

    let asked = host.requests().len();
    hosted.succeeds(Day {
        meanwhile: Some("git pull && git commit --allow-empty -m Meanwhile && git push"),
        ..Day::default()
    });
    assert!(host.requests()[asked..].iter().all(|request| request.path == "/grades/checkpoint"));
    hosted.by_hand("git pull && cmp signed.checkpoint ../live/checkpoint");
    // Anyone who opens a pull request can read a cache, so the store must not be readable there.
    assert!(!files_holding(operator.path(""), "runs_of_a_listing").contains(&operator.path("cache")));
}

#[test]
fn a_deployment_that_is_not_served_fails_its_run_and_the_next_run_goes_on_from_it() {
    let hosted = Hosted::started();
    hosted.run(Day { is_not_served: true, ..Day::default() }).unwrap().says("does not serve");
    hosted.succeeds(Day::default());
    hosted.operator.verify("live", &["--since", "undeployed"]).succeeds();
}

#[test]
fn an_outage_fails_the_run_and_only_a_useless_cache_is_given_up() {
    let hosted = Hosted::started();
    let (asked, folder) = (AtomicUsize::new(0), hosted.operator.path("live"));
    hosted.host.route_with("GET /grades/checkpoint", move |_| match asked.fetch_add(1, SeqCst) {
        0..3 => Reply::empty(502),
        _ => Reply::bytes(200, "text/plain", fs::read(folder.join("checkpoint")).unwrap()),
    });
    hosted.run(Day::default()).unwrap().exits(2).says("502");
    hosted.operator.write("cache", "not encrypted with this key");
    hosted.succeeds(Day::default());
}

#[test]
fn a_stale_site_never_starts_a_second_history() {
    let hosted = Hosted::started();
    hosted.run(Day { is_not_served: true, ..Day::default() }).unwrap();
    hosted.lose_the_cache();
    for is_first_run in [false, true] {
        hosted.run(Day { is_first_run, ..Day::default() }).unwrap().exits(1).says("would fork the log");
    }
    hosted.host.route("GET /grades/*", Reply::empty(404));
    hosted.run(Day { is_first_run: true, ..Day::default() }).unwrap().says("would fork the log");

    // Recover as docs/recovery.md describes.
    serve(&hosted.host, hosted.operator.path("live"));
    hosted.by_hand("git pull && git rm signed.checkpoint && git commit -m 'Give up a lost release' && git push");
    hosted.succeeds(Day::default());
    hosted.operator.verify("live", &["--since", "earlier"]).succeeds();
}

#[test]
fn a_run_deploys_nothing_if_another_has_signed_meanwhile() {
    let hosted = Hosted::started();
    let another = "git pull && rm records/store.sqlite* && sealgrade restore && sealgrade publish --out ../other \
        && git commit -am Another && git push";
    hosted.run(Day { meanwhile: Some(another), ..Day::default() }).unwrap().says("CONFLICT");
    assert!(!hosted.operator.path("earlier").exists());
}

#[test]
fn no_workflow_uses_a_retired_runner_or_an_action_for_node_20() {
    let first_on_node_24 = [
        ("checkout", 5),
        ("cache", 5),
        ("upload-artifact", 6),
        ("download-artifact", 7),
        ("upload-pages-artifact", 5),
        ("deploy-pages", 5),
    ];
    let others = [
        include_str!("../../.github/workflows/release.yml"),
        include_str!("../../examples/vendor-run.yml"),
        include_str!("../../examples/scan.yml"),
    ];
    for line in others.into_iter().chain([WORKFLOW]).flat_map(str::lines) {
        assert!(!line.contains("ubuntu-22.04"), "{line}");
        let Some((_, action)) = line.split_once("uses: actions/") else { continue };
        let (_, first) =
            first_on_node_24.iter().find(|(name, _)| action.split(['/', '@']).next() == Some(name)).unwrap();
        let major: u32 = action.rsplit_once('v').unwrap().1.split('.').next().unwrap().parse().unwrap();
        assert!(major >= *first, "{line}");
    }
}
