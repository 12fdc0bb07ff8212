use proptest::prelude::*;
use sealgrade_model::edition::Edition;
use sealgrade_model::headers::Headers;
use sealgrade_model::reading::Reader;
use sealgrade_model::reading::scan::ScanReader;
use sealgrade_model::reading::scan::flow::Sign::*;
use sealgrade_model::reading::scan::flow::{Captcha, Consent, Ruling, Sign, Takes};

use super::*;

const EMAIL: &str = "<input type=email name=email>";
const PASSWORD: &str = "<input type=password name=password>";

fn flow(step: Step, body: &str) -> Flow {
    let body = body.replace("EMAIL", EMAIL).replace("PASSWORD", PASSWORD);
    let (url, headers) = (
        "https://acme.example/start".parse().unwrap(),
        Headers::allowed(&[("content-type".into(), "text/html".into())]),
    );
    let received = Received {
        edition: Edition::CURRENT,
        url: &url,
        status: 200,
        headers: &headers,
        body: body.as_bytes(),
        cut: false,
    };
    crate::read(Reader::Scan(ScanReader::Flow(step)), &crate::sample_listing(), &received)
        .scan
        .expect("a reading that fits")
        .flow
        .map(|flow| *flow)
        .unwrap_or_default()
}

#[test]
fn only_a_form_that_opens_an_account_is_a_sign_up() {
    let cases = [
        ("<form>EMAIL PASSWORD<button>Create account</button></form>", Some(true)),
        ("<FORM ACTION=/users/register>EMAIL PASSWORD<input type=SUBMIT value=Go>", Some(true)),
        ("<form>EMAIL PASSWORD PASSWORD<button>Weiter</button></form>", Some(true)),
        ("<h1>Sign up</h1><form><input name=username>PASSWORD</form>", Some(true)),
        ("<h1>Sign up</h1><div>EMAIL PASSWORD<button>Continue</button></div>", Some(true)),
        ("<form>EMAIL<button>Send magic link</button></form>", Some(false)),
        ("<title>Sign up</title><form><label for=a>Work e-mail</label><input id=a name=a></form>", Some(false)),
        ("<h1>Sign up or log in</h1><form action=/login>EMAIL PASSWORD<button>Log in</button></form>", None),
        ("<form action=/password/reset>EMAIL PASSWORD PASSWORD</form>", None),
        ("<h2>Our newsletter</h2><form>EMAIL<button>Sign up</button></form>", None),
        ("<h1>Sign up</h1><footer><form>EMAIL<button>Sign up</button></form></footer>", None),
        ("<h1>Sign up</h1><form>EMAIL<button>Join the waitlist</button></form>", None),
        ("<h1>Register for our webinar</h1><form>EMAIL<button>Register</button></form>", None),
        ("<h1>Sign up</h1><header><form>EMAIL PASSWORD<button>Go</button></form></header>", None),
        ("<h1>Register</h1><form>EMAIL<textarea name=message></textarea></form>", None),
        ("<!-- <form action=/signup>EMAIL PASSWORD</form> --><script>'<form action=/signup>EMAIL'</script>", None),
    ];
    for (page, has_password) in cases {
        assert_eq!(flow(Step::Page, page).form.map(|form| form.has_password), has_password, "{page}");
    }
}

#[test]
fn a_trap_is_left_empty_however_deep_it_lies_and_a_form_that_is_cut_off_is_not_sent() {
    let traps = [
        "<div style=display:none><input name=last_name></div>",
        "<input name=last_name style='opacity: 0'>",
        "<style>form .x { position: absolute; left: -9999px }</style><input class=x name=company>",
        "<label>Leave this field blank <input name=nickname></label>",
        "<style>.extra { display: none }</style><p class=extra><input name=last_name></p>",
    ];
    for (trap, depth) in traps.into_iter().flat_map(|trap| [0, 200, 2000].map(|depth| (trap, depth))) {
        let page = format!("{}<form method=post action=/signup>EMAIL PASSWORD{trap}</form>", "<div>".repeat(depth));
        let takes: Vec<_> = flow(Step::Page, &page).form.unwrap().fields.iter().map(|field| field.takes).collect();
        assert_eq!(takes, [Takes::Email, Takes::Password, Takes::Given], "{trap} at {depth}");
    }
    let cut_off =
        flow(Step::Page, &format!("<form method=post action=/signup>EMAIL PASSWORD{}", "<span>".repeat(9000)));
    assert_eq!((cut_off.is_partial, cut_off.form.unwrap().action), (true, None));
}

#[test]
fn a_captcha_is_told_by_its_widget_or_script_and_never_by_words() {
    let cases = [
        ("", "<div class='g-recaptcha' data-sitekey=k></div>", Some(Captcha::Recaptcha)),
        ("<script src='https://www.google.com/recaptcha/api.js?render=k'></script>", "", Some(Captcha::Recaptcha)),
        ("<script>grecaptcha.execute('k')</script>", "", Some(Captcha::Recaptcha)),
        ("", "<div class=h-captcha></div><textarea name=g-recaptcha-response></textarea>", Some(Captcha::Hcaptcha)),
        ("", "<div class=cf-turnstile></div>", Some(Captcha::Turnstile)),
        ("<script src=//client-api.arkoselabs.com/v2/k/api.js></script>", "", Some(Captcha::Arkose)),
        ("", "<img src=/captcha/1.png><input name=captcha>", Some(Captcha::Other)),
        ("<p>No reCAPTCHA here. <a href=/blog/no-captcha>Why</a>", "", None),
        ("<script src=//js.hcaptcha.com/1/api.js></script><form id=contact><p class=h-captcha></form>", "", None),
    ];
    for (around, within, captcha) in cases {
        let page = format!("{around}<form action=/signup>EMAIL PASSWORD{within}</form>");
        assert_eq!(flow(Step::Page, &page).captcha, captcha, "{page}");
    }
}

