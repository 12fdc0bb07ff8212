//! The verifier for JavaScript, as `verifier/js/build` packs it. It is installed outside the checkout, and must give the native
//! program's verdict on every proof, in Node and in Chromium.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::forged_proofs::{forged, resaved};
use crate::support::{Run, Serving, Workspace, checkout, files_under, scanned};

const MARKUP: &str = r#""></option></title><img src=x onerror=alert(1)><script>alert(2)</script>"#;

#[test]
#[ignore = "needs verifier/js/build to have run, chromium on PATH, and the Node packages that tests/interop/install sets up"]
fn the_package_and_the_page_give_the_native_verdicts() {
    let workspace = installed();
    let read = |slug: &str| fs::read(workspace.path(&format!("site/proofs/{slug}.json"))).unwrap();
    let (key, stranger, policy) = (workspace.key(), Workspace::new().key(), format!("sha256:{}", "0".repeat(64)));
    let mut files: Vec<_> = ["good", "twin", "poor", "plain", "hostile"].map(|slug| (slug, read(slug))).into();
    files.extend(resaved(&read("good")));
    files.extend(forged(&read("plain"), &read("hostile")).into_iter().map(|(name, file, _)| (name, file)));
    files.push(("too large", vec![b' '; 17 << 20]));
    let case = |name: &str, file: &[u8], key: &str, flags: &[&str], options: Value| {
        let (file, mut command) =
            (workspace.write(&format!("cases/{name}"), file), workspace.command("sealgrade-verify"));
        let native = Run::of(command.args(["--json", "--proof", &file, "--key", key]).args(flags)).json();
        json!({"name": name, "file": file, "key": key, "options": options, "native": native})
    };
    let mut cases: Vec<_> = files.iter().map(|(name, file)| case(name, file, &key, &[], json!({}))).collect();
    cases.extend([
        case("another key", &read("plain"), &stranger, &[], json!({})),
        case("an absent witness", &read("plain"), &key, &["--witness", &stranger], json!({"witnesses": [stranger]})),
        case("another policy", &read("plain"), &key, &["--policy", &policy], json!({"policies": [policy]})),
        case("young enough", &read("plain"), &key, &["--max-age", "1d"], json!({"maxAge": 86_400})),
    ]);
    assert_eq!(cases.iter().filter(|case| case["native"]["ok"] == true).count(), 10);
    workspace.write("cases.json", json!(cases).to_string());
    fs::copy(built("verify.html"), workspace.path("site/verify.html")).unwrap();
    fs::copy(workspace.path("app/node_modules/sealgrade-verify/index.js"), workspace.path("site/package.js")).unwrap();
    let script = checkout("tests/interop/servers/browser/verifying.js");
    Run::of(Command::new("node").arg(script).arg(workspace.path("site"))).succeeds();
}

#[test]
#[ignore = "needs verifier/js/build to have run, and the Node packages that tests/interop/install sets up"]
fn the_documented_consumer_passes_the_type_checker_and_shows_only_what_verifies() {
    let (workspace, consumer) = (installed(), fs::read_to_string(checkout("examples/letter.mjs")).unwrap());
    assert!(include_str!("../../docs/guides/other-sites.md").contains(&consumer) && consumer.lines().count() <= 10);
    workspace.write("app/letter.mjs", &consumer);
    workspace.write("app/node.d.ts", "declare const process: { argv: string[] };");
    let mut tsc = Command::new(checkout("tests/interop/servers/node_modules/.bin/tsc"));
    tsc.args("--allowJs --checkJs --strict --noEmit --module nodenext --target es2022 letter.mjs node.d.ts".split(' '));
    Run::of(tsc.current_dir(workspace.path("app"))).succeeds();

    let server = Serving::start(workspace.sealgrade(&["serve", "site"]));
    let show = |slug: &str| {
        Run::of(Command::new("node").arg(workspace.path("app/letter.mjs")).args([&server.url, slug, &workspace.key()]))
    };
    show("plain").succeeds().says("plain B+ fresh");
    fs::copy(workspace.path("site/proofs/good.json"), workspace.path("site/proofs/poor.json")).unwrap();
    show("poor").exits(1).says("the proof of good");
    let changed = fs::read_to_string(workspace.path("site/proofs/plain.json"))
        .unwrap()
        .replace("\"status\":401", "\"status\":200");
    workspace.write("site/proofs/plain.json", changed);
    show("plain").exits(1).says("changed after it was sealed");
}

#[test]
#[ignore = "needs verifier/js/build to have run"]
fn the_page_is_under_a_megabyte_gzipped() {
    let page = fs::read(built("verify.html")).unwrap();
    assert!(crate::auditing::gzip(&page).len() < 1_000_000);
}

/// A published workspace, with the package installed in `app/`. The listing `hostile` is of a later release than the rest.
fn installed() -> Workspace {
    let (workspace, site) = (scanned::market(), scanned::good_site(MARKUP));
    workspace.publish("site");
    workspace.admit(
        "hostile",
        &scanned::listing("hostile", &site, &["manifest"]).replace("\"Acme\"", &format!("'{MARKUP}'")),
    );
    workspace.run(&["probe", "hostile"]).succeeds();
    workspace.publish("site");
    workspace.write("app/package.json", "{}");
    let package =
        files_under(built("")).into_iter().find(|file| file.extension().is_some_and(|ending| ending == "tgz"));
    let mut npm = Command::new("npm");
    npm.args(["install", "--offline", "--no-audit", "--no-fund"]).arg(package.expect("run verifier/js/build"));
    Run::of(npm.current_dir(workspace.path("app"))).succeeds();
    workspace
}

fn built(name: &str) -> PathBuf {
    checkout("target/js").join(name)
}
