use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::commands::{asked_since, file, host, keyed_vendor, listing, probed, serve};
use crate::support::{Reply, Run, Server, Workspace, files_under, scanned};

fn mirror(workspace: &Workspace, server: &Server, flags: &[&str]) -> Run {
    workspace.run_outside(&[&["mirror", &server.url("/grades"), "--out", "copy"], flags].concat())
}

fn content(folder: PathBuf) -> Vec<(PathBuf, Vec<u8>)> {
    let read = |file: PathBuf| (file.strip_prefix(&folder).unwrap().to_owned(), fs::read(&file).unwrap());
    files_under(&folder).into_iter().map(read).collect()
}

#[test]
fn a_whole_copy_verifies_and_follows_the_site() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.publish("site");
    let server = host(&workspace);
    mirror(&workspace, &server, &[]).succeeds().says("no signature was checked");
    workspace.verify("copy", &[]).succeeds();

    workspace.admit("other", &listing("other", &vendor));
    workspace.probe();
    workspace.run(&["delist", "acme", "--reason", "gone"]).succeeds();
    workspace.run(&["key", "--rotate"]).succeeds();
    workspace.publish("site");
    let run = mirror(&workspace, &server, &["--key", &workspace.key(), "--card", "other"]);
    assert_eq!(run.succeeds().says("the whole release").stderr, "");
    workspace.verify("copy", &[]).succeeds();
    assert!(!workspace.path("copy/cards/acme.json").exists());

    let earlier = server.requests().len();
    mirror(&workspace, &server, &[]).succeeds();
    assert_eq!(asked_since(&server, earlier), ["checkpoint"]);
}

#[test]
fn a_copy_that_was_rendered_gets_the_new_pages() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.publish("site");
    let server = host(&workspace);
    mirror(&workspace, &server, &[]).succeeds();
    workspace.run_outside(&["render", "copy"]).succeeds();
    workspace.write("copy/CNAME", "copy.example");

    workspace.run(&["delist", "acme", "--reason", "gone"]).succeeds();
    workspace.publish("site");
    mirror(&workspace, &server, &[]).succeeds();
    workspace.write("site/CNAME", "copy.example");
    assert!(content(workspace.path("copy")) == content(workspace.path("site")));
}

#[test]
fn a_download_waits_as_long_as_it_is_told_to_or_says_that_it_will_not() {
    let workspace = probed(&keyed_vendor());
    let (server, folder, asked) = (host(&workspace), workspace.publish("site").folder, AtomicUsize::new(0));
    server.route_with("GET /grades/release.json", move |request| match asked.fetch_add(1, SeqCst) {
        0 => Reply::empty(429).header("Retry-After", "2"),
        1 => file(&folder, &request.path),
        _ => Reply::empty(503).header("Retry-After", "3600"),
    });
    mirror(&workspace, &server, &[]).succeeds();
    let asked = server.requests_to("GET /grades/release.json");
    assert!(asked[1].arrived.duration_since(asked[0].arrived).as_secs() >= 2);

    workspace.publish("site");
    mirror(&workspace, &server, &[]).exits(2).says("asks for a wait of 3600 s");
    assert_eq!(server.requests_to("GET /grades/release.json").len(), 3);
}

