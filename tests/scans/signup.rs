//! `signup`: what it submits and when, what it scores, and what it never keeps.

use serde_json::Value;

use crate::scans::signup_site::{self, API_KEY, CSRF, FIELDS, JUDGE_KEY, MEMBER, VISITOR, form, perfect};
use crate::scans::{check, scanned_listing};
use crate::support::signup::{points, scan, token};
use crate::support::{Reply, Run, Server, Workspace, files_holding};

const PROOF: &str = "GET /.well-known/sealgrade-signup";

fn proved(workspace: &Workspace) -> Server {
    let site = perfect();
    site.route(PROOF, Reply::text(200, &token(workspace, &site.url("/"))));
    site
}

/// Configures the judge, so that each call costs a thousandth of `price`.
fn set_judge(workspace: &Workspace, api: &str, judge: &Server, price: u32) {
    let table =
        format!("api = '{api}'\nurl = '{}'\nmodel = 'm1'\ninput_price = 0\noutput_price = {price}", judge.url(""));
    workspace.set("judge", table.parse::<toml::Table>().unwrap());
}

fn judged(workspace: &Workspace, site: &Server, flags: &[&str]) -> Value {
    let url = site.url("/");
    let args = [&["scan", &url, "--loopback", "--json", "--scorecard", "signup"], flags].concat();
    Run::of(workspace.sealgrade(&args).env("SEALGRADE_JUDGE_KEY", JUDGE_KEY)).succeeds().json()
}

#[test]
fn with_no_proof_nothing_is_submitted_and_the_scan_says_how_to_give_one() {
    let (workspace, site, judge) = (Workspace::new(), perfect(), signup_site::judge());
    set_judge(&workspace, "openai", &judge, 1);
    let own = token(&workspace, &site.url("/"));
    // Tokens from another log of the same name, and from a scanner with no log, do not count as proof.
    for other in [Workspace::new(), Workspace::uninitialised()] {
        site.route(PROOF, Reply::text(200, &token(&other, &site.url("/"))));
        assert_eq!(points(&judged(&workspace, &site, &[])), "? ? ? ? ? ? ?");
    }
    let run = workspace.run(&["scan", &site.url("/"), "--loopback", "--scorecard", "signup"]);
    run.says(&own).says("TXT record").says("/.well-known/sealgrade-signup").says("<meta");
    assert_eq!((site.requests_to("POST /*").len(), judge.requests().len()), (0, 0));

    // None of those scans counted against the quota. A scan signs up only if it names the `signup` scorecard.
    site.route(PROOF, Reply::text(200, &own));
    crate::scans::scan_in(&workspace, &site.url("/"), &[]);
    assert_eq!(site.requests_to("POST /users").len(), 0);
    assert_eq!(points(&judged(&workspace, &site, &[])), "20 15 20 10 5 20 10");
}

#[test]
fn a_perfect_site_scores_100_with_either_api_and_its_release_verifies() {
    for api in ["anthropic", "openai"] {
        let (workspace, judge) = (Workspace::new(), signup_site::judge());
        let site = proved(&workspace);
        set_judge(&workspace, api, &judge, 1);
        let twin = judged(&workspace, &site, &["--out", "sealed"]);
        assert_eq!(twin["scorecards"]["signup"]["score"], 100, "{twin:#}");
        assert_eq!(check(&twin, "signup", "docs")["parts"][2]["judged_by"], "m1");
        assert_eq!(judge.requests().len(), 2);
        let key = twin["release"]["key"].as_str().unwrap();
        Run::of(workspace.command("sealgrade-verify").args(["sealed", "--key", key])).succeeds();
    }
}

