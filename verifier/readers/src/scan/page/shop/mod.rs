//! What a page shows of a shop: its cart, the way to a product, and its own product's price and stock.

pub(super) mod amounts;
mod cart;
mod price;
mod region;
mod stock;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use sealgrade_model::reading::scan::page::{Product, Shop, ShopPlatform};
use url::Url;

pub(in crate::scan) use self::price::has_a_price;
use self::region::OwnRegion;
use super::links::{Anchor, Base, segments};
use super::structured::Data;
use crate::html::Document;
use crate::scan::language::Language;
use crate::words::{Phrases, holds_any};

static CARTS: Phrases = phrases!("shop/carts");
static PRODUCT_FOLDERS: Phrases = phrases!("shop/product-folders");
static LISTINGS: Phrases = phrases!("shop/listings");
/// The classes that the platforms' themes give a link to a product, whatever its path.
const PRODUCT_CLASSES: &[&str] = word_list!("markup/product-classes");
/// How many of a path's segments are looked at, from its end.
const MAX_SEGMENTS: usize = 6;

pub(super) struct Reader<'d> {
    pub document: &'d Document,
    pub anchors: &'d [Anchor<'d>],
    pub base: &'d Base,
    pub language: &'d Language,
    pub url: &'d Url,
}

impl Reader<'_> {
    pub fn read(&self, data: &Data, platform: Option<ShopPlatform>) -> Shop {
        let (document, has_a_product) = (self.document, data.has_a_product());
        let controls = cart::controls(document, has_a_product);
        let has_cart = self.anchors.iter().any(|(_, href)| is_cart(href));
        let shop =
            Shop { has_cart, listing: self.listing(), platform, product_link: self.product_link(), ..Shop::default() };
        if !has_cart && platform.is_none() && controls.is_empty() && !has_a_product {
            return shop;
        }
        let mut region = OwnRegion::of(document, self.url, &controls);
        let stated = data.product(document, |scope| !region.holds(scope));
        stated.iter().flat_map(|stated| &stated.others).for_each(|other| region.leave_out(*other));
        if stated.is_none() {
            region.leave_out_rows(&controls);
        }
        let is_listing = controls.iter().any(|control| !region.holds(*control));
        let controls: Vec<_> = controls.into_iter().filter(|control| region.holds(*control)).collect();
        let (prices, stock) = (price::Shown::in_region(&region), stock::shown(&region, &controls, self.language));
        let shown_price = stated.as_ref().and_then(|stated| prices.among(stated));
        Shop {
            add_to_cart: controls.iter().map(|control| cart::kind_of(*control)).max(),
            cart_is_undecided: controls.is_empty() && (is_listing || cart::may_be_missed(&region, self.language)),
            has_cart: has_cart || is_listing,
            other_price: stated.as_ref().filter(|_| shown_price.is_none()).and_then(|stated| prices.instead_of(stated)),
            product: stated.as_ref().map(|stated| Product {
                has_currency: stated.has_currency,
                has_name: stated.has_name,
                price: shown_price.or(stated.prices.first()).cloned(),
                price_is_shown: shown_price.is_some(),
                stock: stated.stock.clone(),
            }),
            shows_price: prices.has_any(),
            shows_stock: stock.states,
            stock_words: stock.sure_words,
            ..shop
        }
    }

    fn product_link(&self) -> Option<String> {
        let ranked = self.anchors.iter().filter_map(|(link, href)| {
            let is_marked = holds_any(link.value("class"), PRODUCT_CLASSES);
            let is_likely = is_marked || is_in_a_product_folder(href);
            // Rank gift cards lower, since they have no single price and no stock. Menu links often lead to categories,
            // so rank those lower too.
            let rank = (is_likely, !href.contains("gift"), !link.within().navigation, is_marked);
            let is_possible = is_likely || segments(href).rev().skip(1).any(|folder| folder == "p");
            is_possible.then(|| Some((Reverse(rank), self.own_page(href)?)))?
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, url)| url)
    }

    fn listing(&self) -> Option<String> {
        let lists = |href| segments(href).rev().take(2).any(|segment| is_among(segment, &LISTINGS));
        self.anchors.iter().filter(|(_, href)| lists(href)).find_map(|(_, href)| self.own_page(href))
    }

    /// Resolves `href` if it is another page on this host, which a scan can fetch without adding anything to a cart.
    fn own_page(&self, href: &str) -> Option<String> {
        let url = self.base.resolve(href).filter(|url| url.host() == self.url.host() && url != self.url)?;
        let lower = url[url::Position::BeforePath..].to_ascii_lowercase();
        let acts = cart::is_marked(&lower) || holds_any(&lower, &["action=", "wishlist", "/compare", "/add/"]);
        let is_file = [".jpg", ".png", ".webp", ".pdf"].iter().any(|ending| url.path().ends_with(ending));
        (!acts && !is_file).then(|| url.into())
    }
}

fn is_in_a_product_folder(href: &str) -> bool {
    segments(href).rev().skip(1).take(MAX_SEGMENTS).any(|folder| is_among(folder, &PRODUCT_FOLDERS))
}

fn is_cart(href: &str) -> bool {
    segments(href).next_back().is_some_and(|last| is_among(last.split('.').next().unwrap_or(last), &CARTS))
}

/// Whether a path's segment is, as a whole, a phrase of the list.
fn is_among(segment: &str, list: &Phrases) -> bool {
    let mut as_long = list.all().filter(|phrase| phrase.len() == segment.len() + "  ".len());
    as_long.any(|phrase| phrase.trim().eq_ignore_ascii_case(&segment.replace(['-', '_'], " ")))
}
