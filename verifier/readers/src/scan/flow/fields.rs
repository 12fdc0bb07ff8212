//! Works out which fields of a form a browser would send, and what a person would type in each. A field that is hidden,
//! or that need not be filled in, is sent back with the page's own value.

use std::collections::{BTreeSet, HashMap};

use sealgrade_model::headers::REDACTED;
use sealgrade_model::reading::scan::flow::{Field, Takes};

use super::is_opaque;
use super::phrases::TERMS;
use super::view::{text_of, words_in};
use crate::html::{Document, Element};
use crate::words::{Phrases, Words};

const MAX_NAME: usize = 64;
/// A sign-up form never has more controls than this, so later ones are ignored.
const MAX_CONTROLS: usize = 200;
const MAX_OPTIONS: usize = 500;
static EMAIL: Phrases = phrases!("flow/email");
static LEAVE_BLANK: Phrases = phrases!("flow/leave-blank");

/// A field with its real name and value. Only the live prober uses these; they are not sealed.
#[derive(Clone, Debug)]
pub struct LiveField {
    pub name: String,
    pub takes: Takes,
    pub value: String,
}

/// The controls of a form. If `form` is `None`, the controls that are outside every form.
pub(super) struct Controls<'d> {
    pub form: Option<Element<'d>>,
    all: Vec<Control<'d>>,
}

struct Control<'d> {
    element: Element<'d>,
    takes: Takes,
    is_terms_box: bool,
}

/// A page's `label` elements, by the id that each is for.
pub(super) struct Labels<'d>(HashMap<&'d str, Element<'d>>);

impl LiveField {
    pub fn sealed(&self) -> Field {
        let is_plain = self.name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:[]$".contains(c));
        let is_shown = is_plain && self.name.len() <= MAX_NAME && !is_opaque(&self.name);
        Field { name: if is_shown { self.name.clone() } else { REDACTED.into() }, takes: self.takes }
    }
}

impl<'d> Labels<'d> {
    pub fn of(document: &'d Document) -> Self {
        Self(document.named("label").filter_map(|label| Some((label.attribute("for")?, label))).collect())
    }

    fn of_control(&self, control: Element) -> Words {
        let is_around =
            |one: &Element| one.name() == "label" || (control.is("type", "checkbox") && one.name() != "form");
        let named = control.attribute("id").and_then(|id| self.0.get(id).copied());
        let around =
            || control.ancestors().find(|outer| outer.name() == "label").or(control.parent().filter(is_around));
        let text = named.map(text_of).or_else(|| around().map(text_of)).unwrap_or_default();
        Words::of_all([text, control.value("placeholder"), control.value("aria-label")])
    }
}

impl<'d> Controls<'d> {
    /// `all` are the page's controls, of whatever form.
    pub fn of(all: &[Element<'d>], labels: &Labels, form: Option<Element<'d>>) -> Self {
        let own = all.iter().filter(|one| one.form_number() == form.and_then(Element::form_number));
        let read = |&element: &Element<'d>| Control {
            element,
            takes: takes(element, form, labels),
            is_terms_box: is_terms_box(element, labels),
        };
        Self { form, all: own.take(MAX_CONTROLS).map(read).collect() }
    }

