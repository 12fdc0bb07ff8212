//! Asking to be listed, and what a sender is told.

use serde_json::{Value, json};

use super::Operator;
use crate::commands::running;
use crate::site::page::Page;
use crate::support::keyed::{KEYED, keyed_vendor, listing};
use crate::support::stall::eventually;
use crate::support::{Fetched, Reply, Run, Server, Workspace, files_holding, scanned};

fn propose(operator: &Operator, listing: &str, flags: &[&str]) -> Run {
    let file = operator.workspace.write("proposed.toml", listing);
    operator.workspace.run_outside(&[&["propose", &file, "--to", &operator.server.url], flags].concat())
}

/// The path of the link that a command printed.
fn link(run: &Run) -> String {
    run.stdout[run.stdout.find("/intake/items/").unwrap_or_else(|| panic!("{run}"))..].trim().to_owned()
}

fn apply(operator: &Operator, client: usize, site: &str, job: &str) -> Fetched {
    let (from, body) =
        (format!("x-forwarded-for: 10.0.0.{client}"), json!({"site": site, "job": job, "reply_to": "a@b.example"}));
    operator.server.send("POST /intake/proposals", &[&from], body.to_string().as_bytes())
}

fn inbox(workspace: &Workspace) -> Vec<Value> {
    workspace.run(&["inbox", "--json"]).succeeds().json().as_array().unwrap().clone()
}

fn signed(operator: &Operator, args: &[&str]) -> Run {
    operator
        .workspace
        .run_outside(&[args, &["--key-file", "acme.key", "--to", &operator.server.url]].concat())
        .succeeds()
}

fn claim(operator: &Operator) {
    let token = signed(operator, &["claim", "127.0.0.1", "--token"]).stdout;
    operator.vendor.route("GET /.well-known/sealgrade-claim", Reply::text(200, &token));
    signed(operator, &["claim", "127.0.0.1"]);
}

#[test]
fn a_proposed_listing_waits_unprobed_and_unsealed_until_it_is_accepted() {
    let (operator, newcomer) = (Operator::start(), keyed_vendor());
    let workspace = &operator.workspace;
    let flags = ["--reply-to", "hush@newco.example", "--message", "We launch on Monday"];
    let sent = propose(&operator, &listing("newco", &newcomer), &flags).succeeds().says("nothing is probed");
    assert_eq!(link(&propose(&operator, &listing("newco", &newcomer), &flags)), link(&sent));
    assert_eq!(operator.server.get(&link(&sent)).json()["status"], "open");
    assert_eq!(operator.server.get(&format!("/intake/items/1-{}", "0".repeat(32))).status, 404);

    workspace.probe();
    workspace.run(&["status"]).succeeds().says("Waiting for you in `sealgrade inbox`: 1").says("proposal");
    workspace.run(&["inbox", "show", "1"]).succeeds().says("hush@newco.example").says("Monday").says("POST http");
    assert!(newcomer.requests().is_empty() && files_holding(workspace.publish("site"), "newco").is_empty());

    workspace.run(&["inbox", "accept", "1"]).succeeds().says("hush@newco.example");
    workspace.run(&["probe"]).succeeds();
    let (release, outcome) = (workspace.publish_verified(), operator.server.get(&link(&sent)).json());
    assert_eq!(
        (release.card("newco").as_str(), &outcome["status"], &outcome["slug"]),
        (KEYED, &json!("accepted"), &json!("newco"))
    );
    assert!(files_holding(&release, "hush@").is_empty() && files_holding(&release, "Monday").is_empty());
}

#[test]
fn a_stranger_cannot_propose_over_a_listing_or_aim_one_at_others() {
    let (operator, newcomer) = (Operator::start(), keyed_vendor());
    let (workspace, own) = (&operator.workspace, listing("newco", &newcomer));
    propose(&operator, &listing("acme", &newcomer), &[]).exits(1).says("acme is taken");
    propose(&operator, &own.replace("POST", "DELETE"), &[]).exits(1).says("DELETE");
    propose(&operator, &own, &["--message", &"é".repeat(2001)]).exits(1).says("2001 characters");
    assert!(inbox(workspace).is_empty());

    propose(&operator, &own.replace(&newcomer.url("/v1"), &newcomer.url("rival.localhost/v1")), &[]).succeeds();
    workspace.run(&["inbox", "accept", "1"]).exits(1).says("outside the listing's domains");
    propose(&operator, &own, &[]).succeeds();
    workspace.run(&["pause", "acme", "--reason", "Asked to stop"]).succeeds();
    workspace.run(&["inbox", "accept", "2"]).exits(1).says("is paused: Asked to stop");
    workspace.admit("newco", &own.replace("a message", "a parcel"));
    workspace.run(&["inbox", "accept", "2", "--force"]).exits(2).says("another listing has the slug newco");
}

