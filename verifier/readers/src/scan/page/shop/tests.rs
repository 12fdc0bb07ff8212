use sealgrade_model::reading::scan::page::{Control, Shop, ShopPlatform, Stock};

use crate::scan::page::tests::{json_ld, page};

const CARD: &str = "<li><a href=/mug><img></a>Mug $9.00 <i>Sold out</i> <button>Add to cart</button></li>";

/// A page whose data offers a kettle for 49.
fn kettle(body: &str) -> Shop {
    let data = json_ld(r#"{"@type": "Product", "name": "Kettle", "offers": {"price": 49}}"#);
    let prose = "<p>We make sturdy kettles by hand, and we mend them for as long as they are used.";
    page(&format!("{data}<h1>Kettle</h1>{}{prose}", body.replace("CARDS", &format!("<ul>{CARD}{CARD}</ul>")))).shop
}

#[test]
fn a_price_is_shown_in_any_usual_format() {
    let cases = [
        ("1299", "$1,299.00", true),
        ("\"1299.00\"", "1.299,00&nbsp;€", true),
        ("1299.5", "1&#8239;299,50 zł", true),
        ("1299", "CHF 1’299.–", true),
        ("129900", "Rs. 1,29,900", true),
        ("1299", "1,299円", true),
        ("19.99", "<span>$</span>19<sup>99</sup>", true),
        ("19.99", "19€99", true),
        ("24.9917", "24,99 €", true),
        ("\"19,99\"", "<s>29,99€</s><b>19,99€</b>", true),
        ("19.99", "<span>29,99€</span><span>19,99€</span>", true),
        ("19.99", "$119.99", false),
        ("19", "$19.99", false),
        ("20", "$25, and 20 reviews", false),
        ("299", "$1,299", false),
    ];
    for (stated, shown, want) in cases {
        let data = json_ld(&format!(r#"{{"@type": "Product", "offers": [{{"price": {stated}}}]}}"#));
        let shop = page(&format!("{data}<p>{shown}</p>")).shop;
        assert_eq!((shop.product.unwrap().price_is_shown, shop.shows_price), (want, true), "{stated} in {shown}");
    }
}

#[test]
fn a_cart_control_is_real_if_it_needs_no_script() {
    use Control::{Real, Scripted};
    use Stock::{Available, SoldOut};
    let cases: &[(&str, Option<Control>, &[Stock])] = &[
        ("<form method=post action=/cart/add><button name=add>Add to cart</button></form>", Some(Real), &[Available]),
        (
            "<form method=post action=/cart/add><button name=add disabled>Sold out</button></form>",
            Some(Real),
            &[SoldOut],
        ),
        ("<form class=cart method=post><button name=add-to-cart>Kosárba</button></form>", Some(Real), &[Available]),
        ("<a href='?add-to-cart=7'>In den Warenkorb</a>", Some(Real), &[Available]),
        ("<button onclick=add()>Add to Bag</button>", Some(Scripted), &[Available]),
        ("<form><button>Add to cart</button></form><a href=#>Add to cart</a>", Some(Scripted), &[Available]),
        ("<a href=/docs/add-to-cart>How to add to cart with our API</a>", None, &[]),
        ("<a href=/cart>Cart</a><p>Nicht vorrätig</p>", None, &[SoldOut]),
    ];
    for (html, control, stock) in cases {
        let shop = page(html).shop;
        assert_eq!((shop.add_to_cart, Vec::from_iter(shop.shows_stock).as_slice()), (*control, *stock), "{html}");
    }
}

#[test]
fn each_platform_leads_to_a_product_and_never_into_the_cart() {
    let cases = [
        (
            "<script src=/cdn/shop/t/1/a.js></script><a href=/products/gift-card>A</a><a href=/collections/a/products/mug>",
            ShopPlatform::Shopify,
            "/collections/a/products/mug",
        ),
        (
            "<body class='home woocommerce-no-js'><a href='/product/mug/?add-to-cart=7'>A</a><a href=/product/mug/>",
            ShopPlatform::Woocommerce,
            "/product/mug/",
        ),
        (
            "<script type=text/x-magento-init>{}</script><a class=product-item-link href=/mug.html>",
            ShopPlatform::Magento,
            "/mug.html",
        ),
        (
            "<script src=//cdn11.bigcommerce.com/a.js></script><a href=//other.example/products/a>A</a>\
             <a class=card-figure__link href=/mug/>",
            ShopPlatform::Bigcommerce,
            "/mug/",
        ),
    ];
    for (html, platform, path) in cases {
        let shop = page(html).shop;
        assert_eq!((shop.platform, shop.product_link), (Some(platform), Some(format!("https://acme.example{path}"))));
    }
}

#[test]
fn only_an_amount_that_is_plainly_the_product_s_price_contradicts_the_data() {
    let cases = [
        ("<p>$39.00", Some("39.00")),
        ("<p>Our price: 1 039,00 kr", Some("1 039,00")),
        ("<div class=product-price><s>$59</s> $39 <span>while they last</span></div>", Some("39")),
        ("<p class=price><del>$49.00</del> $39.00 + shipping", Some("39.00")),
        ("<p>Free shipping over $49<p class=price>$59", None),
        ("<span class=price></span><p>Descaler <b class=price>$9</b>", None),
        ("<p>Free shipping over $50", None),
        ("<dl><dt>Delivery<dd>$5.00</dl>", None),
        ("<div class=shipping-price>$5.00</div>", None),
        ("<span id=price></span><p>$5.00", None),
        ("<header><b>$12.00</b></header>", None),
        ("<p>$39.00<p hidden>$49.00", None),
        ("CARDS", None),
    ];
    for (body, other) in cases {
        let shop = kettle(body);
        assert_eq!((shop.other_price.as_deref(), shop.product.unwrap().price_is_shown), (other, false), "{body}");
    }
}

#[test]
fn a_price_belongs_to_its_own_item() {
    let offer = |price| format!("<div itemprop=offers itemscope><b itemprop=price>{price}</b></div>");
    let item = |inside: String| format!("<div itemscope itemtype=https://schema.org/Product>{inside}</div>");
    let cases = [
        (item(offer(7)) + &item(format!("<h1>Kettle</h1>{}{}", item(offer(8)), offer(49))), Some("49")),
        (item(format!("<h1>Kettle</h1><div itemprop=isRelatedTo itemscope>{}</div>", offer(8))), None),
        (
            "<p itemscope itemtype=//schema.org/Car itemref=p></p><meta id=p itemprop='price lowPrice' content=49>"
                .into(),
            Some("49"),
        ),
        (
            "<p vocab=https://schema.org/ typeof=Product><b property=offers typeof=Offer><i property=price>$49".into(),
            Some("49"),
        ),
        (
            json_ld(
                r##"{"@graph": [{"@type": "Product", "offers": {"@id": "#o"}}, {"@id": "#o", "price": "49"}, {"price": 7}]}"##,
            ),
            Some("49"),
        ),
        (
            json_ld(r#"{"@type": "ProductGroup", "hasVariant": [{"offers": {"priceSpecification": {"price": 49}}}]}"#),
            Some("49"),
        ),
        (
            json_ld(
                r#"[{"@type": "Product", "name": "A"}, {"@type": "Product", "name": "A 2", "offers": {"price": 49}}]"#,
            ),
            Some("49"),
        ),
        (json_ld(r#"{"@type": "Offer", "price": 49, "itemOffered": {"@type": "Book"}}"#), Some("49")),
        (json_ld(r#"{"@type": "Product", "offers": {"shippingDetails": {"price": 5}}}"#), None),
        (
            json_ld(
                r#"[{"@type": "Product", "name": "Mug", "price": 7}, {"@type": "Product", "name": "Kettle", "price": 49}]"#,
            ) + "<h1>Kettle</h1><p>$7",
            Some("49"),
        ),
    ];
    for (html, price) in cases {
        assert_eq!(page(&html).shop.product.unwrap().price.as_deref(), price, "{html}");
    }
}

#[test]
fn the_state_of_a_control_outranks_words_and_only_plain_signs_are_sure() {
    use Stock::{Available, SoldOut};
    let cases: &[(&str, &[Stock], Option<&str>)] = &[
        ("<button>Add to cart</button>", &[Available], Some("add to cart")),
        ("<b class=badge>Sold out</b><button>Add to cart</button>", &[Available], None),
        ("<html lang=el><button>Add to cart</button>", &[Available], None),
        ("<button name=add disabled>Sold out</button>", &[SoldOut], Some("sold out")),
        ("<button disabled>Add to cart</button>", &[], None),
        ("<p>This item is sold out</p>CARDS", &[SoldOut], Some("sold out")),
        ("<p>In stock</p>CARDS", &[Available], Some("in stock")),
        ("<table><tr><td>Size S<td>Out of stock</table>", &[SoldOut], None),
        ("<p class=d-none>Sold out", &[SoldOut], None),
        ("<p>Pickup currently unavailable", &[SoldOut], None),
        ("<form><select name=size></select><button name=add disabled>Unavailable</button></form>", &[SoldOut], None),
        (
            "<button name=add disabled>Sold out</button><p aria-hidden=true><button>Add to cart</button>",
            &[SoldOut],
            Some("sold out"),
        ),
        ("<p>In stock<p>Out of stock", &[Available, SoldOut], None),
        ("<p style='display: none'>Sold out", &[], None),
    ];
    for (body, states, words) in cases {
        let shop = kettle(body);
        assert_eq!((&*Vec::from_iter(shop.shows_stock), shop.stock_words.as_deref()), (*states, *words), "{body}");
    }
}

#[test]
fn a_control_is_missing_only_where_none_could_be_it() {
    let cases = [
        ("<form method=post action=/Basket/Add><button>Προσθήκη</button></form>", Some(Control::Real), false),
        ("<form method=post><button name=add_to_bag>Προσθήκη</button></form>", Some(Control::Real), false),
        ("<button>Buy now</button>", Some(Control::Scripted), false),
        ("<form method=post><input name=qty><button>Take it home</button></form>", None, true),
        ("<html lang=el><button>Προσθήκη</button>", None, true),
        ("<button>Add to your wish list</button>", None, false),
        ("CARDS", None, true),
        ("<form method=post action=/items><input type=hidden name=id><button>Add</button></form>", None, true),
        ("<form><button formaction=/cart/add>Add to cart</button></form>", Some(Control::Real), false),
        (
            "<p class=col><a href=/a><img></a>1 <button>Add to cart</button><p class=col><a href=/b><img></a>2",
            Some(Control::Scripted),
            false,
        ),
    ];
    for (body, control, is_undecided) in cases {
        let shop = kettle(body);
        assert_eq!((shop.add_to_cart, shop.cart_is_undecided), (control, is_undecided), "{body}");
    }
    assert_eq!(page("<h1>Plans</h1><p>$9 <button>Buy now</button>").shop, Shop::default());
}
