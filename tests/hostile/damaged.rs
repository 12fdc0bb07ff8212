//! Damaged input to the parsers that only the `sealgrade` program has. It is either accepted, or refused with a
//! printable message.

use std::collections::BTreeSet;
use std::fs;

use sealgrade_log::text::printable;
use serde_json::json;

use crate::support::generating::{batch, damaged};
use crate::support::keyed::{keyed_vendor, listing};
use crate::support::{Run, Serving, Workspace};

const DECLARATION: &str = "schema_version: sourcey.agent-readiness-authoring/v1alpha1
entity: { slug: kiln, name: Kiln, domains: [{ value: kiln.example }] }
sources: [{ source_id: docs, url: https://kiln.example/docs/fire.md }]
declarations:
  - scope: { product: { key: api, name: API }, job: { key: pot-fire, name: Fire a pot } }
    job_operations: [{ operation_id: a, interface_id: r, kind: http, method: post, url: 'https://kiln.example/{id}/pots' }]
    endpoints: [{ endpoint_id: e, uri: https://kiln.example/join, roles: [registration] }]
    source_bindings: [{ source_id: docs, target: { node_kind: job_operation, node_id: a } }]
";

#[track_caller]
fn ends_in_order(run: &Run, input: &str) {
    let said = format!("{}{}", run.stdout, run.stderr);
    assert!(matches!(run.code, Some(0..=2)), "{input:?} gave {said}");
    assert!(said.lines().all(|line| printable(line) == line), "{input:?} gave {said:?}");
}

#[test]
fn whatever_is_imported_lints() {
    let workspace = Workspace::uninitialised();
    for (number, file) in batch(300, damaged(DECLARATION.into())).into_iter().enumerate() {
        workspace.write(&format!("in/{number}.yaml"), file);
    }
    ends_in_order(&workspace.run_outside(&["import", "sourcey", "in", "--out", "out"]), "one of the files");
    assert!((10..290).contains(&fs::read_dir(workspace.path("out")).unwrap().count()));
    workspace.run_outside(&["lint", "out"]).succeeds();
}

#[test]
fn settings_are_read_or_refused() {
    let (workspace, mut codes) = (Workspace::new(), BTreeSet::new());
    workspace.set("dns_server", "127.0.0.1:5353");
    workspace.set("base_url", "http://127.0.0.1/grades/");
    let file = workspace.home().join("sealgrade.toml");
    for settings in batch(40, damaged(fs::read_to_string(&file).unwrap())) {
        fs::write(&file, &settings).unwrap();
        let run = workspace.run(&["key"]);
        ends_in_order(&run, &settings);
        codes.insert(run.code);
    }
    assert_eq!(codes, [Some(0), Some(2)].into());
}

#[test]
fn no_request_is_the_servers_own_failure() {
    let workspace = Workspace::new();
    workspace.set("intake", true);
    let vendor = keyed_vendor();
    workspace.admit("acme", &listing("acme", &vendor));
    workspace.probe();
    workspace.publish("site");
    let server = Serving::start(workspace.sealgrade(&["serve"]));

    let arguments = json!({"query": "a", "min_letter": "B+", "limit": 1, "offset": 0});
    let params = json!({"name": "find_cards", "arguments": arguments});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let posts = [
        ("POST /mcp", "application/json", call.to_string(), 200),
        ("POST /intake/reports", "application/json", json!({"slug": "acme", "text": "old"}).to_string(), 8),
        ("POST /intake/reports", "application/x-www-form-urlencoded", "slug=acme&text=%C3%A9+old".into(), 8),
    ];
    for (line, media_type, body, count) in posts {
        for body in batch(count, damaged(body)) {
            let answer = server.send(line, &[&format!("content-type: {media_type}")], body.as_bytes());
            assert!(answer.status < 500, "{line} {body:?}");
        }
    }
    for path in batch(200, damaged("cards/acme%2Ejson?a=1".into())) {
        let path = path.replace(' ', "%20").replace('\n', "%0A");
        let answer = server.get(&format!("/{path}"));
        assert!(matches!(answer.status, 200 | 400 | 404), "{path:?} gave {}", answer.status);
    }
}
