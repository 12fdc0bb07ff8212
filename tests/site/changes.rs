use std::collections::BTreeSet;

use crate::site::schemas::Schema;
use crate::site::{POLICY, listing, market, read, vendor};
use crate::support::{Reply, read_json};

#[test]
fn each_changed_letter_has_its_cause() {
    let vendor = vendor();
    let workspace = market(&vendor);
    let first = read_json(workspace.publish("site").folder.join("changes.json"));
    assert_eq!(first["changes"], serde_json::json!([]), "a first letter is no change");

    vendor.route("POST /v1/terse", Reply::json(401, serde_json::json!({"error": "no key"})));
    workspace.probe();
    workspace.admit("gated", &listing("gated", &vendor, "/v1/send"));
    workspace.probe();
    let stricter = POLICY.replace("letter = \"B\"\n", "letter = \"C\"\n");
    workspace.run(&["policy", "pin", &workspace.write("stricter.toml", stricter)]).succeeds();
    let release = workspace.publish("site");

    let wanted = [["carded", "B", "C", "policy"], ["gated", "D", "B+", "listing"], ["terse", "C", "B+", "vendor"]];
    let changes = read_json(release.folder.join("changes.json"));
    Schema::of(&release, "changes").accepts(&changes);
    let rows = changes["changes"].as_array().unwrap().iter();
    let found: Vec<_> =
        rows.map(|row| ["slug", "from", "to", "cause"].map(|name| row[name].as_str().unwrap())).collect();
    assert_eq!(found, wanted);

    let feed = read(&release, "feed.xml");
    let feed = roxmltree::Document::parse(&feed).unwrap();
    let entries: Vec<_> = feed.descendants().filter(|node| node.has_tag_name("entry")).collect();
    let mut ids = BTreeSet::new();
    assert_eq!(entries.len(), wanted.len());
    for (entry, [slug, from, to, cause]) in entries.into_iter().zip(wanted) {
        let child =
            |name| entry.children().find(|node| node.has_tag_name(("http://www.w3.org/2005/Atom", name))).unwrap();
        assert!(child("title").text().unwrap().ends_with(&format!("{from} → {to}")));
        assert!(child("summary").text().unwrap().contains(cause));
        assert_eq!(child("category").attribute("term"), Some(cause));
        assert_eq!(child("link").attribute("href").unwrap(), format!("cards/{slug}.html"));
        assert!(ids.insert(child("id").text().unwrap()));
    }
    let later = read(&workspace.publish("site"), "feed.xml");
    assert!(ids.iter().all(|id| later.contains(id)), "a reader would show these entries twice");
}
