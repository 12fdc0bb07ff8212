use std::fs;

use crate::site::{market, read, vendor};
use crate::support::Workspace;

#[test]
fn check_refuses_any_file_that_the_log_does_not_give_and_render_restores_it() {
    let workspace = market(&vendor());
    workspace.set("base_url", "https://grades.example/");
    let (release, key) = (workspace.publish_offline("site"), workspace.key());
    let check = || workspace.run_outside(&["render", "--check", "site", "--key", &key]);
    check().succeeds();

    let changed = [
        ("cards/gated.html", read(&release, "cards/open.html")),
        ("cards/gated.svg", read(&release, "cards/open.svg")),
        ("list.js", read(&release, "list.js") + "\nalert(1)"),
        ("schemas/twin.json", "{}".to_owned()),
        ("proofs/gated.json", read(&release, "proofs/open.json")),
        ("index.csv", String::new()),
    ];
    let cases = changed.into_iter().map(|(path, text)| (path, Some(text)));
    for (path, text) in cases.chain([("cards/down.html", None), ("feed.xml", None)]) {
        let (file, before) = (release.folder.join(path), read(&release, path));
        text.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text)).unwrap();
        check().exits(1).says(path);
        workspace.run_outside(&["render", "site"]).succeeds();
        assert_eq!(read(&release, path), before);
    }
    for path in ["cards/fake.html", "cards/fake.svg", "extra/deep/page.html", ".git/cards/gated.html", ".hidden.html"] {
        let file = workspace.write(&format!("site/{path}"), "A+");
        check().exits(1).says(path);
        workspace.run_outside(&["render", "site"]).succeeds().says(path);
        fs::remove_file(file).expect("render deletes nothing");
    }
    workspace.write("site/CNAME/cards/gated.html", "A+");
    check().exits(1).says("CNAME/cards/gated.html");
    fs::remove_dir_all(release.folder.join("CNAME")).unwrap();
    let signatures = read(&release, "proofs/all.signatures.json");
    workspace.write("site/proofs/all.signatures.json", signatures.replace("\"gated\":\"", "\"gated\":\"A"));
    check().exits(1).says("the card gated is not signed").says("1 fault");
    workspace.write("site/proofs/all.signatures.json", signatures);
    workspace.write("site/CNAME", "grades.example");
    check().succeeds();
}

#[test]
fn no_page_is_made_from_a_release_that_does_not_verify() {
    let workspace = market(&vendor());
    let release = workspace.publish("site");
    workspace.run_outside(&["render", "--check", "site", "--key", &Workspace::new().key()]).exits(1).says("Refused");
    workspace.run_outside(&["render", "--check", "site"]).succeeds().says("No signature was checked");
    workspace.run_outside(&["render", "nowhere"]).exits(2).says("nowhere");

    fs::remove_file(release.folder.join("index.html")).unwrap();
    workspace.write("site/cards/gated.json", read(&release, "cards/gated.json").replace("\"D\"", "\"A\""));
    workspace.run_outside(&["render", "site"]).exits(1).says("gated.json");
    assert!(!release.folder.join("index.html").exists());
}
