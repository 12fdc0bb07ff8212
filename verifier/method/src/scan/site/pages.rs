//! The two pages that this scorecard reads: the home page and, on a store, one product page.

use sealgrade_model::edition::Edition;
use sealgrade_model::reading::scan::file::Place;
use sealgrade_model::reading::scan::page::{Page, Shop, ShopPlatform, Sign};

use crate::scan::check::Verdict;
use crate::scan::locate::Uncertainty;
use crate::scan::visit::{Checking, Seen, Visit, unmeasured};

/// How many links are followed from the home page. An apparent product link may lead to a category page, which then
/// links to a product.
const MAX_HOPS: usize = 2;

pub(super) struct ProductPage<'a> {
    pub shop: &'a Shop,
    /// Whether the site has a cart at all. One that sells by enquiry has none.
    pub has_cart: bool,
    /// Where a block of its JSON-LD that could not be read goes wrong.
    pub fault: Option<Place>,
    pub edition: Edition,
    platform: Option<ShopPlatform>,
}

/// The advice for one check on each shop platform.
pub(super) struct PlatformMends {
    pub shopify: &'static str,
    pub woocommerce: &'static str,
    pub magento: &'static str,
    pub bigcommerce: &'static str,
}

/// Judges the home page. If it was cut at the size limit, anything less than a pass is unmeasured, because what is
/// missing may be in the unread part.
pub(super) fn on_home(visit: &mut Visit, judge: impl FnOnce(&Page, &Seen) -> Verdict) -> Checking<Verdict> {
    let (seen, page) = visit.home_page()?;
    Uncertainty::of(&seen).qualify(judge(page, &seen))
}

/// Like [`on_home`], for a check that looks for these signs. It falls short only if each is known to be there or not.
pub(super) fn on_signs(visit: &mut Visit, signs: &[Sign], judge: impl FnOnce(&Page) -> Verdict) -> Checking<Verdict> {
    let (seen, page) = visit.home_page()?;
    let mut uncertainty = Uncertainty::of(&seen);
    signs.iter().for_each(|sign| uncertainty.note_undecided(page, *sign));
    uncertainty.qualify(judge(page))
}

/// Judges a store's product page, with advice for its platform. The check does not apply to a site that is not a store.
pub(super) fn on_product(
    visit: &mut Visit,
    mends: &PlatformMends,
    judge: impl FnOnce(&ProductPage) -> Verdict,
) -> Checking<Verdict> {
    let Some((seen, product)) = product_page(visit)? else { return Ok(no_store()) };
    Uncertainty::of(&seen).qualify(mends.add_to(judge(&product), product.platform))
}

pub(super) fn is_store(visit: &mut Visit) -> Checking<bool> {
    Ok(product_page(visit)?.is_some())
}

pub(super) fn no_store() -> Verdict {
    Verdict::not_applicable("the site is not a store")
}

impl PlatformMends {
    pub(crate) fn add_to(&self, verdict: Verdict, platform: Option<ShopPlatform>) -> Verdict {
        let is_wanting = verdict.result.is_measured() && verdict.credit.earned < verdict.credit.of;
        let (name, mend) = match platform.filter(|_| is_wanting) {
            None => return verdict,
            Some(ShopPlatform::Shopify) => ("Shopify", self.shopify),
            Some(ShopPlatform::Woocommerce) => ("WooCommerce", self.woocommerce),
            Some(ShopPlatform::Magento) => ("Magento", self.magento),
            Some(ShopPlatform::Bigcommerce) => ("BigCommerce", self.bigcommerce),
        };
        verdict.with_mend(format!("In {name}, {mend}"))
    }
}

/// Finds a store's product page. Software companies have "product" pages too, so a page counts only if there is a cart,
/// or an offer with a price and availability.
fn product_page<'a>(visit: &mut Visit<'_, 'a>) -> Checking<Option<(Seen<'a>, ProductPage<'a>)>> {
    let (edition, (home_seen, home)) = (visit.edition(), visit.home_page()?);
    let front = &home.shop;
    let sells = |shop: &Shop| shop.has_cart || shop.add_to_cart.is_some() || shop.platform.is_some();
    let for_sale = |Page { shop, json_ld, .. }: &'a Page| {
        let fault = json_ld.fault.filter(|_| json_ld.unread > 0);
        let (has_cart, product) = (sells(front) || sells(shop), shop.product.as_ref());
        let is_offered = product.is_some_and(|product| product.price.is_some() && !product.stock.is_empty());
        let shows_an_offer = shop.shows_price && !shop.shows_stock.is_empty();
        let looks_the_part = product.is_some() || shop.add_to_cart.is_some() || shows_an_offer;
        let platform = front.platform.or(shop.platform);
        (is_offered || (has_cart && looks_the_part)).then_some(ProductPage { shop, has_cart, fault, edition, platform })
    };
    let mut from = front;
    for _ in 0..MAX_HOPS {
        let listing = from.listing.as_ref().filter(|_| sells(front));
        let Some(link) = from.product_link.as_ref().or(listing) else { break };
        let seen = visit.get(link)?;
        let Some(page @ Page { shop, .. }) = seen.page() else { break };
        let is_range = shop.product_link.is_some()
            && (from.product_link.is_none() || (shop.product.is_none() && shop.add_to_cart.is_none()));
        match for_sale(page) {
            Some(product) if !is_range => return Ok(Some((seen, product))),
            _ => from = shop,
        }
    }
    // A store with one thing to sell may sell it on its home page.
    let is_one_page = front.product.is_some() || (front.shows_price && front.product_link.is_none());
    match for_sale(home).filter(|_| is_one_page && sells(front)) {
        Some(product) => Ok(Some((home_seen, product))),
        None if sells(front) => Err(unmeasured("the site looks like a store, but no product page was found")),
        None => Ok(None),
    }
}
