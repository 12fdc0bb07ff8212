//! Finds a page's sign-up form. Sign-in, subscription and contact forms do not count, and are never submitted.

use sealgrade_log::text::clip;
use sealgrade_model::reading::scan::flow::{Consent, Flow, Form, Leads, Takes};
use url::Url;

use super::fields::{Controls, Labels, LiveField};
use super::phrases::{SIGN_IN, SIGN_UP, START, TERMS};
use super::view::{View, label, words_in};
use super::{captcha, links};
use crate::html::{Document, Element};
use crate::scan::page::rendering::{Rendering, may_be_a_mount};
use crate::words::{Phrases, Words};

/// A page with less text than this shows nothing until its scripts have run.
const SHELL_TEXT: usize = 40;
const MAX_FORMS: usize = 16;
const MAX_FIELDS: usize = 60;
const MAX_ACTION: usize = 2048;
/// How much of the text before a form, and within it, is used to decide what the form is for.
const NEARBY: usize = 160;
static OTHER_PURPOSES: Phrases = phrases!("flow/other-purposes");
static SUBSCRIPTIONS: Phrases = phrases!("flow/subscriptions");
static FOR_MEMBERS: Phrases = phrases!("flow/for-members");
static MAGIC_LINK: Phrases = phrases!("flow/magic-link");
static PROVIDERS: Phrases = phrases!("flow/oauth-providers");
static OAUTH_WORDING: Phrases = phrases!("flow/oauth-wording");
pub(super) static CONSENT_WORDING: Phrases = phrases!("flow/consent-wording");
static AGREEING: Phrases = phrases!("flow/agreeing");

pub(super) struct SignupForm<'d>(Controls<'d>);

pub(super) fn read(view: &View) -> Flow {
    let (document, found) = (&view.document, find(view));
    let links = links::read(view, &[Leads::SignUp, Leads::Start, Leads::SignIn, Leads::Terms, Leads::Docs]);
    // A form in a dialog is hidden until a button opens it, and so is its wording.
    let is_unseen = found.as_ref().is_some_and(|found| found.0.form.is_some_and(|form| form.within().unseen));
    let text = if is_unseen { &document.unseen_text } else { &document.text };
    let has_wording = text.lines().map(Words::of).any(|line| {
        line.have(&CONSENT_WORDING) && (line.have(&TERMS) || line.have(&AGREEING)) && !line.hold(&[" cookies"])
    });
    let consent = [
        (found.as_ref().is_some_and(|found| found.0.has_terms_box()), Consent::Checkbox),
        (has_wording, Consent::Wording),
        (links.iter().any(|link| link.leads == Leads::Terms), Consent::Link),
    ];
    let form = found.as_ref().map(|found| found.sealed(view));
    let is_blank = document.text.len() < SHELL_TEXT && document.named("script").next().is_some();
    Flow {
        captcha: captcha::guarding(document, found.and_then(|found| found.number())),
        consent: consent.into_iter().find_map(|(holds, consent)| holds.then_some(consent)),
        is_shell: form.is_none() && (is_blank || Rendering::of(document) != Rendering::Served || awaits_its_form(view)),
        form,
        links,
        oauth: view.controls().any(is_oauth),
        ..Flow::default()
    }
}

/// Whether this is a page for signing up, into which a script or a frame would put the form.
fn awaits_its_form(view: &View) -> bool {
    let has = |name| view.document.named(name).next().is_some();
    view.subject().have(&SIGN_UP) && (has("iframe") || (has("script") && view.document.elements().any(may_be_a_mount)))
}

/// The fields of a page's sign-up form, one for each of [`Form::fields`].
pub fn given_in(html: &str, url: &Url) -> Vec<LiveField> {
    find(&View::of(Document::parse(html), url)).map(|found| found.0.given()).unwrap_or_default()
}

/// Finds the sign-up form, preferring one that has a password field, and then one that says what it is.
pub(super) fn find<'d>(view: &'d View) -> Option<SignupForm<'d>> {
    let document = &view.document;
    let is_control = |one: &Element| matches!(one.name(), "input" | "select" | "textarea" | "button");
    let (controls, labels) = (document.elements().filter(is_control).collect::<Vec<_>>(), Labels::of(document));
    let forms = document.named("form").take(MAX_FORMS).map(Some).chain([None]);
    let found = forms.map(|form| SignupForm(Controls::of(&controls, &labels, form)));
    found
        .filter(|found| found.signs_up(view))
        .min_by_key(|found| (found.0.count(Takes::Password) == 0, !found.says_so()))
}

