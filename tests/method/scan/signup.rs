use sealgrade_method::asking::inputs::{Api, Judge, Terms};
use sealgrade_method::scan::CheckResult::{Fail, Partial, Pass, Unmeasured};
use sealgrade_model::http::Method;
use sealgrade_model::listing::Scorecard;
use serde_json::json;

use crate::method::scan::{Done, Scan, site};
use crate::method::vendor::{SITE, Script, Vendor, data, decides, redirect, says, text};

const TOKEN: &str = "sealgrade-signup=0123";
const PROOF: &str = "https://acme.example/.well-known/sealgrade-signup";
const USERS: &str = "https://acme.example/users";
const JUDGE: &str = "https://judge.example/v1/messages";
const TERMS: &str = "Anyone may open an account, and so may their agent.";

fn page(markup: &str) -> Script {
    says(200, "text/html", &format!("<!doctype html>{markup}"))
}

fn form(attributes: &str, fields: &str) -> Script {
    page(&format!(
        "<form method=post {attributes}><input type=email name=email><input type=password name=pw>{fields}\
         <button>Sign up</button></form><a href=/terms>Terms</a>"
    ))
}

fn unproved() -> Vendor {
    site(page("<a href=/signup>Sign up</a>"))
        .on(&format!("{SITE}/signup"), form("action=/users", ""))
        .on(&format!("{SITE}/terms"), page(TERMS))
        .on(USERS, page("<a href=/logout>Log out</a>"))
}

fn proved() -> Vendor {
    unproved().on(PROOF, text(200, TOKEN))
}

fn scan(site: Vendor) -> Scan {
    let mut scan = Scan::of(Scorecard::Signup, site);
    scan.plan.signup = Some(Terms { token: TOKEN.into(), ..Terms::default() });
    scan.held.store_password("Sg7!password".into());
    scan
}

fn posts(done: &Done) -> Vec<(&str, &str)> {
    let posts = done.sent.iter().map(|(_, request)| request).filter(|request| request.method == Method::Post);
    posts.map(|request| (request.url.as_str(), request.body.as_deref().unwrap_or_default())).collect()
}

#[test]
fn only_this_token_shown_by_the_domain_itself_is_a_proof() {
    let (home, link) = (format!("{SITE}/"), "<a href=/signup>Sign up</a>");
    let meta = format!("<meta name=sealgrade-signup content='{TOKEN}'>");
    let away = |to: &str| unproved().on(PROOF, redirect(302, to)).on(to, text(200, TOKEN));
    let cases = [
        (unproved().on(PROOF, text(200, &format!("\u{feff}sealgrade-signup=9\r\n {TOKEN}\r\n"))), "", true),
        (unproved().on(PROOF, says(200, "text/html", TOKEN)), "", true),
        (unproved().on(&home, page(&format!("{meta}{link}"))), "", true),
        (unproved(), "\"sealgrade-signup=0123\"", true),
        (away("https://acme.example/token"), "", true),
        (away("https://files.acme.example/token"), "", false),
        (away("https://other.example/token"), "", false),
        (unproved().on(&home, page(&format!("{link}{meta}"))), "", false),
        (unproved().on(PROOF, page(&format!("<p>\n{TOKEN}\n"))), "", false),
        (unproved().on(PROOF, text(404, TOKEN)), "", false),
        (unproved().on(PROOF, text(200, "sealgrade-claim=0123")), "sealgrade-signup=01234", false),
    ];
    for (at, (site, record, is_proved)) in cases.into_iter().enumerate() {
        let mut scan = scan(site);
        scan.plan.dns = true;
        scan.texts.insert("_sealgrade-signup.acme.example".into(), Some(vec![record.into()]));
        let done = scan.run();
        assert_eq!((posts(&done).len(), done.result("form").is_measured()), (is_proved.into(), is_proved), "case {at}");
    }
}

#[test]
fn the_form_is_sent_as_a_person_would_and_what_the_page_gave_is_held() {
    let fields = "<input type=hidden name=_csrf value='c5rf+t0ken/value'><input type=hidden name=9f8e7d6c5b4a39 value=1>\
                  <input name=username><input name=company><div style='display: none'><input name=full_name></div>\
                  <select name=plan><option value=''>Choose<option>free</select><input type=checkbox name=news>\
                  <input type=checkbox name=terms><input name=off disabled>";
    let signup = form("action='/users?execution=s3cr3t-in-url'", fields).with("set-cookie", "sid=c00kie-value; Path=/");
    let done = scan(proved().on(&format!("{SITE}/signup"), signup)).run();
    let (_, sent) = done.sent.iter().find(|(place, _)| place == "signup/submit").unwrap();
    let nonce = sealgrade_log::Digest::of(b"nonce").hex();
    let wanted = format!(
        "email=sealgrade-probe-{}%40example.com&pw=Sg7%21password&_csrf=c5rf%2Bt0ken%2Fvalue&9f8e7d6c5b4a39=1&\
         username=sealgrade{}&company=Sealgrade+Probe&full_name=&plan=free&terms=on",
        &nonce[..12],
        &nonce[..10]
    );
    assert_eq!(posts(&done), [("https://acme.example/users?execution=s3cr3t-in-url", wanted.as_str())]);
    assert_eq!(sent.headers["cookie"], "sid=c00kie-value");
    for secret in ["Sg7", "c5rf", "9f8e7d6c5b4a39", "c00kie", "s3cr3t"] {
        assert!(!done.sealed.contains(secret), "{secret}");
    }
}

