use crate::commands::{KEYED, keyed_vendor, listing, probed};
use crate::support::Workspace;

#[test]
fn one_bad_listing_admits_none() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.write("batch/good.toml", listing("good", &vendor));
    workspace.write("batch/bad.toml", listing("bad", &vendor).replace("POST", "DELETE"));
    workspace.run_outside(&["lint", "--loopback", "batch"]).exits(1).says("forbidden-method").says("bad.toml:9");
    workspace.run(&["admit", "batch"]).exits(1).says("Nothing was admitted");
    assert!(workspace.publish("site").records_of("listing").is_empty());
}

#[test]
fn a_review_tells_of_the_scan_too() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    let file = workspace.write("acme.toml", format!("scorecards = ['site', 'signup']\n{}", listing("acme", &vendor)));
    workspace
        .run(&["admit", "--dry-run", &file])
        .succeeds()
        .says("scanned for site.")
        .says("signup, which submits a form");
}

#[test]
fn what_cannot_be_read_is_no_verdict_on_a_listing() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    workspace.run(&["admit", "missing.toml"]).exits(2).says("cannot read missing.toml");
    workspace.write("empty/notes.md", "");
    workspace.run_outside(&["lint", "empty"]).exits(2).says("no .toml or .json file");
    workspace.write("twice/a.toml", listing("acme", &vendor));
    workspace.write("twice/b.toml", listing("acme", &vendor));
    workspace.run(&["admit", "twice"]).exits(1).says("both have the slug acme");
    workspace.run(&["admit", "twice/a.toml", "twice/a.toml"]).succeeds();
}

#[test]
fn an_unchanged_listing_is_a_no_op_however_it_was_saved() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace
        .admit("acme", &format!("\u{feff}# again\n{}", listing("acme", &vendor)).replace('\n', "\r\n"))
        .says("1 unchanged");
    let release = workspace.publish_verified();
    assert_eq!((release.records_of("listing").len(), release.twin("acme")["superseded"].as_bool()), (1, Some(false)));
}

#[test]
fn a_revised_listing_keeps_its_card_and_is_due_at_once() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.run(&["probe"]).succeeds().says("Nothing is due");
    workspace.admit("acme", &listing("acme", &vendor).replace("Send a message", "Send a note"));
    let twin = workspace.publish_verified().twin("acme");
    assert_eq!((twin["superseded"].as_bool(), twin["job"].as_str()), (Some(true), Some("Send a message")));
    workspace.run(&["probe"]).succeeds();
    let twin = workspace.publish_verified().twin("acme");
    assert_eq!((twin["superseded"].as_bool(), twin["job"].as_str()), (Some(false), Some("Send a note")));
}

#[test]
fn a_delisted_card_goes_and_its_records_stay() {
    let vendor = keyed_vendor();
    let workspace = probed(&vendor);
    workspace.publish_verified();
    workspace.run(&["delist", "acne", "--reason", "Gone"]).exits(2).says("no listing has the slug acne");
    workspace.run(&["delist", "acme", "--reason", " "]).exits(2).says("give a reason");
    workspace.run(&["delist", "acme", "--reason", "Gone"]).succeeds();
    workspace.run(&["probe", "acme"]).exits(2).says("delisted");
    let release = workspace.publish_verified();
    assert_eq!(
        (release.index()["delisted"][0]["reason"].as_str(), release.records_of("probe").len()),
        (Some("Gone"), 1)
    );
    assert!(!release.folder.join("cards/acme.json").exists());

    workspace.write("submitted/other.toml", listing("other", &vendor));
    workspace.run(&["admit", "--dry-run", "submitted"]).succeeds().says("acme would be skipped");
    workspace.run(&["admit", "submitted"]).succeeds().says("Skipped acme: it was delisted (Gone)").says("1 listing");
    workspace.admit("acme", &listing("acme", &vendor).replace("a message", "a letter")).says("1 skipped");
    assert_eq!(workspace.publish_verified().card("acme"), "delisted: Gone");

    workspace.run(&["admit", "--force", "submitted"]).succeeds().says("relisted");
    workspace.run(&["probe"]).succeeds();
    assert_eq!(workspace.publish_verified().card("acme"), KEYED);
}
