//! `--baseline`: what counts as worse, and which files will do.

use serde_json::json;

use crate::support::keyed::{keyed_vendor, listing, serve_anyone};
use crate::support::{Reply, Server, Workspace};
use crate::vendor_loop::gating::{check, findings, llms_txt, page, scan};

#[test]
fn a_worse_letter_or_step_fails_and_a_better_one_is_shown() {
    type Change = fn(&Server);
    let cases: [(Change, Change, &str); 5] = [
        (|_| {}, |_| {}, "passed: met baseline"),
        (
            |_| {},
            |vendor| _ = vendor.route("POST /v1/send", Reply::text(401, "No")),
            "failed: worse letter, worse http/confirm",
        ),
        // The letter stays at B+.
        (
            |_| {},
            |vendor| _ = vendor.route("GET /llms.txt", Reply::empty(404)),
            "failed: worse http/discover, met baseline",
        ),
        (
            |vendor| _ = vendor.route("GET /llms.txt", Reply::empty(404)),
            |_| {},
            "passed: better http/discover, met baseline",
        ),
        (
            |_| {},
            serve_anyone,
            "passed: better letter, better http/authority, better http/onboard, better http/pay, better http/sustain",
        ),
    ];
    for (before, after, wanted) in cases {
        let (vendor, later, scratch) = (keyed_vendor(), keyed_vendor(), Workspace::uninitialised());
        before(&vendor);
        after(&later);
        let earlier = scratch.write("card.json", check(&listing("acme", &vendor), &["--json"]).stdout);
        let run = check(&listing("acme", &later), &["--baseline", &earlier, "--json"]);
        assert_eq!(findings(&run.exits(wanted.starts_with("failed").into())), wanted);
    }
}

#[test]
fn a_heavier_act_is_worse_and_so_is_any_other_interfaces_step() {
    let (vendor, scratch) = (keyed_vendor(), Workspace::uninitialised());
    vendor.route("GET /pay", Reply::html(200, "Pay")).route("PUT /b", Reply::json(401, json!({"error": "no key"})));
    let second = format!(
        "[[interfaces]]\nid = 'b'\nkind = 'http'\nmethod = 'PUT'\nurl = '{0}/b'\nsource = '{0}'\n",
        vendor.url("")
    );
    let (one, two) = (listing("acme", &vendor), listing("acme", &vendor) + &second);
    let against = |earlier: &str, change: &dyn Fn(), later: &str| {
        let file = scratch.write("card.json", check(earlier, &["--json"]).stdout);
        change();
        check(later, &["--baseline", &file, "--json"])
    };
    let paying = |role| one.clone() + &page("sales", &vendor.url("/pay")) + &page(role, &vendor.url("/pay"));
    let heavier = against(&paying("checkout"), &|| {}, &paying("top_up"));
    assert_eq!(findings(&heavier), "failed: worse http/pay, met baseline");
    heavier.says("Pay (by http) was workaround (card), and is workaround (top_up).");
    assert_eq!(findings(&against(&two, &|| {}, &one)), "passed: changed b, met baseline");
    let only_b = one.split("[[interfaces]]").next().unwrap().to_owned() + &second;
    assert_eq!(findings(&against(&two, &|| {}, &only_b)), "passed: changed http, met baseline");
    assert_eq!(findings(&against(&one, &|| {}, &only_b)), "failed: worse b/discover, changed http, met baseline");
    let unnamed = against(&(one.clone() + &page("top_up", &vendor.url("/pay"))), &|| {}, &one);
    assert_eq!(findings(&unnamed.says("the letter is too high")), "passed: better letter, changed http/pay");
    let answer = |reply: Reply| _ = vendor.route("PUT /b", reply);
    assert_eq!(
        findings(&against(&two, &|| answer(Reply::text(401, "No")), &two)),
        "failed: worse b/confirm, met baseline"
    );
    assert_eq!(findings(&against(&two, &|| answer(Reply::text(410, "Gone")), &two)), "failed: worse b, met baseline");
}

