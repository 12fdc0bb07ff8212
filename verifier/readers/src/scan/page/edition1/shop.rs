//! What a page shows of a shop: its cart, the way to a product, and a product's price and stock.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use sealgrade_model::reading::scan::page::{Control, Product, Shop, ShopPlatform, Stock};
use url::Url;

use super::data::Data;
use super::words::Words;
use crate::html::{Document, Element};
use crate::scan::page::links::{Base, segments};
use crate::scan::page::shop::amounts;
use crate::words::holds_any;

const CARTS: &[&str] = word_list!("edition1/carts");
const PRODUCT_FOLDERS: &[&str] = word_list!("edition1/product-folders");
const LISTINGS: &[&str] = word_list!("edition1/listings");
/// The classes that the platforms' themes give a link to a product, whatever its path.
const PRODUCT_CLASSES: &[&str] = word_list!("markup/product-classes");

const ADDS: &[&str] = word_list!("edition1/add-to-cart");
const CURRENCIES: &[&str] = word_list!("edition1/currency-names");
const MAX_LINK_WORDS: usize = 5;
const ADDING_MARKS: &[&str] = word_list!("edition1/add-to-cart-marks");
const SOLD_OUT: &[&str] = word_list!("edition1/sold-out");
const AVAILABLE: &[&str] = word_list!("edition1/available");

pub(super) struct Reader<'d> {
    pub document: &'d Document,
    pub anchors: &'d [(Element<'d>, &'d str)],
    pub base: &'d Base,
    pub url: &'d Url,
}

impl Reader<'_> {
    pub fn read(&self, data: &Data, platform: Option<ShopPlatform>) -> Shop {
        let marked = self.document.elements().filter(|element| adds_to_cart(*element));
        let controls: Vec<_> = marked.chain(cart_forms(self.document)).collect();
        let mut shop = Shop {
            add_to_cart: controls.iter().map(|control| kind_of(*control)).max(),
            has_cart: self.anchors.iter().any(|(_, href)| is_cart(href)),
            listing: self.listing(),
            platform,
            product_link: self.product_link(),
            ..Shop::default()
        };
        if data.is_product || shop.add_to_cart.is_some() || shop.has_cart || platform.is_some() {
            let shown = amounts::shown(&self.document.text, |word| CURRENCIES.contains(&word.to_lowercase().as_str()));
            let is_shown = |price: &&String| amounts::stated(price).any(|amount| shown.amounts.contains(&amount));
            let shown_price = data.prices.iter().find(is_shown);
            shop.product = data.is_product.then(|| Product {
                has_currency: data.has_currency,
                has_name: data.has_name,
                price: shown_price.or(data.prices.first()).cloned(),
                price_is_shown: shown_price.is_some(),
                stock: data.stock.clone(),
            });
            shop.shows_price = shown.has_price;
            shop.shows_stock = self.stock(&controls);
        }
        shop
    }

    fn product_link(&self) -> Option<String> {
        let ranked = self.anchors.iter().filter_map(|(link, href)| {
            let is_in_folder = segments(href).rev().skip(1).any(|folder| is_among(folder, PRODUCT_FOLDERS));
            let is_marked = holds_any(link.value("class"), PRODUCT_CLASSES);
            let is_likely = is_marked || is_in_folder;
            // Rank gift cards lower, since they have no single price and no stock. Menu links often lead to categories,
            // so rank those lower too.
            let rank = (is_likely, !href.contains("gift"), !link.within().navigation, is_marked);
            let is_possible = is_likely || segments(href).rev().skip(1).any(|folder| folder == "p");
            is_possible.then(|| Some((Reverse(rank), self.own_page(href)?)))?
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, url)| url)
    }

    fn listing(&self) -> Option<String> {
        let lists = |href| segments(href).rev().take(2).any(|segment| is_among(segment, LISTINGS));
        self.anchors.iter().filter(|(_, href)| lists(href)).find_map(|(_, href)| self.own_page(href))
    }

    /// Resolves `href` if it is another page on this host, which a scan can fetch without adding anything to a cart.
    fn own_page(&self, href: &str) -> Option<String> {
        let url = self.base.resolve(href).filter(|url| url.host() == self.url.host() && url != self.url)?;
        let lower = url[url::Position::BeforePath..].to_ascii_lowercase();
        let acts = holds_any(&lower, ADDING_MARKS) || holds_any(&lower, &["action=", "wishlist", "/compare", "/add/"]);
        let is_file = [".jpg", ".png", ".webp", ".pdf"].iter().any(|ending| url.path().ends_with(ending));
        (!acts && !is_file).then(|| url.into())
    }

    fn stock(&self, controls: &[Element]) -> BTreeSet<Stock> {
        let words = Words::of(&self.document.text);
        let is_offered = |control: &Element| {
            control.name() != "form"
                && control.attribute("disabled").is_none()
                && !Words::of(control.label()).hold(SOLD_OUT)
        };
        let is_available = controls.iter().any(is_offered) || words.without(SOLD_OUT).hold(AVAILABLE);
        [is_available.then_some(Stock::Available), words.hold(SOLD_OUT).then_some(Stock::SoldOut)]
            .into_iter()
            .flatten()
            .collect()
    }
}

