use sealgrade_method::scan::CheckResult::{Fail, NotApplicable, Partial, Pass, Unmeasured};
use sealgrade_method::scan::checks;
use sealgrade_model::http::Cause;
use sealgrade_model::listing::Scorecard;

use crate::method::scan::{Done, Scan, site};
use crate::method::vendor::{SITE, Script, says, text};

const PLAIN: &str = "<h1>Acme</h1><p>Email for programs.";
const STORE_CHECKS: [&str; 4] = ["facts.product", "facts.price", "facts.stock", "action.add_to_cart"];
const BUY: &str = "<form method=post action=/cart/add><button>Add to cart</button></form>";

fn html(status: u16, markup: &str) -> Script {
    says(status, "text/html", markup)
}

fn scan(home: Script, others: &[(&str, Script)]) -> Done {
    let site = others.iter().fold(site(home), |site, (path, script)| site.on(&format!("{SITE}{path}"), script.clone()));
    Scan::of(Scorecard::Site, site).run()
}

fn offer(price: &str, availability: &str) -> String {
    let offer = format!(
        r#"{{"price": "{price}", "priceCurrency": "EUR", "availability": "https://schema.org/{availability}"}}"#
    );
    format!(r#"<script type="application/ld+json">{{"@type": "Product", "name": "Mug", "offers": {offer}}}</script>"#)
}

#[test]
fn only_a_wall_a_refusal_or_a_bad_certificate_fails_a_blocker_on_access() {
    let challenge = "<title>Just a moment...</title><script>_cf_chl_opt={}</script>";
    let cases = [
        (html(200, PLAIN), Pass, Pass),
        (html(403, "<h1>Forbidden</h1>"), Fail, Pass),
        (html(200, challenge), Fail, Unmeasured),
        (html(403, "").with("cf-mitigated", "challenge"), Fail, Unmeasured),
        (html(403, "").with("retry-after", "5"), Unmeasured, Unmeasured),
        (html(429, challenge), Unmeasured, Unmeasured),
        (Script::Silent(Cause::BadTls, "the certificate has expired"), Unmeasured, Fail),
        (Script::Silent(Cause::Tls, "the server hung up during the TLS handshake"), Unmeasured, Unmeasured),
    ];
    for (row, (home, want_home, want_https)) in cases.into_iter().enumerate() {
        let done = scan(home, &[]);
        assert_eq!(
            (done.result("access.home_page"), done.result("access.https")),
            (want_home, want_https),
            "row {row}"
        );
    }
}

#[test]
fn an_outage_leaves_every_check_unmeasured() {
    for script in [html(503, PLAIN), text(429, "slow down"), Script::Silent(Cause::Timeout, "the connection timed out")]
    {
        let done = Scan::of(Scorecard::Site, site(script.clone()).otherwise(script)).run();
        checks(Scorecard::Site).for_each(|check| assert_eq!(done.result(check.id), Unmeasured, "{}", check.id));
    }
}

#[test]
fn one_thing_on_a_site_decides_one_check() {
    let plain = || html(200, PLAIN);
    let robots = |script| vec![("/robots.txt", script)];
    let alternate = "<link rel=alternate type=text/markdown href=/index.md>";
    let cases = [
        (plain(), robots(text(200, "User-agent: GPTBot\nDisallow: /")), "access.user_agents", Pass),
        (plain(), robots(text(200, "User-agent: Claude-User\nDisallow: /")), "access.user_agents", Partial),
        (plain(), robots(text(403, "User-agent: *\nDisallow: /")), "access.user_agents", Pass),
        (plain(), robots(text(500, "")), "access.user_agents", Unmeasured),
        (plain(), robots(html(200, "User-agent: *\nDisallow: /")), "access.search_crawlers", Fail),
        (plain().with("x-robots-tag", "max-snippet:20, NoIndex"), vec![], "access.indexable", Fail),
        (plain().with("x-robots-tag", "badbot: nofollow, noindex"), vec![], "access.indexable", Pass),
        (plain().with("link", "</a>; rel=next, </>; rel=\"canonical\""), vec![], "discovery.canonical", Pass),
        (plain().with("link", "</canonical;rel=canonical>; rel=next"), vec![], "discovery.canonical", Fail),
        (plain().with("link", "</apis>; rel=api-catalog"), vec![], "discovery.api", Pass),
        (plain(), vec![("/openapi.json", text(503, ""))], "discovery.api", Unmeasured),
        (plain().with("content-language", "en"), vec![], "readability.language", Partial),
        (html(200, alternate), vec![("/index.md", text(200, "# Acme"))], "readability.markdown", Pass),
        (html(200, alternate), vec![], "readability.markdown", Fail),
        (
            html(200, "<meta http-equiv=refresh content='0;url=/en'>"),
            vec![("/en", plain())],
            "readability.main_text",
            Pass,
        ),
        (html(200, "<img alt=A><img>"), vec![], "readability.alt_text", Partial),
        (plain(), vec![], "action.labels", NotApplicable),
    ];
    for (row, (home, others, id, want)) in cases.into_iter().enumerate() {
        assert_eq!(scan(home, &others).result(id), want, "row {row}: {id}");
    }
}

#[test]
fn a_store_is_judged_by_one_product_page() {
    let microdata = "<div itemscope itemtype=http://schema.org/Product><b itemprop=price content=9>9 €</b></div>";
    let cases = [
        (offer("9.50", "InStock") + "9,50 €" + BUY, [Pass, Pass, Pass, Pass]),
        (offer("9.50", "OutOfStock") + "12,00 €<button>Add to cart</button>", [Pass, Fail, Fail, Fail]),
        (offer("9.50", "InStock") + "9,50 € Sold out", [Pass, Pass, Fail, Unmeasured]),
        (offer("9.50", "InStock"), [Pass, Unmeasured, Unmeasured, Fail]),
        (format!("{microdata}{BUY}"), [Partial, Pass, Fail, Pass]),
        (format!("9,50 €{BUY}"), [Fail, Fail, Fail, Pass]),
        (PLAIN.into(), [Unmeasured; 4]),
    ];
    for (product, want) in cases {
        let listing = format!("<a href=/products/mug>Mug</a>{BUY}");
        let pages = [("/shop", html(200, &listing)), ("/products/mug", html(200, &product))];
        let done = scan(html(200, "<a href=/cart>Cart</a><a href=/shop>Shop</a>"), &pages);
        assert_eq!(STORE_CHECKS.map(|id| done.result(id)), want, "{product}");
    }
}

#[test]
fn a_software_company_with_products_is_no_store() {
    let home = offer("9", "InStock") + "<a href=/products/email>Email</a>";
    let done = scan(html(200, &home), &[("/products/email", html(200, "<p>From $9"))]);
    assert_eq!(STORE_CHECKS.map(|id| done.result(id)), [NotApplicable; 4]);
    assert_eq!(done.result("action.guest_checkout"), NotApplicable);
}
