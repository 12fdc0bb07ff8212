//! Whether a site states its facts as data, and whether the data agrees with what a person is shown.

use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::file::Place;
use sealgrade_model::reading::scan::page::{JsonLd, Sign, Stock};

use super::pages::{PlatformMends, ProductPage, on_home, on_product, on_signs};
use super::{both, of_parts};
use crate::scan::check::{Check, Part, Verdict};

pub(super) const CHECKS: &[Check] = &[JSON_LD, ORGANISATION, PRODUCT, PRICE, STOCK];

const OFFER_MENDS: PlatformMends = PlatformMends {
    shopify: "put `{{ product | structured_data }}` in a JSON-LD script in the theme's product section, and remove any \
              app's copy that has gone stale.",
    woocommerce: "let the product template run `woocommerce_single_product_summary`, which writes the `Product` data. \
                  Keep one SEO plugin's copy at most, and clear the page cache when a product changes.",
    magento: "keep the theme's `Product` and `Offer` markup in the `catalog_product_view` layout, with availability, \
              and reindex and flush the page cache when a product changes.",
    bigcommerce: "include the product schema component in the Stencil theme's product page, and remove any script's \
                  copy that has gone stale.",
};

const JSON_LD: Check = Check {
    id: "facts.json_ld",
    title: "JSON-LD parses",
    passes: "The home page has JSON-LD, and every block parses. Each that does earns a share.",
    own_choice: None,
    run: |visit| {
        on_home(visit, |page, _| match page.json_ld {
            JsonLd { parsed: 0, malformed: 0, .. } => Verdict::fail("the home page has no JSON-LD"),
            JsonLd { parsed, malformed, fault, .. } => {
                let all = parsed.saturating_add(malformed);
                let place = fault.map(|place| format!("; the first error is at its {place}"));
                Verdict::share(
                    parsed,
                    all,
                    format!("JSON-LD blocks that parse: {parsed} of {all}{}", place.unwrap_or_default()),
                )
            }
        })
    },
};

const ORGANISATION: Check = Check {
    id: "facts.organisation",
    title: "The organisation and a contact are stated",
    passes: "Two parts: the home page names who runs the site, in structured data or `og:site_name`; it gives an email \
             address, a telephone number or a link to a contact page.",
    own_choice: None,
    run: |visit| {
        on_signs(visit, &[Sign::Contact], |page| {
            let verdict =
                both([("the organisation", page.has(Sign::Organisation)), ("a contact", page.has(Sign::Contact))]);
            match page.json_ld.fault.filter(|_| page.json_ld.unread > 0 && !page.has(Sign::Organisation)) {
                Some(place) => Verdict { says: format!("{} ({})", verdict.says, unread(place)).into(), ..verdict },
                None => verdict,
            }
        })
    },
};

const PRODUCT: Check = Check {
    id: "facts.product",
    title: "Product and offer data",
    passes: "On a store, four parts: a product page's JSON-LD, microdata or RDFa has a `Product` with a name; a price; \
             a currency; availability.",
    own_choice: None,
    run: |visit| {
        on_product(visit, &OFFER_MENDS, |page| {
            let Some(product) = &page.shop.product else {
                return lacks(page, "the product page has no product data");
            };
            let parts = vec![
                Part::even("a name", product.has_name),
                Part::even("a price", product.price.is_some()),
                Part::even("a currency", product.has_currency),
                Part::even("availability", !product.stock.is_empty()),
            ];
            of_parts(parts)
        })
    },
};

const PRICE: Check = Check {
    id: "facts.price",
    title: "The stated price is the one shown",
    passes: "On a store, a price in the product's own data is also in the page's text, in any usual number format. It \
             fails if the page clearly shows a different product price. Otherwise it is unmeasured.",
    own_choice: None,
    run: |visit| on_product(visit, &OFFER_MENDS, price),
};

const STOCK: Check = Check {
    id: "facts.stock",
    title: "The stated stock is the one shown",
    passes: "On a store, the product's `availability` agrees with its add-to-cart control, or else the page's text. \
             Unmeasured if the page shows neither, or contradicts itself.",
    own_choice: None,
    run: |visit| on_product(visit, &OFFER_MENDS, stock),
};

fn price(page: &ProductPage) -> Verdict {
    let Some((price, is_shown)) =
        page.shop.product.as_ref().and_then(|one| Some((one.price.as_ref()?, one.price_is_shown)))
    else {
        return lacks(page, "the product page's data states no price");
    };
    match &page.shop.other_price {
        _ if is_shown => Verdict::pass(format!("the data says {price}, and so does the page")),
        Some(other) => Verdict::fail(format!("the data says {price}, and the page shows {other}")),
        None if !page.shop.shows_price => Verdict::unmeasured("the product page's HTML shows no price"),
        None if page.edition.has(Change::ShownFaults) => Verdict::unmeasured(format!(
            "the data says {price}, and no amount in the HTML is plainly the product's price"
        )),
        None => Verdict::fail(format!("the data says {price}, and the page shows other prices")),
    }
}

fn stock(page: &ProductPage) -> Verdict {
    let name = |stock: &Stock| if *stock == Stock::Available { "available" } else { "sold out" };
    let (stated, shown) = (page.shop.product.iter().flat_map(|product| &product.stock), &page.shop.shows_stock);
    let needs_it_plain = page.edition.has(Change::ShownFaults);
    let conflicts = needs_it_plain && shown.len() > stated.clone().count();
    match (stated.max_by_key(|stock| shown.contains(stock)), shown.first(), &page.shop.stock_words) {
        (None, ..) => lacks(page, "the product page's data states no availability"),
        (_, None, _) => Verdict::unmeasured("the product page's HTML does not show the stock"),
        _ if conflicts => {
            Verdict::unmeasured("the product page says both that it is available and that it is sold out")
        }
        (Some(stated), ..) if shown.contains(stated) => {
            Verdict::pass(format!("the data says {}, and so does the page", name(stated)))
        }
        (Some(stated), _, Some(words)) => {
            Verdict::fail(format!("the data says {}, and the page says \"{words}\"", name(stated)))
        }
        (Some(stated), ..) if needs_it_plain => Verdict::unmeasured(format!(
            "the data says {}, and the page neither confirms nor clearly contradicts it",
            name(stated)
        )),
        (Some(stated), Some(shown), _) => {
            Verdict::fail(format!("the data says {}, and the page {}", name(stated), name(shown)))
        }
    }
}

/// Data that cannot be read is not said to be missing.
fn lacks(page: &ProductPage, says: &'static str) -> Verdict {
    page.fault.map_or(Verdict::fail(says), |place| Verdict::fail(format!("on the product page, {}", unread(place))))
}

fn unread(place: Place) -> String {
    format!("a block of JSON-LD does not parse, at its {place}")
}