fn adds_to_cart(element: Element) -> bool {
    let is_marked = |element: Element, attributes: &[&str]| {
        attributes.iter().any(|name| holds_any(&element.value(name).to_ascii_lowercase(), ADDING_MARKS))
    };
    let is_button = element.name() == "button" || (element.name() == "input" && is_submit(element));
    if element.name() == "form" {
        is_marked(element, &["action", "id"])
    } else if element.name() == "a" {
        // An article about carts has the same words in its title and its path.
        let label = Words::of(element.label());
        holds_any(element.value("href"), &["add-to-cart=", "/cart/add", "cart.php?action=add"])
            || is_marked(element, &["id", "class"])
            || (label.count() <= MAX_LINK_WORDS && label.hold(ADDS))
    } else if is_button || element.is("role", "button") || element.attribute("onclick").is_some() {
        is_marked(element, &["name", "id", "class"])
            || (is_button && element.is("name", "add"))
            || Words::of(element.label()).hold(ADDS)
    } else {
        element.name() == "div" && element.content().len() < 24 && Words::of(element.content()).hold(ADDS)
    }
}

/// A form that posts a product to the cart is an add-to-cart form, in any language. A cart drawer's own form has no
/// product field, so it does not match.
fn cart_forms(document: &Document) -> impl Iterator<Item = Element<'_>> {
    let names_a_product =
        |field: &Element| holds_any(&field.value("name").to_ascii_lowercase(), &["product", "sku", "variant"]);
    let mut seen = BTreeSet::new();
    let fields = document.named("input").filter(names_a_product).filter(move |field| seen.insert(field.form_number()));
    fields.filter_map(Element::form).filter(|form| form.is("method", "post") && is_cart(form.value("action")))
}

fn is_cart(href: &str) -> bool {
    segments(href).next_back().is_some_and(|last| is_among(last, CARTS))
}

fn kind_of(control: Element) -> Control {
    // A form with neither `method=post` nor a real `action` is handled by a script.
    let is_sent = |form: Element| {
        let action = form.value("action");
        form.is("method", "post") || !(matches!(action, "" | "#") || action.starts_with("javascript:"))
    };
    let is_real = match control.name() {
        "form" => is_sent(control),
        "a" => control.target().is_some_and(|href| !href.starts_with('#')),
        _ => is_submit(control) && (control.attribute("form").is_some() || control.form().is_some_and(is_sent)),
    };
    if is_real { Control::Real } else { Control::Scripted }
}

fn is_submit(control: Element) -> bool {
    control.is("type", "submit")
        || control.is("type", "image")
        || (control.name() == "button" && control.is("type", ""))
}

fn is_among(segment: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(segment))
}
