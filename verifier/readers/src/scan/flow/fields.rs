//! Works out which fields of a form a browser would send, and what a person would type in each. A field that is hidden,
//! or that need not be filled in, is sent back with the page's own value.

use std::collections::{BTreeMap, BTreeSet};

use sealgrade_model::headers::REDACTED;
use sealgrade_model::reading::scan::flow::{Field, Takes};

use super::dom::{Dom, Element};
use super::words::{self, Words, is_opaque};

const MAX_NAME: usize = 64;
/// A sign-up form never has more controls than this, so later ones are ignored.
const MAX_CONTROLS: usize = 200;
const MAX_OPTIONS: usize = 500;

/// A field with its real name and value. Only the live prober uses these; they are not sealed.
#[derive(Clone, Debug)]
pub struct LiveField {
    pub name: String,
    pub takes: Takes,
    pub value: String,
}

/// The controls of a form. If `form` is `None`, the controls that are outside every form.
pub(super) struct Controls<'d> {
    dom: &'d Dom<'d>,
    form: Option<usize>,
    all: Vec<(usize, &'d Element)>,
    labels: BTreeMap<&'d str, &'d Element>,
}

impl LiveField {
    pub fn sealed(&self) -> Field {
        let is_plain = self.name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.:[]$".contains(c));
        let is_shown = is_plain && self.name.len() <= MAX_NAME && !is_opaque(&self.name);
        Field { name: if is_shown { self.name.clone() } else { REDACTED.into() }, takes: self.takes }
    }
}

impl<'d> Controls<'d> {
    pub fn of(dom: &'d Dom, form: Option<usize>) -> Self {
        let id = form.and_then(|at| dom.elements[at].get("id"));
        let all = dom.elements.iter().enumerate().filter(|(_, one)| {
            matches!(one.name.as_str(), "input" | "select" | "textarea" | "button")
                && one.get("form").map_or(one.form == form, |owner| Some(owner) == id)
        });
        let labels = dom.all("label").filter_map(|label| Some((label.get("for")?, label))).collect();
        Self { dom, form, all: all.take(MAX_CONTROLS).collect(), labels }
    }

    pub fn elements(&self) -> impl Iterator<Item = &'d Element> + Clone {
        self.all.iter().map(|(_, element)| *element)
    }

    pub fn count(&self, takes: Takes) -> usize {
        self.elements().filter(|control| self.takes(control) == takes).count()
    }

    pub fn submit(&self) -> Option<&'d Element> {
        self.elements().find(|one| is_submit(one) && !super::form::is_oauth(self.dom, one))
    }

    pub(crate) fn has_terms_box(&self) -> bool {
        self.elements().any(|control| self.is_terms_box(control))
    }

    /// Whether the email and password fields have names. A browser does not send an unnamed field; only a script can.
    pub fn are_named(&self) -> bool {
        let mut typed = self.elements().filter(|one| matches!(self.takes(one), Takes::Email | Takes::Password));
        typed.clone().any(|one| !one.short("name").is_empty())
            && (self.count(Takes::Password) == 0 || typed.any(|one| one.kind() == "password" && one.has("name")))
    }

    pub fn given(&self) -> Vec<LiveField> {
        let (submit, mut chosen) = (self.submit(), BTreeSet::new());
        let is_checked = |name| self.elements().any(|one| one.get("name") == Some(name) && one.has("checked"));
        let given = self.all.iter().filter_map(|&(at, control)| {
            let name = control.get("name").filter(|name| !name.is_empty())?;
            let value = match (control.name.as_str(), control.kind().as_str()) {
                _ if is_submit(control) => submit.filter(|one| std::ptr::eq(*one, control))?.short("value"),
                _ if control.has("disabled") => return None,
                ("button", _) | (_, "button" | "reset" | "file") => return None,
                ("select", _) => self.option(at)?,
                (_, "checkbox") if control.has("checked") || control.has("required") || self.is_terms_box(control) => {
                    control.get("value").unwrap_or("on")
                }
                (_, "radio") if (control.has("checked") || !is_checked(name)) && chosen.insert(name) => {
                    control.get("value").unwrap_or("on")
                }
                (_, "checkbox" | "radio") => return None,
                _ => control.get("value").unwrap_or_default(),
            };
            Some(LiveField { name: name.to_owned(), takes: self.takes(control), value: value.to_owned() })
        });
        given.collect()
    }

    fn takes(&self, control: &Element) -> Takes {
        let (kind, is_required) = (control.kind(), control.has("required"));
        let is_typed = control.name == "input" && matches!(kind.as_str(), "" | "text" | "email" | "password");
        // A honeypot field is hidden inside the form. That differs from a form in a dialog, which is hidden as a whole.
        let is_hidden = self.form.is_some() && control.hidden_by > self.form;
        let is_trap = (is_hidden || control.short("tabindex") == "-1") && !is_required;
        let named = control.words(&["name", "id", "autocomplete"]);
        match kind.as_str() {
            _ if !is_typed || is_trap || control.has("readonly") => Takes::Given,
            "password" => Takes::Password,
            "email" => Takes::Email,
            _ if named.hold(&["email", "e mail"]) || self.label(control).any(&["email", "e mail"]) => Takes::Email,
            _ if !control.short("value").is_empty() => Takes::Given,
            _ if named.hold(&["username", "user name", "login", "handle", "nickname", "slug", "subdomain"]) => {
                Takes::UserName
            }
            _ if is_required || named.hold(&["name", "company", "organi"]) => Takes::Name,
            _ => Takes::Given,
        }
    }

    fn label(&self, control: &Element) -> Words {
        let around = control.parent.map(|at| &self.dom.elements[at]);
        let around = around.filter(|one| one.name == "label" || (control.kind() == "checkbox" && one.name != "form"));
        let label = control.get("id").and_then(|id| self.labels.get(id).copied()).or(around);
        let text = label.map_or("", |label| self.dom.text_of(label));
        Words::of_all([text, control.short("placeholder"), control.short("aria-label")])
    }

    fn is_terms_box(&self, control: &Element) -> bool {
        let named = control.words(&["name", "id"]);
        control.kind() == "checkbox"
            && (named.hold(&["terms"]) || named.any(&["tos ", "agree "]) || self.label(control).any(words::TERMS))
    }

    /// The value of the selected option, or of the first real one if the selection is only a "please choose" prompt.
    fn option(&self, select: usize) -> Option<&'d str> {
        let after = self.dom.elements[select + 1..].iter().take(MAX_OPTIONS);
        let options = after.take_while(|one| matches!(one.name.as_str(), "option" | "optgroup"));
        let values = options.filter(|one| one.name == "option" && !one.has("disabled")).map(|option| {
            let text = self.dom.text_of(option).lines().next().unwrap_or_default();
            (option.get("value").unwrap_or(text), option.has("selected"))
        });
        values.min_by_key(|(value, is_selected)| (value.is_empty(), !is_selected)).map(|(value, _)| value)
    }
}

fn is_submit(control: &Element) -> bool {
    matches!(
        (control.name.as_str(), control.kind().as_str()),
        ("button", "" | "submit") | ("input", "submit" | "image")
    )
}