#[test]
fn a_static_operator_takes_a_proposal_as_a_file() {
    let (workspace, newcomer) = (Workspace::new(), keyed_vendor());
    let file = workspace.write("newco.toml", listing("newco", &newcomer));
    workspace.run_outside(&["propose", &file, "--out", "proposal.json"]).succeeds();
    workspace.run(&["inbox", "add", "proposal.json"]).succeeds().says("Received");
    workspace.run(&["inbox", "accept", "1"]).succeeds().says("Admitted newco");
}

#[test]
fn the_form_needs_three_things_and_gives_back_all_that_was_typed() {
    let (operator, newcomer) = (Operator::start(), keyed_vendor());
    let (workspace, site) = (&operator.workspace, newcomer.url("/docs"));
    let whole = [
        ("site", site.as_str()),
        ("job", "Send <b>a fax</b>"),
        ("reply_to", "\"Ada\" <a@b.example>"),
        ("message", "Hi"),
    ];
    for (missing, says) in ["not a site", "Name the job", "a reply address"].into_iter().enumerate() {
        let mut fields = whole;
        fields[missing].1 = " ";
        let refused = operator.post_form("/intake/proposals", &fields);
        let page = Page::html("the form", &refused.text());
        assert!(refused.status == 422 && page.text.contains(says) && page.text.contains("\nHi"), "{}", page.text);
        assert!(fields[..3].iter().all(|(_, typed)| page.attributes().any(|one| one == ("input", "value", typed))));
    }
    let taken = operator.post_form("/intake/proposals", &whole[..3]);
    assert!(taken.status == 202 && taken.text().contains("intake/items/1-") && newcomer.requests().is_empty());

    workspace.run(&["inbox", "show", "1"]).succeeds().says(&format!("sealgrade draft '{site}'")).says("<a@b.example>");
    workspace.run(&["inbox", "accept", "1"]).exits(2).says("inbox accept 1 FILE");
    workspace.run(&["inbox", "accept", "1", &workspace.write("bad.toml", "slug = 1")]).exits(1);
    workspace.run(&["inbox", "accept", "1", &workspace.write("fax.toml", listing("fax", &newcomer))]).succeeds();
    assert!(inbox(workspace).is_empty() && workspace.publish_verified().index()["pending"][0]["slug"] == "fax");
}

#[test]
fn proposals_are_bounded_for_a_site_and_in_all_and_crowd_nothing_else_out() {
    let operator = Operator::start();
    let taken = |site: &dyn Fn(usize) -> String| {
        (0..250)
            .take_while(|number| apply(&operator, *number, &site(*number), &format!("Job {number}")).status == 202)
            .count()
    };
    assert_eq!((taken(&|_| "one.localhost".into()), taken(&|number| format!("v{number}.localhost"))), (20, 180));
    let full = apply(&operator, 255, "last.localhost", "A job");
    assert_eq!((full.status, full.header("retry-after")), (429, "3600"));
    operator.workspace.run_outside(&["report", "acme", "--text", "News", "--to", &operator.server.url]).succeeds();
    operator.workspace.run(&["inbox", "dismiss", "1"]).succeeds();
    assert_eq!(apply(&operator, 255, "last.localhost", "A job").status, 202);
}

#[test]
fn several_items_are_dismissed_with_a_reason_that_their_senders_can_read() {
    let operator = Operator::start();
    let workspace = &operator.workspace;
    claim(&operator);
    let revised = workspace.write("revised.toml", listing("acme", &operator.vendor).replace("a message", "a note"));
    let links = [
        format!("/{}", apply(&operator, 1, "new.localhost", "A job").json()["lookup"].as_str().unwrap()),
        link(&signed(&operator, &["reassess", "acme", "--propose", &revised, "--message", "The job was misnamed"])),
    ];
    let ids: Vec<_> = inbox(workspace).iter().map(|item| item["id"].to_string()).collect();
    workspace.run(&["inbox", "show", &ids[1]]).succeeds().says("> The job was misnamed");
    workspace.run(&["inbox", "dismiss", &ids[0], "99"]).exits(2).says("no item 99");
    assert_eq!(inbox(workspace).len(), 2);

    workspace.run(&["inbox", "dismiss", &ids[0], &ids[1], "--reason", "<b>Not</b> now"]).succeeds().says("a@b.example");
    for link in links {
        let outcome = operator.server.get(&link).json();
        assert_eq!((&outcome["status"], &outcome["reason"]), (&json!("dismissed"), &json!("<b>Not</b> now")));
        assert!(Page::html(&link, &operator.browse(&link).text()).text.contains("<b>Not</b> now"));
    }
    let remembered = workspace.run(&["inbox", "--all", "--json"]).stdout;
    assert!(!remembered.contains("a@b.example") && !remembered.contains("misnamed"), "{remembered}");
}

