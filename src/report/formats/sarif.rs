//! SARIF 2.1.0: an error for what fails the gate, a warning for each shortfall, and a note for each way to a better letter.

use std::collections::BTreeMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sealgrade_log::Digest;
use serde_json::{Value, json};

use super::cases::{self, Case, State};
use super::{Results, lines};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn of(results: &Results) -> Value {
    let cases = cases::of(results);
    let reported: Vec<_> = cases.iter().filter_map(|case| Some((case, level(case)?))).collect();
    let rules: BTreeMap<_, _> = reported.iter().map(|(case, _)| (rule_id(case), &case.title)).collect();
    let rules = rules.iter().map(|(id, title)| {
        let title = message(title);
        json!({"id": id, "shortDescription": title, "fullDescription": title, "help": title})
    });
    let uri = location(results.target);
    let found = reported.iter().map(|(case, level)| {
        json!({
            "ruleId": rule_id(case),
            "level": level,
            "message": message(&case.says),
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": 1}}}],
            "partialFingerprints": {"sealgrade/v1": Digest::of(format!("{uri} {}", rule_id(case)).as_bytes()).hex()},
        })
    });
    let cautions = results.cautions.iter().map(|caution| json!({"level": "warning", "message": message(caution)}));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "sealgrade", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules)}},
            "invocations": [{
                "executionSuccessful": cases.iter().all(|case| case.state != State::NoResult),
                "toolExecutionNotifications": Vec::from_iter(cautions),
            }],
            "results": Vec::from_iter(found),
            "properties": {"result": lines(&results.title())},
        }],
    })
}

fn level(case: &Case) -> Option<&'static str> {
    match case.state {
        State::FailsTheGate | State::NoResult => Some("error"),
        State::Short => Some("warning"),
        State::Advice => Some("note"),
        State::Passed | State::Skipped => None,
    }
}

fn rule_id(case: &Case) -> String {
    format!("{}/{}", case.suite, lines(&case.id))
}

/// In SARIF's plain text, square brackets can make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let escaped = lines(text).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": escaped.replace('{', "{{").replace('}', "}}")})
}

/// A relative reference, since code-scanning services take only paths in a repository. A URL's host stands for a folder.
fn location(target: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = match target.split_once("://") {
        Some((_, rest)) => rest.split(['?', '#']).next().unwrap_or_default().into(),
        None => Path::new(target).strip_prefix(here).map_or(target.into(), Path::to_string_lossy),
    };
    utf8_percent_encode(path.replace('\\', "/").trim_start_matches("./"), IN_A_PATH).to_string()
}
