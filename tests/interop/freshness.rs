//! An audit's view of a release's age, with the auditor's clock moved.

use std::process::Command;

use crate::support::keyed::{keyed_vendor, listing};
use crate::support::{Run, Serving, Workspace};

#[test]
#[ignore = "needs faketime"]
fn an_audit_refuses_a_release_that_is_older_than_the_policys_freshness_or_dated_ahead() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.admit("acme", &listing("acme", &vendor));
    workspace.probe();
    workspace.publish("site");
    let server = Serving::start(workspace.sealgrade(&["serve", "site"]));
    for (offset, code, said) in
        [("+29d", 0, "29 days old"), ("+31d", 1, "and the limit is 30 days"), ("-1h", 1, "ahead"), ("-2m", 0, "Passed")]
    {
        let mut command = Command::new("faketime");
        command.args([
            "-m",
            "-f",
            offset,
            env!("CARGO_BIN_EXE_sealgrade"),
            "audit",
            &server.url,
            "--key",
            &workspace.key(),
        ]);
        command.arg("--dir").arg(workspace.path("audited")).env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        Run::of(&mut command).exits(code).says(said);
    }
}
