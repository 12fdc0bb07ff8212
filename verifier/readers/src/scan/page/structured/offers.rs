//! The product that a page is about, and what its own offers state. Another product's price is not its price.

use std::collections::{BTreeSet, HashMap};

use sealgrade_log::text::clip;
use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::page::Stock;

use super::{Data, Item, is_a, local_name, values};
use crate::html::{Document, Element};
use crate::words::Words;

const MAX_PRODUCTS: usize = 500;
const MAX_OFFERS: usize = 1000;
const MAX_PRICES: usize = 500;
const MAX_NAME: usize = 200;
/// A product's variants have offers, which may gather offers, which may specify their prices.
const MAX_DEPTH: usize = 5;
const HOLDERS: [&str; 3] = ["offers", "hasVariant", "priceSpecification"];

/// What the data states of the page's own product.
#[derive(Default)]
pub(in crate::scan::page) struct Stated<'d> {
    pub has_name: bool,
    pub has_currency: bool,
    pub prices: Vec<String>,
    /// The lowest and the highest price, where the offers are only summed up.
    pub range: Option<[String; 2]>,
    /// The page may rightly show another amount: the data has a price without tax, or only the lowest of several.
    pub may_differ: bool,
    pub stock: BTreeSet<Stock>,
    /// The elements that hold other products.
    pub others: Vec<Element<'d>>,
}

impl<'d> Data<'d> {
    pub(in crate::scan::page) fn has_a_product(&self) -> bool {
        self.items().any(|item| is_for_sale(&item))
    }

    /// `is_elsewhere` says whether an element is in a part of the page that shows other products.
    pub(in crate::scan::page) fn product(
        &self,
        document: &Document,
        is_elsewhere: impl Fn(Element) -> bool,
    ) -> Option<Stated<'d>> {
        let is_here = |item: &Item| item.scope.is_none_or(|scope| !is_elsewhere(scope));
        let products: Vec<_> = self.items().filter(is_for_sale).filter(is_here).take(MAX_PRODUCTS).collect();
        let headlines: Vec<_> = document.named("h1").filter(|heading| !heading.within().unseen).take(4).collect();
        let titles = headlines.iter().map(|heading| heading.label()).chain([clip(document.title(), MAX_NAME)]);
        let titles = format!(" {} ", Words::of_all(titles).each().collect::<Vec<_>>().join(" "));
        let holds_a_headline = |scope: Element| headlines.iter().any(|one| scope.positions().contains(&one.position()));
        let is_named = |item: &Item| name(item.json).is_some_and(|name| titles.contains(&format!(" {name} ")));
        let is_shown = |item: &Item| item.scope.is_some_and(holds_a_headline) || is_named(item);
        let first = products.iter().find(|item| is_shown(item)).or(products.first())?;
        // A theme and a plug-in may each describe it, and each variant may be a product of the same name.
        let (first_name, first_id) = (name(first.json), first.json.get("@id").text());
        let is_the_same = |item: &&Item| {
            std::ptr::eq(item.json, first.json)
                || is_shown(item)
                || (first_name.is_some() && name(item.json) == first_name)
                || (first_id.is_some() && item.json.get("@id").text() == first_id)
                || (item.scope.is_none()
                    && first.scope.is_some()
                    && products.iter().filter(|one| one.scope.is_none()).count() == 1)
        };
        let (own, others): (Vec<&Item>, Vec<_>) = products.iter().partition(is_the_same);
        let has_an_offer = |item: &&Item| item.scope.is_none() && values(item.json, "offers").next().is_some();
        let offering: Vec<_> = others.iter().copied().filter(has_an_offer).collect();
        let others = others.iter().filter_map(|item| item.scope).filter(|scope| !holds_a_headline(*scope));
        let is_shared =
            |scope: &Element| own.iter().any(|item| item.scope.is_some_and(|one| one.position() == scope.position()));
        let mut stated = Stated { others: others.filter(|scope| !is_shared(scope)).collect(), ..Stated::default() };
        let (by_id, mut room) = (self.by_id(), MAX_OFFERS);
        for item in own {
            stated.has_name |= name(item.json).is_some();
            stated.add(item.json, &by_id, MAX_DEPTH, &mut room);
        }
        // A review plug-in may state only the name that the page shows, and the theme the offer under a longer one.
        if let [item] = offering[..]
            && stated.prices.is_empty()
        {
            stated.add(item.json, &by_id, MAX_DEPTH, &mut room);
        }
        Some(stated)
    }
}

impl Stated<'_> {
    fn add(&mut self, offer: &Json, by_id: &HashMap<&str, &Json>, depth: usize, room: &mut usize) {
        let Some(left) = room.checked_sub(1 + offer.members().len() / 64) else { return };
        *room = left;
        let [prices, low, high] = ["price", "lowPrice", "highPrice"]
            .map(|property| values(offer, property).take(MAX_PRICES).filter_map(price).collect::<Vec<_>>());
        self.range = self.range.take().or_else(|| Some([low.first()?.clone(), high.first()?.clone()]));
        let is_net = values(offer, "valueAddedTaxIncluded").any(|included| included.flag() == Some(false));
        self.may_differ |= is_net || low.is_empty() != high.is_empty();
        self.prices.extend([prices, low, high].into_iter().flatten().take(MAX_PRICES - self.prices.len()));
        self.has_currency |= values(offer, "priceCurrency").take(4).any(|currency| !currency.is_empty());
        let availability =
            values(offer, "availability").take(4).filter_map(|value| value.text().or(value.get("@id").text()));
        self.stock.extend(availability.filter_map(|value| stock(local_name(clip(value, MAX_NAME)))));
        for inner in HOLDERS.iter().filter(|_| depth > 0).flat_map(|holder| values(offer, holder)).take(left) {
            let referred = inner.text().or(inner.get("@id").text()).filter(|_| inner.members().len() <= 2);
            self.add(referred.and_then(|id| by_id.get(id)).unwrap_or(&inner), by_id, depth - 1, room);
        }
    }
}

fn is_for_sale(item: &Item) -> bool {
    let is_a_product = |json: &Json| is_a(json, "Product") || is_a(json, "Book");
    is_a_product(item.json) || values(item.json, "itemOffered").any(is_a_product)
}

/// In lower case, with one space between words.
fn name(product: &Json) -> Option<String> {
    let named = std::iter::once(product).chain(values(product, "itemOffered"));
    let name = named.flat_map(|item| values(item, "name")).find_map(Json::text)?;
    Some(Words::of(clip(name, MAX_NAME)).each().collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty())
}

/// The number in a price. An element's text may have it twice, once for each width of screen.
fn price(value: &Json) -> Option<String> {
    if let Json::Number(number) = value {
        return Some(clip(&number.to_string(), 24).into());
    }
    let text = clip(value.text()?, 48);
    let from_the_digits = &text[text.find(|c: char| c.is_ascii_digit())?..];
    let number = from_the_digits.split(|c: char| !c.is_ascii_digit() && !".,'’ ".contains(c)).next()?;
    Some(clip(number.trim_end_matches(|c: char| !c.is_ascii_digit()), 24).into())
}

fn stock(availability: &str) -> Option<Stock> {
    match &*availability.to_ascii_lowercase().replace([' ', '_', '-'], "") {
        "outofstock" | "soldout" | "discontinued" | "reserved" => Some(Stock::SoldOut),
        "instock" | "instoreonly" | "onlineonly" | "limitedavailability" => Some(Stock::Available),
        "preorder" | "presale" | "backorder" | "madetoorder" => Some(Stock::Available),
        _ => None,
    }
}