#[test]
fn a_copy_holds_the_scans_and_refuses_a_changed_one() {
    let workspace = scanned::market();
    workspace.publish("site");
    let server = host(&workspace);
    let scan = fs::read_to_string(workspace.path("site/scans/good.json")).unwrap();
    workspace.write("site/scans/good.json", scan.replace(r#""score":67"#, r#""score":99"#));
    for flags in [&["--card", "good"][..], &[]] {
        mirror(&workspace, &server, flags).exits(1).says("scans/good.json");
    }
    workspace.write("site/scans/good.json", &scan);

    mirror(&workspace, &server, &["--card", "good"]).succeeds();
    workspace.verify("copy", &["--card", "good"]).succeeds();
    assert_eq!(content(workspace.path("copy/scans")), [("good.json".into(), scan.into_bytes())]);

    mirror(&workspace, &server, &[]).succeeds();
    workspace.verify("copy", &[]).succeeds();
    workspace.run_outside(&["render", "copy"]).succeeds();
    assert!(content(workspace.path("copy")) == content(workspace.path("site")));
}

#[test]
fn a_partial_copy_keeps_each_of_its_cards_checkable() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    for slug in ["second", "third"] {
        workspace.admit(slug, &listing(slug, &vendor));
    }
    workspace.probe();
    workspace.publish("site");
    let server = host(&workspace);
    mirror(&workspace, &server, &["--card", "acme"]).succeeds();
    workspace.publish("site");
    mirror(&workspace, &server, &["--card", "Second", "--key", &workspace.key()]).succeeds().says("(acme, second)");
    mirror(&workspace, &server, &["--card", "nobody"]).exits(1).says("no card for nobody");
    for slug in ["acme", "second"] {
        workspace.verify("copy", &["--card", slug]).succeeds();
    }
    assert!(server.requests_to("GET /grades/cards/third.json").is_empty());

    workspace.run(&["delist", "acme", "--reason", "gone"]).succeeds();
    workspace.publish("site");
    mirror(&workspace, &server, &["--card", "second"]).succeeds().says("no longer has a card for acme");
    mirror(&workspace, &server, &[]).succeeds();
    workspace.verify("copy", &[]).succeeds();
}

#[test]
fn one_card_is_copied_from_its_proof_and_no_segment() {
    let (vendor, workspace) = (keyed_vendor(), scanned::market());
    workspace.publish("site");
    workspace.admit("later", &listing("later", &vendor));
    workspace.run(&["probe", "later"]).succeeds();
    workspace.publish("site");
    let server = host(&workspace);
    mirror(&workspace, &server, &["--card", "good", "--key", &workspace.key()]).succeeds();
    assert!(server.requests_to("GET /grades/log/*").is_empty());
    let report = workspace.verify("copy", &["--card", "good", "--json"]).succeeds().json();
    assert_eq!(report["scorecards"]["manifest"]["score"], 67);

    let read = |path: &str| fs::read_to_string(workspace.path("site").join(path)).unwrap();
    for (path, text, why) in [
        ("proofs/good.json", read("proofs/good.json").replace("\"status\":401", "\"status\":200"), "changed after"),
        ("proofs/good.json", read("proofs/poor.json"), "it is for poor, not good"),
        (
            "proofs/last.record.json",
            read("proofs/last.record.json").replace("\"intake\":false", "\"intake\":true"),
            "signed log",
        ),
    ] {
        let (server, honest) = (host(&workspace), read(path));
        server.route(&format!("GET /grades/{path}"), Reply::text(200, &text));
        workspace.run_outside(&["mirror", &server.url("/grades"), "--out", "new", "--card", "good"]).exits(1).says(why);
        workspace.write(&format!("copy/{path}"), text);
        workspace.verify("copy", &["--card", "good"]).exits(1).says(path).says(why);
        workspace.write(&format!("copy/{path}"), honest);
    }
}

#[test]
fn full_segments_and_tiles_are_fetched_once_whether_packed_or_not() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    for number in 0..280 {
        workspace.write(&format!("many/v{number}.toml"), listing(&format!("v{number}"), &vendor));
    }
    workspace.run(&["admit", "many"]).succeeds();
    workspace.probe();
    workspace.publish("site");
    let server = host(&workspace);
    mirror(&workspace, &server, &[]).succeeds();
    workspace.publish("site");
    let earlier = server.requests().len();
    mirror(&workspace, &server, &[]).succeeds();
    workspace.verify("copy", &[]).succeeds();
    let mut asked = asked_since(&server, earlier);
    asked.retain(|path| path.starts_with("log/") || path.starts_with("tile/") && !path.contains(".p/"));
    assert_eq!(asked, ["log/00000001.jsonl"]);

    // Damage the file without giving it a newer modification time.
    let segment = fs::File::options().write(true).open(workspace.path("copy/log/00000000.jsonl")).unwrap();
    segment.set_len(9).and_then(|()| segment.set_modified(std::time::UNIX_EPOCH)).unwrap();
    mirror(&workspace, &server, &[]).succeeds();
    workspace.verify("copy", &[]).succeeds();

    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(&fs::read(workspace.path("site/log/00000000.jsonl")).unwrap()).unwrap();
    let packed = Reply::bytes(200, "application/gzip", packer.finish().unwrap());
    let hosts = [
        (Reply::empty(404), packed.clone()),
        (Reply::empty(403), packed.clone().header("Content-Encoding", "gzip")),
        (Reply::html(200, "Not found"), packed),
    ];
    for (plain, packed) in hosts {
        fs::remove_dir_all(workspace.path("copy")).unwrap();
        server
            .route("GET /grades/log/00000000.jsonl", plain.clone())
            .route("GET /grades/log/00000000.jsonl.gz", packed);
        // With no proofs, as from a release of 0.1.0, a card's records come from the segments.
        server.route("GET /grades/proofs/*", plain);
        mirror(&workspace, &server, &["--card", "v0"]).succeeds();
        workspace.verify("copy", &["--card", "v0"]).succeeds();
        assert!(workspace.path("copy/log").exists());
        assert!(files_under(workspace.path("copy/tile")).len() < 8);
    }
}