#[test]
fn a_listing_s_sign_up_keeps_no_secret_and_no_html_and_makes_no_key() {
    let (workspace, judge) = (Workspace::new(), signup_site::judge());
    let site = proved(&workspace);
    set_judge(&workspace, "anthropic", &judge, 1);
    site.route("GET /", form("/users", &format!("{FIELDS}<a href=/terms>Terms</a>")));
    site.route("POST /v1/send", Reply::empty(401));
    workspace.admit("acme", &scanned_listing("acme", &site.url("/v1/send"), &["signup"]));
    Run::of(workspace.sealgrade(&["probe", "--all"]).env("SEALGRADE_JUDGE_KEY", JUDGE_KEY)).succeeds();
    assert_eq!(points(&workspace.publish_verified().twin("acme")), "20 15 20 4 5 20 10");

    let [sent] = site.requests_to("POST /users").try_into().expect("one submission");
    let (email, password) = (sent.parameter("email").unwrap(), sent.parameter("password").unwrap());
    assert!(email.starts_with("sealgrade-probe-") && email.ends_with("@example.com"), "{email}");
    assert_eq!(site.requests_to("* /keys/*").len() + site.requests_to("* /logout").len(), 0);
    for secret in [&CSRF[5..10], VISITOR, MEMBER, API_KEY, JUDGE_KEY, &password[4..], "<input type=hidden"] {
        let files = files_holding(workspace.path(""), secret);
        assert!(files.is_empty(), "{secret} is kept in {files:?}");
    }
}

#[test]
fn each_kind_of_form_earns_its_points_and_only_some_are_sent() {
    let elsewhere = Server::start();
    let guarded = |widget: &str| form("/users", &format!("{FIELDS}{widget}"));
    let oauth = Reply::html(200, "<a href=/auth/github>Continue with GitHub</a><p>By signing up you accept the terms.");
    let cases = [
        (form("/link", "<input type=email name=email>"), "12 15 10 0 ? 6 7", "no CAPTCHA", 1),
        (oauth, "8 15 ? 8 ? 6 7", "no CAPTCHA", 0),
        (guarded("<div class=g-recaptcha></div>"), "20 0 ? 0 ? 6 7", "reCAPTCHA", 0),
        (guarded("<div class=h-captcha></div>"), "20 0 ? 0 ? 6 7", "hCaptcha", 0),
        (guarded("<div class=cf-turnstile></div>"), "20 0 ? 0 ? 6 7", "Turnstile", 0),
        (guarded("<script src=/arkoselabs/api.js></script>"), "20 0 ? 0 ? 6 7", "Arkose", 0),
        (form(&elsewhere.url("/users"), FIELDS), "20 15 ? 0 ? 6 7", "no CAPTCHA", 0),
        (form("/moved", FIELDS), "20 15 ? 0 ? 6 7", "no CAPTCHA", 1),
        (Reply::html(200, "Write to sales."), "0 ? ? ? ? 6 7", "no sign-up form", 0),
        (Reply::empty(503), "? ? ? ? ? 6 7", "503", 0),
    ];
    for (page, earned, says, submissions) in cases {
        let workspace = Workspace::uninitialised();
        let site = proved(&workspace);
        site.route("GET /signup", page)
            .route("POST /link", Reply::html(200, "Check your email for a link."))
            .route("POST /moved", Reply::redirect(307, &elsewhere.url("/users")));
        let twin = scan(&workspace, &site.url("/"));
        assert_eq!((points(&twin).as_str(), site.requests_to("POST /*").len()), (earned, submissions), "{twin:#}");
        assert!(check(&twin, "signup", "no_captcha")["says"].as_str().unwrap().contains(says), "{twin:#}");
    }
    assert_eq!(elsewhere.requests().len(), 0);
}

#[test]
fn loopback_has_only_the_hourly_quota_which_outlasts_each_run_with_a_workspace_and_without() {
    for workspace in [Workspace::new(), Workspace::uninitialised()] {
        let site = proved(&workspace);
        let twins: Vec<_> = (0..11).map(|_| scan(&workspace, &site.url("/"))).collect();
        assert_eq!((points(&twins[9]), points(&twins[10])), ("20 15 20 10 ? 20 7".into(), "? ? ? ? ? ? ?".into()));
        assert!(check(&twins[10], "signup", "form")["says"].as_str().unwrap().contains("10 sign-ups per client"));
        assert_eq!(site.requests_to("POST /*").len(), 10);
    }
}

#[test]
fn the_judge_is_not_called_past_five_cents_a_host_a_day() {
    let (workspace, judge) = (Workspace::new(), signup_site::judge());
    let site = proved(&workspace);
    set_judge(&workspace, "openai", &judge, 16);
    let earned = [(); 3].map(|()| points(&judged(&workspace, &site, &[])));
    assert_eq!(earned, ["20 15 20 10 5 20 10", "20 15 20 10 ? 20 10", "20 15 20 10 ? 20 7"]);
    assert_eq!(judge.requests().len(), 3);
}
