//! Reads a page shown after the form is submitted. It may show a credential, so none of its text is recorded.

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::flow::{Flow, Leads, Sign};

use super::dom::{Dom, Element};
use super::links::{self, KEYS, OTHER_KEYS};
use super::words::{CREDENTIALS, SIGN_IN, SIGN_OUT, SIGN_UP, Words, is_opaque};
use super::{captcha, form};

/// A page with less text than this is treated as a single message.
const SHORT_PAGE: usize = 600;
/// How far after its name a credential is looked for.
const NEARBY_WORDS: usize = 16;
const MAIL_SENT: &[&str] = word_list!("flow/mail-sent");
const VERIFY: &[&str] = word_list!("flow/verify");
const GATES: &[&str] = word_list!("flow/gates");
const REFUSALS: &[&str] = word_list!("flow/refusals");
const CREATE_VERBS: &[&str] = word_list!("flow/create-verbs");

pub(super) fn read(dom: &Dom, json: Option<&Json>) -> Flow {
    let (words, subject, form) = (Words::of(&dom.text), dom.subject(), form::find(dom));
    let signs_out = |one: &Element| dom.label(one).any(SIGN_OUT) || one.words(&["href", "data-url"]).any(SIGN_OUT);
    let has_sign_out = dom.controls().any(signs_out) || dom.all("form").any(|one| one.words(&["action"]).any(SIGN_OUT));
    let is_short = dom.text.len() < SHORT_PAGE;
    let is_dashboard = subject.any(&["dashboard", "console", "onboarding", "welcome", "your account", "my account"])
        || (is_short && words.any(&["signed in", "logged in"]) && !words.any(&["not ", "be "]));
    // Avoid two false matches: a signed-in page may show a reminder to verify, and a form may have a field labelled
    // "Confirm your email".
    let speaks_of_mail = words.any(MAIL_SENT) || (form.is_none() && words.any(VERIFY));
    let is_reminder = has_sign_out && (!is_short || subject.any(&["dashboard", "console"]));
    let is_about_mail = form.is_none() && (subject.any(VERIFY) || subject.any(MAIL_SENT));
    let has_error = match json {
        Some(json) => !json.get_any(&["error", "errors"]).is_empty() || json.get("success").flag() == Some(false),
        None => dom.elements.iter().any(|one| is_error(dom, one)) || (is_short && words.any(REFUSALS)),
    };
    let is_for_visitors =
        dom.controls().map(|one| dom.label(one)).any(|label| label.any(SIGN_IN) || label.any(SIGN_UP));
    let signs = [
        (is_about_mail || (speaks_of_mail && !is_reminder), Sign::AsksToVerify),
        (dom.controls().any(|control| creates_key(dom, control)), Sign::CreateKey),
        (json.map_or_else(|| shows_credential(dom), holds_credential), Sign::Credential),
        (is_dashboard && !is_for_visitors, Sign::Dashboard),
        (has_error, Sign::Error),
        (words.any(GATES) || subject.any(&["billing", "upgrade"]), Sign::Gate),
        (subject.any(KEYS) && !subject.any(OTHER_KEYS), Sign::KeysPage),
        (dom.all("input").any(|input| input.kind() == "password"), Sign::PasswordField),
        (has_sign_out, Sign::SignOut),
        (form.is_some(), Sign::SignUpForm),
    ];
    Flow {
        captcha: captcha::guarding(dom, form.and_then(|form| form.at)),
        links: links::read(dom, &[Leads::Keys, Leads::Developers, Leads::Settings]),
        signs: signs.into_iter().filter_map(|(holds, sign)| holds.then_some(sign)).collect(),
        ..Flow::default()
    }
}

fn is_error(dom: &Dom, element: &Element) -> bool {
    let is_marked = element.words(&["class"]).any(&["error", "alert danger", "invalid feedback"]);
    is_marked && element.hidden_by.is_none() && !dom.text_of(element).is_empty()
}

fn creates_key(dom: &Dom, control: &Element) -> bool {
    let (label, form) = (dom.label(control), control.form.filter(|_| control.name != "a"));
    let target = form.map_or_else(|| control.words(&["href"]), |at| dom.elements[at].words(&["action"]));
    let makes = label.any(CREATE_VERBS) || (label.any(&["add ", "get "]) && label.any(CREDENTIALS));
    let is_usable = !control.has("disabled") && control.short("aria-disabled") != "true";
    let is_elsewhere = target.any(&["docs", "help", "guide", "blog", "billing", "upgrade", "pricing"]);
    makes && (label.any(KEYS) || target.any(KEYS)) && is_usable && !is_elsewhere && !label.any(OTHER_KEYS)
}

fn shows_credential(dom: &Dom) -> bool {
    let in_field = dom.all("input").filter(|input| input.kind() != "hidden").any(|input| {
        is_credential(input.short("value")) && input.words(&["name", "id", "aria-label", "class"]).any(KEYS)
    });
    let mut since_name = NEARBY_WORDS;
    in_field
        || dom.text.split(|c: char| c.is_whitespace() || "\"'`:=,;<>()".contains(c)).any(|word| {
            let is_shown = since_name < NEARBY_WORDS && is_credential(word);
            since_name = if Words::of(word).any(KEYS) { 0 } else { since_name + usize::from(!word.is_empty()) };
            is_shown
        })
}

fn holds_credential(json: &Json) -> bool {
    json.members().iter().any(|(name, value)| {
        let name = Words::of(name);
        let is_named = name.hold(&["key", "token", "secret"]) && !name.hold(&["csrf", "xsrf", "verif", "confirm"]);
        (is_named && value.text().is_some_and(is_credential)) || holds_credential(value)
    })
}

/// Whether `word` looks like a real credential. A placeholder, a masked key and the probe's own name do not count.
fn is_credential(word: &str) -> bool {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "_-.+".contains(c)) && !word.contains("...");
    let is_example = Words::of(word).hold(&["xxxx", "your", "sealgrade probe"]);
    word.len() >= 16 && is_plain && is_opaque(word) && !is_example
}
