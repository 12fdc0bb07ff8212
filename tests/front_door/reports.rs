//! A scan on request, from the field or the API to a report and a release that verifies.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use url::Url;

use super::{HTML, Operator};
use crate::scans::signup_site;
use crate::site::page::Page;
use crate::support::stall::{Stall, eventually};
use crate::support::{Reply, Run, Server, Serving, scanned, signup};

const MARKUP: &str = "</title><planted onplanted=1>\"'";

#[test]
fn scans_are_off_until_the_operator_turns_them_on() {
    let (operator, site) = (Operator::with(|workspace| workspace.set("public_scans", false)), scanned::poor_site());
    assert_eq!(operator.ask(1, json!({"url": site.url("/")})).status, 404);
    assert_eq!(operator.post_form("/scan", &[("url", &site.url("/"))]).status, 404);
    assert!(!operator.browse("/").text().contains("name=\"url\""));
    assert!(!operator.server.get("/openapi.json").text().contains("/api/v1"));
    assert!(site.requests().is_empty() && !operator.workspace.home().join("records/public-scans").exists());
}

#[test]
fn the_field_leads_through_progress_to_a_report_whose_links_all_hold() {
    let (operator, site, stall) = (Operator::start(), scanned::good_site(MARKUP), Stall::default());
    site.route("GET /robots.txt", stall.before(404, "{}"));
    site.route("GET /", Reply::html(200, &format!("<link rel=canonical href='/<planted>'><h1>{MARKUP}</h1>")));
    assert!(operator.browse("/").text().contains(r#"method="post" action="scan""#));
    let sent = operator.post_form("/scan", &[("url", &format!(" {} ", site.url("shop.localhost")))]);
    let path = format!("/{}", sent.header("location"));
    assert_eq!(sent.status, 303);

    eventually(|| stall.held() > 0);
    let waiting = operator.browse(&path);
    assert!(waiting.header("refresh") == "2" && waiting.text().contains("The scan is running"), "{}", waiting.text());
    stall.end();
    eventually(|| operator.browse(&path).header("refresh").is_empty());

    let report = operator.browse(&path);
    let page = Page::html(&path, &report.text());
    assert_eq!((report.status, report.header("content-type")), (200, HTML));
    for part in
        ["shop.localhost", "Manifest: 67 of 100", "/.well-known/ai-agent.json", "content-type: application/json"]
    {
        assert!(page.text.contains(part), "{part} is not in {}", page.text);
    }
    assert!(page.attributes().all(|(element, name, _)| !format!("{element} {name}").contains("planted")));
    // The catalog has pinned no scorecard, so the pages about them come from the scan's own release.
    let base = Url::parse(&operator.server.url).unwrap();
    let links = |path: &str| -> BTreeSet<_> {
        let (page, here) = (Page::html(path, &operator.browse(path).text()), base.join(path).unwrap());
        let urls = page.urls().map(|(_, link)| here.join(link).unwrap()).filter(|url| url.origin() == base.origin());
        urls.map(|url| url.path().to_owned()).collect()
    };
    let about_a_scorecard = format!("{path}/scorecards/manifest.html");
    assert!(links(&path).contains(&about_a_scorecard));
    let is_sampled = |link: &&String| !link.contains("/scorecards/") || link.contains("manifest");
    for link in links(&path).union(&links(&about_a_scorecard)).filter(is_sampled) {
        assert_eq!(operator.browse(link).status, 200, "{link}");
    }
}

#[test]
fn each_scan_is_a_release_of_its_own_and_the_catalog_is_untouched() {
    let (operator, site) = (Operator::start(), scanned::good_site("Acme"));
    let Operator { server, workspace, .. } = &operator;
    let before = workspace.run(&["status", "--json"]).json();
    let scans = [(); 2].map(|()| operator.status(&operator.scanned(&site.url("/"))));
    let [key, other_key] = scans.each_ref().map(|scan| scan["release"]["key"].as_str().unwrap());
    let id = scans[0]["id"].as_str().unwrap();
    assert!(key.starts_with(&format!("tests.example/log/scan/{id}+")) && key != other_key, "{key}");

    let archive = server.get(scans[0]["release"]["archive"].as_str().unwrap()).body;
    tar::Archive::new(flate2::read::GzDecoder::new(&archive[..])).unpack(workspace.path("")).unwrap();
    let verify = |key: &str| Run::of(workspace.command("sealgrade-verify").args([&format!("scan-{id}"), "--key", key]));
    verify(key).succeeds();
    [other_key, &workspace.key()].into_iter().for_each(|key| drop(verify(key).exits(1)));
    let twin = fs::read(workspace.path(&format!("scan-{id}/scans/127-0-0-1.json"))).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&twin).unwrap(), scans[0]["scan"]);
    workspace.run_outside(&["mirror", &format!("{}scan/{id}/", server.url), "--key", key, "--out", "copy"]).succeeds();

    assert_eq!(workspace.run(&["status", "--json"]).json(), before);
    assert!(!workspace.publish_verified().folder.join("board.json").exists());
    let kept = crate::support::files_holding(workspace.home().join("records/public-scans"), "PRIVATE+KEY");
    assert_eq!(kept, Vec::<std::path::PathBuf>::new());
}

