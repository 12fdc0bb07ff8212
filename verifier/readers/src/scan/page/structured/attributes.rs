//! Microdata and RDFa, which state items in a page's attributes. A property belongs to the nearest item around it.

use std::collections::HashMap;

use sealgrade_log::text::clip;
use sealgrade_model::json::Json;

use crate::html::{Document, Element};

const MAX_DEPTH: usize = 12;
const MAX_VALUE: usize = 200;
const MAX_PROPERTIES: usize = 50_000;
/// How many names or types one attribute may list.
const MAX_LISTED: usize = 4;

type Members = Vec<(Box<str>, Json)>;

struct Reader<'d> {
    /// The elements that an `itemref` may name. Each serves the first item that names it.
    by_id: HashMap<&'d str, Element<'d>>,
    room: usize,
}

/// The outermost items, each with its element. An item inside another that is no property of it is one of them.
pub(super) fn read(document: &Document) -> Vec<(Json, Option<Element<'_>>)> {
    let (mut roots, mut open) = (Vec::new(), Vec::<usize>::new());
    for item in document.elements().filter(|element| is_item(*element)) {
        open.truncate(open.partition_point(|end| *end > item.position()));
        roots.extend((open.is_empty() || names(item).next().is_none()).then_some(item));
        open.push(item.positions().end);
    }
    let refers = roots.iter().any(|root| root.has("itemref"));
    let with_ids =
        document.elements().filter(|_| refers).filter_map(|element| Some((element.attribute("id")?, element)));
    let mut reader = Reader { by_id: with_ids.collect(), room: MAX_PROPERTIES };
    roots.into_iter().map(|root| (reader.item(root, 0), Some(root))).collect()
}

impl<'d> Reader<'d> {
    fn item(&mut self, element: Element<'d>, depth: usize) -> Json {
        let types = listed(element, ["itemtype", "typeof"]).map(|name| Json::Text(clip(name, MAX_VALUE).into()));
        let mut members = vec![("@type".into(), Json::List(types.collect()))];
        if depth < MAX_DEPTH {
            self.properties(element.descendants(), depth, &mut members);
            for id in element.value("itemref").split_ascii_whitespace().take(MAX_LISTED) {
                if let Some(other) = self.by_id.remove(id).filter(|other| other.positions().len() <= self.room) {
                    self.room -= other.positions().len();
                    self.properties(std::iter::once(other).chain(other.descendants()), depth, &mut members);
                }
            }
        }
        Json::Object(members.into())
    }

    fn properties(&mut self, mut among: impl Iterator<Item = Element<'d>>, depth: usize, members: &mut Members) {
        let mut skipped = 0;
        while let Some(element) = among.nth(skipped).filter(|_| self.room > 0) {
            skipped = if is_item(element) { element.positions().len() - 1 } else { 0 };
            for name in names(element).take(if is_item(element) { 1 } else { MAX_LISTED }) {
                self.room = self.room.saturating_sub(1);
                let value = if is_item(element) { self.item(element, depth + 1) } else { value_of(element) };
                members.push((clip(name, MAX_VALUE).into(), value));
            }
        }
    }
}

/// Many themes leave out `itemscope`, and their readers still take the type.
fn is_item(element: Element) -> bool {
    element.has("itemscope") || element.has("itemtype") || element.has("typeof")
}

fn names(element: Element<'_>) -> impl Iterator<Item = &str> {
    // Open Graph has an attribute of RDFa's, but describes the page.
    listed(element, ["itemprop", "property"]).filter(|name| !name.starts_with("og:") && !name.starts_with("product:"))
}

fn listed<'d>(element: Element<'d>, attributes: [&'static str; 2]) -> impl Iterator<Item = &'d str> {
    attributes.into_iter().flat_map(move |name| element.value(name).split_ascii_whitespace()).take(MAX_LISTED)
}

fn value_of(element: Element) -> Json {
    let is_link = matches!(element.name(), "link" | "a");
    let stated = ["content", "value", "resource", if is_link { "href" } else { "src" }].map(|name| element.value(name));
    Json::Text(clip(stated.into_iter().find(|value| !value.is_empty()).unwrap_or(element.content()), MAX_VALUE).into())
}
