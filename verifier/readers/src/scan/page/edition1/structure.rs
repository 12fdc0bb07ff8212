//! How a page is built: its headings, menus and search, and whether it holds anything without its scripts.

use std::collections::HashMap;

use sealgrade_model::reading::scan::page::{Headings, Sign, Tally};

use super::words::Words;
use crate::html::{Document, Element};
use crate::scan::page::structure::{is_field, tally};

/// About the length of a "Loading…" message.
const NEXT_TO_NO_TEXT: usize = 24;
/// The most text that an app shell may have besides its empty mount point, such as a cookie notice.
const MAX_SHELL_TEXT: usize = 200;
const MOUNT_POINTS: &[&str] = word_list!("markup/mount-points");
const SEARCH_NAMES: &[&str] = word_list!("markup/search-fields");

pub(super) fn is_shell(document: &Document) -> bool {
    let is_empty_mount = |element: Element| {
        let is_mount = MOUNT_POINTS.contains(&element.value("id")) || MOUNT_POINTS.contains(&element.name());
        (is_mount || element.name() == "main") && says_nothing(element.content())
    };
    let is_empty = document.main_length < MAX_SHELL_TEXT && document.elements().any(is_empty_mount);
    document.named("script").any(|script| !script.value("type").contains("json"))
        && (is_empty || says_nothing(document.text.trim()))
}

pub(super) fn headings(document: &Document) -> Headings {
    let (mut headings, mut last) = (Headings::default(), None);
    for element in document.elements().filter(|element| !element.within().hidden) {
        let [b'h', level @ b'1'..=b'6'] = *element.name().as_bytes() else { continue };
        headings.all += 1;
        headings.h1 += u32::from(level == b'1');
        headings.skips += u32::from(last.replace(level).is_some_and(|last| level > last + 1));
    }
    headings
}

pub(super) fn navigation(document: &Document) -> Tally {
    let is_link = |element: &Element| {
        let opens_a_menu = ["aria-haspopup", "aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle"];
        let leaves = ["location", "navigate", "router"].iter().any(|word| element.value("onclick").contains(word));
        match element.name() {
            "a" if element.target().is_some() => true,
            "a" if element.is("role", "button") || element.label().is_empty() => false,
            "a" => !opens_a_menu.iter().any(|name| element.attribute(name).is_some()),
            _ => !element.within().link && (leaves || element.is("role", "link")),
        }
    };
    let links: Vec<_> = document.elements().filter(is_link).collect();
    let has_menu = links.iter().any(|link| link.within().navigation);
    tally(links.iter().filter(|link| link.within().navigation || !has_menu).map(|link| link.within().link))
}

pub(super) fn search(document: &Document) -> impl Iterator<Item = Sign> {
    let mut search_forms = HashMap::new();
    document.named("input").filter(|input| is_field(*input)).filter_map(move |input| {
        let (name, form) = (input.value("name"), input.form());
        let is_search_form = |form: Element| form.is("role", "search") || form.value("action").contains("search");
        let is_search = input.is("type", "search")
            || SEARCH_NAMES.iter().any(|usual| usual.eq_ignore_ascii_case(name))
            || *search_forms.entry(input.form_number()).or_insert_with(|| form.is_some_and(is_search_form));
        let gets = |form: Element| !form.is("method", "post") && !form.value("action").starts_with("javascript:");
        is_search.then_some(if !name.is_empty() && form.is_some_and(gets) { Sign::SearchUrl } else { Sign::SearchBox })
    })
}

fn says_nothing(text: &str) -> bool {
    text.is_empty()
        || (text.len() <= NEXT_TO_NO_TEXT && {
            let words = Words::of(text);
            words.count() <= 1 || words.hold(&[" loading ", " please wait ", " skip to "])
        })
}
