//! Reads a page shown after the form is submitted. It may show a credential, so none of its text is recorded.

use sealgrade_log::text::clip;
use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::flow::{Flow, Leads, Sign};

use super::phrases::{CREDENTIALS, KEYS, OTHER_KEYS, SIGN_IN, SIGN_OUT, SIGN_UP};
use super::view::{View, label, words_in};
use super::{captcha, form, is_opaque, links};
use crate::html::{Document, Element};
use crate::scan::page::rendering::Rendering;
use crate::words::{Phrases, Words};

/// A page with less text than this is treated as a single message.
const SHORT_PAGE: usize = 600;
/// How far after its name a credential is looked for.
const NEARBY_WORDS: usize = 16;
/// How much of a page's text is searched for one.
const MAX_SEARCHED: usize = 256 << 10;
static MAIL_SENT: Phrases = phrases!("flow/mail-sent");
pub(super) static VERIFY: Phrases = phrases!("flow/verify");
static GATES: Phrases = phrases!("flow/gates");
static BILLING: Phrases = phrases!("flow/billing");
static REFUSALS: Phrases = phrases!("flow/refusals");
static CREATE_VERBS: Phrases = phrases!("flow/create-verbs");
static OBTAIN_VERBS: Phrases = phrases!("flow/obtain-verbs");
/// Pages that speak of keys, but make none.
static ABOUT_KEYS: Phrases = phrases!("flow/about-keys");
static DASHBOARD: Phrases = phrases!("flow/dashboard");
static WELCOME: Phrases = phrases!("flow/welcome");
static SIGNED_IN: Phrases = phrases!("flow/signed-in");
static NOT_YET: Phrases = phrases!("flow/not-yet");

pub(super) fn read(edition: Edition, view: &View, json: Option<&Json>) -> Flow {
    let document = &view.document;
    let (words, subject, form) = (Words::of_all([document.title(), &document.text]), view.subject(), form::find(view));
    let signs_out = |one: Element| label(one).have(&SIGN_OUT) || words_in(one, &["href", "data-url"]).have(&SIGN_OUT);
    let has_sign_out =
        view.controls().any(signs_out) || document.named("form").any(|one| words_in(one, &["action"]).have(&SIGN_OUT));
    let is_short = document.text.len() < SHORT_PAGE;
    let links = links::read(view, &[Leads::Keys, Leads::Developers, Leads::Settings]);
    // A site may welcome one whom it has not let in, but then links to no page of an account.
    let is_dashboard = subject.have(&DASHBOARD)
        || (subject.have(&WELCOME) && (!links.is_empty() || !edition.has(Change::ShownFaults)))
        || (is_short && words.have(&SIGNED_IN) && !words.have(&NOT_YET));
    // Avoid two false matches: a signed-in page may show a reminder to verify, and a form may have a field labelled
    // "Confirm your email".
    let outside_forms =
        document.text_without(MAX_SEARCHED, |one| form.is_some() && matches!(one.name(), "form" | "label"));
    let speaks_of_mail = words.have(&MAIL_SENT) || Words::of_all([document.title(), &outside_forms]).have(&VERIFY);
    let is_reminder = has_sign_out && (!is_short || subject.have(&DASHBOARD));
    let is_about_mail = form.is_none() && (subject.have(&VERIFY) || subject.have(&MAIL_SENT));
    let has_error = match json {
        Some(json) => !json.get_any(&["error", "errors"]).is_empty() || json.get("success").flag() == Some(false),
        None => document.elements().any(is_error) || (is_short && words.have(&REFUSALS)),
    };
    let is_for_visitors = view.controls().map(label).any(|label| label.have(&SIGN_IN) || label.have(&SIGN_UP));
    let signs = [
        (is_about_mail || (speaks_of_mail && !is_reminder), Sign::AsksToVerify),
        (view.controls().any(creates_key), Sign::CreateKey),
        (json.map_or_else(|| shows_credential(document), holds_credential), Sign::Credential),
        (is_dashboard && !is_for_visitors, Sign::Dashboard),
        (has_error, Sign::Error),
        (words.have(&GATES) || subject.have(&BILLING), Sign::Gate),
        (subject.have(&KEYS) && !subject.have(&OTHER_KEYS), Sign::KeysPage),
        (document.named("input").any(|input| input.is("type", "password")), Sign::PasswordField),
        (has_sign_out, Sign::SignOut),
        (form.is_some(), Sign::SignUpForm),
    ];
    Flow {
        captcha: captcha::guarding(document, form.and_then(|form| form.number())),
        is_shell: json.is_none() && Rendering::of(document) != Rendering::Served,
        links,
        signs: signs.into_iter().filter_map(|(holds, sign)| holds.then_some(sign)).collect(),
        ..Flow::default()
    }
}

fn is_error(element: Element) -> bool {
    let is_marked = || {
        let classes = words_in(element, &["class"]);
        classes.hold(&[" error", " alert danger", " invalid feedback"]) && !classes.hold(&[" no error"])
    };
    element.has("class") && element.within().hidden_by.is_none() && !element.content().is_empty() && is_marked()
}

fn creates_key(control: Element) -> bool {
    let (label, form) = (label(control), control.form().filter(|_| control.name() != "a"));
    let makes = label.have(&CREATE_VERBS)
        || (label.have(&OBTAIN_VERBS) && (label.have(&CREDENTIALS) || (control.is_submit() && label.have(&KEYS))));
    let is_usable = !control.has("disabled") && !control.is("aria-disabled", "true");
    makes && is_usable && !label.have(&OTHER_KEYS) && {
        let target = form.map_or_else(|| words_in(control, &["href"]), |form| words_in(form, &["action"]));
        (label.have(&KEYS) || target.have(&KEYS)) && !target.have(&ABOUT_KEYS)
    }
}

/// A key that is hidden until a button reveals it has been given all the same.
fn shows_credential(document: &Document) -> bool {
    let in_field = document.elements().any(|field| {
        let value = match field.name() {
            "input" if !field.is("type", "hidden") => field.value("value"),
            "textarea" => field.content(),
            _ => return false,
        };
        is_credential(value) && words_in(field, &["name", "id", "aria-label", "class"]).have(&KEYS)
    });
    let texts = [&document.text, &document.unseen_text].map(|text| clip(text, MAX_SEARCHED));
    let mut words = texts.iter().flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"'`:=,;<>()".contains(c)));
    let mut since_name = NEARBY_WORDS;
    in_field
        || words.any(|word| {
            let is_shown = since_name < NEARBY_WORDS && is_credential(word);
            since_name = if Words::of(word).have(&KEYS) { 0 } else { since_name + usize::from(!word.is_empty()) };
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
    word.len() >= 16 && is_plain && is_opaque(word) && !Words::of(word).hold(&["xxxx", "your", "sealgrade probe"])
}
