use std::fs;

use crate::support::{ORIGIN, Run, Workspace};

#[test]
fn init_lays_out_a_workspace_once() {
    let workspace = Workspace::new();
    for name in ["sealgrade.toml", "records/signing.key", "policies/letter.toml", "listings"] {
        assert!(workspace.home().join(name).exists(), "{name}");
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            fs::metadata(workspace.home().join("records/signing.key")).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
    let key = workspace.key();
    assert!(key.starts_with(&format!("{ORIGIN}+")), "{key}");
    workspace.run(&["init", "--origin", ORIGIN]).exits(2).says("already exists");
    assert_eq!(workspace.key(), key);
}

#[test]
fn a_wrong_origin_leaves_nothing_behind() {
    let workspace = Workspace::uninitialised();
    workspace.run(&["init", "--origin", "my log"]).exits(2).says("--origin");
    assert_eq!(fs::read_dir(workspace.home()).unwrap().count(), 0);
    workspace.run(&["probe"]).exits(2).says("sealgrade init");
}

#[test]
fn the_key_may_come_from_the_environment_and_is_never_echoed() {
    let (workspace, other) = (Workspace::new(), Workspace::new());
    let (key, file) = (workspace.key(), workspace.home().join("records/signing.key"));
    let secret = fs::read_to_string(&file).unwrap();
    fs::remove_file(file).unwrap();
    workspace.run(&["publish", "--out", "site"]).exits(2).says("SEALGRADE_SIGNING_KEY");

    let with = |secret: &str| Run::of(workspace.sealgrade(&["key"]).env("SEALGRADE_SIGNING_KEY", secret));
    assert_eq!(with(&format!(" {secret}\r\n")).succeeds().stdout.trim(), key);
    let others = fs::read_to_string(other.home().join("records/signing.key")).unwrap();
    for (wrong, says) in
        [(&others[..], "not this log's"), (&secret[..secret.len() - 3], "copy the whole key"), (&key, "cannot sign")]
    {
        let run = with(wrong).exits(2).says(says);
        assert!(
            !run.stderr.contains(&secret[secret.len() - 30..secret.len() - 10]) && !run.stderr.contains(others.trim())
        );
    }
}

#[test]
fn a_wrong_setting_is_shown_where_it_stands() {
    let workspace = Workspace::new();
    let settings = fs::read_to_string(workspace.home().join("sealgrade.toml")).unwrap();
    workspace.write("workspace/sealgrade.toml", settings.replace("network = \"loopback\"", "network = \"lan\""));
    workspace.run(&["probe"]).exits(2).says("sealgrade.toml:6").says("\"public\" or \"loopback\"");
}

#[test]
fn the_demo_shows_every_letter_and_names_the_altered_record() {
    let workspace = Workspace::uninitialised();
    let run = workspace.run_outside(&["demo", "--out", "demo"]).succeeds().says("was changed after it was sealed");
    let cards = run.stdout.lines().filter(|line| line.contains(": Send an email"));
    assert_eq!(
        cards.filter_map(|line| line.split_whitespace().next()).collect::<Vec<_>>(),
        ["A+", "A", "B+", "B", "C", "D", "F"]
    );
    let key = workspace.run_outside(&["-C", "demo", "key"]).succeeds().stdout;
    Run::of(workspace.command("sealgrade-verify").args(["demo/site", "--key", &key])).succeeds().says("7 cards");
}
