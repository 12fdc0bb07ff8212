//! Open MCP servers on both generations of the TypeScript SDK get the same cards.

use crate::interop::vendor::Vendor;
use crate::interop::{assert_grades, assert_kept_nowhere};
use crate::support::{Workspace, mcp_listing};

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn an_open_server_with_sessions_needs_no_person() {
    let vendor = Vendor::node("mcp-stateful.js", &[]);
    let workspace = assert_graded_as_open(&vendor);
    assert_kept_nowhere(&workspace, &vendor.journal("sessions"));
}

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn an_open_server_of_the_stateless_revision_alone_needs_no_person() {
    assert_graded_as_open(&Vendor::node("mcp-stateless.js", &[]));
}

#[test]
#[ignore = "needs the servers that tests/interop/install sets up"]
fn an_open_server_on_the_event_stream_of_2024_needs_no_person() {
    let vendor = Vendor::node("mcp-sse.js", &[]);
    let workspace = assert_graded_as_open(&vendor);
    assert_kept_nowhere(&workspace, &vendor.journal("sessions"));
    assert_eq!(vendor.journal("sessions").len(), 3, "each listing opens one stream");
}

#[track_caller]
fn assert_graded_as_open(vendor: &Vendor) -> Workspace {
    let case = |slug, tool, card| (slug, mcp_listing(slug, &vendor.url("/mcp"), tool), card);
    let workspace = assert_grades(&[
        case("required-arguments", "send_message", "A+ m - - - m -"),
        case("served", "send_ping", "A+ m - - - m -"),
        case("unknown-tool", "send_fax", "F ? ? ? ? ? ?"),
    ]);
    assert_kept_nowhere(&workspace, &vendor.journal("outputs"));
    workspace
}
