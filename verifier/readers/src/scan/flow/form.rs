//! Finds a page's sign-up form. Sign-in, subscription and contact forms do not count, and are never submitted.

use sealgrade_log::text::clip;
use sealgrade_model::reading::scan::flow::{Consent, Flow, Form, Leads, Takes};
use url::Url;

use super::dom::{Dom, Element};
use super::fields::{Controls, LiveField};
use super::words::{SIGN_IN, SIGN_UP, START, Words};
use super::{SHELL_TEXT, captcha, links};

const MAX_FORMS: usize = 16;
const MAX_FIELDS: usize = 60;
const MAX_ACTION: usize = 2048;
/// How much of the text before a form, and within it, is used to decide what the form is for.
const NEARBY: usize = 160;
const OTHER_PURPOSES: &[&str] = word_list!("flow/other-purposes");
const MAGIC_LINK: &[&str] = word_list!("flow/magic-link");
const PROVIDERS: &[&str] = word_list!("flow/oauth-providers");
const WORDING: &[&str] = word_list!("flow/consent-wording");

pub(super) struct SignupForm<'d> {
    pub at: Option<usize>,
    controls: Controls<'d>,
}

pub(super) fn read(dom: &Dom) -> Flow {
    let found = find(dom);
    let links = links::read(dom, &[Leads::SignUp, Leads::Start, Leads::SignIn, Leads::Terms, Leads::Docs]);
    let has_wording = dom.text.lines().map(Words::of).any(|line| {
        line.any(WORDING)
            && (line.any(super::words::TERMS) || line.any(&["agree", "accept"]))
            && !line.any(&["cookies"])
    });
    let consent = [
        (found.as_ref().is_some_and(|found| found.controls.has_terms_box()), Consent::Checkbox),
        (has_wording, Consent::Wording),
        (links.iter().any(|link| link.leads == Leads::Terms), Consent::Link),
    ];
    let form = found.as_ref().map(|found| found.sealed(dom));
    let shown = dom.text.len() - dom.all("title").next().map_or(0, |title| title.span.len());
    Flow {
        captcha: captcha::guarding(dom, found.and_then(|found| found.at)),
        consent: consent.into_iter().find_map(|(holds, consent)| holds.then_some(consent)),
        is_shell: form.is_none() && shown < SHELL_TEXT && dom.all("script").next().is_some(),
        form,
        links,
        oauth: dom.controls().any(|control| is_oauth(dom, control)),
        ..Flow::default()
    }
}

/// The fields of a page's sign-up form, one for each of [`Form::fields`].
pub fn given_in(html: &str, url: &Url) -> Vec<LiveField> {
    find(&Dom::parse(html, url)).map(|found| found.controls.given()).unwrap_or_default()
}

/// Finds the sign-up form, preferring one that has a password field.
pub(super) fn find<'d>(dom: &'d Dom) -> Option<SignupForm<'d>> {
    let forms = dom.elements.iter().enumerate().filter(|(at, one)| one.form == Some(*at)).map(|(at, _)| Some(at));
    let found = forms.take(MAX_FORMS).chain([None]).map(|at| SignupForm { at, controls: Controls::of(dom, at) });
    found.filter(|found| found.signs_up(dom)).min_by_key(|found| found.controls.count(Takes::Password) == 0)
}

pub(super) fn is_oauth(dom: &Dom, control: &Element) -> bool {
    let (label, target) = (dom.label(control), control.words(&["href", "formaction"]));
    let leads_in = label.any(&["continue with", "up with", "in with", "login with", "register with", "in using"]);
    let is_hand_over = target.any(&["oauth", "auth ", "authorize", "sso "]) && !target.any(&["docs", "blog", "guide"]);
    let is_repository = control.short("href").contains("//git") && !target.any(&["authorize"]);
    (leads_in && label.any(PROVIDERS)) || (is_hand_over && target.any(PROVIDERS) && !is_repository)
}

impl SignupForm<'_> {
    fn signs_up(&self, dom: &Dom) -> bool {
        let (controls, element) = (&self.controls, self.at.map(|at| &dom.elements[at]));
        let passwords = controls.count(Takes::Password);
        if controls.count(Takes::Email) == 0 && (passwords == 0 || controls.count(Takes::UserName) == 0) {
            return false;
        }
        let button = controls.submit().map_or_else(|| Words::of(""), |button| dom.label(button));
        let named = element.map_or_else(|| Words::of(""), |form| form.words(&["action", "id", "name"]));
        let either = |phrases| button.any(phrases) || named.any(phrases);
        let is_on_its_page = dom.subject().any(SIGN_UP) && !element.is_some_and(|form| form.is_in_footer);
        if passwords > 0 {
            let is_new = passwords > 1 || controls.elements().any(|one| one.short("autocomplete") == "new-password");
            let is_for_members = either(SIGN_IN) || either(&["reset", "change", "session"]);
            return button.any(SIGN_UP)
                || (!button.any(SIGN_IN) && named.any(SIGN_UP))
                || (!is_for_members && (is_new || is_on_its_page || button.any(START)));
        }
        let nearby = Words::of(element.map_or("", |form| {
            let from = dom.text.floor_char_boundary(form.span.start.saturating_sub(NEARBY));
            clip(&dom.text[from..form.span.end], 2 * NEARBY)
        }));
        let has_other_end = either(OTHER_PURPOSES)
            || controls.elements().any(|one| one.name == "textarea" && !one.short("name").contains("captcha"))
            || (!is_on_its_page && (nearby.any(&OTHER_PURPOSES[..6]) || element.is_none_or(|form| form.is_in_footer)));
        !has_other_end && (is_on_its_page || either(SIGN_UP) || either(MAGIC_LINK))
    }

    fn sealed(&self, dom: &Dom) -> Form {
        let has_password = self.controls.count(Takes::Password) > 0;
        let Some(form) = self.at.map(|at| &dom.elements[at]) else { return Form { has_password, ..Form::default() } };
        let stated = |name: &str| {
            let on_button = self.controls.submit().and_then(|button| button.get(&format!("form{name}")));
            on_button.or(form.get(name)).unwrap_or_default().trim()
        };
        let fields: Vec<_> = self.controls.given().iter().map(LiveField::sealed).collect();
        let is_posted = stated("method").eq_ignore_ascii_case("post") && self.controls.are_named();
        let action = if stated("action").is_empty() { Some(dom.url.clone()) } else { dom.resolve(stated("action")) };
        match action.filter(|url| is_posted && url.as_str().len() <= MAX_ACTION && fields.len() <= MAX_FIELDS) {
            Some(action) => Form {
                action: Some(action.into()),
                fields,
                has_password,
                is_multipart: stated("enctype").eq_ignore_ascii_case("multipart/form-data"),
            },
            None => Form { has_password, ..Form::default() },
        }
    }
}