#[test]
fn a_log_that_does_not_extend_the_copy_is_refused() {
    let vendor = keyed_vendor();
    let (workspace, fork) = (probed(&vendor), probed(&vendor));
    let older = workspace.publish("older");
    workspace.publish("site");
    fork.probe();
    let forked = fork.publish("site");
    for flags in [&["--card", "acme"][..], &[]] {
        let server = host(&workspace);
        mirror(&workspace, &server, flags).succeeds();
        let before = content(workspace.path("copy"));
        for other in [&older, &forked] {
            serve(&server, other.folder.clone());
            mirror(&workspace, &server, flags).exits(1).says("does not extend the copy's");
            assert!(content(workspace.path("copy")) == before);
        }
    }
    let server = host(&fork);
    mirror(&fork, &server, &["--key", &workspace.key()]).exits(1).says("no signature by the key");
    assert!(server.requests_to("GET /grades/log/*").is_empty() && !fork.path("copy").exists());
}

#[test]
fn a_hostile_site_changes_nothing() {
    let workspace = probed(&keyed_vendor());
    workspace.publish("site");
    let edited = |path: &str, old: &str, new: &str| {
        Reply::text(200, &fs::read_to_string(workspace.path("site").join(path)).unwrap().replace(old, new))
    };
    let endless = Reply::raw(|stream| {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        loop {
            stream.write_all(&[b'a'; 4096])?;
        }
    });
    let size = fs::read_to_string(workspace.path("site/checkpoint")).unwrap().lines().nth(1).unwrap().to_owned();
    let cases = [
        ("checkpoint", endless.clone(), 1, "larger than the limit"),
        ("checkpoint", Reply::html(200, "\u{1b}[2J"), 1, "line 1 of the checkpoint"),
        ("checkpoint", edited("checkpoint", &format!("\n{size}\n"), &format!("\n{}\n", u64::MAX)), 1, "is missing"),
        ("checkpoint", Reply::empty(404), 2, "there is no release at"),
        ("checkpoint", Reply::redirect(302, "checkpoint"), 2, "redirects more than"),
        ("release.json", edited("release.json", "\"acme\"", "\"../../escaped\""), 1, "cannot read it"),
        ("cards/acme.json", edited("cards/acme.json", "\"B+\"", "\"A+\""), 1, "cards/acme.json"),
        ("tile/*", endless.clone(), 1, "larger than the limit"),
        ("policies/*", endless, 1, "larger than the limit"),
        ("log/*", edited("log/00000000.jsonl", "Acme", "Acne"), 1, "log/00000000.jsonl"),
        ("index.json", Reply::empty(401), 2, "answered 401"),
    ];
    for (path, reply, code, why) in cases {
        let server = host(&workspace);
        server.route(&format!("GET /grades/{path}"), reply);
        assert!(!mirror(&workspace, &server, &[]).exits(code).says(why).stderr.contains('\u{1b}'));
        for left in ["copy", ".copy.publishing", "escaped.json"] {
            assert!(!workspace.path(left).exists(), "{path}: {left}");
        }
    }
}

#[test]
fn a_site_that_moves_stumbles_or_is_published_again_is_still_copied() {
    let workspace = probed(&keyed_vendor());
    let (first, second) = (workspace.publish("first").folder, workspace.publish("second").folder);
    let (server, asked) = (Server::start(), AtomicUsize::new(0));
    server.route_with("GET /old/*", |request| Reply::redirect(301, &request.path.replace("/old/", "/grades/")));
    server.route_with("GET /grades/*", move |request| match asked.fetch_add(1, SeqCst) {
        0 => Reply::empty(503),
        1 | 2 => file(&first, &request.path),
        _ => file(&second, &request.path),
    });
    workspace.run_outside(&["mirror", &server.url("/old/"), "--out", "copy"]).succeeds();
    workspace.verify("copy", &["--since", "second"]).succeeds();
}

#[test]
#[cfg(unix)]
fn a_folder_that_is_in_use_or_holds_something_else_is_left_alone() {
    let workspace = probed(&keyed_vendor());
    workspace.publish("site");
    let server = host(&workspace);
    workspace.write("copy/notes.txt", "keep");
    mirror(&workspace, &server, &[]).exits(2).says("holds notes.txt and no release");
    fs::remove_file(workspace.path("copy/notes.txt")).unwrap();
    let held = fs::File::open(workspace.path("copy")).unwrap();
    held.lock().unwrap();
    mirror(&workspace, &server, &[]).exits(2).says("another command is writing");
    assert!(server.requests().is_empty());
}
