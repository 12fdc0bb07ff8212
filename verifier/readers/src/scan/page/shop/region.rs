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
const MAX_IN_ROW: usize = 20;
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
    /// `controls` are all those that add something to a cart.
    pub fn of(document: &'d Document, url: &Url, controls: &[Element]) -> Self {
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
        let buttons: Vec<_> = controls.iter().filter(|one| one.name() != "form").map(|one| one.position()).collect();
        let with_buttons = Count::of(document, |element| buttons.binary_search(&element.position()).is_ok());
        let shows_a_product =
            |element: Element| product_links.within(element) || (links.within(element) && images.within(element));
        // What holds the page's headline, or its only add-to-cart button, is about its own product.
        let is_own =
            |element: Element| headlines.within(element) || (buttons.len() == 1 && with_buttons.within(element));
        let may_be_a_card = |element: Element| {
            let text = element.content();
            shows_a_product(element)
                && !is_own(element)
                && text.len() <= MAX_CARD_TEXT
                && text.contains(|c: char| c.is_ascii_digit())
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
                let is_a_menu = matches!(element.name(), "nav" | "footer") && !with_buttons.within(element);
                let is_marked = shows_a_product(element) && holds_any(&marks(element), OTHER_PRODUCTS);
                if is_a_menu || is_marked || (is_a_lone_card && may_be_a_card(element)) {
                    region.leave_out(element);
                }
            }
        }
        Self { headlines, ..region }
    }

    /// Several buttons that each stand beside a link to another page are a list of products, however it is marked up.
    pub fn leave_out_rows(&mut self, controls: &[Element]) {
        let is_a_link =
            |inner: Element| inner.name() == "a" && inner.target().is_some_and(|href| !href.starts_with(['#', '?']));
        let parents = controls.iter().filter(|control| control.name() == "button").filter_map(|button| button.parent());
        let is_a_row = |row: &Element| {
            self.holds(*row) && !self.headlines.within(*row) && row.descendants().take(MAX_IN_ROW).any(is_a_link)
        };
        let rows: Vec<_> = parents.filter(is_a_row).collect();
        if rows.iter().any(|row| row.position() != rows[0].position()) {
            rows.into_iter().for_each(|row| self.leave_out(row));
        }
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

    /// The text that surely shows, and is about the product as a whole. A table or a list is about variants or sellers.
    pub fn plain_text(&self, is_left_out: impl Fn(Element) -> bool) -> String {
        self.text_without(|element| {
            let is_apart = match element.name() {
                "header" => !marks(element).contains("product"),
                "li" => !element.descendants().take(1).any(|first| first.name() == "h2"),
                name => matches!(name, "table" | "a" | "label" | "select" | "aside" | "details"),
            };
            !self.headlines.within(element) && (is_apart || element.within().hidden || is_left_out(element))
        })
    }

    /// The region's text, with line breaks in place of the rest of the page's.
    pub fn text_without(&self, is_left_out: impl Fn(Element) -> bool) -> String {
        self.document.text_without(MAX_TEXT, |element| !self.holds(element) || is_left_out(element))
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
