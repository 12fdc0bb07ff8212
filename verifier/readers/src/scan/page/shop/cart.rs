//! The controls that add a product to a cart. What a control does and is called in markup outranks its label.

use std::collections::BTreeSet;

use sealgrade_log::text::clip;
use sealgrade_model::reading::scan::page::Control;

use super::is_cart;
use super::region::OwnRegion;
use crate::html::{Document, Element};
use crate::scan::language::Language;
use crate::words::{Phrases, Words, holds_any};

pub(super) static ADDS: Phrases = phrases!("shop/add-to-cart");
/// These also stand on a price list or an advertisement, so they count only on a page that has a product's data.
pub(super) static BUYS: Phrases = phrases!("shop/buy");
/// Parts of names, classes and paths, in lower case and with no separators.
const MARKS: &[&str] = word_list!("markup/add-to-cart");
const MAX_LABEL_WORDS: usize = 5;
/// The longest label of a `div` that plays a button.
const MAX_DIV_LABEL: usize = 24;
const MAX_MARKED: usize = 200;
/// How many of a page's first links, buttons and forms are looked at.
const MAX_CANDIDATES: usize = 20_000;

/// The forms that add to a cart, their submit buttons, and any other control that says it does.
pub(super) fn controls(document: &Document, has_a_product: bool) -> Vec<Element<'_>> {
    let names_a_product = |field: &Element| {
        holds_any(&clip(field.value("name"), MAX_MARKED).to_ascii_lowercase(), &["product", "sku", "variant"])
    };
    let with_a_product: BTreeSet<_> =
        document.named("input").filter(names_a_product).filter_map(Element::form_number).collect();
    let mut cart_forms = BTreeSet::new();
    let adds = |element: &Element| {
        if element.name() != "form" {
            let is_in_one = element.is_submit() && element.form_number().is_some_and(|form| cart_forms.contains(&form));
            return is_in_one || says_it_adds(*element, has_a_product);
        }
        // A cart drawer's own form has no product field.
        let number = element.position() as u32;
        let posts_a_product =
            with_a_product.contains(&number) && element.is("method", "post") && is_cart(element.value("action"));
        (posts_a_product || has_a_mark(*element, &["action", "id"])) && cart_forms.insert(number)
    };
    document.elements().filter(|element| may_be_a_control(*element)).take(MAX_CANDIDATES).filter(adds).collect()
}

/// Whether a control that was not recognised may yet add the product.
pub(super) fn may_be_missed(region: &OwnRegion, language: &Language) -> bool {
    let sets_a_quantity = |field: Element| {
        let name = clip(field.value("name"), MAX_MARKED).to_ascii_lowercase();
        field.form().is_some()
            && (field.is("type", "number") || holds_any(&name, &["qty", "quantity", "product", "sku"]))
    };
    let has_buttons = || region.elements().any(|element| element.name() == "button" || element.is_submit());
    // A form that posts and asks nothing of its user may well add the product, and so may a link that says "Buy now".
    let asks = |field: Element| {
        field.name() == "textarea" || (field.name() == "input" && !field.is("type", "hidden") && !field.is_submit())
    };
    let may_add = |element: Element| match element.name() {
        "form" => element.is("method", "post") && !element.descendants().take(MAX_MARKED).any(asks),
        "a" => Words::of(element.label()).are(&BUYS),
        _ => sets_a_quantity(element),
    };
    region.elements().any(may_add) || (!language.is_known_to(&ADDS) && has_buttons())
}

pub(super) fn kind_of(control: Element) -> Control {
    // A form with neither `method=post` nor a real `action` is handled by a script.
    let is_sent = |form: Element| {
        let action = form.value("action");
        form.is("method", "post") || !(matches!(action, "" | "#") || action.starts_with("javascript:"))
    };
    let is_real = match control.name() {
        "form" => is_sent(control),
        "a" => control.target().is_some_and(|href| !href.starts_with('#')),
        _ => control.is_submit() && control.form().is_some_and(|form| is_sent(form) || control.has("formaction")),
    };
    if is_real { Control::Real } else { Control::Scripted }
}

pub(super) fn is_marked(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    lower.contains("add")
        && (holds_any(&lower, &["cart/add", "basket/add", "cart.php?action=add"])
            || holds_any(&lower.replace(['-', '_'], ""), MARKS))
}

fn may_be_a_control(element: Element) -> bool {
    match element.name() {
        "form" | "a" | "button" => true,
        "input" => element.is_submit() || element.is("type", "button"),
        "div" if (1..MAX_DIV_LABEL).contains(&element.content().len()) && element.positions().len() <= 2 => true,
        _ => element.is("role", "button") || element.has("onclick"),
    }
}

fn says_it_adds(element: Element, has_a_product: bool) -> bool {
    // An article about carts has the same words in its title and its path.
    let is_labelled = || {
        let label = Words::of(element.label());
        label.count() <= MAX_LABEL_WORDS && (label.have(&ADDS) || (has_a_product && label.have(&BUYS)))
    };
    match element.name() {
        "a" if holds_any(element.value("href"), &["add-to-cart=", "/cart/add", "cart.php?action=add"]) => true,
        // "Buy now" on a link to another page is an advertisement.
        "a" if element.target().is_some_and(|href| !href.starts_with(['#', '?'])) => {
            has_a_mark(element, &["id", "class"]) || (is_labelled() && !Words::of(element.label()).have(&BUYS))
        }
        "div" if !element.has("onclick") && !element.has("role") => {
            element.descendants().all(|inner| !may_be_a_control(inner)) && is_labelled()
        }
        _ => {
            let adds_a_product = (element.is_submit() && element.is("name", "add"))
                || (has_a_product && element.is("id", "add-product"));
            adds_a_product || has_a_mark(element, &["name", "id", "class"]) || is_labelled()
        }
    }
}

fn has_a_mark(element: Element, attributes: &[&str]) -> bool {
    attributes
        .iter()
        .map(|name| element.value(name))
        .any(|value| !value.is_empty() && is_marked(clip(value, MAX_MARKED)))
}