#[test]
fn a_host_has_its_latest_scan_its_earlier_scores_and_its_cards() {
    let (operator, site) = (Operator::start(), scanned::poor_site());
    let website = |host: &str| operator.server.get(&format!("/api/v1/websites/{host}"));
    let before = website("127.0.0.1").json();
    assert_eq!((&before["cards"][0]["slug"], before.get("scan")), (&json!("acme"), None));
    assert_eq!((website("other.localhost").status, operator.browse("/report/other.localhost").status), (404, 404));

    let first = operator.scanned(&site.url("/"));
    site.route("GET /llms.txt", Reply::empty(404));
    let second = operator.scanned(&site.url("/"));
    let after = website("127.0.0.1").json();
    assert_eq!((&after["id"], &after["scan"]["scorecards"]["manifest"]["score"]), (&json!(second), &json!(0)));
    assert_eq!((&after["earlier"][0]["id"], &after["earlier"][0]["scores"]["manifest"]), (&json!(first), &json!(8)));
    assert_eq!(after["cards"][0]["letter"], "B+");
    let page = operator.browse("/report/127.0.0.1").text();
    assert!(["Manifest: 0 of 100", &format!("scan/{first}"), "cards/acme.html"].iter().all(|part| page.contains(part)));
    assert!(operator.browse(&format!("/scan/{first}")).text().contains("scanned again since"));

    let described = operator.server.get("/openapi.json").json();
    let answers = [
        ("/api/v1/websites/{host}", before),
        ("/api/v1/websites/{host}", after),
        ("/api/v1/scans/{id}", operator.status(&first)),
    ];
    for (route, answer) in answers {
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        let schema = &described["paths"][route]["get"]["responses"]["200"]["content"]["application/json"]["schema"];
        compiler.add_resource("urn:schema", schema.clone()).unwrap();
        let compiled = compiler.compile("urn:schema", &mut schemas).unwrap();
        schemas.validate(&answer, compiled).unwrap();
        assert!(answer.as_object().unwrap().keys().all(|name| schema["properties"].get(name).is_some()), "{route}");
    }
}

#[test]
fn a_stranger_cannot_have_a_job_called_or_a_secret_published() {
    let (operator, site) = (Operator::start(), scanned::poor_site());
    let id = operator.scanned(&site.url("/v1/send?key=hush#hush"));
    assert_eq!(operator.status(&id)["url"], site.url("/"));
    assert!(site.requests().iter().all(|sent| !sent.path.contains("send") && !sent.query.contains("hush")));
    assert!(
        crate::support::files_holding(operator.workspace.home().join("records/public-scans/releases"), "hush")
            .is_empty()
    );
    assert!(site.requests()[0].header("user-agent").unwrap().ends_with("for the log tests.example/log)"));

    let cases = [
        (json!({"url": site.url("/"), "method": "POST"}), 400),
        (json!({"url": site.url("/"), "scorecards": ["signup"]}), 400),
        (json!({}), 400),
        (json!({"url": ""}), 422),
        (json!({"url": "file:///etc/passwd"}), 422),
        (json!({"url": site.url("user:pass@127.0.0.1/")}), 422),
    ];
    for (request, status) in cases {
        assert_eq!(operator.ask(1, request.clone()).status, status, "{request}");
    }
    let refused = operator.post_form("/scan", &[("url", MARKUP)]);
    let page = Page::html("the form", &refused.text());
    assert!(refused.status == 422 && page.attributes().any(|typed| typed == ("input", "value", MARKUP)));
    let body = json!({"url": site.url("/")}).to_string();
    assert_eq!(
        operator.server.send("POST /api/v1/scans", &["sec-fetch-site: cross-site"], body.as_bytes()).status,
        403
    );
}

