//! The stock that a page shows for its own product. The state of its add-to-cart control outranks words, since themes keep
//! a "sold out" badge in the HTML and leave it to a stylesheet to hide.

use std::collections::BTreeSet;

use sealgrade_model::reading::scan::page::Stock;

use super::cart::{ADDS, BUYS};
use super::region::OwnRegion;
use crate::html::Element;
use crate::scan::language::Language;
use crate::words::{Phrases, Words, holds_any};

static SOLD_OUT: Phrases = phrases!("shop/sold-out");
static AVAILABLE: Phrases = phrases!("shop/available");
/// A longer line is prose, such as a policy on what happens when something is out of stock.
const MAX_LINE: usize = 100;
/// The other words of a line that plainly states the product's stock, as in "This item is sold out".
static FILLERS: Phrases = phrases!("shop/stock-fillers");
const MAX_CONTROLS: usize = 200;

pub(super) struct Shown {
    /// Both, where the words conflict or the variants differ.
    pub states: BTreeSet<Stock>,
    /// The phrase that shows the one state, if that is plain and nothing on the page speaks against it.
    pub sure_words: Option<String>,
}

pub(super) fn shown(region: &OwnRegion, controls: &[Element], language: &Language) -> Shown {
    let buttons = controls.iter().filter(|control| control.name() != "form" && !control.within().unseen);
    // A button that is only disabled says nothing: a script may enable it.
    let says_something = |button: Element| !is_disabled(button) || Words::of(button.label()).have(&SOLD_OUT);
    let are_some_shown = buttons.clone().any(|button| !button.within().hidden && says_something(*button));
    let buttons = buttons.filter(|button| !button.within().hidden || !are_some_shown).take(MAX_CONTROLS);
    let labels: Vec<_> = buttons.map(|button| (*button, Words::of(button.label()))).collect();
    let said: BTreeSet<_> =
        lines(&region.text_without(|_| false)).filter_map(|line| Some(stated_in(&line)?.0)).collect();
    // Until a variant is chosen, a button's state is the theme's default.
    let is_settled = are_some_shown && !region.elements().any(|field| chooses_a_variant(field, controls));
    let by_button = |state, words: Option<&str>, is_uncontested: bool| Shown {
        states: [state].into(),
        sure_words: words.filter(|_| is_settled && is_uncontested).map(Into::into),
    };
    let offering: Vec<_> =
        labels.iter().filter(|(button, label)| !is_disabled(*button) && !label.have(&SOLD_OUT)).collect();
    if !offering.is_empty() {
        let words = offering.iter().find_map(|(_, label)| label.find(&ADDS).or(label.find(&BUYS)));
        return by_button(Stock::Available, words, !said.contains(&Stock::SoldOut) && language.is_known_to(&SOLD_OUT));
    }
    if let Some(words) = labels.iter().filter(|_| are_some_shown).find_map(|(_, label)| label.find(&SOLD_OUT)) {
        return by_button(Stock::SoldOut, Some(words), !said.contains(&Stock::Available));
    }
    let plainly = |line: Words| {
        let (_, words) = stated_in(&line)?;
        let rest = line.without(&SOLD_OUT).without(&AVAILABLE).without(&FILLERS);
        rest.each().all(|word| word.bytes().all(|byte| byte.is_ascii_digit())).then_some(words)
    };
    let sure_words = (said.len() == 1).then(|| lines(&region.plain_text(|_| false)).find_map(plainly));
    Shown { states: said, sure_words: sure_words.flatten() }
}

fn chooses_a_variant(field: Element, controls: &[Element]) -> bool {
    let offers_a_choice = field.name() == "select" || (field.name() == "input" && field.is("type", "radio"));
    let is_a_quantity = || holds_any(&field.value("name").to_ascii_lowercase(), &["qty", "quantity"]);
    let is_with_a_control =
        || controls.iter().take(MAX_CONTROLS).any(|control| control.form_number() == field.form_number());
    offers_a_choice && !field.within().navigation && !is_a_quantity() && is_with_a_control()
}

fn lines(text: &str) -> impl Iterator<Item = Words> {
    text.lines().filter(|line| (1..=MAX_LINE).contains(&line.len()) && !line.ends_with('?')).map(Words::of)
}

/// "Not in stock" holds "in stock", so it is looked for first.
fn stated_in(line: &Words) -> Option<(Stock, String)> {
    let found = |stock, list| Some((stock, line.find(list)?.to_owned()));
    found(Stock::SoldOut, &SOLD_OUT).or_else(|| found(Stock::Available, &AVAILABLE))
}

fn is_disabled(control: Element) -> bool {
    control.has("disabled")
        || control.is("aria-disabled", "true")
        || control
            .value("class")
            .split_ascii_whitespace()
            .any(|class| class.ends_with("disabled") && !class.contains(':'))
        || control.ancestors().any(|outer| outer.name() == "fieldset" && outer.has("disabled"))
}