#[test]
fn the_log_and_the_metrics_show_what_waits_for_a_person() {
    let Operator { workspace, vendor, .. } = Operator::start();
    let operator = Operator { server: running::start(&workspace), workspace, vendor };
    let shows =
        |open| operator.server.get("/metrics").text().contains(&format!("\nsealgrade_inbox_open_items {open}\n"));
    apply(&operator, 1, "new.localhost", "A job");
    eventually(|| shows(1) && running::has_logged(&operator.workspace, r#""kind":"proposal","about":"new.localhost""#));
    assert_eq!(operator.workspace.run(&["status", "--json"]).json()["inbox"]["items"][0]["id"], 1);
    operator.workspace.run(&["inbox", "dismiss", "1"]).succeeds();
    eventually(|| shows(0));
}

#[test]
fn a_request_to_reassess_has_the_site_scanned_again() {
    let operator = Operator::start();
    let Operator { workspace, vendor, .. } = &operator;
    workspace.admit("acme", &scanned::listing("acme", vendor, &["site"]));
    workspace.run(&["probe"]).succeeds();
    claim(&operator);
    let scans = |vendor: &Server| {
        workspace.run(&["probe"]).succeeds();
        vendor.requests_to("GET /robots.txt").len()
    };
    assert_eq!(scans(vendor), 1);
    signed(&operator, &["reassess", "acme"]).says("and a scan");
    assert_eq!((scans(vendor), scans(vendor)), (2, 2));
}

#[test]
fn a_receipt_promises_only_what_will_happen() {
    let operator = Operator::start();
    let workspace = &operator.workspace;
    let report = |text: &str| {
        workspace.run_outside(&["report", "acme", "--text", text, "--to", &operator.server.url]).succeeds()
    };
    claim(&operator);
    workspace.run(&["pause", "acme", "--reason", "Asked"]).succeeds();
    assert!(!operator.browse("/intake/report?slug=acme").text().contains("sooner"));
    for receipt in [report("News"), signed(&operator, &["reassess", "acme"])] {
        let said = receipt.says("Sealed").says("is paused").stdout;
        assert!(!said.contains("sooner") && !said.contains("now due"), "{said}");
    }
    assert!(
        !std::fs::read_to_string(workspace.publish("site").folder.join("cards/acme.html")).unwrap().contains("sooner")
    );
    for (text, fate) in [("", "nothing is kept"), ("News", "already has this text"), ("More", "text is kept")] {
        report(text)
            .says("is not sealed")
            .says("does not bring the next probe forward")
            .says(fate)
            .says("reported again from 20");
    }
    assert_eq!(inbox(workspace).len(), 2);
}

#[test]
fn the_report_form_counts_characters_cuts_nothing_and_opens_only_for_a_card() {
    let operator = Operator::start();
    let form = operator.browse("/intake/report?slug=acme").text();
    assert!(form.contains("2,000 characters") && !form.contains("maxlength"));
    let longest = format!("{}é", "😀\r\n".repeat(999)) + "é";
    let too_long = format!("{longest}</textarea>");
    let refused = operator.post_form("/intake/reports", &[("slug", "acme"), ("text", &too_long)]);
    let page = Page::html("the form", &refused.text()).text;
    assert!(
        refused.status == 413 && page.contains("2011 characters") && page.contains(&too_long.replace('\r', "")),
        "{page}"
    );
    assert_eq!(operator.post_form("/intake/reports", &[("slug", "acme"), ("text", &longest)]).status, 201);
    assert_eq!(inbox(&operator.workspace)[0]["text"], longest.replace('\r', ""));

    operator.workspace.admit("pending", &listing("pending", &operator.vendor));
    for slug in ["nobody", "pending"] {
        let got = operator.browse(&format!("/intake/report?slug={slug}"));
        assert!(got.status == 404 && !got.text().contains("<textarea"), "{slug}");
    }
}
