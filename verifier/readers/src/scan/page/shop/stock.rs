//! The stock that a page shows for its own product. The state of its add-to-cart control outranks words, since themes keep
//! a "sold out" badge in the HTML and leave it to a stylesheet to hide.

use std::collections::BTreeSet;

use sealgrade_model::reading::scan::page::Stock;

use super::cart::{ADDS, BUYS};
use super::region::OwnRegion;
use crate::html::Element;
use crate::scan::language::Language;
use crate::words::{Phrases, Words};

static SOLD_OUT: Phrases = phrases!("shop/sold-out");
static AVAILABLE: Phrases = phrases!("shop/available");
/// A longer line is prose, such as a policy on what happens when something is out of stock.
const MAX_LINE: usize = 100;
/// A line that plainly states the stock has at most this many other words, as in "This item is sold out".
const MAX_OTHER_WORDS: usize = 3;
const MAX_CONTROLS: usize = 200;

pub(super) struct Shown {
    /// Both, where the words conflict or the variants differ.
    pub states: BTreeSet<Stock>,
    /// The phrase that shows the one state, if that is plain and nothing on the page speaks against it.
    pub sure_words: Option<String>,
}

pub(super) fn shown(region: &OwnRegion, controls: &[Element], language: &Language) -> Shown {
    let buttons = controls.iter().filter(|control| control.name() != "form" && !control.within().unseen);
    let labels: Vec<_> = buttons.take(MAX_CONTROLS).map(|button| (*button, Words::of(button.label()))).collect();
    let said: BTreeSet<_> = lines(&region.text()).filter_map(|line| Some(stated_in(&line)?.0)).collect();
    let mut offering =
        labels.iter().filter(|(button, label)| !is_disabled(*button) && !label.have(&SOLD_OUT)).peekable();
    if offering.peek().is_some() {
        let is_uncontested = !said.contains(&Stock::SoldOut) && language.is_known_to(&SOLD_OUT);
        let words = offering
            .filter(|(button, _)| !button.within().hidden)
            .find_map(|(_, label)| label.find(&ADDS).or(label.find(&BUYS)));
        return Shown {
            states: [Stock::Available].into(),
            sure_words: words.filter(|_| is_uncontested).map(Into::into),
        };
    }
    let mut refusals = labels.iter().filter(|(button, _)| !button.within().hidden);
    if let Some(words) = refusals.find_map(|(_, label)| label.find(&SOLD_OUT)) {
        let sure_words = (!said.contains(&Stock::Available)).then(|| words.into());
        return Shown { states: [Stock::SoldOut].into(), sure_words };
    }
    let plainly = |line: Words| {
        let (_, words) = stated_in(&line)?;
        (line.count() <= Words::of(&words).count() + MAX_OTHER_WORDS).then_some(words)
    };
    let sure_words = (said.len() == 1).then(|| lines(&region.plain_text(|_| false)).find_map(plainly));
    Shown { states: said, sure_words: sure_words.flatten() }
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
