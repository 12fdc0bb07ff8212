//! Whether an agent can act on a site with plain forms and links. Nothing is ever submitted.

use std::collections::BTreeSet;

use sealgrade_model::edition::Change;
use sealgrade_model::reading::scan::page::{Control, Sign, Stock};

use super::pages::{PlatformMends, ProductPage, is_store, no_store, on_home, on_product, on_signs};
use super::{both, share_of};
use crate::scan::check::{Check, Verdict};

pub(super) const CHECKS: &[Check] = &[LABELS, SEARCH, TERMS, ADD_TO_CART, GUEST_CHECKOUT];

const LABELS: Check = Check {
    id: "action.labels",
    title: "Form fields have labels",
    passes: "The share of the home page's visible form fields that have a `label`, `aria-label`, `aria-labelledby` or \
             `title`. A placeholder does not count. Not applicable without fields.",
    own_choice: None,
    run: |visit| on_home(visit, |page, _| share_of(page.fields, "form field", "a label")),
};

const SEARCH_MENDS: PlatformMends = PlatformMends {
    shopify: "keep a GET form to `/search` with a field named `q` in the theme's header.",
    woocommerce: "put the Product Search block, a GET form with a field named `s`, in the header.",
    magento: "keep the theme's GET form to `/catalogsearch/result/`, with its field named `q`.",
    bigcommerce: "keep the theme's GET form to `/search.php`, with its field named `search_query`.",
};

const SEARCH: Check = Check {
    id: "action.search",
    title: "Search by URL",
    passes: "The home page has a search form that uses GET, a `SearchAction` in its structured data, or an \
             OpenSearch link.",
    own_choice: None,
    run: |visit| {
        let if_none = match visit.edition().has(Change::ShownFaults) {
            true => "its HTML has no search form that uses GET",
            false => "it offers no search",
        };
        on_signs(visit, &[Sign::SearchUrl], |page| {
            let if_not = if page.has(Sign::SearchBox) { "its search box leads to no URL" } else { if_none };
            let verdict = Verdict::either(page.has(Sign::SearchUrl), "a search has a URL", if_not);
            SEARCH_MENDS.add_to(verdict, page.shop.platform)
        })
    },
};

const TERMS: Check = Check {
    id: "action.terms",
    title: "Terms and privacy are linked",
    passes: "Two parts: the home page links to terms; it links to a privacy policy. `rel=terms-of-service` and \
             `rel=privacy-policy` count in any language.",
    own_choice: None,
    run: |visit| {
        on_signs(visit, &[Sign::Terms, Sign::Privacy], |page| {
            both([("a link to terms", page.has(Sign::Terms)), ("a link to a privacy policy", page.has(Sign::Privacy))])
        })
    },
};

const CART_MENDS: PlatformMends = PlatformMends {
    shopify: "wrap the button in `{% form 'product', product %}`, which posts to `/cart/add`.",
    woocommerce: "keep the `form.cart` of the single-product template, or link to `?add-to-cart=ID`.",
    magento: "keep `product_addtocart_form`, which posts to `/checkout/cart/add`, with a submit button.",
    bigcommerce: "keep the product form that posts to `/cart.php`, or link to `/cart.php?action=add&product_id=ID`.",
};

const ADD_TO_CART: Check = Check {
    id: "action.add_to_cart",
    title: "Add-to-cart is a real form or link",
    passes: "On a store with a cart, add-to-cart is a form or link that needs no JavaScript. A sold-out product \
             without one is unmeasured.",
    own_choice: None,
    run: |visit| on_product(visit, &CART_MENDS, add_to_cart),
};

const GUEST_CHECKOUT: Check = Check {
    id: "action.guest_checkout",
    title: "Guest checkout",
    passes: "A store lets a buyer check out with no account. A scan buys nothing, so this is always unmeasured.",
    own_choice: None,
    run: |visit| Ok(if is_store(visit)? { Verdict::unmeasured("it cannot be seen from outside") } else { no_store() }),
};

fn add_to_cart(page: &ProductPage) -> Verdict {
    let shop = page.shop;
    let is_all_sold = |stock: &BTreeSet<Stock>| stock.iter().eq(&[Stock::SoldOut]);
    // What the page shows outranks its data.
    let is_sold_out = page.edition.has(Change::ShownFaults)
        && shop
            .product
            .iter()
            .map(|product| &product.stock)
            .chain([&shop.shows_stock])
            .rfind(|stock| !stock.is_empty())
            .is_some_and(is_all_sold);
    match shop.add_to_cart {
        Some(Control::Real) => Verdict::pass("add-to-cart is a form or a link"),
        Some(Control::Scripted) if !is_sold_out => Verdict::fail("add-to-cart does nothing without JavaScript"),
        None if !page.has_cart => Verdict::not_applicable("the store has no cart"),
        _ if is_sold_out || shop.shows_stock.contains(&Stock::SoldOut) => {
            Verdict::unmeasured("the product is sold out")
        }
        _ if shop.cart_is_undecided => {
            Verdict::unmeasured("the product page has controls that this check does not know")
        }
        _ => Verdict::fail("the product page's HTML has no add-to-cart control"),
    }
}
