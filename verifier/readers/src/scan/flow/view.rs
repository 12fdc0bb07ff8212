//! A page as a sign-up looks at it: its controls, what they are called, and where they lead.

use sealgrade_log::text::clip;
use url::Url;

use crate::html::{Document, Element};
use crate::words::Words;

/// The most of an element's text, or of an attribute, that is searched for words.
const MAX_LABEL: usize = 300;
/// How many of a page's links and buttons are looked at.
const MAX_CONTROLS: usize = 5000;

pub(super) struct View<'u> {
    pub document: Document,
    pub url: &'u Url,
    /// What relative URLs resolve against.
    base: Url,
}

impl<'u> View<'u> {
    pub fn of(document: Document, url: &'u Url) -> Self {
        Self { base: document.base(url), document, url }
    }

    /// Links and buttons.
    pub fn controls(&self) -> impl Iterator<Item = Element<'_>> {
        let is_control = |one: &Element| match one.name() {
            "input" => one.is_submit() || one.is("type", "button"),
            name => matches!(name, "a" | "button" | "summary"),
        };
        self.document.elements().filter(is_control).take(MAX_CONTROLS)
    }

    /// The words that describe the page's subject: its path, title and main headings.
    pub fn subject(&self) -> Words {
        let headings = self.document.named("h1").filter(|heading| !heading.within().unseen).take(3).map(text_of);
        Words::of_all(headings.chain([clip(self.document.title(), MAX_LABEL), self.url.path()]))
    }

    pub fn resolve(&self, target: &str) -> Option<Url> {
        let mut url = self.base.join(target.trim()).ok()?;
        url.set_fragment(None);
        matches!(url.scheme(), "http" | "https").then_some(url)
    }
}

/// The start of an element's text.
pub(super) fn text_of(element: Element<'_>) -> &str {
    clip(element.content(), MAX_LABEL)
}

/// The words that label a control.
pub(super) fn label(control: Element) -> Words {
    let value = if control.name() == "input" { control.value("value") } else { "" };
    let texts = [control.content(), value, control.value("aria-label"), control.value("title")];
    Words::of_all(texts.map(|text| clip(text, MAX_LABEL)))
}

pub(super) fn words_in(element: Element, attributes: &[&str]) -> Words {
    Words::of_all(attributes.iter().map(|attribute| clip(element.value(attribute), MAX_LABEL)))
}
