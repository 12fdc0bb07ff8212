use std::fs;

use serde_json::json;

use crate::commands::{keyed_vendor, listing};
use crate::support::{Run, Workspace};

const KILN: &str = "schema_version: sourcey.agent-readiness-authoring/v1alpha1
entity: { slug: kiln, name: Kiln, category: pottery, domains: [{ value: kiln.example }] }
sources:
  - { source_id: docs, url: https://kiln.example/docs }
  - { source_id: prices, url: https://kiln.example/pricing }
declarations:
  - scope: { product: { key: kiln-api, name: Kiln API }, job: { key: pot-fire, name: Fire a pot } }
    job_operations:
      - { operation_id: a, interface_id: rest, kind: http, method: post, url: https://kiln.example/unauth/pots, body: null }
      - { operation_id: b, interface_id: tools, kind: mcp, endpoint_id: server, tool: fire }
    endpoints:
      - { endpoint_id: server, uri: https://kiln.example/mcp, roles: [service] }
      - { endpoint_id: switch, uri: https://kiln.example/admin, roles: [access_setting] }
    interfaces: [{ interface_id: tools, endpoint_ids: [server, switch] }]
    surface_exclusions: [{ exclusion_id: x, role: checkout, rationale: Paid per-call. }]
    source_bindings:
      - { source_id: docs, target: { node_kind: job_operation, node_id: a } }
      - { source_id: docs, target: { node_kind: job_operation, node_id: b } }
      - { source_id: prices, target: { node_kind: surface_exclusion, node_id: x } }
";

fn import(workspace: &Workspace, flags: &[&str]) -> Run {
    let (from, to) = (workspace.path("in"), workspace.path("out"));
    let args = ["import", "sourcey", from.to_str().unwrap(), "--out", to.to_str().unwrap()];
    workspace.run_outside(&[&args, flags].concat())
}

#[test]
fn a_declaration_becomes_a_credited_listing_however_it_was_saved() {
    let workspace = Workspace::uninitialised();
    workspace.write("in/kiln.yaml", KILN);
    import(&workspace, &[]).succeeds().says("not carried over: fields category").says("create something with no key");
    let written = fs::read_to_string(workspace.path("out/kiln.toml")).unwrap();
    for part in ["CC BY 4.0", "content_type = \"none\"", "\"per_call\"", "\"enable\"", "interfaces = [\"mcp\"]"] {
        assert!(written.contains(part), "{part} is not in {written}");
    }
    workspace.run_outside(&["lint", workspace.path("out").to_str().unwrap()]).succeeds();

    let untidy = format!("\u{feff}{}", KILN.replace('\n', "\r\n"));
    for bytes in [untidy.encode_utf16().flat_map(u16::to_le_bytes).collect(), untidy.into_bytes()] {
        workspace.write("in/kiln.yaml", bytes);
        import(&workspace, &[]).succeeds().says("unchanged");
    }
}

#[test]
fn a_bad_file_does_not_stop_the_rest() {
    let cases = [
        ("entity: [".to_owned(), "cannot be read"),
        (KILN.replace("job_operations", "notes"), "older format"),
        (KILN.replace("v1alpha1", "v2"), "schema_version"),
        (KILN.replace("method: post", "method: DELETE"), "forbidden-method"),
        (KILN.replace("/unauth/pots", "/pots?api_key=hunter2"), "credential"),
    ];
    for (bad, reason) in cases {
        let workspace = Workspace::uninitialised();
        workspace.write("in/a.yaml", bad);
        workspace.write("in/ki/kiln.YML", KILN);
        let run = import(&workspace, &[]).exits(1).says(reason).says("Imported 1 listing");
        assert!(workspace.path("out/kiln.toml").is_file() && !run.stderr.contains("hunter2"), "{run}");
    }
}

#[test]
fn no_listing_replaces_another_unasked() {
    let workspace = Workspace::uninitialised();
    for name in ["in/a.yaml", "in/b.yaml", "in/c.yaml"] {
        workspace.write(name, KILN);
    }
    let edited = workspace.write("out/kiln.toml", "mine");
    import(&workspace, &[]).exits(1).says("--force").says("kiln-pot-fire.toml").says("kiln-2.toml");
    assert_eq!(fs::read_to_string(edited).unwrap(), "mine");
    import(&workspace, &["--force"]).succeeds().says("replaced");
}

#[test]
fn the_shipped_listings_lint_and_carry_their_credit() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/listings");
    Workspace::uninitialised().run_outside(&["lint", folder]).succeeds();
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let texts: Vec<_> = paths.map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(texts.len() > 60 && texts.iter().all(|text| text.contains("CC BY 4.0")));
}

#[test]
fn a_request_that_may_create_something_is_not_sent_until_a_person_has_reviewed_it() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.write("in/kiln.yaml", KILN);
    import(&workspace, &[]).succeeds();
    // The imported listing has public addresses, so its comments go on one of a vendor on loopback.
    let imported = fs::read_to_string(workspace.path("out/kiln.toml")).unwrap();
    let comments: String = imported.split_inclusive('\n').take_while(|line| line.starts_with('#')).collect();
    let file = workspace.write("listings/risky.toml", comments + &listing("risky", &vendor));
    workspace.write("listings/plain.toml", listing("plain", &vendor));

    workspace.run_outside(&["check", &file, "--loopback"]).exits(2).says("unreviewed-write");
    workspace
        .run(&["admit", "listings"])
        .succeeds()
        .says("Skipped risky")
        .says("Sealed 1 listing; 0 unchanged; 1 skipped");
    workspace.write(
        "proposal.json",
        json!({"site": vendor.url(""), "job": "Send", "reply_to": "a@acme.example"}).to_string(),
    );
    workspace.run(&["inbox", "add", "proposal.json"]).succeeds();
    workspace.run(&["inbox", "accept", "1", &file]).exits(1).says("unreviewed-write");
    assert!(vendor.requests().is_empty());
    workspace.write("listings/risky.toml", listing("risky", &vendor));
    workspace.run(&["admit", "listings"]).succeeds().says("admitted risky");
}
