//! Lies about scorecards, told by the holder of the key.

use std::sync::LazyLock;

use sealgrade_log::check::LogProblem;
use sealgrade_method::replay::Tampering;
use sealgrade_verifier::catalog::{NoPin, RecordError};
use sealgrade_verifier::verify::{Problem, VerifyError, card};
use serde_json::{Value, json};

use crate::auditing::LOG;
use crate::auditing::forger::Forger;
use crate::auditing::market::{MARKET, options, verify};
use crate::auditing::memory::Memory;
use crate::support::{ORIGIN, Reply, Run, Server, Workspace, http_listing};

/// A release in which `acme`'s scan also serves `twin`. `apart` names another site, and `asks` a sign-up.
static SHARED: LazyLock<Memory> = LazyLock::new(|| {
    let (vendor, workspace) = (Server::start(), Workspace::uninitialised());
    vendor.route("POST /send", Reply::json(401, json!({"error": "no key"}))).route("GET /", Reply::html(200, "Hi"));
    workspace.write("workspace/records/signing.key", &MARKET.secret_file);
    Run::of(&mut workspace.sealgrade(&["init", "--origin", ORIGIN, "--loopback"])).succeeds();
    for (slug, host, scorecard) in
        [("apart", "b", "manifest"), ("asks", "a", "signup"), ("acme", "a", "manifest"), ("twin", "a", "manifest")]
    {
        let listing = http_listing(slug, "POST", &vendor.url(&format!("{host}.localhost/send")));
        workspace.admit(slug, &format!("scorecards = [\"{scorecard}\"]\n{listing}"));
    }
    for slug in ["apart", "asks", "twin", "acme"] {
        workspace.run(&["probe", slug]).succeeds();
    }
    Memory::load(workspace.publish("release"))
});

/// A release with one scanned listing, whose site is nearly empty. It is signed with the market's key.
pub static SCANNED: LazyLock<Memory> = LazyLock::new(|| {
    let (vendor, workspace) = (Server::start(), Workspace::uninitialised());
    vendor.route("POST /send", Reply::json(401, json!({"error": "no key"}))).route("GET /", Reply::html(200, "Hi"));
    workspace.write("workspace/records/signing.key", &MARKET.secret_file);
    Run::of(&mut workspace.sealgrade(&["init", "--origin", ORIGIN, "--loopback"])).succeeds();
    workspace
        .admit("acme", &format!("scorecards = [\"manifest\"]\n{}", http_listing("acme", "POST", &vendor.url("/send"))));
    workspace.probe();
    Memory::load(workspace.publish("release"))
});

fn with_checks(alter: impl FnOnce(&mut Value)) -> (Forger, usize) {
    let mut forger = Forger::of(&SCANNED);
    let start = forger.probe("acme").start;
    alter(&mut forger.log[start].body["inputs"]["scan"]["checks"]);
    (forger, start)
}

#[test]
fn a_forger_who_changes_nothing_makes_the_honest_scan() {
    let forged = Forger::of(&SCANNED).seal();
    assert!(forged.0["scans/acme.json"] == SCANNED.0["scans/acme.json"]);
    assert_eq!(verify(&forged).unwrap().report.scans, 1);
}

#[test]
fn a_signed_score_must_be_the_one_that_the_log_gives() {
    let (forger, slug) = (Forger::of(&SCANNED), "acme".parse().unwrap());
    let in_card = forger.seal_with(|draft| draft.twins["acme"]["scorecards"]["manifest"]["score"] = json!(99));
    refused!(verify(&in_card), Problem::Derived { .. }, "cards/acme.json");
    refused!(card::verify(&in_card, &slug, options()), Problem::Derived { .. }, "cards/acme.json");
    let in_scan = forger.seal_with(|draft| draft.scans["acme"]["scan"]["verified"] = json!(true));
    refused!(verify(&in_scan), Problem::Derived { .. }, "scans/acme.json");
    let on_board = forger.seal_with(|draft| draft.board["sites"][0]["score"] = json!(99));
    refused!(verify(&on_board), Problem::Derived { .. }, "board.json");
    let unsealed = forger.seal().with("scans/other.json", SCANNED.0["scans/acme.json"].clone());
    refused!(verify(&unsealed), Problem::Log(LogProblem::Stray), "scans/other.json");
    refused!(verify(&MARKET.second.clone().with("board.json", "{}")), Problem::Log(LogProblem::Stray), "board.json");
}

