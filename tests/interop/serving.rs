//! The official MCP clients of both generations use `sealgrade serve`.

use std::process::Command;

use serde_json::json;

use crate::support::{Run, Serving, Workspace};

#[test]
#[ignore = "needs the clients that tests/interop/install sets up"]
fn both_official_clients_call_every_tool() {
    let scratch = Workspace::uninitialised();
    let server = Serving::start(scratch.sealgrade(&["demo", "--serve", "--out", "demo"]));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interop/servers/mcp-client.js");
    for (generation, version) in [("initialize", "2025-11-25"), ("stateless", "2026-07-28")] {
        let seen = Run::of(Command::new("node").args([script, &format!("{}mcp", server.url), generation])).succeeds();
        let wanted = json!({
            "version": version,
            "tools": ["find_cards", "get_card", "compare_vendors", "scan_site", "get_scan"],
        "scanned": "completed",
            "found": ["Keyring Mail"],
            "letter": "A",
            "ranked": ["A+", "A", "B+", "B", "C", "D", "F"],
            "failures": ["not_found", "invalid_arguments"],
        });
        assert_eq!(seen.json(), wanted);
    }
}
