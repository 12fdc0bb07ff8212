//! `--format`: what each report holds, and that a vendor's text stays text in it.

use serde_json::{Value, json};

use crate::site::page::Page;
use crate::support::keyed::{keyed_vendor, listing};
use crate::support::{Reply, Run, Server, Workspace};
use crate::vendor_loop::gating::{check, llms_txt, page, scan};

const HOSTILE: &str = "</style><img src=x onerror=a()> ]]> [b](https://c.example) {0} ``` \u{ffff}";

/// A run of each sort in this format: a card, a failed gate, no letter, a scan, and a scan whose gate passes.
pub fn reports(format: &str) -> [Run; 5] {
    let (vendor, site) = (keyed_vendor(), Server::start());
    let paths =
        json!({"/v1/send": {"post": {"security": [{"k": []}]}}, format!("/keys{HOSTILE}\u{1b}\n# d"): {"post": {}}});
    vendor.route("GET /openapi.json", Reply::json(200, json!({"openapi": "3.1.0", "paths": paths})));
    vendor.route("GET /llms.txt", Reply::empty(404));
    let named = listing("acme", &vendor).replace("\"Acme\"", &format!("'{HOSTILE}'"));
    let mistaken = format!(
        "{named}operations.create_key = 'POST /keys{}'\n{}",
        HOSTILE.replace(['{', '}', ' '], ""),
        page("top_up", &vendor.url("/no"))
    );
    site.route("GET /llms.txt", llms_txt()).route("GET /", Reply::html(200, "<title>Acme</title><h1>Acme</h1>"));
    site.route("GET /robots.txt", Reply::bytes(200, &format!("text/{}", HOSTILE.replace('\u{ffff}', "")), "?"));
    let (card, failed) = (check(&named, &["--format", format]), check(&mistaken, &["--format", format, "--min", "A"]));
    vendor.route("POST /v1/send", Reply::empty(503));
    [
        card.succeeds(),
        failed.exits(1),
        check(&named, &["--format", format]).exits(1),
        scan(&site, &["--format", format]).succeeds(),
        scan(&site, &["--format", format, "--min", "manifest=8"]).succeeds(),
    ]
}

#[test]
fn sarif_has_an_error_only_for_what_fails_the_command() {
    let all = reports("sarif").map(|run| run.json()["runs"][0].clone());
    let at = |run: &Value, level: &str| -> Vec<String> {
        let results = run["results"].as_array().unwrap().iter().filter(|result| result["level"] == level);
        results.map(|result| result["ruleId"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(at(&all[0], "warning"), ["steps/authority", "steps/onboard", "steps/sustain"]);
    assert_eq!(at(&all[0], "note"), ["advice/A", "advice/A+"]);
    let failures = ["gate/letter/too_low", "gate/page/top_up/not_found", "gate/http/operations/not_found"];
    let errors = all.each_ref().map(|run| at(run, "error"));
    assert_eq!(errors, [&[][..], &failures, &["gate/letter/no_result"], &[], &[]]);
    assert_eq!(
        all.each_ref().map(|run| run["invocations"][0]["executionSuccessful"] == true),
        [true, true, false, true, true]
    );
    assert!(at(&all[3], "warning").contains(&"manifest/openapi".to_owned()));
    for run in &all {
        for result in run["results"].as_array().unwrap() {
            assert!(
                run["tool"]["driver"]["rules"].as_array().unwrap().iter().any(|rule| rule["id"] == result["ruleId"])
            );
        }
    }
    let quoted = all[1]["results"][2]["message"]["text"].as_str().unwrap();
    assert!(quoted.contains(r"\[b\](https://c.example)") && !quoted.contains("[b]("), "{quoted}");
}

#[test]
fn junit_counts_what_it_holds_and_fails_no_shortfall_that_the_gate_allows() {
    let totals = reports("junit").map(|run| {
        let document = roxmltree::Document::parse(&run.stdout).unwrap();
        let count = |node: roxmltree::Node, name: &str| node.descendants().filter(|one| one.has_tag_name(name)).count();
        for suite in document.descendants().filter(|node| node.has_tag_name("testsuite")) {
            for (attribute, element) in
                [("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]
            {
                assert_eq!(suite.attribute(attribute).unwrap(), count(suite, element).to_string());
            }
        }
        assert_eq!(count(document.root(), "img"), 0);
        (count(document.root(), "failure"), count(document.root(), "error"))
    });
    assert_eq!([totals[0], totals[1], totals[2], totals[4]], [(3, 0), (6, 0), (0, 1), (0, 0)]);
    assert!(totals[3].0 > 10);
}

#[test]
fn markdown_is_a_task_list_in_which_a_vendor_can_open_nothing() {
    let all = reports("markdown").map(|run| run.stdout);
    let tasks = all.each_ref().map(|text| text.lines().filter(|line| line.starts_with("- [ ] ")).count());
    assert_eq!(tasks[..3], [4, 7, 1]);
    assert!(tasks[3] > 10 && all[3].contains("\"openapi\": ") && all[0].contains("  + operations = { signup = "));
    for text in &all {
        let mut fence = None;
        for line in text.lines().map(str::trim_start) {
            let ticks = line.len() - line.trim_start_matches('`').len();
            match fence {
                Some(opened) => fence = Some(opened).filter(|opened| ticks < *opened),
                None if ticks >= 3 => fence = Some(ticks),
                None => {
                    let outside_code: String = line.replace("\\`", "").split('`').step_by(2).collect();
                    let live = outside_code.replace("\\<", "").replace("\\]", "");
                    assert!(
                        !live.contains(['<', '\u{1b}']) && !live.contains("](") && !line.starts_with("# d"),
                        "{line}"
                    );
                }
            }
        }
        assert_eq!(fence, None);
    }
}

#[test]
fn html_is_one_file_that_loads_nothing() {
    let words = ["To reach A+", "The gate failed", "No letter yet", "Best fixes", "The gate passed"];
    for (run, words) in reports("html").iter().zip(words) {
        let page = Page::html(words, &run.stdout);
        assert!(page.text.contains(words) && !page.text.contains("sealed"), "{words}");
        assert_eq!(run.stdout.matches("</style>").count(), 1);
        assert!(
            ["<img", "<script", "<link", "url(", "@import"].iter().all(|loads| !run.stdout.contains(loads)),
            "{words}"
        );
        for link in run.stdout.split(" href=\"").skip(1).filter_map(|rest| rest.split('"').next()) {
            let is_anchor = link.strip_prefix('#').is_some_and(|id| run.stdout.contains(&format!("id=\"{id}\"")));
            assert!(is_anchor || link.starts_with("http://"), "{link}");
        }
    }
    Workspace::uninitialised()
        .run_outside(&["scan", "acme.example", "--json", "--format", "html"])
        .exits(2)
        .says("cannot be used with");
}