#[test]
fn a_multipart_form_is_sent_in_parts() {
    let signup = form("action=/users enctype=multipart/form-data", "");
    let done = scan(proved().on(&format!("{SITE}/signup"), signup)).run();
    assert!(posts(&done)[0].1.ends_with("name=\"pw\"\r\n\r\nSg7!password\r\n--sealgrade-form-boundary--\r\n"));
}

#[test]
fn the_form_goes_only_to_the_proved_domain() {
    let to = |action: &str| proved().on(&format!("{SITE}/signup"), form(&format!("action={action}"), ""));
    let cases: [(Vendor, &[&str]); 8] = [
        (to("https://app.acme.example/users"), &["https://app.acme.example/users"]),
        (to("https://notacme.example/users"), &[]),
        (to("https://acme.example:8443/users"), &[]),
        (proved().on(USERS, redirect(308, "/users/")), &[USERS, "https://acme.example/users/"]),
        (proved().on(USERS, redirect(307, "https://other.example/users")), &[USERS]),
        (proved().on(USERS, redirect(302, "/users/1")), &[USERS]),
        (proved().on(USERS, text(503, "later")), &[USERS]),
        (proved().on(&format!("{SITE}/signup"), page("<form action=/signup><input name=email>")), &[]),
    ];
    for (at, (site, urls)) in cases.into_iter().enumerate() {
        assert_eq!(posts(&scan(site).run()).iter().map(|(url, _)| *url).collect::<Vec<_>>(), urls, "case {at}");
    }
}

#[test]
fn what_follows_the_form_sets_two_items() {
    let member = |markup: &str| page(&format!("<a href=/logout>Log out</a>{markup}"));
    let keys = |reply| proved().on(USERS, member("<a href=/keys>API keys</a>")).on(&format!("{SITE}/keys"), reply);
    let documented = proved().on(&format!("{SITE}/llms.txt"), text(200, "# Acme\nSend your API key as a header."));
    let cases = [
        (keys(member("<button>Create API key</button>")), (Pass, 20), (Pass, 20)),
        (proved().on(USERS, data(201, json!({"api_key": "k_4f9a8b7c6d5e4f3a"}))), (Pass, 20), (Pass, 20)),
        (keys(member("Turn on two-factor authentication first.")), (Pass, 20), (Partial, 12)),
        (keys(text(503, "later")), (Pass, 20), (Unmeasured, 0)),
        (documented, (Pass, 20), (Partial, 6)),
        (proved(), (Pass, 20), (Fail, 0)),
        (proved().on(USERS, page("We have sent you a link.")), (Partial, 10), (Unmeasured, 0)),
        (proved().on(USERS, form("action=/users", "<p class=error>Use a work email")), (Fail, 0), (Unmeasured, 0)),
        (proved().on(USERS, text(403, "no")), (Fail, 0), (Unmeasured, 0)),
        (proved().on(USERS, text(429, "slow")), (Unmeasured, 0), (Unmeasured, 0)),
    ];
    for (at, (site, completes, keys)) in cases.into_iter().enumerate() {
        let done = scan(site).run();
        let found = |id| (done.result(id), done.verdict(id).credit.earned);
        assert_eq!((found("completes"), found("key_minting")), (completes, keys), "case {at}");
        assert!(!done.sealed.contains("4f9a8b7c"));
    }
}

#[test]
fn a_verdict_counts_only_with_a_quotation_from_the_text_and_within_the_budget() {
    let said = |answer: &str, quotation: &str| {
        let text = format!("```json\n{}\n```", json!({"answer": answer, "quotation": quotation}));
        data(200, json!({"content": [{"type": "text", "text": text}]}))
    };
    let echo = decides(|request| data(401, json!({"error": request.headers["x-api-key"]})));
    let cases = [
        (said("Yes", "so may  their agent"), 50_000, Pass, 1),
        (said("no", "Anyone may open"), 50_000, Fail, 1),
        (said("yes", "Bots are welcome"), 50_000, Unmeasured, 1),
        (said("yes", "may"), 50_000, Unmeasured, 1),
        (said("perhaps", TERMS), 50_000, Unmeasured, 1),
        (echo, 50_000, Unmeasured, 1),
        (redirect(307, "/elsewhere"), 50_000, Unmeasured, 1),
        (said("yes", TERMS), 2_000, Unmeasured, 0),
    ];
    for (at, (reply, allowance, result, calls)) in cases.into_iter().enumerate() {
        let mut scan = scan(proved().on(JUDGE, reply));
        let (api, model, url, input_price, output_price) =
            (Api::Anthropic, "m1".into(), JUDGE.into(), 1_000_000, 5_000_000);
        let judge =
            Judge { allowance, api, has_key: true, input_price, max_output_tokens: None, model, output_price, url };
        scan.plan.signup.as_mut().unwrap().judge = Some(judge);
        scan.held.store_judge_key(&JUDGE.parse().unwrap(), "the-judge-s-key".into());
        let done = scan.run();
        let verdict = done.verdict("terms_allow_agents");
        assert_eq!((verdict.result, posts(&done).len() - 1), (result, calls), "case {at}: {}", verdict.says);
        assert_eq!(verdict.parts.iter().any(|part| part.judged_by.is_some()), result.is_measured());
        assert!(!done.sealed.contains("the-judge-s-key"));
    }
}
