//! Whether a site states its facts as data, and whether the data agrees with what a person is shown.

use sealgrade_model::reading::scan::page::{JsonLd, Sign, Stock};

use super::pages::{PlatformMends, on_home, on_product};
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
    passes: "The home page has JSON-LD, and every block of it parses. If only some do, they earn their share.",
    own_choice: None,
    run: |visit| {
        on_home(visit, |page, _| match page.json_ld {
            JsonLd { parsed: 0, malformed: 0, .. } => Verdict::fail("the home page has no JSON-LD"),
            JsonLd { parsed, malformed, .. } => {
                let all = parsed.saturating_add(malformed);
                Verdict::share(parsed, all, format!("JSON-LD blocks that parse: {parsed} of {all}"))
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
        on_home(visit, |page, _| {
            both([("the organisation", page.has(Sign::Organisation)), ("a contact", page.has(Sign::Contact))])
        })
    },
};

const PRODUCT: Check = Check {
    id: "facts.product",
    title: "Product and offer data",
    passes: "On a store, four parts: a product page's JSON-LD or microdata has a `Product` with a name; a price; \
             a currency; availability.",
    own_choice: None,
    run: |visit| {
        on_product(visit, &OFFER_MENDS, |page| {
            let Some(product) = &page.shop.product else {
                return Verdict::fail("the product page has no product data");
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
    passes: "On a store, a price in the product's data is also in the page's text, in any usual number format. If the \
             text shows no price at all, it is unmeasured.",
    own_choice: None,
    run: |visit| {
        on_product(visit, &OFFER_MENDS, |page| {
            match page.shop.product.as_ref().and_then(|product| Some((product.price.as_ref()?, product.price_is_shown)))
            {
                None => Verdict::fail("the product page's data states no price"),
                Some((price, true)) => Verdict::pass(format!("the data says {price}, and so does the page")),
                Some(_) if !page.shop.shows_price => Verdict::unmeasured("the product page's HTML shows no price"),
                Some((price, false)) => {
                    Verdict::fail(format!("the data says {price}, and the page shows other prices"))
                }
            }
        })
    },
};

const STOCK: Check = Check {
    id: "facts.stock",
    title: "The stated stock is the one shown",
    passes: "On a store, the product's `availability` agrees with the page's words or its add-to-cart control. If the \
             page shows neither, it is unmeasured.",
    own_choice: None,
    run: |visit| {
        on_product(visit, &OFFER_MENDS, |page| {
            let name = |stock: &Stock| if *stock == Stock::Available { "available" } else { "sold out" };
            let (stated, shown) = (page.shop.product.iter().flat_map(|product| &product.stock), &page.shop.shows_stock);
            match (stated.max_by_key(|stock| shown.contains(stock)), shown.first()) {
                (None, _) => Verdict::fail("the product page's data states no availability"),
                (Some(_), None) => Verdict::unmeasured("the product page's HTML does not show the stock"),
                (Some(stated), _) if shown.contains(stated) => {
                    Verdict::pass(format!("the data says {}, and so does the page", name(stated)))
                }
                (Some(stated), Some(shown)) => {
                    Verdict::fail(format!("the data says {}, and the page {}", name(stated), name(shown)))
                }
            }
        })
    },
};