#[test]
fn a_scan_runs_exactly_the_checks_in_force() {
    let (fewer, start) = with_checks(|checks| drop(checks["manifest"].as_array_mut().unwrap().pop()));
    refused!(verify(&fewer.seal()), Problem::Record(RecordError::OtherChecks), LOG, start);
    let (unasked, start) = with_checks(|checks| checks["signup"] = json!(["form"]));
    refused!(verify(&unasked.seal()), Problem::Record(RecordError::OtherChecks), LOG, start);
    let mut unpinned = Forger::of(&SCANNED);
    unpinned.log.remove(unpinned.last("scorecard"));
    refused!(verify(&unpinned.seal()), Problem::Record(RecordError::NoRubric(_)), LOG, start - 1);
}

#[test]
fn a_scan_leaves_no_request_out() {
    let mut forger = Forger::of(&SCANNED);
    let llms = forger.probe("acme").find(|seq| forger.log[*seq].body["place"] == "get/llms.txt").unwrap();
    forger.log.remove(llms);
    let end = forger.probe("acme").end - 1;
    refused!(verify(&forger.seal()), Problem::Tampered(lie) if matches!(**lie, Tampering::LeftOut(_)), LOG, end);
}

#[test]
fn a_pin_needs_its_score_and_a_policy_needs_acceptance() {
    let (mut pinned, mut lenient, mut later) = (Forger::of(&SCANNED), Forger::of(&SCANNED), Forger::of(&SCANNED));
    let pin = pinned.push("pin", json!({"slug": "acme"}));
    refused!(
        verify(&pinned.seal()),
        Problem::Record(RecordError::Pin(_, NoPin::TooLow { score: 0, needed: 25 })),
        LOG,
        pin
    );
    let policy = lenient.last("scorecard");
    lenient.log[policy].body["board"]["verified_from"] = json!(0);
    refused!(verify(&lenient.seal()), Problem::PolicyNotAccepted(_), LOG, policy);
    later.log[policy].body["groups"][0]["checks"][0]["id"] = json!("of_a_later_version");
    assert!(
        matches!(verify(&later.seal()), Err(VerifyError::Unsupported(what)) if what.contains("of_a_later_version"))
    );
}

#[test]
fn a_listing_that_asks_for_no_scorecard_is_not_scanned() {
    let mut forger = Forger::new();
    let start = forger.probe_again("bolt");
    forger.log[start].body["inputs"]["scan"] = json!({"checks": {}});
    refused!(verify(&forger.seal()), Problem::Record(RecordError::OtherChecks), LOG, start);
}

#[test]
fn an_interrupted_scan_is_not_counted_against_the_card() {
    let mut forger = Forger::of(&SCANNED);
    let scan = forger.probe("acme");
    forger.log.drain(scan.start + 1..scan.end - 1);
    forger.log[scan.start + 1].body["ending"] = json!("interrupted");
    let verified = verify(&forger.seal()).unwrap();
    assert_eq!((verified.report.scans, verified.twins().next().unwrap().interrupted), (0, 0));
}

#[test]
fn a_card_passes_with_its_scan_only_if_that_ran_every_check() {
    let slug = "acme".parse().unwrap();
    card::verify(&*SCANNED, &slug, options()).unwrap();
    let (fewer, _) = with_checks(|checks| drop(checks["manifest"].as_array_mut().unwrap().remove(0)));
    assert!(matches!(card::verify(&fewer.seal(), &slug, options()), Err(VerifyError::Refused(_))));
    let scan = "scans/acme.json";
    let changed = SCANNED.with(scan, SCANNED.text(scan).replace("\"verified\":false", "\"verified\":true"));
    refused!(card::verify(&changed, &slug, options()), Problem::Derived { .. }, scan);
}

