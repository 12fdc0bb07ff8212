//! A file as people, editors and git really save it gives the same result as the clean file, or else an error that
//! names the cause.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::commands::{keyed_vendor, probed};
use crate::support::{Reply, Run, Server, Workspace, files_under, http_listing, scanned};

type Save = fn(&str) -> Vec<u8>;
type Resave = fn(&[u8]) -> Vec<u8>;

const BOM: &str = "\u{feff}";
const HARMLESS: [Save; 3] = [
    |text| format!("{BOM}{}\r\n", text.replace('\n', " \r\n")).into(),
    |text| format!("{BOM}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
    |text| format!("{BOM}{}", text.trim_end()).encode_utf16().flat_map(u16::to_be_bytes).collect(),
];
const BREAKING: [(Save, &str); 6] = [
    (|text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(), "save the file as UTF-8"),
    (|text| text.replacen(" = ", " =\u{a0}", 1).into(), "no-break"),
    (|text| text.replacen("= \"", "= \u{201c}", 1).into(), "curly quotes"),
    (|text| format!("```toml\n{text}```\n").into(), "code fence"),
    (|text| text.replace('\n', "\r").into(), "lone carriage return"),
    (|text| [b"# caf\xe9\n", text.as_bytes()].concat(), "save the file as UTF-8"),
];
const OUTSIDE: &str = "[lookups]\ngithub = \" HTTP://LocalHost:1 \"\n\n[judge]\napi = \"openai\"\n\
    url = \"http://localhost:1\"\nmodel = \"modèle\"\ninput_price = 1\noutput_price = 0.5\n";

#[test]
fn a_toml_file_reads_alike_however_it_was_saved_or_the_cause_is_named() {
    let workspace = Workspace::new();
    let settings = fs::read_to_string(workspace.home().join("sealgrade.toml")).unwrap() + OUTSIDE;
    let listing = http_listing("acme", "POST", "http://localhost:1/send").replace("Acme", "Acmé");
    let cases: [(&str, &str, &[&str]); 4] = [
        ("listing.toml", &listing, &["admit", "--dry-run", "listing.toml"]),
        ("policy.toml", include_str!("../../policies/letter.toml"), &["policy", "check", "policy.toml"]),
        ("policy.toml", include_str!("../../policies/scorecards/site.toml"), &["policy", "check", "policy.toml"]),
        ("workspace/sealgrade.toml", &settings, &["key"]),
    ];
    for (file, text, args) in cases {
        let run = |bytes: Vec<u8>| {
            workspace.write(file, bytes);
            workspace.run(args)
        };
        let clean = run(text.into()).succeeds().stdout;
        for save in HARMLESS {
            assert_eq!(run(save(text)).succeeds().stdout, clean, "{file}");
        }
        for (save, cause) in BREAKING {
            assert_ne!(run(save(text)).says(cause).code, Some(0), "{file}: {cause}");
        }
    }
}

#[test]
fn a_scan_refuses_a_misspelt_setting_rather_than_go_without_it() {
    let (workspace, site) = (Workspace::uninitialised(), Server::start());
    let cases = [
        ("[lookups]", "[Lookups]", "write `lookups`"),
        ("[judge]", "[jugde]", "unknown field `jugde`"),
        ("github", "GitHub", "write `github`"),
        ("\"openai\"", "\"OpenAI \"", "write `openai`"),
        ("modèle", "C:\\models", "backslash"),
    ];
    for (clean, typed, mend) in cases {
        workspace.write("workspace/sealgrade.toml", OUTSIDE.replace(clean, typed));
        workspace.run(&["scan", &site.url("/"), "--loopback"]).exits(2).says(mend);
    }
    assert!(site.requests().is_empty());
}

#[test]
fn a_key_reads_alike_however_it_was_saved_or_pasted() {
    let workspace = Workspace::new();
    let (key, file) = (workspace.key(), "workspace/records/signing.key");
    let secret = fs::read_to_string(workspace.path(file)).unwrap();
    for save in HARMLESS {
        workspace.write(file, save(&secret));
        workspace.publish("site");
    }
    fs::remove_file(workspace.path(file)).unwrap();
    for (before, after) in [(BOM, "\r\n"), (" \"", "\"\n"), ("'", "'"), ("\u{200b}", "\u{a0}")] {
        let pasted = |key: &str| format!("{before}{}{after}", key.trim());
        Run::of(workspace.sealgrade(&["publish", "--out", "site"]).env("SEALGRADE_SIGNING_KEY", pasted(&secret)))
            .succeeds();
        Run::of(workspace.command("sealgrade-verify").args(["site", "--key", &pasted(&key)])).succeeds();
    }
}

#[test]
fn imported_yaml_names_what_pasting_did_to_it() {
    let workspace = Workspace::uninitialised();
    for (text, cause) in [("schema_version:\u{a0}1\n", "no-break"), ("```yaml\na: 1\n```\n", "code fence")] {
        let file = workspace.write("in.yaml", text);
        workspace.run_outside(&["import", "sourcey", &file, "--out", "out"]).exits(1).says(cause);
    }
}

#[test]
fn a_resaved_release_is_refused_with_that_cause_by_all_that_read_one() {
    let (workspace, site, host) = (Workspace::new(), scanned::poor_site(), Server::start());
    workspace.admit("acme", &scanned::listing("acme", &site, &["manifest"]));
    workspace.probe();
    // Verify with the key from before a rotation, so that checking the checkpoint's signature needs `release.json`.
    let key = workspace.key();
    workspace.run(&["key", "--rotate"]).succeeds();
    let (folder, url) = (workspace.publish("site").folder, host.url("/"));
    let served = folder.clone();
    host.route_with("GET /*", move |request| {
        fs::read(served.join(&request.path[1..]))
            .map_or(Reply::empty(404), |file| Reply::bytes(200, "text/plain", file))
    });
    let first_in = |name| files_under(folder.join(name))[0].strip_prefix(&folder).unwrap().to_str().unwrap().to_owned();
    let (log, tile, policy) = (first_in("log"), first_in("tile"), first_in("policies"));

    let crlf: Resave = |file| file.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]);
    let resaves: [(Resave, &str); 3] = [
        (crlf, "CRLF"),
        (|file| [BOM.as_bytes(), file].concat(), "byte-order mark"),
        (|file| [file, b"\n"].concat(), "final newline"),
    ];
    let readers: [(&str, &[&str]); 5] = [
        ("sealgrade-verify", &["site"]),
        ("sealgrade", &["mirror", &url, "--out", "copy"]),
        ("sealgrade", &["-C", "restored", "restore", "site"]),
        ("sealgrade-verify", &["site", "--card", "acme"]),
        ("sealgrade", &["mirror", &url, "--out", "copy", "--card", "acme"]),
    ];
    let of_a_card = ["checkpoint", "release.json", "cards/acme.json", "scans/acme.json", &log, &tile, &policy];
    for (path, how_many) in of_a_card.map(|path| (path, readers.len())).into_iter().chain([("index.json", 3)]) {
        let clean = fs::read(folder.join(path)).unwrap();
        for (resave, cause) in resaves.into_iter().filter(|(resave, _)| resave(&clean) != clean) {
            fs::write(folder.join(path), resave(&clean)).unwrap();
            // Such a mark changes only the log's first record, on which one card's proof does not rest.
            // A mirror of one card fetches no segment at all.
            let how_many = if path == log { 3 + usize::from(cause != "byte-order mark") } else { how_many };
            for (program, args) in &readers[..how_many] {
                Run::of(workspace.command(program).args(*args).args(["--key", &key])).exits(1).says(cause);
            }
        }
        fs::write(folder.join(path), clean).unwrap();
    }

    workspace.write("site/site.css", crlf(&fs::read(folder.join("site.css")).unwrap()));
    workspace.run_outside(&["render", "--check", "site"]).exits(1).says("site.css").says("CRLF");
}

#[test]
fn a_release_comes_through_git_unchanged_only_by_its_attributes() {
    let workspace = probed(&keyed_vendor());
    let site = workspace.publish("site").folder;
    let git = |folder: &Path, args: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        git.args(["-c", "core.autocrlf=true", "-c", "user.name=A", "-c", "user.email=a@a.example"]);
        Run::of(git.args(args)).succeeds();
    };
    let clone = |name: &str| {
        git(&site, &["add", "--all"]);
        git(&site, &["commit", "--message", name]);
        git(&workspace.path(""), &["clone", "site", name]);
        workspace.verify(name, &[])
    };
    git(&site, &["init"]);
    clone("kept").succeeds();
    fs::remove_file(site.join(".gitattributes")).unwrap();
    clone("converted").exits(1).says("CRLF");
}
