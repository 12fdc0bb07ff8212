//! The part of a page that is about its own product: all but the menus and what shows other products.

use sealgrade_log::text::clip;
use url::Url;

use super::is_in_a_product_folder;
use crate::html::{Document, Element};
use crate::words::holds_any;

/// Parts of the classes and ids of sections such as "you may also like".
const OTHER_PRODUCTS: &[&str] = word_list!("markup/other-products");
/// A product's card has a name, a price and little else.
const MAX_CARD_TEXT: usize = 600;
/// How much of the region's text is read. A product's price and stock come long before that.
const MAX_TEXT: usize = 128 << 10;
const MAX_MARKS: usize = 200;

pub(super) struct OwnRegion<'d> {
    pub document: &'d Document,
    /// By each element's position.
    is_left_out: Vec<bool>,
    headlines: Count,
}

/// How many elements of a kind come before each position.
struct Count(Vec<u32>);

impl<'d> OwnRegion<'d> {
    pub fn of(document: &'d Document, url: &Url) -> Self {
        let leads_away = |element: Element<'d>| {
            let href = Some(element).filter(|element| element.name() == "a")?.target()?;
            let path = href.split(['?', '#']).next()?;
            let is_picture = [".jpg", ".jpeg", ".png", ".webp"].iter().any(|ending| path.ends_with(ending));
            (!path.is_empty() && !is_picture && (url.path() == "/" || !path.ends_with(url.path())))
                .then_some(clip(path, MAX_MARKS))
        };
        let headlines = Count::of(document, |element| element.name() == "h1" && !element.within().unseen);
        let links = Count::of(document, |element| leads_away(element).is_some());
        let product_links = Count::of(document, |element| leads_away(element).is_some_and(is_in_a_product_folder));
        let images = Count::of(document, |element| element.name() == "img");
        let may_be_a_card = |element: Element| {
            (product_links.within(element) || (links.within(element) && images.within(element)))
                && !headlines.within(element)
                && element.content().len() <= MAX_CARD_TEXT
                && element.content().bytes().any(|byte| byte.is_ascii_digit())
        };
        let mut region = Self { document, is_left_out: vec![false; links.0.len()], headlines: Count(Vec::new()) };
        for element in document.elements().filter(|element| !headlines.within(*element)) {
            let twin = element.next_sibling().filter(|next| are_alike(element, *next));
            if let Some(twin) = twin.filter(|twin| may_be_a_card(element) && may_be_a_card(*twin)) {
                region.leave_out(element);
                region.leave_out(twin);
            } else if region.holds(element) {
                let is_a_lone_card =
                    matches!(element.name(), "li" | "article" | "aside") && product_links.within(element);
                let is_a_menu = matches!(element.name(), "nav" | "footer")
                    && !element.ancestors().any(|outer| outer.name() == "form");
                let is_marked = links.within(element) && holds_any(&marks(element), OTHER_PRODUCTS);
                if is_a_menu || is_marked || (is_a_lone_card && may_be_a_card(element)) {
                    region.leave_out(element);
                }
            }
        }
        Self { headlines, ..region }
    }

    pub fn holds(&self, element: Element) -> bool {
        !self.is_left_out[element.position()]
    }

    pub fn leave_out(&mut self, element: Element) {
        if self.holds(element) {
            self.is_left_out[element.positions()].fill(true);
        }
    }

    pub fn elements(&self) -> impl Iterator<Item = Element<'d>> {
        self.document.elements().filter(|element| self.holds(*element))
    }

    /// The region's text. The rest of the page's text is line breaks in it, so that every span stays where it is.
    pub fn text(&self) -> String {
        self.text_without(|_| false)
    }

    /// The text that surely shows, and is about the product as a whole. A table or a list is about variants or sellers.
    pub fn plain_text(&self, is_left_out: impl Fn(Element) -> bool) -> String {
        self.text_without(|element| {
            let is_apart =
                matches!(element.name(), "table" | "li" | "a" | "label" | "select" | "aside" | "header" | "details");
            !self.headlines.within(element) && (is_apart || element.within().hidden || is_left_out(element))
        })
    }

    fn text_without(&self, is_left_out: impl Fn(Element) -> bool) -> String {
        let (all, mut text, mut room) = (&self.document.text, String::new(), MAX_TEXT);
        let mut copy_up_to = |text: &mut String, end: usize| {
            let copied = clip(&all[text.len()..end], room);
            room -= copied.len();
            text.push_str(copied);
        };
        for element in self.document.elements() {
            let span = element.span().filter(|span| span.start >= text.len() && !span.is_empty());
            if let Some(span) = span.filter(|_| !self.holds(element) || is_left_out(element)) {
                copy_up_to(&mut text, span.start);
                text.extend(std::iter::repeat_n('\n', span.end - text.len()));
            }
        }
        copy_up_to(&mut text, all.len());
        text
    }
}

impl Count {
    fn of<'d>(document: &'d Document, counts: impl Fn(Element<'d>) -> bool) -> Self {
        let running = document.elements().scan(0, |sum, element| {
            *sum += u32::from(counts(element));
            Some(*sum)
        });
        Self(std::iter::once(0).chain(running).collect())
    }

    /// Whether the element is of the kind, or holds one that is.
    fn within(&self, element: Element) -> bool {
        let positions = element.positions();
        self.0[positions.end] > self.0[positions.start]
    }
}

/// The start of an element's classes and id, in lower case.
pub(super) fn marks(element: Element) -> String {
    ["class", "id"].map(|name| clip(element.value(name), MAX_MARKS)).join(" ").to_ascii_lowercase()
}

fn are_alike(one: Element, other: Element) -> bool {
    let [first, second] = [one, other].map(|element| element.value("class").split_ascii_whitespace().next());
    one.name() == other.name()
        && first == second
        && (first.is_some() || one.name() != "div" || one.positions().len() == other.positions().len())
}
