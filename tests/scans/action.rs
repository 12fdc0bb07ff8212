//! The action's modes `scan` and `check`: the gate, the job summary and the outputs.

use std::fs;

use serde_json::json;

use crate::scans::tables::{site, text};
use crate::support::{Reply, Run, Workspace, action, http_listing};

/// Runs the action, and returns its last step, the job summary and the outputs.
fn run(workspace: Workspace, given: &[(&str, &str)]) -> (Run, String, String) {
    let run = action::run(&workspace, &[given, &[("loopback", "true")]].concat(), &[]);
    let [summary, output] =
        ["summary", "output"].map(|name| fs::read_to_string(workspace.path(name)).unwrap_or_default());
    (run, summary, output)
}

#[test]
fn a_scan_honours_its_minimum_and_is_summed_up_either_way() {
    let site = site(&[("GET /llms.txt", text("# Acme\n> Email for programs."))]);
    for (min, code, verdict) in
        [("8", 0, "8 is met"), ("9", 1, "manifest scores 8, under the minimum of 9"), ("", 0, "| manifest | 8 | F |")]
    {
        let given = [("mode", "scan"), ("target", &site.url("/")), ("scorecards", "manifest,\n"), ("min", min)];
        let (run, summary, output) = run(Workspace::uninitialised(), &given);
        let printed = run.exits(code).stdout;
        let token = printed.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
        assert_eq!((token.len(), printed.lines().last()), (32, Some(format!("::{token}::").as_str())));
        assert_eq!(output, "score=8\nmanifest=8\n");
        for part in [verdict, "- `agent_manifest` (fail): ", "which would bring 71", "1. **+36** "] {
            assert!(summary.contains(part), "{part} is not in {summary}");
        }
    }
}

#[test]
fn a_site_that_is_down_has_no_score_and_no_failed_check() {
    let site = site(&[("GET /", Reply::empty(503))]);
    site.fallback(Reply::empty(503));
    let given = [("mode", "scan"), ("target", &site.url("/")), ("scorecards", "manifest, site"), ("min", "0")];
    let (run, summary, output) = run(Workspace::uninitialised(), &given);
    run.exits(1);
    assert_eq!(output, "score=\nmanifest=\nsite=\n");
    assert!(summary.contains("| site |  | no score |") && summary.contains("(unmeasured)"), "{summary}");
}

#[test]
fn a_check_gives_its_letter_and_keeps_a_vendors_text_as_text() {
    let vendor =
        site(&[("POST /v1/send", Reply::json(401, json!({"error": "no key"}))), ("POST /down", Reply::empty(503))]);
    let cases = [
        ("/v1/send", "B+", 0, "letter=B+\n", r"## \<b\>\[a\](b): B+ for"),
        ("/v1/send", "A", 1, "letter=B+\n", "### To reach "),
        ("/down", "", 1, "letter=\n", "## No letter yet"),
    ];
    for (path, min, code, wanted, part) in cases {
        let workspace = Workspace::uninitialised();
        workspace.write("my acme.toml", http_listing("acme", "POST", &vendor.url(path)).replace("Acme", "<b>[a](b)"));
        let (run, summary, output) = run(workspace, &[("mode", "check"), ("target", "my acme.toml"), ("min", min)]);
        run.exits(code);
        assert_eq!(output, wanted);
        assert!(summary.contains(part), "{part} is not in {summary}");
    }
}

#[test]
fn a_scan_takes_floors_and_a_baseline_and_leaves_its_report() {
    let site = site(&[("GET /llms.txt", text("# Acme\n> Email for programs."))]);
    let target = site.url("/");
    let given = [("mode", "scan"), ("target", &target), ("scorecards", "manifest site")];
    let report = |workspace: Workspace, more: &[(&str, &str)], code| {
        let run = action::run(&workspace, &[&given, more, &[("loopback", "true")]].concat(), &[]).exits(code);
        let output = fs::read_to_string(workspace.path("output")).unwrap();
        let path = output.lines().find_map(|line| line.strip_prefix("report=")).unwrap();
        (run, path.rsplit('/').next().unwrap().to_owned(), fs::read_to_string(path).unwrap())
    };
    let (_, name, earlier) = report(Workspace::uninitialised(), &[("format", "json"), ("min", "0,\nmanifest = 8")], 0);
    assert_eq!(name, "scan.json");
    report(Workspace::uninitialised(), &[("format", "json"), ("min", "0 manifest=9")], 1);

    site.route("GET /llms.txt", Reply::empty(404));
    let workspace = Workspace::uninitialised();
    workspace.write("my scan.json", earlier);
    let (run, name, junit) = report(workspace, &[("format", "junit"), ("baseline", "my scan.json")], 1);
    run.says("llms_txt was");
    assert!(name == "scan.xml" && junit.starts_with("<?xml") && junit.contains("llms_txt was"), "{junit}");
}

#[test]
fn a_check_takes_a_stand_in_for_each_line() {
    let (vendor, workspace) =
        (site(&[("POST /v1/send", Reply::json(401, json!({"error": "no key"})))]), Workspace::uninitialised());
    let resolve = format!("https://api.acme.example={0}\nhttps://acme.example={0}\n", vendor.url(""));
    let given =
        [("mode", "check"), ("target", "https://api.acme.example/v1/send"), ("method", "POST"), ("resolve", &resolve)];
    let (run, summary, output) = run(workspace, &given);
    run.succeeds();
    assert!(output == "letter=B+\n" && summary.contains("from a test server"), "{summary}");
}

#[test]
fn inputs_that_fit_no_mode_stop_it_before_anything_is_built() {
    for (mode, target, says) in
        [("scna", "a", "must be"), ("scan", "", "needs the input"), ("vendor-run", "a", "applies only to")]
    {
        let workspace = Workspace::uninitialised();
        action::run(&workspace, &[("mode", mode), ("target", target)], &[]).exits(2).says(says);
        assert!(!workspace.path("runner temp").exists());
    }
}
