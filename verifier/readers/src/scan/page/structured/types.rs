//! schema.org's hierarchy, below the types that checks ask for. The data is that of its release 30.0.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use sealgrade_model::json::Json;

use super::types_of;

const LONGEST_NAME: usize = 48;

/// For each type, in lower case, the topmost types of the table that it is a kind of.
static SUPERTYPES: LazyLock<HashMap<String, Vec<&'static str>>> = LazyLock::new(|| {
    let table = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/words/schema-org/subtypes.json"));
    let subtypes: BTreeMap<&str, Vec<&str>> = serde_json::from_str(table).unwrap_or_default();
    let mut supertypes = HashMap::<_, Vec<_>>::new();
    for top in subtypes.keys().filter(|name| !subtypes.values().any(|below| below.contains(name))) {
        let mut waiting = vec![*top];
        while let Some(name) = waiting.pop() {
            supertypes.entry(name.to_ascii_lowercase()).or_default().push(*top);
            waiting.extend(subtypes.get(name).into_iter().flatten());
        }
    }
    supertypes
});

/// Shops write type names in any case.
pub(super) fn supertypes(name: &str) -> &'static [&'static str] {
    let known = (name.len() <= LONGEST_NAME).then(|| SUPERTYPES.get(&name.to_ascii_lowercase()));
    known.flatten().map_or(&[], Vec::as_slice)
}

pub(in crate::scan::page) fn is_a(item: &Json, supertype: &str) -> bool {
    types_of(item).any(|name| supertypes(name).contains(&supertype))
}
