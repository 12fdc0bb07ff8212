//! A page's structured data: JSON-LD, microdata and RDFa, all as items in JSON-LD's shape.

mod attributes;
mod json_ld;
pub(super) mod offers;
mod types;

use std::collections::{BTreeSet, HashMap, VecDeque};

use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::page::{JsonLd, Sign};

pub(super) use self::types::is_a;
use crate::html::{Document, Element};

const MAX_TYPES: usize = 32;
const MAX_TYPE: usize = 48;
/// Members that describe something other than the page's own subject.
const ASIDES: &[&str] = word_list!("schema-org/aside-properties");

#[derive(Default)]
pub(super) struct Data<'d> {
    pub json_ld: JsonLd,
    pub signs: BTreeSet<Sign>,
    /// The outermost items, each with its element unless it is JSON-LD.
    roots: Vec<(Json, Option<Element<'d>>)>,
}

/// A thing that the data describes.
#[derive(Clone, Copy)]
pub(super) struct Item<'j, 'd> {
    pub json: &'j Json,
    /// The element of the outermost item that it is in.
    pub scope: Option<Element<'d>>,
    is_aside: bool,
}

pub(super) fn read(document: &Document) -> Data<'_> {
    let (mut json_ld, blocks) = json_ld::read(document);
    let roots = blocks.into_iter().map(|block| (block, None)).chain(attributes::read(document)).collect();
    let mut data = Data { roots, ..Data::default() };
    let mut signs = BTreeSet::new();
    for item in data.all_items() {
        types_of(item.json).filter(|_| item.scope.is_none()).for_each(|kind| note_type(&mut json_ld, kind));
        signs.extend(signs_of(item.json).filter(|_| !item.is_aside));
    }
    (data.json_ld, data.signs) = (json_ld, signs);
    data
}

impl<'d> Data<'d> {
    /// The items that may be the page's own subject, outermost first.
    pub fn items(&self) -> impl Iterator<Item = Item<'_, 'd>> {
        self.all_items().filter(|item| !item.is_aside)
    }

    /// The items that have an `@id` and say more than that, by which a reference finds them.
    pub fn by_id(&self) -> HashMap<&str, &Json> {
        let described = self.all_items().filter(|item| item.json.members().len() > 1);
        described.filter_map(|item| Some((item.json.get("@id").text()?, item.json))).collect()
    }

    fn all_items(&self) -> impl Iterator<Item = Item<'_, 'd>> {
        let roots = self.roots.iter().map(|(json, scope)| Item { json, scope: *scope, is_aside: false });
        let mut waiting: VecDeque<_> = roots.collect();
        let each = std::iter::from_fn(move || {
            let item = waiting.pop_front()?;
            let listed = if let Json::List(values) = item.json { &**values } else { &[] };
            let members = item.json.members().iter().filter(|(name, _)| &**name != "@context");
            let inside = members.map(|(name, value)| (value, ASIDES.contains(&local_name(name))));
            let inside = inside.chain(listed.iter().map(|value| (value, false)));
            let nested = inside.filter(|(value, _)| matches!(value, Json::List(_) | Json::Object(_)));
            waiting.extend(nested.map(|(json, is_aside)| Item { json, is_aside: item.is_aside || is_aside, ..item }));
            Some(item)
        });
        each.filter(|item| item.json.is_object())
    }
}

/// Every value of a property, however it is prefixed, cased or listed.
pub(super) fn values<'j>(item: &'j Json, property: &str) -> impl Iterator<Item = &'j Json> {
    let members = item.members().iter().filter(move |(name, _)| local_name(name).eq_ignore_ascii_case(property));
    members
        .flat_map(|(_, value)| value.each())
        .map(|value| Some(value.get("@value")).filter(|inner| !inner.is_null()).unwrap_or(value))
}

pub(super) fn types_of(item: &Json) -> impl Iterator<Item = &str> {
    item.get_any(&["@type", "type"]).texts().map(local_name)
}

/// Strips the namespace: `https://schema.org/Product` and `schema:Product` both give `Product`.
fn local_name(name: &str) -> &str {
    name.trim_end_matches('/').rsplit(['/', ':', '#']).next().unwrap_or_default()
}

fn note_type(json_ld: &mut JsonLd, kind: &str) {
    let is_name = (1..=MAX_TYPE).contains(&kind.len()) && kind.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if is_name && json_ld.types.len() < MAX_TYPES && !json_ld.has_type(kind) {
        json_ld.types.push(kind.to_owned());
    }
    for supertype in types::supertypes(kind) {
        if !json_ld.has_type(supertype) {
            json_ld.supertypes.push((*supertype).to_owned());
        }
    }
}

fn signs_of(item: &Json) -> impl Iterator<Item = Sign> {
    let states =
        |properties: [&str; 2]| properties.iter().flat_map(|name| values(item, name)).any(|one| !one.is_empty());
    let is = |wanted: &str| types_of(item).any(|kind| kind.eq_ignore_ascii_case(wanted));
    // One person may run a site.
    let may_run_it = is("Person") || is("Organisation") || is_a(item, "Organization");
    super::holding([
        (Sign::Contact, is("ContactPoint") || states(["email", "telephone"])),
        (Sign::Organisation, may_run_it && states(["name", "legalName"])),
        (Sign::SearchUrl, is("SearchAction")),
    ])
}
