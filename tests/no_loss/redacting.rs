//! `redact`, stopped at any moment, has either done nothing or sealed its redaction. The next command finishes the rest.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::keyed::{KEYED, keyed_vendor, listing};
use crate::support::{Workspace, files_holding};

const KILLS: u32 = 24;
const TEXT: &str = "jane-doe";
const GLANCE: Duration = Duration::from_micros(200);
/// The listing is the record after the policy.
const REDACT: [&str; 4] = ["redact", "1", "--reason", "A court order"];

/// Starts `redact`, and returns once it has locked the workspace or has ended.
fn start(workspace: &Workspace) -> Child {
    let mut child = workspace.sealgrade(&REDACT).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (lock, holder) = (workspace.home().join("records/lock"), format!("process {},", child.id()));
    while !fs::read_to_string(&lock).is_ok_and(|note| note.contains(&holder)) && child.try_wait().unwrap().is_none() {
        sleep(GLANCE);
    }
    child
}

fn published() -> Workspace {
    let (workspace, vendor) = (Workspace::new(), keyed_vendor());
    workspace.admit("acme", &listing("acme", &vendor).replace("a message", TEXT));
    workspace.admit("other", &listing("other", &vendor));
    workspace.probe();
    workspace.publish("older");
    workspace
}

#[test]
fn a_redaction_that_is_killed_is_whole_or_not_there() {
    let workspace = published();
    let store = workspace.home().join("records/store.sqlite");
    let (before, signed) = (fs::read(&store).unwrap(), fs::read(workspace.home().join("signed.checkpoint")).unwrap());
    let (mut undisturbed, since) = (start(&workspace), Instant::now());
    assert!(undisturbed.wait().unwrap().success());
    let span = since.elapsed();

    for kill in 0..KILLS {
        fs::write(&store, &before).unwrap();
        fs::write(workspace.home().join("signed.checkpoint"), &signed).unwrap();
        let _ = fs::remove_dir_all(workspace.path("release"));
        let mut child = start(&workspace);
        sleep(span * kill / KILLS);
        child.kill().unwrap();
        let was_acknowledged = child.wait().unwrap().success();

        let release = workspace.publish("release");
        workspace.verify(&release, &["--since", "older"]).succeeds();
        workspace.run(&["doctor"]).succeeds();
        if release.records_of("redaction").is_empty() {
            assert!(!was_acknowledged && release.card("acme") == KEYED, "kill {kill}");
            workspace.run(&REDACT).succeeds();
        }
        assert_eq!(files_holding(workspace.home(), TEXT), Vec::<PathBuf>::new(), "kill {kill}");
        assert_eq!(release.card("other"), KEYED);
    }
}

#[test]
fn text_that_a_killed_redaction_left_in_free_pages_is_reported_and_then_scrubbed() {
    let workspace = published();
    workspace.run(&REDACT).succeeds();
    let left = format!(
        "PRAGMA secure_delete = OFF; INSERT INTO state VALUES ('x', CAST(printf('%.9000c{TEXT}', ' ') AS BLOB));
         INSERT INTO state VALUES ('unscrubbed/', CAST('{{\"log_size\":1}}' AS BLOB)); DELETE FROM state WHERE name = 'x'"
    );
    workspace.store().execute_batch(&left).unwrap();
    assert_eq!(files_holding(workspace.home(), TEXT).len(), 1);
    workspace.run(&["doctor"]).exits(1).says("may still contain the text");
    workspace.run(&["pause", "other", "--reason", "Any command that seals will do"]).succeeds();
    assert_eq!(files_holding(workspace.home(), TEXT), Vec::<PathBuf>::new());
    workspace.run(&["doctor"]).succeeds();
}