#[test]
fn the_terms_count_by_the_best_way_in_which_they_come_up() {
    let cases = [
        ("<label><input type=checkbox name=a> I accept the <a href=/t>Terms</a></label>", Some(Consent::Checkbox)),
        ("<input type=checkbox name=acceptTerms>", Some(Consent::Checkbox)),
        ("<p>By signing up, you agree to our <a href=/t>Terms</a>.", Some(Consent::Wording)),
        ("<label><input type=checkbox name=news> News</label><a href=/legal/tos>Legal</a>", Some(Consent::Link)),
        ("<p>By continuing you agree to cookies.", None),
    ];
    for (within, consent) in cases {
        let page = format!("<form action=/signup>EMAIL PASSWORD{within}</form>");
        assert_eq!(flow(Step::Page, &page).consent, consent, "{page}");
    }
}

#[test]
fn an_account_s_page_leaves_signs_and_no_text() {
    let cases: &[(&str, &[Sign])] = &[
        ("<h1>Check your inbox</h1>", &[AsksToVerify]),
        ("<h1>Welcome to Acme</h1><a href=/in>Log in</a>", &[]),
        ("<h1>Welcome to Acme</h1>An administrator will look at your request.", &[]),
        ("<h1>Welcome to Acme</h1><a href=/settings>Settings</a>", &[Dashboard]),
        ("<p class=no-error>This window can now be closed.", &[]),
        ("<p>Please verify your email.<form action=/logout><button>Leave</button></form>", &[AsksToVerify, SignOut]),
        ("<h1>Dashboard</h1><p>Please verify your email. <a href=/out>Log out</a>", &[Dashboard, SignOut]),
        ("<p>Your API key: <code>sk_live_4f9a8b7c6d5e4f3a</code>", &[Credential]),
        ("<input id=api-key readonly value=4f9a8b7c6d5e4f3a9>", &[Credential]),
        (r#"{"user": {"apiKey": "4f9a8b7c6d5e4f3a9"}}"#, &[Credential]),
        (r#"{"csrf_token": "4f9a8b7c6d5e4f3a9", "error": "taken"}"#, &[Error]),
        ("<p>Your API key: sk_live_xxxxxxxxxxxxxxxx <input type=hidden name=token value=4f9a8b7c6d5e4f3a9>", &[]),
        ("<form action=/api-keys><button>Create</button></form>", &[CreateKey]),
        ("<h1>API keys</h1>Add a payment method. <button disabled>Create key</button>", &[Gate, KeysPage]),
        ("<button>New SSH key</button><a href=/docs/keys>Create an API key</a>", &[]),
    ];
    for (page, signs) in cases {
        let flow = flow(Step::Account, page);
        assert_eq!((flow.signs.as_slice(), flow.text.as_str()), (*signs, ""), "{page}");
    }
}

#[test]
fn no_link_is_followed_that_may_act() {
    let page = "<a href=/keys/new>Keys</a><a href=/k>Generate token</a><a href=/tokens data-method=post>Tokens</a>\
                <a href=/account/logout>Account</a><a href='/keys?do=revoke'>Keys</a><a href=/account>Me</a>\
                <a href=/settings/keys#list>API keys</a>";
    let urls: Vec<_> = flow(Step::Account, page).links.into_iter().map(|link| link.url).collect();
    assert_eq!(urls, ["https://acme.example/settings/keys", "https://acme.example/account"]);
}

#[test]
fn long_terms_are_cut_to_8_kb_around_what_matters() {
    let filler = "<p>You \"shall\" pay. ".repeat(5000);
    let text = flow(Step::Terms, &format!("<style>p {{}}</style>{filler}<p>No <b>bots</b> may register.")).text;
    assert!(text.starts_with("You") && text.ends_with("No bots may register."), "{text}");
    assert!((7000..8192).contains(&serde_json::to_string(&text).unwrap().len()));
}

#[test]
fn a_ruling_is_read_in_either_api_s_shape_with_its_cached_tokens() {
    let said = serde_json::json!(r#"<think>{no}</think> So: {"answer": "yes", "quotation": "Bots may join."}"#);
    let cases = [
        r#"{"choices": [{"message": {"content": SAID}}], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}"#,
        r#"{"content": [{"type": "thinking"}, {"type": "text", "text": SAID}],
            "usage": {"input_tokens": 1, "cache_read_input_tokens": 8, "output_tokens": 2}}"#,
    ];
    let wanted =
        Ruling { answer: Some(true), is_cut_short: false, quotation: "Bots may join.".into(), tokens: Some((9, 2)) };
    for reply in cases {
        assert_eq!(flow(Step::Judge, &reply.replace("SAID", &said.to_string())).ruling.as_ref(), Some(&wanted));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_markup_is_read_within_the_limit(
        pieces in prop::collection::vec("<form action=/signup method=post>|</form>|EMAIL|PASSWORD|<select name=é>|<option>\
            |<a href='/keys?é=1'>|</a>|<svg>|<label>|<footer>|\\[é\\]\\(|\\)|\\PC{0,4}", 0..80),
    ) {
        for step in [Step::Proof, Step::Page, Step::Account, Step::Terms, Step::Docs, Step::Judge] {
            prop_assert!(flow(step, &pieces.concat()).text.len() <= 8192);
        }
    }
}