#[test]
fn a_card_can_neither_hide_its_scan_nor_cite_one_that_scores_nothing() {
    let (forger, slug, twin) = (Forger::of(&SCANNED), "acme".parse().unwrap(), "cards/acme.json");
    let hidden = forger.seal_with(|draft| {
        draft.twins["acme"].as_object_mut().unwrap().retain(|name, _| name != "scan" && name != "scorecards");
    });
    refused!(card::verify(&hidden, &slug, options()), Problem::Derived { .. }, "release.json");
    let no_scan =
        forger.seal_with(|draft| draft.twins["acme"]["scan"]["records"] = draft.twins["acme"]["records"].clone());
    refused!(card::verify(&no_scan, &slug, options()), Problem::ScanOutdated, twin);
    let (mut empty, start) = with_checks(|checks| *checks = json!({}));
    // With no check to run, a scan asks for the home page alone.
    empty.log.drain(start + 2..empty.probe("acme").end - 1);
    refused!(card::verify(&empty.seal(), &slug, options()), Problem::ScanOutdated, twin);
}

#[test]
fn a_card_can_show_only_a_scan_that_serves_its_listing() {
    let (forger, honest) = (Forger::of(&SHARED), |slug| {
        serde_json::from_str::<Value>(SHARED.text(&format!("cards/{slug}.json"))).unwrap()
    });
    card::verify(&*SHARED, &"twin".parse().unwrap(), options()).unwrap();
    let borrowing = |slug: &str, admitted: &str| {
        let mut scan = honest("twin")["scan"].take();
        scan["shared"]["admission"] = json!(forger.listing(admitted));
        let forged = forger.seal_with(|draft| draft.twins[slug]["scan"] = scan);
        card::verify(&forged, &slug.parse().unwrap(), options())
    };
    refused!(borrowing("apart", "apart"), Problem::ScanNotShared, "cards/apart.json");
    refused!(borrowing("asks", "asks"), Problem::ScanNotShared, "cards/asks.json");
    refused!(borrowing("apart", "twin"), Problem::OtherSlug { .. }, LOG, forger.listing("twin"));
    refused!(borrowing("twin", "acme"), Problem::NotATwin(_), "cards/twin.json");
}

#[test]
fn a_listing_cannot_keep_an_older_scan_than_its_sites_newest() {
    // The forger gives each listing the last scan that was sealed under its own slug.
    refused!(verify(&Forger::of(&SHARED).seal()), Problem::Derived { .. }, "cards/twin.json");
}

#[test]
fn another_listings_wish_allows_no_sign_up() {
    let mut forger = Forger::of(&SHARED);
    let (asked, start) = (forger.probe("asks").start, forger.probe("acme").start);
    let checks = forger.log[asked].body["inputs"]["scan"]["checks"]["signup"].clone();
    forger.log[start].body["inputs"]["scan"]["checks"]["signup"] = checks;
    refused!(verify(&forger.seal()), Problem::Record(RecordError::OtherChecks), LOG, start);
}

#[test]
fn a_card_cannot_show_the_scores_of_an_earlier_revisions_site() {
    let (vendor, workspace) = (Server::start(), Workspace::uninitialised());
    vendor.route("POST /send", Reply::json(401, json!({"error": "no key"}))).route("GET /", Reply::html(200, "Hi"));
    workspace.write("workspace/records/signing.key", &MARKET.secret_file);
    Run::of(&mut workspace.sealgrade(&["init", "--origin", ORIGIN, "--loopback"])).succeeds();
    let [earlier, later] = ["good", "poor"].map(|host| {
        let listing = http_listing("acme", "POST", &vendor.url(&format!("{host}.localhost/send")));
        workspace.admit("acme", &format!("scorecards = [\"manifest\"]\n{listing}"));
        workspace.probe();
        Memory::load(workspace.publish(host))
    });
    let forged = Forger::of(&later).seal_with(|draft| {
        for member in ["scan", "scorecards"] {
            draft.twins["acme"][member] = earlier.json("cards/acme.json")[member].take();
        }
        draft.scans["acme"] = earlier.json("scans/acme.json");
    });
    refused!(card::verify(&forged, &"acme".parse().unwrap(), options()), Problem::NotATwin(_), "cards/acme.json");
}