    pub fn elements(&self) -> impl Iterator<Item = Element<'d>> + Clone {
        self.all.iter().map(|control| control.element)
    }

    pub fn count(&self, takes: Takes) -> usize {
        self.all.iter().filter(|control| control.takes == takes).count()
    }

    pub fn submit(&self) -> Option<Element<'d>> {
        self.elements().find(|one| one.is_submit() && !super::form::is_oauth(*one))
    }

    pub fn has_terms_box(&self) -> bool {
        self.all.iter().any(|control| control.is_terms_box)
    }

    /// Whether the email and password fields have names. A browser does not send an unnamed field; only a script can.
    pub fn are_named(&self) -> bool {
        let is_named = |takes| self.all.iter().any(|one| one.takes == takes && !one.element.value("name").is_empty());
        if self.count(Takes::Password) > 0 { is_named(Takes::Password) } else { is_named(Takes::Email) }
    }

    /// Whether a browser would refuse to send it, for a required field that is left empty.
    pub fn needs_more(&self) -> bool {
        let is_empty = |field: Element| match field.name() {
            "textarea" => field.content().is_empty(),
            name => {
                name == "input"
                    && ["tel", "url", "number", "date", "file"].iter().any(|kind| field.is("type", kind))
                    && field.value("value").is_empty()
            }
        };
        self.elements().any(|field| {
            field.has("required") && !field.has("disabled") && field.within().hidden_by.is_none() && is_empty(field)
        })
    }

    pub fn given(&self) -> Vec<LiveField> {
        let (submit, mut chosen) = (self.submit().map(Element::position), BTreeSet::new());
        let is_checked = |name| self.elements().any(|one| one.attribute("name") == Some(name) && one.has("checked"));
        let given = self.all.iter().filter_map(|&Control { element: control, takes, is_terms_box }| {
            let name = control.attribute("name").filter(|name| !name.is_empty())?;
            let value = match (control.name(), &*control.value("type").to_ascii_lowercase()) {
                _ if control.is_submit() => (submit == Some(control.position())).then(|| control.value("value"))?,
                _ if control.has("disabled") => return None,
                ("button", _) | (_, "button" | "reset" | "file") => return None,
                ("select", _) => option(control)?,
                ("textarea", _) => control.content(),
                (_, "checkbox") if control.has("checked") || control.has("required") || is_terms_box => {
                    control.attribute("value").unwrap_or("on")
                }
                (_, "radio") if (control.has("checked") || !is_checked(name)) && chosen.insert(name) => {
                    control.attribute("value").unwrap_or("on")
                }
                (_, "checkbox" | "radio") => return None,
                _ => control.attribute("value").unwrap_or_default(),
            };
            Some(LiveField { name: name.to_owned(), takes, value: value.to_owned() })
        });
        given.collect()
    }
}

fn takes(control: Element, form: Option<Element>, labels: &Labels) -> Takes {
    let (kind, is_required) = (control.value("type").to_ascii_lowercase(), control.has("required"));
    let is_typed = control.name() == "input" && matches!(kind.as_str(), "" | "text" | "email" | "password");
    // A honeypot field is hidden inside the form. That differs from a form in a dialog, which is hidden as a whole.
    let is_hidden = form.is_some_and(|form| control.within().hidden_by > Some(form.position() as u32));
    let is_trap =
        !is_required && (is_hidden || control.is("tabindex", "-1") || labels.of_control(control).have(&LEAVE_BLANK));
    let named = words_in(control, &["name", "id", "autocomplete"]);
    match kind.as_str() {
        _ if !is_typed || is_trap || control.has("readonly") => Takes::Given,
        "password" => Takes::Password,
        "email" => Takes::Email,
        _ if named.hold(&["email", "e mail"]) || labels.of_control(control).have(&EMAIL) => Takes::Email,
        _ if !control.value("value").is_empty() => Takes::Given,
        _ if named.hold(&["username", "user name", "login", "handle", "nickname", "slug", "subdomain"]) => {
            Takes::UserName
        }
        _ if is_required || named.hold(&["name", "company", "organi"]) => Takes::Name,
        _ => Takes::Given,
    }
}

fn is_terms_box(control: Element, labels: &Labels) -> bool {
    let is_named = || words_in(control, &["name", "id"]).hold(&["terms", " tos ", " agree "]);
    control.is("type", "checkbox") && (is_named() || labels.of_control(control).have(&TERMS))
}

/// The value of the selected option, or of the first real one if the selection is only a "please choose" prompt.
fn option(select: Element<'_>) -> Option<&str> {
    let options = select.descendants().take(MAX_OPTIONS).filter(|one| one.name() == "option" && !one.has("disabled"));
    let values = options.map(|option| (option.attribute("value").unwrap_or(text_of(option)), option.has("selected")));
    values.min_by_key(|(value, is_selected)| (value.is_empty(), !is_selected)).map(|(value, _)| value)
}
