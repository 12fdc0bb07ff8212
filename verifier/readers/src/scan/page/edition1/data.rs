//! A page's structured data: its JSON-LD, and the microdata that older shop themes use for the same facts.

use std::collections::{BTreeSet, VecDeque};

use sealgrade_log::text::clip;
use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::page::{JsonLd, Sign, Stock};

use crate::html::{Document, Element};

const MAX_TYPES: usize = 32;
const MAX_TYPE: usize = 48;
const MAX_PRICES: usize = 500;
const MAX_PRICE: usize = 24;

const PRODUCTS: &[&str] = word_list!("edition1/product-types");
/// Suffixes of schema.org's organisation types. `Person` counts too, since one person may run a site.
const ORGANISATIONS: &[&str] = word_list!("edition1/organisation-types");
/// Members that describe something other than the page's own subject.
const ASIDES: &[&str] = word_list!("edition1/aside-members");

#[derive(Default)]
pub(super) struct Data {
    pub json_ld: JsonLd,
    pub signs: BTreeSet<Sign>,
    pub is_product: bool,
    pub has_name: bool,
    pub has_currency: bool,
    pub prices: Vec<String>,
    pub stock: BTreeSet<Stock>,
}

pub(super) fn read(document: &Document) -> Data {
    let mut data = Data::default();
    let is_json_ld = |script: &Element| clip(script.value("type"), 19).eq_ignore_ascii_case("application/ld+json");
    let mut blocks = Vec::new();
    for source in document.named("script").filter(is_json_ld).map(|script| unwrapped(script.content())) {
        let block = Json::parse(source);
        data.json_ld.parsed += u32::from(block.is_some());
        data.json_ld.malformed += u32::from(block.is_none() && !source.is_empty());
        // The usual fault is a raw newline in a description. Retry without newlines, so that the fault fails one check
        // rather than every check that reads the block.
        blocks.extend(block.or_else(|| Json::parse(&source.replace(['\n', '\r', '\t'], " "))));
    }
    let mut waiting: VecDeque<_> = blocks.iter().map(|block| (block, false)).collect();
    while let Some((value, is_aside)) = waiting.pop_front() {
        if let Json::List(items) = value {
            waiting.extend(items.iter().map(|item| (item, is_aside)));
        }
        value.get("@type").texts().for_each(|kind| data.note_type(local_name(kind)));
        if !is_aside && value.is_object() {
            data.read_node(value);
        }
        let members = value.members().iter().filter(|(name, _)| &**name != "@context");
        waiting.extend(members.map(|(name, member)| (member, is_aside || ASIDES.contains(&&**name))));
    }
    document.elements().for_each(|element| data.read_microdata(element));
    data
}

impl Data {
    fn note_type(&mut self, kind: &str) {
        let is_name = (1..=MAX_TYPE).contains(&kind.len()) && kind.bytes().all(|byte| byte.is_ascii_alphanumeric());
        // Types that a check looks for are kept even when the list is full.
        let has_room = self.json_ld.types.len() < MAX_TYPES || matches!(kind, "WebAPI" | "SoftwareApplication");
        if is_name && has_room && !self.json_ld.has_type(kind) {
            self.json_ld.types.push(kind.to_owned());
        }
    }

    fn read_node(&mut self, node: &Json) {
        let has_name = !node.get_any(&["name", "legalName"]).is_empty();
        for kind in node.get("@type").texts() {
            self.read_type(local_name(kind), has_name);
        }
        for (name, member) in node.members() {
            for value in member.each() {
                match value {
                    Json::Number(number) => self.read_property(name, &number.to_string()),
                    other => self.read_property(name, other.text().or(other.get("@id").text()).unwrap_or_default()),
                }
            }
        }
    }

    fn read_microdata(&mut self, element: Element) {
        if let Some(kind) = element.attribute("itemtype") {
            self.read_type(local_name(kind), element.attribute("itemscope").is_some());
        }
        if let Some(name) = element.attribute("itemprop") {
            let value = element.attribute("content").or(element.attribute("href"));
            self.read_property(name, value.unwrap_or_else(|| element.label()));
        }
    }

    fn read_type(&mut self, kind: &str, has_name: bool) {
        if PRODUCTS.iter().any(|product| product.eq_ignore_ascii_case(kind)) {
            self.is_product = true;
            self.has_name |= has_name;
        } else if has_name && ORGANISATIONS.iter().any(|ending| kind.ends_with(ending)) {
            self.signs.insert(Sign::Organisation);
        } else if kind == "ContactPoint" {
            self.signs.insert(Sign::Contact);
        } else if kind == "SearchAction" {
            self.signs.insert(Sign::SearchUrl);
        }
    }

    fn read_property(&mut self, name: &str, value: &str) {
        match name {
            _ if value.is_empty() => {}
            "price" | "lowPrice" | "highPrice" if self.prices.len() < MAX_PRICES => {
                self.prices.extend(value.contains(|c: char| c.is_ascii_digit()).then(|| clip(value, MAX_PRICE).into()));
            }
            "priceCurrency" => self.has_currency = true,
            "availability" => self.stock.extend(stock(local_name(value))),
            "email" | "telephone" => self.signs.extend([Sign::Contact]),
            _ => {}
        }
    }
}

fn stock(availability: &str) -> Option<Stock> {
    match availability.to_ascii_lowercase().replace([' ', '_'], "").as_str() {
        "outofstock" | "soldout" | "discontinued" | "reserved" => Some(Stock::SoldOut),
        "instock"
        | "instoreonly"
        | "onlineonly"
        | "limitedavailability"
        | "preorder"
        | "presale"
        | "backorder"
        | "madetoorder" => Some(Stock::Available),
        _ => None,
    }
}

/// Strips the namespace: `https://schema.org/Product` and `schema:Product` both give `Product`.
fn local_name(name: &str) -> &str {
    name.rsplit(['/', ':', '#']).next().unwrap_or_default()
}

/// Strips the comment or CDATA markers that some systems put around every script.
fn unwrapped(source: &str) -> &str {
    let marks = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("//<![CDATA[", "//]]>"), ("/*<![CDATA[*/", "/*]]>*/")];
    marks.iter().find_map(|(open, close)| source.strip_prefix(open)?.strip_suffix(close)).unwrap_or(source).trim()
}