pub(super) fn is_oauth(control: Element) -> bool {
    let (label, target) = (label(control), words_in(control, &["href", "formaction"]));
    let is_hand_over =
        target.hold(&[" oauth", " auth ", " authorize", " sso "]) && !target.hold(&[" docs", " blog", " guide"]);
    let is_repository = control.value("href").contains("//git") && !target.hold(&[" authorize"]);
    (label.have(&OAUTH_WORDING) && label.have(&PROVIDERS))
        || (is_hand_over && target.have(&PROVIDERS) && !is_repository)
}

impl SignupForm<'_> {
    pub fn number(&self) -> Option<u32> {
        self.0.form?.form_number()
    }

    fn says_so(&self) -> bool {
        let is_named = |form| words_in(form, &["action", "id", "name"]).have(&SIGN_UP);
        self.0.submit().is_some_and(|button| label(button).have(&SIGN_UP)) || self.0.form.is_some_and(is_named)
    }

    fn signs_up(&self, view: &View) -> bool {
        let (controls, element) = (&self.0, self.0.form);
        let passwords = controls.count(Takes::Password);
        if controls.count(Takes::Email) == 0 && (passwords == 0 || controls.count(Takes::UserName) == 0) {
            return false;
        }
        let button = controls.submit().map_or_else(|| Words::of(""), label);
        let named = element.map_or_else(|| Words::of(""), |form| words_in(form, &["action", "id", "name"]));
        let either = |phrases| button.have(phrases) || named.have(phrases);
        let (subject, is_in_a_menu) =
            (view.subject(), element.is_some_and(|form| form.within().footer || form.within().navigation));
        let is_on_its_page = subject.have(&SIGN_UP) && !is_in_a_menu;
        if passwords > 0 {
            let is_new = passwords > 1 || controls.elements().any(|one| one.is("autocomplete", "new-password"));
            let is_for_members = either(&SIGN_IN) || either(&FOR_MEMBERS);
            return button.have(&SIGN_UP)
                || (!button.have(&SIGN_IN) && named.have(&SIGN_UP))
                || (!is_for_members && (is_new || is_on_its_page || button.have(&START)));
        }
        let text = &view.document.text;
        let around = |form: Element| {
            Some(&text[text.floor_char_boundary(form.span()?.start.saturating_sub(NEARBY))..form.span()?.end])
        };
        let nearby =
            element.map_or("", |form| around(form).or(form.parent().map(Element::content)).unwrap_or_default());
        let is_for_news = Words::of(clip(nearby, 2 * NEARBY)).have(&SUBSCRIPTIONS);
        let has_other_end = either(&OTHER_PURPOSES)
            || either(&SUBSCRIPTIONS)
            || subject.have(&OTHER_PURPOSES)
            || subject.have(&SUBSCRIPTIONS)
            || controls.elements().any(|one| one.name() == "textarea" && !one.value("name").contains("captcha"))
            || (!is_on_its_page && (is_for_news || element.is_none_or(|form| form.within().footer)));
        !has_other_end && (is_on_its_page || either(&SIGN_UP) || either(&MAGIC_LINK))
    }

    fn sealed(&self, view: &View) -> Form {
        let has_password = self.0.count(Takes::Password) > 0;
        // The rest of a form that was cut off may hold anything, so it is not sent.
        let Some(form) = self.0.form.filter(|_| !view.document.is_partial) else {
            return Form { has_password, ..Form::default() };
        };
        let stated = |name: &str| {
            let on_button = self.0.submit().and_then(|button| button.attribute(&format!("form{name}")));
            on_button.or(form.attribute(name)).unwrap_or_default().trim()
        };
        let fields: Vec<_> = self.0.given().iter().map(LiveField::sealed).collect();
        let is_posted = stated("method").eq_ignore_ascii_case("post") && self.0.are_named();
        let action = if stated("action").is_empty() { Some(view.url.clone()) } else { view.resolve(stated("action")) };
        match action.filter(|url| is_posted && url.as_str().len() <= MAX_ACTION && fields.len() <= MAX_FIELDS) {
            Some(action) => Form {
                action: Some(action.into()),
                fields,
                has_password,
                needs_more: self.0.needs_more(),
                is_multipart: stated("enctype").eq_ignore_ascii_case("multipart/form-data"),
            },
            None => Form { has_password, ..Form::default() },
        }
    }
}
