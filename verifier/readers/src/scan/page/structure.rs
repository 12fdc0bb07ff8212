//! How a page is built: its headings, images, fields and menus.

use std::collections::HashSet;

use sealgrade_model::reading::scan::page::{Headings, Tally};

use crate::html::{Document, Element};

pub(super) fn headings(document: &Document) -> Headings {
    let (mut headings, mut last, mut first_h1) = (Headings::default(), None, None);
    let all: Vec<_> = document.elements().filter_map(|element| Some((element, level(element)?))).collect();
    let has_shown_h1 = all.iter().any(|(heading, level)| *level == 1 && !heading.within().hidden);
    for (heading, level) in all {
        // A class that usually hides is more likely undone than a page is to hide its only headline.
        let may_be_the_headline = level == 1 && !has_shown_h1 && headings.h1 == 0 && !heading.within().unseen;
        // A page may have its headline once for wide screens and once for narrow ones.
        let is_a_copy = level == 1 && !heading.label().is_empty() && first_h1 == Some(heading.label());
        if (heading.within().hidden && !may_be_the_headline) || is_a_copy {
            continue;
        }
        first_h1 = first_h1.or((level == 1).then(|| heading.label()));
        headings.all += 1;
        headings.h1 += u32::from(level == 1);
        headings.skips += u32::from(last.replace(level).is_some_and(|last| level > last + 1));
    }
    headings
}

pub(super) fn images(document: &Document) -> Tally {
    let is_pixel = |image: &Element| ["width", "height"].iter().all(|side| matches!(image.value(side), "0" | "1"));
    let is_ornament = |image: &Element| image.is("role", "presentation") || image.is("role", "none");
    let shown = document.named("img").filter(|image| !image.within().hidden && !is_pixel(image) && !is_ornament(image));
    tally(shown.map(|image| image.has("alt") || names_itself(image)))
}

pub(super) fn fields(document: &Document) -> Tally {
    let labelled: HashSet<_> = document.named("label").filter_map(|label| label.attribute("for")).collect();
    let has_label =
        |field: Element| field.within().label || field.attribute("id").is_some_and(|id| labelled.contains(id));
    // A field that the tab key skips is a honeypot for spam bots.
    let is_filled_in = |field: &Element| is_field(*field) && !field.within().hidden && !field.is("tabindex", "-1");
    tally(document.elements().filter(is_filled_in).map(|field| has_label(field) || names_itself(field)))
}

pub(super) fn navigation(document: &Document) -> Tally {
    let is_link = |element: &Element| {
        let leaves = || ["location", "navigate", "router"].iter().any(|word| element.value("onclick").contains(word));
        match element.name() {
            "a" if element.target().is_some() => true,
            "a" => !element.is("role", "button") && !element.label().is_empty() && !opens_a_menu(*element),
            _ => !element.within().link && (element.is("role", "link") || (element.has("onclick") && leaves())),
        }
    };
    let links: Vec<_> = document.elements().filter(is_link).collect();
    let has_menu = links.iter().any(|link| link.within().navigation);
    tally(links.iter().filter(|link| link.within().navigation || !has_menu).map(|link| link.within().link))
}

pub(super) fn is_field(element: Element) -> bool {
    let is_filled_in = || !["hidden", "submit", "button", "reset", "image"].iter().any(|kind| element.is("type", kind));
    matches!(element.name(), "select" | "textarea") || (element.name() == "input" && is_filled_in())
}

pub(super) fn tally(each_is_good: impl Iterator<Item = bool>) -> Tally {
    each_is_good
        .fold(Tally::default(), |Tally { all, good }, is_good| Tally { all: all + 1, good: good + u32::from(is_good) })
}

fn level(element: Element) -> Option<u8> {
    let by_name = if let [b'h', level @ b'1'..=b'6'] = *element.name().as_bytes() { Some(level - b'0') } else { None };
    let is_heading = by_name.is_some() || element.is("role", "heading");
    let stated = || element.value("aria-level").parse().ok().filter(|level| (1..=9).contains(level));
    is_heading.then(|| stated().or(by_name).unwrap_or(2))
}

/// Whether a link with no target only opens a list of further links.
fn opens_a_menu(link: Element) -> bool {
    let is_a_menu = |next: Element| {
        next.name() != "a" && next.descendants().take(12).any(|inner| inner.name() == "a" && inner.target().is_some())
    };
    ["aria-haspopup", "aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle"]
        .iter()
        .any(|name| link.has(name))
        || link.next_sibling().is_some_and(is_a_menu)
}

fn names_itself(element: Element) -> bool {
    ["aria-label", "aria-labelledby", "title"].iter().any(|name| !element.value(name).is_empty())
}