#[test]
fn a_sign_up_needs_naming_and_a_token_that_is_for_public_scans() {
    let (operator, site) =
        (Operator::with(|workspace| super::limit(workspace, "host_per_day = 9")), signup_site::perfect());
    let prove = |token: &str| site.route("GET /.well-known/sealgrade-signup", Reply::text(200, token));
    let sign_up = || {
        let taken = operator.ask(1, json!({"url": site.url("/"), "signup": true})).json();
        operator.ended(taken["id"].as_str().unwrap())["scan"].take()
    };
    prove(&signup::token(&operator.workspace, &site.url("/")));
    let unproved = sign_up();
    assert!(
        unproved["scorecards"]["site"]["score"].is_u64(),
        "it stands as the host's latest, so it is a whole report"
    );
    let unproved = unproved.to_string();
    prove(unproved.split('`').find(|code| code.starts_with("sealgrade-signup=")).unwrap());
    operator.scanned(&site.url("/"));
    assert_eq!(site.requests_to("POST /users").len(), 0);
    assert!(signup::points(&sign_up()).starts_with("20 15 20"));
    assert_eq!(site.requests_to("POST /users").len(), 1);
}

#[test]
fn a_site_that_never_answers_fails_and_leaves_its_last_report_standing() {
    let (operator, site) = (Operator::start(), scanned::poor_site());
    let good = operator.scanned(&site.url("gone.localhost"));
    site.route("* /*", Reply::hang_up());
    let failed = operator.ended(&operator.queue(&site.url("gone.localhost")));
    assert!(failed["status"] == "failed" && failed["error"].as_str().unwrap().contains("did not answer"), "{failed}");
    assert!(operator.browse(failed["report"].as_str().unwrap()).text().contains("The site did not answer"));
    assert_eq!(operator.server.get("/api/v1/websites/www.gone.localhost").json()["id"], good);
}

#[test]
fn scans_outlast_a_kill_whether_done_running_or_queued() {
    let (operator, site, stall) = (Operator::start(), scanned::poor_site(), Stall::default());
    let done = operator.scanned(&site.url("done.localhost"));
    site.route("GET /robots.txt", stall.before(404, "{}"));
    let waiting = ["a", "b", "c"].map(|name| operator.queue(&site.url(&format!("{name}.localhost"))));
    eventually(|| stall.held() >= 2);
    assert_eq!(operator.status(&waiting[2])["status"], "queued");
    let operator = operator.restart(|_| stall.end());
    for id in waiting.iter().chain([&done]) {
        assert_eq!(operator.ended(id)["status"], "completed");
    }
    assert_eq!(fs::read_dir(operator.workspace.home().join("records/public-scans/running")).unwrap().count(), 0);
}

#[test]
fn the_catalog_is_probed_and_published_while_every_public_scan_is_stuck() {
    let Operator { workspace, vendor, .. } = Operator::start();
    let operator =
        Operator { server: Serving::start(workspace.sealgrade(&["run", "--out", "site"])), workspace, vendor };
    let (site, stall) = (Server::start(), Stall::default());
    site.route("GET /*", stall.before(404, "{}"));
    let stuck = ["a", "b", "c"].map(|name| operator.queue(&site.url(&format!("{name}.localhost"))));
    eventually(|| operator.status(&stuck[1])["status"] == "running");
    operator.workspace.admit("later", &crate::support::keyed::listing("later", &operator.vendor));
    eventually(|| operator.server.get("/cards/later.json").status == 200);
    stall.end();
}
