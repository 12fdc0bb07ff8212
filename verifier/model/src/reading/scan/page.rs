//! The types in a page's reading. Every URL in it is absolute, resolved against the final URL and
//! `<base>`, and has no fragment.

use std::collections::BTreeSet;
use std::fmt;

use sealgrade_log::is_default;
use serde::{Deserialize, Serialize};

use super::file::Place;
use crate::wall::Wall;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Page {
    #[serde(skip_serializing_if = "is_default")]
    pub canonical: Option<String>,
    /// The meta description's length in characters.
    #[serde(skip_serializing_if = "is_default")]
    pub description_length: u32,
    /// Detected from the page's generator tag or assets, never from its prose.
    #[serde(skip_serializing_if = "is_default")]
    pub docs_platform: Option<DocsPlatform>,
    /// The first few RSS and Atom feeds that `rel=alternate` names.
    #[serde(skip_serializing_if = "is_default")]
    pub feeds: Vec<String>,
    /// Form fields that a person fills in. A field counts as good if it has a label.
    #[serde(skip_serializing_if = "is_default")]
    pub fields: Tally,
    #[serde(skip_serializing_if = "is_default")]
    pub headings: Headings,
    /// An image counts as good if it has an `alt`, even an empty one.
    #[serde(skip_serializing_if = "is_default")]
    pub images: Tally,
    /// The ecosystems for which it shows a command that installs a named package.
    #[serde(skip_serializing_if = "is_default")]
    pub installs: BTreeSet<Ecosystem>,
    /// It goes on past a limit of the parser, so what was not found may yet be on it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_partial: bool,
    /// An empty app shell: next to no text, and scripts that would fill it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_shell: bool,
    /// Its only text is hidden until a script shows it, or may be a mere notice.
    #[serde(skip_serializing_if = "is_default")]
    pub is_veiled: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub json_ld: JsonLd,
    /// The markdown version that `rel=alternate` names.
    #[serde(skip_serializing_if = "is_default")]
    pub markdown: Option<String>,
    /// The target of an immediate `<meta http-equiv=refresh>` redirect.
    #[serde(skip_serializing_if = "is_default")]
    pub moves_to: Option<String>,
    /// The links in `nav` and `header`, or all links if those have none. A link is good if it works without JavaScript.
    #[serde(skip_serializing_if = "is_default")]
    pub navigation: Tally,
    #[serde(skip_serializing_if = "is_default")]
    pub open_graph: OpenGraph,
    /// The first few OpenAPI documents that it links to, or has Redoc, Stoplight or Swagger UI load.
    #[serde(skip_serializing_if = "is_default")]
    pub openapi: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub shop: Shop,
    #[serde(skip_serializing_if = "is_default")]
    pub signs: BTreeSet<Sign>,
    /// The first few sitemaps that `rel=sitemap` names.
    #[serde(skip_serializing_if = "is_default")]
    pub sitemaps: Vec<String>,
    /// The characters of text that a reader without JavaScript gets, with runs of white space as one.
    #[serde(skip_serializing_if = "is_default")]
    pub text_length: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub title_length: u32,
    /// The signs that were not found, but that the page may give in words that are not known here.
    #[serde(skip_serializing_if = "is_default")]
    pub undecided: BTreeSet<Sign>,
    /// The wall that this page is. Only in edition 1: later ones put a wall in the reading itself.
    #[serde(skip_serializing_if = "is_default")]
    pub wall: Option<Wall>,
}

/// A feature that a page may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    /// A link to an API catalog (RFC 9727).
    ApiCatalog,
    Charset,
    /// It asks for consent to cookies, and shows nothing else.
    ConsentPage,
    /// An email address, a telephone number, or a link to a contact page.
    Contact,
    Language,
    /// A link to an MCP server, or to a page about one.
    Mcp,
    NoIndex,
    NoSnippet,
    /// A link to sign-up, API keys, authentication or getting started.
    Onboarding,
    /// It has a form, and next to nothing else.
    OnlyAForm,
    /// Structured data or `og:site_name` says who runs the site.
    Organisation,
    Privacy,
    /// Its title or first heading says that there is no such page.
    SaysNotFound,
    /// A search field, whether or not it leads to a URL.
    SearchBox,
    /// A GET form, a `SearchAction` or an OpenSearch description.
    SearchUrl,
    Terms,
}

/// How many there are of something, and how many of them are as they should be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub all: u32,
    pub good: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Headings {
    pub all: u32,
    pub h1: u32,
    /// How often a heading is more than one level below the one before it.
    pub skips: u32,
}

