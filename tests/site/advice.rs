use serde_json::{Value, json};

use crate::site::page::Page;
use crate::site::{market, read, vendor};
use crate::support::Workspace;

/// The nearest better letter and its mends, such as `B+ drop_card`.
fn nearest(workspace: &Workspace, slug: &str) -> String {
    let advice = workspace.run(&["explain", slug, "--json"]).succeeds().json()["improvements"][0].clone();
    let mends = advice["changes"].as_array().into_iter().flatten().map(|change| &change["mend"]);
    [&advice["letter"]].into_iter().chain(mends).filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
}

#[test]
fn explain_and_check_and_the_card_give_the_same_advice() {
    let vendor = vendor();
    let workspace = market(&vendor);
    let release = workspace.publish("site");
    let cases = [
        ("hidden", "A+ document"),
        ("keyed", "A add_oauth add_renewal add_revocation"),
        ("carded", "B+ drop_card"),
        ("terse", "B+ type_failures"),
        ("gated", "B+ drop_sales"),
        ("none", "B+ add_interface"),
    ];
    for (slug, wanted) in cases {
        assert_eq!(nearest(&workspace, slug), wanted);
        let text = workspace.run(&["explain", slug]).succeeds().stdout;
        let page = Page::html(slug, &read(&release, &format!("cards/{slug}.html"))).text;
        let check = |flags: &[&str]| {
            workspace.run_outside(&[&["check", &format!("submitted/{slug}.toml"), "--loopback"], flags].concat())
        };
        assert_eq!(
            check(&[]).stdout.split_once("How to improve").unwrap().1,
            text.split_once("How to improve").unwrap().1
        );
        let explained = workspace.run(&["explain", slug, "--json"]).json();
        assert_eq!(check(&["--json"]).json()["improvements"], explained["improvements"]);
        for change in
            explained["improvements"].as_array().unwrap().iter().flat_map(|one| one["changes"].as_array().unwrap())
        {
            let how = change["how"].as_str().unwrap();
            assert!(text.contains(how) && page.contains(&how.replace('`', "")), "{slug}: {how}");
            for line in change["serve"].as_array().unwrap().iter().flat_map(|one| one["text"].as_str().unwrap().lines())
            {
                assert!(text.contains(line) && page.contains(line.trim()), "{slug}: {line}");
            }
        }
    }
    workspace.run(&["explain", "hidden"]).says(&format!("`POST {}`", vendor.url("/v1/hidden")));
    workspace.run(&["explain", "open"]).succeeds().says("no better letter");
    assert_eq!(nearest(&workspace, "open"), "");
}

#[test]
fn explain_says_why_there_is_no_card() {
    let workspace = market(&vendor());
    for (slug, state) in [("down", "pending"), ("gone", "delisted")] {
        workspace.run(&["explain", slug]).exits(1).says(state);
        let explained = workspace.run(&["explain", slug, "--json"]).exits(1).json();
        assert_eq!((&explained["letter"], &explained["improvements"]), (&json!(null), &json!([])));
        assert!(explained["no_card"].as_str().unwrap().contains(state));
    }
    workspace.run(&["explain", "nobody"]).exits(2).says("nobody");
}
