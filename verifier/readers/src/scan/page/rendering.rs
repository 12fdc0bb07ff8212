//! Whether a page holds its text without its scripts.

use sealgrade_log::text::clip;

use crate::html::{Document, Element};
use crate::words::{Phrases, Words, holds_any};

/// With this much text outside its menus, a page is no shell, whatever else it has.
const PLENTY: usize = 2000;
/// The most text that an app shell may have besides its empty mount point.
const MAX_SHELL_TEXT: usize = 200;
/// With a headline and this much text, a page is a short one, and an empty mount point on it is a widget's.
const MIN_PAGE_TEXT: usize = 100;
/// About the length of a "Loading…" message.
const NEXT_TO_NO_TEXT: usize = 32;
const MOUNT_POINTS: &[&str] = word_list!("markup/mount-points");
/// Parts of the classes and ids of what a shell shows while it waits.
const NOTICES: &[&str] = word_list!("markup/notices");
static LOADING: Phrases = phrases!("page/loading");
/// What a page says to a browser that cannot run it.
static PLEAS: Phrases = phrases!("page/pleas");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::scan) enum Rendering {
    Served,
    /// It has next to no text, and scripts that would fill it.
    Shell,
    /// Its only text is hidden, or may be a notice.
    Unclear,
}

impl Rendering {
    pub fn of(document: &Document) -> Self {
        if document.main_length >= PLENTY {
            return Self::Served;
        }
        let main = main_text(document, |_| false);
        let (length, is_blank) = (main.chars().count(), says_nothing(&main));
        let has_scripts = document.named("script").any(|script| !script.value("type").contains("json"));
        let has_headline =
            document.named("h1").any(|heading| !heading.within().hidden && main.contains(heading.label()));
        let has_empty =
            |is_it: fn(Element) -> bool| document.elements().any(|one| is_it(one) && says_nothing(one.content()));
        let hides_more =
            length < MAX_SHELL_TEXT && document.unseen_text.len() > document.text.len().max(MAX_SHELL_TEXT);
        if hides_more && (document.elements().any(is_hidden_content) || (is_blank && !has_empty(is_mount))) {
            return Self::Unclear;
        }
        let is_shell = (is_blank && (has_scripts || Words::of(clip(&document.text, PLENTY)).have(&PLEAS)))
            || (has_scripts
                && length < MAX_SHELL_TEXT
                && !(has_headline && length >= MIN_PAGE_TEXT)
                && has_empty(is_mount))
            || (has_scripts && length < MIN_PAGE_TEXT && !has_headline && has_empty(may_be_a_mount));
        match is_shell {
            true => Self::Shell,
            false if has_scripts && says_nothing(&main_text(document, is_a_notice)) => Self::Unclear,
            false => Self::Served,
        }
    }
}

/// The text outside menus and footers, without a template's placeholders or a plea for another browser.
pub(super) fn main_text(document: &Document, is_left_out: impl Fn(Element) -> bool) -> String {
    let is_around_it = |element: Element| match element.name() {
        "nav" => true,
        "a" | "button" => element.within().navigation,
        "noscript" => element.content().len() < MAX_SHELL_TEXT,
        _ => element.within().footer || element.is("role", "navigation"),
    };
    let text = document.text_without(4 * PLENTY, |element| is_around_it(element) || is_left_out(element));
    let is_a_plea = |line: &str| line.len() < MAX_SHELL_TEXT && Words::of(line).have(&PLEAS);
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("{{") && !is_a_plea(line));
    lines.collect::<Vec<_>>().join("\n")
}

pub(super) fn is_a_notice(element: Element) -> bool {
    let is_marked =
        || ["class", "id"].iter().any(|name| holds_any(&clip(element.value(name), 200).to_ascii_lowercase(), NOTICES));
    let is_a_dialog = element.name() == "dialog" || element.is("role", "dialog") || element.is("role", "alertdialog");
    !matches!(element.name(), "html" | "body") && (element.within().hidden || is_a_dialog || is_marked())
}

fn is_hidden_content(element: Element) -> bool {
    // Frameworks that stream put a script of their own after each part.
    let is_moved =
        || element.has("id") && element.next_sibling().is_some_and(|next| next.name() == "script" && !next.has("src"));
    let is_content = || element.name() == "h1" || is_mount(element) || element.ancestors().any(is_mount) || is_moved();
    element.within().unseen && !element.content().is_empty() && is_content()
}

fn is_mount(element: Element) -> bool {
    element.name() == "main" || MOUNT_POINTS.contains(&element.name()) || MOUNT_POINTS.contains(&element.value("id"))
}

/// An empty element that a script could find and fill.
pub(in crate::scan) fn may_be_a_mount(element: Element) -> bool {
    let can_be_found = element.name().contains('-') || (element.name() == "div" && element.has("id"));
    can_be_found && element.positions().len() == 1 && element.content().is_empty() && !element.within().svg
}

fn says_nothing(text: &str) -> bool {
    let words = || Words::of(text);
    // Chinese and Japanese put no spaces between words.
    text.len() <= NEXT_TO_NO_TEXT && (words().count() <= usize::from(text.is_ascii()) || words().have(&LOADING))
}