/// Which of these `og:` properties have a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenGraph {
    pub description: bool,
    pub title: bool,
    pub r#type: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JsonLd {
    /// Where the first malformed block goes wrong, counted from its own start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fault: Option<Place>,
    /// Some block lies past a limit, and was not read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_partial: bool,
    /// The number of blocks that do not parse as a JSON object or list.
    pub malformed: u32,
    pub parsed: u32,
    /// The types of schema.org that checks ask for, of which it has only a subtype.
    #[serde(default, skip_serializing_if = "is_default")]
    pub supertypes: Vec<String>,
    /// The `@type`s at any depth, outermost first and without a schema.org prefix.
    pub types: Vec<String>,
    /// The number of malformed blocks that could not be mended either.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unread: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shop {
    #[serde(skip_serializing_if = "is_default")]
    pub add_to_cart: Option<Control>,
    /// No control was recognised, but it has one that may add to a cart.
    #[serde(skip_serializing_if = "is_default")]
    pub cart_is_undecided: bool,
    /// It links to a cart, or lets other products be added to one.
    #[serde(skip_serializing_if = "is_default")]
    pub has_cart: bool,
    /// The first link to a page that probably lists products.
    #[serde(skip_serializing_if = "is_default")]
    pub listing: Option<String>,
    /// The amount that it plainly shows as its product's price, where the data states another.
    #[serde(skip_serializing_if = "is_default")]
    pub other_price: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub platform: Option<ShopPlatform>,
    /// What its JSON-LD or microdata says is for sale.
    #[serde(skip_serializing_if = "is_default")]
    pub product: Option<Product>,
    /// The link on the same host that is most likely to be a product page.
    #[serde(skip_serializing_if = "is_default")]
    pub product_link: Option<String>,
    /// Its text shows an amount beside a currency.
    #[serde(skip_serializing_if = "is_default")]
    pub shows_price: bool,
    /// The stock states that the page's text and controls show for its product, or in edition 1 for any product.
    #[serde(skip_serializing_if = "is_default")]
    pub shows_stock: BTreeSet<Stock>,
    /// The phrase of a word list that shows the one state, where nothing on the page speaks against it.
    #[serde(skip_serializing_if = "is_default")]
    pub stock_words: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Product {
    #[serde(skip_serializing_if = "is_default")]
    pub has_currency: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub has_name: bool,
    /// The price of one of the offers, preferring a price that the page's text also shows.
    #[serde(skip_serializing_if = "is_default")]
    pub price: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub price_is_shown: bool,
    /// The stock states that the product's offers declare.
    #[serde(skip_serializing_if = "is_default")]
    pub stock: BTreeSet<Stock>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stock {
    Available,
    SoldOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    /// It does nothing without JavaScript.
    Scripted,
    /// A form or a link.
    Real,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ecosystem {
    Composer,
    Gem,
    Go,
    Npm,
    Pip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DocsPlatform {
    Docusaurus,
    Gitbook,
    Mintlify,
    ReadTheDocs,
    Redoc,
    Stoplight,
    SwaggerUi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShopPlatform {
    Bigcommerce,
    Magento,
    Shopify,
    Woocommerce,
}

impl Page {
    pub fn has(&self, sign: Sign) -> bool {
        self.signs.contains(&sign)
    }
}

impl JsonLd {
    pub fn has_type(&self, name: &str) -> bool {
        self.types.iter().chain(&self.supertypes).any(|found| found.eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Ecosystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Composer => "composer",
            Self::Gem => "gem",
            Self::Go => "go",
            Self::Npm => "npm",
            Self::Pip => "pip",
        })
    }
}

impl fmt::Display for DocsPlatform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Docusaurus => "Docusaurus",
            Self::Gitbook => "GitBook",
            Self::Mintlify => "Mintlify",
            Self::ReadTheDocs => "Read the Docs",
            Self::Redoc => "Redoc",
            Self::Stoplight => "Stoplight",
            Self::SwaggerUi => "Swagger UI",
        })
    }
}

/// The sign that one directive of a robots `meta` element or an `X-Robots-Tag` header gives.
pub fn directive(text: &str) -> Option<Sign> {
    match text.to_ascii_lowercase().replace(' ', "").as_str() {
        "noindex" | "none" => Some(Sign::NoIndex),
        "nosnippet" | "max-snippet:0" => Some(Sign::NoSnippet),
        _ => None,
    }
}

/// The directives of an `X-Robots-Tag` header that apply to all crawlers. In `googlebot: noindex, nosnippet`,
/// everything after the name applies only to that crawler.
pub fn directives_for_all(header: &str) -> impl Iterator<Item = Sign> {
    let names_a_crawler = |item: &str| {
        let name = item.split_once(':').map(|(name, _)| name.trim().to_ascii_lowercase());
        name.is_some_and(|name| !name.starts_with("max-") && name != "unavailable_after")
    };
    header.split(',').take_while(move |item| !names_a_crawler(item)).filter_map(directive)
}
