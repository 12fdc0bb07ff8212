//! Commands preserve the operator's own files in a release's folder and the folder's modes, and keep the store private.

use std::fs;

use sealgrade_log::Digest;

use crate::commands::{keyed_vendor, listing, probed};
use crate::support::{Workspace, files_under, scanned};

const OWN: [&str; 9] = [
    "jobs/engineer.html",
    "cards/logo.svg",
    "cards/extra/notes.txt",
    "listings/draft.toml",
    "list/7.html",
    "scans/about.html",
    "sitemaps/news.xml",
    "assets/deep/photo.jpg",
    "robots.txt",
];

fn names_in(workspace: &Workspace, folder: &str) -> Vec<String> {
    let name = |file: std::path::PathBuf| file.strip_prefix(workspace.path(folder)).unwrap().display().to_string();
    files_under(workspace.path(folder)).into_iter().map(name).collect()
}

#[test]
fn publish_deletes_all_that_it_wrote_and_nothing_else() {
    // A copy of the folder may have left the hidden list of pages out.
    for has_list in [true, false] {
        let (site, workspace) = (scanned::good_site("Acme"), Workspace::new());
        workspace.admit("acme", &format!("job_key = 'send'\n{}", scanned::listing("acme", &site, &["manifest"])));
        workspace.probe();
        workspace.publish("site");
        OWN.iter().for_each(|name| drop(workspace.write(&format!("site/{name}"), name)));
        fs::create_dir(workspace.path("site/jobs/empty")).unwrap();
        if !has_list {
            fs::remove_file(workspace.path("site/.sealgrade-pages")).unwrap();
        }
        let before = names_in(&workspace, "site");

        workspace.run(&["delist", "acme", "--reason", "It closed"]).succeeds();
        workspace.verify(workspace.publish("site"), &[]).succeeds();
        workspace.publish("clean");
        let (mut after, mut clean) = (names_in(&workspace, "site"), names_in(&workspace, "clean"));
        for name in OWN {
            assert_eq!(fs::read_to_string(workspace.path("site").join(name)).unwrap(), name);
        }
        // The log grew between the two releases, so their tiles differ. The verifier has already checked the tiles.
        after.retain(|name| !OWN.contains(&name.as_str()) && !name.starts_with("tile/"));
        clean.retain(|name| !name.starts_with("tile/"));
        assert_eq!(after, clean);
        assert!(before.iter().filter(|name| !clean.contains(name)).count() >= OWN.len() + 4);
        assert!(workspace.path("site/jobs/empty").is_dir());
    }
}

#[test]
fn a_file_that_can_neither_stay_nor_go_stops_publish_and_is_named() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.publish("site");
    workspace.run(&["backup", "--out", "backup"]).succeeds();
    let [store, key] = ["backup", "workspace/records/signing.key"].map(|name| fs::read(workspace.path(name)).unwrap());
    let body = format!(".bodies/{}", Digest::of(b"mine").hex());
    let cases: [(_, &[u8], _); 9] = [
        ("log/notes.txt", b"mine", "the verifier refuses"),
        ("policies/privacy.html", b"mine", "the verifier refuses"),
        ("tile/floor.png", b"mine", "the verifier refuses"),
        ("cards/mine.json", b"mine", "the verifier refuses"),
        ("index.html.gz", b"mine", "with old letters"),
        ("old/grades.db", &store, "would be published"),
        (&body, b"mine", "would be published"),
        (".key", &key, "would be published"),
        ("jobs/send.html", b"mine", "needs that name"),
    ];
    workspace.admit("acme", &format!("job_key = 'send'\n{}", listing("acme", &vendor)));
    workspace.probe();
    let checkpoint = fs::read(workspace.path("site/checkpoint")).unwrap();
    for (name, content, why) in cases {
        let file = workspace.write(&format!("site/{name}"), content);
        workspace.run(&["publish", "--out", "site"]).exits(2).says(name).says(why);
        assert!(
            fs::read(&file).unwrap() == content && fs::read(workspace.path("site/checkpoint")).unwrap() == checkpoint
        );
        fs::remove_file(file).unwrap();
    }
    workspace.verify(workspace.publish("site"), &[]).succeeds();
    workspace.write("fresh/.nojekyll", "\n");
    assert_eq!(
        workspace.publish("fresh").records_of("release").len(),
        3,
        "a publish that was refused sealed a release"
    );
}

