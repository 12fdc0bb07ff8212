//! Detects the platform that generated a page: a docs platform or a shop platform. Each is recognized by
//! its markup, since any page may mention any of them in its text.

use sealgrade_model::reading::scan::page::{DocsPlatform, ShopPlatform};

use crate::html::{Document, Element};
use crate::words::holds_any;

/// A platform, its name in the generator tag, substrings of its assets' URLs, and the names or ids of its elements.
type Signature<T> = (T, &'static str, &'static [&'static str], &'static [&'static str]);

/// Platforms that host a whole site come before the API viewers that they may embed.
const DOCS: [Signature<DocsPlatform>; 7] = [
    (
        DocsPlatform::Mintlify,
        "mintlify",
        &["/mintlify-assets/", "mintlify.b-cdn.net", "mintcdn.com", "//mintlify.s3"],
        &[],
    ),
    (DocsPlatform::Gitbook, "gitbook", &[".gitbook.com/", "/~gitbook/", "gitbook/gitbook.js"], &[]),
    (DocsPlatform::Docusaurus, "docusaurus", &["/docusaurus."], &["__docusaurus"]),
    (DocsPlatform::ReadTheDocs, "read the docs", &["readthedocs"], &["READTHEDOCS_DATA"]),
    (
        DocsPlatform::Redoc,
        "redoc",
        &["redoc.standalone", "/redoc.min.js", "cdn.redoc.ly", "/redocly-"],
        &["redoc", "redoc-container"],
    ),
    (
        DocsPlatform::Stoplight,
        "stoplight",
        &["@stoplight/", "stoplight.io/"],
        &["elements-api", "elements-stoplight-project"],
    ),
    (DocsPlatform::SwaggerUi, "swagger ui", &["swagger-ui"], &["swagger-ui"]),
];

const SHOPS: [Signature<ShopPlatform>; 4] = [
    (
        ShopPlatform::Shopify,
        "shopify",
        &["cdn.shopify.com/", "/cdn/shop/", "/cdn/shopifycloud/"],
        &["shopify-features"],
    ),
    (ShopPlatform::Bigcommerce, "bigcommerce", &[".bigcommerce.com/"], &[]),
    (ShopPlatform::Magento, "magento", &["/mage/", "/magento_", "/skin/frontend/"], &[]),
    (ShopPlatform::Woocommerce, "woocommerce", &["/plugins/woocommerce/"], &["woocommerce-inline-inline-css"]),
];

/// The generators that a page names and the scripts and styles that it loads, in lower case.
pub(super) struct PlatformSigns<'d> {
    pub document: &'d Document,
    generators: String,
    pub assets: String,
}

impl<'d> PlatformSigns<'d> {
    pub fn of(document: &'d Document) -> Self {
        let assets = document.elements().filter_map(|element| match element.name() {
            "script" => element.attribute("src"),
            "link" if holds_any(element.value("rel"), &["stylesheet", "preload"]) => element.attribute("href"),
            _ => None,
        });
        let lines = |all: Vec<&str>| all.join("\n").to_ascii_lowercase();
        Self { document, generators: lines(document.meta("generator").collect()), assets: lines(assets.collect()) }
    }

    pub fn docs_platform(&self) -> Option<DocsPlatform> {
        let is_hosted = || self.document.meta("readthedocs-project-slug").next().is_some();
        self.first_of(&DOCS).or_else(|| is_hosted().then_some(DocsPlatform::ReadTheDocs))
    }

    pub(crate) fn shop_platform(&self) -> Option<ShopPlatform> {
        self.first_of(&SHOPS).or_else(|| {
            self.document.elements().find_map(|element| match element.name() {
                "body" if element.value("class").contains("woocommerce") => Some(ShopPlatform::Woocommerce),
                "script" if element.is("type", "text/x-magento-init") => Some(ShopPlatform::Magento),
                "script" if element.content().contains("Shopify.shop =") => Some(ShopPlatform::Shopify),
                _ => None,
            })
        })
    }

    fn first_of<T: Copy>(&self, platforms: &[Signature<T>]) -> Option<T> {
        let named = platforms.iter().find(|(_, generator, ..)| self.generators.contains(generator));
        let is_used =
            |(_, _, assets, elements): &&Signature<T>| holds_any(&self.assets, assets) || self.has_element(elements);
        named.or_else(|| platforms.iter().find(is_used)).map(|(platform, ..)| *platform)
    }

    /// Whether an element has one of these names or ids. Headings' ids do not count, since they are
    /// generated from prose.
    pub fn has_element(&self, names: &[&str]) -> bool {
        let has_id = |one: Element| {
            matches!(one.name(), "div" | "script" | "style" | "iframe") && names.contains(&one.value("id"))
        };
        !names.is_empty() && self.document.elements().any(|element| names.contains(&element.name()) || has_id(element))
    }
}
