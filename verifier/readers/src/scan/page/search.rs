//! Whether a page can be searched by URL. A field's role and type outrank what it is called.

use std::collections::HashMap;

use sealgrade_log::text::clip;
use sealgrade_model::reading::scan::page::{Page, Sign};

use super::links::Anchor;
use super::signs::names;
use crate::html::{Document, Element};
use crate::scan::language::Language;
use crate::words::{Phrases, Words};

const USUAL_NAMES: &[&str] = word_list!("markup/search-fields");
const MAX_FIELDS: usize = 200;
/// How many of a form's elements are looked at for its button.
const MAX_IN_FORM: usize = 60;
static SEARCH: Phrases = phrases!("page/search");

pub(super) fn read(document: &Document, anchors: &[Anchor], language: &Language, page: &mut Page) {
    let takes_text = |field: &Element| match field.name() {
        "input" => ["", "text", "search"].iter().any(|kind| field.is("type", kind)),
        name => name == "textarea" && field.is("name", "q"),
    };
    let (mut search_forms, mut may_search) = (HashMap::new(), false);
    for field in document.elements().filter(takes_text).take(MAX_FIELDS) {
        let (name, form) = (field.value("name"), field.form());
        let has_a_url = !name.is_empty() && form.is_some_and(gets);
        let is_search = field.is("type", "search")
            || field.is("role", "searchbox")
            || USUAL_NAMES.iter().any(|usual| usual.eq_ignore_ascii_case(name))
            || words_in(field, &["name", "id", "placeholder", "aria-label", "title"]).have(&SEARCH)
            || field.ancestors().any(is_a_search_area)
            || *search_forms.entry(field.form_number()).or_insert_with(|| form.is_some_and(is_a_search_form));
        if is_search {
            page.signs.insert(if has_a_url { Sign::SearchUrl } else { Sign::SearchBox });
        }
        may_search |= !is_search
            && has_a_url
            && !words_in(field, &["name", "id"]).hold(&["mail"])
            && !language.is_known_to(&SEARCH);
    }
    let links_to_one = || anchors.iter().flat_map(names).any(|name| name.count() == 1 && name.have(&SEARCH));
    if !page.has(Sign::SearchUrl) && (may_search || page.is_shell || (!page.has(Sign::SearchBox) && links_to_one())) {
        page.undecided.insert(Sign::SearchUrl);
    }
}

fn gets(form: Element) -> bool {
    !form.is("method", "post") && !form.value("action").starts_with("javascript:")
}

fn is_a_search_area(element: Element) -> bool {
    element.name() == "search" || element.is("role", "search")
}

fn is_a_search_form(form: Element) -> bool {
    let mut buttons = form.descendants().take(MAX_IN_FORM).filter(|inner| inner.is_submit() || inner.name() == "label");
    is_a_search_area(form)
        || words_in(form, &["action", "id", "name", "class", "aria-label"]).have(&SEARCH)
        || buttons.any(|button| Words::of(button.label()).have(&SEARCH))
}

fn words_in(element: Element, attributes: &[&str]) -> Words {
    Words::of_all(attributes.iter().map(|name| clip(element.value(name), 200)))
}