#[test]
fn thousands_of_unprobed_listings_with_scorecards_give_a_release_that_verifies_and_restores() {
    let (site, workspace) = (scanned::poor_site(), Workspace::new());
    for number in 0..3500 {
        let listing =
            scanned::listing(&format!("v{number}"), &site, &["manifest", "discoverability", "site", "signup"]);
        workspace.write(&format!("many/v{number}.toml"), listing);
    }
    workspace.run(&["admit", "many"]).succeeds();
    let report = workspace.verify(workspace.publish("site"), &["--json"]).succeeds().json();
    assert!(report["unchecked_files"].as_u64().unwrap() > 10_000 + 4 * report["records"].as_u64().unwrap());
    workspace.run_outside(&["-C", "heir", "restore", "site", "--key", &workspace.key()]).succeeds();
}

#[cfg(unix)]
mod modes {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;
    use crate::support::ORIGIN;

    fn mode(workspace: &Workspace, name: &str) -> u32 {
        fs::metadata(workspace.path(name)).unwrap().permissions().mode() & 0o777
    }

    fn set_mode(workspace: &Workspace, name: &str, mode: u32) {
        fs::create_dir_all(workspace.path(name)).unwrap();
        fs::set_permissions(workspace.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn publish_keeps_the_mode_of_each_folder() {
        let workspace = probed(&keyed_vendor());
        set_mode(&workspace, "site", 0o700);
        workspace.publish("site");
        set_mode(&workspace, "site/cards", 0o750);
        set_mode(&workspace, "site/drafts", 0o710);
        workspace.write("site/drafts/one", "");
        workspace.publish("site");
        assert_eq!(["site", "site/cards", "site/drafts"].map(|name| mode(&workspace, name)), [0o700, 0o750, 0o710]);
    }

    #[test]
    fn nothing_private_is_written_into_a_release_by_any_path() {
        let workspace = probed(&keyed_vendor());
        let before = files_under(workspace.publish("site"));
        symlink(workspace.path("site/cards"), workspace.path("link")).unwrap();
        for place in ["site/", "site/new/deep", "link", "link/new", "link/../new", "missing/../site/new"] {
            let commands: [&[&str]; 3] = [
                &["-C", "workspace", "backup", "--out", place],
                &["-C", "workspace", "evidence", "--out", place],
                &["-C", place, "init", "--origin", ORIGIN],
            ];
            commands.iter().for_each(|command| drop(workspace.run_outside(command).exits(2).says("holds a release")));
        }
        assert_eq!(files_under(workspace.path("site")), before);

        set_mode(&workspace, "open", 0o755);
        workspace.run(&["evidence", "--out", "site/../open"]).succeeds();
        assert_eq!(mode(&workspace, files_under(workspace.path("open"))[0].to_str().unwrap()), 0o600);
    }

    #[test]
    fn the_store_is_private_in_a_folder_that_was_there_before() {
        let first = probed(&keyed_vendor());
        let (site, key) = (first.publish("site").folder.display().to_string(), first.key());
        for command in [&["init", "--origin", ORIGIN][..], &["restore", &site, "--key", &key]] {
            let workspace = Workspace::uninitialised();
            set_mode(&workspace, "workspace/records", 0o755);
            workspace.run(command).succeeds();
            let modes = ["workspace/records", "workspace/records/store.sqlite"].map(|name| mode(&workspace, name));
            assert_eq!(modes, [0o700, 0o600]);
        }
        set_mode(&first, "workspace/records", 0o755);
        first.run(&["doctor"]).exits(1).says("FAILED  private");
        first.probe();
        first.run(&["doctor"]).succeeds();
    }
}