#[test]
fn a_published_twin_will_do_for_both_commands_however_it_was_saved() {
    let (vendor, workspace) = (keyed_vendor(), Workspace::new());
    vendor.route("GET /llms.txt", Reply::text(200, &format!("# Acme\n> Email.\n{}", vendor.url("/v1/send"))));
    let listed = format!("scorecards = ['manifest']\n{}", listing("acme", &vendor));
    workspace.admit("acme", &listed);
    workspace.probe();
    workspace.publish("site");
    let [card, scanned] =
        ["cards", "scans"].map(|folder| workspace.path(&format!("site/{folder}/acme.json")).display().to_string());
    let text = format!("\u{feff}{}\r\n", std::fs::read_to_string(&card).unwrap());
    let by_powershell =
        workspace.write("saved.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let all_exit = |code| {
        [&card, &by_powershell].iter().for_each(|file| drop(check(&listed, &["--baseline", file]).exits(code)));
        [&card, &scanned].iter().for_each(|file| {
            drop(scan(&vendor, &["--baseline", file]).exits(code).says("site is not in the baseline"))
        });
    };
    all_exit(0);
    vendor.route("GET /llms.txt", Reply::empty(404));
    all_exit(1);
}

#[test]
fn a_worse_check_fails_even_if_the_score_rises() {
    let (site, scratch) = (Server::start(), Workspace::uninitialised());
    site.route("GET /llms.txt", llms_txt());
    let earlier = scratch.write("scan.json", scan(&site, &["--scorecard", "manifest", "--json"]).stdout);
    let again = || scan(&site, &["--scorecard", "manifest", "--json", "--baseline", &earlier]);
    assert_eq!(findings(&again().succeeds()), "passed: met manifest");

    let document = include_str!("../../verifier/method/samples/openapi.json");
    site.route("GET /openapi.json", Reply::bytes(200, "application/json", document));
    assert!(findings(&again().succeeds()).starts_with("passed: better manifest, better manifest/"));
    site.route("GET /llms.txt", Reply::empty(404));
    let run = again().exits(1);
    assert!(findings(&run).starts_with("failed: worse manifest/llms_txt, better manifest, "), "{run}");
    run.says("llms_txt was ").says(", and is fail: ");
}

#[test]
fn a_check_that_the_site_no_longer_lets_be_measured_does_not_pass() {
    let (site, other, scratch) = (Server::start(), Server::start(), Workspace::uninitialised());
    [&site, &other].iter().for_each(|site| _ = site.route("GET /llms.txt", llms_txt()));
    let earlier = scratch.write("scan.json", scan(&site, &["--scorecard", "discoverability", "--json"]).stdout);
    let flags = ["--scorecard", "discoverability", "--json", "--baseline", &earlier];
    assert_eq!(findings(&scan(&other, &flags).succeeds()), "passed: changed site, met discoverability");
    site.route("GET /llms.txt", Reply::text(403, "No"));
    let run = scan(&site, &flags).exits(1);
    assert!(findings(&run).starts_with("no_result: no_result discoverability/"), "{run}");
}

#[test]
fn a_file_that_is_no_baseline_is_refused_before_anything_is_sent() {
    let (vendor, scratch) = (keyed_vendor(), Workspace::uninitialised());
    let file = listing("acme", &vendor);
    let (card, scanned) =
        (check(&file, &["--json"]).stdout, scan(&vendor, &["--json", "--scorecard", "manifest"]).stdout);
    let asked = vendor.requests().len();
    let cases = [
        ("", "is empty"),
        (&card[..card.len() / 2], "is not a JSON twin (EOF"),
        ("<html>", "is not a JSON twin"),
        (r#"{"pending": true, "letter": null}"#, "its probe was pending"),
        (r#"{"format": "sealgrade.index/1"}"#, "has the format sealgrade.index/1"),
        (&scanned, "where sealgrade.card/1 is needed"),
    ];
    for (text, words) in cases {
        check(&file, &["--baseline", &scratch.write("earlier.json", text)]).exits(2).says(words).says("earlier.json");
    }
    check(&file, &["--baseline", "absent.json"]).exits(2).says("absent.json");
    check(&file, &["--baseline", "https://grades.example/cards/acme.json"]).exits(2).says("download");
    scan(&vendor, &["--baseline", &scratch.write("card.json", card)]).exits(2).says("none of this scan's scorecards");
    assert_eq!(vendor.requests().len(), asked);
}
