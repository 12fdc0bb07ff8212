//! A later publish passes on the files that have not changed, and the folder is what a first publish would give.

use std::collections::BTreeMap;
use std::fs;
use std::time::SystemTime;

use crate::commands::{keyed_vendor, listing, probed};
use crate::support::keyed::serve_anyone;
use crate::support::{Workspace, files_under, scanned};

fn times(workspace: &Workspace) -> BTreeMap<String, SystemTime> {
    let site = workspace.path("site");
    let timed = |file: &std::path::PathBuf| {
        let name = file.strip_prefix(&site).unwrap().to_str().unwrap().replace('\\', "/");
        (name, fs::metadata(file).unwrap().modified().unwrap())
    };
    files_under(&site).iter().map(timed).collect()
}

/// Publishes, asserts that every file is what the log gives, and returns the listings' files that were written, but for twins.
#[track_caller]
fn publish(workspace: &Workspace) -> Vec<String> {
    let before = times(workspace);
    workspace.publish_offline("site");
    workspace.run_outside(&["render", "--check", "site", "--key", &workspace.key()]).succeeds();
    let is_a_listings = |path: &str| match path.split_once('/') {
        Some(("cards", name)) => !name.ends_with(".json"),
        Some(("proofs", name)) => name.matches('.').count() == 1,
        Some((folder, _)) => ["listings", "scans"].contains(&folder),
        None => false,
    };
    let written = times(workspace).into_iter().filter(|(path, at)| is_a_listings(path) && before.get(path) != Some(at));
    written.map(|(path, _)| path).collect()
}

#[test]
fn only_the_files_of_what_changed_are_written() {
    let (vendor, workspace) = (keyed_vendor(), scanned::market());
    workspace.admit("acme", &listing("acme", &vendor));
    workspace.run(&["probe", "acme"]).succeeds();
    let first = workspace.publish("site").twin("good")["digests"]["release"].as_str().unwrap().to_owned();
    assert_eq!(publish(&workspace), [""; 0]);

    let cases: [(&[&str], &[&str]); 4] = [
        (&["probe", "acme"], &["cards/acme.html", "proofs/acme.json"]),
        (&["pause", "acme", "--reason", "Asked"], &["cards/acme.html"]),
        (&["resume", "acme"], &["cards/acme.html"]),
        (&["pin", "good"], &["cards/good.html", "scans/good.html", "scans/good.json"]),
    ];
    for (command, written) in cases {
        workspace.run(command).succeeds();
        assert_eq!(publish(&workspace), written, "{command:?}");
    }
    serve_anyone(&vendor);
    workspace.run(&["probe", "acme"]).succeeds();
    assert_eq!(publish(&workspace), ["cards/acme.html", "cards/acme.svg", "proofs/acme.json"]);
    workspace.run(&["delist", "cardless", "--reason", "Closed"]).succeeds();
    assert!(publish(&workspace).contains(&"cards/cardless.svg".to_owned()));
    workspace.set("base_url", "https://grades.example/");
    assert!(publish(&workspace).contains(&"cards/plain.html".to_owned()));

    let (page, twin) = ["good.html", "good.json"]
        .map(|name| fs::read_to_string(workspace.path("site/cards").join(name)).unwrap())
        .into();
    assert!(page.contains(&first) && !twin.contains(&first));
}

#[test]
fn a_file_that_was_edited_moved_or_deleted_is_made_again() {
    let workspace = scanned::market();
    workspace.publish("site");
    workspace.publish("site");
    let site = workspace.path("site");
    // File times are coarse, and this must come after the publish.
    std::thread::sleep(std::time::Duration::from_millis(50));
    workspace.write("site/cards/plain.html", "A+");
    fs::remove_file(site.join("proofs/poor.json")).unwrap();
    if cfg!(unix) {
        fs::rename(site.join("scans/good.manifest.svg"), site.join("scans/poor.manifest.svg")).unwrap();
        fs::rename(site.join("proofs/good.json"), site.join("proofs/twin.json")).unwrap();
    }
    assert!(publish(&workspace).contains(&"cards/plain.html".to_owned()));
}

#[test]
#[cfg(unix)]
fn an_older_folder_that_is_moved_into_the_release_is_made_again() {
    let workspace = probed(&keyed_vendor());
    workspace.publish("older");
    workspace.run(&["pause", "acme", "--reason", "Asked"]).succeeds();
    workspace.publish("site");
    std::thread::sleep(std::time::Duration::from_millis(50));
    fs::rename(workspace.path("site/cards"), workspace.path("aside")).unwrap();
    fs::rename(workspace.path("older/cards"), workspace.path("site/cards")).unwrap();
    assert_eq!(publish(&workspace), ["cards/acme.html"]);
}

#[test]
fn a_partial_tile_stays_until_its_full_tile_exists() {
    let vendor = keyed_vendor();
    let (workspace, mut sizes) = (probed(&vendor), Vec::new());
    let tile = |size: usize| workspace.path(&format!("site/tile/0/000.p/{size}"));
    for _ in 0..3 {
        sizes.push(workspace.publish("site").records().len());
        workspace.probe();
    }
    let widest = fs::read(tile(sizes[2])).unwrap();
    sizes.iter().for_each(|size| assert_eq!(fs::read(tile(*size)).unwrap(), widest[..size * 32]));
    workspace.verify("site", &[]).succeeds();
    for (width, hashes) in [(sizes[0], vec![0; sizes[0] * 32]), (sizes[2] + 1, [&widest[..], &[0; 32]].concat())] {
        fs::write(tile(width), hashes).unwrap();
        workspace.verify("site", &[]).exits(1).says(&format!("tile/0/000.p/{width}"));
        fs::remove_file(tile(width)).unwrap();
    }

    while workspace.publish("site").records().len() < 256 {
        assert!(tile(sizes[0]).exists());
        (0..5).for_each(|_| drop(workspace.probe()));
    }
    assert!(!workspace.path("site/tile/0/000.p").exists());
    workspace.verify("site", &[]).succeeds();
}
